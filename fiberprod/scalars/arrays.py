"""Arrays over a field: the operations that sum-product needs, behind one protocol.

`Packed` holds rationals as unit · numerator / denominator, and reduces a fraction only when it is
read. `Boxed` holds the elements of any field. Both broadcast as numpy does.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, repeat
from operator import attrgetter
from typing import Any

import attrs
import gmpy2
import numpy as np
from gmpy2 import mpq, mpz

from fiberprod.errors import InputTypeError, TooLargeError
from fiberprod.scalars.field import FieldElement, Scalar
from fiberprod.scalars.integers import WORD, Array, Integers, objects
from fiberprod.scalars.oracle import all_equal

ZERO, ONE = mpq(0), mpq(1)
_UNIT = Integers(np.ones(1, np.int64), 1)
_SPARE_BITS = 2**22  # What a common denominator may add to a whole array.


class Scalars(ABC):
    """An array of exact scalars. No operation changes its operands."""

    __slots__ = ()

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Scalar]: ...

    @abstractmethod
    def __getitem__(self, position: int) -> Scalar: ...

    @abstractmethod
    def __mul__(self, other: Scalars) -> Scalars: ...

    @abstractmethod
    def __matmul__(self, other: Scalars) -> Scalars: ...

    @abstractmethod
    def rearranged(self, move: Callable[[Array], Array]) -> Scalars:
        """The same entries, laid out by a numpy function that only moves entries."""

    @abstractmethod
    def take(self, index: Array) -> Scalars:
        """The entries at the given flat positions."""

    @abstractmethod
    def sum_by(self, keys: Array, size: int) -> Scalars:
        """Entry k is the sum of the entries whose key is k."""

    @abstractmethod
    def total(self) -> Scalar: ...

    @abstractmethod
    def inverse(self) -> Scalars:
        """The reciprocal of each entry, and zero for zero."""

    @abstractmethod
    def nonzero(self) -> Array: ...

    @abstractmethod
    def negative(self) -> Array:
        """Where an entry is not evidently at least 0."""

    @abstractmethod
    def _comparable(self, other: Scalars) -> tuple[Array, Array]:
        """Two plain arrays whose entries compare as these do."""

    def differs(self, other: Scalars) -> Array:
        return np.not_equal(*self._comparable(other))

    def equals(self, other: Scalars) -> bool:
        return all_equal(*self._comparable(other))

    def exceeds(self, other: Scalars) -> Array:
        return np.greater(*self._comparable(other))

    @abstractmethod
    def _floats(self) -> Array: ...

    def floats(self) -> Array:
        """The nearest float to each entry."""
        try:
            return self._floats()
        except OverflowError:
            raise TooLargeError("An entry is too large for a float; normalize first.") from None

    @abstractmethod
    def boxed(self) -> Boxed: ...

    def settled(self) -> Scalars:
        """The same entries, in the form that is cheapest to add."""
        return self

    @property
    def zero(self) -> Scalar:
        return ZERO

    @property
    def is_bulky(self) -> bool:
        """Whether the entries have so many digits that a cache should not hoard them."""
        return False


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
    return Packed(Integers(np.ones(size, np.int64), 1))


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
        bottoms = self.bottom.times(below).values
        if bottoms.shape != self.top.values.shape:
            bottoms = np.broadcast_to(bottoms, self.top.values.shape)
        return map(mpq, tops, bottoms.ravel().tolist())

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
            return self.boxed() * other
        mine, theirs = self.bottom, other.bottom
        bottom = mine * theirs if mine and theirs else mine or theirs
        top = self.top if other.top is _UNIT else self.top * other.top
        return Packed(top, bottom, self.unit * other.unit)

    def __matmul__(self, other: Scalars) -> Scalars:
        if not isinstance(other, Packed):
            return self.boxed() @ other
        left, right = self.settled(), other.settled()
        if not left.bottom and not right.bottom:
            return Packed(left.top @ right.top, None, left.unit * right.unit)
        if (first := left._cleared(1)) and (second := right._cleared(0)):
            return Packed(first[0] @ second[0], first[1] * second[1], left.unit * right.unit)
        return left.boxed() @ right

    def _cleared(self, axis: int) -> tuple[Integers, Integers] | None:
        """A matrix as integers over one denominator for each line along an axis, if affordable."""
        bottoms = np.broadcast_to((self.bottom or _UNIT).values, self.top.values.shape)
        lines = (bottoms if axis else bottoms.T).tolist()
        multiples = [_common_multiple(line, 2**13) for line in lines]
        if None in multiples:
            return None
        common = np.expand_dims(objects(multiples), axis)
        return self.top * Integers.of(common // bottoms), Integers.of(common)

    def rearranged(self, move: Callable[[Array], Array]) -> Scalars:
        top, bottom = self.top, self.bottom
        return Packed(
            Integers(move(top.values), top.bound),
            bottom
            and Integers(move(np.broadcast_to(bottom.values, top.values.shape)), bottom.bound),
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

    def total(self) -> Scalar:
        if self.bottom is None:
            return self.unit * self.top.total()
        bottoms, keys = np.unique(self.bottom.values, return_inverse=True)
        tops = self.top.sum_by(keys, len(bottoms)).values
        return self.unit * _pairwise_sum(list(map(mpq, tops.tolist(), bottoms.tolist())))

    def settled(self) -> Packed:
        if self.bottom is None:
            return self
        if len(self) > 64 and ((bottoms := self.bottom.values) == bottoms.take([0])).all():
            return Packed(self.top, None, self.unit / bottoms.item(0))
        return Packed(*self.top.cancel(self.bottom), self.unit).over_one_denominator()

    def over_one_denominator(self) -> Packed:
        """Without `bottom`, unless the common denominator would be far longer than the entries."""
        assert self.bottom is not None
        spare = max(64, _SPARE_BITS // max(len(self), 1))
        if (common := _common_multiple(self.bottom.values.ravel().tolist(), spare)) is None:
            return self
        if common < WORD and self.bottom.bound < WORD:
            spread = Integers(int(common) // self.bottom.values, int(common))
        else:
            spread = Integers.of(objects([common]) // self.bottom.wide)
        return Packed(self.top * spread, None, self.unit / common)

    def inverse(self) -> Scalars:
        values = self.top.values
        signs = Integers(np.sign(values).astype(np.int64, copy=False), 1)
        sizes = Integers(np.maximum(np.abs(values), 1), max(self.top.bound, 1))
        return Packed(signs * self.bottom if self.bottom else signs, sizes, 1 / self.unit)

    def nonzero(self) -> Array:
        return self.top.values.astype(bool)

    def negative(self) -> Array:
        return self.top.values < 0

    def _comparable(self, other: Scalars) -> tuple[Array, Array]:
        if not isinstance(other, Packed):
            return self.boxed()._comparable(other)
        ratio = self.unit / other.unit
        mine, theirs = self.top.times(ratio.numerator), other.top.times(ratio.denominator)
        mine = mine * other.bottom if other.bottom else mine
        theirs = theirs * self.bottom if self.bottom else theirs
        return mine.values, theirs.values

    def _floats(self) -> Array:
        if self.reduced is not None and self.top.bound == WORD:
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
    def is_bulky(self) -> bool:
        return self.top.bound == WORD and self.unit.denominator.bit_length() > 2**15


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

    def _element(self, value: Scalar) -> Scalar:
        if isinstance(value, FieldElement):
            return value
        return self.field.of(mpq(value)) if self.field else value

    def _sum(self, terms: list[Scalar]) -> Scalar:
        if len(terms) < 2:
            return terms[0] if terms else ZERO
        return (
            self.field.sum(list(map(self._element, terms))) if self.field else _pairwise_sum(terms)
        )

    def _like(self, values: Array) -> Scalars:
        """Results go back to the packed form whenever they are rational."""
        if self.field:
            return Boxed(values, self.field)
        return array(values.ravel().tolist()).rearranged(lambda flat: flat.reshape(values.shape))

    def _test(self, predicate: Callable[[Any], object]) -> Array:
        return np.fromiter(map(predicate, self), bool, len(self)).reshape(self.values.shape)

    def __mul__(self, other: Scalars) -> Scalars:
        theirs = other.boxed()
        return Boxed(self.values * theirs.values, _one_field(self.field, theirs.field))

    def __matmul__(self, other: Scalars) -> Scalars:
        theirs = other.boxed()
        both = Boxed(self.values, _one_field(self.field, theirs.field))
        sums = [both._sum((row * col).tolist()) for row in self.values for col in theirs.values.T]
        return both._like(objects(sums).reshape(len(self.values), theirs.values.shape[1]))

    def rearranged(self, move: Callable[[Array], Array]) -> Scalars:
        return Boxed(move(self.values), self.field)

    def take(self, index: Array) -> Scalars:
        return Boxed(self.values.take(index), self.field)

    def sum_by(self, keys: Array, size: int) -> Scalars:
        terms = self.values[np.argsort(keys, kind="stable")].tolist()
        ends = [0, *np.bincount(keys, minlength=size).cumsum().tolist()]
        return self._like(objects([self._sum(terms[start:end]) for start, end in pairwise(ends)]))

    def total(self) -> Scalar:
        return self._element(self._sum(self.values.ravel().tolist()))

    def inverse(self) -> Scalars:
        return self._like(objects([1 / value if value else value for value in self]))

    def nonzero(self) -> Array:
        return self._test(bool)

    def negative(self) -> Array:
        return self._test(lambda x: not x.is_nonnegative() if self.field else x < 0)

    def _comparable(self, other: Scalars) -> tuple[Array, Array]:
        return self.values, other.boxed().values

    def _floats(self) -> Array:
        return np.fromiter(map(float, self), float, len(self)).reshape(self.values.shape)

    def boxed(self) -> Boxed:
        return self


def _one_field(*fields: type[FieldElement] | None) -> type[FieldElement] | None:
    found = {field for field in fields if field}
    if len(found) > 1:
        names = " and ".join(sorted(field.__name__ for field in found))
        raise InputTypeError(f"Entries must lie in one field, not {names}; evaluate them first.")
    return found.pop() if found else None


def _common_multiple(numbers: list[Any], spare_bits: int) -> mpz | None:
    """The least common multiple, unless it is far longer than the numbers."""
    distinct, common = set(numbers), mpz(1)
    affordable = 2 * max(distinct, default=1).bit_length() + spare_bits
    for number in distinct:
        if (common := gmpy2.lcm(common, number)).bit_length() > affordable:
            return None
    return common


def _pairwise_sum(terms: list[mpq]) -> mpq:
    """Adding from the left would take quadratic time when the denominators differ."""
    while len(terms) > 8:
        terms = [sum(terms[start : start + 8], ZERO) for start in range(0, len(terms), 8)]
    return sum(terms, ZERO)
