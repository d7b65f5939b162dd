"""The items of docs/papers.md that no test of a topic covers. Numbers are of arXiv:2509.18983."""

import math
from itertools import product

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import decomposable
from fiberprod.copulas import Copula
from fiberprod.staged import StagedTree, combine

s, t = fp.parameters("s t")
P = fp.Surjection({"a": 1, "b": 2, "c": 2})
Q = fp.Surjection({"♣": 1, "♦": 1, "♥": 1, "♠": 2})
F = fp.Model([3 * t, t, 1 - 4 * t], on=P.dom)
G = fp.Model([t / 2, t, 3 * t / 2, 1 - 3 * t], on=Q.dom)
TWO = fp.FinSet([0, 1])
SAME, END, FAIR = fp.Map.identity(TWO), fp.Map.terminal(TWO), fp.Dist.uniform(TWO)
CUBE = fp.Grid({"a": [0, 1], "b": [0, 1], "c": [0, 1]})


def coin(bias):
    return fp.Model({0: 1 - bias, 1: bias})


def test_definition_1():
    assert {k: set(P.fiber(k)) for k in P.cod} == {1: {"a"}, 2: {"b", "c"}}
    with pytest.raises(fp.InputValueError):
        fp.Surjection({"a": 1}, cod=P.cod)


@pytest.mark.parametrize("x", [mpq(-7, 3), 1 / t, fp.Algebraic.roots([-2, 0, 1])[1]])
def test_definition_2_and_algorithm_38(x):
    f = fp.Vector({"c": x * x, "a": -x, "b": x})
    assert dict(f.aggregate(P).items()) == {1: -x, 2: x + x * x}


def test_example_3():
    margin = F.aggregate(P)
    assert (margin[1], margin[2]) == (3 * t, 1 - 3 * t)
    assert margin.at(t="1/5") == F.at(t="1/5").aggregate(P)
    with pytest.raises(fp.InputValueError, match="add up"):
        fp.Model({"a": t, "b": t})


def test_remark_14():
    joint = fp.Vector(range(1, 9), on=CUBE).normalize()
    f, g = joint.marginal("a", "b"), joint.marginal("b", "c")
    pairs = fp.markov(f.carrier.coordinate("b"), g.carrier.coordinate("b"))(f, g)
    assert {(*ab, c): mass for (ab, (_, c)), mass in pairs.items()} == dict(fp.glue(f, g).items())


def test_section_4_1_has_no_fourth_equality():
    inner = fp.markov(END, END)(FAIR, FAIR)
    via_f, via_g = (fp.markov(x, SAME)(inner, FAIR) for x in (inner.carrier.fst, inner.carrier.snd))
    assert set(via_f) == {((i, j), i) for i, j in inner}
    assert set(via_g) == {((i, j), j) for i, j in inner}


def test_section_4_2():
    f, one = F.at(t="1/5"), fp.Dist.point(())
    to_point, stay = fp.Map.terminal(P.dom), fp.Map.identity(one.carrier)
    assert fp.markov(to_point, stay)(f, one).aggregate(fp.unitor(to_point)) == f
    with pytest.raises(fp.InputValueError):
        fp.markov(P, fp.Map({(): 1}, cod=P.cod))
    # No inverses: a combination maps onto each operand, so it is never smaller.
    square = fp.Pullback(P, Q)
    assert ({i for i, _ in square}, {j for _, j in square}) == (set(P.dom), set(Q.dom))


def test_remark_18():
    values, margins = (
        [[0, 0, 0], [0, "1/6", "1/4"], [0, "1/3", 1]],
        (["1/4", "3/4"], ["1/3", "2/3"]),
    )
    density = Copula.from_cumulative(values, margins).density
    assert [12 * mass for _, mass in density.items()] == [2, 1, 2, 7]
    with pytest.raises(fp.InputValueError, match="C2"):
        Copula.from_cumulative(values)


def test_proposition_27():
    first = StagedTree([("a", "x"), ("a", "y"), ("b",)])
    second = StagedTree([("a",), ("b", "u"), ("b", "v")])
    p, q = first.cut(1), second.cut(1)
    assert combine(p, q)(first, second).paths.size == fp.Pullback(p, q).size == 4
    assert fp.markov(p, q)(first.model, second.model).dimension == 3
    crossed = q >> fp.Bijection({("a",): ("b",), ("b",): ("a",)})
    with pytest.raises(fp.InconsistentError):
        combine(p, crossed)(first, second)
    with pytest.raises(fp.InconsistentError):
        fp.markov(p, crossed)(first.model, second.model)


