"""Parameters, fits, priors and the search, against brute force on the joint table."""

import math
import pickle
from collections import Counter
from itertools import combinations, product

import gmpy2
import networkx as nx
import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.decomposable import (
    DecomposableModel,
    DirichletPrior,
    Fit,
    logarithms,
    odds,
    search,
)
from fiberprod.decomposable import fit as fitting
from fiberprod.probability import factors
from fiberprod.scalars import integers

KINDS = "mod", "cond", "cliq"
SHAPES = ["ab bc", "cb ba", "a b c", "abc bcd cde", "ab ac ad", "b ab bc de", "ab bc bcd", "abc"]
NUMBERS = [1, 2, 3, 7, 2**53 + 1, 2**63]


def model_of(shape):
    return DecomposableModel(map(list, shape.split()))


def grid_of(**sizes):
    return fp.Grid({name: range(size) for name, size in sizes.items()})


@st.composite
def cases(draw, numbers):
    """A model, and counts on its variables in some order, with one to three levels each."""
    model, random = model_of(draw(st.sampled_from(SHAPES))), draw(st.randoms(use_true_random=True))
    names = draw(st.permutations(model.variables))
    grid = grid_of(**{name: draw(st.sampled_from([2, 3, 2, 1])) for name in names})
    return model, fp.Vector([1, *random.choices(numbers, k=grid.size - 1)], on=grid)


def part(vector, cell, names):
    return tuple(cell[vector.carrier.variables.index(name)] for name in names)


def margin(vector, names):
    sums = Counter()
    for cell, value in vector.items():
        sums[part(vector, cell, names)] += value
    return sums


def estimate(model, counts):
    fitted = dict.fromkeys(counts, mpq(1))
    for clique, separator in zip(model.cliques, model.separators, strict=True):
        top, bottom = margin(counts, clique), margin(counts, separator)
        for x in fitted:
            fitted[x] *= top[part(counts, x, clique)] / (bottom[part(counts, x, separator)] or 1)
    return fitted


def ratio(table, cell, is_swept):
    choices = [{0, x} if swept else {x} for x, swept in zip(cell, is_swept, strict=True)]
    return math.prod(
        table[y] ** (-1) ** sum(a != b for a, b in zip(cell, y, strict=True))
        for y in product(*choices)
    )


def log(value):
    with gmpy2.context(precision=400):
        return float(gmpy2.log(value))


@settings(max_examples=30)
@given(cases(NUMBERS), st.sampled_from(KINDS), st.booleans())
def test_odds_ratios_are_alternating_products(case, kind, is_dense):
    model, counts = case
    joint = estimate(model, counts)
    dist = fp.Dist(joint, on=counts.carrier) if is_dense else model.fit(counts).dist
    names, found = counts.carrier.variables, model.odds_ratios(dist, kind)
    for clique, residual, table in zip(model.cliques, model.residuals, found, strict=True):
        marginal = margin(dist, clique)
        for cell, value in table.items():
            levels = dict(zip(clique, cell, strict=True))
            if not any(levels[name] for name in residual):
                assert value == 1
            elif kind == "mod":
                assert value == ratio(joint, [levels.get(v, 0) for v in names], [1] * len(names))
            else:
                is_swept = [kind == "cliq" or name in residual for name in clique]
                assert value == ratio(marginal, cell, is_swept)
    back = model.from_odds_ratios(found, kind)
    assert dict(back.marginal(*names).items()) == joint
    for name in names:
        assert dict(back.marginal(name).items()) == margin(dist, [name])
    sample = fp.Vector([n % 3 for n in range(len(joint))], on=counts.carrier)
    likelihood = math.prod(joint[x] ** int(n) for x, n in sample.items())
    assert model.likelihood(found, kind, sample) == likelihood
    assert model.log_likelihood(found, kind, sample) == pytest.approx(log(likelihood), rel=1e-14)


