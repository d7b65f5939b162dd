"""Every operation on kernels with parameters commutes with evaluation at a point."""

import pickle
import re
from itertools import product

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import models

E, T = fp.parameters("e t")
BIT = fp.FinSet([0, 1])
CHANNEL = fp.Kernel({0: fp.Model({0: 1 - E, 1: E}), 1: fp.Model({1: 1 - E**2, 0: E**2})})
PLAIN = fp.Kernel({1: fp.Dist({0: "1/3", 1: "2/3"}), 0: fp.Dist({1: 0, 0: 1})})
SOURCE = fp.Model({1: T, 0: 1 - T})
FLIP = fp.Map({0: 1, 1: 0})
POINTS = [{"e": e, "t": t} for e, t in product([0, mpq(1, 3), 1], repeat=2)]

OPERATIONS = {
    "bind": lambda f, k: f >> k,
    "plain bind": lambda f, k: f >> PLAIN,
    "plain state": lambda f, k: PLAIN(1) >> k,
    "function": lambda f, k: f.bind(lambda x: k(1 - x)),
    "pipe": lambda f, k: k(PLAIN(f)),
    "arrow": lambda f, k: (fp.aggregate(FLIP) >> k)(f),
    "compose": lambda f, k: PLAIN >> k >> PLAIN >> k,
    "maps": lambda f, k: FLIP >> k >> fp.Map({0: "a", 1: "b"}),
    "power": lambda f, k: k**5,
    "no steps": lambda f, k: k**0,
    "tensor": lambda f, k: (PLAIN @ k) >> (k @ PLAIN),
    "dagger": lambda f, k: k.dagger(f),
    "plain dagger": lambda f, k: PLAIN.dagger(f),
    "one ragged row": lambda f, k: fp.Dist({"x": 1}) >> fp.Kernel({"x": k(0)}),
    "ragged rows": lambda f, k: fp.Kernel({0: k(0), 1: fp.Dist({"z": 1})}),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_evaluation_commutes(name, tmp_path):
    operation = OPERATIONS[name]
    symbolic = operation(SOURCE, CHANNEL)
    for point in POINTS:
        expected = operation(SOURCE.at(t=point["t"]), CHANNEL.at(e=point["e"]))
        own = {x: point[x] for x in symbolic.space.parameters}
        if "dagger" in name and expected.dom != BIT:
            assert own not in symbolic.space
            continue
        assert symbolic.at(own) == expected
        if isinstance(symbolic, fp.Model):
            assert {
                x: f.at({n: own[n] for n in f.parameters}) for x, f in symbolic.items()
            } == dict(expected)
    fp.save(symbolic, tmp_path / "saved.json")
    for copy in fp.load(tmp_path / "saved.json"), pickle.loads(pickle.dumps(symbolic)):
        assert (copy, hash(copy)) == (symbolic, hash(symbolic))


def test_identities_change_nothing():
    same = fp.Kernel.identity(BIT)
    assert same >> CHANNEL == CHANNEL == CHANNEL >> same != CHANNEL**2
    assert SOURCE.bind(fp.Dist.point) == SOURCE


def test_questions_are_asked_on_the_whole_space():
    sharp = fp.Kernel({0: CHANNEL(0).restrict(fp.equal(E**2, E)), 1: CHANNEL(1)})
    assert (sharp.is_deterministic, CHANNEL.is_deterministic) == (True, False)
    symmetric = fp.Kernel({0: CHANNEL(0), 1: CHANNEL(0) >> FLIP})
    assert (symmetric.equals(sharp), symmetric.equals(CHANNEL)) == (True, False)
    assert symmetric.equals(fp.Kernel({0: CHANNEL(0)}), almost_surely=fp.Dist({0: 1}))
    other = fp.Kernel({0: PLAIN(0), 1: PLAIN(0)})
    assert PLAIN.equals(other, almost_surely=SOURCE.restrict(T <= 0))
    assert not PLAIN.equals(other, almost_surely=SOURCE)


def test_a_result_that_never_occurs_has_no_posterior():
    never = SOURCE.restrict(T <= 0)
    back = PLAIN.dagger(never)
    assert back.dom == fp.FinSet([0])
    assert (never >> PLAIN >> back).at(t=0) == never.at(t=0)


def test_refusals():
    with pytest.raises(fp.InputValueError, match="never valid at the same point"):
        fp.Kernel({0: SOURCE.restrict(T <= 0), 1: SOURCE.restrict(T >= 1)})
    with pytest.raises(fp.UnknownLabelError, match=r"needs a row.* 1 "):
        SOURCE >> fp.Kernel({0: CHANNEL(0)})
    with pytest.raises(fp.InputValueError, match="e = 2"):
        CHANNEL.at(e=2)
    row = fp.Model([E, 1 - E], on=fp.Grid({"x": BIT}))
    with pytest.raises(fp.InputTypeError, match="`at` first"):
        fp.network(fp.Kernel.from_function(fp.Grid({}), lambda _: row))


def test_independence_is_right_where_a_margin_vanishes():
    first = fp.Model([(1 - T) * E, 0, T * E, 1 - E], on=fp.Grid({"x": BIT, "y": BIT}))
    second = fp.Model(
        [E * T, E * (1 - T), (1 - E) / 2, (1 - E) / 2], on=fp.Grid({"y": BIT, "z": BIT})
    )
    joint = fp.glue(first, second).restrict([T >= 0, T <= 1])
    for names in ("x", "z"), ("x", "z", "y"), ("x", ("y", "z")), ("x", "x", "y"):
        claim = joint.independence(*names)
        for point in POINTS:
            assert (point in joint.space & claim) is joint.at(point).is_independent(*names)


def test_entries_show_as_latex():
    assert r"\(e^{2}\)" in CHANNEL._repr_html_()
    assert r"\(\frac{2 t}{3}\)" in (SOURCE >> PLAIN)._repr_html_()


def test_invented_names_can_be_said():
    assert re.fullmatch("θ_([a-z][aeiou]){5}_1", repr(models.saturated(BIT)[1]))
    f, _ = models.saturated_pair(FLIP, FLIP)
    assert all(re.fullmatch("θ_[a-z]+_[hλ]_[01]", name) for name in f.space.parameters)


def test_a_row_without_weight_still_narrows_the_space():
    a, b = fp.parameters("a b")
    kernel = fp.Kernel({"x": fp.Model({0: a, 1: 1 - a}), "y": fp.Model({0: b, 1: 1 - b})})
    result = fp.Dist({"x": 0, "y": 1}).bind(kernel)
    assert (result.space, result[0]) == (kernel.space, b)
    assert result.at(a=1, b="1/3") == fp.Dist({0: "1/3", 1: "2/3"})
