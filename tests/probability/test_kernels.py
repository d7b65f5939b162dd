"""Kernels, independence and information, against sums over dicts."""

import math
import pickle
from itertools import product

import numpy as np
import pytest
import toolz
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod import laws
from tests import oracle

A, B = fp.FinSet("abc"), fp.FinSet([0, 1])
XYZ = fp.Grid({"x": [0, 1], "y": "pqr", "z": [0, 1]})
STEP = fp.Kernel.from_matrix([["3/4", "1/4"], ["1/3", "2/3"]], B, B)
FEW = settings(max_examples=25)


def masses(on):
    return oracle.tables(on).map(oracle.normalize)


def rows(dom, cod):
    return st.fixed_dictionaries({x: masses(cod) for x in dom})


def kernel(table):
    return fp.Kernel({x: fp.Dist(row) for x, row in table.items()})


def pushed(f, k):
    return {y: sum(f[x] * k[x][y] for x in f) for y in next(iter(k.values()))}


@FEW
@given(masses(A), rows(reversed(list(A)), B), rows(A, B))
def test_the_dagger_and_almost_sure_equality(f, k, l):
    prior, g = fp.Dist(f), pushed(f, k)
    assert dict(prior >> kernel(k)) == dict(toolz.pipe(prior, kernel(k))) == g
    posteriors = {y: {x: f[x] * k[x][y] / g[y] for x in f} for y in g if g[y]}
    assert kernel(k).dagger(prior) == kernel(posteriors)
    assert kernel(k).equals(kernel(l), almost_surely=prior) is all(k[x] == l[x] for x in f if f[x])
    assert kernel(k).equals(kernel({x: k[x] for x in f if f[x]}), almost_surely=prior)
    assert kernel(k).is_deterministic is all(1 in row.values() for row in k.values())


@FEW
@given(rows(A, fp.FinSet("cab")), st.integers(0, 6))
def test_powers_are_repeated_steps(k, steps):
    expected = {x: {y: mpq(x == y) for y in A} for x in A}
    for _ in range(steps):
        expected = {x: pushed(row, k) for x, row in expected.items()}
    assert kernel(k) ** steps == kernel(expected)


