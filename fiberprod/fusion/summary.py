"""Estimates beside their bounds, for people and for dataframes."""

from itertools import islice
from typing import Any

import attrs

from fiberprod.frames import Backend
from fiberprod.probability import Vector, display, indicator, parts
from fiberprod.scalars.gate import rational
from fiberprod.sets import Map, named, recoding
from fiberprod.text import as_html, brief, count, decimal, label_text, pretty, require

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
        for name, vector in self._columns.items():
            require(vector, Vector, f"`{name}`")
            recoding(named(self.estimate.carrier), vector.carrier, "The grids of a summary")

    def to_frame(self, backend: Backend = "pandas", *, floats: bool = False) -> Any:
        """A row for each cell, as in `Vector.to_frame`."""
        return parts.frame_of(Map.identity(self.estimate.carrier), self._columns, backend, floats)

    def __repr__(self) -> str:
        return f"<Summary of estimates and bounds on {brief(self.estimate.carrier)}>"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return display.as_text(*self._table())

    def _repr_html_(self) -> str:
        return as_html(*self._table())

    @property
    def _columns(self) -> dict[str, Vector]:
        return attrs.asdict(self, recurse=False)

    def _table(self) -> tuple[list[list[str]], str]:
        grid, columns, remark = named(self.estimate.carrier), self._columns, ""
        if grid.size <= SHOWN_ROWS:
            cells = list(grid)
        else:
            possible = indicator(self.estimate)
            cells = [cell for cell, _ in islice(possible.nonzero(), SHOWN_ROWS)]
            remark = f"{count(int(rational(possible.total)))} nonzero cells, {len(cells)} shown"
        body = [
            [*map(label_text, cell), *(decimal(v[cell]) for v in columns.values())]
            for cell in cells
        ]
        return [[*map(label_text, grid.variables), *columns], *body], remark
