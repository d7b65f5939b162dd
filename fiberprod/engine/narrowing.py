"""Levels that the zeros of some tables rule out.

If a table is zero on every row that has some level, no cell with that level counts. Dropping the
level may rule out further ones in other tables, and so on until none changes (arc consistency).
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from fiberprod.engine.heads import Node
from fiberprod.engine.rows import box
from fiberprod.engine.rule import Axes
from fiberprod.engine.table import Table
from fiberprod.scalars.integers import Array

_WORTHWHILE = 100  # With fewer rows in a table on average, sums are too quick to shorten.


def possible_levels(nodes: Sequence[Node]) -> dict[int, Array]:
    """The codes that are left to each variable that loses any, if that halves the tables."""
    rows = sum([math.prod(outline.sizes) for outline, _ in nodes if outline.rows is None])
    if rows < _WORTHWHILE * len(nodes) or any(x.rows is not None for x, _ in nodes):
        return {}
    scoped = [(outline.variables, table) for outline, table in nodes]
    masks = {n: mask for n, (_, x) in enumerate(scoped) if (mask := _nonzero(x)) is not None}
    holders = defaultdict(list)
    for n in masks:
        for variable in scoped[n][0]:
            holders[variable].append(n)
    levels: dict[int, Array] = {}
    waiting = {n: None for n in reversed(masks) if scoped[n][1].remembered("gaps", _has_gaps)}
    while waiting:
        scope, mask = scoped[n := waiting.popitem()[0]][0], masks[n]
        for column, variable in enumerate(scope):
            if variable in levels:
                mask = mask.take(levels[variable], column)
        for column, codes in _gaps(mask):
            if not len(codes):
                return {}
            variable = scope[column]
            levels[variable] = levels[variable][codes] if variable in levels else codes
            waiting.update({other: None for other in holders[variable] if other != n})
    left = sum(math.prod(_sizes(scope, table, levels)) for scope, table in scoped)
    return levels if 2 * left <= rows else {}


def has_evident_cell(nodes: Sequence[Node]) -> bool:
    """Whether a search without backtracking finds a nonzero cell. Tables come parents first.

    A conditional has a nonzero row whatever its parents are, so it matters only once a later table
    has chosen a code in its head.
    """
    chosen: dict[int, int] = {}
    for (variables, _, rows, head), table in reversed(nodes):
        if head and chosen.keys().isdisjoint(head):
            continue
        if rows is not None:
            return False
        if (mask := _nonzero(table)) is not None:
            options = mask[tuple([chosen.get(x, slice(None)) for x in variables])]
            if not options.flat[first := options.argmax()]:
                return False
            free = [x for x in variables if x not in chosen]
            chosen.update(zip(free, map(int, np.unravel_index(first, options.shape)), strict=True))
    return True


def _nonzero(table: Table) -> Array | None:
    """Where a dense table is not zero, in the shape of its box. None if that is everywhere."""

    def find(table: Table) -> Array | None:
        return table.weights.nonzero().reshape(table.rows.sizes) if table.weights.has_zero else None

    return table.remembered("nonzero", find)


def _gaps(mask: Array) -> Iterator[tuple[int, Array]]:
    """Each column in which some code has no nonzero row, with the codes that have one."""
    # A code without any takes a whole slice of zeros.
    zeros = mask.size - np.count_nonzero(mask)
    for column, size in enumerate(mask.shape):
        if zeros * size >= mask.size:
            others = (*range(column), *range(column + 1, mask.ndim))
            if len(codes := np.logical_or.reduce(mask, others).nonzero()[0]) < size:
                yield column, codes


def _has_gaps(table: Table) -> bool:
    return (mask := _nonzero(table)) is not None and any(_gaps(mask))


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
