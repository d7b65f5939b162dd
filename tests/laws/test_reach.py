"""The edge of what is a theorem: small laws that are true, that are false, and that stay open.

Each is a function whose parameters name its inputs, as fixtures do.
"""

from random import Random

import pytest

import fiberprod as fp
from fiberprod import laws
from fiberprod.laws import at_most
from fiberprod.laws.trial import Trial
from fiberprod.laws.verdict import Witness
from fiberprod.probability import indicator, reciprocal
from tests.laws.random_laws import Plain, ones
from tests.laws.test_theorems import attempt, is_derived

INPUTS = {
    "given": lambda some: lambda *conditions: [some.assume(x) for x in conditions],
    "X Y Z": lambda some: some.finset(),
    "E F": lambda some, X: some.event(X),
    "x x2": lambda some, X: some.element(X),
    "y": lambda some, Y: some.element(Y),
    "c d": lambda some: some.number(),
    "t t2": lambda some: some.weight(),
    "f g": lambda some, X: some.dist(X),
    "full": lambda some, X: some.dist(X, positive=True),
    "h": lambda some, Y: some.dist(Y),
    "n": lambda some, X: some.counts(X),
    "v w": lambda some, X: some.vector(X),
    "u u2": lambda some, X, Y: some.map(X, Y),
    "e e2": lambda some, X: some.map(X, X),
    "swap": lambda some, X: some.permutation(X),
    "same": lambda X: fp.Map.identity(X),
    "p q": lambda some, X: some.surjection(X),
    "square": lambda p, q: fp.Pullback(p, q),
    "meet": lambda e, e2: fp.Pullback(e, e2),
    "k l": lambda some, X, Y: some.kernel(X, Y),
    "step": lambda some, X: some.kernel(X, X),
    "mixed": lambda l, h: fp.Kernel.from_function(l.dom, lambda x: fp.Dist((l(x) + h) / 2)),
    "wide": lambda some, X, Y: some.kernel(X, Y * Y),
    "A": lambda X: fp.Grid({"a": X}),
    "B": lambda X: fp.Grid({"b": X}),
    "AB": lambda X: fp.Grid({"a": X, "b": X}),
    "BA": lambda X: fp.Grid({"b": X, "a": X}),
    "j": lambda some, AB: some.dist(AB),
    "j3": lambda some, X: some.dist(fp.Grid({"a": X, "b": X, "c": X})),
}


def called(function, some, known):
    wanted = function.__code__.co_varnames[: function.__code__.co_argcount]
    for name in wanted:
        if name not in known:
            (make,) = (make for names, make in INPUTS.items() if name in names.split())
            known[name] = called(make, some, known)
    return function(*(known[name] for name in wanted))


def stated(sides):
    return laws.law(lambda some: called(sides, some, {"some": some}))


def fails_on_numbers(law, cases):
    trial, random = Trial.of(law, None, "sampling", None, None), Random(0)
    return any(isinstance(trial.run(Plain(random, 0)), Witness) for _ in range(cases))


def done(*values):
    """The claim that there was no error."""
    return 1, 1


def vector(on, cell):
    return fp.Vector.from_function(on, cell)


def table(k):
    return vector(k.dom * k.cod, lambda xy: k(xy[0])[xy[1]])


