"""A vector as a product of tables along a tree, and sum-product on it.

Each node is a table of weights on some variables. A link gives every row at its two ends a key in
some set M, and has a scale w on M. The value of a cell is the product of its weight at each node
and of w at each link. The two keys of a link agree on every cell of the set that the tree is on.

The message across a link is "sum along one end's keys, scale, and gather along the other's".
Messages are cached. One is *quiet* if it is 1 on every key under which the receiving side has a
nonzero cell. Changing the receiving side multiplies its cells, and zeros stay zeros, so a message
of either kind stays right until its sending side changes.

A table may have rows that are no part of any cell of the set, but they weigh zero.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from enum import Enum
from functools import cached_property, reduce
from itertools import accumulate
from operator import mul
from typing import NamedTuple

import attrs
import numpy as np

from fiberprod.engine.rows import Rows, match
from fiberprod.engine.rule import Axes
from fiberprod.scalars.arrays import ONE, Scalars, constant, integers
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import Array

_CHECKPOINT = 32  # One in this many bulky messages stays cached.


class Port(NamedTuple):
    """One end of a link. `keys` has an entry for each row, and depends only on `reads`."""

    keys: Array
    scale: Scalars
    reads: Axes


class Node(NamedTuple):
    """A weight for each of some distinct rows; other rows weigh zero. `ports` goes by neighbour."""

    variables: Axes
    rows: Rows
    weights: Scalars
    ports: dict[int, Port]

    def select(self, variables: Axes) -> Rows:
        if variables == self.variables:
            return self.rows
        return self.rows.select([self.variables.index(variable) for variable in variables])

    def key_column(self, neighbour: int) -> Rows:
        """The keys of one link, as a column to set beside the node's own."""
        keys, scale, _ = self.ports[neighbour]
        return Rows((len(scale),), (keys.reshape(self.rows.shape),), self.rows.shape)


class Site(NamedTuple):
    """The place in a tree where a link is to be attached."""

    node: int
    keys: Array
    reads: Axes


class Message(Enum):
    QUIET = "is 1 wherever the receiving side is not zero, so it can be skipped"
    DROPPED = "was too bulky to keep"


