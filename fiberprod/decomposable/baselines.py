"""Odds, odds ratios, and the sweeps between them. A variable's baseline is its first level.

The Möbius sweep M_v divides a table by its pull along the map that resets v to the baseline, except
where v is there already. Its inverse U_v multiplies instead. Sweeps along different variables
commute.
"""

import math
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from fiberprod.errors import InputValueError, ZeroMassError
from fiberprod.probability import Dist, Vector, parts
from fiberprod.probability.factors import check_bits, in_lowest_terms, size_in_bits
from fiberprod.scalars.integers import Array
from fiberprod.scalars.logarithms import float_log
from fiberprod.sets import Grid, Label, named, relevelled, reset
from fiberprod.text import brief, number, require

Baseline = Mapping[str, Label] | None
V = TypeVar("V", bound=Vector)


def odds(dist: Dist, baseline: Baseline = None) -> Vector:
    """p(x) / p(baseline cell): the exponential of the saturated model's log-odds.

    >>> odds(fp.Dist(["1/4", "3/4"], on=fp.Grid({"x": "ab"})))["b",]
    mpq(3,1)
    """
    require(dist, Dist, "The argument of `odds`")
    moved = with_baseline(dist, baseline)
    if not moved[cell := first_cell(named(moved.carrier))]:
        raise ZeroMassError(f"The baseline {brief(cell)} has no mass; choose another baseline.")
    return Vector(moved / moved[cell])


def logarithms(table: Vector) -> dict[Label, float]:
    """θ from exp θ: the natural logarithm of each entry, even of one that no float can hold.

    >>> logarithms(fp.Vector({"a": 1, "b": "1e1000"}))
    {'a': 0.0, 'b': 2302.58509299...}
    """
    require(table, Vector, "The argument of `logarithms`")
    check_positive(table, "A logarithm")
    return {x: float_log(value) for x, value in table.items()}


def with_baseline(vector: V, baseline: Baseline) -> V:
    """The same vector, on a grid that lists the chosen levels first."""
    if baseline is None:
        return vector
    require(baseline, Mapping, "The baseline, {name: level},")
    return parts.cast(type(vector), Vector(vector, on=relevelled(named(vector.carrier), baseline)))


def first_cell(grid: Grid) -> tuple[Label, ...]:
    return tuple(next(iter(grid.levels(name))) for name in grid.variables)


def at_baseline(table: Vector, names: Sequence[str]) -> Vector:
    """The table with the named variables reset, which no longer depends on them."""
    grid = named(table.carrier)
    return parts.from_entries(grid, parts.entries_of(table).take(_resets(grid, names)))


def on_baseline(table: Vector, names: Sequence[str]) -> Vector:
    """The entries where the named variables are all at their baseline, and 0 elsewhere."""
    grid = named(table.carrier)
    return table.where({name: [next(iter(grid.levels(name)))] for name in names})


def ratios(table: Vector, names: Sequence[str]) -> Vector:
    """The Möbius sweeps M along the named variables, of a table whose baseline cell is 1."""
    return _swept(table, names, is_divided=True)


def products(table: Vector, names: Sequence[str]) -> Vector:
    """The inverse sweeps U."""
    return _swept(table, names, is_divided=False)


def tails(counts: Vector, names: Sequence[str]) -> Vector:
    """The adjoint of U: each named variable is summed out in the place of its baseline."""
    for name in names:
        summed = counts.aggregate(reset(named(counts.carrier), [name]))
        counts = counts - on_baseline(counts, [name]) + summed
    return counts


def check_positive(table: Vector, role: str) -> None:
    entries = parts.entries_of(table)
    if (is_bad := entries.negative() | ~entries.nonzero()).any():
        place = int(np.argmax(is_bad))
        cell = next(x for n, x in enumerate(table) if n == place)
        raise InputValueError(
            f"{role} needs a positive entry, but the one at {brief(cell)} is {number(table[cell])}."
        )


def _resets(grid: Grid, names: Sequence[str]) -> Array:
    """For each cell, the position of that with the named variables at their baseline."""
    positions = np.arange(grid.size).reshape([grid.levels(x).size for x in grid.variables])
    positions[...] = positions[tuple(slice(1 if x in names else None) for x in grid.variables)]
    return positions.ravel()


def _swept(table: Vector, names: Sequence[str], *, is_divided: bool) -> Vector:
    grid, table = named(table.carrier), in_lowest_terms(table)
    # Lengths add up at most, so a sweep nearly doubles those of the cells off the baseline.
    check_bits(size_in_bits(table) * math.prod(2 - 1 / grid.levels(name).size for name in names))
    for name in names:
        entries, resets = parts.entries_of(table), _resets(grid, [name])
        below = entries.take(resets * (resets != np.arange(grid.size)))  # Or the baseline cell's 1.
        swept = entries * (below.inverse() if is_divided else below)
        table = in_lowest_terms(parts.from_entries(grid, swept))
    return table
