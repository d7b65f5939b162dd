"""Fits and pictures of staged trees."""

import html
import math
import pickle
import re
from collections import Counter
from xml.etree import ElementTree

import pandas as pd
import pytest
from gmpy2 import mpq
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.staged import StagedTree, TreeFit
from fiberprod.staged.picture import MAX_DRAWN
from tests.staged.test_staged import FLORETS, WEIGHTS, path_lists, probability, tree


@given(path_lists(), st.data())
def test_an_estimate_is_a_share_of_its_florets_counts(paths, data):
    weights = data.draw(st.tuples(*[WEIGHTS] * len(paths)).filter(any))
    counts = dict(zip(paths, weights, strict=True))
    fit = StagedTree(paths).fit(fp.Vector(counts))
    passes = {x: sum(n * path.count(x) for path, n in counts.items()) for x in "".join(FLORETS)}
    shares = {
        x: mpq(passes[x], total) if floret != "a" else 1
        for floret in FLORETS
        for x in floret
        if any(x in path for path in paths)
        and ((total := sum(map(passes.get, floret))) or floret == "a")
    }
    assert dict(fit.estimates.items()) == shares
    assert {v for stage in fit.unobserved for v in stage} == {
        path[:n] for path in paths for n in range(len(path)) if path[n] not in shares
    }
    terms = [n * math.log(shares[x]) for x, n in passes.items() if n and shares[x] < 0.5]
    terms += [n * math.log1p(shares[x] - 1) for x, n in passes.items() if n and shares[x] >= 0.5]
    assert fit.log_likelihood == pytest.approx(math.fsum(terms), rel=1e-9)
    masses = {path: probability(path, dict.fromkeys(passes, 0) | shares) for path in paths}
    if sum(masses.values()) == 1:
        assert fit.dist == fp.Dist(masses)
    else:
        with pytest.raises(fp.ZeroMassError):
            _ = fit.dist


def test_mass_that_reaches_a_stage_without_counts_is_an_error():
    grid = fp.Grid({"x": "ab", "y": [0, 1], "z": "uv"})
    counts = fp.Vector({("a", 0, "u"): 1, ("b", 1, "v"): 1}, on=grid)
    assert StagedTree.from_stages(grid).fit(counts).dist == counts.normalize()
    fit = StagedTree.from_stages(grid, [[("a",), ("b",)]]).fit(counts)
    assert fit.unobserved == ((("a", 1),), (("b", 0),))
    assert fit.log_likelihood == pytest.approx(math.log(1 / 16))
    assert "no data" in fit.to_svg()
    with pytest.raises(fp.ZeroMassError, match=r"\('a', 1\) gets the fitted mass 1/4"):
        _ = fit.dist
    with pytest.raises(fp.ZeroMassError, match="without counts"):
        fit.conditional(("b", 0))


def test_a_stage_may_span_variables_whose_levels_come_in_any_order():
    counts = fp.Vector({(0, 0): 1, (0, 1): 2, (1, 1): 1}, on=fp.Grid({"x": [0, 1], "y": [1, 0]}))
    T = StagedTree.from_stages(counts.carrier, [[(), (0,), (1,)]])
    fit = T.fit(counts.marginal("y", "x"))
    assert fit.conditional(()) == fit.conditional((1,)) == fp.Dist({0: "1/2", 1: "1/2"})
    assert fit == T.fit(counts) == TreeFit(fit.tree, fit.counts) == pickle.loads(pickle.dumps(fit))
    assert repr(fit) == "<TreeFit of 1 stages (0 unobserved) to 4 counts>"


def visits(empty):
    rows = [
        ("no", empty, "ill", 3),
        ("no", empty, "well", 5),
        ("yes", "drug", "ill", 1),
        ("yes", "drug", "well", 7),
        ("yes", "rest", "ill", 2),
        ("yes", "rest", "well", 2),
    ]
    frame = pd.DataFrame(rows, columns=["seen", "care", "state", "n"])
    return fp.tally(frame, ["seen", "care", "state"], weight="n", missing="keep")


@pytest.mark.parametrize("empty", [None, ""])
def test_an_empty_cell_is_a_step_that_does_not_occur(empty):
    counts = visits(empty)
    T = StagedTree.from_counts(counts, [[("no",), ("yes", "rest")]], prefix="θ")
    assert Counter(map(len, T.paths)) == {2: 2, 3: 4}
    assert (("no", empty), ("yes", "rest")) in T.stages
    assert StagedTree.from_counts(counts, T.stages, prefix="θ") == T
    assert T.cut([("yes",)]).cod.size == 3
    fit = T.fit(counts)
    assert fit.dist["no", empty, "ill"] == mpq(8, 20) * mpq(5, 12)
    frame = fit.to_frame()
    assert frame["count"].tolist() == [3, 5, 1, 7, 2, 2]
    assert list(map(mpq, frame["probability"])) == [mass for _, mass in fit.dist.nonzero()]


