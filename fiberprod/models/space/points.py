"""The points of a finite space: the product of those of its components."""

import math
from itertools import product

from fiberprod.errors import TooLargeError
from fiberprod.models.space.clock import tick
from fiberprod.models.space.dimension import pieces, uncertified
from fiberprod.models.space.system import Point, System
from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import Algebraic, parameters
from fiberprod.text import count

MAX_POINTS = 100_000


def listings(system: System) -> list[list[Point]] | None:
    """The points of each component of a nonempty system, or None if one has infinitely many."""
    found, doubtful = [], False
    for component in system.components:
        points = {}
        for piece in pieces(component):
            low, high = piece.bounds(parameters(component.names))
            if low > 0:
                return None
            doubtful |= high > 0 or bool(piece.system.equations and not piece.is_listed)
            for point in map(piece.system.complete, piece.points):
                points[tuple(point.get(name) for name in component.names)] = point
        found.append(list(points.values()))
    if doubtful:
        raise uncertified("may be 0")
    return found


def joined(system: System, parts: list[list[Point]]) -> list[Point]:
    """All points of the system, in lexicographic order, from those of its components."""
    if (size := math.prod(map(len, parts))) > MAX_POINTS:
        raise TooLargeError(
            f"The space has {count(size)} points, past the limit of {MAX_POINTS:,}; "
            "substitute numbers for some parameters."
        )
    points = []
    for chosen in product(*parts):
        tick()
        point = tidy({name: value for part in chosen for name, value in part.items()})
        points.append(tidy(system.complete(point)))
    return sorted(points, key=lambda point: list(point.values()))


def tidy(point: Point) -> Point:
    """The point by sorted names, with rationals as `mpq` and the rest in one number field."""
    values = [point[name] for name in sorted(point)]
    if any(type(value) is not mpq for value in values):
        values = [x.to_rational() if x.is_rational else x for x in Algebraic.in_one_field(values)]
    return dict(zip(sorted(point), values, strict=True))
