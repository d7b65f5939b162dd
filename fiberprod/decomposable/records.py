"""The rows of a dataframe in memory, as narrow integer codes that are counted clique by clique.

The table of all variables can have as many occupied cells as the frame has rows, and an estimate
does not need it. So it is counted only when it is asked for.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import narwhals.stable.v2 as nw
import numpy as np

from fiberprod.decomposable.counts import subgrid
from fiberprod.engine.rows import Rows, box
from fiberprod.engine.tree import Tree
from fiberprod.probability import columns
from fiberprod.probability.tally import (
    _as_categories,
    _axis,
    _kept,
    _table,
    _weights,
)
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars, integers, ones
from fiberprod.scalars.integers import WORD, Array
from fiberprod.sets.grid import Grid


@attrs.frozen(eq=False)
class Records:
    """For each variable, the place of each row's value among its levels."""

    grid: Grid
    codes: dict[str, Array]
    weights: Scalars | None

    @staticmethod
    def read(
        frame: Any, names: Sequence[str], weight: str | None, levels: Any, missing: Any
    ) -> Records | None:
        """What `tally` would count, or None for what is left to it: lazy frames and bad input."""
        table, given = _table(frame), {} if levels is None else levels
        used = [*names] if weight is None else [*names, weight]
        if not (
            isinstance(table, nw.DataFrame)
            and isinstance(given, Mapping)
            and isinstance(weight, str | None)
            and isinstance(missing, str | None)
            and missing in (None, "drop", "keep")
            and {*used, *given} <= set(table.columns)
            and len(table) * len(names)
        ):
            return None
        raw = {name: table.get_column(name) for name in used}
        if any(column.dtype.is_nested() for column in raw.values()):
            return None
        coded = {name: _factorize(column, name) for name, column in raw.items()}
        sizes = np.broadcast_to(1, len(table))
        kept = _kept({name: codes for name, (_, codes) in coded.items()}, sizes, weight, missing)
        axes, places = {}, {}
        for name in names:
            distinct, codes = coded[name][0], coded[name][1][kept]
            is_seen = np.zeros(len(distinct) + 1, bool)
            is_seen[codes] = True
            seen = np.flatnonzero(is_seen)
            declared = columns.declared_levels(raw[name].dtype, raw[name])
            stated = given.get(name, declared)
            axes[name], found = _axis(name, columns.labels(distinct, name), seen, stated)
            renumbered = np.zeros(len(is_seen), np.min_scalar_type(axes[name].size))
            renumbered[seen] = found
            places[name] = renumbered[codes]
        if weight is None:
            return Records(Grid(axes), places, None)
        distinct, codes = coded[weight]
        return Records(Grid(axes), places, _weights(weight, distinct, codes[kept]))

    def count(self, names: Sequence[str]) -> Vector:
        """The counts on some variables."""
        grid, codes = subgrid(self.grid, names), [self.codes[name] for name in names]
        sizes, length = tuple(levels.size for levels in grid._axes), len(codes[0])
        if self.weights is not None or not 0 < grid.size < WORD:
            rows = Rows(sizes, tuple(column.astype(np.intp) for column in codes), (length,))
            weights = ones(length) if self.weights is None else self.weights
            return Vector._of(grid, Tree.grouped(rows, weights))
        keys = np.zeros(length, np.min_scalar_type(grid.size))
        for size, column in zip(sizes, codes, strict=True):
            keys *= size
            keys += column
        if grid.size <= length:
            counts = np.bincount(keys, minlength=grid.size)
            return Vector._of(grid, Tree.table(box(sizes), integers(counts)))
        keys, counts = np.unique(keys, return_counts=True)
        digits = []
        for size in reversed(sizes):
            higher = keys // size
            digits.append((keys - higher * size).astype(np.intp))
            keys = higher
        rows = Rows(sizes, tuple(reversed(digits)), counts.shape)
        return Vector._of(grid, Tree.table(rows, integers(counts)))


def _factorize(column: columns.Column, name: str) -> tuple[columns.Column, Array]:
    """Like `columns.factorize`, but a pandas categorical has its codes already."""
    if column.implementation.is_pandas():
        if column.to_native().dtype == object:
            column = _as_categories(column, name)
        if column.to_native().dtype == "category":
            native, pd = column.to_native(), nw.get_native_namespace(column)
            every = pd.Categorical.from_codes(range(len(native.cat.categories)), dtype=native.dtype)
            return nw.from_native(pd.Series(every), series_only=True), native.cat.codes.to_numpy()
    distinct, codes = columns.factorize(column)
    return distinct, codes.astype(np.min_scalar_type(-len(distinct) - 1))
