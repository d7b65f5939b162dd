"""Sums Σ c · log v of exact numbers, as accurate floats.

Such a sum can cancel, and v can be far outside the range of a float. So each attempt comes with a
bound on its error, and the precision doubles until that bound is small beside the result.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeAlias

import gmpy2
import numpy as np

from fiberprod.errors import InputValueError, TooLargeError, UndecidedError
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import Packed, Scalars
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.oracle import formally

Exponents: TypeAlias = dict[Scalar, Scalar]

MAX_PRECISION = 2**12  # Bits before the point, in a term of a logarithm.
_MANY = 50  # With fewer terms than this, high precision costs nothing that shows.


def log_sum(terms: Sequence[tuple[Scalars, Scalars]], base: mpq | None = None) -> float:
    """Σ c · log v over pairs of arrays (c, v) with v > 0, to at least 13 digits.

    >>> from fiberprod.scalars.arrays import array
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
    pairs = (pair for c, v in terms for pair in zip(v, c, strict=True))
    return accurate_log(gathered(pairs), {}, base)


def accurate_log(powers: Exponents, gammas: Exponents, base: mpq | None = None) -> float:
    """The logarithm of ∏ v^e · ∏ Γ(x)^e, as accurate as a float however much its terms cancel."""
    places = 128
    with gmpy2.context(precision=128):  # The caller's may round coarsely, or trap.
        while abs(value := rough_log(powers, gammas, places)) < gmpy2.exp2(64 - places):
            if gmpy2.exp2(65 - places) / _log(base) < gmpy2.exp2(-1100):  # Below every float.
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
    exponents: Counter[Scalar] = Counter()
    listed = list(pairs)
    with formally():  # The product is the same whether or not equal bases are gathered.
        for base, exponent in listed:
            exponents[base] += exponent
        return {base: exponent for base, exponent in exponents.items() if exponent}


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
