"""The entries of a model, and their sums (Example 3, Algorithm 38).

Entries are a vector of rational functions, and are summed as any vector is. Each partial sum is
shortened by what the space says, so that the margins of a long chain stay short.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import attrs

from fiberprod.errors import InputValueError, ZeroMassError
from fiberprod.models import reciprocals
from fiberprod.models.reciprocals import Divisors
from fiberprod.models.space import Point, Space, Where
from fiberprod.models.space.shortcuts import narrowed, reduced, shortened
from fiberprod.probability import Dist, Kernel, Vector, parts
from fiberprod.scalars.arrays import Scalars, array
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import Constraint, RationalFunction, defined, equal
from fiberprod.sets import Label, Map
from fiberprod.text import brief, listing, number


@attrs.frozen(eq=False)
class Formulas:
    """Entries that are right at every point of a space, in the symbols of `divisors`."""

    vector: Vector
    divisors: Divisors
    space: Space

    @cached_property
    def typical(self) -> Vector:
        """The entries as they are where no margin vanishes that can be positive."""
        values = reciprocals.typical(self.divisors, self.space) if self.divisors else {}

        def resolved(f: RationalFunction) -> Scalar:
            try:
                return f.replaced(values)
            except ZeroMassError:  # This is the weight of a block that is empty on the whole space.
                return 0

        return summable(_mapped(self.vector, resolved) if values else self.vector, {}, self.space)

    def at(self, point: Point) -> Dist:
        """Entries without symbols, at a point of the space."""
        if isinstance(self.vector, Dist):
            return self.vector
        value = cache(lambda p: p.value(point.__getitem__))
        return parts.cast(Dist, _mapped(self.vector, lambda f: f.evaluate(value)))

    def substitute(self, values: Mapping[str, Any]) -> "Formulas":
        """Entries without symbols, with some parameters replaced."""
        vector = self.vector
        if not isinstance(vector, Dist):
            vector = _mapped(vector, lambda f: f.replaced(values))
        return Formulas(vector, {}, substituted(self.space, values))

    def aggregate(self, p: Map) -> "Formulas":
        summed, divisors = (
            summable(self.vector, self.divisors, self.space).aggregate(p),
            self.divisors,
        )
        if divisors and parts.is_table(summed):
            (entries,) = parts.nonzero_entries(summed)
            divisors = reciprocals.needed(map(RationalFunction.of, entries), divisors)
        return Formulas(summed, divisors, self.space)

    def bind(self, kernel: Kernel) -> "Formulas":
        """The result of a plain kernel, which needs no row where the mass is always zero."""

        def matters(label: Label) -> bool:
            return label in kernel.dom or not self.space.implies(
                reciprocals.vanishes(RationalFunction.of(self.vector[label]))
            )

        masses = self.vector if self.vector.carrier == kernel.dom else self.vector.where(matters)
        masses = parts.cast(Dist, summable(masses, self.divisors, self.space))
        result = parts.cast(type(self.vector), masses.bind(kernel))
        return Formulas(result, self.divisors, self.space).aggregate(Map.identity(kernel.cod))

    def agree(self, first: Vector, second: Vector) -> Constraint:
        """The condition that two vectors in these symbols are equal."""
        pairs = ((first[x], second[x]) for x, _ in (first - second).nonzero())
        return Constraint.all(
            reciprocals.agree(RationalFunction.of(a), RationalFunction.of(b), self.divisors)
            for a, b in pairs
        )


def summable(vector: Vector, divisors: Divisors, space: Space) -> Vector:
    """The same vector, whose partial sums are shortened on the space."""

    def simplify(sums: Scalars) -> Scalars:
        if sums.is_rational:
            return sums
        cancelled = [reciprocals.cancelled(f, divisors, space) for f in sums]
        return scalars(shortened(space, cancelled))

    return parts.simplified(vector, simplify)


def scalars(functions: Sequence[RationalFunction]) -> Scalars:
    """Constants as rationals, so that a model without parameters stays as quick as a `Dist`."""
    return array([f if f.powers else f.constant for f in functions])


def _mapped(vector: Vector, change: Callable[[RationalFunction], Scalar]) -> Vector:
    """The vector under a homomorphism that fixes the rationals."""
    return parts.mapped(vector, lambda x: x if x.is_rational else array(list(map(change, x))))


def substituted(space: Space, values: Mapping[str, Any]) -> Space:
    """The space under a substitution that may name other parameters too."""
    return space.substitute({x: values[x] for x in space.parameters if x in values})


def validated(vector: Vector, where: Where) -> Formulas:
    """The entries, with the part of `where` on which they are a distribution."""
    given = Space(where)
    if isinstance(vector, Dist) and parts.is_rational(vector):
        return Formulas(vector, {}, nonempty(given, "The constraints have no solution"))
    masses = {label: RationalFunction.of(f) for label, f in vector.nonzero()}
    entries = list(masses.values())
    space = narrowed(Space(given, {x for f in entries for x in f.parameters}), defined(*entries))
    nonempty(space, "No point satisfies the constraints and gives every entry a value")

    total = RationalFunction.sum(reduced(space, entries))
    if total != 1 and (point := space.counterexample(equal(total, 1))) is not None:
        place = f", which is {number(total.at(point))} at {spelled(point)}" if total.powers else ""
        raise InputValueError(
            f"The entries add up to {number(total)}{place}; correct them, or add an equation to "
            "`where` that makes their sum 1."
        )
    for label, f in masses.items():
        if not f.powers and f.constant < 0:
            raise InputValueError(f"The mass of {brief(label)} is {f}; masses must be at least 0.")
    # The signs of plain entries often settle those of the products.
    for is_plain in (True, False):
        space = narrowed(space, (f >= 0 for f in entries if (len(f.powers) == 1) is is_plain))
    nonempty(space, "No point that satisfies the constraints makes all entries at least 0")
    return Formulas(Vector(vector if parts.is_table(vector) else masses, vector.carrier), {}, space)


def nonempty(space: Space, cause: str) -> Space:
    """Refuses an empty space."""
    if space.is_empty:
        raise InputValueError(f"{cause}, so the space is empty: {space!r}; loosen a constraint.")
    return space


def spelled(point: Point) -> str:
    """A point, for a message."""
    return listing((f"{name} = {number(value)}" for name, value in point.items()), 12)
