"""The JSON format: round trips, the files of every released version, and damage."""

import datetime as dt
import json
import math
import os
import random
import stat
import sys
from decimal import Decimal
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
import pytz
from dateutil import tz
from gmpy2 import mpq, mpz
from hypothesis import given

import fiberprod as fp
from fiberprod import copulas, decomposable, fusion, models, staged
from fiberprod.interop import checks, plain, records, saving
from fiberprod.models.recipes import Gluing, Mixing
from tests import oracle
from tests.engine.test_random_trees import glued, nested

SAVED = Path(__file__).parents[1] / "saved"
P, Q = fp.Surjection({"a": 1, "b": 2, "c": 2}), fp.Surjection({"x": 2, "y": 1})
ROME = ZoneInfo("Europe/Rome")
LABELS = [
    *("é\n\ud800", None, False, 2**53 + 1, 2.5, float("inf"), 3j, Decimal("1.50"), b"\xff", mpz(7)),
    *(mpq(1, 3), (1, ("a", ())), frozenset(["u", "v"]), dt.date(2020, 1, 2), dt.time(3, 4)),
    *(
        dt.datetime(2020, 10, 25, 2, 30, fold=1, tzinfo=ROME),
        dt.datetime(2020, 1, 1, tzinfo=dt.UTC),
    ),
    *(dt.timedelta(-1, 2, 3), np.datetime64(1, "10ns"), np.timedelta64(5, "ns")),
    *(pd.Interval(0, 5, "left"), pd.Period("2020Q1"), pd.Timedelta(9)),
    *(pd.Timestamp("2021-03-04", tz=ROME), pd.Timestamp("2021-05-06"), fp.Dist({"a": 1})),
]


def sets_and_vectors():
    grid = fp.Grid({"x": "ab", "y": [0, 1]})
    xy = fp.Vector([1, 2, 3, 4], on=grid).normalize()
    yz = fp.Vector([1, 0, 2, 5], on=fp.Grid({"y": [1, 0], "z": "uv"})).normalize()
    star = fp.right_markov(P, Q)
    return {
        "labels": fp.FinSet(LABELS),
        "maps": [P, fp.Map(P, cod=fp.FinSet([3, 2, 1])), fp.braiding(P, Q), grid.project("y")],
        "action": fp.Action([{"a": "a", "b": "c", "c": "b"}]),
        "sparse": fp.Vector({("b", 0): "-1/3"}, on=grid),
        "glued": fp.glue(xy, yz, margin="first"),
        "combined": star(fp.Dist.uniform(P.dom), fp.Dist.uniform(Q.dom)),
        "combinations": (star, fp.structured_markov(P, Q, fp.Dist.uniform(P.cod))),
        "wide": fp.wide_markov(P, Q, P),
        "kernel": xy.conditional(grid.project("x")),
        "sample": fp.Dist.point(("b", 0), on=grid).sample(3),
    }


def symbolic():
    (t,) = fp.parameters("t")
    f, same = fp.Model({"a": 1 - 2 * t, "b": t, "c": t}), fp.Map.identity(fp.FinSet([0, 1]))
    lower = fp.lower_markov(same, same, restricted=True)
    golden = lower(fp.Model({0: t**2, 1: 1 - t**2}), fp.Model({0: 1 - t, 1: t}))
    left = fp.left_markov(P, Q)
    return {
        "scalars": [t / (1 + t), (t >= 0) | fp.equal(t, -1), f.space],
        "boundary": left(f, fp.Dist.uniform(Q.dom)).aggregate(left.pullback.fst),
        "golden": golden,
        "irrational": golden.at(*golden.space.points()),
        "operations": [lower, models.horn_pair(left.pullback)],
    }