TRUE = {
    "arithmetic": lambda c, d: ((1 - c) * (+c + 1), -(c**2) + d**0),
    "quotients": lambda given, c: given(c) and (2 / c * (c / 4), c / c / 2),
    "a gap divides": lambda given, c, d: given(c != d) and (done(1 / (c - d))),
    "a mass that is positive": lambda full, x: (full[x] == 0, False),
    "a number times a vector": lambda c, v: (c * v / 2, v * (c / 2)),
    "a long product": lambda c: ((c + 1) ** 12, (c * c + 2 * c + 1) ** 6),
    "one question": lambda c, d: (c == d, d == c),
    "one question at other nodes": lambda u, u2: (u == u2, u2 == u),
    "a settled question in a cell": lambda given, c, X: (
        given(c) and (vector(X, lambda x: 1 if c else 0), ones(X))
    ),
    "a case that cannot be": lambda v, w: (v * v != w * w and v == w, False),
    "a list of options": lambda some, f, g: (some.element([f, g]).total, 1),
    "a label of an event": lambda X, E, some: (ones(X).where(E)[some.element(E)], 1),
    "a sign in an event": lambda X, E, some: at_most(1, ones(X).where(E)[some.element(E)]),
    "a square": lambda v: at_most(0 * v, v * v),
    "two weights": lambda t, t2: at_most(t * t2, 1),
    "a weight and a square": lambda t2, t: at_most(t2 * t * t, t * t),
    "counts": lambda n: (n.normalize().total, 1),
    "a sum defines an input": lambda given, v, w, f: given(v == w + f) and (v - w, f),
    "contraction, turned round": lambda given, j3: (
        given(j3.is_independent("a", "b"), j3.is_independent("c", "a", given="b"))
        and (j3.is_independent("a", ("b", "c")), True)
    ),
    "a label's event in a cell": lambda some, X, E: done(
        x := some.element(E), vector(X, lambda _: ones(E)[x])
    ),
    "nothing listed": lambda X, v: (fp.Vector({}, on=X), 0 * v),
    "a support": lambda v: (v.where(v.support), v),
    "a sum's own support": lambda v, w: done((v + w) / (w + v)),
    "a part of a sum": lambda f, g: (f / (f + g), f * reciprocal(g + f)),
    "a sum inside a sum": lambda f, g, n: done(f / (f + g) / (f + g + n)),
    "an assumed support": lambda v, w: done(v / w) if v * indicator(w) == v else (1, 1),
    "a set with a label": lambda square: (bool(square), True),
    "a value to pull back": lambda e, p: (bool(fp.Pullback(e, p)), True),
    "a fact defines": lambda given, k, u: (
        given(k == fp.Kernel.from_map(u)) and (k.is_deterministic, True)
    ),
    "a variable is independent of itself": lambda given, j: (
        given(j.is_independent("a", "a")) and (j.total, 1)
    ),
    "uniform on a pullback": lambda square: (fp.Dist.uniform(square).total, 1),
    "a map into a pullback": lambda some, Y, square, p, q: (
        (m := some.map(Y, square)) >> square.fst >> p,
        m >> square.snd >> q,
    ),
    "a pullback of events": lambda E, F: (
        ones(E * F).total,
        ones(E).total * ones(F).total,
    ),
    "an event in a pair": lambda Y, F: (ones(Y * F).total, ones(Y).total * ones(F).total),
    "products of maps": lambda u, e, x, x2: ((u @ e)((x, x2)), (u(x), e(x2))),
    "equal maps": lambda swap, same: (swap >> swap.inverse == same, True),
    "a map found to be onto": lambda X, swap: done(fp.Surjection(fp.Map.from_function(X, swap, X))),
    "a given codomain": lambda u, Y: (fp.Map(u, cod=Y), u),
    "a map and a kernel": lambda e, k: (e >> k, fp.Kernel.from_map(e) >> k),
    "powers": lambda step: (step**2 >> step**0, step >> step**1),
    "a kernel at a dist": lambda k, f: (k(f), f.bind(k)),
    "equal kernels": lambda given, k, l, f: given(k.equals(l)) and (f >> k, f >> l),
    "an input on the left": lambda given, v, w: given(v == 2 * w) and (v - w, w),
    "an input on the right": lambda given, w, v: given(w * w == v) and at_most(0 * v, v),
    "deterministic": lambda given, k, Y, X: (
        given(k.is_deterministic) and (k >> fp.Kernel.copy(Y), fp.Kernel.copy(X) >> k @ k)
    ),
    "grids add by name": lambda j: (j + j.marginal("b", "a"), 2 * j),
    "grids multiply by name": lambda j, A, X: ((j.marginal("b") * ones(A)).total, ones(X).total),
    "a conditional by name": lambda j: (j.marginal("a") >> j.conditional("a"), j.marginal("b")),
    "a conditional by names": lambda j3: (
        j3.marginal("a", "b") >> j3.conditional("a", "b"),
        j3.marginal("c"),
    ),
    "long names": lambda given, some, X, Y: (
        given((jt := some.dist(fp.Grid({"up": X, "on": Y}))).is_independent("up", "on"))
        and (jt, jt.marginal("up") * jt.marginal("on"))
    ),
    "a product's mean": lambda f, v, w: (
        f.expect(lambda x: v[x], lambda x: w[x]),
        (f * v * w).total,
    ),
}

