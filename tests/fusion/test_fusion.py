"""Survey fusion, against its formulas worked cell by cell."""

import pickle
from itertools import product

import attrs
import numpy as np
import pandas as pd
import pytest
from gmpy2 import mpq
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.fusion import Dropped, Fusion, from_intervals, from_relation, fuse


def table(counts, **levels):
    return fp.Vector(counts, on=fp.Grid(levels))


A = table([3, 1, 1, 1], x="uv", y=[0, 1])
B = table([1, 1, 3, 1], z=[0, 1], x="vu")
COUNTS = st.lists(st.sampled_from([0, 1, 2, 5, 2**63]), min_size=6, max_size=6)


@settings(max_examples=40)
@given(COUNTS, COUNTS, st.sampled_from(["first", "second", "pooled", "totals"]))
def test_agrees_with_the_formulas(first, second, margin):
    a, b = table(first, x="uvw", y=[0, 1]), table(second, z=[0, 1], x="wuv")
    a_x, b_x = ({x: survey.marginal("x")[x,] for x in "uvw"} for survey in (a, b))
    common = [x for x in "uvw" if a_x[x] and b_x[x]]
    assume(common)
    totals = {"u": 1, "v": 2, "w": 4}
    pooled = {x: a_x[x] + b_x[x] for x in "uvw"}
    h = {"first": a_x, "second": b_x, "pooled": pooled, "totals": totals}[margin]
    h = {x: mpq(h[x]) / sum(h[k] for k in common) for x in common}
    fused = fuse(a, b, table([4, 2, 1], x="wvu") if margin == "totals" else margin, drop=True)
    summary = fused.summary()
    for y, z in product([0, 1], repeat=2):
        terms = [(h[x], a[x, y] / a_x[x], b[z, x] / b_x[x]) for x in common]
        low = sum(m * max(0, f + g - 1) for m, f, g in terms)
        high = sum(m * min(f, g) for m, f, g in terms)
        assert summary.estimate[y, z] == sum(m * f * g for m, f, g in terms)
        assert (summary.low[y, z], summary.high[y, z]) == (low, high)
        assert fused.bounds({"y": y, "z": z}) == (low, high)
        assert fused.bounds({(x, y, z) for x in "uvw"}) == (low, high)
    for x in "uvw":
        assert fused.dropped.first[x,] == (x not in common) * a_x[x] / a.total
        assert fused.dropped.second[x,] == (x not in common) * b_x[x] / b.total


@pytest.mark.parametrize("names", [("z", "x", "y"), ("y",), ("x",), ("z", "x")])
def test_a_summary_of_any_variables(names):
    fused = fuse(A, B, "pooled")
    summary = fused.summary(*names)
    for cell in summary.estimate:
        event = dict(zip(names, cell, strict=True))
        assert fused.bounds(event) == (summary.low[cell], summary.high[cell])


def test_unequal_margins_show_the_gap_and_the_choices():
    with pytest.raises(fp.InconsistentError, match=r"66.67% against 33.33%.*pooled") as caught:
        fuse(A, B)
    assert caught.value.differences["u",] == (mpq(2, 3), mpq(1, 3))
    assert fuse(A, table([20, 10], x="uv")).joint == A.normalize()


@pytest.mark.parametrize("margin", [None, "first", "second", "pooled"])
def test_a_level_of_one_survey_is_named_with_its_mass(margin):
    b = table([4, 2, 2], x="uvw")
    with pytest.raises(fp.ZeroMassError, match=r"(?s)25% of the second.*x='w' 25%.*drop=True"):
        fuse(A, b, margin)
    fused = fuse(A, b, margin, drop=True)
    assert dict(fused.dropped.second.nonzero()) == {("w",): mpq(1, 4)}
    assert "dropped 25% of the second" in repr(fused)
    merged = fuse(A, b, "first", recode={"x": ({"u": 0, "v": 1}, {"u": 0, "v": 1, "w": 1})})
    assert "dropped nothing" in repr(merged)


def test_a_stratum_of_one_survey_is_named_with_its_mass():
    a, b = table([1, 1, 1, 1], x="uv", y="pq"), table([1, 0, 1, 1], x="uv", y="pq")
    with pytest.raises(fp.ZeroMassError, match=r"\('u', 'q'\) 25%") as caught:
        fuse(a, b, "pooled")
    assert "Whole levels" not in str(caught.value)


