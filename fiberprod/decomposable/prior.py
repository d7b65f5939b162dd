"""Conjugate priors: an independent Dirichlet law for each row q_l(· | s) of p^cond.

With weights a_l on the cliques, and rise(a, n) = a (a + 1) … (a + n − 1), an ordered sample has
the probability

    ∏_l ∏_x rise(a_l(x), n_{C_l}(x)) / ∏_s rise(a_l(s), n_{S_l}(s)),

and the posterior has the weights a_l + n_{C_l}.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs
from gmpy2 import mpq

from fiberprod.decomposable import parametrizations
from fiberprod.decomposable.counts import (
    aligned,
    check_whole,
    joint,
    multiplicities,
    read_counts,
    rising,
    subgrid,
)
from fiberprod.decomposable.graph import Step
from fiberprod.decomposable.parametrizations import Kind, check_kind, one_each
from fiberprod.decomposable.products import Product
from fiberprod.decomposable.tables import Table, check_dense
from fiberprod.errors import InputValueError
from fiberprod.probability.dist import Dist
from fiberprod.probability.vector import Vector
from fiberprod.sets.grid import Grid
from fiberprod.text import brief, count, pretty, require

if TYPE_CHECKING:
    from fiberprod.decomposable.model import DecomposableModel


@attrs.frozen(init=False, repr=False)
class DirichletPrior:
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

    model: DecomposableModel
    grid: Grid
    weights: tuple[Vector, ...]

    def __init__(self, model: DecomposableModel, grid: Grid, weights: Iterable[Vector]) -> None:
        from fiberprod.decomposable.model import DecomposableModel

        require(model, DecomposableModel, "The model")
        check_grid(grid)
        tables = []
        for step, given in one_each(model._steps, weights, Vector):
            own = subgrid(grid, sorted(step.clique, key=grid._axis))
            roles = f"The clique {brief(step.clique)} and its weights"
            tables.append(aligned(read_weights(given), own, roles))
        self.__attrs_init__(model, grid, tuple(tables))

    @cached_property
    def mean(self) -> Dist:
        """The expected distribution, which is also that of the next observation."""
        return joint(self.weights, self.grid)

    def update(self, counts: Vector) -> DirichletPrior:
        """The posterior.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> prior = fp.decomposable.DecomposableModel([["x"]]).reference_prior(counts.carrier)
        >>> prior.update(counts).weights[0]["b",]
        mpq(7,2)
        """
        counts, tables = self._read(counts), []
        check_dense(self.grid, self.model.cliques)
        for weights in self.weights:
            a, n = map(Table.from_vector, (weights, counts.marginal(*weights._grid.variables)))
            tables.append(Table(a.names, a.values + n.values).to_vector(self.grid))
        return DirichletPrior(self.model, self.grid, tables)

    def evidence(self, counts: Vector) -> mpq:
        """The marginal likelihood of one ordered sample that has these counts.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> prior = fp.decomposable.DecomposableModel([["x"]]).reference_prior(counts.carrier)
        >>> prior.evidence(counts)
        mpq(5,128)
        """
        return _exact(self._evidence(counts), counts, "use `log_evidence`")

    def log_evidence(self, counts: Vector) -> float:
        """The logarithm of `evidence`, found without it.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> prior = fp.decomposable.DecomposableModel([["x"]]).reference_prior(counts.carrier)
        >>> round(prior.log_evidence(counts), 3)
        -3.243
        """
        return self._evidence(counts).log()

    def bayes_factor(self, other: DirichletPrior, counts: Vector) -> mpq:
        """The evidence under this prior, over that under the other.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> prior = fp.decomposable.DecomposableModel([["x"]]).reference_prior(counts.carrier)
        >>> prior.update(counts).bayes_factor(prior, counts)
        mpq(99,50)
        """
        return _exact(self._against(other, counts), counts, "use `log_bayes_factor`")

    def log_bayes_factor(self, other: DirichletPrior, counts: Vector) -> float:
        """The logarithm of `bayes_factor`, found without it.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> prior = fp.decomposable.DecomposableModel([["x"]]).reference_prior(counts.carrier)
        >>> round(prior.update(counts).log_bayes_factor(prior, counts), 3)
        0.683
        """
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
        grid, steps = subgrid(self.grid, self.model.variables), self.model._steps
        point = aligned(dist.marginal(*grid.variables), grid, "The distribution and the prior")
        potentials = parametrizations.positive_potentials(self.model, Dist._of(grid, point._tree))
        weights = [Table.from_vector(a.marginal(*s.clique)) for a, s in self._weighted_steps]
        exponents = [Table(a.names, a.values - int(kind == "conditionals")) for a in weights]
        kernel = parametrizations.powers(
            parametrizations.eliminate(steps, potentials)[0], exponents
        )
        sums = [a.marginal(*step.separator) for a, step in self._weighted_steps]
        above, below = (
            [Product.of_gammas(multiplicities(a)) for a in s] for s in (sums, self.weights)
        )
        return Product.of_all([kernel, *above], over=below).log()

    def __repr__(self) -> str:
        if len(self.weights) <= 4 and sum(a.carrier.size for a in self.weights) <= 16:
            return f"DirichletPrior({self.model!r}, {self.grid!r}, {list(self.weights)!r})"
        return f"<DirichletPrior on {count(self.grid.size)} cells, for {self.model!r}>"

    _repr_pretty_ = pretty

    @property
    def _weighted_steps(self) -> Iterable[tuple[Vector, Step]]:
        return zip(self.weights, self.model._steps, strict=True)

    def _read(self, counts: Vector) -> Vector:
        return aligned(read_counts(counts), self.grid, "The counts and the prior")

    def _evidence(self, counts: Vector) -> Product:
        counts = self._read(counts)
        above, below = [], [self.model._uniform(self.grid, counts.total)]
        for weights, step in self._weighted_steps:
            observed = counts.marginal(*weights._grid.variables)
            above.append(rising(weights, observed))
            below.append(rising(*(v.marginal(*step.separator) for v in (weights, observed))))
        return Product.of_all(above, over=below)

    def _against(self, other: DirichletPrior, counts: Vector) -> Product:
        require(other, DirichletPrior, "The other prior")
        return self._evidence(counts) / other._evidence(counts)


def check_grid(grid: Grid) -> None:
    require(grid, Grid, "The grid")
    if not grid:
        raise InputValueError(f"{brief(grid)} is empty; give each variable a level.")


def read_weights(weights: Vector) -> Vector:
    plain = read_counts(weights, "Dirichlet weights")
    if zeros := plain.carrier.size - int(plain._tree.support().total()):
        raise InputValueError(
            f"Dirichlet weights must be positive, but {count(zeros)} of those on "
            f"{brief(plain._grid.variables)} are 0; give every cell some weight."
        )
    return plain


def _exact(product: Product, counts: Vector, remedy: str) -> mpq:
    check_whole(counts, remedy)
    return mpq(product.exact(remedy))
