"""The order in which tables on named variables are glued.

An order has the *running intersection property* if the variables that each table shares with all
earlier ones lie in one of those, its *parent*. A family is *acyclic* if it has such an order, and
maximum cardinality search then finds one (Tarjan and Yannakakis, 1984).
"""

import heapq
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from fiberprod.engine import least_fill
from fiberprod.sets import Grid, holders, shared, subgrid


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
    for order in range(len(grids)), _by_most_shared(grids):
        links = list(_links(grids, order, whole))
        if all(link.parent is not None for link in links):
            return links
    return None


def covering_cliques(scopes: Iterable[Sequence[str]], whole: Grid) -> list[Grid]:
    """An acyclic family of small subgrids, such that each scope lies in one of them."""
    names = whole.variables
    axes = {name: axis for axis, name in enumerate(names)}
    sizes = {axis: whole.levels(name).size for name, axis in axes.items()}
    numbered = [frozenset(axes[name] for name in scope) for scope in scopes]
    cliques = [
        subgrid(whole, [names[axis] for axis in sorted(eliminated | separator)])
        for eliminated, separator in least_fill(numbered, frozenset(), sizes, attempt=0)
    ]
    return cliques[::-1] or [whole]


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


def _by_most_shared(grids: Sequence[Grid]) -> Iterator[int]:
    """The first table, and then always one that shares the most variables with those before it."""
    unvisited = holders(grids)

    def sharing(table: int) -> list[int]:
        return [other for name in grids[table].variables for other in unvisited.pop(name, ())]

    return cardinality_search(len(grids), sharing)


def cardinality_search(
    size: int, marked_by: Callable[[int], Iterable[int]], first: Container[int] = ()
) -> Iterator[int]:
    """Visits the numbers below `size`: next is the least of those that visits have marked most.

    The numbers in `first` come before all others.
    """
    marks = dict.fromkeys(range(size), 0)
    heap = sorted((n not in first, 0, n) for n in marks)
    while marks:
        if marks.pop(visited := heapq.heappop(heap)[-1], None) is None:
            continue
        yield visited
        for n in marked_by(visited):
            if n in marks:
                marks[n] += 1
                heapq.heappush(heap, (n not in first, -marks[n], n))
