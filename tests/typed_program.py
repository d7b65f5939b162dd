"""A user's program, for type checkers. They have to reject each line that is marked to ignore."""

from decimal import Decimal
from typing import assert_type

import numpy as np

import fiberprod as fp


def numbers(f: fp.Dist, v: fp.Vector, model: fp.Model) -> None:
    (t,) = fp.parameters("t")
    assert_type(1 - t * t / 2, fp.RationalFunction)
    assert_type(t >= 0, fp.Constraint)
    assert_type(model["a"], fp.RationalFunction)
    assert_type(float(f.prob({"a"}) / v.total + 1), float)
    assert_type(fp.laws.check(fp.laws.margins, by="proof").passed, bool)
    assert_type(fp.__version__, str)
    fp.Dist({"a": "1/2", "b": Decimal("0.25"), "c": f["a"], "d": np.int64(0), "e": t, "f": 0})
    fp.Vector([[1, 2], [3, 4]], on=f.carrier).to_frame("polars")
    2 * v / v.total
    _total: str = f.total  # type: ignore
    _entry: str = f["a"]  # type: ignore
    _sum: str = t + 1  # type: ignore
    fp.Dist({"a": 0.5})  # type: ignore
    fp.Model({"a": 0.5})  # type: ignore
    v * 0.5  # type: ignore
    t + 0.5  # type: ignore
    f.to_frame("panda")  # type: ignore
    fp.glue(f, f, margin="frist")  # type: ignore
    fp.laws.check(fp.laws.margins, by="prof")  # type: ignore
    fp.Distribution()  # type: ignore


def entropy(f: fp.Dist) -> float:
    return f.entropy()


def shout(text: str) -> str:
    return text


def arrows(p: fp.Surjection, b: fp.Bijection, f: fp.Dist, v: fp.Vector) -> None:
    star, along = fp.markov(p, p), fp.aggregate(p)
    assert_type(b >> b, fp.Bijection)
    assert_type(b >> p, fp.Surjection)
    assert_type(star(f, f), fp.Dist)
    assert_type(star(f, v), fp.Vector)
    assert_type(fp.glue(f, f), fp.Dist)
    assert_type((along >> along)(f), fp.Dist)
    assert_type((star >> along)(v, v), fp.Vector)
    assert_type((star.with_second(f) >> along)(f), fp.Dist)
    assert_type((star.with_second(f) >> along >> entropy)(f), float)
    assert_type((star >> along >> entropy)(f, f), float)
    star.with_second(f) >> shout  # type: ignore
    star.with_second(v) >> entropy  # type: ignore
    (along >> entropy)(v)  # type: ignore
    (star >> along)(f)  # type: ignore
