"""Every kind of question, against brute force, on random products of factors that form cycles."""

import math
import pickle
import random
from itertools import product

import pytest
from gmpy2 import log, mpq

import fiberprod as fp
from tests import oracle
from tests.engine.planning import on_both_paths  # noqa: F401

PALETTES = [
    [0, 1, 1, 2],  # Ties.
    [1, 2, 3, mpq(1, 3), mpq(5, 7)],
    [0, 1, 3, 2**53 - 1, 2**53 + 1, 2**63 - 1, 2**63, mpq(1, 2**31 + 1)],
    [0, 0, 0, 1, 2**26 + 1, 2**27 - 1],
]
seeds = pytest.mark.parametrize("seed", range(40))


class Case:
    """A vector on a grid, and the same as a dict."""

    def __init__(self, seed, signs=(1,)):
        self.rng = rng = random.Random(seed)
        self.entries = [sign * x for x in rng.choice(PALETTES) for sign in signs]
        self.levels = {x: range(rng.choice([1, 2, 2, 2, 3, 3])) for x in "abcdef"}
        factors = [self.factor() for _ in range(rng.randint(3, 9))]
        self.vector = math.prod(factors)
        self.grid, self.names = self.vector.carrier, self.vector.carrier.variables
        picks = [oracle.picker(self.names, x.carrier.variables) for x in factors]
        tables = [dict(x.items()) for x in factors]
        self.cells = {
            cell: math.prod(table[pick(cell)] for table, pick in zip(tables, picks, strict=True))
            for cell in self.grid
        }

    def factor(self):
        rng = self.rng
        names = rng.sample("abcdef", rng.choice([1, 2, 2, 3]))
        grid = fp.Grid({x: rng.sample(self.levels[x], len(self.levels[x])) for x in names})
        entries = {cell: rng.choice(self.entries) for cell in grid}
        if rng.random() < 0.4:  # A conditional, or nearly one.
            head = rng.randint(1, len(names))
            for tail in {cell[:-head] for cell in grid}:
                row = [cell for cell in grid if cell[:-head] == tail]
                entries[row[0]] += rng.random() < 0.95 and not sum(entries[x] for x in row)
                whole = sum(entries[x] for x in row) or 1
                entries.update({x: mpq(entries[x]) / whole for x in row})
        vector = fp.Vector(entries, on=grid)
        return vector.where(vector.support) if rng.random() < 0.3 else vector

    def some_names(self, most=6):
        return self.rng.sample(self.names, self.rng.randint(0, min(most, len(self.names))))

    def marginal(self, names, cells=None):
        onto = self.grid.project(*names).cod
        return oracle.aggregate(cells or self.cells, oracle.picker(self.names, names), onto)

    def evidence(self):
        """Some evidence, and the cells restricted to it."""
        allowed = {
            x: set(self.rng.choices(self.levels[x], k=self.rng.choice([1, 1, 2])))
            for x in self.some_names(3)
        }
        pick = oracle.picker(self.names, list(allowed))
        inside = set(product(*allowed.values()))
        return allowed, {cell: x * (pick(cell) in inside) for cell, x in self.cells.items()}


def assert_is(vector, expected):
    assert list(vector.items()) == list(expected.items())
    assert vector.total == sum(expected.values())
    assert list(vector.nonzero()) == [(label, x) for label, x in expected.items() if x]
    listed = fp.Vector(expected, on=vector.carrier)
    assert vector == listed
    assert hash(vector) == hash(listed)


@seeds
@pytest.mark.parametrize("signs", [(1,), (1, -1)], ids=["masses", "signed"])
def test_sums(seed, signs):
    case = Case(seed, signs)
    assert_is(case.vector, case.cells)
    for _ in range(4):
        evidence, cells = case.evidence()
        names, inside = case.some_names(), case.vector.where(evidence)
        assert_is(inside.marginal(*names), case.marginal(names, cells))
        for name, marginal in inside.marginals().items():
            assert dict(marginal.items()) == case.marginal([name], cells)


@seeds
def test_many_questions_of_one_value(seed):
    case = Case(seed)
    for _ in range(12):
        names = case.some_names(2)
        assert dict(case.vector.marginal(*names).items()) == case.marginal(names)


