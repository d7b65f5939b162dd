"""What a table made for reading holds besides its data: totals, and points between thousands.

Neither can be told from data for certain, so both are refused, with the way to say which it is.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from fiberprod.errors import InputValueError
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import Scalars, ones
from fiberprod.scalars.integers import Array
from fiberprod.sets.labels import Label
from fiberprod.text import brief, number

_TOTALS = "total", "totals", "grand total", "subtotal"
_OFTEN_TOTALS = "all", "sum", "overall", "all ages", "all persons", "both sexes"
_IS_SURE = {word: word in _TOTALS for word in _TOTALS + _OFTEN_TOTALS}
_MARGINS = "all", "total", "grand total", "sum"
_PADDING = " \t\xa0.:*"
_NEARLY = mpq(9, 10)  # Published figures are rounded, and small ones are left out.
_GROUPED = re.compile(r"\+?[1-9][0-9]{0,2}(?:\.[0-9]{3})+")

SPELLINGS = sorted(
    {
        spell(word)
        for word in _TOTALS + _OFTEN_TOTALS
        for spell in (str.lower, str.upper, str.title, str.capitalize)
    }
)
"""The names of totals, for an engine to look for in the columns that are summed over."""


def names_margin(level: Label) -> bool:
    """Whether a level on an axis of a table is what pandas, R or a spreadsheet calls totals."""
    return _word(level) in _MARGINS


def _word(level: Label) -> str:
    return level.lower().strip(_PADDING) if isinstance(level, str) else ""


def check_variable(
    name: str, levels: Iterable[Label], codes: Array, weights: Scalars | None, is_weighted: bool
) -> None:
    """Refuses a level that holds totals. Without weights, that is one closing row."""
    for place, level in enumerate(levels):
        if (is_sure := _IS_SURE.get(_word(level))) is not None:
            own, rest = _masses(codes == place, weights)
            if is_weighted:
                is_total = own > 0 and (is_sure or own >= _NEARLY * rest)
            else:
                is_total = is_sure and own == 1
            if is_total and rest:
                raise _totals(name, level, own, rest, "list the column's values in `levels`")


def check_summed(name: str, values: Sequence[Label], codes: Array, weights: Scalars | None) -> None:
    """Refuses totals in a column that is no variable, where they would double every count."""
    for place, value in enumerate(values):
        if value in SPELLINGS:
            own, rest = _masses(codes == place, weights)
            if min(own, rest) >= _NEARLY * max(own, rest) > 0:
                raise _totals(name, value, own, rest, "leave that column out of the frame")


def _masses(is_chosen: Array, weights: Scalars | None) -> tuple[mpq, mpq]:
    each = ones(len(is_chosen)) if weights is None else weights
    rest, own = each.sum_by(is_chosen.astype(np.intp), 2)
    return own, rest


def _totals(name: str, level: str, own: mpq, rest: mpq, remedy: str) -> InputValueError:
    return InputValueError(
        f"The rows where {brief(name)} is {brief(level)} look like totals, which would be counted "
        f"as data: they hold {number(own)}, and the other rows {number(rest)}. Filter them out, "
        f"or if they are no totals, {remedy}."
    )


def check_points(name: str, weights: Iterable[object]) -> None:
    """Refuses weights in text if every point in them could stand between thousands."""
    pointed = [text.strip() for text in weights if isinstance(text, str) and "." in text]
    if pointed and all(map(_GROUPED.fullmatch, pointed)):
        raise InputValueError(
            f"In the weights {brief(name)}, the point in {brief(min(pointed))} may separate "
            "thousands; if so remove the points, and if not cast the column to decimals or floats."
        )
