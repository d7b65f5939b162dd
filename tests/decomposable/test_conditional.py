"""The conditional test, against every sequence of observations taken one by one."""

import math
import pickle
from collections import Counter
from functools import cache
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.decomposable import (
    ConditionalTest,
    DecomposableModel,
    conditional,
    occupied,
    reference,
)

STATISTICS = "deviance", "pearson", "probability"


def table(array):
    grid = fp.Grid({name: range(n) for name, n in zip("abcd", np.shape(array), strict=False)})
    return fp.Vector(np.array(array), on=grid)


def model_of(text):
    return DecomposableModel(map(list, text.split()))


def brute_force(shape, seen, small, large, statistic):
    """A sample is a sorted tuple of cells. Its weight is the number of its orders."""
    cells = list(product(*map(range, shape)))

    def part(cell, names):
        return tuple(cell["abcd".index(name)] for name in names)

    @cache
    def margin(sample, names):
        return Counter(part(cell, names) for cell in sample)

    def margins(sample, model):
        return tuple(frozenset(margin(sample, clique).items()) for clique in model.cliques)

    def fitted(sample, model, cell):
        free = math.prod(n for x, n in zip("abcd", shape, strict=False) if x not in model.variables)
        return mpq(len(sample), free) * math.prod(
            mpq(margin(sample, c)[part(cell, c)], margin(sample, s)[part(cell, s)] or 1)
            for c, s in zip(model.cliques, model.separators, strict=True)
        )

    def value(sample):
        if statistic == "probability":
            return -law[margins(sample, large)]
        if statistic == "deviance":
            return math.prod(fitted(sample, large, x) / fitted(seen, small, x) for x in sample)
        pairs = ((fitted(sample, large, x), fitted(seen, small, x)) for x in cells)
        return sum((m1 - m0) ** 2 / m0 for m1, m0 in pairs if m0)

    possible, wanted = [x for x in cells if fitted(seen, small, x)], margins(seen, small)
    weights, law = {}, Counter()
    for sample in combinations_with_replacement(possible, len(seen)):
        if margins(sample, small) == wanted:
            weights[sample] = mpq(1, math.prod(map(math.factorial, Counter(sample).values())))
            law[margins(sample, large)] += weights[sample]
    observed = value(seen)
    tail = sum(weight for sample, weight in weights.items() if value(sample) >= observed)
    return tail / sum(weights.values()), len(weights)


def counted(shape, seen):
    counts = np.zeros(shape, int)
    np.add.at(counts, tuple(zip(*seen, strict=True)), 1)
    return table(counts)


@st.composite
def cases(draw):
    shape = draw(st.sampled_from([(2, 3), (3, 3), (2, 2, 2), (3, 1, 2), (2, 2, 3), (2, 2, 2, 2)]))
    names = "abcd"[: len(shape)]
    cell = st.tuples(*(st.integers(0, n - 1) for n in shape))
    seen = tuple(sorted(draw(st.lists(cell, min_size=3, max_size=7 - len(shape)))))
    sets = st.sampled_from([*combinations(names, 1), *combinations(names, 2)])
    small = DecomposableModel.triangulated(draw(st.lists(sets, max_size=4)))
    large = DecomposableModel.triangulated([*draw(st.lists(sets, max_size=5)), *small.cliques])
    return shape, seen, small, large, draw(st.sampled_from(STATISTICS))


@settings(max_examples=80)
@given(cases())
def test_against_brute_force(case):
    shape, seen, small, large, statistic = case
    p, tables = brute_force(*case)
    found = small.fit(counted(shape, seen)).test(large, statistic=statistic, draws=tables)
    assert (found.is_exact, found.p_value) == (True, p)