@settings(max_examples=40)
@given(cases([0, 0, 0, 1, 2, 5]))
def test_a_fit_with_zeros_agrees_with_brute_force(case):
    model, counts = case
    fit, joint, total = model.fit(counts), estimate(model, counts), counts.total
    assert dict(fit.dist.items()) == joint
    exact = math.prod((n / total / joint[x]) ** int(n) for x, n in counts.nonzero())
    assert fit.likelihood_ratio == exact
    assert fit.deviance == pytest.approx(2 * log(exact), rel=1e-14, abs=0)
    assert fit.log_likelihood == pytest.approx(sum(n * log(joint[x]) for x, n in counts.nonzero()))
    expected = {x: total * p for x, p in joint.items() if p}
    assert fit.pearson == sum((counts[x] - m) ** 2 / m for x, m in expected.items())
    kernels = model.conditionals(fit.dist)
    for kernel, s, r in zip(kernels, model.separators, model.residuals, strict=True):
        top, bottom = margin(counts, s + r), margin(counts, s)
        assert set(kernel.dom) == {x for x, n in bottom.items() if n}
        assert all(p == top[x + y] / bottom[x] for x in kernel.dom for y, p in kernel(x).items())
    assert model.from_conditionals(kernels).marginal(*counts.carrier.variables) == fit.dist


def test_a_worked_conversion():
    model = model_of("ab bc")
    mod = [
        fp.Vector([1, 3, 2, 5], on=grid_of(a=2, b=2)),
        fp.Vector([1, 1, 2, 4], on=grid_of(c=2, b=2)),  # Tables are matched by name.
    ]
    dist = model.from_odds_ratios(mod, "mod")
    assert model.normalizers(mod, "mod")[0][()] == 306 == odds(dist).total
    cliq, cond = model.odds_ratios(dist, "cliq"), model.odds_ratios(dist, "cond")
    assert (cliq[0][0, 1], cond[1][0, 1], cond[1][1, 1]) == (9, 2, 8)
    assert dict(model.normalizers(cond, "cond")[1].items()) == {(0,): 3, (1,): 9}
    assert logarithms(cond[1])[1, 1] == pytest.approx(math.log(8))


def test_the_relations_hold_for_rational_functions_where_a_separator_has_two_owners():
    model = model_of("abc bcd cde")
    cond = []
    for clique, residual in zip(model.cliques, model.residuals, strict=True):
        grid = grid_of(**dict.fromkeys(clique, 2))
        names = [f"{''.join(clique)}{n}" for n in range(8)]
        entries = zip(fp.parameters(names), grid, strict=True)
        cond.append(fp.Vector([t if any(x[-len(residual) :]) else 1 for t, x in entries], on=grid))
    dist = model.from_odds_ratios(cond, "cond")
    mod, cliq = model.odds_ratios(dist, "mod"), model.odds_ratios(dist, "cliq")
    z = [1 + cond[2][c, 0, 1] for c in (0, 1)]
    assert cliq[2][1, 0, 1] == cond[2][1, 0, 1] / cond[2][0, 0, 1] == mod[2][1, 0, 1]
    y = [1 + cond[1][0, c, 1] for c in (0, 1)]
    assert mod[0][0, 0, 1] == cliq[0][0, 0, 1] / (y[1] / y[0]) / (z[1] / z[0])
    assert list(model.odds_ratios(model.from_odds_ratios(mod, "mod"), "cond")) == cond
    with pytest.raises(fp.InputValueError, match="rational numbers"):
        model.log_likelihood(cond, "cond", fp.Vector([1] * 32, on=dist.carrier))


