"""Copulas, against sums and matrix products written out by hand."""

import pickle
from itertools import product

import numpy as np
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.copulas import Copula

WEIGHTS = st.sampled_from([0, 0, 1, 2, 7, 2**53 + 1, 2**63 - 1, 2**63])
SIZES = st.integers(1, 4)


@st.composite
def masses(draw, size=None):
    size = size or draw(SIZES)
    weights = draw(st.lists(WEIGHTS, min_size=size, max_size=size).filter(any))
    return [mpq(w, sum(weights)) for w in weights]


@st.composite
def densities(draw, rows=None):
    width = draw(SIZES)
    return [[mass * x for x in draw(masses(width))] for mass in rows or draw(masses())]


@st.composite
def bistochastic(draw, n):
    matrix = np.full((n, n), mpq(0))
    for weight in draw(masses(3)):
        matrix[range(n), draw(st.permutations(range(n)))] += weight
    return matrix


def sums(h):
    return [sum(row) for row in h], [sum(column) for column in zip(*h, strict=True)]


def copula(h):
    return Copula(h, sums(h))


def cumulative(h):
    return tuple(
        tuple(sum(x for row in h[:i] for x in row[:j]) for j in range(len(h[0]) + 1))
        for i in range(len(h) + 1)
    )


@given(densities())
def test_the_forms_convert_into_each_other(h):
    C, table = copula(h), cumulative(h)
    assert C.to_cumulative() == table
    for i, j in product(range(len(h) + 1), range(len(h[0]) + 1)):
        assert C(i, j) == table[i][j] == C.transpose()(j, i)
        assert type(C(i, j)) is mpq
    for same in (
        Copula.from_cumulative(table, C.margins),
        Copula(C.density, C.margins),
        Copula(fp.Dist(dict(reversed(list(C.density.items())))), C.margins),
        pickle.loads(pickle.dumps(C)),
    ):
        assert same == C
        assert hash(same) == hash(C)


@given(st.data())
def test_the_product_sums_out_the_middle(data):
    f = data.draw(densities())
    middle = sums(f)[1]
    g = data.draw(densities(middle))
    expected = [
        [
            sum(x * y / m for x, y, m in zip(row, column, middle, strict=True) if m)
            for column in zip(*g, strict=True)
        ]
        for row in f
    ]
    assert (copula(f) >> copula(g)).to_cumulative() == cumulative(expected)


@given(SIZES.flatmap(lambda n: st.tuples(bistochastic(n), bistochastic(n))))
def test_the_product_is_that_of_the_matrices(matrices):
    A, B = matrices
    C = Copula.from_bistochastic(A) >> Copula.from_bistochastic(B.tolist())
    assert np.array_equal(C.to_bistochastic(), A @ B)


@given(masses(), masses())
def test_the_three_classical_copulas(nu, mu):
    for build, formula in [
        (Copula.independence, lambda u, v: u * v),
        (Copula.comonotone, min),
        (Copula.countermonotone, lambda u, v: max(u + v - 1, 0)),
    ]:
        assert build(nu, mu).to_cumulative() == tuple(
            tuple(formula(sum(nu[:i]), sum(mu[:j])) for j in range(len(mu) + 1))
            for i in range(len(nu) + 1)
        )


def test_a_rectangular_matrix():
    C = Copula.from_bistochastic([["2/3", "1/3", 0], [0, "1/3", "2/3"]])
    assert Copula.comonotone(2, 3) == C == Copula.from_bistochastic(C.to_bistochastic())
    assert (C >> C.transpose()).density[1, 1] == mpq(5, 12)


def test_ranks_come_from_labels_and_not_from_their_order():
    C = Copula.comonotone(2, 3)
    shuffled = fp.Dist(dict(C.density.items()), on=fp.Grid({"x": [2, 1], "y": [3, 1, 2]}))
    assert Copula(shuffled).to_cumulative() == C.to_cumulative()
    assert Copula(C.density.marginal("column", "row")) == C
    assert Copula.comonotone(fp.Dist({2: "3/4", 1: "1/4"}))(1, 1) == mpq(1, 4)


