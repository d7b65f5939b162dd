"""Maximum likelihood in a staged tree.

The likelihood is Π θ^n(θ), where n(θ) counts every pass along an edge with the label θ. It has one
factor for each stage, so the estimate of θ is its share of its floret's counts. This holds when
a stage repeats along a path too. A stage without counts has no estimate.
"""

from __future__ import annotations

from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import attrs

from fiberprod.errors import CarrierError, InputTypeError, UnknownLabelError, ZeroMassError
from fiberprod.frames import Backend
from fiberprod.probability import Dist, Vector, has_zeros, nonnegative, parts, require_observations
from fiberprod.probability.display import as_text
from fiberprod.scalars.logarithms import log_sum
from fiberprod.sets import Grid
from fiberprod.staged.picture import Picture
from fiberprod.staged.shape import Path
from fiberprod.text import brief, count, decimal, label_text, listing, number, pretty

if TYPE_CHECKING:
    from fiberprod.staged.tree import StagedTree

_SHOWN_STAGES = 60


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
    _on_paths: Vector = attrs.field(eq=False)

    def __init__(self, tree: StagedTree, counts: Vector) -> None:
        if (outcome := getattr(tree, "_outcome", None)) is None:
            raise InputTypeError(f"The tree of a fit must be a StagedTree, not {brief(tree)}.")
        counts = _matched(nonnegative(counts), tree)
        require_observations(counts)
        on_paths = counts.pull(outcome)
        if on_paths.total != counts.total:
            cell, weight = next((counts - on_paths.aggregate(outcome)).nonzero())
            raise UnknownLabelError(
                f"{brief(cell)} has the count {number(weight)}, but no path of the tree leads to "
                "it; add that path, or drop those counts."
            )
        self.__attrs_init__(tree, counts, on_paths)

    @cached_property
    def estimates(self) -> Vector:
        """The estimate of each label, except those of the `unobserved` stages."""
        shares, unknown = dict(self._shares.items()), self._unknown
        florets = (floret for n, floret in enumerate(self.tree.florets) if n not in unknown)
        return Vector({label: shares[label] for floret in florets for label in floret})

    @cached_property
    def unobserved(self) -> tuple[tuple[Path, ...], ...]:
        """The stages that have a choice to make but no counts, as in `tree.stages`."""
        return tuple(tuple(map(self.tree._events.context, x)) for x in self._unknown.values())

    @cached_property
    def log_likelihood(self) -> float:
        """Σ count · log(probability), over the paths."""
        passes, shares = parts.nonzero_entries(self._passes, self._shares)
        return log_sum([(passes, shares)])

    @cached_property
    def dist(self) -> Dist:
        """The fitted distribution, on the tree's grid or else on its paths."""
        masses = self.tree._incidence.products(self._shares)
        for vertex in sorted(chain.from_iterable(self._unknown.values())):
            if mass := masses[vertex]:
                raise self._no_estimate(vertex, f"gets the fitted mass {number(mass)}, but is")
        on_paths = masses.pull(self.tree._incidence.leaf)
        return parts.cast(Dist, on_paths.aggregate(self.tree._outcome))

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

    def to_frame(self, backend: Backend = "pandas", *, floats: bool = False) -> Any:
        """A row for each path, with its count and its fitted probability, as `Vector.to_frame`."""
        columns = {"count": self.counts, "probability": self.dist}
        return parts.frame_of(self.tree._outcome, columns, backend, floats)

    def to_dot(self) -> str:
        """Like `StagedTree.to_dot`, with the estimates on the edges."""
        return self._picture.dot()

    def to_svg(self) -> str:
        """Like `StagedTree.to_svg`, with the estimates on the edges."""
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

    def __str__(self) -> str:
        depths = [self.tree._shape.depths[stage[0]] for stage in self.tree._stages]
        stages = len(depths)
        rows = map(self._row, sorted(range(stages), key=depths.__getitem__)[:_SHOWN_STAGES])
        remark = f"{count(stages)} stages, {_SHOWN_STAGES} shown" if stages > _SHOWN_STAGES else ""
        return as_text([["stage", "variable", "count", "estimates", "contexts"], *rows], remark)

    def _row(self, stage: int) -> list[str]:
        """What the printed table says of one stage."""
        events, vertices = self.tree._events, self.tree._stages[stage]
        floret = events.shape.children[vertices[0]]
        labels = {level: self.tree._shape.edges[child] for level, child in floret.items()}
        total = sum(self._passes[label] for label in labels.values())
        estimates = (f"{label_text(x)} {_figure(self._shares[labels[x]], 3)}" for x in labels)
        contexts = (f"({listing(map(label_text, events.context(x)), 12)})" for x in vertices)
        return [
            str(stage),
            listing(map(label_text, filter(None, dict.fromkeys(map(events.variable, vertices))))),
            _figure(total, 6),
            "no data" if stage in self._unknown else listing(estimates, 8),
            listing(contexts, 6),
        ]

    @cached_property
    def _passes(self) -> Vector:
        return self.tree._incidence.passes(self._on_paths)

    @cached_property
    def _shares(self) -> Vector:
        """The estimates, with zeros in the unobserved stages."""
        return self.tree._incidence.shares(self._passes)

    @cached_property
    def _unknown(self) -> dict[int, list[int]]:
        """The vertices of each stage without estimates, by its number."""
        if not has_zeros(self._shares):
            return {}
        totals = self._shares.aggregate(self.tree._incidence.stage)
        return {n: self.tree._stages[n] for n, total in totals.items() if not total}

    @property
    def _picture(self) -> Picture:
        estimates = list(map(dict(self.estimates.items()).get, self.tree._shape.edges))
        return attrs.evolve(self.tree._picture, estimates=estimates)

    def _no_estimate(self, vertex: int, reason: str) -> ZeroMassError:
        return ZeroMassError(
            f"The context {brief(self.tree._events.context(vertex))} {reason} in "
            "a stage without counts; merge that stage with one that has some, or add counts."
        )


def _figure(value: object, digits: int) -> str:
    return decimal(value, digits).removesuffix(".0") or number(value)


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
