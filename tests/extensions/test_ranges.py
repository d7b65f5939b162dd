"""`bounds`, against a linear program on all cells."""

from itertools import product

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.extensions import exact
from tests.extensions.oracle import Problem, has_margins, random_problem, ring, table


@pytest.mark.parametrize("seed", range(30, 42))
def test_any_event(seed):
    problem, random = random_problem(seed)
    cells = list(product(*problem.levels.values()))
    event, given = ({cell for cell in cells if random.random() < 0.5} for _ in range(2))
    if None in (expected := problem.bounds(event)):
        with pytest.raises(fp.NoExtensionError) as caught:
            fp.bounds(problem.tables, event, problem.within)
        assert problem.is_refuted_by(caught.value.certificate)
    else:
        assert fp.bounds(problem.tables, event, problem.within) == expected
        found = fp.bounds(problem.tables, event.__contains__, problem.within, given)
        assert found == problem.bounds(event, given)


@pytest.mark.parametrize("seed", range(6))
def test_evidence(seed):
    tables = random_problem(seed)[0].tables
    problem = Problem(tables)
    first, *_, last = problem.levels
    event = {cell for cell in problem.allowed if cell[0] == cell[-1] == 0}
    assert fp.bounds(tables, {first: 0, last: {0}}) == problem.bounds(event)


def test_a_long_cycle():
    assert fp.bounds(ring(*["1/100"] * 40), {"x0": 0, "x10": 1}) == (0, mpq(1, 20))


def test_two_tables_with_too_many_cuts_to_try():
    f, g = table(range(1, 11), a=range(10)), table([2**63, *range(9)], b=range(10))
    problem = Problem([f.normalize(), g.normalize()])
    event = {(a, b) for a, b in problem.allowed if a <= b}
    assert fp.bounds(problem.tables, event) == problem.bounds(event)


def test_nothing_to_bound():
    zero = [table([0, 0], name) for name in "abc"]
    assert fp.bounds(zero, {"a": 0}) == fp.bounds(zero[:2], lambda _: True) == (0, 0)
    assert fp.bounds(ring(0, 0, 0), set()) == (0, 0)
    assert fp.bounds(ring(0, 0, 0), {}) == (1, 1)
    with pytest.raises(fp.ZeroMassError):
        fp.bounds(ring(0, 0, 0), {"x2": 0}, given={"x0": 0, "x1": 1})


def test_refusals():
    tables = ring(0, 0, 0)
    with pytest.raises(fp.InputTypeError, match="list"):
        fp.bounds(tables[0], {"x0": 0})
    with pytest.raises(fp.InputValueError, match="no tables"):
        fp.bounds([], {})
    with pytest.raises(fp.UnknownLabelError, match="level 2"):
        fp.bounds(tables, {"x0": 2})
    with pytest.raises(fp.InputTypeError, match="not an event"):
        fp.bounds(tables, "x0")


@pytest.mark.parametrize("spare_bits", [0, 1024])
def test_strata_with_long_and_unlike_denominators(monkeypatch, spare_bits):
    monkeypatch.setattr(exact, "_SPARE_BITS", spare_bits)
    joint = table(range(1, 13), *"yz", s=range(3)) / table([2**61 - 1, 3**40, 5**27], s=range(3))
    problem = Problem([joint.marginal("s", "y"), joint.marginal("s", "z")])
    event = {(s, y, z) for s, y, z in problem.allowed if y == z}
    given = {(s, y, z) for s, y, z in problem.allowed if y}
    assert fp.bounds(problem.tables, event) == problem.bounds(event)
    assert fp.bounds(problem.tables, event, given=given) == problem.bounds(event, given)
    assert has_margins(fp.extend(*problem.tables, start=joint), problem.tables)
