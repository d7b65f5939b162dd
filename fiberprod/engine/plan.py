"""Plans: the steps that answer a question, found from the factors' scopes and row counts alone.

The cliques of an elimination order form a tree, along which messages pass. A message is a list of
tables, which are multiplied only when a variable is summed out. A table's *head* is some variables
over which it was computed to sum to one, and it is dropped where nothing else needs those. So in a
Bayesian network a question costs only what its ancestors cost.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import attrs

from fiberprod.engine.ordering import Clique, Scope, eliminate
from fiberprod.engine.rows import MAX_CELLS, box, listing_limit
from fiberprod.engine.rule import Axes
from fiberprod.engine.semiring import Semiring
from fiberprod.engine.steps import Contract, Join, Step, Sum, matrices
from fiberprod.engine.table import Table
from fiberprod.errors import TooLargeError
from fiberprod.text import count

NOTHING: Scope = frozenset()
_STEP_COST = 100  # What a step costs beside its arithmetic, in multiplications.
_CHILDREN = 3  # A clique with more children is split, so that no message joins many others.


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


@lru_cache(128)
def marginal(factors: tuple[Outline, ...], kept: Scope) -> Plan:
    """The plan whose one answer is tables on kept variables, with the sum as their product."""
    planner = _Planner(factors)
    return planner.plan([planner.marginal(kept)])


@lru_cache(32)
def marginals(factors: tuple[Outline, ...], targets: tuple[Scope, ...]) -> Plan:
    """The plan with an answer as in `marginal` for each target, from two passes over one tree."""
    plans = []
    with suppress(TooWideError):
        planner = _Planner(factors)
        plans.append(planner.plan(planner.calibrated(targets)))
    # Each target may need so few factors that an order of its own is worth the search.
    if not plans or plans[0].cost > 10 * _STEP_COST * len(targets) * len(factors):
        with suppress(*[TooWideError] if plans else []):
            planner = _Planner(factors)
            plans.append(planner.plan(list(map(planner.marginal, targets))))
    return min(plans, key=attrgetter("cost"))


@lru_cache(128)
def cliques(factors: tuple[Outline, ...]) -> Plan:
    """The plan whose one answer is each clique's table, before its variables are summed out."""
    planner = _Planner(factors)
    return planner.plan([planner.cliques()])


