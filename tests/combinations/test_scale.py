"""Joints far too large to list, against closed forms."""

import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, islice

import numpy as np
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.engine.schedule import Plan
from fiberprod.sets import pullback

BIT = [0, 1]


def sticky(a, b):
    return fp.Vector([3, 1, 1, 3], on=fp.Grid({a: BIT, b: BIT})).normalize()


def chain(links, step=1):
    return fp.glue(*[sticky(f"x{n}", f"x{n + 1}") for n in range(links)][::step])


def agreement(distance):
    return (1 + mpq(1, 2**distance)) / 2


def test_a_long_chain():
    joint = chain(1500)
    grid = joint.carrier
    assert joint[(0,) * 1501] == mpq(3, 4) ** 1500 / 2
    assert joint.given({"x0": 0}).marginals()["x700"][0,] == agreement(700)
    assert joint.marginal("x1500", "x0")[1, 1] == agreement(1500) / 2
    assert joint.covariance(grid.coordinate("x3"), grid.coordinate("x1003")) == mpq(1, 2**1002)
    step = -(0.75 * math.log(0.75) + 0.25 * math.log(0.25))
    assert joint.entropy() == pytest.approx(math.log(2) + 1500 * step, rel=1e-12)
    assert joint.marginal(*grid.variables[::3]).given({"x0": 0}).prob({"x300": 0}) == agreement(300)
    assert joint.prob({(0,) * 1501, (1,) * 1501}) == mpq(3, 4) ** 1500
    assert joint.sample(5, seed=0).counts().total == 5


def test_equality_and_hash_of_huge_values():
    joint = chain(300)
    backwards = chain(300, step=-1).marginal(*joint.carrier.variables)
    assert joint == backwards == pickle.loads(pickle.dumps(joint))
    assert hash(joint) == hash(backwards)
    for other in (
        joint.given({"x150": 0}),
        fp.Dist.uniform(joint.carrier),
        joint.sample(3, 0).counts(),
    ):
        assert joint != other
    assert joint.kl_divergence(backwards) == 0


def test_a_long_cycle_is_closed_without_listing_it():
    closing = fp.Vector(range(1, 9), on=fp.Grid({"x0": BIT, "x200": BIT, "y": BIT})).normalize()
    joint = fp.glue(chain(200), closing, margin="second")
    assert joint.marginal("x0", "x200", "y") == closing
    middle = agreement(100) ** 2 / agreement(200)
    assert joint.given({"x0": 0, "x200": 0}).prob({"x100": 0}) == middle


def test_a_star():
    leaves = [f"x{n}" for n in range(300)]
    joint = fp.glue(*(sticky("hub", leaf) for leaf in leaves))
    hub = mpq(3**299, 3**299 + 1)
    assert joint.given(dict.fromkeys(leaves[1:], 0)).marginals()["x0"][0,] == (1 + 2 * hub) / 4
    with pytest.raises(fp.TooLargeError, match=r"10\^90 cells"):  # So no work was done first.
        joint.marginal(*leaves)
    with pytest.raises(fp.TooLargeError, match=r"10\^90 cells"):
        fp.glue(joint, fp.Dist.uniform(fp.Grid(dict.fromkeys(leaves, BIT))))


def test_a_star_that_keeps_each_new_margin():
    tables = [
        fp.Vector([n, 1, 2, 5], on=fp.Grid({"hub": BIT, f"x{n}": BIT})).normalize()
        for n in range(60)
    ]
    joint = fp.glue(*tables, margin="second")
    assert joint.marginal("hub", "x59") == tables[-1]
    assert joint.given({"hub": 0}).prob({"x7": 0, "x40": 1}) == mpq(7, 8 * 41)


@pytest.fixture
def steps(monkeypatch):
    """The number of steps in each plan that is run."""
    counted, run = [], Plan.run
    monkeypatch.setattr(
        Plan, "run", lambda plan, *args: counted.append(len(plan.steps)) or run(plan, *args)
    )
    return counted


def test_a_question_costs_only_its_ancestors(steps):
    joint = chain(300)
    assert joint.given({"x0": 0}).prob({"x5": 0}) == agreement(5)
    assert sum(steps) < 12


