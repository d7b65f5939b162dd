"""A schedule of steps on tables that do not exist yet, with the size of each.

It chooses which tables to multiply first, and whether as matrices or by a join. A step that is
asked for twice is scheduled once, and one whose table would be too large is refused.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import attrgetter, itemgetter
from typing import NamedTuple, cast

import attrs

from fiberprod.engine.ordering import Scope
from fiberprod.engine.rows import MAX_CELLS, box, listing_limit
from fiberprod.engine.rule import Axes
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.steps import Contract, Join, Step, Sum, layout
from fiberprod.engine.table import Table
from fiberprod.errors import TooLargeError
from fiberprod.text import count

NOTHING: Scope = frozenset()
STEP_COST = 100  # What a step costs beside its arithmetic, in multiplications.

scope_of, rows_of = attrgetter("scope"), attrgetter("rows")


class Outline(NamedTuple):
    """What a plan may know of a factor. `rows` is None if it is dense."""

    variables: Axes
    sizes: tuple[int, ...]
    rows: int | None
    head: Scope


class TooWideError(TooLargeError):
    """A plan needs a table past the limit, on these variables."""

    def __init__(self, cells: int, variables: Axes) -> None:
        super().__init__(
            f"This would need a table of {count(cells)} cells on {count(len(variables))} "
            f"variables, past the limit of {count(MAX_CELLS)}; give evidence on some of them, or "
            "ask about fewer."
        )
        self.cells, self.variables = cells, variables

    def __reduce__(self) -> tuple[object, ...]:
        return TooWideError, (self.cells, self.variables)


@attrs.define(eq=False)
class Slot:
    """A table that a plan takes or makes. If it is sparse, it may have more than `rows` rows."""

    number: int
    variables: Axes
    sizes: Axes
    scope: Scope
    head: Scope
    rows: int
    is_dense: bool


class Plan(NamedTuple):
    """Steps on numbered tables, and the tables of each answer.

    Each step comes with the numbers of its operands, of its result, and of the tables that no
    later step needs. `cost` is about the number of multiplications.
    """

    steps: list[tuple[Step, int, int, int, Axes]]
    answers: list[list[Slot]]
    cost: int

    def run(self, inputs: Iterable[Table], semiring: Semiring) -> list[list[tuple[Axes, Table]]]:
        """The tables of each answer, with their variables."""
        tables, simplify = dict(enumerate(inputs)), semiring.simplify
        for step, left, right, result, spent in self.steps:
            table = step.run(tables[left], tables[right], semiring)
            tables[result] = table if simplify is None else table.map(simplify)
            for number in spent:
                del tables[number]
        return [[(x.variables, tables[x.number]) for x in answer] for answer in self.answers]


class Schedule:
    """The steps so far, from a slot for each factor."""

    def __init__(self, factors: Sequence[Outline]) -> None:
        variables, sizes = (chain.from_iterable(map(itemgetter(n), factors)) for n in (0, 1))
        self.sizes: dict[int, int] = dict(zip(variables, sizes, strict=True))
        self.inputs = [
            Slot(n, x, y, frozenset(x), head, math.prod(y) if rows is None else rows, rows is None)
            for n, (x, y, rows, head) in enumerate(factors)
        ]
        self.steps: list[tuple[Step, int, int, int]] = []
        self.made: dict[tuple[Slot, Slot | None, Scope], Slot] = {}
        self.planned: dict[int, int] = dict.fromkeys(range(len(factors)), 0)

    def costs(self, answers: list[list[Slot]]) -> dict[int, int]:
        """The cost of each table that the answers need, unless it is `planned` already."""
        costs, todo, first = {}, [x.number for answer in answers for x in answer], len(self.inputs)
        for number in todo:
            if number not in self.planned and number not in costs:
                _, left, right, work = self.steps[number - first]
                costs[number] = STEP_COST + work
                todo += left, right
        return costs

    def plan(self, answers: list[list[Slot]]) -> Plan:
        """The steps to the `planned` tables."""
        needed, first = {slot.number for answer in answers for slot in answer}, len(self.inputs)
        steps = []
        for result in sorted(self.planned)[: first - 1 : -1] if first else ():
            step, left, right, _ = self.steps[result - first]
            spent: Axes = () if left in needed else (left,)
            needed.add(left)
            if right not in needed:
                needed.add(right)
                spent += (right,)
            steps.append((step, left, right, result, spent))
        return Plan(steps[::-1], answers, sum(self.planned.values()))

    def _merged(self, slots: list[Slot]) -> list[Slot]:
        """The same product, with the tables on each scope multiplied."""
        if len(slots) < 2:
            return slots
        by_scope: dict[Scope, Slot] = {}
        for slot in slots:
            twin = by_scope.get(slot.scope)
            by_scope[slot.scope] = slot if twin is None else self._joined(twin, slot, slot.scope)
        return list(by_scope.values())

    def _product(self, slots: list[Slot], needed: Scope) -> Slot:
        """One table: the product, summed onto the needed variables. The smallest goes first."""
        if len(slots) > 4:
            slots = self._merged(slots)
            scope = NOTHING.union(*map(scope_of, slots)) & needed
            if self.cells(scope) > MAX_CELLS and all(slot.is_dense for slot in slots):
                raise TooWideError(self.cells(scope), tuple(sorted(scope)))
        while len(slots) > 2:
            first, *slots = sorted(slots, key=rows_of)
            slots.remove(partner := self._partner(first, slots))
            slots.append(self._joined(first, partner, needed.union(*map(scope_of, slots))))
        if len(slots) == 1:
            return self._summed(slots[0], needed)
        return self._joined(slots[0], slots[1], needed)

    def _partner(self, slot: Slot, others: list[Slot]) -> Slot:
        """The first table that has all variables of this one, or else the one that adds least."""
        for other in others:
            if slot.scope <= other.scope:
                return other
        if slot.is_dense:
            return min(others, key=lambda x: self.cells(slot.scope | x.scope))
        # Sparse tables thin each other out only on variables that they share.
        sharing = [x for x in others if not slot.scope.isdisjoint(x.scope)]
        return min(sharing or others, key=lambda x: (x.is_dense, self.cells(slot.scope | x.scope)))

    def _summed(self, slot: Slot, needed: Scope, densely: bool = False) -> Slot:
        if slot.scope <= needed and (slot.is_dense or not densely):
            return slot
        if (made := self.made.get(key := (slot, None, scope := slot.scope & needed))) is None:
            variables = tuple(filter(scope.__contains__, slot.variables))
            is_dense = densely or slot.is_dense or self.cells(scope) <= 2 * slot.rows + 64
            step = Sum(tuple(map(slot.variables.index, variables)), is_dense)
            self.made[key] = made = self._slot(step, slot, slot, variables, scope, slot.rows)
            if slot.scope - scope <= slot.head:
                made.head = slot.head & scope
        return made

    def _joined(self, a: Slot, b: Slot, needed: Scope) -> Slot:
        whole = a.scope | b.scope
        if summed := whole - needed:
            if not (summed <= a.scope and summed <= b.scope):
                a, b = self._summed(a, needed | b.scope), self._summed(b, needed | a.scope)
                return self._joined(a, b, needed)
            whole -= summed
        if (made := self.made.get(key := (a, b, whole))) is not None:
            return made
        if not (a.is_dense and b.is_dense) and self._are_nearly_dense(a, b, whole):
            a, b = self._summed(a, a.scope, densely=True), self._summed(b, b.scope, densely=True)
        if a.is_dense and b.is_dense:
            made = self._contracted(a, b, whole)
        else:
            made = self._paired(a, b, whole)
        self.made[key] = made
        if a.head and b.head and summed <= (head := a.head | b.head):
            made.head = head - summed
        return made

    def _are_nearly_dense(self, a: Slot, b: Slot, scope: Scope) -> bool:
        """Whether a product of matrices beats listing the pairs of rows that meet."""
        return (
            not (a.scope <= b.scope or b.scope <= a.scope or a.scope & b.scope <= scope)
            and all(self.cells(x.scope) <= min(16 * x.rows, MAX_CELLS) for x in (a, b))
            and self.cells(scope) * self.cells(a.scope & b.scope) <= 32 * a.rows * b.rows
            and self.cells(scope) <= MAX_CELLS
        )

    def _contracted(self, a: Slot, b: Slot, scope: Scope) -> Slot:
        """Shared variables number the matrices if they are kept, and else are the inner axis."""
        stack = rows = inner = columns = sizes = stacked = cast(Axes, ())
        for x in a.variables:
            if x not in b.scope:
                rows += (x,)
                sizes += (self.sizes[x],)
            elif x in scope:
                stack += (x,)
                stacked += (self.sizes[x],)
            else:
                inner += (x,)
        depth, height = math.prod(stacked), math.prod(sizes)
        for x in b.variables:
            if x not in a.scope:
                columns += (x,)
                sizes += (self.sizes[x],)
        length = a.rows // (depth * height)
        width = b.rows // (depth * length)
        variables, sizes, cells = stack + rows + columns, stacked + sizes, depth * height * width
        if cells > MAX_CELLS:
            raise TooWideError(cells, tuple(sorted(scope)))
        step = Contract(
            layout(a.variables, a.sizes, stack + rows + inner, (depth, height, length)),
            layout(b.variables, b.sizes, stack + inner + columns, (depth, length, width)),
            box(sizes),
        )
        number = len(self.inputs) + len(self.steps)
        self.steps.append((step, a.number, b.number, cells * length))
        return Slot(number, variables, sizes, scope, NOTHING, cells, True)

    def _paired(self, a: Slot, b: Slot, scope: Scope) -> Slot:
        if a.scope < b.scope or (a.scope == b.scope and a.rows > b.rows):
            a, b = b, a
        theirs = tuple([n for n, variable in enumerate(b.variables) if variable in a.scope])
        shared = tuple([a.variables.index(b.variables[n]) for n in theirs]), theirs
        left = tuple([n for n, variable in enumerate(a.variables) if variable in scope])
        right = tuple([n for n, variable in enumerate(b.variables) if variable not in a.scope])
        variables = tuple([a.variables[n] for n in left] + [b.variables[n] for n in right])
        # How many rows of two sparse tables meet is known only when they do.
        pairs = a.rows if not right else max(a.rows, b.rows)
        for sparse, dense in (a, b), (b, a):
            if dense.is_dense and right:
                pairs = sparse.rows * self.cells(dense.scope - sparse.scope)
        if right and pairs > listing_limit(len(variables)):
            raise TooWideError(pairs, variables)
        is_dense = self.cells(variables) <= min(2 * pairs + 64, MAX_CELLS)
        return self._slot(Join(shared, (left, right), is_dense), a, b, variables, scope, pairs)

    def _slot(
        self, step: Sum | Join, a: Slot, b: Slot, variables: Axes, scope: Scope, work: int
    ) -> Slot:
        """Records a step that takes `work` multiplications or additions."""
        number = len(self.inputs) + len(self.steps)
        self.steps.append((step, a.number, b.number, work))
        sizes = tuple(map(self.sizes.__getitem__, variables))
        rows = math.prod(sizes) if step.dense else work
        return Slot(number, variables, sizes, scope, NOTHING, rows, step.dense)

    def cells(self, variables: Iterable[int]) -> int:
        return math.prod(map(self.sizes.__getitem__, variables))