class _Planner:
    def __init__(self, factors: Sequence[Outline]) -> None:
        self.sizes: dict[int, int] = {}
        self.inputs: list[Slot] = []
        for n, (variables, sizes, rows, head) in enumerate(factors):
            self.sizes.update(zip(variables, sizes, strict=True))
            length = math.prod(sizes) if rows is None else rows
            self.inputs.append(Slot(n, variables, frozenset(variables), head, length, rows is None))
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
                cost += _STEP_COST + work
        return Plan(steps[::-1], answers, cost)

    # Passes.

    def marginal(self, kept: Scope) -> list[Slot]:
        slots, _ = _without_barren(self.inputs, kept)
        order = eliminate([slot.scope for slot in slots], kept, self.sizes)
        homes = _Homes(order, slots)
        for n, clique in enumerate(order):
            homes.add(self._message(homes.slots[n], clique.separator))
        return self._merged(homes.slots[-1])

    def cliques(self) -> list[Slot]:
        slots, found = _without_barren(self.inputs, NOTHING)
        order = eliminate([slot.scope for slot in slots], NOTHING, self.sizes)
        homes = _Homes(order, slots)
        for n, clique in enumerate(order):
            found.append(self._product(homes.slots[n], clique.eliminated | clique.separator))
            homes.add([self._summed(found[-1], clique.separator)])
        return found + self._merged(homes.slots[-1])

    def calibrated(self, targets: Sequence[Scope]) -> list[list[Slot]]:
        slots, _ = _without_barren(self.inputs, NOTHING.union(*targets))
        order = eliminate(chain([slot.scope for slot in slots], targets), NOTHING, self.sizes)
        homes = _Homes(order, slots)
        own, root = homes.slots, len(order)
        separators = [*(clique.separator for clique in order), NOTHING]
        children: list[list[int]] = [[] for _ in separators]
        for n, clique in enumerate(order):
            children[homes.of(clique.separator)].append(n)
        downwards = [root]
        for n in downwards:
            if len(many := children[n]) > _CHILDREN:
                children[n] = [len(own), len(own) + 1]
                for half in many[::2], many[1::2]:
                    separators.append(NOTHING.union(*[separators[child] for child in half]))
                    children.append(half)
                    own.append([])
            downwards += children[n]

        up: dict[int, list[Slot]] = {}
        down: dict[int, list[Slot]] = {root: []}

        def received(n: int, without: int = -1) -> list[Slot]:
            return own[n] + [x for child in children[n] if child != without for x in up[child]]

        for n in downwards[:0:-1]:
            up[n] = self._message(received(n), separators[n])
        for n in downwards:
            for child in children[n]:
                down[child] = self._message(down[n] + received(n, child), separators[child])

        def answer(target: Scope) -> list[Slot]:
            n = homes.of(target)
            # The two messages on a separator are fewer and smaller than a clique's tables.
            near = [child for child in children[n] if target <= separators[child]]
            if near:
                n = min(near, key=lambda child: len(separators[child]))
                return self._merged(self._message(down[n] + up[n], target))
            return self._merged(self._message(down[n] + received(n), target))

        return list(map(answer, targets))

    # Messages.

    def _message(self, slots: list[Slot], kept: Scope) -> list[Slot]:
        """Tables on kept variables whose product is the sum of the product of these."""
        if len(slots) > 1:
            slots = self._distinct(_without_barren(slots, kept)[0])
        elif slots and slots[0].head and kept.isdisjoint(slots[0].head):
            return []
        while unkept := NOTHING.union(*[slot.scope for slot in slots]) - kept:
            if len(slots) == 1:
                return [self._summed(slots[0], kept)]
            variable = min(unkept)
            if len(unkept) > 1 and len(slots) > 2:
                variable = min(unkept, key=lambda x: self._width(slots, x))
            others = [slot for slot in slots if variable not in slot.scope]
            needed = kept.union(*[slot.scope for slot in others])
            slots = [*others, self._product([x for x in slots if variable in x.scope], needed)]
        return slots

    def _width(self, slots: list[Slot], variable: int) -> int:
        return self._cells(NOTHING.union(*[x.scope for x in slots if variable in x.scope]))

    def _distinct(self, slots: list[Slot]) -> list[Slot]:
        """The same product, with at most one table without a head on each scope."""
        found: dict[object, Slot] = {}
        for slot in slots:
            if (twin := found.get(key := slot if slot.head else slot.scope)) is not None:
                slot = self._joined(twin, slot, slot.scope)
            found[key] = slot
        return list(found.values())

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
        return self._joined(*slots, needed) if slots[1:] else self._summed(slots[0], needed)  # type: ignore[call-arg]

    # Steps.

    def _summed(self, slot: Slot, needed: Scope, densely: bool = False) -> Slot:
        if slot.scope <= needed and (slot.is_dense or not densely):
            return slot
        if (made := self.made.get(key := (slot, None, scope := slot.scope & needed))) is None:
            columns = tuple(sorted(map(slot.variables.index, scope)))
            variables, cells = tuple([slot.variables[n] for n in columns]), self._cells(scope)
            is_dense = densely or cells <= 2 * slot.rows + 64
            made = self._slot(key, Sum(columns, is_dense), variables, is_dense, slot.rows)
            if len(slot.scope) - len(scope) == len(slot.head - scope):
                made.head = slot.head & scope
        return made

    def _joined(self, a: Slot, b: Slot, needed: Scope) -> Slot:
        if not (a.scope - b.scope <= needed and b.scope - a.scope <= needed):
            a, b = self._summed(a, needed | b.scope), self._summed(b, needed | a.scope)
        whole = a.scope | b.scope
        if (made := self.made.get(key := (a, b, scope := whole & needed))) is not None:
            return made
        if not (a.is_dense and b.is_dense) and self._are_nearly_dense(a, b, scope):
            a, b = self._summed(a, whole, densely=True), self._summed(b, whole, densely=True)
        made = (self._contracted if a.is_dense and b.is_dense else self._paired)(key, a, b)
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

    def _contracted(self, key: tuple[Slot, Slot | None, Scope], a: Slot, b: Slot) -> Slot:
        stack, rows, inner = [], [], []
        for n, variable in enumerate(a.variables):
            if variable not in b.scope:
                rows.append(n)
            else:
                (stack if variable in key[2] else inner).append(n)
        columns = [n for n, variable in enumerate(b.variables) if variable not in a.scope]
        variables = tuple(
            [a.variables[n] for n in stack + rows] + [b.variables[n] for n in columns]
        )
        size, place = self.sizes.__getitem__, b.variables.index
        if (cells := math.prod(sizes := tuple(map(size, variables)))) > MAX_CELLS:
            raise TooWideError(cells, variables)
        step = Contract(
            matrices(tuple(map(size, a.variables)), tuple(stack), tuple(rows), tuple(inner)),
            matrices(
                tuple(map(size, b.variables)),
                tuple([place(a.variables[n]) for n in stack]),
                tuple([place(a.variables[n]) for n in inner]),
                tuple(columns),
            ),
            box(sizes),
        )
        work = a.rows * math.prod(sizes[len(sizes) - len(columns) :])
        return self._slot(key, step, variables, True, work, (a, b))

    def _paired(self, key: tuple[Slot, Slot | None, Scope], a: Slot, b: Slot) -> Slot:
        if a.scope < b.scope or (a.scope == b.scope and a.rows > b.rows):
            a, b = b, a
        theirs = tuple([n for n, variable in enumerate(b.variables) if variable in a.scope])
        shared = tuple([a.variables.index(b.variables[n]) for n in theirs]), theirs
        left = tuple([n for n, variable in enumerate(a.variables) if variable in key[2]])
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
        return self._slot(
            key, Join(shared, (left, right), is_dense), variables, is_dense, pairs, (a, b)
        )

    def _slot(
        self,
        key: tuple[Slot, Slot | None, Scope],
        step: Step,
        variables: Axes,
        is_dense: bool,
        work: int,
        operands: tuple[Slot, Slot] | None = None,
    ) -> Slot:
        """Records a step that takes `work` multiplications or additions."""
        left, right = operands or (key[0], key[0])
        rows = self._cells(variables) if is_dense else work
        made = Slot(len(self.inputs) + len(self.steps), variables, key[2], NOTHING, rows, is_dense)
        self.steps.append((step, left.number, right.number, made.number, work))
        self.made[key] = made
        return made

    def _cells(self, variables: Iterable[int]) -> int:
        return math.prod(map(self.sizes.__getitem__, variables))