def test_entries_may_be_rational_functions():
    s, t = fp.parameters("s t")
    C = Copula.from_bistochastic([[s / (s + t), t / (s + t)], [t / (s + t), s / (s + t)]])
    assert (C >> C)(1, 1) == (s**2 + t**2) / (2 * (s + t) ** 2)


def test_a_value_of_a_large_copula_lists_no_cells():
    assert Copula.independence(10**4)(50, 20) == mpq(1, 10**5)
    C = Copula.countermonotone(1000)
    assert (C(700, 400), C(0, 5)) == (mpq(1, 10), 0)


def test_reprs():
    for C in Copula.comonotone(2, 3), Copula.independence(["1/3", "2/3"], 1):
        assert eval(repr(C)) == C
    assert repr(Copula.comonotone(1000)) == "<Copula of 1000 rows and 1000 columns>"


def test_unequal_middle_margins_are_named():
    with pytest.raises(fp.InconsistentError, match="1 has 1/2 against 1/3") as caught:
        Copula.comonotone(2) >> Copula.comonotone(["1/3", "2/3"])
    assert caught.value.differences[2] == (mpq(1, 2), mpq(2, 3))


HALF = Copula.independence(2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Copula.from_bistochastic([[1, 0], [1, 1]]), "Row 2 adds up to 2, but .* 1;"),
        (lambda: Copula.from_bistochastic([[1, 0], [1, 0]]), "Column 1 adds up to 2"),
        (lambda: Copula.from_bistochastic([[2, -1], [-1, 2]]), r"\(1, 2\) is -1"),
        (lambda: Copula.from_bistochastic([[0.5, 0.5]]), r'At \(1, 1\).*"0.5"'),
        (lambda: Copula.from_bistochastic(np.eye(2)), "float"),
        (lambda: Copula.from_bistochastic([[1, 0], [1]]), "Row 2 has 1 entries"),
        (lambda: Copula.from_bistochastic([[]]), "empty"),
        (lambda: Copula.from_bistochastic(["10", "01"]), "list of rows"),
        (lambda: Copula.from_bistochastic(np.array(1)), "list of rows"),
        (lambda: Copula([["1/3"], ["2/3"]]), "Row 1 .* 1/2; .*`margins`"),
        (lambda: Copula([[1, "-1/2"], ["-1/2", 1]]), r"\(1, 2\) is -1/2"),
        (lambda: Copula([[1]], margins=(1, 2)), "sizes"),
        (lambda: Copula([[1]], margins=1), "pair"),
        (lambda: Copula(fp.Dist({"a": 1})), "pairs of 1..n"),
        (lambda: Copula(fp.Dist({(0, 0): 1})), "no level 0"),
        (lambda: Copula(fp.Dist.uniform(fp.Grid({"x": "ab", "y": "cd"}))), "ranks the levels"),
        (lambda: Copula.from_cumulative([[0, 0], [1, 1]]), r"\(C1\) fails: C\(1, 0\) is 1"),
        (lambda: Copula.from_cumulative([[0, 0], [0, 2]]), r"\(C2\) fails: C\(1, 1\) is 2"),
        (
            lambda: Copula.from_cumulative([[0, 0, 0], [0, 1, "1/2"], [0, "1/2", 1]]),
            r"\(C3\) fails at \(1, 2\).* is -1/2",
        ),
        (lambda: Copula.from_cumulative([[0]]), "two rows"),
        (lambda: Copula.independence(0), "at least 1"),
        (lambda: Copula.independence(True), "must be an int"),
        (lambda: Copula.independence(2.0), "A margin is"),
        (lambda: Copula.independence(10**12), "limit"),
        (lambda: Copula.comonotone(["1/2", "1/3"]), "add up to 5/6"),
        (lambda: Copula.comonotone([0, 1]).to_bistochastic(), "uniform margins"),
        (lambda: HALF(3, 0), "i <= 2"),
        (lambda: HALF(-1, 0), "at least 0"),
        (lambda: HALF >> Copula.independence(3), "2 columns .* 3 rows"),
        (lambda: HALF >> HALF.density, "Copula"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(fp.FiberprodError, match=message):
        call()
