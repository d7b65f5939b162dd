"""One tally on every engine, against a count of the rows in Python."""

import datetime as dt
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.frames import engines
from tests.tables.conftest import ENGINES


def cells(vector):
    return dict(vector.nonzero())


def levels(vector, name="x"):
    return list(vector.carrier.levels(name))


ROWS = st.lists(
    st.tuples(
        st.sampled_from(["a", "b", "", None]),
        st.sampled_from([2**53, 2**53 + 1, -1, None]),
        st.sampled_from([0, 1, 7, 2**53 + 1, 2**63 - 1]),
    ),
    max_size=12,
)


@pytest.mark.parametrize("engine", ["pandas", "pyarrow", "polars", "duckdb"])
@settings(max_examples=15)
@given(rows=ROWS, missing=st.sampled_from(["drop", "keep"]))
def test_agrees_with_a_count_of_rows(engine, rows, missing):
    schema = pa.schema({"x": pa.string(), "y": pa.int64(), "w": pa.int64()})
    table = pa.Table.from_pylist([dict(zip("xyw", row, strict=True)) for row in rows], schema)
    expected = Counter()
    for x, y, w in rows:
        expected[x, y] += w * (missing == "keep" or None not in (x, y))
    assert cells(fp.tally(ENGINES[engine](table), ["x", "y"], "w", missing=missing)) == +expected


def test_labels_have_the_same_types_on_every_engine(frame):
    pairs = {
        "text": ["a", "b"],
        "whole": [2**53, 2**53 + 1],
        "flag": [False, True],
        "real": [-0.5, 0.1],
        "day": [dt.date(2020, 1, 2), dt.date(2021, 1, 1)],
        "moment": [dt.datetime(2020, 1, 2, 3), dt.datetime(2021, 1, 1)],
    }
    data = frame({name: [b, a, b] for name, (a, b) in pairs.items()})
    if "dask" in type(data).__module__:
        del pairs["day"]  # Dask turns columns of Python objects into text when it takes them in.
    if "spark" in type(data).__module__:
        del pairs["moment"]  # Spark gives its timestamps a zone.
    counts = fp.tally(data, list(pairs))
    assert repr({name: levels(counts, name) for name in pairs}) == repr(pairs)
    assert cells(counts) == dict(zip(zip(*pairs.values(), strict=True), [1, 2], strict=True))


def test_sums_neither_wrap_nor_round(frame):
    weights = {
        "wide": [2**63 - 1] * 10,
        "narrow": pa.array([2**31 - 1] * 10, pa.int32()),
        "double": [0.1] * 10,
        "single": pa.array([0.1] * 10, pa.float32()),
        "decimal": [Decimal("1" * 30 + ".5")] * 10,
        "text": ["1/3"] * 10,
        "*": [2**59 + 1] * 10,
    }
    data = frame({"x": [0] * 10, **weights})
    totals = [fp.tally(data, ["x"], name).total for name in weights]
    assert totals.pop() == 10 * (2**59 + 1)
    assert totals == [10 * (2**63 - 1), 10 * (2**31 - 1), 1, 1, int("1" * 30 + "5"), mpq(10, 3)]


def test_odd_column_names(frame):
    names = ["len", "^a$", "a.b", "*", "_column1", "two words", 'q"', "größe"]
    counts = fp.tally(frame({name: [n, n, -1] for n, name in enumerate(names)}), names[::-1])
    assert cells(counts) == {tuple(range(8))[::-1]: 2, (-1,) * 8: 1}


def test_missing_values_need_a_choice(frame):
    data = frame({"x": ["b", None, "a", None], "y": [1.0, 1.0, float("nan"), None]})
    with pytest.raises(fp.InputValueError, match="'x' in 2, 'y' in 2 of 4 rows"):
        fp.tally(data, ["x", "y"])
    assert fp.tally(data, ["x", "y"], missing="drop") == fp.Vector(
        [1], on=fp.Grid({"x": ["b"], "y": [1.0]})
    )
    kept = fp.tally(data, ["x", "y"], missing="keep")
    assert levels(kept) == ["a", "b", None]
    assert cells(kept) == {("b", 1): 1, (None, 1): 1, ("a", None): 1, (None, None): 1}
    with pytest.raises(fp.InputValueError, match=r"Fill the weights in.*count as zero"):
        fp.tally(data, ["x"], "y", missing="keep")
    assert cells(fp.tally(data, ["x"], "y", missing="drop")) == {("b",): 1}


def test_no_rows_or_no_variables(frame):
    empty = frame({"x": pa.array([], pa.string()), "w": pa.array([], pa.float64())})
    assert fp.tally(empty, ["x"]).carrier.size == 0
    assert dict(fp.tally(empty, ["x"], "w", levels={"x": ["a"]}).items()) == {("a",): 0}
    assert fp.tally(empty, [])[()] == 0
    data = frame({"w": [2, 2, 3]})
    assert (fp.tally(data, [])[()], fp.tally(data, [], "w")[()]) == (3, 7)
    assert cells(fp.tally(data, ["w"], "w")) == {(2,): 4, (3,): 3}


