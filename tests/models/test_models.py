"""Models against a brute-force oracle, which knows only a distribution for each point."""

import pickle
import random
from collections import Counter
from itertools import product

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import models
from fiberprod.models import combining, reciprocals

a, b, s, t = fp.parameters("a b s t")
SAME = fp.Map.identity(fp.FinSet([0, 1]))
SPLIT = fp.Surjection({0: 0, 1: 0, 2: 1})
COIN = fp.Model({0: t, 1: 1 - t})
TRIANGLE = fp.Model({0: a, 1: b, 2: 1 - a - b})
CORNERS = [{"s": x, "t": y} for x, y in product([0, 1], repeat=2)]


def summed(f, p):
    masses = Counter(dict.fromkeys(p.cod, mpq(0)))
    for label, mass in f.items():
        masses[p(label)] += mass
    return dict(masses)


def by_hand(f, p, g, q, h):
    """The structured combination under rule Z, or None."""
    f_m, g_m = summed(f, p), summed(g, q)
    if any(h[k] and not f_m[k] * g_m[k] for k in h):
        return None
    return {
        (i, j): h[p(i)] and f[i] * g[j] * h[p(i)] / (f_m[p(i)] * g_m[p(i)])
        for i, j in product(f, g)
        if p(i) == q(j)
    }


def draw_leaf(draw):
    """A model on the corners of the square, with many zeros, and its table."""
    size, table = draw.randint(2, 3), {}
    for corner in range(4):
        weights = [draw.choice([0, 0, 1, 1, 2, 2**63]) for _ in range(size)]
        weights[0] += not any(weights)
        table[corner] = {i: mpq(w, sum(weights)) for i, w in enumerate(weights)}
    basis = [(1 - s) * (1 - t), (1 - s) * t, s * (1 - t), s * t]
    entries = {i: sum(e * table[n][i] for n, e in enumerate(basis)) for i in range(size)}
    return fp.Model(entries, [fp.equal(s * s, s), fp.equal(t * t, t)]), table


def draw_map(draw, on):
    images = [0, 1, *(draw.randrange(2) for _ in range(on.size - 2))]
    draw.shuffle(images)
    return fp.Surjection(dict(zip(on, images, strict=True)))


def assert_matches(model, table):
    assert model.space.points() == [CORNERS[n] for n in table]
    for n, expected in table.items():
        assert dict(model.at(CORNERS[n]).items()) == expected


@pytest.mark.parametrize("seed", range(20))
def test_iterated_combinations_have_the_right_points_and_values(seed):
    draw = random.Random(seed)
    f, f_at = draw_leaf(draw)
    for _ in range(3):
        g, g_at = draw_leaf(draw)
        if draw.random() < 0.5:
            f, f_at, g, g_at = g, g_at, f, f_at
        p, q = draw_map(draw, f.carrier), draw_map(draw, g.carrier)
        margins = {n: (summed(f_at[n], p), summed(g_at[n], q)) for n in f_at if n in g_at}
        agreeing = {n: m for n, (m, other) in margins.items() if m == other}
        if len(agreeing) < len(margins):
            with pytest.raises(fp.InconsistentError) as caught:
                fp.markov(p, q)(f, g)
            assert caught.value.differences in [
                {k: (m[k], other[k]) for k in m} for m, other in margins.values() if m != other
            ]
        choices = [
            (fp.lower_markov(p, q, restricted=True), agreeing, fp.InconsistentError),
            (fp.right_markov(p, q), {n: m[0] for n, m in margins.items()}, fp.ZeroMassError),
            (fp.left_markov(p, q), {n: m[1] for n, m in margins.items()}, fp.ZeroMassError),
        ]
        results = []
        for combination, weights, error in choices:
            values = {n: by_hand(f_at[n], p, g_at[n], q, h) for n, h in weights.items()}
            if table := {n: value for n, value in values.items() if value}:
                results.append((combination(f, g), table))
                assert_matches(*results[-1])
            else:
                with pytest.raises(error):
                    combination(f, g)
        if not results:
            return
        f, f_at = max(draw.sample(results, len(results)), key=lambda result: len(result[1]))
    assert_matches(pickle.loads(pickle.dumps(f)), f_at)


