"""Decomposable models: a fit to millions of rows, conversions on many cliques, and the search."""

import logging
from itertools import product

import numpy as np

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel, search
from tests.benchmarks.harness import benchmark

LEVELS = ["a", "b", "c", "d"]
KINDS = "mod", "cond", "cliq"


def chain(links):
    return DecomposableModel([[f"x{n + k}" for k in range(3)] for n in range(links)])


def survey(rows):
    """Twenty categorical columns, each of which leans on the two before it."""
    import pandas as pd

    rng, columns = np.random.default_rng(1), []
    for n in range(20):
        noise = rng.integers(0, 4, rows, np.int8)
        is_free = (rng.integers(0, 2, rows, np.int8) == 0) | (n < 2)
        columns.append(np.where(is_free, noise, sum(columns[-2:]) % 4).astype(np.int8))
    return pd.DataFrame(
        {f"x{n}": pd.Categorical.from_codes(codes, LEVELS) for n, codes in enumerate(columns)}
    )


@benchmark("fit 18 cliques to 5 million rows of 20 categorical columns", pgmpy=3)
def fit():
    from pgmpy.models import DiscreteBayesianNetwork
    from pgmpy.parameter_estimator import DiscreteMLE

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    frame, model = survey(5_000_000), chain(18)

    def our_tables(dist):
        kernels = model.conditionals(dist)[1:]
        return [[k(s).to_numpy() for s in product(LEVELS, LEVELS)] for k in kernels]

    def theirs():
        edges = [(f"x{n - k}", f"x{n}") for n in range(20) for k in (1, 2) if n >= k]
        return DiscreteMLE().fit(DiscreteBayesianNetwork(edges), frame).parameters_

    def their_tables(cpds):
        tables = {cpd.variable: cpd for cpd in cpds}
        return [
            [
                [tables[z].get_value(**{x: s, y: t, z: level}) for level in LEVELS]
                for s, t in product(LEVELS, LEVELS)
            ]
            for x, y, z in model.cliques[1:]
        ]

    return {
        "fiberprod": (lambda: model.fit(frame).dist, lambda dist: np.array(our_tables(dist))),
        "pgmpy": (theirs, lambda cpds: np.array(their_tables(cpds))),
    }


@benchmark("the same fit, with its deviance")
def deviance():
    frame, model = survey(5_000_000), chain(18)
    return {"fiberprod": lambda: model.fit(frame).deviance}


@benchmark("the same fit, with Pearson's statistic as an exact fraction")
def pearson():
    frame, model = survey(5_000_000), chain(18)
    return {"fiberprod": lambda: model.fit(frame).pearson}


def random_tables(model, levels):
    rng, tables = np.random.default_rng(2), []
    for clique, residual in zip(model.cliques, model.residuals, strict=True):
        values = rng.integers(1, 10, (levels,) * 3)
        values[tuple(0 if name in residual else slice(None) for name in clique)] = 1
        tables.append(fp.Vector(values, on=fp.Grid(dict.fromkeys(clique, range(levels)))))
    return tuple(tables)


def round_trips(links, levels, source):
    """From random odds ratios of one kind to each other parametrisation, and back."""
    model = chain(links)
    tables = random_tables(model, levels)

    def work():
        dist = model.from_odds_ratios(tables, source)
        returns = [model.from_conditionals(model.conditionals(dist))] + [
            model.from_odds_ratios(model.odds_ratios(dist, kind), kind)
            for kind in KINDS
            if kind != source
        ]
        assert all(model.odds_ratios(other, source) == tables for other in returns)

    return {"fiberprod": work}


@benchmark("chain of 200 cliques of 3^3 cells: θ^cond to p^cond, θ^mod and θ^cliq, and back")
def conversions():
    return round_trips(200, 3, "cond")


@benchmark("the same with 2,000 cliques")
def long_conversions():
    return round_trips(2000, 3, "cond")


def from_mod(links):
    model = chain(links)
    tables = random_tables(model, 2)
    return {"fiberprod": lambda: model.odds_ratios(model.from_odds_ratios(tables, "mod"), "cliq")}


@benchmark("chain of 200 binary cliques: arbitrary θ^mod to θ^cliq")
def elimination():
    return from_mod(200)


@benchmark("the same with 2,000 cliques, where the answer has 100 times the digits")
def long_elimination():
    return from_mod(2000)


def ranked(width):
    rng = np.random.default_rng(3)
    cells = rng.multinomial(2000, rng.dirichlet(np.ones(2**width)))
    counts = fp.Vector(cells, on=fp.Grid({f"x{n}": [0, 1] for n in range(width)}))
    return {"fiberprod": lambda: search(counts)[:10]}


@benchmark("rank the 18,154 decomposable models of six binary variables; read ten", seconds=5)
def search_six():
    return ranked(6)


@benchmark("the same for the 617,675 models of seven")
def search_seven():
    return ranked(7)
