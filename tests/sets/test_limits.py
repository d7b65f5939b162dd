"""Limits and colimits against brute force, on every shape of small set, empty ones included."""

import pickle
import random
from itertools import product

import networkx as nx
import pytest

import fiberprod as fp
from fiberprod.interop.records import RECORDS
from tests.engine.planning import always_planning

SETS = [fp.FinSet(range(n)) for n in range(3)]
EMPTY, TWO, ABC = SETS[0], SETS[2], fp.FinSet("abc")


def maps(dom, cod):
    images = product(cod, repeat=dom.size)
    return [fp.Map(dict(zip(dom, values, strict=True)), cod) for values in images]


def graph(p):
    return dict(p.items())


def is_onto(p):
    return set(graph(p).values()) == set(p.cod)


def any_map(rng, dom, cod):
    labels = list(cod)
    return fp.Map.from_function(dom, lambda _: rng.choice(labels), cod)


def any_set(rng, depth):
    """A listed set, a grid, or a limit or colimit of such sets, with its labels by brute force."""
    if depth == 0 or rng.random() < 0.2:
        labels = rng.sample("abc", rng.choice([0, 1, 2, 2, 3, 3, 3]))
        if rng.random() < 0.2:
            return fp.Grid({"x": labels, "y": [0, 1]}), list(product(labels, [0, 1]))
        return fp.FinSet(labels), labels
    (first, left), (second, right) = any_set(rng, depth - 1), any_set(rng, depth - 1)
    if rng.random() < 0.15:
        return first + second, [(0, i) for i in left] + [(1, j) for j in right]
    if rng.random() < 0.15:
        return first * second, list(product(left, right))
    base = rng.choice([TWO, ABC, TWO * TWO])
    p, q = any_map(rng, first, base), any_map(rng, second, base)
    return fp.Pullback(p, q), [(i, j) for i in left for j in right if p(i) == q(j)]


def candidates(made):
    """The labels that have the right shape for a set, up to twenty of them."""
    if isinstance(made, fp.Pullback):
        return list(product(candidates(made.p.dom), candidates(made.q.dom)))[:20]
    return list(made)


def test_each_cone_has_exactly_one_mediating_map():
    for first, second, base in product(SETS, repeat=3):
        for p, q in product(maps(first, base), maps(second, base)):
            square = fp.Pullback(p, q)
            cones = [
                (u, v) for u in maps(TWO, first) for v in maps(TWO, second) if u >> p == v >> q
            ]
            legs = {(w >> square.fst, w >> square.snd): w for w in maps(TWO, square)}
            assert len(legs) == square.size**2 == len(cones)
            assert all(square.lift(*cone) == legs[cone] for cone in cones)


def test_each_cocone_has_exactly_one_mediating_map():
    for first, second, apex in product(SETS, repeat=3):
        for p, q in product(maps(apex, first), maps(apex, second)):
            out = fp.Pushout(p, q)
            legs = {(out.inl >> w, out.inr >> w): w for w in maps(out, TWO)}
            assert len(legs) == 2**out.size
            for u, v in product(maps(first, TWO), maps(second, TWO)):
                if p >> u == q >> v:
                    assert out.descend(u, v) == legs.pop((u, v))
                else:
                    with pytest.raises(fp.InputValueError, match="does not commute"):
                        out.descend(u, v)
            assert not legs


def test_what_equalizes_or_coequalizes_factors_in_exactly_one_way():
    for dom, cod in product(SETS, [*SETS, ABC]):
        for p, q in product(maps(dom, cod), repeat=2):
            into, onto = fp.equalizer(p, q), fp.coequalizer(p, q)
            through = [m >> into for m in maps(TWO, into.dom)]
            assert all(through.count(w) == (w >> p == w >> q) for w in maps(TWO, dom))
            through = [onto >> m for m in maps(onto.cod, TWO)]
            assert all(through.count(w) == (p >> w == q >> w) for w in maps(cod, TWO))


@pytest.mark.parametrize("seed", range(20))
def test_nested_sets_are_their_labels(seed, tmp_path):
    check_nested(random.Random(seed), tmp_path)


@pytest.mark.parametrize("seed", [1, 2, 3, 4, 36, 47])  # The last two nest an empty pullback.
def test_nested_sets_on_the_paths_of_large_ones(seed, tmp_path):
    with always_planning():
        check_nested(random.Random(seed), tmp_path)


