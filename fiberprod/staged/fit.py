"""Maximum likelihood in a staged tree.

The likelihood is Π θ^n(θ), where n(θ) counts every pass along an edge with the label θ. It has one
factor for each stage, so the estimate of θ is its share of its floret's counts. This holds when
a stage repeats along a path too. A stage without counts has no estimate.
"""

from __future__ import annotations

from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from fiberprod.engine.tree import Tree
from fiberprod.errors import CarrierError, UnknownLabelError, ZeroMassError
from fiberprod.probability.counts import nonnegative, require_observations
from fiberprod.probability.dist import Dist
from fiberprod.probability.formula import conditionals
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars, concatenate, ones
from fiberprod.scalars.integers import Array
from fiberprod.scalars.logarithms import log_sum
from fiberprod.sets.grid import Grid
from fiberprod.staged.picture import Picture
from fiberprod.staged.shape import Path
from fiberprod.text import brief, count, listing, number, pretty, require

if TYPE_CHECKING:
    from fiberprod.staged.tree import StagedTree


@attrs.frozen(init=False, repr=False)
class TreeFit:
    """The exact maximum likelihood estimate of a tree's labels from some counts.

    >>> from fiberprod.staged import StagedTree
    >>> tree = StagedTree([("a",), ("b", "x"), ("b", "y")])
    >>> fit = tree.fit(fp.Vector({("a",): 3}))
    >>> fit.estimates, fit.unobserved
    (Vector({'a': 1, 'b': 0}), ((('b',),),))
    """

    tree: StagedTree
    counts: Vector
    _weights: Scalars = attrs.field(eq=False)  # The count of each path.

    def __init__(self, tree: StagedTree, counts: Vector) -> None:
        from fiberprod.staged.tree import StagedTree

        require(tree, StagedTree, "The tree of a fit")
        outcome = tree._outcome
        counts = _matched(nonnegative(counts), tree)
        require_observations(counts)
        weights = counts._tree.cells(outcome._images)
        if weights.total() != counts.total:
            reached = set(outcome._values())
            cell, weight = next(item for item in counts.nonzero() if item[0] not in reached)
            raise UnknownLabelError(
                f"{brief(cell)} has the count {number(weight)}, but no path of the tree leads to "
                "it; add that path, or drop those counts."
            )
        self.__attrs_init__(tree, counts, weights)

    @cached_property
    def estimates(self) -> Vector:
        """The estimate of each label, except those of the `unobserved` stages."""
        index = self.tree._incidence
        cells = zip(index.labels, self._shares, strict=True)
        return Vector(dict(compress(cells, self._is_known[index.stages])))

    @cached_property
    def unobserved(self) -> tuple[tuple[Path, ...], ...]:
        """The stages that have a choice to make but no counts, as in `tree.stages`."""
        stages = compress(self.tree._stages, ~self._is_known)
        return tuple(tuple(map(self.tree._events.context, stage)) for stage in stages)

    @cached_property
    def log_likelihood(self) -> float:
        """Σ count · log(probability), over the paths."""
        seen = np.flatnonzero(self._passes.nonzero())
        return log_sum([(self._passes.take(seen), self._shares.take(seen))])

    @cached_property
    def dist(self) -> Dist:
        """The fitted distribution, on the tree's grid or else on its paths."""
        index, outcome = self.tree._incidence, self.tree._outcome
        if len(blind := index.parents[1:][~self._is_known[index.stages[index.edges[1:]]]]):
            reaching = index.products(self._shares, blind)
            for n in np.flatnonzero(reaching.nonzero())[:1]:
                mass = number(reaching[n])
                raise self._no_estimate(blind[n], f"gets the fitted mass {mass}, but is")
        masses = index.products(self._shares, index.leaves)
        return Dist._of(outcome.cod, Tree.table(outcome._images, masses))

    def conditional(self, context: Path) -> Dist:
        """The fitted distribution of the step that follows a context.

        >>> from fiberprod.staged import StagedTree
        >>> counts = fp.Vector([1, 2, 0, 2], on=fp.Grid({"x": "ab", "y": [0, 1]}))
        >>> tree = StagedTree.from_stages(counts.carrier, [[("a",), ("b",)]])
        >>> tree.fit(counts).conditional(("b",))
        Dist({0: '1/5', 1: '4/5'})
        """
        events, labels = self.tree._events, self.tree._shape.edges
        floret = events.shape.children[vertex := events.inner_vertex(context)]
        if any(labels[child] not in self.estimates for child in floret.values()):
            raise self._no_estimate(vertex, "is")
        return Dist({level: self.estimates[labels[child]] for level, child in floret.items()})

    def to_frame(self, backend: str = "pandas", *, floats: bool = False) -> Any:
        """A row for each path, with its count and its fitted probability, as `Vector.to_frame`.

        >>> from fiberprod.staged import StagedTree
        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> StagedTree.from_counts(counts).fit(counts).to_frame()
           x  count probability
        0  a      1         1/4
        1  b      3         3/4
        """
        from fiberprod.probability.frames import tidy

        carrier, rows = self.dist.carrier, self.tree._outcome._images
        columns = {"count": self._weights, "probability": self.dist._tree.cells(rows)}
        return tidy(carrier, rows, columns, backend, floats)

    def to_dot(self) -> str:
        """Like `StagedTree.to_dot`, with the estimates on the edges.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> fp.staged.StagedTree.from_counts(counts).fit(counts).to_dot()
        'digraph {...3/4...'
        """
        return self._picture.dot()

    def to_svg(self) -> str:
        """Like `StagedTree.to_svg`, with the estimates on the edges.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> fp.staged.StagedTree.from_counts(counts).fit(counts).to_svg()
        '<svg ...3/4...</svg>'
        """
        return self._picture.svg()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __reduce__(self) -> tuple[object, ...]:
        return TreeFit, (self.tree, self.counts)

    def __repr__(self) -> str:
        return (
            f"<TreeFit of {count(len(self.tree.florets))} stages "
            f"({count(len(self.unobserved))} unobserved) to {number(self.counts.total)} counts>"
        )

    _repr_pretty_ = pretty

    @cached_property
    def _passes(self) -> Scalars:
        return self.tree._incidence.passes(self._weights)

    @cached_property
    def _shares(self) -> Scalars:
        """The estimates, with zeros in the unobserved stages."""
        stages, passes = self.tree._incidence.stages, self._passes
        # A lone edge has probability 1 whatever the data say, so it may be given any count.
        is_lone = np.bincount(stages)[stages] == 1
        if is_lone.any():
            places = np.where(is_lone, len(passes), np.arange(len(passes)))
            passes = concatenate([passes, ones(1)]).take(places)
        return conditionals(passes, stages, len(self.tree.florets))

    @cached_property
    def _is_known(self) -> Array:
        """Whether each stage has estimates."""
        known = self.tree._incidence.stages[self._shares.nonzero()]
        return np.isin(np.arange(len(self.tree.florets)), known)

    @property
    def _picture(self) -> Picture:
        estimates = list(map(dict(self.estimates.items()).get, self.tree._shape.edges))
        return attrs.evolve(self.tree._picture, estimates=estimates)

    def _no_estimate(self, vertex: int, reason: str) -> ZeroMassError:
        return ZeroMassError(
            f"The context {brief(self.tree._events.context(vertex))} {reason} in "
            "a stage without counts; merge that stage with one that has some, or add counts."
        )


def _matched(counts: Vector, tree: StagedTree) -> Vector:
    """The counts on the tree's own carrier. Theirs may differ in cells without counts."""
    carrier = tree._outcome.cod
    if isinstance(carrier, Grid):
        if set(getattr(counts.carrier, "variables", [None])) != set(carrier.variables):
            raise CarrierError(
                f"The tree is on the variables {listing(map(brief, carrier.variables), 12)}, but "
                f"the counts are on {brief(counts.carrier)}; take their `marginal`, or aggregate "
                "along `tree.cells`."
            )
        counts = counts.marginal(*carrier.variables)
    return Vector(counts if counts.carrier == carrier else dict(counts.nonzero()), on=carrier)
