"""The parametrisations of a decomposable distribution p. Each θ is held exactly, as t = exp θ.

p^cond is the conditionals q_l of each residual R_l given its separator S_l. With M_A the Möbius
sweeps along the variables A, table l of a θ holds, wherever R_l is not at its baseline,

    "mod"    M_V p          odds ratios of the joint table
    "cond"   M_{R_l} q_l    odds ratios of the residual, slice by slice
    "cliq"   M_{C_l} q_l    odds ratios of the clique's marginal

Every conversion goes through *potentials*: tables on the cliques whose product is in proportion to
p. The chain rule gives each q_l from them, and M_V of their product is the product of their sweeps.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, get_args

from fiberprod.decomposable import baselines
from fiberprod.decomposable.baselines import at_baseline, first_cell, on_baseline
from fiberprod.decomposable.counts import aligned, check_grid, joint, powers
from fiberprod.decomposable.graph import Names, Step
from fiberprod.decomposable.structure import Structure, check_dense
from fiberprod.errors import CarrierError, InputValueError, ZeroMassError
from fiberprod.probability import (
    Dist,
    Kernel,
    Vector,
    as_table,
    has_zeros,
    indicator,
    multiply,
    ones,
    parents_of,
    parts,
)
from fiberprod.probability.factors import (
    chain_rule,
    check_bits,
    factors_of,
    in_lowest_terms,
    size_in_bits,
)
from fiberprod.scalars.powers import Powers
from fiberprod.sets import FinSet, Grid, named, padding, subgrid
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import brief, number, require

Kind = Literal["mod", "cond", "cliq"]


def check_kind(kind: object, *others: str) -> None:
    kinds = *get_args(Kind), *others
    require(kind, str, "The kind of parameter")
    if kind not in kinds:
        raise InputValueError(f"There is no kind {brief(kind)}; choose from {brief(kinds)}.")


# From a distribution.


def potentials_of(model: Structure, dist: Dist) -> list[Vector]:
    """Potentials of the marginal of `dist` on the model's variables."""
    require(dist, Dist, "The distribution")
    dist = dist.marginal(*model.variables)
    check_dense(grid := named(dist.carrier), model.cliques)
    owned = [[ones(subgrid(grid, clique))] for clique in model.cliques]
    for factor in factors_of(dist) if owned else ():
        if (place := model._owner(named(factor.carrier).variables)) is None:
            return _from_marginals(model, dist)
        owned[place].append(factor)
    return [in_lowest_terms(multiply(factors)) for factors in owned]


def _from_marginals(model: Structure, dist: Dist) -> list[Vector]:
    marginals = [dist.marginal(*clique) for clique in model.cliques]
    if joint(marginals, named(dist.carrier)) != dist:
        raise InputValueError(
            f"The distribution does not factorise over the cliques of {brief(model)}; take "
            "`model.fit(dist).dist`, the nearest one that does, or a larger model."
        )
    pairs = zip(marginals, model.separators, strict=True)
    return [in_lowest_terms(p / p.marginal(*separator)) for p, separator in pairs]


def positive_potentials(model: Structure, dist: Dist) -> list[Vector]:
    potentials = potentials_of(model, dist)
    for clique, table in zip(model.cliques, potentials, strict=True):
        if has_zeros(table):
            cell = next(x for x, value in table.items() if not value)
            raise ZeroMassError(
                f"The cell {brief(cell)} of the clique {brief(clique)} has no mass, so the "
                "odds ratios are not finite; merge levels, or take the mean of a posterior."
            )
    return potentials


def kernels(model: Structure, dist: Dist) -> Iterator[Kernel]:
    """Each q_l, from those cells of its separator that have mass."""
    tables = chain_rule(potentials_of(model, dist), model.separators)
    for place, step in enumerate(model._steps):
        if has_zeros(parent := tables[step.parent]):
            tables[place] *= indicator(indicator(parent).marginal(*step.separator))
        # A conditional does not depend on the total, so the table is not normalised first.
        yield parts.cast(Dist, tables[place]).conditional(*step.separator)


def odds_ratios(model: Structure, dist: Dist, kind: Kind) -> list[Vector]:
    tables = positive_potentials(model, dist)
    tables = _owned(model, tables) if kind == "mod" else chain_rule(tables, model.separators)
    return _bounded(
        baselines.ratios(table / at_baseline(table, step.residual), _swept(step, kind))
        for step, table in zip(model._steps, tables, strict=True)
    )


