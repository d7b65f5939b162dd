"""Markov kernels: the morphisms of the Markov category of finite sets.

`>>` composes, `@` is the tensor product, and every set can be copied and discarded.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from itertools import chain
from typing import Any

import attrs
import numpy as np

from fiberprod.engine.contraction import occupied
from fiberprod.engine.rows import Rows, column, fibers, pairs, stack
from fiberprod.engine.tree import Site, Tree, side_by_side
from fiberprod.errors import InputValueError, UnknownLabelError
from fiberprod.probability.dist import Dist
from fiberprod.probability.formula import conditionals
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars, concatenate, ones
from fiberprod.scalars.integers import Array
from fiberprod.sets.finset import SHOWN, FinSet, check_names, recoding
from fiberprod.sets.labels import Label, distinct
from fiberprod.sets.maps import Map
from fiberprod.sets.pullback import product
from fiberprod.text import brief, pretty, require


@attrs.frozen(init=False, eq=False, repr=False)
class Kernel:
    """A distribution on `cod` for each label of `dom`.

    `cod` is the carrier that the rows share, or else the union of their carriers.

    >>> step = Kernel({0: fp.Dist({0: "3/4", 1: "1/4"}), 1: fp.Dist({0: "1/4", 1: "3/4"})})
    >>> (step >> step)(0)
    Dist({0: '5/8', 1: '3/8'})
    """

    dom: FinSet
    cod: FinSet
    # The entries that may be nonzero: a position in `dom`, codes in `cod` and a probability.
    _sources: Array
    _targets: Rows
    _weights: Scalars
    _whole: FinSet  # The set that `dom` was cut from. It knows the names of any variables.

    def __init__(self, rows: Mapping[Any, Dist]) -> None:
        require(rows, Mapping, "The argument of Kernel, {label: Dist},")
        dom = _inhabited(FinSet(rows.keys()))
        for label, row in rows.items():
            require(row, Dist, f"The row of {brief(label)}")
        cod = next(iter(rows.values())).carrier
        carriers = [row.carrier for row in rows.values()]
        if any(c._has_names for c in carriers) or all(c == cod for c in carriers):
            tables = [occupied(row._on(cod, "The rows' carriers")) for row in rows.values()]
        else:
            cod = FinSet(distinct(list(chain.from_iterable(carriers))))
            tables = [occupied(row._tree) for row in rows.values()]
            tables = [
                (cod._columns(list(carrier._labels(cells))), weights)
                for carrier, (cells, weights) in zip(carriers, tables, strict=True)
            ]
        targets, weights = zip(*tables, strict=True)
        sources = np.repeat(np.arange(dom.size), list(map(len, targets)))
        self.__attrs_init__(dom, cod, sources, stack(targets), concatenate(weights), dom)

    @staticmethod
    def _of(
        dom: FinSet, cod: FinSet, sources: Array, targets: Rows, weights: Scalars, whole: FinSet
    ) -> Kernel:
        made = object.__new__(Kernel)
        made.__attrs_init__(dom, cod, sources, targets.flattened(), weights, whole)
        return made

    @staticmethod
    def from_map(p: Map) -> Kernel:
        """The deterministic kernel of a map.

        >>> Kernel.from_map(fp.Map({"a": 1}))
        Kernel({'a': Dist({1: 1})})
        """
        require(p, Map, "The argument of `from_map`")
        targets, size = p._images, _inhabited(p.dom).size
        return Kernel._of(p.dom, p.cod, np.arange(size), targets, ones(size), p.dom)

    @staticmethod
    def identity(on: FinSet) -> Kernel:
        """x ↦ x.

        >>> Kernel.identity(fp.FinSet("ab"))("a")
        Dist({'a': 1, 'b': 0})
        """
        return Kernel.from_map(Map.identity(on))

    @staticmethod
    def copy(on: FinSet) -> Kernel:
        """x ↦ (x, x).

        >>> Kernel.copy(fp.FinSet("ab"))("a")["a", "a"]
        mpq(1,1)
        """
        same = Map.identity(on)
        return Kernel.from_map(product(_inhabited(on), on).lift(same, same))

    @staticmethod
    def discard(on: FinSet) -> Kernel:
        """x ↦ ().

        >>> Kernel.discard(fp.FinSet("ab"))("a")
        Dist({(): 1})
        """
        return Kernel.from_map(Map.terminal(on))

    def __call__(self, label: Label) -> Dist:
        source = self.dom._rows.position(self.dom._encode(label), range(self.dom._width))
        order, starts = self._by_source
        entries = order[starts[source] : starts[source + 1]]
        return Dist._of(
            self.cod, Tree.table(self._targets.take(entries), self._weights.take(entries))
        )

    def __rshift__(self, other: Kernel) -> Kernel:
        """First this kernel, then `other`: the product of their matrices."""
        require(other, Kernel, "What follows a kernel")
        change = recoding(
            self.cod, other.dom, "The first kernel's codomain and the second's domain"
        )
        middle = other._places(self._targets if change is None else change(self._targets))
        first, second, width = self._table(), other._table(), self.cod._width
        here, there = Site(0, middle, tuple(range(1, width + 1))), Site(0, other._sources, (0,))
        chained = side_by_side(first, here, second, there, ones(other.dom.size), (False, False))
        ends = (0, *range(width + 2, len(chained.axes)))
        rows, weights = occupied(chained, ends)
        targets = rows.select(range(1, len(ends)))
        return Kernel._of(
            self.dom, other.cod, rows.select((0,)).keys, targets, weights, self._whole
        )

    def __matmul__(self, other: Kernel) -> Kernel:
        """The two kernels side by side, from pairs to pairs."""
        require(other, Kernel, "The other factor of `@`")
        i, j = pairs(0 * self._sources, 0 * other._sources, 1)
        return Kernel._of(
            product(self.dom, other.dom),
            product(self.cod, other.cod),
            self._sources[i] * other.dom.size + other._sources[j],
            self._targets.take(i).beside(other._targets.take(j)),
            self._weights.take(i) * other._weights.take(j),
            product(self._whole, other._whole),
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel):
            return NotImplemented
        return self.dom == other.dom and self.cod == other.cod and self._matrix == other._matrix

    def __hash__(self) -> int:
        return hash(self._matrix)

    def __reduce__(self) -> tuple[object, ...]:
        return Kernel._of, (
            self.dom,
            self.cod,
            self._sources,
            self._targets,
            self._weights,
            self._whole,
        )

    def __repr__(self) -> str:
        if self.dom.size * self.cod.size > 2 * SHOWN:
            return f"<Kernel from {brief(self.dom)} to {brief(self.cod)}>"
        text = "Kernel({" + ", ".join(f"{brief(x)}: {self(x)!r}" for x in self.dom) + "})"
        if type(self.dom) is FinSet:
            return text
        return f"(Kernel.from_map(Map.from_function({self.dom!r}, lambda x: x)) >> {text})"

    _repr_pretty_ = pretty

    @cached_property
    def _by_source(self) -> tuple[Array, Array]:
        return fibers(self._sources, self.dom.size)

    @cached_property
    def _matrix(self) -> Vector:
        rows = self.dom._rows.take(self._sources).beside(self._targets)
        return Vector._of(product(self.dom, self.cod), Tree.table(rows, self._weights))

    def _table(self) -> Tree:
        return Tree.table(column(self._sources, self.dom.size).beside(self._targets), self._weights)

    def _places(self, rows: Rows) -> Array:
        """The place of each row in the domain. One outside it weighs zero, so may go anywhere."""
        return np.maximum(rows.flat(self.dom._rows.find(rows)), 0)

    def _applied_to(self, dist: Dist) -> Dist:
        check_names(dist.carrier, self._whole, "The carrier and the kernel's domain")
        if dist.carrier == self.dom:
            rows, masses = occupied(dist._on(self.dom, "Carriers"))
        else:
            rows, masses = occupied(dist._tree)
            try:
                rows = self.dom._encode_all(list(dist.carrier._labels(rows)))
            except UnknownLabelError as error:
                raise UnknownLabelError(
                    f"The kernel needs a row wherever there is mass: {error}"
                ) from None
        weights = masses.sum_by(self._places(rows), self.dom.size).take(self._sources)
        return Dist._of(self.cod, Tree.grouped(self._targets, weights * self._weights))


def disintegrate(dist: Dist, p: Map) -> Kernel:
    """The kernel k ↦ f(· | k), from the metacategories of positive mass."""
    require(p, Map, "The argument of `conditional`")
    rule = p._from(dist.carrier, "The carrier and the map's domain")
    rows, weights = occupied(dist._tree)
    base, keys = rule(rows.select(rule.axes)).distinct()
    dom = p.cod if len(base) == p.cod.size else FinSet(list(p.cod._labels(base)))
    return Kernel._of(dom, dist.carrier, keys, rows, conditionals(weights, keys, len(base)), p.cod)


def _inhabited(dom: FinSet) -> FinSet:
    if not dom:
        raise InputValueError("The domain of a kernel is empty; give it at least one label.")
    return dom
