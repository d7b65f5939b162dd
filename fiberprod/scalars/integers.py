"""Arrays of integers that never wrap.

An array is held in int64 while a proven bound on its entries allows it, and as big integers
beyond. This class alone makes that choice. The same bound foretells a product that would be too
long, which has to be refused beforehand because GMP aborts when it runs out of memory.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeAlias

import attrs
import gmpy2
import numpy as np
from numpy.typing import NDArray

from fiberprod.errors import TooLargeError
from fiberprod.rationals import mpz
from fiberprod.text import count

Array: TypeAlias = NDArray[Any]
Move: TypeAlias = Callable[[Array], Array]
"""A numpy function that only lays entries out anew."""
Layout: TypeAlias = tuple[tuple[int, ...], tuple[int, ...], tuple[int, ...]]
"""The shape of some entries, a new order of its axes if any, and their shape as matrices."""

WORD = 2**63
FLOAT_EXACT = 2**53
MAX_DIGITS = 1_000_000
MAX_TABLE_DIGITS = 10**10
_DIGITS_PER_BIT = math.log10(2)
_GMP_BITS = 400  # From here on GMP multiplies faster than Python does.
_FEW = 64  # So few products take no longer as objects than finding their true bound does.
_KEPT = 2**14
_SMALL_PRODUCT = 4096  # Fewer multiplications than this do not repay the conversion to FLINT.
_IS_LIMITED = ContextVar("digits_are_limited", default=True)

_gcd: Callable[[Array, Array], Array] = np.frompyfunc(gmpy2.gcd, 2, 1)
_divide: Callable[[Array, Array], Array] = np.frompyfunc(gmpy2.divexact, 2, 1)
_to_int: Callable[[Array], Array] = np.frompyfunc(int, 1, 1)
_to_mpz: Callable[[Array], Array] = np.frompyfunc(mpz, 1, 1)


def objects(items: Sequence[Any]) -> Array:
    """The items in a one-dimensional array, untouched: `np.array` would unpack or convert them."""
    return np.fromiter(items, object, len(items))


def matrices(values: Array, layout: Layout) -> Array:
    sizes, order, shape = layout
    return (values.reshape(sizes).transpose(order) if order else values).reshape(shape)


def _is_too_long(bits: int, numbers: int) -> bool:
    digits = bits * _DIGITS_PER_BIT
    return (digits > MAX_DIGITS or digits * numbers > MAX_TABLE_DIGITS) and _IS_LIMITED.get()


def check_digits(bits: int, numbers: int = 1) -> None:
    """Refuses to compute that many numbers of that length."""
    if _is_too_long(bits, numbers):
        raise TooLargeError(
            f"This needs exact numbers of {count(int(bits * _DIGITS_PER_BIT))} digits, past the "
            f"limit of {count(MAX_DIGITS)} in one number and {count(MAX_TABLE_DIGITS)} in one "
            "table; round the entries to fewer digits between steps, or take fewer steps."
        )


@contextmanager
def any_digits() -> Iterator[None]:
    """Lifts the limit on digits, for numbers that exist already and only have to be checked."""
    token = _IS_LIMITED.set(False)
    try:
        yield
    finally:
        _IS_LIMITED.reset(token)


@attrs.define(eq=False)
class Integers:
    """Integers with |x| ≤ `bound`, in an array of int64 if that is below WORD, else of objects.

    >>> (Integers.of([2**62, 1]) * Integers.of([4, 4])).values.tolist()
    [18446744073709551616, 4]
    """

    values: Array
    bound: int
    _wide: Array | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Integers, (self.values, self.bound)

    @staticmethod
    def of(items: Sequence[int | mpz] | Array) -> Integers:
        """A copy of the items, in the narrowest form that holds them."""
        if not isinstance(items, np.ndarray):
            if len(items) <= 100:  # Python finds the bound of a few sooner than numpy does.
                bound = int(max(max(items), -min(items))) if items else 0
                return Integers(np.fromiter(items, _dtype(bound), len(items)), bound)
            try:
                items = np.fromiter(items, np.int64, len(items))
            except OverflowError:
                items = np.fromiter(items, object, len(items))
        bound = _largest(items)
        return Integers(items.astype(_dtype(bound)), bound)

    @property
    def wide(self) -> Array:
        """The entries as objects. A short table keeps them, since it may meet many long numbers."""
        if (wide := self._wide) is None:
            wide = self.values.astype(object, copy=False)
            if wide.size <= _KEPT:
                self._wide = wide
        return wide

    def take(self, index: Array) -> Integers:
        return Integers(self.values.take(index), self.bound)

    def _long(
        self, other: Integers, bound: int, terms: int, cells: int
    ) -> tuple[Array, Array, int]:
        """Both arrays, in types that hold `cells` sums of that many products, and their bound.

        This is for a recorded `bound` past a word. That costs nothing, but overestimates.
        """
        mine, theirs = self.values, other.values
        if cells > _FEW and self._is_measurable(cells) and other._is_measurable(cells):
            bound = (_largest(mine) or 1) * (_largest(theirs) or 1) * terms
            if bound < WORD:
                return mine.astype(np.int64, copy=False), theirs.astype(np.int64, copy=False), bound
        if (bits := bound.bit_length()) * cells > MAX_DIGITS and _is_too_long(bits, cells):
            bound = max(_largest(mine) * _largest(theirs) * terms, WORD)
            check_digits(bound.bit_length(), cells)
        if bits > _GMP_BITS and type(mine.item(0)) is type(theirs.item(0)) is int:
            if mine.size <= theirs.size:
                return _to_mpz(mine), theirs, bound
            return mine, _to_mpz(theirs), bound
        return (
            self.wide if self.bound < WORD else mine,
            other.wide if other.bound < WORD else theirs,
            bound,
        )

    def _is_measurable(self, cells: int) -> bool:
        """Whether its true bound is cheap to find, beside that many products."""
        return self.bound < WORD or 16 * self.values.size <= cells

    def __mul__(self, other: Integers) -> Integers:
        if (bound := (self.bound or 1) * (other.bound or 1)) < WORD:
            return Integers(self.values * other.values, bound)
        if not (cells := np.broadcast(self.values, other.values).size):
            return Integers.of(self.values * other.values)
        mine, theirs, bound = self._long(other, bound, 1, cells)
        return Integers(mine * theirs, bound)

    def __add__(self, other: Integers) -> Integers:
        kind = _dtype(bound := self.bound + other.bound)
        return Integers(self.values.astype(kind) + other.values.astype(kind), bound)

    def times(self, factor: int | mpz) -> Integers:
        return self if factor == 1 else self * Integers.of([factor])

    def sum_by(self, keys: Array, size: int) -> Integers:
        """Entry k is the sum of the entries whose key is k."""
        values, bound = self.values, self.bound * (len(keys) or 1)
        if self.bound < WORD <= bound:
            bound = _largest(values) * int(np.bincount(keys).max())
            values = values.astype(_dtype(bound), copy=False)
        sums = np.zeros(size, values.dtype)
        np.add.at(sums, keys, values)
        return Integers(sums, bound)

    def total(self) -> mpz:
        if self.values.size > 100 and self.bound * self.values.size < WORD:
            return mpz(int(self.values.sum()))
        return mpz(sum(self.values.ravel().tolist()))

    def cancel(self, other: Integers) -> tuple[Integers, Integers]:
        """Both arrays, divided entry by entry by their greatest common divisor."""
        if self.bound < WORD > other.bound:
            common = np.gcd(self.values, other.values)
            return (
                Integers(self.values // common, self.bound),
                Integers(other.values // common, other.bound),
            )
        top, bottom = self.wide, other.wide
        common = _gcd(top, bottom)
        return Integers.of(_divide(top, common)), Integers.of(_divide(bottom, common))

    def contract(self, left: Layout, other: Integers, right: Layout) -> Integers:
        """The entries of the products of two stacks of matrices."""
        (stack, rows, inner), columns = left[2], right[2][2]
        a, b, bound = self.values, other.values, (self.bound or 1) * (other.bound or 1) * inner
        if bound >= WORD:
            a, b, bound = self._long(other, bound, inner, stack * rows * columns)
        a, b = matrices(a, left), matrices(b, right)
        if inner < 8 or rows < 8 or columns < 8 or rows * inner * columns < _SMALL_PRODUCT:
            return Integers((a * b if inner == 1 else a @ b).ravel(), bound)
        if bound <= FLOAT_EXACT:  # Every partial sum is then an integer that a float holds.
            return Integers((a.astype(float) @ b.astype(float)).astype(np.int64).ravel(), bound)
        if bound < WORD:
            return Integers((a @ b).ravel(), bound)
        from flint import fmpz_mat

        pairs = zip(*(map(fmpz_mat, _to_int(side).tolist()) for side in (a, b)), strict=True)
        return Integers(objects([mpz(int(x)) for p, q in pairs for x in (p * q).entries()]), bound)

    def over(self, other: Integers) -> Array:
        """The nearest float to each quotient."""
        if self.bound < WORD > other.bound and all(
            x.bound <= FLOAT_EXACT or _largest(x.values) <= FLOAT_EXACT for x in (self, other)
        ):
            return np.true_divide(self.values, other.values)
        return np.asarray(_to_int(self.values) / _to_int(other.values), float)


def _dtype(bound: int) -> type:
    return np.int64 if bound < WORD else object


def least(values: Array) -> int:
    """The least entry, or 1 if there is none. On short arrays `argmin` is quicker than `min`."""
    return int(values.item(values.argmin())) if values.size else 1


def _largest(values: Array) -> int:
    """The greatest absolute value."""
    return max(int(values.item(values.argmax())), -least(values)) if values.size else 0
