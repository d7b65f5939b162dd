"""Products of conditionals, in any order and with any cycles, against one array of all cells."""

import math
import random
from functools import partial
from itertools import pairwise

import numpy as np
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.engine.graph import Graph
from fiberprod.engine.messages import Messenger
from fiberprod.engine.schedule import Plan, TooWideError
from fiberprod.sets import codes
from tests.benchmarks.harness import forget_plans
from tests.engine.planning import on_both_paths  # noqa: F401

NAMES = "abcdefghi"
WEIGHTS = [0, 0, 0, 1, 1, 2, 5, 2**53 + 1, 2**63 - 1]


def conditional(rng, sizes, child, parents):
    """A table that sums to one over its child, and the same as an array on all variables."""
    names = sorted([child, *parents])
    shape, axis = [sizes[x] for x in names], names.index(child)
    counts = np.array(rng.choices(WEIGHTS, k=math.prod(shape)), object).reshape(shape)
    counts = counts + (counts.sum(axis, keepdims=True) == 0).astype(int)
    entries = counts * mpq(1) / counts.sum(axis, keepdims=True)
    table = fp.Vector(entries, on=fp.Grid({x: range(sizes[x]) for x in names}))
    spread = entries.reshape([sizes[x] if x in names else 1 for x in NAMES])
    return table.marginal(*rng.sample(names, len(names))), spread


def random_product(seed, extra=0):
    """A network from shuffled tables, times further conditionals that may close cycles."""
    rng = random.Random(seed)
    sizes, order = {x: rng.choice([2, 2, 2, 3]) for x in NAMES}, rng.sample(NAMES, len(NAMES))
    families = [(x, rng.sample(order[:n], min(n, rng.randint(1, 3)))) for n, x in enumerate(order)]
    for _ in range(extra):
        child, *parents = rng.sample(NAMES, rng.randint(1, 3))
        if rng.random() < 0.7:  # In place of the child's own table.
            families = [family for family in families if family[0] != child]
        families.append((child, parents))
    rng.shuffle(families)
    tables, arrays = zip(*(conditional(rng, sizes, *x) for x in families), strict=True)
    return math.prod(tables), math.prod(arrays), rng


def margins(cells):
    axes = set(range(cells.ndim))
    return {x: cells.sum(tuple(axes - {n})).tolist() for n, x in enumerate(NAMES)}


def listed(marginals):
    return {name: list(marginal.values()) for name, marginal in marginals.items()}


def observe(cells, rng):
    evidence = {x: rng.randrange(2) for x in rng.sample(NAMES, rng.randint(1, 5))}
    inside, index = 0 * cells, tuple(evidence.get(x, slice(None)) for x in NAMES)
    inside[index] = cells[index]
    return evidence, inside


@pytest.mark.parametrize("seed", range(24))
def test_only_a_network_of_conditionals_is_dropped(seed):
    vector, cells, rng = random_product(seed, extra=seed % 4)
    assert vector.total == cells.sum()
    assert listed(vector.marginals()) == margins(cells)
    evidence, inside = observe(cells, rng)
    assert listed({x: vector.where(evidence).marginal(x) for x in NAMES}) == margins(inside)


@pytest.mark.parametrize("seed", range(16))
def test_evidence_is_refused_just_when_it_has_no_mass(seed):
    vector, cells, rng = random_product(seed)
    f = fp.Dist(vector.marginal(*NAMES))
    for _ in range(5):
        evidence, inside = observe(cells, rng)
        if not (total := inside.sum()):
            with pytest.raises(fp.ZeroMassError, match="probability 0"):
                f.given(evidence)
            continue
        masses, cell = inside / total, np.unravel_index(inside.argmax(), inside.shape)
        assert listed(f.given(evidence).marginals()) == margins(masses)
        assert list(f.given(evidence).marginal("a").values()) == margins(masses)["a"]
        assert f.given(evidence)[tuple(map(int, cell))] == masses[cell]
        most = f.given(evidence).marginal(*NAMES[1:])
        assert most[tuple(map(int, cell[1:]))] == masses.sum(0)[cell[1:]]
        assert f.given(evidence).total == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_sample_draws_parents_before_their_children(seed):
    vector, cells, _ = random_product(seed)
    counts = fp.Dist(vector).sample(4000, seed=0).counts()
    for name, masses in margins(cells).items():
        shares = counts.marginal(name).to_numpy() / 4000
        assert shares == pytest.approx(list(map(float, masses)), abs=0.04)