SEEN = (0, 0, 0), (0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0), (1, 1, 1), (1, 1, 1)


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize(
    ("small", "large"), [("a b c", "abc"), ("a b c", "ab bc"), ("ab bc", "abc"), ("a b", "ab ac")]
)
def test_both_ways_of_drawing_have_the_exact_law(small, large, statistic, monkeypatch):
    small, large = model_of(small), model_of(large)
    p, _ = brute_force((2, 2, 2), SEEN, small, large, statistic)
    fit = small.fit(counted((2, 2, 2), SEEN))
    assert fit.test(large, statistic=statistic).p_value == p
    monkeypatch.setattr(reference.Reference, "listed", lambda self, most: None)
    monkeypatch.setattr(reference, "_WAVE_STEPS", 0)
    for steps, sparse in (0, 8), (10**6, 8), (10**6, 0):  # By cell; dealt; dealt and sorted.
        monkeypatch.setattr(occupied, "_SPARSE", sparse)
        monkeypatch.setattr(reference, "_CELL_STEPS", steps)
        found = fit.test(large, statistic=statistic, draws=3000, seed=1)
        assert not found.is_exact
        assert abs(found.p_value - p) <= 4 * math.sqrt(p * (1 - p) / 3000) + 1 / 3000


@pytest.mark.parametrize("small", ["a b c", "ab bc", "ab"])
def test_tables_with_more_observations_than_cells_are_dealt_by_the_exact_law(small, monkeypatch):
    fit = model_of(small).fit(table(np.array([[[4, 1], [0, 0]], [[2, 3], [1, 5]]])))
    listed = fit.test(draws=10**5)
    assert listed.is_exact
    monkeypatch.setattr(reference.Reference, "listed", lambda self, most: None)
    monkeypatch.setattr(reference, "_CELL_STEPS", 10**6)
    p, found = listed.p_value, fit.test(draws=20_000, seed=1)
    assert abs(found.p_value - p) <= 4 * math.sqrt(p * (1 - p) / 20_000)


@pytest.mark.parametrize("statistic", STATISTICS)
@pytest.mark.parametrize("large", ["abcd", "abd bcd"])
def test_strata_are_convolved(large, statistic, monkeypatch):
    counts = np.random.default_rng(4).poisson(0.9, (2, 2, 2, 3))
    fit, large = model_of("ad bd cd").fit(table(counts)), model_of(large)
    listed, convolved = (fit.test(large, statistic=statistic, draws=n) for n in (10**5, 600))
    assert listed.is_exact
    assert convolved == listed
    monkeypatch.setattr(conditional, "MAX_CONVOLVED", 0)
    assert not fit.test(large, statistic=statistic, draws=600).is_exact


def test_matched_pairs_give_the_sign_test():
    pairs = [[[1, 0], [0, 1]]] * 40 + [[[2, 0], [0, 2]]] * 7 + [[[1, 1], [1, 1]]] * 23
    # The pairs always tie, and each four has all its mass on a diagonal with the chance 1/3.
    tail = sum(mpq(math.comb(30, k) * 2 ** (30 - k), 3**30) for k in range(7, 31))
    assert model_of("ab ac").fit(table(pairs)).test().p_value == tail


def test_a_near_tie_is_no_tie():
    masses = [math.comb(78, k) * math.comb(314, 201 - k) for k in range(79)]
    found = model_of("a b").fit(table([[44, 34], [157, 157]])).test(statistic="probability")
    assert found.p_value == mpq(sum(x for x in masses if x <= masses[44]), sum(masses))
    assert round(float(found.p_value), 3) == 0.315


@pytest.mark.parametrize("statistic", STATISTICS)
def test_huge_counts_closer_than_floats_can_tell(statistic):
    """The mirror image of the first row is a tie only if the columns are equal."""
    for gap, tail in (0, [0, 1, 4, 5]), (1, [0, 1, 5]), (-1, [0, 1, 4, 5]):
        left, right = 4 * 10**8 + gap, 4 * 10**8
        masses = [math.comb(left, k) * math.comb(right, 5 - k) for k in range(6)]
        fit = model_of("a b").fit(table([[1, 4], [left - 1, right - 4]]))
        found = fit.test(statistic=statistic)
        assert found.p_value == mpq(sum(masses[k] for k in tail), sum(masses))


@pytest.mark.parametrize("statistic", STATISTICS)
def test_sparse_draws_that_all_tie(statistic):
    found = model_of("a b").fit(table(np.eye(40, dtype=int))).test(statistic=statistic, draws=200)
    assert (found.p_value, found.is_exact) == (1, False)