def declared():
    import dask.dataframe as dd
    import duckdb
    import polars as pl

    values, order = ["lo", "hi", None, "lo"], ["lo", "mid", "hi"]
    for ordered in (True, False):
        data = pd.DataFrame({"x": pd.Categorical(values, order, ordered)})
        yield from (data, pa.Table.from_pandas(data), dd.from_pandas(data, npartitions=2))
    yield duckdb.from_df(data)
    yield pl.DataFrame({"x": values}, schema={"x": pl.Enum(order)}).lazy()


def test_declared_order_and_unseen_levels():
    for data in declared():
        counts = fp.tally(data, ["x"], missing="keep")
        assert list(counts.items()) == [(("lo",), 2), (("mid",), 0), (("hi",), 1), ((None,), 1)]
        chosen = fp.tally(data, ["x"], levels={"x": ["hi", "lo"]}, missing="drop")
        assert list(chosen.items()) == [(("hi",), 1), (("lo",), 2)]


def test_polars_categories_of_other_columns_are_not_levels():
    import polars as pl

    data = pl.DataFrame({"y": ["p", "q"], "x": ["b", "a"]}).cast(pl.Categorical)
    assert levels(fp.tally(data, ["x"])) == ["a", "b"]


def test_arrow_chunks_with_different_dictionaries():
    chunks = [pa.array(part).dictionary_encode() for part in (["a", "b"], ["c", "b"])]
    counts = fp.tally(pa.table({"x": pa.chunked_array(chunks)}), ["x"])
    assert cells(counts) == {("a",): 1, ("b",): 2, ("c",): 1}


ARROW = {
    "text": pa.array(["b", None, "a", "b"]),
    "view": pa.array(["b", None, "a", "b"], pa.string_view()),
    "half": pa.array(np.array([1, np.nan, 0.5, 1], np.float16)),
    "day": pa.array([1, None, 0, 1], pa.date32()),
    "decimal": pa.array([Decimal(1), None, Decimal(0), Decimal(1)]),
}
ARROW |= {f"coded {name}": ARROW[name].dictionary_encode() for name in ("text", "day", "half")}
ARROW["coded null"] = ARROW["text"].dictionary_encode("encode")
ARROW["unsigned codes"] = pa.DictionaryArray.from_arrays(
    pa.array([1, None, 0, 1], pa.uint8()), ["a", "b"]
)


@pytest.mark.parametrize("engine", ["pyarrow", "pandas-arrow"])
@pytest.mark.parametrize("kind", ARROW)
def test_arrow_types_in_any_number_of_chunks(engine, kind):
    table = pa.table({"x": ARROW[kind]})
    low, high = (table["x"][n].as_py() for n in (2, 3))
    for whole in table, pa.concat_tables([table[:1], table[:0], table[1:]]):
        counts = fp.tally(ENGINES[engine](whole), ["x"], missing="keep")
        assert cells(counts) == {(low,): 1, (high,): 2, (None,): 1}
    for empty in table.slice(0, 0), pa.Table.from_batches([], table.schema):
        assert fp.tally(ENGINES[engine](empty), ["x"]).total == 0


def test_an_empty_slice_keeps_its_declared_levels():
    table = pa.Table.from_pandas(pd.DataFrame({"x": pd.Categorical(["b"], ["b", "a"])}))
    assert list(fp.tally(table.slice(0, 0), ["x"]).items()) == [(("b",), 0), (("a",), 0)]


@pytest.mark.parametrize("weights", [None, [1, 2, 3], [2**62] * 3, [0.1, 0.2, 0.2], [1, None, 1]])
@pytest.mark.parametrize("size", [2, 1000], ids=["rows repeat", "rows differ"])
def test_a_long_polars_frame_is_counted_as_a_short_one(monkeypatch, weights, size):
    x = [None if n % 7 == 6 else n % size for n in range(60)]
    data = ENGINES["polars"](pa.table({"*": x, "w": (weights or [0] * 3) * 20}))
    short = fp.tally(data, ["*"], weights and "w", missing="drop")
    monkeypatch.setattr(engines, "_SAMPLE", 6)
    assert fp.tally(data, ["*"], weights and "w", missing="drop") == short
    with pytest.raises(fp.InputValueError, match=r"in 8.* of 60 rows"):
        fp.tally(data, ["*"], weights and "w")


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("width", [2, 4, 8, 16, 31, 32])
def test_keys_of_every_width(width, weight):
    rows = np.random.default_rng(width).integers(4, size=(40, width)).tolist() * 2
    data = pd.DataFrame(rows).rename(columns=str)
    counts = fp.tally(data.assign(w=1), list(data), weight)
    assert cells(counts) == Counter(map(tuple, rows))


