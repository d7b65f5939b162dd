"""Vectors and samples as dataframes, and back again through `tally`."""

import datetime as dt
import sys
from decimal import Decimal
from zoneinfo import ZoneInfo

import pandas as pd
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.frames import tidy as frames

GRID = fp.Grid({"x": ["lo", "hi", None], "n": [2**53 + 1, None], "day": [dt.date(2020, 1, 1)]})
backends = pytest.mark.parametrize("backend", frames.BACKENDS)


@backends
@pytest.mark.parametrize("entry", [2**63 - 1, 2**63, mpq(1, 3), mpq(1, 10**5000)], ids=range(4))
def test_a_vector_survives_a_round_trip(backend, entry):
    vector = fp.Vector([entry, 0, 1, 2, 0, 5], on=GRID)
    frame = vector.to_frame(backend)
    assert len(frame) == 6
    assert fp.tally(frame, GRID.variables, "value", missing="keep") == vector


@backends
def test_a_sample_survives_a_round_trip(backend):
    sample = fp.Dist.uniform(GRID).sample(50, seed=1)
    assert fp.tally(sample.to_frame(backend), GRID.variables, missing="keep") == sample.counts()
    assert len(sample[:0].to_frame(backend)) == 0


@pytest.mark.parametrize("backend", ["pandas", "polars"])
def test_text_keeps_its_order_and_unseen_levels(backend):
    vector = fp.Vector([0, 2, 0], on=fp.Grid({"x": ["lo", "mid", "hi"]}))
    frame = vector.to_frame(backend, zeros=False)
    assert len(frame) == 1
    assert list(fp.tally(frame, ["x"], "value").items()) == list(vector.items())


def test_floats_only_on_request():
    f = fp.Dist({"a": "1/3", "b": "2/3"})
    assert f.to_frame().to_dict("list") == {"label": ["a", "b"], "value": [mpq(1, 3), mpq(2, 3)]}
    assert f.to_frame("polars")["value"].to_list() == ["1/3", "2/3"]
    assert f.to_frame(floats=True)["value"].tolist() == [1 / 3, 2 / 3]
    assert fp.Vector({"a": 3}).to_frame()["value"].dtype == "int64"


def test_a_pullback_has_a_column_for_each_side():
    p, q = fp.Surjection({"a": 1, "b": 2}), fp.Surjection({0: 2, 1: 1})
    frame = fp.Dist.uniform(fp.Pullback(p, q)).to_frame()
    assert frame.to_dict("list") == {
        "label_1": ["a", "b"],
        "label_2": [1, 0],
        "value": [mpq(1, 2)] * 2,
    }


def test_a_variable_named_value_is_not_overwritten():
    frame = fp.Vector([7], on=fp.Grid({"value": [1]})).to_frame()
    assert frame.to_dict("list") == {"value": [1], "value_": [7]}


@backends
def test_odd_variable_names(backend):
    vector = fp.Vector([7], on=fp.Grid({"*": "a", "^a$": [1], "": [True]}))
    assert fp.tally(vector.to_frame(backend), vector.carrier.variables, "value") == vector


def test_nonzero_cells_of_a_huge_grid():
    vector = fp.Vector({(1,) * 80: 3}, on=fp.Grid({f"v{n}": [0, 1] for n in range(80)}))
    assert vector.to_frame(zeros=False).to_numpy().tolist() == [[1] * 80 + [3]]
    with pytest.raises(fp.TooLargeError):
        vector.to_frame()


def test_symbolic_entries():
    (t,) = fp.parameters("t")
    vector = fp.Vector({"a": t, "b": 1 - t})
    assert vector.to_frame()["value"].sum() == 1
    assert vector.to_frame("pyarrow")["value"][0].as_py() == "t"


@pytest.mark.parametrize(
    "entries", [["2/3", "1/30", "3/10"], [2**62 + 1, 0, 2**62], [10**30, 1, 2]]
)
def test_pandas_sums_and_sorts_entries_exactly(entries):
    vector = fp.Vector(entries, on=fp.Grid({"x": "abc"}))
    frame = vector.to_frame()
    assert frame["value"].sum() == vector.total
    assert list(frame.sort_values("value")["x"]) == ["b", "c", "a"]


NEW_YORK = ZoneInfo("America/New_York")


@pytest.mark.parametrize(
    "labels",
    [
        [Decimal("1E+60"), Decimal("1E-60")],
        [Decimal("Infinity"), Decimal(1)],
        [dt.time(12, tzinfo=dt.timezone(dt.timedelta(hours=h))) for h in (1, 5)],
        [dt.datetime(2020, 1, 1), dt.datetime(2020, 1, 1, tzinfo=dt.UTC)],
        [dt.datetime(2023, 3, 12, hour, 30, tzinfo=NEW_YORK) for hour in (2, 3)],
        [dt.timedelta.max],
        ["\ud800"],
    ],
    ids=[
        "digits",
        "infinity",
        "zoned times",
        "naive and zoned",
        "skipped hour",
        "long",
        "surrogate",
    ],
)
def test_labels_that_an_engine_would_change(labels):
    vector = fp.Vector([1] * len(labels), on=fp.Grid({"x": labels}))
    assert repr(vector.to_frame()["x"].tolist()) == repr(labels)
    for backend in "polars", "pyarrow":
        with pytest.raises(fp.InputTypeError, match="levels of 'x'"):
            vector.to_frame(backend)


@backends
def test_the_repeated_hour_survives_a_round_trip(backend):
    hours = pd.DataFrame({"h": pd.date_range("2023-11-05", periods=4, freq="h", tz=NEW_YORK)})
    counts = fp.tally(hours.assign(n=[1, 2, 3, 4]), ["h"], "n")
    assert fp.tally(counts.to_frame(backend), ["h"], "value") == counts


@pytest.mark.parametrize("labels", [[1, "1"], [1, 2.5], [(0, 1)], [2**70], [pd.Interval(0, 1)]])
def test_labels_are_never_coerced(labels):
    vector = fp.Vector(dict.fromkeys(labels, 1))
    assert repr(vector.to_frame()["label"].tolist()) == repr(labels)
    with pytest.raises(fp.InputTypeError, match="pandas"):
        vector.to_frame("polars")


def test_refusals(monkeypatch):
    vector = fp.Vector({"a": 1})
    with pytest.raises(fp.InputValueError, match="one of"):
        vector.to_frame("duckdb")
    with pytest.raises(fp.InputTypeError, match="floats"):
        vector.to_frame(floats="no")
    with pytest.raises(fp.InputValueError, match="needs a column"):
        fp.Dist([1], on=fp.Grid({})).sample(2).to_frame()
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(fp.InputValueError, match="pip install pandas"):
        vector.to_frame()
