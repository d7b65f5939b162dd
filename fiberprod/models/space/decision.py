"""The decision procedure: find an exact point of a system, or prove that it has none.

Cheap steps go first. Solving linear equations and reading signs have happened already. Then come
rational trial points, signs on simplices, cases, the listing of finite solution sets, and z3.
Trial points are checked exactly, so they affect the time that an answer takes and never the answer.
"""

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from fiberprod.models.space.clock import tick
from fiberprod.models.space.finite import solutions
from fiberprod.models.space.signs import FALSE
from fiberprod.models.space.system import Point, System
from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import Comparison, Constraint, as_function

_TRIALS = 24
_CASE_DEPTH = 5


def guess(constraints: Iterable[Constraint], names: Sequence[str]) -> Point:
    """Small numbers, or the centre of a simplex. Most models are valid there."""
    point: Point = {x: mpq(1, n) for n, x in enumerate(names, 2 * len(names) + 5)}
    for c in constraints:
        if isinstance(c, Comparison) and c.relation == "==" and (tied := c.parameters):
            point |= dict.fromkeys(tied, mpq(1, len(tied)))
    return point


def find(system: System | None, depth: int = 0) -> Point | None:
    """A point of the system, solved parameters included, or None if there is none."""
    if system is None:
        return None
    point: Point = {}
    for component in system.components:
        found = _find_connected(component, depth)
        if found is None:
            return None
        point |= found
    return system.complete(point)


def listed(system: System) -> list[Point] | None:
    """All points of the conditions, if the equations alone leave finitely many."""
    bound = {name for p in system.equations for name in p.names}
    points = solutions(system.equations) if bound and len(bound) == len(system.names) else None
    return None if points is None else [point for point in points if system.holds(point)]


def _find_connected(system: System, depth: int) -> Point | None:
    trials = _trials(system)
    if not system.equations:
        for point in filter(system.holds, islice(trials, 2)):
            return point
    if _is_refuted_by_signs(system):
        return None
    for point in filter(system.holds, chain(() if system.equations else trials, _corners(system))):
        return point
    if (points := listed(system)) is not None:
        return next(iter(points), None)
    if depth < _CASE_DEPTH and (cases := system.cases()) is not None:
        found = (find(case, depth + 1) for case in cases)
        anywhere = dict.fromkeys(system.names, mpq(0))
        return next((anywhere | point for point in found if point is not None), None)
    for point in filter(system.holds, _trials_on_equations(system, trials)):
        return point
    from fiberprod.models.space.solver import solve

    return solve(system)


def _is_refuted_by_signs(system: System) -> bool:
    lows, highs = system.facts.box
    if any(low > highs.get(name, low) for name, low in lows.items()):
        return True
    for c in system.conditions:
        tick()
        if system.facts.simplify(c, thorough=True) == FALSE:
            return True
    return False


def _trials(system: System) -> Iterator[Point]:
    """Points of the box that bounds on single parameters give, often near its lowest corner."""
    lows, highs = system.facts.box
    widest = max(len(p.names) for p in system.factors)
    draw = random.Random(0)
    for trial in range(_TRIALS):
        tick()
        steps, shrink = 3 + trial**2, widest if trial % 3 < 2 else 1
        point = {}
        for name in system.names:
            low = lows.get(name, highs.get(name, mpq(1)) - 1 - trial % 2)
            high = highs.get(name, low + 1 + trial % 2 * trial)
            point[name] = low + (high - low) * mpq(draw.randrange(1, steps), steps * shrink)
        yield point


def _corners(system: System) -> Iterator[Point]:
    """The lowest corner of the box and some of its neighbours: the vertices of a simplex."""
    lows, highs = system.facts.box
    lowest = {name: lows.get(name, mpq(0)) for name in system.names}
    yield lowest
    for name in islice(highs, _TRIALS):
        tick()
        yield lowest | {name: highs[name]}


def _trials_on_equations(system: System, trials: Iterator[Point]) -> Iterator[Point]:
    """Trial points in which one coordinate for each equation is solved for."""
    bound = sorted({name for p in system.equations for name in p.names})
    for turn, trial in enumerate(trials):
        unknown = (bound * 2)[turn % len(bound) :][: min(len(system.equations), len(bound))]
        fixed = {name: value for name, value in trial.items() if name not in unknown}
        rest = [as_function(p).replaced(fixed) for p in system.equations]
        if all(f.powers for f in rest):
            factors = [max(f.powers, key=lambda p: p.degree) for f in rest]
            yield from (trial | point for point in solutions(factors) or ())
