"""Searches that change one edge at a time, for any number of variables.

If S is the set of common neighbours of u and v, the edge uv multiplies a chordal graph's evidence
by h(Suv) h(S) / (h(Su) h(Sv)). In a forest S is empty, so these factors are fixed, and Kruskal's
rule finds the best one. A graph stays chordal on gaining uv exactly if S separates u from v, and on
losing it exactly if S is complete.
"""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from functools import reduce
from itertools import combinations
from operator import or_

import attrs

from fiberprod.decomposable.scores import Scores, members
from fiberprod.text import progress


@attrs.define(eq=False)
class Move:
    """The change of one edge, which multiplies the evidence by ∏ h(above) / ∏ h(below).

    Moves sort by falling factor, exactly, and then by their ends.
    """

    scores: Scores
    ends: tuple[int, int]
    above: tuple[int, int]
    below: tuple[int, int]
    log: float  # Four rough scores, each with its error.

    def gains(self) -> bool:
        if abs(self.log) > 4 * self.scores.error:
            return self.log > 0
        return self.scores.sign(self.above, self.below) > 0

    def __lt__(self, other: Move) -> bool:
        if abs(self.log - other.log) > 8 * self.scores.error:
            return self.log > other.log
        sign = self.scores.sign(self.above + other.below, self.below + other.above)
        return sign > 0 if sign else self.ends < other.ends


class Climb:
    """A chordal graph, which starts empty. `near` has each vertex's neighbours, as a mask."""

    def __init__(self, scores: Scores) -> None:
        self._scores, self.near = scores, [0] * len(scores.names)
        self._known: dict[tuple[int, int], tuple[int, Move | None]] = {}

    def grow_forest(self) -> None:
        """Makes the empty graph a forest of the greatest evidence."""
        trees = [1 << v for v in range(len(self.near))]
        for move in sorted(self._gaining("forest")):
            u, v = move.ends
            if trees[u] != trees[v]:
                self._switch(u, v)
                joined = trees[u] | trees[v]
                for w in members(joined):
                    trees[w] = joined

    def settle(self) -> None:
        """Makes moves until none gains.

        A round queues the moves that gain, greatest first, and adds those that a move changes. A
        move that was barred may be allowed later, so the last round is one without any.
        """
        while list(progress(self._round(), "moves")):
            continue

    def _round(self) -> Iterator[Move]:
        queue = [move for move in self._gaining("pairs") if self._stays_chordal(*move.ends)]
        heapq.heapify(queue)
        while queue:
            move = heapq.heappop(queue)
            u, v = move.ends
            if move is self._move(u, v) and self._stays_chordal(u, v):
                self._switch(u, v)
                yield move
                for end, other in (u, v), (v, u):
                    for w in members(self.near[other] & ~(1 << end)):
                        if changed := self._move(min(end, w), max(end, w)):
                            heapq.heappush(queue, changed)

    def _gaining(self, title: str) -> list[Move]:
        width = len(self.near)
        pairs = progress(combinations(range(width), 2), title, width * (width - 1) // 2)
        return [move for u, v in pairs if (move := self._move(u, v))]

    def _move(self, u: int, v: int) -> Move | None:
        """The change of the edge uv, if it gains. It is one object until its factor changes."""
        common, is_edge = self.near[u] & self.near[v], self.near[u] >> v & 1
        known = self._known.get((u, v))
        if known is None or known[0] != 2 * common + is_edge:
            joined, apart = (common | 1 << u | 1 << v, common), (common | 1 << u, common | 1 << v)
            above, below = (apart, joined) if is_edge else (joined, apart)
            rough = self._scores.rough
            log = sum(map(rough, above)) - sum(map(rough, below))
            move = Move(self._scores, (u, v), above, below, log)
            known = self._known[u, v] = 2 * common + is_edge, move if move.gains() else None
        return known[1]

    def _stays_chordal(self, u: int, v: int) -> bool:
        near = self.near
        common = near[u] & near[v]
        if near[u] >> v & 1:
            return all(common & ~near[w] == 1 << w for w in members(common))
        seen, frontier = common | 1 << u, 1 << u
        while frontier and not frontier >> v & 1:
            frontier = reduce(or_, (near[w] for w in members(frontier))) & ~seen
            seen |= frontier
        return not frontier

    def _switch(self, u: int, v: int) -> None:
        self.near[u] ^= 1 << v
        self.near[v] ^= 1 << u
