"""Abstract numbers: polynomials, with the arithmetic of an `mpq`."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from fiberprod.errors import FiberprodError
from fiberprod.laws.theorems.argument import RUNNING, leave
from fiberprod.laws.theorems.opaque import Opaque, abstract, sealed, unsupported
from fiberprod.laws.theorems.terms import ONE, ZERO, Polynomial
from fiberprod.probability import Vector
from fiberprod.scalars.gate import rational

_LOOSE_TERMS = 16  # A longer sum is simplified at once, so that products of sums stay small.
MAX_TERMS = 300


def compact(formula: Polynomial) -> Polynomial:
    if len(formula.terms) > MAX_TERMS:
        leave(f"a formula has over {MAX_TERMS} terms; split the law into smaller ones.")
    if len(formula.terms) > _LOOSE_TERMS:
        return RUNNING.get().simplified(formula, "a long sum")
    return formula


def formula_of(value: Any) -> Polynomial:
    """Of an abstract number, or of an exact one."""
    if isinstance(value, Number):
        return value.formula
    try:
        return Polynomial.constant(rational(value))
    except FiberprodError:
        leave(f"it computes with a {type(value).__name__}; use rational numbers.")


def _arithmetic(operation: Callable[[Polynomial, Polynomial], Polynomial]) -> Callable[..., Any]:
    def method(self: Number, other: Any) -> Any:
        if isinstance(other, Vector):
            return NotImplemented
        if isinstance(other, str | Decimal):  # A vector takes these, but an `mpq` does not.
            unsupported("arithmetic with text")()
        return number(operation(self.formula, formula_of(other)))

    return method


def over(top: Polynomial, bottom: Polynomial) -> Polynomial:
    if not RUNNING.get().is_nonzero(bottom, ONE, "a divisor is not zero"):
        leave("it divides by a number that may be zero; `some.assume` that it is not.")
    return top * RUNNING.get().power(bottom, -1)


@sealed
class Number(Opaque):
    formula: Polynomial

    __add__ = __radd__ = _arithmetic(lambda a, b: a + b)
    __mul__ = __rmul__ = _arithmetic(lambda a, b: a * b)
    __sub__ = _arithmetic(lambda a, b: a - b)
    __rsub__ = _arithmetic(lambda a, b: b - a)
    __truediv__ = _arithmetic(over)
    __rtruediv__ = _arithmetic(lambda a, b: over(b, a))

    def __neg__(self) -> Number:
        return number(ZERO - self.formula)

    def __pos__(self) -> Number:
        return self

    def __pow__(self, exponent: int) -> Number:
        if type(exponent) is not int or not 0 <= exponent <= MAX_TERMS:
            unsupported("a power that is not a small natural number")()
        power = ONE
        for _ in range(exponent):
            power = compact(power * self.formula)
        return number(power)

    def __eq__(self, other: object) -> bool:
        sides = self.formula, formula_of(other)
        argument, gap = RUNNING.get(), abstract(self - other, Number).formula

        def build_in(answer: bool) -> None:
            if not answer:
                argument.assume_support(ONE, gap)

        if argument.claim is None and argument.is_nonzero(gap, ONE, "two numbers differ"):
            return False
        return argument.decide((), sides, None, build_in)

    __hash__ = Opaque.__hash__

    def __bool__(self) -> bool:
        return self != 0


def number(formula: Polynomial) -> Number:
    return Number.make(formula=compact(formula))
