"""Hypergeometric draws against the exact masses, and the bounds that they rest on."""

import math

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

from fiberprod.probability import hypergeometric, urns
from fiberprod.scalars.factorials import (
    LOG_ERROR,
    factorial_ratio,
    log_factorial,
    log_rising,
    log_rising_error,
    log_self_power,
)


def draws(good, bad, taken, size):
    urn = (np.full(size, n) for n in (good, bad, taken))
    return hypergeometric(*urn, np.random.default_rng(good))


@pytest.mark.parametrize("with_floats", [True, False])
@pytest.mark.parametrize(
    "urn", [(0, 0, 0), (3, 0, 2), (1, 1, 1), (5, 9, 11), (60, 40, 50), (10**9 - 10**8, 10**8, 20)]
)
def test_draws_have_the_exact_masses(urn, with_floats, monkeypatch):
    (good, bad, taken), size = urn, 50_000 if with_floats else 1500
    if not with_floats:
        monkeypatch.setattr(urns, "_error", lambda peak: math.inf)
    seen = np.bincount(draws(good, bad, taken, size), minlength=taken + 1)
    for k, times in enumerate(seen):
        mean = size * math.comb(good, k) * math.comb(bad, taken - k) / math.comb(good + bad, taken)
        assert abs(times - mean) <= 4.5 * math.sqrt(mean) + (mean > 0)


def test_the_largest_urns():
    n = urns.MAX_BALLS // 2
    scores = (draws(n, n, n, 800) - n / 2) / math.sqrt(n / 8)
    assert (scores.mean(), scores.std()) == pytest.approx((0, 1), abs=0.12)


@given(st.lists(st.integers(0, 30) | st.integers(0, 10**5), min_size=4, max_size=4))
def test_the_mass_halves_within_one_width_of_the_mode(table):
    good, bad, taken = table[0] + table[1], table[2] + table[3], table[0] + table[2]

    def cells(k):
        return [k, good - k, taken - k, bad - taken + k]

    mode = (taken + 1) * (good + 1) // (good + bad + 2)
    width = int(urns.halving_widths(np.array(cells(mode))))
    for step, most in (1, 1), (-1, 1), (width, mpq(1, 2)), (-width, mpq(1, 2)):
        moved = cells(mode + step)
        assert min(moved) < 0 or factorial_ratio(cells(mode), moved) <= most


@given(st.integers(0, 600) | st.integers(0, 2**52 - 1))
def test_float_logarithms_keep_to_their_bound(n):
    with gmpy2.context(precision=200):
        exact = gmpy2.lgamma(n + 1)[0], n * gmpy2.log(max(n, 1))
        for rough, value in zip((log_factorial, log_self_power), exact, strict=True):
            assert abs(float(rough(np.array([n]))[0]) - value) <= LOG_ERROR * value


@given(st.integers(1, 200) | st.integers(1, 2**70), st.integers(1, 10**30), st.integers(0, 2000))
def test_rising_factorials_keep_to_their_bound(n, weight, halvings):
    a = mpq(weight, 3 * 2**halvings)
    with gmpy2.context(precision=400):
        error = log_rising(a)(n) - (gmpy2.lgamma(a + n)[0] - gmpy2.lgamma(a)[0])
    assert abs(error) <= log_rising_error(a, 1, n, 1)
