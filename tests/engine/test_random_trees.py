"""Every kind of query, against brute force, on random trees of links with zeros."""

import math
import pickle

import pytest
from gmpy2 import log, mpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fiberprod as fp
from tests import oracle
from tests.engine.planning import on_both_paths  # noqa: F401

SIDES = st.sampled_from(["first", "second"])
NAMES = list("abcdef")
BUILDERS = {"first": fp.right_markov, "second": fp.left_markov}


@st.composite
def glued(draw, entries=oracle.masses):
    """A joint and its dict. Shared variables may be none, all, or span several earlier tables."""
    sizes = {name: draw(st.sampled_from([1, 2, 2, 2, 3])) for name in NAMES}

    def leaf():
        names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True))
        grid = fp.Grid({name: draw(st.permutations(range(sizes[name]))) for name in names})
        f = draw(oracle.tables(grid, entries))
        vector = draw(oracle.stored(f, grid))
        return (
            (vector.normalize(), oracle.normalize(f)) if entries is oracle.masses else (vector, f)
        )

    pool = [leaf() for _ in range(draw(st.integers(2, 6)))]
    while len(pool) > 1:
        (u, f), (v, g) = (pool.pop(draw(st.integers(0, len(pool) - 1))) for _ in range(2))
        side = draw(SIDES)
        try:
            joint, _ = oracle.glue(f, u.carrier.variables, g, v.carrier.variables, side)
        except oracle.Undefined:
            with pytest.raises(fp.ZeroMassError):
                fp.glue(u, v, margin=side)
            pool.append((u, f))
        else:
            pool.append((fp.glue(u, v, margin=side), joint))
    return pool[0]


@st.composite
def nested(draw):
    """A joint on nested pullbacks, its dict, and the composite of projections onto each factor."""
    base = list(range(draw(st.integers(1, 2))))

    def leaf():
        carrier = fp.FinSet(range(draw(st.integers(2, 3))))
        f = draw(oracle.tables(carrier))
        return (
            draw(oracle.stored(f, carrier)).normalize(),
            oracle.normalize(f),
            [fp.Map.identity(carrier)],
        )

    def leg(projections, carrier):
        start = draw(st.sampled_from([*projections, *projections, fp.Map.identity(carrier)]))
        spare = st.lists(st.sampled_from(base), min_size=start.cod.size, max_size=start.cod.size)
        images = draw(st.permutations((base + draw(spare))[: start.cod.size]))
        return start >> fp.Surjection.from_function(
            start.cod, dict(zip(start.cod, images, strict=True)).get
        )

    pool = [leaf() for _ in range(draw(st.integers(2, 4)))]
    while len(pool) > 1:
        (u, f, left), (v, g, right) = (
            pool.pop(draw(st.integers(0, len(pool) - 1))) for _ in range(2)
        )
        p, q, side = leg(left, u.carrier), leg(right, v.carrier), draw(SIDES)
        star = BUILDERS[side](p, q)
        try:
            joint = oracle.combine(f, p, g, q, side)
        except oracle.Undefined:
            with pytest.raises(fp.ZeroMassError):
                star(u, v)
            pool.append((u, f, left))
        else:
            square = star.pullback
            legs = [square.fst >> r for r in left] + [square.snd >> r for r in right]
            pool.append((star(u, v), joint, legs))
    return pool[0]


def some_names(data, joint):
    return data.draw(st.lists(st.sampled_from(joint.carrier.variables), unique=True))


def assert_is(vector, expected):
    assert dict(vector.items()) == expected
    assert vector.carrier.size == len(expected)
    assert vector.total == sum(expected.values())
    assert all(vector[label] == value for label, value in expected.items())
    assert dict(vector.nonzero()) == {label: x for label, x in expected.items() if x}
    assert vector.to_numpy().ravel().tolist() == [float(expected[label]) for label in vector]
    listed = fp.Vector(expected, on=vector.carrier)
    assert vector == listed
    assert hash(vector) == hash(listed)
    assert pickle.loads(pickle.dumps(vector)) == vector


def marginal_of(f, joint, names):
    onto = joint.carrier.project(*names).cod
    return oracle.aggregate(f, oracle.picker(joint.carrier.variables, names), onto)


@settings(max_examples=50)
@given(glued() | glued(oracle.signed), st.data())
def test_cells_and_marginals_of_marginals(case, data):
    joint, f = case
    for _ in range(3):
        assert_is(joint, f)
        for name, marginal in joint.marginals().items():
            assert dict(marginal.items()) == marginal_of(f, joint, [name])
        if joint.carrier.variables:
            names = some_names(data, joint)
            joint, f = joint.marginal(*names), marginal_of(f, joint, names)