def test_the_space_is_where_entries_are_defined_and_non_negative():
    model = fp.Model({0: 1 / (1 + t), 1: t / (1 + t)}, where=[s > 0])
    assert model.space.parameters == ("s", "t")
    assert [x for x in (-2, -1, "-1/2", 0, 5) if {"s": 1, "t": x} in model.space] == [0, 5]
    assert fp.Model({0: a, 1: b}, fp.simplex([a, b])).space == fp.simplex([a, b])
    assert fp.Model({0: a * b, 1: a * (1 - b), 2: 1 - a}).dimension == 2


def test_a_cancelled_formula_is_never_the_value_on_the_boundary():
    star = fp.markov(SPLIT, SPLIT)(TRIANGLE, TRIANGLE)
    assert star[0, 1] == a * b / (a + b)
    assert star.at(a=0, b=0) == fp.Dist.point((2, 2), on=star.carrier)
    thin = fp.Model({0: t, 1: 2 * t, 2: 1 - 3 * t})
    left = fp.left_markov(SPLIT, SAME)(thin, fp.Dist.uniform(SAME.dom))
    assert left[0, 0] == mpq(1, 6)
    for model in (left, left.aggregate(left.carrier.base), left.substitute({"t": t**2})):
        with pytest.raises(fp.InputValueError, match="outside"):
            model.at(t=0)


def test_an_isolated_point_where_the_cancelled_formula_is_wrong():
    f = fp.Model({0: a, 1: a * b - a, 2: 1 - a * b}, [b >= 0, a <= 1])
    g = fp.Model({0: b, 1: a * b - b, 2: 1 - a * b}, [b <= 1])
    star = fp.markov(SPLIT, SPLIT)(f, g)
    assert star.space.points() == [{"a": 0, "b": 0}, {"a": 1, "b": 1}]
    assert (star[0, 0], star.at(a=0, b=0)[0, 0]) == (1, 0)
    is_corner = fp.Surjection({cell: int(cell == (0, 0)) for cell in star})
    certain = fp.Dist({0: 0, 1: 1})
    with pytest.raises(fp.InconsistentError, match="a = 0, b = 0"):
        fp.markov(is_corner, SAME)(star, certain)
    lower = fp.lower_markov(is_corner, SAME, restricted=True)(star, certain)
    assert lower.space.points() == [{"a": 1, "b": 1}]


def test_a_margin_that_is_zero_on_the_whole_space():
    star = fp.markov(SPLIT, SPLIT)
    edge = fp.equal(a + b, 0)
    for joint in (
        star(TRIANGLE.restrict(edge), TRIANGLE),
        star(TRIANGLE, TRIANGLE).restrict(edge),
        star(TRIANGLE, TRIANGLE).substitute({"b": -a}),
        star(TRIANGLE, TRIANGLE).substitute({"a": 0, "b": 0}),
    ):
        assert joint.space.implies(fp.equal(joint[0, 1], 0))
        assert joint[0, 1].at(joint.space.witness()) == joint.dimension == 0
    with pytest.raises(fp.ZeroMassError, match=r"whole space\. At a = 0, b = 0"):
        fp.left_markov(SPLIT, SAME)(TRIANGLE.restrict(edge), fp.Dist.uniform(SAME.dom))


def test_the_image_may_be_largest_where_a_margin_vanishes():
    p = fp.Surjection({0: 0, 1: 0, 2: 1, 3: 1, 4: 1})
    rest = 1 - a - b
    f = fp.Model(
        [a, b, rest * s, rest * t, rest * (1 - s - t)],
        fp.equal(a + b, 0) | (fp.equal(s, 0) & fp.equal(t, 0) & fp.equal(a, b)),
        on=p.dom,
    )
    assert fp.markov(p, p)(f, f).dimension == 2


def test_margins_of_a_combination_may_agree_only_by_cancelling():
    star = fp.markov(SPLIT, SPLIT)(TRIANGLE, TRIANGLE)
    opaque = fp.Surjection({cell: cell[0] for cell in star})
    same = fp.Map.identity(SPLIT.dom)
    assert fp.markov(opaque, same)(star, TRIANGLE)[(0, 1), 0] == a * b / (a + b)
    with pytest.raises(fp.InconsistentError):
        fp.markov(opaque, same)(star, TRIANGLE.substitute({"a": b, "b": a}))


