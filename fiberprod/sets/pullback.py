"""The pullback, or fiber product, I ×_M J = {(i, j) : p(i) = q(j)} of Definition 5.

Its universal property: maps u into I and v into J with u >> p = v >> q factor through it in exactly
one way. Pullbacks nest thousands deep, so nothing here recurses.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any, NoReturn, TypeVar

import attrs
import numpy as np

from fiberprod import engine
from fiberprod.abstract import primitive
from fiberprod.engine import MAX_CELLS, Axes, Cells, Pairing, Product, Rows, Rule
from fiberprod.errors import InputValueError, TooLargeError, UnknownLabelError
from fiberprod.sets.equality import have_same_fibers, recoding_of_pairs
from fiberprod.sets.finset import SHOWN, FinSet
from fiberprod.sets.grid import Grid, unzip
from fiberprod.sets.labels import Label, inner_place
from fiberprod.sets.maps import POINT, Map, Surjection, parallel, strongest, subset
from fiberprod.text import brief, count, require

T = TypeVar("T")

MAX_NESTING = 10_000
_TRIED = 2**16  # Past this many values, a few random ones are tried before all are listed.


@primitive
@attrs.frozen(init=False, eq=False, repr=False)
class Pullback(FinSet):  # type: ignore[override]
    """The pairs (i, j) with p(i) == q(j), i slowest, for any maps with equal codomains.

    >>> p, q = fp.Surjection({"a": 1, "b": 2}), fp.Surjection({"x": 1, "y": 2, "z": 2})
    >>> square = Pullback(p, q)
    >>> list(square), square.fst >> p == square.snd >> q == square.base
    ([('a', 'x'), ('b', 'y'), ('b', 'z')], True)
    """

    p: Map
    q: Map
    _cells: Cells
    _pairings: int

    def __init__(self, p: Map, q: Map) -> None:
        require(p, Map, "The first map of a pullback")
        require(q, Map, "The second map of a pullback")
        aligned = q._beside(p)
        p, q = strongest(p), strongest(q)
        if q.cod is not p.cod:  # Both legs then give the same codes.
            q = type(q)._of(q.dom, p.cod, aligned)
        inner = [leg.dom for leg in (p, q) if isinstance(leg.dom, Pullback)]
        pairings = 1 + sum(side._pairings for side in inner)
        if pairings > MAX_NESTING:
            raise TooLargeError(
                f"A pullback may be built from at most {MAX_NESTING:,} pullbacks; "
                "name the variables and use `glue`, whose labels are flat."
            )
        are_onto = isinstance(p, Surjection) and isinstance(q, Surjection)
        is_full = are_onto and all(x._is_full for x in inner)
        cells = Cells(Pairing(p.dom._cells, q.dom._cells, p._rule, aligned), is_full=is_full)
        self.__attrs_init__(p, q, cells, pairings)

    @property
    def _is_full(self) -> bool:
        """Whether all maps are onto, here and in the sides, so that every label is used."""
        return self._cells.is_full

    @cached_property
    def size(self) -> int:
        """The number of pairs, which may be too large for `len`."""
        for leg, other in (self.p, self.q), (self.q, self.p):
            # Such a leg has equal fibers, and its base may be far too large to pass messages on.
            if (
                isinstance(leg, Surjection)
                and isinstance(leg.dom, Grid)
                and leg._rule.selection
                and leg.cod.size > MAX_CELLS // 100
            ):
                return other.dom.size * leg.dom.size // leg.cod.size
        return engine.size(self._cells)

    def __bool__(self) -> bool:
        return bool(self.p.cod) if self._is_full else self.size > 0

    @cached_property
    def fst(self) -> Map:
        """The projection (i, j) ↦ i: a `Surjection` if it is onto, as it is when q is."""
        return self._projection(self.p, self.q, range(self.p.dom._width))

    @cached_property
    def snd(self) -> Map:
        """The projection (i, j) ↦ j: a `Surjection` if it is onto, as it is when p is."""
        return self._projection(self.q, self.p, range(self.p.dom._width, self._width))

    @cached_property
    def base(self) -> Map:
        """The map (i, j) ↦ p(i) to the metacategories: a `Surjection` if both p and q are."""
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
        first = u._into(self.p.dom, "The codomain of the first map and its side of the pairs")
        second = v._into(self.q.dom, "The codomain of the second map and its side of the pairs")
        if parting := (u >> self.p)._parting(v >> self.q):
            raise InputValueError(
                f"The square does not commute: at {brief(parting.label)}, u >> p gives "
                f"{brief(parting.first)} but v >> q gives {brief(parting.second)}; "
                "choose maps that agree on the metacategories."
            )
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
            [(type(leg), leg.cod, leg._rule) for leg in (part.p, part.q)]
            if isinstance(part, Pullback)
            else part
            for part, _ in reversed(self._layout)
        ]
        return _assemble, (steps,)

    def __repr__(self) -> str:
        if self._pairings <= 2 and max(self.p.dom.size, self.q.dom.size) <= SHOWN:
            sides = self.p.dom, self.q.dom
            if self.p.cod is POINT and all(type(side) in (FinSet, Grid) for side in sides):
                return " * ".join(map(repr, sides))
            return f"Pullback({self.p!r}, {self.q!r})"
        return f"<Pullback of {count(self.size)} pairs over {brief(self.p.cod)}>"

    def _projection(self, leg: Map, other: Map, axes: range) -> Map:
        """It is onto just when the other map reaches all that its own map does."""
        is_onto = isinstance(other, Surjection)
        if not is_onto and not isinstance(leg, Surjection):
            with suppress(TooLargeError):
                mine, theirs = leg.dom._image(leg._rule), other.dom._image(other._rule)
                is_onto = bool(np.isin(mine.keys, theirs.keys).all())
        return (Surjection if is_onto else Map)._of(self, leg.dom, Rule(axes))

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

    @property
    def _squares(self) -> list[tuple[Pullback, int]]:
        """The pullbacks of the layout, sides before their pair."""
        return [(part, start) for part, start in self._layout[::-1] if isinstance(part, Pullback)]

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

    @cached_property
    def _rows(self) -> Rows:
        if not self._cells.is_small:
            engine.check_listing(self.size, self._width)
        return engine.all_rows(self._cells)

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
        """`_reach`, if the axes belong to one part, and all of that part is known to be reached."""
        if not axes or not self._is_full:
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
        codes = list[int]()
        for part, inner in self._unpaired(label):
            if isinstance(part, Pullback) or (found := part._codes(inner)) is None:
                return None
            codes += found
        left, right = self._cells.sides
        return codes if self and left.one(codes) == right.one(codes) else None

    def _unpaired(self, label: Label) -> Iterator[tuple[FinSet, Label]]:
        """Each part of a label with its set. That is a pullback only where a pair is lacking."""
        todo = [label]
        for part, _ in self._layout:
            top = todo.pop()
            if isinstance(part, Pullback) and isinstance(top, tuple) and len(top) == 2:
                todo += top[::-1]
            else:
                yield part, top

    def _refuse(self, label: Label) -> NoReturn:
        stranger, codes = f"{brief(label)} is not in this pullback", list[int]()
        for part, inner in self._unpaired(label):
            if isinstance(part, Pullback):
                raise UnknownLabelError(
                    f"{stranger}, as {brief(inner)} is not a pair; write (i, j), or ((i, j), k) "
                    "if its first side is a pullback too."
                )
            codes += part._encode(inner)
        for square, start in self._squares:
            middle, stop = start + square.p.dom._width, start + square._width
            left, right = (
                square.p._rule.one(codes[start:middle]),
                square.q._rule.one(codes[middle:stop]),
            )
            if left != right:
                a, b = (brief(square.p.cod._label(x)) for x in (left, right))
                raise UnknownLabelError(
                    f"{stranger}, as it pairs a label over {a} with one over {b}; pair labels that "
                    "lie over the same metacategory."
                )
        raise UnknownLabelError(f"{stranger}, which is empty; build it from maps that meet.")

    def _columns(self, labels: Sequence[Label]) -> Rows:
        todo, rows = [labels], Rows((), (), (len(labels),))
        for part, _ in self._layout:
            if isinstance(part, Pullback):
                todo += unzip(todo.pop(), 2)[::-1]
            else:
                rows = rows.beside(part._columns(todo.pop()))
        if len(rows) and not (self and self._cells.holds(rows).all()):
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

    def _recoding_by_axis(self, other: FinSet) -> Rule | None:
        assert isinstance(other, Pullback)
        if not (self._is_full and other._is_full):
            return recoding_of_pairs(self, other)
        rule = FinSet._recoding_by_axis(self, other)
        return rule if rule is not None and have_same_fibers(self, other, rule) else None


def _assemble(steps: list[Any]) -> FinSet:
    done: list[FinSet] = []
    for step in steps:
        if not isinstance(step, FinSet):
            step = Pullback(*(kind._of(done.pop(), cod, rule) for kind, cod, rule in step))
        done.append(step)
    return done[0]


def product(first: FinSet, second: FinSet) -> Pullback:
    """All pairs: the pullback over a point."""
    require(second, FinSet, "What a set is multiplied by")
    return Pullback(Map.terminal(first), Map.terminal(second))


def equalizer(p: Map, q: Map) -> Map:
    """The inclusion of the labels on which two parallel maps agree, in the domain's order.

    >>> equalizer(fp.Map({"a": 1, "b": 2}), fp.Map({"a": 1, "b": 1}, fp.FinSet([1, 2])))
    Map({'a': 'a'}, cod=FinSet(['a', 'b']))
    """
    agree = parallel(p, q)._images.keys == p._images.keys
    return subset(p.dom, p.dom._rows.take(np.flatnonzero(agree)))


@primitive
def check_onto(square: Pullback) -> Pullback:
    """A pullback whose maps have to be surjections, as those of a combination are."""
    for leg in square.p, square.q:
        Surjection(leg)
    return square
