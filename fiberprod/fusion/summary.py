"""Estimates beside their bounds, for people and for dataframes."""

from typing import Any

import attrs
import numpy as np

from fiberprod.engine.contraction import occupied
from fiberprod.engine.rows import Rows
from fiberprod.probability import display
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars
from fiberprod.sets.finset import recoding
from fiberprod.text import brief, count, decimal, pretty, require

SHOWN_ROWS = 60


@attrs.frozen(repr=False)
class Summary:
    """Three vectors on one grid. Each bound is sharp for its cell, but not all hold at once.

    >>> from fiberprod.fusion import fuse
    >>> a = fp.Vector([1, 3], on=fp.Grid({"x": "uv"}))
    >>> b = fp.Vector([1, 1], on=fp.Grid({"y": "uv"}))
    >>> print(fuse(a, b).summary())
    x  y  estimate  low   high
    u  u  0.125     0.0   0.25
    u  v  0.125     0.0   0.25
    v  u  0.375     0.25  0.5
    v  v  0.375     0.25  0.5
    """

    estimate: Vector
    low: Vector
    high: Vector

    def __attrs_post_init__(self) -> None:
        for name, vector in attrs.asdict(self, recurse=False).items():
            require(vector, Vector, f"`{name}`")
            recoding(self.estimate._grid, vector.carrier, "The grids of a summary")

    def to_frame(self, backend: str = "pandas", *, floats: bool = False) -> Any:
        """A row for each cell, as in `Vector.to_frame`.

        >>> from fiberprod.fusion import fuse
        >>> a, b = (fp.Vector([1, 3], on=fp.Grid({name: [0, 1]})) for name in "xy")
        >>> fuse(a, b).summary().to_frame().tail(1)
           x  y estimate  low high
        3  1  1     9/16  1/2  3/4
        """
        from fiberprod.probability.frames import tidy

        grid = self.estimate.carrier
        return tidy(grid, grid._rows, self._columns(grid._rows), backend, floats)

    def __repr__(self) -> str:
        return f"<Summary of estimates and bounds on {brief(self.estimate.carrier)}>"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return display.as_text(*self._table())

    def _repr_html_(self) -> str:
        return display.as_html(*self._table())

    def _columns(self, rows: Rows) -> dict[str, Scalars]:
        return {
            name: vector._on(self.estimate.carrier, "The grids").cells(rows)
            for name, vector in attrs.asdict(self, recurse=False).items()
        }

    def _table(self) -> tuple[list[list[str]], str]:
        grid, remark = self.estimate._grid, ""
        if grid.size <= SHOWN_ROWS:
            rows = grid._rows
        else:
            possible, _ = occupied(self.estimate._tree)
            rows = possible.take(np.arange(min(len(possible), SHOWN_ROWS)))
            remark = f"{count(len(possible))} nonzero cells, {len(rows)} shown"
        columns = self._columns(rows)
        body = [
            [*map(display._text, cell), *map(decimal, values)]
            for cell, *values in zip(grid._labels(rows), *columns.values(), strict=True)
        ]
        return [[*map(display._text, grid.variables), *columns], *body], remark
