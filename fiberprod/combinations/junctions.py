"""The order in which tables on named variables are glued.

An order has the *running intersection property* if the variables that each table shares with all
earlier ones lie in one of those, its *parent*. A family is *acyclic* if it has such an order, and
maximum cardinality search then finds one (Tarjan and Yannakakis, 1984).
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Container, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from fiberprod.sets import Grid, shared, subgrid


class Link(NamedTuple):
    """A table's position, its parent's if it has one, and the grid that it shares."""

    table: int
    parent: int | None
    separator: Grid


def in_given_order(grids: Sequence[Grid], whole: Grid) -> list[Link]:
    """A link for each table after the first. `whole` is the grid of all their variables."""
    return list(_links(grids, range(len(grids)), whole))


def in_running_order(grids: Sequence[Grid], whole: Grid) -> list[Link] | None:
    """The same, in an order in which every table has a parent, if the family is acyclic."""
    for order in range(len(grids)), by_most_shared([grid.variables for grid in grids]):
        links = list(_links(grids, order, whole))
        if all(link.parent is not None for link in links):
            return links
    return None


def _links(grids: Sequence[Grid], order: Iterable[int], whole: Grid) -> Iterator[Link]:
    first, *others = order
    steps, step_of = [first], dict.fromkeys(grids[first].variables, 0)
    for table in others:
        known = [name for name in shared(whole, grids[table]) if name in step_of]
        # If any earlier table has them all, the one that brought the last of them has.
        parent = steps[max([step_of[name] for name in known], default=0)]
        has_all = set(known).issubset(grids[parent].variables)
        yield Link(table, parent if has_all else None, subgrid(whole, known))
        for name in grids[table].variables:
            step_of.setdefault(name, len(steps))
        steps.append(table)


def by_most_shared(
    sets: Sequence[Collection[Hashable]], first: Container[int] = ()
) -> Iterator[int]:
    """Maximum cardinality search: next is the earliest set that shares most with those before it.

    The sets whose positions are in `first` come before all others.
    """
    holders = defaultdict(list)
    for place, members in enumerate(sets):
        for member in members:
            holders[member].append(place)
    counts = dict.fromkeys(range(len(sets)), 0)
    heap = sorted((place not in first, 0, place) for place in counts)
    while counts:
        if counts.pop(place := heapq.heappop(heap)[-1], None) is None:
            continue
        yield place
        for member in sets[place]:
            for other in holders.pop(member, ()):
                if other in counts:
                    counts[other] += 1
                    heapq.heappush(heap, (other not in first, -counts[other], other))
