"""The right column is read, and distinct values stay distinct or are refused by name."""

import datetime as dt
from decimal import Decimal
from zoneinfo import ZoneInfo

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel
from tests.tables.conftest import ENGINES

NEW_YORK = ZoneInfo("America/New_York")
AUTUMN = [dt.datetime(2023, 11, 5, hour, tzinfo=dt.UTC) for hour in (4, 5, 6, 7)]
LOCAL = [moment.astimezone(NEW_YORK) for moment in AUTUMN]


def counted(frame, **options):
    return [(label, n) for (label,), n in fp.tally(frame, ["x"], **options).items()]


def in_dask(frame, partitions=2):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(frame, npartitions=partitions, sort=False)


in_pandas_and_dask = pytest.mark.parametrize("engine", [pd.DataFrame, in_dask])


def test_a_join_that_repeats_a_name():
    joined = duckdb.sql(
        "FROM (VALUES (1, 'F'), (2, 'M'), (3, 'M')) a(id, x) "
        "JOIN (VALUES (1, 10, 5), (2, 20, 5), (3, 30, 5)) b(id, w, z) ON a.id = b.id"
    )
    assert counted(joined, weight="w") == [("F", 10), ("M", 50)]
    assert DecomposableModel([["x"]]).fit(joined, weight="z").counts.total == 15
    with pytest.raises(fp.InputValueError, match="several columns called 'id'"):
        fp.tally(joined, ["id"])


def test_the_hour_that_repeats_in_autumn(frame):
    data = frame({"x": pa.array(AUTUMN, pa.timestamp("us", NEW_YORK.key))})
    assert counted(data) == counted(data, levels={"x": LOCAL}) == [(x, 1) for x in AUTUMN]


@in_pandas_and_dask
@pytest.mark.parametrize("dtype", [object, "category"])
def test_the_repeated_hour_as_objects_or_categories(engine, dtype):
    column = pd.Series(LOCAL, dtype=dtype if dtype is object else None).astype(dtype)
    assert counted(engine(column.to_frame("x"))) == [(x, 1) for x in AUTUMN]


@pytest.mark.parametrize("engine", ["pandas-arrow", "pyarrow", "polars", "duckdb"])
@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (pa.array([1, 2], pa.time64("ns")), "nanoseconds"),
        (pa.array([1, 2**31 - 1], pa.date32()), "infinity"),
        (pa.array([1, 2**40], pa.timestamp("s")), "past 9999"),
    ],
)
def test_times_that_python_cannot_hold(engine, column, cause):
    with pytest.raises(fp.InputValueError, match=f"'x'.*{cause}"):
        counted(ENGINES[engine](pa.table({"x": column})))


@pytest.mark.parametrize("engine", ["pandas", "pyarrow", "polars"])
def test_the_ends_of_time(engine):
    def read(values, kind):
        return counted(ENGINES[engine](pa.table({"x": pa.array(values, kind)})))

    ends = [dt.datetime.min, dt.datetime.max]
    assert read(ends, pa.timestamp("us")) == [(x, 1) for x in ends]
    for values, kind in (ends, pa.timestamp("us", "Asia/Tokyo")), ([2**62], pa.duration("ms")):
        with pytest.raises(fp.InputValueError, match="'x' holds a time"):
            read(values, kind)


@pytest.mark.parametrize(
    "values",
    [
        "('infinity'::timestamp)",
        "('24:00'::time), ('00:00'::time)",
        "('12:00:00+01'::timetz), ('12:00:00+05'::timetz)",
        f"({2**128 - 1}::uhugeint)",
        "('01'::bit)",
    ],
)
def test_what_duckdb_cannot_hand_over(values):
    with pytest.raises(fp.FiberprodError, match="column 'x'"):
        counted(duckdb.sql(f"FROM (VALUES {values}) t(x)"))


@pytest.mark.parametrize(
    "values",
    [
        "(INTERVAL 1 MONTH), (INTERVAL 30 DAY)",
        "('a' COLLATE NOCASE), ('A' COLLATE NOCASE)",
        "('1'::JSON), ('2'::JSON)",
    ],
)
def test_what_duckdb_must_keep_apart(values):
    assert [n for _, n in counted(duckdb.sql(f"FROM (VALUES {values}) t(x)"))] == [1, 1]


@in_pandas_and_dask
@pytest.mark.parametrize("values", [[1, True], [0.0, 0], [(1,), (True,)], [Decimal(1), mpq(1)]])
def test_objects_that_python_calls_equal(engine, values):
    data = engine(pd.DataFrame({"x": pd.Series(values * 2, dtype=object)}))
    for levels in None, {"x": values[:1]}:
        with pytest.raises(fp.InputValueError, match="column 'x' one type"):
            counted(data, levels=levels)


@in_pandas_and_dask
def test_objects_as_levels_and_weights(engine):
    x, w = [2**53 + 1, 2.0**53, None, 2**53 + 1], [1, 1.0, Decimal(1), mpq(1, 2)]
    data = engine(pd.DataFrame({"x": x, "w": w, "flag": [1, True] * 2}, dtype=object))
    assert counted(data, weight="w", missing="keep") == [(2**53, 1), (2**53 + 1, 1.5), (None, 1)]
    with pytest.raises(fp.InputTypeError, match=r"'flag'.*bool"):
        counted(data, weight="flag", missing="keep")


def test_polars_objects():
    data = pl.DataFrame({"x": pl.Series([1, True], dtype=pl.Object)})
    for given in data, data.lazy():
        with pytest.raises(fp.InputTypeError, match="'x' holds containers, objects"):
            counted(given)


@in_pandas_and_dask
def test_big_endian_columns(engine):
    data = pd.DataFrame({"x": np.array([1, 2, 1], ">i4"), "w": np.array([0.1, 1, 0.2], ">f8")})
    assert counted(engine(data), weight="w") == [(1, mpq(3, 10)), (2, 1)]


@pytest.mark.parametrize("other", [1, 0.5])
def test_whole_floats_keep_their_value(frame, other):
    data = frame({"single": np.float32([83166712, other]), "double": [2.0**70, other]})
    assert fp.tally(data, [], "single").total == 83166712 + mpq(other)
    assert fp.tally(data, [], "double").total == 2**70 + mpq(other)


@pytest.mark.parametrize("partitions", [1, 2, 3])
def test_dask_levels_ignore_the_partitions(partitions):
    data = in_dask(pd.DataFrame({"x": list("cba")}), partitions)
    assert counted(data.astype("category")) == [("a", 1), ("b", 1), ("c", 1)]
    ordered = data.astype(pd.CategoricalDtype(list("bcad"), ordered=True))
    unknown = ordered.assign(x=ordered["x"].cat.as_unknown())
    assert counted(unknown) == [("b", 1), ("c", 1), ("a", 1), ("d", 0)]
