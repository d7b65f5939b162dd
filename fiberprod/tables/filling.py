"""New columns for a frame, drawn row by row from a distribution given some of the row's values."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fiberprod import engine
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError, ZeroMassError
from fiberprod.frames import columns, engines
from fiberprod.frames.columns import Column
from fiberprod.frames.tidy import BACKENDS, tidy
from fiberprod.probability import Dist, generator, parts
from fiberprod.scalars.integers import Array
from fiberprod.sets import FinSet, codes, named, subgrid
from fiberprod.sets.lookalikes import hint
from fiberprod.text import brief, count, listing


def filled(frame: Any, f: Dist, given: Mapping[str, str], seed: Any) -> Any:
    """The frame with a column for each variable of f that is not `given`, as {variable: column}."""
    rng, grid = generator(seed), named(f.carrier)
    known = subgrid(grid, given)
    new = subgrid(grid, [name for name in grid.variables if name not in given])
    table = _eager(frame, list(given.values()), new.variables)
    observed = engine.Rows(
        codes.cells(known).sizes,
        tuple(_places(table.get_column(x), x, grid.levels(name)) for name, x in given.items()),
        (len(table),),
    )
    cells = engine.occupied(parts.product_of(f.marginal(*given, *new.variables)))
    strata, keys = cells.rows.select(range(len(given))).distinct()
    wanted = observed.flat(strata.find(observed))
    if len(lost := np.flatnonzero(wanted < 0)):
        (stratum,) = codes.decode_all(known, observed.take(lost[:1]))
        raise ZeroMassError(
            f"Row {lost[0]}, counted from 0, is in the stratum {brief(stratum)} of "
            f"{brief(tuple(given.values()))}, which has no estimate; such rows are "
            f"{count(len(lost))} of {count(len(table))}. Leave them out, or merge levels."
        )
    if not new.variables:
        return table.clone().to_native()
    chosen = engine.choose(cells.weights, keys, len(strata), wanted, rng)
    drawn = cells.rows.select(range(len(given), len(grid.variables))).flattened().take(chosen)
    return _beside(table, tidy(new, drawn, {}, table.implementation.value))


def _eager(frame: Any, wanted: list[str], new: tuple[str, ...]) -> Any:
    table = engines.as_table(frame, wanted)
    if isinstance(table, nw.LazyFrame) or table.implementation.value not in BACKENDS:
        raise InputTypeError(
            "Columns can be added only to a frame in memory, from pandas, Polars or PyArrow, not "
            f"to a {type(frame).__name__}; collect it first."
        )
    if taken := listing(brief(name) for name in new if name in table.columns):
        raise InputValueError(f"The frame already has {taken}; drop or rename such columns.")
    return table


def _places(column: Column, name: str, levels: FinSet) -> Array:
    """The place of each row among the levels. A missing value is the level None."""
    values, rows = columns.factorize(column, name)
    labels = [*columns.labels(values, name), None]
    is_level = np.array([label in levels for label in labels])
    if not (is_known := is_level[rows]).all():
        label = labels[rows[first := is_known.argmin()]]
        raise UnknownLabelError(
            f"Row {first}, counted from 0, has {'no value' if label is None else brief(label)} "
            f"for {brief(name)}, whose levels are {listing(map(brief, levels), 12)}; correct the "
            f"row, or leave it out.{hint([label], levels)}"
        )
    places = np.zeros(len(labels), np.intp)
    places[is_level] = codes.encode_all(levels, [x for x in labels if x in levels]).keys
    return places[rows]


def _beside(table: Any, new: Any) -> Any:
    """The frame and the new columns, matched by position, since an index can repeat."""
    if table.implementation.is_pandas():
        extended = table.to_native().copy()
        for name, column in new.items():
            extended[name] = column.set_axis(extended.index)
        return extended
    return nw.concat([table, nw.from_native(new)], how="horizontal").to_native()
