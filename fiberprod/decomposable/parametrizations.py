"""Three parametrisations of a positive decomposable distribution, held exactly as t = exp θ.

With q_l the conditional of the residual R_l given the separator S_l, and M_A the Möbius sweeps
along the variables A, table l holds, wherever R_l is not at its baseline,

    "mod"    M_V p          odds ratios of the joint table
    "cond"   M_{R_l} q_l    odds ratios of the residual, slice by slice
    "cliq"   M_{C_l} q_l    odds ratios of the clique's marginal

Every conversion goes through *potentials*: tables on the cliques whose product is in proportion to
p. Summing them out from the last clique to the first gives each q_l, and M_V of their product is
the product of their own sweeps.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np

from fiberprod.decomposable.counts import aligned, joint, scaled, subgrid
from fiberprod.decomposable.graph import Names, Step, owner
from fiberprod.decomposable.products import Product, multiply
from fiberprod.decomposable.tables import (
    Table,
    bounded,
    check_bits,
    check_dense,
    relevelled,
    shape_of,
    size_in_bits,
)
from fiberprod.engine.rows import box
from fiberprod.engine.tree import Site, Tree, look_up
from fiberprod.errors import CarrierError, InputTypeError, InputValueError, ZeroMassError
from fiberprod.probability.dist import Dist
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import ONE, ZERO, ones
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import Array
from fiberprod.scalars.logarithms import log_sum
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.text import brief, count, number, require

if TYPE_CHECKING:
    from fiberprod.decomposable.model import DecomposableModel

Kind = Literal["mod", "cond", "cliq"]


def odds(dist: Dist, baseline: Mapping[str, Label] | None = None) -> Vector:
    """p(x) / p(baseline cell): the exponential of the saturated model's log-odds.

    >>> odds(fp.Dist(["1/4", "3/4"], on=fp.Grid({"x": "ab"})))["b",]
    mpq(3,1)
    """
    require(dist, Dist, "The argument of `odds`")
    moved = relevelled(dist, baseline)
    cell = tuple(next(iter(levels)) for levels in moved._grid._axes)
    if not moved[cell]:
        raise ZeroMassError(f"The baseline {brief(cell)} has no mass; choose another baseline.")
    return scaled(moved, 1 / moved[cell])


def logarithms(table: Vector) -> dict[Label, float]:
    """θ from exp θ: the natural logarithm of each entry, even of one that no float can hold.

    >>> logarithms(fp.Vector({"a": 1, "b": "1e1000"}))
    {'a': 0.0, 'b': 2302.58509299...}
    """
    require(table, Vector, "The argument of `logarithms`")
    _check_positive(table, "A logarithm")
    entries = table._entries()
    return {x: log_sum([(ones(1), entries.take(np.array([n])))]) for n, x in enumerate(table)}


def check_kind(kind: object, *others: str) -> None:
    kinds = *get_args(Kind), *others
    require(kind, str, "The kind of parameter")
    if kind not in kinds:
        raise InputValueError(f"There is no kind {brief(kind)}; choose from {brief(kinds)}.")


def potentials_of(model: DecomposableModel, dist: Dist) -> list[Table]:
    """Tables on the cliques whose product is the marginal of `dist` on the model's variables."""
    require(dist, Dist, "The distribution")
    grid = subgrid(dist._grid, model.variables)
    check_dense(grid, model.cliques)
    potentials = [Table.ones(grid, clique) for clique in model.cliques]
    if grid._width < dist._grid._width:
        dist = dist.marginal(*model.variables)
    if not all(model._holds(names) for names, _, _ in _factors(dist)):
        dist._tree.calibrate()
        combined = joint((dist.marginal(*clique) for clique in model.cliques), dist._grid)
        if combined != dist:
            raise InputValueError(
                f"The distribution does not factorise over the cliques of {brief(model)}; take "
                "`model.fit(dist).dist`, the nearest one that does, or a larger model."
            )
        dist = combined
    for names, rows, weights in _factors(dist) if potentials else ():
        whole, place = box(shape := shape_of(grid, names)), owner(names, model._homes)
        factor = Table.of(names, look_up(rows, weights, whole).rearranged(whole.flat), shape)
        potentials[place] = potentials[place].times(factor)
    return potentials


