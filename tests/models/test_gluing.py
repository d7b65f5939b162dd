"""Glued models: their formulas against their values, long chains, and faults in the formula."""

import gc
import pickle
import random
import weakref
from functools import partial, reduce
from itertools import combinations
from pathlib import Path

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws, models
from fiberprod.laws.catalogue.models import glued_model_margins, model_margins
from fiberprod.models import reciprocals
from fiberprod.probability import formula

a, b, s, t = fp.parameters("a b s t")
CORNERS = [{"s": x, "t": y} for x in (0, 1) for y in (0, 1)]
SPLIT = fp.Surjection({0: 0, 1: 0, 2: 1})


def grid(*numbers):
    return fp.Grid({f"x{n}": [0, 1] for n in numbers})


def stationary(n):
    """Both margins are (s, 1 − s), and neither cancels."""
    (u,) = fp.parameters([f"u{n}"])
    return fp.Model([s - u, u, u, 1 - s - u], on=grid(n, n + 1))


def positive(n):
    h, u, v = fp.parameters([f"h{n}", f"u{n}", f"v{n}"])
    entries = [h * u, h * (1 - u), (1 - h) * v, (1 - h) * (1 - v)]
    return fp.Model(entries, [h > 0, h < 1], grid(n, n + 1))


def on_corners(draw, on):
    """A model with many zeros on the corners of the square."""
    basis = [(1 - s) * (1 - t), (1 - s) * t, s * (1 - t), s * t]
    vectors = []
    for corner in basis:
        weights = [draw.choice([0, 0, 1, 1, 2]) for _ in on]
        weights[draw.randrange(on.size)] += 1
        vectors.append(fp.Vector(weights, on=on).normalize() * corner)
    return fp.Model(sum(vectors), [fp.equal(s * s, s), fp.equal(t * t, t)])


def assert_exact(model, point, expected):
    """The formulas with their symbols, which decide every question, have these values."""
    exact, point = model._exact, model.space.check(point)
    assert model.at(point) == expected
    for label, f in exact.vector.items():
        f = fp.RationalFunction.of(f)
        assert reciprocals.value_at(f, exact.divisors, point) == expected[label]
        assert reciprocals.vanishes(f).holds(point) == (expected[label] == 0)


def assert_all_margins(joint, expected):
    """`expected` pairs points with the distributions at them."""
    variables = joint.carrier.variables
    for names in variables, *combinations(variables, 1), variables[:2], variables[::2]:
        margin = joint.marginal(*names)
        for point, dist in expected:
            assert_exact(margin, point, dist.marginal(*names))


@pytest.mark.parametrize("seed", range(6))
def test_a_kept_margin_gives_the_points_and_values_of_distributions(seed):
    draw, margin = random.Random(seed), ("first", "second")[seed % 2]
    tables = [on_corners(draw, grid(draw.randint(0, n), n + 1)) for n in range(3)]
    expected = []
    for point in CORNERS:
        try:
            expected.append((point, fp.glue(*(x.at(point) for x in tables), margin=margin)))
        except fp.ZeroMassError:
            continue
    if not expected:
        with pytest.raises(fp.ZeroMassError, match="whole space"):
            fp.glue(*tables, margin=margin)
        return
    joint = fp.glue(*tables, margin=margin)
    assert joint.space.points() == [point for point, _ in expected]
    assert_all_margins(joint, expected)


@pytest.mark.parametrize("seed", range(2))
def test_consistent_models_glue_in_any_order(seed):
    draw = random.Random(seed)
    whole = on_corners(draw, grid(0, 1, 2, 3))
    tables = draw.sample([whole.marginal(f"x{n}", f"x{n + 1}") for n in range(3)], 3)
    joint = fp.glue(*tables)
    assert_all_margins(joint, [(at, fp.glue(*(x.at(at) for x in tables))) for at in CORNERS])


@pytest.mark.parametrize("glue", [fp.glue, lambda *tables: reduce(fp.glue, tables)])
def test_shortened_sums_are_right_on_the_boundary(glue):
    tables = list(map(stationary, range(4)))
    joint = glue(*tables)
    for mass, moves in (0, [0] * 4), (1, [0] * 4), ("1/3", [0, "1/3", "1/5", "1/3"]):
        point = {"s": mass, **{f"u{n}": u for n, u in enumerate(moves)}}
        dists = (x.at({name: point[name] for name in x.space.parameters}) for x in tables)
        assert_all_margins(joint, [(point, fp.glue(*dists))])


def test_a_mass_that_is_a_margin_times_its_reciprocal_is_not_1():
    f = fp.Model({0: a, 1: a * b - a, 2: 1 - a * b}, [b >= 0, a <= 1])
    g = fp.Model({0: b, 1: a * b - b, 2: 1 - a * b}, [b <= 1])
    star = fp.markov(SPLIT, SPLIT)(f, g)
    corner = star.aggregate(fp.Surjection({cell: cell == (0, 0) for cell in star}))
    for x in 0, 1:
        assert_exact(corner, {"a": x, "b": x}, fp.Dist({True: x, False: 1 - x}))


