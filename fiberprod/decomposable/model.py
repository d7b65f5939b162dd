"""The distributions that factorise along a perfect sequence of cliques C_1, …, C_k:

    p(x) = ∏_l q_l(x_{R_l} | x_{S_l}) = ∏_l p_{C_l}(x) / p_{S_l}(x).

This is the iterated Markov combination of the clique marginals (arXiv:0707.3873, section 2).
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal, Self, cast

from fiberprod.decomposable import graph, parametrizations
from fiberprod.decomposable.baselines import Baseline, with_baseline
from fiberprod.decomposable.counts import check_grid, check_whole, read_counts, read_total
from fiberprod.decomposable.fit import Fit
from fiberprod.decomposable.graph import Graph
from fiberprod.decomposable.parametrizations import Kind, OddsRatios, check_kind
from fiberprod.decomposable.prior import DirichletPrior, read_weights
from fiberprod.decomposable.structure import Structure, check_dense
from fiberprod.errors import InputTypeError, UnknownLabelError
from fiberprod.probability import Dist, Kernel, Vector, ones
from fiberprod.scalars.annotations import Entry
from fiberprod.sets import Grid, Label, named, subgrid
from fiberprod.text import brief, count, listing, pretty, require


class DecomposableModel(Structure):
    """A model given by sets of variable names.

    A perfect sequence is kept as it is, even if some sets are not maximal. Otherwise the maximal
    sets are put in a perfect order. The order of the cliques counts in `==`.

    >>> model = DecomposableModel([["a", "b"], ["c", "d"], ["b", "c"]])
    >>> model.cliques
    (('a', 'b'), ('b', 'c'), ('c', 'd'))
    >>> model.separators, model.residuals
    (((), ('b',), ('c',)), (('a', 'b'), ('c',), ('d',)))
    """

    __slots__ = ()

    @staticmethod
    def from_graph(edges: Any) -> DecomposableModel:
        """The model of a networkx graph, or of pairs of names, with [name] for an isolated one.

        >>> DecomposableModel.from_graph([("a", "b"), ("b", "c"), ("a", "c"), ["d"]])
        DecomposableModel([('a', 'b', 'c'), ('d',)])
        """
        return DecomposableModel(Graph(graph.edges_and_vertices(edges)).cliques())

    @staticmethod
    def triangulated(sets: Iterable[Iterable[str]]) -> DecomposableModel:
        """A model in which each set, or edge, lies in a clique. It need not be the smallest.

        >>> DecomposableModel.triangulated([("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")])
        DecomposableModel([('a', 'b', 'c'), ('a', 'c', 'd')])
        """
        filled = Graph(graph.read_sets(sets, "A set"))
        filled.triangulate()
        return DecomposableModel(filled.cliques())

    def with_cut(self, names: Iterable[str]) -> DecomposableModel:
        """The same distributions, by a sequence that starts with the model of a marginal.

        The names must be a cut: each connected part of the rest has a complete boundary.

        >>> DecomposableModel([["a", "b"], ["b", "c"]]).with_cut(["c"])
        DecomposableModel([('c',), ('b', 'c'), ('a', 'b')])
        """
        cut = graph.read_names(names, "A cut")
        for name in cut:
            if name not in self._homes:
                known = listing(map(brief, self._homes), 12)
                raise UnknownLabelError(f"There is no variable {brief(name)}; choose from {known}.")
        return DecomposableModel(Graph(self.cliques).cut_sequence(cut))

    def fit(
        self,
        data: Any,
        weight: str | None = None,
        levels: Mapping[str, Iterable[Label]] | None = None,
        missing: Literal["drop", "keep"] | None = None,
    ) -> Fit[Self]:
        """The maximum likelihood fit to a `Vector` of counts, or to the rows of a dataframe.

        A dataframe's columns for the model's variables are counted, with the options of `tally`.
        """
        if isinstance(data, Vector):
            if any(option is not None for option in (weight, levels, missing)):
                raise InputTypeError("`weight`, `levels` and `missing` are for a dataframe only.")
            return Fit(self, data)
        from fiberprod.tables.tally import Records

        # The table of all variables can be as long as the frame, so it waits until it is needed.
        records = Records.read(data, self.variables, weight, levels, missing)
        cliques = list(map(records.count, self.cliques))
        return Fit._of(self, records.grid, cliques, partial(records.count, self.variables))

    def conditionals(self, dist: Dist) -> tuple[Kernel, ...]:
        """p^cond: for each clique, the kernel from its separator to its residual.

        A cell of the separator that has no mass has no row.

        >>> dist = fp.Vector([1, 3, 2, 2], on=fp.Grid({"x": "ab", "y": [0, 1]})).normalize()
        >>> model = DecomposableModel([["x"], ["x", "y"]])
        >>> model.conditionals(dist)[1](("a",))[1,]
        mpq(3,4)
        >>> model.from_conditionals(model.conditionals(dist)) == dist
        True
        """
        return tuple(parametrizations.kernels(self, dist))

    def from_conditionals(self, conditionals: Iterable[Kernel]) -> Dist:
        """The inverse of `conditionals`."""
        return parametrizations.from_kernels(self, conditionals)

    def odds_ratios(self, dist: Dist, kind: Kind, baseline: Baseline = None) -> tuple[Vector, ...]:
        """exp θ of a positive distribution, for the kind "mod", "cond" or "cliq".

        There is a table on each clique, which is 1 where the residual is at its baseline. A
        variable's baseline is its first level: the tables list one that is chosen here first.
        Variables outside the model are summed out, and what remains must lie in the model.

        >>> dist = fp.Vector([1, 3, 2, 2], on=fp.Grid({"x": "ab", "y": [0, 1]})).normalize()
        >>> model = DecomposableModel([["x", "y"]])
        >>> model.odds_ratios(dist, "mod")[0]["b", 1]
        mpq(1,3)
        >>> model.from_odds_ratios(model.odds_ratios(dist, "cond", {"x": "b"}), "cond") == dist
        True
        """
        check_kind(kind)
        require(dist, Dist, "The distribution")
        return tuple(parametrizations.odds_ratios(self, with_baseline(dist, baseline), kind))

    def from_odds_ratios(self, tables: Iterable[Vector], kind: Kind) -> Dist:
        """The inverse of `odds_ratios`. Any positive entries will do, rational functions too.

        >>> table = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> DecomposableModel([["x"]]).from_odds_ratios([table], "mod")["b",]
        mpq(3,4)
        """
        return OddsRatios(self, tables, kind).distribution()

    def normalizers(self, tables: Iterable[Vector], kind: Kind) -> tuple[Vector, ...]:
        """The partition functions: Z alone for "mod", and else a table z_l on each separator."""
        return tuple(OddsRatios(self, tables, kind).normalizers())

    def statistics(
        self, counts: Vector, kind: Kind, baseline: Baseline = None
    ) -> tuple[Vector, ...]:
        """The canonical statistics: the exponent of each of the `odds_ratios` in the likelihood.

        >>> counts = fp.Vector([1, 3, 2, 2], on=fp.Grid({"x": "ab", "y": [0, 1]}))
        >>> dict(DecomposableModel([["x", "y"]]).statistics(counts, "mod")[0].nonzero())
        {('a', 1): mpq(5,1), ('b', 0): mpq(4,1), ('b', 1): mpq(2,1)}
        """
        check_kind(kind)
        counts = with_baseline(read_counts(counts), baseline)
        check_grid(grid := named(counts.carrier))
        check_dense(grid, self.cliques)
        return tuple(parametrizations.statistics(self, counts, kind))

    def likelihood(self, tables: Iterable[Vector], kind: Kind, counts: Vector) -> Entry:
        """∏ p(x)^n(x), from the odds ratios, their `statistics` and their `normalizers`.

        >>> table = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> DecomposableModel([["x"]]).likelihood([table], "mod", table)
        mpq(27,256)
        """
        product = OddsRatios(self, tables, kind).likelihood(read_counts(counts))
        check_whole(counts, "use `log_likelihood`")
        return cast("Entry", product.exact("use `log_likelihood`"))

    def log_likelihood(self, tables: Iterable[Vector], kind: Kind, counts: Vector) -> float:
        """The logarithm of `likelihood`, found without it."""
        return OddsRatios(self, tables, kind).likelihood(read_counts(counts)).log()

    def reference_prior(self, grid: Grid) -> DirichletPrior[Self]:
        """Dirichlet(1/2, …, 1/2) for each row of p^cond. It depends on the order of the cliques.

        >>> grid = fp.Grid({"x": "ab"})
        >>> DecomposableModel([["x"]]).reference_prior(grid).evidence(fp.Vector([2, 0], on=grid))
        mpq(3,8)
        """
        check_grid(grid)
        weights = (ones(subgrid(grid, clique)) / 2 for clique in self.cliques)
        return DirichletPrior(self, grid, weights)

    def hyper_dirichlet(self, alpha: Any, on: Grid | None = None) -> DirichletPrior[Self]:
        """The prior whose weights are the marginals of one table. Every order gives the same law.

        `alpha` is a positive `Vector` on a grid, or a total to spread evenly over the grid `on`.

        >>> prior = DecomposableModel([["x"]]).hyper_dirichlet(3, on=fp.Grid({"x": "ab"}))
        >>> prior.weights[0]["a",]
        mpq(3,2)
        """
        if isinstance(alpha, Vector) != (on is None):
            raise InputTypeError("Give a Vector of weights alone, or their total with `on=grid`.")
        if on is None:
            alpha = read_weights(alpha)
            weights = (alpha.marginal(*clique) for clique in self.cliques)
            return DirichletPrior(self, named(alpha.carrier), weights)
        check_grid(on)
        total, grids = read_total(alpha), (subgrid(on, clique) for clique in self.cliques)
        return DirichletPrior(self, on, (total * Dist.uniform(grid) for grid in grids))

    def __repr__(self) -> str:
        if len(self.cliques) <= 12 and len(self._homes) <= 24:
            shown = map(_spelled, self.cliques)
            return f"DecomposableModel([{', '.join(shown)}])"
        first = listing(map(brief, self.cliques), 3)
        return f"<DecomposableModel of {count(len(self.cliques))} cliques: {first}>"

    _repr_pretty_ = pretty


def _spelled(clique: tuple[str, ...]) -> str:
    names = ", ".join(map(brief, clique))
    return f"({names},)" if len(clique) == 1 else f"({names})"
