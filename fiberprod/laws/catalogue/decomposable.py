"""Decomposable models (arXiv:0707.3873).

Laws about parameters take arbitrary positive odds ratios, so a proof covers every point of each
model below. Laws about counts take a table with one observation added, and have no such proof.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations, product
from typing import Any

from fiberprod.combinations import glue
from fiberprod.decomposable import DecomposableModel, odds
from fiberprod.decomposable.parametrizations import Kind
from fiberprod.errors import ZeroMassError
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.probability import Dist, Vector
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.sets import FinSet, Grid

_KINDS: tuple[Kind, ...] = "mod", "cond", "cliq"
# A chain; an empty separator; a separator whose cells belong to two different earlier sets.
_SHAPES = "ab bc", "ac b", "a ab abc"
_GRID = Grid(dict.fromkeys("abc", (0, 1)))
_CELLS: list[Any] = list(_GRID)
_FEW = Scope(cases=12)

_about_parameters = law(scope=_FEW)
_about_counts = law(scope=_FEW, provable=False)


def _model(shape: str) -> DecomposableModel:
    return DecomposableModel(map(list, shape.split()))


def _orders(model: DecomposableModel) -> list[DecomposableModel]:
    return list(map(DecomposableModel, permutations(model.cliques)))


def _grid(names: Sequence[str]) -> Grid:
    return Grid({name: _GRID.levels(name) for name in names})


def _free_cells(model: DecomposableModel) -> list[tuple[int, Any]]:
    """Each clique's number with each of its cells whose residual is off the baseline."""
    return [
        (n, cell)
        for n, (clique, residual) in enumerate(zip(model.cliques, model.residuals, strict=True))
        for cell in product((0, 1), repeat=len(clique))
        if any(cell[clique.index(name)] for name in residual)
    ]


def _tables(model: DecomposableModel, values: dict[tuple[int, Any], Scalar]) -> list[Vector]:
    grids = enumerate(map(_grid, model.cliques))
    return [Vector([values.get((n, x), 1) for x in grid], on=grid) for n, grid in grids]


def _parameters(some: Source) -> tuple[DecomposableModel, dict[tuple[int, Any], Scalar]]:
    model = _model(some.element(_SHAPES))
    free = _free_cells(model)
    point = some.dist(FinSet([None, *free]), positive=True)
    return model, {cell: point[cell] / point[None] for cell in free}


def _point(some: Source, kind: Kind) -> tuple[DecomposableModel, list[Vector], Dist]:
    model, values = _parameters(some)
    tables = _tables(model, values)
    return model, tables, model.from_odds_ratios(tables, kind).marginal(*"abc")


def _counts(*cells: Any) -> Vector:
    return Vector(Counter(cells), on=_GRID)


def _sample(some: Source) -> list[Any]:
    """Observations that leave some cells of every clique empty, and one more."""
    return [(0, 0, 0), (0, 0, 0), (1, 0, 1), (1, 1, 1), some.element(_CELLS)]


def _ratio(dist: Vector, cell: tuple[int, ...]) -> Scalar:
    """A generalised odds ratio, by its definition as an alternating product."""
    corners = product(*({0, level} for level in cell))
    return math.prod(dist[y] ** (-1) ** (sum(cell) - sum(y)) for y in corners)


def _in_joint(names: Sequence[str], cell: Sequence[int]) -> tuple[int, ...]:
    levels = dict(zip(names, cell, strict=True))
    return tuple(levels.get(name, 0) for name in "abc")


@_about_counts
def order_keeps_structure(some: Source) -> Iterator[Sides]:
    """Residuals partition the variables; separators and dimension are the same in every order."""
    model = _model(some.element(["ab bc", "ac b", "a b c", "abc"]))
    for other in _orders(model):
        yield sorted(name for names in other.residuals for name in names), list("abc")
        yield sorted(map(sorted, other.separators)), sorted(map(sorted, model.separators))
        yield other.dimension(_GRID), len(_free_cells(model))


