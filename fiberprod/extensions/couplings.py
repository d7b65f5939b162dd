"""Closed forms for the bounds of an event over the extensions of two tables (Fréchet bounds).

A coupling of consistent f and g is a vector on I ×_M J with aggregates f and g. Blocks are coupled
independently, so both bounds are sums over k. In a block of mass m, a rectangle A × B has

    max(0, f(A) + g(B) − m)  ≤  r(A × B)  ≤  min(f(A), g(B)).

The most that any other event can have is a minimum cut: the least mass of some rows and columns
that cover it. By complement, the least is that of the best rectangle inside it. Blocks with too
many cuts to try are left to a linear program.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from fiberprod.errors import TooLargeError
from fiberprod.extensions.exact import block_numerators, block_sums, groups, scalars, sum_by, total
from fiberprod.extensions.programs import Program
from fiberprod.probability import Event, Listing, Vector, indicator
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import Array, objects
from fiberprod.sets import Map, named, reads_only
from fiberprod.text import count, progress

MAX_FLOW_CELLS = 250_000  # In one block, once rows and columns that the event treats alike merge.
_FEW_LINES = 12  # Up to this many rows or columns, every cut is tried.
_BATCH_BITS = 17  # 2 to this power cuts stay in the processor's cache.


class Bounds(NamedTuple):
    """The ends of a closed interval of masses or probabilities."""

    low: mpq
    high: mpq


class _Cells(NamedTuple):
    """Each cell's row i, column j and block k, whose masses are f, g and m in the block's unit."""

    i: Array
    j: Array
    k: Array
    f: Array
    g: Array
    m: Array
    denominators: Array

    @staticmethod
    def of(cells: Listing, legs: Sequence[Map], masses: Sequence[Vector]) -> _Cells:
        images, (i, j, k) = zip(*map(cells.image, legs), strict=True)
        blocks = [_blocks_of(lines, k) for lines in (i, j, k)]
        (f, g, m), denominators = block_numerators(
            list(map(Listing.entries, images, masses)), blocks
        )
        return _Cells(i, j, k, f, g, m, denominators)

    def rectangles(self) -> tuple[Array, Array]:
        """The least and the most that each cell can have."""
        a, b = self.f[self.i], self.g[self.j]
        return np.maximum(a + b - self.m[self.k], 0), np.minimum(a, b)

    def bounds(self, ends: Iterable[Array]) -> Bounds:
        """From the least and the most in each block."""
        units = scalars(self.denominators).inverse()
        return Bounds(*(rational((scalars(end) * units).total()) for end in ends))


def coupling_bounds(
    f: Vector, g: Vector, legs: tuple[Map, Map], cospan: tuple[Map, Map], event: Event
) -> Bounds:
    """The bounds over all couplings of f and g, on the square of two legs and a cospan."""
    (fst, snd), m = legs, f.aggregate(cospan[0])
    support = indicator(f).pull(fst) * indicator(g).pull(snd)
    inside = support.where(event)
    if (sides := _sides(fst, snd, event)) is None:
        cells = _Cells.of(Listing.of(inside), [fst, snd, fst >> cospan[0]], [f, g, m])
        return cells.bounds(_extremes(cells))
    a, b = (
        Vector((v * indicator(support.where(side).aggregate(leg))).aggregate(down), on=m.carrier)
        for v, side, leg, down in zip((f, g), sides, legs, cospan, strict=True)
    )
    cells = _Cells.of(Listing.of(m), [Map.identity(m.carrier)] * 3, [a, b, m])
    return cells.bounds(cells.rectangles())


def cell_bounds(
    support: Vector, legs: Sequence[Map], masses: Sequence[Vector], onto: Map
) -> list[Vector]:
    """The Markov combination, and each cell's low and high bound, all summed along a map."""
    listed = Listing.of(support)
    cells, (image, keys) = _Cells.of(listed, legs, masses), listed.image(onto)
    products = scalars(cells.f).take(cells.i) * scalars(cells.g).take(cells.j)
    columns = [(products, cells.denominators * cells.m.astype(object))]
    columns += [(scalars(end), cells.denominators) for end in cells.rectangles()]
    return [image.vector(block_sums(*column, cells.k, keys, len(image))) for column in columns]


def _sides(fst: Map, snd: Map, event: Event) -> list[dict[Any, Any]] | None:
    """Evidence split into that on I and that on J, if each of its keys reads only one of them."""
    if not isinstance(event, Mapping):
        return None
    sides: list[dict[Any, Any]] = [{}, {}]
    for key, wanted in event.items():
        asked = key if isinstance(key, Map) else named(fst.dom).coordinate(key)
        if reads_only(asked, fst):
            sides[0][key] = wanted
        elif reads_only(asked, snd):
            sides[1][key] = wanted
        else:
            return None
    return sides


def _blocks_of(lines: Array, blocks: Array) -> Array:
    """The block of each row or column, from those of the cells."""
    found = np.zeros(lines.max(initial=-1) + 1, int)
    found[lines] = blocks
    return found


