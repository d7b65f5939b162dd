"""Sums Σ c · log v of exact numbers, as accurate floats.

Such a sum can cancel, and v can be far outside the range of a float. So each attempt comes with a
bound on its error, and the precision doubles until that bound is small beside the result.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import gmpy2
import numpy as np
from gmpy2 import mpq

from fiberprod.errors import TooLargeError, UndecidedError
from fiberprod.scalars.arrays import ZERO, Packed, Scalars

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
            bits, error = _in_floats(terms)
            if error <= 2**-44 * abs(bits):
                with gmpy2.context(precision=128):
                    return float(bits * gmpy2.log(2) / _log(base))
    if not is_rational:
        raise UndecidedError("This sum of logarithms needs rational entries to be accurate.")
    gathered: defaultdict[mpq, mpq] = defaultdict(lambda: ZERO)
    for coefficients, values in terms:
        for coefficient, value in zip(coefficients, values, strict=True):
            gathered[value] += coefficient
    precision = 128
    while True:
        with gmpy2.context(precision=precision):
            logs = [(c, gmpy2.log(value)) for value, c in gathered.items() if c and value != 1]
            total = gmpy2.fsum([c * log for c, log in logs])
            spread = gmpy2.fsum([abs(c) * (1 + abs(log)) for c, log in logs])
            slack = gmpy2.mul_2exp(spread, 4) / gmpy2.exp2(precision)
            if slack <= abs(total) / 2**64:
                return float(total / _log(base))
            if (abs(total) + slack) / _log(base) < gmpy2.exp2(-1100):  # Below every float.
                return 0.0
        precision *= 2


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
