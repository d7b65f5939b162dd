"""Totals, points between thousands and second spellings are never counted as data in silence."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel
from fiberprod.frames import engines
from tests.tables.conftest import ENGINES


@pytest.mark.parametrize("coded", [False, True])
@pytest.mark.parametrize("name", ["Total", "ALL"])
def test_totals_in_a_variable_or_in_a_column_that_is_summed_over(frame, name, coded):
    sex = pa.array(["f", "m", name] * 2)
    counts = {"area": list("aaabbb"), "n": [40, 60, 101, 5, 5, 10], "note": [None, "x"] * 3}
    data = frame({"sex": sex.dictionary_encode() if coded else sex, **counts})
    for names in ["sex", "area"], ["area"], []:
        with pytest.raises(fp.InputValueError, match=f"'sex' is '{name}'.* 111, .* 110"):
            fp.tally(data, names, "n")
    for names in ["sex"], ["area"]:
        assert fp.tally(data, names, "n", levels={"sex": ["f", "m", name]}).total == 221


def test_totals_in_a_long_polars_frame(monkeypatch):
    monkeypatch.setattr(engines, "_SAMPLE", 6)
    columns = {"x": [0] * 30, "*": ["f", "m", "Total"] * 10, "n": [1, 2, 3] * 10}
    with pytest.raises(fp.InputValueError, match=r"'\*' is 'Total'"):
        fp.tally(ENGINES["polars"](pa.table(columns)), ["x"], "n")


@pytest.mark.parametrize(
    ("levels", "counts"),
    [
        (["red", "pink", "white"], [25, 50, 25]),
        (["None", "Some", "All"], [10, 30, 12]),
        (["Total", "Total", "Total"], [1, 2, 3]),
    ],
)
def test_what_is_no_total(frame, levels, counts):
    data = frame({"x": levels, "y": [0, 1, 1], "n": counts})
    assert fp.tally(data, ["x"], "n").total == fp.tally(data, ["y"], "n").total == sum(counts)


def test_a_frequent_answer_in_another_column_is_no_total(frame):
    data = frame({"x": [0, 1, 1], "doses": ["All", "All", None], "n": [5, 6, 2]})
    assert fp.tally(data, ["x"], "n").to_numpy().tolist() == [5, 8]


@pytest.mark.parametrize("engine", ["pyarrow", "pandas-arrow", "dask"])
def test_other_columns_of_any_type_are_no_obstacle(engine):
    others = {
        "view": pa.array(["a", "b"], pa.string_view()),
        "bytes": pa.array([b"\xff", b"a"]).dictionary_encode(),
        "codes": pa.array([1, 2]).dictionary_encode(),
        "lists": [["a"], []],
    }
    assert fp.tally(ENGINES[engine](pa.table({"n": [1, 2], **others})), [], "n").total == 3


def test_totals_without_weights_are_one_closing_row():
    with pytest.raises(fp.InputValueError, match="look like totals"):
        DecomposableModel([["x"]]).fit(pd.DataFrame({"x": ["f", "m", "f", "Grand total "]}))
    assert fp.tally(pd.DataFrame({"x": ["Partial", "Total", "Total", "All"]}), ["x"]).total == 4


def test_points_between_thousands(frame):
    data = frame(
        {
            "beside": ["1.500", "980"],
            "millions": ["1.234.567", "2.000"],
            "small": ["1.500", "0.980"],
            "short": ["1.500", "1.5"],
        }
    )
    for name in "beside", "millions":
        with pytest.raises(fp.InputValueError, match=f"'{name}'.*thousands"):
            fp.tally(data, [], name)
    assert [fp.tally(data, [], name).total for name in ("small", "short")] == [mpq("2.48"), 3]


@pytest.mark.parametrize("coded", [False, True])
def test_levels_that_look_alike(frame, coded):
    towns = pa.array(["New Town", "NEW\xa0TOWN", "New Town"])
    data = frame({"x": towns.dictionary_encode() if coded else towns, "y": ["Aa", "aa", "AA"]})
    with pytest.raises(fp.InputValueError, match=r"column 'x'.*only in case.*`levels`"):
        fp.tally(data, ["x"])
    with pytest.raises(fp.UnknownLabelError, match=r"Note that 'NEW\\xa0TOWN' and 'New Town'"):
        fp.tally(data, ["x"], levels={"x": ["New Town"]})
    with pytest.raises(fp.UnknownLabelError, match="Note that 'y ' and 'y'"):
        fp.tally(data, ["y "])
    assert fp.tally(data, ["x"], levels={"x": towns.to_pylist()[:2]})["New Town",] == 2
    assert fp.tally(data, ["y"]).carrier.size == 3


def test_an_unused_category_splits_no_count():
    data = pd.DataFrame({"x": pd.Categorical(["Oslo"], ["Oslo", "oslo"])})
    assert fp.tally(data, ["x"]).to_numpy().tolist() == [1, 0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('"sex";"n"\n"F";1\n', "with ';' between"),
        ("sex\tn\nF\t1\n", r"with '\\t' between"),
        ("Census\nsex,n\nF,1\n", "above the header"),
        ("Census,\nsex,n\nF,1\n", "above the header"),
    ],
)
def test_a_misread_header_is_explained(text, cause):
    with pytest.raises(fp.UnknownLabelError, match=cause):
        fp.tally(pl.scan_csv(text.encode(), infer_schema=False), ["sex"], weight="n")
