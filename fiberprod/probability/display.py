"""Vectors as text and as HTML, of bounded length whatever their size."""

from collections.abc import Callable
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fiberprod import engine
from fiberprod.engine import Product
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
    exact_or_length,
    is_long,
    label_text,
    listing,
    numeral,
    printable,
)

_PREVIEWED = 100_000  # A factored value with more cells than this is not listed just to be shown.
_COLUMNS = 40
_MATRIX_COLUMNS = 12


class _Preview(NamedTuple):
    cells: list[tuple[Label, Scalar]]
    remark: str


def constructor(kind: str, carrier: FinSet, v: Product) -> str:
    """The call that rebuilds a small value, or else a summary."""
    cells, remark = _preview(carrier, v)
    entries = [f"{brief(label)}: {literal(value)}" for label, value in cells]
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
    rows, columns = {x: row(x) for x in islice(dom, SHOWN)}, list(islice(cod, _MATRIX_COLUMNS))
    body = [[label_text(x), *(_entry(masses[y]) for y in columns)] for x, masses in rows.items()]
    is_whole = len(rows) == dom.size and len(columns) == cod.size
    remark = "" if is_whole else f"The first of {size}"
    return as_html([["from → to", *map(label_text, columns)], *body], remark)


def _entry(value: Scalar) -> str:
    text = numeral(value if isinstance(value, mpq) else str(value))
    if not hasattr(value, "to_latex") or "..." in text:
        return text
    formula = Formula(text)
    formula.latex = value.to_latex()
    return formula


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
    remark = remark and f"{kind} on {brief(carrier)}: {remark}"
    if not cells:
        return [], remark
    labels, values = zip(*cells, strict=True)
    if isinstance(carrier, Grid):
        sides = [_abridged(row) for row in [carrier.variables, *labels]]
    else:
        sides = [["label"], *([label_text(label)] for label in labels)]
    show = _decimal_first if any(map(is_long, values)) else _exact_first
    entries = [["probability" if kind == "Dist" else "value", ""], *map(show, values)]
    return [side + entry for side, entry in zip(sides, entries, strict=True)], remark


def _abridged(row: tuple[Label, ...]) -> list[str]:
    """A text for each variable, or for the first and last of very many."""
    half = _COLUMNS // 2
    shown = row if len(row) <= _COLUMNS else (*row[:half], "...", *row[-half:])
    return list(map(label_text, shown))


def _exact_first(value: Scalar) -> list[str]:
    return [_entry(value), f"≈ {decimal(value)}" if _is_hard_to_read(value) else ""]


def _decimal_first(value: Scalar) -> list[str]:
    if isinstance(value, mpq) and (value.denominator != 1 or is_long(value)):
        return [f"≈ {decimal(value)}", exact_or_length(value)]
    return _exact_first(value)


def entry_texts(entries: list[Scalar]) -> tuple[list[str], str]:
    """Entries in one style, as decimals if a fraction is hard to read, and a remark if rounded."""
    if not any(map(_is_hard_to_read, entries)):
        return list(map(_entry, entries)), ""
    texts = [decimal(x).removesuffix(".0") or _entry(x) for x in entries]
    return texts, "Decimals are rounded; `to_frame()` has the exact entries."


def _is_hard_to_read(value: Scalar) -> bool:
    is_fraction = isinstance(value, mpq) and value.denominator != 1
    return is_long(value) or (is_fraction and len(str(value)) > 5)


def literal(value: Scalar) -> str:
    if not isinstance(value, mpq):
        return brief(value)
    if "..." in (text := numeral(value)):
        return f"about {decimal(value)} (...)"
    return text if text.lstrip("-").isdigit() else repr(text)
