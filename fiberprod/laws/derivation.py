"""A derivation, as a reader sees it: paragraphs, each a chain of equal formulas."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import attrs

from fiberprod.text import count, pretty

_WIDEST = 72  # Reasons are aligned, but for those of longer formulas.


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
        """An `aligned` environment, for display mathematics with `amsmath`."""
        rows = []
        for heading, lines in self._paragraphs:
            rows.append(rf"&\text{{{heading}}}")
            for _, latex, _, why in lines:
                rows.append(
                    rf"&\quad = {latex} && \text{{({why})}}" if why else rf"&\qquad {latex}"
                )
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$$\n{self.to_latex()}\n$$"

    def __repr__(self) -> str:
        return f"<Derivation of {count(len(self))} steps; print it>"

    _repr_pretty_ = pretty

    @cached_property
    def _steps(self) -> tuple[Step, ...]:
        pairs = (pair for _, lines in self._paragraphs for pair in pairwise(lines))
        return tuple([Step(b.reason, a.text, b.text) for a, b in pairs if b.reason])