def test_many_questions_cost_little_more_than_all_marginals(steps):
    given = chain(300).given({"x0": 0})
    assert all(given.prob({f"x{n}": 0}) == agreement(n) for n in range(300, 0, -1))
    assert sum(steps) < 20 * 300


@pytest.mark.parametrize("margin", [None, "first", "second"])
def test_gluing_one_table_at_a_time_takes_few_steps_for_each(steps, margin):
    joint = sticky("x0", "x1")
    for n in range(1, 200):
        joint = fp.glue(joint, sticky(f"x{n}", f"x{n + 1}"), margin=margin)
    assert sum(steps) < 5 * 200
    assert joint.given({"x0": 0}).prob({"x200": 0}) == agreement(200)


def test_a_chain_of_long_numbers():
    big = 2**3000
    grids = [fp.Grid({f"x{n}": BIT, f"x{n + 1}": BIT}) for n in range(40)]
    given = fp.glue(*(fp.Vector([big, 1, 1, big], on=g).normalize() for g in grids)).given(
        {"x0": 0}
    )
    for n in 40, 20, 35, 40:
        assert given.prob({f"x{n}": 0}) == (1 + mpq(big - 1, big + 1) ** n) / 2
    assert given.marginals()["x25"][0,] == (1 + mpq(big - 1, big + 1) ** 25) / 2


@pytest.mark.parametrize("nest_left", [True, False])
def test_pullbacks_nest_past_the_recursion_limit(nest_left):
    f = sticky("a", "b")
    a, b = f.carrier.coordinate("a"), f.carrier.coordinate("b")
    joint, end, label = f, b, (0, 0)
    for _ in range(1200):
        star = fp.markov(end, a) if nest_left else fp.markov(a, end)
        joint = star(joint, f) if nest_left else star(f, joint)
        end = (star.pullback.snd if nest_left else star.pullback.fst) >> b
        label = (label, (0, 0)) if nest_left else ((0, 0), label)
    assert joint.carrier.size == 2**1202
    assert joint[label] == mpq(3, 4) ** 1201 / 2
    assert joint.given({end: 1}).aggregate(end)[1] == 1
    assert all(cell in joint for cell in joint.sample(2, seed=0))
    twin = pickle.loads(pickle.dumps(joint))
    assert twin == joint
    assert hash(twin) == hash(joint)
    assert len(repr(joint) + str(joint) + repr(end) + repr(star)) < 5000


def test_the_limit_on_nesting(monkeypatch):
    monkeypatch.setattr(pullback, "MAX_NESTING", 3)
    p = fp.Surjection({"a": 0})
    assert fp.wide_markov(*[p] * 4).pullback.size == 1
    with pytest.raises(fp.TooLargeError, match="glue"):
        fp.wide_markov(*[p] * 5)


def test_a_wide_pullback_answers_through_its_factors():
    p = fp.Surjection({n: n % 2 for n in range(30_000)})
    f, star = fp.Vector(np.arange(30_000), on=p.dom).normalize(), fp.markov(p, p)
    joint, square = star(f, f), star.pullback
    third = fp.Surjection.from_function(p.dom, lambda n: n % 3)
    coarse = fp.Pullback(*[fp.Map.terminal(third.cod)] * 2).lift(
        square.fst >> third, square.snd >> third
    )
    given = [f.given({p: k}).aggregate(third) for k in BIT]
    assert joint.aggregate(coarse)[0, 1] == sum(
        f.prob({p: k}) * given[k][0] * given[k][1] for k in BIT
    )
    assert joint.prob({square.fst: 2, square.snd: 4}) == joint[2, 4]
    for listing in joint.items, joint.nonzero, joint.to_numpy, lambda: joint.prob(bool):
        with pytest.raises(fp.TooLargeError):
            listing()


def test_a_pullback_over_a_huge_base():
    grid = fp.Grid({f"x{n}": BIT for n in range(80)})
    p, f = (
        grid.project(*grid.variables[:40]),
        fp.Dist({(0,) * 80: "1/2", (1,) * 80: "1/2"}, on=grid),
    )
    joint = fp.markov(p, p)(f, f)
    assert joint.carrier.size == 2**120
    assert {joint} == {fp.markov(p, p)(f, f)}
    assert len(repr(joint)) < 1000
    assert fp.Dist.uniform(grid).kl_divergence(f) == math.inf


