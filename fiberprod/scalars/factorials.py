"""Ratios of factorials exactly, and logarithms of factorials as floats within a derived error.

Let u = 2^−53. A float logarithm is within 4 units in the last place, which is 8u, relatively. So
n log n is within 9u. For x ≥ 64, Stirling's series

    log x! = (x + ½) log x − x + ½ log 2π + 1/(12x) − 1/(360x³) + θ/(1260x⁵),  0 < θ < 1,

is taken with θ = 1, which is off by under 1/(1680x⁷), or u/100 of its value. Its first term is
within 10u and is at most 1.35 times the value, and five additions add 5u, which makes under 20u.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache, wraps
from itertools import accumulate
from typing import Any

import gmpy2
import numpy as np

from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.integers import Array

ROUNDOFF = 2.0**-53
LOG_ERROR = 32 * ROUNDOFF  # Relative, for n < 2^52. It leaves room for a few roundings.

_STIRLING = 64
_TABLE_BITS = 20


def factorial_ratio(above: Iterable[int], below: Iterable[int]) -> mpq:
    """∏ a! / b! over pairs, at a cost that follows their differences."""
    top = bottom = mpz(1)
    for a, b in zip(above, below, strict=True):
        falling = gmpy2.comb(max(a, b), abs(a - b)) * gmpy2.fac(abs(a - b))
        if a > b:
            top *= falling
        else:
            bottom *= falling
    return mpq(top, bottom)


def _tabulated(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    """A function of natural numbers that looks small ones up."""
    table = cache(lambda bits: function(np.arange(2**bits)))

    @wraps(function)
    def lookup(n: Array) -> Array:
        bits = int(n.max(initial=0)).bit_length()
        return table(bits).take(n) if bits <= _TABLE_BITS else function(n)

    return lookup


@_tabulated
def log_self_power(n: Array) -> Array:
    """log n^n."""
    logs: Array = n * np.log(np.maximum(n, 1))
    return logs


@_tabulated
def log_factorial(n: Array) -> Array:
    """log n!."""
    x = np.maximum(n, _STIRLING).astype(float)
    series = _stirling(x, np.log(x))
    return np.where(n < _STIRLING, _small_log_factorials().take(n, mode="clip"), series)


def log_rising(start: mpq) -> Callable[[int], float]:
    """The function n ↦ log a (a + 1) … (a + n − 1) for n ≥ 1, where a is `start`."""
    a, log_a = float(start), math.log(int(start.numerator)) - math.log(int(start.denominator))
    # The first factors are summed one by one, and the series takes over where it is accurate.
    first = list(accumulate((math.log(a + n) for n in range(1, _STIRLING + 1)), initial=log_a))
    offset = first[-1] - _stirling(a + _STIRLING, math.log(a + _STIRLING))

    def function(n: int) -> float:
        if n <= len(first):
            return first[n - 1]
        return float(offset + _stirling(x := a + (n - 1), math.log(x)))

    return function


def log_rising_error(weight: mpq, cells: int, total: int, terms: int) -> float:
    """A bound on the error in Σ `log_rising`(a)(n) over `terms` counts n that add up to `total`.

    The start a is `weight` over some number of cells, from `terms` to `cells`. Let L bound the
    logarithms of a's two parts and of each factor. One value has a running sum of 66 logarithms,
    within 66 · 80 u L, and two series, each within 24u (a + n + 65) L with their arguments'
    roundings. The rest, 16u (a + n + 65) L, covers the additions here and a few of the caller's.
    """
    if (largest := weight + total + _STIRLING) > 2**150:  # The series would overflow.
        return math.inf
    log = math.log(int(largest + weight.numerator + weight.denominator * cells))
    return 2 * LOG_ERROR * log * float(weight + total + 150 * terms)


def _stirling(x: Any, log_x: Any) -> Any:
    series = 1 / (12 * x) - 1 / (360 * x**3) + 1 / (1260 * x**5)
    return (x + 0.5) * log_x - x + math.log(math.tau) / 2 + series


@cache
def _small_log_factorials() -> Array:
    """Correctly rounded."""
    with gmpy2.context(precision=53):
        return np.array([float(gmpy2.lgamma(n + 1)[0]) for n in range(_STIRLING)])
