"""Messages between the cliques of an elimination order, as steps of a schedule.

A message is a list of tables, which are multiplied only when a variable is summed out. A table with
a head is *barren* where nothing needs that head, and is dropped there. So in a Bayesian network a
question costs only what its ancestors cost.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from fiberprod.engine.ordering import Clique, Scope
from fiberprod.engine.schedule import NOTHING, Schedule, Slot, rows_of

_SMALL = 500  # On no more cells than this, the order of the steps hardly matters.
_CHILDREN = 3  # A clique with more children is split, so that no message joins many others.

Order: TypeAlias = Sequence[Clique]
Answers: TypeAlias = list[list[Slot]]


class Messenger(Schedule):
    """Schedules the passes over a tree of cliques."""

    def collected(self, slots: list[Slot], order: Order) -> Answers:
        """The sum over all variables of the order, from one pass."""
        homes = _Homes(order, slots)
        for n, clique in enumerate(order):
            homes.add(self._message(homes.slots[n], clique.separator))
        return [self._merged(homes.slots[-1])]

    def potentials(self, slots: list[Slot], order: Order) -> list[Slot]:
        """The same pass, with each clique's whole table, and last what is left."""
        homes, found = _Homes(order, slots), []
        for n, clique in enumerate(order):
            found.append(self._product(homes.slots[n], clique.eliminated | clique.separator))
            homes.add([self._summed(found[-1], clique.separator)])
        return found + self._merged(homes.slots[-1])

    def calibrated(
        self, slots: list[Slot], targets: Sequence[Scope], up_to_scale: bool, order: Order
    ) -> Answers:
        """The sum onto each target, from a pass up the tree and one down again."""
        homes = _Homes(order, slots)
        separators, children, downwards = _tree(order, homes)
        own = list(map(self._absorbed, homes.slots))
        own += [[] for _ in separators[len(own) :]]

        def message(slots: list[Slot], kept: Scope) -> list[Slot]:
            return self._message(slots, kept) if slots and (kept or not up_to_scale) else []

        up: dict[int, list[Slot]] = {}
        down: dict[int, list[Slot]] = {downwards[0]: []}

        def received(n: int, without: int = -1) -> list[Slot]:
            slots = own[n]
            for child in children[n]:
                if child != without:
                    slots = slots + up[child]
            return slots

        for n in downwards[:0:-1]:
            up[n] = self._absorbed(message(received(n), separators[n]))
        for n in downwards:
            for child in children[n]:
                inbox = down[n] + received(n, child)
                down[child] = self._absorbed(message(inbox, separators[child]))

        def answer(target: Scope) -> list[Slot]:
            # The two messages on a separator are fewer and smaller than a clique's tables.
            n = homes.of(target)
            if near := [child for child in children[n] if target <= separators[child]]:
                n = min(near, key=lambda child: len(separators[child]))
            slots = down[n] + (up[n] if near else received(n))
            return self._merged(message(slots, target))

        return list(map(answer, targets))

    def _message(self, slots: list[Slot], kept: Scope) -> list[Slot]:
        """Tables on kept variables whose product is the sum of the product of these."""
        if len(slots) == 1:
            is_barren = slots[0].head and kept.isdisjoint(slots[0].head)
            return [] if is_barren else [self._summed(slots[0], kept)]
        slots, _, scope = without_barren(slots, kept)
        while len(scope) > len(kept):
            if len(slots) == 2 and not (slots[0].scope & slots[1].scope) <= kept:
                return [self._joined(slots[0], slots[1], kept)]  # Most messages are just this.
            variable = min(unkept := scope - kept)
            if len(unkept) > 1 and len(slots) > 2 and self.cells(scope) > _SMALL:
                variable = min(unkept, key=lambda x: self._width(slots, x))
            holders, others, scope = [], [], kept
            for slot in slots:
                if variable in slot.scope:
                    holders.append(slot)
                else:
                    others.append(slot)
                    scope |= slot.scope
            slots = [*others, self._product(holders, scope)]
        return slots

    def _absorbed(self, slots: list[Slot]) -> list[Slot]:
        """The same product in fewer tables, so that a message is not multiplied out twice."""
        if len(slots) < 2:
            return slots
        slots, hosts = sorted(slots, key=rows_of), []
        for n, slot in enumerate(slots):
            for place in range(n + 1, len(slots)):
                host = slots[place]
                if slot.scope <= host.scope and _may_absorb(host, slot):
                    slots[place] = self._joined(slot, host, host.scope)
                    break
            else:
                hosts.append(slot)
        return hosts

    def _width(self, slots: list[Slot], variable: int) -> int:
        return self.cells(NOTHING.union(*[x.scope for x in slots if variable in x.scope]))


def _may_absorb(host: Slot, slot: Slot) -> bool:
    """Whether their product is cheap, and neither could have been barren without the other."""
    if host.head and (slot.head or host.head.isdisjoint(slot.scope)):
        return False
    return host.rows <= _SMALL or host.scope == slot.scope


class _Homes:
    """For each clique the tables that wait for it, and last those that no clique takes."""

    def __init__(self, order: Sequence[Clique], slots: Iterable[Slot]) -> None:
        ranks = {x: n for n, clique in enumerate(order) for x in clique.eliminated}
        self.rank = defaultdict(lambda: len(order), ranks).__getitem__
        self.slots: list[list[Slot]] = [[] for _ in range(len(order) + 1)]
        self.last = len(order)
        self.add(slots)

    def of(self, scope: Scope) -> int:
        """The first clique that eliminates one of the variables, and so holds them all."""
        return min(map(self.rank, scope)) if scope else self.last

    def add(self, slots: Iterable[Slot]) -> None:
        for slot in slots:
            self.slots[self.of(slot.scope)].append(slot)


def _tree(order: Order, homes: _Homes) -> tuple[list[Scope], list[list[int]], list[int]]:
    """The separator and the children of each node, and the nodes from the root down.

    The cliques come first, then the root, and then the nodes that split a large family.
    """
    separators = [*(clique.separator for clique in order), NOTHING]
    children: list[list[int]] = [[] for _ in separators]
    for n, clique in enumerate(order):
        children[homes.of(clique.separator)].append(n)
    downwards = [len(order)]
    for n in downwards:
        if len(many := children[n]) > _CHILDREN:
            children[n] = [len(children), len(children) + 1]
            for half in many[::2], many[1::2]:
                separators.append(NOTHING.union(*[separators[child] for child in half]))
                children.append(half)
        downwards += children[n]
    return separators, children, downwards


def without_barren(slots: list[Slot], kept: Scope) -> tuple[list[Slot], list[Slot], Scope]:
    """The tables that a sum needs, those that it can drop, and all variables that are left.

    One pass finds them if each table comes before those whose heads it reads.
    """
    needed, scope = [], set(kept)
    while True:
        barren = []
        for slot in slots:
            if slot.head and scope.isdisjoint(slot.head):
                barren.append(slot)
            else:
                needed.append(slot)
                scope |= slot.scope
        if not barren or len(barren) == len(slots):
            return needed, barren, frozenset(scope)
        slots = barren
