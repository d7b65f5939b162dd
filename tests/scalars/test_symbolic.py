"""Rational functions, constraints and algebraic numbers, against numbers and SymPy."""

import gc
import itertools
import json
import math
import operator
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from types import MappingProxyType

import numpy as np
import pytest
import sympy
from gmpy2 import mpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod import errors
from fiberprod.scalars.symbolic import (
    Algebraic,
    BranchError,
    Constraint,
    RationalFunction,
    equal,
    parameters,
)

a, b, t = parameters("a b t")
POINT = {"a": mpq(2**63 + 1, 7), "b": mpq(-5, 2**53 + 1), "t": mpq(101, 13)}
TWO, THREE = (Algebraic.roots([-n, 0, 1])[1] for n in (2, 3))
OPERATIONS = [operator.add, operator.sub, operator.mul, operator.truediv]
quick = settings(max_examples=60, deadline=None, derandomize=True)


@st.composite
def joined(draw, parts):
    operation, (f, x), (g, y) = draw(st.sampled_from(OPERATIONS)), draw(parts), draw(parts)
    assume(y or operation is not operator.truediv)
    return operation(f, g), operation(x, y)


# Each function comes with its value at POINT, worked out on plain rationals.
valued = st.recursive(
    st.sampled_from(
        [*zip((a, b, t), POINT.values(), strict=True)]
        + [(RationalFunction.of(n), mpq(n)) for n in (0, 1, -2, 2**63)]
    ),
    joined,
    max_leaves=10,
)


@quick
@given(st.lists(valued, max_size=6))
def test_arithmetic_commutes_with_evaluation(pairs):
    assert all(f.at(POINT) == value for f, value in pairs)
    assert RationalFunction.sum([f for f, _ in pairs]).at(POINT) == sum(x for _, x in pairs)


@quick
@given(valued, valued, valued)
def test_equal_functions_are_equal_however_they_were_built(first, second, third):
    f, g, h = first[0], second[0], third[0]
    assert f * (g + h) == f * g + f * h
    assert hash(f * (g + h)) == hash(f * g + f * h)
    assert (f == g) is (first[1] == second[1])
    assert (f * g + h).specimen() == f.specimen() * g.specimen() + h.specimen()


@quick
@given(valued)
def test_every_form_leads_back(pair):
    f = pair[0]
    assert eval(repr(f)) == f or "..." in repr(f)
    assert pickle.loads(pickle.dumps(f)) == f
    assert RationalFunction.from_data(json.loads(json.dumps(f.to_data()))) == f
    assert RationalFunction.from_sympy(f.to_sympy()) == f
    assert f.constant * math.prod(p**e for p, e in f.factors) == f
    assert RationalFunction.from_sympy(f.to_sympy().diff("a")) == f.derivative("a")
    swapped = f.rename({"a": "t", "t": "a"})
    assert swapped == f.substitute({"a": t, "t": a})
    assert swapped.at(POINT, a=POINT["t"], t=POINT["a"]) == pair[1]


def test_sums_too_large_to_factor_still_cancel():
    large = t**40 - 1
    assert large.factors == ((1 - t**40, 1),)
    assert {large, (t**20 - 1) * (t**20 + 1)} == {large}
    assert (large / (t - 1)).at(t=1) == 40
    assert (large * a / (t**60 - 1) * (t**40 + t**20 + 1) / (t**20 + 1)).parameters == ("a",)
    assert large != t**40 - 2 * t - 1


@settings(quick, max_examples=10)
@given(st.lists(st.sampled_from([-3, -1, 1, 2, 2**63]), min_size=4, max_size=4), st.integers(6, 9))
def test_a_dense_sum_is_one_value_by_every_route(coefficients, n):
    def formula(a, b, t):
        w, x, y, z = coefficients
        return w * a * (x + y * a - b) ** n + z * a**2 * (1 - t) ** (4 * n)

    f, (u,) = formula(a, b, t), parameters("u")
    assert max(p.size for p in f.powers) > 40
    assert f.at(POINT) == formula(**POINT)
    expanded = sympy.expand(formula(*sympy.symbols("a b t")))
    assert sympy.expand(f.to_sympy()) == expanded
    for g in (
        RationalFunction.from_sympy(expanded),
        RationalFunction.from_data(f.to_data()),
        pickle.loads(pickle.dumps(f)),
        (f + u * (1 + u) ** 2) - u * (1 + u) ** 2,
        formula(t, u, a).rename({t: a, u: b, a: t}),
        formula(a, b + u, t * u**2).substitute(u=1, b=b - 1),
    ):
        assert (g.constant, g.powers, hash(g), str(g)) == (f.constant, f.powers, hash(f), str(f))
    assert (f * (1 - b) + f * b * t + 0 * u) / (1 - b + b * t) == f != f + a * b


