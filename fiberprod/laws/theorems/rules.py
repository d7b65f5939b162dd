"""The five rules of rewriting, and the checker that replays them.

A step records its whole match, so `holds` tests its side conditions and `apply` rewrites, both with
no search. This module and `terms` are all of the rewriting that a theorem has to trust.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import attrs

from fiberprod.laws.theorems.terms import (
    EQUALS,
    Atom,
    Kind,
    Match,
    Monomial,
    Node,
    Polynomial,
    Symbol,
    multiplied,
)

Terms = tuple[Monomial, ...]


# What is known of the inputs. Each statement holds for all values of its free nodes.


@attrs.frozen(eq=False)
class KnownSum:
    """Where the `context` holds, `body` is the atom `value`, or 1 if there is none."""

    reason: str
    body: Monomial
    value: Atom | None = None
    context: tuple[Atom, ...] = ()


@attrs.frozen(eq=False)
class Definition:
    """Where every atom of `condition` is nonzero, `atom` is `body`."""

    reason: str
    atom: Atom
    body: Polynomial
    condition: tuple[Atom, ...] = ()


@attrs.frozen(eq=False)
class Implication:
    """For all `nodes` that make the premise nonzero, some others make the conclusion nonzero."""

    nodes: tuple[Node, ...]
    premise: tuple[Atom, ...]
    others: tuple[Node, ...]
    conclusion: tuple[Atom, ...]


Evidence = tuple[tuple[Implication, Match], ...]


class Facts:
    """Atoms that are not zero, on nodes that exist."""

    def __init__(self, nodes: Iterable[Node], atoms: Iterable[Atom]) -> None:
        self.nodes = list(nodes)
        self.atoms: set[Atom] = set()
        self.by_symbol: defaultdict[Symbol, list[Atom]] = defaultdict(list)
        self._values: dict[Any, Node] = {}
        self._next = 1 + max([0, *(node.number for node in self.nodes)])
        for atom in atoms:
            self._note(atom)

    def include(self, atoms: Iterable[Atom], match: Match) -> bool:
        is_placed = all(x.sort == y.sort and y in self.nodes for x, y in match.items())
        return is_placed and all(
            set(atom.nodes) <= match.keys()
            and (atom.symbol.kind is Kind.POSITIVE or atom.renamed(match) in self.atoms)
            for atom in atoms
        )

    def conclude(self, implication: Implication, match: Match) -> None:
        """Adds the conclusion. What must exist is a new node, unless it is a known value."""
        match = {node: match[node] for node in implication.nodes}
        readings = [reading for atom in implication.conclusion for reading in atom.readings()]
        for _ in implication.others:
            for (symbol, way, _), given, value in readings:
                key = symbol, way, tuple([match.get(node) for node in given])
                if value not in match and key in self._values:
                    match[value] = self._values[key]
        for node in implication.others:
            if node not in match:
                match[node] = Node(self._next, node.sort)
                self.nodes.append(match[node])
                self._next += 1
        for atom in implication.conclusion:
            self._note(atom.renamed(match))

    def follow(self, evidence: Evidence) -> bool:
        for implication, match in evidence:
            if not self.include(implication.premise, match):
                return False
            self.conclude(implication, match)
        return True

    def _note(self, atom: Atom) -> None:
        if atom not in self.atoms:
            self.atoms.add(atom)
            self.by_symbol[atom.symbol].append(atom)
            for key, _, value in atom.readings():
                self._values.setdefault(key, value)


def beside(term: Monomial, atom: Atom) -> Facts:
    """What holds wherever the other factors are not zero."""
    return Facts(term.nodes, (other for other in term.powers if other != atom))


# The rules. Each rewrites the term at the position `at`.


@attrs.frozen
class Substitute:
    """Merges nodes that must be equal, and drops a sum over the one value of a function."""

    at: int
    reason = "substitute"

    def holds(self, terms: Terms) -> bool:
        return True

    def apply(self, terms: Terms) -> Terms:
        return _spliced(terms, self.at, [tidied(terms[self.at])])


def tidied(term: Monomial) -> Monomial:
    while (smaller := merged(term) or pruned(term)) is not None:
        term = smaller
    return term


def merged(term: Monomial) -> Monomial | None:
    """Σ_y [x = y] F(y) is F(x), and [p(x) = y] [p(x) = z] is [p(x) = y] [y = z]."""
    values: dict[Any, Node] = {}
    for atom in term.powers:
        if atom.symbol is EQUALS:
            kept, dropped = sorted(atom.nodes)
            if dropped.number >= 0 or len(term.touching([dropped])) > 1:
                return _identified(term.without([atom]), kept, dropped)
        for key, _, value in atom.readings():
            if values.setdefault(key, value) != value:
                return _identified(term, *sorted([values[key], value]))
    return None


def _identified(term: Monomial, kept: Node, dropped: Node) -> Monomial:
    result = term.without([], [dropped]).renamed({dropped: kept})
    if dropped.number >= 0:
        return result
    return attrs.evolve(result, powers={Atom(EQUALS, (kept, dropped)): 1, **result.powers})


def pruned(term: Monomial) -> Monomial | None:
    """Σ_y [p(x) = y] is 1, if y occurs nowhere else."""
    uses = Counter(node for atom in term.powers for node in atom.nodes)
    for atom in term.powers:
        for _, _, value in atom.readings():
            if value.number >= 0 and uses[value] == 1:
                return term.without([atom], [value])
    return None


@attrs.frozen
class Fold:
    """Replaces a copy of a known sum by its value. Nothing else may touch what it sums over."""

    at: int
    known: KnownSum
    match: Match

    @property
    def reason(self) -> str:
        return self.known.reason

    def holds(self, terms: Terms) -> bool:
        term, body = terms[self.at], self.known.body
        if not set(body.nodes) <= self.match.keys():
            return False
        copy = body.renamed(self.match)
        outside = {y for x, y in self.match.items() if x not in body.summed}
        return (
            Facts(term.nodes, term.powers).include(self.known.context, self.match)
            and len(set(copy.summed)) == len(copy.summed)
            and set(copy.summed) <= set(term.summed) - outside
            and term.touching(copy.summed) == copy.powers
        )

    def apply(self, terms: Terms) -> Terms:
        copy, value = self.known.body.renamed(self.match), self.known.value
        rest = terms[self.at].without(copy.powers, copy.summed)
        if value is not None:
            rest = rest.times(Polynomial.of(value).terms[0], self.match)
        return _spliced(terms, self.at, [rest])


@attrs.frozen
class Unfold:
    """Replaces one factor by its definition, whose condition the other factors must imply."""

    at: int
    definition: Definition
    match: Match
    evidence: Evidence = ()

    @property
    def reason(self) -> str:
        return self.definition.reason

    def holds(self, terms: Terms) -> bool:
        term, atom = terms[self.at], self.definition.atom.renamed(self.match)
        facts = beside(term, atom)
        return (
            term.powers.get(atom, 0) >= 1
            and all(self.match.get(node) in term.nodes for node in self.definition.body.free)
            and facts.follow(self.evidence)
            and facts.include(self.definition.condition, self.match)
        )

    def apply(self, terms: Terms) -> Terms:
        term, atom = terms[self.at], self.definition.atom.renamed(self.match)
        rest = term.without([atom])
        if term.powers[atom] > 1:
            rest = attrs.evolve(term, powers=multiplied([*term.powers.items(), (atom, -1)]))
        parts = [rest.times(part, self.match) for part in self.definition.body.terms]
        return _spliced(terms, self.at, parts)


@attrs.frozen
class DropGuard:
    """Drops [w ≠ 0], if w is not zero wherever the other factors are not."""

    at: int
    guard: Atom
    evidence: Evidence
    reason = "the other factors imply the guard"

    def holds(self, terms: Terms) -> bool:
        facts = beside(terms[self.at], self.guard)
        return (
            terms[self.at].powers.get(self.guard) == 0
            and facts.follow(self.evidence)
            and facts.include([self.guard], {node: node for node in self.guard.nodes})
        )

    def apply(self, terms: Terms) -> Terms:
        return _spliced(terms, self.at, [terms[self.at].without([self.guard])])


@attrs.frozen
class Collect:
    """Adds a later term to one that differs from it only in the names of summed nodes."""

    at: int
    later: int
    match: Match
    reason = "collect like terms"

    def holds(self, terms: Terms) -> bool:
        term, other = terms[self.at], terms[self.later]
        renaming = {node: self.match[node] for node in other.summed}
        return (
            self.at < self.later
            and all(x.sort == y.sort for x, y in renaming.items())
            and sorted(renaming.values()) == sorted(term.summed)
            and other.renamed(renaming).powers == term.powers
        )

    def apply(self, terms: Terms) -> Terms:
        total = terms[self.at].coefficient + terms[self.later].coefficient
        together = [attrs.evolve(terms[self.at], coefficient=total)] if total else []
        return _spliced(_spliced(terms, self.later, []), self.at, together)


Rewrite = Substitute | Fold | Unfold | DropGuard | Collect


def _spliced(terms: Terms, at: int, new: Sequence[Monomial]) -> Terms:
    return (*terms[:at], *new, *terms[at + 1 :])


@attrs.frozen(eq=False)
class Calculation:
    """A chain of equalities."""

    start: Polynomial
    steps: tuple[Rewrite, ...]
    end: Polynomial

    def is_valid(self) -> bool:
        """The checker: whether each step is allowed, and together they lead to the end."""
        terms = self.start.terms
        for step in self.steps:
            if not step.holds(terms):
                return False
            terms = step.apply(terms)
        return list(map(_content, terms)) == list(map(_content, self.end.terms))


def _content(term: Monomial) -> tuple[object, ...]:
    return term.coefficient, term.summed, term.powers
