"""The checker refuses each step that breaks one side condition, though no search proposes it."""

import pytest
from gmpy2 import mpq

from fiberprod.laws.theorems.rules import (
    Calculation,
    Collect,
    Definition,
    DropGuard,
    Facts,
    Fold,
    Implication,
    KnownSum,
    Unfold,
    tidied,
)
from fiberprod.laws.theorems.terms import EQUALS, Atom, Kind, Monomial, Node, Polynomial, Symbol

X, Z, Y = Node(-1, "X"), Node(-2, "X"), Node(-3, "Y")  # Free nodes.
I, J, K = Node(0, "X"), Node(1, "X"), Node(0, "Y")  # Summed ones.


def symbol(kind):
    made = Symbol("w", kind)
    return lambda *nodes: Atom(made, nodes)


f, g, h = (symbol(Kind.NONNEGATIVE) for _ in range(3))
p, positive = symbol(Kind.FUNCTION), symbol(Kind.POSITIVE)


def term(*factors, over=(), times=1):
    """A factor is an atom, or an atom and its exponent."""
    return Monomial(mpq(times), over, dict((x, 1) if isinstance(x, Atom) else x for x in factors))


ROW = KnownSum("", term(f(X, I), over=(I,)))
TABLE = KnownSum("", term(f(I, J), over=(I, J)))
ROW_IF = KnownSum("", ROW.body, context=(g(X),))
F_IS_G = Definition("", f(X), Polynomial.of(g(X)))
F_IS_G_IF = Definition("", f(X), Polynomial.of(g(Z)), (h(X, Z),))
G_GIVES_F = Implication((X,), (g(X),), (), (f(X),))
G_GIVES_H = Implication((X,), (g(X),), (I,), (h(X, I),))
H_GIVES_F = Implication((X, Z), (h(X, Z),), (), (f(Z),))
GUARD = f(X), 0

ALLOWED = {
    "a row": (Fold(0, ROW, {X: X, I: I}), term(f(X, I), g(X), over=(I,))),
    "a row in a sum": (Fold(0, ROW, {X: J, I: I}), term(f(J, I), g(J), over=(I, J))),
    "a row in its context": (Fold(0, ROW_IF, {X: X, I: I}), term(f(X, I), g(X), over=(I,))),
    "a square": (Unfold(0, F_IS_G, {X: Z}), term((f(Z), 2))),
    "a condition": (Unfold(0, F_IS_G_IF, {X: X, Z: Z}), term(f(X), h(X, Z))),
    "a positive weight": (DropGuard(0, positive(X), ()), term((positive(X), 0))),
    "an implied guard": (DropGuard(0, f(X), ((G_GIVES_F, {X: X}),)), term(GUARD, g(X))),
    "renamed": (Collect(0, 1, {J: I}), term(f(I), over=(I,)), term(f(J), over=(J,))),
}
REFUSED = {
    "no sum": (Fold(0, ROW, {X: X, I: Z}), term(f(X, Z))),
    "half a match": (Fold(0, ROW, {I: I}), term(f(X, I), over=(I,))),
    "another factor": (Fold(0, ROW, {X: X, I: I}), term(f(X, I), g(I), over=(I,))),
    "squares": (Fold(0, ROW, {X: X, I: I}), term((f(X, I), 2), over=(I,))),
    "a trace for a row": (Fold(0, ROW, {X: I, I: I}), term(f(I, I), over=(I,))),
    "a trace for a table": (Fold(0, TABLE, {I: I, J: I}), term(f(I, I), over=(I,))),
    "no context": (Fold(0, ROW_IF, {X: X, I: I}), term(f(X, I), g(Z), over=(I,))),
    "another set": (Fold(0, ROW, {X: X, I: K}), term(f(X, K), over=(K,))),
    "a divisor": (Unfold(0, F_IS_G, {X: X}), term((f(X), -1))),
    "a guard": (Unfold(0, F_IS_G, {X: X}), term(GUARD)),
    "no such factor": (Unfold(0, F_IS_G, {X: X}), term(g(X))),
    "no condition": (Unfold(0, F_IS_G_IF, {X: X, Z: Z}), term(f(X), h(Z, X))),
    "a node that only exists": (
        Unfold(0, F_IS_G_IF, {X: X, Z: J}, ((G_GIVES_H, {X: X}),)),
        term(f(X), g(X)),
    ),
    "false evidence": (Unfold(0, F_IS_G, {X: X}, ((G_GIVES_F, {X: X}),)), term(f(X))),
    "a factor": (DropGuard(0, f(X), ((G_GIVES_F, {X: X}),)), term(f(X), g(X))),
    "no evidence": (DropGuard(0, f(X), ()), term(GUARD, g(X))),
    "no premise": (DropGuard(0, f(X), ((G_GIVES_F, {X: X}),)), term(GUARD, g(Z))),
    "a false step on the way": (
        DropGuard(0, f(X), ((G_GIVES_F, {X: X}), (G_GIVES_F, {X: Z}))),
        term(GUARD, g(X)),
    ),
    "evidence from elsewhere": (DropGuard(0, f(X), ((G_GIVES_F, {X: Z}),)), term(GUARD, g(Z))),
    "some node for this one": (
        DropGuard(0, f(J), ((G_GIVES_H, {X: X}), (H_GIVES_F, {X: X, Z: J}))),
        term((f(J), 0), g(X), over=(J,)),
    ),
    "a chosen witness": (
        DropGuard(0, h(X, Z), ((G_GIVES_H, {X: X, I: Z}),)),
        term((h(X, Z), 0), g(X)),
    ),
    "a term and itself": (Collect(0, 0, {}), term(f(X))),
    "backwards": (Collect(1, 0, {}), term(f(X)), term(f(X))),
    "free nodes": (Collect(0, 1, {Z: X}), term(f(X)), term(f(Z))),
    "two sizes": (Collect(0, 1, {K: I}), term(over=(I,)), term(over=(K,))),
    "a size and its square": (Collect(0, 1, {I: I, J: I}), term(over=(I,)), term(over=(I, J))),
}


