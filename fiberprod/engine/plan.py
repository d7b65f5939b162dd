"""Plans: the steps that answer a question, found from the factors' scopes and row counts alone.

The cliques of an elimination order form a tree, along which messages pass. A message is a list of
tables, which are multiplied only when a variable is summed out. A table's *head* is some variables
over which it was computed to sum to one, and it is dropped where nothing else needs those. So in a
Bayesian network a question costs only what its ancestors cost.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from operator import attrgetter

from fiberprod.engine.ordering import Clique, Scope, ears, least_fill
from fiberprod.engine.rows import MAX_CELLS
from fiberprod.engine.schedule import (
    NOTHING,
    Outline,
    Plan,
    Schedule,
    Slot,
    TooWideError,
)

_PLANNING = 1000  # A step is worth planning again for a chance to save this many multiplications.
_NEARLY = 100  # Another order may shrink a table by this much.
_CHILDREN = 3  # A clique with more children is split, so that no message joins many others.


@lru_cache(128)
def marginal(factors: tuple[Outline, ...], kept: Scope) -> Plan:
    """The plan whose one answer is tables on kept variables, with the sum as their product."""
    return _best(factors, lambda planner: [planner.marginal(kept)])


@lru_cache(32)
def marginals(factors: tuple[Outline, ...], targets: tuple[Scope, ...]) -> Plan:
    """The plan with an answer as in `marginal` for each target, from two passes over one tree.

    If each target needs few of the factors, an order of its own may be cheaper, or the only way.
    """

    def apart(planner: _Planner) -> list[list[Slot]]:
        return list(map(planner.marginal, targets))

    try:
        plans = [_best(factors, lambda planner: planner.calibrated(targets))]
    except TooWideError:
        return _best(factors, apart, attempts=2)
    if plans[0].cost > _PLANNING * len(targets) * len(factors):
        with suppress(TooWideError):
            plans.append(_best(factors, apart, attempts=2))
    return min(plans, key=attrgetter("cost"))


@lru_cache(128)
def cliques(factors: tuple[Outline, ...], order: tuple[Clique, ...] = ()) -> Plan:
    """The plan whose one answer is each clique's table, before its variables are summed out."""
    return _best(factors, lambda planner: [planner.cliques(order)])


def _best(
    factors: Sequence[Outline], ask: Callable[[_Planner], list[list[Slot]]], attempts: int = 64
) -> Plan:
    """The cheapest plan from several orders. The search stops once it costs a share of the run."""
    plans: list[Plan] = []
    for attempt in range(attempts):
        planner = _Planner(factors, attempt)
        try:
            plans.append(planner.plan(ask(planner)))
        except TooWideError as error:
            is_last = attempt >= min(3, attempts - 1) or not planner.had_choice
            if not plans and (is_last or error.cells > _NEARLY * MAX_CELLS):
                raise
        effort = _PLANNING * len(planner.steps) * (attempt + 1)
        if plans and (not planner.had_choice or effort >= min(plan.cost for plan in plans)):
            break
    return min(plans, key=attrgetter("cost"))


class _Planner(Schedule):
    """Passes messages between cliques."""

    def __init__(self, factors: Sequence[Outline], attempt: int) -> None:
        super().__init__(factors)
        self.attempt, self.had_choice = attempt, False

    def _order(self, scopes: Iterable[Scope], kept: Scope) -> list[Clique]:
        order, core = ears(scopes, kept)
        self.had_choice |= bool(core)
        return [*order, *least_fill(core, kept, self.sizes, self.attempt)] if core else order

    def marginal(self, kept: Scope) -> list[Slot]:
        slots, _ = _without_barren(self.inputs, kept)
        order = self._order([slot.scope for slot in slots], kept)
        homes = _Homes(order, slots)
        for n, clique in enumerate(order):
            homes.add(self._message(homes.slots[n], clique.separator))
        return self._merged(homes.slots[-1])

    def cliques(self, order: Sequence[Clique]) -> list[Slot]:
        slots, found = _without_barren(self.inputs, NOTHING)
        order = order or self._order([slot.scope for slot in slots], NOTHING)
        homes = _Homes(order, slots)
        for n, clique in enumerate(order):
            found.append(self._product(homes.slots[n], clique.eliminated | clique.separator))
            homes.add([self._summed(found[-1], clique.separator)])
        return found + self._merged(homes.slots[-1])

    def calibrated(self, targets: Sequence[Scope]) -> list[list[Slot]]:
        slots, _ = _without_barren(self.inputs, NOTHING.union(*targets))
        order = self._order(chain([slot.scope for slot in slots], targets), NOTHING)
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

    def _message(self, slots: list[Slot], kept: Scope) -> list[Slot]:
        """Tables on kept variables whose product is the sum of the product of these."""
        if len(slots) == 1:
            is_barren = slots[0].head and kept.isdisjoint(slots[0].head)
            return [] if is_barren else [self._summed(slots[0], kept)]
        slots = _without_barren(slots, kept)[0]
        if len(slots) == 2 and (a := slots[0].scope - kept) and a == slots[1].scope - kept:
            return [self._joined(slots[0], slots[1], kept)]  # Most messages are just this.
        slots = self._distinct(slots)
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


class _Homes:
    """For each clique the tables that wait for it, and last those that no clique takes."""

    def __init__(self, order: Sequence[Clique], slots: Iterable[Slot]) -> None:
        self.ranks: dict[int, int] = defaultdict(lambda: len(order))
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
    owners = {x: y for y in slots if y.head and kept.isdisjoint(y.head) for x in y.head}
    if not owners:
        return slots, []
    uses: dict[int, int] = {}
    for slot in slots:
        for x in slot.variables:
            uses[x] = uses.get(x, 0) + 1
    dropped: dict[Slot, None] = {}
    todo = [x for x in owners if uses[x] == 1]
    for variable in todo:
        if (slot := owners[variable]) not in dropped and max(map(uses.__getitem__, slot.head)) == 1:
            dropped[slot] = None
            for x in slot.variables:
                uses[x] -= 1
                if uses[x] == 1 and x in owners:
                    todo.append(x)
    return [slot for slot in slots if slot not in dropped], list(dropped)
