"""A rooted tree with labelled edges, as the prefixes of its root-to-leaf paths.

Vertices are numbered in order of appearance, so the root is 0 and a parent comes before its
children. One pass up or down those numbers replaces every recursion.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TypeAlias

import attrs
import numpy as np

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.sets import Label
from fiberprod.text import brief, count, listing

MAX_PATHS = 1_000_000
MAX_STEPS = 20_000_000  # The lengths of all paths together.

Path: TypeAlias = tuple[Label, ...]


def check_size(paths: int, steps: int) -> None:
    for size, limit, what in (paths, MAX_PATHS, "paths"), (steps, MAX_STEPS, "steps on its paths"):
        if size > limit:
            raise TooLargeError(
                f"The tree would have {count(size)} {what} or more, past the limit of "
                f"{count(limit)}; use fewer variables, or only the paths that occur."
            )


def as_path(given: object, role: str) -> Path:
    if not isinstance(given, tuple | list):
        raise InputTypeError(
            f"{role} must be a tuple, not {brief(given)}; write one of length 1 as ('x',)."
        )
    return tuple(given)


def collection(given: object, role: str) -> Iterable[Label]:
    if not np.iterable(given) or isinstance(given, str | bytes):
        raise InputTypeError(f"{role} must be a collection, such as a list, not {brief(given)}.")
    return given


@attrs.frozen(eq=False)
class Shape:
    """Each vertex's parent, the label of the edge into it and its children; each path's leaf."""

    parents: list[int]
    edges: list[Label]
    children: list[dict[Label, int]]
    leaves: list[int]

    @staticmethod
    def of(paths: Iterable[Path]) -> Shape:
        shape = Shape([0], [None], [{}], [])
        parents, edges, children = shape.parents, shape.edges, shape.children
        for path in paths:
            vertex = 0
            for label in path:
                child = children[vertex].setdefault(label, len(parents))
                if child == len(parents):
                    parents.append(vertex)
                    edges.append(label)
                    children.append({})
                vertex = child
            shape.leaves.append(vertex)
        for leaf in shape.leaves:
            if children[leaf]:
                raise InputValueError(
                    f"The path {brief(shape.path(leaf))} stops where others go on by "
                    f"{listing(map(brief, children[leaf]))}; give it a last edge of its own."
                )
        return shape

    def path(self, vertex: int) -> Path:
        """The labels from the root to a vertex."""
        labels = []
        while vertex:
            labels.append(self.edges[vertex])
            vertex = self.parents[vertex]
        return tuple(reversed(labels))

    def find(self, path: Path, vertex: int = 0) -> int | None:
        """The vertex to which the labels lead, if there is one."""
        try:
            for label in path:
                vertex = self.children[vertex][label]
        except (KeyError, TypeError):
            return None
        return vertex

    @cached_property
    def sizes(self) -> list[int]:
        """The number of paths through each vertex."""
        sizes = [int(not floret) for floret in self.children]
        for vertex in range(len(sizes) - 1, 0, -1):
            sizes[self.parents[vertex]] += sizes[vertex]
        return sizes

    @cached_property
    def depths(self) -> list[int]:
        depths = [0]
        for parent in self.parents[1:]:
            depths.append(depths[parent] + 1)
        return depths

    def stages(self) -> list[list[int]]:
        """The inner vertices, grouped by their florets, which must be equal or disjoint."""
        stages: list[list[int]] = []
        stage_of: dict[Label, list[int]] = {}
        for vertex, floret in enumerate(self.children):
            if not floret:
                continue
            stage = next(filter(None, map(stage_of.get, floret)), None)
            if stage is None:
                stages.append(stage := [])
                stage_of.update(dict.fromkeys(floret, stage))
            elif floret.keys() != self.children[stage[0]].keys():
                raise OverlapError(f"{self.floret(stage[0])} and {self.floret(vertex)}")
            stage.append(vertex)
        return stages

    def floret(self, vertex: int) -> str:
        """The floret and its place, for a message."""
        place = f"after {brief(self.path(vertex))}" if vertex else "at the root"
        return f"{{{listing(map(brief, self.children[vertex]), 8)}}} {place}"


class OverlapError(InputValueError):
    """Two florets, which the one argument describes, are neither equal nor disjoint.

    >>> fp.staged.StagedTree([("a", "a"), ("a", "c"), ("b",)])
    Traceback (most recent call last):
    fiberprod.staged.shape.OverlapError: The florets {'a', 'b'} at the root and ...
    """

    def __str__(self) -> str:
        return (
            f"The florets {self.args[0]} share some labels but not all; make them equal or "
            "disjoint. If the labels are outcomes, use `StagedTree.from_counts`."
        )
