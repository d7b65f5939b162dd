"""The search for steps. One backtracking matcher serves every rule.

No match is trusted: a wrong one makes a step that the checker in `rules` refuses.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn

import attrs

from fiberprod.laws.theorems.rules import (
    Calculation,
    Collect,
    Definition,
    DropGuard,
    Evidence,
    Facts,
    Fold,
    Implication,
    KnownSum,
    Rewrite,
    Substitute,
    Terms,
    Unfold,
    beside,
    merged,
    pruned,
)
from fiberprod.laws.theorems.terms import Atom, Kind, Match, Monomial, Node, Polynomial
from fiberprod.laws.theorems.watch import unwatched

MAX_STEPS = 2_000  # In one calculation.
MAX_ATOMS = 200  # In one monomial, or among its consequences.
MAX_TRIES = 2_000_000  # Of the matcher, in one run.
_ROUNDS = 3


@attrs.define
class Theory:
    """What is known in one run of a law, and the search for its consequences."""

    give_up: Callable[[str], NoReturn]
    sums: list[KnownSum] = attrs.Factory(list)
    definitions: list[Definition] = attrs.Factory(list)
    implications: list[Implication] = attrs.Factory(list)
    _tries: int = 0

    @unwatched()
    def simplify(self, start: Polynomial) -> Calculation:
        """Rewrites each term until no rule applies, and then collects like terms."""
        terms, steps, at = start.terms, list[Rewrite](), 0
        while at < len(terms):
            if len(steps) > MAX_STEPS or len(terms[at].powers) > MAX_ATOMS:
                self.give_up("a formula grows too long; split the law into smaller ones.")
            if step := next(self._steps(at, terms[at]), None):
                steps.append(step)
                terms = step.apply(terms)
            else:
                at += 1
        collected = self.collect(Polynomial(terms))
        return Calculation(start, (*steps, *collected.steps), collected.end)

    def collect(self, start: Polynomial) -> Calculation:
        terms, steps, at = start.terms, list[Rewrite](), 0
        while at < len(terms):
            if step := next(self._like_terms(at, terms), None):
                steps.append(step)
                terms = step.apply(terms)
            else:
                at += 1
        return Calculation(start, tuple(steps), Polynomial(terms))

    def copies(self, known: KnownSum, term: Monomial, start: Match) -> Iterator[Match]:
        """The places at which a known sum stands in a term, with nothing else under it."""
        body, facts = known.body, Facts(term.nodes, term.powers)
        fits = _fitting(body, term)
        for match in self._matches([*body.powers, *known.context], body.nodes, facts, start, fits):
            inner = {match[node] for node in body.summed}
            is_apart = inner.isdisjoint(y for x, y in match.items() if x not in body.summed)
            if is_apart and body.renamed(match).powers == term.touching(inner):
                yield match

    def _steps(self, at: int, term: Monomial) -> Iterator[Rewrite]:
        """Steps that apply, the cheapest to find first."""
        if merged(term) or pruned(term):
            yield Substitute(at)
        yield from self._unfoldings(at, term, is_hypothetical=False)
        symbols = {atom.symbol for atom in term.powers}
        for known in self.sums if term.summed else ():
            if symbols.issuperset(atom.symbol for atom in known.body.powers):
                for start in _places(known, term):
                    yield from (Fold(at, known, x) for x in self.copies(known, term, start))
        for guard, exponent in term.powers.items():
            if exponent == 0:
                in_place = {node: node for node in guard.nodes}
                for evidence, _ in self._consequences(beside(term, guard), [guard], in_place):
                    yield DropGuard(at, guard, evidence)
        yield from self._unfoldings(at, term, is_hypothetical=True)

    def _unfoldings(self, at: int, term: Monomial, is_hypothetical: bool) -> Iterator[Unfold]:
        """A hypothetical definition has weights in its condition, which may take a long search."""
        for definition in self.definitions:
            pattern, condition = definition.atom, definition.condition
            if is_hypothetical == all(atom.symbol.is_fact for atom in condition):
                continue
            for atom, exponent in term.powers.items():
                if atom.symbol is not pattern.symbol or exponent < 1:
                    continue
                if (start := _extended({}, pattern, atom, _anywhere)) is None:
                    continue
                rounds, facts = _ROUNDS if is_hypothetical else 0, beside(term, atom)
                for evidence, match in self._consequences(facts, condition, start, rounds):
                    if all(match.get(node) in term.nodes for node in definition.body.free):
                        yield Unfold(at, definition, match, evidence)

    def _like_terms(self, at: int, terms: Terms) -> Iterator[Collect]:
        term = terms[at]
        for later in range(at + 1, len(terms)):
            other = terms[later]
            if len(other.summed) == len(term.summed) and _outline(other) == _outline(term):
                facts, fixed = Facts(term.nodes, term.powers), {x: x for x in other.free}
                fits = _fitting(other, term)
                for match in self._matches(list(other.powers), other.summed, facts, fixed, fits):
                    if other.renamed(match).powers == term.powers:
                        yield Collect(at, later, match)

    def _consequences(
        self, facts: Facts, goal: Sequence[Atom], start: Match, rounds: int = _ROUNDS
    ) -> Iterator[tuple[Evidence, Match]]:
        """Adds what must exist, round by round, and looks for the goal among it (the chase)."""
        goal = uncertain(goal)
        evidence: list[tuple[Implication, Match]] = []
        yield from (((), match) for match in self._matches(goal, (), facts, start))
        useful = self._leading_to(goal) if rounds else []
        for _ in range(rounds):
            known = len(evidence)
            for rule in useful:
                before = len(evidence)
                for match in list(self._matches(rule.premise, rule.nodes, facts, {})):
                    if len(facts.atoms) > MAX_ATOMS:
                        break
                    met = self._matches(rule.conclusion, rule.others, facts, match)
                    if next(met, None) is None:
                        facts.conclude(rule, match)
                        evidence.append((rule, match))
                if len(evidence) > before:
                    yield from ((tuple(evidence), x) for x in self._matches(goal, (), facts, start))
            if len(evidence) == known:
                return

    def _leading_to(self, goal: Sequence[Atom]) -> list[Implication]:
        """The implications that can bear on a goal. Those that make no new node come first."""
        wanted, size = {atom.symbol for atom in goal}, -1
        useful: list[Implication] = []
        while size < len(wanted):
            size = len(wanted)
            useful = [
                rule
                for rule in self.implications
                if not rule.conclusion or any(atom.symbol in wanted for atom in rule.conclusion)
            ]
            wanted.update(atom.symbol for rule in useful for atom in rule.premise)
        return sorted(useful, key=lambda rule: (bool(rule.others), not rule.premise))

    def _matches(
        self,
        atoms: Sequence[Atom],
        nodes: Sequence[Node],
        facts: Facts,
        match: Match,
        fits: Callable[[Node, Node, Match], bool] | None = None,
    ) -> Iterator[Match]:
        """Each way to extend a match so that the atoms are among the facts, and the nodes exist."""
        fits = fits or _anywhere
        if atoms:
            atom = max(atoms, key=lambda atom: sum(node in match for node in atom.nodes))
            rest, candidates = [x for x in atoms if x is not atom], facts.by_symbol[atom.symbol]
            self._tries += 1 + len(candidates)
            if self._tries > MAX_TRIES:
                self.give_up("the search takes too long; split the law into smaller ones.")
            for candidate in candidates:
                if (longer := _extended(match, atom, candidate, fits)) is not None:
                    yield from self._matches(rest, nodes, facts, longer, fits)
        elif loose := [node for node in nodes if node not in match]:
            for node in facts.nodes:
                if node.sort == loose[0].sort and fits(loose[0], node, match):
                    yield from self._matches((), loose, facts, {**match, loose[0]: node}, fits)
        else:
            yield match


def uncertain(atoms: Sequence[Atom]) -> tuple[Atom, ...]:
    """The atoms that may be zero."""
    return tuple([atom for atom in atoms if atom.symbol.kind is not Kind.POSITIVE])


def _extended(
    match: Match, pattern: Atom, atom: Atom, fits: Callable[[Node, Node, Match], bool]
) -> Match | None:
    for x, y in zip(pattern.nodes, atom.nodes, strict=True):
        if x not in match and x.sort == y.sort and fits(x, y, match):
            match = {**match, x: y}
        elif match.get(x) != y:
            return None
    return match


def _anywhere(x: Node, y: Node, match: Match) -> bool:
    return True


def _fitting(pattern: Monomial, term: Monomial) -> Callable[[Node, Node, Match], bool]:
    """A summed node goes to a summed node of its own, which has the same kinds of neighbours."""
    mine, theirs = _neighbours(pattern), _neighbours(term)
    return lambda x, y, match: (
        x not in mine or (mine[x] == theirs.get(y) and y not in match.values())
    )


def _neighbours(term: Monomial) -> dict[Node, set[object]]:
    found: dict[Node, set[object]] = {node: set() for node in term.summed}
    for atom, exponent in term.powers.items():
        for place, node in enumerate(atom.nodes):
            if node in found:
                found[node].add((atom.symbol, place, exponent))
    return found


def _outline(term: Monomial) -> Counter[object]:
    """What renaming summed nodes does not change."""
    return Counter(
        (atom.symbol, exponent, tuple([x if x.number < 0 else None for x in atom.nodes]))
        for atom, exponent in term.powers.items()
    )


def _places(known: KnownSum, term: Monomial) -> Iterator[Match]:
    """A sum is folded into its name only where that cancels a power of the name."""
    if known.value is None:
        yield {}
        return
    for atom, exponent in term.powers.items():
        if atom.symbol is known.value.symbol and exponent <= 0:
            yield dict(zip(known.value.nodes, atom.nodes, strict=True))
