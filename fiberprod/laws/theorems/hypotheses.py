"""New symbols with what is known of them, and hypotheses that are built in by construction.

A hypothesis becomes a definition of an input, which every input that meets it satisfies. One that
has no such form is only remembered, so what is then proved holds without it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from fiberprod.laws.theorems.argument import RUNNING
from fiberprod.laws.theorems.rules import Definition, Implication, KnownSum, tidied
from fiberprod.laws.theorems.search import uncertain
from fiberprod.laws.theorems.terms import (
    ONE,
    Atom,
    Call,
    Kind,
    Monomial,
    Node,
    Polynomial,
    Symbol,
    Term,
    equal,
    flattened,
    fresh,
)
from fiberprod.rationals import mpq


def weight(letters: Sequence[str], nodes: Sequence[Node], kind: Kind) -> Atom:
    return Atom(Symbol(RUNNING.get().name(letters), kind), tuple(nodes))


def function(
    letters: Sequence[str], nodes: Sequence[Node], sort: str, kind: Kind = Kind.FUNCTION
) -> Call:
    """A new function, at some nodes."""
    argument, value = RUNNING.get(), fresh(sort)
    fact = weight(letters, [*nodes, value], kind)
    for _, given, other in fact.readings():
        argument.theory.implications.append(Implication(given, (), (other,), (fact,)))
    return Call(fact.symbol, tuple(nodes), sort)


def exists(where: Polynomial, what: Polynomial) -> None:
    """Notes that a term of one sum is nonzero wherever a term of another is."""
    for premise in where.terms:
        for conclusion in what.terms:
            RUNNING.get().imply(tidied(premise), tidied(conclusion))


def identify(left: Term, right: Term) -> None:
    """Notes that two terms are always equal. The first is rewritten to the second."""
    facts: dict[Node, Atom] = {}
    value = flattened(left, facts)
    top = facts.pop(value)
    reason = f"choice of {next(iter(facts.values()), top).symbol.name}"
    RUNNING.get().define(Definition(reason, top, equal([value], [right]), tuple(facts.values())))


def shares(atom: Atom, over: Sequence[Node], where: Polynomial = ONE) -> Polynomial:
    """A new weight that sums to one over some nodes, within a set that has a label."""
    (term,) = map(tidied, (where * Polynomial.of(atom)).sum(over).terms)
    if not (inner := term.undetermined()):
        return ONE
    freed = {node: fresh(node.sort) for node in term.summed if node not in inner}
    body = Monomial(mpq(1), tuple(inner), term.touching(inner)).renamed(freed)
    context = term.without(term.touching(inner), term.summed).renamed(freed)
    argument = RUNNING.get()
    known = KnownSum(f"{atom.symbol.name} sums to 1", body, None, tuple(context.powers))
    argument.theory.sums.append(known)
    argument.record.append(known)
    argument.imply(context, body)
    return Polynomial.of(atom)


def equate(
    nodes: Sequence[Node], left: Polynomial, right: Polynomial, where: Polynomial = ONE
) -> None:
    """Two sides agree where a formula is not zero. If one is an input, the other defines it."""
    left, right = (RUNNING.get().simplified(side, "a hypothesis") for side in (left, right))
    for side, other in (right, left), (left, right):
        atom = _input(side)
        if atom and atom.symbol not in other.symbols and set(atom.nodes) == set(nodes):
            _define(atom, other, where)
            return


def determine(x: list[Node], z: list[Node], first: Polynomial, second: Polynomial) -> None:
    """If Σ_y first(x, y) second(y, z) is a map u, then second is u(x) wherever first has mass."""
    if atom := _input(RUNNING.get().simplified(second, "a hypothesis")):
        _define(atom, equal([function("φψ", x, node.sort) for node in z], z), first)


def _input(formula: Polynomial) -> Atom | None:
    """The one weight that a formula is, at distinct nodes."""
    if len(formula.terms) != 1:
        return None
    (term,) = formula.terms
    if term.coefficient != 1 or term.summed or list(term.powers.values()) != [1]:
        return None
    (atom,) = term.powers
    return atom if not atom.symbol.is_fact and len(term.nodes) == len(atom.nodes) else None


def _define(atom: Atom, body: Polynomial, where: Polynomial) -> None:
    for guard in RUNNING.get().power(where, 0).terms:
        RUNNING.get().define(Definition("hypothesis", atom, body, uncertain(list(guard.powers))))


class Independence(NamedTuple):
    """A ⊥ B | C, for three groups of a joint's nodes."""

    a: tuple[Node, ...]
    b: tuple[Node, ...]
    given: tuple[Node, ...]


def factorize(joint: Atom, independences: Sequence[Independence]) -> None:
    """Defines a joint that meets some independences, as a product of conditionals.

    If A ⊥ B | C, then j = j(A, C) · e(B | C) · d(the rest | A, B, C) for some kernels e and d. The
    first factor comes from the narrower independences, so that they are kept where they can be.
    """

    def conditional(nodes: Sequence[Node], given: Sequence[Node]) -> Polynomial:
        return shares(weight("abcde", [*given, *nodes], joint.symbol.kind), nodes) if nodes else ONE

    formula, settled = None, set[Node]()
    for a, b, given in sorted(independences, key=lambda groups: sum(map(len, groups))):
        if len({*a, *b, *given}) < len(a + b + given):
            continue
        if len(settled.intersection(b)) > len(settled.intersection(a)):
            a, b = b, a
        if formula is None:
            margin = conditional(given, ()) * conditional(a, given)
        else:
            margin = formula.sum([node for node in joint.nodes if node not in a + given])
        settled = {*a, *b, *given}
        rest = [node for node in joint.nodes if node not in settled]
        formula = margin * conditional(b, given) * conditional(rest, given + a + b)
    if formula is not None:
        body = RUNNING.get().simplified(formula, "a hypothesis")
        RUNNING.get().define(Definition("hypothesis", joint, body))
