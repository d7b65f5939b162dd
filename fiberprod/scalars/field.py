"""Fields beyond the rationals.

Definition 2 allows entries in any field K. An entry is an `mpq` or a `FieldElement`, and the
formulas of the library use nothing of it but what is declared here.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self, TypeAlias

from fiberprod.rationals import mpq

Scalar: TypeAlias = Any
"""An `mpq` or any `FieldElement`, in code that works over every field."""


class FieldElement(ABC):
    """An element of a field that contains the rationals.

    It has `+ - * /` with its own kind and with exact numbers, on either side. It is false exactly
    when it is zero; in a proof, `oracle` says whether it is. One that is rational equals that
    `mpq` and has its hash.
    """

    __slots__ = ()

    @classmethod
    @abstractmethod
    def of(cls, value: Self | mpq) -> Self:
        """The value as an element of this field."""

    @classmethod
    @abstractmethod
    def sum(cls, terms: Sequence[Self | mpq]) -> Self:
        """The sum of all terms, which a field may find faster than by adding them one by one."""

    def is_identically_zero(self) -> bool:
        """Whether it is zero whatever its indeterminates stand for. This never asks an oracle.

        It suits storage, where keeping an entry that turns out to be zero does no harm. @private
        """
        return not self

    @abstractmethod
    def is_nonnegative(self) -> bool:
        """Whether the element is evidently at least 0, reading any parameter as positive."""

    @abstractmethod
    def specimen(self) -> Scalar:
        """The image under a fixed homomorphism into a field where long sums stay small."""
