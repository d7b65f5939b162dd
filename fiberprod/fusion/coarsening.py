"""The finest common coarsening of two codings of one variable.

A relation R ⊆ I × J says which levels can hold the same unit. The pushout of I ← R → J is the set M
of connected classes of R, with maps I → M ← J. Every other pair of maps that agree on R factors
through it, so it keeps all the detail that the two codings have in common.
"""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal, InvalidOperation
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.sets import FinSet, Label, Map, Pushout, clean, distinct
from fiberprod.text import brief

_INTERVAL = re.compile(r"\s*([(\[])([^,]+),([^,]+)([)\]])\s*")


def from_relation(pairs: Iterable[tuple[Label, Label]]) -> tuple[Map, Map]:
    """The maps onto the classes of related levels. A class is the tuple of its first levels.

    >>> first, second = from_relation([("bus", "public"), ("rail", "public"), ("car", "car")])
    >>> first("bus"), second("car")
    (('bus', 'rail'), ('car',))
    """
    related = clean(pairs.items() if isinstance(pairs, Mapping) else pairs)
    for pair in related:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise InputTypeError(f"Relate levels by tuples (first, second), not {brief(pair)}.")
    related = distinct(related)
    classes = Pushout(*(Map({pair: pair[side] for pair in related}) for side in (0, 1)))
    name = Map.from_function(classes, lambda label: tuple(classes.inl.fiber(label)))
    return classes.inl >> name, classes.inr >> name


class _Band(NamedTuple):
    """An end is a point, and -1, 0 or 1 for just below it, on it, or just above it."""

    start: tuple[Any, int]
    end: tuple[Any, int]
    side: int
    level: Label


def from_intervals(first: Iterable[Label], second: Iterable[Label]) -> tuple[Map, Map]:
    """The maps onto the runs of overlapping intervals, each a `pandas.Interval` or like "(0, 5]".

    Both codings must start and end a run at the same points. None, for missing, matches None.

    >>> first, second = from_intervals(["(0,1]", "(1,2]", "(2,5]"], ["(0,2]", "(2,3]", "(3,5]"])
    >>> first.cod, second("(3,5]")
    (FinSet(['(0, 2]', '(2, 5]']), '(2, 5]')
    """
    codings = FinSet(first), FinSet(second)
    try:
        runs = _runs([_band(x, side) for side in (0, 1) for x in codings[side] if x is not None])
    except InputTypeError:
        raise
    except TypeError:
        raise InputTypeError("The ends of the intervals do not compare; use one type.") from None
    names = {(band.side, band.level): name for run in runs for name in [_name(run)] for band in run}
    missing = [None] if any(None in coding for coding in codings) else []
    cod = FinSet([*dict.fromkeys(names.values()), *missing])
    p, q = (Map({x: names.get((side, x)) for x in codings[side]}, cod) for side in (0, 1))
    return p, q


def _band(level: Label, side: int) -> _Band:
    if isinstance(level, str) and (match := _INTERVAL.fullmatch(level)):
        opening, left, right, closing = match.groups()
        has_left, has_right = opening == "[", closing == "]"
    elif hasattr(level, "closed_left"):
        left, right = level.left, level.right
        has_left, has_right = level.closed_left, level.closed_right
    else:
        raise InputTypeError(
            f'{brief(level)} is not an interval; write it like "(15, 24]", or use `from_relation`.'
        )
    try:
        left, right = (Decimal(str(x)) if isinstance(x, str | Real) else x for x in (left, right))
        is_empty = not (left < right or (left == right and has_left and has_right))
    except InvalidOperation:
        raise InputValueError(f"The ends of {brief(level)} must be numbers; correct it.") from None
    if is_empty:
        raise InputValueError(f"The interval {brief(level)} is empty; correct its ends.")
    start = left, int(not has_left or left == Decimal("-Inf"))
    return _Band(start, (right, -int(not has_right or right == Decimal("Inf"))), side, level)


def _runs(bands: list[_Band]) -> list[list[_Band]]:
    runs: list[list[_Band]] = []
    reach = None
    for band in sorted(bands, key=lambda band: band.start):
        if reach is None or band.start > reach:
            runs.append([])
        runs[-1].append(band)
        reach = band.end if reach is None else max(reach, band.end)
    return runs


def _name(run: list[_Band]) -> str:
    """The interval that a run spans, which must be the same in each coding that has part in it."""
    sides = [own for side in (0, 1) if (own := [band for band in run if band.side == side])]
    for own in sides:
        for before, after in pairwise(own):
            if after.start <= before.end:
                raise InputValueError(
                    f"{brief(before.level)} and {brief(after.level)} overlap within one coding; "
                    "correct them, or use `from_relation`."
                )
    spans = [(own[0].start, own[-1].end) for own in sides]
    texts = [f"{'[('[a[1]]}{a[0]}, {b[0]}{'])'[b[1]]}" for a, b in spans]
    if spans[0] != spans[-1]:
        raise InputValueError(
            f"Overlapping levels cover {texts[0]} in the first coding but {texts[1]} in the "
            "second; if these hold the same units, say so with `from_relation`."
        )
    return texts[0]
