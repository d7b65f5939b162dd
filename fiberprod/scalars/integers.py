"""Arrays of integers that never wrap.

An array is held in int64 while a proven bound on its entries allows it, and as big integers
beyond. This class alone makes that choice.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import attrs
import gmpy2
import numpy as np
from gmpy2 import mpz
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

WORD = 2**63
FLOAT_EXACT = 2**53
_SMALL_PRODUCT = 4096  # Fewer multiplications than this do not repay the conversion to FLINT.

_gcd: Callable[[Array, Array], Array] = np.frompyfunc(gmpy2.gcd, 2, 1)
_divide: Callable[[Array, Array], Array] = np.frompyfunc(gmpy2.divexact, 2, 1)
_to_int: Callable[[Array], Array] = np.frompyfunc(int, 1, 1)


def objects(items: Sequence[Any]) -> Array:
    """The items in a one-dimensional array, untouched: `np.array` would unpack or convert them."""
    return np.fromiter(items, object, len(items))


@attrs.define(eq=False)
class Integers:
    """Integers in an array: int64 with |x| ≤ `bound` < WORD, or objects with `bound` = WORD.

    >>> (Integers.of([2**62, 1]) * Integers.of([4, 4])).values.tolist()
    [18446744073709551616, 4]
    """

    values: Array
    bound: int

    @staticmethod
    def of(items: Sequence[int | mpz] | Array) -> Integers:
        """A copy of the items, in the narrowest form that holds them."""
        if isinstance(items, np.ndarray) and items.dtype != object:
            bound = max(int(items.max(initial=0)), -int(items.min(initial=0)))
            return Integers(items.astype(np.int64 if bound < WORD else object), min(bound, WORD))
        try:
            if isinstance(items, np.ndarray):
                return Integers.of(items.astype(np.int64))
            return Integers.of(np.fromiter(items, np.int64, len(items)))
        except OverflowError:
            return Integers(items if isinstance(items, np.ndarray) else objects(items), WORD)

    @property
    def wide(self) -> Array:
        return self.values.astype(object, copy=False)

    def take(self, index: Array) -> Integers:
        return Integers(self.values.take(index), self.bound)

    def _tight(self) -> int:
        """The least bound. The recorded one costs nothing, but overestimates."""
        return int(np.abs(self.values).max(initial=0)) if self.bound < WORD else WORD

    def __mul__(self, other: Integers) -> Integers:
        bound = self.bound * other.bound
        if max(self.bound, other.bound) < WORD and (
            bound < WORD or (bound := self._tight() * other._tight()) < WORD
        ):
            return Integers(self.values * other.values, bound)
        return Integers(self.wide * other.wide, WORD)

    def times(self, factor: int | mpz) -> Integers:
        if factor == 1:
            return self
        size = abs(int(factor)) if -WORD < factor < WORD else WORD
        return self * Integers(np.array([factor], np.int64 if size < WORD else object), size)

    def sum_by(self, keys: Array, size: int) -> Integers:
        """Entry k is the sum of the entries whose key is k."""
        values, bound = self.values, self.bound * max(len(keys), 1)
        if self.bound < WORD <= bound:
            bound = self._tight() * int(np.bincount(keys).max(initial=0))
        if bound >= WORD:
            values, bound = self.wide, WORD
        sums = np.zeros(size, values.dtype)
        np.add.at(sums, keys, values)
        return Integers(sums, bound)

    def total(self) -> mpz:
        if self.bound * self.values.size < WORD:
            return mpz(int(self.values.sum()))
        return sum(self.values.ravel().tolist(), mpz(0))

    def cancel(self, other: Integers) -> tuple[Integers, Integers]:
        """Both arrays, divided entry by entry by their greatest common divisor."""
        if max(self.bound, other.bound) < WORD:
            common = np.gcd(self.values, other.values)
            return (
                Integers(self.values // common, self.bound),
                Integers(other.values // common, other.bound),
            )
        top, bottom = self.wide, other.wide
        common = _gcd(top, bottom)
        return Integers.of(_divide(top, common)), Integers.of(_divide(bottom, common))

    def __matmul__(self, other: Integers) -> Integers:
        (rows, inner), columns = self.values.shape, other.values.shape[1]
        if max(self.bound, other.bound) < WORD:
            bound = self._tight() * other._tight() * inner
            if bound <= FLOAT_EXACT:  # Every partial sum is then an integer that a float holds.
                product = self.values.astype(float) @ other.values.astype(float)
                return Integers(product.astype(np.int64), bound)
            if bound < WORD:
                return Integers(self.values @ other.values, bound)
        if rows * inner * columns < _SMALL_PRODUCT or min(rows, inner, columns) < 8:
            return Integers(self.wide @ other.wide, WORD)
        from flint import fmpz_mat

        left, right = (fmpz_mat(_to_int(side.values).tolist()) for side in (self, other))
        entries = objects([mpz(int(entry)) for entry in (left * right).entries()])
        return Integers(entries.reshape(rows, columns), WORD)

    def over(self, other: Integers) -> Array:
        """The nearest float to each quotient."""
        if all(x.bound <= FLOAT_EXACT or x._tight() <= FLOAT_EXACT for x in (self, other)):
            return np.true_divide(self.values, other.values)
        return np.asarray(_to_int(self.values) / _to_int(other.values), float)
