"""The one local score of every search.

Under the even hyper-Dirichlet prior, let h(A) be the evidence of the saturated model for the table
on the variables A. With k cells, the prior total α, and rise(a, n) = a (a + 1) … (a + n − 1),

    h(A) = ∏_x rise(α / k, n_A(x)) / rise(α, N).

A model's evidence is ∏ h(C) / ∏ h(S) over its cliques and separators. A set of variables is a
*mask*, which has the bit n for the grid's n-th variable.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache

from fiberprod.decomposable.occupied import Occupied, combined
from fiberprod.probability import Vector
from fiberprod.rationals import mpq
from fiberprod.scalars.factorials import log_rising, log_rising_error
from fiberprod.scalars.powers import Powers


class Scores:
    """h for one table of whole counts. Each set is counted when it is first needed.

    `exact(mask)` is h. `rough(mask)` is the logarithm of its numerator, to within `error`.
    """

    def __init__(self, counts: Vector, alpha: mpq) -> None:
        table, self._alpha, self._total = Occupied.of(counts), alpha, int(counts.total)
        self.names, self._levels = tuple(table.levels), tuple(table.levels.values())
        self._counts = table.counts
        self.error = log_rising_error(alpha, counts.carrier.size, self._total, len(table.counts))
        self.exact, self.rough = cache(self._exact), cache(self._rough)
        self._product, self._log_rising = cache(self._product_of), cache(self._log_rising_of)
        self._sign = cache(lambda above, below: Powers.of_all(above, below).sign())

    def named(self, mask: int) -> tuple[str, ...]:
        return tuple(self.names[n] for n in members(mask))

    def product(self, above: Iterable[int], below: Iterable[int]) -> Powers:
        """∏ h(A) / ∏ h(B)."""
        return Powers.of_all(map(self.exact, above), map(self.exact, below))

    def sign(self, above: Iterable[int], below: Iterable[int]) -> int:
        """The sign of that product's logarithm, exactly. Ties recur, so answers are kept."""
        return self._sign(tuple(map(self.exact, above)), tuple(map(self.exact, below)))

    def _exact(self, mask: int) -> Powers:
        """Sets with the same counts and size share one object."""
        size, counts = self._counted(mask)
        return self._product(size, frozenset(Counter(counts).items()))

    def _product_of(self, size: int, counts: frozenset[tuple[int, int]]) -> Powers:
        cells = [(self._alpha / size, n, times) for n, times in counts]
        return Powers.of_rising([*cells, (self._alpha, self._total, -1)])

    def _rough(self, mask: int) -> float:
        if math.isinf(self.error):
            return 0.0
        size, counts = self._counted(mask)
        return math.fsum(map(self._log_rising(size), counts))

    def _log_rising_of(self, size: int) -> Callable[[int], float]:
        return cache(log_rising(self._alpha / size))

    def _counted(self, mask: int) -> tuple[int, list[int]]:
        """The number of cells, and the positive counts."""
        levels = [self._levels[n] for n in members(mask)]
        counts = combined(levels, len(self._counts)).sums(self._counts)
        return math.prod([coding.size for coding in levels]), counts[counts.nonzero()].tolist()


def members(mask: int) -> Iterator[int]:
    """The positions of the bits that are set, in order."""
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
