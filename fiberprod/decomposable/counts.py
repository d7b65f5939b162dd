"""Tables of counts, and the products over their occupied cells that likelihoods are made of."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fiberprod.combinations import glue
from fiberprod.errors import CarrierError, InputValueError
from fiberprod.probability import (
    Dist,
    Vector,
    indicator,
    nonnegative,
    ones,
    parts,
    require_rational,
)
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import Packed
from fiberprod.scalars.gate import rational
from fiberprod.scalars.powers import Powers
from fiberprod.sets import Grid, named, recoding, subgrid
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import brief, number, require


def read_counts(counts: Vector, role: str = "The counts") -> Vector:
    """A plain vector of non-negative rationals on a grid."""
    plain = nonnegative(counts, role)
    require_rational(plain, role)
    named(plain.carrier)
    return plain


def read_total(alpha: object) -> mpq:
    if (total := rational(alpha)) <= 0:
        raise InputValueError(f"The prior's total must be positive, not {number(total)}; try 1.")
    return total


def check_grid(grid: Grid) -> None:
    require(grid, Grid, "The grid")
    if not grid:
        raise InputValueError(f"{brief(grid)} is empty; give each variable a level.")


def check_whole(counts: Vector, remedy: str) -> None:
    for value, _ in multiplicities(counts):
        if value.denominator != 1:
            raise InputValueError(
                f"An exact value needs whole counts, but one is {number(value)}; {remedy}."
            )


def aligned(vector: Vector, grid: Grid, roles: str) -> Vector:
    """The same entries by name and label, on a grid that may list either in another order."""
    if set(names := named(vector.carrier).variables) != set(grid.variables):
        raise CarrierError(
            f"{roles} differ in their variables: {brief(names)} against "
            f"{brief(grid.variables)}; take a marginal, or build both on the same grid."
        )
    vector = vector.marginal(*grid.variables)
    recoding(vector.carrier, grid, roles)
    return Vector(vector, on=grid)


def cells(grid: Grid, names: Iterable[str]) -> int:
    return math.prod(grid.levels(name).size for name in names)


def positive_cells(vector: Vector) -> int:
    return int(indicator(vector).total)


def joint(tables: Sequence[Vector], grid: Grid) -> Dist:
    """Each table's conditional given the earlier ones, and uniform on the rest of the grid."""
    known = {name for table in tables for name in named(table.carrier).variables}
    rest = subgrid(grid, [name for name in grid.variables if name not in known])
    first, *others = tables if tables and not rest.variables else [*tables, ones(rest)]
    first = first / first.total
    with as_meant():
        glued = glue(first, *others, margin="first") if others else first
    return parts.cast(Dist, aligned(glued, grid, "The tables and the grid"))


def multiplicities(counts: Vector) -> Iterator[tuple[mpq, int]]:
    """Each nonzero entry, with the number of cells that have it."""
    values = parts.unordered_entries(counts)
    if isinstance(values, Packed) and values.bottom is None:
        tops, times = np.unique(values.top.values, return_counts=True)
        return zip((values.unit * top for top in tops.tolist()), times.tolist(), strict=True)
    return iter(Counter(values).items())


def self_powers(counts: Vector) -> Powers:
    """∏ n^n."""
    return Powers.of((n, n * times) for n, times in multiplicities(counts))


def powers(bases: Vector, exponents: Vector) -> Powers:
    """∏ t^n, for bases t and exponents n on one grid."""
    n, t = parts.nonzero_entries(exponents, bases)
    return Powers.of(zip(t, n, strict=True))


def rising(weights: Vector, counts: Vector) -> Powers:
    """∏ a (a + 1) … (a + n − 1), for weights a and counts n on one grid."""
    pairs = Counter(zip(*parts.nonzero_entries(counts, weights), strict=True))
    return Powers.of_rising((a, n, times) for (n, a), times in pairs.items())
