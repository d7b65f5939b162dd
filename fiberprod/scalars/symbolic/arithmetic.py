"""What the fields of this package share: operators, guarded powers and the reading of data."""

import numbers
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from fiberprod.errors import (
    FiberprodError,
    InputTypeError,
    InputValueError,
    TooLargeError,
    ZeroMassError,
)
from fiberprod.rationals import mpq
from fiberprod.scalars.field import FieldElement, Scalar
from fiberprod.scalars.gate import MAX_EXPONENT, rational
from fiberprod.text import brief, number

if TYPE_CHECKING:
    from fiberprod.scalars.annotations import Exact

A = TypeVar("A", bound="Arithmetic")
MAX_BITS = 10**8


class BranchError(InputTypeError):
    """A definite answer was asked of something that depends on parameters.

    >>> (t,) = fp.parameters("t")
    >>> 0 <= t <= 1
    Traceback (most recent call last):
    fiberprod.scalars.symbolic.arithmetic.BranchError: The constraint t >= 0 is neither true ...
    """


def coefficient(value: Any) -> mpq:
    """A number that meets a field element, through the gate."""
    try:
        return rational(value)
    except (InputTypeError, InputValueError) as error:
        if isinstance(value, tuple) and value and isinstance(value[0], FieldElement):
            raise InputTypeError(
                f'{brief(value)} is a tuple; unpack it, as in `(t,) = parameters("t")`.'
            ) from None
        raise type(error)(f"In a formula: {error}") from None


def operator(method: Callable[[Any, Any], Any]) -> Callable[[A, "Exact | Arithmetic"], A]:
    """A binary operator whose second operand is first brought into the field."""

    def apply(self: Any, other: Any) -> Any:
        if type(other) is not type(self):
            if hasattr(other, "__array_ufunc__"):  # An array or a vector knows how.
                return NotImplemented
            other = self.of(other)
        return method(self, other)

    return apply


class Arithmetic(FieldElement):
    """A field element whose operators come from its sum, product and inverse."""

    __slots__ = ()

    @property
    def _name(self) -> str | None:
        """The name of the parameter that this element is, if it is one."""
        return None

    @abstractmethod
    def _times(self, other: Self, exponent: int) -> Self:
        """`self * other**exponent`, where a negative exponent comes with a nonzero base."""

    def _over(self, other: Self, exponent: int = 1) -> Self:
        if not other:
            raise ZeroMassError(f"{number(self)} is divided by zero; use a nonzero divisor.")
        return self._times(other, -exponent)

    __add__ = __radd__ = operator(lambda a, b: a.sum((a, b)))
    __sub__ = operator(lambda a, b: a.sum((a, -b)))
    __rsub__ = operator(lambda a, b: a.sum((b, -a)))
    __mul__ = __rmul__ = operator(lambda a, b: a._times(b, 1))
    __truediv__ = operator(lambda a, b: a._over(b))
    __rtruediv__ = operator(lambda a, b: b._over(a))

    def __pos__(self) -> Self:
        return self

    def __neg__(self) -> Self:
        return self._times(self.of(mpq(-1)), 1)

    def __pow__(self, exponent: int) -> Self:
        times, one = whole(exponent), self.of(mpq(1))
        return one._over(self, -times) if times < 0 else one._times(self, times) if times else one


def is_rational(value: object) -> bool:
    """Whether `==` should read the value as a number; a string or a float is never equal."""
    return isinstance(value, numbers.Rational) and not isinstance(value, bool | np.timedelta64)


def whole(exponent: Any) -> int:
    """An exponent, which is an integer of bounded size."""
    if type(exponent) is not int and not (is_rational(exponent) and exponent.denominator == 1):
        raise InputTypeError(f"An exponent must be an int, not {brief(exponent)}.")
    if abs(int(exponent)) > MAX_EXPONENT:
        raise TooLargeError(
            f"The exponent {number(exponent)} is past the limit of ±{MAX_EXPONENT:,}; "
            "give the power a parameter of its own."
        )
    return int(exponent)


def check_bits(bits: int) -> None:
    """Refuses a number too long to hold, since GMP aborts when it runs out of memory."""
    if bits > MAX_BITS:
        raise TooLargeError(f"This needs more than {MAX_BITS:,} bits; use smaller powers.")


def height(value: mpq) -> int:
    """About the number of bits in a rational: 0 for 0 and ±1, whose powers stay short."""
    return int(max(value.numerator.bit_length(), value.denominator.bit_length())) - 1


def power(base: Scalar, exponent: int) -> Scalar:
    """`base**exponent` in any field."""
    if exponent == 1:
        return base
    if type(base) is mpq:
        check_bits(height(base) * abs(exponent))
    return base**exponent


def to_float(value: mpq) -> float:
    """The nearest float."""
    try:
        return float(value)
    except OverflowError:
        raise TooLargeError(f"{number(value)} is too large for a float; keep it exact.") from None


def total(terms: list[Scalar]) -> Scalar:
    """The sum of scalars, in the largest field among them."""
    field = next((type(term) for term in terms if type(term) is not mpq), None)
    return sum(terms, mpq(0)) if field is None else field.sum(terms)


def integer(value: Any) -> int:
    """The integer that a piece of plain data spells."""
    read = rational(value)
    if read.denominator != 1:
        raise InputValueError(f"{number(read)} is not an integer; give the data as it was saved.")
    return int(read)


@contextmanager
def reading(kind: str, data: object) -> Iterator[None]:
    """Turns a failure to unpack plain data into an error that says so."""
    try:
        yield
    except FiberprodError:
        raise
    except (TypeError, ValueError, LookupError) as error:
        raise InputValueError(
            f"{brief(data)} is not the data of {kind}; give what `to_data` returned."
        ) from error
