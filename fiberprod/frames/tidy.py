"""Cells and their entries as a tidy dataframe: one row for each cell, one column for each axis."""

from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, get_args

import narwhals.stable.v2 as nw
import numpy as np

from fiberprod.engine import Rows, check_listing
from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.frames import Backend
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import Packed, Scalars
from fiberprod.scalars.integers import WORD, Array, objects
from fiberprod.sets import FinSet, Grid, Label, codes, unambiguous
from fiberprod.text import brief, listing, require, require_package

BACKENDS = get_args(Backend)
_FRAGILE = {Decimal, datetime, time, timedelta}  # An engine may change these without a word.
_PORTABLE = {str, bytes, bool, int, float, date, *_FRAGILE}


def tidy(
    carrier: FinSet,
    rows: Rows,
    values: Mapping[str, Scalars | Array],
    backend: Backend,
    floats: bool = False,
) -> Any:
    """A frame with the labels of `rows`, and then a column for each array of `values`.

    Exact columns hold 64-bit integers if they can, and otherwise the entries themselves in pandas,
    and text such as "3/4" elsewhere. A name that a variable has taken gets a trailing underscore.
    """
    if not (isinstance(backend, str) and backend in BACKENDS):
        raise InputValueError(f"The backend must be one of {BACKENDS}, not {brief(backend)}.")
    require_package(backend)
    require(floats, bool, "`floats`")
    check_listing(len(rows), len(rows.sizes))
    axes = zip(_headings(carrier), codes.axes(carrier), rows.flat_columns(), strict=True)
    columns = {name: _levels(name, axis, backend)[places] for name, axis, places in axes}
    for name, entries in values.items():
        while name in columns:
            name += "_"
        if isinstance(entries, Scalars):
            columns[name] = entry_column(name, entries, backend, floats)
        else:
            columns[name] = nw.new_series(name, entries, backend=backend)
    if not columns:
        raise InputValueError("A frame needs a column; keep at least one variable.")
    parts = [
        nw.maybe_reset_index(column).alias(name).to_frame() for name, column in columns.items()
    ]
    return nw.concat(parts, how="horizontal").to_native()


def _headings(carrier: FinSet) -> tuple[str, ...]:
    if isinstance(carrier, Grid):
        return carrier.variables
    width = codes.cells(carrier).width
    return ("label",) if width == 1 else tuple(f"label_{n + 1}" for n in range(width))


def _levels(name: str, axis: FinSet, backend: Any) -> Any:
    """A column with each level once."""
    levels = list(axis)
    if (column := _typed(name, levels, backend)) is not None:
        return column
    if backend == "pandas":
        return _objects(levels)
    raise InputTypeError(
        f"A {backend} column cannot hold the levels of {brief(name)}: "
        f'{listing(map(brief, levels))}; use the backend "pandas", or relabel them.'
    )


def _typed(name: str, levels: list[Label], backend: Any) -> Any:
    """The levels in one of the engine's own types, or None if none gives them all back.

    Text is categorical, so that order and unseen levels survive.
    """
    present = [level for level in levels if level is not None]
    kinds = set(map(type, present))
    if len(kinds) > 1 or not kinds <= _PORTABLE or (kinds == {int} and not _fit(present)):
        return None
    if kinds == {Decimal} and not all(map(Decimal.is_finite, present)):
        return None
    if backend == "pandas" and kinds != {str} and len(present) < len(levels):
        return None  # It would make floats of ints.
    try:
        dtype = nw.Enum(present) if kinds == {str} and backend != "pyarrow" else None
        column = nw.new_series(name, levels, dtype, backend=backend)
        if kinds & _FRAGILE and _moments(column.to_list()) != _moments(levels):
            return None
    except (ArithmeticError, RuntimeError, TypeError, ValueError):
        return None
    return column


def _moments(labels: list[Label]) -> list[Label]:
    return list(map(unambiguous, labels))


def _objects(values: list[Any]) -> Any:
    import pandas as pd  # type: ignore[import-untyped]

    return nw.from_native(pd.Series(objects(values), dtype=object), series_only=True)


def entry_column(name: str, entries: Scalars, backend: Any, floats: bool) -> Any:
    if floats:
        return nw.new_series(name, entries.floats().ravel(), backend=backend)
    if isinstance(entries, Packed) and entries.unit == 1:  # Counts need not become objects.
        tops, bottoms = entries.fraction()
        if bottoms.bound == 1 and tops.bound * (len(entries) + 1) < WORD:
            return nw.new_series(name, tops.values.flatten(), backend=backend)
    exact = list(entries)
    if all(isinstance(x, mpq) and x.denominator == 1 for x in exact):
        whole = list(map(int, exact))
        # A sum of 64-bit integers wraps in silence, and pandas can hold better.
        if _fit([sum(map(abs, whole))] if backend == "pandas" else whole):
            return nw.new_series(name, np.array(whole, np.int64), backend=backend)
    if backend == "pandas":
        return _objects(exact)
    return nw.new_series(name, list(map(str, exact)), backend=backend)


def _fit(whole: list[int]) -> bool:
    return min(whole, default=0) >= -WORD and max(whole, default=0) < WORD