def test_too_many_cases_are_refused(monkeypatch):
    monkeypatch.setattr(reciprocals, "MAX_CASES", 1)
    star = fp.markov(SPLIT, SPLIT)(TRIANGLE, TRIANGLE)
    with pytest.raises(fp.TooLargeError, match="cases"):
        fp.lower_markov(fp.Surjection({x: int(x == (0, 1)) for x in star}), SAME)(star, COIN)


def test_evaluation_at_an_irrational_point():
    square = fp.Model({0: 1 - t**2, 1: t**2})
    joint = fp.lower_markov(SAME, SAME, restricted=True)(COIN, square)
    (point,) = joint.space.points()
    golden = joint.at(point)[0, 0]
    assert (golden**2 + golden, joint.at(point).total) == (1, 1)


def test_distributions_are_constant_models():
    even = fp.Dist.uniform(SAME.dom)
    assert fp.right_markov(SAME, SAME)(COIN, even)[0, 0] == t
    assert fp.left_markov(SAME, SAME)(even, COIN).at(t=1)[0, 0] == 1
    assert fp.structured_markov(SAME, SAME, COIN)(even, even)[1, 1] == 1 - fp.parameters("t_2")[0]
    huge = fp.Dist.uniform(fp.Grid({f"x{n}": "ab" for n in range(12)}))
    assert (COIN @ huge).at(t="1/3") == COIN.at(t="1/3") @ huge
    odds = fp.Model(fp.Dist({0: s / (s + t), 1: t / (s + t)}))
    assert (odds.at(s=-1, t=-3)[0], odds.dimension) == (mpq(1, 4), 1)


def test_a_long_chain_needs_no_recursion():
    joint, leg = COIN, SAME
    for _ in range(600):
        star = fp.markov(leg, SAME)
        joint, leg = star(joint, COIN).restrict([]), star.pullback.snd
    last = pickle.loads(pickle.dumps(joint.aggregate(leg)))
    assert last.substitute({"t": s}).at(s="1/3") == COIN.at(t="1/3")


def test_a_chain_reads_each_margin_on_its_own_constraints():
    p = fp.Surjection({0: 0, 1: 0, 2: 1, 3: 1})
    h = models.saturated(p.cod, "h")
    star = fp.wide_markov(*[p] * 40)
    joint = star(*(models.refine(h, p, f"λ{n}") for n in range(40)))
    assert joint.aggregate(star.legs[7])[2] == h[1] * fp.parameters("λ7_2")[0]
    assert joint.space.dimension == 81


def test_a_chain_of_positive_models_never_sums_its_swelling_margin(monkeypatch):
    grid = fp.Grid({"x": [0, 1], "y": [0, 1]})
    x, y = map(grid.coordinate, "xy")

    def chain(link):
        joint, leg = link(grid, "first"), y
        for n in range(40):
            step = fp.right_markov(leg, x)
            joint, leg = step(joint, link(grid, f"n{n}")), step.pullback.snd >> y
        return joint, leg

    joint, leg = chain(models.exponential_family)
    even = joint.at(dict.fromkeys(joint.space.parameters, 1))
    assert even.aggregate(leg) == fp.Dist.uniform(y.cod)
    monkeypatch.setattr(combining, "MAX_GUARD_TERMS", 50)
    with pytest.raises(fp.TooLargeError, match="positive margins"):
        chain(models.saturated)


def test_an_empty_block_inside_an_empty_block():
    star = fp.markov(SPLIT, SPLIT)(TRIANGLE, TRIANGLE)
    coin = star.aggregate(fp.Surjection({cell: int(cell == (0, 1)) for cell in star}))
    joint = fp.markov(SAME, SAME)(coin, coin).restrict(fp.equal(a + b, 0))
    assert dict(joint.items()) == {(0, 0): 1 - a - b, (1, 1): 0}


