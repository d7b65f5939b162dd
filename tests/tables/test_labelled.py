"""Tables that are labelled by their axes, in and out."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp

PEOPLE = pd.DataFrame(
    {
        "size": pd.Categorical(list("slssl"), list("sml")),
        "year": [2021, 2020, 2020, 2021, 2021],
        "pet": ["dog", "cat", "dog", "dog", "cat"],
        "weight": [0.1, 0.7, 0.2, 0.4, 1.1],
    }
)
LEVELS = [["z", "a", ""], [2, 1], [None, 2**63], [(0, 1), 2.5], [dt.date(2020, 1, 2)], [True]]
ENTRIES = st.sampled_from([0, 0, 1, -2, "1/3", 2**53 + 1, 2**63 - 1])


@st.composite
def vectors(draw):
    grid = fp.Grid({name: draw(st.sampled_from(LEVELS)) for name in "abc"})
    return fp.Vector([draw(ENTRIES) for _ in grid], on=grid)


def series(entries):
    return pd.Series(entries).rename_axis("x")


def order(vector):
    return [list(vector.carrier.levels(name)) for name in vector.carrier.variables]


@settings(max_examples=30)
@given(vectors(), st.sampled_from(["a bc", "cb a", "c a"]), st.booleans())
def test_a_crosstab_holds_the_sums_and_is_read_back(v, sides, totals):
    rows, columns = map(tuple, sides.split())
    frame = v.crosstab(rows, columns, totals).to_frame()
    margin = v.marginal(*rows, *columns)
    body = np.array(list(margin.values())).reshape(len(frame) - totals, -1)
    if totals:
        body = np.column_stack([body, body.sum(axis=1)])
        body = np.vstack([body, body.sum(axis=0)])
    assert frame.to_numpy().tolist() == body.tolist()
    assert fp.from_table(frame) == margin


def test_every_form_of_a_table_gives_the_tally():
    names = ["size", "year", "pet"]
    size, year, pet = (PEOPLE[name] for name in names)
    counts = fp.tally(PEOPLE, names)
    for table in [
        PEOPLE.value_counts(names),
        PEOPLE.groupby(names, observed=True).size().astype("Int64"),
        pd.crosstab([size, year], pet),
        pd.crosstab(size, [year, pet], margins=True, margins_name="TOTAL", dropna=False),
        counts.to_xarray(),
        counts.to_xarray().stack(both=["year", "pet"]),
    ]:
        assert dict(fp.from_table(table).nonzero()) == dict(counts.nonzero())
    assert order(fp.from_table(PEOPLE.value_counts(names))) == order(counts)
    assert order(fp.from_table(counts.to_xarray())) == order(counts)
    assert order(fp.from_table(counts.crosstab("size", "pet").to_frame()))[0] == list("sml")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_float_totals_need_only_add_up_to_rounding(dtype):
    table = pd.DataFrame({"u": [0.1, 0.2], "v": [0.7, 0.1]}, dtype=dtype)
    table["Sum"] = table.sum(axis=1)
    table = table.rename_axis(index="x", columns="y")
    assert fp.from_table(table).total == mpq(11, 10)
    with pytest.raises(fp.InputValueError, match=r"total at \{'x': 0, 'y': 'Sum'\}"):
        fp.from_table(table.assign(Sum=table["Sum"] + dtype(0.001)))


def test_columns_of_different_types_lose_no_digit():
    table = pd.DataFrame({"u": [2**53 + 1], "v": np.float32([0.1]), "w": ["1/3"]})
    found = fp.from_table(table.rename_axis(index="x", columns="y"))
    assert list(found.values()) == [2**53 + 1, mpq(1, 10), mpq(1, 3)]


def test_subtotals_are_checked():
    cells = {("a", "u"): 1, ("a", "v"): 2, ("a", "Total"): 3, ("b", "u"): 4, ("All", ""): 7}
    table = pd.Series(cells).rename_axis(["x", "y"])
    assert fp.from_table(table).total == 7
    with pytest.raises(fp.InputValueError, match="is 4, but its cells add up to 3"):
        fp.from_table(table.replace(3, 4))


def test_a_level_called_all_is_kept_if_it_is_listed():
    answers = {"x": ["None", "Some", "All"]}
    table = series({"All": 5, "Some": 2, "None": 1})
    with pytest.raises(fp.InputValueError, match="`levels`"):
        fp.from_table(table)
    found = fp.from_table(table, levels=answers)
    assert list(found.values()) == [1, 2, 5]
    both = found * fp.Vector([1, 2], on=fp.Grid({"y": "uv"}))
    assert fp.from_table(both.crosstab("x", "y", totals=True).to_frame(), answers) == both


def test_a_missing_label_is_the_level_none():
    table = pd.Series(["a", None, None], name="x").value_counts(dropna=False)
    assert dict(fp.from_table(table)) == {("a",): 1, (None,): 2}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.Series([1, 2]), "rename_axis"),
        (PEOPLE, "`tally`"),
        ([1, 2], "not list"),
        (xr.DataArray([1, 2], dims="x"), "'x' has no labels"),
        (series({"a": 1, "b": np.nan}), r"\{'x': 'b'\} is missing"),
        (series({"a": 1, "b": np.inf}), "inf"),
        (series({"a": "many"}), "'many'"),
        (series({"Town": 1, "town ": 2}), "differ only in"),
        (series({"F": 1, "M": 2, "Both sexes": 3}), "look like totals"),
        (series({"All": 3}), "add up to 0"),
        (pd.Series([1, 2], pd.Index(["a", "a"], name="x")), r"\{'x': 'a'\} twice"),
    ],
)
def test_what_is_no_clean_table_is_refused(table, message):
    with pytest.raises(fp.FiberprodError, match=message):
        fp.from_table(table)


def test_other_readers_name_from_table():
    counts = PEOPLE.value_counts(["year", "pet"])
    for table in counts, counts.unstack(), counts.to_xarray():
        with pytest.raises(fp.FiberprodError, match="from_table"):
            fp.Vector(table)
        with pytest.raises(fp.FiberprodError, match="from_table"):
            fp.tally(table, ["year", "pet"])


def test_a_crosstab_is_a_value(tmp_path):
    table = fp.tally(PEOPLE, ["pet", "year"]).crosstab("pet", ["year"], totals=True)
    fp.save(table, tmp_path / "table.json")
    assert len({table, pickle.loads(pickle.dumps(table)), fp.load(tmp_path / "table.json")}) == 1


def test_a_crosstab_is_shown_at_a_bounded_size_and_as_text():
    grid = fp.Grid({"<b>": ["<i>", *range(999)], "y": range(1000)})
    table = fp.Vector({("<i>", 0): "1/30000", (998, 999): 5}, on=grid).crosstab("<b>", "y", True)
    for text in str(table), table._repr_html_():
        assert "60 of 1,000 rows and 20 of 1,000 columns" in text
        assert "5.00003" in text
    assert not any(tag in table._repr_html_() for tag in ("<b>", "<i>"))


def test_bins_and_dates_are_shown_as_people_write_them():
    grid = fp.Grid({"age": [pd.Interval(0, 18)], "day": [dt.date(2020, 1, 2)]})
    shown = str(fp.Vector([7], on=grid).crosstab("age", "day"))
    assert shown.split() == ["day", "2020-01-02", "age", "(0,", "18]", "7"]


def test_a_crosstab_refuses_bad_sides_and_huge_tables():
    v = fp.Dist.uniform(fp.Grid({"x": range(10**4), "y": range(10**4)}))
    for rows, message in ("y", "twice"), ("z", "no variable"), ((), "`rows`"), ("x", "100,000,000"):
        with pytest.raises(fp.FiberprodError, match=message):
            v.crosstab(rows, "y")