def test_an_invariant_model_may_have_no_invariant_estimate():
    model, swap = coin(t).restrict(fp.equal(9 * t * (1 - t), 2)), fp.Bijection({0: 1, 1: 0})
    assert model.is_invariant(swap, via={"t": 1 - t})
    # The swap fixes the data of one head and one tail, but no distribution of the model.
    assert [f.aggregate(swap) == f for f in map(model.at, model.space.points())] == [False, False]


def test_algorithm_40_may_leave_any_number_of_points():
    def agreeing(x, y):
        return fp.lower_markov(SAME, SAME, restricted=True)(coin(x), coin(y)).space

    with pytest.raises(fp.InconsistentError, match="at no point"):
        agreeing(t, t + mpq(1, 2))
    (golden,) = agreeing(t**2, 1 - t).points()
    assert float(golden["t"]) == pytest.approx((math.sqrt(5) - 1) / 2)
    assert agreeing(s**2, t).dimension == 1


def within(f, p):
    """Each label's share of its metacategory."""
    return {x: mass / sum(f[y] for y in p.fiber(p(x))) for x, mass in f.items()}


def assert_draws_follow(joint, chances, size=20_000):
    assert dict(joint.items()) == chances
    for cell, count in joint.sample(size, seed=0).counts().items():
        expected = size * chances[cell]
        assert (count - expected) ** 2 <= 16 * expected  # Four standard deviations.


def test_algorithm_41():
    f, second = F.at(t="1/5"), within(G.at(t="1/5"), Q)
    chances = {(i, j): f[i] * second[j] for i in f for j in Q.fiber(P(i))}
    assert_draws_follow(fp.markov(P, Q)(F, G).at(t="1/5"), chances)


def test_algorithm_42():
    margin = fp.Model({1: t, 2: 1 - t})
    first, h, second = within(F.at(t="1/8"), P), margin.at(t="1/3"), within(G.at(t="1/5"), Q)
    chances = {
        (i, j): h[k] * first[i] * second[j] for k in h for i, j in product(P.fiber(k), Q.fiber(k))
    }
    joint = fp.structured_markov(P, Q, margin)(F, G)
    assert_draws_follow(joint.at(t_1="1/8", t_2="1/3", t_3="1/5"), chances)


# The rest is of arXiv:0707.3873.
COUNTS = fp.Vector([3, 1, 4, 1, 5, 0, 2, 6], on=CUBE)
POSITIVE = fp.Vector(range(2, 10), on=CUBE).normalize()


def likelihood(chance):
    return math.prod(chance[cell] ** int(n) for cell, n in COUNTS.items())


def test_the_saturated_model_is_an_exponential_family_in_its_odds():
    odds = decomposable.odds(POSITIVE)
    assert odds[0, 0, 0] == 1
    assert likelihood(odds) / odds.total ** int(COUNTS.total) == likelihood(POSITIVE)
    assert decomposable.logarithms(odds)[1, 1, 1] == pytest.approx(math.log(9 / 2))


def test_the_likelihood_has_one_factor_for_each_clique():
    model = decomposable.DecomposableModel([["a", "b"], ["b", "c"]])
    dist = model.fit(POSITIVE).dist
    first, second = tables = model.odds_ratios(dist, "cliq")
    ab, bc = dist.marginal("a", "b"), dist.marginal("b", "c")
    marginal = likelihood({(a, b, c): ab[a, b] for a, b, c in CUBE})
    conditional = likelihood({(a, b, c): bc[b, c] / (bc[b, 0] + bc[b, 1]) for a, b, c in CUBE})
    assert model.likelihood(tables, "cliq", COUNTS) == marginal * conditional
    # With one clique's odds ratios at 1, its factor is uniform and the other's is unchanged.
    flat, size = [fp.Vector([1] * 4, on=x.carrier) for x in tables], int(COUNTS.total)
    assert model.likelihood([first, flat[1]], "cliq", COUNTS) == marginal / 2**size
    assert model.likelihood([flat[0], second], "cliq", COUNTS) == conditional / 4**size


def test_pairwise_independence_is_too_weak_with_zeros():
    copies = fp.Dist({(0, 0, 0): "1/2", (1, 1, 1): "1/2"}, on=CUBE)
    for given, other in "bc", "cb":
        glued = fp.glue(copies.marginal("a", given), copies.marginal(given, other))
        assert glued.marginal("a", "b", "c") == copies
    with pytest.raises(fp.InputValueError, match="factori"):
        decomposable.DecomposableModel([["a"], ["b", "c"]]).conditionals(copies)
