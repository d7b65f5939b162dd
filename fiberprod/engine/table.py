"""Tables: a weight for each of some distinct rows, and zero for all other rows.

A table is *dense* if its rows are a box, and otherwise *sparse*.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import attrs
import numpy as np

from fiberprod.engine.rows import Rows, box, column, is_dense, match
from fiberprod.engine.rule import Axes
from fiberprod.scalars.arrays import Scalars, flags, integers, ones
from fiberprod.scalars.integers import Array, least

T = TypeVar("T")

_ALL = slice(None)


@attrs.define(eq=False)
class Table:
    """Distinct rows with their weights."""

    rows: Rows
    weights: Scalars
    _memo: dict[Hashable, Any] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Table, (self.rows, self.weights)

    def remembered(self, question: Hashable, answer: Callable[..., T], *given: Any) -> T:
        """`answer(self, *given)`, which is worked out just once for each question."""
        if self._memo is None:
            self._memo = {}
        if question not in self._memo:
            self._memo[question] = answer(self, *given)
        return self._memo[question]  # type: ignore[no-any-return]

    @staticmethod
    def grouped(rows: Rows, weights: Scalars) -> Table:
        """The table with the weights of equal rows added up."""
        if rows.is_box:
            return Table(rows, weights)
        if is_dense(rows.sizes, len(rows)):
            return Table(whole := box(rows.sizes), weights.sum_by(rows.keys, len(whole)))
        distinct, places = rows.distinct()
        return Table(distinct, weights.sum_by(places, len(distinct)))

    def map(self, change: Callable[[Scalars], Scalars]) -> Table:
        return Table(self.rows, change(self.weights))

    def at(self, wanted: Rows) -> Scalars:
        """The weight of each wanted row, in a shape that broadcasts to `wanted.shape`."""
        if not len(self.rows):
            return integers(np.zeros(1, np.int64))
        if len(self.rows) == 1 == len(self.rows.sizes):  # Evidence on one variable.
            return self.weights * flags(wanted.columns[0] == self.rows.columns[0].item(0))
        found = self.rows.find(wanted)
        if self.rows.is_box or least(found) >= 0:
            return self.weights.take(found)
        return self.weights.take(found) * flags(found >= 0)

    def listed(self, wanted: Rows) -> Scalars:
        """The weight of each wanted row, in one line."""
        if wanted is self.rows:
            return self.weights
        if self.rows.is_box:
            return self.weights.take(wanted.keys)
        return self.at(wanted).rearranged(wanted.flat)

    def onto(self, columns: Sequence[int]) -> Table:
        """The sum onto some columns."""
        return Table.grouped(self.rows.select(columns), self.weights)

    def nonzero(self) -> Table:
        return self.where(self.weights.nonzero()) if self.weights.has_zero else self

    def where(self, mask: Array) -> Table:
        kept = np.flatnonzero(mask)
        return Table(self.rows.take(kept), self.weights.take(kept))

    def sorted(self) -> Table:
        if self.rows.is_box or (self.rows.keys[:-1] < self.rows.keys[1:]).all():
            return self
        order = self.rows.keys.argsort()
        return Table(self.rows.take(order), self.weights.take(order))

    def relabelled(self, orders: dict[int, Array]) -> Table:
        """The table whose code c in column n stands for this one's `orders[n][c]`."""
        rows = self.rows
        changes = orders if rows.is_box else {n: order.argsort() for n, order in orders.items()}
        columns = (changes[n][x] if n in changes else x for n, x in enumerate(rows.columns))
        changed = Rows(rows.sizes, tuple(columns), rows.shape)
        return Table(rows, self.listed(changed)) if rows.is_box else Table(changed, self.weights)

    def sliced(self, scope: Axes, fixed: dict[int, int]) -> tuple[Axes, Table]:
        """The rows on which fixed variables have their codes, and a repeated variable has one."""
        rows, free = self.rows, tuple({v: None for v in scope if v not in fixed})
        if rows.is_box and len(set(scope)) == len(scope):
            pairs = list(zip(scope, rows.sizes, strict=True))
            index = (*[fixed.get(v, _ALL) for v, size in pairs if size > 1], ...)
            weights = self.weights.rearranged(lambda x: x.reshape(rows.shape)[index].ravel())
            return free, Table(box(tuple([size for v, size in pairs if v not in fixed])), weights)
        kept = self.where(rows.agree(scope, fixed))
        return free, kept.onto(list(map(scope.index, free)))

    @property
    def cells(self) -> int:
        """The number of rows of the box that this table lies in."""
        return math.prod(self.rows.sizes)


@lru_cache(1024)
def point(code: int, size: int) -> Table:
    """The table of one column that is 1 at one code."""
    return Table(column(np.array([code]), size), ones(1))


def aligned(first: Table, second: Table) -> tuple[Rows, Scalars, Scalars]:
    """Rows that include those of both tables, with each table's weights on them."""
    if first.rows is second.rows or (first.rows.is_box and second.rows.is_box):
        return first.rows, first.weights, second.weights
    rows, (mine, theirs) = match(first.rows, second.rows)
    return rows, first.weights.sum_by(mine, len(rows)), second.weights.sum_by(theirs, len(rows))
