"""Samples: independent draws from a distribution, kept as codes until they are read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import attrs
import numpy as np

from fiberprod.engine.drawing import draw
from fiberprod.engine.rows import Rows, listing_limit
from fiberprod.engine.tree import Tree
from fiberprod.errors import TooLargeError
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import ones
from fiberprod.scalars.gate import natural
from fiberprod.sets.finset import FinSet
from fiberprod.sets.labels import Label
from fiberprod.text import brief, count, listing, pretty

if TYPE_CHECKING:
    from fiberprod.probability.dist import Dist


@attrs.frozen(eq=False, repr=False)
class Sample(Sequence[Any]):
    """The labels that `Dist.sample` drew, in order.

    >>> fp.Dist({"a": 1, "b": 0}).sample(3)
    <Sample of 3: 'a', 'a', 'a'>
    """

    carrier: FinSet
    _rows: Rows

    def counts(self) -> Vector:
        """How often each label of the carrier was drawn.

        >>> fp.Dist({"a": 1, "b": 0}).sample(3).counts()
        Vector({'a': 3, 'b': 0})
        """
        return Vector._of(self.carrier, Tree.grouped(self._rows, ones(len(self))))

    def to_frame(self, backend: str = "pandas") -> Any:
        """A "pandas", "polars" or "pyarrow" frame with a row for each draw.

        >>> fp.Dist([1, 0], on=fp.Grid({"x": "ab"})).sample(2).to_frame()
           x
        0  a
        1  a
        """
        from fiberprod.probability.frames import tidy

        return tidy(self.carrier, self._rows, {}, backend)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.carrier._labels(self._rows))

    @overload
    def __getitem__(self, index: int) -> Label: ...
    @overload
    def __getitem__(self, index: slice) -> Sample: ...
    def __getitem__(self, index: int | slice) -> Label:
        try:
            chosen = range(len(self))[index]
        except IndexError:
            raise IndexError(f"A sample of {len(self)} has no draw {brief(index)}.") from None
        if isinstance(chosen, int):
            return self.carrier._label([codes.item(chosen) for codes in self._rows.columns])
        step = chosen.step if len(chosen) > 1 else 1  # An unused step may be too large for numpy.
        return Sample(self.carrier, self._rows.take(chosen.start + step * np.arange(len(chosen))))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sample):
            return NotImplemented
        return self.carrier == other.carrier and list(self) == list(other)

    def __hash__(self) -> int:
        return hash((len(self), *self[:16]))

    def __repr__(self) -> str:
        return f"<Sample of {count(len(self))}: {listing(map(brief, self[:6]))}>"

    _repr_pretty_ = pretty


def sample(dist: Dist, n: int, seed: int | np.random.Generator | None) -> Sample:
    n = natural(n, "The size of a sample")
    if not (seed is None or isinstance(seed, np.random.Generator)):
        seed = natural(seed, "A seed that is not a numpy Generator")
    if n > (limit := listing_limit(dist.carrier._width)):
        raise TooLargeError(
            f"A sample of {count(n)} is past the limit of {count(limit)} for this carrier; "
            "draw it in batches from one numpy Generator."
        )
    return Sample(dist.carrier, draw(dist._tree, n, np.random.default_rng(seed)))
