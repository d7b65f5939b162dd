"""A parameter space Θ: the real points that satisfy some constraints.

Every question comes down to finding a point. Θ implies a constraint when no point of Θ breaks it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import attrs

from fiberprod.errors import InputValueError, UnknownLabelError
from fiberprod.models.space.clock import question
from fiberprod.models.space.decision import find, guess
from fiberprod.models.space.dimension import image_dimension
from fiberprod.models.space.points import joined, listings, tidy
from fiberprod.models.space.signs import FALSE, normal
from fiberprod.models.space.system import Point, System, put
from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import (
    Comparison,
    Constraint,
    RationalFunction,
    by_name,
    checked,
    coordinate,
    defined,
    equal,
    parameter_names,
    parts_of,
    reading,
    renaming,
)
from fiberprod.scalars.symbolic import parameters as symbols
from fiberprod.text import brief, listing, number, pretty, require


@attrs.frozen(init=False, repr=False, eq=False)
class Space:
    """The points that satisfy all constraints in `where`. `parameters` may name further ones.

    `==` compares the constraints as written, in any order.

    >>> a, b = fp.parameters("a b")
    >>> line = fp.simplex([a, b])
    >>> line.implies(4 * a * b <= 1), line.dimension
    (True, 1)
    >>> (line & fp.equal(a, 2 * b)).points()
    [{'a': mpq(2,3), 'b': mpq(1,3)}]
    """

    constraints: tuple[Constraint, ...]
    parameters: tuple[str, ...]

    def __init__(
        self,
        where: "Where" = (),
        parameters: str | Iterable[str | RationalFunction] = (),
    ) -> None:
        names = set(parameter_names(parameters))
        constraints: list[Constraint] = []
        for part in (
            where if isinstance(where, Iterable) and not isinstance(where, str) else [where]
        ):
            constraints += part.constraints if isinstance(part, Space) else [checked(part)]
            names.update(part.parameters)
        object.__setattr__(self, "constraints", parts_of(Constraint.all(constraints), "&"))
        object.__setattr__(self, "parameters", tuple(sorted(names)))

    def __and__(self, other: "Space | Constraint") -> "Space":
        other = other if isinstance(other, Space) else Space(checked(other))
        constraints, names = self._key
        more = [c for c in other.constraints if c not in constraints]
        if not more and names.issuperset(other.parameters):
            return self
        # A long chain of combinations must not read all its constraints again at every link.
        both = object.__new__(Space)
        added = [name for name in other.parameters if name not in names]
        both.__attrs_init__((*self.constraints, *more), tuple(sorted([*self.parameters, *added])))
        object.__setattr__(both, "_key", (constraints.union(more), names.union(added)))
        object.__setattr__(both, "_uses", _with_uses(self._uses, more))
        object.__setattr__(both, "_has_equations", self._has_equations or other._has_equations)
        if (mine := self._known_point()) is not None:
            point = (other._known_point() or guess(other.constraints, other.parameters)) | mine
            if all(c.holds(point) for c in more):
                object.__setattr__(both, "_witness", point)
        return both

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Space) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        used = set(Constraint.all(self.constraints).parameters)
        unused = listing((brief(x) for x in self.parameters if x not in used), 12)
        more = f", parameters=[{unused}]" if unused else ""
        return f"Space([{listing(map(repr, self.constraints), 12)}]{more})"

    _repr_pretty_ = pretty

    @cached_property
    def _key(self) -> tuple[frozenset[Constraint], frozenset[str]]:
        return frozenset(self.constraints), frozenset(self.parameters)

    @cached_property
    def _system(self) -> System | None:
        return System().also(map(normal, self.constraints))

    @cached_property
    def _component(self) -> dict[str, System]:
        components = self._system.components if self._system else ()
        return {name: component for component in components for name in component.names}

    @cached_property
    def _witness(self) -> Point | None:
        likely = guess(self.constraints, self.parameters)
        if all(c.holds(likely) for c in self.constraints):
            return likely
        point = find(self._system)
        return None if point is None else dict.fromkeys(self.parameters, mpq(0)) | point

    def _known_point(self) -> Point | None:
        """The witness, if one has been found already."""
        try:
            return object.__getattribute__(self, "_witness")  # type: ignore[no-any-return]
        except AttributeError:
            return None

    @cached_property
    def _uses(self) -> dict[str, tuple[Comparison, ...]]:
        """The plain comparisons that mention each parameter."""
        return _with_uses({}, self.constraints)

    @cached_property
    def _has_equations(self) -> bool:
        return any(isinstance(c, Comparison) and c.relation == "==" for c in self.constraints)

    def _around(self, names: Iterable[str]) -> System:
        """The conditions that bear on some of the unsolved parameters."""
        near = dict.fromkeys(self._component[x] for x in names if x in self._component)
        return System(tuple(c for component in near for c in component.conditions))

    def _check_names(self, names: Iterable[str]) -> None:
        if unknown := [name for name in names if name not in self._key[1]]:
            verb = "are not parameters" if len(unknown) > 1 else "is not a parameter"
            raise UnknownLabelError(
                f"{listing(map(brief, unknown))} {verb} of this space; use "
                f"{listing(map(brief, self.parameters)) or 'none'}."
            )

    @question()
    def witness(self) -> Point | None:
        """An exact point of the space, or None if it is empty.

        >>> fp.simplex("t").witness()
        {'t': mpq(1,1)}
        """
        return None if self._witness is None else tidy(self._witness)

    @property
    @question()
    def is_empty(self) -> bool:
        """Whether no point satisfies the constraints."""
        return self._witness is None

    def _breach(self, constraint: Constraint) -> Point | None:
        """Values that break the constraint, for the parameters that bear on it."""
        opposite = ~checked(constraint)
        if (system := self._system) is None:
            return None
        broken = put(normal(opposite.map(_or_undefined)), system.solved)
        if system.facts.simplify(broken, thorough=True) == FALSE:
            return None
        near = self._around(broken.parameters)
        point = find(near.also([broken]))
        if point is None or self._witness is None:
            return None
        return dict.fromkeys([*broken.parameters, *near.names], mpq(0)) | point

    @question()
    def implies(self, constraint: Constraint) -> bool:
        """Whether the constraint `holds` at every point. A comparison fails at a pole.

        >>> fp.simplex("s t").implies(fp.parameters("t")[0] <= 1)
        True
        """
        return self._breach(constraint) is None

    @question()
    def counterexample(self, constraint: Constraint) -> Point | None:
        """An exact point at which the constraint does not hold, or None if it is implied.

        >>> fp.simplex("s t").counterexample(fp.parameters("t")[0] < 1)
        {'s': mpq(0,1), 't': mpq(1,1)}
        """
        point = self._breach(constraint)
        if point is None or self._witness is None or self._system is None:
            return None
        anywhere = dict.fromkeys(constraint.parameters, mpq(0))
        return tidy(self._system.complete(anywhere | self._witness | point))

    def check(self, point: Mapping[Any, Any]) -> Point:
        """The point with exact coordinates, or an error that names the constraint it breaks.

        >>> fp.simplex("s t").check({"s": "0.2", "t": "0.8"})
        {'s': mpq(1,5), 't': mpq(4,5)}
        """
        exact = self._coordinates(point)
        for c in self.constraints:
            if not c.holds(exact):
                values = listing(f"{name} = {number(exact[name])}" for name in c.parameters)
                raise InputValueError(
                    f"The point is outside the parameter space: {c!r} fails"
                    f"{values and ' at '}{values}; choose a point that satisfies it."
                )
        return exact

    def __contains__(self, point: Mapping[Any, Any]) -> bool:
        exact = self._coordinates(point)
        return all(c.holds(exact) for c in self.constraints)

    def _coordinates(self, point: Mapping[Any, Any]) -> Point:
        self._check_names(point := by_name("A point", point))
        if missing := [name for name in self.parameters if name not in point]:
            raise UnknownLabelError(f"The point lacks {listing(map(brief, missing))}; add a value.")
        return tidy({name: coordinate(point, name) for name in self.parameters})

    def _free(self, system: System) -> list[str]:
        """The parameters that neither a condition nor an equation mentions."""
        return [x for x in self.parameters if x not in self._component and x not in system.solved]

    @cached_property
    @question()
    def dimension(self) -> int:
        """The dimension of the space; -1 if it is empty."""
        if self._system is None or self.is_empty:
            return -1
        parts = (image_dimension(c, symbols(c.names)) for c in self._system.components)
        return len(self._free(self._system)) + sum(parts)

    @question()
    def image_dimension(self, functions: Iterable[Any]) -> int:
        """The dimension of the set of values that the functions take together; -1 if empty.

        >>> fp.simplex("a b c").image_dimension(fp.parameters("a"))
        1
        """
        require(functions, Iterable, "The functions")
        given = [RationalFunction.of(f) for f in functions]
        self._check_names(dict.fromkeys(x for f in given for x in f.parameters))
        guards = [c for c in defined(*given) if c not in self._key[0]]
        space = Space([self, *guards]) if guards else self
        if space._system is None or space.is_empty:
            return -1
        reduced = [f.replaced(space._system.solved) for f in given]
        return image_dimension(space._around(x for f in reduced for x in f.parameters), reduced)

    @cached_property
    def _listings(self) -> list[list[Point]] | None:
        """The points of each component, or None if there are infinitely many."""
        if self._system is None or self.is_empty:
            return [[]]
        return None if self._free(self._system) else listings(self._system)

    @property
    @question()
    def is_finite(self) -> bool:
        """Whether the space has finitely many points."""
        return self._listings is not None

    @question()
    def points(self) -> list[Point]:
        """All points of a finite space, in lexicographic order of the sorted parameters.

        >>> (t,) = fp.parameters("t")
        >>> fp.Space(fp.equal(t**2, 1)).points()
        [{'t': mpq(-1,1)}, {'t': mpq(1,1)}]
        """
        if self._listings is None:
            raise InputValueError(
                "The space has infinitely many points; add equations, or take one by `witness`."
            )
        return joined(self._system, self._listings) if self._system else []

    def substitute(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> "Space":
        """The points that the substitution, by rationals or functions, sends into this space.

        >>> fp.simplex("s t").substitute(s="1/3")
        Space([t >= 0, equal((1 + 3*t)/3, 1)])
        """
        new = self._functions(by_name("A substitution", values, **named))
        names = {
            x for name in self.parameters for x in (new[name].parameters if name in new else [name])
        }
        changed = Constraint.all(
            [*(c.replaced(new) for c in self.constraints), *defined(*new.values())]
        )
        return Space([c for c in parts_of(changed, "&") if c.parameters or not c.holds({})], names)

    def _functions(self, values: Mapping[str, Any]) -> dict[str, RationalFunction]:
        self._check_names(values)
        return {name: RationalFunction.of(coordinate(values, name)) for name in values}

    def _self_map(self, values: Mapping[Any, Any]) -> dict[str, RationalFunction]:
        """A function of the parameters for each of them: itself, if `values` leaves it out."""
        moved = self._functions(by_name("A substitution", values))
        self._check_names(dict.fromkeys(x for f in moved.values() for x in f.parameters))
        return dict(zip(self.parameters, symbols(self.parameters), strict=True)) | moved

    def rename(self, names: Mapping[Any, Any]) -> "Space":
        """Replaces names by names, all at once. Names that the space lacks are ignored.

        >>> fp.simplex("t").rename({"t": "s"})
        Space([s >= 0, equal(s, 1)])
        """
        names = renaming(names)
        return self.substitute({x: symbols([names[x]])[0] for x in self.parameters if x in names})

    def to_data(self) -> list[Any]:
        """Nested lists of strings and small ints, fit for JSON. @private"""
        return [[c.to_data() for c in self.constraints], list(self.parameters)]

    @classmethod
    def from_data(cls, data: Any) -> "Space":
        """The inverse of `to_data`. @private"""
        with reading("a space", data):
            constraints, names = data
            return cls([Constraint.from_data(c) for c in constraints], names)


Where: TypeAlias = Constraint | Space | Iterable[Constraint | Space]


def _or_undefined(c: Comparison) -> Constraint:
    return Constraint.any([c, *(~guard for guard in defined(c.left, c.right))])


def _with_uses(
    uses: dict[str, tuple[Comparison, ...]], constraints: Iterable[Constraint]
) -> dict[str, tuple[Comparison, ...]]:
    new = defaultdict(list)
    for c in constraints:
        if isinstance(c, Comparison):
            for name in c.parameters:
                new[name].append(c)
    return uses | {name: (*uses.get(name, ()), *found) for name, found in new.items()}


def simplex(parameters: str | Iterable[str | RationalFunction]) -> Space:
    """The space in which the parameters are non-negative and sum to 1.

    >>> fp.simplex("a b")
    Space([a >= 0, b >= 0, equal(a + b, 1)])
    """
    coordinates = symbols(parameter_names(parameters))
    if not coordinates:
        raise InputValueError("A simplex without parameters is empty; name at least one.")
    return Space([*(x >= 0 for x in coordinates), equal(RationalFunction.sum(coordinates), 1)])
