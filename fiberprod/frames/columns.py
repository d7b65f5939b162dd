"""Columns that a dataframe engine has handed over, as labels and as exact numbers.

Only the distinct values of a column become Python objects; its rows become integer codes.
"""

from datetime import datetime
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np

from fiberprod.errors import FiberprodError, InputTypeError
from fiberprod.frames import published, times
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import Scalars, array, integers
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import WORD, Array
from fiberprod.sets.labels import Label, clean, leaves, unambiguous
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


def is_arrow(column: Column) -> bool:
    """Whether a column is Arrow's, or one of pandas with a type of Arrow's."""
    if column.implementation.is_pandas_like():
        return isinstance(column.to_native().dtype, nw.get_native_namespace(column).ArrowDtype)
    return column.implementation.is_pyarrow()


def _dictionary(column: Column) -> tuple[Any, Array]:
    """A native column of values, and the place of each row among them, or -1 for a null."""
    native, engine = column.to_native(), nw.get_native_namespace(column)
    if column.implementation.is_polars():
        return _polars_dictionary(native.alias("column"))  # It would read * as a pattern.
    if is_arrow(column):
        return _arrow_dictionary(_chunked(column))
    if native.dtype == "category":
        return native.cat.categories.to_series(), native.cat.codes.to_numpy()
    if native.dtype == object and _may_collide(native.to_numpy()):
        keys = engine.Series(list(map(_identity, native)), dtype=object)
        _, firsts, codes = np.unique(keys.factorize()[0], return_index=True, return_inverse=True)
        return native.iloc[firsts], codes
    if isinstance(native.dtype, np.dtype) and not native.dtype.isnative:
        native = native.astype(native.dtype.newbyteorder("="))
    codes, values = engine.factorize(native.array)
    return engine.Series(values, dtype=native.dtype), codes


def _may_collide(objects: Array) -> bool:
    kinds = set(map(type, objects)) - {str, type(None)}
    return len(kinds) > 1 or any(issubclass(kind, tuple | datetime) for kind in kinds)


def _identity(value: object) -> tuple[object, ...]:
    """A key that keeps apart what Python calls equal, such as 1 and True."""
    kind = tuple(map(type, leaves(value))) if isinstance(value, tuple) else type(value)
    return kind, unambiguous(value)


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
        f"The column {brief(name)} holds containers, objects or encoded values; "
        "turn it into plain columns, such as text."
    )


def labels(column: Column, name: str) -> tuple[Label, ...]:
    """Distinct values as labels, of the same types whichever engine they come from."""
    values = times.labels(column, name) if column.dtype.is_temporal() else column.to_list()
    if column.dtype.is_numeric():
        return clean(values)
    return clean(list(map(unambiguous, values)))


def declared_levels(dtype: nw.dtypes.DType | None, column: Column, name: str) -> list[Label] | None:
    """The categories of a column that had `dtype` before it was collected, if it declares any."""
    if dtype not in (nw.Enum, nw.Categorical):
        return None
    native = column.to_native()
    if column.implementation.is_pandas_like() and native.dtype == "category":
        return list(labels(factorize(column, name)[0], name))
    if isinstance(dtype, nw.Enum):
        return list(dtype.categories)
    if column.implementation.is_polars():  # It shares one pool of categories among all columns.
        return None
    import pyarrow as pa

    chunked = _chunked(column)
    listed = pa.chunked_array([x.dictionary for x in chunked.chunks], chunked.type.value_type)
    return list(
        dict.fromkeys(labels(factorize(nw.from_native(listed, series_only=True), name)[0], name))
    )


def numbers(column: Column, name: str) -> Scalars:
    """The exact values of a column with none missing.

    A whole float is that integer, and any other is its shortest decimal.
    """
    if column.dtype.is_integer() and column.dtype not in (nw.Int128, nw.UInt128):
        return integers(column.to_numpy())
    if column.dtype.is_float() and len(column) and column.is_finite().all():
        return _floats(column.to_numpy())
    values = labels(column, name) if column.dtype.is_temporal() else column.to_list()
    published.check_points(name, values)
    try:
        return array(
            [rational(_spelt(x) if isinstance(x, float | np.floating) else x) for x in values]
        )
    except FiberprodError as error:
        raise type(error)(f"In the weights {brief(name)}: {error}") from None


def _spelt(value: Any) -> int | str:
    return int(value) if value.is_integer() else str(value)


def _floats(floats: Array) -> Scalars:
    """Reads each spelling, such as 1.25e-07, as digits times a power of ten."""
    is_whole = floats == np.floor(floats)
    if is_whole.all() and int(np.abs(floats).max()) < WORD:
        return integers(floats.astype(np.int64))
    is_double = floats.dtype == np.float64
    spellings = map(repr, floats.tolist()) if is_double else map(np.format_float_scientific, floats)
    digits, exponents = [], []
    for spelling in spellings:
        mantissa, _, exponent = spelling.partition("e")
        whole, _, part = mantissa.partition(".")
        digits.append(int(whole + part))
        exponents.append(int(exponent or 0) - len(part))
    for place in np.flatnonzero(is_whole).tolist():
        digits[place], exponents[place] = int(floats[place]), 0
    powers, places = np.unique(exponents, return_inverse=True)
    return array(digits) * array([mpq(10) ** n for n in powers.tolist()]).take(places)