def test_a_baseline_is_chosen_by_label():
    counts = fp.Vector([1, 3, 2, 2, 5, 1], on=fp.Grid({"x": "abc", "y": "ny"}))
    model, dist = model_of("xy"), counts.normalize()
    (table,) = model.odds_ratios(dist, "mod", {"x": "c"})
    assert (table["c", "n"], table["a", "n"], table["a", "y"]) == (1, mpq(1, 5), 15)
    assert model.from_odds_ratios([table], "mod") == dist
    assert model.statistics(counts, "mod", {"x": "c"})[0]["a", "n"] == 4
    assert odds(dist, {"y": "y"})["c", "n"] == mpq(5, 3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_baseline_in_a_separator(kind):
    counts, model = fp.Vector(range(1, 13), on=grid_of(a=2, b=3, c=2)), model_of("ab bc")
    moved = fp.Vector(counts, on=fp.Grid({"a": [0, 1], "b": [2, 0, 1], "c": [0, 1]}))
    ratios = model.odds_ratios(model.fit(counts).dist, kind, {"b": 2})
    assert ratios == model.odds_ratios(model.fit(moved).dist, kind)
    assert model.likelihood(ratios, kind, counts) == model.likelihood(ratios, kind, moved)
    assert model.from_odds_ratios(ratios, kind) == model.fit(counts).dist


def test_variables_outside_the_model():
    counts = fp.Vector([1, 2, 3, 4, 5, 6], on=grid_of(a=2, b=3))
    fit = model_of("a").fit(counts)
    assert (fit.dist[0, 2], fit.df, fit.adjusted_df) == (mpq(2, 21), 4, 4)
    ratios = fit.model.odds_ratios(fit.dist, "mod")
    assert fit.model.log_likelihood(ratios, "mod", counts) == fit.log_likelihood
    nothing = model_of("")
    assert nothing.fit(counts).dist == fp.Dist.uniform(counts.carrier)
    assert nothing.odds_ratios(fit.dist, "cond") == ()
    assert nothing.from_odds_ratios([], "mod") == nothing.from_conditionals([])


def test_an_empty_clique_cell_stops_only_the_odds_ratios():
    counts, model = (
        fp.Vector([1, 2, 0, 0, 3, 1, 1, 1], on=grid_of(a=2, b=2, c=2)),
        model_of("ab bc"),
    )
    fit = model.fit(counts)
    for kind in KINDS:
        with pytest.raises(fp.ZeroMassError, match=r"\(0, 1\) of the clique \('a', 'b'\)"):
            model.odds_ratios(fit.dist, kind)
    assert (fit.dist[0, 1, 0], fit.df, fit.adjusted_df) == (0, 2, 1)
    assert fit.likelihood_ratio > 1 > model.reference_prior(counts.carrier).evidence(counts) > 0
    assert "2 (1 without the empty cells)" in str(fit)


def test_fitting_does_not_commute_with_a_marginal_that_is_no_cut():
    counts = fp.Vector([5, 1, 2, 7, 3, 1, 1, 9], on=grid_of(a=2, b=2, c=2))
    marginal = model_of("ab bc").fit(counts).dist.marginal("a", "c")
    assert marginal != model_of("a c").fit(counts.marginal("a", "c")).dist


def test_logarithms_need_no_exact_value():
    n = 2**63
    counts = fp.Vector([n + 1, n - 1, n - 1, n + 1], on=grid_of(a=2, b=2))
    fit = model_of("a b").fit(counts)
    assert fit.deviance == pytest.approx(4 / n, rel=1e-14, abs=0)
    assert fit.pearson == mpq(4, n)
    small, large = (model_of(s).hyper_dirichlet(4, on=counts.carrier) for s in ("a b", "ab"))
    # Stirling's formula, for beta functions with parameters (2, 2) twice and (1, 1, 1, 1).
    stirling = math.log(3 / 2 * math.sqrt(4 * n / (2 * math.pi)))
    assert small.log_bayes_factor(large, counts) == pytest.approx(stirling, rel=1e-9)
    for ask in [
        lambda: fit.likelihood_ratio,
        lambda: small.evidence(counts),
        lambda: small.bayes_factor(large, counts),
        lambda: search(counts)[0],
    ]:
        with pytest.raises(fp.TooLargeError, match="limit"):
            ask()
    assert search(counts).log_evidence(0) == small.log_evidence(counts)


def test_weighted_counts_with_unlike_denominators():
    grid = grid_of(a=80, b=50)
    weights = [1 + mpq(1, 10**6 + n) for n in range(grid.size)]
    fit = model_of("ab").fit(fp.Vector(weights, on=grid))
    total = math.fsum(map(float, weights))
    expected = math.fsum(float(w) * math.log(float(w) / total) for w in weights)
    assert fit.log_likelihood == pytest.approx(expected, rel=1e-12)


def test_a_huge_sparse_table_is_never_listed():
    grid = grid_of(**{f"x{n}": 2 for n in range(80)})
    counts = fp.Vector({(0,) * 80: 1, (1,) * 80: 1}, on=grid)
    saturated = DecomposableModel([grid.variables])
    assert saturated.fit(counts).deviance == 0
    assert saturated.hyper_dirichlet(1, on=grid).evidence(counts) == mpq(1, 2**161)
    fit = DecomposableModel([name] for name in grid.variables).fit(counts)
    assert (fit.likelihood_ratio, fit.df) == (2**158, 2**80 - 81)
    assert len(repr(fit)) < 200 > len(repr(fit.model.reference_prior(grid)))
    with pytest.raises(fp.TooLargeError, match="clique tables"):
        saturated.odds_ratios(counts.normalize(), "mod")


@pytest.mark.parametrize("df", [1, 2, 3, 10, 51, 101, 400])
@pytest.mark.parametrize("statistic", [1e-9, 0.999, 1, 2, 9.5, 60, 399, 1300])
def test_p_values_agree_with_the_incomplete_gamma_function(statistic, df):
    with gmpy2.context(precision=100):
        expected = gmpy2.gamma_inc(df / 2, statistic / 2) / gmpy2.gamma(df / 2)
    assert fitting.chi_squared_tail(statistic, df) == pytest.approx(float(expected), 1e-15, 0)


def test_p_values_far_out():
    assert fitting.chi_squared_tail(1e300, 3) == 0
    assert fitting.chi_squared_tail(1e7, 10**7) == pytest.approx(0.5, abs=1e-4)
    assert fitting.chi_squared_tail(1e12, fitting.MAX_DF) == pytest.approx(0.5, abs=1e-6)


def test_unused_levels_leave_the_p_value_alone():
    seen = {(0, 0): 14, (0, 1): 6, (1, 0): 6, (1, 1): 14}
    expected = math.erfc(math.sqrt(2 * (14 * math.log(1.4) + 6 * math.log(0.6))))
    for size in 2, 5:
        fit = model_of("a b").fit(fp.Vector(seen, on=grid_of(a=size, b=size)))
        assert fit.p_value == pytest.approx(expected, rel=1e-12)


TWO_BY_TWO, WIDE = grid_of(a=2, b=2), grid_of(**dict.fromkeys("abcdefghijklm", 10))


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        (fp.Vector([3, 1, 1, 3], on=TWO_BY_TWO).normalize(), "a Dist"),
        (fp.Dist.point((0, 0), on=TWO_BY_TWO), "a Dist"),
        (fp.Vector(["7/2", "1/2", 1, 3], on=TWO_BY_TWO), "not whole"),
        (fp.Vector(np.eye(3, dtype=int), on=grid_of(a=3, b=3)), "fewer observations"),
        (fp.Vector({(n,) * 13: 10**13 for n in range(10)}, on=WIDE), "over 1,000,000,000,000"),
    ],
)
def test_what_has_no_p_value(counts, reason, tmp_path):
    fit = DecomposableModel([name] for name in counts.carrier.variables).fit(counts)
    fp.save(fit, tmp_path / "fit.json")
    for copy in fit, pickle.loads(pickle.dumps(fit)), fp.load(tmp_path / "fit.json"):
        with pytest.raises(fp.InputValueError, match=reason):
            _ = copy.p_value
        assert reason in str(copy).splitlines()[-1]