def eliminate(steps: Sequence[Step], potentials: Sequence[Table]) -> tuple[list[Table], Scalar]:
    """Each q_l, and the sum of the product of the potentials."""
    tables, scales, size = list(potentials), [], 0
    for place, step in reversed(list(enumerate(steps))):
        sums = tables[place].sum_onto(step.separator)
        tables[place] = tables[place].given(step.separator)
        check_bits(size := size + size_in_bits(tables[place]))
        # Only ratios go on, so that the numbers are no longer than those of the answer.
        scales.append(next(filter(None, sums.values.flat)))
        if step.separator:
            ratios = Table(sums.names, sums.values / scales[-1])
            tables[step.parent] = tables[step.parent].times(ratios)
    return tables, multiply(scales)


def positive_potentials(model: DecomposableModel, dist: Dist) -> list[Table]:
    potentials = potentials_of(model, dist)
    for table in potentials:
        if not all(table.values.flat):
            cell = _label(dist._grid, table.names, ~table.values.astype(bool))
            raise ZeroMassError(
                f"The cell {brief(cell)} of the clique {brief(table.names)} has no mass, so the "
                "odds ratios are not finite; merge levels, or take the mean of a posterior."
            )
    return potentials


def odds_ratios(model: DecomposableModel, potentials: Sequence[Table], kind: Kind) -> list[Table]:
    steps = model._steps
    if kind != "mod":
        pairs = zip(steps, eliminate(steps, potentials)[0], strict=True)
        return bounded(q.ratios(_swept(step, kind)).padded(step.residual) for step, q in pairs)
    # What lies on a separator belongs to earlier cliques, and the parent passes it on in turn.
    tables = list(potentials)
    for place, step in reversed(list(enumerate(steps))):
        table = tables[place]
        if step.separator:
            edge = table.values[table.baseline(step.residual)]
            shape = [edge.shape[table.names.index(name)] for name in step.separator]
            passed = Table(step.separator, (edge / edge.flat[0]).reshape(shape))
            tables[step.parent] = tables[step.parent].times(passed)
    pairs = zip(steps, tables, strict=True)
    return bounded(table.ratios(step.clique).padded(step.residual) for step, table in pairs)


def read_tables(steps: Sequence[Step], given: Any) -> tuple[Grid, list[Table]]:
    """The grid of all variables, and the odds ratios that a user gives on it."""
    levels: dict[str, FinSet] = {}
    tables = []
    for step, vector in one_each(steps, given, Vector):
        for name in step.residual:
            levels[name] = vector._grid.levels(name)
        grid = Grid({name: levels[name] for name in step.clique})
        if not grid:
            raise InputValueError(f"{brief(grid)} is empty; give each variable a level.")
        vector = aligned(vector, grid, f"The clique {brief(step.clique)} and its table")
        tables.append(table := Table.from_vector(vector))
        _check_positive(vector, "An odds ratio")
        if (edge := table.values[table.baseline(step.residual)] != ONE).any():
            cell = _label(grid, step.clique, edge)
            raise InputValueError(
                f"The entry at {brief(cell)} of the clique {brief(step.clique)} is "
                f"{number(vector[cell])}, but {brief(step.residual)} is at its baseline there; "
                "make it 1, or list the baseline of each variable as its first level."
            )
    return Grid(levels), tables


def one_each(steps: Sequence[Step], given: Any, kind: type) -> Iterable[tuple[Step, Any]]:
    if isinstance(given, Vector | Mapping | set | frozenset) or not np.iterable(given):
        raise InputTypeError(f"Give a list of one {kind.__name__} for each clique.")
    if len(listed := list(given)) != len(steps):
        raise CarrierError(
            f"The model has {count(len(steps))} cliques, but got {count(len(listed))} tables; give "
            "one for each of `model.cliques`, in that order."
        )
    for item in listed:
        require(item, kind, "What is given for a clique")
    return zip(steps, listed, strict=True)


