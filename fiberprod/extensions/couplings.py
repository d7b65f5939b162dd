"""Closed forms for the bounds of an event over the extensions of two tables (Fréchet bounds).

A coupling of consistent f and g is a vector on I ×_M J with aggregates f and g. Blocks are coupled
independently, so both bounds are sums over k. In a block of mass m, a rectangle A × B has

    max(0, f(A) + g(B) − m)  ≤  r(A × B)  ≤  min(f(A), g(B)).

The most that any other event can have is a minimum cut: the least mass of some rows and columns
that cover it. The least is m minus the most for its complement. Blocks with too many cuts to try
are left to a linear program.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from fiberprod.errors import TooLargeError
from fiberprod.extensions.exact import numerators, total
from fiberprod.extensions.programs import Program
from fiberprod.probability import Event, Listing, Vector, minimum
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import WORD, Array, objects
from fiberprod.sets import Map, named, reads_only
from fiberprod.text import count, progress

MAX_FLOW_CELLS = 250_000  # In one block, once rows and columns that the event treats alike merge.
_FEW_LINES = 8  # Up to this many rows or columns, every cut is tried.


class Bounds(NamedTuple):
    """The ends of a closed interval of masses or probabilities."""

    low: mpq
    high: mpq


def coupling_bounds(joint: Vector, fst: Map, snd: Map, base: Map, event: Event) -> Bounds:
    """The bounds over all couplings of the two aggregates of which `joint` is the combination."""
    inside = joint.where(event)
    if (sides := _sides(joint, fst, snd, event)) is not None:
        a, b = (joint.where(side).aggregate(base) for side in sides)
        low, high = rectangle_bounds(a, b, joint.aggregate(base))
        return Bounds(rational(low.total), rational(high.total))

    cells = Listing.of(inside)
    images, (i, j, k) = zip(*(cells.image(leg) for leg in (fst, snd, base)), strict=True)
    masses = (joint.aggregate(leg) for leg in (fst, snd, base))
    (f, g, m), denominator = numerators(*map(Listing.entries, images, masses))
    if all(type(x) is int for x in m) and 2 * m.sum() < WORD:
        f, g, m = (x.astype(np.int64) for x in (f, g, m))
    (i, f, f_starts), (j, g, g_starts) = _by_block(i, k, f), _by_block(j, k, g)

    # Blocks in which the event looks the same are bounded together.
    order = np.lexsort((j, i, k))
    pairs, ends = np.column_stack([i, j])[order], np.bincount(k).cumsum().tolist()
    alike = defaultdict(list)
    for block, span in enumerate(map(slice, [0, *ends], ends)):
        alike[pairs[span].tobytes()].append(block)
    least, most = np.zeros((2, len(m)), object)
    for pattern, blocks in progress(alike.items(), "bounds"):
        rows, columns = np.frombuffer(pattern, pairs.dtype).reshape(-1, 2).T
        own_f = f[f_starts[blocks] + np.arange(rows.max() + 1)[:, None]]
        own_g = g[g_starts[blocks] + np.arange(columns.max() + 1)[:, None]]
        rows, columns, own_f = _merged(rows, columns, own_f, m[blocks])
        columns, rows, own_g = _merged(columns, rows, own_g, m[blocks])
        if (size := (len(own_f) - 1) * (len(own_g) - 1)) > MAX_FLOW_CELLS:
            raise TooLargeError(
                f"The event tells {count(size)} cells of one block apart, past the limit of "
                f"{count(MAX_FLOW_CELLS)}; merge levels, or bound a simpler event."
            )
        chosen = np.zeros((len(own_f), len(own_g)), bool)
        chosen[rows, columns] = True
        least[blocks] = m[blocks] - _most(own_f, own_g, ~chosen)
        most[blocks] = _most(own_f, own_g, chosen)
    return Bounds(total(least) / denominator, total(most) / denominator)


def rectangle_bounds(a: Vector, b: Vector, m: Vector) -> tuple[Vector, Vector]:
    """The low and the high ends for rectangles with sides of mass a and b, in blocks of mass m."""
    return a - minimum(a, m - b), minimum(a, b)


def _sides(joint: Vector, fst: Map, snd: Map, event: Event) -> list[dict[Any, Any]] | None:
    """Evidence split into that on I and that on J, if each of its keys reads only one of them."""
    if not isinstance(event, Mapping):
        return None
    sides: list[dict[Any, Any]] = [{}, {}]
    for key, wanted in event.items():
        asked = key if isinstance(key, Map) else named(joint.carrier).coordinate(key)
        if reads_only(asked, fst):
            sides[0][key] = wanted
        elif reads_only(asked, snd):
            sides[1][key] = wanted
        else:
            return None
    return sides


def _by_block(lines: Array, blocks: Array, masses: Array) -> tuple[Array, Array, Array]:
    """Each cell's line, counted within its block; the masses by block; and where blocks start."""
    block_of = np.zeros(len(masses), int)
    block_of[lines] = blocks
    order, sizes = np.argsort(block_of, kind="stable"), np.bincount(block_of)
    starts = sizes.cumsum() - sizes
    return order.argsort()[lines] - starts[blocks], masses[order], starts


def _merged(
    lines: Array, others: Array, masses: Array, totals: Array
) -> tuple[Array, Array, Array]:
    """Merges the lines that meet the same others, and adds one for what the event does not touch.

    `masses` has a row for each line, and a column for each block.
    """
    met = defaultdict(set)
    for line, other in zip(lines.tolist(), others.tolist(), strict=True):
        met[line].add(other)
    kinds: dict[frozenset[int], int] = {}
    kind = np.array([kinds.setdefault(frozenset(met[n]), len(kinds)) for n in range(len(masses))])
    merged = np.zeros((len(kinds) + 1, len(totals)), masses.dtype)
    np.add.at(merged, kind, masses)
    merged[-1] = totals - masses.sum(0)
    return kind[lines], others, merged


def _most(f: Array, g: Array, chosen: Array) -> Array:
    """The greatest mass of the chosen cells in each block. The blocks are the columns."""
    if len(f) > len(g):
        f, g, chosen = g, f, chosen.T
    if len(f) > _FEW_LINES:
        return objects([_flow(*block, chosen) for block in zip(f.T, g.T, strict=True)])
    cut_rows = np.arange(2 ** len(f))[:, None] >> np.arange(len(f)) & 1
    cut_columns = (1 - cut_rows) @ chosen > 0
    return np.asarray((cut_rows @ f + cut_columns @ g).min(0))


def _flow(f: Array, g: Array, chosen: Array) -> mpq:
    from scipy import sparse

    rows, columns = chosen.nonzero()
    size, lines = len(rows), len(f) + len(g)
    places = np.concatenate([rows, len(f) + columns]), np.tile(np.arange(size), 2)
    matrix = sparse.csc_array((np.ones(2 * size, int), places), (lines, size))
    program = Program(matrix, np.append(f, g).astype(object)).beside(sparse.eye_array(lines))
    costs = np.array([-1] * size + [0] * lines, object)
    return total(program.minimize(costs).primal[:size])
