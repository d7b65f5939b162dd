"""The gate for numbers, and exact arrays at the edges of machine integers."""

import math
from decimal import Decimal

import gmpy2
import numpy as np
import pytest
import sympy
from gmpy2 import mpq, mpz
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.scalars.arrays import array
from fiberprod.scalars.gate import MAX_EXPONENT, rational
from fiberprod.scalars.logarithms import log_sum
from tests import oracle

edgy = st.builds(mpq.__mul__, oracle.signed, st.sampled_from([1, -1, mpq(1, 2**63), mpq(1, 3**50)]))


@pytest.mark.parametrize(
    ("given", "value"),
    [
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.int8(-3), -3),
        (mpz(7), 7),
        (sympy.Rational(1, 3), mpq(1, 3)),
        (Decimal("-1.50E+2"), -150),
        (" 3 / 4 ", mpq(3, 4)),
        ("+1", 1),
        ("-.5", mpq(-1, 2)),
        ("5.", 5),
        ("010", 10),
        ("1_000e-03", 1),
        ("9" * 5000, 10**5000 - 1),
    ],
    ids=lambda value: type(value).__name__,
)
def test_exact_spellings(given, value):
    assert rational(given) == value
    assert type(rational(given)) is mpq


@pytest.mark.parametrize(
    "text", ["", ".", "1 1/2", "1 2", "1e2x", "1e", "0x10", "1/0", "1/-2", "1_", "½", "nan", "1,5"]
)
def test_bad_spellings(text):
    with pytest.raises(fp.InputValueError, match="At 'a'"):
        fp.Vector({"z": 1, "a": text})


@pytest.mark.parametrize(
    "value",
    [
        0.5,
        math.nan,
        np.float32(1),
        True,
        np.True_,
        None,
        1j,
        gmpy2.mpfr(1),
        np.timedelta64(1, "ns"),
    ],
)
def test_inexact_values(value):
    with pytest.raises(fp.InputTypeError):
        fp.Vector({"a": value})


def test_the_limit_on_exponents():
    assert rational(f"1e-{MAX_EXPONENT}") == mpq(1, 10**MAX_EXPONENT)
    for value in (f"1e{MAX_EXPONENT + 1}", Decimal("1e999999999"), "1e" + "9" * 5000):
        with pytest.raises(fp.TooLargeError):
            rational(value)


@given(st.text("0123456789+-./e_ ", max_size=7))
def test_the_parser_agrees_with_decimal_or_refuses(text):
    try:
        value = rational(text)
    except fp.FiberprodError:
        return
    top, _, bottom = text.partition("/")
    assert value * int(bottom or 1) == mpq(*Decimal(top).as_integer_ratio())


@pytest.mark.parametrize("value", [-(2**63), 2**63 - 1])
def test_the_ends_of_int64(value):
    vector = fp.Vector(np.full(3, value), on=fp.FinSet("abc"))
    assert vector.total == vector.aggregate(fp.Map.terminal(vector.carrier))[()] == 3 * value


def test_unrelated_denominators_stay_apart():
    values = {n: mpq(1, gmpy2.next_prime(10**6 + 200 * n)) for n in range(3000)}
    vector, p = fp.Vector(values), fp.Map({n: n % 7 for n in values})
    assert vector._product.table.weights.bottom is not None
    assert dict(vector.aggregate(p).items()) == oracle.aggregate(values, p, range(7))
    assert vector.total == sum(values.values())


def test_logarithms_survive_cancellation_and_underflow():
    assert log_sum([(array([1, 1, -1]), array([2, 3, 6]))]) == 0
    tiny = mpq(1, 10**400)
    assert fp.Dist({0: tiny, 1: 1 - tiny}).entropy() == 0
    assert fp.Dist({0: 1, 1: 0}).kl_divergence(fp.Dist({0: 1 - tiny, 1: tiny})) == 0
    assert fp.Dist({0: 1, 1: 0}).kl_divergence(fp.Dist({0: tiny, 1: 1 - tiny}), base=10) == 400
    even, step = fp.Dist.uniform(fp.FinSet(range(2000))), mpq(1, 10**40)
    near = fp.Dist({n: (1 + (-1) ** n * step) / 2000 for n in range(2000)})
    assert near.kl_divergence(even) == pytest.approx(5e-81, rel=1e-13, abs=0)
    assert even.entropy() == pytest.approx(math.log(2000), rel=1e-14)
    assert even.entropy(base=2000) == pytest.approx(1, rel=1e-14)
    assert even.entropy(base=1 + step) == pytest.approx(math.log(2000) * 1e40, rel=1e-14)
    faint = fp.Vector([tiny, *[1] * 1999], on=even.carrier).normalize()
    assert faint.entropy() == pytest.approx(math.log(1999), rel=1e-14)
    with pytest.raises(fp.InputValueError):
        even.entropy(base=1)