class _Homes:
    """For each clique the tables that wait for it, and last those that no clique takes."""

    def __init__(self, order: Sequence[Clique], slots: Iterable[Slot]) -> None:
        self.ranks = defaultdict(lambda: len(order))
        self.ranks.update((x, n) for n, clique in enumerate(order) for x in clique.eliminated)
        self.slots: list[list[Slot]] = [[] for _ in range(len(order) + 1)]
        self.last = len(order)
        self.add(slots)

    def of(self, scope: Scope) -> int:
        """The first clique that eliminates one of the variables, and so holds them all."""
        return min(map(self.ranks.__getitem__, scope), default=self.last)

    def add(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            self.slots[self.of(slot.scope)].append(slot)


def _without_barren(slots: list[Slot], kept: Scope) -> tuple[list[Slot], list[Slot]]:
    """The tables that a sum needs, and those that it can drop, in the order of dropping."""
    owners = {
        x: slot for slot in slots if slot.head and kept.isdisjoint(slot.head) for x in slot.head
    }
    if not owners:
        return slots, []
    uses = Counter(chain.from_iterable([slot.variables for slot in slots]))
    dropped: dict[Slot, None] = {}
    todo = [x for x in owners if uses[x] == 1]
    for variable in todo:
        if (slot := owners[variable]) not in dropped and all(uses[x] == 1 for x in slot.head):
            dropped[slot] = None
            for x in slot.variables:
                uses[x] -= 1
                if uses[x] == 1 and x in owners:
                    todo.append(x)
    return [slot for slot in slots if slot not in dropped], list(dropped)
