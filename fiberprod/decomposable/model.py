"""The distributions that factorise along a perfect sequence of cliques C_1, …, C_k:

    p(x) = ∏_l q_l(x_{R_l} | x_{S_l}) = ∏_l p_{C_l}(x) / p_{S_l}(x).

This is the iterated Markov combination of the clique marginals (arXiv:0707.3873, section 2).
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, Literal

import attrs
from gmpy2 import mpq

from fiberprod.decomposable import graph, kernels, parametrizations
from fiberprod.decomposable.counts import aligned, cells, check_whole, even, read_counts, subgrid
from fiberprod.decomposable.fit import Fit
from fiberprod.decomposable.graph import Graph, Names, Step
from fiberprod.decomposable.parametrizations import Kind, check_kind, read_tables
from fiberprod.decomposable.prior import DirichletPrior, check_grid, read_weights
from fiberprod.decomposable.products import Product
from fiberprod.decomposable.tables import check_dense, relevelled
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.probability.dist import Dist
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.vector import Vector
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.text import brief, count, listing, number, pretty, require


@attrs.frozen(init=False, repr=False)
class DecomposableModel:
    """A model given by sets of variable names.

    A perfect sequence is kept as it is, even if some sets are not maximal. Otherwise the maximal
    sets are put in a perfect order. The order of the cliques counts in `==`.

    >>> model = DecomposableModel([["a", "b"], ["c", "d"], ["b", "c"]])
    >>> model.cliques
    (('a', 'b'), ('b', 'c'), ('c', 'd'))
    >>> model.separators, model.residuals
    (((), ('b',), ('c',)), (('a', 'b'), ('c',), ('d',)))
    """

    cliques: tuple[Names, ...] = attrs.field(eq=lambda cliques: tuple(map(frozenset, cliques)))
    _steps: tuple[Step, ...] = attrs.field(eq=False)

    def __init__(self, cliques: Iterable[Iterable[str]]) -> None:
        sets = graph.read_sets(cliques, "A clique")
        steps = graph.steps(sets) or graph.steps(Graph(sets).reordered()) or ()
        self.__attrs_init__(tuple(step.clique for step in steps), steps)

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

    @property
    def variables(self) -> Names:
        """The names, in order of first appearance."""
        return tuple(self._homes)

    @property
    def separators(self) -> tuple[Names, ...]:
        """What each clique shares with the earlier ones. Empty and repeated ones are kept."""
        return tuple(step.separator for step in self._steps)

    @property
    def residuals(self) -> tuple[Names, ...]:
        """What each clique adds to the earlier ones."""
        return tuple(step.residual for step in self._steps)

    @property
    def histories(self) -> tuple[Names, ...]:
        """The variables of each clique and all earlier ones."""
        return tuple(accumulate(self.residuals))

    def dimension(self, grid: Grid) -> int:
        """The number of free parameters, for variables with these levels.

        >>> DecomposableModel([["x"], ["y"]]).dimension(fp.Grid({"x": "ab", "y": "abc"}))
        3
        """
        check_grid(grid)
        return sum(cells(grid, step.clique) - cells(grid, step.separator) for step in self._steps)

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
    ) -> Fit:
        """The maximum likelihood fit to a `Vector` of counts, or to the rows of a dataframe.

        A dataframe's columns for the model's variables are counted, with the options of `tally`.

        >>> counts = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> DecomposableModel([["x"]]).fit(counts).dist["b",]
        mpq(3,4)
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
        potentials = parametrizations.potentials_of(self, dist)
        tables, _ = parametrizations.eliminate(self._steps, potentials)
        return tuple(kernels.to_kernels(self._steps, dist._grid, tables))

    def from_conditionals(self, conditionals: Iterable[Kernel]) -> Dist:
        """The inverse of `conditionals`.

        >>> model, dist = DecomposableModel([["x"]]), fp.Dist.uniform(fp.Grid({"x": "ab"}))
        >>> model.from_conditionals(model.conditionals(dist)) == dist
        True
        """
        return kernels.from_kernels(self._steps, conditionals)

    def odds_ratios(
        self, dist: Dist, kind: Kind, baseline: Mapping[str, Label] | None = None
    ) -> tuple[Vector, ...]:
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
        dist = relevelled(dist, baseline)
        potentials = parametrizations.positive_potentials(self, dist)
        tables = parametrizations.odds_ratios(self, potentials, kind)
        return tuple(table.to_vector(dist._grid) for table in tables)

    def from_odds_ratios(self, tables: Iterable[Vector], kind: Kind) -> Dist:
        """The inverse of `odds_ratios`. Any positive entries will do, rational functions too.

        >>> table = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> DecomposableModel([["x"]]).from_odds_ratios([table], "mod")["b",]
        mpq(3,4)
        """
        check_kind(kind)
        return parametrizations.distribution(self._steps, *read_tables(self._steps, tables), kind)

    def normalizers(self, tables: Iterable[Vector], kind: Kind) -> tuple[Vector, ...]:
        """The partition functions: Z alone for "mod", and else a table z_l on each separator.

        >>> table = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> DecomposableModel([["x"]]).normalizers([table], "mod")[0].total
        mpq(4,1)
        """
        check_kind(kind)
        grid, read = read_tables(self._steps, tables)
        sums = parametrizations.normalizers(self._steps, read, kind)
        return tuple(table.to_vector(grid) for table in sums)

    def statistics(
        self, counts: Vector, kind: Kind, baseline: Mapping[str, Label] | None = None
    ) -> tuple[Vector, ...]:
        """The canonical statistics: the exponent of each of the `odds_ratios` in the likelihood.

        >>> counts = fp.Vector([1, 3, 2, 2], on=fp.Grid({"x": "ab", "y": [0, 1]}))
        >>> dict(DecomposableModel([["x", "y"]]).statistics(counts, "mod")[0].nonzero())
        {('a', 1): mpq(5,1), ('b', 0): mpq(4,1), ('b', 1): mpq(2,1)}
        """
        check_kind(kind)
        counts = relevelled(read_counts(counts), baseline)
        check_grid(counts._grid)
        check_dense(counts._grid, self.cliques)
        tables = parametrizations.statistics(self._steps, counts, kind)
        return tuple(table.to_vector(counts._grid) for table in tables)

    def likelihood(self, tables: Iterable[Vector], kind: Kind, counts: Vector) -> Scalar:
        """∏ p(x)^n(x), from the odds ratios, their `statistics` and their `normalizers`.

        >>> table = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> DecomposableModel([["x"]]).likelihood([table], "mod", table)
        mpq(27,256)
        """
        product = self._likelihood(tables, kind, counts)
        check_whole(counts, "use `log_likelihood`")
        return product.exact("use `log_likelihood`")

    def log_likelihood(self, tables: Iterable[Vector], kind: Kind, counts: Vector) -> float:
        """The logarithm of `likelihood`, found without it.

        >>> table = fp.Vector([1, 3], on=fp.Grid({"x": "ab"}))
        >>> round(DecomposableModel([["x"]]).log_likelihood([table], "mod", table), 3)
        -2.249
        """
        return self._likelihood(tables, kind, counts).log()

    def reference_prior(self, grid: Grid) -> DirichletPrior:
        """Dirichlet(1/2, …, 1/2) for each row of p^cond. It depends on the order of the cliques.

        >>> grid = fp.Grid({"x": "ab"})
        >>> DecomposableModel([["x"]]).reference_prior(grid).evidence(fp.Vector([2, 0], on=grid))
        mpq(3,8)
        """
        check_grid(grid)
        weights = (even(subgrid(grid, clique), mpq(1, 2)) for clique in self.cliques)
        return DirichletPrior(self, grid, weights)

    def hyper_dirichlet(self, alpha: Any, on: Grid | None = None) -> DirichletPrior:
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
            return DirichletPrior(self, alpha._grid, (alpha.marginal(*c) for c in self.cliques))
        check_grid(on)
        total, grids = read_total(alpha), (subgrid(on, clique) for clique in self.cliques)
        return DirichletPrior(self, on, (even(grid, total / grid.size) for grid in grids))

    def __repr__(self) -> str:
        if len(self.cliques) <= 12 and len(self._homes) <= 24:
            shown = (f"({', '.join(map(brief, c))}{',' * (len(c) == 1)})" for c in self.cliques)
            return f"DecomposableModel([{', '.join(shown)}])"
        first = listing(map(brief, self.cliques), 3)
        return f"<DecomposableModel of {count(len(self.cliques))} cliques: {first}>"

    _repr_pretty_ = pretty

    @cached_property
    def _homes(self) -> dict[str, int]:
        """The first clique that holds each variable."""
        return {name: n for n, step in enumerate(self._steps) for name in step.residual}

    def _holds(self, names: Names) -> bool:
        return not names or set(names) <= set(self.cliques[graph.owner(names, self._homes)])

    def _uniform(self, grid: Grid, total: mpq) -> Product:
        """What the variables in no clique divide a likelihood by."""
        rest = (name for name in grid.variables if name not in self._homes)
        return Product.of_powers([(mpq(cells(grid, rest)), total)])

    def _likelihood(self, tables: Iterable[Vector], kind: Kind, counts: Vector) -> Product:
        check_kind(kind)
        (grid, read), counts = read_tables(self._steps, tables), read_counts(counts)
        own = aligned(counts.marginal(*self.variables), grid, "The counts and the tables")
        uniform = self._uniform(counts._grid, counts.total)
        return parametrizations.likelihood(self._steps, read, kind, own) / uniform


def read_total(alpha: Any) -> mpq:
    if (total := rational(alpha)) <= 0:
        raise InputValueError(f"The prior's total must be positive, not {number(total)}; try 1.")
    return total
