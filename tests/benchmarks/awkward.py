"""Work that a general library finds awkward, beside code that is written for just that work."""

import math
from itertools import pairwise

import numpy as np
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import fusion, models
from tests.benchmarks import by_hand
from tests.benchmarks.harness import benchmark

NEAR, SMALL = {"by hand": 0.33}, {"by hand": 0.1}


def pair_table(counts, *names):
    return fp.Vector(counts, on=fp.Grid(dict(zip(names, map(range, counts.shape), strict=True))))


def chain_of(counts):
    tables = (pair_table(x, f"x{n}", f"x{n + 1}").normalize() for n, x in enumerate(counts))
    return fp.glue(*tables, margin="first")


def links_of(counts):
    return [by_hand.rows_given_first(by_hand.table(link)) for link in counts]


def forward(links, evidence):
    """The last variable of that chain given evidence, which includes the first variable."""
    message = dict.fromkeys(links[0], 1)
    for n, rows in enumerate(links):
        sums = dict.fromkeys(rows, 0)
        for a in [evidence[n]] if n in evidence else message:
            for b, share in rows[a]:
                sums[b] += message[a] * share
        message = sums
    total = sum(message.values())
    return [x / total for x in message.values()]


@benchmark("build a chain of 200 tables of 4×4; `conditional` on one end, at the other", **NEAR)
def conditional():
    counts = np.random.default_rng(0).integers(1, 100, (200, 4, 4))

    def ours():
        kernel = chain_of(counts).conditional("x0")
        return [list(kernel((a,)).marginal("x200").values()) for a in range(4)]

    def theirs():
        links = links_of(counts)
        return [forward(links, {0: a}) for a in range(4)]

    return {"fiberprod": ours, "by hand": theirs}


@benchmark("build a chain of 1,001 such tables; one marginal given 501 observations", **NEAR)
def observations():
    counts = np.random.default_rng(1).integers(1, 100, (1001, 4, 4))
    evidence = {n: n % 3 for n in range(0, 1001, 2)}
    named = {f"x{n}": level for n, level in evidence.items()}
    return {
        "fiberprod": lambda: list(chain_of(counts).given(named).marginal("x1001").values()),
        "by hand": lambda: forward(links_of(counts), evidence),
    }


@benchmark("total of a binary 10×10 lattice, from its 180 tables", **NEAR)
def lattice():
    rng, side = np.random.default_rng(2), range(10)
    edges = [((r, a), (r, b)) for r in side for a, b in pairwise(side)]
    weights = {edge: rng.integers(1, 10, (2, 2)) for edge in edges}
    weights |= {(u[::-1], v[::-1]): rng.integers(1, 10, (2, 2)) for u, v in edges}

    def ours():
        return math.prod(pair_table(x, str(u), str(v)) for (u, v), x in weights.items()).total

    def theirs():
        front = np.ones([2] * len(side), object)
        for r in side:
            for c in side:
                if r:
                    above = np.moveaxis(front, c, -1) @ weights[(r - 1, c), (r, c)]
                    front = np.moveaxis(above, -1, c)
                if c:
                    front = front * weights[(r, c - 1), (r, c)].reshape(2, 2, *[1] * (9 - c))
        return front.sum()

    return {"fiberprod": ours, "by hand": theirs}


@benchmark("`summary` of a fusion of 8 by 8 levels over 2,000 strata", **NEAR)
def summary():
    rng = np.random.default_rng(3)
    sizes = rng.integers(20, 60, 2000)
    a, b = (rng.multinomial(sizes, rng.dirichlet([0.5] * 8, len(sizes))) for _ in "ab")
    fused = fusion.fuse(pair_table(a, "s", "x"), pair_table(b, "s", "y"))

    def ours():
        found = fused.summary()
        return [list(v.values()) for v in (found.estimate, found.low, found.high)]

    def theirs():
        x, y, m = a[:, :, None], b[:, None, :], sizes[:, None, None]
        common = math.lcm(*set(sizes.tolist()))
        shares = (a.T * (common // sizes.astype(object))) @ b
        sums = np.maximum(x + y - m, 0).sum(0), np.minimum(x, y).sum(0)
        return [
            [mpq(n, below * int(sizes.sum())) for n in tops.ravel().tolist()]
            for tops, below in zip((shares, *sums), (common, 1, 1), strict=True)
        ]

    return {"fiberprod": ours, "by hand": theirs}


@benchmark("`mixture` of three binomial models of 60 trials, every cell read", **NEAR)
def mixture():
    from flint import fmpz_mpoly_ctx

    n, point = 60, {"a": 2, "b": 3, "c": 5, "u": 7, "v": 11}

    def ours():
        *chances, u, v = fp.parameters(" ".join(point))
        mixed = models.mixture(*(models.binomial(n, t) for t in chances), weight=[u, v, 1 - u - v])
        return [formula for _, formula in mixed.items()]

    def theirs():
        *chances, u, v = fmpz_mpoly_ctx.get(tuple(point)).gens()
        parts = list(zip(chances, [u, v, 1 - u - v], strict=True))
        return [
            math.comb(n, i) * sum(w * t**i * (1 - t) ** (n - i) for t, w in parts)
            for i in range(n + 1)
        ]

    return {
        "fiberprod": (ours, lambda cells: [f.at(point) for f in cells]),
        "by hand": (theirs, lambda cells: [int(f(*point.values())) for f in cells]),
    }


@benchmark("12 cells: `given` and `prob`, on variables", **SMALL)
def small_evidence():
    counts = np.arange(1, 13).reshape(2, 3, 2)
    f, table = pair_table(counts, "a", "b", "c").normalize(), by_hand.table(counts)

    def theirs():
        inside = {cell: x for cell, x in table.items() if cell[0] == 1}
        total = sum(inside.values())
        given = {cell: x / total for cell, x in inside.items()}
        return sum(x for cell, x in given.items() if cell[2] == 0)

    return {"fiberprod": lambda: f.given({"a": 1}).prob({"c": 0}), "by hand": theirs}


@benchmark("12 cells: build two tables, `glue` them, and read a marginal", **SMALL)
def small_glue():
    first, second = np.array([[1, 2, 3], [4, 5, 6]]), np.array([[2, 3], [1, 6], [4, 5]])

    def ours():
        f, g = pair_table(first, "a", "b").normalize(), pair_table(second, "b", "c").normalize()
        return dict(fp.glue(f, g).marginal("a", "c").items())

    def theirs():
        joint = by_hand.glue(by_hand.table(first), by_hand.table(second))
        return by_hand.aggregate(joint, {cell: cell[::2] for cell in joint})

    return {"fiberprod": ours, "by hand": theirs}


@benchmark("`exponential_family` on 2,000 labels")
def exponential():
    return {"fiberprod": lambda: models.exponential_family(fp.FinSet(range(2000)))}
