"""One run of a law on indeterminates, in which every test of them is a choice.

A test that the signs of coefficients do not settle *forks*: this run takes one answer, and a later
run the other. So each run is what the law does on all the numbers of one region.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from fiberprod.laws.choices import Generic, Trail
from fiberprod.laws.regions import Range, Region, indeterminate, is_indeterminate
from fiberprod.models.space.signs import FALSE, TRUE, condition, normal
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.oracle import Oracle, formally
from fiberprod.scalars.symbolic import Algebraic, Constraint, Monomial, RationalFunction

MAX_FORKS = 100  # In one run. A loop on a mass may otherwise fork without end.


class Uncovered(BaseException):
    """No finite set of runs covers the case. No `except Exception` in a law may swallow this."""


class Forking(Generic, Oracle):
    """Choices of indeterminates, and of the answers to tests of them.

    `inputs` is the trail without those answers: on numbers of `region`, it leads to the same case.
    """

    def __init__(self, trail: Trail, limit: float, everything: Region) -> None:
        super().__init__(trail, limit, indeterminate)
        self.region = everything
        self.inputs: Trail = ()
        self.refusal: str | None = None
        self._thread = threading.get_ident()
        self._may_vanish: set[str] = set()

    def pick(self, options: int, grows: bool = False) -> int:
        index = super().pick(options, grows)
        self.inputs += (index,)
        return index

    def concerns(self, value: Any) -> bool:
        return isinstance(value, RationalFunction) and any(map(is_indeterminate, value.parameters))

    def is_nonzero(self, value: RationalFunction) -> bool:
        if self._has_positive_factors(value) or not self.concerns(value):
            return True
        with formally():
            return not self._answer(_vanishing(value))

    def are_equal(self, pairs: Iterable[tuple[Scalar, Scalar]]) -> bool:
        with formally():
            unlike = [(a, b) for a, b in pairs if a != b]
            if not all(self.concerns(a) or self.concerns(b) for a, b in unlike):
                return False
            if any(isinstance(side, Algebraic) for pair in unlike for side in pair):
                self.refuse("compares a mass with an algebraic number")
            gaps = [a - b for a, b in unlike]
            if any(map(self._has_positive_factors, gaps)):
                return False
            return not gaps or self._answer(Constraint.all(map(_vanishing, gaps)))

    def has_sign(self, value: RationalFunction, relation: str) -> bool:
        if not all(map(is_indeterminate, value.parameters)):
            self.refuse("orders a mass and a parameter")
        with formally():
            if self._has_positive_factors(value):
                return condition(RationalFunction.of(value.constant), relation) == TRUE
            return self._answer(condition(value, relation))

    def holds(self, constraint: Constraint) -> bool:
        # Other parameters are free in both parts, so the part that fails is found if there is one.
        with formally():
            return self._answer(normal(constraint))

    def refuse(self, use: str) -> NoReturn:
        self.refusal = self.refusal or use
        raise Uncovered

    def _weights(self, n: int, zeros: int, values: Range) -> list[Scalar]:
        weights = super()._weights(n, zeros, values)
        if values in (Range.NONNEGATIVE, Range.COUNT):
            self._may_vanish.update(self.names[-n:])
            with formally():
                parts = self.region.split(condition(RationalFunction.sum(weights), ">"))
            self.region = parts.get(True, self.region)  # Only an empty region lacks that part.
        return weights

    def _has_positive_factors(self, value: RationalFunction) -> bool:
        """The quick test, which settles most questions."""
        if not all(p.is_positive for p in value.powers):
            return False
        return not self._may_vanish or self._may_vanish.isdisjoint(value.parameters)

    def _answer(self, test: Constraint) -> bool:
        if test in (TRUE, FALSE):
            return test == TRUE
        if threading.get_ident() != self._thread:
            self.refuse("tests a mass in another thread")
        parts = list(self.region.split(test).items())
        if len(parts) > 1 and len(self.region.conditions) >= MAX_FORKS:
            self.refuse(f"tests masses more than {MAX_FORKS} times in one case")
        answer, self.region = parts[super().pick(2) if len(parts) > 1 else 0]
        return answer


def _vanishing(value: RationalFunction) -> Constraint:
    """The condition that a function is zero, identically in any parameters of the law's own."""
    if all(map(is_indeterminate, value.parameters)):
        return condition(value, "==")
    return Constraint.any(
        Constraint.all(condition(c, "==") for c in _coefficients(p.terms))
        for p, exponent in value.powers.items()
        if exponent > 0
    )


def _coefficients(terms: Sequence[tuple[Monomial, int]]) -> list[RationalFunction]:
    """Of a polynomial in the law's own parameters."""
    found: defaultdict[Monomial, dict[Monomial, int]] = defaultdict(dict)
    for monomial, coefficient in terms:
        own = tuple(power for power in monomial if not is_indeterminate(power[0]))
        found[own][tuple(power for power in monomial if power not in own)] = coefficient
    return list(map(RationalFunction.from_terms, found.values()))
