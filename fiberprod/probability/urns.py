"""Exact hypergeometric draws, by rejection. numpy's own round, and cut off the tails.

A draw is the corner of a 2 × 2 table with given margins, whose mass f is in proportion to 1 / ∏ x!
over its four cells. Take the cells at a mode, and let 1/v = Σ 1/(x + 1). The j-th step away from
the mode, counted from 0, multiplies f by at most exp(−j / (v + j)). So w steps halve it once
w (w − 1) ≥ 2 log 2 · (v + w − 1), which holds for w ≥ 1.4 + √(1.4 v). As f is log-concave, each
further w steps halve it again.

So the i-th block of w values on a side is proposed with a chance in proportion to 2^−i, and a value
k in it is kept with the chance 2^i f(k) / f(mode). Floats settle that only beyond their error.
"""

from __future__ import annotations

import math

import numpy as np

from fiberprod.engine import happens
from fiberprod.scalars.factorials import LOG_ERROR, factorial_ratio, log_factorial
from fiberprod.scalars.integers import Array

MAX_BALLS = 10**9  # Products fit in 64 bits, and floats still settle almost every draw.

_AT_ONCE = 2048
_SIGNS = np.array([[1], [-1], [-1], [1]])  # How the four cells move with the corner.
_FAILURES = np.array([8 - n.bit_length() for n in range(256)])  # The leading zeros of a byte.


def hypergeometric(good: Array, bad: Array, taken: Array, rng: np.random.Generator) -> Array:
    """For each urn of at most `MAX_BALLS`, the number of good balls among those taken from it."""
    drawn: Array = (taken + 1) * (good + 1) // (good + bad + 2)
    cells = np.stack([drawn, good - drawn, taken - drawn, bad - taken + drawn])
    widths = halving_widths(cells)
    peaks = log_factorial(cells).sum(axis=0)
    error = _error(peaks.max(initial=0))
    waiting = np.flatnonzero(np.minimum(good, taken) > np.maximum(taken - bad, 0))
    drawn[waiting] = -1
    while len(waiting):
        # The last few urns get many tries at once. Which success counts does not depend on values.
        tries = waiting.repeat(min(max(_AT_ONCE // len(waiting), 1), 16))
        modes, width = cells.take(tries, axis=1), widths.take(tries)
        blocks, places = _failures(len(tries), rng), rng.integers(2 * width)
        shifts = blocks * width + (places >> 1)
        shifts ^= -(places & 1)  # Half go to the left, where d becomes −1 − d.
        moved = modes + _SIGNS * shifts
        is_possible = moved.min(axis=0) >= 0
        logs = peaks.take(tries) - log_factorial(np.maximum(moved, 0)).sum(axis=0)
        chances = np.exp((logs + math.log(2) * blocks).clip(-700, 0))
        leading = rng.integers(2**53, size=len(tries))  # The first bits of a uniform real.
        gaps = chances - leading * 2.0**-53
        is_kept = is_possible & (gaps > 0)
        for n in np.flatnonzero(is_possible & (np.abs(gaps) <= error)):
            ratio = factorial_ratio(modes[:, n].tolist(), moved[:, n].tolist())
            is_kept[n] = happens(ratio * 2 ** (53 + int(blocks[n])) - int(leading[n]), rng)
        kept = np.flatnonzero(is_kept)
        drawn[tries.take(kept)] = moved[0].take(kept)
        waiting = waiting[drawn.take(waiting) < 0]
    return drawn


def halving_widths(cells: Array) -> Array:
    """The w of each mode. The margin between 1.4 and 2 log 2 is far above the rounding."""
    widths: Array = np.ceil(1.4 + np.sqrt(1.4 / (1 / (cells + 1)).sum(axis=0)))
    return widths.astype(np.int64)


def _error(peak: float) -> float:
    """A bound on the error in a chance, if Σ log x! is at most `peak` at the mode.

    The chance in block i is e^−t, where t ≥ 0 comes from terms of sizes peak, peak + t + i log 2
    and i log 2. With their additions, each is within 1.2 `LOG_ERROR`. Since t e^−t < 1, the chance
    is within 3 `LOG_ERROR` (peak + i + 1). A possible value has i below the number of balls, which
    is Σ x ≤ Σ (log x! + 2) ≤ peak + 8. The rest covers `exp` and the uniform real's later bits.
    """
    return 6 * LOG_ERROR * (peak + 8)


def _failures(size: int, rng: np.random.Generator) -> Array:
    """The numbers of tails before the first head."""
    found: Array = _FAILURES.take(rng.integers(256, size=size, dtype=np.uint8))
    if len(unfinished := np.flatnonzero(found == 8)):
        found[unfinished] += _failures(len(unfinished), rng)
    return found
