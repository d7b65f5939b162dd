"""The one step of elimination: multiply two tables, or take one, and sum some columns out.

For dense tables that is a product of matrices. Otherwise it is a join on the shared columns.
"""

from typing import TypeAlias

import attrs

from fiberprod.engine.rows import Rows, box, match, pairs
from fiberprod.engine.rule import Axes
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Layout


@attrs.define
class Sum:
    """Sums the first table onto some columns. The result is a box if it is to be `dense`."""

    columns: Axes
    dense: bool

    def run(self, table: Table, _: Table, semiring: Semiring) -> Table:
        return _added(table.rows.select(self.columns), table.weights, self.dense, semiring)


@attrs.define
class Join:
    """Pairs the rows that agree on shared columns, and sums onto some columns of each table."""

    shared: tuple[Axes, Axes]
    kept: tuple[Axes, Axes]
    dense: bool

    def run(self, left: Table, right: Table, semiring: Semiring) -> Table:
        if len(self.shared[1]) == len(right.rows.sizes):  # Each row meets at most one.
            weights = left.weights * right.listed(left.rows.select(self.shared[0]))
            rows = left.rows.select(self.kept[0])
            if rows is left.rows and not self.dense:
                return Table(rows, weights)
            return _added(rows, weights, self.dense, semiring)
        left, right = left.nonzero(), right.nonzero()
        base, keys = match(left.rows.select(self.shared[0]), right.rows.select(self.shared[1]))
        i, j = pairs(keys[0], keys[1], len(base), len(self.kept[0] + self.kept[1]))
        rows = left.rows.select(self.kept[0]).take(i)
        rows = rows.beside(right.rows.select(self.kept[1]).take(j))
        return _added(rows, left.weights.take(i) * right.weights.take(j), self.dense, semiring)


@attrs.define
class Contract:
    """Lays two dense tables out as stacks of matrices, and multiplies those."""

    left: Layout
    right: Layout
    rows: Rows

    def run(self, left: Table, right: Table, _: Semiring) -> Table:
        return Table(self.rows, left.weights.contract(self.left, right.weights, self.right))


Step: TypeAlias = Sum | Join | Contract


def layout(variables: Axes, sizes: Axes, wanted: Axes, shape: Axes) -> Layout:
    """Puts the variables of a box in the wanted order, and then gives it a shape."""
    return sizes, () if wanted == variables else tuple(map(variables.index, wanted)), shape


def _added(rows: Rows, weights: Scalars, dense: bool, semiring: Semiring) -> Table:
    if rows.is_box:
        return Table(rows, weights)
    distinct, places = (box(rows.sizes), rows.keys) if dense else rows.distinct()
    return Table(distinct, semiring.add_by(weights, places, len(distinct)))
