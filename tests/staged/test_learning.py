"""Learned stages, against greedy merging in exact arithmetic."""

import math
from itertools import combinations

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import example, given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.staged import StagedTree
from fiberprod.staged.learning import log_gamma_error


def table(array):
    axes = {f"v{n}": range(size) for n, size in enumerate(np.shape(array))}
    return fp.Vector(np.array(array), on=fp.Grid(axes))


def greedy_outcomes(rows, weight):
    """Every partition of the rows in which greedy merging ends, however ties are settled."""

    def rising(x, n):
        return math.prod(x + i for i in range(n))

    def evidence(stage):
        counts, edge = rows[list(stage)].sum(axis=0), weight * len(stage)
        return mpq(math.prod(rising(edge, n) for n in counts)) / rising(
            edge * len(counts), counts.sum()
        )

    def ends(stages):
        factors = {
            (a, b): evidence(a | b) / (evidence(a) * evidence(b))
            for a, b in combinations(stages, 2)
        }
        if (best := max(factors.values(), default=0)) <= 1:
            return {stages}
        pairs = [pair for pair, factor in factors.items() if factor == best]
        return {end for a, b in pairs for end in ends(stages - {a, b} | {a | b})}

    return ends(frozenset(frozenset([n]) for n in range(len(rows))))


@st.composite
def arrays(draw):
    shape = draw(st.sampled_from([(3, 2, 2), (5, 3), (2, 1, 3, 2), (6, 2), (4,)]))
    size = math.prod(shape)
    cells = st.lists(st.sampled_from([0, 0, 0, 1, 1, 2, 3, 9]), min_size=size, max_size=size)
    return np.reshape(draw(cells.filter(any)), shape)


@given(arrays(), st.sampled_from([1, 12, mpq(1, 7), 10**15, mpq(1, 10**15)]))
@example(np.array([[1, 0], [0, 0]]), 1)  # The factor is exactly 1.
def test_learning_is_greedy_merging(array, alpha):
    stages = StagedTree.learn(table(array), alpha).stages
    for depth in range(array.ndim):
        margin = array.sum(axis=tuple(range(depth + 1, array.ndim)))
        positions = {context: n for n, context in enumerate(np.ndindex(array.shape[:depth]))}
        found = {frozenset(map(positions.get, x)) for x in stages if len(x[0]) == depth}
        rows = margin.reshape(len(positions), -1)
        assert found in greedy_outcomes(rows, mpq(alpha, margin.size))


def test_factors_that_floats_cannot_tell_from_one():
    """As alpha grows, the logarithm of a factor falls like 1 / alpha, far below its rounding."""
    alike, unlike = table([[3, 0], [3, 0]]), table([[3, 0], [0, 3]])
    assert [len(StagedTree.learn(x, 10**15).stages) for x in (alike, unlike)] == [2, 3]


def test_huge_counts():
    n = 10**14
    stages = StagedTree.learn(table([[n, n], [n, 2 * n], [n + 1, n]])).stages
    assert stages[1:] == (((0,), (2,)), ((1,),))


def test_the_bound_on_log_gamma_has_room():
    rng = np.random.default_rng(0)
    with gmpy2.context(precision=150):
        for x in [*10 ** rng.uniform(-22, 16, 300), *rng.uniform(0, 8, 300)]:
            assert abs(math.lgamma(x) - gmpy2.lgamma(float(x))[0]) < log_gamma_error(x, x) / 4


@pytest.mark.parametrize(
    ("counts", "alpha", "error", "message"),
    [
        (table([1, 1]).normalize(), 1, fp.InputValueError, r"whole counts, but \(0,\) has 1/2"),
        (table([1, -1]), 1, fp.InputValueError, "at least 0"),
        (table([0, 0]), 1, fp.ZeroMassError, "no observations"),
        (table([1, 1]), 0, fp.InputValueError, "positive"),
        (table([1, 1]), 0.5, fp.InputTypeError, "not exact"),
        (table([1, 2**63 - 1]), 1, fp.TooLargeError, "10\\^15"),
        (table(np.ones((5001, 2), int)), 1, fp.TooLargeError, "'v1' has 5,001 contexts"),
        (fp.Vector({"a": 1}), 1, fp.InputTypeError, "no named variables"),
    ],
)
def test_what_cannot_be_learned_from(counts, alpha, error, message):
    with pytest.raises(error, match=message):
        StagedTree.learn(counts, alpha)


def test_a_printed_fit_makes_up_no_estimate_and_is_bounded():
    counts = table([[1, 3]] + [[0, 0]] * 99)
    lines = str(StagedTree.from_stages(counts.carrier).fit(counts)).splitlines()
    assert "0 0.25, 1 0.75" in lines[2]
    assert "no data" in lines[3]
    assert lines[61:] == ["101 stages, 60 shown"]
