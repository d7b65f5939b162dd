"""Exact sampling, staged along a tree (Algorithms 41 and 42).

Draw a row of the root from its marginal, then a row of each child given its parent's key. A row is
chosen by comparing a uniform real U with the cumulative shares of its block. The first bits of U
nearly always decide; when they do not, the rest is drawn exactly. So there is no bias at all.
"""

from bisect import bisect_right

import numpy as np

from fiberprod.engine.rows import Rows, fibers
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputTypeError
from fiberprod.scalars.arrays import Packed, Scalars
from fiberprod.scalars.integers import WORD, Array, Integers

BITS = 31
_GUIDES_PER_ROW = 16


def draw(tree: Tree, count: int, rng: np.random.Generator) -> Rows:
    """Independent cells, each with a probability in proportion to its value."""
    order = list(tree.walk(len(tree.nodes) - 1))
    weights = {node: tree.belief(node, (parent,)) for node, parent in reversed(order)}
    chosen: dict[int, Array] = {}
    columns: dict[int, tuple[int, Array]] = {}
    for number, parent in order:
        node = tree.nodes[number]
        if number == parent:
            keys, size, given = np.zeros(len(node.rows), np.intp), 1, np.zeros(count, np.intp)
        else:
            keys, scale, _ = node.ports[parent]
            size, given = len(scale), tree.nodes[parent].ports[number].keys.take(chosen[parent])
        chosen[number] = row = choose(weights.pop(number), keys, size, given, rng)
        for variable, levels, codes in zip(
            node.variables, node.rows.sizes, node.rows.flat_columns(), strict=True
        ):
            if variable not in columns:
                columns[variable] = levels, codes.take(row)
    drawn = [columns[variable] for variable in tree.axes]
    return Rows(tuple(size for size, _ in drawn), tuple(codes for _, codes in drawn), (count,))


def choose(
    weights: Scalars,
    keys: Array,
    size: int,
    given: Array,
    rng: np.random.Generator,
    bits: int = BITS,
) -> Array:
    """For each given key, a position with that key, drawn in proportion to the weights."""
    positive = np.flatnonzero(weights.nonzero())
    order, starts = fibers(keys[positive], size)
    positions = positive[order]
    block = keys[positions]
    shares = _whole_numbers(weights.take(positions), block, size)
    running = np.cumsum(shares.values if shares.bound * len(block) < WORD else shares.wide)
    offsets = np.concatenate([[0], running])[starts]
    cumulative, totals = running - offsets[block], np.diff(offsets)[block]
    leading = Integers.of(cumulative).times(1 << bits).values // totals
    # Each block has its own stretch of one number line, with a gap that no draw falls into.
    cuts = leading.astype(np.int64) + (block << (bits + 1))

    prefixes = rng.integers(1 << bits, size=len(given))
    points = prefixes + (given << (bits + 1))
    found = _first_not_below(cuts, points, prefixes, given, starts, bits)
    for n in np.flatnonzero(cuts.take(found) == points).tolist():
        total = int(totals[found[n]])
        exact = (int(prefixes[n]) * total + _below(total, rng)) >> bits
        found[n] = bisect_right(cumulative, exact, found[n], starts[given[n] + 1])
    return positions.take(found)


def _first_not_below(
    cuts: Array, points: Array, prefixes: Array, given: Array, starts: Array, bits: int
) -> Array:
    """`cuts.searchsorted(points)`, by a table of guesses when there are many points."""
    if len(points) < 2 * _GUIDES_PER_ROW * len(cuts):
        return cuts.searchsorted(points)
    firsts, widths = starts[:-1] * _GUIDES_PER_ROW, np.diff(starts) * _GUIDES_PER_ROW
    block = np.repeat(np.arange(len(widths)), widths)
    least = ((np.arange(len(block)) - firsts[block]) << bits) // widths[block]
    guesses = cuts.searchsorted(least + (block << (bits + 1)))
    found: Array = guesses.take(firsts.take(given) + (prefixes * widths.take(given) >> bits))
    missed = np.flatnonzero(cuts.take(found) < points)
    found[missed] = cuts.searchsorted(points[missed])
    return found


def _whole_numbers(weights: Scalars, block: Array, size: int) -> Integers:
    """Integers in the same proportions within each block."""
    if not isinstance(weights, Packed):
        raise InputTypeError("Sampling needs rational entries; evaluate at a rational point first.")
    if weights.bottom is None:
        return weights.top
    common = np.ones(size, object)
    np.lcm.at(common, block, bottoms := weights.bottom.wide)
    return weights.top * Integers.of(common[block] // bottoms)


def _below(bound: int, rng: np.random.Generator) -> int:
    """A uniform integer below a bound of any size; `Generator.integers` stops at 2^63."""
    bits = bound.bit_length()
    while (value := int.from_bytes(rng.bytes(-(-bits // 8))) >> (-bits % 8)) >= bound:
        pass
    return value