def potentials_from(steps: Sequence[Step], tables: Sequence[Table], kind: Kind) -> list[Table]:
    """Potentials, once they are divided by their `normalizers`."""
    return bounded(t.products(_swept(step, kind)) for step, t in zip(steps, tables, strict=True))


def normalizers(steps: Sequence[Step], tables: Sequence[Table], kind: Kind) -> list[Table]:
    weights = potentials_from(steps, tables, kind)
    if kind == "mod":
        return [Table((), np.array(eliminate(steps, weights)[1], object))]
    return [w.sum_onto(step.separator) for step, w in zip(steps, weights, strict=True)]


def distribution(steps: Sequence[Step], grid: Grid, tables: Sequence[Table], kind: Kind) -> Dist:
    weights = potentials_from(steps, tables, kind)
    if kind == "mod":
        total = eliminate(steps, weights)[1]
        return Dist._of(grid, scaled(_product(steps, grid, weights, False), 1 / total)._tree)
    kernels = [w.given(step.separator) for step, w in zip(steps, weights, strict=True)]
    return Dist._of(grid, _product(steps, grid, kernels, True)._tree)


def statistics(steps: Sequence[Step], counts: Vector, kind: Kind) -> list[Table]:
    return [
        Table.from_vector(counts.marginal(*step.clique))
        .tails(_swept(step, kind))
        .padded(step.residual, ZERO)
        for step in steps
    ]


def likelihood(
    steps: Sequence[Step], tables: Sequence[Table], kind: Kind, counts: Vector
) -> Product:
    """∏ t^statistic / ∏ normalizer^count, for counts on the grid of the tables."""
    sums = normalizers(steps, tables, kind)
    totals = [Table.from_vector(counts.marginal(*z.names)) for z in sums]
    return powers(tables, statistics(steps, counts, kind)) / powers(sums, totals)


def powers(bases: Iterable[Table], exponents: Iterable[Table]) -> Product:
    flat = (chain.from_iterable(t.values.flat for t in side) for side in (bases, exponents))
    return Product.of_powers(zip(*flat, strict=True))


def _swept(step: Step, kind: Kind) -> Names:
    return step.residual if kind == "cond" else step.clique


def _factors(dist: Dist) -> Iterator[tuple[Names, Any, Any]]:
    for axes, rows, weights in dist._tree.factors:
        yield tuple(dist._grid.variables[axis] for axis in axes), rows, weights


def _product(steps: Sequence[Step], grid: Grid, tables: Sequence[Table], is_quiet: bool) -> Vector:
    """The product of the tables. If each is a conditional, none disturbs the sums before it."""
    first, *others = [table.to_vector(grid)._tree for table in tables] or [grid._indicator]
    variables = dict(zip(steps[0].clique if steps else (), first.axes, strict=True))
    for step, table, tree in zip(steps[1:], tables[1:], others, strict=True):
        axes = tuple(map(step.clique.index, step.separator))
        shared = tuple(variables[name] for name in step.separator)
        here = Site(step.parent, tables[step.parent].keys(step.separator), shared)
        there = Site(0, table.keys(step.separator), axes)
        scale, same = ones(int(there.keys[-1]) + 1), dict(zip(axes, shared, strict=True))
        placed = first.attach(here, tree, there, scale, (is_quiet, False), same)
        variables |= zip(step.clique, placed, strict=True)
    axes_in_order = [variables[name] for name in grid.variables]
    return Vector._of(
        grid, Tree(first.nodes, axes_in_order, first.homes, first.unused, first.messages)
    )


def _check_positive(vector: Vector, role: str) -> None:
    entries = vector._entries()
    for n in np.flatnonzero(entries.negative() | ~entries.nonzero())[:1]:
        (cell,) = vector.carrier._labels(vector.carrier._rows.take(n[None]))
        raise InputValueError(
            f"{role} needs a positive entry, but the one at {brief(cell)} is {number(entries[n])}."
        )


def _label(grid: Grid, names: Names, mask: Array) -> Label:
    """The first cell where the mask is true."""
    return subgrid(grid, names)._label(np.argwhere(mask)[0].tolist())
