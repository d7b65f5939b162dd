"""Decomposable models of a table, in the order of their evidence under the even prior."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from operator import mul
from typing import Any, Literal, TypeAlias, get_args, overload

import attrs
import numpy as np

from fiberprod.decomposable.climbing import Climb
from fiberprod.decomposable.counts import check_grid, check_whole, read_counts, read_total
from fiberprod.decomposable.exhaustive import ranked_graphs
from fiberprod.decomposable.graph import MAX_EDGES, Graph
from fiberprod.decomposable.model import DecomposableModel
from fiberprod.decomposable.scores import Scores, members
from fiberprod.errors import FiberprodError, InputTypeError, InputValueError, TooLargeError
from fiberprod.probability import Vector
from fiberprod.probability.display import as_text
from fiberprod.rationals import mpq
from fiberprod.scalars.folds import in_pairs
from fiberprod.scalars.integers import Array
from fiberprod.sets import named
from fiberprod.text import as_html, brief, clip, count, pretty

MAX_VARIABLES = 7  # They have 617,675 chordal graphs, and eight have 30,888,596.

_SHOWN = 5

Method: TypeAlias = Literal["exhaustive", "forest", "stepwise"]
Entry: TypeAlias = tuple[DecomposableModel, mpq]


class RankError(FiberprodError, IndexError):
    """A rank is past the end of a ranking."""


def search(counts: Vector, alpha: Any = 1, method: Method = "exhaustive") -> Ranking:
    """Decomposable models, best first, under the even hyper-Dirichlet prior of total `alpha`.

    "exhaustive" ranks them all, for up to seven variables. The other methods give one model:
    "forest" the best without a cycle, and "stepwise" one that is at least as good, and that
    adding or removing an edge cannot improve.

    A search that takes more than a second shows a progress bar on a terminal.

    >>> search(fp.Vector([3, 0, 0, 3], on=fp.Grid({"x": "ab", "y": [0, 1]})))[0]
    (DecomposableModel([('x', 'y')]), mpq(45,65536))
    """
    return Ranking(counts, alpha, method)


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
    method: Method
    _scores: Scores = attrs.field(eq=False)
    _graphs: Array = attrs.field(eq=False)  # For each, the sets above and below in its evidence.

    def __init__(self, counts: Vector, alpha: Any = 1, method: Method = "exhaustive") -> None:
        if not (isinstance(method, str) and method in get_args(Method)):
            raise InputValueError(
                f"The method must be one of {get_args(Method)}, not {brief(method)}."
            )
        counts, alpha = read_counts(counts), read_total(alpha)
        check_grid(grid := named(counts.carrier))
        _check_size(method, len(grid.variables))
        check_whole(counts, "round the weighted counts")
        scores = Scores(counts, alpha)
        graphs = ranked_graphs(scores) if method == "exhaustive" else _climbed(scores, method)
        self.__attrs_init__(counts, alpha, method, scores, graphs)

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
        sets = map(self._scores.named, self._graph(rank)[0])
        singles = [(name,) for name in self._scores.names]
        return DecomposableModel(Graph([*singles, *sets]).cliques())

    def log_evidence(self, rank: int) -> float:
        """The logarithm of the evidence of one rank."""
        return self._scores.product(*self._graph(rank)).log()

    def __reduce__(self) -> tuple[object, ...]:
        return Ranking, (self.counts, self.alpha, self.method)

    def __repr__(self) -> str:
        if self.method != "exhaustive":
            return f"<Ranking by {self.method} search: {self.model(0)!r}>"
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
    def _factor(self) -> Callable[[int, int], mpq]:
        """h(A) / h(B), which many models share."""
        h = self._scores.exact
        return cache(lambda a, b: (h(a) / h(b)).exact("use `model` and `log_evidence`"))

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


def _climbed(scores: Scores, method: Method) -> Array:
    """The cliques and the separators that a climb ends with, as a ranking's one entry."""
    climb = Climb(scores)
    climb.grow_forest()
    if method == "stepwise":
        climb.settle()
    near = climb.near
    edges = [scores.named(1 << u | 1 << v) for u in range(len(near)) for v in members(near[u])]
    model = DecomposableModel(Graph([*((name,) for name in scores.names), *edges]).cliques())
    masks = {name: 1 << n for n, name in enumerate(scores.names)}
    sides = model.cliques, model.separators
    return np.array([[[sum(masks[x] for x in names) for names in side] for side in sides]], object)


def _check_size(method: Method, width: int) -> None:
    if method == "exhaustive" and width > MAX_VARIABLES:
        raise TooLargeError(
            f"The search is exhaustive, and {count(width)} variables are past its limit of "
            f'{MAX_VARIABLES}; pass method="stepwise" or "forest", or take a marginal.'
        )
    if width * (width - 1) // 2 > MAX_EDGES:
        raise TooLargeError(
            f"The pairs of {count(width)} variables are past the limit of {count(MAX_EDGES)}; "
            "take a marginal."
        )
