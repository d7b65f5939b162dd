"""Binary combinations. Building the library's inputs from integer arrays is part of the work."""

import subprocess
import sys
from collections import defaultdict
from fractions import Fraction  # noqa: TID251  (a peer)

import numpy as np
from gmpy2 import mpq

import fiberprod as fp
from tests.benchmarks import by_hand
from tests.benchmarks.harness import benchmark


def consistent_counts(n, seed=0):
    """Counts on (a, b) and on (b, c) with the same margin on b."""
    rng = np.random.default_rng(seed)
    first = rng.integers(1, 1000, (n, n))
    return first, rng.permuted(first.T, axis=1)


def glued(first, second):
    levels = range(len(first))
    f = fp.Vector(first, on=fp.Grid({"a": levels, "b": levels})).normalize()
    g = fp.Vector(second, on=fp.Grid({"b": levels, "c": levels})).normalize()
    return fp.glue(f, g)


def glued_by_hand(first, second):
    return by_hand.glue(by_hand.table(first), by_hand.table(second))


def listed(answer):
    return [dict(part.items()) if isinstance(part, fp.Vector) else part for part in answer]


@benchmark("glue 100×100 with 100×100; both margins; read 1,000 cells", dict=100)
def margins_and_cells():
    counts = consistent_counts(100)
    cells = list(map(tuple, np.random.default_rng(1).integers(100, size=(1000, 3)).tolist()))

    def ours():
        joint = glued(*counts)
        return joint.marginal("a", "b"), joint.marginal("b", "c"), [joint[x] for x in cells]

    def theirs():
        joint, first, second = glued_by_hand(*counts), defaultdict(int), defaultdict(int)
        for (a, b, c), value in joint.items():
            first[a, b] += value
            second[b, c] += value
        return first, second, [joint[x] for x in cells]

    return {"fiberprod": (ours, listed), "dict": theirs}


@benchmark("the same, all 10^6 cells through `to_numpy()`", dict=50)
def all_floats():
    first, second = counts = consistent_counts(100)

    def in_floats():
        return (first / first.sum())[:, :, None] * (second / second.sum(axis=1, keepdims=True))

    return {
        "fiberprod": (lambda: glued(*counts).to_numpy(), np.ravel),
        "dict": lambda: by_hand.floats(glued_by_hand(*counts)),
        "numpy (floats)": (in_floats, np.ravel),
    }


@benchmark("the same, all 10^6 cells through `items()`", dict=0.8, icepool=5, lea=5)
def all_items():
    import dit
    import icepool
    import lea

    first, second = counts = consistent_counts(100)

    def weights(array):
        return dict(zip(np.ndindex(array.shape), array.ravel().tolist(), strict=True))

    def with_icepool():
        rows = [icepool.Die(dict(enumerate(row))) for row in second.tolist()]
        joint = icepool.Die(weights(first)).map(
            lambda ab: icepool.tupleize(*ab, rows[ab[1]]), star=False
        )
        total = joint.denominator()
        return {cell: mpq(n, total) for cell, n in joint.items()}

    def with_lea():
        ab = lea.pmf(weights(first), prob_type="r")
        rows = {
            b: lea.pmf(dict(enumerate(row)), prob_type="r") for b, row in enumerate(second.tolist())
        }
        return lea.joint(ab, ab[1].switch(rows)).pmf_dict()

    def with_dit():
        ab = dit.Distribution(list(np.ndindex(first.shape)), (first / first.sum()).ravel())
        # Its conditionals need outcomes of two or more parts, so each gets a constant one.
        outcomes = [(c, 0) for c in range(len(second))]
        rows = [dit.Distribution(outcomes, row / row.sum()) for row in second]
        return dit.joint_from_factors(ab, [rows[b] for _, b in ab.outcomes], strict=False)

    return {
        "fiberprod": lambda: dict(glued(*counts).items()),
        "dict": lambda: glued_by_hand(*counts),
        "icepool": with_icepool,
        "lea": (
            with_lea,
            lambda pmf: {(*ab, c): mpq(*x.as_integer_ratio()) for (ab, c), x in pmf.items()},
        ),
        "dit (floats)": (
            with_dit,
            lambda d: {x[:3]: p for x, p in zip(d.outcomes, d.pmf, strict=True)},
        ),
    }


