"""Sums Σ c · log v of exact numbers, as they are or as accurate floats.

Such a sum can cancel, and v can be far outside the range of a float. So each attempt comes with a
bound on its error, and the precision doubles until that bound is small beside the result.

That never ends for a sum that is zero, which common divisors detect. Any other is transcendental
(Lindemann), so enough digits tell it from any rational.
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from numbers import Rational, Real
from typing import Any

import attrs
import gmpy2
import numpy as np

from fiberprod.errors import (
    InputTypeError,
    InputValueError,
    TooLargeError,
    UndecidedError,
    ZeroMassError,
)
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.arrays import Packed, Scalars, array
from fiberprod.scalars.exponents import Exponents, is_one, with_powers
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import WORD
from fiberprod.scalars.oracle import formally, refuse
from fiberprod.text import brief, count, decimal, number, pretty, printable

MAX_PRECISION = 2**12  # Bits before the point, in a term of a logarithm.
MAX_PLACES = 2**20  # Bits after the point, to tell two sums apart.
_SHOWN = 6
_MANY = 50  # With fewer terms than this, high precision costs nothing that shows.


@attrs.frozen(init=False, eq=False, repr=False)
class Logarithm:
    """A sum of rational multiples of natural logarithms of rationals. `Logarithm(v)` is log v.

    Such sums add, subtract and scale. They compare exactly, with each other, with rationals and
    with infinity.

    >>> Logarithm(12) - Logarithm("3/2") == 3 * Logarithm(2), 19 * Logarithm(2) < 12 * Logarithm(3)
    (True, True)
    """

    _powers: dict[mpq, mpq]  # Without v = 1 or c = 0.

    __array_ufunc__ = None  # numpy's integers then leave `n * x` to this class.

    def __init__(self, value: Any) -> None:
        self.__attrs_init__(Logarithm.of([(value, 1)])._powers)

    @staticmethod
    def of(terms: Iterable[tuple[Any, Any]]) -> Logarithm:
        """Σ c · log v over pairs (v, c)."""
        return Logarithm._of(gathered((_positive(v), rational(c)) for v, c in terms))

    @staticmethod
    def _of(powers: Exponents) -> Logarithm:
        powers.pop(1, None)
        made = object.__new__(Logarithm)
        made.__attrs_init__(powers)
        return made

    @property
    def terms(self) -> tuple[tuple[mpq, mpq], ...]:
        """The pairs (v, c) of Σ c · log v, which differ between equal sums."""
        return tuple(self._powers.items())

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Logarithm):
            return Logarithm._of(with_powers(self._powers.copy(), other._powers.items()))
        if is_infinite(other):
            return other
        if isinstance(other, Rational) and other == 0:  # `sum` starts from 0.
            return self
        raise InputTypeError(
            f"Only a Logarithm can be added to a Logarithm, not {brief(other)}; write log v as "
            "`Logarithm(v)`, or take `float` first."
        )

    __radd__ = __add__

    def __mul__(self, factor: Any) -> Logarithm:
        factor = rational(factor)
        return Logarithm._of({v: c * factor for v, c in self._powers.items() if factor})

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Logarithm:
        if isinstance(divisor, Logarithm):
            raise InputTypeError("A ratio of logarithms is no Logarithm; divide their floats.")
        if not (divisor := rational(divisor)):
            raise ZeroMassError("A logarithm is divided by zero; use a nonzero divisor.")
        return self * (1 / divisor)

    def __neg__(self) -> Logarithm:
        return self * -1

    def __abs__(self) -> Logarithm:
        return -self if self < 0 else self

    def __sub__(self, other: Any) -> Any:
        return self + (-other if isinstance(other, Logarithm | Real) else other)

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __bool__(self) -> bool:
        return self._compared(0) != 0

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Logarithm):
            return not self - other
        return other == 0 and not self if isinstance(other, Real) else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self._compared(other) < 0

    def __le__(self, other: Any) -> bool:
        return self._compared(other) <= 0

    def __gt__(self, other: Any) -> bool:
        return self._compared(other) > 0

    def __ge__(self, other: Any) -> bool:
        return self._compared(other) >= 0

    def __float__(self) -> float:
        """The nearest float, so equal sums give the same one."""
        try:
            return next(float(a) for a, b in self._enclosures() if float(a) == float(b)) + 0.0
        except OverflowError:
            raise TooLargeError("The logarithm is too large for a float; rescale it.") from None

    def __hash__(self) -> int:
        return hash(float(self))

    def __repr__(self) -> str:
        value = next(a for a, b in self._enclosures() if decimal(a) == decimal(b))
        if not value:
            return "<Logarithm 0>"
        terms = [
            re.sub(r"^(-?)1 ", r"\1", f"{number(c)} log {number(v)}")
            for v, c in self.terms[:_SHOWN]
        ]
        text = " + ".join([*terms, "..."] if len(self._powers) > _SHOWN else terms)
        return printable(f"<Logarithm {text.replace('+ -', '- ')} ≈ {decimal(value)}>")

    _repr_pretty_ = pretty

    def _compared(self, other: Any) -> int:
        """The sign of the difference."""
        if is_infinite(other):
            return -1 if other > 0 else 1
        gap, bound = (self - other, 0) if isinstance(other, Logarithm) else (self, rational(other))
        for low, high in gap._enclosures():
            if not low <= bound <= high or low == high:
                break
        return (low > bound) - (high < bound)

    def _enclosures(self) -> Iterator[tuple[mpq, mpq]]:
        """Ever closer rationals below and above the sum. They meet only if it is zero."""
        places = 64
        while places <= MAX_PLACES:
            value, error = mpq(rough_log(self._powers, {}, places)), mpq(1, mpz(2) ** places)
            if places == 64 and abs(value) <= error and is_one(self._powers):
                error = value = mpq(0)
            yield value - error, value + error
            places *= 2
        raise TooLargeError(
            f"The logarithm is needed to more than {count(MAX_PLACES)} bits; use shorter numbers."
        )


def is_infinite(value: object) -> bool:
    """Whether the value is ±`math.inf`, the one float that is exact."""
    return isinstance(value, float) and math.isinf(value)


def _positive(value: Any) -> mpq:
    if (exact := rational(value)) <= 0:
        raise InputValueError(f"{number(exact)} has no logarithm; give a positive number.")
    return exact


def exact_sum(terms: Sequence[tuple[Scalars, Scalars]]) -> Logarithm:
    """Σ c · log v over pairs of arrays (c, v) with v > 0."""
    if not all(side.is_rational for term in terms for side in term):
        refuse("takes the logarithm of a mass", *(v for _, values in terms for v in values))
        return Logarithm.of(pair for c, v in terms for pair in zip(v, c, strict=True))
    return Logarithm._of(_exponents(terms))


def _exponents(terms: Sequence[tuple[Scalars, Scalars]]) -> Exponents:
    """Each v with its c. Counts repeat, so equal ones are gathered while they are in arrays."""
    powers: Exponents = {}
    for c, v in terms:
        if isinstance(v, Packed) and v.bottom is None and len(v) > _MANY and v.top.bound < WORD:
            _, firsts, keys = np.unique(v.top.values, return_index=True, return_inverse=True)
            order = firsts.argsort()
            c, v = c.sum_by(keys, len(firsts)).take(order), v.take(firsts[order])
        with_powers(powers, zip(v, c, strict=True))
    return powers


def log_sum(terms: Sequence[tuple[Scalars, Scalars]], base: mpq | None = None) -> float:
    """Σ c · log v over pairs of arrays (c, v) with v > 0, to at least 13 digits.

    >>> log_sum([(array([1]), array([1 + mpq(1, 10**30)]))])
    1e-30
    """
    is_rational = all(isinstance(side, Packed) for term in terms for side in term)
    if not is_rational or sum(len(values) for _, values in terms) > _MANY:
        with suppress(TooLargeError):
            total, error = _in_floats(terms)
            if error <= 2**-44 * abs(total):
                with gmpy2.context(precision=128):
                    return float(total * gmpy2.log(2) / _log(base))
    if not is_rational:
        raise UndecidedError("This sum of logarithms needs rational entries to be accurate.")
    return accurate_log(_exponents(terms), {}, base)


def float_log(value: Scalar) -> float:
    """log v, to at least 13 digits."""
    if isinstance(value, mpq):
        if abs(excess := value - 1) * 2 < 1:
            return math.log1p(excess) + 0.0
        if bits(value) < 1000:
            return math.log(value)
    return log_sum([(array([1]), array([value]))])


def accurate_log(powers: Exponents, gammas: Exponents, base: mpq | None = None) -> float:
    """The logarithm of ∏ v^e · ∏ Γ(x)^e, as accurate as a float however much its terms cancel."""
    places = 128
    with gmpy2.context(precision=128):  # The caller's may round coarsely, or trap.
        while abs(value := rough_log(powers, gammas, places)) < gmpy2.exp2(64 - places):
            if gmpy2.exp2(65 - places) / _log(base) < gmpy2.exp2(-1100):  # Below every float.
                return 0.0
            if places == 128 and not gammas and is_one(powers):
                return 0.0
            places *= 2
        result = float(value / _log(base))
    if not math.isfinite(result):
        raise TooLargeError("The logarithm is too large for a float; rescale the counts.")
    return result + 0.0  # Never −0.0.


def rough_log(powers: Exponents, gammas: Exponents, places: int) -> Any:
    """The natural logarithm of that product as an `mpfr`, with an error below 2^−places."""
    if not all(isinstance(v, mpq) for v in powers):
        raise InputValueError("A logarithm needs rational numbers; evaluate the parameters.")
    sizes = [abs(e) * bits(v) for v, e in powers.items()]
    sizes += [abs(e) * (1 + x) * bits(x) for x, e in gammas.items()]
    whole = sum(int(size) + 1 for size in sizes).bit_length()
    if whole > MAX_PRECISION:
        raise TooLargeError(f"A term is past the limit of 2^{MAX_PRECISION}; rescale it.")
    with gmpy2.context(precision=whole + places + 8):
        terms = [e * gmpy2.log(v) for v, e in powers.items()]
        terms += [e * gmpy2.lgamma(x)[0] for x, e in gammas.items()]
        return gmpy2.fsum(terms)


def gathered(pairs: Iterable[tuple[Scalar, Scalar]]) -> Exponents:
    """The nonzero sums of the exponents of equal bases, from pairs (base, exponent)."""
    listed = list(pairs)
    with formally():  # The product is the same whether or not equal bases are gathered.
        return with_powers({}, listed)


def bits(value: Scalar) -> int:
    """The length of a rational. Other fields keep their own limits, and count as one bit."""
    if isinstance(value, mpq):
        return value.numerator.bit_length() + value.denominator.bit_length()
    return 1


def _log(base: mpq | None) -> Any:
    return 1 if base is None else gmpy2.log1p(base - 1)


def _in_floats(terms: Sequence[tuple[Scalars, Scalars]]) -> tuple[float, float]:
    """The sum in bits, with a bound on its error."""
    coefficients, values = (
        np.concatenate([side.floats() for side in sides]) for sides in zip(*terms, strict=True)
    )
    if values.min(initial=1) < 1e-300 or np.abs(coefficients).max(initial=0) > 1e280:
        raise TooLargeError("A number is out of the range of floats.")
    logs = np.log2(values)
    spread = float(np.abs(coefficients) @ (2 + np.abs(logs)))
    return math.fsum((coefficients * logs).tolist()), 2**-51 * spread + 1e-300