@pytest.mark.parametrize("variant", [fp.lower_markov, fp.upper_markov, fp.super_markov])
def test_every_variant_of_saturated_models_has_the_same_dimension(variant):
    p = fp.Surjection({n: n // 3 for n in range(9)})
    f = models.saturated(p.dom, "x")
    assert variant(p, p)(f, f).dimension == 9 + 9 - 3 - 1


def test_a_long_sum_that_is_1_on_the_space_is_dropped():
    f = models.saturated(fp.FinSet(range(200)), "x")
    halves = fp.Map.from_function(f.carrier, lambda n: n % 2)
    assert f.aggregate(fp.Map.terminal(f.carrier))[()] == 1
    assert f.aggregate(halves)[0] == sum(f[n] for n in range(0, 200, 2))


def test_models_are_values():
    star = fp.markov(SPLIT, SPLIT)(TRIANGLE, TRIANGLE)
    upper = fp.upper_markov(SPLIT, SAME)
    for value in (COIN, star, upper(TRIANGLE, COIN), upper, models.horn_pair(star.carrier)):
        assert {pickle.loads(pickle.dumps(value))} == {value}
    names = {name: getattr(fp, name) for name in fp.__all__}
    for value in (TRIANGLE, upper):
        assert eval(repr(value), names | {"a": a, "b": b}) == value
    assert fp.Model({1: 1 - t, 0: t}) == COIN != fp.Model({1: t, 0: 1 - t}) != t
    assert len(repr(models.binomial(500, t))) < 2000
    assert "1 - t" in str(COIN)
    (tag,) = fp.parameters(["<b>"])
    assert "<b>" not in COIN.substitute({"t": tag})._repr_html_()
    assert (list(COIN), 1 in COIN, 2 in COIN) == ([0, 1], True, False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fp.Model({0: t, 1: 1 + t}), r"add up to 1 \+ 2\*t, which is .* at t = "),
        (lambda: fp.Model({0: "1/2"}), "add up to 1/2;"),
        (lambda: fp.Model({}), "add up to 0;"),
        (lambda: fp.Model({0: 2, 1: -1}), "mass of 1 is -1"),
        (lambda: fp.Model({0: t, 1: 0.5}), "At 1: the float"),
        (lambda: fp.Model({0: t, 1: 1 - t}, [t > 1]), "all entries at least 0"),
        (lambda: fp.Model({0: 1 / t, 1: 1 - 1 / t}, [fp.equal(t, 0)]), "empty"),
        (lambda: fp.Model(fp.Dist({0: 1}), [t > t]), "empty"),
        (lambda: fp.Model({0: t, 1: 1 - t}, [t == 1]), "not a constraint"),
        (lambda: COIN.at(), "lacks 't'"),
        (lambda: COIN.at(t=0, s=0), "'s' is not a parameter"),
        (lambda: COIN.at(t=2), "outside"),
        (lambda: COIN.at([1]), "Mapping"),
        (lambda: COIN[2], "2 is not in"),
        (lambda: COIN.aggregate({0: 0}), "Map"),
        (lambda: COIN.aggregate(SPLIT), "differ"),
        (lambda: COIN.restrict(t > 1), "empty"),
        (lambda: COIN.substitute({"t": 2}), "never lands"),
        (lambda: COIN.substitute({"s": 0}), "'s' is not a parameter"),
        (lambda: COIN @ fp.Vector({0: 1}), "a Model or a Dist"),
        (lambda: COIN.restrict(t > 0) @ COIN.restrict(t <= 0), "never valid"),
        (lambda: fp.markov(SPLIT, SAME)(COIN, COIN), "differ"),
        (lambda: fp.upper_markov(SAME, SAME, restricted="no"), "bool"),
        (lambda: fp.lower_markov(SAME, SAME)(COIN.at(t=0), COIN.at(t=1)), "0 has 0 against 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fp.FiberprodError, match=message):
        call()


def test_a_distribution_times_a_model():
    (t,) = fp.parameters("t")
    joint = fp.Dist({"a": "1/3", "b": "2/3"}) @ fp.Model({0: t, 1: 1 - t})
    assert joint["b", 0] == 2 * t / 3


def test_prob_and_expect_are_sums_over_the_cells_at_a_point():
    def table(name, u):
        grid = fp.Grid({"x": [0, 1], name: [0, 2**63]})
        return fp.Model([t * u, t * (1 - u), 0, 1 - t], on=grid)

    for model in fp.glue(table("y", a), table("z", b)), fp.Model(table("y", a).at(t="1/3", a=0)):
        point = dict(zip(model.space.parameters, ["1/3", "2/7", "3/5"], strict=False))
        cells = dict(model.at(point).items())
        chosen = {x for x in cells if x[1]}
        for event in chosen, chosen.__contains__, {"y": 2**63}:
            assert model.prob(event).at(point) == sum(cells[x] for x in chosen)
        mean = model.expect(model.carrier.coordinate("y"), sum)
        assert mean.at(point) == sum(x[1] * sum(x) * mass for x, mass in cells.items())
        assert (model.prob(set()), model.prob({})) == (0, 1)


def test_prob_and_expect_resolve_margins_and_use_equations():
    joint = fp.left_markov(SPLIT, SAME)(TRIANGLE, COIN)
    assert joint.prob({(0, 0)}) == joint[0, 0] == a * t / (a + b)
    assert fp.Model({0: a, 1: b}, fp.simplex("a b")).prob({0, 1}) == 1
    assert COIN.expect(lambda n: (n - (1 - t)) ** 2) == t * (1 - t)


def test_likelihood_matches_counts_by_label():
    counts = fp.Vector({2: 1, 0: 3, 1: 2})
    assert models.likelihood(TRIANGLE, counts) == a**3 * b**2 * (1 - a - b)
    assert models.likelihood(COIN.substitute(t=1), fp.Vector({0: 0, 1: 1})) == 0
    with pytest.raises(fp.CarrierError):
        models.likelihood(COIN, counts)
    assert models.likelihood(COIN, fp.Vector({0: 0, 1: 0})) == 1
    for bad, cause in ("1/2", "whole counts"), (t, "whole counts"), (-1, "at least 0"):
        with pytest.raises(fp.InputValueError, match=cause):
            models.likelihood(COIN, fp.Vector({0: bad, 1: 1}))
    with pytest.raises(fp.InputTypeError, match="DecomposableModel"):
        models.mle(fp.Vector([1, 1], on=fp.Grid({"x": "ab"})))


@pytest.mark.parametrize("value", [COIN, COIN.space, t < 1, 1 - t])
def test_a_bare_parameter_is_its_name(value):
    expected = value.substitute({"t": s**2})
    assert value.substitute({t: s**2}) == value.substitute(t=s**2) == expected != value
    if value is not COIN:
        assert value.rename({t: s}) == value.substitute(t=s)
    with pytest.raises(fp.InputTypeError, match="name"):
        value.substitute({t**2: s})
    with pytest.raises(fp.InputValueError, match="twice"):
        value.substitute({t: 0, "t": 1})


def test_points_take_bare_parameters():
    assert TRIANGLE.at({a: "1/2"}, b=0) == fp.Dist({0: "1/2", 1: 0, 2: "1/2"})
    assert ({t: 1} in COIN.space, {t: 2} in COIN.space) == (True, False)
    assert COIN.is_invariant(fp.Bijection({0: 1, 1: 0}), via={t: 1 - t})
    with pytest.raises(fp.UnknownLabelError, match="'a', 'b' are not parameters"):
        COIN.at({t: 0, a: 0, b: 0})
    with pytest.raises(fp.InputValueError, match="outside") as caught:
        COIN.at(t=2)
    assert caught.type is fp.InputValueError


def test_numbers_in_formulas_read_well():
    root = fp.Algebraic.roots([-1, 0, 3])[1]
    assert repr(models.binomial(2, t).at(t=root)).endswith("2: mpq(1,3)})")
    assert repr(t < "1/2") == "t < '1/2'"
    with pytest.raises(fp.InputTypeError, match=r"^In a formula: the float 0\.5"):
        _ = t < 0.5
    with pytest.raises(fp.InputTypeError, match="unpack"):
        t * fp.parameters("s")