def _extremes(cells: _Cells) -> Array:
    """The least and the most that the cells can have together, in each block."""
    heights, widths = (np.bincount(_blocks_of(lines, cells.k)) for lines in (cells.i, cells.j))
    if np.minimum(heights, widths).max(initial=0) > _FEW_LINES // 2:
        cells = _merged(_merged(cells))
        heights, widths = (np.bincount(_blocks_of(lines, cells.k)) for lines in (cells.i, cells.j))
    i, j, k, f, g, m, _ = cells
    is_tall, j = (heights > widths)[k], j + len(f)
    short, long, masses = np.where(is_tall, j, i), np.where(is_tall, i, j), np.append(f, g)
    # A batch has blocks with equally many lines on their shorter side, or just one large block.
    sides = np.minimum(heights, widths)
    runs = np.arange(len(m)) >> np.where(sides > _FEW_LINES, 0, _BATCH_BITS - sides)
    titles, batches = np.unique(sides * len(m) + runs, return_inverse=True)
    ends = np.zeros((2, len(m)), m.dtype)  # Whole masses have whole flows.
    for own in progress(groups(batches[k], len(titles)), "bounds"):
        side = int(sides[k[own[0]]])
        lines, rows = np.unique(k[own] * len(masses) + short[own], return_inverse=True)
        others, columns = np.unique(long[own], return_inverse=True)
        blocks, lines = np.divmod(lines, len(masses))
        solve = _by_flows if side > _FEW_LINES else _by_cuts
        ends[:, blocks[::side]] = solve(
            rows, columns, masses[lines], masses[others], m[blocks[::side]]
        )
    return ends


def _merged(cells: _Cells) -> _Cells:
    """The transpose, after the rows that meet the same columns have been made one."""
    i, j, k, f, g, m, denominators = cells
    met, ends = j[np.lexsort((j, i))].tobytes(), np.bincount(i).cumsum() * j.itemsize
    kinds: dict[bytes, int] = {}
    kind = np.array(
        [kinds.setdefault(met[a:b], len(kinds)) for a, b in pairwise([0, *ends.tolist()])]
    )
    kept = np.isin(i, np.unique(kind, return_index=True)[1])
    return _Cells(j[kept], kind[i[kept]], k[kept], g, sum_by(kind, f, len(kinds)), m, denominators)


def _by_cuts(rows: Array, columns: Array, f: Array, g: Array, m: Array) -> tuple[Array, Array]:
    """`_extremes` by trying each set of rows, as a mask. The rows are numbered block by block."""
    side = len(f) // len(m)
    blocks, places = np.divmod(rows, side)
    taken, meeting = np.zeros((2, 2**side, len(m)), m.dtype)
    taken[1 << np.arange(side)] = f.reshape(-1, side).T
    np.add.at(meeting, (sum_by(columns, 1 << places, len(g)), _blocks_of(columns, blocks)), g)
    # The masses of the set, of the columns that meet only its rows, and of those that meet all.
    taken, only, every = (
        _subset_sums(taken),
        _subset_sums(meeting),
        _subset_sums(meeting[::-1])[::-1],
    )
    return np.maximum((taken + every).max(0) - m, 0), (taken - only).min(0) + only[-1]


def _subset_sums(table: Array) -> Array:
    """For each mask, the sum of the rows whose masks lie in it."""
    table = table.copy()
    for bit in range(len(table).bit_length() - 1):
        halves = table.reshape(-1, 2, table.shape[1] << bit)
        halves[:, 1] += halves[:, 0]
    return table


def _by_flows(rows: Array, columns: Array, f: Array, g: Array, m: Array) -> tuple[Array, Array]:
    """`_extremes` for one block. One more row and column hold what the event does not touch."""
    if (size := len(f) * len(g)) > MAX_FLOW_CELLS:
        raise TooLargeError(
            f"The event tells {count(size)} cells of one block apart, past the limit of "
            f"{count(MAX_FLOW_CELLS)}; merge levels, or bound a simpler event."
        )
    f, g = (np.append(masses, m - masses.sum()) for masses in (f, g))
    chosen = np.zeros((len(f), len(g)), bool)
    chosen[rows, columns] = True
    return m.astype(object) - _flow(f, g, ~chosen), objects([_flow(f, g, chosen)])


def _flow(f: Array, g: Array, chosen: Array) -> mpq:
    from scipy import sparse

    rows, columns = chosen.nonzero()
    size, lines = len(rows), len(f) + len(g)
    places = np.concatenate([rows, len(f) + columns]), np.tile(np.arange(size), 2)
    matrix = sparse.csc_array((np.ones(2 * size, int), places), (lines, size))
    program = Program(matrix, np.append(f, g).astype(object)).beside(sparse.eye_array(lines))
    costs = np.array([-1] * size + [0] * lines, object)
    return total(program.minimize(costs).primal[:size])
