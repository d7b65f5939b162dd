"""The pullback, or fiber product, I ×_M J = {(i, j) : p(i) = q(j)} of Definition 5.

Its universal property: maps u into I and v into J with u >> p = v >> q factor through it in exactly
one way. Pullbacks nest thousands deep, so nothing here recurses.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, TypeVar

import attrs
import numpy as np

from fiberprod import engine
from fiberprod.engine import MAX_CELLS, Axes, Cells, Pairing, Product, Rows, Rule, moved
from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.sets.finset import SHOWN, FinSet
from fiberprod.sets.grid import Grid, unzip
from fiberprod.sets.labels import Label, inner_place
from fiberprod.sets.maps import Map, Surjection
from fiberprod.text import brief, count, require

T = TypeVar("T")

MAX_NESTING = 10_000
_TRIED = 2**16  # Past this many values, a few random ones are tried before all are listed.


@attrs.frozen(init=False, eq=False, repr=False)
class Pullback(FinSet):  # type: ignore[override]
    """The pairs (i, j) with p(i) == q(j), i slowest, for surjections with equal codomains.

    >>> p, q = fp.Surjection({"a": 1, "b": 2}), fp.Surjection({"x": 1, "y": 2, "z": 2})
    >>> square = Pullback(p, q)
    >>> list(square), square.fst >> p == square.snd >> q == square.base
    ([('a', 'x'), ('b', 'y'), ('b', 'z')], True)
    """

    p: Surjection
    q: Surjection
    _cells: Cells
    _pairings: int

    def __init__(self, p: Map, q: Map) -> None:
        require(p, Map, "The first map of a pullback")
        require(q, Map, "The second map of a pullback")
        aligned = q._into(p.cod, "The codomains of the second and the first map")
        p, q = (leg if isinstance(leg, Surjection) else Surjection(leg) for leg in (p, q))
        if q.cod is not p.cod:  # Both legs then give the same codes.
            q = type(q)._of(q.dom, p.cod, aligned)
        pairings = 1 + sum(leg.dom._pairings for leg in (p, q) if isinstance(leg.dom, Pullback))
        if pairings > MAX_NESTING:
            raise TooLargeError(
                f"A pullback may be built from at most {MAX_NESTING:,} pullbacks; "
                "name the variables and use `glue`, whose labels are flat."
            )
        cells = Cells(Pairing(p.dom._cells, q.dom._cells, p._rule, aligned))
        self.__attrs_init__(p, q, cells, pairings)

    @cached_property
    def size(self) -> int:
        """The number of pairs, which may be too large for `len`."""
        for leg, other in (self.p, self.q), (self.q, self.p):
            # Such a leg has equal fibers, and its base may be far too large to pass messages on.
            if (
                isinstance(leg.dom, Grid)
                and leg._rule.selection
                and leg.cod.size > MAX_CELLS // 100
            ):
                return other.dom.size * leg.dom.size // leg.cod.size
        return engine.size(self._cells)

    def __bool__(self) -> bool:
        return bool(self.p.cod)

    @cached_property
    def fst(self) -> Surjection:
        """The projection (i, j) ↦ i."""
        return Surjection._of(self, self.p.dom, Rule(range(self.p.dom._width)))

    @cached_property
    def snd(self) -> Surjection:
        """The projection (i, j) ↦ j."""
        return Surjection._of(self, self.q.dom, Rule(range(self.p.dom._width, self._width)))

    @cached_property
    def base(self) -> Surjection:
        """The map (i, j) ↦ p(i) onto the metacategories."""
        return self.fst >> self.p

    def lift(self, u: Map, v: Map) -> Map:
        """The mediating map x ↦ (u(x), v(x)).

        >>> p = fp.Surjection({"a": 1, "b": 1})
        >>> same = fp.Map.identity(p.dom)
        >>> Pullback(p, p).lift(same, same)("b")
        ('b', 'b')
        """
        require(u, Map, "The first map of a cone")
        require(v, Map, "The second map of a cone")
        v = Map._of(u.dom, v.cod, v._from(u.dom, "The domains of the two maps"))
        if parting := (u >> self.p)._parting(v >> self.q):
            raise InputValueError(
                f"The square does not commute: u >> p gives {brief(parting[0])} where v >> q gives "
                f"{brief(parting[1])}; choose maps that agree on the metacategories."
            )
        first, second = u._into(self.p.dom, "Sets"), v._into(self.q.dom, "Sets")
        return Map._of(u.dom, self, Rule([*first.parts, *second.parts]))

    def map(self, a: Map, b: Map, *, into: Pullback) -> Map:
        """The induced map (i, j) ↦ (a(i), b(j)).

        >>> p, swap = fp.Surjection({0: "k", 1: "k"}), fp.Bijection({0: 1, 1: 0})
        >>> square = Pullback(p, p)
        >>> square.map(swap, fp.Map.identity(p.dom), into=square)((0, 0))
        (1, 0)
        """
        require(into, Pullback, "`into`")
        return into.lift(self.fst >> a, self.snd >> b)

    def __iter__(self) -> Iterator[Label]:
        if self._cells.are_few:
            return iter(self._few)
        return chain.from_iterable(map(self._labels, engine.in_order(self._cells)))

    def __reduce__(self) -> tuple[object, ...]:
        steps = [
            [(leg.cod, leg._rule) for leg in (part.p, part.q)]
            if isinstance(part, Pullback)
            else part
            for part, _ in reversed(self._layout)
        ]
        return _assemble, (steps,)

    def __repr__(self) -> str:
        if self._pairings <= 2 and max(self.p.dom.size, self.q.dom.size) <= SHOWN:
            return f"Pullback({self.p!r}, {self.q!r})"
        return f"<Pullback of {count(self.size)} pairs over {brief(self.p.cod)}>"

    @cached_property
    def _few(self) -> tuple[Label, ...]:
        return tuple(self._labels(self._rows))

    @cached_property
    def _layout(self) -> list[tuple[FinSet, int]]:
        """This set and all that it is made of, each with its first axis: sides after their pair."""
        layout: list[tuple[FinSet, int]] = []
        todo: list[tuple[FinSet, int]] = [(self, 0)]
        while todo:
            layout.append(todo.pop())
            part, start = layout[-1]
            if isinstance(part, Pullback):
                todo += (part.q.dom, start + part.p.dom._width), (part.p.dom, start)
        return layout

    def _fold(self, leaf: Callable[[FinSet, slice], T], pair: Callable[[Pullback, T, T], T]) -> T:
        done: list[T] = []
        for part, start in reversed(self._layout):
            if isinstance(part, Pullback):
                done.append(pair(part, done.pop(), done.pop()))
            else:
                done.append(leaf(part, slice(start, start + part._width)))
        return done[0]

    @cached_property
    def _axes(self) -> tuple[FinSet, ...]:
        plain = (part for part, _ in self._layout if not isinstance(part, Pullback))
        return tuple(chain.from_iterable(part._axes for part in plain))

    @cached_property
    def _form(self) -> tuple[Hashable, ...]:
        return tuple(2 if isinstance(part, Pullback) else part._form[0] for part, _ in self._layout)

    @property
    def _width(self) -> int:
        return self._cells.width

    @property
    def _rows(self) -> Rows:
        if not self._cells.is_small:
            engine.check_listing(self.size, self._width)
        return self._cells.rows

    def _places_in_label(self, place: int) -> list[int]:
        todo, places = [place], []
        for part, _ in self._layout:
            if isinstance(part, Pullback):
                todo += inner_place(outer := todo.pop(), 1), inner_place(outer, 0)
            else:
                places += part._places_in_label(todo.pop())
        return places

    def _part(self, axis: int) -> tuple[FinSet, int]:
        part: FinSet = self
        start = 0
        while isinstance(part, Pullback):
            middle = start + part.p.dom._width
            part, start = (part.p.dom, start) if axis < middle else (part.q.dom, middle)
        return part, start

    def _within_one_part(self, axes: Axes) -> Rows | None:
        """`_reach`, if the axes belong to one part. The legs are onto, so all of it is reached."""
        if not axes:
            return None
        part, start = self._part(axes[0])
        own = tuple([axis - start for axis in axes])
        return part._reach(own) if own[-1] < part._width else None

    def _reach(self, axes: Axes) -> Rows:
        if (rows := self._within_one_part(axes)) is not None:
            return rows
        if len(axes) == self._width:
            return self._rows
        return self._image(Rule(axes))

    def _image(self, rule: Rule) -> Rows:
        if (rows := self._within_one_part(rule.axes)) is not None:
            return rule(rows).distinct()[0]
        return engine.image(self._cells, rule)

    def _trials(self, rule: Rule) -> Iterator[Rows]:
        # Two rules that mostly differ can have too many pairs of values to list.
        if math.prod(self._cells.sizes_of(rule.parts)) > _TRIED < self.size:
            yield rule.images(engine.draw(Product(self._cells), 32, np.random.default_rng(0)))
        yield self._image(rule)

    def _codes(self, label: Label) -> Sequence[int] | None:
        todo, codes = [label], list[int]()
        for part, _ in self._layout:
            top = todo.pop()
            if not isinstance(part, Pullback):
                if (found := part._codes(top)) is None:
                    return None
                codes += found
            elif isinstance(top, tuple) and len(top) == 2:
                todo += top[::-1]
            else:
                return None
        left, right = self._cells.sides
        return codes if left.one(codes) == right.one(codes) else None

    def _columns(self, labels: Sequence[Label]) -> Rows:
        todo, rows = [labels], Rows((), (), (len(labels),))
        for part, _ in self._layout:
            if isinstance(part, Pullback):
                todo += unzip(todo.pop(), 2)[::-1]
            else:
                rows = rows.beside(part._columns(todo.pop()))
        if not self._cells.holds(rows).all():
            raise ValueError
        return rows

    def _label(self, codes: Sequence[int]) -> Label:
        def pair(_: Pullback, i: Label, j: Label) -> Label:
            return i, j

        return self._fold(lambda part, axes: part._label(codes[axes]), pair)

    def _labels(self, rows: Rows) -> Iterable[Label]:
        def pair(
            part: Pullback, first: Iterable[Label], second: Iterable[Label]
        ) -> Iterable[Label]:
            both = zip(first, second, strict=True)
            return both if part is self else list(both)

        every = range(self._width)
        return self._fold(lambda part, axes: part._labels(rows.select(every[axes])), pair)

    def _has_links_of(self, other: FinSet, recoding: Rule) -> bool:
        """Equal pullbacks have the same fibers, though they may name the metacategories apart."""
        assert isinstance(other, Pullback)
        for (mine, start), (theirs, _) in zip(self._layout[::-1], other._layout[::-1], strict=True):
            if isinstance(mine, Pullback) and isinstance(theirs, Pullback) and mine is not theirs:
                middle = start + mine.p.dom._width
                legs = (mine.p._rule, theirs.p._rule, start), (mine.q._rule, theirs.q._rule, middle)
                if recoding.is_identity and all(a.parts == b.parts for a, b, _ in legs):
                    continue
                met = []
                for ours, their, offset in legs:
                    axes = range(offset, self._width)
                    recoded = recoding.then(Rule(moved(their.parts, axes)), self._reach)
                    met.append(self._image(Rule([*moved(ours.parts, axes), *recoded.parts])))
                if not len(engine.stack(met).distinct()[0]) == mine.p.cod.size == theirs.p.cod.size:
                    return False
        return True


def _assemble(steps: list[Any]) -> FinSet:
    done: list[FinSet] = []
    for step in steps:
        if not isinstance(step, FinSet):
            step = Pullback(*(Surjection._of(done.pop(), cod, rule) for cod, rule in step))
        done.append(step)
    return done[0]


def product(first: FinSet, second: FinSet) -> Pullback:
    """All pairs: the pullback over a point."""
    return Pullback(Map.terminal(first), Map.terminal(second))
