"""The last resort: z3's complete procedure for polynomial conditions over the reals.

Only polynomials and generated names reach z3.
"""

from typing import Any

from fiberprod.errors import UndecidedError
from fiberprod.models.space.clock import out_of_time, tick
from fiberprod.models.space.system import Point, System
from fiberprod.models.space.worker import Worker
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import (
    MAX_DEGREE,
    Algebraic,
    Comparison,
    Constraint,
    Junction,
    Polynomial,
)

_Z3 = Worker()


def solve(system: System) -> Point | None:
    """A point of the system, or None if it has none."""
    if any(p.degree > MAX_DEGREE for p in system.factors):
        raise UndecidedError(
            f"A condition of degree above {MAX_DEGREE} was not decided by simple means; "
            "substitute numbers for some parameters."
        )
    symbols = {name: f"x{i}" for i, name in enumerate(system.names)}
    products = (c.left.powers for part in system.conditions for c in part.comparisons())
    is_linear = all(sum(p.degree * e for p, e in powers.items()) == 1 for powers in products)
    script = "".join(f"(declare-const {symbol} Real)" for symbol in symbols.values())
    script += "".join(f"(assert {_formula(c, symbols)})" for c in system.conditions)
    if not _Z3.lock.acquire(timeout=tick()):
        raise out_of_time()
    try:
        answer = _Z3.ask(script, list(symbols.values()), is_linear, tick())
    finally:
        _Z3.lock.release()
    if isinstance(answer, str):
        tick()
        raise UndecidedError(
            f"z3 gave no answer ({answer}); substitute numbers for some parameters."
        )
    if answer is None:
        return None
    return dict(zip(symbols, Algebraic.in_one_field(map(_number, answer)), strict=True))


def _number(value: Any) -> Scalar:
    if isinstance(value, str):
        return mpq(value)
    coefficients, place = value
    return Algebraic.roots(coefficients)[place]


def _polynomial(p: Polynomial, symbols: dict[str, str]) -> str:
    terms = []
    for monomial, c in p.terms:
        scale = f"(- {mpz(-c)})" if c < 0 else str(mpz(c))
        terms.append(f"(* 1 {scale} {''.join(f'{symbols[x]} ' * e for x, e in monomial)})")
    return f"(+ 0 {' '.join(terms)})"


def _formula(c: Constraint, symbols: dict[str, str]) -> str:
    if isinstance(c, Junction):
        parts = " ".join(_formula(part, symbols) for part in c.parts)
        return f"(and true {parts})" if c.connective == "&" else f"(or false {parts})"
    assert isinstance(c, Comparison)
    factors = [_polynomial(p, symbols) for p, e in c.left.powers.items() for _ in range(e)]
    relation = {"==": "=", "!=": "distinct"}.get(c.relation, c.relation)
    return f"({relation} (* 1 {' '.join(factors)}) 0)"