@given(st.sets(st.tuples(*[st.sampled_from([None, 0, 1])] * 3), min_size=1))
def test_a_tree_without_shared_stages_fits_any_cells_exactly(cells):
    grid = fp.Grid(dict.fromkeys("xyz", (0, 1, None)))
    counts = fp.Vector({cell: n for n, cell in enumerate(grid, 1) if cell in cells}, on=grid)
    T = StagedTree.from_counts(counts)
    assert T.fit(counts).dist == counts.normalize()
    assert T.dimension == len(cells) - 1
    for path, cell in T.cells.items():
        steps = [{c[n] for c in cells if c[:n] == cell[:n]} != {None} for n in range(3)]
        assert len(path) == sum(steps)
    edges = re.findall(r"(\w+) -> (\w+)", T.to_dot())
    assert {parent for parent, _ in edges} <= {"0", *(child for _, child in edges)}


@pytest.mark.parametrize(
    ("counts", "message"),
    [
        ({("no", None, "ill"): 1}, "Vector"),
        (fp.Vector({"a": 1}), "on the variables 'seen', 'care', 'state'"),
        (fp.Vector({}, on=visits(None).carrier), "no observations"),
        (fp.Vector({("no", None, "ill"): -1}, on=visits(None).carrier), "is -1"),
        (fp.Vector({("no", "drug", "ill"): 2}, on=visits(None).carrier), "count 2, but no path"),
    ],
)
def test_bad_counts(counts, message):
    with pytest.raises(fp.FiberprodError, match=message):
        StagedTree.from_counts(visits(None)).fit(counts)


def drawn(picture, tag):
    return list(ElementTree.fromstring(picture._repr_svg_()).iterfind(f"{{*}}{tag}"))


def test_a_shared_stage_has_one_colour():
    T = tree("ax", "ay", "bx", "by", "cu", "cv", "du", "dv")
    in_dot = re.findall(r'fillcolor="(#\w+)"', T.to_dot())
    assert in_dot == [circle.get("fill") for circle in drawn(T, "circle")][:5]
    root, a, b, c, d = in_dot
    assert "#ffffff" == root != a == b != c == d != root


def test_labels_stay_text():
    labels = ['"]; x -> y [label="', "<b>&amp;</text>", "\\N\\", "漢字"]
    T = StagedTree([(label,) for label in [*labels, "a\n\0\ud800"]])
    expected = [*labels, r"'a\n\x00\ud800'"]
    assert [text.text for text in drawn(T, "text")][:5] == expected
    quoted = re.findall(r'-> \d \[label="([^"]*)"\];', T.to_dot())
    assert [html.unescape(text).replace("\\\\", "\\") for text in quoted] == expected


def test_a_fit_shows_its_estimates():
    counts = visits(None)
    fit = StagedTree.from_counts(counts).fit(counts)
    assert "state = ill (3/8)" in [text.text for text in drawn(fit, "text")]
    assert "a (&#8776;0.0909)" in tree("a", "b").fit(fp.Vector({("a",): 1, ("b",): 10})).to_dot()


def test_a_large_tree_is_folded():
    T = StagedTree.from_stages(fp.Grid(dict.fromkeys("xyz", range(10))))
    ends = [circle for circle in drawn(T, "circle") if circle.get("r") == "3"]
    folded = re.findall(r"… (\d+) path", html.unescape(T.to_svg()))
    assert len(drawn(T, "circle")) <= MAX_DRAWN
    assert len(ends) + sum(map(int, folded)) == 1000
    assert T.to_dot().count("->") == 1110


def test_labels_ignore_the_hash_seed():
    grid = fp.Grid({"x": [frozenset([8, 0]), frozenset()], "y": [0, 1]})
    first, *_ = StagedTree.from_stages(grid, prefix="p").paths
    assert first == ("p(x=frozenset({0, 8}))", "p(y=0 | x=frozenset({0, 8}))")


@pytest.mark.parametrize("depth", [1, 2, 3, 4, 5, 8, 9, 64, 65])
def test_every_edge_counts_at_any_depth(depth):
    """A coin is tossed until it shows heads, at most `depth` times."""
    counts = {("t",) * n + ("h",): n + 1 for n in range(depth)} | {("t",) * depth: 2**63}
    heads, tails = (sum(path.count(x) * n for path, n in counts.items()) for x in "ht")
    h = mpq(heads, heads + tails)
    fit = StagedTree(counts).fit(fp.Vector(counts))
    assert dict(fit.dist) == {x: h ** x.count("h") * (1 - h) ** x.count("t") for x in counts}
