"""The counts of a dataframe's rows: the aggregate of their weights along row ↦ cell.

A frame is read once, into records of narrow integer codes with exact weights. The table on any of
its variables is counted from those, without the table on all of them.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal

import attrs
import numpy as np

from fiberprod.engine import Rows, Table, box, from_keys
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.frames import columns, engines, published
from fiberprod.frames.columns import Column
from fiberprod.probability import Vector, parts
from fiberprod.scalars.arrays import Scalars, integers, ones
from fiberprod.scalars.integers import WORD, Array
from fiberprod.sets import FinSet, Grid, Label, clean, distinct, subgrid, unambiguous
from fiberprod.sets.codes import cells, encode_all
from fiberprod.sets.lookalikes import difference, hint, twins_among
from fiberprod.text import brief, count, listing, number, require


def tally(
    frame: Any,
    variables: Sequence[str],
    weight: str | None = None,
    levels: Mapping[str, Iterable[Label]] | None = None,
    missing: Literal["drop", "keep"] | None = None,
) -> Vector:
    """The counts of a frame's rows, or the sums of their `weight`, on the grid of some columns.

    The frame may be from pandas, Polars, PyArrow, DuckDB, Dask or Spark. The levels of a variable
    are `levels[name]`, else the column's declared categories, else its values, sorted. A float
    weight that is not whole is read as its shortest decimal. Missing values are refused unless
    `missing` is "drop", which leaves their rows out, or "keep", which makes None a variable's last
    level. Values that look alike, and rows that look like totals, are refused unless `levels`
    lists them.

    >>> import pandas as pd
    >>> pets = pd.DataFrame({"pet": ["dog", "cat", "dog"], "w": [0.1, 1, 0.2]})
    >>> fp.tally(pets, ["pet"], weight="w")
    Vector({('cat',): 1, ('dog',): '3/10'}, on=Grid({'pet': ['cat', 'dog']}))
    """
    records = Records.read(frame, variables, weight, levels, missing)
    return records.count(records.grid.variables)


@attrs.frozen(eq=False)
class Records:
    """For each variable, the place of each record among its levels. No `weights` means ones."""

    grid: Grid
    codes: dict[str, Array]
    weights: Scalars | None

    @staticmethod
    def read(
        frame: Any, variables: Sequence[str], weight: str | None, levels: Any, missing: str | None
    ) -> Records:
        """The arguments are those of `tally`. A record is a row, or a group of equal rows."""
        names, given = _names(variables), {} if levels is None else levels
        require(given, Mapping, "`levels`, {name: levels},")
        if weight is not None:
            require(weight, str, "`weight`, the name of a column,")
        if missing is not None and not (isinstance(missing, str) and missing in ("drop", "keep")):
            raise InputValueError(
                f'`missing` must be None, "drop" or "keep", not {brief(missing)}.'
            )
        table = engines.as_table(frame, [*names, *([] if weight is None else [weight]), *given])
        raw, dtypes, sizes, sums = engines.groups(table, names, weight, given)
        coded = {name: columns.factorize(column, name) for name, column in raw.items()}
        kept = _kept({name: coded[name][1] for name in dtypes}, sizes, weight, missing)
        axes, places = {}, {}
        for name in names:
            values, codes = coded[name]
            stated, declared = given.get(name), None
            if stated is None:
                declared = columns.declared_levels(dtypes[name], raw[name], name)
            axes[name], places[name] = coded_levels(name, values, codes[kept], stated, declared)
        times = sizes if sums is None else sums
        weights: Scalars | None = None if times is None else integers(times[kept])
        if weight in coded:
            each = _weights(weight, coded[weight][0], coded[weight][1][kept])
            weights = each if weights is None else each * weights
        for name, (values, codes) in coded.items():
            if name not in dtypes:
                published.check_summed(name, values.to_list(), codes[kept], weights)
            elif name in axes and given.get(name) is None:
                published.check_variable(
                    name, axes[name], places[name], weights, weight is not None
                )
        return Records(Grid(axes), places, weights)

    def count(self, names: Sequence[str]) -> Vector:
        """The table on some of the variables."""
        grid = subgrid(self.grid, names)
        sizes, codes = cells(grid).sizes, [self.codes[x] for x in names]
        length = len(codes[0] if self.weights is None else self.weights)
        if 0 < grid.size < WORD:
            return parts.from_table(grid, Table(*_added(sizes, codes, length, self.weights)))
        rows = Rows(sizes, tuple(column.astype(np.intp) for column in codes), (length,))
        weights = ones(length) if self.weights is None else self.weights
        return parts.from_table(grid, Table.grouped(rows, weights))


def _added(
    sizes: tuple[int, ...], codes: list[Array], length: int, weights: Scalars | None
) -> tuple[Rows, Scalars]:
    """Like `Table.grouped`, but several times faster, by keys of the narrowest type."""
    size = math.prod(sizes)
    keys = np.zeros(length, np.min_scalar_type(size))
    for base, column in zip(sizes, codes, strict=True):
        keys *= base
        keys += column
    if size <= length:
        if weights is None:
            return box(sizes), integers(np.bincount(keys, minlength=size))
        return box(sizes), weights.sum_by(keys, size)
    if weights is None:
        keys, counts = np.unique(keys, return_counts=True)
        sums: Scalars = integers(counts)
    else:
        keys, places = np.unique(keys, return_inverse=True)
        sums = weights.sum_by(places, len(keys))
    return from_keys(keys, sizes), sums


def _names(variables: Sequence[str]) -> list[str]:
    if isinstance(variables, str | Set) or not np.iterable(variables):
        raise InputTypeError(f"Give the variables as a list of names, not {brief(variables)}.")
    names = list(variables)
    for name in names:
        require(name, str, "The name of a variable")
    return list(FinSet(names))


def _kept(
    codes: dict[str, Array], sizes: Array | None, weight: str | None, missing: str | None
) -> Array | slice:
    """The records that count."""
    gaps = {name: column < 0 for name, column in codes.items() if column.min(initial=0) < 0}
    if missing == "drop" and gaps:
        return np.flatnonzero(~np.any(list(gaps.values()), axis=0))
    if gaps and (missing is None or weight in gaps):
        rows = np.ones_like(next(iter(gaps.values()))) if sizes is None else sizes
        where = (f"{brief(name)} in {count(int(rows[gap].sum()))}" for name, gap in gaps.items())
        remedy = 'Pass missing="drop" to leave those rows out, or "keep" to count them under None.'
        if weight in gaps:
            remedy = (
                'Fill the weights in. With missing="drop" those rows count as zero, which is wrong '
                "for a count that was suppressed or is unknown."
            )
        raise InputValueError(
            f"Values are missing: {listing(where)} of {count(int(rows.sum()))} rows. {remedy}"
        )
    return slice(None)


def _seen(values: Column, codes: Array) -> tuple[Column, Array]:
    """The values that some code stands for, and a mask of those codes. The last is -1."""
    is_seen = np.zeros(len(values) + 1, bool)
    is_seen[codes] = True
    return values[np.flatnonzero(is_seen[:-1])], is_seen


def coded_levels(
    name: str,
    values: Column,
    codes: Array,
    stated: Iterable[Label] | None,
    declared: list[Label] | None,
) -> tuple[FinSet, Array]:
    """The levels of a variable, and the place among them of each of `values[codes]`."""
    values, is_seen = _seen(values, codes)
    seen = [*columns.labels(values, name), *[None] * int(is_seen[-1])]
    if isinstance(stated, str):
        raise InputTypeError(f"Give the levels of {brief(name)} as a list, not {brief(stated)}.")
    present = _distinct(name, seen)
    if stated is not None:
        listed = list(map(unambiguous, clean(stated)))
    else:
        listed = _sorted(name, present) if declared is None else declared
        _refuse_lookalikes(name, listed, present)
    axis = FinSet([*listed, None] if is_seen[-1] and None not in listed else listed)
    if strangers := listing(brief(value) for value in seen if value not in axis):
        raise UnknownLabelError(
            f"The column {brief(name)} holds {strangers}, but its levels are "
            f"{listing(map(brief, axis), 12)}; correct the values, or list them in `levels`."
            + hint(seen, axis)
        )
    places = np.zeros(len(is_seen), np.min_scalar_type(axis.size))
    places[is_seen] = encode_all(axis, seen).keys
    return axis, places[codes]


def _distinct(name: str, values: list[Label]) -> tuple[Label, ...]:
    try:
        return distinct(values)
    except (InputValueError, TypeError) as error:  # A Decimal and an mpq do not even compare.
        raise InputValueError(f"Give the column {brief(name)} one type. {error}") from None


def _sorted(name: str, values: Iterable[Label]) -> list[Label]:
    present = [value for value in values if value is not None]
    try:
        return sorted(present)
    except TypeError:
        kinds = listing(sorted({type(value).__name__ for value in present}))
        raise InputTypeError(
            f"The values of {brief(name)} have no order, being of type {kinds}; give the column "
            "one type, or list its values in `levels`."
        ) from None


def _refuse_lookalikes(name: str, levels: list[Label], present: Iterable[Label]) -> None:
    """Two spellings of one text would split its count in silence."""
    if pair := twins_among(filter(set(present).__contains__, levels)):
        raise InputValueError(
            f"In the column {brief(name)}, {difference(*pair)}; spell them alike, or if they are "
            "meant to differ, list the column's values in `levels`."
        )


def _weights(name: str, values: Column, codes: Array) -> Scalars:
    values, is_seen = _seen(values, codes)
    weights = columns.numbers(values, name)
    if weights.negative().any():
        raise InputValueError(
            f"The weights {brief(name)} go down to {number(min(weights))}, but a weight must be at "
            "least 0; if that is a code for an unknown weight, fill the weight in."
        )
    return weights.take((is_seen.cumsum() - 1)[codes])
