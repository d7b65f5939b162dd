"""Dimensions of semialgebraic sets, and of their images under rational maps.

A set is cut into pieces. Near a point of a piece where its equations are independent and every
other polynomial is nonzero, the piece is a manifold, and the rank of a Jacobian there bounds a
dimension from below. Algebra bounds it from above. An answer is given only if the two agree.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs
from flint import nmod

from fiberprod.errors import TooLargeError, UndecidedError
from fiberprod.models.space.clock import tick
from fiberprod.models.space.decision import find, listed
from fiberprod.models.space.finite import dimension_bound
from fiberprod.models.space.signs import condition
from fiberprod.models.space.system import Point, System, vanishes
from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import (
    PRIME,
    Constraint,
    Polynomial,
    RationalFunction,
    as_function,
    residue,
    specimen,
)


@attrs.frozen(eq=False)
class Piece:
    """Part of a set: all its `points` if the conditions leave finitely many, else a typical one."""

    system: System
    points: list[Point]
    is_listed: bool = False

    def bounds(self, functions: Sequence[RationalFunction]) -> tuple[int, int]:
        """The least and the greatest dimension that the image of the piece may have."""
        system = self.system
        functions = [f.replaced(system.solved) for f in functions]
        equations = [as_function(p) for p in system.equations]
        if not equations:
            return (generic_rank(functions),) * 2
        free = {x for f in functions for x in f.parameters}.difference(system.names)
        if self.is_listed and not free:
            return 0, 0
        low = 0
        for point in self.points:
            typical = {x: specimen(x) for x in free} | point
            if self.is_listed:
                low = max(low, _rank_at(functions, typical, free))
            elif _rank_at(equations, typical, typical) == len(equations):
                low = max(
                    low, _rank_at([*equations, *functions], typical, typical) - len(equations)
                )
        cut = len(system.names) if self.is_listed else dimension_bound(system.equations)
        high = len(free) + len(system.names) - cut
        if low < high:
            high = min(high, generic_rank(functions), generic_rank([*equations, *functions]) - 1)
        return low, high


def pieces(whole: System) -> Iterator[Piece]:
    """Nonempty pieces that cover the set, but for parts in the Zariski closure of one of them."""
    stack: list[System | None] = [whole]
    seen = set()
    while stack:
        tick()
        system = stack.pop()
        if system is None:
            continue
        key = frozenset(system.conditions), frozenset(system.solved.items())
        if key in seen:
            continue
        seen.add(key)
        equations = system.equations
        if (points := listed(system)) is not None:
            if points:
                yield Piece(system, points, is_listed=True)
            continue
        if equations and (cases := system.cases()) is not None:
            stack += cases
            continue
        others = [p for p in system.factors if p not in equations]
        typical = [condition(as_function(p), "!=") for p in others]
        singular = [
            condition(RationalFunction.from_terms(partial), "==")
            for partial in (equations[0].gradient.values() if len(equations) == 1 else ())
        ]
        if singular:
            typical.append(~Constraint.all(singular))
        point = find(System(system.conditions).also(typical))
        if point is not None:
            yield Piece(system, [dict.fromkeys(system.names, mpq(0)) | point])
        elif (cases := system.cases()) is not None:
            stack += cases
        elif find(system) is not None:
            stack += _boundary(system, others, singular)


def _boundary(
    system: System, others: list[Polynomial], singular: list[Constraint]
) -> list[System | None]:
    """Smaller systems that cover one without a typical point."""
    for p in others:
        if find(system.also([~vanishes(p)])) is None:
            return [system.also([vanishes(p)])]
    faces = [system.also([vanishes(p)]) for p in others]
    return [*faces, system.also(singular)] if singular else faces


def image_dimension(system: System, functions: Sequence[RationalFunction]) -> int:
    """The dimension of the image of a set on which the functions are defined; -1 if empty."""
    low = high = -1
    for piece in pieces(system):
        bounds = piece.bounds(functions)
        low, high = max(low, bounds[0]), max(high, bounds[1])
    if low < high:
        raise uncertified(f"lies between {low} and {high}")
    return low


def uncertified(finding: str) -> UndecidedError:
    return UndecidedError(
        f"The dimension {finding}, and could not be certified; solve the equations for some "
        "parameters, or substitute numbers."
    )


def generic_rank(functions: Sequence[RationalFunction]) -> int:
    """The rank of the Jacobian over the field of rational functions."""
    constants: defaultdict[frozenset[Any], Any] = defaultdict(int)
    for f in functions:
        constants[frozenset(f.powers.items())] += f.constant
    factors = dict.fromkeys(p for f in functions for p in f.powers)
    # The functions are monomials in their factors, so the image lies in a toric variety.
    exponents = _echelon([{p: mpq(e) for p, e in f.powers.items()} for f in functions])
    alone = {p for row in exponents if len(row) == 1 for p in row}  # Such as a common divisor.
    exponents = [{p: e for p, e in row.items() if p not in alone} or row for row in exponents]
    high = min(len(exponents), len({name for p in factors for name in p.names}))
    low = 0
    if all(p.residue for p in factors):  # A rank at one point, modulo a prime, is a lower bound.
        low = _log_rank(
            exponents, lambda p, x: nmod(residue(p.gradient[x].items()), PRIME) / p.residue
        )
    # A sum that is constant on the image but not on that variety takes a dimension away.
    may_cut = low == len(exponents) - 1 and any(c for powers, c in constants.items() if powers)
    try:
        if low == high or (may_cut and not RationalFunction.sum(functions).powers):
            return low
        return _log_rank(
            exponents, lambda p, x: RationalFunction.from_terms(p.gradient[x]) / as_function(p)
        )
    except TooLargeError as error:
        raise uncertified(f"is at least {low}") from error


def _log_rank(
    exponents: Sequence[Mapping[Polynomial, mpq]], slope: Callable[[Polynomial, str], Any]
) -> int:
    """The rank of the rows d log f, which are sums of the sparse rows d log p of the factors."""
    factors = dict.fromkeys(p for powers in exponents for p in powers)
    slopes = {p: {name: slope(p, name) for name in p.names} for p in factors}
    rows = []
    for powers in exponents:
        row: defaultdict[str, Any] = defaultdict(int)
        for p, e in powers.items():
            for name, value in slopes[p].items():
                row[name] += value * int(e.numerator) / int(e.denominator)
        rows.append(row)
    return len(_echelon(rows))


def _rank_at(functions: Iterable[RationalFunction], point: Point, by: Container[str]) -> int:
    rows = [{x: f.derivative(x).at(point) for x in f.parameters if x in by} for f in functions]
    return len(_echelon(rows))


def _echelon(rows: Sequence[Mapping[Any, Any]]) -> list[dict[Any, Any]]:
    """A basis of the span of sparse rows over any field. Rare columns are pivots first."""
    uses = Counter(column for row in rows for column in row)
    order = {column: i for i, column in enumerate(sorted(uses, key=uses.__getitem__))}
    basis: dict[Any, dict[Any, Any]] = {}
    for given in sorted(rows, key=len):
        row = {column: value for column, value in given.items() if value}
        while row and (pivot := min(row, key=order.__getitem__)) in basis:
            scale = row[pivot] / basis[pivot][pivot]
            for column, value in basis[pivot].items():
                tick()
                if entry := row.pop(column, 0) - scale * value:
                    row[column] = entry
        if row:
            basis[pivot] = row
    return list(basis.values())
