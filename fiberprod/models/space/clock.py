"""The time that one question about a parameter space may take."""

import math
import numbers
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from fiberprod.errors import InputTypeError, InputValueError, UndecidedError
from fiberprod.text import brief

DEFAULT_SECONDS = 20.0

_LIMIT = ContextVar("limit", default=DEFAULT_SECONDS)
_DEADLINE = ContextVar("deadline", default=math.inf)


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Gives each question about a space this long, after which it raises `UndecidedError`.

    >>> (t,) = fp.parameters("t")
    >>> with fp.time_limit(60):
    ...     fp.Space([t >= 1]).implies(t**2 >= t)
    True
    """
    if isinstance(seconds, bool) or not isinstance(seconds, numbers.Real):
        raise InputTypeError(f"A time limit must be a number of seconds, not {brief(seconds)}.")
    if not seconds >= 0:
        raise InputValueError(f"A time limit must be at least 0 seconds, not {brief(seconds)}.")
    token = _LIMIT.set(float(min(seconds, 10**6)))
    try:
        yield
    finally:
        _LIMIT.reset(token)


@contextmanager
def question() -> Iterator[None]:
    """Starts the clock, unless it runs already."""
    token = _DEADLINE.set(min(_DEADLINE.get(), time.monotonic() + _LIMIT.get()))
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def out_of_time() -> UndecidedError:
    return UndecidedError(
        f"A question about a parameter space was not decided in {_LIMIT.get():g} s; allow more "
        "with `time_limit(seconds)`, or substitute numbers for some parameters."
    )


def tick() -> float:
    """The seconds that are left, if any are."""
    left = _DEADLINE.get() - time.monotonic()
    if left <= 0:
        raise out_of_time()
    return left
