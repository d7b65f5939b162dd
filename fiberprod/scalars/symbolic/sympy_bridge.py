"""Rational functions to and from SymPy, which is imported only when the user brings it."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import mul
from typing import Any

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.rationals import mpq
from fiberprod.scalars.field import FieldElement, Scalar
from fiberprod.scalars.symbolic.factored import Factors
from fiberprod.scalars.symbolic.polynomial import Polynomial
from fiberprod.text import brief, require, require_package

require_package("sympy")

import sympy

MAX_NESTING = 200


def to_sympy(constant: mpq, powers: Factors) -> Any:
    def convert(p: Polynomial) -> Any:
        return sympy.Add(*(sympy.Mul(c, *(sympy.Symbol(x) ** e for x, e in m)) for m, c in p.terms))

    scale = sympy.Rational(int(constant.numerator), int(constant.denominator))
    return sympy.Mul(scale, *(convert(p) ** e for p, e in powers.items()))


def from_sympy(
    expression: Any, field: type[FieldElement], parameters: Callable[[list[str]], Sequence[Scalar]]
) -> Scalar:
    """The element of a field that an expression denotes, given how to make its parameters."""
    require(expression, sympy.Expr, "A SymPy expression")
    symbols: dict[str, Any] = {}

    def read(part: Any, depth: int) -> Scalar:
        if depth > MAX_NESTING:
            raise TooLargeError(
                f"The expression nests more than {MAX_NESTING} deep; expand it first."
            )
        if part.is_Symbol:
            return parameters([_name(part, symbols)])[0]
        if part.is_Rational:
            return field.of(part)
        if part.is_Pow and part.exp.is_Integer:
            return read(part.base, depth + 1) ** int(part.exp)
        if not (part.is_Add or part.is_Mul):
            raise InputTypeError(
                f"{brief(part)} is not a rational function with exact coefficients; "
                "replace it by a symbol or a Rational."
            )
        operands = [read(operand, depth + 1) for operand in part.args]
        return field.sum(operands) if part.is_Add else reduce(mul, operands)

    return read(expression, 0)


def _name(symbol: Any, seen: dict[str, Any]) -> str:
    name: str = symbol.name
    if not symbol.is_commutative:
        raise InputTypeError(
            f"The symbol {brief(name)} does not commute, but a parameter is a real number; "
            "use a commutative symbol."
        )
    if seen.setdefault(name, symbol) != symbol:
        raise InputValueError(
            f"Two different symbols are named {brief(name)}, but a parameter is its name; "
            "rename one, or use the same symbol for both."
        )
    return name
