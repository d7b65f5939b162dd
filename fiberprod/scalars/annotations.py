"""The types of the numbers that users give and read."""

from decimal import Decimal
from typing import Any, Protocol, TypeAlias

from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import RationalFunction


class Ratio(Protocol):
    """An integer or a fraction of any library. A float has no numerator."""

    @property
    def numerator(self) -> Any: ...

    @property
    def denominator(self) -> Any: ...


Exact: TypeAlias = Ratio | str | Decimal | RationalFunction
"""A number that users give."""
Entry: TypeAlias = mpq | RationalFunction
"""A number that users read. Which of the two it is depends on the data."""