def families():
    counts = fp.Vector(range(1, 9), on=fp.Grid({"x": "ab", "y": [0, 1], "z": "uv"}))
    tree = staged.StagedTree.from_stages(counts.carrier, [[("a", 0), ("b", 0)]], prefix="θ")
    model = decomposable.DecomposableModel([["x", "y"], ["y", "z"]])
    fused = fusion.fuse(counts.marginal("x", "y"), counts.marginal("y", "z"))
    return {
        "copula": copulas.Copula.from_bistochastic([["1/3", "2/3"], ["2/3", "1/3"]]),
        "staged": [tree.fit(counts), staged.combine(tree.cut(1), tree.cut(1))],
        "decomposable": [model.fit(counts), model.reference_prior(counts.carrier)],
        "ranking": decomposable.search(counts),
        "fusion": [fused, fused.summary()],
    }


def additions():
    f, rome = fp.Dist.uniform([0, 1]), pytz.timezone("Europe/Rome")
    twice = dt.datetime(2020, 10, 25, 2, 30)
    return {
        "bounds": fp.frechet_bounds((f @ f).carrier, f, f, {(0, 0)}),
        "pytz": fp.FinSet(rome.localize(twice, is_dst) for is_dst in (True, False)),
        "plain": [{"a", 1}, UUID(int=7)],
    }


def since_version_2():
    t, u = fp.parameters("t u")
    bits = fp.Grid({"x": [0, 1]})
    coin, other = fp.Model([t, 1 - t], on=bits), fp.Model([u, 1 - u], on=fp.Grid({"y": [0, 1]}))
    odd = [fp.Vector([1, 9, 9, 1], on=fp.Grid(dict.fromkeys(x, "uv"))) for x in ("ab", "bc", "ca")]
    with pytest.raises(fp.InconsistentError) as refusal:
        fp.extend(*odd)
    bands = ["16-24", "25-64"], ["16-34", "35-64"]
    young, old = (
        fp.Vector(x, on=fp.Grid({"age": y})) for x, y in zip([[1, 3], [3, 1]], bands, strict=True)
    )
    maps = fusion.from_intervals(*bands)
    cycle = math.prod(
        fp.Vector([2**63, n, 0, 1], on=fp.Grid({f"x{n}": "ab", f"x{(n + 1) % 8}": "ab"}))
        for n in range(8)
    )
    return {
        "cycle": cycle.normalize().given({"x3": "a"}),
        "pullback": fp.Pullback(P, fp.Map({"x": 2}, cod=P.cod)),
        "pushout": fp.Pushout(P, P),
        "logarithm": fp.Dist({"a": "1/3", "b": "2/3"}).entropy(exact=True),
        "models": [fp.glue(coin, other), models.mixture(coin, fp.Dist.uniform(bits), weight=u)],
        "channel": fp.Kernel({"a": coin, "b": fp.Dist.uniform(bits)}),
        "certificate": refusal.value.certificate,
        "crosstab": odd[0].crosstab("a", "b", totals=True),
        "test": decomposable.DecomposableModel([["a"], ["b"]]).fit(odd[0]).test(),
        "ranking": decomposable.search(odd[0], method="forest"),
        "overlaps": [maps, fusion.fuse(young, old, recode={"age": maps})],
    }


FIRST_SAMPLES = sets_and_vectors, symbolic, families, additions
SAMPLES = *FIRST_SAMPLES, since_version_2


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("saving") / "value.json"


def again(value, path):
    fp.save(value, path)
    return fp.load(path)


def rewrite(path, document):
    """Writes a changed document with the checksum that suits it."""
    body = {name: document[name] for name in ("objects", "value")}
    path.write_text(json.dumps(document | {"sha256": saving._digest(body)}))


@pytest.mark.parametrize("build", SAMPLES)
def test_values_come_back_now_and_from_every_version(build, path):
    versions = ["1", "2"] if build in FIRST_SAMPLES else ["2"]
    saved = [fp.load(SAVED / version / f"{build.__name__}.json") for version in versions]
    for loaded in again(build(), path), *saved:
        for name, value in build().items():
            assert loaded[name] == value
            assert type(loaded[name]) is type(value)


