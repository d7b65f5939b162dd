"""Products ∏ v^c as the exponent of each base, and the exact test of whether one is 1.

Over pairwise coprime integers, a product is 1 only if all its exponents are 0.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from operator import floordiv, neg
from typing import TypeAlias

import gmpy2

from fiberprod.rationals import gcd, mpq, mpz
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import WORD

Exponents: TypeAlias = dict[Scalar, Scalar]


def with_powers(powers: Exponents, pairs: Iterable[tuple[Scalar, Scalar]]) -> Exponents:
    """Multiplies pairs (v, c) in, in place. Fractions hash slowly, so a new one is hashed once."""
    for base, exponent in pairs:
        size = len(powers)
        known = powers.setdefault(base, exponent)
        if len(powers) == size:
            exponent = powers[base] = known + exponent
        if not exponent:
            del powers[base]
    return powers


def is_one(powers: Exponents) -> bool:
    """Whether ∏ v^c is 1."""
    tops, bottoms = [v.numerator for v in powers], [v.denominator for v in powers]
    # Neighbours in a table that is a product share a factor, and few different ones are left.
    split = with_powers(
        {}, chain(_split(tops, powers.values()), _split(bottoms, map(neg, powers.values())))
    )
    return not any(_coprime(with_powers({}, _factored(split))).values())


def _split(numbers: list[mpz], exponents: Iterable[mpq]) -> Iterator[tuple[mpz, mpq]]:
    """Each number as the divisor that it shares with the one before it, and the rest."""
    common, listed = list(map(gcd, numbers, [mpz(1), *numbers])), list(exponents)
    return zip(chain(common, map(floordiv, numbers, common)), listed * 2, strict=True)


def _factored(powers: dict[mpz, mpq]) -> Iterator[tuple[mpz, mpq]]:
    """The same product, with the short numbers as their primes."""
    from flint import fmpz

    for n, c in powers.items():
        factors = fmpz(int(n)).factor() if n < WORD else [(n, 1)]
        yield from ((mpz(int(factor)), times * c) for factor, times in factors)


def _coprime(powers: dict[mpz, mpq]) -> dict[mpz, mpq]:
    """The same product over pairwise coprime integers."""
    todo, basis, whole = sorted(powers.items(), reverse=True), dict[mpz, mpq](), mpz(1)
    while todo:
        n, c = todo.pop()
        if n in basis:
            basis[n] += c
        elif gmpy2.gcd(n, whole) > 1:
            m, common = next((m, g) for m in basis if (g := gmpy2.gcd(m, n)) > 1)
            n, times = gmpy2.remove(n, common)
            todo += [(n, c), (common, times * c)]
            if common != m:
                rest, times = gmpy2.remove(m, common)
                todo += [(rest, basis[m]), (common, times * basis.pop(m))]
                whole //= m
        elif n > 1:
            basis[n], whole = c, whole * n
    return basis
