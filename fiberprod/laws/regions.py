"""The regions into which a law's tests cut the values of its indeterminates.

A region is a conjunction of sign conditions. A test splits it into the part where the test holds
and the part where it fails, and a part is dropped only if it is shown to have no point. So the
regions at the end of all runs cover every point.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, cached_property
from random import Random

import attrs

from fiberprod.errors import TooLargeError, UndecidedError
from fiberprod.models.space import Space, time_limit
from fiberprod.models.space.signs import FALSE, TRUE, Facts, normal
from fiberprod.models.space.system import Point
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import (
    Comparison,
    Constraint,
    RationalFunction,
    parameters,
    parts_of,
)

INDETERMINATE = "τ·"  # The start of an indeterminate's name, which no user's parameter has.

# A part that takes longer to settle is run as if it had points, and settled only if that run fails.
_GLANCE_SECONDS = 0.2


class Range(Enum):
    """The values that an indeterminate stands for. Its name ends in the letter."""

    POSITIVE = "p"
    NONNEGATIVE = "z"
    POSITIVE_COUNT = "n"
    COUNT = "w"

    @staticmethod
    def of(name: str) -> "Range":
        return Range(name[-1])

    @property
    def is_whole(self) -> bool:
        return self in (Range.POSITIVE_COUNT, Range.COUNT)


def name_of(number: int, values: Range) -> str:
    return f"{INDETERMINATE}{number}{values.value}"


def is_indeterminate(name: str) -> bool:
    return name.startswith(INDETERMINATE)


@cache
def indeterminate(name: str) -> RationalFunction:
    return parameters([name])[0]


@cache
def _bound(name: str) -> Constraint:
    """The range of an indeterminate, among the reals. Counts are not known to be whole."""
    least = int(Range.of(name) is Range.POSITIVE_COUNT)
    relation = ">" if Range.of(name) is Range.POSITIVE else ">="
    return normal(Comparison(indeterminate(name), relation, RationalFunction.of(least)))


def ordinal(name: str) -> Scalar:
    """The value n for the n-th indeterminate, which reads well in a witness."""
    return mpq(int(name[len(INDETERMINATE) : -1])) if is_indeterminate(name) else mpq(0)


def plain_values() -> Iterator[Callable[[str], Scalar]]:
    """Small values for the indeterminates, with ties among them, and then generic ones."""
    yield ordinal
    random = Random(0)
    for top in (1, 2, 2, 3, 3, 5, 9, 100, 10**9):
        yield lambda _: mpq(random.randint(1, top))  # noqa: B023


@attrs.define(eq=False, slots=False)
class Region:
    """Conditions in normal form, and a point that meets them if one is known.

    An indeterminate that the point lacks is in no condition, and has its `ordinal`. Methods are to
    be called within `formally()`.
    """

    conditions: tuple[Constraint, ...] = ()
    point: Point | None = attrs.Factory(dict)
    _parts: "dict[Constraint, dict[bool, Region]]" = attrs.Factory(dict)

    def split(self, test: Constraint) -> "dict[bool, Region]":
        """The part for each answer that may be possible, first the one with the known point.

        The parts are remembered, so that every run which comes here is given the same.
        """
        if test not in self._parts:
            self._parts[test] = self._split(test)
        return self._parts[test]

    def find(self) -> Point | None:
        """A point, or None if there is none. It may raise `UndecidedError` or `TooLargeError`."""
        whole = Constraint.all(self.conditions)
        for value in plain_values():
            if whole.holds(point := {name: value(name) for name in whole.parameters}):
                return point
        return Space([*self._bounds(whole.parameters), *self.conditions]).witness()

    def _split(self, test: Constraint) -> "dict[bool, Region]":
        facts = Facts.among([*self._bounds(test.parameters), *self._flat])
        test = facts.simplify(test)
        if test in (TRUE, FALSE):
            return {test == TRUE: self}
        sides = {True: test, False: ~test}
        for answer, side in sides.items():
            if set(parts_of(side, "&")) <= set(self._flat):
                return {answer: self}
        point = None if self.point is None else self._completed(self.point, test.parameters)
        known = None if point is None else test.holds(point)
        parts = {}
        for answer in (False, True) if known is False else (True, False):
            part = Region((*self.conditions, sides[answer]), point if answer is known else None)
            if part.point is None and part._is_seen_empty():
                return {not answer: self}
            parts[answer] = part
        return parts

    def _is_seen_empty(self) -> bool:
        with suppress(UndecidedError, TooLargeError), time_limit(_GLANCE_SECONDS):
            self.point = self.find()
            return self.point is None
        return False

    @cached_property
    def _flat(self) -> tuple[Constraint, ...]:
        return parts_of(Constraint.all(self.conditions), "&")

    @staticmethod
    def _bounds(names: Iterable[str]) -> list[Constraint]:
        return [_bound(name) for name in names if is_indeterminate(name)]

    @staticmethod
    def _completed(point: Point, names: Iterable[str]) -> Point:
        return {name: ordinal(name) for name in names} | point
