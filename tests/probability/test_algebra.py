"""The algebra's refusals and corners. Its laws are a suite, and `tests/engine` has brute force."""

import random
from itertools import permutations

import numpy as np
import pytest
from gmpy2 import mpq

import fiberprod as fp

BIT = [0, 1]
F = fp.Dist({"up": "1/4", "down": "3/4", "off": 0})
G = fp.Dist({"off": 0, "down": 0, "up": 1})
XY = fp.Vector([1, 2, 3, 4], on=fp.Grid({"x": "ab", "y": BIT}))
S, T = fp.parameters("s t")


def test_operands_match_by_label_and_give_plain_vectors():
    assert dict(F + G) == {"up": mpq(5, 4), "down": mpq(3, 4), "off": 0}
    assert list((G / F).items()) == [("off", 0), ("down", 0), ("up", 4)]
    swapped = fp.Vector([40, 20, 30, 10], on=fp.Grid({"y": [1, 0], "x": "ba"}))
    assert list((XY + swapped).items()) == list((11 * XY).items())
    results = (
        F + G,
        F - G,
        -F,
        F * G,
        1 * F,
        F / 1,
        G / F,
        F.where({"up"}),
        sum([F]),
        F.pull(fp.Map.identity(F.carrier)),
    )
    assert {type(v) for v in results} == {fp.Vector}


@pytest.mark.parametrize("c", [3, "3", np.int64(3), mpq(3), 3 + S - S, 2**70, S / (1 + T)])
def test_every_exact_scalar_scales_from_both_sides(c):
    value = mpq(c) if isinstance(c, str) else int(c) if isinstance(c, np.integer) else c
    assert list((c * XY).values()) == list((XY * c).values()) == [value * n for n in (1, 2, 3, 4)]
    assert c * XY / c == XY


@pytest.mark.parametrize(
    ("work", "error", "message"),
    [
        (lambda: 0.5 * F, fp.InputTypeError, "float 0.5"),
        (lambda: np.float64(0.5) * F, fp.InputTypeError, "float 0.5"),
        (lambda: F / 2.0, fp.InputTypeError, "float 2.0"),
        (lambda: F * True, fp.InputTypeError, "bool"),
        (lambda: F + 1, fp.InputTypeError, "Only a vector"),
        (lambda: 1 + F, fp.InputTypeError, "Only a vector"),
        (lambda: F / 0, fp.ZeroMassError, "by zero"),
        (lambda: F / G, fp.ZeroMassError, "'down'"),
        (lambda: F * fp.Vector({"up": 1}), fp.CarrierError, "'down'"),
        (lambda: XY + XY.marginal("x"), fp.CarrierError, "same variables"),
        (lambda: XY * fp.Vector(dict(XY.items())), fp.CarrierError, "Grid"),
        (lambda: XY * XY.rename({"x": "y", "y": "x"}), fp.CarrierError, "levels of 'y'"),
        (lambda: XY.rename({"x": "sex"}) * XY.rename({"x": "Sex "}), fp.InputValueError, "rename"),
        (lambda: F.pull(fp.Map({0: "up"})), fp.CarrierError, "codomain"),
        (lambda: XY.recode({"x": {"a": 0, "B": 0}}), fp.UnknownLabelError, "lacks 'b'"),
        (lambda: XY.recode({"x": 3}), fp.InputTypeError, "dict or a function"),
        (lambda: (-F).mode(), fp.InputValueError, "'up' is -1/4"),
        (lambda: fp.Vector({}).mode(), fp.ZeroMassError, "empty"),
        (lambda: fp.Vector.from_function(F.carrier, lambda x: 0.5), fp.InputTypeError, "At 'up'"),
        (lambda: fp.Dist.from_function(F.carrier, len), fp.InputValueError, "add up to 9"),
    ],
)
def test_refusals_name_their_cause(work, error, message):
    with pytest.raises(error, match=message):
        work()


def test_recoding_keeps_the_order_of_first_appearance_and_the_kind():
    f = fp.Vector(range(1, 7), on=fp.Grid({"n": [5, 0, 3], "y": BIT})).normalize()
    recoded = f.recode({"n": lambda n: n % 2, "y": {0: "no", 1: "yes"}})
    assert isinstance(recoded, fp.Dist)
    assert list((21 * recoded).items()) == [
        ((1, "no"), 6),
        ((1, "yes"), 8),
        ((0, "no"), 3),
        ((0, "yes"), 4),
    ]


def test_empty_carriers():
    nothing = fp.Vector({}, on=fp.Grid({"z": []}))
    assert (XY * nothing).total == (XY * nothing / XY).total == 0
    assert (XY * nothing).marginal("x") == 0 * XY.marginal("x")
    assert (nothing + nothing).support == fp.FinSet([])


