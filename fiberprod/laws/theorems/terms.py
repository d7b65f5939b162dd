"""Sums of products over sets of unknown size.

A *node* is a variable that ranges over an inhabited base set, its *sort*. An *atom* is a weight at
some nodes, such as m(k), or a *fact* that is 0 or 1, such as [p(i) = k] or [i = j]. A *monomial* is

    c · Σ over some nodes of a product of powers of atoms,

and a *polynomial* is a sum of monomials. **Every power of zero is zero.** So w⁻¹ is the guarded
reciprocal, w⁰ is the guard [w ≠ 0], and exponents always add.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property
from itertools import chain, count
from typing import Any, NamedTuple

import attrs

from fiberprod.rationals import mpq

_FREE_NUMBERS = count(-1, -1)


class Node(NamedTuple):
    """Free nodes have negative numbers. Summed ones count from 0 in each monomial."""

    number: int
    sort: str


def fresh(sort: str) -> Node:
    return Node(next(_FREE_NUMBERS), sort)


class Kind(Enum):
    """What is known of a symbol's values. A function's last node is its value."""

    EQUALITY = auto()
    FUNCTION = auto()
    BIJECTION = auto()
    SIGNED = auto()
    NONNEGATIVE = auto()
    POSITIVE = auto()


@attrs.frozen(eq=False)
class Symbol:
    name: str
    kind: Kind
    is_function: bool = attrs.field(init=False)
    is_fact: bool = attrs.field(init=False)

    @is_function.default
    def _is_function(self) -> bool:
        return self.kind in (Kind.FUNCTION, Kind.BIJECTION)

    @is_fact.default
    def _is_fact(self) -> bool:
        return self.is_function or self.kind is Kind.EQUALITY


EQUALS = Symbol("=", Kind.EQUALITY)
Match = Mapping[Node, Node]


class Atom(NamedTuple):
    symbol: Symbol
    nodes: tuple[Node, ...]

    def renamed(self, match: Match) -> Atom:
        nodes = [match.get(node, node) for node in self.nodes]
        return Atom(self.symbol, tuple(sorted(nodes) if self.symbol is EQUALS else nodes))

    def readings(self) -> list[tuple[tuple[Any, ...], tuple[Node, ...], Node]]:
        """Each way in which some nodes determine another: a key, those nodes, and that one."""
        if not self.symbol.is_function:
            return []
        forwards = ((self.symbol, 1, self.nodes[:-1]), self.nodes[:-1], self.nodes[-1])
        if self.symbol.kind is Kind.FUNCTION:
            return [forwards]
        return [forwards, ((self.symbol, -1, self.nodes[1:]), self.nodes[1:], self.nodes[0])]


def multiplied(factors: Iterable[tuple[Atom, int]]) -> dict[Atom, int]:
    """Exponents add. A fact is its own square, and [i = i] is 1."""
    powers: dict[Atom, int] = {}
    for atom, exponent in factors:
        if not atom.symbol.is_fact:
            powers[atom] = powers.get(atom, 0) + exponent
        elif atom.symbol is not EQUALS or atom.nodes[0] != atom.nodes[1]:
            powers[atom] = 1
    return powers


@attrs.frozen(eq=False)
class Monomial:
    coefficient: mpq
    summed: tuple[Node, ...]
    powers: dict[Atom, int]

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(chain(*(atom.nodes for atom in self.powers), self.summed)))

    @property
    def free(self) -> list[Node]:
        return [node for node in self.nodes if node.number < 0]

    @property
    def next_number(self) -> int:
        return 1 + max((node.number for node in self.summed), default=-1)

    @property
    def is_nonnegative(self) -> bool:
        """Whether each term of the sum is evidently at least 0."""
        signed = (n for atom, n in self.powers.items() if atom.symbol.kind is Kind.SIGNED)
        return self.coefficient > 0 and all(exponent % 2 == 0 for exponent in signed)

    def renamed(self, match: Match) -> Monomial:
        factors = ((atom.renamed(match), n) for atom, n in self.powers.items())
        summed = tuple([match.get(node, node) for node in self.summed])
        return Monomial(self.coefficient, summed, multiplied(factors))

    def times(self, other: Monomial, match: Match | None = None) -> Monomial:
        """The product. A match puts free nodes of the other at nodes of this one, under its sum."""
        start = self.next_number
        apart = {node: Node(start + n, node.sort) for n, node in enumerate(other.summed)}
        other = other.renamed({**(match or {}), **apart})
        powers = multiplied(chain(self.powers.items(), other.powers.items()))
        return Monomial(self.coefficient * other.coefficient, self.summed + other.summed, powers)

    def sum(self, nodes: Sequence[Node]) -> Monomial:
        start = self.next_number
        bound = {node: Node(start + n, node.sort) for n, node in enumerate(nodes)}
        return attrs.evolve(self.renamed(bound), summed=(*self.summed, *bound.values()))

    def without(self, atoms: Iterable[Atom], nodes: Iterable[Node] = ()) -> Monomial:
        atoms, nodes = set(atoms), set(nodes)
        powers = {atom: n for atom, n in self.powers.items() if atom not in atoms}
        return Monomial(self.coefficient, tuple([x for x in self.summed if x not in nodes]), powers)

    def touching(self, nodes: Iterable[Node]) -> dict[Atom, int]:
        nodes = set(nodes)
        return {atom: n for atom, n in self.powers.items() if not nodes.isdisjoint(atom.nodes)}

    def undetermined(self) -> list[Node]:
        """The summed nodes that are no function of the free ones: those that are truly summed."""
        readings = [reading for atom in self.powers for reading in atom.readings()]
        left = set(self.summed)
        while found := {y for _, given, y in readings if y in left and left.isdisjoint(given)}:
            left -= found
        return [node for node in self.summed if node in left]

    def power(self, exponent: int) -> Monomial:
        """Of a sum with at most one nonzero term, so that a power goes factor by factor."""
        if self.undetermined():
            raise AssertionError("Only a product can be raised to a power factor by factor.")
        powers = multiplied((atom, n * exponent) for atom, n in self.powers.items())
        return Monomial(self.coefficient**exponent, self.summed, powers)


@attrs.frozen(eq=False)
class Polynomial:
    terms: tuple[Monomial, ...]

    @staticmethod
    def constant(value: Any) -> Polynomial:
        return Polynomial((Monomial(mpq(value), (), {}),) if value else ())

    @staticmethod
    def of(*atoms: Atom) -> Polynomial:
        return Polynomial((Monomial(mpq(1), (), multiplied((atom, 1) for atom in atoms)),))

    @property
    def free(self) -> list[Node]:
        return list(dict.fromkeys(node for term in self.terms for node in term.free))

    @property
    def symbols(self) -> set[Symbol]:
        return {atom.symbol for term in self.terms for atom in term.powers}

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial(self.terms + other.terms)

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other * Polynomial.constant(-1)

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial(tuple([a.times(b) for a in self.terms for b in other.terms]))

    def sum(self, nodes: Sequence[Node]) -> Polynomial:
        return Polynomial(tuple([term.sum(nodes) for term in self.terms]))

    def renamed(self, match: Match) -> Polynomial:
        return Polynomial(tuple([term.renamed(match) for term in self.terms]))

    def at(self, values: Mapping[Node, Term]) -> Polynomial:
        """With terms in place of free nodes: F(p(i)) is Σ_k [p(i) = k] F(k)."""
        facts: dict[Node, Atom] = {}
        match = {node: flattened(term, facts) for node, term in values.items()}
        return (Polynomial.of(*facts.values()) * self.renamed(match)).sum(list(facts))


ZERO, ONE = Polynomial.constant(0), Polynomial.constant(1)


class Call(NamedTuple):
    """The value of a function, or of a bijection's inverse."""

    symbol: Symbol
    arguments: tuple[Any, ...]
    sort: str
    is_inverse: bool = False


Term = Node | Call


def flattened(term: Term, facts: dict[Node, Atom]) -> Node:
    """A node for the term's value. Each new node is added to `facts`, with what defines it."""
    if isinstance(term, Node):
        return term
    arguments = [flattened(argument, facts) for argument in term.arguments]
    value = fresh(term.sort)
    facts[value] = Atom(
        term.symbol, (value, *arguments) if term.is_inverse else (*arguments, value)
    )
    return value


def substituted(term: Term, values: Mapping[Node, Term]) -> Term:
    if isinstance(term, Node):
        return values.get(term, term)
    return term._replace(arguments=tuple([substituted(x, values) for x in term.arguments]))


def equal(left: Iterable[Term], right: Iterable[Term]) -> Polynomial:
    """The fact that two lists of terms are equal."""
    product = ONE
    for s, t in zip(left, right, strict=True):
        x, y = fresh(s.sort), fresh(t.sort)
        product *= Polynomial.of(Atom(EQUALS, (x, y))).at({x: s, y: t})
    return product


def variables(term: Term) -> set[Node]:
    return {term} if isinstance(term, Node) else set().union(*map(variables, term.arguments))
