"""The combinations against brute force, the paper's examples, and arrows."""

import pickle

import pytest
import toolz
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from tests import oracle

P = fp.Surjection({"a": 1, "b": 2, "c": 2})
Q = fp.Surjection({"♣": 1, "♦": 1, "♥": 1, "♠": 2})
F = fp.Dist({"a": "3/4", "b": "1/8", "c": "1/8"})
G = fp.Dist.uniform(Q.dom)
STAR = fp.markov(P, Q)
XY = fp.Vector([1, 2, 3, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).normalize()
YZ = fp.Vector([1, 1, 1, 5], on=fp.Grid({"y": [1, 0], "z": "uv"})).normalize()


@settings(max_examples=200)
@given(st.integers(1, 3), st.sampled_from([oracle.masses, oracle.signed]), st.data())
def test_every_variant_is_the_formula_under_rule_z(size, entries, data):
    p, q = (data.draw(oracle.onto(list(range(size)))) for _ in "pq")
    f, g, h = (data.draw(oracle.tables(carrier, entries)) for carrier in (p.dom, q.dom, p.cod))
    u, v, w = (data.draw(oracle.stored(*pair)) for pair in [(f, p.dom), (g, q.dom), (h, p.cod)])
    variants = fp.right_markov(p, q), fp.left_markov(p, q), fp.structured_markov(p, q, w)
    for combination, margin in zip(variants, ["first", "second", h], strict=True):
        try:
            expected = oracle.combine(f, p, g, q, margin)
        except oracle.Undefined:
            with pytest.raises(fp.ZeroMassError):
                combination(u, v)
            continue
        joint, square = combination(u, v), combination.pullback
        assert list(joint.items()) == list(expected.items())
        for leg in square.fst, square.snd, square.base:
            assert dict(joint.aggregate(leg).items()) == oracle.aggregate(expected, leg, leg.cod)
    f_m, g_m = oracle.aggregate(f, p, p.cod), oracle.aggregate(g, q, p.cod)
    if f_m != g_m:
        with pytest.raises(fp.InconsistentError) as caught:
            fp.markov(p, q)(u, v)
        differences = pickle.loads(pickle.dumps(caught.value)).differences
        assert differences == {k: (f_m[k], g_m[k]) for k in f_m if f_m[k] != g_m[k]}


def test_entries_that_cancel_still_count_as_weight():
    p = fp.Surjection({0: "k", 1: "k", 2: "l"})
    cancels, empty = fp.Vector({0: 1, 1: -1, 2: 1}), fp.Vector({0: 0, 1: 0, 2: 1})
    for operands in (cancels, empty), (empty, cancels):
        with pytest.raises(fp.ZeroMassError):
            fp.markov(p, p)(*operands)
    left, right = fp.left_markov(p, p), fp.right_markov(p, p)
    assert left(cancels, empty).aggregate(left.pullback.fst) == empty
    assert right(empty, cancels).aggregate(right.pullback.snd) == empty


def test_example_4_a_marginal_is_an_aggregate():
    assert dict(XY.aggregate(XY.carrier.coordinate("x")).items()) == {
        "a": mpq(3, 10),
        "b": mpq(7, 10),
    }


def test_example_8_consistency():
    assert [x for _, x in STAR(F, G).items()] == [mpq(1, 4)] * 3 + [mpq(1, 8)] * 2
    other = fp.Dist({"a": "1/8", "b": "1/8", "c": "3/4"})
    for q, g in (P, F), (Q, G):
        with pytest.raises(fp.InconsistentError, match=r"1 has 1/8 against 3/4.*right_m.*left_m"):
            fp.markov(P, q)(other, g)


def test_example_11_independence_is_the_combination_over_a_point():
    joint = fp.markov(fp.Map.terminal(P.dom), fp.Map.terminal(Q.dom))(F, G)
    assert joint == F @ G == fp.Dist({(i, j): F[i] * G[j] for i in F for j in G})


def test_example_12_two_blocks():
    p, q = (fp.Surjection({n: "ba"[n in (0, 1)] for n in ns}) for ns in (range(4), range(-3, 2)))
    f, g = fp.Vector([1, 2, 3, 4], on=p.dom), fp.Vector([1, 2, 4, 2, 1], on=q.dom)
    joint = fp.markov(p, q)(f.normalize(), g.normalize())
    assert (joint.carrier.size, joint[1, 0], joint[3, -1]) == (10, mpq(2, 15), mpq(8, 35))


def test_example_13_given_marginals():
    g = fp.Vector([1, 5, 2, 2], on=YZ.carrier).normalize()
    joint = fp.glue(XY, g)
    assert (joint.marginal("x", "y"), joint.marginal("y", "z")) == (XY, g)
    assert joint["a", 1, "v"] == mpq(2, 10) * mpq(5, 6)


def test_only_the_combinations_that_would_work_are_suggested():
    with pytest.raises(fp.InconsistentError) as caught:
        STAR(fp.Dist.point("a", on=P.dom), G)
    assert "right_markov" in str(caught.value)
    assert "left_markov" not in str(caught.value)
    assert "structured_markov" in str(caught.value)
    with pytest.raises(fp.InconsistentError, match="totals are 1 and 4") as caught:
        STAR(F, fp.Vector({"♠": 4}, on=Q.dom))
    assert "right_markov" not in str(caught.value)


def test_the_result_is_a_dist_only_if_everything_is():
    margin = fp.Vector({1: 1, 2: 1})
    results = STAR(F, G), STAR(fp.Vector(F), G), fp.structured_markov(P, Q, margin)(F, G)
    assert type(STAR(type("Counts", (fp.Vector,), {})(F), G)) is fp.Vector
    assert list(map(type, results)) == [fp.Dist, fp.Vector, fp.Vector]


def test_glue_to_a_given_margin():
    margin = fp.Dist({(1,): "1/5", (0,): "4/5"}, on=fp.Grid({"y": [1, 0]}))
    joint = fp.glue(XY, YZ, margin=margin)
    assert joint.marginal("y") == margin
    assert joint["b", 0, "v"] == mpq(3, 4) * mpq(4, 5) * mpq(5, 6)


def test_many_tables_fold_from_the_left():
    zx = fp.Vector(range(1, 9), on=fp.Grid({"w": [0, 1], "z": "vu", "x": "ab"})).normalize()
    for side in "first", "second":
        assert fp.glue(XY, YZ, zx, margin=side) == fp.glue(
            fp.glue(XY, YZ, margin=side), zx, margin=side
        )


@pytest.mark.parametrize("margin", ["first", "second", XY.marginal("y")])
def test_models_glue_as_their_distributions_do(margin):
    (t,) = fp.parameters("t")
    model = fp.Model([t / 2, (1 - t) / 2, "1/8", "3/8"], on=XY.carrier)
    joint = fp.glue(model, YZ, margin=margin)
    (name,) = joint.space.parameters
    assert joint.at({name: "1/3"}) == fp.glue(model.at(t="1/3"), YZ, margin=margin)


def test_functions_and_kernels_join_a_chain():
    chain = fp.Dist.uniform >> fp.aggregate(P) >> fp.Kernel({1: F, 2: fp.Dist.point("c", on=P.dom)})
    assert chain("abc")["c"] == mpq(1, 24) + mpq(2, 3)
    assert (fp.wide_markov(P, Q, P) >> fp.Dist.entropy)(F, G, F) > 0


def test_the_wide_combination():
    star = fp.wide_markov(P, Q, Q, P)
    joint, margin = star(F, G, G, F), F.aggregate(P)
    assert [joint.aggregate(leg) for leg in star.legs] == [F, G, G, F]
    for (((i, j), k), l), x in joint.items():
        assert x == F[i] * G[j] * G[k] * F[l] / margin[P(i)] ** 3


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: STAR(G, F), "first operand's carrier"),
        (lambda: STAR.with_second(F), "second operand's carrier"),
        (lambda: fp.Arrow(3), "tuple of functions"),
        (lambda: STAR(F, {"♠": 1}), "second operand must be"),
        (lambda: fp.structured_markov(P, Q, F), "margin's carrier"),
        (lambda: fp.structured_markov(P, Q, "first"), "margin h"),
        (lambda: fp.left_markov(P, Q)(fp.Dist.point("a", on=P.dom), G), "1/4 on 2"),
        (lambda: fp.wide_markov(P, Q, P)(F, G), "2 operands for 3 maps"),
        (lambda: fp.glue(XY, YZ), r"\(0,\) has 2/5 against 3/4"),
        (lambda: fp.glue(XY, F), "no named variables"),
        (lambda: fp.glue(XY, YZ, margin="left"), "margin must be"),
        (lambda: fp.glue(XY, YZ, margin=XY), "share"),
        (lambda: fp.glue(XY, YZ, YZ, margin=XY.marginal("y")), "two tables only"),
        (
            lambda: fp.glue(XY, fp.Dist.uniform(fp.Grid({"y": [0, 2]}))),
            "'y'.*first has 1.*second has 2",
        ),
        (lambda: STAR >> fp.aggregate(P), "one arrow gives and the next takes"),
        (lambda: STAR.with_first(F) >> STAR.pullback.fst, r"aggregate\(p\)"),
        (lambda: fp.aggregate(P)({"a": 1}), "Expected a Vector"),
    ],
)
def test_errors_name_their_cause(build, message):
    with pytest.raises(fp.FiberprodError, match=message):
        build()


def test_arrows_compose_and_are_values():
    second = fp.aggregate(STAR.pullback.snd)
    arrow = STAR.with_second(G) >> second >> fp.aggregate(Q)
    assert arrow(F) == toolz.pipe(G, STAR.with_first(F), second, fp.aggregate(Q)) == F.aggregate(P)
    assert (STAR >> second >> fp.aggregate(Q) >> fp.Dist.entropy)(F, G) == arrow(F).entropy()
    assert {arrow} == {
        pickle.loads(pickle.dumps(STAR.with_second(G) >> (second >> fp.aggregate(Q))))
    }
    assert len(repr(arrow)) < 1500