def check_nested(rng, tmp_path):
    made, labels = any_set(rng, 2)
    assert (list(made), made.size, bool(made)) == (labels, len(labels), bool(labels))
    for label in candidates(made):
        assert (label in made) == (label in labels)
        if label not in labels:
            with pytest.raises(fp.UnknownLabelError):
                fp.Map({0: label}, made)
    assert isinstance(fp.Map.terminal(made), fp.Surjection) == bool(labels)
    weights = fp.Vector(range(1, len(labels) + 1), on=made)
    legs = (made.fst, made.snd) if isinstance(made, fp.Pullback) else (fp.Map.identity(made),)
    for leg in legs:
        assert isinstance(leg, fp.Surjection) == is_onto(leg)
        sums = {k: sum(w for x, w in weights.items() if leg(x) == k) for k in leg.cod}
        assert dict(weights.aggregate(leg).items()) == sums
        p, q = (leg >> any_map(rng, leg.cod, ABC) for _ in range(2))
        for r in leg, p:
            onto, into = r.factor()
            assert list(into.dom) == [k for k in r.cod if k in graph(r).values()]
            assert is_onto(onto)
            assert onto >> into == r
        assert (p == q) == (graph(p) == graph(q))
        assert list(fp.equalizer(p, q).dom) == [x for x in labels if p(x) == q(x)]
        assert graph(p @ leg) == {(x, y): (p(x), leg(y)) for x in labels for y in labels}
        out = fp.Pushout(leg, p)
        assert out.descend(out.inl, out.inr) == fp.Map.identity(out)
        values = made, leg, weights, out, out.inl, onto
        fp.save(values, tmp_path / "values.json")
        for again in fp.load(tmp_path / "values.json"), pickle.loads(pickle.dumps(values)):
            assert again == values
            assert list(map(hash, again)) == list(map(hash, values))
            assert list(map(type, again)) == list(map(type, values))


def test_pullbacks_are_equal_just_when_their_pairs_are():
    rng = random.Random(0)

    def square(first):
        second = fp.FinSet(rng.sample("ab", rng.randint(1, 2)))
        return fp.Pullback(any_map(rng, first, TWO), any_map(rng, second, TWO))

    squares = [square(square(fp.FinSet(rng.sample("ab", rng.randint(1, 2))))) for _ in range(25)]
    for one, other in product(squares, repeat=2):
        assert (one == other) == (set(one) == set(other))
        if one == other:
            ranks = fp.Vector(range(other.size), on=other)
            assert dict(fp.Vector(ranks, on=one).items()) == dict(ranks.items())
            assert graph(fp.Map.identity(one) >> fp.Map.identity(other)) == {x: x for x in one}
            assert hash(one) == hash(other)


@pytest.mark.parametrize("edges", [30, 150, 400])
def test_classes_are_connected_components(edges):
    rng, nodes = random.Random(edges), fp.FinSet(range(200))
    p, q = (any_map(rng, fp.FinSet(range(edges)), nodes) for _ in range(2))
    joined = nx.Graph([(p(e), q(e)) for e in p.dom] + [(n, n) for n in nodes])
    wanted = {n: min(part) for part in nx.connected_components(joined) for n in part}
    assert graph(fp.coequalizer(p, q)) == wanted


def test_labels_are_matched_in_any_order():
    backwards = fp.FinSet("cba")
    p, q = fp.Map({"a": "a", "b": "a"}, ABC), fp.Map({"b": "b", "a": "a"}, backwards)
    assert list(fp.equalizer(p, q).dom) == ["a"]
    assert graph(fp.coequalizer(p, q)) == {"a": "a", "b": "a", "c": "c"}
    out = fp.Pushout(p, q)
    assert list(out) == [(0, "a"), (0, "b"), (0, "c"), (1, "c")]
    u, v = fp.Map({"c": 0, "b": 1, "a": 2}), fp.Map({"a": 2, "b": 2, "c": 1}, fp.FinSet([2, 1, 0]))
    assert list(graph(out.descend(u, v)).values()) == [2, 1, 0, 1]


def test_a_product_of_maps_has_the_strongest_class_of_both():
    same, onto, into = fp.Map.identity(TWO), fp.Map.terminal(TWO), fp.Map({0: 0}, TWO)
    assert [type(same @ p) for p in (same, onto, into)] == [fp.Bijection, fp.Surjection, fp.Map]
    assert graph((same @ same).inverse) == {pair: pair for pair in TWO * TWO}


