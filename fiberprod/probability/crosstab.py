"""Two-way tables: a vector on a grid, with some variables down the side and the others across."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import islice, product
from typing import TYPE_CHECKING, Any

import attrs

from fiberprod.engine import check_listing
from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.probability.display import as_text, entry_texts
from fiberprod.scalars.field import Scalar
from fiberprod.sets import Grid, Label, named, subgrid
from fiberprod.text import brief, count, label_text, pretty, require

if TYPE_CHECKING:
    from fiberprod.probability.vector import Vector

_SHOWN_ROWS, _SHOWN_COLUMNS = 60, 20
_NAMES_OF_TOTALS = "Total", "All", "Sum", "Grand Total"


@attrs.frozen(init=False, repr=False)
class Crosstab:
    """What `Vector.crosstab` gives. `vector` is the marginal on `rows` and `columns`."""

    vector: Vector
    rows: tuple[str, ...]
    columns: tuple[str, ...]
    totals: bool

    def __init__(
        self, vector: Vector, rows: str | Sequence[str], columns: str | Sequence[str], totals: bool
    ) -> None:
        if not hasattr(vector, "crosstab"):
            raise InputTypeError(f"A crosstab shows a Vector, not {brief(vector)}.")
        require(totals, bool, "`totals`")
        rows, columns = _names(rows, "`rows`"), _names(columns, "`columns`")
        check_listing(subgrid(named(vector.carrier), rows + columns).size)
        self.__attrs_init__(vector.marginal(*rows, *columns), rows, columns, totals)

    def to_frame(self, *, floats: bool = False) -> Any:
        """A pandas frame with totals last, which `from_table` reads back.

        Entries are exact unless `floats` asks for the nearest floats.
        """
        from fiberprod.frames import labelled

        require(floats, bool, "`floats`")
        down, across = list(self._side(self.rows)), list(self._side(self.columns))
        entries = self._bordered(list(self.vector.values()), down, across)
        return labelled.to_frame(
            labelled.to_index(self.rows, self._headings(self.rows, down)),
            labelled.to_index(self.columns, self._headings(self.columns, across)),
            entries,
            floats,
        )

    def __repr__(self) -> str:
        heading, body, remark = self._texts()
        return as_text(heading + body, remark, numbers_from=len(self.rows))

    _repr_pretty_ = pretty

    def _repr_html_(self) -> str:
        heading, body, remark = self._texts()
        lines = [_html_row(row, len(row)) for row in heading]
        lines += [_html_row(row, len(self.rows)) for row in body]
        return f"<table>{''.join(lines)}</table>" + (f"<p>{escape(remark)}</p>" if remark else "")

    def _side(self, names: tuple[str, ...]) -> Grid:
        return subgrid(named(self.vector.carrier), names)

    def _headings(self, names: tuple[str, ...], cells: list[Label]) -> list[Label]:
        if not self.totals:
            return cells
        levels = self._side(names).levels(names[0])
        for name in _NAMES_OF_TOTALS:
            if name not in levels:
                return [*cells, (name, *[""] * (len(names) - 1))]
        raise InputValueError(
            f"The levels of {brief(names[0])} leave no name for the totals; rename one of "
            f"{brief(_NAMES_OF_TOTALS)} with `recode`."
        )

    def _bordered(
        self, entries: list[Scalar], down: list[Label], across: list[Label]
    ) -> list[Scalar]:
        """The entries of some rows and columns, row by row, with any totals of the whole table."""
        if not self.totals:
            return entries
        right, bottom = self.vector.marginal(*self.rows), self.vector.marginal(*self.columns)
        bordered, width = [], len(across)
        for n, row in enumerate(down):
            bordered += [*entries[n * width : (n + 1) * width], right[row]]
        return [*bordered, *(bottom[column] for column in across), self.vector.total]

    def _texts(self) -> tuple[list[list[str]], list[list[str]], str]:
        """The lines of the heading, those of the body, and a remark."""
        side, top = self._side(self.rows), self._side(self.columns)
        down, across = list(islice(side, _SHOWN_ROWS)), list(islice(top, _SHOWN_COLUMNS))
        entries = [self.vector[row + column] for row, column in product(down, across)]
        texts, remark = entry_texts(self._bordered(entries, down, across))
        if len(down) < side.size or len(across) < top.size:
            shape = f"{len(down)} of {count(side.size)} rows and {len(across)} of {count(top.size)}"
            remark = f"{shape} columns are shown. {remark}".strip()
        tops = _sparse(self._headings(self.columns, across))
        indent, width = [""] * (len(self.rows) - 1), len(tops)
        heading = [
            [*indent, label_text(name), *(cell[n] for cell in tops)]
            for n, name in enumerate(self.columns)
        ]
        heading.append([*map(label_text, self.rows), *[""] * width])
        body = [
            [*cell, *texts[n * width : (n + 1) * width]]
            for n, cell in enumerate(_sparse(self._headings(self.rows, down)))
        ]
        return heading, body, remark


def _names(names: str | Sequence[str], role: str) -> tuple[str, ...]:
    if isinstance(names, str):
        return (names,)
    if not isinstance(names, tuple | list) or not names:
        raise InputTypeError(
            f"{role} must be a variable's name or a tuple of names, not {brief(names)}."
        )
    return tuple(names)


def _sparse(cells: list[Label]) -> list[list[str]]:
    """Headings as text, in which an outer level stands only where it starts."""
    return [
        ["" if cell[: n + 1] == last[: n + 1] else label_text(x) for n, x in enumerate(cell)]
        for last, cell in zip([(), *cells], cells, strict=False)
    ]


def _html_row(texts: list[str], headings: int) -> str:
    labels = "".join(f"<th>{escape(text)}</th>" for text in texts[:headings])
    entries = "".join(f"<td>{escape(text)}</td>" for text in texts[headings:])
    return f"<tr>{labels}{entries}</tr>"
