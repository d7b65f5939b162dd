"""Products whose factors read their cells through maps, against brute force."""

import math
import random
from collections import Counter

import pandas as pd
import pytest
from gmpy2 import mpq

import fiberprod as fp
from tests.engine.planning import on_both_paths  # noqa: F401

GRID = fp.Grid({"a": range(3), "b": range(4), "c": range(3), "d": range(4)})
WEIGHTS = [0, 1, 2, 3, mpq(1, 3), 2**53 + 1, 2**63]
seeds = pytest.mark.parametrize("seed", range(20))


def random_map(rng, dom):
    """A projection, a map that merges its values, or one that reads a variable twice."""
    names = rng.sample(GRID.variables, rng.randint(1, 3))
    p = dom >> GRID.project(*names)
    match rng.choice(["plain", "merged", "twice"]):
        case "merged":
            return p >> fp.Map.from_function(p.cod, lambda _: rng.randrange(3), fp.FinSet(range(3)))
        case "twice":
            x = dom >> GRID.coordinate(names[0])
            return (x.cod * x.cod).lift(x, x)
    return p


def random_product(rng, dom):
    """A product on the domain of a map into the grid, and the same as a dict."""
    factors, cells = [], dict.fromkeys(dom.dom, 1)
    for _ in range(rng.randint(1, 5)):
        p = random_map(rng, dom)
        table = {x: rng.choice(WEIGHTS) for x in p.cod}
        vector = fp.Vector(table, on=p.cod)
        factors.append((vector.where(vector.support) if rng.random() < 0.5 else vector).pull(p))
        cells = {cell: x * table[p(cell)] for cell, x in cells.items()}
    return math.prod(factors), cells


def pushed(cells, p):
    sums = Counter()
    for cell, x in cells.items():
        sums[p(cell)] += x
    return {label: sums[label] for label in p.cod}


@seeds
@pytest.mark.parametrize("is_paired", [False, True], ids=["grid", "pullback"])
def test_sums_along_maps(seed, is_paired):
    rng, dom = random.Random(seed), fp.Map.identity(GRID)
    if is_paired:
        leg = random_map(rng, dom)
        points = fp.Map(dict(enumerate(rng.choices(list(leg.cod), k=3))), leg.cod)
        dom = fp.Pullback(leg, points).fst
    vector, cells = random_product(rng, dom)
    assert dict(vector.items()) == cells
    assert vector.total == sum(cells.values())
    for p in [dom, fp.Map.identity(dom.dom), *(random_map(rng, dom) for _ in range(3))]:
        found = vector.aggregate(p)
        assert dict(found.items()) == pushed(cells, p)
        assert found.total == vector.total
    if vector.total:
        assert cells[vector.mode()] == max(cells.values())
        with pytest.raises(fp.InputValueError, match="at least 0"):
            (vector * -1).normalize()


@seeds
def test_rows_of_evidence(seed):
    rng = random.Random(seed)
    vector, cells = random_product(rng, fp.Map.identity(GRID))
    if vector.total:
        rows = [(rng.randrange(3), rng.randrange(4)) for _ in range(5)]
        masses = pushed(cells, GRID.project("a", "d"))
        found = vector.normalize().likelihoods(pd.DataFrame(rows, columns=["a", "d"]))
        assert list(found) == [masses[row] / vector.total for row in rows]


@seeds
def test_sparse_tables_that_are_multiplied_as_matrices(seed):
    rng = random.Random(seed)
    first, second = (
        {(i, j): rng.choice(WEIGHTS[1:]) for i in range(9) for j in range(9) if rng.random() < 0.6}
        for _ in range(2)
    )
    f, g = (
        fp.Vector(x, on=fp.Grid(dict.fromkeys(names, range(9)))).where(set(x))
        for x, names in [(first, "ab"), (second, "bc")]
    )
    assert dict((f * g).marginal("a", "c").items()) == {
        (i, k): sum(first.get((i, j), 0) * second.get((j, k), 0) for j in range(9))
        for i in range(9)
        for k in range(9)
    }
