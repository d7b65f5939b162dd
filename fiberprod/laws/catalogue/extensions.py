"""The marginal problem: joint tables with given margins, on three variables."""

from collections.abc import Iterator
from itertools import combinations

from fiberprod.combinations import glue
from fiberprod.errors import NoExtensionError
from fiberprod.extensions import bounds, extend, populate
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist, Vector, indicator
from fiberprod.sets import Grid, named

_CUBE = Grid(dict.fromkeys("abc", (0, 1)))
_FEW = Scope(denominator=2, cases=20)


@law(about=extend, scope=_FEW, provable=False)
def margins_come_back(some: Source, extension: Operation) -> Iterator[Sides]:
    """The extension has the given margins, and mass wherever any table with them has."""
    joint = some.dist(_CUBE)
    found = extension(*_pairs(joint))
    yield _pairs(found), _pairs(joint)
    yield joint * indicator(found), joint


@law(about=extend, scope=_FEW, provable=False)
def order_is_immaterial(some: Source, extension: Operation) -> Iterator[Sides]:
    """In another order the zeros are the same, and the rest differs only as the tolerance allows.

    By Pinsker's inequality, each result is within 10^-6 of the optimum in total variation.
    """
    tables = _pairs((some.dist(_CUBE) + Dist.point((0, 1, 1), on=_CUBE)).normalize())
    first, second = extension(*tables), extension(*reversed(tables)).marginal(*"abc")
    yield indicator(first), indicator(second)
    yield at_most(first.total_variation(second) * 10**6, 2)


@law(about=extend, scope=_FEW, provable=False)
def acyclic_is_glued(some: Source, extension: Operation) -> Sides:
    """The extension of tables that form no cycle is their Markov combination."""
    ab, _, bc = _pairs(some.dist(_CUBE))
    return extension(bc.marginal("c"), ab, bc).marginal(*"abc"), glue(ab, bc)


@law(about=extend, scope=_FEW, provable=False)
def certificates_refute(some: Source, extension: Operation) -> Iterator[Sides]:
    """Fair bits in a triangle extend, or else break an inequality that holds on every cell."""
    tables = []
    for names in combinations("abc", 2):
        half = some.dist(Grid({names[0]: [0], names[1]: [0, 1]}))
        same, different = half.values()
        grid = _CUBE.project(*names).cod
        tables.append(Vector([same, different, different, same], on=grid))
    try:
        found = extension(*tables)
    except NoExtensionError as error:
        everywhere = Dist.uniform(_CUBE)
        yield at_most(0, min(sum(everywhere * c for c in error.certificate).values()))  # type: ignore[union-attr]
        yield sum((c * t).total for c, t in zip(error.certificate, tables, strict=True)) < 0, True
    else:
        yield _pairs(found), tables


@law(about=bounds, scope=_FEW, provable=False)
def bounds_are_attained(some: Source, sharp: Operation) -> Iterator[Sides]:
    """Every extension obeys the bounds of a cell, and some extension attains each of them.

    The bound is given to `extend` as one more table, on a variable that marks the cell.
    """
    joint, cell = some.dist(_CUBE), (0, 0, 0)
    tables = [joint.marginal("a", "b"), joint.marginal("b", "c"), joint.marginal("c")]
    low, high = sharp(tables, {cell})
    yield at_most(low, joint[cell])
    yield at_most(joint[cell], high)
    for end in low, high:
        marks = Dist([1 - end, end], on=Grid({"mark": [0, 1]}))
        found = extend(*tables, marks, within=lambda x: x[3] == (x[:3] == cell))
        yield found.marginal(*"abc")[cell], end


@law(about=populate, scope=_FEW, provable=False)
def populations_have_the_margins(some: Source, population: Operation) -> Sides:
    """The margins of whole units can be populated."""
    counts = some.counts(_CUBE)
    some.assume(all(n == int(n) for n in counts.values()))
    return _pairs(population(*_pairs(counts), seed=0).counts()), _pairs(counts)


def _pairs(joint: Vector) -> list[Vector]:
    return [joint.marginal(*names) for names in combinations(named(joint.carrier).variables, 2)]
