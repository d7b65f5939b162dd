"""Cells of a grid in a list, for methods that need one unknown or one equation for each cell."""

from __future__ import annotations

from collections.abc import Sequence

import attrs

from fiberprod import engine
from fiberprod.engine import Rows, Table
from fiberprod.probability import parts
from fiberprod.probability.sample import Sample
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Array
from fiberprod.sets import FinSet, Grid, Map, codes, named, projection


@attrs.frozen(eq=False)
class Listing:
    """Some labels of a set, in an order. Arrays with an entry for each of them go with it."""

    carrier: FinSet
    _rows: Rows

    @staticmethod
    def of(vector: Vector) -> Listing:
        """The labels whose entry is not zero, in the carrier's order."""
        return Listing(vector.carrier, engine.occupied(parts.product_of(vector)).rows.flattened())

    def __len__(self) -> int:
        return len(self._rows)

    def take(self, positions: Array) -> Listing:
        return Listing(self.carrier, self._rows.take(positions))

    def image(self, p: Map) -> tuple[Listing, Array]:
        """The different values of a map, and the position among them of each label's value."""
        rows, positions = codes.rule_from(p, self.carrier).images(self._rows).distinct()
        return Listing(p.cod, rows), positions

    def positions_in(self, other: Listing) -> Array:
        """Where each cell's projection stands in a listing on fewer variables, or -1."""
        projected = self._projected(named(other.carrier))
        return projected.flat(other._rows.find(projected))

    def entries(self, vector: Vector) -> Scalars:
        """The entries of a vector on the carrier, or on some of its variables."""
        is_grid = isinstance(self.carrier, Grid)
        rows = self._projected(named(vector.carrier)) if is_grid else self._rows
        return parts.product_of(vector).entries(rows)

    def vector(self, entries: Scalars) -> Vector:
        """The vector with these entries, and zero at the labels that are not listed."""
        return parts.from_table(self.carrier, Table.grouped(self._rows, entries))

    def _projected(self, onto: Grid) -> Rows:
        return codes.rule(projection(named(self.carrier), onto)).images(self._rows)


def most_draws(carrier: FinSet) -> int:
    """The size of the largest sample."""
    return engine.listing_limit(codes.cells(carrier).width)


def side_by_side(grid: Grid, picks: Sequence[tuple[Listing, Array]]) -> Sample:
    """The sample whose nth draw has the nth pick from each listing, all on subgrids of `grid`."""
    columns: dict[str, Array] = {}
    for cells, positions in picks:
        for name, column in zip(
            named(cells.carrier).variables, cells._rows.flat_columns(), strict=True
        ):
            if name not in columns:
                columns[name] = column.take(positions)
    ordered = tuple(columns[name] for name in grid.variables)
    return Sample(grid, Rows(codes.cells(grid).sizes, ordered, picks[0][1].shape))
