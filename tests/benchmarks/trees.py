"""Iterated combinations: chains, random trees, sampling and a pullback too large to list."""

import logging
import warnings
from collections import defaultdict
from functools import partial

import numpy as np
from gmpy2 import lcm, mpq

import fiberprod as fp
from tests.benchmarks import by_hand
from tests.benchmarks.core import consistent_counts, glued
from tests.benchmarks.harness import benchmark

LEVELS = range(4)
ENGINES = {"pyAgrum lazy": "LazyPropagation", "pyAgrum Shafer–Shenoy": "ShaferShenoyInference"}
TWICE_PYAGRUM = dict.fromkeys(ENGINES, 2)


def cliques(links, *, is_chain):
    """Cliques of three variables, each sharing two with an earlier one, and their counts."""
    rng, names = np.random.default_rng(4), [("x0", "x1", "x2")]
    for n in range(3, links + 2):
        parent = names[-1] if is_chain else names[rng.integers(len(names))]
        shared = parent[1:] if is_chain else tuple(rng.permutation(parent)[:2].tolist())
        names.append((*shared, f"x{n}"))
    return list(zip(names, rng.integers(1, 100, (links, 4, 4, 4)), strict=True))


def joint_of(tables):
    dists = (
        fp.Vector(counts, on=fp.Grid(dict.fromkeys(names, LEVELS))).normalize()
        for names, counts in tables
    )
    return fp.glue(*dists, margin="first")


def float_tables(tables):
    """The same distribution as a Bayesian network: (child, parents, probabilities)."""
    ((a, b, _), first), *_ = tables
    pair = first.sum(axis=2)
    yield a, (), pair.sum(axis=1) / pair.sum()
    yield b, (a,), pair / pair.sum(axis=1, keepdims=True)
    for (*parents, child), counts in tables:
        yield child, parents, counts / counts.sum(axis=2, keepdims=True)


def with_pgmpy(tables, evidence, queries, order="greedy"):
    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

    logging.getLogger("pgmpy").setLevel(logging.ERROR)
    nodes = list(float_tables(tables))
    network = DiscreteBayesianNetwork([(x, child) for child, parents, _ in nodes for x in parents])
    network.add_cpds(
        *(
            TabularCPD(child, 4, table.reshape(-1, 4).T, list(parents), [4] * len(parents))
            for child, parents, table in nodes
        )
    )
    inference = VariableElimination(network)
    return [
        inference.query([x], evidence, None, order, show_progress=False).values for x in queries
    ]


def with_pyagrum(tables, evidence, queries, engine):
    import pyagrum

    pyagrum.setNumberOfThreads(1)
    network = pyagrum.BayesNet()
    for child, parents, table in float_tables(tables):
        network.add(child, 4)
        for parent in reversed(parents):
            network.addArc(parent, child)
        network.cpt(child).fillWith(table.ravel().tolist())
    inference = getattr(pyagrum, engine)(network)
    inference.setEvidence(evidence)
    return [inference.posterior(x).toarray() for x in queries]


def pyagrums(*question):
    return {name: (partial(with_pyagrum, *question, x), as_lists) for name, x in ENGINES.items()}


def exact(marginals):
    return [[value for _, value in marginal.items()] for marginal in marginals]


def far_marginal(tables):
    return exact([joint_of(tables).given({"x0": 0}).marginal(tables[-1][0][-1])])


def as_lists(arrays):
    return [array.tolist() for array in arrays]


