"""A vector as a product of factors, which may form cycles.

A factor is a table that is read through some parts of a rule: axes, or lookups on axes. The entry
of a cell is `scale` times the weight that each factor gives it. So pulling back changes the parts,
multiplying joins two lists, and reading a cell needs no plan. None of these touches the tables,
except that a product on very few cells, or one whose factors fit in one another, is multiplied out.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from operator import methodcaller, mul
from typing import Any, NamedTuple, TypeAlias

import attrs

from fiberprod.engine.cells import Cells
from fiberprod.engine.rows import Rows
from fiberprod.engine.rule import Lookup, Part, Reach, Rule, are_plain, moved, reads
from fiberprod.engine.semiring import SUM, Semiring
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import ONE, Scalars, constant, indicator, ones, product
from fiberprod.scalars.field import Scalar

_MERGED = 4096  # A table of up to this many rows is multiplied out with a factor on its axes.
_SPLICED = 8  # More terms than this move to other axes as one block.


class Factor(NamedTuple):
    """A table, whose column n holds the value of `parts[n]`."""

    table: Table
    parts: Sequence[Part]

    def columns(self, rows: Rows) -> Rows:
        """The table's columns, for rows on all axes."""
        return rows.select(self.parts) if are_plain(self.parts) else Rule(self.parts).images(rows)


class Message(NamedTuple):
    """The sum of some terms over `cells` along `parts`, as it was once computed."""

    cells: Cells
    parts: Sequence[Part]
    table: Table


class Block(NamedTuple):
    """The terms of another product, on `axes`. Moving a block costs nothing, whatever its size."""

    terms: Terms
    axes: range
    message: Message | None


Terms: TypeAlias = tuple[Factor | Block, ...]


@attrs.define(eq=False)
class Cache:
    """What has been worked out about some terms. Losing it would change no answer."""

    factors: list[Factor] | None = None
    message: Message | None = None
    graphs: dict[bool, Any] = attrs.Factory(dict)  # Its own, and that of the last question.


