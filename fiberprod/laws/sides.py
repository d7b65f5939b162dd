"""The two sides of a law, and the first place at which they part.

Sides are compared strictly, by `==`. A law about values on different carriers moves one of them
along a canonical isomorphism itself.
"""

from collections.abc import Iterator, Mapping
from numbers import Rational
from typing import Any

import attrs

from fiberprod.laws.supply import MisuseError
from fiberprod.models.space import Space
from fiberprod.probability import Kernel, Vector
from fiberprod.scalars.field import FieldElement
from fiberprod.scalars.logarithms import Logarithm, is_infinite
from fiberprod.scalars.oracle import current
from fiberprod.scalars.symbolic import Comparison, RationalFunction
from fiberprod.sets import Label, Map
from fiberprod.text import brief


@attrs.frozen
class AtMost:
    """The claim that one side is nowhere above the other."""

    left: Any
    right: Any


Sides = tuple[Any, Any] | AtMost
"""What a law returns, or yields."""


def at_most(left: Any, right: Any) -> AtMost:
    """What a law returns for `left ≤ right`, of numbers or, cell by cell, of vectors and dicts.

    >>> from fiberprod import laws
    >>> @laws.law
    ... def squaring_shrinks(some):
    ...     t = some.weight()
    ...     return at_most(t * t, t)
    >>> laws.check(squaring_shrinks, by="proof").passed
    True
    """
    return AtMost(left, right)


@attrs.frozen
class Difference:
    """The labels that lead to a cell, what each side has there, and the relation that fails."""

    cell: tuple[Label, ...]
    left: Any = attrs.field(hash=False)
    right: Any = attrs.field(hash=False)
    relation: str


def first_difference(claim: Any) -> Difference | None:
    """Where a claim fails first, if it does."""
    if isinstance(claim, AtMost):
        return next(_differences(claim.left, claim.right, "≤", ()), None)
    if not isinstance(claim, tuple) or len(claim) != 2:
        raise MisuseError(
            f"A law gives its two sides, but this one gave {brief(claim)}; write `return left, "
            "right` or `return at_most(left, right)`, or `yield` several such claims."
        )
    return next(_differences(claim[0], claim[1], "=", ()), None)


def _differences(
    left: Any, right: Any, relation: str, cell: tuple[Label, ...]
) -> Iterator[Difference]:
    if any(isinstance(side, float) and not is_infinite(side) for side in (left, right)):
        raise MisuseError(
            f"A law compares {brief(left)} with {brief(right)}, but no float decides; "
            "state it in exact numbers."
        )
    if isinstance(left, Vector | Map | Kernel) and relation == "=":
        if left == right:
            return
        if current():  # Asking cell by cell would fork again. The run on numbers names the cell.
            yield Difference(cell, left, right, relation)
    (frame, mine), (other, theirs) = _parts(left), _parts(right)
    if frame is None or other is None:
        if not (left == right if relation == "=" else _is_at_most(left, right)):
            yield Difference(cell, left, right, relation)
    elif frame == other:
        for label, value in mine.items():
            yield from _differences(value, theirs[label], relation, (*cell, label))
    elif isinstance(left, Vector) and isinstance(right, Vector):
        yield Difference(cell, left.carrier, right.carrier, "=")
    else:
        yield Difference(cell, left, right, "=")


def _parts(side: Any) -> tuple[Any, Mapping[Label, Any]]:
    """What two sides must share before their cells can be compared, and the cells."""
    if isinstance(side, Vector):
        return (Vector, side.carrier), dict(side.items())
    if isinstance(side, Map):
        return (Map, side.dom, side.cod), dict(side.items())
    if isinstance(side, Kernel):
        return (Kernel, side.dom, side.cod), {x: side(x) for x in side.dom}
    if isinstance(side, Mapping):
        return (Mapping, side.keys()), side
    if isinstance(side, list | tuple):
        return (list, len(side)), dict(enumerate(side))
    return None, {}


def _is_at_most(left: Any, right: Any) -> bool:
    if any(isinstance(side, Logarithm) or is_infinite(side) for side in (left, right)):
        return bool(left <= right)
    if not all(isinstance(side, Rational | FieldElement) for side in (left, right)):
        raise MisuseError(
            f"`at_most` cannot order {brief(left)} and {brief(right)}; give it exact numbers, or "
            "vectors, dicts or lists of them."
        )
    gap = right - left
    if not isinstance(gap, RationalFunction):
        return bool(gap >= 0)
    # A law may have parameters of its own, about whose signs nothing is known.
    claim = Comparison(gap, ">=", RationalFunction.of(0))
    if (oracle := current()) and oracle.concerns(gap):
        return oracle.holds(claim)
    return Space().implies(claim)
