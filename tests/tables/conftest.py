"""The same columns as a frame of each engine."""

import os

import pandas as pd
import pyarrow as pa
import pytest


def _polars(table):
    import polars as pl

    return pl.from_arrow(table)


def _duckdb(table):
    import duckdb

    return duckdb.from_arrow(table)


def _dask(table):
    import dask.dataframe as dd

    return dd.from_pandas(table.to_pandas(types_mapper=_nullable), npartitions=2)


def _spark(table):
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    options = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
    }
    session = SparkSession.builder.master("local[1]").config(map=options).getOrCreate()
    return session.createDataFrame(table)


_nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get
ENGINES = {
    "pandas": lambda table: table.to_pandas(types_mapper=_nullable),
    "pandas-arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pyarrow": lambda table: table,
    "polars": _polars,
    "polars-lazy": lambda table: _polars(table).lazy(),
    "duckdb": _duckdb,
    "dask": _dask,
    "spark": _spark,
}


@pytest.fixture(params=ENGINES)
def frame(request):
    """Makes a frame of one engine from columns."""
    if request.param == "spark" and not os.environ.get("FIBERPROD_TEST_SPARK"):
        pytest.skip("set FIBERPROD_TEST_SPARK=1, with pyspark and Java installed")
    return lambda columns: ENGINES[request.param](pa.table(columns))
