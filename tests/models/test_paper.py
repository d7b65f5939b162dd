"""The items of arXiv:2509.18983 that concern parametric models, by number."""

import datetime as dt
import math
import random
from itertools import product

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import models
from tests.models.test_models import COIN, SAME, SPLIT, by_hand, summed

a, b, c, s, t, w = fp.parameters("a b c s t w")
P = fp.Surjection({0: 0, 1: 0, 2: 1, 3: 1})
Q = fp.Surjection({0: 0, 1: 1, 2: 1, 3: 1})
SQUARE = fp.Pullback(P, Q)
F = fp.Model({0: t / 2, 1: t**2 / 2, 2: 1 - t / 2 - t**2 / 2}, t >= 0)
G = fp.Model({0: 1 - t, 1: t / 3, 2: 2 * t / 3})
SECOND = fp.Surjection({0: 0, 1: 1, 2: 1})


def agree_on_space(f, g):
    return all(f.space.implies(fp.equal(value, g[x])) for x, value in f.items())


def test_example_8_and_algorithms_38_to_40():
    p = fp.Surjection({"a": 1, "b": 2, "c": 2})
    q = fp.Surjection({"♣": 1, "♦": 1, "♥": 1, "♠": 2})
    f, g = fp.Model([3 * t, t, 1 - 4 * t], on=p.dom), fp.Model([t, t, t, 1 - 3 * t], on=q.dom)
    assert dict(f.aggregate(p).items()) == {1: 3 * t, 2: 1 - 3 * t}
    star = fp.markov(p, q)(f, g)
    assert [value for _, value in star.items()] == [t, t, t, t, 1 - 4 * t]
    other = fp.Model([1 - 4 * t, 2 * t, 2 * t], on=p.dom)
    with pytest.raises(fp.InconsistentError, match=r"at t = .*: 1 has .* against"):
        fp.markov(p, q)(other, g)
    assert fp.lower_markov(p, q, restricted=True)(other, g).space.points() == [{"t": mpq(1, 7)}]
    assert fp.lower_markov(p, q)(other, g).space.dimension == 1


@pytest.mark.parametrize("restricted", [False, True])
@pytest.mark.parametrize("kind", ["lower", "upper", "super", "structured"])
def test_definitions_7_and_9_and_section_2_4(kind, restricted):
    if kind == "structured":
        joint = fp.structured_markov(SPLIT, SECOND, COIN.at(t=1) if restricted else COIN)(F, G)
    else:
        joint = getattr(fp, f"{kind}_markov")(SPLIT, SECOND, restricted)(F, G)
    names = {
        ("lower", False): "t_1 t_1 t_2", ("lower", True): "t t t",
        ("upper", False): "t_1 t_1 t_2", ("upper", True): "t t t",
        ("super", False): "t_1 t_2 t_3", ("super", True): "t_1 t_2 t_1",
        ("structured", False): "t_1 t_2 t_3", ("structured", True): "t_1 t_1 t_3",
    }[kind, restricted].split()  # fmt: skip
    sides = ["side"] * (kind in ("upper", "super"))
    assert joint.space.parameters == tuple(sorted({*names, *sides}))
    for values in product([0, mpq(1, 2), mpq(5, 8), 1], repeat=len(joint.space.parameters)):
        point = dict(zip(joint.space.parameters, values, strict=True))
        one, two, three = (point[name] for name in names)
        f, g = dict(F.at(t=one).items()), dict(G.at(t=three).items())
        if kind == "structured":
            h = dict(COIN.at(t=1 if restricted else two).items())
        elif point.get("side") == 1 or kind == "lower":
            h = summed(F.at(t=two), SPLIT)
        else:
            h = summed(G.at(t=two if kind == "super" else three), SECOND)
        is_valid = point.get("side", 0) in (0, 1) and (kind != "lower" or h == summed(g, SECOND))
        expected = by_hand(f, SPLIT, g, SECOND, h) if is_valid else None
        assert (point in joint.space) == (expected is not None)
        if expected:
            assert dict(joint.at(point).items()) == expected
            if all(summed(f, SPLIT).values()) and all(summed(g, SECOND).values()):
                assert {x: value.at(point) for x, value in joint.items()} == expected


