"""Tables of counts, and the products over their occupied cells that likelihoods are made of."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
from gmpy2 import mpq

from fiberprod.combinations import glue
from fiberprod.decomposable.products import Product
from fiberprod.engine.contraction import occupied
from fiberprod.errors import CarrierError, InputValueError
from fiberprod.probability.counts import nonnegative, require_rational
from fiberprod.probability.dist import Dist
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Packed, Scalars
from fiberprod.scalars.field import Scalar
from fiberprod.sets.grid import Grid
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import brief, number


def read_counts(counts: Vector, role: str = "The counts") -> Vector:
    """A plain vector of non-negative rationals on a grid."""
    plain = nonnegative(counts, role)
    require_rational(plain, role)
    return Vector._of(plain._grid, plain._tree)


def aligned(vector: Vector, grid: Grid, roles: str) -> Vector:
    """The same entries by name and label, on a grid that may list either in another order."""
    if set(vector._grid.variables) != set(grid.variables):
        raise CarrierError(
            f"{roles} differ in their variables: {brief(vector._grid.variables)} against "
            f"{brief(grid.variables)}; take a marginal, or build both on the same grid."
        )
    if vector._grid.variables != grid.variables:
        vector = vector.marginal(*grid.variables)
    return Vector._of(grid, vector._on(grid, roles))


def subgrid(grid: Grid, names: Iterable[str]) -> Grid:
    return Grid({name: grid.levels(name) for name in names})


def cells(grid: Grid, names: Iterable[str]) -> int:
    return math.prod(grid.levels(name).size for name in names)


def scaled(vector: Vector, factor: Scalar) -> Vector:
    return Vector._of(vector.carrier, vector._tree.scaled(factor))


def even(grid: Grid, value: mpq) -> Vector:
    """The same entry in every cell, however many there are."""
    return scaled(Vector._of(grid, grid._indicator), value)


def joint(tables: Iterable[Vector], grid: Grid) -> Dist:
    """Each table's conditional given the earlier ones, and uniform on the rest of the grid."""
    dists = [table.normalize() for table in tables]
    known = {name for dist in dists for name in dist._grid.variables}
    if rest := [name for name in grid.variables if name not in known]:
        dists.append(Dist.uniform(subgrid(grid, rest)))
    first, *others = dists or [Dist.uniform(grid)]
    with as_meant():
        glued = glue(first, *others, margin="first") if others else first
    return Dist._of(grid, aligned(glued, grid, "The tables and the grid")._tree)


def check_whole(counts: Vector, remedy: str) -> None:
    for value, _ in multiplicities(counts):
        if value.denominator != 1:
            raise InputValueError(
                f"An exact value needs whole counts, but one is {number(value)}; {remedy}."
            )


def multiplicities(counts: Vector) -> Iterator[tuple[mpq, int]]:
    """Each nonzero entry, with the number of cells that have it."""
    (node, *others), tree = counts._tree.nodes, counts._tree
    values: Scalars = occupied(tree)[1] if others else node.weights
    if isinstance(values, Packed) and values.bottom is None:
        tops, times = np.unique(values.top.values, return_counts=True)
        found = zip((values.unit * top for top in tops.tolist()), times.tolist(), strict=True)
        return ((value, n) for value, n in found if value)
    return ((value, n) for value, n in Counter(values).items() if value)


def self_powers(counts: Vector) -> Product:
    """∏ n^n."""
    return Product.of_powers((n, n * times) for n, times in multiplicities(counts))


def rising(weights: Vector, counts: Vector) -> Product:
    """∏ a (a + 1) … (a + n − 1), for weights a and counts n on one grid."""
    rows, values = occupied(counts._tree)
    pairs = Counter(zip(weights._tree.cells(rows), values, strict=True) if len(rows) else ())
    return Product.of_rising((a, n, times) for (a, n), times in pairs.items())
