"""Models that are given by their entries (Example 3)."""

from collections.abc import Callable
from functools import cache
from typing import Any

from fiberprod.engine.contraction import occupied
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputValueError
from fiberprod.models.combining import Formulas
from fiberprod.models.space import Space
from fiberprod.models.space.shortcuts import narrowed, reduced, shortened
from fiberprod.models.space.system import Point
from fiberprod.probability.dist import Dist
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Boxed, Scalars, array
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import RationalFunction, equal
from fiberprod.scalars.symbolic.constraint import defined
from fiberprod.text import brief, listing, number


def spelled(point: Point) -> str:
    """A point, for a message."""
    return listing((f"{name} = {number(value)}" for name, value in point.items()), 12)


def mapped(vector: Vector, change: Callable[[RationalFunction], Scalar]) -> Tree:
    """The vector's tree under a homomorphism that fixes the rationals."""

    def apply(weights: Scalars) -> Scalars:
        return array(list(map(change, weights))) if _is_symbolic(weights) else weights

    return vector._tree.map(apply)


def tidied(vector: Vector, space: Space) -> Vector:
    """A table of functions with its sums shortened by the equations. Other vectors pass."""
    node, *others = vector._tree.nodes
    if others or not _is_symbolic(node.weights):
        return vector
    entries = array(shortened(space, list(node.weights)))
    return Vector._of(vector.carrier, vector._tree.map(lambda _: entries))


def _is_symbolic(weights: Scalars) -> bool:
    return isinstance(weights, Boxed) and weights.field is not None


def evaluated(vector: Vector, point: Point) -> Dist:
    """A table of functions at a point at which it is a distribution."""
    value = cache(lambda p: p.value(point.__getitem__))
    return Dist._of(vector.carrier, mapped(vector, lambda f: f._product(value)))


def validated(vector: Vector, where: Any) -> Formulas:
    """The entries, with the part of `where` on which they are a distribution."""
    given = Space(where)
    if isinstance(vector, Dist) and not any(
        _is_symbolic(weights) for _, _, weights in vector._tree.factors
    ):
        return Formulas(vector, {}, nonempty(given, "The constraints have no solution"))
    rows, weights = occupied(vector._tree)
    entries = list(map(RationalFunction.of, weights))
    names = {name for f in entries for p in f._powers for name in p.names}
    space = narrowed(Space(given, names), defined(*entries))
    nonempty(space, "No point satisfies the constraints and gives every entry a value")

    total = RationalFunction.sum(reduced(space, entries))
    if total != 1 and (point := space.counterexample(equal(total, 1))) is not None:
        place = f", which is {number(total.at(point))} at {spelled(point)}" * bool(total._powers)
        raise InputValueError(
            f"The entries add up to {number(total)}{place}; correct them, or add an equation to "
            "`where` that makes their sum 1."
        )
    for label, f in zip(vector.carrier._labels(rows), entries, strict=True):
        if not f._powers and f.constant < 0:
            raise InputValueError(f"The mass of {brief(label)} is {f}; masses must be at least 0.")
    # The signs of plain entries often settle those of the products.
    for is_plain in (True, False):
        space = narrowed(space, (f >= 0 for f in entries if (len(f._powers) == 1) is is_plain))
    nonempty(space, "No point that satisfies the constraints makes all entries at least 0")
    return Formulas(Vector._of(vector.carrier, Tree.table(rows, array(entries))), {}, space)


def nonempty(space: Space, cause: str) -> Space:
    """Refuses an empty space."""
    if space.is_empty:
        raise InputValueError(f"{cause}, so the space is empty: {space!r}; loosen a constraint.")
    return space