def test_side_clashes_only_where_names_are_kept():
    coin = COIN.substitute({"t": fp.parameters("side")[0]})
    upper = fp.upper_markov(SAME, SAME)
    assert (upper >> fp.aggregate(upper.pullback.fst))(coin, coin).space.parameters == (
        "side", "side_1", "side_2",
    )  # fmt: skip
    with pytest.raises(fp.InputValueError, match="'side'"):
        fp.upper_markov(SAME, SAME, restricted=True)(coin, coin)


def test_section_2_4_margins_and_remark_15():
    joint = fp.structured_markov(SPLIT, SECOND, COIN)(F, G)
    square = joint.carrier
    assert joint.aggregate(square.base)[0] == fp.parameters("t_2")[0]
    first, second = joint.aggregate(square.fst), joint.aggregate(square.snd)
    again = fp.markov(SPLIT, SECOND)(first, second)
    assert dict(again.items()) == dict(joint.items())
    assert dict(again.aggregate(square.fst).items()) == dict(first.items())


def test_example_10():
    r, z = fp.parameters("r z")

    def censored(top):
        head = [z * r**n / math.factorial(n) for n in range(top)]
        return fp.Model(dict(enumerate([*head, 1 - sum(head)])), [r > 0, z > 0])

    f, g = censored(5), censored(10)
    p, q = (fp.Surjection.from_function(x.carrier, lambda n: min(n, 1)) for x in (f, g))
    joint = fp.markov(p, q)(f, g)
    assert (joint.carrier.size, joint[0, 0]) == (51, z)
    assert all(value == f[x] * g[y] / (1 - z) for (x, y), value in joint.items() if x)


def test_proposition_16():
    f, g = models.binomial(2, a), models.binomial(2, b)
    mixed = models.mixture(f, g, weight=w)
    assert dict(mixed.items()) == {i: w * f[i] + (1 - w) * g[i] for i in range(3)}
    assert mixed.at(a="1/3", b="1/2", w=1) == f.at(a="1/3")
    assert (mixed.space.dimension, mixed.dimension) == (3, 2)
    assert models.mixture(f, f, weight="1/3").space.parameters == ("a",)


def test_remark_17():
    f, g, h = (models.binomial(3, x) for x in (a, b, c))
    nested = models.mixture(models.mixture(f, g, weight=s), h, weight=w)
    flat = models.mixture(f, g, h, weight=[w * s, w * (1 - s), 1 - w])
    assert dict(nested.items()) == dict(flat.items())
    free = models.mixture(f, g, h, weight=models.saturated(fp.FinSet([2, 1, 0]), "w"))
    assert free.at(a=0, b=1, c="1/2", w_0=0, w_1="1/2", w_2="1/2")[3] == mpq(9, 16)


def test_mixtures_of_models_that_sum_to_1_only_on_their_spaces():
    f, g = models.saturated_pair(P, P, "")
    assert models.mixture(f, g, weight=w)[0] == w * f[0] + (1 - w) * g[0]
    star = fp.markov(SPLIT, SPLIT)(F, F)
    mixed = models.mixture(star, star.substitute({"t": s}), weight=w)
    assert mixed[0, 1] == w * star[0, 1] + (1 - w) * star[0, 1].substitute({"t": s})
    assert mixed.at(s=0, t=0, w="1/2")[2, 2] == 1


def test_example_19():
    f, g = models.saturated(P.dom, "θ"), models.saturated(Q.dom, "η")
    with pytest.raises(fp.InconsistentError):
        fp.markov(P, Q)(f, g)
    first = fp.Model([f[0] + f[1], a, b, f[2] + f[3] - a - b], f.space, on=Q.dom)
    assert first.space.implies(a + b <= f[2] + f[3])
    second = models.refine(f.aggregate(P), Q, "λ")
    assert second[2] == fp.parameters("λ_2")[0] * (f[2] + f[3])
    assert [fp.markov(P, Q)(f, x).dimension for x in (first, second)] == [5, 5]


