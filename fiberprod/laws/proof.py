"""A bounded proof: the law on indeterminates, in every region that its tests tell apart.

Indeterminates never refute, since not all code can take them. A run that fails, is skipped or forks
is repeated on numbers of its region, and counts only if it ends there in the same way. As a guard
against code that tells symbols from numbers, so is each shape's run without zeros.
"""

import math
from collections.abc import Callable
from contextlib import suppress

import attrs

from fiberprod.errors import TooLargeError, UndecidedError
from fiberprod.laws.choices import Generic, Trail
from fiberprod.laws.forks import Forking, Uncovered
from fiberprod.laws.regions import Range, Region, ordinal, plain_values
from fiberprod.laws.scope import Coverage
from fiberprod.laws.trial import Open, Outcome, Trial, described
from fiberprod.laws.verdict import Witness
from fiberprod.models.space.system import Point
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.oracle import consulting, formally


@attrs.define
class Proof:
    """The runs of one check. They share what is known of regions."""

    trial: Trial
    _everything: Region = attrs.Factory(Region)
    _has_held: bool = False

    def start(self, trail: Trail, limit: float) -> Forking:
        return Forking(trail, limit, self._everything)

    def run(self, walk: Forking) -> Outcome:
        outcome = self._on_symbols(walk)
        if self._needs_numbers(walk, outcome):
            outcome = self._in_region(walk, outcome)
        self._has_held |= _has_held(outcome)
        return outcome

    def _needs_numbers(self, walk: Forking, outcome: Outcome) -> bool:
        if not isinstance(outcome, Coverage):
            return True
        is_plain_face = outcome.cases and outcome.zeros and walk.region is self._everything
        return bool(walk.names) and not is_plain_face

    def _in_region(self, walk: Forking, outcome: Outcome) -> Outcome:
        skipped, point = attrs.evolve(self.trial.nothing, skipped=1), walk.region.point
        if point is None:
            # A long search is worth its time only for a witness, or for the one case a pass needs.
            is_safe = self._rules_out_a_witness(outcome)
            if is_safe and (self._has_held or not _has_held(outcome)):
                return skipped
            try:
                with formally():
                    point = walk.region.find()
            except (TooLargeError, UndecidedError) as error:
                return skipped if is_safe else Open(f"a case may fail. {described(error)}")
        return skipped if point is None else self._confirmed(walk, outcome, point)

    def _on_symbols(self, walk: Forking) -> Outcome:
        with suppress(Uncovered), consulting(walk):
            outcome = self.trial.run(walk)
        if walk.refusal is not None:
            return Open(f'it {walk.refusal}, which no proof covers; use by="enumeration".')
        return outcome

    def _confirmed(self, walk: Forking, outcome: Outcome, point: Point) -> Outcome:
        """The outcome on symbols, if numbers of the region bear it out."""
        point = {name: point[name] if name in point else ordinal(name) for name in walk.names}
        counts = [name for name in point if Range.of(name).is_whole]
        is_lawful = all(type(point[x]) is mpq and point[x].denominator == 1 for x in counts)
        # Counts in the same proportions may lie in another region.
        scale = math.lcm(*(int(point[x].denominator) for x in counts if type(point[x]) is mpq))
        point |= {x: scale * point[x] if type(point[x]) is mpq else ordinal(x) for x in counts}
        found = self._on_numbers(walk, lambda x: point[x] if x in point else ordinal(x))
        if isinstance(found, Witness):
            is_rational = all(type(value) is mpq for value in point.values())
            if is_rational or found.error is None:
                return found
            outcome = Open(f"on irrational numbers {found.failure}")
        if isinstance(outcome, Coverage) and isinstance(found, Coverage):
            if outcome.cases == found.cases:
                return outcome
            if not is_lawful and self._rules_out_a_witness(outcome):
                return attrs.evolve(self.trial.nothing, skipped=1)
        others = (self._on_numbers(walk, value) for value in plain_values())
        if witness := next((x for x in others if isinstance(x, Witness)), None):
            return witness
        return next(x for x in (outcome, found, _doubt(outcome)) if isinstance(x, Open))

    def _rules_out_a_witness(self, outcome: Outcome) -> bool:
        """A case that an operation refuses does not, since it may refuse only the symbols."""
        return _has_held(outcome) or (isinstance(outcome, Coverage) and self.trial.inputs != "any")

    def _on_numbers(self, walk: Forking, value: Callable[[str], Scalar]) -> Outcome:
        return self.trial.run(Generic(walk.inputs, math.inf, value))


def _has_held(outcome: Outcome) -> bool:
    return isinstance(outcome, Coverage) and outcome.cases > 0


def _doubt(outcome: Outcome) -> Open:
    if isinstance(outcome, Witness):
        return Open(f"on symbols {outcome.failure}, but on no numbers that were tried.")
    return Open("a case is skipped on symbols but not on numbers, or the other way round.")
