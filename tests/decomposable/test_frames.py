"""A fit straight from a dataframe is the fit to its tally."""

import pickle
from itertools import pairwise
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel

MODEL = DecomposableModel([["a", "*"], ["*", "c"], ["c", "d"]])
ENGINES = {
    "pandas": lambda frame: frame,
    "objects": lambda frame: frame.astype({"a": object, "c": object}),
    "polars": pl.from_pandas,
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "pyarrow": pa.Table.from_pandas,
    "chunks": lambda frame: pa.concat_tables(
        pa.Table.from_pandas(rows.astype({"c": "category"})) for rows in (frame[:2], frame[2:])
    ),
}


def records(has_gaps=False):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "a": pd.Categorical.from_codes(rng.integers(-has_gaps, 3, 300), list("zyxw"), True),
            "*": rng.integers(2, size=300).astype(bool),
            "c": rng.choice(["p", "q", None if has_gaps else "r"], 300),
            "d": rng.integers(260, size=300) + 2**53,
            "w": rng.integers(30, size=300) / 10,
        }
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "w"},
        {"levels": {"a": ["x", "z", "y"], "c": list("srqp")}},
        {"missing": "keep"},
        {"missing": "drop", "weight": "w"},
    ],
)
def test_a_frame_is_fitted_as_its_tally_is(engine, options):
    frame = ENGINES[engine](records("missing" in options))
    fit, counts = MODEL.fit(frame, **options), fp.tally(frame, MODEL.variables, **options)
    for name in MODEL.variables:
        assert list(fit.dist.carrier.levels(name)) == list(counts.carrier.levels(name))
    assert (fit.dist, fit.deviance) == (MODEL.fit(counts).dist, MODEL.fit(counts).deviance)
    assert pickle.loads(pickle.dumps(fit)) == MODEL.fit(counts)


def test_a_fit_does_not_follow_later_changes_to_its_frame():
    frame = records()
    fit, counts = MODEL.fit(frame), fp.tally(frame, MODEL.variables)
    frame.loc[:, "a"] = "x"
    assert fit.counts == counts


@pytest.mark.parametrize("weight", [None, "w"])
def test_pearson_over_many_batches(weight):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.integers(3, size=(9000, 9)), columns=list("abcdefghi"))
    frame["w"] = rng.integers(1, 10**6, len(frame)) / 7
    fit = DecomposableModel(pairwise("abcdefghi")).fit(frame, weight)
    expected = fit.expected
    squares = sum(n**2 / expected[cell] for cell, n in fit.counts.nonzero())
    assert fit.pearson == squares - fit.counts.total


@pytest.mark.parametrize(("scale", "shown"), [(10**15, "2201000000000000000"), (1 / 3, "733.667")])
def test_a_summary_needs_no_exact_likelihood(scale, shown):
    people = pd.read_csv(Path(__file__).parents[2] / "docs/data/titanic.csv")
    model = DecomposableModel([["Class", "Survived", "Sex"], ["Class", "Survived", "Age"]])
    fit = model.fit(people.assign(count=people["count"] * scale), "count")
    assert f"observations    {shown}\n" in str(fit)
    assert float(fit.pearson) == pytest.approx(float(model.fit(people, "count").pearson) * scale)
    with pytest.raises(fp.FiberprodError, match="use `deviance`"):
        _ = fit.likelihood_ratio


def test_more_cells_than_a_word_can_number():
    frame = pd.DataFrame({f"x{n}": [0, 1, 1] for n in range(70)})
    fit = DecomposableModel([name] for name in frame).fit(frame)
    assert dict(fit.counts.nonzero()) == {(0,) * 70: 1, (1,) * 70: 2}


def test_a_database_counts_its_own_rows():
    relation = duckdb.connect().sql("SELECT range % 3 AS a FROM range(7)")
    assert DecomposableModel([["a"]]).fit(relation).expected[0,] == 3


@pytest.mark.parametrize(
    ("frame", "options", "error", "message"),
    [
        (records(True), {}, fp.InputValueError, "missing"),
        (records().drop(columns="c"), {}, fp.UnknownLabelError, "no column 'c'"),
        (records(), {"levels": {"e": [1]}}, fp.UnknownLabelError, "no column 'e'"),
        (records(), {"levels": {"c": ["p"]}}, fp.UnknownLabelError, "holds"),
        (records().assign(c=[[1]] * 300), {}, fp.InputTypeError, "containers"),
        (pl.from_pandas(records()).with_columns(c=[1]), {}, fp.InputTypeError, "containers"),
        (records(), {"missing": "skip"}, fp.InputValueError, "drop"),
        (records().head(0), {}, fp.ZeroMassError, "no observations"),
    ],
)
def test_a_bad_frame_is_refused(frame, options, error, message):
    with pytest.raises(error, match=message):
        MODEL.fit(frame, **options)
