"""The event tree of some cells of a grid, which decides the variables in their order.

A vertex is a *context*: a tuple of levels of the earlier variables. Where the only level that
follows a context is empty (None or ""), that step does not occur, and the tree has no edge for it.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from hashlib import blake2b
from itertools import accumulate

import attrs

from fiberprod.errors import InputValueError, UnknownLabelError
from fiberprod.staged.shape import Path, Shape, as_path, collection
from fiberprod.text import brief, listing, spelling

_LONGEST_CONTEXT = 200  # In a label, a longer one is abridged to its digest.


@attrs.frozen(eq=False)
class Events:
    """The tree of the `cells`' prefixes, less the steps that do not occur.

    A tree without a grid is its own event tree: it has no `variables`, and labels for levels.
    """

    cells: Shape
    variables: tuple[str, ...] = ()

    @cached_property
    def _occurs(self) -> list[bool]:
        return [len(x) != 1 or not (None in x or "" in x) for x in self.cells.children]

    @cached_property
    def _prefixes(self) -> list[int]:
        """The prefix at which each vertex branches or ends."""
        return [prefix for prefix, occurs in enumerate(self._occurs) if occurs]

    @cached_property
    def _vertices(self) -> list[int]:
        """The vertex of each prefix. One whose step does not occur has the next as its child."""
        return list(accumulate(self._occurs, initial=0))

    @cached_property
    def shape(self) -> Shape:
        """The tree, with levels on its edges."""
        cells, vertex = self.cells, self._vertices
        if all(self._occurs):
            return cells
        tops = [0, *(prefix + 1 for prefix in self._prefixes[:-1])]
        return Shape(
            [vertex[cells.parents[top]] for top in tops],
            [cells.edges[top] for top in tops],
            [{x: vertex[p] for x, p in cells.children[at].items()} for at in self._prefixes],
            [vertex[leaf] for leaf in cells.leaves],
        )

    def context(self, vertex: int) -> Path:
        return self.cells.path(self._prefixes[vertex])

    def variable(self, vertex: int) -> str:
        """The variable that an inner vertex decides."""
        return self.variables[self.cells.depths[self._prefixes[vertex]]] if self.variables else ""

    def vertex(self, context: object) -> int:
        path, prefix = as_path(context, "A context"), 0
        for depth, level in enumerate(path):
            options = self.cells.children[prefix]
            if (child := self.cells.find((level,), prefix)) is None:
                name = self.variables[depth : depth + 1]
                choice = f"{name[0]} is one of" if name else "the tree goes on by"
                raise UnknownLabelError(
                    f"The context {brief(path)} is not in the tree: after {brief(path[:depth])}, "
                    f"{f'{choice} {listing(map(brief, options), 12)}' if options else 'it ends'}."
                )
            prefix = child
        return self._vertices[prefix]

    def inner_vertex(self, context: object) -> int:
        if not self.shape.children[vertex := self.vertex(context)]:
            raise InputValueError(
                f"Nothing is left to decide after {brief(context)}; a context lists only the "
                "levels before the step in question."
            )
        return vertex

    def staged_paths(self, stages: Iterable[Iterable[Path]], prefix: str) -> list[Path]:
        """The paths, with each edge named for the probability that it has in its stage."""
        shape, leader = self.shape, self._leaders(stages)
        given, labels = self._spellings(), [""] * len(shape.parents)
        distinct = 0
        for vertex, floret in enumerate(shape.children):
            if (first := leader.get(vertex, vertex)) != vertex:
                for level, child in floret.items():
                    labels[child] = labels[shape.children[first][level]]
            elif floret:
                name, context = self.variable(vertex), given[self._prefixes[vertex]]
                for level, child in floret.items():
                    labels[child] = f"{prefix}({name}={spelling(level)}{context})"
                distinct += len(floret)
        if len(set(labels[1:])) < distinct:
            raise InputValueError("Two levels have the same repr; give each a label of its own.")
        return list(map(attrs.evolve(shape, edges=labels).path, shape.leaves))

    def _spellings(self) -> list[str]:
        """For each prefix that goes on, a text such as " | x=0, y='a'"."""
        cells, texts = self.cells, [""]
        for at in range(1, len(cells.parents)):
            text = ""
            if cells.children[at]:
                before, name = texts[cells.parents[at]], self.variables[cells.depths[at] - 1]
                if len(before) > _LONGEST_CONTEXT:
                    before = f" | {blake2b(ascii(before).encode(), digest_size=16).hexdigest()}"
                text = f"{before}{',' if before else ' |'} {name}={spelling(cells.edges[at])}"
            texts.append(text)
        return texts

    def _leaders(self, stages: Iterable[Iterable[Path]]) -> dict[int, int]:
        """For each vertex that is given a stage, the first vertex of that stage."""
        children, leader = self.shape.children, dict[int, int]()
        for stage in collection(stages, "The stages"):
            vertices = sorted(map(self.inner_vertex, collection(stage, "A stage")))
            for vertex in vertices:
                if vertex in leader:
                    raise InputValueError(
                        f"The context {brief(self.context(vertex))} is listed twice; "
                        "put it in one stage, once."
                    )
                leader[vertex] = first = vertices[0]
                if children[vertex].keys() != children[first].keys():
                    sides = (
                        f"{brief(self.context(v))} goes on by {listing(map(brief, children[v]))}"
                        for v in (first, vertex)
                    )
                    raise InputValueError(
                        f"The contexts of a stage need the same levels to follow, but "
                        f"{' and '.join(sides)}; put them in different stages."
                    )
        return leader