def test_as_many_observations_as_degrees_of_freedom_will_do():
    fit = model_of("a b").fit(fp.Vector(np.diag([1, 1, 2]), on=grid_of(a=3, b=3)))
    assert fit.p_value == pytest.approx((1 + fit.deviance / 2) * math.exp(-fit.deviance / 2))


def test_conditionals_are_matched_by_name():
    dist = fp.Vector([0, 0, 1, 3, 3, 1, 2, 2], on=grid_of(a=2, b=2, c=2)).normalize()
    assert model_of("ab bac").from_conditionals(model_of("ab abc").conditionals(dist)) == dist


def test_a_ranking_holds_pairs():
    ranking = search(fp.Vector([3, 1, 1, 3], on=TWO_BY_TWO))
    assert (ranking[1] in ranking, (ranking.model(0), 0) in ranking) == (True, False)
    with pytest.raises(fp.InputTypeError, match="pairs"):
        _ = ranking.model(0) in ranking


@settings(max_examples=25)
@given(cases([0, 0, 1, 2]), st.sampled_from([None, "1/3", 2**63]))
def test_evidence_is_the_probability_of_an_urn_s_draws(case, total):
    model, counts = case
    grid = counts.carrier
    prior = model.hyper_dirichlet(total, on=grid) if total else model.reference_prior(grid)
    expected = mpq(1)
    for clique, separator in zip(model.cliques, model.separators, strict=True):
        size, slices = grid.project(*clique).cod.size, grid.project(*separator).cod.size
        weight, drawn, visited = mpq(total) / size if total else mpq(1, 2), Counter(), Counter()
        for cell in Counter({x: int(n) for x, n in counts.items()}).elements():
            x, s = part(counts, cell, clique), part(counts, cell, separator)
            expected *= (weight + drawn[x]) / (weight * size / slices + visited[s])
            drawn[x], visited[s] = drawn[x] + 1, visited[s] + 1
    assert prior.evidence(counts.marginal(*model.variables)) == expected
    assert prior.log_evidence(counts) == pytest.approx(log(expected), rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("shape", "sizes", "evidence"),
    [
        ("ab bc", (2, 2, 3), "1/40"),
        ("bc ab", (2, 2, 3), "3/128"),
        ("ae abc abd", (2, 2, 3, 2, 2), "3/1024"),
        ("ae abd abc", (2, 2, 3, 2, 2), "1/320"),
        ("ab", (2, 2), "1/8"),
        ("a ab", (2, 2), "9/64"),
    ],
)
def test_the_reference_prior_depends_on_the_order(shape, sizes, evidence):
    grid = grid_of(**dict(zip("abcde", sizes, strict=False)))
    prior = model_of(shape).reference_prior(grid)
    assert prior.evidence(fp.Vector({(0,) * len(sizes): 2}, on=grid)) == mpq(evidence)
    assert repr(prior.model) in repr(prior)


