"""What a dataframe's own engine is asked to do: to group equal rows, or to hand over its columns.

Engines wrap integers and round floats in silence, so they add only weights that provably fit. Any
other weight is one more column to group by.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.frames.columns import Column, factorize, is_arrow, not_plain
from fiberprod.frames.published import SPELLINGS
from fiberprod.scalars.integers import WORD, Array
from fiberprod.sets.lookalikes import hint
from fiberprod.text import brief, listing

_SAMPLE = 2**15  # The first rows of a frame in memory, which tell whether grouping pays.
_SEPARATORS = ";\t,|"
_UNKNOWN = "__UNKNOWN_CATEGORIES__"  # What Dask lists before it has read a column.
_GARBLED = {"time with time zone", "bit"}  # DuckDB's types that reach Arrow as something else.


class Groups(NamedTuple):
    """Columns whose rows each stand for `sizes` rows of a frame, or for one if that is None."""

    columns: dict[str, Column]
    dtypes: dict[str, Any]  # In the frame itself: collecting can change them. None if unknown.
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
            f"not {type(frame).__name__}; read or build one first. For a Series or a DataArray of "
            "counts, use `from_table`."
        )
    present = Counter(table.columns)
    if unknown := listing(brief(name) for name in wanted if name not in present):
        raise UnknownLabelError(
            f"The frame has no column {unknown}; choose from {listing(map(brief, present), 20)}."
            + _why_absent(table, wanted)
        )
    if repeated := listing(brief(name) for name in dict.fromkeys(wanted) if present[name] > 1):
        raise InputValueError(
            f"The frame has several columns called {repeated}; give each a name of its own."
        )
    return table


def _why_absent(table: Any, wanted: list[str]) -> str:
    """A sentence on where the wanted columns may be instead."""
    if table.implementation.is_pandas():
        axes = [name for index in table.to_native().axes for name in index.names]
        if any(name in axes for name in wanted):
            return (
                " The frame has that name on an axis: read a table of counts with `from_table`, "
                "or make columns of the index with `reset_index`."
            )
    headings = [name for name in table.columns if isinstance(name, str)]
    for heading, separator in product(headings, _SEPARATORS):
        fields = [field.strip(' "') for field in heading.split(separator)]
        if len(fields) > 1 and any(name in fields for name in wanted):
            return (
                f" Several names are in one heading, with {separator!r} between them; read the "
                "file with that separator."
            )
    if (spelling := hint(wanted, table.columns)) or any(name in headings for name in wanted):
        return spelling
    return " If it was read from a file with a title or other lines above the header, skip those."


def groups(table: Any, names: list[str], weight: str | None, trusted: Collection[str]) -> Groups:
    """The frame on some columns and its weights, with equal rows grouped if that is faster.

    With weights, other columns that may name totals come too, unless they are `trusted`. Only
    their values that are such names are sure to be kept.
    """
    keys = names if weight is None or weight in names else [*names, weight]
    if not keys:
        return Groups({}, {}, table.lazy().select(nw.len()).collect()["len"].to_numpy())
    others = [] if weight is None else _texts(table, {*keys, *trusted})
    if isinstance(table, nw.LazyFrame):
        return _grouped(table, keys, others)
    columns = {name: table.get_column(name) for name in keys}
    dtypes = _plain(table, {name: column.dtype for name, column in columns.items()})
    others = [name for name in others if _names_totals(table.get_column(name), name)]
    # In memory only Polars groups faster than columns can be counted, and only if rows repeat.
    if table.implementation.is_polars() and len(table) > _SAMPLE:
        is_summed = names and keys != names and _sums_fit(columns[keys[-1]])
        by, summed = (names, weight) if is_summed else (keys, None)
        if len(_grouped(table.head(_SAMPLE), by).columns[by[0]]) < 0.9 * _SAMPLE:
            return _grouped(table, by, others, summed)
    return Groups(columns | {name: table.get_column(name) for name in others}, dtypes)


def _texts(table: Any, known: Collection[str]) -> list[str]:
    """The other columns whose type lets them hold the name of a total."""
    others = [name for name, n in Counter(table.columns).items() if n == 1 and name not in known]
    if isinstance(table, nw.DataFrame):
        return [name for name in others if _is_text(table.get_column(name).dtype)]
    if not others:
        return []
    own, renamed = _renamed(table, others)
    schema = renamed.collect_schema()
    return [name for name in own if _is_text(schema[own[name]])]


def _is_text(dtype: Any) -> bool:
    if isinstance(dtype, nw.Enum):
        return not {*SPELLINGS, _UNKNOWN}.isdisjoint(dtype.categories)
    return dtype in (nw.String, nw.Categorical)


def _names_totals(column: Column, name: str) -> bool:
    if column.implementation.is_polars():
        column = column.alias("column").cast(nw.String)
    elif is_arrow(column):  # It searches only some of its types.
        column = factorize(column, name)[0]
        if column.dtype != nw.String:
            return False
    return bool(column.is_in(SPELLINGS).any())


def _only_totals(table: Any, names: list[str]) -> Any:
    """The frame with nulls in some columns, except where they name totals."""
    if table.implementation.is_dask():  # Its objects may not be text at all.
        native = table.to_native()
        return nw.from_native(
            native.assign(**{x: native[x].where(native[x].isin(SPELLINGS)) for x in names})
        )
    texts = (nw.col(name).cast(nw.String) for name in names)
    return table.with_columns(nw.when(text.is_in(SPELLINGS)).then(text) for text in texts)


def _sums_fit(weights: Column) -> bool:
    """Whether weights are whole and too small to wrap. A lazy frame would have to be read twice."""
    is_whole = weights.dtype.is_integer() and not weights.null_count()
    return bool(is_whole and weights.min() >= 0 and int(weights.max()) * len(weights) < WORD)


def _grouped(
    table: Any, keys: list[str], others: Sequence[str] = (), summed: str | None = None
) -> Groups:
    own, renamed = _renamed(table, [*keys, *others, *([] if summed is None else [summed])])
    schema = renamed.collect_schema()
    dtypes = _plain(table, {name: schema[own[name]] for name in keys})
    by = [own[name] for name in (*keys, *others)]
    added = [] if summed is None else [own[summed]]
    chosen = _only_totals(renamed, [own[name] for name in others]) if others else renamed
    if added:
        chosen = chosen.with_columns(nw.col(*added).cast(nw.Int64))
    if table.implementation.is_dask():
        found = _collect_dask(chosen)
        dtypes |= {name: None for name in keys if _is_undeclared(chosen.to_native()[own[name]])}
    elif table.implementation.is_duckdb():
        found = _collect_duckdb(chosen, list(own))
    else:
        found = _collect(chosen, by, added)
    totals = [found[name].to_numpy().astype(np.int64) for name in ("len", *added)]
    return Groups({name: found[own[name]] for name in (*keys, *others)}, dtypes, *totals)


def _collect(table: Any, by: list[str], added: Sequence[str] = ()) -> Any:
    return table.lazy().group_by(by).agg(nw.len(), *map(nw.sum, added)).collect()


def _collect_duckdb(table: Any, names: list[str]) -> Any:
    """DuckDB calls a month 30 days, and may ignore case, so it groups by the spelling too."""
    relation, terms, unsigned = table.to_native(), [], []
    for name, own, kind in zip(names, relation.columns, relation.types, strict=True):
        if kind.id in _GARBLED:
            raise not_plain(name)
        terms.append(f'{own} COLLATE "binary" AS {own}' if str(kind) == "VARCHAR" else own)
        if kind.id == "interval":
            terms.append(f"{own}::VARCHAR AS {own}_spelt")
        if kind.id == "uhugeint":
            unsigned.append((name, own))
    spelt = nw.from_native(relation.project(", ".join(terms)))
    found = _collect(spelt, spelt.columns)
    for name, own in unsigned:
        if (found[own] < 0).any():  # Arrow's integers are signed.
            raise InputValueError(f"The column {brief(name)} reaches 2^127; cast it to text.")
    return found


def _collect_dask(table: Any) -> Any:
    """Dask would merge the objects 1 and True, so with objects each partition is counted alone."""
    native = table.to_native()
    if not any(map(_is_foreign, native.dtypes)):
        return _collect(table, table.columns)
    meta = _counted(native._meta)
    return nw.from_native(native.map_partitions(_counted, meta=meta).compute(), eager_only=True)


def _is_foreign(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and (dtype.hasobject or not dtype.isnative)


def _counted(part: Any) -> Any:
    """The distinct rows of a pandas frame, and how often each occurs."""
    swapped = {name: x.newbyteorder("=") for name, x in part.dtypes.items() if _is_foreign(x)}
    part = part.astype(swapped)
    codes = [factorize(column, column.name)[1] for column in nw.from_native(part).iter_columns()]
    _, firsts, sizes = np.unique(
        np.column_stack(codes), return_index=True, return_counts=True, axis=0
    )
    return part.iloc[firsts].assign(len=sizes)


def _is_undeclared(series: Any) -> bool:
    """Whether Dask finds a column's categories only as it goes, in the order of its partitions."""
    return series.dtype == "category" and not (series.cat.known or series.dtype.ordered)


def _renamed(table: Any, names: list[str]) -> tuple[dict[str, str], Any]:
    """Names of our own for some columns, and the frame on those.

    Engines read some names as patterns or paths, and SQL lets names repeat, so this goes by place.
    """
    places = {name: place for place, name in enumerate(table.columns)}
    own = {name: f"_column{places[name]}" for name in names}
    native = table.to_native()
    if table.implementation.is_spark_like():
        renamed = native.toDF(*(f"_column{n}" for n in range(len(table.columns))))
        return own, nw.from_native(renamed.select(*own.values()))
    if table.implementation.is_duckdb():
        terms = (f"#{places[name] + 1} AS {own[name]}" for name in names)
        return own, nw.from_native(native.project(", ".join(terms)))
    if table.implementation.is_dask():
        return own, nw.from_native(native[names].rename(columns=own))
    every = {name: f"_column{place}" for name, place in places.items()}
    return own, table.rename(every).select(*own.values())


def _plain(table: Any, dtypes: dict[str, Any]) -> dict[str, Any]:
    for name, dtype in dtypes.items():
        if dtype.is_nested() or (dtype == nw.Object and table.implementation.is_polars()):
            raise not_plain(name)
    return dtypes
