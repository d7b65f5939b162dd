"""Rational functions to and from SymPy, which is imported only when the user brings it."""

import math
from typing import Any

import sympy

from fiberprod.errors import InputTypeError, TooLargeError
from fiberprod.scalars.symbolic.function import RationalFunction, parameters
from fiberprod.scalars.symbolic.polynomial import Polynomial
from fiberprod.text import brief, require

MAX_NESTING = 200


def to_sympy(function: RationalFunction) -> Any:
    def convert(p: Polynomial) -> Any:
        return sympy.Add(*(sympy.Mul(c, *(sympy.Symbol(x) ** e for x, e in m)) for m, c in p.terms))

    constant = sympy.Rational(int(function.constant.numerator), int(function.constant.denominator))
    return sympy.Mul(constant, *(convert(p) ** e for p, e in function._powers.items()))


def from_sympy(expression: Any, depth: int = 0) -> RationalFunction:
    require(expression, sympy.Expr, "A SymPy expression")
    if depth > MAX_NESTING:
        raise TooLargeError(f"The expression nests more than {MAX_NESTING} deep; expand it first.")
    if expression.is_Symbol:
        return parameters([expression.name])[0]
    if expression.is_Rational:
        return RationalFunction.of(expression)
    if expression.is_Pow and expression.exp.is_Integer:
        return from_sympy(expression.base, depth + 1) ** int(expression.exp)
    if not (expression.is_Add or expression.is_Mul):
        raise InputTypeError(
            f"{brief(expression)} is not a rational function with exact coefficients; "
            "replace it by a symbol or a Rational."
        )
    parts = [from_sympy(part, depth + 1) for part in expression.args]
    return RationalFunction.of(
        RationalFunction.sum(parts) if expression.is_Add else math.prod(parts)
    )
