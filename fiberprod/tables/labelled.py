"""Vectors from tables that are labelled by their axes.

A cell whose level is the name of a total holds the sum over that variable. It is known by its
label and never by its entry, since a real level can equal the sum of the others.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fiberprod.errors import InputValueError, UnknownLabelError
from fiberprod.frames import columns, labelled, published
from fiberprod.frames.labelled import Axis
from fiberprod.probability import Vector
from fiberprod.rationals import mpq
from fiberprod.scalars.integers import Array
from fiberprod.sets import FinSet, Grid, Label, clean
from fiberprod.tables.tally import Records, coded_levels
from fiberprod.text import brief, listing, number, require

_ROUNDINGS = 64  # Allowed for a float total, besides one for each cell that it adds up.


def from_table(table: Any, levels: Mapping[str, Iterable[Label]] | None = None) -> Vector:
    """The vector of a pandas Series, a pandas crosstab or an xarray DataArray with named axes.

    A cell that the table leaves out is zero. A level called All, Total, Grand Total or Sum holds
    totals, which are checked and left out, unless `levels[name]` lists it among the levels of its
    variable. Floats are read as `tally` reads them.

    >>> import pandas as pd
    >>> pets = pd.Series({"cat": 1, "dog": 2, "Total": 3}).rename_axis("pet")
    >>> fp.from_table(pets)
    Vector({('cat',): 1, ('dog',): 2}, on=Grid({'pet': ['cat', 'dog']}))
    """
    indexes, entries = labelled.read(table)
    axes = [axis for index in indexes for axis in index]
    stated = _stated(levels, [axis.name for axis in axes])
    _refuse_missing(axes, entries)
    _refuse_repeats(axes)
    exact = columns.numbers(nw.from_native(entries, series_only=True), "table")
    is_total = {name: mask for index in indexes for name, mask in _totals(index, stated).items()}
    is_sum = np.any([np.zeros(len(entries), bool), *is_total.values()], axis=0)
    data = np.flatnonzero(~is_sum)
    weights, found, codes = exact.take(data), {}, {}
    for axis in axes:
        name = axis.name
        found[name], places = _levels(axis, is_total[name], stated.get(name))
        codes[name] = places[data]
        if name not in stated:
            published.check_variable(name, found[name], codes[name], weights, is_weighted=True)
    vector = Records(Grid(found), codes, weights).count(list(found))
    sums = np.flatnonzero(is_sum)
    if len(sums):
        _check_totals(vector, axes, is_total, sums, exact.take(sums), _precision(entries))
    return vector


def _stated(levels: Any, names: list[str]) -> dict[str, Any]:
    if levels is None:
        return {}
    require(levels, Mapping, "`levels`, {name: levels},")
    if unknown := listing(brief(name) for name in levels if name not in names):
        raise UnknownLabelError(
            f"The table has no axis {unknown}; choose from {listing(map(brief, names), 20)}."
        )
    # Text is left for `coded_levels` to refuse.
    return {name: x if isinstance(x, str) else clean(x) for name, x in levels.items()}


def _labels(axis: Axis, rows: Array) -> list[Label]:
    values = [*columns.labels(axis.values, axis.name), None]
    return [values[code] for code in axis.codes[rows].tolist()]


def _cell(axes: list[Axis], row: int) -> str:
    return brief({axis.name: _labels(axis, np.array([row]))[0] for axis in axes})


def _refuse_missing(axes: list[Axis], entries: Any) -> None:
    if (is_missing := entries.isna().to_numpy()).any():
        raise InputValueError(
            f"The entry at {_cell(axes, is_missing.argmax())} is missing (NaN); fill it in, with "
            "`fillna(0)` if such cells are empty."
        )


def _refuse_repeats(axes: list[Axis]) -> None:
    if not axes:
        return
    codes = np.array([axis.codes for axis in axes])
    order = np.lexsort(codes)
    if (is_repeat := ~np.diff(codes[:, order]).any(axis=0)).any():
        raise InputValueError(
            f"The table has the cell {_cell(axes, order[is_repeat.argmax()])} twice; give it "
            "once, or add such cells up with `tally`."
        )


def _totals(index: list[Axis], stated: dict[str, Any]) -> dict[str, Array]:
    """For each variable, the cells that sum over it. pandas writes ("All", "") for two at once."""
    masks = {}
    follows_total: Any = False
    for name, values, codes, _ in index:
        labels = [*columns.labels(values, name), None]
        meant = list(stated.get(name, ()))
        is_named = np.array([published.names_margin(x) and x not in meant for x in labels])
        is_blank = np.array([isinstance(x, str) and not x for x in labels])
        masks[name] = follows_total = is_named[codes] | (is_blank[codes] & follows_total)
    return masks


def _levels(axis: Axis, is_total: Array, stated: Any) -> tuple[FinSet, Array]:
    """The levels of a variable, and the place among them of each cell that does not sum over it."""
    name, values, codes, is_ordered = axis
    declared = None
    if is_ordered:
        only_totals = set(np.setdiff1d(codes[is_total], codes[~is_total]).tolist())
        declared = [x for n, x in enumerate(columns.labels(values, name)) if n not in only_totals]
    levels, known = coded_levels(name, values, codes[~is_total], stated, declared)
    places = np.zeros(len(codes), known.dtype)
    places[~is_total] = known
    return levels, places


def _precision(entries: Any) -> mpq:
    """The relative error of one addition in the table's coarsest type."""
    kinds = {type(entry) for entry in entries.to_numpy()}
    floats = [np.finfo(kind) for kind in kinds if issubclass(kind, float | np.floating)]
    return max((mpq(1, 2**kind.nmant) for kind in floats), default=mpq(0))


def _check_totals(
    vector: Vector,
    axes: list[Axis],
    is_total: dict[str, Array],
    rows: Array,
    totals: Iterable[Any],
    precision: mpq,
) -> None:
    labels = {axis.name: _labels(axis, rows) for axis in axes}
    margins: dict[tuple[str, ...], Vector] = {}
    for n, (row, total) in enumerate(zip(rows.tolist(), totals, strict=True)):
        kept = tuple(name for name in labels if not is_total[name][row])
        if kept not in margins:
            margins[kept] = vector.marginal(*kept)
        added: Any = margins[kept][tuple(labels[name][n] for name in kept)]
        terms = min(vector.carrier.size // margins[kept].carrier.size, len(axes[0].codes))
        if abs(total - added) > (terms + _ROUNDINGS) * precision * abs(added):
            raise InputValueError(
                f"The total at {_cell(axes, row)} is {number(total)}, but its cells add up to "
                f"{number(added)}. Correct the table or leave its totals out; or if that level is "
                "no total, list the levels of its variable in `levels`."
            )
