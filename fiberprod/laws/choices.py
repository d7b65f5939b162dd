"""The choices that inputs are built from: an index, a point of a simplex, a signed number.

Each checker is one way of making them. Sampling draws them, enumeration tries them all, and proof
tries every index and every face of a simplex, with indeterminates for the point inside the face.
A simplex with too many faces is taken whole, with indeterminates that may be zero.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations_with_replacement, pairwise
from random import Random
from typing import Any

from fiberprod.errors import TooLargeError
from fiberprod.laws.regions import Range, name_of
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import scalar
from fiberprod.scalars.oracle import formally
from fiberprod.scalars.symbolic import total
from fiberprod.text import count

MAX_POINTS = 100_000
MAX_CELLS_BY_FACES = 10  # Sixteen cells would have 65,535 faces.

# Simplest first, since Hypothesis shrinks towards the front. The last ones defeat floats and int64.
_WIDE = (1, 2, 3, 5, 7, 12, 101, 2**53 + 1, 2**63 - 1, 2**64 + 1)
# A case takes all weights from one palette, or a large one would always have zeros and never ties.
_PALETTES = (_WIDE, (1, 0, *_WIDE[1:], 0, 0), (1, 0, 1, 2))
_RARELY = 5  # One in this many sets is stretched, until a case has one.

Trail = tuple[int, ...]


class Outgrown(BaseException):
    """The case belongs to a later size. No `except Exception` in a law may swallow this."""


class Choices(ABC):
    """What a checker supplies to a `Source`."""

    @abstractmethod
    def pick(self, options: int, grows: bool = False) -> int:
        """An index below `options`. If it `grows` the case, it is added to the size."""

    @abstractmethod
    def simplex(self, n: int, positive: bool) -> Sequence[Scalar]:
        """n masses that add up to 1."""

    @abstractmethod
    def number(self) -> Scalar:
        """A number of any sign."""

    @abstractmethod
    def counts(self, n: int) -> Sequence[Scalar]:
        """n natural numbers, not all zero."""

    def fiber(self, most: int) -> int:
        """The size of a set or a fiber."""
        return 1 + self.pick(most, grows=True)

    def grow(self, labels: int) -> None:  # noqa: B027
        """Notes labels that earlier choices have made necessary."""

    def order(self, n: int, turn: int) -> Sequence[int]:
        """An order for n labels. Sets run forwards and backwards in turn, to expose positions."""
        return range(n)[:: -1 if turn % 2 else 1]


def _normalized(weights: Sequence[Scalar]) -> list[Scalar]:
    whole = total(list(map(scalar, weights)))
    with formally():
        return [weight / whole if weight else mpq(0) for weight in weights]


def _nonzero(weights: list[int]) -> list[int]:
    return weights if any(weights) else [1, *weights[1:]]


class Drawn(Choices):
    """Choices that Hypothesis makes, and shrinks. One set of a case may have `reach` labels."""

    def __init__(self, draw: Callable[[Any], Any], reach: int = 0) -> None:
        self._draw, self._reach = draw, reach
        self.is_stretched = False

    def fiber(self, most: int) -> int:
        if self._reach > most and not self.is_stretched and self.pick(_RARELY) == _RARELY - 1:
            self.is_stretched = True
            return most + 1 + self.pick(self._reach - most)
        return super().fiber(most)

    def pick(self, options: int, grows: bool = False) -> int:
        return self._draw(_indices(options)) if options > 1 else 0

    def simplex(self, n: int, positive: bool) -> Sequence[Scalar]:
        return _normalized(_nonzero([self._weight() or int(positive) for _ in range(n)]))

    def counts(self, n: int) -> Sequence[Scalar]:
        return _nonzero([self.pick(7) for _ in range(n)])

    def number(self) -> Scalar:
        return mpq(self._weight() * (-1) ** self.pick(2), 1 + self.pick(3))

    def order(self, n: int, turn: int) -> Sequence[int]:
        rest = list(range(n))
        return [rest.pop(self.pick(len(rest))) for _ in range(n)]

    @cached_property
    def _palette(self) -> Sequence[int]:
        return _PALETTES[self.pick(len(_PALETTES))]

    def _weight(self) -> int:
        return self._palette[self.pick(len(self._palette))]


class Seeded(Drawn):
    """The same choices without Hypothesis, which is slow to start."""

    def __init__(self, random: Random, reach: int) -> None:
        super().__init__(random.randrange, reach)

    def pick(self, options: int, grows: bool = False) -> int:
        return self._draw(options)  # type: ignore[no-any-return]


@cache
def _indices(options: int) -> Any:
    from hypothesis.strategies import integers

    return integers(0, options - 1)


class Walk(Choices):
    """Follows a trail of indices and then picks 0, in a case of at most the given size."""

    def __init__(self, trail: Trail, limit: float) -> None:
        self._given, self._limit = trail, limit
        self._branches: list[tuple[Trail, int]] = []
        self.trail: Trail = ()
        self.size = 0

    def pick(self, options: int, grows: bool = False) -> int:
        at = len(self.trail)
        index = min(self._given[at], options - 1) if at < len(self._given) else 0
        if index + 1 < options and at + 1 >= len(self._given):
            self._branches.append(((*self.trail, index + 1), self.size + grows * (index + 1)))
        self.trail += (index,)
        self.grow(grows * index)
        return index

    def grow(self, labels: int) -> None:
        self.size += labels
        if self.size > self._limit:
            raise Outgrown

    def branches(self) -> Iterator[tuple[Trail, int]]:
        """The trails that lead to all cases after this one, each with its least size."""
        return iter(self._branches)


class Listed(Walk):
    """Points with small denominators, and counts with small totals."""

    def __init__(self, trail: Trail, limit: float, denominator: int) -> None:
        super().__init__(trail, limit)
        self._denominator = denominator

    def simplex(self, n: int, positive: bool) -> Sequence[Scalar]:
        points = _points(n, max(self._denominator, (n + 1) * positive), int(positive))
        return points[self.pick(len(points))]

    def counts(self, n: int) -> Sequence[Scalar]:
        listed = _counts(n, self._denominator, 0)
        return listed[self.pick(len(listed))]

    def number(self) -> Scalar:
        return mpq((1, 0, -1)[self.pick(3)])


@cache
def _counts(n: int, most: int, least: int) -> list[tuple[int, ...]]:
    """All n counts of `least` or more each, with a total from 1 to `most`."""
    if math.comb(n + most - n * least, n) > MAX_POINTS:
        raise TooLargeError(
            f"A simplex on {n} labels has over {count(MAX_POINTS)} points with denominators up to "
            f"{most}; lower the scope's `denominator`."
        )
    return [
        tuple(b - a + least for a, b in pairwise((0, *bars, d - n * least)))
        for d in range(max(n * least, 1), most + 1)
        for bars in combinations_with_replacement(range(d - n * least + 1), n - 1)
    ]


@cache
def _points(n: int, most: int, least: int) -> list[tuple[mpq, ...]]:
    """The distinct proportions of those counts."""
    return [tuple(_normalized(c)) for c in _counts(n, most, least) if math.gcd(*c) == 1]


class Generic(Walk):
    """Each face of a simplex at the point t/Σt, where `value(name)` is the t of that name."""

    def __init__(self, trail: Trail, limit: float, value: Callable[[str], Scalar]) -> None:
        super().__init__(trail, limit)
        self._value = value
        self.names: list[str] = []

    def simplex(self, n: int, positive: bool) -> Sequence[Scalar]:
        if n > MAX_CELLS_BY_FACES and not positive:
            return _normalized(self._weights(n, 0, Range.NONNEGATIVE))
        zeros = 0 if positive else self.pick(2**n - 1)
        if zeros.bit_count() == n - 1:  # A vertex needs no indeterminate.
            return [mpq(1 - (zeros >> at & 1)) for at in range(n)]
        return _normalized(self._weights(n, zeros, Range.POSITIVE))

    def counts(self, n: int) -> Sequence[Scalar]:
        if n > MAX_CELLS_BY_FACES:
            return self._weights(n, 0, Range.COUNT)
        return self._weights(n, self.pick(2**n - 1), Range.POSITIVE_COUNT)

    def number(self) -> Scalar:
        if self.pick(2):
            return mpq(0)
        return self._fresh(Range.POSITIVE) - self._fresh(Range.POSITIVE)

    def _weights(self, n: int, zeros: int, values: Range) -> list[Scalar]:
        return [mpq(0) if zeros >> at & 1 else self._fresh(values) for at in range(n)]

    def _fresh(self, values: Range) -> Scalar:
        self.names.append(name_of(len(self.names) + 1, values))
        return self._value(self.names[-1])
