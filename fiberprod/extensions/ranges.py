"""The least and the greatest mass of an event, over all extensions.

Each is a linear program, for which two tables have closed forms. A conditional probability is a
ratio of two masses. Its least value λ is that at which the least of mass(event and given) −
λ · mass(given) is 0, and Dinkelbach's method finds it in a few programs.
"""

from collections.abc import Iterable

import numpy as np

from fiberprod.combinations import Combination
from fiberprod.errors import ZeroMassError
from fiberprod.extensions.couplings import Bounds, coupling_bounds
from fiberprod.extensions.equations import Equations
from fiberprod.extensions.exact import total
from fiberprod.extensions.family import Family, is_evidence
from fiberprod.extensions.programs import InfeasibleError, Program
from fiberprod.probability import Dist, Event, Vector, require_rational
from fiberprod.rationals import mpq
from fiberprod.scalars import arrays
from fiberprod.scalars.integers import Array
from fiberprod.sets import Pullback, projection, shared, subgrid
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import brief, require


def bounds(
    tables: Iterable[Vector],
    event: Event,
    within: Event | Vector | None = None,
    given: Event | None = None,
) -> Bounds:
    """The sharp bounds of an event's mass, over all joint tables that have these margins.

    Events are as in `Dist.prob`, on the grid of all the variables, and `within` is as in `extend`.
    With `given`, they are the bounds of the conditional probability, over the joint tables that
    give it mass.

    >>> a, b, c = (fp.Vector([2, 8], on=fp.Grid({name: [0, 1]})) for name in "abc")
    >>> bounds([a, b, c], {"a": 1, "b": 1, "c": 1})
    Bounds(low=mpq(4,1), high=mpq(8,1))
    """
    family = Family.of(tables, within)
    with as_meant():
        if given is None and not family.masks and len(family.tables) <= 2:
            if is_evidence(event):
                family = family.reduced(family.scope(event))
            first, last = family.grids[0], family.grids[-1]
            common = subgrid(first, shared(first, last))
            legs = projection(family.grid, first), projection(family.grid, last)
            cospan = projection(first, common), projection(last, common)
            return coupling_bounds(family.tables[0], family.tables[-1], legs, cospan, event)

        events = [event] if given is None else [event, given]
        scope = list(dict.fromkeys(name for x in events for name in family.scope(x)))
        equations = Equations.of(family.reduced(scope), [scope])
        inside = _indicator(equations, scope, event)
        condition = None if given is None else _indicator(equations, scope, given)
    try:
        if condition is None:
            ends = (total(inside * equations.program.least(sign * inside)) for sign in (1, -1))
            return Bounds(*(end / equations.denominator for end in ends))
        return _conditional(equations.program, inside * condition, condition, given)
    except InfeasibleError as error:
        doubt = error
    with as_meant():
        Equations.of(family).require_solution()
    raise doubt


def frechet_bounds(pullback: Pullback, f: Dist, g: Dist, event: Event) -> Bounds:
    """The sharp bounds of an event (see `Dist.prob`) over all couplings of consistent f and g.

    >>> f, g = fp.Dist({"a": "3/4", "b": "1/4"}), fp.Dist({"x": "1/2", "y": "1/2"})
    >>> fp.frechet_bounds((f @ g).carrier, f, g, {("a", "x")})
    Bounds(low=mpq(1,4), high=mpq(1,2))
    """
    for role, operand in ("The first operand", f), ("The second operand", g):
        require(operand, Dist, role)
        require_rational(operand, role)
    Combination(pullback)(f, g)  # It refuses operands that are not consistent.
    legs, cospan = (pullback.fst, pullback.snd), (pullback.p, pullback.q)
    return coupling_bounds(
        Vector(f, on=legs[0].cod), Vector(g, on=legs[1].cod), legs, cospan, event
    )


def _indicator(equations: Equations, scope: list[str], event: Event) -> Array:
    """1 for each unknown of the scope's clique that is in the event, and 0 for all others."""
    home = equations.home(scope)
    cells = equations.cliques[home]
    whole = cells.vector(arrays.ones(len(cells)))
    flags = np.zeros(equations.offsets[-1], int)
    equations.split(flags)[home][:] = cells.entries(whole.where(event)).nonzero()
    return flags.astype(object)


def _conditional(program: Program, both: Array, condition: Array, given: Event | None) -> Bounds:
    widest = program.least(-condition)
    if not (condition * widest).any():
        raise ZeroMassError(
            f"The event {brief(given)} has no mass in any joint table with these margins, so "
            "nothing is conditional on it; check its `bounds` first."
        )
    low, others = (_least_ratio(program, x, condition, widest) for x in (both, condition - both))
    return Bounds(low, 1 - others)


def _least_ratio(program: Program, part: Array, whole: Array, x: Array) -> mpq:
    """The least of part · x / whole · x, from a solution x at which that is defined.

    Over many strata a ratio can have thousands of digits, which would lengthen every cost. It is
    then put between two short numbers: what is optimal at both is optimal at the ratio.
    """

    def costs(level: mpq) -> Array:
        return np.asarray(part * int(level.denominator) - whole * int(level.numerator))

    ratio, unit = total(part * x) / total(whole * x), 2**64
    while ratio:
        low = high = ratio
        if ratio.denominator > unit:
            low, high = (mpq(int(ratio * unit) + end, unit) for end in (0, 1))
        x = program.least(costs(high))
        if not total(costs(high) * x):
            break
        ratio = total(part * x) / total(whole * x)
        if ratio >= low:
            if not total(costs(low) * (x - program.least(costs(low)))):
                break
            unit *= unit
    return ratio