FALSE = {
    "a sum for a gap": lambda given, c, d: given(c != d) and done(1 / (c + d)),
    "an equal pair divides": lambda given, c, d: given(c == d) and done(1 / (c - d)),
    "a mass is positive": lambda f, x: (f[x] == 0, False),
    "a weight is positive": lambda t: done(1 / t),
    "counts are positive": lambda n, x: done(1 / n[x]),
    "two questions": lambda c, d: (c == d, c == -d),
    "a question at one label": lambda v, w, x: (v == w, v[x] == w[x]),
    "every second case": lambda some, c: (some.element([0, 1, 0]) * c, 0),
    "the last case": lambda some, c: (some.element([0, 0, 1]) * c, 0),
    "the first case": lambda some, c: (some.element([1, 0, 0]) * c, 0),
    "a case that can be": lambda given, v, f, w: given(v != f, v == w) and (0, 1),
    "an assumed case": lambda given, v, w: given(v == w) and (0, 1),
    "a denied equation": lambda given, v, w: given(v != w) and (v, w),
    "one branch for all cells": lambda X, f, x, x2: (
        (m := vector(X, lambda x: 1 if f[x] else 0))[x],
        m[x2],
    ),
    "an empty cell hides the rest": lambda v, c, d: (
        vector((0 * v).support, lambda x: 1).total + c,
        d,
    ),
    "a divisor in an empty cell": lambda v, x: done(
        vector(v.support, lambda x: 1 / v[x]), 1 / v[x]
    ),
    "a number is positive": lambda c: at_most(0, c),
    "a cube is positive": lambda c: at_most(0, c**3),
    "one term is enough": lambda d, c: at_most(d * d, c * c),
    "only at one": lambda t: at_most(1 - t, t),
    "only at zero": lambda t: at_most(t, 1 - t),
    "both ends of a parabola": lambda t: at_most(t, t * t),
    "a weight's reciprocal": lambda given, t: given(t) and at_most(1 / t, 1),
    "vectors are ordered": lambda f, g: at_most(f, g),
    "order across sets": lambda E, f: at_most(0 * ones(E), f),
    "order across grids": lambda AB, BA: at_most(0 * ones(AB), ones(BA)),
    "a signed sum covers a term": lambda v, w: done(v / (v + w)),
    "half a signed sum covers": lambda f, w: done(f / (f + w)),
    "a term covers a sum": lambda f, g: done((f + g) / f),
    "two sums are alike": lambda f, g, n: (reciprocal(f + g), reciprocal(f + n)),
    "two totals are alike": lambda v, u, w: (
        reciprocal(v.aggregate(u)),
        reciprocal(w.aggregate(u)),
    ),
    "an event has a label": lambda E: (bool(E), True),
    "a pullback has a label": lambda meet: (bool(meet), True),
    "uniform on an event": lambda E: done(fp.Dist.uniform(E)),
    "a kernel from an event": lambda E: done(fp.Kernel.identity(E)),
    "rows on an event": lambda E, h: done(fp.Kernel.from_function(E, lambda x: h)),
    "an event maps onto a point": lambda E: done(fp.Surjection(fp.Map.terminal(E))),
    "every label is in an event": lambda E, x: done(ones(E)[x]),
    "a label of another set": lambda f, y: done(f[y]),
    "two labels are equal": lambda x, x2: (x, x2),
    "two events are equal": lambda E, F: (E, F),
    "an event is everything": lambda X, E: (X, E),
    "two sets are equal": lambda X, Y: (X, Y),
    "the first event of a pair": lambda E, Y, X: (E * Y, X * Y),
    "the second event of a pair": lambda Y, E, X: (Y * E, Y * X),
    "the first grid of a pair": lambda A, Y, B: (A * Y, B * Y),
    "the second grid of a pair": lambda Y, A, B: (Y * A, Y * B),
    "a first leg is onto": lambda same, e: done(fp.Surjection(fp.Pullback(same, e).fst)),
    "a second leg is onto": lambda e, same: done(fp.Surjection(fp.Pullback(e, same).snd)),
    "a composite is onto": lambda swap, e: done(fp.Surjection(swap >> e)),
    "a pullback of two codomains": lambda u, e: done(fp.Pullback(u, e)),
    "a lift from two domains": lambda X, e, p: done((X * X).lift(e, p)),
    "a first map combines": lambda e, same: done(fp.markov(e, same)),
    "a second map combines": lambda same, e: done(fp.markov(same, e)),
    "maps compose anyhow": lambda u, e: done(u >> e),
    "two maps are equal": lambda u, u2: (u, u2),
    "maps on other domains": lambda E, u, Y: (fp.Map.from_function(E, u, Y), u),
    "maps to other codomains": lambda E, X: (
        fp.Map.from_function(E, lambda x: x, X),
        fp.Map.identity(E),
    ),
    "any codomain": lambda u, X: done(fp.Map(u, cod=X)),
    "an inclusion is a bijection": lambda E, X: done(fp.Bijection.from_function(E, lambda x: x, X)),
    "a diagonal is a bijection": lambda X, same: done(fp.Bijection((X * X).lift(same, same))),
    "a leg is a bijection": lambda X: done(fp.Bijection((X * X).fst)),
    "a swap undoes itself": lambda swap: (swap.inverse, swap),
    "pull from anywhere": lambda E, e: done(ones(E).pull(e)),
    "aggregate from anywhere": lambda E, e: done(ones(E).aggregate(e)),
    "add across sets": lambda v, E: done(v + ones(E)),
    "add across grids": lambda A, j: done(ones(A) + j),
    "multiply across sets": lambda v, E: done(v * ones(E)),
    "multiply a grid by a set": lambda A, v: done(ones(A) * v),
    "multiply a set by a grid": lambda v, A: done(v * ones(A)),
    "vectors across sets": lambda v, E: (v.where(E), vector(E, lambda x: v[x])),
    "a vector on any set": lambda v, E: done(fp.Vector(v, on=E)),
    "an event of another set": lambda h, E: done(h.where(E)),
    "an event past the carrier": lambda E, F: done(ones(E).where(F)),
    "any total is one": lambda n: done(fp.Dist(n)),
    "a missing variable": lambda j: done(j.marginal("z")),
    "a variable twice": lambda j: done(j.marginal("a", "a")),
    "kernels compose anyhow": lambda k: done(k >> k),
    "any kernel has powers": lambda k: done(k**0),
    "a prior on another set": lambda h, k: done(h >> k),
    "a prior on another grid": lambda some, B, A: done(some.dist(B) >> fp.Kernel.identity(A)),
    "rows on any set": lambda X, h: done(fp.Kernel.from_function(X, lambda x: h, X)),
    "two kernels are equal": lambda k, l: (k.equals(l), True),
    "almost surely is surely": lambda given, k, l, f: (
        given(k.equals(l, almost_surely=f)) and (k, l)
    ),
    "almost never is surely": lambda given, k, l, full: (
        given(not k.equals(l, almost_surely=full)) and (k, l)
    ),
    "random is deterministic": lambda given, k, Y, X: (
        given(not k.is_deterministic) and (k >> fp.Kernel.copy(Y), fp.Kernel.copy(X) >> k @ k)
    ),
    "a deterministic composite": lambda given, step, k: (
        given((step >> k).is_deterministic) and (k.is_deterministic, True)
    ),
    "equal on an event": lambda given, E, v, w: (
        given(vector(E, lambda x: v[x]) == vector(E, lambda x: w[x])) and (v, w)
    ),
    "a double defines": lambda given, v, w: given(2 * v == w * w) and (v, w * w),
    "a square defines": lambda given, v, w: given(v * v == w * w) and (v, w * w),
    "a sum defines": lambda given, v, w, f: given(v + w == 2 * f) and (v, 2 * f),
    "a constant defines": lambda given, c, X, v, w, x: (
        given(c * ones(X) == 2 * v) and (c, 2 * w[x])
    ),
    "a diagonal defines": lambda given, X, step, f, x, x2: (
        given(vector(X, lambda x: step(x)[x]) == 0 * f) and (step(x)[x2], 0)
    ),
    "dependence is independence": lambda given, j: (
        given(not j.is_independent("a", "b")) and (j, j.marginal("a") * j.marginal("b"))
    ),
    "independence survives a condition": lambda given, j3: (
        given(j3.is_independent("a", "b")) and (j3.is_independent("a", "b", given="c"), True)
    ),
    "a denied equation defines": lambda given, v, w: given(v != w) and (v - w, 0 * v),
    "a constant makes the rest constant": lambda given, j: (
        given(j.is_independent("a", ("a", "b"))) and (j.is_independent("b", "b"), True)
    ),
    "an event of a grid": lambda X, A: done(ones(X).where(A)),
    "a map and a name are given": lambda j, AB: done(j.conditional(AB.coordinate("a"), "b")),
    "a dagger has every row": lambda h, k, f: done(h >> k.dagger(f)),
    "almost surely one divisor": lambda given, k, mixed, f: (
        given(mixed.equals(k, almost_surely=f)) and (reciprocal(table(mixed)), reciprocal(table(k)))
    ),
    "a margin defines": lambda given, f, step, wide, Y: (
        given((step >> (wide >> (Y * Y).snd)).is_deterministic)
        and ((f >> step >> wide).aggregate((Y * Y).fst), ones(Y))
    ),
    "all fibers have one total": lambda v, u, x, x2: (
        (r := reciprocal(v.aggregate(u).pull(u)))[x],
        r[x2],
    ),
    "a number takes text": lambda c: done(c + "1"),
    "a set is no function": lambda X: done(vector(X, 1)),
}

