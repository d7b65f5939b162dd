"""Copulas and staged trees. Two sizes of tree show how the time grows."""

import math
from collections import Counter, defaultdict
from functools import partial

import attrs
import numpy as np
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.copulas import Copula
from fiberprod.staged import StagedTree, combine
from tests.benchmarks import by_hand
from tests.benchmarks.harness import benchmark


def latin(n, seed):
    """Positive counts with the same sum in every row and column."""
    rng = np.random.default_rng(seed)
    return rng.integers(1, 1000, n)[np.add.outer(rng.permutation(n), rng.permutation(n)) % n]


@benchmark("product of two 200×200 copulas, built from integer arrays", dict=500)
def copula_product():
    n = 200
    counts = latin(n, 0), latin(n, 1)

    def ours():
        grid = fp.Grid({"row": range(1, n + 1), "column": range(1, n + 1)})
        C, D = (Copula(fp.Vector(x, on=grid).normalize()) for x in counts)
        return C >> D

    def theirs():
        f, g = map(by_hand.table, counts)
        rows, product = by_hand.rows_given_first(g), defaultdict(int)
        for (i, k), x in f.items():
            for j, y in rows[k]:
                product[i, j] += x * y
        return product

    def cells(copula):
        return {(i - 1, j - 1): x for (i, j), x in copula.density.items()}

    return {"fiberprod": (ours, cells), "dict": theirs}


def decimal_grid(names):
    return fp.Grid(dict.fromkeys(names, range(10)))


def chain_stages(grid):
    """Each variable depends on the one before it alone."""
    stages = defaultdict(dict)
    for cell in grid:
        for n in range(1, len(cell)):
            stages[n, cell[n - 1]][cell[:n]] = None
    return list(map(list, stages.values()))


def build(names):
    grid = decimal_grid(names)
    stages = chain_stages(grid)
    return {"fiberprod": lambda: StagedTree.from_stages(grid, stages)}


def model(names):
    """Each run has new labels: the parameters of a small tree would stay cached between runs."""
    grid = decimal_grid(names)
    return {"fiberprod": lambda: StagedTree.from_stages(grid).model}


def combination(names):
    T, U = (StagedTree.from_stages(decimal_grid(x), prefix="θ") for x in (names[:-1], "az"))
    return {"fiberprod": lambda: combine(T.cut(1), U.cut(1))(T, U)}


def unused(tree):
    """The tree as it was just after it was built, without the arrays that a fit leaves behind."""
    made, cells = object.__new__(StagedTree), tree.cells
    cells = fp.Map._of(cells.dom, cells.cod, cells._rule)
    made.__attrs_init__(tree.paths, cells, attrs.evolve(tree._shape), tree._stages, tree._events)
    return made


def fit(names):
    grid = decimal_grid(names)
    tree = StagedTree.from_stages(grid, chain_stages(grid))
    counts = np.random.default_rng(0).integers(1, 1000, grid.size)

    def theirs():
        passes = Counter()
        for path, n in zip(tree.paths, counts.tolist(), strict=True):
            for label in path:
                passes[label] += n
        totals = {floret: sum(map(passes.get, floret)) for floret in tree.florets}
        shares = {x: mpq(passes[x], total) for floret, total in totals.items() for x in floret}
        return [math.prod(map(shares.get, path)) for path in tree.paths]

    def ours():
        return unused(tree).fit(fp.Vector(counts, on=grid)).dist

    return {"fiberprod": (ours, lambda dist: [x for _, x in dist.items()]), "dict": theirs}


for prepare, title, seconds in [
    (build, "build a staged tree", 0.02),
    (model, "build a saturated tree and its model", 0.2),
    (combination, "combine two trees into one", 0.02),
    (fit, "first fit of a staged tree", 0.02),
]:
    for names, scale in ("abc", 1), ("abcd", 10):
        sized = partial(prepare, names)
        sized.__name__, sized.__module__ = f"{prepare.__name__}_{len(names)}", __name__
        targets = {"seconds": seconds * scale} | ({"dict": 2} if prepare is fit else {})
        benchmark(f"{title} of 10^{len(names)} paths", **targets)(sized)
