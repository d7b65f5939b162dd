"""The counts of a dataframe's rows: the aggregate of their weights along row ↦ cell.

The frame's own engine groups and counts, and only the groups are collected. Engines wrap integers
and round floats in silence, so they add only weights that provably fit. Any other weight is one
more key to group by, and count · weight is added up here, exactly.
"""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal
from unicodedata import normalize

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from fiberprod.engine.rows import Rows
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.probability import columns
from fiberprod.probability.columns import Column
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars, integers
from fiberprod.scalars.integers import WORD, Array
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label, clean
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
    weight is read as its shortest decimal. Missing values are refused unless `missing` is "drop",
    which leaves their rows out, or "keep", which makes None a variable's last level.

    >>> import pandas as pd
    >>> pets = pd.DataFrame({"pet": ["dog", "cat", "dog"], "w": [0.1, 1, 0.2]})
    >>> fp.tally(pets, ["pet"], weight="w")
    Vector({('cat',): 1, ('dog',): '3/10'}, on=Grid({'pet': ['cat', 'dog']}))
    """
    names, given = _names(variables), {} if levels is None else levels
    require(given, Mapping, "`levels`, {name: levels},")
    if weight is not None:
        require(weight, str, "`weight`, the name of a column,")
    if missing is not None and not (isinstance(missing, str) and missing in ("drop", "keep")):
        raise InputValueError(f'`missing` must be None, "drop" or "keep", not {brief(missing)}.')
    table = _table(frame)
    keys = list(dict.fromkeys(names if weight is None else [*names, weight]))
    _check_columns(table.columns, [*keys, *given])

    summed = None
    if names and weight is not None and weight not in names and _sums_fit(table, weight):
        summed, weight, keys = weight, None, names
    groups, dtypes, sizes, sums = _groups(table, keys, summed)
    coded = {name: columns.factorize(column) for name, column in groups.items()}
    kept = _kept({name: codes for name, (_, codes) in coded.items()}, sizes, weight, missing)
    axes, cells = {}, []
    for name in names:
        distinct, codes = coded[name]
        stated = given[name] if name in given else columns.declared_levels(dtypes[name], distinct)
        axes[name], places = _axis(name, columns.labels(distinct, name), codes[kept], stated)
        cells.append(places)
    masses: Scalars = integers(sums[kept])
    if weight is not None:
        distinct, codes = coded[weight]
        masses *= _weights(weight, distinct, codes[kept])
    rows = Rows(tuple(axis.size for axis in axes.values()), tuple(cells), (len(masses),))
    return Vector._of(Grid(axes), Tree.grouped(rows, masses))


def _names(variables: Sequence[str]) -> list[str]:
    if isinstance(variables, str | Set) or not isinstance(variables, Iterable):
        raise InputTypeError(f"Give the variables as a list of names, not {brief(variables)}.")
    names = list(variables)
    for name in names:
        require(name, str, "The name of a variable")
    return list(FinSet(names))


def _table(frame: Any) -> Any:
    try:
        table = nw.from_native(frame, pass_through=True)
    except DuplicateError as error:
        raise InputValueError(f"Give each column a name of its own. {error}") from None
    if not isinstance(table, nw.DataFrame | nw.LazyFrame):
        raise InputTypeError(
            "Expected a dataframe from pandas, Polars, PyArrow, DuckDB, Dask or Spark, "
            f"not {type(frame).__name__}; read or build one first."
        )
    return table


def _check_columns(present: list[str], wanted: list[str]) -> None:
    known = set(present)
    if unknown := listing(brief(name) for name in wanted if name not in known):
        raise UnknownLabelError(
            f"The frame has no column {unknown}; choose from {listing(map(brief, present), 20)}."
        )


def _sums_fit(table: Any, weight: str) -> bool:
    """Whether weights are whole and too small to wrap. A lazy frame would have to be read twice."""
    if not isinstance(table, nw.DataFrame) or not len(table):
        return False
    column = table.get_column(weight)
    is_whole = column.dtype.is_integer() and not column.null_count()
    return bool(is_whole and column.min() >= 0 and int(column.max()) * len(table) < WORD)


def _groups(
    table: Any, keys: list[str], summed: str | None
) -> tuple[dict[str, Column], dict[str, Any], Array, Array]:
    """The distinct rows on `keys`, their types in the engine, and each row's count and sum.

    The sum is of the column `summed`, or of ones.
    """
    if not keys:
        size = table.lazy().select(nw.len()).collect()["len"].to_numpy()
        return {}, {}, size, size
    # Engines read some names as patterns or paths, so they see none of the user's.
    plain = {name: f"_column{n}" for n, name in enumerate(table.columns)}
    by, added = [plain[name] for name in keys], [] if summed is None else [plain[summed]]
    chosen = _renamed(table, plain).select(*by, *(nw.col(name).cast(nw.Int64) for name in added))
    schema = chosen.collect_schema()
    dtypes = {name: schema[plain[name]] for name in keys}
    for name, dtype in dtypes.items():
        if dtype.is_nested():
            raise _not_plain(name)
        if dtype == nw.Object and chosen.implementation.is_pandas():
            chosen = chosen.with_columns(_as_categories(chosen[plain[name]], name))
    if chosen.implementation.is_pyarrow():  # It cannot group chunks whose dictionaries differ.
        chosen = nw.from_native(chosen.to_native().unify_dictionaries())
    groups = chosen.lazy().group_by(by).agg(nw.len(), *map(nw.sum, added)).collect()
    totals = [groups[name].to_numpy().astype(np.int64) for name in ("len", *added)]
    return {name: groups[plain[name]] for name in keys}, dtypes, totals[0], totals[-1]


def _renamed(table: Any, names: dict[str, str]) -> Any:
    """Renames every column. On SQL engines `rename` itself takes a * for all columns."""
    if table.implementation.is_spark_like():
        return nw.from_native(table.to_native().toDF(*names.values()))
    if table.implementation.is_duckdb():
        by_position = (f"#{n} AS {name}" for n, name in enumerate(names.values(), 1))
        return nw.from_native(table.to_native().project(", ".join(by_position)))
    return table.rename(names)


def _as_categories(column: Column, name: str) -> Any:
    """Python objects, kept as they are: pandas would group long integers as floats."""
    pd, native = nw.get_native_namespace(column), column.to_native()
    try:
        codes, values = pd.factorize(native.to_numpy())
    except TypeError:
        raise _not_plain(name) from None
    categories = pd.Categorical.from_codes(codes, pd.Index(values, object, tupleize_cols=False))
    return nw.from_native(pd.Series(categories, native.index, name=native.name), series_only=True)


def _not_plain(name: str) -> InputTypeError:
    return InputTypeError(
        f"The column {brief(name)} holds containers; split it into plain columns."
    )


def _kept(
    codes: dict[str, Array], sizes: Array, weight: str | None, missing: str | None
) -> Array | slice:
    """The groups that count."""
    gaps = {name: column < 0 for name, column in codes.items() if column.min(initial=0) < 0}
    if missing == "drop" and gaps:
        return np.flatnonzero(~np.any(list(gaps.values()), axis=0))
    if gaps and (missing is None or weight in gaps):
        where = (f"{brief(name)} in {count(int(sizes[gap].sum()))}" for name, gap in gaps.items())
        other = "fill the weights in" if weight in gaps else '"keep" to count them under None'
        raise InputValueError(
            f"Values are missing: {listing(where)} of {count(int(sizes.sum()))} rows. "
            f'Pass missing="drop" to leave those rows out, or {other}.'
        )
    return slice(None)


def _axis(
    name: str, values: Sequence[Label], codes: Array, stated: Iterable[Label] | None
) -> tuple[FinSet, Array]:
    """The levels of a variable, and the place among them of each of `values[codes]`."""
    values = [*values, None]  # The code -1 is a missing value.
    is_seen = np.zeros(len(values), bool)
    is_seen[codes] = True
    seen = [values[n] for n in np.flatnonzero(is_seen).tolist()]
    if isinstance(stated, str):
        raise InputTypeError(f"Give the levels of {brief(name)} as a list, not {brief(stated)}.")
    listed = _sorted(name, seen) if stated is None else clean(stated)
    axis = FinSet([*listed, None] if is_seen[-1] and None not in listed else listed)
    if strangers := listing(brief(value) for value in seen if value not in axis):
        raise UnknownLabelError(
            f"The column {brief(name)} holds {strangers}, but its levels are "
            f"{listing(map(brief, axis), 12)}; correct the values, or list them in `levels`."
        )
    places = np.zeros(len(values), np.intp)
    places[is_seen] = axis._encode_all(seen).keys
    return axis, places[codes]


def _sorted(name: str, values: list[Label]) -> list[Label]:
    present = dict.fromkeys(value for value in values if value is not None)
    try:
        ordered = sorted(present)
    except TypeError:
        kinds = listing(sorted({type(value).__name__ for value in present}))
        raise InputTypeError(
            f"The values of {brief(name)} have no order, being of type {kinds}; give the column "
            "one type, or list its values in `levels`."
        ) from None
    _refuse_lookalikes(name, ordered)
    return ordered


def _refuse_lookalikes(name: str, values: list[Label]) -> None:
    """Two spellings of one text would split its count in silence."""
    firsts: dict[str, str] = {}
    for text in (value for value in values if isinstance(value, str)):
        if (twin := firsts.setdefault(normalize("NFC", text.strip()), text)) != text:
            raise InputValueError(
                f"The column {brief(name)} holds {brief(twin)} and {brief(text)}, which differ "
                "only in spaces or Unicode form; spell them alike, or list both in `levels`."
            )


def _weights(name: str, distinct: Column, codes: Array) -> Scalars:
    used, places = np.unique(codes, return_inverse=True)
    weights = columns.numbers(distinct[used], name)
    if weights.negative().any():
        raise InputValueError(
            f"The weights {brief(name)} go down to {number(min(weights))}, but a weight must be at "
            "least 0; if that is a code for a missing weight, replace it by a null."
        )
    return weights.take(places)
