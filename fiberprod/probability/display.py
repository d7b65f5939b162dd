"""Vectors as text and as HTML, of bounded length whatever their size."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fiberprod import engine
from fiberprod.engine import Product, TooWideError
from fiberprod.errors import TooLargeError
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.sets import SHOWN, FinSet, Grid, Label, codes
from fiberprod.text import (
    Formula,
    as_html,
    brief,
    call,
    count,
    decimal,
    label_text,
    listing,
    number,
    printable,
)

_PREVIEWED = 100_000  # A factored value with more cells than this is not listed just to be shown.
_COLUMNS = 12


class _Preview(NamedTuple):
    cells: list[tuple[Label, Scalar]]
    remark: str


def constructor(kind: str, carrier: FinSet, v: Product) -> str:
    """The call that rebuilds a small value, or else a summary."""
    cells, remark = _preview(carrier, v)
    entries = [f"{brief(label)}: {_literal(value)}" for label, value in cells]
    if remark:
        shown = f": {listing(entries, 3)}" if cells else ""
        return f"<{kind} on {brief(carrier)}{shown}>"
    on = "" if type(carrier) is FinSet else f", on={carrier!r}"
    return call(f"{kind}({{{', '.join(entries)}}}{on})")


def plain(kind: str, carrier: FinSet, v: Product) -> str:
    return as_text(*_table(kind, carrier, v))


def html(kind: str, carrier: FinSet, v: Product) -> str:
    return as_html(*_table(kind, carrier, v))


def as_text(rows: list[list[str]], remark: str, numbers_from: int | None = None) -> str:
    """A table for a terminal. The columns from `numbers_from` on are flush right."""
    rows, remark = [list(map(printable, row)) for row in rows], printable(remark)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    left = len(widths) if numbers_from is None else numbers_from
    padded = (
        [*map(str.ljust, row[:left], widths), *map(str.rjust, row[left:], widths[left:])]
        for row in rows
    )
    lines = ["  ".join(row).rstrip() for row in padded]
    return "\n".join([*lines, remark] if remark else lines)


def matrix_html(dom: FinSet, cod: FinSet, row: Callable[[Label], Any]) -> str:
    """The first rows and columns of a kernel."""
    size = f"{count(dom.size)} rows and {count(cod.size)} columns"
    if max(dom.size, cod.size) > _PREVIEWED:
        return as_html([], f"Kernel of {size}, from {brief(dom)} to {brief(cod)}")
    rows, columns = {x: row(x) for x in islice(dom, SHOWN)}, list(islice(cod, _COLUMNS))
    body = [[label_text(x), *(_entry(masses[y]) for y in columns)] for x, masses in rows.items()]
    is_whole = len(rows) == dom.size and len(columns) == cod.size
    remark = "" if is_whole else f"The first of {size}"
    return as_html([["from → to", *map(label_text, columns)], *body], remark)


def _entry(value: Scalar) -> str:
    text = number(value if isinstance(value, mpq) else str(value))
    if not hasattr(value, "to_latex") or "..." in text:
        return text
    formula = Formula(text)
    formula.latex = value.to_latex()
    return formula


def too_wide(error: TooWideError, carrier: FinSet) -> TooLargeError:
    """The refusal of a plan, with the names of the variables to blame if they have any."""
    if not isinstance(carrier, Grid):
        return error
    names = (carrier.variables[axis] for axis in error.variables if axis < len(carrier.variables))
    return TooLargeError(f"{error} Those variables are {listing(map(brief, names), 12)}.")


def _preview(carrier: FinSet, v: Product) -> _Preview:
    if carrier.size <= SHOWN:
        return _Preview(list(zip(carrier, v.entries(codes.rows(carrier)), strict=True)), "")
    if v.table is None and carrier.size > _PREVIEWED:
        return _Preview([], f"kept as {count(len(v.factors))} tables; ask for a cell or a marginal")
    rows = engine.occupied(v if v.table else v.support()).rows
    first = rows.take(np.arange(min(len(rows), SHOWN)))
    cells = list(zip(codes.decode_all(carrier, first), v.entries(first), strict=True))
    return _Preview(cells, f"{count(len(rows))} nonzero cells, {len(cells)} shown")


def _table(kind: str, carrier: FinSet, v: Product) -> tuple[list[list[str]], str]:
    cells, remark = _preview(carrier, v)
    is_wide = isinstance(carrier, Grid) and len(carrier.variables) <= _COLUMNS
    names = carrier.variables if is_wide and isinstance(carrier, Grid) else ("label",)
    rows = [[*map(label_text, names), "probability" if kind == "Dist" else "value", ""]]
    for label, value in cells:
        exact = _entry(value)
        beside = (
            f"≈ {decimal(value)}"
            if isinstance(value, mpq) and "/" in exact and len(exact) > 5
            else ""
        )
        rows.append([*map(label_text, label if is_wide else [label]), exact, beside])
    return rows if cells else [], remark and f"{kind} on {brief(carrier)}: {remark}"


def entry_texts(entries: list[Scalar]) -> tuple[list[str], str]:
    """Entries in one style, as decimals if a fraction is hard to read, and a remark if rounded."""
    if not any(map(_is_hard_to_read, entries)):
        return [number(x if isinstance(x, mpq) else str(x)) for x in entries], ""
    texts = [decimal(x).removesuffix(".0") or number(str(x)) for x in entries]
    return texts, "Decimals are rounded; `to_frame()` has the exact entries."


def _is_hard_to_read(value: Scalar) -> bool:
    return isinstance(value, mpq) and value.denominator != 1 and len(number(value)) > 5


def _literal(value: Scalar) -> str:
    if not isinstance(value, mpq):
        return brief(value)
    text = number(value)
    return text if text.lstrip("-").isdigit() else repr(text)
