"""Sums and products of many exact numbers, in less than quadratic time."""

from collections.abc import Callable, Sequence
from itertools import repeat
from operator import add, mul
from typing import TypeVar

import gmpy2

from fiberprod.rationals import mpq
from fiberprod.scalars.integers import WORD, Integers

T = TypeVar("T")


def in_pairs(operation: Callable[[T, T], T], items: Sequence[T], empty: T) -> T:
    """Folds neighbours first. From the left, every step would copy the long result so far.

    >>> in_pairs(lambda a, b: f"({a}{b})", "abcde", "")
    '(((ab)(cd))e)'
    """
    while len(items) > 1:
        odd = items[-1:] if len(items) % 2 else ()
        items = [*map(operation, items[::2], items[1::2]), *odd]
    return items[0] if items else empty


def sum_of_fractions(above: Sequence[Integers], below: Sequence[Integers]) -> mpq:
    """Σ_r ∏ above[r] / ∏ below[r], where each array below has few distinct entries.

    Adding the fractions would take a long greatest common divisor for each. Those few entries give
    a common denominator at once.
    """
    common = in_pairs(mul, [gmpy2.lcm(*set(part.values.tolist())) for part in below], gmpy2.mpz(1))
    numerators, denominators = (_multiplied(side).values.tolist() for side in (above, below))
    shares = map(gmpy2.divexact, repeat(common), denominators)
    return mpq(sum(map(mul, shares, numerators)), common)


def _multiplied(parts: Sequence[Integers]) -> Integers:
    """The product, with as much of it as possible in machine words."""
    words = [parts[0]]
    for part in parts[1:]:
        words.append(words.pop() * part if words[-1].bound * part.bound < WORD else part)
    return in_pairs(mul, words, words[0])


def total(terms: Sequence[mpq]) -> mpq:
    """The sum of rationals whose denominators may differ."""
    return in_pairs(add, terms, mpq(0))