def test_dense_sums_with_one_value_stay_apart():
    """They are interned by their value at (4, 3, 2)."""
    f = (1 + a + b + t) ** 5 + a**31
    assert f != f + (a - 4) * b
    assert (f + (a - 4) * b) - f == (a - 4) * b


@quick
@given(st.lists(st.sets(st.frozensets(st.integers(0, 5), max_size=2), max_size=4), max_size=2))
def test_a_sum_is_factored_as_sympy_factors_it(sums):
    xs = sympy.symbols("x:6")
    factors = (1 + sum(math.prod(xs[i] for i in term) for term in terms) for terms in sums)
    expanded = sympy.expand(math.prod(factors, start=sympy.S.One))
    found = RationalFunction.from_sympy(expanded).factors
    assert {(p.to_sympy(), e) for p, e in found} == set(sympy.factor_list(expanded, *xs)[1])


def test_deep_and_wide_sums_collapse():
    stop, rest, paths = parameters([f"s{i}" for i in range(150)]), 1, []
    for x in stop:
        paths.append(rest * x)
        rest *= 1 - x
    assert RationalFunction.sum([*paths, rest]) == 1
    total = RationalFunction.sum(stop)
    assert RationalFunction.sum([x * y for x in stop[:40] for y in stop]) == sum(stop[:40]) * total
    binomial = [math.comb(60, k) * t**k * (1 - t) ** (60 - k) for k in range(61)]
    assert RationalFunction.sum(binomial) == 1


@pytest.mark.parametrize("element", [t / (1 - a), TWO + 1])
@pytest.mark.parametrize("two", [2, mpq(2), np.int64(2), "2", RationalFunction.of(2)])
def test_numbers_mix_in_on_either_side(element, two):
    if isinstance(two, RationalFunction) and isinstance(element, Algebraic):
        two = Algebraic.of(two)
    assert two * element == element * two == element + element
    assert (two - element) + (element - two) == 0
    assert (two / element) * (element / two) == mpq(1) == element**0 == element**-1 * +element
    assert hash(element / element / 2) == hash(mpq(1, 2))
    assert mpq(1) != element != "t"
    cells = np.array([element, mpq(1, 2)], dtype=object)
    assert list(cells * element) == list(element * cells) == [element**2, element / 2]
    assert (cells * cells[::-1]).sum() == element


@pytest.mark.parametrize(
    ("f", "text", "latex"),
    [
        (1 - 4 * t, "1 - 4*t", "1 - 4 t"),
        (-a * b**2 / (2 - 2 * t), "-a*b**2/(2*(1 - t))", r"-\frac{a b^{2}}{2 \left(1 - t\right)}"),
        (a / (a + b), "a/(a + b)", r"\frac{a}{a + b}"),
        (math.prod(parameters("θ_1 mu2")), "mu2*θ_1", r"\mathrm{mu2} \theta_{1}"),
        (parameters(["$}x\\"])[0], repr("$}x\\"), r"\mathtt{\$\}x\backslash{}}"),
    ],
)
def test_printing(f, text, latex):
    assert (str(f), f"{f}", f._repr_latex_()) == (text, text, f"${latex}$")


def test_evident_signs():
    assert all(f.is_nonnegative() for f in (a / (1 + b), (a - b) ** 2, 1 + t**3, t - t))
    assert not any(f.is_nonnegative() for f in (1 - t, -a, 1 - t**3, a * b - 1))


def test_the_specimen_ignores_the_hash_seed():
    code = "from fiberprod.scalars.symbolic import *; print(parameters('t')[0].specimen())"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert mpq(run.stdout.strip()) == t.specimen()


