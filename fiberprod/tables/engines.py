"""What a dataframe's own engine is asked to do: to group equal rows, or to hand over its columns.

Engines wrap integers and round floats in silence, so they add only weights that provably fit. Any
other weight is one more column to group by.
"""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.scalars.integers import WORD, Array
from fiberprod.tables.columns import Column, not_plain
from fiberprod.text import brief, listing

_SAMPLE = 2**15  # The first rows of a frame in memory, which tell whether grouping pays.


class Groups(NamedTuple):
    """Columns whose rows each stand for `sizes` rows of a frame, or for one if that is None."""

    columns: dict[str, Column]
    dtypes: dict[str, Any]  # In the frame itself: collecting can change them.
    sizes: Array | None = None
    sums: Array | None = None  # Of the weights, if these are not among the columns.


def as_table(frame: Any, wanted: list[str]) -> Any:
    """The narwhals form of a frame that has the wanted columns."""
    try:
        table = nw.from_native(frame, pass_through=True)
    except DuplicateError as error:
        raise InputValueError(f"Give each column a name of its own. {error}") from None
    if not isinstance(table, nw.DataFrame | nw.LazyFrame):
        raise InputTypeError(
            "Expected a dataframe from pandas, Polars, PyArrow, DuckDB, Dask or Spark, "
            f"not {type(frame).__name__}; read or build one first."
        )
    present = dict.fromkeys(table.columns)
    if unknown := listing(brief(name) for name in wanted if name not in present):
        raise UnknownLabelError(
            f"The frame has no column {unknown}; choose from {listing(map(brief, present), 20)}."
        )
    return table


def groups(table: Any, names: list[str], weight: str | None) -> Groups:
    """The frame on some columns and its weights, with equal rows grouped if that is faster."""
    keys = names if weight is None or weight in names else [*names, weight]
    if not keys:
        return Groups({}, {}, table.lazy().select(nw.len()).collect()["len"].to_numpy())
    if isinstance(table, nw.LazyFrame):
        return _grouped(table, keys)
    columns = {name: table.get_column(name) for name in keys}
    # In memory only Polars groups faster than columns can be counted, and only if rows repeat.
    if table.implementation.is_polars() and len(table) > _SAMPLE:
        is_summed = names and keys != names and _sums_fit(columns[keys[-1]])
        by, summed = (names, weight) if is_summed else (keys, None)
        if len(_grouped(table.head(_SAMPLE), by).columns[by[0]]) < 0.9 * _SAMPLE:
            return _grouped(table, by, summed)
    return Groups(columns, _plain({name: column.dtype for name, column in columns.items()}))


def _sums_fit(weights: Column) -> bool:
    """Whether weights are whole and too small to wrap. A lazy frame would have to be read twice."""
    is_whole = weights.dtype.is_integer() and not weights.null_count()
    return bool(is_whole and weights.min() >= 0 and int(weights.max()) * len(weights) < WORD)


def _grouped(table: Any, keys: list[str], summed: str | None = None) -> Groups:
    # Engines read some names as patterns or paths, so they see none of the user's.
    own = {name: f"_column{n}" for n, name in enumerate(table.columns)}
    by, added = [own[name] for name in keys], [] if summed is None else [own[summed]]
    chosen = _renamed(table, own).select(*by, *(nw.col(name).cast(nw.Int64) for name in added))
    schema = chosen.collect_schema()
    dtypes = _plain({name: schema[own[name]] for name in keys})
    found = chosen.lazy().group_by(by).agg(nw.len(), *map(nw.sum, added)).collect()
    totals = [found[name].to_numpy().astype(np.int64) for name in ("len", *added)]
    return Groups({name: found[own[name]] for name in keys}, dtypes, *totals)


def _renamed(table: Any, names: dict[str, str]) -> Any:
    """Renames every column. On SQL engines `rename` itself takes a * for all columns."""
    if table.implementation.is_spark_like():
        return nw.from_native(table.to_native().toDF(*names.values()))
    if table.implementation.is_duckdb():
        by_position = (f"#{n} AS {name}" for n, name in enumerate(names.values(), 1))
        return nw.from_native(table.to_native().project(", ".join(by_position)))
    return table.rename(names)


def _plain(dtypes: dict[str, Any]) -> dict[str, Any]:
    for name, dtype in dtypes.items():
        if dtype.is_nested():
            raise not_plain(name)
    return dtypes
