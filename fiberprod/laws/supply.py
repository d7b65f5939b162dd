"""What is behind a `Source`: choices become values, and each input is named and recorded."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial, wraps
from types import FrameType
from typing import Any, TypeVar, cast

from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.laws.choices import Choices
from fiberprod.laws.naming import frame_of
from fiberprod.laws.scope import Inputs, Scope
from fiberprod.probability import Dist
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.oracle import formally
from fiberprod.scalars.symbolic import BranchError
from fiberprod.sets import FinSet, Label, Surjection
from fiberprod.text import brief, listing

MAX_CELLS = 2_000

Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")


class Skipped(BaseException):
    """The law says nothing about this case. No `except Exception` in a law may swallow this."""


class MisuseError(InputValueError):
    """A law is not in the form that checkers need, which says nothing about its truth.

    >>> fp.laws.check(fp.laws.law(lambda some: True))
    Traceback (most recent call last):
    fiberprod.laws.supply.MisuseError: A law gives its two sides, but this one gave True; ...
    """


def skip_unless(condition: object) -> None:
    if not condition:
        raise Skipped


def request(names: str = "", kind: type = object) -> Callable[[Method], Method]:
    """Marks a method that laws call. Bad arguments are then a `MisuseError`, and refute nothing.

    With `names`, its result is an input of that `kind`: a witness lists it, a replay supplies it.
    """

    def decorate(make: Method) -> Method:
        @wraps(make)
        def method(source: "Supply", /, *args: Any, **options: Any) -> Any:
            given = [*args, *options.values()]
            if math.prod(x.size for x in given if isinstance(x, FinSet)) > MAX_CELLS:
                raise TooLargeError(f"An input has at most {MAX_CELLS:,} cells; use smaller sets.")
            value = partial(make, source, *args, **options)
            try:
                return source._record(names, kind, value) if names else value()
            except (MisuseError, BranchError):
                raise
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise MisuseError(
                    f"`some.{make.__name__}({listing(map(brief, given))})` has no value ({error}); "
                    "give the arguments that its signature names."
                ) from error

        return cast(Method, method)

    return decorate


class Supply:
    """The state of one case."""

    def __init__(
        self, choices: Choices, scope: Scope, inputs: Inputs, given: Iterable[Any] | None = None
    ) -> None:
        self._choices, self._scope, self._is_consistent = choices, scope, inputs == "consistent"
        self._given = None if given is None else list(given)
        self._used: Counter[str] = Counter()
        self._inputs: list[tuple[str, Any]] = []
        self._metacategories = self._fiber = 0
        self._has_zero = self._is_ragged = False
        self._kinds: set[str] = set()
        self._statement: object = None
        self._frame: FrameType | None = None  # Of the statement, whose variables name a witness.

    def _record(self, names: str, kind: type, make: Callable[[], T]) -> T:
        if self._given is None:
            value = make()
        elif len(self._inputs) < len(self._given):
            value = self._given[len(self._inputs)]
            if not isinstance(value, kind):
                raise MisuseError(
                    f"The law asks for a {kind.__name__} as input {len(self._inputs) + 1}, not "
                    f"{brief(value)}; give the inputs in its order."
                )
        else:
            raise MisuseError(
                f"The law asks for more than {len(self._given)} inputs; give all, in its order."
            )
        self._frame = self._frame or frame_of(self._statement)
        self._inputs.append((self._name(names), value))
        return value

    def _name(self, letters: str) -> str:
        lap, at = divmod(self._used[letters], len(letters))
        self._used[letters] += 1
        return letters[at] + "_" * lap

    def _labels(self, letters: str, size: int) -> tuple[str, ...]:
        letter = self._name(letters)
        return tuple([f"{letter}{n + 1}" for n in range(size)])

    def _base_labels(self, size: int) -> tuple[str, ...]:
        self._metacategories = max(self._metacategories, size)
        return self._labels("mno", size)

    def _base(self) -> FinSet:
        # Its size is counted by the surjections onto it.
        return shared_finset(self._base_labels(1 + self._choices.pick(self._scope.metacategories)))

    def _fiber_size(self) -> int:
        size = self._choices.fiber(self._scope.fiber)
        self._fiber = max(self._fiber, size)
        return size

    def _among(self, options: Iterable[T]) -> T:
        listed = list(options)
        skip_unless(listed)
        return listed[self._choices.pick(len(listed))]

    def _number(self) -> Scalar:
        self._kinds.add("signed")
        return self._choices.number()

    def _simplex(self, n: int, positive: bool) -> Sequence[Scalar]:
        masses = self._choices.simplex(n, positive) if n > 1 else [mpq(1)]
        self._note_zeros(masses)
        self._kinds.add("positive" if positive else "masses")
        return masses

    def _note_zeros(self, entries: Sequence[Scalar]) -> None:
        with formally():
            self._has_zero |= not all(entries)

    def _dist(self, on: FinSet, positive: bool) -> Dist:
        skip_unless(on.size)
        return shared_dist(self._simplex(on.size, positive), on)


# Neighbouring cases share most inputs, and with them what each has worked out about itself. Equal
# sets may differ in order, so a carrier counts by its identity.
shared_finset = lru_cache(maxsize=256)(FinSet)


@lru_cache(maxsize=256)
def shared_surjection(
    pairs: tuple[tuple[str, Label], ...], onto: FinSet, identity: int
) -> Surjection:
    return Surjection(dict(pairs), cod=onto)


def shared_dist(masses: Sequence[Scalar], on: FinSet) -> Dist:
    with suppress(InputValueError), formally():
        return _dist(on, id(on), *masses)
    # Masses that are a distribution only in one region of a proof are not for other cases.
    return Dist(masses, on=on)


@lru_cache(maxsize=1024, typed=True)
def _dist(on: FinSet, identity: int, *masses: Scalar) -> Dist:
    return Dist(masses, on=on)
