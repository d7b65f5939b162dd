"""Fréchet bounds: the least and the greatest probability of an event over all couplings.

A coupling of consistent f and g is a distribution on I ×_M J with aggregates f and g. Blocks are
coupled independently, so both bounds are sums over k. In a block of mass m, a rectangle A × B has

    max(0, f(A) + g(B) − m)  ≤  r(A × B)  ≤  min(f(A), g(B)).

The most that any other event can have is a maximum flow from f to g through its cells, and the
least is m minus the most for its complement. Each bound is attained.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

from gmpy2 import mpq

from fiberprod import engine
from fiberprod.combinations.combination import Combination
from fiberprod.errors import TooLargeError
from fiberprod.probability import Dist, Event, Vector, minimum, parts, require_rational
from fiberprod.scalars.arrays import ZERO, array
from fiberprod.scalars.gate import rational
from fiberprod.sets import Map, Pullback, codes, named
from fiberprod.text import count, require

MAX_FLOW_CELLS = 250_000  # In one block, once rows and columns that the event treats alike merge.


class Bounds(NamedTuple):
    """The ends of a closed interval of probabilities."""

    low: mpq
    high: mpq


def frechet_bounds(pullback: Pullback, f: Dist, g: Dist, event: Event) -> Bounds:
    """The sharp bounds of an event (see `Dist.prob`) over all couplings of consistent f and g.

    >>> f, g = fp.Dist({"a": "3/4", "b": "1/4"}), fp.Dist({"x": "1/2", "y": "1/2"})
    >>> fp.frechet_bounds((f @ g).carrier, f, g, {("a", "x")})
    Bounds(low=mpq(1,4), high=mpq(1,2))
    """
    for role, operand in ("The first operand", f), ("The second operand", g):
        require(operand, Dist, role)
        require_rational(operand, role)
    joint = Combination(pullback)(f, g)
    return event_bounds(joint, pullback.fst, pullback.snd, pullback.base, event)


def event_bounds(joint: Dist, fst: Map, snd: Map, base: Map, event: Event) -> Bounds:
    """The bounds over all couplings of the two aggregates of which `joint` is the combination."""
    inside = joint.where(event)
    if (sides := _sides(joint, fst, snd, event)) is not None:
        a, b = (joint.where(side).aggregate(base) for side in sides)
        low, high = rectangle_bounds(a, b, joint.aggregate(base))
        return Bounds(rational(low.total), rational(high.total))

    cells = engine.occupied(parts.product_of(inside)).rows
    (i, f), (j, g), (k, m) = (_images(joint, leg, cells) for leg in (fst, snd, base))
    edges = defaultdict(list)
    for block, row, column in zip(k, i, j, strict=True):
        edges[block].append((row, column))
    found = [_block_bounds(within, f, g, m[block]) for block, within in edges.items()]
    return Bounds(*(array([ends[side] for ends in found]).total() for side in (0, 1)))


def rectangle_bounds(a: Vector, b: Vector, m: Vector) -> tuple[Vector, Vector]:
    """The low and the high ends for rectangles with sides of mass a and b, in blocks of mass m."""
    return a - minimum(a, m - b), minimum(a, b)


def _sides(joint: Dist, fst: Map, snd: Map, event: Event) -> list[dict[Any, Any]] | None:
    """Evidence split into that on I and that on J, if each of its keys reads only one of them."""
    if not isinstance(event, Mapping):
        return None
    legs = [set(codes.rule(leg).axes) for leg in (fst, snd)]
    sides: list[dict[Any, Any]] = [{}, {}]
    for key, wanted in event.items():
        asked = key if isinstance(key, Map) else named(joint.carrier).coordinate(key)
        reads = set(codes.rule_from(asked, joint.carrier).axes)
        if not (reads <= legs[0] or reads <= legs[1]):
            return None
        sides[not reads <= legs[0]][key] = wanted
    return sides


def _images(joint: Dist, leg: Map, cells: engine.Rows) -> tuple[list[int], list[mpq]]:
    """A number for each cell's image under a map, and the mass of each image."""
    images, places = codes.rule(leg).images(cells).distinct()
    return places.tolist(), list(parts.product_of(joint.aggregate(leg)).entries(images))


def _block_bounds(edges: list[tuple[int, int]], f: list[mpq], g: list[mpq], m: mpq) -> Bounds:
    rows, transposed = _merged(edges, f)
    columns, inside = _merged(transposed, g)
    if len(inside) == 1:
        (a,), (b,) = rows, columns
        return Bounds(max(ZERO, a + b - m), min(a, b))
    if (size := len(rows) * len(columns)) > MAX_FLOW_CELLS:
        raise TooLargeError(
            f"The event tells {count(size)} cells of one block apart, past the limit of "
            f"{count(MAX_FLOW_CELLS)}; merge levels, or bound a simpler event."
        )
    # What the event does not touch acts as one more row and one more column.
    rows, columns = ([*side, m - sum(side, ZERO)] for side in (rows, columns))
    outside = set(product(range(len(rows)), range(len(columns)))).difference(inside)
    return Bounds(m - _most(rows, columns, outside), _most(rows, columns, inside))


def _merged(
    edges: list[tuple[int, int]], masses: list[mpq]
) -> tuple[list[mpq], list[tuple[int, int]]]:
    """Merges sources that have the same targets. Gives their masses, and the edges reversed."""
    targets = defaultdict(set)
    for source, target in edges:
        targets[source].add(target)
    merged: dict[frozenset[int], mpq] = defaultdict(mpq)
    for source, reached in targets.items():
        merged[frozenset(reached)] += masses[source]
    return list(merged.values()), [(t, n) for n, reached in enumerate(merged) for t in reached]


def _most(rows: list[mpq], columns: list[mpq], cells: Iterable[tuple[int, int]]) -> mpq:
    """The maximum flow from rows to columns through some cells."""
    import networkx as nx

    source, sink, offset = -1, -2, len(rows)
    edges = [
        *((source, i, mass) for i, mass in enumerate(rows)),
        *((i, offset + j, rows[i]) for i, j in cells),
        *((offset + j, sink, mass) for j, mass in enumerate(columns)),
    ]
    network: nx.DiGraph[int] = nx.DiGraph()
    network.add_weighted_edges_from(edges, weight="capacity")  # type: ignore[arg-type]
    return rational(nx.maximum_flow_value(network, source, sink))
