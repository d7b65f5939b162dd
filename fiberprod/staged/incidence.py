"""A staged tree as index arrays, for sums and products along all of its paths at once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, count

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

    @staticmethod
    def of(shape: Shape, florets: Sequence[Sequence[str]]) -> Incidence:
        labels = FinSet(list(chain.from_iterable(florets)))
        places = dict(zip(labels, count()))
        return Incidence(
            labels,
            np.repeat(np.arange(len(florets)), _array(list(map(len, florets)))),
            _array(shape.parents),
            _array([0, *map(places.__getitem__, shape.edges[1:])]),
            _array(shape.depths),
            _array(shape.leaves),
        )

    def passes(self, counts: Scalars) -> Scalars:
        """For each label, the counts of the paths, once for each time that they pass it."""
        paths, vertices, steps = np.arange(len(self.leaves)), self.leaves, []
        while len(paths):  # All paths climb to the root together.
            paths, vertices = paths[vertices > 0], vertices[vertices > 0]
            steps.append((paths, self.edges[vertices]))
            vertices = self.parents[vertices]
        paths, labels = map(np.concatenate, zip(*steps, strict=True))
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


def _array(numbers: list[int]) -> Array:
    return np.fromiter(numbers, np.intp, len(numbers))
