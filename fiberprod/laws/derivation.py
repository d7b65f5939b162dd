"""A derivation, as a reader sees it: paragraphs, each a chain of equal formulas."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import attrs

from fiberprod.text import count, pretty

_WIDEST = 72  # Reasons are aligned, but for those of longer formulas.
_LATEX_WIDTH = 58  # Signs on one line of an article.


class Step(NamedTuple):
    """One rewrite: why it is allowed, and the formula before and after it."""

    rule: str
    before: str
    after: str


class Line(NamedTuple):
    """A formula. With a reason, it equals the line above."""

    text: str
    latex: str
    reason: str = ""
    latex_reason: str = ""


class Paragraph(NamedTuple):
    heading: str
    lines: tuple[Line, ...] = ()


@attrs.frozen(repr=False)
class Derivation(Sequence[Step]):
    """The steps of a theorem's proof. Print it, or let a notebook typeset it.

    >>> fp.laws.check(fp.laws.unit, by="theorem").derivation[-1]
    Step(rule='definition of f', before='a(i) m(p(i))', after='f(i)')
    """

    _paragraphs: tuple[Paragraph, ...]

    def __getitem__(self, index: Any) -> Any:
        return self._steps[index]

    def __len__(self) -> int:
        return len(self._steps)

    def __str__(self) -> str:
        rows = []
        for heading, lines in self._paragraphs:
            rows.append(heading)
            width = max(
                (len(x.text) for x in lines if x.reason and len(x.text) <= _WIDEST), default=0
            )
            for text, _, reason, _ in lines:
                rows.append(f"  = {text:{width}}    ({reason})" if reason else f"    {text}")
        return "\n".join(rows)

    def to_latex(self) -> str:
        """Text and `align*` environments, for the body of a document that uses `amsmath`."""
        parts = []
        for heading, lines in self._paragraphs:
            parts.append(heading)
            if lines:
                rows = " \\displaybreak[0] \\\\\n".join(map(_row, lines))
                parts.append(f"\\begin{{align*}}\n{rows}\n\\end{{align*}}")
        return "\n".join(parts)

    def _repr_latex_(self) -> str:
        return self.to_latex().replace(r" \displaybreak[0]", "")  # A notebook has no pages.

    def __repr__(self) -> str:
        return f"<Derivation of {count(len(self))} steps; print it>"

    _repr_pretty_ = pretty

    @cached_property
    def _steps(self) -> tuple[Step, ...]:
        pairs = (pair for _, lines in self._paragraphs for pair in pairwise(lines))
        return tuple([Step(b.reason, a.text, b.text) for a, b in pairs if b.reason])


def _row(line: Line) -> str:
    """TeX breaks no display by itself, so a long one is broken between terms or factors."""
    rows, piece = [""], ""
    for part in re.split(r"(?=\\,| [-+=] )", line.latex):
        piece += part
        if all(piece.count(left) == piece.count(right) for left, right in ("{}", "[]")):
            if rows[-1] and _width(rows[-1] + piece) > _LATEX_WIDTH:
                rows.append(r"\cdot " if piece.startswith(r"\,") else "")
            rows[-1], piece = rows[-1] + piece, ""
    formula = " \\\\\n&\\qquad {}".join(rows)
    return rf"&= {formula} \tag{{{line.latex_reason}}}" if line.reason else f"&{formula}"


def _width(latex: str) -> int:
    return len(re.sub(r"\\[a-z]+|\\,|[{}_^ ]", "", latex))