def _owned(model: Structure, potentials: Sequence[Vector]) -> list[Vector]:
    """What lies on a separator belongs to earlier cliques, and the parent passes it on in turn."""
    tables = list(potentials)
    for place, step in reversed(list(enumerate(model._steps))):
        if step.separator:
            separator = subgrid(clique := named(tables[place].carrier), step.separator)
            edge = tables[place].pull(padding(separator, clique))
            edge /= edge[first_cell(separator)]
            tables[step.parent] = in_lowest_terms(tables[step.parent] * edge)
    return tables


# Back to a distribution.


def from_kernels(model: Structure, given: Iterable[Kernel]) -> Dist:
    """A kernel may lack the row of a cell without mass: rule Z refuses mass that reaches one."""
    levels: dict[str, FinSet] = {}
    tables = []
    for step, kernel in model._one_each(given, Kernel):
        parents, cod = parents_of(kernel), kernel.cod
        parents = step.separator if parents is None else parents
        children = cod.variables if isinstance(cod, Grid) else ()
        if (set(parents), set(children)) != (set(step.separator), set(step.residual)):
            raise CarrierError(
                f"The kernel of the clique {brief(step.clique)} must go from the grid of "
                f"{brief(step.separator)} to that of {brief(step.residual)}; got {brief(kernel)}."
            )
        levels |= {name: named(cod).levels(name) for name in children}
        tables.append(as_table(kernel, Grid({name: levels[name] for name in parents})))
    return joint(tables, Grid(levels))


class OddsRatios:
    """The tables t_l that a user gives, the grid of all variables, and the potentials U t_l."""

    def __init__(self, model: Structure, given: Iterable[Vector], kind: Kind) -> None:
        check_kind(kind)
        levels: dict[str, FinSet] = {}
        self.tables = []
        for step, table in model._one_each(given, Vector):
            levels |= {name: named(table.carrier).levels(name) for name in step.residual}
            self.tables.append(_read(step, table, Grid({x: levels[x] for x in step.clique})))
        self.model, self.kind, self.grid = model, kind, Grid(levels)
        pairs = zip(model._steps, self.tables, strict=True)
        self.potentials = _bounded(baselines.products(t, _swept(step, kind)) for step, t in pairs)

    def distribution(self) -> Dist:
        if self.kind != "mod":
            return joint(self.potentials, self.grid)
        product = aligned(self._product(), self.grid, "The tables")
        return parts.cast(Dist, product / product.total)

    def normalizers(self) -> list[Vector]:
        if self.kind == "mod":
            return [self._product().marginal()]
        return [w.marginal(*s) for w, s in zip(self.potentials, self.model.separators, strict=True)]

    def likelihood(self, counts: Vector) -> Powers:
        """∏ t^statistic / ∏ normalizer^count."""
        own = aligned(counts.marginal(*self.grid.variables), self.grid, "The counts and the tables")
        above = map(powers, self.tables, statistics(self.model, own, self.kind))
        below = [powers(z, own.marginal(*named(z.carrier).variables)) for z in self.normalizers()]
        return Powers.of_all(above, [*below, self.model._uniform(named(counts.carrier), own.total)])

    def _product(self) -> Vector:
        with as_meant():
            return multiply(self.potentials or [ones(self.grid)])


def statistics(model: Structure, counts: Vector, kind: Kind) -> Iterator[Vector]:
    for step in model._steps:
        sums = baselines.tails(counts.marginal(*step.clique), _swept(step, kind))
        yield sums - on_baseline(sums, step.residual)


def _read(step: Step, table: Vector, grid: Grid) -> Vector:
    check_grid(grid)
    table = aligned(table, grid, f"The clique {brief(step.clique)} and its table")
    check_dense(grid, (step.clique,))
    baselines.check_positive(table, "An odds ratio")
    if (edge := at_baseline(table, step.residual)) != ones(grid):
        cell = next(x for x, value in edge.items() if value != 1)
        raise InputValueError(
            f"The entry at {brief(cell)} of the clique {brief(step.clique)} is "
            f"{number(table[cell])}, but {brief(step.residual)} is at its baseline there; "
            "make it 1, or list the baseline of each variable as its first level."
        )
    return table


def _swept(step: Step, kind: Kind) -> Names:
    """A residual of one variable needs no sweep, as only its baseline would divide, which is 1."""
    residual = step.residual if len(step.residual) > 1 else ()
    return residual if kind == "cond" else step.separator + residual


def _bounded(tables: Iterable[Vector]) -> list[Vector]:
    """The tables, unless they grow too long on the way."""
    listed, size = [], 0
    for table in tables:
        listed.append(table)
        check_bits(size := size + size_in_bits(table))
    return listed