def test_a_vector_of_zeros_has_a_mode():
    assert (0 * F).mode() in F


def stop(label):
    return next(iter(())) if label == "down" else 1


@pytest.mark.parametrize(
    "work",
    [
        F.prob, F.given, F.expect, F.where, F.aggregate,
        lambda func: F.covariance(func, func),
        lambda func: F.bind(lambda x: fp.Dist.point(func(x))),
        lambda func: fp.Vector.from_function(F.carrier, func),
        lambda func: fp.Vector(F.values(), on=fp.Grid({"x": F.carrier})).recode({"x": func}),
        lambda func: (fp.aggregate(fp.Map.identity(F.carrier)) >> (lambda _: func("down")))(F),
    ],
)  # fmt: skip
def test_a_stop_iteration_in_a_users_function_escapes(work):
    with pytest.raises(StopIteration):
        work(stop)


def test_bind_keeps_labels_of_mass_zero():
    assert F.bind(fp.Dist.point) == F
    assert list(F.bind(lambda x: fp.Dist.point(len(x))).items()) == [
        (2, F["up"]),
        (4, F["down"]),
        (3, 0),
    ]
    assert F.bind(lambda x: F.given({x})) == F  # There is no row at "off".


@pytest.mark.parametrize("order", list(permutations(["ab", "bc", "cd", "c"])))
def test_glue_takes_an_acyclic_family_in_any_order(order):
    joint = fp.Vector([n * n % 7 for n in range(16)], on=fp.Grid(dict.fromkeys("abcd", BIT)))
    m = {names: joint.marginal(*names) for names in ("ab", "bc", "cd", "b", "c")}
    glued = fp.glue(*(m[names] for names in order))
    assert glued.carrier.variables == tuple(dict.fromkeys("".join(order)))
    assert glued.marginal(*"abcd") == m["ab"] * m["bc"] * m["cd"] / m["b"] / m["c"]


def test_glue_says_that_tables_form_a_cycle():
    ab, bc, ca = (
        fp.Vector([3, 1, 1, 3], on=fp.Grid(dict.fromkeys(x, BIT))) for x in ("ab", "bc", "ca")
    )
    with pytest.raises(fp.InconsistentError, match=r"cycle.*\('a', 'c'\).*table 3") as caught:
        fp.glue(ab, bc, ca)
    assert caught.value.differences[0, 0] == (mpq(5, 2), 3)
    assert fp.glue(ab, bc, fp.glue(ab, bc).marginal("c", "a")) == fp.glue(ab, bc)


def test_different_values_hash_apart():
    rng, grid = random.Random(0), fp.Grid({f"x{n}": BIT for n in range(8)})
    line, wide = fp.FinSet(range(40)), fp.Grid({f"x{n}": BIT for n in range(60)})
    families = [
        [fp.Bijection(dict(enumerate(rng.sample(range(40), 40)))) for _ in range(30)],
        [wide.coordinate(name) for name in wide.variables],
        [fp.Dist.point(cell, on=grid) for cell in grid],
        [fp.Dist.point(cell, on=fp.FinSet(grid)) for cell in grid],
        [fp.Dist({20 - n: "1/2", 20 + n: "1/2"}, on=line) for n in range(1, 20)],
        [fp.FinSet(range(n, n + 5000)) for n in range(10)],
    ]
    assert [len(set(map(hash, values))) for values in families] == list(map(len, families))


def test_equal_large_sets_and_maps_hash_alike():
    p = fp.Surjection({(n, "x") if n % 3 else n: n % 2 for n in range(100)})
    square = fp.Pullback(p, p)
    listed = fp.FinSet(list(square)[::-1])
    assert square.size > 4096
    assert hash(square) == hash(listed)
    assert hash(square.snd) == hash(fp.Map({pair: pair[1] for pair in listed}))


def test_samples_of_a_deep_pullback_need_no_recursion():
    p, f = fp.Surjection({"a": 1, "b": 1}), fp.Dist.uniform("ab")
    joint = fp.wide_markov(*[p] * 1100)(*[f] * 1100)
    sample, twin, other = (joint.sample(3, seed) for seed in (1, 1, 2))
    assert sample == twin != other
    assert hash(sample) == hash(twin)
    assert (sample.index(twin[2]), sample.count(twin[1]), other[0] in sample) == (2, 1, False)


def test_an_array_of_levels_is_evidence_on_any_of_them():
    f = fp.Dist.uniform(fp.Grid({"x": "abc"}))
    assert f.prob({"x": np.array(["a", "c"])}) == mpq(2, 3)


def test_an_empty_array_of_an_impossible_shape_is_refused():
    hollow = fp.Grid({f"x{n}": range(10) for n in range(30)} | {"none": []})
    with pytest.raises(fp.TooLargeError):
        fp.Vector({}, on=hollow).to_numpy()