@pytest.mark.parametrize("name", [*ALLOWED, *REFUSED])
def test_a_step_holds_just_if_its_side_conditions_do(name):
    step, *terms = (ALLOWED | REFUSED)[name]
    assert step.holds(tuple(terms)) == (name in ALLOWED)


@pytest.mark.parametrize(
    "end", [term(f(I), over=(I,), times=2), term(f(I), over=(I, J)), term(g(I), over=(I,))]
)
def test_a_calculation_must_reach_its_end(end):
    start = Polynomial((term(f(I), over=(I,)),))
    assert Calculation(start, (), start).is_valid()
    assert not Calculation(start, (), Polynomial((end,))).is_valid()


def test_a_refused_step_spoils_a_calculation():
    start = Polynomial.of(f(X)) - Polynomial.of(g(X))
    assert not Calculation(start, (Collect(0, 1, {}),), Polynomial(())).is_valid()


def test_substitution_drops_an_equation_only_with_its_sum():
    free, summed = Atom(EQUALS, (Z, X)), Atom(EQUALS, (X, I))
    assert tidied(term(free, f(X))).powers == {free: 1, f(Z): 1}
    assert tidied(term(summed, f(I), over=(I,))).powers == {f(X): 1}
    assert tidied(term(summed, over=(I,))).nodes == ()
    assert tidied(term(p(X, K), over=(K,))).nodes == ()
    assert tidied(term(p(Y, X))).powers == {p(Y, X): 1}


def test_a_sum_has_no_power():
    with pytest.raises(AssertionError, match="Only a product"):
        term(f(I), over=(I,)).power(-1)


def test_facts_are_about_nodes_that_exist():
    facts = Facts([X, Y], [f(X)])
    assert facts.include([f(Z)], {Z: X})
    assert not facts.include([f(X)], {})
    assert not facts.include([], {X: Z})
    assert not facts.include([], {X: Y})


def test_what_must_exist_is_a_new_node_unless_it_is_a_known_value():
    facts = Facts([X, Z, Y, I], [p(X, Y)])
    has_value = Implication((X,), (), (K,), (p(X, K), f(K)))
    for node in X, Z, I:
        facts.conclude(has_value, {X: node})
    first, second = facts.nodes[4:]
    assert facts.atoms == {p(X, Y), f(Y), p(Z, first), f(first), p(I, second), f(second)}
    assert 0 < first.number < second.number
