"""The marginal problem as linear equations.

The variables are covered by an acyclic family of *cliques*, such that each table lies in one. The
unknowns are the cliques' cells. The equations say that the tables are their margins, and that each
clique agrees with its parent on their *separator*. Nothing is lost, since such cliques glue.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import attrs
import gmpy2
import numpy as np

from fiberprod.combinations import covering_cliques, in_running_order
from fiberprod.errors import NoExtensionError
from fiberprod.extensions.certificates import Certificate
from fiberprod.extensions.exact import Matrix, numerators
from fiberprod.extensions.family import MAX_CLIQUE_CELLS, Family, possible_cells
from fiberprod.extensions.programs import Program
from fiberprod.probability import Listing, Vector, indicator, ones
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import array, integers
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import Array
from fiberprod.sets import Grid, named, projection
from fiberprod.text import number


class Margin(NamedTuple):
    """A table's nonzero cells and their numerators, and which of them is over each clique cell."""

    cells: Listing
    counts: Array
    clique: int
    keys: Array


class Separator(NamedTuple):
    """Which of `size` shared cells is over each cell of a clique, and over each of its parent."""

    child: int
    parent: int
    size: int
    child_keys: Array
    parent_keys: Array


@attrs.frozen(eq=False, slots=False)
class Equations:
    """The unknowns are the cells of `cliques`, in turn. The first clique is the root."""

    family: Family
    cliques: list[Listing]

    @staticmethod
    def of(family: Family, scopes: Iterable[Sequence[str]] = ()) -> Equations:
        """Equations in which each further scope, too, lies in one clique."""
        factors = [(named(x.carrier).variables, x) for x in (*family.tables, *family.masks)]
        cliques, room = [], MAX_CLIQUE_CELLS
        for grid in covering_cliques([*(names for names, _ in factors), *scopes], family.grid):
            own = set(grid.variables)
            inside = [factor for names, factor in factors if own.issuperset(names)]
            cliques.append(Listing.of(possible_cells(grid, inside, room)))
            room -= len(cliques[-1])
        return Equations(family, cliques)._pruned()

    def home(self, names: Sequence[str]) -> int:
        """The first clique that has all these variables."""
        return next(n for n, own in enumerate(self._variables) if own.issuperset(names))

    def split(self, x: Array) -> list[Array]:
        """An array over the unknowns, clique by clique."""
        return np.split(x, self.offsets[1:-1])

    def tables(self, x: Array, denominator: int) -> list[Vector]:
        """The cliques' tables, from a numerator for each unknown."""
        pairs = zip(self.cliques, self.split(x), strict=True)
        return [cells.vector(array(own.tolist())) / denominator for cells, own in pairs]

    @cached_property
    def offsets(self) -> Array:
        return np.cumsum([0, *map(len, self.cliques)])

    @cached_property
    def margins(self) -> list[Margin]:
        margins = []
        for cells, counts in self._tables[0]:
            home = self.home(named(cells.carrier).variables)
            margins.append(Margin(cells, counts, home, self.cliques[home].positions_in(cells)))
        return margins

    @property
    def denominator(self) -> int:
        """That of the margins' counts."""
        return self._tables[1]

    @cached_property
    def total(self) -> mpq:
        """The sum of any margin's counts."""
        return rational(self.family.tables[0].total) * self.denominator

    @cached_property
    def separators(self) -> list[Separator]:
        """One for each clique but the root, with parents before their children."""
        separators = []
        for child, parent, grid in self._links:
            own = self.cliques[child]
            cells, keys = own.image(projection(named(own.carrier), grid))
            parent_keys = self.cliques[parent].positions_in(cells)
            separators.append(Separator(child, parent, len(cells), keys, parent_keys))
        return separators

    @cached_property
    def program(self) -> Program:
        """The margins' equations in turn, and then those of the separators."""
        from scipy import sparse

        blocks, height = [], 0
        for margin in self.margins:
            blocks.append((height + margin.keys, margin.clique, 1))
            height += len(margin.cells)
        for link in self.separators:
            blocks.append((height + link.child_keys, link.child, 1))
            blocks.append((height + link.parent_keys, link.parent, -1))
            height += link.size
        rows = np.concatenate([keys for keys, _, _ in blocks])
        columns = np.concatenate([np.arange(*self.offsets[n : n + 2]) for _, n, _ in blocks])
        signs = np.concatenate([np.full(len(keys), sign) for keys, _, sign in blocks])
        right = np.zeros(height, object)
        right[: self.given] = np.concatenate([margin.counts for margin in self.margins])
        return Program(
            sparse.csc_array((signs, (rows, columns)), (height, self.offsets[-1])), right
        )

    @property
    def given(self) -> int:
        """The number of equations that come from the tables."""
        return sum(len(margin.cells) for margin in self.margins)

    def require_solution(self) -> None:
        """Raises `NoExtensionError` unless there is an extension."""
        for rows, _, part in self.program.batches("checking"):
            if (found := _separating(part, rows < self.given)) is not None:
                coefficients = np.zeros(len(self.program.right), object)
                coefficients[rows] = found
                raise self._refutation(coefficients[: self.given])

    def on_support(self) -> Equations:
        """The equations without the cells that are zero in every solution. There must be one."""
        from scipy import sparse

        kept = np.ones(self.offsets[-1], bool)
        for _, columns, part in self.program.batches("finding zeros"):
            while True:
                # The unknowns are t + z, and t is made greatest. If it is 0, the dual tells why.
                alive = Program(part.matrix[:, kept[columns]], part.right)
                costs = np.array([0] * alive.matrix.shape[1] + [-1], object)
                best = alive.beside(sparse.csc_array(alive.matrix.sum(1)[:, None])).minimize(costs)
                if best.primal[-1]:
                    break
                kept[columns[kept[columns]]] = best.reduced_costs[:-1] == 0
        return self._on(self.split(kept))

    @cached_property
    def _variables(self) -> list[set[str]]:
        return [set(named(cells.carrier).variables) for cells in self.cliques]

    @cached_property
    def _links(self) -> list[tuple[int, int, Grid]]:
        links = in_running_order([named(x.carrier) for x in self.cliques], self.family.grid)
        assert links is not None
        return [(child, parent or 0, separator) for child, parent, separator in links]

    @cached_property
    def _tables(self) -> tuple[list[tuple[Listing, Array]], int]:
        tables = self.family.tables
        cells = list(map(Listing.of, tables))
        counts, denominator = numerators(*map(Listing.entries, cells, tables))
        return list(zip(cells, counts, strict=True)), denominator

    def _on(self, kept: Sequence[Array]) -> Equations:
        if all(mask.all() for mask in kept):
            return self
        cliques = [x.take(np.flatnonzero(mask)) for x, mask in zip(self.cliques, kept, strict=True)]
        return Equations(self.family, cliques)

    def _pruned(self) -> Equations:
        """Without the cells that no cells of the other cliques complete."""
        kept = [np.ones(len(cells), bool) for cells in self.cliques]
        for link in reversed(self.separators):
            kept[link.parent] &= np.isin(link.parent_keys, link.child_keys[kept[link.child]])
        for link in self.separators:
            kept[link.child] &= np.isin(link.child_keys, link.parent_keys[kept[link.parent]])
        return self._on(kept)

    def _refutation(self, dual: Array) -> NoExtensionError:
        whole = dual * gmpy2.lcm(*(x.denominator for x in dual))
        whole //= gmpy2.gcd(*(x.numerator for x in whole))
        own = np.split(whole, np.cumsum([len(margin.cells) for margin in self.margins[:-1]]))
        # The cells under a table's zero were left out. This much on each zero covers them.
        cover = -sum(part.min(initial=0) for part in own)
        tables = self.family.tables
        certificate = Certificate(
            tuple(
                margin.cells.vector(integers(part))
                + cover * (ones(named(table.carrier)) - indicator(table))
                for margin, part, table in zip(self.margins, own, tables, strict=True)
            )
        )
        gap = -sum((c * table).total for c, table in zip(certificate, tables, strict=True))
        where = " on the allowed cells" if self.family.masks else ""
        return NoExtensionError(
            f"No joint table{where} has these margins. The margins T1, T2, ... of any such table "
            f"satisfy\n  {certificate}\nbut here the left side falls short by {number(gap)}. "
            "Correct the tables that it names, or leave one out.",
            certificate,
        )