def test_the_reference_density_is_a_root_of_the_product_of_all_conditionals():
    model, counts = model_of("ab bc"), fp.Vector(range(1, 13), on=grid_of(a=2, b=2, c=3))
    dist, prior = model.fit(counts).dist, model.reference_prior(counts.carrier)
    jacobian = math.prod(
        q for k in model.conditionals(dist) for s in k.dom for _, q in k(s).items()
    )
    log_beta = math.log(math.pi**2 * (2 * math.pi) ** 2)
    for kind in KINDS:
        assert prior.log_density(dist, kind) == pytest.approx(log(jacobian) / 2 - log_beta)
    assert prior.log_density(dist, "conditionals") == pytest.approx(-log(jacobian) / 2 - log_beta)


@pytest.mark.parametrize("kind", KINDS)
def test_a_density_in_theta_is_that_in_the_conditionals_times_the_jacobian(kind):
    model, values = model_of("a ab"), [mpq(2), mpq(3), mpq(5, 7)]

    def dist_at(a, b, ab):
        given = fp.Vector([1, a], on=grid_of(a=2)), fp.Vector([1, b, 1, ab], on=grid_of(a=2, b=2))
        return model.from_odds_ratios(given, kind)

    kernels = model.conditionals(dist_at(*fp.parameters("x y z")))
    point = dict(zip("xyz", values, strict=True))
    free = [kernel(s)[1,] for kernel in kernels for s in kernel.dom]
    slopes = [[float(q.derivative(t).at(point) * point[t]) for t in point] for q in free]
    prior = model.hyper_dirichlet(fp.Vector([1, 2, 3, "1/2"], on=grid_of(a=2, b=2)))
    gap = prior.log_density(dist_at(*values), kind) - prior.log_density(
        dist_at(*values), "conditionals"
    )
    assert gap == pytest.approx(math.log(abs(np.linalg.det(slopes))))


