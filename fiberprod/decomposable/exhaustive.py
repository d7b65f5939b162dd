"""Every chordal graph on a few variables, in the order of its evidence.

A graph is chordal exactly if its vertices can be removed one by one, each when its remaining
neighbours P are all adjacent, and then its evidence is ∏_v h(P ∪ {v}) / h(P).
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from fiberprod.decomposable.scores import Scores
from fiberprod.rationals import mpq
from fiberprod.scalars.integers import Array, objects
from fiberprod.scalars.logarithms import rough_log
from fiberprod.scalars.powers import Powers
from fiberprod.text import progress

_PLACES = 128  # Losses are logarithms in units of 2^−_PLACES.
_BATCH = 2**16


def ranked_graphs(scores: Scores) -> Array:
    """For each graph, best first, the sets P ∪ {v} and the sets P. Ties go to fewer edges."""
    width = len(scores.names)
    exact = map(scores.exact, range(2**width))
    logs = objects([int(mpq(rough_log(h.powers, h.gammas, _PLACES)) * 2**_PLACES) for h in exact])
    candidates = 2 ** (width * (width - 1) // 2)
    batches = []
    for start in progress(range(0, candidates, _BATCH), "search"):
        graphs = chordal_graphs(width, np.arange(start, min(start + _BATCH, candidates)))
        batches.append((graphs, (logs[graphs[:, 1]] - logs[graphs[:, 0]]).sum(axis=1)))
    graphs, losses = map(np.concatenate, zip(*batches, strict=True))
    edges = np.bitwise_count(graphs[:, 1]).sum(axis=1).tolist()
    order = sorted(range(len(graphs)), key=losses.tolist().__getitem__)
    # Each of the 2 · width logarithms in a loss is off by less than 2 units.
    breaks = np.flatnonzero(np.diff(losses[order]) > 8 * width) + 1
    for start, end in pairwise([0, *breaks.tolist(), len(order)]):
        if end - start > 1:
            close = sorted(order[start:end], key=lambda n: (edges[n], n))
            keys = zip(_shortfalls(scores, graphs[close]), range(len(close)), strict=True)
            order[start:end] = [close[place] for _, place in sorted(keys)]
    return graphs[order]


def _shortfalls(scores: Scores, graphs: Array) -> Iterator[mpq]:
    """The evidence of the first graph over that of each: what they share is never computed."""

    @cache
    def ratio(above: tuple[Powers, ...], below: tuple[Powers, ...]) -> mpq:
        return mpq(Powers.of_all(above, below).exact("two models are too close to order"))

    first = graphs[0].tolist()
    for own in graphs.tolist():
        above, below = (
            Counter(map(scores.exact, masks)) for masks in (first[0] + own[1], first[1] + own[0])
        )
        sides = above - below, below - above
        yield ratio(*(tuple(sorted(side.elements(), key=id)) for side in sides))


def chordal_graphs(width: int, codes: Array) -> Array:
    """The sets P ∪ {v} and P of each chordal graph among those whose edges are a code's bits."""
    near = np.zeros((width, len(codes)), np.uint8)
    for place, (u, v) in enumerate(combinations(range(width), 2)):
        present = (codes >> place & 1).astype(np.uint8)
        near[u] |= present << v
        near[v] |= present << u
    graphs = np.zeros((2, width, len(codes)), np.uint8)
    left = np.full(len(codes), 2**width - 1, np.uint8)
    # Going round `width` times reaches every vertex that can ever be removed.
    for v in [*range(width)] * width:
        others = near[v] & left
        is_free = (left >> v & 1).astype(bool)
        for u in range(width):
            is_free &= (others >> u & 1 == 0) | (others & ~near[u] == 1 << u)
        graphs[1, v] |= others * is_free
        left ^= is_free.astype(np.uint8) << v
    graphs[0] = graphs[1] | 1 << np.arange(width, dtype=np.uint8)[:, None]
    return graphs.transpose(2, 0, 1).compress(left == 0, axis=0)