@benchmark("10^4 ragged fibers, 10^6 cells, `to_numpy()`; maps prebuilt", dict=20)
def ragged():
    rng = np.random.default_rng(2)
    images = [
        rng.permutation(np.repeat(np.arange(10**4), rng.integers(1, 20, 10**4))) for _ in "pq"
    ]
    first, second = (rng.integers(1, 1000, len(image)) for image in images)
    p, q = (dict(enumerate(image.tolist())) for image in images)
    maps = fp.Surjection(p), fp.Surjection(q)

    def ours():
        f, g = fp.Vector(first, on=maps[0].dom), fp.Vector(second, on=maps[1].dom)
        return fp.right_markov(*maps)(f.normalize(), g.normalize()).to_numpy()

    def theirs():
        total = int(first.sum())
        f = {i: mpq(n, total) for i, n in enumerate(first.tolist())}
        _, blocks = by_hand.conditionals(dict(enumerate(map(mpq, second.tolist()))), q)
        return by_hand.floats({(i, j): x * y for i, x in f.items() for j, y in blocks[p[i]]})

    return {"fiberprod": ours, "dict": theirs}


@benchmark("aggregate 10^6 cells onto 10^3 along a prebuilt map", dict=50)
def aggregation():
    rng = np.random.default_rng(3)
    counts, p = (
        rng.integers(1, 1000, 10**6),
        dict(enumerate(rng.integers(1000, size=10**6).tolist())),
    )
    along, total = fp.Surjection(p), int(counts.sum())

    def theirs():
        return by_hand.aggregate({i: mpq(n, total) for i, n in enumerate(counts.tolist())}, p)

    def ours():
        return dict(fp.Vector(counts, on=along.dom).normalize().aggregate(along).items())

    return {"fiberprod": ours, "dict": theirs}


@benchmark("glue 200×200 with 200×200, sum out the middle, all cells reduced", dict=8)
def middle():
    first, second = counts = consistent_counts(200)

    def theirs():
        sums = defaultdict(int)
        for (a, _, c), value in glued_by_hand(*counts).items():
            sums[a, c] += value
        return sums

    def in_one_loop():
        rows, sums = by_hand.rows_given_first(by_hand.table(second)), defaultdict(int)
        for (a, b), x in by_hand.table(first).items():
            for c, y in rows[b]:
                sums[a, c] += x * y
        return sums

    return {
        "fiberprod": lambda: dict(glued(*counts).marginal("a", "c").items()),
        "dict": theirs,
        "dict, never storing the joint": in_one_loop,
    }


@benchmark("12 cells, all read; operands and combination prebuilt", icepool=3, Fraction=0.5)
def tiny():
    import icepool

    p, q = dict(zip("abcde", [0, 0, 1, 1, 1], strict=True)), dict(enumerate([0, 0, 0, 1, 1]))
    first, second = dict(zip(p, [1, 5, 2, 3, 6], strict=True)), dict(enumerate([1, 2, 3, 4, 7]))
    star = fp.markov(fp.Surjection(p), fp.Surjection(q))
    f = fp.Vector(first, on=star.pullback.p.dom).normalize()
    g = fp.Vector(second, on=star.pullback.q.dom).normalize()
    dice = icepool.Die(first), icepool.Die(second)

    def with_icepool():
        rows = {k: dice[1].reroll(lambda j, k=k: q[j] != k, depth="inf") for k in (0, 1)}
        joint = dice[0].map(lambda i: icepool.tupleize(i, rows[p[i]]))
        total = joint.denominator()
        return {cell: mpq(n, total) for cell, n in joint.items()}

    def in_dicts(kind):
        f, g = ({x: kind(n, 17) for x, n in counts.items()} for counts in (first, second))
        return lambda: by_hand.markov(f, p, g, q)

    return {
        "fiberprod": lambda: dict(star(f, g).items()),
        "icepool": with_icepool,
        "Fraction": in_dicts(Fraction),
        "dict": in_dicts(mpq),
    }


@benchmark("`import fiberprod`, beside numpy, gmpy2, attrs and toolz", dependencies=0.67)
def importing():
    def importer(names):
        return lambda: subprocess.run([sys.executable, "-c", f"import {names}"], check=True).stdout

    return {
        "fiberprod": importer("fiberprod; fiberprod.glue"),
        "dependencies": importer("numpy, gmpy2, attrs, toolz"),
    }
