"""Exact arrays in each of their forms, against lists of Python's numbers."""

from itertools import product

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.scalars import denominators
from fiberprod.scalars.arrays import add, array, concatenate
from fiberprod.scalars.integers import WORD, Integers
from tests.scalars.test_numbers import edgy

EDGES = [0, 1, 3, 2**31, 2**32, 2**53 + 1, 2**62, 2**63 - 1, 2**63, 2**200 + 1, 2**500]


def assert_holds(found, expected):
    assert found.values.tolist() == expected
    assert found.bound >= max(map(abs, expected))
    assert found.values.dtype == (np.int64 if found.bound < WORD else object)


@pytest.mark.parametrize("length", [1, 2, 70, 1100])
@pytest.mark.parametrize("slack", [1, 2**40], ids=["tight", "loose"])
def test_integers_never_wrap(length, slack):
    def integers(items):
        bound = max(map(abs, items)) * slack
        return Integers(np.array(items, np.int64 if bound < WORD else object), bound)

    for x, y, sign in product(EDGES, EDGES, (1, -1)):
        items = [0] * (length - 1) + [sign * x]
        a, b, both = integers(items), integers([y]), integers([y, y])
        assert_holds(Integers.of(items), items)
        assert_holds(a * b, [z * y for z in items])
        assert_holds(b * a, [z * y for z in items])
        assert_holds(a + b, [z + y for z in items])
        twice = integers(items * 2)
        assert_holds(twice.sum_by(np.arange(2 * length) % length, length), [2 * z for z in items])
        sums = both.contract(((), (), (1, 1, 2)), twice, ((), (), (1, 2, length)))
        assert_holds(sums, [2 * z * y for z in items])
        assert integers([sign * x] * length).total() == sign * x * length
        assert not y or a.over(b)[-1] == sign * x / y


@given(st.lists(st.tuples(edgy, edgy, st.integers(0, 3)), max_size=9))
def test_arrays_agree_with_lists(triples):
    xs, ys, keys = ([triple[n] for triple in triples] for n in range(3))
    quotients = [x / y if y else 0 for x, y in zip(xs, ys, strict=True)]
    packed = array(xs) * array(ys).inverse()
    for form in (packed, packed.settled(), packed.boxed()):
        assert list(form) == [form[n] for n in range(len(xs))] == quotients
        assert form.total() == sum(quotients)
        assert form.floats().tolist() == list(map(float, quotients))
        assert form.negative().tolist() == [x < 0 for x in quotients]
        assert form.exceeds(array(xs)).tolist() == [
            q > x for q, x in zip(quotients, xs, strict=True)
        ]
        assert list(form.inverse()) == [1 / x if x else 0 for x in quotients]
        assert list(concatenate([form, array(xs)])) == quotients + xs
        sums = [
            sum(x for x, key in zip(quotients, keys, strict=True) if key == k) for k in range(4)
        ]
        assert list(form.sum_by(np.array(keys, np.intp), 4)) == sums
        tops = [
            max([0] + [x for x, y in zip(quotients, keys, strict=True) if y == k]) for k in range(4)
        ]
        assert list(form.max_by(np.array(keys, np.intp), 4)) == tops
        assert form.has_zero == (0 in quotients)
        assert form.is_nonnegative == all(x >= 0 for x in quotients)
        assert list(form.primitive()) == quotients
        assert list(add(form, array(xs))) == [q + x for q, x in zip(quotients, xs, strict=True)]
        if quotients:
            assert form.common() == (quotients[0] if len(set(quotients)) == 1 else None)
        if sum(quotients) > 0:
            assert list(form.normalized()) == [x / sum(quotients) for x in quotients]


@pytest.mark.parametrize("size", [3, 17])
@pytest.mark.parametrize("bits", [24, 25, 26, 29, 30, 31, 62, 100])
def test_matrix_products_are_exact_on_both_sides_of_each_bound(size, bits):
    rows = [[2**bits - 1 - 2 * ((i * j) % 5) for j in range(size)] for i in range(size)]
    matrix = Integers.of(np.array([rows, rows], object))
    expected = [[sum(map(int.__mul__, a, b)) for b in zip(*rows, strict=True)] for a in rows]
    layout = (), (), (2, size, size)
    assert_holds(matrix.contract(layout, matrix, layout), 2 * sum(expected, []))  # noqa: RUF017


@pytest.mark.parametrize("spare", [0, 2**22])
@pytest.mark.parametrize("inner", [1, 2, 4])
def test_products_of_matrices_with_unrelated_denominators(inner, spare, monkeypatch):
    monkeypatch.setattr(denominators, "_SPARE_BITS", spare)
    values = [mpq(n % 5 - 1, gmpy2.next_prime(2**40 + 99 * n)) for n in range(3 * inner)]
    wide, tall = ((), (), (1, 3, inner)), ((), (), (1, inner, 3))
    apart = array([x.numerator for x in values]) * array([x.denominator for x in values]).inverse()
    forms = array(values), apart, apart.boxed()
    sums = (np.reshape(values, (3, inner)) @ np.reshape(values, (inner, 3))).ravel().tolist()
    assert all(list(a.contract(wide, b, tall)) == sums for a in forms for b in forms)


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_large_kernel_whose_rows_have_their_own_denominators(is_turned):
    counts = np.random.default_rng(0).integers(0, 99, (70, 70)).astype(object)
    rows = counts * mpq(1) / counts.sum(1, keepdims=True)
    shares = [mpq(n, 7 + n % 3) for n in range(70)]
    kernel = array(counts.ravel().tolist()) * array(counts.sum(1).repeat(70).tolist()).inverse()
    if is_turned:
        found = kernel.contract(
            ((70, 70), (1, 0), (1, 70, 70)), array(shares), ((), (), (1, 70, 1))
        )
    else:
        found = array(shares).contract(((), (), (1, 1, 70)), kernel, ((), (), (1, 70, 70)))
    assert list(found) == (shares @ rows).tolist()


def test_formulas_beside_rationals():
    (t,) = fp.parameters("t")
    formulas, numbers = array([t, 0, 1 - t]), array([1, mpq(1, 2), 0])
    assert list(add(formulas, numbers)) == list(add(numbers, formulas)) == [t + 1, mpq(1, 2), 1 - t]
    assert list(concatenate([numbers, formulas])) == [*numbers, *formulas]
    assert list(formulas * array([1, 0, 0])) == [t, 0, 0]
    assert formulas.has_zero
    assert not array([t, 1]).has_zero
    assert (array([t, t]).common(), formulas.common()) == (t, None)