def test_a_sum_across_many_unrelated_fibers():
    counts = np.random.default_rng(0).integers(1, 10**6, (2, 1500, 2))
    grids = (fp.Grid({"k": range(1500), name: BIT}) for name in "ab")
    f, g = (fp.Vector(table, on=grid) for table, grid in zip(counts, grids, strict=True))
    terms = (mpq(a * c, c + d) for (a, _), (c, d) in zip(*counts.tolist(), strict=True))
    assert fp.glue(f, g, margin="first").marginal("a", "b")[0, 0] == sum(terms)


def test_threads_may_share_a_value():
    joint = chain(150).given({"x0": 0})
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: joint.prob({f"x{n}": 0}), range(150, 0, -1)))
    assert found == [agreement(n) for n in range(150, 0, -1)]


@pytest.mark.parametrize("listing", ["items", "nonzero", "values"])
def test_an_iterator_takes_little_room_until_it_is_read(listing):
    p = fp.Surjection({n: n % 2 for n in range(3000)})
    f = fp.Vector(np.arange(1, 3001), on=p.dom).normalize()
    for joint in chain(21), fp.markov(p, p)(f, f):
        tracemalloc.start()
        first = list(islice(getattr(joint, listing)(), 5))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        wanted = [(label, joint[label]) for label in islice(joint, 5)]
        assert first == ([x for _, x in wanted] if listing == "values" else wanted)
        assert peak < 60e6


def test_a_conditional_stays_factored():
    joint = chain(100)
    kernel = joint.conditional(joint.carrier.coordinate("x50"))
    assert kernel(1).prob({"x0": 1}) == agreement(50)
    assert joint.aggregate(joint.carrier.coordinate("x50")).bind(kernel) == joint
    assert joint.conditional("x0")((0,)).prob({"x100": 0}) == agreement(100)


def test_few_cells_are_listed_though_a_plan_is_too_wide():
    copies = (
        fp.Dist(["1/2", 0, 0, "1/2"], on=fp.Grid({"hub": BIT, f"x{n}": BIT})) for n in range(80)
    )
    leaves = fp.glue(*copies).marginal(*(f"x{n}" for n in range(80)))
    assert dict(leaves.nonzero()) == {(0,) * 80: mpq(1, 2), (1,) * 80: mpq(1, 2)}


def test_a_product_that_is_too_wide_is_refused_from_its_plan(steps, tmp_path):
    pairs = list(combinations(range(40), 2))
    v = math.prod(
        fp.Vector([a, b, 1, 2], on=fp.Grid({f"x{a}": BIT, f"x{b}": BIT})) for a, b in pairs if a
    )
    for question in (
        lambda: v.total,
        lambda: v.marginal("x1"),
        v.marginals,
        v.mode,
        v.normalize,
        v.__hash__,
    ):
        with pytest.raises(fp.TooLargeError, match=r"table of .* cells on 3. variables"):
            question()
    assert not steps
    with pytest.raises(fp.TooLargeError, match="'x4', 'x5'"):
        v.marginal("x1")
    fp.save(v, tmp_path / "v.json")
    assert 2 * fp.load(tmp_path / "v.json") == pickle.loads(pickle.dumps(v * 2))
    assert (v / v)[(1,) * 39] == 1


def test_numbers_that_would_pass_the_limit_on_digits_are_refused():
    v = fp.Vector({"a": 3, "b": "1/7"})
    with pytest.raises(fp.TooLargeError, match="1,000,000 in one number"):
        [v := v * v for _ in range(40)]
    assert v["a"].numerator.num_digits() > 100_000
    f = fp.Vector([3, 1, 4, 1, 5, 9, 2, 6], on=fp.Grid(dict.fromkeys("abc", BIT))).normalize()
    tables = [sticky(*pair) for pair in ("ab", "bc", "ca")]
    with pytest.raises(fp.TooLargeError, match="digits"):
        [f := fp.glue(f, table, margin="second") for table in tables * 40]
