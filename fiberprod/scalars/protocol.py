"""The operations that sum-product needs of an array over a field. They broadcast as numpy does."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np

from fiberprod.errors import TooLargeError
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import Array, Layout, Move
from fiberprod.scalars.oracle import all_equal

ZERO, ONE = mpq(0), mpq(1)


class Scalars(ABC):
    """An array of exact scalars. No operation changes its operands."""

    __slots__ = ()

    is_rational = True

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __iter__(self) -> Iterator[Scalar]: ...

    @abstractmethod
    def __getitem__(self, position: int) -> Scalar: ...

    @abstractmethod
    def __mul__(self, other: Scalars) -> Scalars: ...

    @abstractmethod
    def contract(self, mine: Layout, other: Scalars, theirs: Layout) -> Scalars:
        """The entries of the products of two stacks of matrices."""

    @abstractmethod
    def rearranged(self, move: Move) -> Scalars:
        """The same entries, laid out anew."""

    @abstractmethod
    def take(self, index: Array) -> Scalars:
        """The entries at the given flat positions."""

    @abstractmethod
    def sum_by(self, keys: Array, size: int) -> Scalars:
        """Entry k is the sum of the entries whose key is k."""

    @abstractmethod
    def max_by(self, keys: Array, size: int) -> Scalars:
        """Entry k is the greatest of 0 and the entries whose key is k."""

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

    @property
    def is_nonnegative(self) -> bool:
        return not self.negative().any()

    @property
    def has_zero(self) -> bool:
        return not self.nonzero().all()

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
    def boxed(self) -> Scalars:
        """The same entries, each as an object of its own."""

    def settled(self) -> Scalars:
        """The same entries, in the form that is cheapest to add."""
        return self

    @abstractmethod
    def scaled(self, number: Scalar) -> Scalars: ...

    def normalized(self) -> Scalars:
        """The entries over their total, which has to be positive."""
        return self.scaled(1 / self.total())

    def common(self) -> Scalar | None:
        """The value of every entry, if they have just one."""
        first, *others = self
        return first if all(other == first for other in others) else None

    def primitive(self) -> Scalars:
        """The same entries, without common factors, if there are few."""
        return self

    @property
    def zero(self) -> Scalar:
        return ZERO

    @property
    def is_reduced(self) -> bool:
        """Whether the entries are at hand in lowest terms."""
        return True

    @property
    def is_bulky(self) -> bool:
        """Whether the entries have so many digits that a cache should not hoard them."""
        return False
