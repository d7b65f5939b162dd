"""Sets, maps, grids and pullbacks."""

import copy
import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.sets.labels import MAX_DEPTH
from tests import oracle

P = fp.Surjection({"a": 1, "b": 2, "c": 2})
Q = fp.Surjection({"♠": 2, "♣": 1, "♦": 1, "♥": 1})
GRID = fp.Grid({"x": "ab", "y": [0, 1, 2]})
cospans = st.integers(1, 3).flatmap(lambda n: st.tuples(*[oracle.onto(list(range(n)))] * 2))


@pytest.mark.parametrize(
    "value",
    [
        fp.FinSet([]),
        fp.FinSet([1, "a", (2, None)]),
        GRID,
        fp.Grid({}),
        P,
        fp.Map({"a": 1}, cod=fp.FinSet([2, 1])),
        GRID.project("y"),
        GRID.coordinate("x"),
        fp.Pullback(P, Q),
        fp.Pullback(P, Q).snd,
        fp.braiding(P, Q),
        fp.Dist({"a": "1/3", "b": "2/3"}),
        fp.Vector([1, -2, "1/2", 0, 0, 0], on=GRID),
        fp.Dist.uniform(fp.Pullback(P, Q)),
        fp.Dist.uniform(GRID).conditional(GRID.project("x")),
        fp.Kernel.from_map(P),
        fp.markov(P, Q),
        fp.left_markov(P, Q),
        fp.right_markov(P, Q),
        fp.structured_markov(P, Q, fp.Dist.uniform(P.cod)),
        fp.wide_markov(P, Q, P),
    ],
    ids=lambda value: type(value).__name__,
)
def test_values_survive_repr_pickle_and_copy(value):
    for twin in (
        eval(repr(value), {name: getattr(fp, name) for name in fp.__all__}),
        pickle.loads(pickle.dumps(value)),
        copy.deepcopy(value),
    ):
        assert twin == value
        assert hash(twin) == hash(value)
        assert type(twin) is type(value)
    assert value != "something else"
    with pytest.raises(AttributeError):
        value.carrier = None


@pytest.mark.parametrize(
    ("labels", "error", "message"),
    [
        ("aa", fp.InputValueError, "occurs twice"),
        ([1, True], fp.InputValueError, "1 and True collide"),
        ([(1, "a"), (1.0, "a")], fp.InputValueError, "collide"),
        ([float("nan")], fp.InputValueError, "not equal to itself"),
        ([("a", (np.nan,))], fp.InputValueError, "not equal to itself"),
        ([pd.NA], fp.InputValueError, "not equal to itself"),
        ([Decimal("NaN")], fp.InputValueError, "not equal to itself"),
        ([np.datetime64("NaT", "ns")], fp.InputValueError, "not equal to itself"),
        ([[1]], fp.InputTypeError, "not hashable"),
        (3, fp.InputTypeError, "collection of labels"),
        (range(10**30), fp.TooLargeError, "limit"),
    ],
)
def test_bad_labels(labels, error, message):
    with pytest.raises(error, match=message):
        fp.FinSet(labels)


def test_numpy_labels_become_plain():
    day = np.datetime64("2020-01-02", "ns")
    labels = list(fp.FinSet([np.int64(1), (np.str_("a"), np.True_), day]))
    assert repr(labels) == repr([1, ("a", True), datetime.datetime(2020, 1, 2)])


def test_nanoseconds_are_not_rounded_away():
    instants = [np.datetime64(n, "ns") for n in (1, 2)]
    assert list(fp.FinSet(instants)) == instants


def test_a_numpy_date_finds_its_label():
    day = np.datetime64("2020-01-01")
    assert fp.Dist({day: 1})[day] == fp.Dist({(day,): 1}, on=fp.Grid({"t": [day]}))[day,] == 1
    assert fp.FinSet([np.timedelta64(1, "Y")]).size == 1
    with pytest.raises(fp.InputValueError, match="twice"):
        fp.Vector({day: 1, datetime.date(2020, 1, 1): 2})


def test_the_limit_on_the_depth_of_a_label():
    label = 0
    for _ in range(MAX_DEPTH):
        label = (label,)
    assert pickle.loads(pickle.dumps(fp.FinSet([label]))) == fp.FinSet([label])
    with pytest.raises(fp.TooLargeError):
        fp.FinSet([(label,)])


def test_a_repr_that_leaves_something_out_is_no_call():
    assert repr(fp.Dist.uniform([tuple(range(99))])).startswith("<")


def test_empty_sets_have_their_pullback():
    assert fp.unitor(fp.Map({})).dom.size == 0


