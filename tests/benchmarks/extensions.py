"""The marginal problem: exact raking, bounds and populations, beside tools in floats and z3."""

import contextlib
import io
from itertools import product

import numpy as np
import pandas as pd
from gmpy2 import mpq

import fiberprod as fp
from tests.benchmarks.harness import benchmark
from tests.extensions.oracle import Problem, has_margins, pairs, ring

TRAITS = {"age": 20, "sex": 2, "diploma": 8, "status": 3}
AREAS = 38


def census():
    """Half a million people by area and each trait, and a national table with many zeros."""
    rng, shape = np.random.default_rng(0), tuple(TRAITS.values())
    nation = (rng.lognormal(8, 2, shape) * (rng.random(shape) < 0.62)).astype(int)
    shares = (
        nation * rng.lognormal(0, 0.5, (AREAS, *shape)) * rng.lognormal(0, 1, (AREAS, 1, 1, 1, 1))
    )
    counts = rng.multinomial(480_000, shares.ravel() / shares.sum()).reshape(shares.shape)
    levels = {name: range(size) for name, size in TRAITS.items()}
    people = fp.Vector(counts, on=fp.Grid({"area": range(AREAS), **levels}))
    return [people.marginal("area", name) for name in TRAITS], fp.Vector(nation, on=fp.Grid(levels))


@benchmark("rake a census of 36,480 cells", ipfn=2)
def raking():
    from ipfn.ipfn import ipfn

    tables, nation = census()
    margins, axes = [t.to_numpy() for t in tables], [[0, n + 1] for n in range(len(TRAITS))]
    start = np.stack([nation.to_numpy()] * AREAS)
    best = fp.extend(*tables, start=nation).to_numpy()

    def by_ipfn():
        fit = ipfn(start.copy(), margins, axes, convergence_rate=1e-6, rate_tolerance=0)
        with contextlib.redirect_stdout(io.StringIO()), np.errstate(all="ignore"):
            return fit.iteration()

    return {
        "fiberprod": (lambda: fp.extend(*tables, start=nation), lambda x: has_margins(x, tables)),
        "ipfn": (by_ipfn, lambda fit: np.allclose(fit, best, rtol=1e-4)),
    }


@benchmark("populate that census with 480,000 people", pandas=2)
def population():
    tables, _ = census()
    frames = [table.to_frame().astype(int) for table in tables]

    def by_pandas():
        """Repeats each table's rows, shuffles them within areas, and lays them side by side."""
        rng, columns = np.random.default_rng(0), {}
        for frame in frames:
            rows = frame.loc[frame.index.repeat(frame["value"])].drop(columns="value")
            rows = rows.sample(frac=1, random_state=rng).sort_values("area", kind="stable")
            columns |= dict(rows.reset_index(drop=True).items())
        return pd.DataFrame(columns).sample(frac=1, random_state=rng)

    def fits(people):
        return [len(people), people.groupby(["area", "diploma"]).size().to_dict()]

    return {
        "fiberprod": (lambda: fp.populate(*tables, seed=0), lambda x: fits(x.to_frame())),
        "pandas": (by_pandas, fits),
    }


@benchmark("bounds on a cycle of 14 bits", linprog=20)
def bounds_on_a_cycle():
    from scipy import sparse
    from scipy.optimize import linprog

    tables = ring(*(mpq(1, 30 + n) for n in range(14)))
    right = np.concatenate([table.to_numpy().ravel() for table in tables])

    def on_all_cells():
        bits = np.indices([2] * 14).reshape(14, -1)
        rows = 4 * np.arange(14)[:, None] + 2 * bits + np.roll(bits, -1, 0)
        matrix = sparse.csc_array((np.ones(rows.size), (rows.ravel(), np.tile(range(2**14), 14))))
        costs = (bits[0] < bits[7]).astype(float)
        return [sign * linprog(sign * costs, A_eq=matrix, b_eq=right).fun for sign in (1, -1)]

    return {"fiberprod": lambda: fp.bounds(tables, {"x0": 0, "x7": 1}), "linprog": on_all_cells}


@benchmark("bounds on a 10×10×10 table, from its pairs", z3=4)
def bounds_on_a_cube():
    counts = np.random.default_rng(0).integers(1, 20, (10, 10, 10))
    tables = pairs(fp.Vector(counts, on=fp.Grid(dict.fromkeys("abc", range(10)))))
    return {
        "fiberprod": lambda: fp.bounds(tables, dict.fromkeys("abc", 0)),
        "z3": lambda: Problem(tables).bounds({(0, 0, 0)}),
    }


@benchmark("bounds of a predicate on 10,000 strata", seconds=0.3, **{"by hand": 0.33})
def bounds_on_strata():
    counts = np.random.default_rng(0).integers(1, 20, (10_000, 3, 3))
    joint = fp.Vector(counts, on=fp.Grid({"s": range(10_000), "y": range(3), "z": range(3)}))
    tables, f, g = [joint.marginal("s", name) for name in "yz"], counts.sum(2), counts.sum(1)

    def event(cell):
        return cell[1] == cell[2]

    def most(chosen):
        """In each stratum, the cheapest cover: some rows, and the columns that they leave."""
        covers = map(np.array, product([False, True], repeat=3))
        return np.min([f @ x + (g * chosen[:, ~x].any(1)).sum(1) for x in covers], axis=0).sum()

    def by_hand():
        answers = map(event, product(*map(range, counts.shape)))
        inside = np.fromiter(answers, bool).reshape(counts.shape)
        return int(f.sum() - most(~inside)), int(most(inside))

    return {"fiberprod": lambda: fp.bounds(tables, event), "by hand": by_hand}