@benchmark(
    "chain of 200 cliques of 4^3 cells: build, one marginal given far evidence",
    dict=15,
    pgmpy=1,
    **TWICE_PYAGRUM,
)
def chain():
    tables = cliques(200, is_chain=True)

    def theirs():
        message = {(b, c): x for (a, b, c), x in by_hand.table(tables[0][1]).items() if a == 0}
        for _, counts in tables[1:]:
            clique, margin, sums = by_hand.table(counts), defaultdict(int), defaultdict(int)
            for (a, b, _), x in clique.items():
                margin[a, b] += x
            for (a, b, c), x in clique.items():
                sums[b, c] += message[a, b] * (x / margin[a, b])
            message = sums
        last = [sum(message[b, c] for b in LEVELS) for c in LEVELS]
        total = sum(last, mpq(0))
        return [[x / total for x in last]]

    def bare():
        """Only the arithmetic, on all links at once: no label, check or plan."""
        counts = np.stack([counts for _, counts in tables])
        margins = counts.sum(axis=3)
        commons = np.array([lcm(*x) for x in margins.reshape(len(counts), -1).tolist()], object)
        shares, links = commons[:, None, None] // margins, counts.astype(object).swapaxes(1, 2)
        message = counts[0, 0]
        for share, link in zip(shares[1:], links[1:], strict=True):
            message = ((message * share).T[:, None] @ link)[:, 0]
        last = message.sum(axis=0).tolist()
        return [[mpq(x, sum(last)) for x in last]]

    question = tables, {"x0": 0}, ["x201"]
    along = [f"x{n}" for n in range(1, 201)]  # pgmpy takes far longer to find an order itself.
    return {
        "fiberprod": partial(far_marginal, tables),
        "dict": theirs,
        "bare integers": bare,
        "pgmpy": (partial(with_pgmpy, *question, along), as_lists),
        **pyagrums(*question),
    }


@benchmark("the same with 2,000 cliques, where the answer has ten times the digits")
def long_chain():
    tables = cliques(2000, is_chain=True)
    return {
        "fiberprod": partial(far_marginal, tables),
        **pyagrums(tables, {"x0": 0}, ["x2001"]),
    }


def all_marginals(links):
    tables = cliques(links, is_chain=False)
    evidence = {f"x{n}": n % 4 for n in (links // 2, links - 9, links + 1)}
    queries = [f"x{n}" for n in range(links + 2) if f"x{n}" not in evidence]

    def ours():
        marginals = joint_of(tables).given(evidence).marginals()
        return exact(marginals[name] for name in queries)

    return {
        "fiberprod": ours,
        "pgmpy": (partial(with_pgmpy, tables, evidence, queries), as_lists),
        **pyagrums(tables, evidence, queries),
    }


@benchmark(
    "random tree of 200 such cliques: all one-variable marginals given evidence",
    pgmpy=2,
    **TWICE_PYAGRUM,
)
def tree():
    return all_marginals(200)


@benchmark("the same with 2,000 cliques")
def large_tree():
    return {name: work for name, work in all_marginals(2000).items() if name != "pgmpy"}


@benchmark("10^6 exact samples from the 10^6-cell combination", numpy=2)
def sampling():
    counts = consistent_counts(100)
    floats = glued(*counts).to_numpy().ravel()
    expected = floats.reshape(100, -1).sum(axis=1)

    def is_fair(first_variable):
        return bool(np.abs(first_variable / 10**6 - expected).max() < 6e-4)  # Six deviations.

    return {
        "fiberprod": (
            lambda: glued(*counts).sample(10**6, seed=0),
            lambda sample: is_fair(sample.counts().marginal("a").to_numpy()) or "unfair",
        ),
        "numpy": (
            lambda: np.random.default_rng(0).choice(10**6, 10**6, p=floats),
            lambda cells: is_fair(np.bincount(cells // 10**4)),
        ),
    }


@benchmark("pullback of 2×10^10 cells from two 200,000-cell operands; both margins", megabytes=500)
def huge_pullback():
    def ours():
        p = fp.Surjection({i: i % 2 for i in range(200_000)})
        f, star = fp.Vector(np.arange(1, 200_001), on=p.dom).normalize(), fp.markov(p, p)
        joint = star(f, f)
        assert joint.aggregate(star.pullback.fst) == f == joint.aggregate(star.pullback.snd)

    return {"fiberprod": ours}