def test_the_files_of_this_version_hold_every_type():
    documents = [json.loads(file.read_text()) for file in (SAVED / str(saving.VERSION)).iterdir()]
    assert {r["type"] for d in documents for r in d["objects"]} == set(records.RECORDS)


def test_labels_keep_their_types_and_order():
    loaded = fp.load(SAVED / "1" / "sets_and_vectors.json")["labels"]
    assert list(map(type, loaded)) == list(map(type, LABELS))
    assert [str(x) for x in loaded if type(x) is not frozenset] == [
        str(x) for x in LABELS if type(x) is not frozenset
    ]


def test_a_model_keeps_its_behaviour_at_the_boundary():
    model = fp.load(SAVED / "1" / "symbolic.json")["boundary"]
    assert model.at(t="1/4")["b"] == model["b"] == mpq(1, 4)
    with pytest.raises(fp.FiberprodError):
        model.at(t=0)


@given(case=glued() | glued(oracle.signed) | nested())
def test_any_tree_comes_back_factored(case, path):
    loaded = again(case[0], path)
    assert dict(loaded.items()) == case[1]
    assert loaded.total == sum(case[1].values())
    assert len(loaded._product.factors) <= len(case[0]._product.factors)


def test_size_is_no_obstacle(path):
    long = fp.Vector({10**6000: mpq(7**9000, 3**9000)})
    p, f = fp.Surjection({0: "k", 1: "k"}), fp.Dist({0: "1/3", 1: "2/3"})
    star = fp.wide_markov(*[p] * 1100)
    deep = star(*[f] * 1100)
    assert again((long, deep, star.pullback.fst), path) == (long, deep, star.pullback.fst)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (lambda text: text[:-20], fp.InputValueError, "not JSON"),
        (lambda text: "", fp.InputValueError, "not JSON"),
        (lambda text: text.replace("[7,9]", "[7,8]"), fp.InputValueError, "checksum"),
        (lambda text: text.replace("[7,9]", "[7,9.0]"), fp.InputValueError, "whole numbers"),
        (lambda text: text.replace('"version":2', '"version":3'), fp.InputValueError, "upgrade"),
        (lambda text: text.replace(":2,", ':"2",', 1), fp.InputValueError, "version is not"),
        (lambda text: "[1]", fp.InputTypeError, "not written by"),
        (lambda text: "[" * 10**6, fp.TooLargeError, "nested"),
    ],
)
def test_damage_is_refused(change, error, message, path):
    fp.save(fp.Vector({"a": 7, "b": 9}), path)
    path.write_text(change(path.read_text()))
    with pytest.raises(error, match=message):
        fp.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_may_be_reformatted(encoding, path):
    fp.save(P, path)
    path.write_text(json.dumps(json.loads(path.read_text()), indent=2), encoding, newline="\r\n")
    assert fp.load(path) == P


def test_the_limits_from_both_sides(path, monkeypatch):
    label = "a"
    for _ in range(plain.MAX_DEPTH):
        label = (label, 1)
    assert again(label, path) == label
    with pytest.raises(fp.TooLargeError):
        fp.save((label, 1), path)
    rewrite(path, (document := json.loads(path.read_text())) | {"value": [[document["value"]]]})
    with pytest.raises(fp.TooLargeError):
        fp.load(path)
    fp.save(P, path)
    monkeypatch.setattr(saving, "MAX_BYTES", path.stat().st_size)
    assert again(P, path) == P
    monkeypatch.setattr(saving, "MAX_BYTES", path.stat().st_size - 1)
    for action in lambda: fp.save(P, path), lambda: fp.load(path):
        with pytest.raises(fp.TooLargeError):
            action()


def test_a_refusal_leaves_the_old_file_alone(path):
    fp.save(P, path)
    for value in (
        fp.FinSet([object()]),
        dt.datetime(2020, 1, 1, tzinfo=tz.tzstr("CET-1CEST")),
        np.longdouble(1),
        fp.aggregate(P),
    ):
        with pytest.raises(fp.InputTypeError, match="cannot be saved"):
            fp.save(value, path)
    with pytest.raises(fp.InputTypeError, match="path"):
        fp.save(path, P)
    assert fp.load(path) == P