@pytest.mark.parametrize("shape", ["rows", "columns", "entries"])
@pytest.mark.parametrize("most", [2**10, 2**31, 2**62])
def test_large_tables_with_unlike_denominators_multiply_exactly(shape, most):
    random, size = np.random.default_rng(most), 70
    tops = random.integers(0, 9, (size, size)).tolist()
    sizes = {"rows": (size, 1), "columns": (1, size), "entries": (size, size)}[shape]
    bottoms = np.broadcast_to(random.integers(most // 2, most, sizes), (size, size)).tolist()
    m = {(i, j): mpq(tops[i][j], bottoms[i][j]) for i in range(size) for j in range(size)}
    v = {(i, k): mpq(i - k, 2 * i + k + 1) for i in range(size) for k in range(2)}
    matrix = fp.Vector(m, on=fp.Grid({"i": range(size), "j": range(size)}))
    small = fp.Vector(v, on=fp.Grid({"i": range(size), "k": range(2)}))
    expected = {
        (j, k): sum(m[i, j] * v[i, k] for i in range(size)) for j in range(size) for k in range(2)
    }
    assert dict((matrix * small).marginal("j", "k").items()) == expected
    assert dict((small * matrix).marginal("j", "k").items()) == expected


def test_maps_compose_on_both_sides():
    p, q = fp.Map({"a": 1, "b": 1, "c": 0}), fp.Map({1: "one", 0: "none"})
    assert (p >> STEP >> q)("b") == fp.Dist({"none": "1/3", "one": "2/3"}) == STEP(1) >> q
    assert fp.Kernel.swap(A, B)(("c", 0))[0, "c"] == 1


def test_a_distribution_that_is_a_label_gives_its_row():
    fair, bent = fp.Dist.uniform(B), STEP(0)
    k = fp.Kernel({fair: bent, bent: fair})
    assert (k(fair), k(fp.Dist({fair: 1}))) == (bent, bent)


@pytest.mark.parametrize(
    ("work", "error", "message"),
    [
        (lambda: STEP**-1, fp.InputValueError, "at least 0"),
        (lambda: fp.Kernel.discard(B) ** 1, fp.CarrierError, "repeated"),
        (lambda: STEP >> fp.Map({0: 0, 7: 0}), fp.CarrierError, "7"),
        (lambda: fp.Map({0: 7}) >> STEP, fp.CarrierError, "7"),
        (lambda: STEP(0) >> fp.Dist.point, fp.InputTypeError, "What follows"),
        (lambda: STEP.dagger(fp.Dist({7: 1})), fp.UnknownLabelError, "7"),
        (lambda: STEP.dagger(STEP), fp.InputTypeError, "Dist"),
        (lambda: STEP.equals(fp.Kernel.discard(B)), fp.CarrierError, "codomains"),
        (lambda: fp.Dist.uniform(XYZ).is_independent("x", "w"), fp.UnknownLabelError, "'w'"),
        (lambda: fp.Dist.uniform(XYZ).is_independent("x", 3), fp.InputTypeError, "name"),
        (lambda: STEP(0).entropy(2, exact=True), fp.InputValueError, "nats"),
    ],
)
def test_refusals(work, error, message):
    with pytest.raises(error, match=message):
        work()


@st.composite
def joints(draw):
    """Half of them have x and y independent given z."""
    if draw(st.booleans()):
        return draw(masses(XYZ))
    z, x, y = draw(masses(B)), draw(rows(B, B)), draw(rows(B, XYZ.levels("y")))
    return {(a, b, c): z[c] * x[c][a] * y[c][b] for a, b, c in XYZ}


@given(joints(), *[st.sampled_from(x) for x in (["x", "zx"], ["y", "x", "yz"], ["z", "", "y"])])
def test_independence_and_information(f, a, b, c):
    def mass(*parts):
        levels = [
            (name, x)
            for names, cell in parts
            for name, x in zip("xyz", cell, strict=True)
            if name in names
        ]
        return sum(m for cell, m in f.items() if all(cell["xyz".index(n)] == x for n, x in levels))

    holds = all(
        mass((a + c, u), (b + c, v)) * mass((c, u)) == mass((a + c, u)) * mass((b + c, v))
        for u, v in product(f, f)
        if oracle.picker("xyz", c)(u) == oracle.picker("xyz", c)(v)
    )
    ratios = [
        (mass((a + b + c, u)) * mass((c, u)) / mass((a + c, u)) / mass((b + c, u)), m)
        for u, m in f.items()
        if m
    ]
    dist, names = fp.Dist(f, on=XYZ), [tuple(x) for x in (a, b, c)]
    exact = dist.mutual_information(*names, exact=True)
    assert dist.is_independent(*names) is holds is (exact == 0)
    assert exact == fp.Logarithm.of(ratios)
    assert math.isclose(dist.mutual_information(*names), float(exact), rel_tol=1e-12)


def test_a_long_chain_is_never_listed():
    grids = [fp.Grid({f"x{n}": B}) for n in range(101)]
    matrix = [list(STEP(x).values()) for x in B]
    steps = (fp.Kernel.from_matrix(matrix, *pair) for pair in toolz.sliding_window(2, grids))
    chain = fp.network(fp.Dist.uniform(grids[0]), *steps)
    past, (now, *future) = chain.carrier.variables[:50], chain.carrier.variables[50:]
    assert chain.is_independent(past, future, given=now)
    assert not chain.is_independent(past, future)
    assert chain.mutual_information(past, future, given=now, exact=True) == 0
    near = chain.mutual_information("x49", "x51", exact=True)
    assert chain.mutual_information(past, future, exact=True) == near > 0


def test_a_proof_forks_once_on_independence():
    @laws.law
    def asks(some):
        some.dist(fp.Grid(dict.fromkeys("xyz", B)), positive=True).is_independent("x", "y", "z")
        return 0, 0

    assert laws.check(asks, by="proof").scope.cases == 2


def test_a_proof_leaves_logarithms_open():
    law = laws.law(lambda some: laws.at_most(0, some.dist(B).entropy(exact=True)))
    assert "logarithm" in laws.check(law, by="proof").reason


def test_an_infinite_divergence_is_ordered_in_a_law():
    far = STEP(0).kl_divergence(fp.Dist.point(0, on=B), exact=True)
    assert far == math.inf
    assert laws.replay(laws.law(lambda some: laws.at_most(fp.Logarithm(9), far))).passed
    assert laws.replay(laws.law(lambda some: laws.at_most(far, fp.Logarithm(9)))).refuted


def test_a_kernel_shows_as_a_table_of_bounded_size():
    assert "<tr><td>1</td><td>1/3</td><td>2/3</td></tr>" in STEP._repr_html_()
    odd = fp.Kernel({"<b>": fp.Dist({"$x$": 1})})._repr_html_()
    assert "<b>" not in odd
    assert 'mathjax_ignore">$x$<' in odd
    for on in fp.FinSet(range(500)), fp.Grid({f"x{n}": B for n in range(80)}):
        assert len(fp.Kernel.identity(on)._repr_html_()) < 9000
    assert pickle.loads(pickle.dumps(STEP)) == STEP


def test_a_kernel_on_a_grid_prints_as_its_matrix():
    grid = fp.Grid({"x": "ab"})
    kernel = fp.Kernel.from_matrix([[1, 0], ["1/3", "2/3"]], grid, grid)
    assert repr(kernel).startswith("Kernel.from_matrix([[1, 0], ['1/3', '2/3']], Grid(")
    assert eval(repr(kernel), {"Kernel": fp.Kernel, "Grid": fp.Grid}) == kernel
