"""A staged tree as maps between finite sets, for sums and products along all paths at once.

A product from the root is Π_k v.pull(parent^k), and a sum from the leaves is its adjoint,
Σ_k v.aggregate(parent^k). Squaring `parent` doubles the terms, so both take log(depth) steps.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, count

import attrs
import numpy as np

from fiberprod.probability import Vector
from fiberprod.sets import FinSet, Map, from_positions
from fiberprod.staged.shape import Shape


@attrs.frozen(eq=False)
class Incidence:
    """The root counts as its own parent, by an edge with the label None, in a last stage alone."""

    leaf: Map  # From paths to vertices.
    label: Map  # From a vertex to the label of the edge into it.
    stage: Map  # From labels to the numbers of their stages.
    ancestors: list[Map]  # The parent, and its powers 2, 4, 8, ... that are below the depth.
    lone: Vector  # 1 on the labels that are alone in their florets.

    @staticmethod
    def of(paths: FinSet, shape: Shape, florets: Sequence[Sequence[str | None]]) -> Incidence:
        florets = [*florets, [None]]
        vertices, labels = FinSet(range(len(shape.parents))), FinSet(list(chain(*florets)))
        places, depth = dict(zip(labels, count())), max(map(len, paths))
        ancestors = [from_positions(vertices, vertices, shape.parents)]
        while 2 ** len(ancestors) < depth:
            ancestors.append(ancestors[-1] >> ancestors[-1])
        sizes = np.array(list(map(len, florets)))
        return Incidence(
            from_positions(paths, vertices, shape.leaves),
            from_positions(vertices, labels, list(map(places.__getitem__, shape.edges))),
            from_positions(labels, FinSet(range(len(sizes))), np.arange(len(sizes)).repeat(sizes)),
            ancestors,
            Vector((sizes == 1).repeat(sizes).astype(int), on=labels),
        )

    def passes(self, counts: Vector) -> Vector:
        """For each label, the counts of the paths, once for each time that they pass it."""
        below = counts.aggregate(self.leaf)
        for up in self.ancestors:
            below += below.aggregate(up)
        return below.aggregate(self.label)

    def shares(self, passes: Vector) -> Vector:
        """Each label's share of the passes through its stage, or 0 if there are none."""
        # A lone edge has probability 1 whatever the data say, so it may be given any count.
        counts = passes - passes * self.lone + self.lone
        return counts / counts.aggregate(self.stage).pull(self.stage)

    def products(self, values: Vector) -> Vector:
        """For each vertex, the product of the values of the labels that lead to it. None has 1."""
        above = values.pull(self.label)
        for up in self.ancestors:
            above *= above.pull(up)
        return above
