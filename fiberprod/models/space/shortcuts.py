"""What can be seen of a space without a search. Each shortcut is sound, and none is complete."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain

from fiberprod.errors import ZeroMassError
from fiberprod.models.space.signs import TRUE, Facts, normal
from fiberprod.models.space.space import Space
from fiberprod.models.space.system import Solved, put
from fiberprod.scalars.symbolic import (
    Comparison,
    Constraint,
    Polynomial,
    RationalFunction,
    as_function,
    equal,
    parameters,
    parts_of,
    specimen,
)

_SHORT = 64  # A longer polynomial is rewritten only if it will collapse,
_LOW = 6  # and that is tried only up to this degree.


def _near(space: Space, names: Iterable[str], only_equations: bool = False) -> Space:
    """A larger space, of the comparisons at most two steps away from some parameters."""
    names, found = dict.fromkeys(names), dict[Comparison, None]()
    for _ in range(2):
        uses = (c for name in names for c in space._uses.get(name, ()))
        found |= dict.fromkeys(c for c in uses if c.relation == "==" or not only_equations)
        names = dict.fromkeys(name for c in found for name in c.parameters)
    return space if len(found) == len(space.constraints) else _space_of(tuple(found))


_space_of = lru_cache(64)(Space)  # Successive partial sums meet the same constraints.


def narrowed(space: Space, constraints: Iterable[Constraint]) -> Space:
    """The space with more constraints. One that it implies already would only tie its parts."""
    return space & Space({normal(c): c for c in unsettled(space, constraints)}.values())


def unsettled(space: Space, constraints: Iterable[Constraint]) -> list[Constraint]:
    """Those of the constraints that signs do not show to hold on the space."""
    wanted = list(constraints)
    near = _near(space, (name for c in wanted for name in c.parameters))
    stated = (c for c in near.constraints if isinstance(c, Comparison) and c.relation != "==")
    facts = Facts.among(parts_of(Constraint.all(map(normal, stated)), "&"))

    def holds(form: Constraint) -> bool:
        form = facts.simplify(form)
        is_short = all(p.size <= _SHORT for c in form.comparisons() for p in c.left.powers)
        if form != TRUE and is_short and (system := near._system) is not None:
            with suppress(ZeroMassError):
                form = system.facts.simplify(put(form, system.solved), thorough=True)
        return form == TRUE

    return [c for c in wanted if not holds(normal(c))]


def is_any_between(
    space: Space, functions: Sequence[RationalFunction], bound: RationalFunction
) -> bool:
    """Whether signs show that 0 ≤ f ≤ bound on the space, for one of the functions."""
    stated = space._key[0]

    def is_evident(f: RationalFunction) -> bool:
        has_plus_signs = f.constant > 0 and all(p.is_positive for p in f.powers)
        return (f >= 0) in stated or (
            has_plus_signs and all((x >= 0) in stated for x in parameters(f.parameters))
        )

    if any(is_evident(f) and is_evident(bound - f) for f in functions):
        return True
    claims = [(f >= 0, bound - f >= 0) for f in functions]
    return any(map(set(unsettled(space, chain(*claims))).isdisjoint, claims))


def _solved(space: Space) -> Solved:
    return {} if space._system is None else space._system.solved


def _rewritten(
    functions: Iterable[RationalFunction], change: Callable[[Polynomial], RationalFunction]
) -> list[RationalFunction]:
    once = cache(change)
    return [RationalFunction.of(f.evaluate(once)) for f in functions]


def reduced(space: Space, functions: Sequence[RationalFunction]) -> list[RationalFunction]:
    """The functions without the parameters that the equations determine."""
    solved = _solved(space)
    return _rewritten(functions, lambda p: as_function(p).replaced(solved))


def shortened(space: Space, functions: Sequence[RationalFunction]) -> list[RationalFunction]:
    """The functions, with each sum in them that the equations shorten replaced."""
    factors = (p for f in functions for p in f.powers if p.size > 1)
    sums = dict.fromkeys(p for p in factors if p.size <= _SHORT or p.degree <= _LOW)
    if not sums or not space._has_equations:
        return list(functions)
    solved = _solved(_near(space, (x for p in sums for x in p.names), only_equations=True))

    def sample(p: Polynomial, power: int) -> object:
        def free(name: str) -> object:
            return specimen(name) ** power

        return p.value(
            lambda x: solved[x].evaluate(lambda q: q.value(free)) if x in solved else free(x)
        )

    def shortest(p: Polynomial) -> RationalFunction:
        if p not in sums or (p.size > _SHORT and sample(p, 1) != sample(p, 2)):
            return as_function(p)
        new: RationalFunction = as_function(p).replaced(solved)
        return new if sum(q.size for q in new.powers) < p.size else as_function(p)

    return _rewritten(functions, shortest) if solved else list(functions)


def is_flat(space: Space) -> bool:
    """Whether, once equations are solved, the space has a dense part that is open in a polyhedron.

    A polynomial then vanishes on all of it, or on a nowhere dense part.
    """
    if space._system is None or (point := space._witness) is None:
        return False

    def is_harmless(c: Constraint) -> bool:
        if isinstance(c, Comparison):
            return c.relation in ("<", ">", "!=") or sum(p.degree for p in c.left.powers) == 1
        options = (x for x in parts_of(c, "|") if isinstance(x, Comparison))
        return any(x.relation == "!=" and x.holds(point) for x in options)

    return all(map(is_harmless, space._system.conditions))


def branches(space: Space) -> list[Space]:
    """One space for each factor of the first equation that has several, if there is one."""
    for c in space._system.conditions if space._system else ():
        if isinstance(c, Comparison) and c.relation == "==" and len(c.left.powers) > 1:
            return [space & equal(as_function(p), 0) for p in c.left.powers]
    return []
