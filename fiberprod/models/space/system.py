"""Systems of sign conditions: solving for parameters, and splitting into cases and components."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeAlias

import attrs

from fiberprod.errors import ZeroMassError
from fiberprod.models.space.clock import tick
from fiberprod.models.space.signs import FALSE, TRUE, Facts, condition, is_bare
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import (
    RELATIONS,
    Comparison,
    Constraint,
    Junction,
    Polynomial,
    RationalFunction,
    as_function,
    parts_of,
)

Point: TypeAlias = dict[str, Scalar]
Solved: TypeAlias = Mapping[str, RationalFunction]


@attrs.frozen(eq=False)
class System:
    """Conditions in normal form, and other parameters as functions of those that remain."""

    conditions: tuple[Constraint, ...] = ()
    solved: Solved = attrs.Factory(dict)

    @cached_property
    def facts(self) -> Facts:
        return Facts.among(self.conditions)

    @cached_property
    def names(self) -> list[str]:
        return sorted({name for p in self.factors for name in p.names})

    @cached_property
    def factors(self) -> list[Polynomial]:
        comparisons = (c for part in self.conditions for c in part.comparisons())
        return list(dict.fromkeys(p for c in comparisons for p in c.left.powers))

    @cached_property
    def equations(self) -> list[Polynomial]:
        """The polynomials that are known to be zero."""
        return [p for p, signs in self.facts.known.items() if signs == {0}]

    @cached_property
    def components(self) -> list["System"]:
        """The conditions, in groups that share no parameter."""
        names = [c.parameters for c in self.conditions]
        users = defaultdict(list)
        for i, used in enumerate(names):
            for name in used:
                users[name].append(i)
        groups, seen = [], set()
        for start in range(len(names)):
            if start not in seen:
                group = [start]
                seen.add(start)
                for i in group:
                    linked = {j for name in names[i] for j in users.pop(name, ())} - seen
                    seen |= linked
                    group += linked
                groups.append(System(tuple(self.conditions[i] for i in sorted(group))))
        return groups

    def holds(self, point: Point) -> bool:
        return all(c.holds(point) for c in self.conditions)

    def complete(self, point: Point) -> Point:
        """Adds the solved parameters to a point, and 0 for any that nothing restricts."""
        full = {x: mpq(0) for f in self.solved.values() for x in f.parameters} | point
        return full | {name: f.at(full) for name, f in self.solved.items()}

    def also(self, extra: Iterable[Constraint], solving: Solved | None = None) -> "System | None":
        """The system with more conditions, simplified; None if that shows it to be empty."""
        conditions, solved = [*self.conditions, *(put(c, self.solved) for c in extra)], self.solved
        try:
            while True:
                if solving:
                    conditions = [put(c, solving) for c in conditions]
                    solved = {**{x: f.replaced(solving) for x, f in solved.items()}, **solving}
                simpler = _simplify(conditions)
                if simpler is None:
                    return None
                system = System(simpler, solved)
                solving = _eliminate(system.equations)
                if not solving and set(simpler) == set(conditions):
                    return system
                conditions = list(simpler)
        except ZeroMassError:  # A divisor, which the conditions keep nonzero, turned out zero.
            return None

    def cases(self) -> "Iterable[System | None] | None":
        """Simpler systems whose union is this one, if an equation or a disjunction offers any."""
        for c in self.conditions:
            if isinstance(c, Comparison) and c.relation == "==" and not is_bare(c):
                return (self.also([vanishes(p)]) for p in c.left.powers)
        for p in self.equations:
            for name, partial in sorted(p.gradient.items(), key=lambda item: len(item[1])):
                if all(x != name for monomial in partial for x, _ in monomial):
                    slope, rest = RationalFunction.from_terms(partial), _without(p, name)
                    flat = [condition(slope, "=="), condition(rest, "==")]
                    others = tuple(c for c in self.conditions if c != vanishes(p))
                    return (
                        self.also([condition(slope, "!=")], {name: -rest / slope}),
                        System(others, self.solved).also(flat),
                    )
        for c in reversed(self.conditions):
            if isinstance(c, Junction):
                remainder = System(tuple(d for d in self.conditions if d is not c), self.solved)
                return (remainder.also([part]) for part in c.parts)
        return None


def vanishes(p: Polynomial) -> Constraint:
    return condition(as_function(p), "==")


def put(constraint: Constraint, solved: Solved) -> Constraint:
    """The condition in terms of the parameters that remain."""

    def change(c: Comparison) -> Constraint:
        tick()
        left = c.left.replaced(solved)
        return c if left is c.left else condition(left, c.relation)

    return constraint.map(change) if solved else constraint


def _simplify(conditions: Sequence[Constraint]) -> tuple[Constraint, ...] | None:
    flat = parts_of(Constraint.all(conditions), "&")
    facts = Facts.among(flat)
    kept = []
    for p, signs in facts.known.items():
        tick()
        if not (possible := facts.signs(p)):
            return None
        kept.append(condition(as_function(p), RELATIONS[possible if possible == {0} else signs]))
    for c in flat:
        tick()
        if not is_bare(c):
            kept.append(facts.simplify(c))
    return None if FALSE in kept else parts_of(Constraint.all(c for c in kept if c != TRUE), "&")


def _without(p: Polynomial, name: str) -> RationalFunction:
    return RationalFunction.from_terms({m: c for m, c in p.terms if name not in dict(m)})


def _eliminate(equations: list[Polynomial]) -> Solved:
    """Solves equations for parameters that occur in them only as a term c·x; linear ones first."""
    solved: dict[str, RationalFunction] = {}
    users: defaultdict[str, list[str]] = defaultdict(list)
    linear = [p for p in equations if p.degree == 1]
    # Short ones go first, since each would rewrite a long solution.
    for equation in sorted(linear or equations, key=lambda p: p.size):
        tick()
        factors = list(as_function(equation).replaced(solved).powers)
        p = factors[0] if len(factors) == 1 else None
        if p and (lone := [x for x in p.lone if () in p.gradient[x]]):
            name = min(reversed(lone), key=lambda x: len(users[x]))
            value = -_without(p, name) / p.gradient[name][()]
            changed = dict.fromkeys(users.pop(name))
            solved |= {x: solved[x].replaced({name: value}) for x in changed}
            solved[name] = value
            for x in value.parameters:
                users[x] += [name, *changed]
    return solved
