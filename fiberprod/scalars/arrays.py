"""Arrays over a field.

`Packed` holds rationals as unit · numerator / denominator, and reduces a fraction only when it is
read. `Boxed` holds the elements of any field.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, repeat
from operator import attrgetter
from typing import Any, cast

import attrs
import numpy as np

from fiberprod.errors import InputTypeError
from fiberprod.rationals import gcd, mpq, mpz
from fiberprod.scalars import denominators, folds
from fiberprod.scalars.denominators import Fractions
from fiberprod.scalars.field import FieldElement, Scalar
from fiberprod.scalars.integers import (
    WORD,
    Array,
    Integers,
    Layout,
    Move,
    check_digits,
    least,
    matrices,
    objects,
)
from fiberprod.scalars.protocol import ONE as ONE
from fiberprod.scalars.protocol import ZERO as ZERO
from fiberprod.scalars.protocol import Scalars as Scalars

_UNIT = Integers(np.ones(1, np.int64), 1)
_SHORT = 4096


def array(values: Sequence[Scalar]) -> Scalars:
    """The array of some ints and scalars that have passed the gate.

    >>> list(array([1, mpq(1, 2)]).inverse())
    [mpq(1,1), mpq(2,1)]
    """
    kinds = set(map(type, values))
    if kinds <= {int, mpz}:
        return Packed(Integers.of(values))
    if fields := kinds - {int, mpz, mpq}:
        return Boxed(objects(values), _one_field(*fields))
    tops, bottoms = (list(map(attrgetter(part), values)) for part in ("numerator", "denominator"))
    packed = Packed(Integers.of(tops), Integers.of(bottoms)).over_one_denominator()
    return attrs.evolve(packed, reduced=objects(values)) if kinds == {mpq} else packed


def integers(values: Array) -> Packed:
    """A copy of a numpy array of integers or bools."""
    return Packed(Integers.of(values))


def ones(size: int) -> Packed:
    return Packed(_UNIT if size == 1 else Integers(np.ones(size, np.int64), 1))


def flags(mask: Array) -> Packed:
    """1 where the mask is true, and 0 elsewhere."""
    return Packed(Integers(mask.astype(np.int64), 1))


def indicator(values: Scalars) -> Packed:
    """1 for each entry that is not zero, and 0 for the others."""
    return flags(values.nonzero())


def fraction(values: Scalars) -> tuple[Integers, Integers]:
    """`Packed.fraction`, for rationals in either form."""
    packed = values if isinstance(values, Packed) else array(list(values))
    assert isinstance(packed, Packed)
    return packed.fraction()


def add(first: Scalars, second: Scalars) -> Scalars:
    """The sum of two arrays of one length, entry by entry."""
    if not (isinstance(first, Packed) and isinstance(second, Packed)):
        a, b = _boxed(first), _boxed(second)
        return Boxed(a.values, _one_field(a.field, b.field))._like(a.values + b.values)
    ratio = first.unit / second.unit
    mine, theirs = first._over_common(second, ratio)
    bottom = first.bottom * second.bottom if first.bottom and second.bottom else None
    summed = Packed(
        mine + theirs, bottom or first.bottom or second.bottom, second.unit / ratio.denominator
    )
    return summed.settled() if bottom else summed


def product(a: Scalar, b: Scalar) -> Scalar:
    """a · b, within the limit on digits."""
    if a is ONE or b is ONE:
        return b if a is ONE else a
    if type(result := a * b) is mpq and result.__sizeof__() > 1000:
        check_digits(max(result.numerator.bit_length(), result.denominator.bit_length()))
    return result


def constant(value: Scalar) -> Scalars:
    """One number that broadcasts. A positive rational, however long, is never multiplied out."""
    return (
        array([value])
        if isinstance(value, FieldElement) or value <= 0
        else Packed(_UNIT, None, value)
    )


def concatenate(parts: Sequence[Scalars]) -> Scalars:
    packed = [part for part in parts if isinstance(part, Packed)]
    if len(packed) < len(parts) or not parts:
        return array([value for part in parts for value in part])
    pairs = [np.broadcast_arrays(*(side.values for side in part.fraction())) for part in packed]
    top, bottom = (Integers.of(np.concatenate(side)) for side in zip(*pairs, strict=True))
    return Packed(top, bottom).over_one_denominator()


@attrs.define(eq=False)
class Packed(Scalars):
    """Rationals `unit` · `top` / `bottom`, where `unit` and `bottom` (None for 1) are positive."""

    top: Integers
    bottom: Integers | None = None
    unit: mpq = ONE
    reduced: Array | None = None  # The same entries as `mpq`, if that is how they came.

    def __reduce__(self) -> tuple[object, ...]:
        return Packed, (self.top, self.bottom, self.unit)

    def __len__(self) -> int:
        return self.top.values.size

    def __iter__(self) -> Iterator[Scalar]:
        if self.reduced is not None:
            return iter(self.reduced.flat)
        above, below = self.unit.numerator, self.unit.denominator
        tops = self.top.times(above).values.ravel().tolist()
        if self.bottom is None:
            return map(mpq, tops, repeat(below))
        return map(mpq, tops, self._bottoms(self.bottom.times(below)).ravel().tolist())

    def _bottoms(self, bottom: Integers) -> Array:
        """A denominator for each entry."""
        values, shape = bottom.values, self.top.values.shape
        return values if values.shape == shape else np.broadcast_to(values, shape)

    def __getitem__(self, position: int) -> Scalar:
        if self.reduced is not None:
            return self.reduced.item(position)
        value = self.unit * self.top.values.item(position)
        return value if self.bottom is None else value / self.bottom.values.item(position)

    def fraction(self) -> tuple[Integers, Integers]:
        """Numerators and denominators, not reduced. The second may need broadcasting."""
        bottom = self.bottom or _UNIT
        return self.top.times(self.unit.numerator), bottom.times(self.unit.denominator)

    def __mul__(self, other: Scalars) -> Scalars:
        if not isinstance(other, Packed):
            return other * self
        mine, theirs = self.bottom, other.bottom
        bottom = mine * theirs if mine and theirs else mine or theirs
        top = self.top if other.top is _UNIT else self.top * other.top
        return Packed(top, bottom, product(self.unit, other.unit))

    def contract(self, mine: Layout, other: Scalars, theirs: Layout) -> Scalars:
        if not isinstance(other, Packed):
            return self.boxed().contract(mine, other, theirs)
        unit = product(self.unit, other.unit)
        if self.bottom is None and other.bottom is None:
            return Packed(self.top.contract(mine, other.top, theirs), None, unit)
        a, b = (Fractions(x.top, x.bottom or _UNIT) for x in (self, other))
        if (found := denominators.contract(a, mine, b, theirs)) is None:
            return self.boxed().contract(mine, other, theirs)
        return Packed(*found, unit)

    def rearranged(self, move: Move) -> Scalars:
        top, bottom = self.top, self.bottom
        return Packed(
            Integers(move(top.values), top.bound),
            bottom and Integers(move(self._bottoms(bottom)), bottom.bound),
            self.unit,
            None if self.reduced is None else move(self.reduced),
        )

    def take(self, index: Array) -> Scalars:
        # Reducing again is cheap, unless the numbers are long.
        reduced = (
            None if self.reduced is None or self.top.bound < WORD else self.reduced.take(index)
        )
        return Packed(
            self.top.take(index), self.bottom and self.bottom.take(index), self.unit, reduced
        )

    def sum_by(self, keys: Array, size: int) -> Scalars:
        if self.bottom is None:
            return Packed(self.top.sum_by(keys, size), None, self.unit)
        member = np.zeros(size, np.intp)
        member[keys] = np.arange(len(keys))
        if len(keys) and np.array_equal(self.bottom.values[member][keys], self.bottom.values):
            return Packed(self.top.sum_by(keys, size), self.bottom.take(member), self.unit)
        settled = self.settled()
        return (self.boxed() if settled.bottom else settled).sum_by(keys, size)

    def max_by(self, keys: Array, size: int) -> Scalars:
        if self.bottom is not None:
            return self.boxed().max_by(keys, size)
        greatest = np.zeros(size, self.top.values.dtype)
        np.maximum.at(greatest, keys, self.top.values)
        return Packed(Integers(greatest, self.top.bound), None, self.unit)

    def total(self) -> Scalar:
        if self.bottom is None:
            return self.unit * self.top.total()
        bottoms, keys = np.unique(self.bottom.values, return_inverse=True)
        tops = self.top.sum_by(keys, len(bottoms)).values
        return self.unit * folds.total(list(map(mpq, tops.tolist(), bottoms.tolist())))

    def settled(self) -> Packed:
        if self.bottom is None:
            return self
        # Short numbers are not worth cancelling, unless that is the only way to one denominator.
        is_short = self.top.bound < WORD > self.bottom.bound
        if is_short and (settled := self.over_one_denominator()).bottom is None:
            return settled
        settled = Packed(*self.top.cancel(self.bottom), self.unit).over_one_denominator()
        return self if is_short and settled.bottom else settled  # A fiber keeps its denominator.

    def scaled(self, number: Scalar) -> Scalars:
        if number is ONE:
            return self
        if type(number) is mpq and number > 0:
            return Packed(self.top, self.bottom, product(self.unit, number))
        return self * constant(number)

    def normalized(self) -> Scalars:
        if self.bottom is not None:
            return Scalars.normalized(self)
        return Packed(self.top, None, mpq(1, self.top.total()))

    def common(self) -> Scalar | None:
        if self.bottom is not None:
            return Scalars.common(self)
        return self[0] if len(set(self.top.values.tolist())) == 1 else None

    def primitive(self) -> Scalars:
        if self.top.bound < 2 or len(self) > _SHORT:
            return self
        cancelled = (
            self
            if self.bottom is None
            else Packed(*self.top.cancel(self.bottom), self.unit).settled()
        )
        if (common := int(gcd(0, *cancelled.top.values.tolist()))) < 2:
            return cancelled
        top = Integers.of(cancelled.top.values // common)
        return Packed(top, cancelled.bottom, cancelled.unit * common)

    @property
    def is_one(self) -> bool:
        is_plain = self.top.bound == 1 and self.bottom is None and self.unit == 1
        return is_plain and bool(least(self.top.values) == 1)

    def over_one_denominator(self) -> Packed:
        """Without `bottom`, unless the common denominator would be far longer than the entries."""
        assert self.bottom is not None
        if (found := denominators.multipliers(self.bottom, len(self))) is None:
            return self
        return Packed(self.top * found[0], None, self.unit / found[1])

    def inverse(self) -> Scalars:
        values = self.top.values
        if self.bottom is None and least(values) > 0:
            return Packed(Integers(np.ones(values.shape, np.int64), 1), self.top, 1 / self.unit)
        signs = Integers(np.sign(values).astype(np.int64, copy=False), 1)
        sizes = Integers(np.maximum(np.abs(values), 1), max(self.top.bound, 1))
        return Packed(signs * self.bottom if self.bottom else signs, sizes, 1 / self.unit)

    def nonzero(self) -> Array:
        return self.top.values.astype(bool)

    def negative(self) -> Array:
        return self.top.values < 0

    @property
    def is_nonnegative(self) -> bool:
        return least(self.top.values) >= 0

    @property
    def has_zero(self) -> bool:
        return int(np.count_nonzero(self.top.values)) < self.top.values.size

    def _comparable(self, other: Scalars) -> tuple[Array, Array]:
        if not isinstance(other, Packed):
            return self.boxed()._comparable(other)
        mine, theirs = self._over_common(other, self.unit / other.unit)
        return mine.values, theirs.values

    def _over_common(self, other: Packed, ratio: mpq) -> tuple[Integers, Integers]:
        """Both numerators over common denominators, given the ratio of the units."""
        mine, theirs = self.top.times(ratio.numerator), other.top.times(ratio.denominator)
        return (
            mine * other.bottom if other.bottom else mine,
            theirs * self.bottom if self.bottom else theirs,
        )

    def _floats(self) -> Array:
        if self.reduced is not None and self.top.bound >= WORD:
            return self.reduced.astype(float)
        above, below = self.unit.numerator, self.unit.denominator
        if (excess := min(above.bit_length(), below.bit_length()) - 128) < 512:
            return Integers.over(*self.fraction())
        # A long unit would lengthen every entry. Two short ones around it nearly always agree.
        above, below = above >> excess, below >> excess
        units = mpq(above, below + 1), mpq(above + 1, below)
        low, high = (Packed(self.top, self.bottom, unit)._floats() for unit in units)
        for position in np.flatnonzero(low != high).tolist():
            low.flat[position] = float(self[position])
        return low

    def boxed(self) -> Boxed:
        values = np.fromiter(self, object, len(self)) if self.reduced is None else self.reduced
        return Boxed(values.reshape(self.top.values.shape), None)

    @property
    def is_reduced(self) -> bool:
        return self.reduced is not None

    @property
    def is_bulky(self) -> bool:
        return self.top.bound.bit_length() > 2**13


@attrs.define(eq=False)
class Boxed(Scalars):
    """Elements of `field` (None for the rationals), among which rationals may stand as they are."""

    values: Array
    field: type[FieldElement] | None

    def __len__(self) -> int:
        return self.values.size

    def __iter__(self) -> Iterator[Scalar]:
        values = self.values.ravel().tolist()
        return map(self._element, values) if self.field else iter(values)

    def __getitem__(self, position: int) -> Scalar:
        return self._element(self.values.item(position))

    @property
    def zero(self) -> Scalar:
        return self._element(ZERO)

    @property
    def is_rational(self) -> bool:  # type: ignore[override]
        return self.field is None

    def _element(self, value: Scalar) -> Scalar:
        if isinstance(value, FieldElement):
            return value
        return self.field.of(mpq(value)) if self.field else value

    def _sum(self, terms: list[Scalar]) -> Scalar:
        if len(terms) < 2:
            return terms[0] if terms else ZERO
        return self.field.sum(list(map(self._element, terms))) if self.field else folds.total(terms)

    def _like(self, values: Array) -> Scalars:
        """Results go back to the packed form whenever they are rational."""
        if self.field:
            return Boxed(values, self.field)
        return array(values.ravel().tolist()).rearranged(lambda flat: flat.reshape(values.shape))

    def _test(self, predicate: Callable[[Any], object]) -> Array:
        return np.fromiter(map(predicate, self), bool, len(self)).reshape(self.values.shape)

    def __mul__(self, other: Scalars) -> Scalars:
        if (
            isinstance(other, Packed)
            and other.top.values.shape == self.values.shape
            and other.is_one
        ):
            return self
        theirs = _boxed(other)
        return Boxed(self.values * theirs.values, _one_field(self.field, theirs.field))

    def contract(self, mine: Layout, other: Scalars, theirs: Layout) -> Scalars:
        other = _boxed(other)
        both = Boxed(self.values, _one_field(self.field, other.field))
        left, right = matrices(self.values, mine), matrices(other.values, theirs)
        if left.shape[2] == 1:
            return Boxed((left * right).ravel(), both.field)
        lines = ((x, y) for a, b in zip(left, right, strict=True) for x in a for y in b.T)
        return both._like(objects([both._sum((row * column).tolist()) for row, column in lines]))

    def rearranged(self, move: Move) -> Scalars:
        return Boxed(move(self.values), self.field)

    def take(self, index: Array) -> Scalars:
        return Boxed(self.values.take(index), self.field)

    def sum_by(self, keys: Array, size: int) -> Scalars:
        terms = self.values[np.argsort(keys, kind="stable")].tolist()
        ends = [0, *np.bincount(keys, minlength=size).cumsum().tolist()]
        return self._like(objects([self._sum(terms[start:end]) for start, end in pairwise(ends)]))

    def max_by(self, keys: Array, size: int) -> Scalars:
        greatest = np.full(size, ZERO, object)
        np.maximum.at(greatest, keys, self.values)
        return self._like(greatest)

    def scaled(self, number: Scalar) -> Scalars:
        return self if number is ONE else self * constant(number)

    def total(self) -> Scalar:
        return self._element(self._sum(self.values.ravel().tolist()))

    def inverse(self) -> Scalars:
        inverses = objects([1 / value if value else value for value in self])
        return self._like(inverses.reshape(self.values.shape))

    def nonzero(self) -> Array:
        return self._test(bool)

    def negative(self) -> Array:
        return self._test(lambda x: not x.is_nonnegative() if self.field else x < 0)

    def _comparable(self, other: Scalars) -> tuple[Array, Array]:
        return self.values, _boxed(other).values

    def _floats(self) -> Array:
        return np.fromiter(map(float, self), float, len(self)).reshape(self.values.shape)

    def boxed(self) -> Boxed:
        return self


def _boxed(values: Scalars) -> Boxed:
    return cast(Boxed, values.boxed())


def _one_field(*fields: type[FieldElement] | None) -> type[FieldElement] | None:
    found = {field for field in fields if field}
    if len(found) > 1:
        names = " and ".join(sorted(field.__name__ for field in found))
        raise InputTypeError(f"Entries must lie in one field, not {names}; evaluate them first.")
    return found.pop() if found else None
