"""Kernels as tables, and sums over factors, against their definitions."""

import numpy as np
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.probability import as_table, parents_of
from fiberprod.probability.factors import inner

GRID = fp.Grid({"x": "abc", "y": [0, 1], "z": range(20)})


def test_a_kernel_is_a_table_that_is_zero_where_it_has_no_row():
    counts = fp.Vector(range(GRID.size), on=GRID).where({"x": {"a", "c"}})
    for given in (), ("x",), ("y", "x"), ("y",), ("x", "y", "z"):
        kernel = counts.normalize().conditional(*given)
        table = as_table(kernel)
        assert parents_of(kernel) == given == table.carrier.variables[: len(given)]
        assert table.marginal("x", "y", "z") == counts / counts.marginal(*given)


def test_the_labels_of_a_plain_kernel_are_read_as_cells():
    coin = fp.Dist(["1/4", "3/4"], on=GRID.project("y").cod)
    kernel = fp.Kernel({("c",): coin})
    assert parents_of(kernel) is None
    table = as_table(kernel, GRID.project("x").cod)
    assert dict(table.nonzero()) == {("c", 0): mpq(1, 4), ("c", 1): mpq(3, 4)}
    with pytest.raises(fp.InputTypeError, match="no named variables"):
        as_table(kernel)
    with pytest.raises(fp.UnknownLabelError, match="no level 'c'"):
        as_table(kernel, fp.Grid({"x": "ab"}))
    with pytest.raises(fp.InputValueError, match="rename"):
        as_table(fp.Kernel.identity(coin.carrier))


def test_levels_are_matched_by_label():
    kernel = fp.Vector(range(1, GRID.size + 1), on=GRID).normalize().conditional("x")
    assert as_table(kernel, fp.Grid({"x": "cab"})) == as_table(kernel)


@pytest.mark.parametrize("size", [2, 20])
def test_an_inner_product_is_the_sum_over_cells(size):
    rng, grid = np.random.default_rng(0), fp.Grid(dict.fromkeys("abc", range(size)))
    numbers = [0, 1, -3, mpq(2, 7), mpq(1, 2**63), 2**53 + 1]
    v, f, g = (
        fp.Vector([numbers[n] for n in rng.integers(6, size=own.size)], on=own)
        for own in (grid, grid.project("a", "b").cod, grid.project("b", "c").cod)
    )
    expected = sum(v[a, b, c] * f[a, b] * g[b, c] for a, b, c in grid)
    assert inner(v, f * g / 3) == expected / 3
    assert inner(0 * v, f * g) == 0