class Product:
    """A vector on `cells`. It never changes. `table` is set if that alone holds all entries."""

    __slots__ = ("_cache", "_terms", "cells", "scale", "semiring", "table")

    def __init__(
        self,
        cells: Cells,
        terms: Terms = (),
        scale: Scalar = ONE,
        semiring: Semiring = SUM,
        table: Table | None = None,
        cache: Cache | None = None,
    ) -> None:
        self.cells, self._terms, self.scale = cells, terms, scale
        self.semiring, self.table, self._cache = semiring, table, cache

    @staticmethod
    def of(cells: Cells, table: Table, semiring: Semiring = SUM) -> Product:
        """The vector of a table on all axes, in which a row that is no cell weighs zero."""
        return Product(cells, (), ONE, semiring, table)

    @property
    def terms(self) -> Terms:
        return self._terms if self.table is None else (Factor(self.table, range(self.cells.width)),)

    @property
    def cache(self) -> Cache:
        if self._cache is None:
            self._cache = Cache()
        return self._cache

    @staticmethod
    def ones(cells: Cells) -> Product:
        """1 on every cell."""
        if cells.are_few or cells.width == 1:
            return Product.of(cells, Table(cells.rows, ones(len(cells.rows))))
        return Product(cells)

    @staticmethod
    def of_all(products: Sequence[Product]) -> Product:
        """The product of many on the same cells, in linear time."""
        cells = products[0].cells
        if len(products) <= 2 or cells.are_few:
            return reduce(mul, products)
        terms = tuple([term for x in products for term in x.on(range(cells.width))])
        semiring = next((x.semiring for x in products if x.semiring is not SUM), SUM)
        return Product(cells, terms, reduce(product, [x.scale for x in products]), semiring)

    @property
    def factors(self) -> list[Factor]:
        if self.table is not None:
            return [Factor(self.table, range(self.cells.width))]
        if (cache := self.cache).factors is None:
            cache.factors = flattened(self.terms, self.cells.width)
        return cache.factors

    def cell(self, codes: Sequence[int]) -> Scalar:
        """One entry."""
        if (table := self.table) is not None:
            position = table.rows.position(codes, range(len(codes)))
            return table.weights[position] if position >= 0 else table.weights.zero
        value = self.scale
        for table, parts in self.factors:
            if (position := table.rows.position(codes, parts)) < 0:
                return value * table.weights.zero
            value = table.weights[position] if value is ONE else value * table.weights[position]
        return value

    def entries(self, rows: Rows) -> Scalars:
        """The entry of each row."""
        if self.table is not None:
            return self.table.listed(rows)
        found = [factor.table.at(factor.columns(rows)) for factor in self.factors]
        whole = reduce(mul, found) if found else ones(1)
        return whole.scaled(self.scale).rearranged(rows.flat)

    def pull(self, rule: Rule, cells: Cells, reach: Reach) -> Product:
        """The vector x ↦ self[rule(x)], on the cells of the rule's domain."""
        # A map on a listed set is a table itself, so a table pulled along it is no larger.
        is_small = cells.are_few and not self._keeps_factors
        if is_small or (cells.width == 1 and self.table is not None and not rule.is_plain):
            weights = self.entries(rule.images(cells.rows))
            return Product.of(cells, Table(cells.rows, weights), self.semiring)
        if are_plain(rule.parts):
            pulled = Product(cells, self.on(rule.parts), self.scale, self.semiring)
            return pulled.tabulated() if cells.width == self.cells.width else pulled
        compose = cache(lambda part: rule.then(Rule([part]), reach).parts[0])
        factors = [_relabelled(table, list(map(compose, parts))) for table, parts in self.factors]
        return Product(cells, tuple(factors), self.scale, self.semiring).tabulated()

    @property
    def _keeps_factors(self) -> bool:
        """Formulas are simplified one partial sum at a time, so they are not multiplied out."""
        return self.semiring.simplify is not None and not all(x.is_rational for x in self.weights())

    def on(self, axes: Sequence[int]) -> Terms:
        """The terms, reading `axes[a]` where they read axis a."""
        if not isinstance(axes, range):
            return tuple([_moved(factor, axes) for factor in self.factors])
        terms, message = self.terms, self._cache.message if self._cache else None
        if message is not None or (axes.start and len(terms) > _SPLICED):
            return (Block(terms, axes, message),)
        return tuple([_moved(term, axes) for term in terms]) if axes.start else terms

    def tabulated(self) -> Product:
        """The same product, marked as a table if it is one."""
        if self.table is None and self.cells.pairing is None and len(self.terms) == 1:
            term, width = self.terms[0], self.cells.width
            if isinstance(term, Factor) and list(term.parts) == list(range(width)):
                return Product.of(self.cells, term.table, self.semiring).scaled(self.scale)
        return self

    def __mul__(self, other: Product) -> Product:
        semiring = other.semiring if self.semiring is SUM else self.semiring
        if self.table is not None and other.table is not None:
            few, many = self.table, other.table
            if few.rows is not many.rows and len(few.rows) > len(many.rows):
                few, many = many, few
            table = Table(few.rows, few.weights * many.listed(few.rows))
            return Product.of(self.cells, table, semiring)
        for host, guest in (self, other), (other, self):
            if host._takes_factors and guest._is_plain:
                merged = host.times(guest.factors).scaled(guest.scale)
                return merged if merged.semiring is semiring else merged.in_semiring(semiring)
        everything = range(self.cells.width)
        terms = self.on(everything) + other.on(everything)
        return Product(self.cells, terms, product(self.scale, other.scale), semiring)

    @property
    def _takes_factors(self) -> bool:
        """Whether it is a table that no product of matrices could sum sooner."""
        table = self.table
        return table is not None and (len(table.rows) <= _MERGED or not table.rows.is_box)

    @property
    def _is_plain(self) -> bool:
        """Whether it is one factor, and that reads only axes."""
        term = self.terms[0] if len(self.terms) == 1 else None
        return isinstance(term, Factor) and are_plain(term.parts)

    def times(self, factors: Iterable[Factor]) -> Product:
        """The product with more factors."""
        if self.table is None:
            terms = *self.on(range(self.cells.width)), *factors
            return Product(self.cells, terms, self.scale, self.semiring)
        rows, weights = self.table.rows, self.table.weights
        for factor in factors:
            weights = weights * factor.table.listed(factor.columns(rows))
        return Product.of(self.cells, Table(rows, weights), self.semiring)

    def scaled(self, number: Scalar) -> Product:
        if number is ONE:
            return self
        if self.table is not None:
            table = Table(self.table.rows, self.table.weights.scaled(number))
            return Product.of(self.cells, table, self.semiring)
        scale = product(self.scale, number)
        return Product(self.cells, self.terms, scale, self.semiring, None, self.cache)

    def map(self, change: Callable[[Scalars], Scalars]) -> Product:
        """The product with every weight changed. This suits a change that respects products."""
        if self.table is not None:
            return Product.of(self.cells, self.table.map(change))
        changed = cache(lambda table: table.map(change))
        factors = tuple([Factor(changed(table), parts) for table, parts in self.factors])
        scale = ONE if self.scale is ONE else change(constant(self.scale))[0]
        return Product(self.cells, factors, scale)

    def boxed(self) -> Product:
        """The same product, with each weight reduced, and the scale in the first table."""
        tables = [table for table, _ in self.factors]
        if not tables:
            return self
        tables[0] = Table(tables[0].rows, tables[0].weights.scaled(self.scale))
        pairs = zip(tables, self.factors, strict=True)
        return Product(
            self.cells, tuple([Factor(x.map(methodcaller("boxed")), y.parts) for x, y in pairs])
        )

    def support(self) -> Product:
        """The product that is 1 where this one is not zero."""
        return self.map(indicator)

    def weights(self) -> Iterable[Scalars]:
        """The weights of every factor, and the scale."""
        found = [table.weights for table, _ in self.factors]
        return found if self.scale is ONE else [*found, constant(self.scale)]

    def is_nonnegative(self) -> bool:
        """Whether no factor has a negative weight, so that no sum cancels."""
        if self.table is not None:
            return self.table.weights.is_nonnegative
        return all(weights.is_nonnegative for weights in self.weights())

    def is_full(self, table: Table) -> bool:
        """Whether one of the tables evidently makes no cell zero."""
        is_whole = table.rows.is_box or (self.cells.are_few and table.rows is self.cells.rows)
        return is_whole and not table.weights.has_zero

    def in_semiring(self, semiring: Semiring) -> Product:
        """The same entries, to be summed in another semiring."""
        if self.table is not None:
            return Product.of(self.cells, self.table, semiring)
        return Product(self.cells, self.on(range(self.cells.width)), self.scale, semiring)

    def absorbed(self) -> Product:
        """The same product, in which a factor is multiplied into one that has all of its axes."""
        if self.table is not None or len(self.factors) < 2:
            return self
        hosts: list[Factor] = []
        holders: defaultdict[int, list[int]] = defaultdict(list)
        for factor in sorted(self.factors, key=lambda x: (not are_plain(x.parts), -len(x.parts))):
            rule = Rule(factor.parts)
            fewest = min((holders[axis] for axis in rule.axes), key=len, default=range(len(hosts)))
            n = next((n for n in fewest if set(rule.axes).issubset(hosts[n].parts)), None)
            if n is None:
                for axis in rule.axes if rule.is_plain else ():
                    holders[axis].append(len(hosts))
                hosts.append(factor)
                continue
            table, parts = hosts[n]
            place = {axis: column for column, axis in enumerate(parts)}
            columns = rule(table.rows.select([place[axis] for axis in rule.axes]))
            hosts[n] = Factor(
                Table(table.rows, table.weights * factor.table.listed(columns)), parts
            )
        return Product(self.cells, tuple(hosts), self.scale, self.semiring).tabulated()


def flattened(terms: Sequence[Factor | Block], width: int) -> list[Factor]:
    """The factors of some terms, in order."""
    if Block not in map(type, terms):
        return list(terms)  # type: ignore[arg-type]
    factors = []
    todo: list[tuple[Factor | Block, range]] = [(x, range(width)) for x in reversed(terms)]
    while todo:
        term, axes = todo.pop()
        if axes.start:
            term = _moved(term, axes)
        if isinstance(term, Block):
            todo += [(inner, term.axes) for inner in reversed(term.terms)]
        else:
            factors.append(term)
    return factors


def _moved(term: Factor | Block, axes: Sequence[int]) -> Factor | Block:
    if isinstance(term, Factor):
        return Factor(term.table, moved(term.parts, axes))
    return Block(term.terms, moved(term.axes, axes), term.message)  # type: ignore[arg-type]


def _relabelled(table: Table, parts: list[Part]) -> Factor:
    """The factor, with each part that only reorders levels applied to the table."""
    orders = {n: x.codes for n, x in enumerate(parts) if isinstance(x, Lookup) and x.is_permutation}
    plain = tuple([reads(part)[0] if n in orders else part for n, part in enumerate(parts)])
    return Factor(table.relabelled(orders) if orders else table, plain)