def test_a_wide_pullback_of_any_maps_is_not_listed():
    grid = fp.Grid({f"x{n}": range(10) for n in range(30)})
    digit = grid.coordinate("x0")

    def square():
        return fp.Pullback(digit, fp.Map({"a": 3, "b": 3}, digit.cod))

    assert (square().size, square() == square()) == (2 * 10**29, True)
    assert (type(square().fst), type(square().snd)) == (fp.Map, fp.Surjection)
    assert list(square().base.factor()[1].dom) == [3]
    with pytest.raises(fp.InputValueError, match=r"does not commute: at \(\d, \d"):
        fp.Pullback(*[fp.Map.identity(digit.cod)] * 2).lift(digit, grid.coordinate("x1"))


WIDE = fp.Grid({f"x{n}": range(10) for n in range(30)})
PARITY = fp.Map({n: n % 2 for n in range(12_000)})


@pytest.mark.parametrize(
    ("huge", "low", "high"),
    [
        (WIDE, (1,) * 30, (3,) * 30),
        (PARITY.dom * PARITY.dom, (1, 2), (5, 0)),
        (fp.Pullback(PARITY, PARITY), (1, 3), (4, 0)),
    ],
    ids=["grid", "product", "pullback"],
)
def test_a_small_pullback_is_listed_without_its_huge_side(huge, low, high):
    points, same = fp.Map({"u": high, "v": low, "w": high}, huge), fp.Map.identity(huge)
    assert list(fp.Pullback(points, same)) == [("u", high), ("v", low), ("w", high)]
    square = fp.Pullback(same, points)
    assert list(square) == [(low, "v"), (high, "u"), (high, "w")]
    vector = fp.Vector([1, 2, 4], on=square)
    assert (vector[high, "u"], list(vector.values())) == (2, [1, 2, 4])
    assert (vector + fp.Dist.uniform(square)).total == 8
    assert (square + TWO).size == 5


def test_an_empty_set_with_a_huge_side_carries_a_vector():
    hollow = fp.Grid({**{name: range(10) for name in WIDE.variables}, "none": []})
    nowhere = fp.Pullback(fp.Map.identity(WIDE), fp.Map({}, WIDE))
    for empty in WIDE * EMPTY, EMPTY * WIDE, hollow, nowhere:
        vector = fp.Vector({}, on=empty)
        assert (list(empty), list(vector.items()), (vector + vector).total) == ([], [], 0)


def test_vectors_pulled_onto_an_empty_set_add_up_and_save(tmp_path):
    square = fp.Grid({"x": range(3), "y": range(3)})
    hollow = fp.Grid({"x": range(3), "y": range(3), "none": []})
    mixed = fp.Map.from_function(square, sum)
    nowhere = fp.Pullback(fp.Map({"r": 0}, TWO), fp.Map({"s": 1}, TWO))
    with always_planning():
        fixed = fp.Vector.from_function(hollow, len) * fp.Vector([1], on=fp.Grid({"z": [0]}))
        assert fixed.where({"x": 0}).total == 0
        pairs = hollow * square
        sparse = fp.Vector([0, 0, 0, 0, 1], on=mixed.cod).pull(pairs.snd >> mixed)
        assert (sparse * fp.Vector([], on=hollow).pull(pairs.fst)).total == 0
        pulled = fp.Vector([1, 2, 3], on=ABC).pull(fp.Map.from_function(nowhere, len, ABC))
        fp.save(pulled, tmp_path / "pulled.json")
        assert fp.load(tmp_path / "pulled.json") == pulled


