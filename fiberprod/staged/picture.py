"""Pictures of a staged tree, as DOT and as SVG.

Each inner vertex shows the number of its stage, and the vertices of a shared stage have one
colour. A tree is simple enough to lay out here, so a notebook needs no Graphviz.
"""

from __future__ import annotations

from colorsys import hls_to_rgb
from functools import cached_property
from html import escape
from itertools import accumulate
from unicodedata import east_asian_width

import attrs

from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.staged.events import Events
from fiberprod.text import brief, clip, count, decimal, number

MAX_DRAWN = 200  # Vertices in an SVG. Deeper subtrees are folded.

_ROW, _RADIUS, _LETTER, _BEND, _MARGIN = 24, 10, 7, 26, 16  # In pixels.
_GOLDEN_ANGLE = 0.381966  # Successive hues stay far apart, however many there are.


@attrs.frozen(eq=False)
class Picture:
    """An event tree with its stages, and perhaps an estimate for the edge into each vertex."""

    events: Events
    stages: list[list[int]]
    estimates: list[Scalar | None] | None = None

    def dot(self) -> str:
        lines = [
            "rankdir=LR; ordering=out;",
            "node [shape=circle, style=filled, width=0.3, margin=0];",
            "node [fontname=Helvetica, fontsize=11];",
            "edge [fontname=Helvetica, fontsize=11, arrowsize=0.6];",
        ]
        parents = self.events.shape.parents
        for vertex in range(len(parents)):
            if vertex in self._marks:
                stage, colour = self._marks[vertex]
                tip = _quoted(self._variable(vertex))
                lines.append(f'{vertex} [label="{stage}", fillcolor="{colour}", tooltip={tip}];')
            else:
                lines.append(f"{vertex} [shape=point, width=0.07];")
        for vertex, parent in enumerate(parents[1:], 1):
            lines.append(f"{parent} -> {vertex} [label={_quoted(self._caption(vertex))}];")
        return "digraph {\n" + "".join(f"  {line}\n" for line in lines) + "}"

    def svg(self) -> str:
        shape, opened = self.events.shape, self._opened()
        shown = [0, *(child for vertex in opened for child in opened[vertex])]
        x, y = self._columns(shown), _rows(opened)
        marks, right = [], 0.0
        for vertex in shown[1:]:
            parent = shape.parents[vertex]
            start, bend = x[parent] + _RADIUS, x[parent] + _RADIUS + _BEND
            marks += [
                f'<path d="M{x[parent]} {y[parent]}H{start}L{bend} {y[vertex]}H{x[vertex]}" '
                'fill="none" stroke="#888"/>',
                _text(bend + 4, y[vertex] - 5, self._caption(vertex)),
            ]
        for vertex in shown:
            at, note = f'cx="{x[vertex]}" cy="{y[vertex]}"', ""
            if vertex in self._marks:
                stage, colour = self._marks[vertex]
                size = min(11, 32 // len(str(stage)))
                marks += [
                    f'<circle {at} r="{_RADIUS}" fill="{colour}" stroke="#333"/>',
                    f'<text x="{x[vertex]}" y="{y[vertex]}" dy="0.35em" text-anchor="middle" '
                    f'font-size="{size}">{stage}</text>',
                ]
                if vertex not in opened:
                    folded = shape.sizes[vertex]
                    note = f"… {count(folded)} paths" if folded > 1 else "… 1 path"
                    marks.append(_text(x[vertex] + _RADIUS + 4, y[vertex] + 4, note))
            else:
                marks.append(f'<circle {at} r="3" fill="#333"/>')
            right = max(right, x[vertex] + _RADIUS + _width(note))
        width, height = right + _MARGIN, max(y.values()) + _MARGIN
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
            f'font-size="12"><rect width="100%" height="100%" fill="white"/>{"".join(marks)}</svg>'
        )

    @cached_property
    def _marks(self) -> dict[int, tuple[int, str]]:
        """The number and the colour of each inner vertex's stage."""
        marks, shared = dict[int, tuple[int, str]](), 0
        for n, stage in enumerate(self.stages):
            shared += len(stage) > 1
            marks |= dict.fromkeys(stage, (n, _colour(shared) if len(stage) > 1 else "#ffffff"))
        return marks

    def _variable(self, vertex: int) -> str:
        return _plain(self.events.variable(vertex))

    def _caption(self, vertex: int) -> str:
        """The text on the edge into a vertex."""
        shape = self.events.shape
        name, text = self._variable(shape.parents[vertex]), _plain(shape.edges[vertex])
        text = f"{name} = {text}" if name else text
        return text if self.estimates is None else f"{text} ({_figure(self.estimates[vertex])})"

    def _opened(self) -> dict[int, list[int]]:
        """The vertices whose children are drawn, with those children, breadth first."""
        children, opened, queue = self.events.shape.children, {}, [0]
        for vertex in queue:
            if 0 < len(children[vertex]) <= MAX_DRAWN - len(queue):
                opened[vertex] = list(children[vertex].values())
                queue += opened[vertex]
        return opened

    def _columns(self, shown: list[int]) -> dict[int, int]:
        depths = self.events.shape.depths
        widths = [0] * (depths[shown[-1]] + 1)
        for vertex in shown[1:]:
            needed = _width(self._caption(vertex)) + _BEND + 2 * _RADIUS + 8
            widths[depths[vertex]] = max(widths[depths[vertex]], needed)
        starts = list(accumulate(widths))
        return {vertex: _MARGIN + starts[depths[vertex]] for vertex in shown}


def _rows(opened: dict[int, list[int]]) -> dict[int, float]:
    """Each end of the drawing on a row of its own, and each other vertex amid its children."""
    y: dict[int, float] = {}
    stack = [0]
    while stack:
        if (vertex := stack.pop()) in opened:
            stack += reversed(opened[vertex])
        else:
            y[vertex] = _ROW * (len(y) + 1)
    for vertex, children in reversed(opened.items()):
        y[vertex] = (y[children[0]] + y[children[-1]]) / 2
    return y


def _colour(n: int) -> str:
    channels = hls_to_rgb(n * _GOLDEN_ANGLE % 1, (0.68, 0.8)[n // 4 % 2], 0.8)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _figure(estimate: Scalar | None) -> str:
    if isinstance(estimate, mpq) and estimate.denominator > 10:
        return f"≈{decimal(estimate, 3)}"
    return "no data" if estimate is None else number(estimate)


def _plain(label: object) -> str:
    """A label as one printable line."""
    text = label if isinstance(label, str) else brief(label)
    return clip(text if text.isprintable() else ascii(text), 80)


def _quoted(text: str) -> str:
    """Graphviz reads both backslashes and HTML entities in a string."""
    return '"' + _markup(text.replace("\\", "\\\\")) + '"'


def _text(x: float, y: float, text: str) -> str:
    return f'<text x="{x}" y="{y}">{_markup(text)}</text>'


def _markup(text: str) -> str:
    """In ASCII, so that a picture is the same in whatever encoding it is written."""
    return escape(text).encode("ascii", "xmlcharrefreplace").decode()


def _width(text: str) -> int:
    return _LETTER * sum(1 + (east_asian_width(letter) in "WF") for letter in text)
