"""What the pictures hold."""

import io

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import fiberprod as fp
from fiberprod.fusion import fuse
from fiberprod.interop import plots

P = fp.Surjection({"a": 1, "b": 2, "c": 1})
Q = fp.Surjection({"x": 2, "y": 1, "z": 2})
GAP = np.nan


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def texts(ticks):
    return [tick.get_text() for tick in ticks]


def test_bars_are_beside_their_labels():
    ax = plots.bars(fp.Vector([1, -2], on=fp.Grid({"x": "ba", "y": [0]})))
    assert [(bar.get_center()[1], bar.get_width()) for bar in ax.patches] == [(0, 1), (1, -2)]
    assert (texts(ax.get_yticklabels()), ax.get_ylabel()) == (["b, 0", "a, 0"], "x, y")


def test_blocks_lie_on_the_diagonal():
    entries = {("a", "y"): 1, ("c", "y"): -2, ("b", "x"): 3, ("b", "z"): 0}
    ax = plots.blocks(fp.Vector(entries, on=fp.Pullback(P, Q)))
    assert texts(ax.get_yticklabels()) + texts(ax.get_xticklabels()) == list("acbyxz")
    expected = [[1, GAP, GAP], [-2, GAP, GAP], [GAP, 3, 0]]
    np.testing.assert_array_equal(ax.images[0].get_array().filled(GAP), expected)


def test_blocks_of_nested_pullbacks():
    inner = fp.Pullback(P, Q)
    outer = fp.Pullback(inner.base, P)
    assert plots.blocks(outer).images[0].get_array().count() == outer.size


def test_bounds_run_from_low_to_high():
    a, b = (fp.Vector([1, 3], on=fp.Grid({name: [0, 1]})) for name in "xy")
    ax = plots.bounds(fuse(a, b).summary())
    assert ax.collections[0].get_segments()[3].tolist() == [[0.5, 3], [0.75, 3]]
    assert ax.lines[0].get_xydata()[3].tolist() == [9 / 16, 3]


def test_dollar_signs_are_text():
    figure = Figure()
    ax = plots.bars(fp.Vector([1, 2], on=fp.Grid({"$^$": ["$_$", r"$\no$"]})), figure.subplots())
    figure.savefig(io.BytesIO(), format="svg")
    assert texts(ax.get_yticklabels()) == ["$_$", r"$\no$"]


def test_refusals():
    with pytest.raises(fp.TooLargeError, match="marginal"):
        plots.bars(fp.Dist.uniform(fp.FinSet(range(plots.MAX_BARS + 1))))
    with pytest.raises(fp.InputValueError, match="empty"):
        plots.bars(fp.Vector({}))
    with pytest.raises(fp.InputTypeError, match="Pullback"):
        plots.blocks(fp.Vector({"a": 1}))
