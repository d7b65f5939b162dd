"""Lists of cells, as columns of integer codes.

A cell of a product of sets of sizes n_1, ..., n_d is a row (c_1, ..., c_d) with c_a < n_a. Its
*key* is the number with those digits, so keys are equal, and ordered, just as rows are.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from fiberprod.errors import TooLargeError
from fiberprod.scalars.integers import WORD, Array
from fiberprod.text import count

MAX_CELLS = 50_000_000
MAX_CODES = 200_000_000  # Cells times the axes that each of them stores.
_CHEAP = 4096  # Index arrays up to this length are worth remembering.


def listing_limit(width: int) -> int:
    """The most cells of `width` axes that memory can be expected to hold."""
    return min(MAX_CELLS, MAX_CODES // max(width, 1))


def check_listing(cells: int, width: int = 1) -> None:
    if cells > (limit := listing_limit(width)):
        raise TooLargeError(
            f"This would list {count(cells)} cells, past the limit of {count(limit)}; ask for a "
            "cell, a marginal on fewer variables, the probability of evidence or a sample instead."
        )


class Rows:
    """Rows whose columns broadcast to `shape`.

    >>> box((2, 3)).select((1,)).keys.tolist()
    [0, 1, 2, 0, 1, 2]
    """

    is_box = False

    def __init__(
        self, sizes: tuple[int, ...], columns: tuple[Array, ...], shape: tuple[int, ...]
    ) -> None:
        self.sizes, self.columns, self.shape, self._length = sizes, columns, shape, math.prod(shape)
        self._selections: dict[tuple[int, ...], Rows] = {}

    def __reduce__(self) -> tuple[object, ...]:
        return Rows, (self.sizes, self.columns, self.shape)

    def __len__(self) -> int:
        return self._length

    def flat(self, values: Array) -> Array:
        """One value for each row, from values that broadcast to `shape`."""
        if values.shape == self.shape:
            return values.ravel()
        spread = np.empty(self.shape, values.dtype)
        spread[...] = values
        return spread.ravel()

    def flat_columns(self) -> Iterable[Array]:
        return map(self.flat, self.columns)

    def flattened(self) -> Rows:
        """The same rows, with every column at full length."""
        check_listing(len(self), len(self.sizes))
        return Rows(self.sizes, tuple(self.flat_columns()), (len(self),))

    def select(self, columns: Sequence[int]) -> Rows:
        """The same rows, repeats and all, with only these columns."""
        chosen = tuple(columns)
        if (known := self._selections.get(chosen)) is not None:
            return known
        if len(chosen) == len(self.sizes) and chosen == tuple(range(len(chosen))):
            return self
        sizes = tuple(self.sizes[column] for column in chosen)
        rows = Rows(sizes, tuple(self.columns[column] for column in chosen), self.shape)
        if len(self) <= _CHEAP and len(self._selections) < 64:
            self._selections[chosen] = rows
        return rows

    def take(self, positions: Array) -> Rows:
        check_listing(len(positions), len(self.sizes))
        columns = tuple(column[positions] for column in self.flat_columns())
        return Rows(self.sizes, columns, positions.shape)

    def between(self, start: int, stop: int) -> Rows:
        """The rows at a range of positions."""
        if stop - start == len(self):
            return self
        if self.is_box:
            return self.take(np.arange(start, stop))
        columns = tuple([column[start:stop] for column in self.flat_columns()])
        return Rows(self.sizes, columns, (stop - start,))

    def beside(self, other: Rows) -> Rows:
        """Each row followed by the matching row of `other`, which has the same shape."""
        return Rows(self.sizes + other.sizes, self.columns + other.columns, self.shape)

    def _digits(self) -> Array:
        """The keys, in the smallest shape that broadcasts to `shape`."""
        words: list[tuple[Array, int]] = []
        for size, column in zip(self.sizes, self.columns, strict=True):
            if words and words[-1][1] * size < WORD:
                word, space = words.pop()
                words.append((word * size + column, space * size))
            else:
                words.append((column, size))
        if len(words) == 1:
            return words[0][0]
        if not words or 0 in self.sizes:
            return np.zeros(1, np.intp)
        keys = np.zeros(1, object)
        for word, space in words:
            keys = keys * space + word.astype(object)
        return keys

    @cached_property
    def keys(self) -> Array:
        return self.flat(self._digits())

    @cached_property
    def _sorted(self) -> tuple[Array, Array]:
        order = np.argsort(self.keys, kind="stable")
        return self.keys[order], order

    def find(self, wanted: Rows) -> Array:
        """The position of each wanted row, or -1, in a shape that broadcasts to `wanted.shape`."""
        if self.is_box:
            return wanted._digits() if len(wanted) > _CHEAP else wanted.keys.reshape(wanted.shape)
        if wanted is self:
            return np.arange(len(self)).reshape(self.shape)
        keys, order = self._sorted
        if not len(keys):
            return np.full(wanted.shape, -1)
        digits = wanted._digits()
        at = np.minimum(keys.searchsorted(digits), len(keys) - 1)
        return np.where(keys[at] == digits, order[at], -1)

    def position(self, codes: Sequence[int], parts: Iterable[Any]) -> int:
        """`find` for the one row that some axes, or lookups on them, read from `codes`."""
        key = 0
        for size, part in zip(self.sizes, parts, strict=True):
            key = key * size + (codes[part] if type(part) is int else part.one(codes))
        if self.is_box:
            return key
        keys, order = self._sorted
        at = keys.searchsorted(key if keys.dtype != object else np.array(key, object))
        return int(order[at]) if at < len(keys) and keys[at] == key else -1

    def agree(self, variables: Sequence[int], fixed: dict[int, int]) -> Array:
        """Which rows give each variable one code, and the fixed ones theirs."""
        codes: dict[int, int | Array] = {x: fixed[x] for x in variables if x in fixed}
        inside = np.ones(self.shape, bool)
        for variable, column in zip(variables, self.columns, strict=True):
            if codes.setdefault(variable, column) is not column:
                inside &= column == codes[variable]
        return inside.ravel()

    def distinct(self) -> tuple[Rows, Array]:
        """The different rows, in order, and the place of each row among them."""
        if self.is_box:
            return self, self.keys
        if is_dense(self.sizes, len(self)):
            seen = np.zeros(math.prod(self.sizes), bool)
            seen[self.keys] = True
            whole = box(self.sizes)
            if seen.all():
                return whole, self.keys
            return whole.take(np.flatnonzero(seen)), (seen.cumsum() - 1)[self.keys]
        _, first, places = np.unique(self.keys, return_index=True, return_inverse=True)
        return self.take(first), places


class _Box(Rows):
    """Every row, in order, in room for the sum of the sizes and not their product."""

    is_box = True

    def __init__(self, sizes: tuple[int, ...]) -> None:
        self.sizes, self._selections = sizes, {}
        # numpy allows only 64 dimensions.
        self.shape = (0,) if 0 in sizes else tuple([size for size in sizes if size > 1]) or (1,)
        self._length = math.prod(self.shape)

    def __reduce__(self) -> tuple[object, ...]:
        return box, (self.sizes,)

    @cached_property
    def columns(self) -> tuple[Array, ...]:  # type: ignore[override]
        if not len(self):
            return (np.zeros(0, np.intp),) * len(self.sizes)
        ranges, constant = iter(np.indices(self.shape, sparse=True)), np.zeros(1, np.intp)
        return tuple([next(ranges) if size > 1 else constant for size in self.sizes])

    @cached_property
    def keys(self) -> Array:
        return np.arange(len(self))

    def take(self, positions: Array) -> Rows:
        check_listing(len(positions), len(self.sizes))
        return from_keys(positions, self.sizes)


def box(sizes: tuple[int, ...]) -> Rows:
    """All rows, in order."""
    if (cells := math.prod(sizes)) <= _CHEAP:
        return _small_box(sizes)
    check_listing(cells)
    return _Box(sizes)


_small_box = lru_cache(1024)(_Box)


def column(codes: Array, size: int) -> Rows:
    """Rows of one column."""
    return Rows((size,), (codes,), codes.shape)


def from_keys(keys: Array, sizes: tuple[int, ...]) -> Rows:
    """The rows that have these keys."""
    digits = []
    for size in sizes[:0:-1]:
        higher = keys // (size or 1)
        digits.append((keys - higher * size).astype(np.intp, copy=False))
        keys = higher
    columns = (keys.astype(np.intp, copy=False), *reversed(digits))
    return Rows(sizes, columns[: len(sizes)], keys.shape)


def is_dense(sizes: Iterable[int], rows: int) -> bool:
    """Whether a box is a fair way to hold that many rows."""
    return math.prod(sizes) <= min(2 * rows + 64, MAX_CELLS)


def stack(parts: Sequence[Rows]) -> Rows:
    """The rows of each part, one part after another."""
    columns = tuple(map(np.concatenate, zip(*(part.flat_columns() for part in parts), strict=True)))
    return Rows(parts[0].sizes, columns, (sum(map(len, parts)),))


def match(*parts: Rows) -> tuple[Rows, list[Array]]:
    """Distinct rows that include those of all parts, and the place of each part's rows in them."""
    if is_dense(parts[0].sizes, sum(map(len, parts))):
        return box(parts[0].sizes), [part.keys for part in parts]
    rows, places = stack(parts).distinct()
    return rows, np.split(places, np.cumsum([len(part) for part in parts[:-1]], dtype=np.intp))


def fibers(keys: Array, size: int) -> tuple[Array, Array]:
    """The positions sorted by key, stably, and the `size` + 1 offsets at which the keys start."""
    starts = np.zeros(size + 1, np.intp)
    np.bincount(keys, minlength=size).cumsum(out=starts[1:])
    # numpy sorts 16-bit integers by radix, which is many times faster.
    return np.argsort(keys.astype(np.uint16) if size <= 2**16 else keys, kind="stable"), starts


def pairs(first: Array, second: Array, size: int, width: int = 1) -> tuple[Array, Array]:
    """The pullback of two arrays of keys: all positions (i, j) with equal keys, i slowest."""
    order, starts = fibers(second, size)
    lengths = np.diff(starts)[first]
    ends = lengths.cumsum()
    total = int(ends[-1]) if len(ends) else 0
    check_listing(total, width)
    within = np.repeat(starts[first + 1] - ends, lengths)
    within += np.arange(total)
    return np.repeat(np.arange(len(first)), lengths), order.take(within)
