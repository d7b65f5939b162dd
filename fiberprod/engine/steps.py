"""The one step of elimination: multiply two tables, or take one, and sum some columns out.

For dense tables that is a product of matrices. Otherwise it is a join on the shared columns.
"""

import math
from functools import lru_cache
from operator import methodcaller
from typing import NamedTuple, TypeAlias

from fiberprod.engine.rows import Rows, box, match, pairs
from fiberprod.engine.rule import Axes
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Move


class Sum(NamedTuple):
    """Sums the first table onto some columns. The result is a box if it is to be `dense`."""

    columns: Axes
    dense: bool

    def __call__(self, table: Table, _: Table, semiring: Semiring) -> Table:
        return _added(table.rows.select(self.columns), table.weights, self.dense, semiring)


class Join(NamedTuple):
    """Pairs the rows that agree on shared columns, and sums onto some columns of each table."""

    shared: tuple[Axes, Axes]
    kept: tuple[Axes, Axes]
    dense: bool

    def __call__(self, left: Table, right: Table, semiring: Semiring) -> Table:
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


class Contract(NamedTuple):
    """Lays two dense tables out as stacks of matrices, and multiplies those.

    The result's `columns` are positions among those of the first table and then of the second.
    """

    left: Move
    right: Move
    rows: Rows
    columns: Axes
    work: int

    def __call__(self, left: Table, right: Table, _: Semiring) -> Table:
        return Table(self.rows, left.weights.contract(self.left, right.weights, self.right))


Step: TypeAlias = Sum | Join | Contract


@lru_cache(4096)
def contraction(left: Axes, right: Axes, partners: Axes, kept: tuple[bool, ...]) -> Contract:
    """The step for boxes of these sizes.

    Each column of the first has a partner in the second, or -1, and is kept or else summed out.
    """
    stack, rows, inner, depth, height = [], [], [], 1, 1
    for n, partner in enumerate(partners):
        if partner < 0:
            rows.append(n)
            height *= left[n]
        elif kept[n]:
            stack.append(n)
            depth *= left[n]
        else:
            inner.append(n)
    theirs, outer, columns, width = [], [], stack + rows, 1
    for n in stack + inner:
        theirs.append(partners[n])
    for n in columns:
        outer.append(left[n])
    for n, size in enumerate(right):
        if n not in partners:
            theirs.append(n)
            outer.append(size)
            columns.append(len(left) + n)
            width *= size
    return Contract(
        _move(left, stack + rows + inner, (depth, height, -1)),
        _move(right, theirs, (depth, -1, width)),
        box(tuple(outer)),
        tuple(columns),
        math.prod(left) * width,
    )


def _move(sizes: Axes, order: list[int], shape: Axes) -> Move:
    if order == sorted(order):
        return methodcaller("reshape", shape)
    return lambda values: values.reshape(sizes).transpose(order).reshape(shape)


def _added(rows: Rows, weights: Scalars, dense: bool, semiring: Semiring) -> Table:
    if rows.is_box:
        return Table(rows, weights)
    distinct, places = (box(rows.sizes), rows.keys) if dense else rows.distinct()
    return Table(distinct, semiring.add_by(weights, places, len(distinct)))
