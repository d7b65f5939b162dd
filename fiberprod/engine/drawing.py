"""Exact choices in proportion to weights (Algorithms 41 and 42).

Within a block each row gets a whole number of tickets, and one ticket is drawn. Weights that are
not small integers are scaled and rounded up; a row's last ticket then wins only with the
probability that was rounded up, and otherwise the draw is repeated. So there is no bias at all.
"""

from __future__ import annotations

import numpy as np

from fiberprod.engine.rows import fibers
from fiberprod.errors import InputTypeError
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import Packed, Scalars, array
from fiberprod.scalars.integers import WORD, Array

_GUIDES_PER_ROW = 16


def choose(
    weights: Scalars, keys: Array, size: int, given: Array, rng: np.random.Generator, bits: int = 32
) -> Array:
    """For each given key, a position with that key, drawn in proportion to the weights."""
    positive = np.flatnonzero(weights.nonzero())
    order, starts = fibers(keys[positive], size)
    positions = positive[order]
    tickets, ratios = _tickets(weights.take(positions), keys[positions], size, bits)
    ends = tickets.cumsum()
    firsts = np.concatenate([[0], ends])[starts]

    def attempt(given: Array) -> Array:
        drawn = rng.integers(firsts.take(given), firsts.take(given + 1))
        found = _holders(ends, drawn)
        if ratios is not None:
            is_last = np.flatnonzero(ends.take(found) == drawn + 1)
            chances = [mpq(*ratios[:, row]) - int(tickets[row] - 1) for row in found[is_last]]
            if len(lost := is_last[[not happens(chance, rng) for chance in chances]]):
                found[lost] = attempt(given[lost])
        return found

    return positions.take(attempt(given))


def _tickets(weights: Scalars, block: Array, size: int, bits: int) -> tuple[Array, Array | None]:
    """Each row's tickets, and the numerators and denominators that were rounded up, if any were.

    Each block is scaled so that its heaviest row gets about 2^bits.
    """
    if not isinstance(weights, Packed) and weights.is_rational:
        weights = array(list(weights))
    if not isinstance(weights, Packed):
        raise InputTypeError("Sampling needs rational entries; evaluate at a rational point first.")
    if weights.bottom is None and weights.top.bound * len(block) < WORD:
        return weights.top.values, None
    top = weights.top.wide
    bottom = np.ones(len(top), object) if weights.bottom is None else weights.bottom.wide
    lengths = [a.bit_length() - b.bit_length() for a, b in zip(top, bottom, strict=True)]
    longest = np.full(size, min(lengths))
    np.maximum.at(longest, block, lengths)
    shifts = bits - longest[block]
    top, bottom = top << shifts.clip(min=0), bottom << (-shifts).clip(min=0)
    return (-(-top // bottom)).astype(np.int64), np.stack([top, bottom])


def _holders(ends: Array, drawn: Array) -> Array:
    """The row that holds each ticket. With many draws, a table of guesses beats searching."""
    if len(drawn) < 2 * _GUIDES_PER_ROW * len(ends):
        return ends.searchsorted(drawn, "right")
    shift = (int(ends[-1]) // (_GUIDES_PER_ROW * len(ends))).bit_length()
    guesses = ends.searchsorted(np.arange((int(ends[-1]) >> shift) + 1) << shift, "right")
    found: Array = guesses.take(drawn >> shift)
    missed = np.flatnonzero(ends.take(found) <= drawn)
    found[missed] = ends.searchsorted(drawn[missed], "right")
    return found


def happens(chance: mpq, rng: np.random.Generator) -> bool:
    """Compares a uniform real with the chance, 32 bits at a time, until they part."""
    while 0 < chance < 1:
        chance = chance * 2**32 - int(rng.integers(2**32))
    return chance >= 1
