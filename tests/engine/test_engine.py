"""The engine's thresholds and shortcuts, which small random trees do not reach."""

import math

import numpy as np
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.engine import choose, rows
from fiberprod.scalars.arrays import array


@pytest.mark.parametrize("size", [2**16, 2**16 + 1])
def test_keys_past_16_bits_stay_apart(size):
    keys = np.arange(size)[::-1]
    assert np.array_equal(rows.pairs(keys, keys, size)[1], np.arange(size))


@pytest.mark.parametrize("levels", [[2] * 63, [2] * 64, [2] * 65, [1000] * 7, [3] * 90])
def test_cells_whose_keys_pass_a_machine_word_stay_apart(levels):
    grid = fp.Grid({f"x{n}": range(size) for n, size in enumerate(levels)})
    top = tuple(size - 1 for size in levels)
    cells = sorted({top, *((*top[:n], 0, *top[n + 1 :]) for n in range(len(top)))})
    entries = dict(zip(cells, range(1, len(cells) + 1), strict=True))
    vector = fp.Vector(dict(reversed(entries.items())), on=grid)
    assert list(vector.nonzero()) == list(entries.items())
    assert [vector[cell] for cell in cells] == list(entries.values())
    assert vector[(0,) * len(top)] == 0


def test_the_limits_on_listing_from_both_sides(monkeypatch):
    monkeypatch.setattr(rows, "MAX_CELLS", 12)
    monkeypatch.setattr(rows, "MAX_CODES", 30)
    assert len(list(fp.Grid({"x": range(3), "y": range(4)}))) == 12
    assert len(rows.box((2, 2, 2)).take(np.zeros(10, int))) == 10
    for listing in (
        lambda: fp.FinSet(range(13)),
        lambda: rows.box((2, 2, 2)).take(np.zeros(11, int)),
    ):
        with pytest.raises(fp.TooLargeError):
            listing()


def test_a_map_of_two_tabulated_parts_composes():
    grid, parity = fp.Grid({"x": range(3), "y": range(4)}), fp.FinSet(range(2))
    x, y = (
        grid.coordinate(n) >> fp.Map.from_function(grid.levels(n), lambda v: v % 2, parity)
        for n in "xy"
    )
    pairs = fp.Pullback(*[fp.Map.terminal(parity)] * 2)
    total = pairs.lift(x, y) >> fp.Map.from_function(pairs, sum)
    assert all(total((x, y)) == x % 2 + y % 2 for x, y in grid)


def on(**sizes):
    grid = fp.Grid({name: range(size) for name, size in sizes.items()})
    return fp.Vector(np.arange(1, grid.size + 1), on=grid)


def test_a_remembered_marginal_stands_for_its_own_factors_only():
    known = on(a=9, b=9) * on(b=9, c=9)
    expected = (on(c=9, d=9) * fp.Vector(dict(known.items()), on=known.carrier)).marginal("d")
    known.marginal("c")
    assert (on(c=9, d=9) * known).marginal("d") == expected


def test_only_one_factor_on_a_box_is_taken_for_a_table():
    whole, part = on(a=70, b=70), on(b=70)
    same = fp.Grid({"a": range(70), "b": range(70)})
    pulled = (whole * part).pull(fp.Map.identity(same))
    assert pulled[3, 4] == whole[3, 4] * part[4,]

    parity = fp.Surjection({n: n % 2 for n in range(70)})
    pairs, square = fp.Pullback(parity, parity), parity.dom * parity.dom
    ones = fp.Vector(np.ones(70 * 70, int), on=square)
    assert ones.pull(square.lift(pairs.fst, pairs.snd)).total == 70 * 35


def test_a_product_of_sets_keeps_the_equations_of_either_side():
    same = fp.Map.identity(fp.FinSet(range(3)))
    diagonal, two = fp.Pullback(same, same), fp.FinSet("ab")
    assert (two * diagonal).size == (diagonal * two).size == 6


def test_boxed_rationals_can_be_drawn():
    weights, keys = array([0, mpq(1, 3), 0]).boxed(), np.zeros(3, np.intp)
    assert choose(weights, keys, 1, keys, np.random.default_rng(0)).tolist() == [1, 1, 1]


def test_a_long_product_is_summed_on_the_second_side_of_a_pair():
    chain = math.prod(on(**{f"x{n}": 9, f"x{n + 1}": 9}) for n in range(12))
    pairs = fp.FinSet("ab") * chain.carrier
    assert chain.pull(pairs.snd).total == 2 * chain.total
