"""Levels that the zeros of some tables rule out.

If a table is zero on every row that has some level, no cell with that level counts. Dropping the
level may rule out further ones in other tables, and so on until none changes (arc consistency).
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from fiberprod.engine.rows import box
from fiberprod.engine.rule import Axes
from fiberprod.engine.schedule import Outline
from fiberprod.engine.table import Table
from fiberprod.scalars.integers import Array

_LARGE = 2**20
_WORTHWHILE = 32  # With fewer rows in a table on average, sums are too quick to shorten.


Node: TypeAlias = tuple[Outline, Table]


def possible_levels(nodes: Sequence[Node]) -> dict[int, Array]:
    """The codes that are left to each variable that loses any, if that halves the tables."""
    rows = sum([len(table.rows) for _, table in nodes])
    if rows < _WORTHWHILE * len(nodes) or not all(
        x.rows.is_box and x.weights.is_rational for _, x in nodes
    ):
        return {}
    scoped = [(outline.variables, table) for outline, table in nodes]
    columns = {n: _nonzero(table) for n, (_, table) in enumerate(scoped)}
    nonzero = {n: found for n, found in columns.items() if found is not None}
    holders = defaultdict(list)
    for n in nonzero:
        for variable in scoped[n][0]:
            holders[variable].append(n)
    possible: dict[int, Array] = {}
    waiting = dict.fromkeys(reversed(nonzero))
    while waiting:
        scope, table = scoped[n := waiting.popitem()[0]]
        for column, variable in enumerate(scope):
            if variable in possible:
                nonzero[n] = nonzero[n].compress(possible[variable][nonzero[n][column]], axis=1)
        if not nonzero[n].shape[1]:
            return {}
        for variable, size, codes in zip(scope, table.rows.sizes, nonzero[n], strict=True):
            found = np.zeros(size, bool)
            found[codes] = True
            if np.count_nonzero(found) < (
                np.count_nonzero(possible[variable]) if variable in possible else size
            ):
                possible[variable] = found
                waiting.update((other, None) for other in holders[variable] if other != n)
    levels = {variable: np.flatnonzero(found) for variable, found in possible.items()}
    left = sum(math.prod(_sizes(scope, table, levels)) for scope, table in scoped)
    return levels if 2 * left <= rows else {}


def _nonzero(table: Table) -> Array | None:
    """The columns of the nonzero rows, unless there is no other row, or too many to look at."""

    def find(table: Table) -> Array | None:
        mask = table.weights.nonzero().reshape(table.rows.sizes)
        return None if mask.all() or not mask.ndim else np.array(mask.nonzero())

    return table.remembered("nonzero", find) if len(table.rows) <= _LARGE else None


def narrowed(scope: Axes, table: Table, levels: dict[int, Array]) -> tuple[Axes, Table]:
    """A dense table on just the given codes, numbered anew, less the variables that have one."""
    if levels.keys().isdisjoint(scope):
        return scope, table

    def move(values: Array) -> Array:
        values = values.reshape(table.rows.sizes)
        for column, variable in enumerate(scope):
            if variable in levels:
                values = values.take(levels[variable], column)
        return values.ravel()

    free = [pair for pair in zip(scope, _sizes(scope, table, levels), strict=True) if pair[1] > 1]
    rows = box(tuple([size for _, size in free]))
    return tuple([variable for variable, _ in free]), Table(rows, table.weights.rearranged(move))


def _sizes(scope: Axes, table: Table, levels: dict[int, Array]) -> Axes:
    pairs = zip(scope, table.rows.sizes, strict=True)
    return tuple([len(levels[x]) if x in levels else size for x, size in pairs])
