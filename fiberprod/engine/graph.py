"""The factor graph of a product: tables on numbered variables, ready for a plan.

Each axis is a variable, and so is the value of each lookup, which one more table defines. An
equation of the cells makes two variables one. A table with a single row, as evidence is, fixes its
variables, and every other table is sliced there.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from operator import attrgetter
from typing import cast

from fiberprod.engine.cells import Cells
from fiberprod.engine.heads import Node, headed, outlined, parents_first
from fiberprod.engine.narrowing import narrowed, possible_levels
from fiberprod.engine.product import Block, Factor, Product, flattened
from fiberprod.engine.rows import Rows, box
from fiberprod.engine.rule import Axes, Lookup, Part, are_plain, moved
from fiberprod.engine.schedule import NOTHING, Outline, Plan
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import ONE, ZERO, ones
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import Array

_UNPRUNED = 3  # With no more factors than this, looking for heads costs more than it saves.


class _OutOfReach(Exception):
    """A message has summed out an axis that is needed."""


class Graph:
    """The product's terms are `scale` times the product of `tables`, on the `outlines`' variables.

    With a `block`, that block's message stands for all of its terms.
    """

    def __init__(self, product: Product, asked: Iterable[Part], block: Block | None = None) -> None:
        self.lookups: dict[Hashable, Lookup] = {}
        self.definitions: dict[Table, list[Lookup]] = {}
        self.fixed: dict[int, int] = {}
        self.levels: dict[int, Array] = {}  # The only codes that the tables have for a variable.
        self.scale: Scalar = ONE
        self.spent = 0
        self.beliefs: defaultdict[int, list[tuple[Axes, Table]]] | None = None
        self._same: dict[int, int] = {}
        self._derived: dict[Hashable, int] = {}
        self._width = product.cells.width

        cells = product.cells if product.table is None else Cells(product.table.rows.sizes)
        if block is None:
            self.sizes, factors, skip = dict(enumerate(cells.sizes)), product.factors, None
        else:
            factors, skip = self._shortcut(product, block)
        for left, right in cells.equations(skip):
            if (a := self._add(left)) != (b := self._add(right)):
                self._same[max(a, b)] = min(a, b)
        is_direct = block is None and not self._same  # Then each axis is its own variable.
        if is_direct and are_plain([*chain.from_iterable(map(attrgetter("parts"), factors))]):
            plain = cast("list[tuple[Table, Axes]]", factors)
            scoped = [(tuple(parts), table) for table, parts in plain]
        else:
            scoped = [(tuple(map(self._add, parts)), table) for table, parts in factors]
        own = len(self.lookups)
        for part in asked:
            self._add(part)
        self.extra = set(list(self.lookups)[own:])  # The lookups that only a question has.
        scoped += self._defined()
        if 0 in self.sizes.values():  # There is no cell, so no later step meets an empty axis.
            scoped, self.scale, self.sizes = [], ZERO, {}
        self.is_rational = all(map(attrgetter("table.weights.is_rational"), factors))
        self._is_pruned = len(scoped) > _UNPRUNED
        self._outline(parents_first(self._narrowed(self._nodes(self._without_points(scoped)))))

    def run(self, plan: Plan, semiring: Semiring) -> list[list[tuple[Axes, Table]]]:
        """The tables of each of the plan's answers, with their variables."""
        answers = plan.run(self.tables, semiring)
        if not self.levels:
            return answers
        return [[(x, self._widened(x, table)) for x, table in answer] for answer in answers]

    @staticmethod
    def of(product: Product, asked: Sequence[Part] = (), *, whole: bool = False) -> Graph:
        """A graph with a variable for each part asked. Unless `whole`, it may lack other axes."""
        lookups = [part for part in asked if isinstance(part, Lookup)]
        wanted = {part.identity for part in lookups}
        # A lookup that is not asked for would keep its ancestors from being barren.
        graphs: dict[bool, Graph] = product.cache.graphs
        for graph in list(graphs.values()):
            if graph.extra <= wanted <= graph.lookups.keys():
                return graph
        blocks = [x for x in product.terms if isinstance(x, Block) and x.message is not None]
        if blocks and not whole:
            with suppress(_OutOfReach):
                return Graph(product, asked, max(blocks, key=lambda block: len(block.axes)))
        graph = Graph(product, lookups)
        graphs[bool(graph.extra)] = graph
        return graph

    def variable(self, part: Part) -> int:
        variable = part if isinstance(part, int) else self._derived[part.identity]
        while variable in self._same:
            variable = self._same[variable]
        return variable

    def _add(self, part: Part) -> int:
        if isinstance(part, int):
            if part not in self.sizes:
                raise _OutOfReach
        elif part.identity not in self._derived:
            if not all(axis in self.sizes for axis in part.axes):
                raise _OutOfReach
            self._derive(part)
            self.lookups[part.identity] = part
        return self.variable(part)

    def _derive(self, lookup: Lookup) -> None:
        variable = self._derived.setdefault(lookup.identity, self._width + len(self._derived))
        self.sizes[variable] = lookup.size

    def _shortcut(self, product: Product, block: Block) -> tuple[list[Factor], tuple[Cells, int]]:
        """The factors with the block's message for the block, and the cells that it has summed."""
        assert block.message is not None
        (inner, parts, table), axes, cells = block.message, block.axes, product.cells
        if inner.pairing and not cells.pairing:
            raise _OutOfReach
        if cells.pairing is None:
            outside = chain(range(axes.start), range(axes.stop, cells.width))
            self.sizes = {axis: cells.sizes[axis] for axis in outside}
        else:
            boxes = [(x, at) for x, at in cells.parts((inner, axes.start)) if x.pairing is None]
            self.sizes = {at + n: size for x, at in boxes for n, size in enumerate(x.sizes)}
            if len(self.sizes) + len(axes) != cells.width:
                raise _OutOfReach
        message = Factor(table, moved(parts, axes))
        for part, size in zip(message.parts, table.rows.sizes, strict=True):
            if isinstance(part, Lookup):
                self._derive(part)
            else:
                self.sizes[part] = size
        others = list(product.terms)
        del others[next(n for n, term in enumerate(others) if term is block)]
        return [message, *flattened(others, cells.width)], (inner, axes.start)

    def _defined(self) -> Iterator[tuple[Axes, Table]]:
        """For each list of axes that lookups read, a table of ones with their values beside."""
        groups: defaultdict[Hashable, list[Lookup]] = defaultdict(list)
        for lookup in self.lookups.values():
            if lookup.size != 1:
                groups[lookup.axes, None if lookup.rows.is_box else lookup.rows].append(lookup)
        for lookups in groups.values():
            rows, axes = lookups[0].rows, lookups[0].axes
            for lookup in lookups:
                rows = rows.beside(
                    Rows((lookup.size,), (lookup.codes.reshape(rows.shape),), rows.shape)
                )
            self.definitions[table := Table(rows, ones(len(rows)))] = lookups
            yield (*map(self.variable, axes), *map(self.variable, lookups)), table

    def _without_points(self, scoped: list[tuple[Axes, Table]]) -> list[tuple[Axes, Table]]:
        """The tables that have more than one row. The others fix their variables."""
        if 1 in self.sizes.values():
            self.fixed = {self.variable(x): 0 for x, size in self.sizes.items() if size == 1}
        others = []
        for scope, table in scoped:
            if table.rows.is_box or len(table.rows) != 1:
                others.append((scope, table))
                continue
            self.scale = self.scale * table.weights[0]
            for variable, codes in zip(scope, table.rows.columns, strict=True):
                if self.fixed.setdefault(variable, code := codes.item(0)) != code:
                    self.scale = ZERO
        return others

    def _nodes(self, scoped: Iterable[tuple[Axes, Table]]) -> list[Node]:
        """The tables with their heads, without fixed variables, and without a variable twice."""
        nodes, seen, untouched = [], set[int](), self.fixed.keys().isdisjoint
        for scope, table in scoped:
            head = NOTHING
            if self._is_pruned and table not in self.definitions:
                old = frozenset(seen.intersection(scope))
                outline, table, total = table.remembered((scope, old), headed, scope, old)
                seen.update(scope)
                if total is not ONE:
                    self.scale = self.scale * total
                if outline.head and untouched(scope):
                    nodes.append((outline, table))
                    continue
                if untouched(outline.head):
                    head = outline.head
            if not untouched(scope) or len(set(scope)) < len(scope):
                scope, table = table.sliced(scope, self.fixed)
            if scope:
                nodes.append((outlined(scope, table, head), _settled(table)))
            else:
                self.scale = self.scale * table.weights.total()
        return nodes

    def _narrowed(self, nodes: list[Node]) -> list[Node]:
        if not (self._is_pruned and self.is_rational and (levels := possible_levels(nodes))):
            return nodes
        self.levels = {x: codes for x, codes in levels.items() if len(codes) > 1}
        self.fixed.update((x, int(codes[0])) for x, codes in levels.items() if len(codes) == 1)
        found = []
        for (variables, _, _, head), whole in nodes:
            scope, table = narrowed(variables, whole, levels)
            if scope and levels.keys().isdisjoint(head):
                found.append((outlined(scope, table, head), table))
            else:  # It still sums to one if the levels that its head has lost were all zero.
                found += self._nodes([(scope, table)])
        return found

    def _widened(self, variables: Axes, table: Table) -> Table:
        """A table that a plan has made, on all codes of its variables."""
        if self.levels.keys().isdisjoint(variables):
            return table
        pairs = zip(variables, table.rows.columns, strict=True)
        columns = tuple(
            [self.levels[x][codes] if x in self.levels else codes for x, codes in pairs]
        )
        sizes = tuple([self.sizes[x] for x in variables])
        return Table.grouped(Rows(sizes, columns, table.rows.shape), table.weights)

    def _outline(self, nodes: list[Node]) -> None:
        self.nodes = nodes
        outlines, self.tables = [x for x, _ in nodes], [table for _, table in nodes]
        covered = set(self.fixed).union(self._same, *[x.head or x.variables for x in outlines])
        # A variable that no table would be left to sum over counts once for each level.
        for variable in sorted(self.sizes.keys() - covered):
            sizes = (
                len(self.levels[variable]) if variable in self.levels else self.sizes[variable],
            )
            outlines.append(Outline((variable,), sizes, None, NOTHING))
            self.tables.append(Table(box(sizes), ones(*sizes)))
        self.outlines = tuple(outlines)


def _settled(table: Table) -> Table:
    """The table in the form that is cheapest to add."""
    weights = table.remembered("settled", lambda table: table.weights.settled())
    return table if weights is table.weights else Table(table.rows, weights)
