"""Stages found by greedy merging, among the contexts of each variable in turn.

The prior spreads its total evenly over the cells, so that each edge of one variable has the same
weight a. With (x)_n = x (x + 1) … (x + n − 1), a stage of k contexts whose r edges have the counts
n_1, …, n_r has the evidence ∏_j (ka)_{n_j} / (rka)_{Σ n_j}. The Bayes factor of merging two stages
is the evidence of their union over the product of theirs.

Logarithms in floats order the factors that are apart, and exact numbers order the rest.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import add
from typing import NamedTuple

import attrs
from toolz import partition

from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.probability import Vector, nonnegative, require_observations, require_rational
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.scalars.powers import Powers
from fiberprod.sets import Grid, named, subgrid
from fiberprod.staged.shape import Path, check_size
from fiberprod.text import brief, count, number

MAX_WORK = 50_000_000  # A variable's levels, times the square of the number of its contexts.
MAX_TOTAL = 10**15  # Of the counts, and of the prior, whose total is also at least its inverse.


class Stage(NamedTuple):
    """All that the evidence of a stage depends on."""

    contexts: int
    counts: tuple[int, ...]


Pair = tuple[Stage, ...]
"""Two stages to merge. The empty tuple merges nothing, so its factor is 1."""


def learned_stages(counts: Vector, alpha: object) -> list[list[Path]]:
    """The stages that `StagedTree.learn` describes."""
    from tqdm import tqdm

    counts, total = nonnegative(counts), rational(alpha)
    require_rational(counts, "The counts")
    require_observations(counts)
    _check_sizes(grid := named(counts.carrier))
    _check_numbers(counts, total)
    stages = []
    for depth, name in enumerate(grid.variables):
        table = counts.marginal(*grid.variables[: depth + 1])
        contexts = list(subgrid(grid, grid.variables[:depth]))
        rows = list(partition(grid.levels(name).size, map(int, map(rational, table.values()))))
        # A step opens a context or a merged stage, so there are under twice as many as contexts.
        with tqdm(desc=name, total=2 * len(rows), delay=1, disable=None, leave=False) as bar:
            groups = _merged(rows, total / table.carrier.size, bar.update)
        stages += [[contexts[n] for n in group] for group in groups]
    return stages


def _check_sizes(grid: Grid) -> None:
    contexts = 1
    for name in grid.variables:
        levels = grid.levels(name).size
        if levels * contexts**2 > MAX_WORK:
            raise TooLargeError(
                f"{brief(name)} has {count(contexts)} contexts, but with {count(levels)} levels "
                f"the limit for learning is {count(math.isqrt(MAX_WORK // levels))}; take a "
                "marginal, or merge levels with `recode`."
            )
        contexts *= levels
    check_size(grid.size, grid.size * len(grid.variables))


def _check_numbers(counts: Vector, alpha: mpq) -> None:
    if alpha <= 0:
        raise InputValueError(f"The prior's total must be positive, not {number(alpha)}; try 1.")
    if max(rational(counts.total), alpha, 1 / alpha) > MAX_TOTAL:
        raise TooLargeError(
            "Learning takes up to 10^15 observations and an `alpha` from 10^-15 to 10^15, not "
            f"{number(counts.total)} and {number(alpha)}; rescale them."
        )
    for cell, value in counts.nonzero():
        if rational(value).denominator != 1:
            raise InputValueError(
                f"Learning needs whole counts, but {brief(cell)} has {number(value)}; give the "
                "unweighted counts, or round them."
            )


def log_gamma_error(low: float, high: float) -> float:
    """A bound on the error of `math.lgamma` for low ≤ x ≤ high, with x itself rounded thrice.

    CPython adds the logarithm of a Lanczos sum, a constant and (x − ½)(log(x + 5.52) − 1). Each is
    below s = (x + 8)(|log x| + 8), and under 60 roundings of 2^−53 go into them. Rounding x adds
    3 · 2^−53 · x |ψ(x)|, where x |ψ(x)| < s. This is twice the sum of all that.
    """
    return 2**-46 * (high + 8) * (max(-math.log(low), math.log(high)) + 8)


def _union(first: Stage, second: Stage) -> Stage:
    return Stage(first.contexts + second.contexts, tuple(map(add, first.counts, second.counts)))


class _Factors:
    """The Bayes factors among one variable's stages, for a prior of `weight` on each edge."""

    def __init__(self, rows: list[tuple[int, ...]], weight: mpq) -> None:
        self.weight, self.rounded, levels = weight, float(weight), len(rows[0])
        highest = self.rounded * levels * len(rows) + sum(map(sum, rows))
        # Two factors have three stages each, and a stage has 2 (levels + 1) gammas.
        self.slack = 12 * (levels + 1) * log_gamma_error(self.rounded, highest)
        self.exceeds = lru_cache(2**16)(self._exceeds)

    def log_evidence(self, stage: Stage) -> float:
        edge = self.rounded * stage.contexts
        floret, log_gamma = edge * len(stage.counts), math.lgamma
        terms = [log_gamma(edge + n) for n in stage.counts]
        terms += -len(terms) * log_gamma(edge), log_gamma(floret)
        return math.fsum(terms) - log_gamma(floret + sum(stage.counts))

    def is_better(self, offer: _Offer, other: _Offer) -> bool:
        if abs(offer.log - other.log) > self.slack:
            return offer.log > other.log
        return offer.pair != other.pair and self.exceeds(offer.pair, other.pair)

    def _exceeds(self, pair: Pair, other: Pair) -> bool:
        ratio = Powers.of_rising([*self._risings(pair, 1), *self._risings(other, -1)])
        return ratio.sign() > 0

    def _risings(self, pair: Pair, sign: int) -> Iterator[tuple[mpq, mpq, int]]:
        """The factor of a pair to the power `sign`, as the triples of `Powers.of_rising`."""
        signed = [(_union(*pair), sign), *((stage, -sign) for stage in pair)] if pair else []
        for (contexts, counts), exponent in signed:
            yield from ((self.weight * contexts, mpq(n), exponent) for n in counts)
            yield self.weight * contexts * len(counts), mpq(sum(counts)), -exponent


