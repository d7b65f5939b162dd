"""A family of tables as users give it: checked, compared in pairs, and with its allowed cells."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, combinations

import attrs

from fiberprod.combinations import glue, in_running_order
from fiberprod.errors import (
    CarrierError,
    InputTypeError,
    InputValueError,
    NoExtensionError,
    TooLargeError,
)
from fiberprod.extensions.certificates import Certificate
from fiberprod.probability import (
    Event,
    Vector,
    differences,
    gaps,
    indicator,
    multiply,
    nonnegative,
    ones,
    require_rational,
)
from fiberprod.sets import Grid, holders, named, projection, shared, subgrid, union
from fiberprod.sets.finset import mismatch
from fiberprod.sets.lookalikes import hint
from fiberprod.text import brief, count, number

MAX_CLIQUE_CELLS = 5_000_000  # In all cliques together, without those that must be zero.


@attrs.frozen(eq=False)
class Family:
    """Tables that agree in pairs, on subgrids of `grid`. A zero of a mask forbids its cells."""

    grid: Grid
    tables: tuple[Vector, ...]
    masks: tuple[Vector, ...] = ()

    @staticmethod
    def of(tables: Iterable[Vector], within: Event | Vector | None) -> Family:
        if isinstance(tables, Vector | Mapping | str) or not isinstance(tables, Iterable):
            raise InputTypeError(f"Give the tables in a list, not {brief(tables)}.")
        checked = [checked_table(table, f"Table {n}") for n, table in enumerate(tables, 1)]
        if not checked:
            raise InputValueError("There are no tables; give at least one.")
        grid = union([named(table.carrier) for table in checked])
        aligned = [_aligned(x, grid, f"table {n}", checked) for n, x in enumerate(checked, 1)]
        _compare_in_pairs(aligned)
        family = Family(grid, tuple(aligned))
        return family if within is None else attrs.evolve(family, masks=family._masks(within))

    @property
    def grids(self) -> list[Grid]:
        return [named(table.carrier) for table in self.tables]

    @property
    def is_glued(self) -> bool:
        """Whether `glue` extends the tables, since they form no cycle and no cell is forbidden."""
        return not self.masks and in_running_order(self.grids, self.grid) is not None

    def checked(self, table: Vector, role: str) -> Vector:
        """A further table on some of the variables, with the family's order of levels."""
        table = checked_table(table, role)
        names = self.grid.variables
        if strangers := [name for name in named(table.carrier).variables if name not in names]:
            raise CarrierError(
                f"{role} has the variable {brief(strangers[0])}, which no table has; take its "
                f"marginal on the others.{hint(strangers, names)}"
            )
        return _aligned(table, self.grid, role, self.tables)

    def scope(self, event: Event) -> tuple[str, ...]:
        """The variables that an event reads. A predicate or a set of cells reads them all."""
        if not is_evidence(event):
            return self.grid.variables
        return subgrid(self.grid, event).variables  # type: ignore[arg-type]

    def reduced(self, scope: Iterable[str]) -> Family:
        """Without the variables that only one table reads. They can be glued to any extension."""
        grids = [*self.grids, *(named(mask.carrier) for mask in self.masks)]
        readers = Counter(chain(scope, *(grid.variables for grid in grids)))
        tables = tuple(
            table.marginal(*(name for name in grid.variables if readers[name] > 1))
            for table, grid in zip(self.tables, self.grids, strict=True)
        )
        kept = (name for name in self.grid.variables if readers[name] > 1)
        return Family(subgrid(self.grid, kept), tables, self.masks)

    def joined(self, cliques: Sequence[Vector]) -> Vector:
        """The extension that glues an acyclic family of tables on all the variables."""
        joint = glue(*cliques) if len(cliques) > 1 else cliques[0]
        return Vector(joint.marginal(*self.grid.variables), on=self.grid)

    def _masks(self, within: Event | Vector) -> tuple[Vector, ...]:
        if isinstance(within, Vector):
            return (indicator(self.checked(within, "`within`")),)
        if isinstance(within, Mapping) and is_evidence(within):
            return tuple(ones(subgrid(self.grid, [x])).where({x: within[x]}) for x in within)
        return (possible_cells(self.grid, self.tables).where(within),)


