"""Every decomposable model of a small table, in the order of its evidence.

Under the even hyper-Dirichlet prior, let h(A) be the evidence of the saturated model for the table
on A. A graph is chordal exactly if its vertices can be removed one by one, each when its remaining
neighbours P are all adjacent, and then its evidence is ∏_v h(P ∪ {v}) / h(P).

Logarithms with a proven error order the graphs that are apart, and exact numbers order the rest.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, pairwise
from operator import mul
from typing import Any, TypeAlias, overload

import attrs
import numpy as np

from fiberprod.decomposable.counts import (
    check_grid,
    check_whole,
    multiplicities,
    read_counts,
    read_total,
)
from fiberprod.decomposable.graph import Graph
from fiberprod.decomposable.model import DecomposableModel
from fiberprod.errors import FiberprodError, InputTypeError, TooLargeError
from fiberprod.probability import Vector
from fiberprod.probability.display import as_text
from fiberprod.rationals import mpq
from fiberprod.scalars.folds import in_pairs
from fiberprod.scalars.integers import Array, objects
from fiberprod.scalars.logarithms import rough_log
from fiberprod.scalars.powers import Powers
from fiberprod.sets import named
from fiberprod.text import as_html, brief, clip, count, pretty

MAX_VARIABLES = 7  # They have 617,675 chordal graphs, and eight have 30,888,596.

_PLACES = 128  # Scores are logarithms in units of 2^−_PLACES.
_BATCH = 2**16
_SHOWN = 5

Entry: TypeAlias = tuple[DecomposableModel, mpq]


class RankError(FiberprodError, IndexError):
    """A rank is past the end of a ranking."""


def search(counts: Vector, alpha: Any = 1) -> Ranking:
    """All decomposable models, best first, under the even hyper-Dirichlet prior of total `alpha`.

    A search that takes more than a second shows a progress bar on a terminal.

    >>> search(fp.Vector([3, 0, 0, 3], on=fp.Grid({"x": "ab", "y": [0, 1]})))[0]
    (DecomposableModel([('x', 'y')]), mpq(45,65536))
    """
    return Ranking(counts, alpha)


@attrs.frozen(init=False, repr=False)
class Ranking(Sequence[Entry]):
    """The pairs (model, evidence) that `search` finds. Of two that tie, fewer edges come first.

    A pair is built when it is read. `model` and `log_evidence` never need the exact evidence.

    >>> ranking = Ranking(fp.Vector([1, 1, 1, 1], on=fp.Grid({"x": "ab", "y": [0, 1]})), 1)
    >>> len(ranking), ranking.model(0), round(ranking.log_evidence(0), 3)
    (2, DecomposableModel([('x',), ('y',)]), -7.507)
    """

    counts: Vector
    alpha: mpq
    # For each graph, the sets P ∪ {v} and the sets P, as masks of bits.
    _graphs: Array = attrs.field(eq=False)

    def __init__(self, counts: Vector, alpha: Any = 1) -> None:
        counts = read_counts(counts)
        check_grid(grid := named(counts.carrier))
        if (width := len(grid.variables)) > MAX_VARIABLES:
            raise TooLargeError(
                f"The search is exhaustive, and {count(width)} variables are past its limit of "
                f"{MAX_VARIABLES}; take a marginal, or compare chosen models by `bayes_factor`."
            )
        check_whole(counts, "round the weighted counts")
        object.__setattr__(self, "counts", counts)
        object.__setattr__(self, "alpha", read_total(alpha))
        self.__attrs_init__(self.counts, self.alpha, self._ranked(width))

    def __len__(self) -> int:
        return len(self._graphs)

    @overload
    def __getitem__(self, rank: int) -> Entry: ...

    @overload
    def __getitem__(self, rank: slice) -> list[Entry]: ...

    def __getitem__(self, rank: int | slice) -> Entry | list[Entry]:
        if isinstance(rank, slice):
            return [self[n] for n in self._ranks(rank)]
        return self.model(rank), in_pairs(mul, list(map(self._factor, *self._graph(rank))), mpq(1))

    def model(self, rank: int) -> DecomposableModel:
        """The model of one rank, where the best has rank 0."""
        sets = map(self._names, self._graph(rank)[0])
        singles = [(name,) for name in self._variables]
        return DecomposableModel(Graph([*singles, *sets]).cliques())

    def log_evidence(self, rank: int) -> float:
        """The logarithm of the evidence of one rank."""
        sides = ([self._saturated[mask] for mask in side] for side in self._graph(rank))
        return Powers.of_all(*sides).log()

    def __reduce__(self) -> tuple[object, ...]:
        return Ranking, (self.counts, self.alpha)

    def __repr__(self) -> str:
        return f"<Ranking of {count(len(self))} models, led by {self.model(0)!r}>"

    _repr_pretty_ = pretty

    def __contains__(self, entry: object) -> bool:
        if not isinstance(entry, tuple):
            raise InputTypeError(f"A ranking holds pairs (model, evidence), not {brief(entry)}.")
        return any(entry == own for own in self)

    def __str__(self) -> str:
        return as_text(*self._table())

    def _repr_html_(self) -> str:
        return as_html(*self._table())

    def _table(self) -> tuple[list[list[str]], str]:
        rows = [
            [str(rank), f"{self.log_evidence(rank):.2f}", clip(str(self.model(rank).cliques), 200)]
            for rank in range(min(len(self), _SHOWN))
        ]
        remark = f"{count(len(self))} models, {_SHOWN} shown" if len(self) > _SHOWN else ""
        return [["rank", "log evidence", "cliques"], *rows], remark

    @cached_property
    def _saturated(self) -> list[Powers]:
        """h(A) for each mask. Sets with the same counts and size share one object."""
        total = self.counts.total

        @cache
        def h(size: int, counts: frozenset[tuple[mpq, int]]) -> Powers:
            cells = [(self.alpha / size, n, times) for n, times in counts]
            return Powers.of_rising([*cells, (self.alpha, total, -1)])

        masks = range(2 ** len(self._variables))
        tables = (self.counts.marginal(*self._names(mask)) for mask in masks)
        return [h(table.carrier.size, frozenset(multiplicities(table))) for table in tables]

    @cached_property
    def _factor(self) -> Callable[[int, int], mpq]:
        """h(P ∪ {v}) / h(P), which many models share."""
        h = self._saturated
        return cache(lambda a, b: (h[a] / h[b]).exact("use `model` and `log_evidence`"))

    @property
    def _variables(self) -> tuple[str, ...]:
        return named(self.counts.carrier).variables

    def _names(self, mask: int) -> tuple[str, ...]:
        return tuple(name for n, name in enumerate(self._variables) if mask >> n & 1)

    def _graph(self, rank: int) -> list[list[int]]:
        if isinstance(rank, bool | slice):
            raise InputTypeError(f"Give a rank as an int, not {brief(rank)}.")
        return list(self._graphs[self._ranks(rank)].tolist())

    def _ranks(self, chosen: Any) -> Any:
        try:
            return range(len(self))[chosen]
        except (TypeError, ValueError):
            raise InputTypeError(f"Give a rank as an int, not {brief(chosen)}.") from None
        except IndexError:
            raise RankError(f"There is no rank {brief(chosen)} among {len(self):,}.") from None

    def _ranked(self, width: int) -> Array:
        from tqdm import tqdm

        rough = (rough_log(h.powers, h.gammas, _PLACES) for h in self._saturated)
        logs = objects([int(mpq(log) * 2**_PLACES) for log in rough])
        candidates = 2 ** (width * (width - 1) // 2)
        starts = tqdm(range(0, candidates, _BATCH), "search", delay=1, disable=None, leave=False)
        batches = []
        for start in starts:
            graphs = chordal_graphs(width, np.arange(start, min(start + _BATCH, candidates)))
            batches.append((graphs, (logs[graphs[:, 1]] - logs[graphs[:, 0]]).sum(axis=1)))
        graphs, losses = map(np.concatenate, zip(*batches, strict=True))
        edges = np.bitwise_count(graphs[:, 1]).sum(axis=1).tolist()
        order = sorted(range(len(graphs)), key=losses.tolist().__getitem__)
        # Each of the 2 · width logarithms in a score is off by less than 2 units.
        breaks = np.flatnonzero(np.diff(losses[order]) > 8 * width) + 1
        for start, end in pairwise([0, *breaks.tolist(), len(order)]):
            if end - start > 1:
                close = sorted(order[start:end], key=lambda n: (edges[n], n))
                keys = zip(self._shortfalls(graphs[close]), range(len(close)), strict=True)
                order[start:end] = [close[place] for _, place in sorted(keys)]
        return graphs[order]

    def _shortfalls(self, graphs: Array) -> Iterator[mpq]:
        """The evidence of the first graph over that of each: what they share is never computed."""

        @cache
        def ratio(above: tuple[Powers, ...], below: tuple[Powers, ...]) -> mpq:
            return mpq(Powers.of_all(above, below).exact("two models are too close to order"))

        first = graphs[0].tolist()
        for own in graphs.tolist():
            above, below = (
                Counter(map(self._saturated.__getitem__, masks))
                for masks in (first[0] + own[1], first[1] + own[0])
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