@attrs.define(eq=False, slots=False)
class Tree:
    """Nodes, with the variable on each axis of the set and a node that holds each variable.

    A tree that belongs to a value only ever gains messages; the methods that return None are for
    a fresh `copy`. A message is recorded only if all that it was computed from are recorded too.
    """

    nodes: list[Node]
    axes: list[int]
    homes: dict[int, int]
    unused: int  # No variable has this number or a larger one.
    messages: dict[tuple[int, int], Scalars | Message] = attrs.field(factory=dict)

    @staticmethod
    def table(rows: Rows, weights: Scalars) -> Tree:
        """One node, from rows that are distinct."""
        axes = tuple(range(len(rows.sizes)))
        return Tree([Node(axes, rows, weights, {})], list(axes), dict.fromkeys(axes, 0), len(axes))

    @staticmethod
    def grouped(rows: Rows, weights: Scalars) -> Tree:
        """One node, with the weights of equal rows added up."""
        distinct, (places,) = match(rows)
        return Tree.table(distinct, weights.sum_by(places, len(distinct)))

    def __reduce__(self) -> tuple[object, ...]:
        # Quiet marks cannot be recomputed; other messages can.
        marks = {
            link: message if message is Message.QUIET else Message.DROPPED
            for link, message in self.messages.copy().items()
        }
        return Tree, (self.nodes, self.axes, self.homes, self.unused, marks)

    def copy(self) -> Tree:
        return Tree(
            self.nodes.copy(),
            self.axes.copy(),
            self.homes.copy(),
            self.unused,
            self.messages.copy(),
        )

    def map(self, change: Callable[[Scalars], Scalars]) -> Tree:
        """The tree with every weight and scale changed. This suits a multiplicative change."""
        nodes = [
            Node(variables, rows, change(weights), {
                other: port._replace(scale=change(port.scale)) for other, port in ports.items()
            })
            for variables, rows, weights, ports in self.nodes
        ]  # fmt: skip
        return Tree(nodes, self.axes.copy(), self.homes.copy(), self.unused)

    def scaled(self, factor: Scalar) -> Tree:
        """The tree times a number."""
        tree = self.copy()
        tree.reweight(tree.source(), constant(factor))
        return tree

    def support(self) -> Tree:
        """The tree that is 1 where this one is not zero."""
        return self.map(lambda weights: integers(weights.nonzero()))

    def is_nonnegative(self) -> bool:
        """Whether no table has a negative entry, so that no sum cancels."""
        return not any(weights.negative().any() for _, _, weights in self.factors)

    def variables(self, axes: Iterable[int]) -> Axes:
        return tuple([self.axes[axis] for axis in axes])

    def holder(self, variables: Collection[int]) -> int | None:
        """A node that has all the variables, if one of their homes does."""
        if len(self.nodes) == 1 or not variables:
            return len(self.nodes) - 1
        wanted = set(variables)
        for home in sorted({self.homes[variable] for variable in wanted}, reverse=True):
            if wanted.issubset(self.nodes[home].variables):
                return home
        return None

    def walk(
        self, root: int, enter: Callable[[int, int], bool] = lambda node, parent: True
    ) -> Iterator[tuple[int, int]]:
        """Each node that is entered, after its parent and with it. The root is its own parent."""
        queue = [(root, root)]
        for node, parent in queue:
            yield node, parent
            ports = self.nodes[node].ports
            queue += [(child, node) for child in ports if child != parent and enter(child, node)]

    def _inbox(self, root: int, without: Collection[int] = ()) -> dict[int, Scalars]:
        """The messages into `root` that are not quiet, by sender. This is the sum-product pass."""
        inboxes: defaultdict[int, dict[int, Scalars]] = defaultdict(dict)

        def is_missing(node: int, parent: int) -> bool:
            if parent == root and node in without:
                return False
            message = self.messages.get((node, parent), Message.DROPPED)
            if not isinstance(message, Message):
                inboxes[parent][node] = message
            return message is Message.DROPPED

        for node, parent in list(self.walk(root, is_missing))[:0:-1]:
            weights = self._absorb(node, inboxes.pop(node, {}))
            inboxes[parent][node] = message = self._message(node, parent, weights)
            # Messages grow along a chain, so keeping every one would take quadratic room.
            drop = message.is_bulky and parent != root and node % _CHECKPOINT
            self.messages[node, parent] = Message.DROPPED if drop else message
        return inboxes[root]

    def _absorb(self, node: int, inbox: dict[int, Scalars]) -> Scalars:
        _, _, weights, ports = self.nodes[node]
        for sender, message in inbox.items():
            weights = weights * message.take(ports[sender].keys)
        return weights

    def _message(self, node: int, to: int, weights: Scalars) -> Scalars:
        keys, scale, _ = self.nodes[node].ports[to]
        return (weights.sum_by(keys, len(scale)) * scale).settled()

    def belief(self, node: int, without: Collection[int] = ()) -> Scalars:
        """For each row of the node, the sum of all cells on it, ignoring the branches `without`."""
        if not self.nodes[node].ports:
            return self.nodes[node].weights
        return self._absorb(node, self._inbox(node, without))

    def source(self) -> int:
        """A node that quiet messages flow towards, so that little has to be summed there."""
        node, quiet = 0, Message.QUIET
        for other, parent in self.walk(0) if self.messages else ():
            is_upstream = self.messages.get((parent, other)) is quiet
            if is_upstream and self.messages.get((other, parent)) is not quiet:
                node = other
        return node

    def total(self, node: int | None = None) -> Scalar:
        """The sum of all cells. It is quickest to ask at the node that changed last."""
        return self.belief(self.source() if node is None else node).total()

    def calibrate(self) -> None:
        """Records every message, in two passes."""
        order = list(self.walk(0))
        for node, parent in reversed(order):
            self._inbox(node, (parent,))
        for node, _ in order:
            _, _, weights, ports = self.nodes[node]
            inbox = self._inbox(node)
            gathered = [message.take(ports[sender].keys) for sender, message in inbox.items()]
            # Products from both ends leave out each sender in turn without dividing by it.
            *before, everything = accumulate(gathered, mul, initial=weights)
            after = dict(zip(list(inbox)[-2::-1], accumulate(gathered[:0:-1], mul), strict=True))
            others = dict(zip(inbox, before, strict=True))
            for to in ports:
                if self.messages.get((node, to), Message.DROPPED) is Message.DROPPED:
                    rest = others[to] * after[to] if to in after else others.get(to, everything)
                    self.messages[node, to] = self._message(node, to, rest)

    def reweight(self, node: int, factors: Scalars) -> None:
        """Multiplies the weights of one node, row by row or all by one number."""
        variables, rows, weights, ports = self.nodes[node]
        self.nodes[node] = Node(variables, rows, weights * factors, ports)
        self._forget(node)

    def _forget(self, source: int) -> None:
        """Forgets the messages that depend on one node."""
        if self.messages:
            forget = self.messages.pop
            deque(self.walk(source, lambda to, node: forget((node, to), None) is not None), 0)

    def attach(
        self,
        here: Site,
        other: Tree,
        there: Site,
        scale: Scalars,
        quiet: tuple[bool, bool] = (False, False),
        shared: dict[int, int] | None = None,
    ) -> list[int]:
        """Links `other` to this tree, and gives the variables of its axes for the caller to place.

        `quiet` says whether the new link leaves this tree's sums, and the other's, as they are.
        `shared` identifies some variables of `other` with variables here.
        """
        offset = len(self.nodes)
        renamed = {variable: variable + self.unused for variable in other.homes} | (shared or {})
        self.unused += other.unused

        def rename(variables: Iterable[int]) -> Axes:
            return tuple([renamed[variable] for variable in variables])

        for variables, rows, weights, ports in other.nodes:
            moved = {n + offset: Port(*port[:2], rename(port.reads)) for n, port in ports.items()}
            self.nodes.append(Node(rename(variables), rows, weights, moved))
        for variable, home in other.homes.items():
            self.homes.setdefault(renamed[variable], home + offset)
        for (sender, to), message in other.messages.copy().items():
            self.messages[sender + offset, to + offset] = message

        ends = here, Site(there.node + offset, there.keys, rename(there.reads))
        for end, is_quiet in zip(ends, quiet, strict=True):
            if not is_quiet:
                self._forget(end.node)
        for end, far, is_quiet in zip(ends, ends[::-1], quiet, strict=True):
            variables, rows, weights, ports = self.nodes[end.node]
            ports = {**ports, far.node: Port(end.keys, scale, end.reads)}
            self.nodes[end.node] = Node(variables, rows, weights, ports)
            if is_quiet:
                self.messages[far.node, end.node] = Message.QUIET
        return list(rename(other.axes))

    @cached_property
    def factors(self) -> list[tuple[Axes, Rows, Scalars]]:
        """Tables on axes whose plain product is the vector: each scale goes into one node.

        They go by their axes, so that the order in which the links were made does not show.
        """
        axis_of = {variable: axis for axis, variable in enumerate(self.axes)}
        ranks = [([axis_of[x] for x in node.variables], n) for n, node in enumerate(self.nodes)]
        factors = []
        for axes, node in sorted(ranks):
            _, rows, weights, ports = self.nodes[node]
            for other, port in ports.items():
                if ranks[other] < ranks[node]:
                    weights = weights * port.scale.take(port.keys)
            factors.append((tuple(axes), rows, weights))
        return factors

    def cell(self, codes: Sequence[int]) -> Scalar:
        value = ONE
        for axes, rows, weights in self.factors:
            position = rows.position(codes, axes)
            value = value * weights[position] if position >= 0 else weights.zero
        return value

    def cells(self, wanted: Rows, *, boxed: bool = False) -> Scalars:
        """The value of each wanted row.

        If all are to be read, ask for them `boxed`: the few factors are reduced, not every product.
        """
        (axes, rows, weights), *others = self.factors
        if not others and rows is wanted.select(axes):
            return weights
        factors = [
            look_up(rows, weights.boxed() if boxed else weights, wanted.select(axes))
            for axes, rows, weights in self.factors
        ]
        return reduce(mul, factors).rearranged(wanted.flat)


def look_up(rows: Rows, weights: Scalars, wanted: Rows) -> Scalars:
    """A table's weight on each wanted row, in a shape that broadcasts to `wanted.shape`."""
    if not len(rows):
        return integers(np.zeros(1, np.int64))
    found = rows.find(wanted)
    is_complete = rows.is_box or found.min(initial=0) >= 0
    return weights.take(found) if is_complete else weights.take(found) * integers(found >= 0)


def side_by_side(
    first: Tree, here: Site, second: Tree, there: Site, scale: Scalars, quiet: tuple[bool, bool]
) -> Tree:
    """Links two fresh copies into a tree on pairs, renumbering the smaller one."""
    if len(first.nodes) >= len(second.nodes):
        first.axes += first.attach(here, second, there, scale, quiet)
        return first
    second.axes[:0] = second.attach(there, first, here, scale, quiet[::-1])
    return second