def test_a_dense_table_agrees_with_the_chi_squared_tail():
    fit = model_of("a b").fit(table(np.random.default_rng(1).poisson(10**5, (3, 4))))
    assert float(fit.test(draws=4000, seed=0).p_value) == pytest.approx(fit.p_value, abs=0.03)


def test_one_edge_of_a_long_chain_needs_one_clique():
    names = [f"x{n}" for n in range(80)]
    rows = np.random.default_rng(0).integers(0, 2, (30, 80)).tolist()
    counts = fp.Vector(Counter(map(tuple, rows)), on=fp.Grid(dict.fromkeys(names, range(2))))
    chain = [names[n : n + 2] for n in range(79)]
    found = DecomposableModel(chain).fit(counts).test(DecomposableModel([*chain, names[40:43]]))
    assert found == DecomposableModel(chain[40:42]).fit(counts.marginal(*names[40:43])).test()


def test_pearson_past_the_range_of_floats():
    grid = fp.Grid({f"x{n}": range(32) for n in range(210)})
    counts = fp.Vector({(n,) * 210: 2 for n in range(32)}, on=grid)
    fit = DecomposableModel([name] for name in grid.variables).fit(counts)
    assert fit.test(statistic="pearson", draws=3, seed=0).p_value == mpq(1, 4)


FIT = model_of("a b").fit(table([[30, 10, 9], [10, 30, 9]]))


def test_the_result_is_a_value(tmp_path):
    exact, drawn = FIT.test(), FIT.test(draws=9, seed=1)
    assert str(drawn) == "p-value 0.1 by deviance, from 9 random tables"
    assert repr(exact).endswith("from all tables>")
    for found in exact, drawn:
        fp.save(found, tmp_path / "test.json")
        assert {found} == {fp.load(tmp_path / "test.json"), pickle.loads(pickle.dumps(found))}


@pytest.mark.parametrize(
    ("ask", "error", "words"),
    [
        (lambda: model_of("ab").fit(FIT.counts).test(FIT.model), ValueError, r"\('a', 'b'\)"),
        (lambda: FIT.test(model_of("a")), ValueError, r"not nested.*\('b',\)"),
        (lambda: FIT.test(model_of("abz")), KeyError, "'z'"),
        (lambda: FIT.test("pearson"), TypeError, "DecomposableModel"),
        (lambda: FIT.test(statistic="fisher"), ValueError, "'probability'"),
        (lambda: FIT.test(draws=0), ValueError, "at least 1"),
        (lambda: FIT.test(draws=1.5), TypeError, "draws"),
        (lambda: FIT.test(seed="x"), TypeError, "seed"),
        (lambda: FIT.model.fit(FIT.counts / 2).test(), ValueError, "not whole"),
        (lambda: FIT.model.fit(FIT.dist).test(), ValueError, "a Dist"),
        (lambda: FIT.model.fit(FIT.counts * 2**63).test(), OverflowError, "1,000,000,000"),
        (lambda: FIT.model.fit(FIT.counts * 10**5).test(draws=10**12), OverflowError, "steps"),
        (lambda: FIT.model.fit(table(np.eye(5, dtype=int))).p_value, ValueError, "`test`"),
        (lambda: ConditionalTest("deviance", 2, None), ValueError, "at most 1"),
    ],
)
def test_refusals(ask, error, words):
    with pytest.raises(error, match=words) as caught:
        ask()
    assert isinstance(caught.value, fp.FiberprodError)


@pytest.mark.parametrize("backend", ["pandas", "polars"])
def test_a_frame_has_observed_beside_expected(backend):
    fit = model_of("a b").fit(table([[6, 2, 0], [2, 6, 0]]))
    for zeros, signs in (True, [1, -1, 0, -1, 1, 0]), (False, [1, -1, -1, 1]):
        frame = fit.to_frame(backend, zeros=zeros)
        assert list(frame.columns) == ["a", "b", "observed", "expected", "residual"]
        assert list(frame["residual"]) == signs
        assert list(frame["expected"]) == [4 * abs(sign) for sign in signs]
        assert list(frame["observed"]) == [4 * abs(sign) + 2 * sign for sign in signs]
