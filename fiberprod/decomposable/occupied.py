"""The occupied cells of a table of whole counts, as integer codes.

A search or a test takes thousands of margins of one table, too many to make each a `Vector`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from fiberprod.probability import Vector, parts
from fiberprod.scalars.arrays import Packed
from fiberprod.scalars.integers import WORD, Array
from fiberprod.sets import named

_SPARSE = 8  # With more cells than this for each row, sorting the rows beats a full table.


class Coding(NamedTuple):
    """A code below `size` for each row. Rows lie along the last axis, after any of tables."""

    codes: Array
    size: int

    def ranked(self) -> Coding:
        """Codes in the same order, without gaps within each table."""
        order = self.codes.argsort()
        ordered = np.take_along_axis(self.codes, order, -1)
        ranks = (np.diff(ordered, prepend=ordered[..., :1]) > 0).cumsum(axis=-1)
        codes = np.empty_like(ranks)
        np.put_along_axis(codes, order, ranks, -1)
        return Coding(codes, int(ranks.max(initial=-1)) + 1)

    def apart(self, tables: int) -> Coding:
        """Codes for that many tables, of which no two share one."""
        return Coding(self.codes + self.size * np.arange(tables)[:, None], self.size * tables)

    def sums(self, values: Array | None) -> Array:
        """For each code, the sum of its rows' values, or else the number of its rows."""
        if values is None:
            return np.bincount(self.codes.ravel(), minlength=self.size)
        totals = np.zeros(self.size, values.dtype)
        np.add.at(totals, self.codes.ravel(), values.ravel())
        return totals

    def representatives(self, values: Array) -> Array:
        """For each code, the value that its rows share."""
        found = np.zeros(self.size, values.dtype)
        found[self.codes] = values
        return found


def combined(codings: Sequence[Coding], rows: int) -> Coding:
    """Codes that are equal where all the given ones are, and sort as their tuples do."""
    whole, *rest = codings or [Coding(np.zeros(rows, np.intp), 1)]
    for codes, size in rest:
        if whole.size * size >= WORD:
            whole = whole.ranked()
        whole = Coding(whole.codes * size + codes, whole.size * size)
    return whole.ranked() if whole.size > _SPARSE * rows else whole


class Occupied(NamedTuple):
    """Each variable's level in the rows of a table, and each row's positive count."""

    levels: Mapping[str, Coding]
    counts: Array

    @staticmethod
    def of(counts: Vector) -> Occupied:
        grid = named(counts.carrier)
        columns, entries = parts.nonzero_codes(counts)
        levels = {
            name: Coding(column.astype(np.intp, copy=False), grid.levels(name).size)
            for name, column in zip(grid.variables, columns, strict=True)
        }
        kind = np.int64 if counts.total < WORD else object
        if isinstance(entries, Packed) and entries.bottom is None and entries.unit == 1:
            return Occupied(levels, entries.top.values.astype(kind))
        return Occupied(levels, np.array(list(map(int, entries)), kind))

    def cells(self, names: Iterable[str]) -> Coding:
        """Each row's cell in the table on some variables."""
        return combined([self.levels[name] for name in names], len(self.counts))

    def take(self, rows: Array) -> Occupied:
        levels = {name: Coding(codes[rows], size) for name, (codes, size) in self.levels.items()}
        return Occupied(levels, self.counts[rows])