@pytest.mark.parametrize(
    "cells",
    [
        [3, 0, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 0, 0, 7, 9],
        [2] * 16,
        [1] + [0] * 15,
        [0] * 16,
    ],
)
@pytest.mark.parametrize("alpha", [1, 10**60])  # The second leaves gaps that no score can show.
def test_the_search_ranks_every_chordal_graph_exactly(cells, alpha):
    counts = fp.Vector(cells, on=grid_of(a=2, b=2, c=2, d=2))
    ranking, pairs = search(counts, alpha), list(combinations("abcd", 2))
    everything = (nx.Graph(edges) for n in range(7) for edges in combinations(pairs, n))
    chordal = [sorted(map(sorted, g.edges)) for g in everything if nx.is_chordal(g)]
    found, keys = [], []
    for model, evidence in ranking:
        edges = {pair for clique in model.cliques for pair in combinations(clique, 2)}
        found.append(sorted(map(list, edges)))
        keys.append((-evidence, len(edges)))
    assert sorted(found) == sorted(chordal)
    assert keys == sorted(keys)
    for model, evidence in ranking[::10]:
        assert evidence == model.hyper_dirichlet(alpha, on=counts.carrier).evidence(counts)


@pytest.mark.parametrize(("width", "graphs"), list(enumerate([1, 1, 2, 8, 61, 822, 18154])))
def test_the_number_of_decomposable_models(width, graphs):
    grid = grid_of(**dict.fromkeys("abcdef"[:width], 2))
    assert len(search(fp.Vector([n * n % 97 for n in range(2**width)], on=grid))) == graphs


SQUARE = fp.Vector([1, 2, 3, 4], on=grid_of(a=2, b=2))
HALVES = fp.Vector(["1/2", 1, 1, 1], on=SQUARE.carrier)
BOTH, APART, EMPTY = model_of("ab"), model_of("a b"), fp.Vector({}, on=grid_of(a=0, b=2))
PRIOR = BOTH.reference_prior(SQUARE.carrier)


def test_values_are_rebuilt_from_their_fields_and_their_pickles():
    fit, posterior, ranking = APART.fit(SQUARE), PRIOR.update(HALVES), search(SQUARE)
    for value in fit, posterior, ranking:
        copy = pickle.loads(pickle.dumps(value))
        assert (copy, hash(copy)) == (value, hash(value))
    names = globals() | {"Vector": fp.Vector, "Grid": fp.Grid}
    assert eval(repr(fit), names) == Fit(fit.model, fit.counts) != BOTH.fit(SQUARE)
    assert eval(repr(posterior), names) == DirichletPrior(BOTH, PRIOR.grid, posterior.weights)
    assert "2 models" in repr(ranking)
    assert list(map(str, fit.to_frame()["expected"])) == ["6/5", "9/5", "14/5", "21/5"]


