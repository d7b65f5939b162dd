"""Pictures of a vector, of the blocks of a pullback, and of a fusion's bounds.

They need matplotlib, the extra `plot`. Each draws on `ax` or on a new figure, and returns the axes.
"""

from collections.abc import Iterable

import numpy as np

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.fusion import Summary
from fiberprod.probability import Dist, Vector
from fiberprod.scalars.integers import Array, objects
from fiberprod.sets import FinSet, Grid, Label, Map, Pullback, leaves
from fiberprod.text import brief, count, label_text, require, require_package

require_package("matplotlib")

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

MAX_BARS = 1_000
MAX_SIDE = 2_000
_TICKS = 50  # A figure grows until it has this many labelled rows.


def bars(vector: Vector, ax: Axes | None = None) -> Axes:
    """A horizontal bar for each cell, in the carrier's order from the top."""
    require(vector, Vector, "What to plot")
    ax = _rows_for(vector.carrier, ax)
    ax.barh(range(vector.carrier.size), vector.to_numpy().ravel())
    ax.set_xlabel(_quantity(vector))
    return ax


def bounds(summary: Summary, ax: Axes | None = None) -> Axes:
    """A dot for each estimate of `Fusion.summary`, on a line from its low to its high bound."""
    require(summary, Summary, "What to plot")
    grid = summary.estimate.carrier
    ax, places = _rows_for(grid, ax), range(grid.size)
    low, high = (Vector(end, on=grid).to_numpy().ravel() for end in (summary.low, summary.high))
    ax.hlines(places, low, high, linewidth=5, alpha=0.35, label="sharp bounds")
    ax.plot(summary.estimate.to_numpy().ravel(), places, "o", label="estimate")
    ax.set_xlabel("probability")
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def blocks(value: Pullback | Vector, ax: Axes | None = None) -> Axes:
    """I × J, sorted by metacategory, so that the pullback is the blocks on its diagonal.

    The cells of a vector on a pullback are shaded by their entries.

    >>> p, q = fp.Surjection({"a": 1, "b": 2, "c": 1}), fp.Surjection({"x": 1, "y": 2})
    >>> [tick.get_text() for tick in blocks(fp.Pullback(p, q)).get_yticklabels()]
    ['a', 'c', 'b']
    """
    square = value.carrier if isinstance(value, Vector) else value
    if not isinstance(square, Pullback):
        raise InputTypeError(f"Give a Pullback, or a vector on one, not {brief(value)}.")
    if not square:
        raise InputValueError("The pullback has no pairs to draw; give maps whose images meet.")
    first, second = square.p.dom, square.q.dom
    for side in first, second:
        _check_size(side, MAX_SIDE)
    rows, columns = _blocks_of(square.p), _blocks_of(square.q)
    picture = np.full((first.size, second.size), np.nan)
    picture[rows[:, None] == columns] = value.to_numpy() if isinstance(value, Vector) else 1
    down, across = (side.argsort(kind="stable") for side in (rows, columns))
    tops, lefts = (
        np.append(0, np.bincount(side, minlength=square.p.cod.size).cumsum())
        for side in (rows, columns)
    )

    ax = _axes(ax, 4.8)
    ax.set_facecolor("0.85")
    extent = 2.5 if value is square else np.nanmax(np.abs(picture)) or 1
    is_signed = np.nanmin(picture) < 0
    image = ax.imshow(
        picture[np.ix_(down, across)],
        "RdBu" if is_signed else "Blues",
        aspect="auto",
        interpolation="nearest",
        vmin=-extent if is_signed else 0,
        vmax=extent,
    )
    if isinstance(value, Vector):
        ax.figure.colorbar(image, ax=ax, label=_quantity(value), pad=0.03)
    corners = zip(lefts[:-1] - 0.5, tops[:-1] - 0.5, np.diff(lefts), np.diff(tops), strict=True)
    frames = [Rectangle((x, y), width, height) for x, y, width, height in corners]
    ax.add_collection(PatchCollection(frames, facecolor="none", edgecolor="black", linewidth=0.8))
    _label(ax.yaxis, first, objects(list(first))[down])
    _label(ax.xaxis, second, objects(list(second))[across])
    above = ax.secondary_xaxis("top").xaxis
    _label(above, square.p.cod, square.p.cod, (lefts[:-1] + lefts[1:] - 1) / 2)
    return ax


def _blocks_of(p: Map) -> Array:
    """For each label, the position of its metacategory."""
    places = {k: n for n, k in enumerate(p.cod)}
    return np.array([places[k] for _, k in p.items()])


def _axes(ax: Axes | None, height: float) -> Axes:
    if ax is None:
        return pyplot.subplots(figsize=(6.4, height), layout="constrained")[1]
    require(ax, Axes, "`ax`")
    return ax


def _rows_for(carrier: FinSet, ax: Axes | None) -> Axes:
    _check_size(carrier, MAX_BARS)
    ax = _axes(ax, 1.2 + 0.22 * min(carrier.size, _TICKS))
    _label(ax.yaxis, carrier, carrier, most=_TICKS)
    ax.set_ylim(carrier.size - 0.4, -0.6)
    return ax


def _check_size(labels: FinSet, limit: int) -> None:
    if not labels:
        raise InputValueError("There is nothing to draw on an empty set; give it a label.")
    if labels.size > limit:
        raise TooLargeError(
            f"An axis with {count(labels.size)} labels is past the limit of {count(limit)}; "
            "plot a marginal or an aggregate."
        )


def _label(
    axis: Axis, of: FinSet, labels: Iterable[Label], places: Array | None = None, most: int = 25
) -> None:
    """Writes at most `most` labels, evenly spaced and as they are: a $ starts no formula."""
    step = -(-of.size // most)
    texts = [", ".join(map(label_text, leaves(label))) for label in list(labels)[::step]]
    is_crowded = isinstance(axis, XAxis) and len(texts) * max(map(len, texts)) > 40
    at = (np.arange(of.size) if places is None else places)[::step]
    axis.set_ticks(at, texts, parse_math=False, usetex=False, rotation=90 if is_crowded else 0)
    if isinstance(of, Grid):
        axis.set_label_text(
            ", ".join(map(label_text, of.variables)), parse_math=False, usetex=False
        )


def _quantity(vector: Vector) -> str:
    return "probability" if isinstance(vector, Dist) else "value"