@settings(max_examples=50)
@given(glued(), st.data())
def test_evidence_upon_evidence(case, data):
    joint, f = case
    for _ in range(3):
        levels = joint.carrier.levels
        evidence = {
            x: data.draw(st.sampled_from(list(levels(x)))) for x in some_names(data, joint)[:2]
        }
        pick = oracle.picker(joint.carrier.variables, list(evidence))
        inside = {cell: x * (pick(cell) == tuple(evidence.values())) for cell, x in f.items()}
        assert joint.prob(evidence) == sum(inside.values())
        assert joint.prob({cell for cell, x in inside.items() if x}) == sum(inside.values())
        if not any(inside.values()):
            with pytest.raises(fp.ZeroMassError):
                joint.given(evidence)
            return
        joint, f = joint.given(evidence), oracle.normalize(inside)
        names = some_names(data, joint)
        assert dict(joint.marginal(*names).items()) == marginal_of(f, joint, names)
        assert all(f[cell] for cell in joint.sample(30, seed=0))
    for name, marginal in joint.marginals().items():
        assert dict(marginal.items()) == marginal_of(f, joint, [name])


@given(glued(), st.data())
def test_moments_and_information(case, data):
    joint, f = case
    grid = joint.carrier
    a, b = (grid.coordinate(data.draw(st.sampled_from(grid.variables))) for _ in range(2))

    def mean(func):
        return sum(x * func(cell) for cell, x in f.items())

    assert joint.expect(a, b) == joint.expect(lambda x: a(x), b) == mean(lambda x: a(x) * b(x))
    assert joint.covariance(a, b) == mean(lambda x: a(x) * b(x)) - mean(a) * mean(b)
    entropy = float(-sum(x * log(x) for x in f.values() if x))
    assert joint.entropy() == pytest.approx(entropy, abs=1e-12)
    even = fp.Dist.uniform(grid)
    assert joint.kl_divergence(even) == pytest.approx(math.log(grid.size) - entropy, abs=1e-12)
    assert (even.kl_divergence(joint) == math.inf) == (not all(f.values()))
    assert joint.kl_divergence(fp.Dist(f, on=grid)) == 0
    assert joint.total_variation(even) == sum(abs(x - mpq(1, grid.size)) for x in f.values()) / 2


@settings(max_examples=25)
@given(glued())
def test_samples_follow_the_distribution(case):
    joint, f = case
    counts = joint.sample(20_000, seed=1).counts()
    for cell, x in f.items():
        assert (
            abs(counts[cell] / 20_000 - x) <= 5 * math.sqrt(x * (1 - x) / 20_000) + (x > 0) / 5000
        )


@settings(max_examples=60)
@given(glued(), st.data())
def test_equality_of_unlike_trees_without_listing(case, data):
    joint, f = case
    names = joint.carrier.variables
    part, rest = some_names(data, joint), some_names(data, joint)
    rest += [name for name in names if name not in part + rest]
    other = fp.glue(joint.marginal(*part), joint.marginal(*rest)).marginal(*names)
    assert (joint == other) == (other == joint) == (dict(other.items()) == f)


@settings(max_examples=50)
@given(nested(), st.data())
def test_nested_pullbacks(case, data):
    joint, f, legs = case
    assert_is(joint, f)
    assert joint.carrier == fp.FinSet(f)
    assert hash(joint) == hash(fp.Dist(f))
    assert dict(fp.Dist.uniform(joint.carrier).items()) == dict.fromkeys(f, mpq(1, len(f)))
    a, b = (data.draw(st.sampled_from(legs)) for _ in range(2))
    parity = b >> fp.Map.from_function(b.cod, lambda n: n % 2)
    for p in (a, parity):
        both = fp.Pullback(fp.Map.terminal(a.cod), fp.Map.terminal(p.cod)).lift(a, p)
        assert_is(joint.aggregate(both), oracle.aggregate(f, both, both.cod))
    if isinstance(joint.carrier, fp.Pullback):
        for p in (joint.carrier.fst, joint.carrier.snd, joint.carrier.base):
            assert_is(joint.aggregate(p), oracle.aggregate(f, p, p.cod))
    assert joint.expect(a, b) == sum(x * a(cell) * b(cell) for cell, x in f.items())
    assert joint.aggregate(a).bind(joint.conditional(a)) == joint
    inside = {cell: x * (parity(cell) == 1) for cell, x in f.items()}
    assume(any(inside.values()))
    assert_is(joint.given({parity: 1}), oracle.normalize(inside))