@pytest.mark.parametrize(
    ("ask", "error", "message"),
    [
        (lambda: APART.odds_ratios(SQUARE.normalize(), "mod"), fp.InputValueError, "factorise"),
        (lambda: APART.conditionals(SQUARE.normalize()), fp.InputValueError, "factorise"),
        (lambda: BOTH.odds_ratios(SQUARE, "mod"), fp.InputTypeError, "Dist"),
        (lambda: BOTH.odds_ratios(SQUARE.normalize(), "log"), fp.InputValueError, "choose from"),
        (lambda: BOTH.statistics(SQUARE, "mod", {"a": 7}), fp.UnknownLabelError, "no level 7"),
        (lambda: BOTH.from_odds_ratios(SQUARE, "mod"), fp.InputTypeError, "list"),
        (lambda: BOTH.from_odds_ratios([], "mod"), fp.CarrierError, "one for each"),
        (lambda: BOTH.from_odds_ratios([HALVES], "mod"), fp.InputValueError, "baseline"),
        (lambda: BOTH.from_odds_ratios([EMPTY], "mod"), fp.InputValueError, "empty"),
        (lambda: APART.from_odds_ratios([SQUARE] * 2, "mod"), fp.CarrierError, "variables"),
        (
            lambda: BOTH.from_conditionals([fp.Kernel.identity(SQUARE.carrier)]),
            fp.CarrierError,
            "go",
        ),
        (lambda: logarithms(fp.Vector({"a": 0})), fp.InputValueError, "positive"),
        (lambda: odds(fp.Dist([0, 1], on=grid_of(a=2))), fp.ZeroMassError, "baseline"),
        (lambda: Fit("ab", SQUARE), fp.InputTypeError, "DecomposableModel"),
        (lambda: BOTH.fit(EMPTY), fp.ZeroMassError, "no observations"),
        (lambda: BOTH.fit(fp.Vector([1, 1, 1, -1], on=PRIOR.grid)), fp.InputValueError, "least 0"),
        (
            lambda: BOTH.fit(fp.Vector(fp.parameters("p q r s"), on=PRIOR.grid)),
            TypeError,
            "rational",
        ),
        (lambda: BOTH.fit(SQUARE, weight="n"), fp.InputTypeError, "dataframe"),
        (lambda: BOTH.fit([1, 2]), fp.InputTypeError, "dataframe"),
        (lambda: model_of("z").fit(SQUARE), fp.UnknownLabelError, "'z'"),
        (lambda: APART.fit(HALVES).likelihood_ratio, fp.InputValueError, "whole"),
        (lambda: PRIOR.evidence(HALVES), fp.InputValueError, "whole"),
        (lambda: PRIOR.evidence(SQUARE.marginal("a")), fp.CarrierError, "variables"),
        (
            lambda: PRIOR.evidence(fp.Vector([1] * 6, on=grid_of(a=2, b=3))),
            fp.CarrierError,
            "has 2",
        ),
        (lambda: BOTH.reference_prior(EMPTY.carrier), fp.InputValueError, "empty"),
        (lambda: BOTH.hyper_dirichlet(1), fp.InputTypeError, "on=grid"),
        (lambda: BOTH.hyper_dirichlet(0, on=PRIOR.grid), fp.InputValueError, "positive"),
        (lambda: BOTH.hyper_dirichlet(fp.Vector({}, on=PRIOR.grid)), ValueError, "positive"),
        (lambda: search(SQUARE, "1e99999"), fp.TooLargeError, "limit"),
        (lambda: search(SQUARE, 0.5), fp.InputTypeError, "float"),
        (lambda: search(SQUARE)[2], IndexError, "no rank 2"),
        (lambda: search(SQUARE)["0"], fp.InputTypeError, "int"),
        (
            lambda: search(fp.Vector({}, on=grid_of(**dict.fromkeys("abcdefgh", 2)))),
            OverflowError,
            "7",
        ),
        (
            lambda: APART.fit(fp.Vector(["1e400", 0, 0, "1e400"], on=PRIOR.grid)).deviance,
            OverflowError,
            "float",
        ),
    ],
)
def test_bad_input_is_refused(ask, error, message):
    with pytest.raises(error, match=message) as caught:
        ask()
    assert isinstance(caught.value, fp.FiberprodError)


def test_numbers_that_would_swell_are_refused(monkeypatch):
    monkeypatch.setattr(factors, "MAX_TABLE_BITS", 10)
    with pytest.raises(fp.TooLargeError, match="bits"):
        BOTH.odds_ratios(SQUARE.normalize(), "mod")


def test_a_ranking_prints_its_best_five():
    ranking = search(fp.Vector(range(8), on=fp.Grid({"x": "ab", "y": "ab", "<z>": "ab"})))
    _, *rows, remark = str(ranking).splitlines()
    assert [row.split(maxsplit=2) for row in rows] == [
        [str(n), f"{math.log(evidence):.2f}", str(model.cliques)]
        for n, (model, evidence) in enumerate(ranking[:5])
    ]
    assert remark == "8 models, 5 shown"
    assert "&lt;z&gt;" in ranking._repr_html_()