def test_construction_21_lemma_22_and_proposition_20():
    given = models.saturated(P.dom, "θ")
    refined = models.refine(given.aggregate(P), Q, "λ")
    assert agree_on_space(refined.aggregate(Q), given.aggregate(P))
    assert agree_on_space(fp.markov(P, Q)(given, refined).aggregate(SQUARE.fst), given)
    point = {"θ_0": "1/2", "θ_1": 0, "θ_2": 0, "θ_3": "1/2", "λ_0": 1}
    reached = refined.at(point, λ_1=0, λ_2="1/4", λ_3="3/4")
    assert (reached, refined.dimension) == (fp.Dist(["1/2", 0, "1/8", "3/8"], on=Q.dom), 3)
    # The printed proof lifts g's own margin, which does not make the pair consistent.
    with pytest.raises(fp.InconsistentError):
        fp.markov(P, Q)(given, models.refine(models.saturated(Q.dom).aggregate(Q), Q))


def test_construction_23_and_examples_24_and_25():
    f, g = models.saturated_pair(P, Q, "")
    joint = fp.markov(P, Q)(f, g)
    pure = {(i, j): math.prod(fp.parameters(f"h_{P(i)} λ_{i} μ_{j}")) for i, j in SQUARE}
    assert agree_on_space(joint, pure)
    assert (f.dimension, g.dimension, joint.dimension, joint.carrier.size) == (3, 3, 5, 8)


def test_example_26():
    lower = fp.lower_markov(P, Q)(models.saturated(P.dom, "θ"), models.saturated(Q.dom, "η"))
    meta = fp.markov(P, Q)(*models.saturated_pair(P, Q, ""))
    draw = random.Random(0)
    for _ in range(10):
        counts = fp.Vector([*(draw.choice([0, 0, 1, 3]) for _ in range(7)), 1], on=SQUARE)
        value = meta.at(models.mle_parameters(counts, ""))
        point = {f"θ_{i}_1": x for i, x in value.aggregate(SQUARE.fst).items()}
        point |= {f"η_{j}_2": x for j, x in value.aggregate(SQUARE.snd).items()}
        assert lower.at(point) == value
    assert lower.dimension == meta.dimension


def test_invented_parameters_are_never_tied_unasked():
    first, second = (set(models.saturated(P.dom).space.parameters) for _ in range(2))
    assert (len(first), first & second) == (4, set())


@pytest.mark.parametrize(
    "names",
    [
        {1: "x_1", "1": "x_'1'"},
        {("a", "b"): "x_('a', 'b')", "a_b": "x_'a_b'"},
        {None: "x_None", frozenset("ba"): "x_frozenset({'a', 'b'})"},
        {dt.date(2020, 1, 2): "x_2020-01-02", 0.5: "x_0.5", 2.0: "x_2"},
        {((0, "a"), "b"): "x_0_a_b", ((0, "b"), "a"): "x_0_b_a"},
    ],
)
def test_invented_parameters_go_by_label(names):
    for labels in names, reversed(names):
        model = models.saturated(fp.FinSet(labels), "x")
        assert {label: f.parameters[0] for label, f in model.items()} == names


def test_labels_that_print_alike_get_no_parameters():
    class Blank:
        def __repr__(self):
            return "blank"

    with pytest.raises(fp.InputValueError, match="x_blank"):
        models.saturated(fp.FinSet([Blank(), Blank()]), "x")


def test_the_estimate_finds_its_parameters_in_any_order():
    days = [dt.date(2020, 1, day) for day in (1, 2, 3)]
    p, reordered = (fp.Surjection(dict.fromkeys(x, 0)) for x in (days, days[::-1]))
    q = fp.Surjection({"x": 0, "y": 0})
    counts = fp.Vector([1, 2, 3, 4, 5, 7], on=fp.Pullback(reordered, q))
    joint = fp.markov(p, q)(*models.saturated_pair(p, q, prefix=""))
    assert joint.at(models.mle_parameters(counts, prefix="")) == models.mle(counts)


def test_only_a_label_is_in_a_model():
    assert (1 in G, 3 in G) == (True, False)
    for other in G.at(t=0), G, {"t": 0}:
        with pytest.raises(fp.InputTypeError, match="label"):
            _ = other in G
    assert COIN.at(t=0) in fp.Model({COIN.at(t=0): t, "other": 1 - t})


