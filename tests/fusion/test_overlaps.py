"""Fusion across codings that cut across each other, against a linear program on all cells."""

import pickle
from collections import Counter
from itertools import product
from random import Random

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.fusion import from_intervals, from_relation, fuse
from tests.extensions.oracle import Problem, has_margins, table

YOUNG, OLD = ["16-24", "25+"], ["16-54", "55+"]
RELATIONS = {
    "path": [(0, 0), (1, 0), (1, 1), (2, 1), (2, 2)],
    "forest": [(0, 0), (1, 0), (1, 1), (1, 2), (2, 3)],
    "cycle": [(0, 0), (0, 1), (1, 0), (1, 1), (2, 1)],
}


def surveys(pairs, seed):
    """Two surveys of one population, and the problem of joining them on the possible pairs."""
    random, cells = Random(seed), list(product(range(2), pairs, range(2), range(2)))
    people = [(s, i, y, j, z) for s, (i, j), y, z in random.choices(cells, k=25)]
    firsts, seconds = (sorted(set(side)) for side in zip(*pairs, strict=True))
    grid = fp.Grid({"s": [0, 1], "x_1": firsts, "y": [0, 1], "x_2": seconds[::-1], "z": [0, 1]})
    truth = fp.Vector(Counter(people), on=grid).normalize()
    a, b = truth.marginal("s", "x_1", "y"), truth.marginal("s", "x_2", "z")
    problem = Problem([a, b], {cell for cell in grid if (cell[1], cell[3]) in pairs})
    return a.rename({"x_1": "x"}), b.rename({"x_2": "x"}), problem


@pytest.mark.parametrize("names", [("y", "z"), ("x_1", "z")])
@pytest.mark.parametrize("shape", RELATIONS)
def test_the_estimate_and_its_bounds(shape, names):
    a, b, problem = surveys(RELATIONS[shape], seed=names[0])
    fused = fuse(a, b, recode={"x": from_relation(RELATIONS[shape])})
    joint, summary = fused.joint.marginal(*problem.levels), fused.summary(*names)
    assert has_margins(joint, problem.tables)
    assert joint.prob(problem.within) == 1
    assert joint.total_variation(fp.extend(*problem.tables, within=problem.within)) < mpq("1e-6")
    for cell in summary.estimate:
        event = {x for x in problem.allowed if problem.under(x, summary.estimate) == cell}
        found = fused.bounds(dict(zip(names, cell, strict=True)))
        assert found == (summary.low[cell], summary.high[cell]) == problem.bounds(event)


def test_two_variables_with_overlapping_codings():
    pairs = [(0, 0), (1, 0), (1, 1)]
    a, b = table([1, 2, 2, 5], *"uv"), table([5, 2, 2, 1], *"uv")
    fused = fuse(a, b, recode=dict.fromkeys("uv", from_relation(pairs)))
    assert has_margins(fused.joint, [fused.first, fused.second])
    assert fused.joint.prob({"u_1": 0, "u_2": 1}) == fused.joint.prob({"v_1": 0, "v_2": 1}) == 0
    assert fused.summary("v_1", "v_2").low[1, 0] == mpq(2, 5)


def test_the_overlaps_travel_with_the_maps(tmp_path):
    a, b = table([1, 3], age=YOUNG), table([3, 1], age=OLD)
    p, q = from_intervals(YOUNG, OLD)
    fused = fuse(a, b, recode={"age": (p, q)})
    assert list(fused.joint.marginal("age_1", "age_2").values()) == [0.25, 0, 0.5, 0.25]
    fp.save((p, q, fused), tmp_path / "fused.json")
    for *maps, copy in fp.load(tmp_path / "fused.json"), pickle.loads(pickle.dumps((p, q, fused))):
        assert fuse(a, b, recode={"age": maps}) == copy == fused
        assert copy.joint == fused.joint
    assert fuse(a, b, recode={"age": (dict(p.items()), q)}) == fused
    assert fuse(b, a, recode={"age": (q, p)}).joint.prob({"age_1": "55+", "age_2": "16-24"}) == 0
    assert fuse(a, a, recode={"age": (p, p)}).possible == ()


def test_codings_that_contradict_each_other():
    areas = ["city", "town", "farm"]
    a = table([[1, 3], [3, 1], [2, 0]], area=areas, age=YOUNG)
    b = table([[6, 2], [2, 2], [0, 1]], area=areas, age=OLD)
    recode = {"age": from_intervals(YOUNG, OLD)}
    with pytest.raises(fp.NoExtensionError, match=r"2 of.*town.* 40%.*farm.* 20%.*drop=True"):
        fuse(a, b, "first", recode)
    fused = fuse(a, b, "pooled", recode, drop=True)
    assert fused.joint.prob({"area": "city"}) == 1
    assert (fused.dropped.first.total, fused.dropped.second.total) == (mpq(3, 5), mpq(5, 13))
    with pytest.raises(fp.NoExtensionError, match=r"levels first\.$"):
        fuse(table([3, 1], age=YOUNG), table([1, 1], age=OLD), recode=recode, drop=True)


@pytest.mark.parametrize(
    "levels",
    [
        ["0-15", "16-24", "25+"],
        ["Under 16 years", "16 to 24 years", "25 years and over"],
        ["Aged 15 years and under", "Aged 16 – 24", "over 24"],
        ["<16", "[16, 24]", ">= 25"],
    ],
)
def test_official_spellings(levels):
    p, _ = from_intervals(levels, ["0", "1-16", "17-24", "25-999", "1,000 or more"])
    assert list(p.cod) == ["[0, 24]", "[25, Infinity)"]
    assert [other for own, other in p.pairs if own == levels[1]] == ["1-16", "17-24"]


def test_bands_that_share_an_end_are_ambiguous():
    with pytest.raises(fp.InputValueError, match="within one coding"):
        from_intervals(["0-10", "10-20"], ["0-20"])