@pytest.mark.parametrize("shape", ["abc bcd cde ef", "ef cde bcd abc", "c cd bcd cde abc ef"])
@pytest.mark.parametrize("least", [0, 1])
def test_a_factored_distribution_converts_in_another_order(shape, least):
    """The grid is too large for one table, and two factors read `f` through a map."""
    grid, model = grid_of(a=2, b=3, c=2, d=2, e=3, f=4), model_of(shape)
    rng, dist = np.random.default_rng(4), fp.Dist.uniform(grid)
    for names in "abc", "dcb", "ce", "de", "fe":
        own = grid.project(*names).cod
        dist *= fp.Vector(rng.choice([least, 1, 2, 2**53 + 1], own.size), on=own)
    parity = grid.coordinate("f") >> fp.Map({n: n % 2 for n in range(4)})
    dist = (
        dist * fp.Vector({0: 2, 1: 3}).pull(parity) * fp.Vector([1, 5], on=parity.cod).pull(parity)
    ).normalize()
    kernels = model.conditionals(dist)
    for kernel, s, r in zip(kernels, model.separators, model.residuals, strict=True):
        top, bottom = margin(dist, s + r), margin(dist, s)
        assert set(kernel.dom) == {x for x, n in bottom.items() if n}
        assert all(p == top[x + y] / bottom[x] for x in kernel.dom for y, p in kernel(x).items())
    assert model.from_conditionals(kernels).marginal(*grid.variables) == dist
    for kind in KINDS if least else ():
        back = model.from_odds_ratios(model.odds_ratios(dist, kind), kind)
        assert dict(back.marginal(*grid.variables).items()) == dict(dist.items())


def test_a_clique_too_large_to_be_multiplied_out_at_once():
    model, grid = model_of("abc"), grid_of(a=17, b=16, c=16)
    counts = fp.Vector(np.random.default_rng(5).integers(1, 99, grid.size), on=grid)
    (table,) = model.odds_ratios(counts.normalize(), "mod")
    (sums,) = model.statistics(counts, "mod")
    assert all(table[x] == ratio(counts, x, [1] * 3) for x in [(16, 3, 9), (0, 15, 1), (2, 0, 0)])
    assert (sums[0, 15, 1], sums[0, 0, 0]) == (margin(counts, "bc")[15, 1], 0)
    assert model.from_odds_ratios([table], "mod") == counts.normalize()


@pytest.mark.parametrize("kind", KINDS)
def test_levels_that_are_tuples_and_names_that_look_alike(kind):
    grid = fp.Grid({"age": [1, (1,), None], "Age": [(), "x"], "z": [0, 1]})
    counts = fp.Vector(range(1, 13), on=grid)
    model = DecomposableModel([["age", "z"], ["z", "Age"]])
    fit = model.fit(counts)
    tables = model.odds_ratios(fit.dist, kind)
    assert model.from_odds_ratios(tables, kind).marginal(*grid.variables) == fit.dist
    assert model.log_likelihood(tables, kind, counts) == fit.log_likelihood


def test_exact_statistics_go_past_the_limit_on_digits(monkeypatch):
    counts = fp.Vector(np.random.default_rng(6).integers(1, 999, 9), on=grid_of(a=3, b=3))
    exact = (
        APART.fit(counts).likelihood_ratio,
        BOTH.reference_prior(counts.carrier).evidence(counts),
    )
    monkeypatch.setattr(integers, "MAX_DIGITS", 100)
    assert min(value.denominator for value in exact) > 10**100
    assert APART.fit(counts).likelihood_ratio == exact[0]
    assert BOTH.reference_prior(counts.carrier).evidence(counts) == exact[1]


def test_a_long_chain_of_conditionals_keeps_its_numbers_short(monkeypatch):
    model = DecomposableModel([f"x{n}", f"x{n + 1}"] for n in range(300))
    tables = tuple(
        fp.Vector([1, 2**53 + n, 1, 3 + n], on=grid_of(**dict.fromkeys(clique, 2)))
        for n, clique in enumerate(model.cliques)
    )
    mod = model.odds_ratios(model.from_odds_ratios(tables, "cond"), "mod")
    monkeypatch.setattr(factors, "MAX_TABLE_BITS", 10**6)
    assert model.odds_ratios(model.from_odds_ratios(mod, "mod"), "cond") == tables
    with pytest.raises(fp.TooLargeError, match="bits"):
        model.odds_ratios(model.from_odds_ratios(tables, "mod"), "cond")