def test_totals_are_matched_like_a_survey():
    with pytest.raises(fp.ZeroMassError, match="50% of the totals"):
        fuse(A, B, table([1, 1, 2], x="uvw"))
    with pytest.raises(fp.ZeroMassError, match=r"33\.33% of the first"):
        fuse(A, B, table([1], x="u"))
    assert fuse(A, B, table([1, 1, 2], x="uvw"), drop=True).dropped.totals["w",] == mpq(1, 2)


def test_recoding_keeps_both_codings():
    a = table([1, 3, 4], age=["(0,1]", "(1,2]", "(2,5]"])
    b = table([2, 1, 1], age=["(0,2]", "(2,3]", "(3,5]"])
    codings = from_intervals(a.carrier.levels("age"), b.carrier.levels("age"))
    fused = fuse(a, b, recode={"age": codings})
    assert dict(fused.joint.marginal("age_1", "age_2").nonzero()) == {
        ("(0,1]", "(0,2]"): mpq(1, 8),
        ("(1,2]", "(0,2]"): mpq(3, 8),
        ("(2,5]", "(2,3]"): mpq(1, 4),
        ("(2,5]", "(3,5]"): mpq(1, 4),
    }
    assert fused.summary().estimate.carrier.variables == ()


def test_a_result_is_a_value():
    fused = fuse(A, B, "pooled")
    for value in fused, fused.summary():
        rebuilt = type(value)(**attrs.asdict(value, recurse=False))
        assert {value} == {rebuilt} == {pickle.loads(pickle.dumps(value))}
    with pytest.raises(fp.InconsistentError):
        Fusion(A.normalize(), B.normalize(), fused.dropped)


def test_tables_for_people():
    fused = fuse(table([1, 1], **{"<y>": ["<b>", "c"]}), table(np.ones(99, int), z=range(99)))
    assert "198 nonzero cells, 60 shown" in str(fused)
    assert "&lt;b&gt;" in fused._repr_html_()
    assert "<y>" not in fused._repr_html_()
    assert len(repr(fused.summary())) < 200
    frame = fused.summary().to_frame("polars", floats=True)
    assert frame.row(0) == ("<b>", 0, 1 / 198, 0, 1 / 99)


SAME = {"u": "u", "v": "v"}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"a": pd.DataFrame()}, fp.InputTypeError, "first survey must be of type Vector"),
        ({"b": table([1, -1], x="uv")}, fp.InputValueError, "at least 0"),
        ({"b": table([0, 0], x="uv")}, fp.ZeroMassError, "second survey must have a positive"),
        ({"b": table([1, 1], x="UV"), "drop": True}, fp.ZeroMassError, "fewer variables[.]"),
        ({"margin": "both"}, fp.InputValueError, "pooled"),
        ({"margin": A}, fp.CarrierError, "totals"),
        ({"drop": "no"}, fp.InputTypeError, "drop"),
        ({"recode": {"y": (SAME, SAME)}}, fp.UnknownLabelError, "not shared"),
        ({"recode": {"x": SAME}}, fp.InputTypeError, "two dicts"),
        ({"recode": {"x": (SAME, {"u": "u"})}}, fp.UnknownLabelError, "second survey lacks 'v'"),
        (
            {"b": table([1], x="u", x_1="a"), "recode": {"x": (SAME, SAME)}},
            fp.InputValueError,
            "x_1",
        ),
        ({"b": -B}, fp.InputValueError, "^The second survey: .* at least 0"),
        ({"a": fp.Vector({"x": 1})}, fp.InputTypeError, "^The first survey must have named"),
        ({"margin": fp.Vector({"x": 1})}, fp.InputTypeError, "^The totals "),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        fuse(**{"a": A, "b": B, "margin": "pooled", **arguments})


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), max_size=7))
def test_a_relation_gives_its_pushout(pairs):
    p, q = from_relation(pairs)
    assert all(p(i) == q(j) for i, j in pairs)
    # A two-colouring that respects the relation is a union of classes, and each union is one.
    colourings = (dict(zip(p.dom, bits, strict=True)) for bits in product("ab", repeat=p.dom.size))
    respectful = sum(
        all(colour[i] == colour[k] for (i, j), (k, l) in product(pairs, repeat=2) if j == l)
        for colour in colourings
    )
    assert respectful == 2**p.cod.size