@_about_parameters
def is_iterated_combination(some: Source) -> Iterator[Sides]:
    """The product of the conditionals is the Markov combination of the clique marginals."""
    model, _, dist = _point(some, "cond")
    yield glue(*(dist.marginal(*clique) for clique in model.cliques)).marginal(*"abc"), dist
    yield model.from_conditionals(model.conditionals(dist)).marginal(*"abc"), dist


@_about_parameters
def hammersley_clifford(some: Source) -> Iterator[Sides]:
    """The joint odds ratios give the distribution back, and are 1 off the complete sets."""
    model, _, dist = _point(some, "cond")
    saturated = _model("abc")
    (ratios,) = saturated.odds_ratios(dist, "mod")
    yield saturated.from_odds_ratios([ratios], "mod"), dist
    complete = {_in_joint(model.cliques[n], cell) for n, cell in _free_cells(model)}
    for cell in _CELLS:
        if cell not in complete:
            yield ratios[cell], 1


@_about_parameters
def round_trips(some: Source) -> Iterator[Sides]:
    """Arbitrary positive odds ratios come back from the next parametrisation unchanged."""
    model, values = _parameters(some)
    tables = _tables(model, values)
    for kind, other in zip(_KINDS, _KINDS[1:] + _KINDS[:1], strict=True):
        converted = model.odds_ratios(model.from_odds_ratios(tables, kind), other)
        yield list(model.odds_ratios(model.from_odds_ratios(converted, other), kind)), tables


@_about_parameters
def conversions_are_local(some: Source) -> Iterator[Sides]:
    """Conversions clique by clique agree with the odds ratios of the joint table and marginals."""
    model, _, dist = _point(some, "cond")
    mod, cliq = model.odds_ratios(dist, "mod"), model.odds_ratios(dist, "cliq")
    marginals = [dist.marginal(*clique) for clique in model.cliques]
    for n, cell in _free_cells(model):
        yield mod[n][cell], _ratio(dist, _in_joint(model.cliques[n], cell))
        yield cliq[n][cell], _ratio(marginals[n], cell)


@_about_parameters
def likelihoods_agree(some: Source) -> Iterator[Sides]:
    """Z p(0) = 1, ∏ z_l(0) = Z, and the likelihood in each form is ∏ p^n."""
    model, _, dist = _point(some, "cond")
    sample = [(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 1), (1, 1, 1), (1, 1, 0)]
    for kind in _KINDS:
        tables = model.odds_ratios(dist, kind)
        sums = model.normalizers(tables, kind)
        yield math.prod(z[next(iter(z))] for z in sums), odds(dist).total
        yield model.likelihood(tables, kind, _counts(*sample)), math.prod(dist[x] for x in sample)


@_about_parameters
def jacobian_has_closed_forms(some: Source) -> Iterator[Sides]:
    """z_l(s) q_l(0 | s) = 1, and K, the product of all conditionals, is a monomial in exp θ and z.

    An odds ratio counts once for each cell that it enters, and z_l(s) once for each of its row.
    """
    model, _, dist = _point(some, "cond")
    kernels = model.conditionals(dist)
    everything = math.prod(x for q in kernels for s in q.dom for _, x in q(s).items())
    for kind, swept in zip(_KINDS[1:], (model.residuals, model.cliques), strict=True):
        tables = model.odds_ratios(dist, kind)
        closed: Scalar = 1
        for n, cell in _free_cells(model):
            levels = dict(zip(model.cliques[n], cell, strict=True))
            closed *= tables[n][cell] ** 2 ** sum(not levels[name] for name in swept[n])
        for q, z in zip(kernels, model.normalizers(tables, kind), strict=True):
            for s, total in z.items():
                yield total * q(s)[next(iter(q.cod))], 1
                closed /= total**q.cod.size
        yield closed, everything


@_about_parameters
def triangularity(some: Source) -> Iterator[Sides]:
    """Doubling θ^cliq's last entry doubles that of θ^mod, and else moves only its separator's."""
    model, values = _parameters(some)
    *others, last = values
    before, after = (
        model.odds_ratios(model.from_odds_ratios(_tables(model, point), "cliq"), "mod")
        for point in (values, values | {last: 2 * values[last]})
    )
    yield after[-1][last[1]], 2 * before[-1][last[1]]
    for n, cell in others:
        support = {name for name, level in zip(model.cliques[n], cell, strict=True) if level}
        if not support <= set(model.separators[-1]):
            yield after[n][cell], before[n][cell]