@pytest.mark.parametrize("pairwise", [False, True])
@pytest.mark.parametrize(("link", "margin"), [(stationary, None), (positive, "first")])
def test_a_long_chain(link, margin, pairwise, tmp_path):
    tables, glue = list(map(link, range(60))), partial(fp.glue, margin=margin)
    order = tables if pairwise or margin else random.Random(0).sample(tables, 60)
    joint = reduce(glue, order) if pairwise else glue(*order)
    point = dict.fromkeys(joint.space.parameters, mpq(1, 5)) | ({} if margin else {"s": "1/3"})
    dist, cell = joint.at(point), (0,) * 61
    assert joint[cell].at(point) == dist[cell] > 0
    assert dict(joint.marginal("x0", "x1").items()) == dict(tables[0].items())
    assert joint.prob({"x1": 0, "x2": 1}).at(point) == dist.prob({"x1": 0, "x2": 1})
    fp.save(joint, tmp_path / "chain.json")
    for copy in pickle.loads(pickle.dumps(joint)), fp.load(tmp_path / "chain.json"):
        assert (copy.space, copy[cell], copy.at(point)[cell]) == (
            joint.space,
            joint[cell],
            dist[cell],
        )


def test_a_fold_keeps_no_earlier_joint_alive(tmp_path):
    earlier = fp.glue(stationary(0), stationary(1))
    joint, space = fp.glue(earlier, stationary(2)), weakref.ref(earlier.space)
    fp.save([earlier, joint], tmp_path / "both.json")
    assert fp.load(tmp_path / "both.json") == [earlier, joint]
    del earlier
    gc.collect()
    assert space() is None


def test_the_space_of_a_saturated_chain_depends_on_all_earlier_links():
    tables = [models.saturated(grid(n, n + 1), prefix=f"s{n}") for n in range(4)]
    joint = fp.glue(*tables, margin="first")
    point = dict.fromkeys(joint.space.parameters, 0) | {"s3_0_0": 1}
    point |= {f"s{n}_{x}_{x}": "1/2" for n in (1, 2) for x in (0, 1)}
    assert point | {"s0_0_0": 1} in joint.space
    assert point | {"s0_1_1": 1} not in joint.space


def test_a_long_chain_of_saturated_models_with_positive_cells():
    tables = [models.saturated(grid(n, n + 1)) for n in range(40)]
    tables = [f.restrict([f[x] > 0 for x in f]) for f in tables]
    joint = reduce(partial(fp.glue, margin="first"), tables)
    assert joint.at(dict.fromkeys(joint.space.parameters, "1/4"))[(0,) * 41] == mpq(1, 2**41)


def test_a_given_margin_has_parameters_of_its_own(tmp_path):
    coin = fp.Model([t, 1 - t], on=fp.Grid({"x1": [1, 0]}))
    fp.save(fp.glue(stationary(0), stationary(1), margin=coin), tmp_path / "given.json")
    joint = fp.load(tmp_path / "given.json")
    point = {"s_1": 0, "u0_1": 0, "s_3": "1/2", "u1_3": "1/8", "t_2": 1}
    cells = {(1, 1, 0): "1/4", (1, 1, 1): "3/4"}
    assert_all_margins(joint, [(point, fp.Dist(cells, on=grid(0, 1, 2)))])
    assert point | {"t_2": "1/2"} not in joint.space


def test_inconsistent_models_name_the_variables_and_a_point():
    with pytest.raises(fp.InconsistentError, match=r"On \('x1',\): .* meta-consistent; at "):
        fp.glue(stationary(0), stationary(2), positive(1).marginal("x1"))


def squared(w):
    return w * w


def wrong_on_one_block(w):
    return w + w.where({list(w)[-1]})


def break_weights(monkeypatch, fault):
    """Only combinations of formulas go wrong, so that no law can rely on `at` to see it."""
    right = formula.block_weights

    def broken(f, g, margin):
        is_symbolic = any(isinstance(m, fp.RationalFunction) for m in g.masses.values())
        return fault(right(f, g, margin)) if is_symbolic else right(f, g, margin)

    monkeypatch.setattr(formula, "block_weights", broken)


@pytest.mark.parametrize("fault", [squared, wrong_on_one_block])
@pytest.mark.parametrize("law", [model_margins, glued_model_margins], ids=lambda law: law.name)
@pytest.mark.parametrize("by", ["sampling", "enumeration", "proof"])
def test_a_fault_in_the_formula_is_refuted_for_models(fault, law, by, monkeypatch):
    break_weights(monkeypatch, fault)
    assert laws.check(law, by=by).refuted


@pytest.mark.parametrize("fault", [squared, wrong_on_one_block])
def test_the_margin_of_a_combined_model_is_really_summed(fault, monkeypatch):
    f, star = fp.Model({0: a, 1: b, 2: 1 - a - b}), fp.markov(SPLIT, SPLIT)
    first, second = stationary(0), stationary(1).substitute(u1=fp.parameters("u0")[0])

    def margins_are_right():
        return (
            star(f, f).aggregate(star.pullback.fst) == f,
            fp.glue(first, second).marginal("x0", "x1") == first,
        )

    assert margins_are_right() == (True, True)
    break_weights(monkeypatch, fault)
    assert margins_are_right() == (False, False)


def test_a_mixture_of_combinations_is_right_on_the_boundary():
    joint = fp.glue(stationary(0), stationary(1))
    even = fp.Dist.uniform(joint.carrier)
    mixed, point = models.mixture(joint, even, weight=t), {"s": 0, "u0": 0, "u1": 0}
    expected = fp.Dist(joint.at(point) / 3 + even * "2/3")
    assert_all_margins(mixed, [(point | {"t": "1/3"}, expected)])


def test_glues_and_mixtures_of_version_1_open():
    """That version wrote both as chains of combinations and aggregates."""
    glued, mixed = fp.load(Path(__file__).parents[1] / "saved" / "1" / "chains.json")
    assert glued == fp.glue(*map(stationary, range(3)))
    assert glued.at(s=0, u0=0, u1=0, u2=0) == fp.Dist.point((1, 1, 1, 1), on=glued.carrier)
    assert mixed == models.mixture(models.binomial(2, a), models.binomial(2, b), weight=t)
