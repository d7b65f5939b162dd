"""Vectors, events, kernels, samples and how they print."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.engine import drawing
from fiberprod.scalars.arrays import array, constant
from tests import oracle

ABC = fp.FinSet("abc")
GRID = fp.Grid({"x": "ab", "y": [0, 1]})
F = fp.Dist({"a": "1/2", "b": "1/2", "c": 0})
EVEN = fp.Dist.uniform(GRID)


@pytest.mark.parametrize(
    "values",
    [
        [1, 2, 0, 4],
        [[1, 2], [0, "4"]],
        iter([1, 2, 0, 4]),
        np.array([[1, 2], [0, 4]], np.uint8),
        np.array([[1, 0], [2, 4]]).T,
        np.array(["1", "2", "0", "4"]),
        {("b", 1): 4, ("a", 1): 2, ("a", 0): 1},
        fp.Vector([4, 0, 2, 1], on=fp.Grid({"x": "ba", "y": [1, 0]})),
    ],
    ids=lambda values: type(values).__name__,
)
def test_ways_to_give_entries(values):
    assert fp.Vector(values, on=GRID).to_numpy().tolist() == [[1, 2], [0, 4]]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: fp.Vector([1, 2]), "together with `on`"),
        (lambda: fp.Vector("123", on=ABC), "got str"),
        (lambda: fp.Vector(pd.Series({"c": 1, "b": 2, "a": 3}), on=ABC), "from_table"),
        (lambda: fp.Vector([1, 2], on=ABC), r"shape \(2,\)"),
        (lambda: fp.Vector(itertools.count(), on=ABC), "shape"),
        (lambda: fp.Vector([[1, 2], [3]], on=GRID), "shape"),
        (lambda: fp.Vector(range(10**30), on=GRID), "shape"),
        (lambda: fp.Vector([pd.Series([1, 2])] * 2, on=GRID), "must be a list"),
        (lambda: fp.Vector([np.ma.array([1, 2], mask=[0, 1])] * 2, on=GRID), "must be a list"),
        (lambda: EVEN.rename({"x": "y"}), "twice"),
        (lambda: F.prob(lambda x: float("nan")), "returned a float"),
        (lambda: fp.Vector(np.ones((2, 2)), on=GRID), r"At \('a', 0\): the float 1.0"),
        (lambda: fp.Vector(np.ma.array([1, 2, 3], mask=[0, 1, 0]), on=ABC), "At 'b'"),
        (lambda: fp.Vector({"z": 1}, on=ABC), "'z' is not in"),
        (lambda: fp.Vector({("a", "b"): 1}, on=fp.Pullback(*[fp.Map.identity(ABC)] * 2)), "not in"),
        (lambda: fp.Vector({"a": 1}, on=["a"]), "FinSet"),
        (lambda: fp.Vector({"a": 10**400}).to_numpy(), "too large for a float"),
        (lambda: fp.Dist.uniform(fp.Grid({f"v{n}": [0] for n in range(65)})).to_numpy(), "64"),
        (lambda: fp.Dist({"a": "0.33", "b": "0.66"}), "99/100, which is off from 1 by -1/100"),
        (lambda: fp.Dist({"a": 2, "b": -1}), "mass of 'b' is -1"),
        (lambda: fp.Vector({"a": -1}).normalize(), "mass of 'a' is -1"),
        (lambda: fp.Vector({"a": 0}).normalize(), "All entries are zero"),
        (lambda: fp.Dist.uniform(fp.FinSet([])), "empty"),
        (lambda: F.marginal("x"), "no named variables"),
        (lambda: F.prob("a"), "not an event"),
        (lambda: EVEN.prob(("a", 0)), "not an event"),
        (lambda: F.prob({"z"}), "'z' is not in"),
        (lambda: F.prob({"x": "a"}), "a key is a variable of a Grid"),
        (lambda: EVEN.prob({"x": {"a", "z"}}), "no level 'z'"),
        (lambda: F.prob(lambda x: None), "returned None"),
        (lambda: F.expect(lambda x: 0.5), "At 'a': the float"),
        (lambda: F.expect(3), "function"),
        (lambda: F.flatten(), "each of its labels"),
        (lambda: F.sample(-1), "at least 0"),
        (lambda: F.sample(2, seed="x"), "seed"),
        (lambda: F.sample(10**9), "batches"),
        (lambda: F.bind(fp.Kernel({"a": F})), "needs a row wherever there is mass: 'b'"),
        (lambda: EVEN.bind(fp.Kernel.identity(fp.Grid({"u": "ab", "v": [0, 1]}))), "differ"),
        (lambda: fp.Kernel({}), "empty"),
        (lambda: fp.Kernel({0: F, 1: EVEN}), "differ"),
        (lambda: fp.Kernel({0: F}) >> fp.Kernel({"a": F}), "only the first has 'b', 'c'"),
    ],
)
def test_errors_name_their_cause(build, message):
    with pytest.raises(fp.FiberprodError, match=message):
        build()


def test_no_array_or_dict_can_change_a_value():
    counts, entries = np.array([1, 2, 3]), {"a": 1, "b": 2, "c": 3}
    vectors = fp.Vector(counts, on=ABC), fp.Vector(entries)
    counts[0] = entries["a"] = vectors[0].to_numpy()[0] = 9
    assert [vector["a"] for vector in vectors] == [1, 1]


def test_equality_is_strict():
    assert fp.Vector({"c": 0, "b": "0.5", "a": "1/2"}) == F != fp.Dist({"a": "1/2", "b": "1/2"})
    assert len({hash(fp.Dist.point(n, on=fp.FinSet(range(50)))) for n in range(50)}) == 50
    assert list(F) == ["a", "b", "c"]
    assert "c" in F


def test_functions_are_called_only_where_there_is_mass():
    assert F.expect({"a": 1, "b": "1/2"}.__getitem__) == mpq(3, 4)
    assert F.prob({"a": True, "b": False}.__getitem__) == F.prob(["a", "a"]) == mpq(1, 2)
    assert (F.prob(set()), EVEN.prob({})) == (0, 1)


@st.composite
def kernels(draw, dom, cod):
    rows = {x: oracle.normalize(draw(oracle.tables(cod))) for x in draw(st.permutations(list(dom)))}
    return fp.Kernel(
        {x: draw(oracle.stored(row, cod)).normalize() for x, row in rows.items()}
    ), rows


@given(kernels(fp.FinSet(range(2)), ABC), kernels(ABC, GRID), oracle.tables(ABC))
def test_kernels_are_stochastic_matrices(first, second, masses):
    (k, a), (l, b) = first, second
    product = {
        x: fp.Dist({z: sum(a[x][y] * b[y][z] for y in ABC) for z in GRID}, on=GRID) for x in a
    }
    assert k >> l == fp.Kernel(product)
    assert hash(k >> l) == hash(fp.Kernel(product))
    assert all(k(x).bind(l) == product[x] for x in a)
    assert all(
        (k @ l)((x, y))[u, v] == a[x][u] * b[y][v] for x in a for y in b for u in ABC for v in GRID
    )
    assert l >> fp.Kernel.discard(GRID) == fp.Kernel.discard(ABC)
    f, p = fp.Vector(masses).normalize(), fp.Map({"a": 0, "b": 1, "c": 1})
    margin = oracle.aggregate(masses, p, [0, 1])
    assert list(f.conditional(p).dom) == [n for n in (0, 1) if margin[n]]
    assert all(f.conditional(p)(p(x))[x] == masses[x] / margin[p(x)] for x in ABC if margin[p(x)])


class EveryTicket:
    """A generator that gives each possible value in turn."""

    def integers(self, low, high):
        return low + np.arange(len(low)) % (high - low)


@pytest.mark.parametrize("repeats", [1, 200])
@given(st.lists(st.integers(0, 6) | st.just(90), min_size=1, max_size=5).filter(any))
def test_every_ticket_once_gives_the_exact_weights(repeats, weights):
    keys, given = np.array([0, *[1] * len(weights)]), np.ones(repeats * sum(weights), np.intp)
    drawn = Counter(drawing.choose(array([5, *weights]), keys, 2, given, EveryTicket()))
    assert [drawn[n + 1] for n in range(len(weights))] == [w * repeats for w in weights]


@pytest.mark.parametrize("bits", [0, 1, 32])
def test_rounding_up_leaves_no_bias(bits):
    shares = [mpq(1, 20), mpq(7, 20), mpq(12, 20)]
    weights = (
        array([*(x * 2**70 for x in shares), *shares]) * array([1] * 3 + [3**50] * 3).inverse()
    )
    keys, given = np.repeat([0, 1], 3), np.arange(20_000) % 2
    drawn = Counter(drawing.choose(weights, keys, 2, given, np.random.default_rng(0), bits))
    assert all(abs(drawn[n] - 10_000 * shares[n % 3]) < 170 for n in range(6))


def test_a_chance_is_followed_past_its_first_bits():
    class Digits(list):
        def integers(self, bound):
            return self.pop(0)

    third = 2**32 // 3
    assert drawing.happens(mpq(1, 3), Digits([third, third - 1]))
    assert not drawing.happens(mpq(1, 3), Digits([third, third + 1]))
    assert not drawing.happens(mpq(1, 2), Digits([2**31]))


def test_a_sample_does_not_depend_on_the_order_of_an_event():
    even = fp.Dist.uniform("abcdefgh")
    assert even.given(["c", "a", "b"]).sample(20, 0) == even.given({"a", "b", "c"}).sample(20, 0)


def test_unrelated_denominators_cost_no_more_than_they_hold():
    zipf = fp.Vector({n: mpq(1, n) for n in range(1, 3001)}).normalize()
    assert zipf.to_numpy().tolist() == [float(x) for _, x in zipf.items()]
    assert abs(zipf.sample(10_000, seed=0).counts()[1] / 10_000 - zipf[1]) < mpq(1, 70)
    tie = 1 + mpq(1, 2**53) + mpq(1, 3**1000)  # Just above halfway between two floats.
    assert (array([1]) * constant(tie)).floats().tolist() == [1 + 2**-52]


def test_the_monad_takes_functions():
    die = fp.Dist.uniform(range(1, 4))
    total = die.bind(lambda a: die.aggregate(lambda b: a + b))
    assert (
        total
        == (die @ die).aggregate(sum)
        == fp.Vector(dict(zip(range(2, 7), [1, 2, 3, 2, 1], strict=True))).normalize()
    )
    assert die.expect(lambda n: n > 1) == mpq(2, 3)


def test_a_kernel_into_no_variables_keeps_its_mass():
    assert (fp.Kernel({0: EVEN}) >> fp.Kernel.from_map(GRID.project()))(0)[()] == 1


def test_variables_are_never_matched_by_position():
    f = fp.Dist({(0, 1): "3/4", (1, 0): "1/4"}, on=fp.Grid({"x": [0, 1], "y": [0, 1]}))
    swapped, given = f.marginal("y", "x"), f.conditional(f.carrier.project("x", "y"))
    assert f.bind(given) == f
    assert swapped.rename({"x": "y", "y": "x"}).bind(given)[0, 1] == mpq(1, 4)
    for mismatch in [
        lambda: swapped.bind(given),
        lambda: swapped.bind(pickle.loads(pickle.dumps(given >> fp.Kernel.identity(f.carrier)))),
        lambda: (swapped @ f).bind(given @ given),
        lambda: fp.Dist({f @ f: "1/2", swapped @ f: "1/2"}).flatten(),
        lambda: f.prob(fp.Grid({"y": [0], "x": [1]})),
    ]:
        with pytest.raises(fp.CarrierError):
            mismatch()


def test_a_vector_without_entries_on_a_large_carrier():
    nothing = fp.Vector({}, on=fp.Grid({"x": range(30), "y": range(30)}))
    assert not any(value for _, value in nothing.items())
    assert nothing[1, 2] == nothing.total == 0


def test_the_marginal_of_an_empty_grid_is_zero():
    assert dict(fp.Vector({}, on=fp.Grid({"x": [], "y": [0]})).marginal("y")) == {(0,): 0}


def test_samples_are_seeded_sequences():
    sample = EVEN.sample(50, seed=3)
    assert sample == EVEN.sample(50, seed=np.random.default_rng(3)) != EVEN.sample(50, seed=4)
    assert hash(sample) == hash(pickle.loads(pickle.dumps(sample)))
    assert [sample[n] for n in range(-50, 0)] == list(sample) == list(sample[::-1])[::-1]
    assert dict(sample.counts().nonzero()) == Counter(sample)
    for cut in slice(3, 40, 7), slice(9, 2), slice(None, None, 10**30), slice(-2, -99, -3):
        assert list(sample[cut]) == list(sample)[cut]
    assert EVEN.sample(0).counts().total == 0


def test_printing():
    vector = fp.Vector([1, "1/3", "1000/3", 0], on=fp.Grid({"<x>": "ab", "y": [0, 1]}))
    assert str(vector).splitlines()[:4:3] == ["<x>  y  value", "b    0  1000/3  ≈ 333.333"]
    assert "<th>&lt;x&gt;</th>" in vector._repr_html_()
    long = fp.Vector({"a": mpq(1, 10**10000)})
    assert "a      ≈ 1e-10000  a fraction of 10,002 digits" in str(long)
    huge = fp.Grid({f"v{n}": range(10) for n in range(60)})
    wordy = fp.Vector({"x" * 10**5 + str(n): n for n in range(100)})
    for value in long, wordy, fp.Dist.uniform(huge), fp.Dist.point((0,) * 60, on=huge):
        assert max(map(len, [repr(value), str(value), value._repr_html_()])) < 5000