OPEN = [
    ("names a variable twice", lambda j: j.marginal("a", "a")),
    ("only an abstract Map", lambda e: e >> fp.Map({0: 0})),
    ("an event on a grid", lambda X, AB: ones(X * X).where(AB)),
    ("raises KeyError label by label", lambda X: vector(X, lambda x: {}[0])),
    ("compares labels of different sets", lambda x, y: x == y),
    ("label of another set", lambda f, y: f[y]),
    ("may be empty", lambda some, E: some.dist(E)),
    ("need not be; ask for `some.surjection`", lambda some, e, e2: some.lift(e, through=e2)),
    (
        "a lift between sets with conditions",
        lambda some, p, square: some.lift(p, through=square.base),
    ),
    ("into a support or an event", lambda some, Y, f: some.map(Y, f.support)),
    ("a permutation of a set", lambda some, X, Y: some.permutation(X * Y)),
    ("a permutation of a set", lambda some, E: some.permutation(E)),
    ("without an order", lambda some: some.element({1, 2})),
    ("without an order", lambda some: some.element(3)),
    ("an event on a grid", lambda some, A: some.event(A)),
    ("an event on a grid", lambda j, AB: j.where(AB)),
    ("the support of a vector on a grid", lambda j: j.support),
    ("a grid from sets with conditions", lambda X, E: fp.Grid({"a": X, "b": E})),
    ("a grid from sets with conditions", lambda A: fp.Grid({"a": A})),
    ("a variable that the grid lacks", lambda j: j.marginal("z")),
    ("give `cod`", lambda X, u: fp.Map.from_function(X, u)),
    ("give `Dist.point` its `on`", lambda x: fp.Dist.point(x)),
    ("lists the entries", lambda X: fp.Vector([1], on=X)),
    ("lists the entries", lambda X: fp.Vector({"a1": 1}, on=X)),
    ("normalizes entries that may be negative", lambda v: v.normalize()),
    (
        "carriers depend on the label",
        lambda X, step: fp.Kernel.from_function(X, lambda x: fp.Dist.uniform(step(x).support)),
    ),
    ("no function", lambda X: vector(X, 1)),
    ("computes with a float", lambda c: c * 0.5),
    ("small natural number", lambda c: c**-1),
    ("small natural number", lambda c: c**True),
    ("small natural number", lambda c: c**301),
    ("small natural number", lambda step: step**-1),
    ("small natural number", lambda step: step**13),
    ("small natural number", lambda step: step**True),
    ("over 300 terms", lambda some: sum(some.number() for _ in range(18)) ** 2),
    ("more than 12 times", lambda some: [some.element([0]) for _ in range(13)]),
    ("over 200 cases", lambda X, some: (X, some.element(range(201)))),
    ("branches label by label", lambda X, f: vector(X, lambda x: int(f[x] == 0))),
]


