"""Dataframes in, and survey fusion.

The target for counting rows is to take at most 1.5 times as long as the engine's own group-by. Sums
of weights have none, because the engine's own may wrap or round.
"""

from functools import partial
from itertools import product

import duckdb
import numpy as np
import pandas as pd
import polars as pl

import fiberprod as fp
from fiberprod.fusion import fuse
from tests.benchmarks.decomposable import survey
from tests.benchmarks.harness import benchmark

NAMES = ["a", "b", "c"]


def records(rows, weighted):
    """Two categorical columns, one of small integers, and whole weights below 100."""
    rng = np.random.default_rng(0)
    words = [f"level {n}" for n in range(10)]
    levels = pl.Series(words, dtype=pl.Enum(words))
    columns = {name: levels.gather(rng.integers(10, size=rows, dtype=np.uint32)) for name in "ab"}
    columns["c"] = rng.integers(10, size=rows, dtype=np.int8)
    if weighted:
        columns["w"] = rng.integers(1, 100, size=rows)
    return pl.DataFrame(columns)


def on_polars(frame, weight):
    total = pl.col(weight).sum() if weight else pl.len()
    query = frame.lazy().group_by(NAMES).agg(total)  # Faster than the eager call.
    return frame, query.collect, pl.DataFrame.rows


def on_duckdb(frame, weight):
    connection = duckdb.connect()
    connection.from_arrow(frame.to_arrow()).create("records")
    query = f"SELECT a, b, c, {'sum(w)' if weight else 'count(*)'} FROM records GROUP BY ALL"
    return connection.table("records"), lambda: connection.sql(query).fetchall(), list


def on_pandas(frame, weight):
    frame = frame.to_pandas()

    def group():
        groups = frame.groupby(NAMES, observed=True)
        return groups[weight].sum() if weight else groups.size()

    return frame, group, lambda totals: [(*cell, n) for cell, n in totals.items()]


def tallying(engine, rows, weight):
    frame, group, listed = engine(records(rows, weight), weight)
    return {
        "fiberprod": (lambda: fp.tally(frame, NAMES, weight), lambda v: dict(v.nonzero())),
        "engine": (group, lambda groups: {row[:-1]: row[-1] for row in listed(groups)}),
    }


for title, engine, millions, weight in [
    ("Polars", on_polars, 5, None),
    ("Polars", on_polars, 50, None),
    ("DuckDB", on_duckdb, 5, None),
    ("DuckDB", on_duckdb, 50, None),
    ("pandas", on_pandas, 5, None),
    ("Polars", on_polars, 5, "w"),
    ("DuckDB", on_duckdb, 5, "w"),
]:
    prepare = partial(tallying, engine, millions * 10**6, weight)
    prepare.__module__ = __name__
    prepare.__name__ = f"tally_{title.lower()}_{millions}m{'_weighted' * bool(weight)}"
    what = f"tally {millions} million rows{' with whole weights' * bool(weight)} on {title}"
    benchmark(what, **({} if weight else {"engine": 0.67}))(prepare)


@benchmark("tally 5 million rows on all of 20 categorical columns, on pandas")
def tally_wide():
    frame = survey(5_000_000)
    return {"fiberprod": lambda: fp.tally(frame, list(frame))}


@benchmark("tally 1 million rows with distinct float weights on Polars")
def tally_float_weights():
    frame = records(10**6, False).with_columns(w=np.random.default_rng(1).lognormal(7, 1, 10**6))
    _, group, _ = on_polars(frame, "w")
    return {
        "fiberprod": (lambda: fp.tally(frame, NAMES, "w"), lambda v: dict(v.nonzero())),
        "inexact engine": (group, lambda groups: {row[:-1]: row[-1] for row in groups.rows()}),
    }


@benchmark("tally and fuse two weighted surveys on 3 variables, with all 35 bounds", seconds=1)
def fuse_surveys():
    rng, shared = np.random.default_rng(0), {"area": 5, "sex": 2, "age": 5}

    def answered(rows, **own):
        answers = {name: rng.integers(size, size=rows) for name, size in (shared | own).items()}
        return pd.DataFrame(answers).assign(weight=rng.lognormal(7, 1, rows))

    frames = {"income": answered(3000, income=7), "work": answered(7000, work=5)}

    def ours():
        a, b = (fp.tally(frame, [*shared, own], "weight") for own, frame in frames.items())
        fused = fuse(a, b, margin="pooled")
        return [fused.bounds({"income": y, "work": z}) for y, z in product(range(7), range(5))]

    return {"fiberprod": ours}
