"""Who answers when code branches on an indeterminate.

On its own, a rational function is formal: it is zero, or equal to another, only identically. In a
proof an indeterminate stands for an unknown number instead, so a test of it has no single answer.
While an `Oracle` is consulted, `==`, truth, order and division ask it, and it picks one answer that
some numbers give. What it cannot answer, such as a hash, it refuses.

Code whose result is the same number whichever way a test goes need not ask. It calls
`FieldElement.is_identically_zero`, or works within `formally()`.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from fiberprod.scalars.field import Scalar


class Oracle(ABC):
    """Answers tests of scalars as the numbers that their indeterminates stand for would."""

    @abstractmethod
    def concerns(self, value: Any) -> bool:
        """Whether a rational function depends on the oracle's indeterminates."""

    @abstractmethod
    def are_equal(self, pairs: Iterable[tuple[Scalar, Scalar]]) -> bool:
        """Whether both sides of every pair are equal. This is one question."""

    @abstractmethod
    def is_nonzero(self, value: Any) -> bool:
        """Whether a rational function is not zero."""

    @abstractmethod
    def holds(self, constraint: Any) -> bool:
        """Whether a constraint holds, whatever the values of any other parameters in it."""

    @abstractmethod
    def has_sign(self, value: Any, relation: str) -> bool:
        """Whether `value relation 0`, for a rational function that concerns the oracle."""

    @abstractmethod
    def refuse(self, use: str) -> None:
        """Ends the run, since it makes a use of an indeterminate that no answer covers."""


_ORACLE: ContextVar[Oracle | None] = ContextVar("oracle")
# A new thread has no context, but its tests must not go unseen.
_EVERYWHERE: list[Oracle] = []


def current() -> Oracle | None:
    """The oracle that is being consulted, if any is."""
    latest = _EVERYWHERE[-1:]
    return _ORACLE.get(latest[0]) if latest else None


@contextmanager
def consulting(oracle: Oracle) -> Iterator[None]:
    """Within this, tests of indeterminates go to the oracle."""
    if outer := _ORACLE.get(None):
        outer.refuse("runs another proof")
    token = _ORACLE.set(oracle)
    _EVERYWHERE.append(oracle)
    try:
        yield
    finally:
        _EVERYWHERE.remove(oracle)
        _ORACLE.reset(token)


class formally:
    """Within this, no oracle is asked: equal means identical, and indeterminates have hashes."""

    def __enter__(self) -> None:
        self._token = _ORACLE.set(None)

    def __exit__(self, *error: object) -> None:
        _ORACLE.reset(self._token)


def all_equal(first: np.ndarray[Any, Any], second: np.ndarray[Any, Any]) -> bool:
    """Whether two arrays of scalars are equal. An oracle is asked once, not for each entry."""
    if first.dtype == object and (oracle := current()):
        return oracle.are_equal(np.broadcast(first, second))
    return not np.count_nonzero(np.not_equal(first, second))


def refuse(use: str, *values: Any) -> None:
    """Tells any oracle of a use of rational functions that cannot be split into cases."""
    if (oracle := current()) and any(map(oracle.concerns, values)):
        oracle.refuse(use)
