"""What code can ask of a rational function: is it zero, equal to another, a number, non-negative.

The answers are about the function as a whole, unless an oracle is consulted (see `oracle`).
"""

import numbers
from typing import Self

import numpy as np

from fiberprod.rationals import mpq
from fiberprod.scalars.gate import scalar
from fiberprod.scalars.oracle import current, refuse
from fiberprod.scalars.symbolic.algebraic import Algebraic
from fiberprod.scalars.symbolic.arithmetic import Arithmetic, BranchError, is_rational, to_float
from fiberprod.scalars.symbolic.factored import Factors, cancel, fingerprint, is_positive, merge


class Comparable(Arithmetic):
    """The tests of a constant times powers of polynomials, in lowest terms."""

    __slots__ = ()

    _constant: mpq
    _powers: Factors
    _irreducible: bool
    _fingerprint: int | None

    @property
    def _hash(self) -> int:
        """The same for equal functions, however they are factored."""
        if self._fingerprint is None:
            self._fingerprint = fingerprint(self._powers)  # type: ignore[misc]
        return hash((self._constant, self._fingerprint) if self._powers else self._constant)

    @property
    def _name(self) -> str | None:
        if self._constant != 1 or len(self._powers) != 1:
            return None
        ((p, exponent),) = self._powers.items()
        return p.names[0] if p.size == exponent == 1 else None

    def __bool__(self) -> bool:
        if self._powers and (oracle := current()):
            return oracle.is_nonzero(self)
        return bool(self._constant)

    def is_identically_zero(self) -> bool:
        """Whether it is the zero function. @private"""
        return not self._constant

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Comparable):
            is_same = self._is_same(other)
        elif is_rational(other) or isinstance(other, Algebraic):
            other = scalar(other)
            is_same = not self._powers and bool(other == self._constant)
        else:
            if isinstance(other, numbers.Number | np.bool_) and current():  # An `mpq` may equal it.
                refuse("compares a mass with a float or a bool", self)
                return not self._powers and bool(self._constant == other)
            return NotImplemented
        if is_same or not (oracle := current()):
            return is_same
        return oracle.are_equal([(self, other)])

    def _is_same(self, other: "Comparable") -> bool:
        if self._constant != other._constant:  # It is the same however the rest is factored.
            return False
        if (same := self._powers == other._powers) or (self._irreducible and other._irreducible):
            return same
        return self._hash == other._hash and not cancel(merge(self._powers, other._powers, -1))

    def __hash__(self) -> int:
        refuse("hashes a mass, as a set, a dict or a space does", self)
        return self._hash

    def _number(self) -> mpq:
        if self._powers:
            refuse("rounds a mass, as `int` and `float` do", self)
            raise BranchError(f"{self!r} is not a number; evaluate it with `at` first.")
        return self._constant

    def __abs__(self) -> Self:
        if (oracle := current()) and oracle.concerns(self):
            return self if oracle.has_sign(self, ">=") else -self
        return self.of(abs(self._number()))

    def __float__(self) -> float:
        return to_float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def is_nonnegative(self) -> bool:
        """Whether the signs of the coefficients show that it is at least 0 at positive points.

        @private
        """
        if self._constant >= 0 and is_positive(self._powers):
            return True
        oracle = current()
        return oracle is not None and oracle.concerns(self) and oracle.has_sign(self, ">=")
