"""Exact logarithms, against the products that they are logarithms of."""

import math
import pickle

import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod import Logarithm
from fiberprod.decomposable import DecomposableModel
from tests import oracle

wholes = st.lists(st.sampled_from([2, 3, 4, 6, 35, *oracle.EDGES]), max_size=3).map(math.prod)
terms = st.lists(st.tuples(st.builds(mpq, wholes, wholes), st.integers(-3, 3)), max_size=5)


@given(terms, st.sampled_from([-1, 0, 1]), st.sampled_from([1, 60, 400]))
def test_order_is_that_of_the_products(pairs, sign, digits):
    whole = math.prod(v**c for v, c in pairs)
    mine = sum((mpq(c, 7) * Logarithm(v) for v, c in pairs), Logarithm(1))
    near = Logarithm(whole * (1 + mpq(sign, 10**digits))) / 7
    assert (near < mine, near == mine, near > mine) == (sign < 0, sign == 0, sign > 0)
    assert (mine <= 0, mine >= 0, bool(mine)) == (whole <= 1, whole >= 1, whole != 1)
    assert sign or hash(near) == hash(mine)


@pytest.mark.parametrize("start", [1, 2**31, 2**63])
def test_information_of_a_listed_product(start):
    rows = [[(start + i // 2) * (start + 3 * j) for j in range(9)] for i in range(9)]
    grid = fp.Grid(dict.fromkeys("xy", range(9)))
    apart = fp.Vector(rows, on=grid).normalize()
    assert apart.mutual_information("x", "y", exact=True) == 0 == apart.mutual_information("x", "y")
    rows[4][4] += 1
    near = fp.Vector(rows, on=grid).normalize()
    assert near.mutual_information("x", "y", exact=True) > 0 < near.mutual_information("x", "y")


def test_rationals_and_infinity_compare():
    two = Logarithm(2)
    assert mpq("0.693147180559945309417232121458") < two < "0.693147180559945309417232121459"
    assert -math.inf < -two < 0 < abs(-two) < math.inf == math.inf - two
    assert (float(two), hash(2 * two - Logarithm(4))) == (math.log(2), hash(0))
    assert Logarithm(2**100_000) == 100_000 * two != 1


@pytest.mark.parametrize(
    ("work", "error"),
    [
        (lambda: Logarithm(0), fp.InputValueError),
        (lambda: Logarithm(0.5), fp.InputTypeError),
        (lambda: Logarithm(2) < 0.7, fp.InputTypeError),
        (lambda: Logarithm(2) + 1, fp.InputTypeError),
        (lambda: Logarithm(2) * Logarithm(2), fp.InputTypeError),
        (lambda: Logarithm(2) / Logarithm(2), fp.InputTypeError),
        (lambda: Logarithm(2) / 0, fp.ZeroMassError),
        (lambda: float(10**400 * Logarithm(2)), fp.TooLargeError),
    ],
)
def test_refusals(work, error):
    with pytest.raises(error):
        work()


def test_saving_and_printing(tmp_path):
    value = Logarithm(6) / 2 - Logarithm("1/7")
    fp.save(value, tmp_path / "saved.json")
    assert fp.load(tmp_path / "saved.json") == value == pickle.loads(pickle.dumps(value))
    assert repr(value) == "<Logarithm 1/2 log 6 - log 1/7 ≈ 2.84179>"
    assert len(repr(Logarithm.of((n, 1) for n in range(2, 500)))) < 100


def test_a_gain_in_likelihood_is_mutual_information():
    counts = fp.Vector([10**12, 0, 7, 2**63], on=fp.Grid({"x": "ab", "y": "cd"}))
    apart, full = (DecomposableModel(x).fit(counts) for x in ([["x"], ["y"]], [["x", "y"]]))
    shared = counts.normalize().mutual_information("x", "y", exact=True)
    assert full.exact_log_likelihood - apart.exact_log_likelihood == counts.total * shared
