"""Small dense tables on named variables, and the two sweeps between odds and odds ratios.

Level 0 of each variable is its baseline. The Möbius sweep along v divides each cell with x_v ≠ 0
by the cell with x_v reset to 0, and the inverse sweep multiplies instead. Sweeps along different
variables commute.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fiberprod.decomposable.counts import cells, subgrid
from fiberprod.decomposable.graph import Names
from fiberprod.decomposable.products import bits
from fiberprod.engine.rows import box
from fiberprod.engine.tree import Tree
from fiberprod.errors import TooLargeError
from fiberprod.probability.formula import conditionals
from fiberprod.probability.vector import MAX_DIMENSIONS, Vector
from fiberprod.scalars.arrays import ONE, Scalars, array
from fiberprod.scalars.integers import Array
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.text import count, require

MAX_TABLE_CELLS = 2**22
MAX_TABLE_BITS = 2**31

V = TypeVar("V", bound=Vector)

_bits = np.frompyfunc(bits, 1, 1)


class Table(NamedTuple):
    """Reduced scalars in an array with one axis for each name."""

    names: Names
    values: Array

    @staticmethod
    def ones(grid: Grid, names: Names) -> Table:
        return Table(names, np.full(shape_of(grid, names), ONE, object))

    @staticmethod
    def of(names: Names, entries: Scalars, shape: tuple[int, ...]) -> Table:
        return Table(names, np.fromiter(entries, object, len(entries)).reshape(shape))

    @staticmethod
    def from_vector(vector: Vector) -> Table:
        names = vector._grid.variables
        shape = shape_of(vector._grid, names)
        return Table.of(names, vector._entries(), shape)

    @property
    def entries(self) -> Scalars:
        return array(self.values.ravel().tolist())

    def to_vector(self, grid: Grid) -> Vector:
        tree = Tree.table(box(self.values.shape), self.entries)
        return Vector._of(subgrid(grid, self.names), tree)

    def keys(self, names: Names) -> Array:
        """For each cell, the number of its cell in the table on `names`."""
        return box(self.values.shape).select(self._axes(names)).keys

    def baseline(self, names: Collection[str]) -> tuple[Any, ...]:
        """The index of the cells where the named variables are at their baseline."""
        return *(slice(1) if name in names else slice(None) for name in self.names), ...

    def spread(self, names: Names) -> Array:
        """The values, to broadcast against a table on more variables."""
        shared = [name for name in names if name in self.names]
        sizes = dict(zip(self.names, self.values.shape, strict=True))
        return self.values.transpose(self._axes(shared)).reshape([sizes.get(n, 1) for n in names])

    def times(self, other: Table) -> Table:
        """The product with a table on some of these variables."""
        check_bits(size_in_bits(self) + size_in_bits(other) * self.values.size / other.values.size)
        return Table(self.names, np.asarray(self.values * other.spread(self.names), object))

    def sum_onto(self, names: Names) -> Table:
        shape = tuple(self.values.shape[axis] for axis in self._axes(names))
        return Table.of(names, self.entries.sum_by(self.keys(names), int(np.prod(shape))), shape)

    def given(self, names: Names) -> Table:
        """Each slice of the named variables, divided by its total."""
        keys = self.keys(names)
        divided = conditionals(self.entries, keys, int(keys[-1]) + 1)
        return Table.of(self.names, divided, self.values.shape)

    def padded(self, names: Collection[str], filler: Any = ONE) -> Table:
        """With the filler wherever the named variables are all at their baseline."""
        values = self.values.copy()
        values[self.baseline(names)] = filler
        return Table(self.names, values)

    def ratios(self, names: Sequence[str]) -> Table:
        """The Möbius sweeps along the named variables."""
        return self._swept(np.divide, names)

    def products(self, names: Sequence[str]) -> Table:
        """The inverse of `ratios`."""
        return self._swept(np.multiply, names)

    def tails(self, names: Sequence[str]) -> Table:
        """With each named variable summed out in the place of its baseline."""
        values = self.values.copy()
        for axis in self._axes(names):
            along = values.swapaxes(0, axis)
            along[:1] = along.sum(axis=0, keepdims=True)
        return Table(self.names, values)

    def _swept(self, operation: np.ufunc, names: Sequence[str]) -> Table:
        axes = self._axes(names)
        # Lengths add up at most, so sweeping them foretells the size of the result.
        check_bits(_sweep(np.add, np.array(_bits(self.values), float), axes).sum())
        return Table(self.names, _sweep(operation, self.values.copy(), axes))

    def _axes(self, names: Sequence[str]) -> list[int]:
        return [self.names.index(name) for name in names]


def _sweep(operation: np.ufunc, values: Array, axes: Sequence[int]) -> Array:
    for axis in axes:
        along = values.swapaxes(0, axis)
        along[1:] = operation(along[1:], along[:1])
    return values


def shape_of(grid: Grid, names: Names) -> tuple[int, ...]:
    check_dense(grid, [names])
    return tuple(grid.levels(name).size for name in names)


def check_dense(grid: Grid, cliques: Sequence[Names]) -> None:
    size = sum(cells(grid, clique) for clique in cliques)
    if size > MAX_TABLE_CELLS or any(len(clique) > MAX_DIMENSIONS for clique in cliques):
        raise TooLargeError(
            f"The clique tables, of {count(size)} cells, are past the limit of "
            f"{count(MAX_TABLE_CELLS)} in all and {MAX_DIMENSIONS} variables each; shrink them."
        )


def bounded(tables: Iterable[Table]) -> list[Table]:
    """The tables, unless they grow too long on the way."""
    listed, size = [], 0
    for table in tables:
        listed.append(table)
        check_bits(size := size + size_in_bits(table))
    return listed


def size_in_bits(table: Table) -> int:
    return sum(map(bits, table.values.flat))


def check_bits(size: float) -> None:
    if size > MAX_TABLE_BITS:
        raise TooLargeError(
            f"The exact numbers would be past the limit of {count(MAX_TABLE_BITS)} bits in all; "
            "use fewer or smaller cliques."
        )


def relevelled(vector: V, baseline: Mapping[str, Label] | None) -> V:
    """The same vector, on a grid that lists the baseline of each variable first."""
    if baseline is None:
        return vector
    require(baseline, Mapping, "The baseline, {name: level},")
    grid = vector._grid
    levels = {name: list(grid.levels(name)) for name in grid.variables}
    for name, level in baseline.items():
        place = grid._level(name, level)
        levels[name].insert(0, levels[name].pop(place))
    return type(vector)._of(moved := Grid(levels), vector._on(moved, "The grids"))