def test_section_5_3():
    f, g = models.exponential_pair(P, Q, "")
    joint = fp.markov(P, Q)(f, g)
    assert len(joint.space.parameters) == joint.dimension == 4 + 4 - 2 - 1
    assert all(joint.space.implies(value > 0) for _, value in joint.items())
    assert (f.dimension, g.dimension) == (3, 3)
    counts = fp.Vector(range(1, 9), on=SQUARE)
    odds = models.canonical_parameters(joint, models.mle(counts))
    assert (odds["λ_1"], odds["μ_3"]) == (2, mpq(5 + 8, 3 + 6))
    with pytest.raises(fp.InputValueError, match="not in the family"):
        models.canonical_parameters(joint, counts.normalize())
    family = models.exponential_family(P.dom)
    assert len(family.space.parameters) == family.dimension == 3
    # The count of dimensions is for saturated families only.
    two = fp.Map.terminal(fp.FinSet(range(3)))
    assert fp.markov(two, two)(models.binomial(2, a), models.binomial(2, b)).dimension == 2


def test_definition_29_and_example_30():
    binomial, mirror = models.binomial(3, t), fp.Bijection({i: 3 - i for i in range(4)})
    assert binomial.is_invariant(mirror, via={"t": 1 - t})
    assert binomial.is_invariant(fp.Action([mirror, mirror >> mirror]), via=[{"t": 1 - t}, {}])
    assert not binomial.is_invariant(mirror, via={})
    assert not binomial.restrict(t > 0).is_invariant(mirror, via={"t": 1 - t})
    swap, odds = fp.Bijection({0: 1, 1: 0}), fp.Model({0: t / (1 + t), 1: 1 / (1 + t)})
    assert odds.restrict(t > 0).is_invariant(swap, via={"t": 1 / t})
    assert not odds.is_invariant(swap, via={"t": 1 / t})
    idle = COIN.restrict([s >= -1, s <= 1])
    assert idle.is_invariant(swap, via={"t": 1 - t, "s": s**3})
    assert not idle.is_invariant(swap, via={"t": 1 - t, "s": s**2})
    turn, simplex = fp.Bijection({0: 1, 1: 2, 2: 0}), models.saturated(SPLIT.dom, "x")
    via = {f"x_{turn(i)}": simplex[i] for i in range(3)}
    assert simplex.is_invariant(turn, via)
    assert not simplex.is_invariant(turn.inverse, via)


def test_definition_33():
    swap = fp.Bijection({0: 1, 1: 0})
    assert models.are_jointly_invariant([(COIN, swap), (COIN, swap)], via={"t": 1 - t})
    assert not models.are_jointly_invariant([(COIN, swap), (COIN, SAME)], via={"t": 1 - t})


MIRROR = fp.Action([{i: 3 - i for i in range(4)}])
CUBIC = models.binomial(3, t), {"t": 1 - t}
SIGNED = fp.Model([(1 + t) / 3, (1 + t) / 6, (1 - t) / 6, (1 - t) / 3], on=P.dom), {"t": -t}


@pytest.mark.parametrize(
    ("combination", "second", "margin"),
    [
        (fp.markov(P, P), CUBIC, None),
        (fp.left_markov(P, P), CUBIC, None),
        (fp.lower_markov(P, P), SIGNED, None),
        (fp.upper_markov(P, P), SIGNED, None),
        (fp.super_markov(P, P), (SIGNED[0].substitute({"t": s}), {"s": -s}), None),
        (fp.structured_markov(P, P, COIN), SIGNED, {"t": 1 - t}),
        (fp.lower_markov(P, P, restricted=True), CUBIC, None),
        (fp.upper_markov(P, P, restricted=True), CUBIC, None),
        (fp.super_markov(P, P, restricted=True), CUBIC, None),
    ],
)
def test_theorem_34(combination, second, margin):
    joint = combination(CUBIC[0], second[0])
    action = MIRROR.on_pullback(MIRROR, combination.pullback)
    assert joint.is_invariant(
        action, [models.reparametrization(combination, CUBIC, second, margin)]
    )


def test_theorem_34_moves_the_margin_by_the_side_that_gives_it():
    f = fp.Model({0: a, 1: 1 - a}, [b >= 0, b <= 1]), {"a": 1 - a}
    g = fp.Model({0: b, 1: 1 - b}, [a >= 0, a <= 1]), {"b": 1 - b}
    swap, combination = fp.Action([{0: 1, 1: 0}]), fp.super_markov(SAME, SAME)
    via = models.reparametrization(combination, f, g)
    assert [via["a_2"].substitute({"side": x}).at(a_2=0) for x in (0, 1)] == [0, 1]
    assert combination(f[0], g[0]).is_invariant(swap.on_pullback(swap, combination.pullback), [via])


