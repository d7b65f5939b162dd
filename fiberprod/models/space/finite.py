"""The real solutions of polynomial equations that have finitely many complex ones.

A new last variable u is set equal to a linear form in the others. A lexicographic Gröbner basis
then holds a polynomial in u alone, and if the form tells the solutions apart, each real root
determines one solution, with all its coordinates in Q(u).
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from flint import fmpz_mpoly_vec

from fiberprod.models.space.clock import tick
from fiberprod.models.space.system import Point
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import (
    MAX_DEGREE,
    Algebraic,
    Monomial,
    Polynomial,
    Ring,
    ring_around,
    total,
)

MAX_UNKNOWNS = 12
_BASIS_LIMITS = (120, 250, 5_000)  # Polynomials, terms and bits: FLINT cannot be interrupted.
_FORM = ""  # No parameter has this name.


def _basis(ring: Ring, equations: Sequence[Polynomial], *more: Any) -> list[Any] | None:
    tick()
    if len(ring.names) > MAX_UNKNOWNS + 1 or any(p.degree > MAX_DEGREE for p in equations):
        return None
    generators: Any = fmpz_mpoly_vec([*(p.within(ring) for p in equations), *more], ring.context)
    basis, finished = generators.buchberger_naive(limits=_BASIS_LIMITS)
    return list(basis.autoreduction()) if finished else None


def dimension_bound(equations: Sequence[Polynomial]) -> int:
    """How many dimensions the equations take away, at least."""
    ring = ring_around(equations)
    basis = _basis(ring, equations) if len(equations) > 1 else None
    leading = [{i for i, e in enumerate(p.monomial(0)) if e} for p in basis or ()]
    size = len(ring.names)
    covers = (chosen for n in range(1, size + 1) for chosen in combinations(range(size), n))
    return next((len(c) for c in covers if all(m.intersection(c) for m in leading)), size)


def solutions(equations: Sequence[Polynomial]) -> list[Point] | None:
    """All real solutions, or None if this method cannot list them."""
    names = ring_around(equations).names
    if len(equations) < len(names):
        return None
    ring = Ring([*names, _FORM], "lex")
    for step in (0, 1, -2, 5, 23):
        form = [(((x, 1),), step**i) for i, x in enumerate(reversed(names))]
        basis = _basis(ring, equations, ring.element((*form, (((_FORM, 1),), -1))))
        if basis is None:
            return None
        by_leader = defaultdict(list)
        for terms in map(ring.terms, basis):
            if not (leading := next(iter(terms))):
                return []
            by_leader[leading[0][0]].append(terms)
        if not all(any(len(next(iter(t))) == 1 for t in by_leader[x]) for x in ring.names):
            return None
        last = _specialize(by_leader[_FORM][0], _FORM, {})
        if len(last) > MAX_DEGREE + 1:
            return None
        points = [_extend(root, names, by_leader) for root in Algebraic.roots(last)]
        if None not in points:
            found = [point for point in points if point is not None]
            return [x for x in found if not any(p.value(x.__getitem__) for p in equations)]
    return None


def _specialize(terms: dict[Monomial, int], name: str, point: Point) -> list[Scalar]:
    """The coefficients of a polynomial in one parameter, once the others have their values."""
    parts = defaultdict(list)
    for monomial, c in terms.items():
        value = math.prod((point[x] ** e for x, e in monomial if x != name), start=mpq(c))
        parts[dict(monomial).get(name, 0)].append(value)
    coefficients = [total(parts[e]) for e in range(max(parts) + 1)]
    while coefficients and not coefficients[-1]:
        coefficients.pop()
    return coefficients


def _extend(
    root: Algebraic, names: Sequence[str], by_leader: dict[str, list[dict[Monomial, int]]]
) -> Point | None:
    """The only point above a root, or None if there may be several."""
    point: Point = {_FORM: root}
    for name in reversed(names):
        tick()
        lowest = min(filter(None, (_specialize(t, name, point) for t in by_leader[name])), key=len)
        k = len(lowest) - 1
        value = point[name] = -lowest[k - 1] / (k * lowest[k])
        if any(
            c != lowest[k] * math.comb(k, i) * (-value) ** (k - i) for i, c in enumerate(lowest)
        ):
            return None
    return {name: point[name] for name in names}