def test_intervals():
    bands = pd.cut([1, 12, 3], [0, 5, 10, 20])
    assert fp.tally(pd.DataFrame({"x": bands}), ["x"]).to_numpy().tolist() == [2, 0, 1]
    bare = fp.tally(pd.DataFrame({"x": pd.arrays.IntervalArray(list(bands))}), ["x"])
    assert cells(bare) == {(pd.Interval(0, 5),): 2, (pd.Interval(10, 20),): 1}


@pytest.mark.parametrize("engine", ["pandas", "pyarrow", "polars"])
def test_close_values_are_merged_only_if_equal(engine):
    def count(values):
        return fp.tally(ENGINES[engine](pa.table({"x": values})), ["x"])

    assert cells(count([0.0, -0.0])) == {(0,): 2}
    assert levels(count(pa.array([1000], pa.duration("ns")))) == [dt.timedelta(microseconds=1)]
    assert levels(count(pa.array([0], pa.timestamp("s", "UTC")))) == [
        dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
    ]
    for kind in pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.duration("ns"):
        with pytest.raises(fp.InputValueError, match="nanoseconds"):
            count(pa.array([1, 2], kind))


@given(st.lists(st.floats(0, allow_infinity=False), min_size=1, max_size=6))
@settings(max_examples=30)
def test_a_float_weight_is_whole_or_its_shortest_decimal(weights):
    counts = fp.tally(pa.table({"x": range(len(weights)), "w": weights}), ["x"], "w")
    assert counts == fp.Vector([repr(w) if w % 1 else int(w) for w in weights], on=counts.carrier)


def test_python_integers_beside_a_missing_value():
    data = pd.DataFrame({"x": [2**53, 2**53 + 1, None]}, dtype=object)
    assert levels(fp.tally(data, ["x"], missing="keep")) == [2**53, 2**53 + 1, None]
    data = pd.DataFrame({"w": [2**53 + 1, 0.5, None]}, dtype=object)
    assert fp.tally(data, [], "w", missing="drop").total == 2**53 + mpq(3, 2)


def test_weights_of_mixed_types():
    data = pd.DataFrame({"w": [mpq(1, 3), 0.1, 2**70, Decimal("0.5"), np.float32(0.2)]})
    assert fp.tally(data, [], "w").total == mpq(1, 3) + mpq(8, 10) + 2**70


DATA = pd.DataFrame(
    {
        "x": ["a", "b"],
        "mixed": [1, "1"],
        "padded": ["a", "a "],
        "accents": ["\u00fc", "u\u0308"],
        "negative": [1, -9],
        "infinite": [1, np.inf],
        "flag": [True, False],
        "comma": ["1,5", "2"],
        "lists": [[1], [2]],
    }
)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"frame": {"x": [1]}}, fp.InputTypeError, "not dict"),
        ({"frame": DATA["x"]}, fp.InputTypeError, "not Series"),
        ({"frame": DATA[["x", "x"]]}, fp.InputValueError, "name of its own"),
        ({"frame": pa.table({"x": [[1]]})}, fp.InputTypeError, "plain columns"),
        ({"variables": ["lists"]}, fp.InputTypeError, "plain columns"),
        ({"variables": "x"}, fp.InputTypeError, "list of names"),
        ({"variables": np.array("x")}, fp.InputTypeError, "list of names"),
        ({"variables": [0]}, fp.InputTypeError, "name of a variable"),
        ({"variables": ["x", "x"]}, fp.InputValueError, "twice"),
        ({"variables": ["X"]}, fp.UnknownLabelError, "no column 'X'; choose from 'x'"),
        ({"variables": ["mixed"]}, fp.InputTypeError, "int, str"),
        ({"variables": ["padded"]}, fp.InputValueError, "only in spacing"),
        ({"variables": ["accents"]}, fp.InputValueError, "Unicode form"),
        ({"levels": {"z": [1]}}, fp.UnknownLabelError, "no column 'z'"),
        ({"levels": {"x": ["a"]}}, fp.UnknownLabelError, "holds 'b'"),
        ({"levels": {"x": "ab"}}, fp.InputTypeError, "as a list"),
        ({"levels": ["a"]}, fp.InputTypeError, "levels"),
        ({"missing": True}, fp.InputValueError, "missing"),
        ({"weight": DATA["negative"]}, fp.InputTypeError, "name of a column"),
        ({"weight": "negative"}, fp.InputValueError, "down to -9"),
        ({"weight": "infinite"}, fp.InputValueError, "'infinite': 'inf'"),
        ({"weight": "flag"}, fp.InputTypeError, "bool"),
        ({"weight": "comma"}, fp.InputValueError, "'1,5'"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        fp.tally(**{"frame": DATA, "variables": ["x"], **arguments})