def is_evidence(event: Event) -> bool:
    return isinstance(event, Mapping) and all(isinstance(key, str) for key in event)


def possible_cells(grid: Grid, tables: Iterable[Vector], room: int = MAX_CLIQUE_CELLS) -> Vector:
    """1 on the cells that lie under no zero of the tables, of which there must be room for all."""
    cells = multiply([ones(grid), *map(indicator, tables)])
    if grid.size > room and cells.total > room:
        raise TooLargeError(
            f"This needs a table on {brief(grid.variables)}, which takes the work past the limit "
            f"of {count(MAX_CLIQUE_CELLS)} cells; merge levels, leave a table out, or give events "
            "as evidence {variable: levels} on few variables."
        )
    return cells


def checked_table(table: Vector, role: str) -> Vector:
    """A vector of non-negative rationals on a grid. A refusal calls it by its role."""
    if isinstance(table, Vector):
        require_rational(table, role)
    elif isinstance(table, list | tuple) and table and isinstance(table[0], Vector):
        raise InputTypeError(f"{role} is itself a list of tables; unpack it with `*`.")
    try:
        table = nonnegative(table, role)
    except InputValueError as error:
        raise InputValueError(f"{role}: {error}") from None
    if not isinstance(table.carrier, Grid):
        raise InputTypeError(f"{role} must have named variables; build it with `on=Grid(...)`.")
    return table


def _aligned(table: Vector, grid: Grid, role: str, tables: Sequence[Vector]) -> Vector:
    """On the grid's levels. Those of each variable are from the first of `tables` that has it."""
    own = named(table.carrier)
    try:
        projection(grid, own)
    except CarrierError:
        name = next(x for x in own.variables if own.levels(x) != grid.levels(x))
        first = next(n for n, x in enumerate(tables, 1) if name in named(x.carrier).variables)
        roles = f"The levels of {brief(name)} in table {first} and in {role}"
        raise mismatch(grid.levels(name), own.levels(name), roles) from None
    return Vector(table, on=subgrid(grid, own.variables))


def _compare_in_pairs(tables: Sequence[Vector]) -> None:
    grids = [named(table.carrier) for table in tables]
    for n, table in enumerate(tables):
        if table.total != tables[0].total:
            raise _disagreement(tables, 0, n, ())

    @cache
    def margin(n: int, names: tuple[str, ...]) -> Vector:
        return tables[n].marginal(*names)

    # On each set of variables, every table need only be compared with the first that has them.
    first: dict[tuple[str, ...], int] = {}
    compared = set()
    for pair in sorted(
        {pair for held in holders(grids).values() for pair in combinations(held, 2)}
    ):
        names = tuple(sorted(shared(grids[pair[0]], grids[pair[1]])))
        for n in pair:
            if (m := first.setdefault(names, n)) != n and (n, names) not in compared:
                compared.add((n, names))
                if margin(m, names) != margin(n, names):
                    raise _disagreement(tables, m, n, names)


def _disagreement(
    tables: Sequence[Vector], m: int, n: int, names: tuple[str, ...]
) -> NoExtensionError:
    differing = differences(tables[m].marginal(*names), tables[n].marginal(*names))
    cell, (first, second) = next(iter(differing.items()))
    evidence = dict(zip(names, cell, strict=True))
    coefficients = [Vector({}, on=table.carrier) for table in tables]
    lesser, greater = (m, n) if first < second else (n, m)
    for k, sign in (lesser, 1), (greater, -1):
        coefficients[k] = sign * ones(named(tables[k].carrier)).where(evidence)
    if names:
        cause = f"differ on {brief(names)}: {gaps(differing)}"
    else:
        cause = f"have the totals {number(first)} and {number(second)}"
    return NoExtensionError(
        f"Tables {m + 1} and {n + 1} {cause}. Correct one, or rescale it to the other's margin "
        'with `glue(table, margin, margin="second")`.',
        Certificate(tuple(coefficients)),
        differing,
    )
