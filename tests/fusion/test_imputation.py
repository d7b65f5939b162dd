"""The matched file."""

import math
from collections import Counter

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fiberprod as fp
from fiberprod.fusion import from_intervals, from_relation, fuse

AREAS = ["city", "town", None]
CARS = fp.Vector([[1, 2], [3, 1], [1, 1]], on=fp.Grid({"area": AREAS, "car": [0, 1]}))
BIKES = fp.Vector(
    {("city", "no"): 2**63, ("town", "yes"): "1/3", (None, "old"): 1},
    on=fp.Grid({"area": AREAS[::-1], "bike": ["yes", "no", "old"]}),
)
FUSED = fuse(CARS, BIKES, margin="first")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("length", [4, 0])
def test_each_row_keeps_its_values_and_draws_from_its_stratum(kind, length):
    columns = {"*": [4, 3, 2, 1], "area": ["town", None, "city", "town"]}
    frame = kind(columns)[:length]
    out = FUSED.impute(frame)
    assert type(out) is type(frame)
    expected = {**columns, "bike": ["yes", "old", "no", "yes"]}
    assert pa.table(out).to_pydict() == {name: x[:length] for name, x in expected.items()}
    assert frame.shape == (length, 2)


def test_an_index_may_repeat():
    frame = pd.DataFrame({"area": pd.Categorical(["town", "city"], ["x", "town", "city"]), 7: 0.1})
    out = FUSED.impute(frame.set_axis([5, 5]))
    assert out[["area", 7]].equals(frame.set_axis([5, 5]))
    assert list(out["bike"]) == ["yes", "no"]


@pytest.mark.parametrize(
    "recode",
    [
        from_intervals(["(0,2]", "(2,4]"], ["(0,1]", "(1,3]", "(3,4]"]),
        from_relation([("(0,2]", "(0,1]"), ("(2,4]", "(1,3]"), ("(2,4]", "(3,4]")]),
    ],
)
def test_draws_follow_the_estimate_given_the_first_surveys_own_level(recode):
    ages, others = ["(0,2]", "(2,4]"], ["(0,1]", "(1,3]", "(3,4]"]
    frame = pd.DataFrame({"age": ages * 3000})
    grid = fp.Grid({"age": others, "y": [0, 1], "z": "uv"})
    second = fp.Vector([3, 0, 0, 1, 1, 1, 0, 2, 0, 0, 0, 4], on=grid)
    fused = fuse(fp.tally(frame, ["age"]), second, margin="first", recode={"age": recode})
    out = fused.impute(frame, seed=0)
    assert list(out.columns) == ["age", "y", "z"]
    assert out.equals(fused.impute(frame, seed=0))
    drawn = Counter(out.itertuples(index=False, name=None))
    for cell, mass in fused.joint.marginal("age_1", "y", "z").items():
        p = float(2 * mass)
        assert abs(drawn[cell] - 3000 * p) <= 4 * math.sqrt(3000 * p * (1 - p))


def test_no_draw_comes_from_a_level_that_cannot_hold_the_row():
    ages, others = ["(0,2]", "(2,4]"], ["(0,1]", "(1,3]", "(3,4]"]
    frame = pd.DataFrame({"age": ages * 100})
    grid = fp.Grid({"age": others, "y": ["young", "middle", "old"]})
    second = fp.Vector([[1, 0, 0], [0, 2, 0], [0, 0, 1]], on=grid)
    fused = fuse(fp.tally(frame, ["age"]), second, recode={"age": from_intervals(ages, others)})
    drawn = fused.impute(frame, seed=0).groupby("age")["y"].apply(lambda y: sorted(set(y)))
    assert list(drawn) == [["middle", "young"], ["middle", "old"]]


def test_surveys_that_share_nothing_or_everything():
    frame = pd.DataFrame({"area": ["city", "town"]})
    sure = fp.Vector([0, 1], on=fp.Grid({"y": "uv"}))
    assert list(fuse(CARS, sure).impute(frame)["y"]) == ["v", "v"]
    assert fuse(CARS, CARS.marginal("area")).impute(frame).equals(frame)


@pytest.mark.parametrize(
    ("frame", "error", "message"),
    [
        (pd.DataFrame({"area": ["city", "town"]}), fp.ZeroMassError, r"Row 1, .* \('town',\)"),
        (pd.DataFrame({"area": ["city", "City"]}), fp.UnknownLabelError, "Row 1, .* in case"),
        (pd.DataFrame({"area": ["city"], "bike": 0}), fp.InputValueError, "already has 'bike'"),
        (pd.DataFrame({"car": [0]}), fp.UnknownLabelError, "no column 'area'"),
        (pl.LazyFrame({"area": ["city"]}), fp.InputTypeError, "collect"),
    ],
)
def test_rows_that_cannot_be_filled_in(frame, error, message):
    fused = fuse(CARS, BIKES.where({"area": "city"}), margin="first", drop=True)
    with pytest.raises(error, match=message):
        fused.impute(frame)