def test_a_python_set_is_put_in_order():
    numbers, days = (
        [mpq(1, 10), 1, Decimal(2), 2.5, 10],
        [datetime.date(2020, n, 1) for n in (1, 2, 10)],
    )
    for ordered in numbers, days, [b"a", b"b"], [frozenset("ab"), frozenset("ac")]:
        assert list(fp.FinSet(set(ordered))) == ordered
    assert list(fp.FinSet({"b", 10, "a", 9, ("a", 1)})) == [9, 10, "a", ("a", 1), "b"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: fp.Map({"a": 1, "b": True}), "collide"),
        (lambda: fp.Map({"a": 3}, cod=P.cod), "3 is not in"),
        (lambda: fp.Map([1]), "Mapping"),
        (lambda: fp.Map.from_function(P.dom, {"a": 1}.__getitem__), "no value at 'b'"),
        (lambda: fp.Map.from_function(P.dom, {"a": 1}), "function"),
        (lambda: fp.Surjection(P, cod=fp.FinSet([1, 2, 3])), "nothing is sent to 3"),
        (lambda: fp.Bijection(P), "'b', 'c' are all sent to 2"),
        (lambda: fp.Bijection.terminal(P.dom), "not one-to-one"),
        (lambda: fp.Surjection.terminal(fp.FinSet([])), "not onto"),
        (lambda: P >> P, "only the first has 1, 2, and only the second has 'a'"),
        (lambda: P("z"), "'z' is not in"),
        (lambda: P([]), "is not in"),
        (lambda: fp.markov(P, fp.Map({"x": 1}, cod=P.cod)), "not onto"),
        (lambda: fp.Pullback(P, fp.Surjection({"x": 1})), "codomains"),
        (lambda: fp.Pullback(P, P).fst(("a", "b")), "is not in"),
        (
            lambda: fp.Pullback(P, P).lift(fp.Map({0: "a"}, P.dom), fp.Map({0: "b"}, P.dom)),
            "commute",
        ),
        (lambda: GRID.project("z"), "no variable 'z'; choose from 'x', 'y'"),
        (lambda: GRID.project("x", "x"), "twice"),
        (lambda: GRID.project(["x"]), "string of its own"),
        (lambda: GRID.project("x")(("a", 7)), "'y' has no level 7"),
        (lambda: GRID.project("x")("a0"), "not a cell"),
        (lambda: fp.Grid({"x": [0], "y": []}).project("x"), "'y' has no level"),
        (lambda: fp.Grid({"x": [0], "y": []}).coordinate("x"), "'y' has no level"),
        (lambda: fp.Grid({0: [0]}), "name"),
    ],
)
def test_errors_name_their_cause(build, message):
    with pytest.raises(fp.FiberprodError, match=message):
        build()


def test_composition_keeps_the_strongest_shared_class():
    swap, into = fp.Bijection({2: 1, 1: 2}), fp.Map({1: 0, 2: 0}, cod=fp.FinSet([0, 9]))
    assert [type(m) for m in (swap >> swap, P >> swap, P >> into)] == [
        fp.Bijection,
        fp.Surjection,
        fp.Map,
    ]
    assert dict((P >> swap).items()) == {"a": 2, "b": 1, "c": 1}
    assert swap >> swap.inverse == fp.Map.identity(P.cod) != swap
    assert into.fiber(9) == fp.FinSet([])


def test_grids():
    assert list(GRID) == [(x, y) for x in "ab" for y in range(3)]
    assert GRID == fp.Grid({"x": "ba", "y": [2, 0, 1]}) != fp.Grid({"x": "ab", "y": [0, 1]})
    assert fp.FinSet(GRID) != GRID
    assert fp.Grid({"x": "ab", "z": [0, 1, 2]}) != GRID
    assert list(GRID.coordinate("y").fiber(1)) == [("a", 1), ("b", 1)]
    assert not any(label in GRID for label in ["a0", ("a",), ["a", 0], ([], 0)])
    shuffled = fp.Grid({"y": [2, 0, 1], "x": "ba"})
    turn = fp.Bijection(GRID.project("y", "x") >> fp.Map.identity(shuffled))
    assert all(turn.inverse((y, x)) == (x, y) for x, y in GRID)


def test_a_huge_grid_is_never_listed():
    grid = fp.Grid({f"v{n}": range(10) for n in range(60)})
    assert grid.size == 10**60
    assert (3,) * 60 in grid
    assert (
        grid.project("v9", "v2") >> grid.project("v9", "v2").cod.coordinate("v2")
    ) == grid.coordinate("v2")
    assert grid.coordinate("v2") != grid.coordinate("v3")
    assert len(repr(grid) + repr(grid.project("v1"))) < 1000
    for listing in (len, list):
        with pytest.raises(fp.TooLargeError):
            listing(grid)


@given(cospans)
def test_pullbacks_are_the_matching_pairs(cospan):
    p, q = cospan
    square, pairs = fp.Pullback(p, q), [(i, j) for i in p.dom for j in q.dom if p(i) == q(j)]
    assert list(square) == pairs
    assert square.size == len(pairs)
    assert [(i, j) for i in p.dom for j in q.dom if (i, j) in square] == pairs
    assert square == fp.FinSet(reversed(pairs)) == square
    assert hash(square) == hash(fp.FinSet(pairs))
    assert square.lift(square.fst, square.snd) == fp.Map.identity(square)
    assert all(fp.braiding(p, q)((i, j)) == (j, i) for i, j in pairs)
    assert all(fp.unitor(p)((i, p(i))) == i for i in p.dom)
    reassociate = fp.associator(p, q, q, p)
    assert all(reassociate(((i, j), k)) == (i, (j, k)) for (i, j), k in reassociate.dom)
    assert reassociate >> reassociate.inverse == fp.Map.identity(reassociate.dom)


@given(st.data())
def test_pullbacks_are_equal_exactly_when_their_pairs_are(data):
    def square():
        base = data.draw(st.sampled_from([[0], [0, 1], ["u", "v"]]))
        images = st.permutations([*base, *base, *base][:3])
        return fp.Pullback(
            *(
                fp.Map(dict(zip(data.draw(st.permutations("abc")), data.draw(images), strict=True)))
                for _ in "pq"
            )
        )

    first, second = square(), square()
    assert (first == second) == (set(first) == set(second))
    if first != second:
        with pytest.raises(fp.CarrierError, match="pair up different elements"):
            fp.Map.identity(first) >> second.fst


def test_a_huge_pullback_has_its_isomorphisms():
    p = fp.Surjection({n: n % 2 for n in range(20_000)})
    assert fp.associator(p, p, p, p).inverse((0, (2, 4))) == ((0, 2), 4)
    assert fp.braiding(p, p) >> fp.braiding(p, p) == fp.Map.identity(fp.Pullback(p, p))