@_about_counts
def estimate_keeps_margins(some: Source) -> Iterator[Sides]:
    """The estimate has the observed clique marginals in any order, and Λ ≥ 1 = Λ(saturated)."""
    model, counts = _model(some.element(_SHAPES)), _counts(*_sample(some))
    fit = model.fit(counts)
    for clique in model.cliques:
        yield fit.expected.marginal(*clique), counts.marginal(*clique)
    yield DecomposableModel(model.cliques[::-1]).fit(counts).dist, fit.dist
    yield at_most(1, fit.likelihood_ratio)
    yield _model("abc").fit(counts).likelihood_ratio, 1


@_about_counts
def evidence_is_predictive(some: Source) -> Iterator[Sides]:
    """One more observation multiplies the evidence by its predictive probability."""
    prior = _model(some.element(_SHAPES)).reference_prior(_GRID)
    *seen, new = _sample(some)
    predictive = prior.update(_counts(*seen)).mean
    yield prior.evidence(_counts(*seen, new)), prior.evidence(_counts(*seen)) * predictive[new]
    yield sum(value for _, value in predictive.items()), prior.evidence(_counts())


@_about_counts
def updates_compose(some: Source) -> Sides:
    """Updating by two samples in turn is updating by both at once."""
    prior, sample = _model(some.element(_SHAPES)).reference_prior(_GRID), _sample(some)
    in_turn = prior.update(_counts(*sample[:2])).update(_counts(*sample[2:]))
    return in_turn, prior.update(_counts(*sample))


@_about_counts
def hyper_dirichlet_ignores_order(some: Source) -> Iterator[Sides]:
    """The hyper-Dirichlet evidence is the same in every order, and an edge's factor is local."""
    alpha, counts = Vector(range(1, 9), on=_GRID), _counts(*_sample(some))

    def evidence(shape: str, names: str = "abc") -> mpq:
        prior = _model(shape).hyper_dirichlet(alpha.marginal(*names))
        return prior.evidence(counts.marginal(*names))

    chain = evidence("ab bc")
    yield [evidence("bc ab"), evidence("b bc ab")], [chain, chain]
    yield chain / evidence("ab c"), evidence("bc", "bc") / evidence("b c", "bc")


@_about_counts
def reference_is_even_on_equal_cliques(some: Source) -> Sides:
    """If all cliques have equally many cells, the reference prior is hyper-Dirichlet."""
    model = _model(some.element(["ab bc", "a b c", "abc"]))
    counts, total = _counts(*_sample(some)), mpq(2 ** len(model.cliques[0]), 2)
    even = model.hyper_dirichlet(total, on=_GRID)
    return model.reference_prior(_GRID).evidence(counts), even.evidence(counts)


@_about_counts
def cuts_commute_with_fitting(some: Source) -> Iterator[Sides]:
    """On a cut, the marginal of the estimate is the estimate from the marginal."""
    shape, cut = some.element([("ab bc", "bc"), ("ac b", "ab"), ("abc", "ac")])
    model, counts = _model(shape), _counts(*_sample(some))
    sequence, estimate = model.with_cut(list(cut)), model.fit(counts).dist
    inner = DecomposableModel(c for c in sequence.cliques if set(c) <= set(cut))
    yield inner.fit(counts.marginal(*cut)).dist, estimate.marginal(*cut)
    yield sequence.fit(counts).dist, estimate


@_about_counts
def empty_cells_stop_only_odds_ratios(some: Source) -> Iterator[Sides]:
    """The estimate has odds ratios just if no clique cell is empty; Λ and evidence always exist."""
    model, counts = _model(some.element(_SHAPES)), _counts(*_sample(some))
    fit, is_finite = model.fit(counts), False
    with suppress(ZeroMassError):
        is_finite = bool(model.odds_ratios(fit.dist, "mod"))
    yield is_finite, all(n for c in model.cliques for _, n in counts.marginal(*c).items())
    yield at_most(1, fit.likelihood_ratio)
    yield at_most(model.reference_prior(_GRID).evidence(counts), 1)