def test_an_order_that_is_too_wide_gives_way_to_the_next(monkeypatch):
    vector, cells, _ = random_product(1)
    orders, collected = [], Messenger.collected

    def second_time_lucky(self, slots, order):
        orders.append(order)
        if len(orders) == 1:
            raise TooWideError(1, ())
        return collected(self, slots, order)

    forget_plans()
    monkeypatch.setattr(Messenger, "collected", second_time_lucky)
    assert (vector * vector).total == (cells * cells).sum()


def test_targets_get_several_trees_when_one_is_too_wide(monkeypatch):
    groups, trees, calibrated = [], [], Messenger.calibrated

    def narrow(self, slots, targets, *more):
        groups.append(targets)
        if len(groups) == 1:
            raise TooWideError(10**20, ())
        return calibrated(self, slots, targets, *more)

    monkeypatch.setattr(Messenger, "calibrated", narrow)
    for seed in range(8):
        vector, cells, _ = random_product(seed)
        groups.clear()
        forget_plans()
        assert listed(vector.marginals()) == margins(cells)
        trees.append(len(set(map(tuple, groups[1:]))))
    assert max(trees) > 1


def test_a_marginal_given_evidence_runs_one_plan(monkeypatch):
    bits = [fp.Grid({f"x{n}": range(2)}) for n in range(12)]
    step = partial(fp.Kernel.from_matrix, [["1/3", "2/3"], [1, 0]])
    f = fp.network(fp.Dist.uniform(bits[0]), *map(step, bits, bits[1:]))
    runs, run = [], Plan.run
    monkeypatch.setattr(Plan, "run", lambda *given: runs.append(given) or run(*given))
    assert f.given({"x11": 1}).marginal("x10")[0,] == 1
    assert len(runs) == 1


@pytest.mark.parametrize(
    "ask",
    [
        lambda f, seen: f.prob(seen),
        lambda f, seen: f.where(seen).total,
        lambda f, seen: f.where(seen).normalize(),
        lambda f, seen: f.given(seen),
        lambda f, seen: f.where(seen).marginal("r0"),
        lambda f, seen: f.where(seen).marginals(),
        lambda f, _: hash(f),
        lambda f, _: f.mode(),
    ],
)
def test_every_refusal_of_a_plan_names_variables(ask):
    roots = [fp.Grid({f"r{n}": range(100)}) for n in range(5)]
    pairs = [(a, b) for a in range(5) for b in range(a)]
    children = [
        fp.Vector(np.ones((100, 100, 2), int), on=fp.Grid(levels))
        for a, b in pairs
        for levels in [{f"r{a}": range(100), f"r{b}": range(100), f"c{a}{b}": range(2)}]
    ]
    f = fp.Dist(math.prod([*map(fp.Dist.uniform, roots), *children]) / 2 ** len(pairs))
    with pytest.raises(fp.TooLargeError, match=r"Those variables are 'r\d'"):
        ask(f, {f"c{a}{b}": 0 for a, b in pairs})


def test_a_question_leaves_no_trace_on_later_ones():
    v, _, _ = random_product(0)
    far = v.carrier.coordinate("a") >> fp.Map.from_function(v.carrier.levels("a"), bool)
    graphs = [Graph.of(v._product, codes.rule(far).parts), Graph.of(v._product)]
    assert [len(graph.lookups) for graph in graphs] == [1, 0]
    assert Graph.of(v._product, codes.rule(far).parts) is graphs[0]


def test_a_seeded_sample_does_not_depend_on_other_products_of_its_tables():
    grid = fp.Grid(dict.fromkeys(NAMES, range(2)))

    def tables():
        legs = [grid.project(*pair) for pair in pairwise(NAMES)]
        return [fp.Vector([1, 3, 3, 1], on=leg.cod).pull(leg) for leg in legs]

    used = tables()
    assert math.prod(used[::-1]).total == 2 * 4**8
    first, second = (math.prod(x).normalize().sample(9, seed=0) for x in (tables(), used))
    assert list(first) == list(second)
