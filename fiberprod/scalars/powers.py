"""Products ∏ v^e · ∏ Γ(x)^e, kept as their factors.

A likelihood has about as many digits as there are observations. Its factors are few, so they are
multiplied out only on request, and its logarithm never needs that.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from itertools import accumulate
from operator import mul

import attrs
from toolz import groupby

from fiberprod.errors import TooLargeError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.arrays import ONE
from fiberprod.scalars.exponents import Exponents
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.folds import in_pairs
from fiberprod.scalars.logarithms import (
    Logarithm,
    accurate_log,
    bits,
    gathered,
    rough_log,
)
from fiberprod.scalars.oracle import formally
from fiberprod.text import count

MAX_BITS = 2**27  # In one exact product: 40 million digits. GMP aborts when memory runs out.


@attrs.frozen(eq=False)
class Powers:
    """The exponent of each positive base v, and of Γ(x) for each positive x.

    >>> (Powers.of([(mpq(2), 3)]) / Powers.of_rising([(mpq(1, 2), 2, 1)])).exact()
    mpq(32,3)
    """

    powers: Exponents = attrs.field(factory=dict)
    gammas: Exponents = attrs.field(factory=dict)

    @staticmethod
    def of(pairs: Iterable[tuple[Scalar, Scalar]]) -> Powers:
        return Powers(powers=gathered(pairs))

    @staticmethod
    def of_gammas(pairs: Iterable[tuple[Scalar, Scalar]]) -> Powers:
        return Powers(gammas=gathered(pairs))

    @staticmethod
    def of_rising(triples: Iterable[tuple[Scalar, Scalar, int]]) -> Powers:
        """∏ (a (a + 1) … (a + n − 1))^e over triples (a, n, e)."""
        return Powers.of_gammas(pair for a, n, e in triples for pair in [(a + n, e), (a, -e)])

    @staticmethod
    def of_all(parts: Iterable[Powers], over: Iterable[Powers] = ()) -> Powers:
        signed = [(part, 1) for part in parts] + [(part, -1) for part in over]
        return Powers(
            gathered((v, sign * e) for part, sign in signed for v, e in part.powers.items()),
            gathered((x, sign * e) for part, sign in signed for x, e in part.gammas.items()),
        )

    def __truediv__(self, other: Powers) -> Powers:
        return Powers.of_all([self], [other])

    def exact(self, remedy: str = "ask for its logarithm") -> Scalar:
        """The value, for whole exponents and gammas that come from whole rising factorials."""
        runs = list(self._runs())
        with formally():
            bases = [(v, e) for v, e in self.powers.items() if v != 1]
        size = sum(abs(e) * bits(v) for v, e in bases) + sum(
            abs(e) * length * bits(start + length) for start, length, e in runs
        )
        check_length(int(size), remedy)
        factors = [(v, int(e)) for v, e in bases]
        if not all(isinstance(v, mpq) for v, _ in factors):
            return in_pairs(mul, [v**e for v, e in factors], ONE)
        factors += [(_rising(start, int(length)), int(e)) for start, length, e in runs]
        # Whole numbers on each side leave one greatest common divisor to find.
        powers = [v**e for v, e in factors]
        top = in_pairs(mul, [v.numerator for v in powers], mpz(1))
        return mpq(top, in_pairs(mul, [v.denominator for v in powers], mpz(1)))

    def log(self) -> float:
        """The natural logarithm, to the accuracy of a float however much its terms cancel."""
        return accurate_log(self.powers, self.gammas)

    def exact_log(self) -> Logarithm:
        """The natural logarithm of a product without gammas, exactly."""
        assert not self.gammas
        return Logarithm.of(self.powers.items())

    def sign(self) -> int:
        """The sign of the logarithm, exactly."""
        log = mpq(rough_log(self.powers, self.gammas, 256))
        if abs(log) * 2**256 > 1:
            return 1 if log > 0 else -1
        remedy = "two values are too close to order"
        gap = self.exact(remedy) - 1 if self.gammas else self.exact_log()
        return (gap > 0) - (gap < 0)

    def _runs(self) -> Iterable[tuple[mpq, mpq, mpq]]:
        """The gammas as triples for `of_rising`, after all that overlaps has cancelled."""
        for points in groupby(lambda x: x % 1, sorted(self.gammas)).values():
            below = accumulate(self.gammas[x] for x in points)
            for start, end, exponent in zip(points, points[1:], below, strict=False):
                if exponent:
                    yield start, end - start, -exponent


def check_length(size: int, remedy: str) -> None:
    if size > MAX_BITS:
        raise TooLargeError(
            f"The exact value needs up to {count(size)} bits, past the limit of "
            f"{count(MAX_BITS)}; {remedy}."
        )


def _rising(start: mpq, length: int) -> mpq:
    top, step = int(start.numerator), int(start.denominator)
    terms = range(top, top + step * length, step)
    leaves = [math.prod(terms[n : n + 16], start=mpz(1)) for n in range(0, length, 16)]
    return mpq(in_pairs(mul, leaves, mpz(1)), mpz(step) ** length)
