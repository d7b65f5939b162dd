"""A schedule of steps on tables that do not exist yet, with the size of each.

It chooses which tables to multiply first, and whether as matrices or by a join. A step that is
asked for twice is scheduled once, and one whose table would be too large is refused.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import NamedTuple

import attrs

from fiberprod.engine.ordering import Scope
from fiberprod.engine.rows import MAX_CELLS, listing_limit
from fiberprod.engine.rule import Axes
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.steps import Contract, Join, Step, Sum, contraction
from fiberprod.engine.table import Table
from fiberprod.errors import TooLargeError
from fiberprod.text import count

NOTHING: Scope = frozenset()
STEP_COST = 100  # What a step costs beside its arithmetic, in multiplications.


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

    steps: list[tuple[Step, int, int, int, list[int]]]
    answers: list[list[Slot]]
    cost: int

    def run(self, inputs: Iterable[Table], semiring: Semiring) -> list[list[tuple[Axes, Table]]]:
        """The tables of each answer, with their variables."""
        tables, simplify = dict(enumerate(inputs)), semiring.simplify
        for step, left, right, result, spent in self.steps:
            table = step(tables[left], tables[right], semiring)
            tables[result] = table if simplify is None else table.map(simplify)
            for number in spent:
                del tables[number]
        return [[(x.variables, tables[x.number]) for x in answer] for answer in self.answers]


class Schedule:
    """The steps so far, from a slot for each factor."""

    def __init__(self, factors: Sequence[Outline]) -> None:
        self.sizes: dict[int, int] = {}
        self.inputs: list[Slot] = []
        for n, (variables, sizes, rows, head) in enumerate(factors):
            self.sizes.update(zip(variables, sizes, strict=True))
            length = math.prod(sizes) if rows is None else rows
            self.inputs.append(
                Slot(n, variables, sizes, frozenset(variables), head, length, rows is None)
            )
        self.steps: list[tuple[Step, int, int, int, int]] = []
        self.made: dict[tuple[Slot, Slot | None, Scope], Slot] = {}

    def plan(self, answers: list[list[Slot]]) -> Plan:
        """The steps that the answers need."""
        needed = {slot.number for answer in answers for slot in answer}
        steps, cost = [], 0
        for step, left, right, result, work in reversed(self.steps):
            if result in needed:
                steps.append((step, left, right, result, list({left, right} - needed)))
                needed.update((left, right))
                cost += STEP_COST + work
        return Plan(steps[::-1], answers, cost)

    def _merged(self, slots: list[Slot]) -> list[Slot]:
        """The same product, with the tables on each scope multiplied."""
        by_scope: dict[Scope, Slot] = {}
        for slot in slots:
            twin = by_scope.get(slot.scope)
            by_scope[slot.scope] = slot if twin is None else self._joined(twin, slot, slot.scope)
        return list(by_scope.values())

    def _product(self, slots: list[Slot], needed: Scope) -> Slot:
        """One table: the product, summed onto the needed variables. The smallest goes first."""
        if len(slots) > 4:
            slots = self._merged(slots)
            scope = NOTHING.union(*[slot.scope for slot in slots]) & needed
            if self._cells(scope) > MAX_CELLS and all(slot.is_dense for slot in slots):
                raise TooWideError(self._cells(scope), tuple(sorted(scope)))
        while len(slots) > 2:
            first, *slots = sorted(slots, key=attrgetter("rows"))
            partner = next((x for x in slots if first.scope <= x.scope), None) or min(
                slots,
                key=lambda x: (x.is_dense > first.is_dense, self._cells(first.scope | x.scope)),
            )
            slots.remove(partner)
            slots.append(self._joined(first, partner, needed.union(*[x.scope for x in slots])))
        if len(slots) == 1:
            return self._summed(slots[0], needed)
        return self._joined(slots[0], slots[1], needed)

    def _summed(self, slot: Slot, needed: Scope, densely: bool = False) -> Slot:
        if slot.scope <= needed and (slot.is_dense or not densely):
            return slot
        if (made := self.made.get(key := (slot, None, scope := slot.scope & needed))) is None:
            columns = tuple(sorted(map(slot.variables.index, scope)))
            variables, cells = tuple([slot.variables[n] for n in columns]), self._cells(scope)
            is_dense = densely or cells <= 2 * slot.rows + 64
            made = self._slot(Sum(columns, is_dense), slot, slot, variables, scope, slot.rows)
            self.made[key] = made
            if len(slot.scope) - len(scope) == len(slot.head - scope):
                made.head = slot.head & scope
        return made

    def _joined(self, a: Slot, b: Slot, needed: Scope) -> Slot:
        if not a.scope ^ b.scope <= needed:
            a, b = self._summed(a, needed | b.scope), self._summed(b, needed | a.scope)
        whole = a.scope | b.scope
        if (made := self.made.get(key := (a, b, scope := whole & needed))) is not None:
            return made
        if not (a.is_dense and b.is_dense) and self._are_nearly_dense(a, b, scope):
            a, b = self._summed(a, whole, densely=True), self._summed(b, whole, densely=True)
        join = self._contracted if a.is_dense and b.is_dense else self._paired
        self.made[key] = made = join(a, b, scope)
        # Conditionals that do not depend on each other both ways multiply to a conditional.
        if a.head and b.head and (a.head.isdisjoint(b.scope) or b.head.isdisjoint(a.scope)):
            head = a.head | b.head
            if a.head.isdisjoint(b.head) and whole - scope <= head:
                made.head = head & scope
        return made

    def _are_nearly_dense(self, a: Slot, b: Slot, scope: Scope) -> bool:
        """Whether a product of matrices beats listing the pairs of rows that meet."""
        return (
            not (a.scope <= b.scope or b.scope <= a.scope or a.scope & b.scope <= scope)
            and all(self._cells(x.scope) <= min(16 * x.rows, MAX_CELLS) for x in (a, b))
            and self._cells(scope) * self._cells(a.scope & b.scope) <= 32 * a.rows * b.rows
            and self._cells(scope) <= MAX_CELLS
        )

    def _contracted(self, a: Slot, b: Slot, scope: Scope) -> Slot:
        if a.rows * b.rows > MAX_CELLS and (cells := self._cells(scope)) > MAX_CELLS:
            raise TooWideError(cells, tuple(sorted(scope)))
        partners = tuple([b.variables.index(x) if x in b.scope else -1 for x in a.variables])
        step = contraction(a.sizes, b.sizes, partners, tuple(map(scope.__contains__, a.variables)))
        variables = tuple(map((a.variables + b.variables).__getitem__, step.columns))
        return self._slot(step, a, b, variables, scope, step.work)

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
                pairs = sparse.rows * self._cells(dense.scope - sparse.scope)
        if right and pairs > listing_limit(len(variables)):
            raise TooWideError(pairs, variables)
        is_dense = self._cells(variables) <= min(2 * pairs + 64, MAX_CELLS)
        return self._slot(Join(shared, (left, right), is_dense), a, b, variables, scope, pairs)

    def _slot(self, step: Step, a: Slot, b: Slot, variables: Axes, scope: Scope, work: int) -> Slot:
        """Records a step that takes `work` multiplications or additions."""
        sizes, number = (
            tuple(map(self.sizes.__getitem__, variables)),
            len(self.inputs) + len(self.steps),
        )
        self.steps.append((step, a.number, b.number, number, work))
        is_dense = isinstance(step, Contract) or step.dense
        return Slot(
            number,
            variables,
            sizes,
            scope,
            NOTHING,
            math.prod(sizes) if is_dense else work,
            is_dense,
        )

    def _cells(self, variables: Iterable[int]) -> int:
        return math.prod(map(self.sizes.__getitem__, variables))
