"""Columns that a dataframe engine has handed over, as labels and as exact numbers.

Only the distinct values of a column become Python objects; its rows become integer codes.
"""

from datetime import datetime
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from gmpy2 import mpq

from fiberprod.errors import FiberprodError, InputValueError
from fiberprod.scalars.arrays import Scalars, array, integers
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import Array
from fiberprod.sets.labels import Label, clean
from fiberprod.text import brief

Column: TypeAlias = "nw.Series[Any]"


def factorize(column: Column) -> tuple[Column, Array]:
    """The distinct values that are not missing, and the place of each row among them, or -1."""
    native = column.to_native()
    if column.implementation.is_polars():
        physical = native.to_physical()
        values = physical.unique()
        codes = physical.replace_strict(values, np.arange(len(values))).to_numpy()
    elif column.implementation.is_pyarrow():
        plain = native.cast(getattr(native.type, "value_type", native.type))
        codes = plain.combine_chunks().dictionary_encode("encode").indices.to_numpy()
    else:
        codes, _ = native.factorize(use_na_sentinel=False)
    codes = codes.astype(np.intp, copy=False)
    members = np.zeros(codes.max(initial=-1) + 1, np.intp)
    members[codes] = np.arange(len(codes))
    distinct = column[members]
    absent = distinct.is_null()
    if distinct.dtype.is_float():
        absent |= distinct.is_nan().fill_null(True)
    is_present = ~absent.to_numpy().astype(bool)
    return distinct.filter(~absent), np.where(is_present, is_present.cumsum() - 1, -1)[codes]


def labels(column: Column, name: str) -> tuple[Label, ...]:
    """Distinct values as labels, of the same types whichever engine they come from."""
    if getattr(column.dtype, "time_unit", None) == "ns":
        ticks = column.to_numpy() if column.dtype == nw.Duration else column.dt.nanosecond()
        if (np.asarray(ticks).astype(np.int64) % 1000).any():
            raise InputValueError(
                f"The column {brief(name)} has nanoseconds, which Python's times cannot hold; "
                "round it."
            )
    if column.dtype == nw.Datetime:
        return tuple(datetime.combine(x.date(), x.timetz()) for x in column.to_list())
    return clean(column.to_numpy() if column.dtype == nw.Duration else column.to_list())


def declared_levels(dtype: nw.dtypes.DType, column: Column) -> list[Label] | None:
    """The categories of a column that had `dtype` before it was collected, if it declares any."""
    if isinstance(dtype, nw.Enum):
        return list(dtype.categories)
    # Polars shares one pool of categories among all columns.
    if dtype == nw.Categorical and not column.implementation.is_polars():
        return [x for x in column.cat.get_categories().to_list() if x is not None]
    return None


def numbers(column: Column, name: str) -> Scalars:
    """The exact values of a column with none missing. A float is its shortest decimal."""
    if column.dtype.is_integer() and column.dtype not in (nw.Int128, nw.UInt128):
        return integers(column.to_numpy())
    if column.dtype.is_float() and len(column) and column.is_finite().all():
        return _shortest_decimals(column.to_numpy())
    values = (str(x) if isinstance(x, float | np.floating) else x for x in column.to_list())
    try:
        return array(list(map(rational, values)))
    except FiberprodError as error:
        raise type(error)(f"In the weights {brief(name)}: {error}") from None


def _shortest_decimals(floats: Array) -> Scalars:
    """Reads each spelling, such as 1.25e-07, as digits times a power of ten."""
    is_double = floats.dtype == np.float64
    spellings = map(repr, floats.tolist()) if is_double else map(np.format_float_scientific, floats)
    digits, exponents = [], []
    for spelling in spellings:
        mantissa, _, exponent = spelling.partition("e")
        whole, _, part = mantissa.partition(".")
        digits.append(int(whole + part))
        exponents.append(int(exponent or 0) - len(part))
    powers, places = np.unique(exponents, return_inverse=True)
    return array(digits) * array([mpq(10) ** n for n in powers.tolist()]).take(places)