@settings(max_examples=30)
@given(st.sets(st.integers(1, 11)), st.sets(st.integers(1, 11)))
def test_intervals_keep_the_common_breaks(first, second):
    def bands(breaks):
        return pd.IntervalIndex.from_breaks([x / 10 for x in (0, *sorted(breaks), 12)])

    p, q = from_intervals(bands(first), [str(band) for band in bands(second)][::-1])
    assert list(p.cod) == [str(band) for band in bands(first & second)]
    for i, j in product(bands(first), bands(second)):
        assert not i.overlaps(j) or p(i) == q(str(j))


def test_intervals_with_gaps_infinite_ends_and_missing_values():
    p, q = from_intervals(["[0,4]", "[5,9]", "[10,Inf)", None], ["[0, 9]", "[10, inf]", "(-9,-1)"])
    assert list(p.cod) == ["(-9, -1)", "[0, 9]", "[10, Infinity)", None]
    assert (p("[5,9]"), p(None), q("[10, inf]")) == ("[0, 9]", None, "[10, Infinity)")


@pytest.mark.parametrize(
    ("first", "message"),
    [
        (["(1,5]"], r"\(1, 5\] in the first coding but \(0, 5\]"),
        (["[0,5)"], "in the first coding"),
        (["(0,3]", "[3,5]"], "within one coding"),
        (["0 or 5"], "not an interval"),
        (["(a,5]"], "must be numbers"),
        (["(nan,5]"], "must be numbers"),
        (["(5,5]"], "empty"),
        ([pd.Interval(pd.Timestamp(0), pd.Timestamp(1))], "do not compare"),
    ],
)
def test_intervals_that_do_not_match(first, message):
    with pytest.raises(fp.FiberprodError, match=message):
        from_intervals(first, ["(0,5]"])


def test_a_relation_is_pairs_or_a_dict():
    assert from_relation({"a": 1, "b": 1}) == from_relation([("a", 1), ("b", 1)])
    with pytest.raises(fp.InputTypeError, match="tuples"):
        from_relation(["ab"])


def test_a_wide_fusion_is_shown_without_its_summary():
    a, b = (fp.Vector([1] * 10**4, on=fp.Grid(dict.fromkeys(x, range(100)))) for x in ("ab", "cd"))
    fused = fuse(a, b)
    assert "Name a few variables" in str(fused)
    assert "Name a few variables" in fused._repr_html_()
    assert fused.summary("a", "c").high[0, 0] == mpq(1, 100)


def test_a_huge_sparse_grid_is_never_listed():
    shared = [f"s{n}" for n in range(20)]

    def survey(own, counts):
        grid = fp.Grid(dict.fromkeys([*shared, own], range(50)))
        return fp.Vector({(*[k] * 20, x): n for (k, x), n in counts.items()}, on=grid)

    a = survey("x", {(0, 0): 1, (0, 1): 3, (2, 0): 4, (9, 0): 2})
    b = survey("y", {(0, 0): 1, (0, 1): 1, (2, 1): 6})
    halves = {level: level // 2 for level in range(50)}
    for recode in None, {"s0": (halves, halves)}:
        fused = fuse(a, b, margin="first", recode=recode, drop=True)
        summary = fused.summary("x", "y")
        assert fused.dropped.first.total == mpq(1, 5)
        assert summary.estimate[1, 1] == mpq(3, 16)
        assert (summary.low[1, 1], summary.high[1, 1]) == (mpq(1, 8), mpq(1, 4))
        assert fused.bounds({"x": 1, "y": 1}) == (mpq(1, 8), mpq(1, 4))


def test_a_saved_fusion_may_have_variables_that_look_alike():
    first, second = (fp.Dist(["1/4", "3/4"], on=fp.Grid({x: [0, 1]})) for x in ("age", "Age"))
    nothing = fp.Vector([0], on=fp.Grid({}))
    fused = Fusion(first, second, Dropped(nothing, nothing))
    assert fused.summary().low[1, 1] == fused.bounds({"age": 1, "Age": 1}).low == mpq(1, 2)
    assert "Age" in str(fused)
