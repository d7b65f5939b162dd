"""A staged tree as index arrays, for sums and products along all of its paths at once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

import attrs
import numpy as np

from fiberprod.engine.rows import fibers
from fiberprod.scalars.arrays import Scalars, concatenate, ones
from fiberprod.scalars.integers import Array
from fiberprod.sets.finset import FinSet
from fiberprod.staged.shape import Shape


@attrs.frozen(eq=False)
class Incidence:
    """The labels, stage by stage, and where each of them stands in the tree."""

    labels: FinSet
    stages: Array  # The stage of each label.
    parents: Array
    edges: Array  # The label of the edge into each vertex; the root's means nothing.
    depths: Array
    leaves: Array
    steps: tuple[Array, Array]  # The path and the label of every step.

    @staticmethod
    def of(shape: Shape, paths: FinSet, florets: Sequence[Sequence[str]]) -> Incidence:
        labels = FinSet(list(chain.from_iterable(florets)))
        depths, leaves = np.array(shape.depths), np.array(shape.leaves)
        return Incidence(
            labels,
            np.repeat(np.arange(len(florets)), np.fromiter(map(len, florets), np.intp)),
            np.array(shape.parents),
            np.append(0, labels._encode_all(shape.edges[1:]).keys),
            depths,
            leaves,
            (
                np.repeat(np.arange(paths.size), depths[leaves]),
                labels._encode_all(list(chain.from_iterable(paths))).keys,
            ),
        )

    def passes(self, counts: Scalars) -> Scalars:
        """For each label, the counts of the paths, once for each time that they pass it."""
        paths, labels = self.steps
        return counts.take(paths).sum_by(labels, self.labels.size)

    def products(self, values: Scalars, vertices: Array) -> Scalars:
        """For each of some vertices, the product of the values of the labels that lead to it."""
        height = self.depths.max() + 1
        (order, starts), (chosen, ends) = (
            fibers(x, height) for x in (self.depths, self.depths[vertices])
        )
        place = np.argsort(order) - starts[self.depths]  # Among the vertices of its depth.
        layer: Scalars = ones(1)
        parts = []
        for depth in range(height):
            if depth:
                here = order[starts[depth] : starts[depth + 1]]
                layer = layer.take(place[self.parents[here]]) * values.take(self.edges[here])
            if len(wanted := vertices[chosen[ends[depth] : ends[depth + 1]]]):
                parts.append(layer.take(place[wanted]))
        return concatenate(parts).take(np.argsort(chosen)) if len(parts) > 1 else parts[0]
