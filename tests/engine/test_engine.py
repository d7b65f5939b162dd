"""The engine's thresholds and shortcuts, which small random trees do not reach."""

import numpy as np
import pytest

import fiberprod as fp
from fiberprod.engine import rows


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