@seeds
def test_a_product_that_reuses_a_marginal(seed):
    case = Case(seed)
    vector, names, cells = case.vector, case.names, case.cells
    for new in "xyz":
        vector.marginal(*(shared := case.rng.sample(names[-3:], 1)))
        grid = fp.Grid({shared[0]: vector.carrier.levels(shared[0]), new: range(2)})
        table = {cell: case.rng.choice(case.entries) for cell in grid}
        at = names.index(shared[0])
        vector, names = 3 * vector * fp.Vector(table, on=grid), (*names, new)
        cells = {(*x, n): 3 * w * table[x[at], n] for x, w in cells.items() for n in range(2)}
        for asked in [new], [shared[0], new], [names[0]]:
            wanted = oracle.aggregate(cells, oracle.picker(names, asked), vector.marginal(*asked))
            assert dict(vector.marginal(*asked).items()) == wanted


@seeds
def test_maps_that_merge_levels(seed):
    case = Case(seed, (1, -1))
    codings = {x: {n: case.rng.choice("uv") for n in case.levels[x]} for x in case.some_names()}

    def recode(cell):
        return tuple(
            codings[x][n] if x in codings else n for x, n in zip(case.names, cell, strict=True)
        )

    recoded = case.vector.recode(codings)
    wanted = oracle.aggregate(case.cells, recode, recoded.carrier)
    assert_is(recoded, wanted)
    p = fp.Map.from_function(case.grid, recode, recoded.carrier)
    assert_is(
        recoded.pull(p) * case.vector, {x: wanted[recode(x)] * w for x, w in case.cells.items()}
    )


@seeds
def test_modes_samples_and_conditionals(seed):
    case = Case(seed)
    evidence, cells = case.evidence()
    vector = case.vector.where(evidence)
    assert cells[vector.mode()] == max(cells.values())
    assert vector.mode() == pickle.loads(pickle.dumps(vector)).mode()
    if not any(cells.values()):
        with pytest.raises(fp.ZeroMassError):
            vector.normalize()
        return
    f, masses = vector.normalize(), oracle.normalize(cells)
    counts = f.sample(4000, seed=0).counts()
    for cell, x in masses.items():
        assert abs(counts[cell] / 4000 - x) <= 5 * math.sqrt(x * (1 - x) / 4000) + (x > 0) / 1000
    entropy = float(-sum(x * log(x) for x in masses.values() if x))
    assert f.entropy() == pytest.approx(entropy, abs=1e-12)

    given = case.some_names(2)
    rest = [x for x in case.names if x not in given]
    kernel, margin, joint = (
        f.conditional(*given),
        case.marginal(given, masses),
        case.marginal(given + rest, masses),
    )
    assert set(kernel.dom) == {x for x in margin if margin[x]}
    for x in kernel.dom:
        assert dict(kernel(x).items()) == {y: joint[x + y] / margin[x] for y in kernel.cod}
    assert dict(f.marginal(*given).bind(kernel).items()) == case.marginal(rest, masses)


@seeds
def test_division_under_rule_z(seed):
    case = Case(seed, (1, -1))
    divisor = case.factor() * case.factor()
    both = case.vector * divisor
    a, b = (
        oracle.picker(both.carrier.variables, x.carrier.variables) for x in (case.vector, divisor)
    )
    pairs = {cell: (case.cells[a(cell)], divisor[b(cell)]) for cell in both}
    assert_is(both / divisor, {cell: x * (y != 0) for cell, (x, y) in pairs.items()})
    if lost := [cell for cell, (x, y) in pairs.items() if x and not y]:
        with pytest.raises(fp.ZeroMassError) as caught:
            case.vector / divisor
        assert any(repr(cell) in str(caught.value) for cell in lost)
    else:
        assert_is(case.vector / divisor, {cell: x and mpq(x) / y for cell, (x, y) in pairs.items()})


@seeds
@pytest.mark.parametrize("signs", [(1,), (1, -1)], ids=["masses", "signed"])
def test_equality_of_unlike_products(seed, signs):
    case = Case(seed, signs)
    other = case.vector * (extra := case.factor()) / extra
    same = case.vector * fp.Vector([1] * extra.carrier.size, on=extra.carrier)
    assert (other == same) == (same == other) == (dict(other.items()) == dict(same.items()))
    assert (-same == same) == (not any(case.cells.values()))
    assert_is(same - other, {cell: x - other[cell] for cell, x in same.items()})
    if min(case.cells.values()) < 0:
        with pytest.raises(fp.InputValueError):
            case.vector.mode()
    assert (-case.vector * -case.vector)[(-case.vector * -case.vector).mode()] == max(
        x * x for x in case.cells.values()
    )