INTO, OTHER, ONTO = fp.Map({"r": "a"}, ABC), fp.Map({"s": "a"}, ABC), fp.Map({"r": "a"})
PARTIAL = fp.Pullback(fp.Map.identity(ABC), INTO)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: ABC * 2, fp.InputTypeError, "multiplied by must be of type FinSet"),
        (lambda: ABC + {"d"}, fp.InputTypeError, "added to a set must be of type FinSet"),
        (lambda: INTO @ 2, fp.InputTypeError, "must be of type Map"),
        (lambda: fp.equalizer(INTO, {"r": "a"}), fp.InputTypeError, "must be of type Map"),
        (lambda: fp.Pushout(INTO, OTHER), fp.CarrierError, "first has 'r', .* second has 's'"),
        (lambda: fp.equalizer(INTO, OTHER), fp.CarrierError, "first has 'r', .* second has 's'"),
        (lambda: fp.coequalizer(INTO, ONTO), fp.CarrierError, "two maps .* first has 'b', 'c'"),
        (lambda: fp.Pullback(ONTO, INTO), fp.CarrierError, "two maps .* second has 'b', 'c'"),
        (
            lambda: (INTO.dom + INTO.dom).descend(INTO, ONTO),
            fp.CarrierError,
            "two maps .* first has 'b', 'c'",
        ),
        (lambda: (ABC + TWO).descend(INTO, INTO), fp.CarrierError, "side and the domain .* 'a'"),
        (lambda: (ABC * TWO).lift(INTO, INTO), fp.CarrierError, "second map and its side .* 'a'"),
        (
            lambda: fp.Pushout(INTO, INTO).descend(*maps(ABC, TWO)[::7]),
            fp.InputValueError,
            "at 'r', p >> u gives 0 but q >> v gives 1",
        ),
        (
            lambda: PARTIAL.lift(fp.Map({5: "a", 6: "b"}, ABC), fp.Map({5: "r", 6: "r"})),
            fp.InputValueError,
            "at 6, u >> p gives 'b' but v >> q gives 'a'",
        ),
        (lambda: fp.Surjection(PARTIAL.fst), fp.InputValueError, "nothing is sent to 'b', 'c'"),
        (lambda: fp.Combination(PARTIAL), fp.InputValueError, "not onto"),
        (lambda: fp.super_markov(INTO, INTO), fp.InputValueError, "not onto"),
        (lambda: fp.wide_markov(INTO, INTO, INTO), fp.InputValueError, "not onto"),
        (lambda: fp.models.saturated_pair(INTO, INTO), fp.InputValueError, "not onto"),
        (lambda: fp.models.horn_pair(PARTIAL), fp.InputValueError, "not onto"),
        (lambda: fp.models.mle(fp.Vector([1], on=PARTIAL)), fp.InputValueError, "not onto"),
        (lambda: fp.staged.TreeCombination(PARTIAL), fp.InputValueError, "not onto"),
    ],
)
def test_errors_name_their_cause(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_a_saved_projection_cannot_claim_to_be_onto():
    grid = fp.Grid({"x": range(200), "y": range(200)})
    digit = grid.coordinate("x")
    square = fp.Pullback(digit, fp.Map(dict.fromkeys(range(300), 0), digit.cod))
    assert square.size > grid.size
    with pytest.raises(fp.FiberprodError, match="onto"):
        RECORDS["Surjection"].build(**RECORDS["Map"].fields(square.fst))


def test_a_repr_rebuilds_the_value():
    for value in (
        ABC + TWO,
        EMPTY + EMPTY,
        fp.Pushout(INTO, INTO).inr,
        PARTIAL,
        ABC * EMPTY,
        (ABC + TWO) * TWO,
        ABC * TWO + TWO,
    ):
        assert eval(repr(value), {name: getattr(fp, name) for name in fp.__all__}) == value


def test_a_map_is_a_table_in_a_notebook():
    html = fp.Map({"<b>": 1, "c": 2})._repr_html_()
    assert "<tr><td>&lt;b&gt;</td><td>1</td></tr><tr><td>c</td><td>2</td></tr>" in html
    assert fp.Map.identity(fp.FinSet(range(1000)))._repr_html_().count("<tr>") == 31
    wide = fp.Grid({f"x{n}": [0, 1] for n in range(100)})
    assert "Surjection from" in wide.project("x0")._repr_html_()


def test_few_pairs_on_a_huge_grid_with_other_orders_of_levels_add_up():
    levels = range(10), range(9, -1, -1)
    grid, turned = (fp.Grid({f"x{n}": x for n in range(30)}) for x in levels)
    points = fp.Map({k: (k,) * 30 for k in range(3)}, cod=grid)
    pairs = fp.Pullback(points, fp.Map.identity(turned))
    v = fp.Vector({pair: 1 + pair[0] for pair in pairs}, on=pairs)
    assert list((v.aggregate(pairs.snd).pull(pairs.snd) + v).values()) == [2, 4, 6]


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (("a", "a", "a"), r"as \('a', 'a', 'a'\) is not a pair"),
        (("a", "a"), "as 'a' is not a pair"),
        ((("a", "z"), "a"), r"'z' is not in FinSet\(\['a', 'b'\]\)"),
        ((("a", "b"), "a"), "a label over 0 with one over 1"),
        ((("b", "b"), "a"), "a label over 1 with one over 0"),
    ],
)
def test_a_stranger_to_a_pullback_is_told_why(label, message):
    p = fp.Surjection({"a": 0, "b": 1})
    with pytest.raises(fp.UnknownLabelError, match=message):
        fp.Dist.uniform(fp.Pullback(fp.Pullback(p, p).base, p))[label]
