"""The last resort: z3's complete procedure for polynomial conditions over the reals.

Only polynomials and generated names reach z3. Threads must not share a context unguarded.
"""

import threading
from functools import cache
from typing import Any

import z3
from gmpy2 import mpq, mpz

from fiberprod.errors import UndecidedError
from fiberprod.models.space.clock import out_of_time, tick
from fiberprod.models.space.system import Point, System
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import Algebraic, Constraint
from fiberprod.scalars.symbolic.algebraic import MAX_DEGREE
from fiberprod.scalars.symbolic.constraint import Comparison, Junction
from fiberprod.scalars.symbolic.polynomial import Polynomial

_LOCK = threading.Lock()


@cache
def _context() -> Any:
    return z3.Context()


def solve(system: System) -> Point | None:
    """A point of the system, or None if it has none."""
    if any(p.degree > MAX_DEGREE for p in system.factors):
        raise UndecidedError(
            f"A condition of degree above {MAX_DEGREE} was not decided by simple means; "
            "substitute numbers for some parameters."
        )
    if not _LOCK.acquire(timeout=tick()):
        raise out_of_time()
    try:
        outcome = _solve(system, tick())
    finally:
        _LOCK.release()
    # Raised only here, so that no traceback keeps z3's objects alive outside the lock.
    if isinstance(outcome, str):
        raise KeyboardInterrupt if "keyboard" in outcome else out_of_time()
    return outcome


def _solve(system: System, seconds: float) -> Point | str | None:
    """A point, None if there is none, or z3's reason for giving up."""
    context, symbols = _context(), {name: f"x{i}" for i, name in enumerate(system.names)}
    products = (c.left._powers for part in system.conditions for c in part._comparisons())
    linear = all(sum(p.degree * e for p, e in powers.items()) == 1 for powers in products)
    solver = (
        z3.SolverFor("QF_LRA", ctx=context)
        if linear
        else z3.Tactic("qfnra-nlsat", context).solver()
    )
    solver.from_string(
        "".join(f"(declare-const {symbol} Real)" for symbol in symbols.values())
        + "".join(f"(assert {_formula(c, symbols)})" for c in system.conditions)
    )
    solver.set(timeout=int(seconds * 1000) + 1)
    answer = solver.check()
    if answer == z3.unsat:
        return None
    if answer != z3.sat:
        return str(solver.reason_unknown())
    model = solver.model()
    values = [model.eval(z3.Real(x, context), model_completion=True) for x in symbols.values()]
    return dict(zip(symbols, Algebraic._in_one_field(map(_number, values)), strict=True))


def _number(value: Any) -> Scalar:
    if z3.is_rational_value(value):
        return mpq(value.as_string())
    return Algebraic.roots(c.as_string() for c in value.poly())[value.index() - 1]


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
    factors = [_polynomial(p, symbols) for p, e in c.left._powers.items() for _ in range(e)]
    relation = {"==": "=", "!=": "distinct"}.get(c.relation, c.relation)
    return f"({relation} (* 1 {' '.join(factors)}) 0)"
