"""Networks against the product of their rows, and rows of evidence against one row at a time."""

import math
import pickle
import random

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from gmpy2 import log, mpq

import fiberprod as fp
from fiberprod.engine import batch
from fiberprod.engine.schedule import Plan
from tests import oracle
from tests.engine.planning import on_both_paths  # noqa: F401

BIT = [0, 1]
WEIGHTS = [0, 0, 1, 1, 2, 7, 2**53 + 1, 2**63 - 1]
RAIN = fp.Dist(["1/4", "3/4"], on=fp.Grid({"rain": BIT}))


def arrow(parent, child, levels=BIT):
    return fp.Kernel.from_matrix(
        [["1/3", "2/3"]] * len(levels), fp.Grid({parent: levels}), fp.Grid({child: BIT})
    )


def random_network(seed):
    """A network from shuffled kernels, the kernels, and its cells as a dict."""
    rng, levels, kernels = random.Random(seed), {}, []

    def grid(names):
        return fp.Grid({x: rng.sample(levels[x], len(levels[x])) for x in names})

    for children in "a", "b", "cd", "e", "f":
        dom = grid(rng.sample(list(levels), min(len(levels), rng.randint(0, 3))))
        levels |= {x: range(rng.choice([1, 2, 2, 3])) for x in children}
        cod = grid(children)
        rows = {x: fp.Vector([rng.choice(WEIGHTS) for _ in cod], on=cod) for x in dom}
        rows = {x: v.normalize() if v.total else fp.Dist.uniform(cod) for x, v in rows.items()}
        kernels.append(fp.Kernel.from_function(dom, rows.get))
    f = fp.network(*rng.sample(kernels, len(kernels)))

    def mass(cell):
        at = dict(zip(f.carrier.variables, cell, strict=True))
        return math.prod(
            k(tuple(map(at.get, k.dom.variables)))[tuple(map(at.get, k.cod.variables))]
            for k in kernels
        )

    return f, kernels, {cell: mass(cell) for cell in f}


@pytest.mark.parametrize("seed", range(15))
def test_a_network_is_the_product_of_its_rows(seed, tmp_path):
    f, kernels, cells = random_network(seed)
    assert isinstance(f, fp.Dist)
    assert dict(f.items()) == cells
    assert cells[f.mode()] == max(cells.values())
    assert f.entropy() == pytest.approx(
        float(-sum(x * log(x) for x in cells.values() if x)), abs=1e-12
    )
    fp.save(f, tmp_path / "f.json")
    assert f == fp.network(*kernels).marginal(*f.carrier.variables) == fp.load(tmp_path / "f.json")
    assert pickle.loads(pickle.dumps(f)) == fp.Model(f).at({})
    families = [(*k.dom.variables, *k.cod.variables) for k in kernels]
    assert (
        fp.glue(*(f.marginal(*x) for x in families), margin="first").marginal(*f.carrier.variables)
        == f
    )
    learned = [
        f.marginal(*x).conditional(*k.dom.variables) for x, k in zip(families, kernels, strict=True)
    ]
    assert fp.network(*learned).marginal(*f.carrier.variables) == f


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("work", [2**21, 1], ids=["one batch", "many"])
def test_rows_of_evidence(seed, work, monkeypatch):
    monkeypatch.setattr(batch, "_WORK", work)
    (f, _, cells), rng = random_network(seed), random.Random(seed)
    names = f.carrier.variables
    gaps = {x: rng.choice([0, 0, 0.4, 1]) for x in rng.sample(names, 4)}
    rows = [
        {
            x: None if rng.random() < gap else rng.choice(list(f.carrier.levels(x)))
            for x, gap in gaps.items()
        }
        for _ in range(12)
    ]
    inside = [
        {
            cell: w * all(row[x] in (None, cell[names.index(x)]) for x in row)
            for cell, w in cells.items()
        }
        for row in rows
    ]
    likelihoods = [sum(masses.values()) for masses in inside]
    assert list(f.likelihoods(pl.DataFrame(rows))) == likelihoods
    asked = rng.sample(names, rng.randint(0, 2))
    if 0 in likelihoods:
        with pytest.raises(fp.ZeroMassError, match=f"Row {likelihoods.index(0)},"):
            f.posteriors(pl.DataFrame(rows), *asked)
    possible = pl.DataFrame(rows).filter([x > 0 for x in likelihoods])
    onto = f.carrier.project(*asked).cod
    assert [dict(x.items()) for x in f.posteriors(possible, *asked)] == [
        oracle.normalize(oracle.aggregate(x, oracle.picker(names, asked), onto))
        for x in inside
        if any(x.values())
    ]


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.LazyFrame, pa.table, lambda x: duckdb.from_arrow(pa.table(x))]
)
def test_every_engine_gives_rows_in_order(make):
    f = fp.network(RAIN, arrow("rain", "wet"))
    frame = make({"wet": [1, None, 0, 1], "rain": [1, 0, None, 1]})
    assert f.likelihoods(frame) == (mpq(1, 2), mpq(1, 4), mpq(1, 3), mpq(1, 2))


