"""How the terms of a sum are put together. Every plan runs in any of these semirings."""

from collections.abc import Callable
from typing import NamedTuple

from fiberprod.scalars.arrays import Scalars, indicator
from fiberprod.scalars.integers import Array


class Semiring(NamedTuple):
    """It adds as numbers do, or takes the `greatest`; `simplify` then rewrites each result."""

    greatest: bool = False
    simplify: Callable[[Scalars], Scalars] | None = None

    def add_by(self, weights: Scalars, keys: Array, size: int) -> Scalars:
        return weights.max_by(keys, size) if self.greatest else weights.sum_by(keys, size)


SUM = Semiring()
MAX = Semiring(greatest=True)
BOOLEAN = Semiring(simplify=indicator)
"""On tables of zeros and ones, a sum is 1 if any term is."""
