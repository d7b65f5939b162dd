"""Dealing cards to units at random, so that each unit gets a card with its own key.

Write each cell of a table on as many cards as its count, and take its separator cell as the key.
Dealing the cliques of a perfect sequence in turn then makes every population of labelled units
with those margins equally likely. Only integers are used, so there is no bias at all.
"""

from __future__ import annotations

import math

import numpy as np

from fiberprod.scalars.integers import Array

_SHORT = 2**9  # Lines up to this length seldom tie in 32 bits.


def deal(units: Array, cards: Array, rng: np.random.Generator) -> Array:
    """For each unit, the position of its card. Every matching of equal keys is equally likely.

    Both arrays hold keys, which are natural numbers. `cards` is one line, and each line of `units`
    along its last axis is a deal of its own. Each line must be a rearrangement of `cards`.

    >>> deal(np.array([7, 0, 3]), np.array([0, 3, 7]), np.random.default_rng()).tolist()
    [2, 0, 1]
    """
    shuffled = _shuffles(math.prod(units.shape[:-1]), len(cards), rng).reshape(units.shape)
    if not cards.any():
        return shuffled
    # numpy sorts short integers by radix, which is many times faster.
    kind = np.min_scalar_type(cards.max())
    by_key = cards.astype(kind).take(shuffled).argsort(kind="stable")
    dealt = np.empty_like(shuffled)
    places = units.astype(kind, order="C").argsort(kind="stable")
    np.put_along_axis(dealt, places, np.take_along_axis(shuffled, by_key, -1), -1)
    return dealt


def _shuffles(lines: int, length: int, rng: np.random.Generator) -> Array:
    """Uniform permutations, by sorting positions under random high bits, which beats swapping.

    Given that a line's random bits all differ, each order is equally likely. Other lines are
    shuffled anew.
    """
    kind = np.dtype(np.uint32 if length <= _SHORT else np.uint64)
    low = kind.type(2 ** (length - 1).bit_length() - 1)
    noise = rng.integers(2**64, size=lines * length * kind.itemsize // 8 + 1, dtype=np.uint64)
    words = noise.view(kind)[: lines * length].reshape(lines, length)
    words &= ~low
    words |= np.arange(length, dtype=kind)
    words.sort()
    is_tied = (words[:, 1:] ^ words[:, :-1] <= low).any(axis=1)
    positions: Array = (words & low).astype(np.intp)
    positions[is_tied] = rng.permuted(positions[is_tied], axis=1)
    return positions
