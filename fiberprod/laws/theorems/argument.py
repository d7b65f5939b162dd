"""One run of a law on abstract values: what is known, what was shown, and which way it went.

Whatever the library validates on numbers must be proved here. An `==` that cannot be proved
*forks*: this run takes one answer and a later run the other.
"""

from __future__ import annotations

import inspect
import linecache
import traceback
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import Any, NamedTuple, NoReturn

import attrs

from fiberprod.laws.supply import Skipped
from fiberprod.laws.theorems.printing import residue
from fiberprod.laws.theorems.rules import Calculation, Definition, Fold, Implication, KnownSum
from fiberprod.laws.theorems.search import Theory, uncertain
from fiberprod.laws.theorems.terms import (
    ONE,
    ZERO,
    Atom,
    Kind,
    Monomial,
    Node,
    Polynomial,
    Symbol,
    fresh,
)
from fiberprod.rationals import mpq

MAX_FORKS = 12  # In one run.
EQUATION, DIVISOR = "an equation", "a divisor"  # The purposes of lemmas that are written out.
IMPOSSIBLE = "this case cannot arise"

RUNNING: ContextVar[Argument] = ContextVar("argument")
_LIBRARY = Path(__file__).parents[2]


class Outside(BaseException):
    """No theorem covers the law. No `except Exception` in it may swallow this."""


class Lemma(NamedTuple):
    """Something shown: one formula simplified, or two sides and their difference."""

    purpose: str
    calculations: tuple[Calculation, ...]


class Supposition(NamedTuple):
    """That two sides are equal everywhere, or that they are not."""

    answer: bool
    left: Polynomial
    right: Polynomial


class Decision(NamedTuple):
    """The answer that this run gave to: is the difference zero at all these nodes?"""

    nodes: Sequence[Node]
    difference: Polynomial
    answer: bool


