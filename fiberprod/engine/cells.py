"""The cells of a set: a box of codes, or the pairs of cells of two sets on which two rules agree.

Pairs nest thousands deep, so nothing here recurses.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from fiberprod.engine.rows import Rows, box, match, pairs
from fiberprod.engine.rule import Lookup, Part, Rule, moved
from fiberprod.scalars.integers import WORD, Array

FEW = 64  # On no more cells than this, one table is quicker than factors.
_QUICK = 4096  # A box of this size is quickly searched for the cells of a set.


class Pairing(NamedTuple):
    """Two sets of cells, with a rule from each into the same codes."""

    left: Cells
    right: Cells
    p: Rule
    q: Rule


class Cells:
    """A set of rows on `width` axes. It has at most `bound` cells, unless that is `WORD`.

    If it `is_full`, it is known to use every cell of the sets that it is made of.
    """

    def __init__(self, of: tuple[int, ...] | Pairing, *, is_full: bool = True) -> None:
        self.is_full = is_full
        if isinstance(of, Pairing) and _is_box(of):
            of = of.left.sizes + of.right.sizes
        if isinstance(of, Pairing):
            self.pairing: Pairing | None = of
            self.width: int = of.left.width + of.right.width
            self.bound: int = min(of.left.bound * of.right.bound, WORD)
        else:
            self.pairing, self.width, self.sizes = None, len(of), of
            is_huge = len(of) > 63 and len(of) - of.count(1) > 63 and 0 not in of
            self.bound = WORD if is_huge else min(math.prod(of), WORD)

    def parts(self, skip: tuple[Cells, int] | None = None) -> Iterator[tuple[Cells, int]]:
        """This set and all that it is made of, each with its first axis: sides after their pair."""
        todo = [(self, 0)]
        while todo:
            if (top := todo.pop()) != skip:
                yield top
                if (pairing := top[0].pairing) is not None:
                    todo += (pairing.right, top[1] + pairing.left.width), (pairing.left, top[1])

    def equations(self, skip: tuple[Cells, int] | None = None) -> Iterator[tuple[Part, Part]]:
        """Pairs of parts that agree exactly on the cells."""
        for cells, start in self.parts(skip):
            if (pairing := cells.pairing) is not None:
                middle, stop = start + pairing.left.width, start + cells.width
                left = moved(pairing.p.parts, range(start, middle))
                yield from zip(left, moved(pairing.q.parts, range(middle, stop)), strict=True)

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        return tuple(chain.from_iterable(x.sizes for x, _ in self.parts() if x.pairing is None))

    @cached_property
    def sides(self) -> tuple[Rule, Rule]:
        """The left and the right sides of all equations."""
        equations = list(self.equations())
        return Rule([left for left, _ in equations]), Rule([right for _, right in equations])

    def sizes_of(self, parts: Iterable[Part]) -> tuple[int, ...]:
        return tuple([x.size if isinstance(x, Lookup) else self.sizes[x] for x in parts])

    def holds(self, rows: Rows) -> Array:
        """Which rows are cells."""
        left, right = self.sides
        return left.images(rows).keys == right.images(rows).keys  # type: ignore[no-any-return]

    @cached_property
    def rows(self) -> Rows:
        """All cells, in order, from the lists of both sides."""
        if self.pairing is None or not self.bound:
            return box(self.sizes)
        done: list[Rows] = []
        for cells, _ in reversed(list(self.parts())):
            if (pairing := cells.pairing) is None:
                done.append(cells.rows)
                continue
            left, right = done.pop(), done.pop()
            base, (p, q) = match(pairing.p.images(left), pairing.q.images(right))
            i, j = pairs(p, q, len(base))
            done.append(left.take(i).beside(right.take(j)))
        return done[0]

    @property
    def is_small(self) -> bool:
        """Whether listing the cells is evidently quicker than a plan."""
        return self.bound <= _QUICK

    @property
    def are_few(self) -> bool:
        return self.bound <= FEW or (self.bound <= _QUICK and len(self.rows) <= FEW)


def box_cells(sizes: tuple[int, ...]) -> Cells:
    """The cells of a box. Small ones are shared, with all that they have worked out."""
    return _small_cells(sizes) if len(sizes) <= 12 and math.prod(sizes) <= _QUICK else Cells(sizes)


_small_cells = lru_cache(1024)(Cells)


def _is_box(pairing: Pairing) -> bool:
    """Whether it pairs every row of one narrow box with every row of another."""
    left, right, p, _ = pairing
    if left.pairing or right.pairing or left.width + right.width > FEW:
        return False
    return all(isinstance(part, Lookup) and part.size == 1 for part in p.parts)
