"""The forest and the stepwise search, against the evidence of each model found on its own."""

import pickle
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel, search


def edges(model):
    return frozenset(tuple(sorted(pair)) for c in model.cliques for pair in combinations(c, 2))


def counts_of(rows, levels):
    grid = fp.Grid({f"x{n}": range(size) for n, size in enumerate(levels)})
    return fp.Vector(Counter(map(tuple, rows)), on=grid)


@settings(max_examples=30)
@given(
    st.lists(st.tuples(*(st.integers(0, n - 1) for n in (2, 2, 3, 2))), max_size=8),
    st.sampled_from([1, 3, 20]),
    st.sampled_from([1, "1/3", 24]),
)
def test_against_every_model(rows, times, alpha):
    counts = counts_of(rows * times, (2, 2, 3, 2))
    ranked = list(search(counts, alpha))
    evidence = {edges(model): value for model, value in ranked}
    (forest, low), (local, high) = (search(counts, alpha, how)[0] for how in ("forest", "stepwise"))
    forests = [value for model, value in ranked if max(map(len, model.cliques)) <= 2]
    assert low == evidence[edges(forest)] == max(forests)
    assert max(map(len, forest.cliques)) <= 2
    assert low <= high == local.hyper_dirichlet(alpha, on=counts.carrier).evidence(counts)
    assert all(value <= high for graph, value in evidence.items() if len(graph ^ edges(local)) == 1)


@pytest.mark.parametrize("seed", range(3))
def test_no_edge_improves_the_stepwise_model_of_nine_variables(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 2, (9, 400))
    for n in range(3, 9):
        x[n] = np.where(rng.random(400) < 0.85, x[rng.permutation(n)[:3]].sum(axis=0) // 2, x[n])
    counts = counts_of(x.T.tolist(), [2] * 9)
    found, names = search(counts, 8, "stepwise"), counts.carrier.variables
    assert max(map(len, found.model(0).cliques)) > 2
    for pair in combinations(names, 2):
        graph = nx.Graph(sorted(edges(found.model(0)) ^ {pair}))
        graph.add_nodes_from(names)
        if nx.is_chordal(graph):
            prior = DecomposableModel.from_graph(graph).hyper_dirichlet(8, on=counts.carrier)
            assert prior.log_evidence(counts) <= found.log_evidence(0)


@pytest.mark.parametrize("method", ["forest", "stepwise"])
def test_copies_tie_and_constants_stay_apart(method):
    rows = [[0] * 60 + [n % 2] * 8 for n in range(20)]
    found = search(counts_of(rows, [1] * 60 + [2] * 8), method=method)
    assert len(found) == 1
    assert set(nx.Graph(sorted(edges(found.model(0))))) == {f"x{n}" for n in range(60, 68)}
    assert nx.is_connected(nx.Graph(sorted(edges(found.model(0)))))


@pytest.mark.parametrize("n", [2**53, 2**63])
def test_huge_counts(n):
    grid = fp.Grid({"x": "ab", "y": "ab"})
    for gap, cliques in (1, 2), (n // 2**20, 1):
        counts = fp.Vector([n + gap, n - gap, n - gap, n + gap], on=grid)
        assert len(search(counts, method="stepwise").model(0).cliques) == cliques


def test_the_method_is_part_of_the_value(tmp_path):
    counts = fp.Vector([5, 0, 0, 5], on=fp.Grid({"x": "ab", "y": "ab"}))
    found = search(counts, method="forest")
    fp.save(found, tmp_path / "found.json")
    assert {found} == {fp.load(tmp_path / "found.json"), pickle.loads(pickle.dumps(found))}
    assert found != search(counts)
    assert repr(found) == "<Ranking by forest search: DecomposableModel([('x', 'y')])>"


def test_refusals():
    with pytest.raises(fp.InputValueError, match="'stepwise'"):
        search(counts_of([], [2]), method="greedy")
    with pytest.raises(fp.InputValueError, match="whole"):
        search(counts_of([[0]], [2]) / 2, method="forest")
    with pytest.raises(fp.TooLargeError, match='method="stepwise"'):
        search(counts_of([], [2] * 8))
    with pytest.raises(fp.TooLargeError, match="2,001 variables"):
        search(counts_of([], [2] * 2001), method="forest")
