"""Tables that are conditional distributions.

A *head* of a table is some variables over which it was computed to sum to one. Tables with heads
form a Bayesian network if they can be listed *parents first*, so that no table has a variable of a
later one's head. The product of any of them then sums to one over all their heads.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from typing import TypeAlias

from fiberprod.engine.ordering import Scope
from fiberprod.engine.rule import Axes
from fiberprod.engine.schedule import NOTHING, Outline
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import ONE
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.oracle import formally

_NARROW = 2**24

Node: TypeAlias = tuple[Outline, Table]


def outlined(scope: Axes, table: Table, head: Scope) -> Outline:
    rows = table.rows
    return Outline(scope, rows.sizes, None if rows.is_box else len(rows), head)


def headed(table: Table, scope: Axes, seen: Scope) -> tuple[Outline, Table, Scalar]:
    """The table's outline and the table as a conditional, with the number that it is over.

    Earlier factors have the `seen` variables.
    """
    if len(set(scope)) < len(scope):
        return outlined(scope, table, NOTHING), table, ONE
    new = tuple([n for n, variable in enumerate(scope) if variable not in seen])
    table, columns, total = table.remembered(("head", new), _conditional, new)
    return outlined(scope, table, frozenset(map(scope.__getitem__, columns))), table, total


def _conditional(table: Table, new: Axes) -> tuple[Table, Axes, Scalar]:
    """The table over a number, columns on which that was computed to sum to one, and the number.

    The likeliest such columns are the `new` ones, whose variables no earlier factor has.
    """
    rows, weights = table.rows, table.weights.settled()
    for head in _candidates(table, new):
        tail = rows.select([n for n in range(len(rows.sizes)) if n not in head])
        if (size := math.prod(tail.sizes)) > len(rows):
            continue
        # What is remembered of a table has to hold at every point.
        with nullcontext() if weights.is_rational else formally():
            if (total := weights.sum_by(tail.keys, size).common()) == 1:
                return Table(rows, weights), head, ONE
        if total is not None and weights.is_rational and total > 0:
            return Table(rows, weights.scaled(1 / total)), head, total
    return Table(rows, weights), (), ONE


def _candidates(table: Table, new: Axes) -> Iterator[Axes]:
    width, is_rational = len(table.rows.sizes), table.weights.is_rational
    if 0 < len(new) < width:
        yield new
    if is_rational and table.cells <= 64 * len(table.rows):
        yield from [(n,) for n in reversed(range(width)) if (n,) != new]
    if is_rational and len(new) == width:
        yield new


def parents_first(nodes: list[Node]) -> list[Node]:
    """A network of tables with heads, and then all other tables without any."""
    network, others, seen, is_in_order = [], [], set[int](), True
    for node in nodes:
        if head := node[0].head:
            is_in_order &= seen.isdisjoint(head)
            seen.update(node[0].variables)
            network.append(node)
        else:
            others.append(node)
    return (network if is_in_order else _sorted(network)) + others


def is_narrow(nodes: Sequence[Node]) -> bool:
    """Whether the total is cheap even in the plainest order, from children to their parents."""
    front: dict[int, int] = {}
    for (variables, sizes, _, head), _ in reversed(nodes):
        if not head or not head.isdisjoint(front):
            front.update(zip(variables, sizes, strict=True))
            if math.prod(front.values()) > _NARROW:
                return False
            for variable in head:
                del front[variable]
    return True


def _sorted(nodes: list[Node]) -> list[Node]:
    """Takes away childless tables while there are any. Those that are left lose their heads."""
    outlines = dict(enumerate(outline for outline, _ in nodes))
    uses = Counter(x for outline in outlines.values() for x in outline.variables)
    owners = {x: n for n, outline in outlines.items() for x in outline.head}
    taken, todo = [], [x for x in owners if uses[x] == 1]
    for variable in todo:
        n = owners[variable]
        if n in outlines and all(uses[x] == 1 for x in outlines[n].head):
            taken.append(nodes[n])
            uses.subtract(variables := outlines.pop(n).variables)
            todo += [x for x in variables if uses[x] == 1 and x in owners]
    return taken[::-1] + [(x._replace(head=NOTHING), nodes[n][1]) for n, x in outlines.items()]
