"""Columns that a dataframe engine has handed over, as labels and as exact numbers.

Only the distinct values of a column become Python objects; its rows become integer codes.
"""

from datetime import datetime
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from gmpy2 import mpq

from fiberprod.errors import FiberprodError, InputTypeError, InputValueError
from fiberprod.scalars.arrays import Scalars, array, integers
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import Array
from fiberprod.sets.labels import Label, clean
from fiberprod.text import brief

Column: TypeAlias = "nw.Series[Any]"


def factorize(column: Column, name: str) -> tuple[Column, Array]:
    """Values that are not missing, and the place of each row among them, or -1.

    A value may occur twice, or in no row.
    """
    try:
        native, codes = _dictionary(column)
    except (TypeError, NotImplementedError):
        raise not_plain(name) from None
    values = nw.from_native(native, series_only=True)
    absent = values.is_null()
    if values.dtype.is_float():
        absent |= values.is_nan().fill_null(True)
    if not len(values) or not absent.any():
        return values, codes
    is_present = np.append(~absent.to_numpy().astype(bool), False)
    return values.filter(~absent), np.where(is_present, is_present.cumsum() - 1, -1)[codes]


def _dictionary(column: Column) -> tuple[Any, Array]:
    """A native column of values, and the place of each row among them, or -1 for a null."""
    native, engine = column.to_native(), nw.get_native_namespace(column)
    if column.implementation.is_polars():
        return _polars_dictionary(native.alias("column"))  # It would read * as a pattern.
    if column.implementation.is_pyarrow() or isinstance(native.dtype, engine.ArrowDtype):
        return _arrow_dictionary(_chunked(column))
    if native.dtype == "category":
        return native.cat.categories.to_series(), native.cat.codes.to_numpy()
    codes, values = engine.factorize(native.array)
    return engine.Series(values, dtype=native.dtype), codes


def _polars_dictionary(native: Any) -> tuple[Any, Array]:
    physical = native.to_physical()
    is_code = physical.dtype.is_integer() and len(physical) > physical.null_count()
    if not (is_code and physical.min() >= 0 and physical.max() < len(physical)):
        known = physical.unique()
        physical = physical.replace_strict(known, np.arange(len(known)))
    codes = physical.cast(int).fill_null(-1).to_numpy()
    members = np.zeros(codes.max(initial=-1) + 2, np.intp)  # A row for each code.
    members[codes] = np.arange(len(codes))
    return native.gather(members[:-1]), codes.astype(np.min_scalar_type(-len(members)))


def _chunked(column: Column) -> Any:
    return column.to_frame().to_arrow().column(0)


def _arrow_dictionary(chunked: Any) -> tuple[Any, Array]:
    import pyarrow as pa  # type: ignore[import-untyped]

    kind = getattr(chunked.type, "value_type", chunked.type)
    unviewed = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    kind = unviewed.get(kind, kind)  # Arrow cannot pick rows from views.
    if not len(chunked):  # It may have no chunks, which few of Arrow's functions expect.
        return pa.chunked_array([pa.nulls(0, kind)]), np.zeros(0, np.intp)
    # Arrow cannot merge dictionaries that hold a null, and it garbles those of half floats.
    is_coded = pa.types.is_dictionary(chunked.type) and kind != pa.float16()
    if not is_coded or any(chunk.dictionary.null_count for chunk in chunked.chunks):
        chunked = chunked.cast(pa.large_string() if kind == pa.string() else kind)
    coded = chunked.combine_chunks().dictionary_encode()
    codes = coded.indices.cast(pa.int32()).fill_null(-1).to_numpy()
    return pa.chunked_array([coded.dictionary.cast(kind)]), codes


def not_plain(name: str) -> InputTypeError:
    return InputTypeError(
        f"The column {brief(name)} holds containers or encoded values; turn it into plain columns."
    )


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
    native = column.to_native()
    if isinstance(dtype, nw.Enum):
        return list(dtype.categories)
    # Polars shares one pool of categories among all columns.
    if dtype != nw.Categorical or column.implementation.is_polars():
        return None
    if column.implementation.is_pandas_like() and native.dtype == "category":
        return list(native.cat.categories)
    listed = (x for chunk in _chunked(column).chunks for x in chunk.dictionary.to_pylist())
    return [x for x in dict.fromkeys(listed) if x is not None and x == x]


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