def test_variables_come_in_order_of_first_appearance():
    f = fp.network(arrow("wet", "mud"), RAIN, arrow("rain", "wet"))
    assert f.carrier.variables == ("wet", "mud", "rain")


def test_a_question_runs_no_step_on_other_tables_and_plans_once(monkeypatch):
    ran, run = [], Plan.run
    f = fp.network(RAIN, arrow("rain", "x0"), *(arrow(f"x{n}", f"x{n + 1}") for n in range(300)))
    monkeypatch.setattr(Plan, "run", lambda plan, *args: ran.append(plan) or run(plan, *args))
    assert [f.where({"x3": n}).total for n in BIT] == [mpq(1, 3), mpq(2, 3)]
    assert ran[0] is ran[1]
    assert len(ran[0].steps) <= 5


@pytest.mark.parametrize(
    ("work", "error", "message"),
    [
        (lambda: fp.network(), fp.InputTypeError, "needs a factor"),
        (lambda: fp.network(fp.Dist({0: 1})), fp.InputTypeError, "on a grid"),
        (lambda: fp.network(RAIN, fp.Kernel({(0,): RAIN})), fp.InputTypeError, "from_matrix"),
        (
            lambda: fp.network(RAIN, RAIN),
            fp.InputValueError,
            "Two factors give the variable 'rain'",
        ),
        (
            lambda: fp.network(RAIN, arrow("Rain", "wet")),
            fp.InputValueError,
            "'Rain'.*only in case",
        ),
        (
            lambda: fp.network(arrow("hen", "egg"), arrow("egg", "hen")),
            fp.InputValueError,
            "'hen'.* cycle",
        ),
        (lambda: fp.network(arrow("hen", "hen")), fp.InputValueError, "'hen' to itself"),
        (
            lambda: fp.network(RAIN, arrow("rain", "wet", [0, 2])),
            fp.CarrierError,
            "levels of 'rain'",
        ),
        (
            lambda: fp.network(
                RAIN, fp.network(RAIN, arrow("rain", "wet")).given({"rain": 0}).conditional("rain")
            ),
            fp.ZeroMassError,
            "'wet' has no row at {'rain': 1}",
        ),
        (
            lambda: RAIN.likelihoods(pd.DataFrame({"id": [1]})),
            fp.UnknownLabelError,
            "no variable 'id'",
        ),
        (
            lambda: RAIN.likelihoods(pd.DataFrame({"rain": ["0"]})),
            fp.UnknownLabelError,
            "no level '0'",
        ),
        (lambda: RAIN.likelihoods([{"rain": 0}]), fp.InputTypeError, "dataframe"),
        (
            lambda: fp.Kernel.from_matrix([[1, 1]], fp.FinSet("a"), fp.FinSet("xy")),
            fp.InputValueError,
            "'a' adds up to 2",
        ),
        (
            lambda: fp.Kernel.from_matrix([[2, -1]], fp.FinSet("a"), fp.FinSet("xy")),
            fp.InputValueError,
            r"\('a', 'y'\) is -1",
        ),
        (
            lambda: fp.Kernel.from_matrix([[1], [0]], fp.FinSet("a"), fp.FinSet("xy")),
            fp.InputValueError,
            "1 rows of 2",
        ),
        (
            lambda: fp.Kernel.from_matrix([[0.5, 0.5]], fp.FinSet("a"), fp.FinSet("xy")),
            fp.InputTypeError,
            "float",
        ),
        (
            lambda: fp.Kernel.from_function(fp.FinSet("a"), fp.Dist.point, fp.FinSet("x")),
            fp.UnknownLabelError,
            "'a'",
        ),
    ],
)
def test_errors_name_their_cause(work, error, message):
    with pytest.raises(error, match=message):
        work()


def test_a_factor_of_the_wrong_kind_gets_its_own_remedy():
    rain, wet = fp.Grid({"rain": [0, 1]}), fp.Grid({"wet": [0, 1]})
    prior, copy = fp.Dist.uniform(rain), fp.Map.from_function(rain, lambda cell: cell, wet)
    with pytest.raises(fp.InputTypeError, match=r"network\(\*factors\)"):
        fp.network([prior])
    with pytest.raises(fp.InputTypeError, match="from_map"):
        fp.network(prior, copy)
    assert fp.network(prior, fp.Kernel.from_map(copy)).prob({"rain": 0, "wet": 1}) == 0
