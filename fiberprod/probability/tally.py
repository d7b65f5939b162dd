"""The rows of a dataframe, counted."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np

from fiberprod.engine.rows import Rows
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputValueError, UnknownLabelError
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import array, integers
from fiberprod.scalars.gate import rational
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label


def tally(
    frame: Any,
    variables: Sequence[str],
    weight: str | None = None,
    levels: Mapping[str, Iterable[Label]] | None = None,
    missing: Literal["drop", "keep"] | None = None,
) -> Vector:
    """The counts of a dataframe's rows, on the grid of some of its columns."""
    table = nw.from_native(frame)
    names = list(variables) + ([] if weight is None else [weight])
    private = {name: f"_column{n}" for n, name in enumerate(table.columns)}
    for name in names:
        if name not in private:
            raise UnknownLabelError(f"There is no column {name!r}.")
    keys = list(dict.fromkeys(private[name] for name in names))
    chosen = table.rename(private).select(keys)
    schema = chosen.collect_schema()
    groups = chosen.lazy().group_by(keys).agg(nw.len()).collect()
    axes, columns = {}, []
    for name in variables:
        column, dtype = groups[private[name]], schema[private[name]]
        if column.null_count():
            raise InputValueError(f"The column {name!r} has missing values.")
        if levels and name in levels:
            axes[name] = list(levels[name])
        elif isinstance(dtype, nw.Enum):
            axes[name] = list(dtype.categories)
        elif dtype == nw.Categorical and not groups.implementation.is_polars():
            axes[name] = column.cat.get_categories().to_list()
        else:
            axes[name] = sorted(column.unique().to_list())
    grid = Grid(axes)
    for name in variables:
        columns.append(grid.levels(name)._encode_all(groups[private[name]].to_list()).keys)
    counts = integers(groups["len"].to_numpy().astype(np.int64))
    rows = Rows(tuple(axis.size for axis in grid._axes), tuple(columns), (len(groups),))
    if weight is None:
        return Vector._of(grid, Tree.grouped(rows, counts))
    weights = array([rational(str(w)) for w in groups[private[weight]].to_list()])
    return Vector._of(grid, Tree.grouped(rows, counts * weights))
