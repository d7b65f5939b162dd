"""Reads a level as an interval: in the notation of mathematics, or as statistical offices write it.

Spellings such as "16-24" and "under 16" count whole units, so both ends belong to the interval.
"""

import re
from decimal import Decimal, InvalidOperation
from numbers import Real
from typing import Any, NamedTuple

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.sets import Label
from fiberprod.text import brief

INFINITY = Decimal("Inf")

_INTERVAL = re.compile(r"\s*([(\[])([^,]+),([^,]+)([)\]])\s*")
_NUMBER = re.compile(r"[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+")
_FILLER = re.compile(r"\b(?:aged?|years?|old)\b|\s")
# Without fillers, and with # for a number: what is added to it for the first and the last unit.
_SPELLINGS: dict[str, tuple[Decimal | int, Decimal | int]] = {
    r"#(?:(?:[-–—]|to)#)?": (0, 0),
    r"#\+|#(?:and|or|&)(?:over|more|older|above|up)|(?:>=|≥)#": (0, INFINITY),
    r"(?:over|above|morethan|>)#": (1, INFINITY),
    r"#(?:and|or|&)(?:under|less|fewer|younger|below)|(?:<=|≤|upto)#": (-INFINITY, 0),
    r"(?:under|below|lessthan|<)#": (-INFINITY, -1),
}


class Band(NamedTuple):
    """An end is a point, and -1, 0 or 1 for just below it, on it, or just above it."""

    start: tuple[Any, int]
    end: tuple[Any, int]
    side: int
    level: Label

    def meets(self, other: "Band") -> bool:
        return self.start <= other.end and other.start <= self.end


def read_bands(first: list[Label], second: list[Label]) -> list[Band]:
    """The levels of two codings. If no band starts below 0 and one starts there, "under 5" does."""
    bands = [_band(level, side) for side, levels in enumerate((first, second)) for level in levels]
    is_under = [band.start[0] == -INFINITY and bool(_in_words(band.level)) for band in bands]
    starts = [band.start for band, under in zip(bands, is_under, strict=True) if not under]
    if min(starts, default=None) != (0, 0):
        return bands
    return [
        band._replace(start=(Decimal(0), 0)) if under and band.end >= (0, 0) else band
        for band, under in zip(bands, is_under, strict=True)
    ]


def _band(level: Label, side: int) -> Band:
    if isinstance(level, str) and (match := _INTERVAL.fullmatch(level)):
        opening, left, right, closing = match.groups()
        has_left, has_right = opening == "[", closing == "]"
    elif ends := _in_words(level):
        (left, right), has_left, has_right = ends, True, True
    elif hasattr(level, "closed_left"):
        left, right = level.left, level.right
        has_left, has_right = level.closed_left, level.closed_right
    else:
        raise InputTypeError(
            f'{brief(level)} is not an interval; write it like "(15, 24]", "16-24" or "65+", or '
            "use `from_relation`."
        )
    try:
        left, right = (Decimal(str(x)) if isinstance(x, str | Real) else x for x in (left, right))
        is_empty = not (left < right or (left == right and has_left and has_right))
    except InvalidOperation:
        raise InputValueError(f"The ends of {brief(level)} must be numbers; correct it.") from None
    if is_empty:
        raise InputValueError(f"The interval {brief(level)} is empty; correct its ends.")
    start = left, int(not has_left or left == -INFINITY)
    return Band(start, (right, -int(not has_right or right == INFINITY)), side, level)


def _in_words(level: Label) -> tuple[Any, Any] | None:
    """The first and the last whole number of a band such as "16 to 24 years"."""
    if not isinstance(level, str):
        return None
    numbers = [Decimal(digits.replace(",", "")) for digits in _NUMBER.findall(level)]
    shape = _FILLER.sub("", _NUMBER.sub("#", level.lower()))
    for spelling, (below, above) in _SPELLINGS.items():
        if len(numbers) == shape.count("#") and re.fullmatch(spelling, shape):
            return numbers[0] + below, numbers[-1] + above
    return None