def test_interning_is_shared_by_threads_and_lets_go():
    with ThreadPoolExecutor(4) as pool:
        built = list(pool.map(lambda _: sum(parameters("u v w")) ** 2 - 1, range(16)))
    assert len(set(built)) == 1
    factor = weakref.ref(next(iter(parameters("passing")[0].powers)))
    gc.collect()
    assert factor() is None


def test_constraints():
    either = equal(a, 0) | ((1 / b > 0) & ~equal(t, "1/2"))
    assert either.parameters == ("a", "b", "t")
    assert either.holds({"a": 0, "b": 0, "t": 0})
    assert not either.holds({"a": 1, "b": 0, "t": 0})
    assert not (~either).holds({"a": 1, "b": 0, "t": 0})
    assert (~either).holds({"a": TWO, "b": -THREE, "t": 0})
    saved = Constraint.from_data(json.loads(json.dumps(either.to_data())))
    assert {either, ~~either, saved, eval(repr(either)), pickle.loads(pickle.dumps(either))} == {
        either
    }
    assert (a <= b).rename({"a": "b", "b": "a"}) == (b <= a)
    assert (mpq(1) <= t) == (t >= 1)


def test_algebraic_numbers_across_fields():
    both = TWO + THREE
    assert both == Algebraic.roots([1, 0, -10, 0, 1])[3]
    assert {both - THREE, TWO, Algebraic.roots([-8, 0, 1])[1] / 2} == {TWO}
    assert TWO * THREE * Algebraic.roots([-6, 0, 1])[0] == -6
    assert (str(TWO * THREE), str(1 - TWO), str(both)) == (
        "sqrt(6)",
        "1 - sqrt(2)",
        "root 3 of 1 - 10*x**2 + x**4",
    )
    assert (float(TWO), int(-both), abs(-TWO)) == (math.sqrt(2), -3, TWO)
    high, higher = (Algebraic.roots([-2, *[0] * n, 1])[-1] for n in (30, 29))
    assert high < higher  # No field of lawful degree holds both.
    assert 0 < (TWO - 1) ** 200 < mpq(1, 10**76)
    saved = Algebraic.from_data(json.loads(json.dumps(both.to_data())))
    assert saved == eval(repr(both)) == pickle.loads(pickle.dumps(both)) == both.specimen()
    assert (a / (1 + b)).substitute({"a": TWO, "b": TWO}) == 2 - TWO


@quick
@given(st.lists(st.integers(-9, 9), min_size=2, max_size=6).filter(any))
def test_roots_agree_with_sympy(coefficients):
    expected = sympy.Poly(coefficients[::-1], sympy.Symbol("x")).sqf_part().real_roots()
    roots = Algebraic.roots(coefficients)
    assert [float(x) for x in roots] == pytest.approx([float(x) for x in expected])
    assert all(sum(c * x**i for i, c in enumerate(coefficients)) == 0 for x in roots)


def nested(depth):
    constraint = t > 0
    for i in range(depth):
        constraint = (constraint | (t > i)) & (a > i)


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda: 0 <= t <= 1, BranchError),
        (lambda: abs(t), BranchError),
        (lambda: float(t), BranchError),
        (lambda: int(t), BranchError),
        (lambda: t * 0.5, errors.InputTypeError),
        (lambda: t ** mpq(1, 2), errors.InputTypeError),
        (lambda: t * TWO, errors.InputTypeError),
        (lambda: TWO * t, errors.InputTypeError),
        (lambda: (t > 0) & True, errors.InputTypeError),
        (lambda: parameters(3), errors.InputTypeError),
        (lambda: RationalFunction.from_sympy(sympy.sqrt(2)), errors.InputTypeError),
        (lambda: parameters("a a"), errors.InputValueError),
        (lambda: parameters([""]), errors.InputValueError),
        (lambda: Algebraic.roots([0]), errors.InputValueError),
        (lambda: Algebraic.from_data([["-1", "0", "1"], 0, ["1"]]), errors.InputValueError),
        (
            lambda: RationalFunction.from_data(["1", [[[["1", [["t", -1]]]], 1]]]),
            errors.InputValueError,
        ),
        (lambda: Constraint.from_data(["~", ["1", []], ["1", []]]), errors.InputValueError),
        (lambda: t / (a - a), errors.ZeroMassError),
        (lambda: (TWO - TWO) ** -1, errors.ZeroMassError),
        (lambda: (a / t).at(a=0, t=0), errors.ZeroMassError),
        (lambda: (a / t).rename({"a": "b"}).at(a=1, t=1), errors.UnknownLabelError),
        (lambda: t**10**12, errors.TooLargeError),
        (lambda: (t**100_000) ** 100_000, errors.TooLargeError),
        (lambda: (10**5000 * t) ** 100_000, errors.TooLargeError),
        (lambda: (1 + t) ** 100_000 + 1, errors.TooLargeError),
        (lambda: (1 + a + b + t) ** 500 + 1, errors.TooLargeError),
        (
            lambda: sum(1 / (1 - x) for x in parameters(map(str, range(2)))) ** 999 + 1,
            errors.TooLargeError,
        ),
        (
            lambda: RationalFunction.sum([1 / (1 - x) for x in parameters(map(str, range(40)))]),
            errors.TooLargeError,
        ),
        (lambda: Algebraic.roots([1] * 1000), errors.TooLargeError),
        (lambda: nested(100), errors.TooLargeError),
    ],
)
def test_bad_input_is_refused(call, error):
    with pytest.raises(error):
        call()


