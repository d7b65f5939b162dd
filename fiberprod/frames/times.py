"""Dates, times and durations as Python's own, which hold fewer values than an engine's do.

Engines round, wrap or abort on the others, so each value is first checked as a count of ticks.
"""

import datetime as dt
from typing import Any

import narwhals.stable.v2 as nw

from fiberprod.errors import InputValueError
from fiberprod.scalars.integers import Array
from fiberprod.sets.labels import Label
from fiberprod.text import brief

_NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9, "D": 86_400 * 10**9}
_EPOCH, _MICROSECOND = dt.datetime(1970, 1, 1), dt.timedelta(microseconds=1)
_CALENDAR = dt.datetime.min - _EPOCH, dt.datetime.max - _EPOCH
_RANGES = {
    nw.Date: _CALENDAR,
    nw.Datetime: _CALENDAR,
    nw.Time: (dt.timedelta(0), dt.timedelta(days=1) - _MICROSECOND),
    nw.Duration: (dt.timedelta.min, dt.timedelta.max),
}


def labels(column: "nw.Series[Any]", name: str) -> list[Label]:
    """The values of a temporal column in which none is missing."""
    ticks, unit = _ticks(column)
    if unit == "ns" and (ticks % 1000).any():
        raise InputValueError(
            f"The column {brief(name)} has nanoseconds, which Python's times cannot hold; round it."
        )
    microseconds = [tick * _NANOSECONDS[unit] // 1000 for tick in ticks.tolist()]
    low, high = (end // _MICROSECOND for end in _RANGES[column.dtype.base_type()])
    if not all(low <= value <= high for value in microseconds):
        raise _out_of_range(name)
    if column.dtype == nw.Duration:
        return [value * _MICROSECOND for value in microseconds]
    if column.dtype != nw.Datetime:
        return column.to_list()
    moments = [_EPOCH + value * _MICROSECOND for value in microseconds]
    if (zone := _zone(column)) is None:
        return moments
    try:
        return [moment.replace(tzinfo=dt.UTC).astimezone(zone) for moment in moments]
    except OverflowError:
        raise _out_of_range(name) from None


def _ticks(column: "nw.Series[Any]") -> tuple[Array, str]:
    if column.implementation.is_pyarrow():
        native = column.to_native()
        width = native.type.bit_width
        unit = getattr(native.type, "unit", "D" if width == 32 else "ms")  # Dates name none.
        return native.cast(f"int{width}").to_numpy(), unit
    unit = getattr(column.dtype, "time_unit", "D" if column.dtype == nw.Date else "ns")
    return column.cast(nw.Int64).to_numpy(), unit


def _zone(column: "nw.Series[Any]") -> dt.tzinfo | None:
    """The zone as the engine hands it to Python, read off a moment that is surely in range."""
    if column.implementation.is_pandas_like():
        return column.to_native().dt.tz  # type: ignore[no-any-return]
    epoch = nw.new_series("epoch", [0], nw.Int64, backend=column.implementation)
    return epoch.cast(column.dtype).to_list()[0].tzinfo  # type: ignore[no-any-return]


def _out_of_range(name: str) -> InputValueError:
    return InputValueError(
        f"The column {brief(name)} holds a time that Python cannot, such as infinity, a year past "
        "9999 or the hour 24:00; replace it, or cast the column to text."
    )
