"""Products ∏ v^e · ∏ Γ(x)^e, kept as their factors.

A likelihood has about as many digits as there are observations. Its factors are few, so they are
multiplied out only on request, and its logarithm never needs that.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import accumulate, repeat
from operator import mul
from typing import Any, TypeAlias

import attrs
import gmpy2
import numpy as np
from gmpy2 import mpq, mpz
from toolz import groupby, partition_all

from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.scalars.arrays import ONE, Packed, Scalars, array
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import WORD, Array, Integers
from fiberprod.scalars.oracle import formally
from fiberprod.text import count

MAX_BITS = 2**27  # In one exact product: 40 million digits. GMP aborts when memory runs out.
MAX_PRECISION = 2**12  # Bits before the point, in a term of a logarithm.

_BATCH = 2**12

Exponents: TypeAlias = dict[Scalar, Scalar]


@attrs.frozen(eq=False)
class Product:
    """The exponent of each positive base v, and of Γ(x) for each positive x.

    >>> (Product.of_powers([(mpq(2), 3)]) / Product.of_rising([(mpq(1, 2), 2, 1)])).exact()
    mpq(32,3)
    """

    powers: Exponents = attrs.field(factory=dict)
    gammas: Exponents = attrs.field(factory=dict)

    @staticmethod
    def of_powers(pairs: Iterable[tuple[Scalar, Scalar]]) -> Product:
        return Product(powers=_gathered(pairs))

    @staticmethod
    def of_gammas(pairs: Iterable[tuple[Scalar, Scalar]]) -> Product:
        return Product(gammas=_gathered(pairs))

    @staticmethod
    def of_rising(triples: Iterable[tuple[Scalar, Scalar, int]]) -> Product:
        """∏ (a (a + 1) … (a + n − 1))^e over triples (a, n, e)."""
        return Product.of_gammas(pair for a, n, e in triples for pair in [(a + n, e), (a, -e)])

    @staticmethod
    def of_all(parts: Iterable[Product], over: Iterable[Product] = ()) -> Product:
        signed = [(part, 1) for part in parts] + [(part, -1) for part in over]
        return Product(
            _gathered((v, sign * e) for part, sign in signed for v, e in part.powers.items()),
            _gathered((x, sign * e) for part, sign in signed for x, e in part.gammas.items()),
        )

    def __truediv__(self, other: Product) -> Product:
        return Product.of_all([self], [other])

    def exact(self, remedy: str = "ask for its logarithm") -> Scalar:
        """The value, for whole exponents and gammas that come from whole rising factorials."""
        runs = list(self._runs())
        with formally():
            bases = [(v, e) for v, e in self.powers.items() if v != 1]
        size = sum(abs(e) * bits(v) for v, e in bases) + sum(
            abs(e) * length * bits(start + length) for start, length, e in runs
        )
        _check_bits(int(size), remedy)
        factors = [(v, int(e)) for v, e in bases]
        if not all(isinstance(v, mpq) for v, _ in factors):
            return multiply([v**e for v, e in factors])
        factors += [(_rising(start, int(length)), int(e)) for start, length, e in runs]
        # Whole numbers on each side leave one greatest common divisor to find.
        powers = [v**e for v, e in factors]
        top = multiply([v.numerator for v in powers])
        return mpq(top, multiply([v.denominator for v in powers]))

    def log(self) -> float:
        """The natural logarithm, to the accuracy of a float however much its terms cancel."""
        with gmpy2.context():  # The caller's may round coarsely, or trap.
            value = self.rough_log(128)
            if abs(value) < 2**-64:
                value = self.rough_log(1200)  # Past the smallest float.
            result = float(value)
        if not math.isfinite(result):
            raise TooLargeError("The logarithm is too large for a float; rescale the counts.")
        return result + 0.0  # Never −0.0.

    def rough_log(self, places: int) -> Any:
        """The logarithm as an `mpfr`, with an error below 2^−places."""
        if not all(isinstance(v, mpq) for v in self.powers):
            raise InputValueError("A logarithm needs rational numbers; evaluate the parameters.")
        sizes = [abs(e) * bits(v) for v, e in self.powers.items()]
        sizes += [abs(e) * (1 + x) * bits(x) for x, e in self.gammas.items()]
        whole = sum(int(size) + 1 for size in sizes).bit_length()
        if whole > MAX_PRECISION:
            raise TooLargeError(f"A term is past the limit of 2^{MAX_PRECISION}; rescale it.")
        with gmpy2.context(precision=whole + places + 8):
            terms = [e * gmpy2.log(v) for v, e in self.powers.items()]
            terms += [e * gmpy2.lgamma(x)[0] for x, e in self.gammas.items()]
            return gmpy2.fsum(terms)

    def _runs(self) -> Iterable[tuple[mpq, mpq, mpq]]:
        """The gammas as triples for `of_rising`, after all that overlaps has cancelled."""
        for points in groupby(lambda x: x % 1, sorted(self.gammas)).values():
            below = accumulate(self.gammas[x] for x in points)
            for start, end, exponent in zip(points, points[1:], below, strict=False):
                if exponent:
                    yield start, end - start, -exponent


def sum_of_products(weights: Scalars, factors: Sequence[tuple[Scalars, Array]]) -> mpq:
    """Σ_r weights[r] · ∏ values[places[r]], over pairs (values, places) of rationals.

    Adding fractions one by one would take a long greatest common divisor for each. But a batch of
    terms draws on few values, so these give it a common denominator at once.
    """
    sides = [_fraction(values) for values, _ in factors]
    tops, bottoms = _fraction(weights)
    distinct = {x for _, bottom in sides for x in bottom.values.tolist()}
    _check_bits(sum(x.bit_length() for x in distinct), "use `deviance`")
    sums = []
    for start in range(0, len(weights), _BATCH):
        batch = np.arange(start, min(start + _BATCH, len(weights)))
        above, below = [tops.take(batch)], [bottoms.take(batch)]
        for (top, bottom), (_, places) in zip(sides, factors, strict=True):
            above.append(top.take(places[batch]))
            below.append(bottom.take(places[batch]))
        common = multiply([gmpy2.lcm(*set(part.values.tolist())) for part in below])
        numerators, denominators = (_multiplied(side).values.tolist() for side in (above, below))
        shares = map(gmpy2.divexact, repeat(common), denominators)
        sums.append(mpq(sum(map(mul, shares, numerators)), common))
    return mpq(array(sums).total())


def bits(value: Scalar) -> int:
    """The length of a rational. Other fields keep their own limits, and count as one bit."""
    if isinstance(value, mpq):
        return value.numerator.bit_length() + value.denominator.bit_length()
    return 1


def multiply(factors: Sequence[Scalar]) -> Scalar:
    """Multiplying from the left would take quadratic time."""
    while len(factors) > 1:
        factors = [math.prod(pair) for pair in partition_all(2, factors)]
    return factors[0] if factors else ONE


def _check_bits(size: int, remedy: str) -> None:
    if size > MAX_BITS:
        raise TooLargeError(
            f"The exact value needs up to {count(size)} bits, past the limit of "
            f"{count(MAX_BITS)}; {remedy}."
        )


def _fraction(values: Scalars) -> tuple[Integers, Integers]:
    """Numerators and denominators, in lowest terms."""
    packed = values if isinstance(values, Packed) else array(list(values))
    assert isinstance(packed, Packed)
    return Integers.cancel(*packed.fraction())


def _multiplied(parts: list[Integers]) -> Integers:
    """The product, with as much of it as possible in machine words."""
    words = parts[:1]
    for part in parts[1:]:
        words.append(words.pop() * part if words[-1].bound * part.bound < WORD else part)
    return reduce(Integers.__mul__, words)


def _rising(start: mpq, length: int) -> mpq:
    top, step = int(start.numerator), int(start.denominator)
    terms = range(top, top + step * length, step)
    leaves = [math.prod(terms[n : n + 16], start=mpz(1)) for n in range(0, length, 16)]
    return mpq(multiply(leaves), mpz(step) ** length)


def _gathered(pairs: Iterable[tuple[Scalar, Scalar]]) -> Exponents:
    exponents: Counter[Scalar] = Counter()
    listed = list(pairs)
    with formally():  # The product is the same whether or not equal bases are gathered.
        for base, exponent in listed:
            exponents[base] += exponent
        return {base: exponent for base, exponent in exponents.items() if exponent}
