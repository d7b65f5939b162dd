"""How far a checker is asked to go, and how far it went.

The *size* of a case is the number of labels that it has beyond those of the law's smallest case:
one more label in a fiber adds 1, and one more metacategory adds 1 for each map onto it.
"""

from typing import Any, Literal

import attrs

from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.text import brief, count, require

MAX_BOUND = 12
REACH = 8  # Without a scope, sampling gives some cases one set or fiber of up to this many labels.

Method = Literal["sampling", "enumeration", "proof", "theorem"]
Inputs = Literal["consistent", "any"]

_OWN_SETS = "the law's own sets"

# What an exhaustive checker tries, for each kind of number that a law may ask for.
_NUMBERS = {
    "enumeration": {
        "masses": "every denominator up to {0}",
        "positive": "n positive masses with every denominator up to {0} or n + 1",
        "counts": "all counts with a total up to {0}",
        "signed": "the numbers 1, 0 and -1",
    },
    "proof": {
        "masses": "all masses",
        "positive": "all positive masses",
        "counts": "all counts",
        "signed": "all numbers",
    },
}


def _positive(scope: object, field: "attrs.Attribute[int]", value: int) -> None:
    require(value, int, f"`{field.name}`")
    if isinstance(value, bool) or value < 1:
        raise InputValueError(f"`{field.name}` is {brief(value)}; give an integer of at least 1.")


def _small(scope: object, field: "attrs.Attribute[int]", value: int) -> None:
    if value > MAX_BOUND:
        raise TooLargeError(
            f"`{field.name}` is {brief(value)}, but a scope is small; keep it at most {MAX_BOUND}."
        )


def counted_cases(n: int) -> str:
    return "1 case" if n == 1 else f"{count(n)} cases"


def one_of(value: Any, options: tuple[str, ...], name: str) -> None:
    """Refuses a value of the argument `name` that is not among the options."""
    if not isinstance(value, str) or value not in options:
        raise InputValueError(
            f"`{name}` is {brief(value)}; write {' or '.join(map(repr, options))}."
        )


@attrs.frozen(kw_only=True)
class Scope:
    """Bounds on the inputs of a law.

    Sampling draws `cases` cases. Enumeration and proof go through whole sizes, smallest first, and
    start no new size once that many have held. `fiber` also bounds plain sets, and `denominator`
    concerns enumeration alone.

    >>> Scope(fiber=4)
    Scope(metacategories=3, fiber=4, denominator=3, cases=300)
    """

    metacategories: int = attrs.field(default=3, validator=[_positive, _small])
    fiber: int = attrs.field(default=3, validator=[_positive, _small])
    denominator: int = attrs.field(default=3, validator=[_positive, _small])
    cases: int = attrs.field(default=300, validator=_positive)


DEFAULT = Scope()
# The default of most laws in the catalogue: for a cospan, all of size 3.
MODEST = Scope(cases=70)
# The same shapes for slow laws. Their enumeration tries ties, and their proof all other masses.
HALVES = Scope(denominator=2, cases=70)


@attrs.frozen
class Coverage:
    """What a check went through. Every figure is counted from the cases that held.

    `size` is the size up to which no case within `bounds` was left out, if there is one.
    `metacategories` and `fiber` are the largest met; `zeros` and `ragged` count the cases with a
    zero mass and with fibers of unequal sizes.

    >>> from fiberprod import laws
    >>> covered = laws.check(laws.unit, by="proof", scope=Scope(metacategories=1)).scope
    >>> covered.cases, covered.size, covered.fiber, covered.zeros
    (11, 2, 3, 8)
    """

    by: Method | Literal["replay"]
    bounds: Scope
    cases: int = 0
    skipped: int = 0
    size: int | None = None
    metacategories: int = 0
    fiber: int = 0
    zeros: int = 0
    ragged: int = 0
    _kinds: frozenset[str] = attrs.field(default=frozenset(), repr=False)  # Of the numbers used.

    def __add__(self, other: "Coverage") -> "Coverage":
        return Coverage(
            self.by,
            self.bounds,
            self.cases + other.cases,
            self.skipped + other.skipped,
            self.size,
            max(self.metacategories, other.metacategories),
            max(self.fiber, other.fiber),
            self.zeros + other.zeros,
            self.ragged + other.ragged,
            self._kinds | other._kinds,
        )

    def __str__(self) -> str:
        cases = counted_cases(self.cases)
        if self.skipped:
            cases += f" ({count(self.skipped)} more skipped)"
        if not self.cases or self.by == "replay":
            return cases
        largest = {"|M|": self.metacategories, "sets and fibers of": self.fiber}
        reach = ", ".join(f"{what} up to {n}" for what, n in largest.items() if n)
        if self.size is None:
            return f"{cases}, {count(self.zeros)} with zeros; {reach or _OWN_SETS}"
        numbers = [text for kind, text in _NUMBERS[self.by].items() if kind in self._kinds]
        shapes = f"every shape up to size {self.size} with {reach}" if reach else _OWN_SETS
        return "; ".join([f"{cases}: {shapes}", *numbers]).format(self.bounds.denominator)