@attrs.frozen(eq=False)
class _Offer:
    """A merge of the stages at some `places`. The better of two is less, as a heap needs."""

    factors: _Factors
    log: float = 0.0
    pair: Pair = ()
    places: tuple[int, ...] = ()

    def __lt__(self, other: _Offer) -> bool:
        return self.factors.is_better(self, other)


def _merged(
    rows: list[tuple[int, ...]], weight: mpq, advance: Callable[[], object]
) -> list[list[int]]:
    """The positions of the rows of counts, grouped into stages.

    Each stage offers its best merge with an older one. An offer whose partner is gone still bounds
    those that are left, so it is renewed only when it leads the heap (Müllner, arXiv:1109.2378).
    """
    factors = _Factors(rows, weight)
    stages: dict[int, Stage] = {}
    members: list[list[int]] = []
    logs: list[float] = []
    heap: list[_Offer] = []

    def make_offer(place: int) -> None:
        stage, best = stages[place], _Offer(factors)
        # Of equal stages, only the latest is tried.
        for other, older in {x: n for n, x in stages.items() if n < place}.items():
            log = factors.log_evidence(_union(stage, other)) - logs[place] - logs[older]
            if log >= best.log - factors.slack:
                best = min(best, _Offer(factors, log, (stage, other), (place, older)))
        if best.pair:
            heapq.heappush(heap, best)

    def open_stage(stage: Stage, positions: list[int]) -> None:
        stages[place := len(members)] = stage
        members.append(positions)
        logs.append(factors.log_evidence(stage))
        make_offer(place)
        advance()

    for position, row in enumerate(rows):
        open_stage(Stage(1, row), [position])
    while heap:
        newer, older = heapq.heappop(heap).places
        if newer in stages and older in stages:
            union = _union(stages.pop(newer), stages.pop(older))
            open_stage(union, members[older] + members[newer])
        elif newer in stages:
            make_offer(newer)
    return [members[place] for place in stages]