def test_factors_with_long_coefficients():
    x, y = parameters("x y")
    f, g = 2**70 * x + y + 1, 2**71 * x + y + 1
    assert RationalFunction.sum([2**141 * x**2, 3 * 2**70 * x * (y + 1), (y + 1) ** 2]) == f * g


def test_every_exponent_that_arises_can_be_saved():
    (t,) = parameters("t")
    top = t**100_000
    assert RationalFunction.from_data((top + 1).to_data()) == top + 1
    for too_high in (lambda: top * t, lambda: t * (top + 1) + 1, lambda: 1 / top / t):
        with pytest.raises(fp.TooLargeError, match="exponent"):
            too_high()


def test_a_small_number_with_huge_coefficients_has_a_float():
    root = Algebraic.roots([-2, 0, 1])[1]
    assert float(1 + (root - 1) ** 1000) == 1.0
    for huge in (root**5001, RationalFunction.of(10**400)):
        with pytest.raises(fp.TooLargeError, match="float"):
            float(huge)


def test_a_long_sum_in_few_parameters():
    s, t = parameters("s t")
    even = RationalFunction.sum(
        [math.comb(60, i) * s**i * (1 - t) ** (60 - i) for i in range(0, 61, 2)]
    )
    assert 2 * even == (1 - t + s) ** 60 + (1 - t - s) ** 60


def test_nothing_public_is_mutable():
    (t,) = parameters("t")
    for value in (t / (1 + t), t >= 0, (t >= 0) | (t < 1), fp.Space(t >= 0), Algebraic.of(1)):
        for name in dir(value):
            if not name.startswith("_"):
                part = getattr(value, name)
                hash(tuple(part.items()) if type(part) is MappingProxyType else part)


@pytest.mark.parametrize(
    "call",
    [
        RationalFunction.sum,
        Algebraic.sum,
        fp.Constraint.all,
        fp.equal(0, 1).substitute,
        fp.equal(0, 1).rename,
        lambda _: Algebraic.roots({-2, 0, 1}),
        lambda _: Algebraic.roots("21"),
    ],
)
def test_a_collection_of_the_wrong_kind_is_refused(call):
    with pytest.raises(fp.FiberprodError, match=r"list|Mapping"):
        call(None)


def test_no_two_parameters_share_a_latex_form():
    pieces = ["t", "1", "_", "θ", "theta", "\\", ",", " ", "\n", "\0", "?", "{}", "U000A"]
    names = {"".join(x) for n in (1, 2, 3) for x in itertools.product(pieces, repeat=n)}
    forms = {f.to_latex() for f in parameters(names)}
    assert len(forms) == len(names)
    assert all(form.isascii() and not form.isdigit() for form in forms)


def test_sympy_symbols_that_are_no_parameters():
    A, B = sympy.symbols("A B", commutative=False)
    with pytest.raises(errors.InputTypeError, match="commute"):
        RationalFunction.from_sympy(A * B - B * A)
    for twin in sympy.Dummy("x"), sympy.Symbol("x", positive=True):
        assert RationalFunction.from_sympy(twin / (1 + twin)).parameters == ("x",)
        with pytest.raises(errors.InputValueError, match="named 'x'"):
            RationalFunction.from_sympy(sympy.Symbol("x") - twin)
