"""Samples: independent draws from a distribution, kept as codes until they are read."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from typing import Any, overload

import attrs
import numpy as np

from fiberprod.engine import Product, Rows, Table, draw, listing_limit
from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.frames import Backend
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import ones
from fiberprod.scalars.gate import natural
from fiberprod.scalars.integers import Array
from fiberprod.sets import FinSet, Label, codes
from fiberprod.text import brief, count, listing, pretty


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
        table = Table.grouped(self._rows, ones(len(self)))
        return Vector._of(self.carrier, Product.of(codes.cells(self.carrier), table))

    def to_frame(self, backend: Backend = "pandas") -> Any:
        """A "pandas", "polars" or "pyarrow" frame with a row for each draw.

        >>> fp.Dist([1, 0], on=fp.Grid({"x": "ab"})).sample(2).to_frame()
           x
        0  a
        1  a
        """
        from fiberprod.frames.tidy import tidy

        return tidy(self.carrier, self._rows, {}, backend)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Label]:
        return iter(codes.decode_all(self.carrier, self._rows))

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
            return codes.decode(
                self.carrier, [column.item(chosen) for column in self._rows.columns]
            )
        step = chosen.step if len(chosen) > 1 else 1  # An unused step may be too large for numpy.
        return Sample(self.carrier, self._rows.take(chosen.start + step * np.arange(len(chosen))))

    # Python compares nested labels by recursion, so these go by codes.

    def __contains__(self, label: object) -> bool:
        return bool(self._equal_to(label).any())

    def count(self, value: Label) -> int:
        """How often a label was drawn."""
        return int(self._equal_to(value).sum())

    def index(self, value: Label, start: int = 0, stop: int = sys.maxsize) -> int:
        """The position of the first draw of a label, between `start` and `stop`."""
        if not (found := self._equal_to(value)[start:stop]).any():
            raise InputValueError(f"{brief(value)} was not drawn; check with `in` first.")
        return range(len(self))[start:stop][found.argmax()]

    def _equal_to(self, label: object) -> Array:
        if label not in self.carrier:
            return np.zeros(len(self), bool)
        return np.equal(self._rows.keys, codes.encode_all(self.carrier, [label]).keys)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sample):
            return NotImplemented
        rule = codes.translation(other.carrier, self.carrier)
        return rule is not None and np.array_equal(self._rows.keys, rule.images(other._rows).keys)

    def __hash__(self) -> int:
        signatures = Product(codes.cells(self.carrier), codes.signatures(self.carrier))
        return hash((len(self), *signatures.entries(self[:64]._rows)))

    def __repr__(self) -> str:
        return f"<Sample of {count(len(self))}: {listing(map(brief, self[:6]))}>"

    _repr_pretty_ = pretty


def generator(seed: int | np.random.Generator | None) -> np.random.Generator:
    """The source of randomness that a user's `seed` stands for."""
    if not (seed is None or isinstance(seed, np.random.Generator)):
        seed = natural(seed, "A seed that is not a numpy Generator")
    return np.random.default_rng(seed)


def sample(
    carrier: FinSet, masses: Product, n: int, seed: int | np.random.Generator | None
) -> Sample:
    n = natural(n, "The size of a sample")
    rng = generator(seed)
    if n > (limit := listing_limit(masses.cells.width)):
        raise TooLargeError(
            f"A sample of {count(n)} is past the limit of {count(limit)} for this carrier; "
            "draw it in batches from one numpy Generator."
        )
    return Sample(carrier, draw(masses, n, rng))