def shortfall(tables: Sequence[Vector], within: Vector) -> Vector:
    """What the first table has left over, once as much of the tables as possible is joined."""
    equations = Equations.of(Family.of(tables, within))
    missing = np.zeros(len(equations.program.right), object)
    for rows, columns, part in equations.program.batches("checking"):
        given = rows < equations.given
        costs = np.array([0] * len(columns) + [1] * given.sum(), object)
        missing[rows[given]] = part.beside(_units(given)).minimize(costs).primal[len(columns) :]
    cells = equations.margins[0].cells
    return cells.vector(array(missing[: len(cells)].tolist())) / equations.denominator


def _units(chosen: Array) -> Matrix:
    """The columns of the identity matrix at the chosen rows."""
    from scipy import sparse

    return sparse.eye_array(len(chosen), dtype=int, format="csc")[:, chosen]


def _separating(program: Program, given: Array) -> Array | None:
    """A vector c with Aᵀc ≥ 0 > b · c, if there is one.

    The program asks how little the given rows must move, all by at most t, to have a solution. Its
    dual has the least sum of absolute values, which makes for an inequality with few terms.
    """
    from scipy import sparse

    units, size = _units(given), int(given.sum())
    same = sparse.eye_array(size, dtype=int)
    blocks = [
        [program.matrix, units, -units, None, None],
        [None, same, same, same, sparse.csc_array(np.full((size, 1), -1))],
    ]
    matrix = sparse.block_array(blocks, format="csc", dtype=int)
    costs = np.array([0] * (matrix.shape[1] - 1) + [1], object)
    best = Program(matrix, np.append(program.right, np.zeros(size, object))).minimize(costs)
    return -best.dual[: len(given)] if best.primal[-1] else None
