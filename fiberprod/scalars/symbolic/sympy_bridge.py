"""Rational functions to and from SymPy, which is imported only when the user brings it."""

import math
from typing import Any

import sympy

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.scalars.symbolic.function import RationalFunction, parameters
from fiberprod.scalars.symbolic.polynomial import Polynomial
from fiberprod.text import brief, require

MAX_NESTING = 200


def to_sympy(function: RationalFunction) -> Any:
    def convert(p: Polynomial) -> Any:
        return sympy.Add(*(sympy.Mul(c, *(sympy.Symbol(x) ** e for x, e in m)) for m, c in p.terms))

    constant = sympy.Rational(int(function.constant.numerator), int(function.constant.denominator))
    return sympy.Mul(constant, *(convert(p) ** e for p, e in function._powers.items()))


def from_sympy(expression: Any) -> RationalFunction:
    require(expression, sympy.Expr, "A SymPy expression")
    return _read(expression, {}, 0)


def _read(expression: Any, symbols: dict[str, Any], depth: int) -> RationalFunction:
    if depth > MAX_NESTING:
        raise TooLargeError(f"The expression nests more than {MAX_NESTING} deep; expand it first.")
    if expression.is_Symbol:
        name = expression.name
        if not expression.is_commutative:
            raise InputTypeError(
                f"The symbol {brief(name)} does not commute, but a parameter is a real number; "
                "use a commutative symbol."
            )
        if symbols.setdefault(name, expression) != expression:
            raise InputValueError(
                f"Two different symbols are named {brief(name)}, but a parameter is its name; "
                "rename one, or use the same symbol for both."
            )
        return parameters([name])[0]
    if expression.is_Rational:
        return RationalFunction.of(expression)
    if expression.is_Pow and expression.exp.is_Integer:
        return _read(expression.base, symbols, depth + 1) ** int(expression.exp)
    if not (expression.is_Add or expression.is_Mul):
        raise InputTypeError(
            f"{brief(expression)} is not a rational function with exact coefficients; "
            "replace it by a symbol or a Rational."
        )
    parts = [_read(part, symbols, depth + 1) for part in expression.args]
    return RationalFunction.of(
        RationalFunction.sum(parts) if expression.is_Add else math.prod(parts)
    )
