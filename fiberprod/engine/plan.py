"""Plans: the steps that answer a question, found from the factors' scopes and row counts alone.

The cliques of an elimination order form a tree, along which `messages` pass. Several orders are
tried, for as long as that costs a small share of what running the best plan so far would.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from toolz import groupby, unique

from fiberprod.engine.messages import Answers, Messenger, Order, without_barren
from fiberprod.engine.ordering import Clique, Scope, ears, least_fill
from fiberprod.engine.rows import MAX_CELLS
from fiberprod.engine.schedule import NOTHING, Outline, Plan, Slot, TooWideError, scope_of

_PLANNING = 1000  # A step is worth planning again for a chance to save this many multiplications.
_NEARLY = 100  # Another order may shrink a table by this much.
_ATTEMPTS = 64


@lru_cache(128)
def marginal(factors: tuple[Outline, ...], kept: Scope) -> Plan:
    """The plan whose one answer is tables on kept variables, with the sum as their product."""
    planner = _Planner(factors)
    slots = planner.needed(kept)
    passes = partial(planner.collected, slots)
    return planner.plan(planner.cheapest(passes, map(scope_of, slots), kept))


@lru_cache(32)
def marginals(
    factors: tuple[Outline, ...], targets: tuple[Scope, ...], up_to_scale: bool = False
) -> Plan:
    """The plan with an answer as in `marginal` for each target, from two passes over one tree.

    If each target needs few of the factors, several trees may be cheaper, or the only way.
    """

    def planned(split: Callable[[_Planner], Iterable[Sequence[Scope]]]) -> Plan:
        planner, answers = _Planner(factors), dict[Scope, list[Slot]]()
        for group in split(planner):
            slots = planner.needed(NOTHING.union(*group))
            passes = partial(planner.calibrated, slots, group, up_to_scale)
            answers.update(zip(group, planner.cheapest(passes, _scopes(slots, group)), strict=True))
        return planner.plan([answers[target] for target in targets])

    def apart() -> Plan:
        # Grouping is slow, so a refusal is first sought where it is likeliest.
        marginal(factors, _deepest(factors, targets))
        return planned(lambda planner: planner.by_cycles(targets))

    try:
        plans = [planned(lambda _: [targets])]
    except TooWideError:
        return apart()
    if plans[0].cost > _PLANNING * len(targets) * len(factors):
        with suppress(TooWideError):
            plans.append(apart())
    return min(plans, key=attrgetter("cost"))


@lru_cache(128)
def cliques(factors: tuple[Outline, ...], order: tuple[Clique, ...] = ()) -> Plan:
    """The plan whose one answer is each clique's table, before its variables are summed out."""
    planner = _Planner(factors)
    slots, barren, _ = without_barren(planner.inputs[::-1], NOTHING)

    def passes(found: Order) -> Answers:
        return [barren + planner.potentials(slots, order or found)]

    return planner.plan(planner.cheapest(passes, () if order else map(scope_of, slots)))


class _Candidate(NamedTuple):
    cost: int
    costs: dict[int, int]
    answers: Answers
    attempt: int


class _Planner(Messenger):
    """Searches for orders."""

    def __init__(self, factors: Sequence[Outline]) -> None:
        super().__init__(factors)
        self.winners: list[int] = []

    def needed(self, kept: Scope) -> list[Slot]:
        return without_barren(self.inputs[::-1], kept)[0]

    def by_cycles(self, targets: Iterable[Scope]) -> list[list[Scope]]:
        """Groups of targets whose needed tables form the same cycles, the most cycles first."""
        groups = groupby(
            lambda x: frozenset(ears(_scopes(self.needed(x), [x]), NOTHING)[1]), targets
        )
        return [groups[core] for core in sorted(groups, key=len, reverse=True)]

    def cheapest(
        self, passes: Callable[[Order], Answers], scopes: Iterable[Scope], kept: Scope = NOTHING
    ) -> Answers:
        """Adds the steps of the best order to the plan.

        An order is scheduled only if its cliques are the smallest yet, or if it comes from an
        attempt that has won before, since that one may share many steps with the plan.
        """
        start, core = ears(scopes, kept)
        best, effort, fewest = None, 0, math.inf
        for tried, attempt in enumerate(unique(chain(self.winners, range(_ATTEMPTS)))):
            order = list(least_fill(core, kept, self.sizes, attempt)) if core else []
            cells = sum([self.cells(eliminated | separator) for eliminated, separator in order])
            effort += _PLANNING * len(core)
            if best is None or cells < fewest or attempt in self.winners:
                try:
                    costs = self.costs(answers := passes(start + order))
                except TooWideError as error:
                    is_last = tried >= 3 or not core or error.cells > _NEARLY * MAX_CELLS
                    if best is None and is_last:
                        raise
                else:
                    effort, fewest = effort + _PLANNING * len(costs) // 2, min(cells, fewest)
                    if best is None or sum(costs.values()) < best.cost:
                        best = _Candidate(sum(costs.values()), costs, answers, attempt)
            if best and (not core or effort >= best.cost):
                break
        assert best is not None
        self.planned |= best.costs
        self.winners = list(unique([best.attempt, *self.winners]))
        return best.answers


def _deepest(factors: Sequence[Outline], targets: Sequence[Scope]) -> Scope:
    """The target that the most paths of ancestors lead to."""
    paths: dict[int, float] = defaultdict(float)
    for variables, _, _, head in factors:
        paths |= dict.fromkeys(head, 1 + sum([paths[x] for x in variables]))
    return max(targets, key=lambda target: sum([paths[x] for x in target]))


def _scopes(slots: Iterable[Slot], targets: Iterable[Scope]) -> Iterable[Scope]:
    """All that has to lie in some clique."""
    return chain(map(scope_of, slots), [target for target in targets if len(target) > 1])