def test_theorem_34_needs_joint_invariance_for_shared_parameters():
    with pytest.raises(fp.InputValueError, match="jointly invariant"):
        models.reparametrization(fp.markov(P, P), CUBIC, SIGNED)
    pairs = COIN @ COIN
    assert not pairs.is_invariant(fp.Bijection({(i, j): (1 - i, j) for i, j in pairs}), CUBIC[1])


@pytest.mark.parametrize("seed", range(8))
def test_theorem_35_and_remarks_36_and_37(seed):
    draw = random.Random(seed)
    x = [*(draw.choice([0, 0, 1, 2, 5]) for _ in range(7)), 1]
    counts, model = fp.Vector(x, on=SQUARE), fp.markov(P, Q)(*models.saturated_pair(P, Q, "m"))
    estimate, horn = models.mle(counts), models.horn_pair(SQUARE)
    assert model.at(models.mle_parameters(counts, "m")) == estimate == models.mle(estimate)
    assert horn(fp.Vector({cell: 2**63 * n for cell, n in counts.items()})) == estimate

    def likelihood(dist):
        return math.prod(dist[cell] ** int(n) for cell, n in counts.items())

    for _ in range(20):
        rival = models.mle(fp.Vector([3 * n + draw.randrange(2) for n in x], on=SQUARE))
        assert rival == estimate or likelihood(rival) < likelihood(estimate)
    sums = [mpq(sum(h * n for h, n in zip(row, x, strict=True))) for row in horn.matrix]
    columns = zip(*horn.matrix, strict=True)
    for cell, coefficient, column in zip(SQUARE, horn.coefficients, columns, strict=True):
        powers = [(total, e) for total, e in zip(sums, column, strict=True) if e]
        value = all(total for total, _ in powers) and math.prod(total**e for total, e in powers)
        assert (sum(column), estimate[cell]) == (0, coefficient * value)


WIDE = fp.Map.terminal(fp.FinSet(range(400)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: models.binomial(-1, t), "at least 0"),
        (lambda: models.binomial(10**9, t), "at most"),
        (lambda: models.binomial(2, 2), "between 0 and 1"),
        (lambda: models.mixture(COIN, F, weight=w), "differ"),
        (lambda: models.mixture(COIN, COIN, weight=0.5), "float"),
        (lambda: models.mixture(COIN, COIN, weight=[w, w]), "add up to"),
        (lambda: models.mixture(COIN, COIN, COIN, weight=w), "list"),
        (lambda: models.mixture(*[COIN] * 999, weight=w), "at most"),
        (lambda: models.saturated(fp.FinSet([])), "0 labels"),
        (lambda: models.saturated(fp.Grid({"x": range(999), "y": range(999)})), "998,001"),
        (lambda: models.saturated(P.dom, 3), "str"),
        (lambda: models.refine(models.saturated(P.cod, "x"), P, "x"), "another prefix"),
        (lambda: models.canonical_parameters(COIN, COIN.at(t=0)), "no mass"),
        (lambda: models.canonical_parameters(COIN, COIN.at(t="1/2")), "not given by odds"),
        (lambda: models.mle(fp.Vector({0: 1})), "Pullback"),
        (lambda: models.mle(fp.Vector({}, on=SQUARE)), "All entries are zero"),
        (lambda: models.mle(fp.Vector({(0, 0): -1}, on=SQUARE)), "at least 0"),
        (lambda: models.horn_pair(fp.Pullback(WIDE, WIDE)).matrix, "limit"),
        (lambda: COIN.is_invariant({0: 1, 1: 0}, {}), "Bijection"),
        (lambda: COIN.is_invariant(SAME, {"t": s}), "'s' is not a parameter"),
        (lambda: COIN.is_invariant(MIRROR, {}), "one for each generator"),
        (lambda: COIN.is_invariant(MIRROR, [{}]), "differ"),
        (lambda: models.are_jointly_invariant([COIN], {}), "pairs"),
        (lambda: models.reparametrization(fp.markov(P, P), COIN, COIN), "pair"),
        (lambda: models.reparametrization(fp.markov(P, P), CUBIC, CUBIC, {}), "structured"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(fp.FiberprodError, match=message):
        call()