@attrs.define
class Argument:
    """`context` is 1 just where the labels in use are in their sets."""

    trail: tuple[int, ...] = ()
    theory: Theory = attrs.Factory(lambda self: Theory(self.leave), takes_self=True)
    context: Polynomial = ONE
    record: list[Lemma | Definition | KnownSum | Supposition] = attrs.Factory(list)
    taken: tuple[int, ...] = ()
    branches: list[tuple[int, ...]] = attrs.Factory(list)
    obstacle: str | None = None
    claim: str | None = None  # The name of the claim whose sides are being compared.
    is_in_cell: bool = False
    fractions: list[Atom] = attrs.Factory(list)  # The inputs that are numbers from 0 to 1.
    _decisions: list[Decision] = attrs.Factory(list)
    _used: Counter[str] = attrs.Factory(Counter)

    def leave(self, reason: str) -> NoReturn:
        """Gives up, at the line that is running."""
        self.blame(
            reason, traceback.walk_stack(inspect.currentframe()) if self.claim is None else []
        )
        raise Outside

    def blame(self, reason: str, frames: Iterable[tuple[FrameType, int]]) -> None:
        """Notes the first obstacle, at the first of these lines that is not the library's."""
        for frame, line in frames:
            if not _is_library(path := Path(frame.f_code.co_filename)):
                code = linecache.getline(frame.f_code.co_filename, line).strip()
                reason = f"at line {line} of {path.name}{code and f' (`{code}`)'} {reason}"
                break
        self.obstacle = self.obstacle or reason

    def name(self, letters: Sequence[str]) -> str:
        """The first of these letters that is not in use, with primes once all are."""
        letter = min(letters, key=self._used.__getitem__)
        self._used[letter] += 1
        return letter + "′" * (self._used[letter] - 1)

    def choose(self, options: int) -> int:
        """One of some cases. The others are left to later runs."""
        self.require_whole_law("branches")
        if len(self.taken) >= MAX_FORKS:
            self.leave(f"it branches more than {MAX_FORKS} times; split it into smaller laws.")
        if len(self.taken) < len(self.trail):
            index = self.trail[len(self.taken)]
        else:
            index = 0
            self.branches += [(*self.taken, other) for other in range(options - 1, 0, -1)]
        self.taken += (index,)
        return index

    def require_whole_law(self, action: str) -> None:
        """A cell function runs once for all labels, so it cannot make a choice for each."""
        if self.is_in_cell:
            self.leave(f"it {action} label by label; write the cell as one formula.")

    @contextmanager
    def in_cell(self, membership: Polynomial) -> Iterator[None]:
        """On an empty set a cell function never runs, so its error must not reach the law."""
        before = self.context, self.is_in_cell
        self.context, self.is_in_cell = self.context * membership, True
        try:
            yield
        except (Exception, Skipped) as error:
            what = (
                "skips the case" if isinstance(error, Skipped) else f"raises {type(error).__name__}"
            )
            reason = f"it {what} label by label; write the cell as one formula."
            self.blame(reason, origin(error))
            raise Outside from None
        finally:
            self.context, self.is_in_cell = before

    # Showing.

    def simplified(self, formula: Polynomial, purpose: str) -> Polynomial:
        calculation = self.theory.simplify(formula)
        self.record.append(Lemma(purpose, (calculation,)))
        return calculation.end

    def proves(self, left: Polynomial, right: Polynomial, purpose: str) -> bool:
        sides = [self.theory.simplify(self.context * side) for side in (left, right)]
        difference = self.theory.collect(sides[0].end - sides[1].end)
        if not difference.end.terms:
            self.record.append(Lemma(purpose, (*sides, difference)))
        return not difference.end.terms

    def require(self, left: Polynomial, right: Polynomial, purpose: str) -> None:
        if not self.proves(left, right, purpose):
            self.leave(f"the rules cannot show that {purpose}; build the inputs so that it is so.")

    def is_nonzero(self, formula: Polynomial, where: Polynomial, purpose: str) -> bool:
        return self.proves(where * self.power(where * formula, 0), where, purpose)

    def is_nonnegative(self, formula: Polynomial) -> bool:
        """Term by term. What is linear in a number from 0 to 1 is tried at both ends."""
        terms = self.simplified(formula, "a sign").terms
        if all(term.is_nonnegative for term in terms):
            return True
        for t in self.fractions:
            if {term.powers[t] for term in terms if t in term.powers} == {1}:
                at_zero = tuple([term for term in terms if t not in term.powers])
                at_one = tuple([term.without([t]) for term in terms])
                return all(self.is_nonnegative(Polynomial(end)) for end in (at_zero, at_one))
        return False

    def decide(
        self,
        nodes: Sequence[Node],
        sides: tuple[Polynomial, Polynomial],
        question: str | None,
        build_in: Callable[[bool], None] = lambda answer: None,
    ) -> bool:
        """Whether two sides agree at all nodes. If this run assumes its answer, it builds it in."""
        if self.proves(*sides, self.claim or question or EQUATION):
            return True
        difference = sides[0] - sides[1]
        for earlier in self._decisions:
            if [x.sort for x in earlier.nodes] == [x.sort for x in nodes]:
                same = earlier.difference.renamed(dict(zip(earlier.nodes, nodes, strict=True)))
                if any(
                    self.proves(difference, x, "the question was settled before")
                    for x in (same, ZERO - same)
                ):
                    if not self.is_in_cell:
                        build_in(earlier.answer)
                    return earlier.answer
        if self.claim is not None:
            self.leave(f"in {self.claim} {self._unproved(*sides)}.")
        answer = not self.choose(2)
        self._decisions.append(Decision(nodes, difference, answer))
        self.record.append(Supposition(answer, *sides))
        build_in(answer)
        return answer

    def is_impossible(self) -> bool:
        """Whether what this run has denied follows from what it has assumed."""
        denied = (decision for decision in self._decisions if not decision.answer)
        return any(self.proves(x.difference, ZERO, IMPOSSIBLE) for x in denied)

    @property
    def is_abstract(self) -> bool:
        """Whether the law has asked for any abstract input."""
        return bool(self._used)

    @property
    def doubt(self) -> str | None:
        """The last equation that this run has denied, for a message."""
        for entry in reversed(self.record):
            if isinstance(entry, Supposition) and not entry.answer:
                return self._unproved(entry.left, entry.right)
        return None

    def _unproved(self, *sides: Polynomial) -> str:
        ends = [self.theory.simplify(self.context * side).end for side in sides]
        return f"the rules cannot show that {residue(*ends)}"

    # Knowing.

    def define(self, definition: Definition) -> None:
        self.theory.definitions.insert(0, definition)  # The latest knows most.
        self.record.append(definition)

    def imply(self, premise: Monomial, conclusion: Monomial, nodes: Sequence[Node] = ()) -> None:
        """Where a term of one sum is not zero, at any free nodes, a term of the other is not."""
        both = premise.without(premise.powers).times(conclusion)
        universal = tuple(dict.fromkeys([*premise.nodes, *conclusion.free, *nodes]))
        others = both.summed[len(premise.summed) :]
        rule = Implication(
            universal, uncertain(list(premise.powers)), others, uncertain(list(both.powers))
        )
        self.theory.implications.append(rule)

    def assume_support(self, smaller: Polynomial, larger: Polynomial) -> None:
        """From now on, one formula is nonzero wherever another is."""
        for premise in self.power(smaller, 0).terms:
            for conclusion in self.power(larger, 0).terms:
                self.imply(premise, conclusion)

    def power(self, formula: Polynomial, exponent: int) -> Polynomial:
        """The reciprocal (−1) or the guard (0). Each sum in the way gets a name."""
        simple = self.theory.simplify(formula)
        terms, steps = simple.end.terms, list(simple.steps)
        if len(terms) > 1:
            self.record.append(Lemma(DIVISOR, (simple,)))
            return Polynomial((Polynomial.of(self._name_of(simple.end)).terms[0].power(exponent),))
        while terms and terms[0].undetermined():
            steps.append(fold := self._naming(terms[0]))
            terms = fold.apply(terms)
        purpose = DIVISOR if exponent else "a support"
        self.record.append(Lemma(purpose, (Calculation(formula, tuple(steps), Polynomial(terms)),)))
        return Polynomial(tuple([term.power(exponent) for term in terms]))

    def _naming(self, term: Monomial) -> Fold:
        """The step that folds one connected sum. Sums that are alike share a name."""
        loose = term.undetermined()
        inner, size = {loose[0]}, 0
        while size < len(inner):
            size = len(inner)
            inner.update(x for atom in term.touching(inner) for x in atom.nodes if x in loose)
        for known in self.theory.sums:
            for match in self.theory.copies(known, term, {}) if known.value else ():
                if {match[node] for node in known.body.summed} == inner:
                    return Fold(0, known, match)
        part = Monomial(mpq(1), tuple([x for x in loose if x in inner]), term.touching(inner))
        freed = {node: node if node in inner else fresh(node.sort) for node in part.nodes}
        body, match = part.renamed(freed), {new: old for old, new in freed.items()}
        atom = self._new_name(Polynomial((body,)))
        self.theory.sums.append(known := KnownSum(f"the sum is {atom.symbol.name}", body, atom))
        self.imply(Polynomial.of(atom).terms[0], body)
        return Fold(0, known, match)

    def _name_of(self, formula: Polynomial) -> Atom:
        for definition in self.theory.definitions:
            if len(definition.body.terms) > 1 and not definition.condition:
                own, nodes = definition.atom.nodes, formula.free
                if [x.sort for x in own] == [x.sort for x in nodes]:
                    match = dict(zip(own, nodes, strict=True))
                    if self.proves(definition.body.renamed(match), formula, "two sums are alike"):
                        return definition.atom.renamed(match)
        return self._new_name(formula)

    def _new_name(self, formula: Polynomial) -> Atom:
        # A term shows that a sum is not zero only if no other term can cancel it.
        is_nonnegative = all(term.is_nonnegative for term in formula.terms)
        symbol = Symbol(self.name("STUVW"), Kind.NONNEGATIVE if is_nonnegative else Kind.SIGNED)
        atom = Atom(symbol, tuple(formula.free))
        self.define(Definition(f"definition of {symbol.name}", atom, formula))
        for term in formula.terms if is_nonnegative else ():
            self.imply(term, Polynomial.of(atom).terms[0])
        return atom


def origin(error: BaseException) -> list[tuple[FrameType, int]]:
    """The lines that an error has passed, from where it was raised."""
    return list(traceback.walk_tb(error.__traceback__))[::-1]


def _is_library(path: Path) -> bool:
    is_ours = path.is_relative_to(_LIBRARY) and path.parent.name != "catalogue"
    return is_ours or path.name in ("reprlib.py", "contextlib.py")


def leave(reason: str) -> NoReturn:
    RUNNING.get().leave(reason)


def refusing(action: str, remedy: str) -> Callable[..., Any]:
    """A method that an abstract value cannot have."""
    return lambda *arguments, **options: leave(f"it {action}; {remedy}.")
