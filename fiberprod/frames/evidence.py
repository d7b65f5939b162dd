"""The rows of a dataframe as evidence on a grid: a level for some variables, or a null for none."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fiberprod.frames import columns, engines
from fiberprod.scalars.integers import Array
from fiberprod.sets import Grid, codes


def read(frame: Any, grid: Grid) -> tuple[dict[int, Array], int]:
    """For the axis of each column the code in each row, or -1 for a null; and the rows' number."""
    table = engines.as_table(frame, [])
    axes = {name: codes.axis(grid, name) for name in table.columns}
    engines.as_table(frame, list(axes))
    table = table.collect() if isinstance(table, nw.LazyFrame) else table
    observed = {}
    for name, axis in axes.items():
        values, places = columns.factorize(table.get_column(name), name)
        seen = np.unique(places[places >= 0])
        levels = np.full(len(values) + 1, -1)
        levels[seen] = [codes.level(grid, name, x) for x in columns.labels(values[seen], name)]
        observed[axis] = levels[places]
    return observed, len(table)
