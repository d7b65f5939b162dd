"""Conjugate priors: an independent Dirichlet law for each row q_l(· | s) of p^cond.

With weights a_l on the cliques, and rise(a, n) = a (a + 1) … (a + n − 1), an ordered sample has
the probability

    ∏_l ∏_x rise(a_l(x), n_{C_l}(x)) / ∏_s rise(a_l(s), n_{S_l}(s)),

and the posterior has the weights a_l + n_{C_l}.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any, Generic, Literal

import attrs

from fiberprod.decomposable.counts import (
    aligned,
    check_grid,
    check_whole,
    joint,
    multiplicities,
    positive_cells,
    powers,
    read_counts,
    rising,
)
from fiberprod.decomposable.parametrizations import Kind, check_kind, positive_potentials
from fiberprod.decomposable.structure import M, check_dense, check_model
from fiberprod.errors import InputValueError
from fiberprod.probability import Dist, Vector, ones, parts
from fiberprod.probability.factors import chain_rule
from fiberprod.rationals import mpq
from fiberprod.scalars.powers import Powers
from fiberprod.sets import Grid, named, shared, subgrid
from fiberprod.text import brief, count, pretty, require


@attrs.frozen(init=False, repr=False)
class DirichletPrior(Generic[M]):
    """Positive Dirichlet weights on each clique, for counts on a grid.

    It belongs to one perfect sequence, which its `repr` shows. A variable of the grid that is in no
    clique is uniform.

    >>> from fiberprod.decomposable import DecomposableModel
    >>> grid = fp.Grid({"x": "HT"})
    >>> prior = DirichletPrior(DecomposableModel([["x"]]), grid, [fp.Vector([1, 1], on=grid)])
    >>> counts = fp.Vector([2, 0], on=grid)
    >>> prior.evidence(counts), prior.update(counts).mean["H",]
    (mpq(1,3), mpq(3,4))
    >>> prior.bayes_factor(DecomposableModel([]).reference_prior(grid), counts)
    mpq(4,3)
    """

    model: M
    grid: Grid
    weights: tuple[Vector, ...]

    def __init__(self, model: M, grid: Grid, weights: Iterable[Vector]) -> None:
        check_model(model)
        check_grid(grid)
        tables = []
        for step, given in model._one_each(weights, Vector):
            own = subgrid(grid, shared(grid, subgrid(grid, step.clique)))
            roles = f"The clique {brief(step.clique)} and its weights"
            tables.append(aligned(read_weights(given), own, roles))
        self.__attrs_init__(model, grid, tuple(tables))

    @cached_property
    def mean(self) -> Dist:
        """The expected distribution, which is also that of the next observation."""
        return joint(self.weights, self.grid)

    def update(self, counts: Vector) -> DirichletPrior[M]:
        """The posterior."""
        counts = self._read(counts)
        check_dense(self.grid, self.model.cliques)
        tables = [a + counts.marginal(*named(a.carrier).variables) for a in self.weights]
        return DirichletPrior(self.model, self.grid, tables)

    def evidence(self, counts: Vector) -> mpq:
        """The marginal likelihood of one ordered sample that has these counts."""
        return _exact(self._evidence(counts), counts, "use `log_evidence`")

    def log_evidence(self, counts: Vector) -> float:
        """The logarithm of `evidence`, found without it."""
        return self._evidence(counts).log()

    def bayes_factor(self, other: DirichletPrior[Any], counts: Vector) -> mpq:
        """The evidence under this prior, over that under the other."""
        return _exact(self._against(other, counts), counts, "use `log_bayes_factor`")

    def log_bayes_factor(self, other: DirichletPrior[Any], counts: Vector) -> float:
        """The logarithm of `bayes_factor`, found without it."""
        return self._against(other, counts).log()

    def log_density(self, dist: Dist, kind: Kind | Literal["conditionals"]) -> float:
        """The logarithm of the density at a positive distribution, in the given coordinates.

        The density is ∏ q^(a − 1) / B in p^cond, and ∏ q^a / B in each θ, where B is the product of
        the rows' beta functions.

        >>> from fiberprod.decomposable import DecomposableModel
        >>> grid = fp.Grid({"x": "HT"})
        >>> prior = DecomposableModel([["x"]]).reference_prior(grid)
        >>> prior.log_density(fp.Dist.uniform(grid), "conditionals")  # log(2 / π)
        -0.45158270528945...
        """
        check_kind(kind, "conditionals")
        require(dist, Dist, "The distribution")
        model, grid = self.model, subgrid(self.grid, self.model.variables)
        point = aligned(dist.marginal(*grid.variables), grid, "The distribution and the prior")
        tables = chain_rule(positive_potentials(model, parts.cast(Dist, point)), model.separators)
        above, below = [], []
        for q, weights, step in zip(tables, self.weights, model._steps, strict=True):
            a = weights.marginal(*step.clique)
            above.append(powers(q, a - ones(named(a.carrier)) if kind == "conditionals" else a))
            above.append(Powers.of_gammas(multiplicities(a.marginal(*step.separator))))
            below.append(Powers.of_gammas(multiplicities(a)))
        return Powers.of_all(above, over=below).log()

    def __repr__(self) -> str:
        if len(self.weights) <= 4 and sum(a.carrier.size for a in self.weights) <= 16:
            return f"DirichletPrior({self.model!r}, {self.grid!r}, {list(self.weights)!r})"
        return f"<DirichletPrior on {count(self.grid.size)} cells, for {self.model!r}>"

    _repr_pretty_ = pretty

    def _read(self, counts: Vector) -> Vector:
        return aligned(read_counts(counts), self.grid, "The counts and the prior")

    def _evidence(self, counts: Vector) -> Powers:
        counts = self._read(counts)
        above, below = [], [self.model._uniform(self.grid, counts.total)]
        for weights, separator in zip(self.weights, self.model.separators, strict=True):
            observed = counts.marginal(*named(weights.carrier).variables)
            above.append(rising(weights, observed))
            below.append(rising(*(v.marginal(*separator) for v in (weights, observed))))
        return Powers.of_all(above, over=below)

    def _against(self, other: DirichletPrior[Any], counts: Vector) -> Powers:
        require(other, DirichletPrior, "The other prior")
        return self._evidence(counts) / other._evidence(counts)


def read_weights(weights: Vector) -> Vector:
    plain = read_counts(weights, "Dirichlet weights")
    if zeros := plain.carrier.size - positive_cells(plain):
        raise InputValueError(
            f"Dirichlet weights must be positive, but {count(zeros)} of those on "
            f"{brief(named(plain.carrier).variables)} are 0; give every cell some weight."
        )
    return plain


def _exact(product: Powers, counts: Vector, remedy: str) -> mpq:
    check_whole(counts, remedy)
    return mpq(product.exact(remedy))