@pytest.mark.parametrize("name", TRUE)
def test_a_true_law_has_a_derivation(name):
    assert is_derived(stated(TRUE[name]))
    assert not fails_on_numbers(stated(TRUE[name]), 3)


@pytest.mark.parametrize("name", FALSE)
def test_a_false_law_has_none(name):
    assert "is caught" not in attempt(stated(FALSE[name])).reason
    assert fails_on_numbers(stated(FALSE[name]), 2000)


@pytest.mark.parametrize(("reason", "action"), OPEN)
def test_an_open_law_names_the_cause(reason, action):
    found = attempt(lambda some: done(called(action, some, {"some": some}))).reason
    assert reason in found.rpartition("`) ")[2]  # The line that it quotes has the reason too.


def test_an_error_names_its_innermost_line_and_the_equation_behind_it():
    def combined(e, f, g):
        return fp.markov(e, e)(f, g), 0

    reason = attempt(stated(lambda same, f, g: done(combined(same, f, g)))).reason
    assert "(`return fp.markov(e, e)(f, g), 0`) it may raise InconsistentError" in reason
    assert reason.endswith("since the rules cannot show that f(x) = g(x).")


def test_an_unproved_claim_shows_what_is_left():
    found = attempt(stated(lambda f, g: iter([(f, f), (f + g - f, f)])))
    assert found.reason == "in claim 2 the rules cannot show that f(x) = g(x)."
