"""Maps between sets of cells, as rules on codes.

A rule gives each axis of the codomain either as a copy of one axis of the domain, or by a table on
the few axes that it depends on. So a composite of projections remembers what it is.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeAlias, TypeGuard

import attrs
import numpy as np

from fiberprod.engine.rows import Rows, box
from fiberprod.scalars.integers import Array

Axes: TypeAlias = tuple[int, ...]


@attrs.frozen(eq=False)
class Lookup:
    """Sends the cells that have row n of `rows` on `axes` to `codes[n]`, which is below `size`."""

    axes: Axes
    rows: Rows
    codes: Array
    size: int

    def one(self, codes: Sequence[int]) -> int:
        return self.codes.item(self.rows.position(codes, self.axes))  # type: ignore[no-any-return]

    @property
    def identity(self) -> tuple[Axes, int]:
        """What is the same for two copies of one lookup."""
        return self.axes, id(self.codes)

    @cached_property
    def is_permutation(self) -> bool:
        same_size = self.rows.is_box and self.rows.sizes == (self.size,)
        return same_size and bool(np.bincount(self.codes, minlength=self.size).all())


Part: TypeAlias = int | Lookup
Reach: TypeAlias = Callable[[Axes], Rows]
"""Lists the distinct rows that the cells of a set have on some axes."""


def permutation(axis: int, codes: Array) -> Part:
    """Copies an axis, and renames its codes."""
    return Lookup((axis,), box(codes.shape), codes, len(codes))


def reads(part: Part) -> Axes:
    return part.axes if isinstance(part, Lookup) else (part,)


def are_plain(parts: Sequence[Part]) -> TypeGuard[Sequence[int]]:
    """Whether every part copies an axis."""
    return type(parts) is range or Lookup not in map(type, parts)


def moved(parts: Sequence[Part], axes: Sequence[int]) -> Sequence[Part]:
    """The parts, reading `axes[a]` where they read axis a."""
    if isinstance(parts, range):
        return axes[parts.start : parts.stop]
    return tuple(
        [
            axes[part]
            if isinstance(part, int)
            else Lookup(tuple([axes[a] for a in part.axes]), part.rows, part.codes, part.size)
            for part in parts
        ]
    )


class Rule:
    """One part for each axis of the codomain.

    >>> Rule([1, 0]).one((5, 7))
    [7, 5]
    """

    def __init__(self, parts: Sequence[Part]) -> None:
        self.parts, self.is_plain = parts, are_plain(parts)
        self._last: tuple[Rows, Rows] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Rule, (self.parts,)

    @staticmethod
    def tabulate(axes: Axes, rows: Rows, images: Rows) -> Rule:
        """The rule that sends each of `rows`, which lie on `axes`, to its row in `images`."""
        columns = zip(images.flat_columns(), images.sizes, strict=True)
        return Rule([Lookup(axes, rows, codes, size) for codes, size in columns])

    @cached_property
    def axes(self) -> Axes:
        """The axes of the domain that matter."""
        return tuple(sorted({axis for part in self.parts for axis in reads(part)}))

    @cached_property
    def selection(self) -> Axes | None:
        """The axes that it copies, if it only selects different axes and renames their codes."""
        if any(isinstance(part, Lookup) and not part.is_permutation for part in self.parts):
            return None
        selected = tuple(reads(part)[0] for part in self.parts)
        return selected if len(selected) == len(self.axes) else None

    @cached_property
    def is_identity(self) -> bool:
        everything = range(len(self.parts))
        return self.parts == everything or list(self.parts) == list(everything)

    def permutes(self, width: int) -> bool:
        """Whether it selects every one of `width` axes."""
        return len(self.parts) == width and self.selection is not None

    def inverse(self) -> Rule:
        """The inverse of a rule that `permutes`."""
        undone = {
            reads(part)[0]: permutation(n, part.codes.argsort()) if isinstance(part, Lookup) else n
            for n, part in enumerate(self.parts)
        }
        return Rule([undone[axis] for axis in self.axes])

    def one(self, codes: Sequence[int]) -> list[int]:
        return [part.one(codes) if isinstance(part, Lookup) else codes[part] for part in self.parts]

    def __call__(self, rows: Rows) -> Rows:
        """The images of rows that have one column for each of `axes`."""
        place = {axis: n for n, axis in enumerate(self.axes)}
        if self.is_plain:
            return rows.select([place[reads(part)[0]] for part in self.parts])
        sizes, columns = [], []
        for part in self.parts:
            read = rows.select([place[axis] for axis in reads(part)])
            if isinstance(part, Lookup):
                sizes.append(part.size)
                whole = read is part.rows
                columns.append(
                    part.codes.reshape(read.shape) if whole else part.codes[part.rows.find(read)]
                )
            else:
                sizes += read.sizes
                columns += read.columns
        return Rows(tuple(sizes), tuple(columns), rows.shape)

    def images(self, rows: Rows) -> Rows:
        """The images of rows that have a column for every axis of the domain."""
        if (last := self._last) is not None and last[0] is rows:
            return last[1]
        if self.is_plain:
            return rows.select(self.parts)  # type: ignore[arg-type]
        self._last = rows, (images := self(rows.select(self.axes)))
        return images

    def then(self, other: Rule, reach: Reach) -> Rule:
        """First this rule, then `other`."""
        if isinstance(other.parts, range):
            return Rule(self.parts[other.parts.start : other.parts.stop])

        def through(part: Part) -> Part:
            if not isinstance(part, Lookup):
                return self.parts[part]
            inner = Rule([self.parts[axis] for axis in part.axes])
            tables = [first for first in inner.parts if isinstance(first, Lookup)]
            if not tables:
                return attrs.evolve(part, axes=tuple(reads(first)[0] for first in inner.parts))
            known = (first.rows for first in tables if first.axes == inner.axes)
            # A table may have rows that no cell reads, but an empty one has no code to give them.
            rows = (next(known, None) if len(part.rows) else None) or reach(inner.axes)
            return Lookup(
                inner.axes, rows, rows.flat(part.codes[part.rows.find(inner(rows))]), part.size
            )

        return Rule([through(part) for part in other.parts])