def places(node):
    if isinstance(node, dict | list):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


@pytest.mark.parametrize(
    "file", sorted(SAVED.glob("*/*.json")), ids=lambda file: f"{file.parent.name}-{file.stem}"
)
def test_fuzzed_records_load_or_are_refused(file, path):
    rng, refused = random.Random(0), 0
    text = file.read_text()
    junk = [None, True, -1, 0, 1, 2, 10**30, "", "x", [], [0], [[]], {}, {"ref": 0}, {"ref": 3}]
    for _ in range(100):
        document = json.loads(text)
        node, key = rng.choice(list(places(document["objects"])))
        node[key] = rng.choice(junk)
        rewrite(path, document)
        try:
            repr(fp.load(path))
        except fp.FiberprodError:
            refused += 1
    assert refused > 50


def test_a_full_disk_leaves_the_old_file_alone(tmp_path):
    resource = pytest.importorskip("resource")
    fp.save(P, path := tmp_path / "value.json")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            fp.save(fp.FinSet(range(10_000)), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (fp.load(path), os.listdir(tmp_path)) == (P, ["value.json"])


@pytest.mark.skipif(sys.platform == "win32", reason="links, modes and pipes of POSIX")
def test_what_is_saved_to_stays_what_it_is(tmp_path):
    file, link, pipe = (tmp_path / name for name in ("file", "link", "pipe"))
    file.touch(0o600)
    link.symlink_to(file)
    fp.save(P, link)
    assert (link.is_symlink(), stat.S_IMODE(file.stat().st_mode), fp.load(file)) == (True, 0o600, P)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        fp.save(P, pipe)
        assert reader.read() == file.read_bytes()


def test_other_libraries_zones_keep_their_instant_and_offset(path):
    rome, twice = pytz.timezone("Europe/Rome"), dt.datetime(2020, 10, 25, 2, 30)
    named = [rome.localize(twice, is_dst) for is_dst in (True, False)]
    named += [*map(pd.Timestamp, named), twice.replace(tzinfo=rome), dt.time(3, tzinfo=rome)]
    assert list(map(repr, again(named, path))) == list(map(repr, named))
    for zone in pytz.utc, pytz.FixedOffset(90), tz.tzutc(), tz.tzoffset(None, -3600):
        value = twice.replace(tzinfo=zone)
        assert again(value, path).isoformat() == value.isoformat()


@pytest.mark.parametrize(("zone", "package"), [(ROME, "tzdata"), (pytz.timezone(ROME.key), "pytz")])
def test_an_unknown_zone_is_no_damage(zone, package, path):
    fp.save(dt.datetime(2020, 1, 1, tzinfo=zone), path)
    rewrite(path, json.loads(path.read_text().replace("Rome", "Atlantis")))
    with pytest.raises(fp.InputValueError, match=f"Atlantis.*install.* {package}") as caught:
        fp.load(path)
    assert "damaged" not in str(caught.value)


def test_a_missing_library_is_named(path, monkeypatch):
    fp.save(pd.Interval(0, 1), path)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(fp.InputValueError, match=r"install.* pandas"):
        fp.load(path)


def forgeries():
    """A type, the fields of an impossible value of it, and a word from the refusal."""
    (t,), same = fp.parameters("t"), fp.Map.identity(fp.FinSet([0, 1]))
    unit, coin = fp.Space([t >= 0, t <= 1]), fp.Model({0: t, 1: 1 - t})
    x = unit.witness()["t"]

    def model(*entries):
        return {"step": fp.Vector(dict(enumerate(entries))), "operands": (unit,)}

    yield "Model", model(t, 2 - t), "add up"
    yield "Model", model(t, 1 - t, (t - x) ** 2), "every point"
    yield "Model", model(t - x, 1 + x - t), "every point"
    yield "Model", model(t, 1 - t) | {"operands": (fp.Space(),)}, "lacks"
    yield "Model", {"step": fp.Space(t > 1), "operands": (coin,)}, "has a point"
    yield "Model", {"step": Mixing(), "operands": (coin,) * 4}, "suits"
    yield "Model", {"step": Gluing("given"), "operands": (coin,) * 2}, "suits"
    yield "Gluing", {"margin": "third"}, "margin"
    flipped = fp.Model({0: 1 - t, 1: t})
    yield "Model", {"step": fp.markov(same, same), "operands": (coin, flipped)}, "consistent"

    diagonal, grid = fp.Pullback(same, same), fp.Grid({"x": [0, 1], "y": [0, 1]})
    yield "Surjection", {"dom": diagonal, "cod": grid, "parts": (0, 1)}, "not onto"
    yield "Map", {"dom": grid, "cod": diagonal, "parts": (0, 1)}, "codomain"
    yield "Sample", {"carrier": diagonal, "size": 1, "columns": ((0,), (1,))}, "carrier"
    yield "Sample", {"carrier": fp.Grid({}), "size": -1, "columns": ()}, "at least 0"
    wide, wider = (fp.Grid({f"x{i}": [0, 1] for i in range(n)}) for n in (40, 41))
    yield "Bijection", {"dom": wider, "cod": wide, "parts": tuple(range(40))}, "one-to-one"
    matrix = fp.Kernel.from_map(same)._matrix
    yield "Kernel", {"matrix": matrix, "whole": fp.FinSet([0])}, "part of"

    def vector(carrier, *weights):
        factor = tuple(range(2)), None, (weights, None, mpq(1, 2))
        return {"carrier": carrier, "factors": (factor,), "scale": 1}

    yield "Dist", vector(grid, 1, 1, 1, 1), "add up"
    yield "Dist", vector(grid, 1, 1, 1, -1), "at least 0"
    yield "Vector", vector(diagonal, 1, 1, 0, 0), "lie in the carrier"
    yield "Bounds", {"low": mpq(1), "high": mpq(0)}, "at most"


@pytest.mark.parametrize(("name", "fields", "message"), list(forgeries()))
def test_a_right_checksum_admits_no_impossible_value(name, fields, message, path):
    document = saving._flatten(tuple(fields.values()))
    document["objects"].append({"type": name, **dict(zip(fields, document["value"], strict=True))})
    rewrite(path, document | {"format": "fiberprod", "version": saving.VERSION})
    with pytest.raises(fp.InputValueError, match=f"damaged.*{message}"):
        fp.load(path)


def test_a_distribution_of_version_1_is_checked_too(path):
    factor = [[0], None, [[1, 5], None, {"mpq": ["1/3"]}]]
    objects = [
        {"type": "FinSet", "labels": ["a", "b"]},
        {"type": "Dist", "carrier": {"ref": 0}, "tables": [factor], "links": []},
    ]
    rewrite(path, {"format": "fiberprod", "version": 1, "objects": objects, "value": {"ref": 1}})
    with pytest.raises(fp.InputValueError, match=r"damaged.*add up"):
        fp.load(path)


@pytest.mark.parametrize("links", [1, 30])
def test_what_evidence_excludes_is_not_written(links, path):
    def link(n):
        counts = [3, 5, 7777701 if n == 0 else 2, 7777703 if n == 0 else 4]
        return fp.Vector(counts, on=fp.Grid({f"x{n}": "ab", f"x{n + 1}": "ab"}))

    value = math.prod(map(link, range(links))).where({"x0": "a"})
    assert again(value, path) == value
    assert "77777" not in path.read_text()


def test_a_number_past_the_limit_on_digits_still_opens(path):
    long = mpz(10) ** 1_000_001 + 1
    assert again(fp.Vector({"a": long, "b": 1}), path)["a"] == long


def test_a_model_opens_without_time_to_prove_it(path, monkeypatch):
    monkeypatch.setattr(checks, "SECONDS", 0)
    assert again(symbolic(), path) == symbolic()
