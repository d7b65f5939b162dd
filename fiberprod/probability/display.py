"""Vectors as text and as HTML, of bounded length whatever their size."""

from html import escape
from typing import NamedTuple

import numpy as np
from gmpy2 import mpq

from fiberprod.engine.contraction import occupied
from fiberprod.engine.tree import Tree
from fiberprod.scalars.field import Scalar
from fiberprod.sets.finset import SHOWN, FinSet
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.text import brief, call, clip, count, decimal, escaped, listing, number, printable

_PREVIEWED = 100_000  # A factored value with more cells than this is not listed just to be shown.
_COLUMNS = 12


class _Preview(NamedTuple):
    cells: list[tuple[Label, Scalar]]
    remark: str


def constructor(kind: str, carrier: FinSet, tree: Tree) -> str:
    """The call that rebuilds a small value, or else a summary."""
    cells, remark = _preview(carrier, tree)
    entries = [f"{brief(label)}: {_literal(value)}" for label, value in cells]
    if remark:
        return f"<{kind} on {brief(carrier)}{': ' * bool(cells)}{listing(entries, 3)}>"
    on = "" if type(carrier) is FinSet else f", on={carrier!r}"
    return call(f"{kind}({{{', '.join(entries)}}}{on})")


def plain(kind: str, carrier: FinSet, tree: Tree) -> str:
    return as_text(*_table(kind, carrier, tree))


def html(kind: str, carrier: FinSet, tree: Tree) -> str:
    return as_html(*_table(kind, carrier, tree))


def as_text(rows: list[list[str]], remark: str) -> str:
    """A table for a terminal."""
    rows, remark = [list(map(printable, row)) for row in rows], printable(remark)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, remark] if remark else lines)


def as_html(rows: list[list[str]], remark: str) -> str:
    """A table for a notebook, whose first row is its heading."""
    tags = ["th", *["td"] * len(rows)]
    body = "".join(
        "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in zip(tags, rows, strict=False)
    )
    return f"<table>{body}</table>" + (f"<p>{escape(remark)}</p>" if remark else "")


def _preview(carrier: FinSet, tree: Tree) -> _Preview:
    if carrier.size <= SHOWN:
        return _Preview(list(zip(carrier, tree.cells(carrier._rows), strict=True)), "")
    if len(tree.nodes) > 1 and carrier.size > _PREVIEWED:
        return _Preview(
            [], f"kept as {count(len(tree.nodes))} tables; ask for a cell or a marginal"
        )
    rows, weights = occupied(tree)
    first = np.arange(min(len(rows), SHOWN))
    cells = list(zip(carrier._labels(rows.take(first)), weights.take(first), strict=True))
    return _Preview(cells, f"{count(len(rows))} nonzero cells, {len(cells)} shown")


def _table(kind: str, carrier: FinSet, tree: Tree) -> tuple[list[list[str]], str]:
    cells, remark = _preview(carrier, tree)
    is_wide = isinstance(carrier, Grid) and carrier._width <= _COLUMNS
    names = carrier.variables if is_wide and isinstance(carrier, Grid) else ("label",)
    rows = [[*map(_text, names), "probability" if kind == "Dist" else "value", ""]]
    for label, value in cells:
        exact = number(value if isinstance(value, mpq) else str(value))
        beside = (
            f"≈ {decimal(value)}"
            if isinstance(value, mpq) and "/" in exact and len(exact) > 5
            else ""
        )
        rows.append([*map(_text, label if is_wide else [label]), exact, beside])
    return rows if cells else [], remark and f"{kind} on {brief(carrier)}: {remark}"


def _text(label: Label) -> str:
    is_plain = isinstance(label, str) and label.isprintable() and escaped(label) == label
    return clip(label if is_plain else brief(label), 60)


def _literal(value: Scalar) -> str:
    if not isinstance(value, mpq):
        return brief(value)
    text = number(value)
    return text if text.lstrip("-").isdigit() else repr(text)
