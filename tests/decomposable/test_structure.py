"""Perfect sequences, chordless cycles, triangulations and cuts, against networkx."""

import ast
import pickle
import re
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel, graph

NAMES = "abcdefg"


def model_of(shape):
    return DecomposableModel(map(list, shape.split()))


@st.composite
def graphs(draw):
    found = nx.empty_graph(draw(st.permutations(NAMES)))
    found.add_edges_from(pair for pair in combinations(NAMES, 2) if draw(st.booleans()))
    return found


def graph_of(model):
    return nx.compose_all(map(nx.complete_graph, model.cliques))


def assert_perfect(model):
    seen = set()
    for n, clique in enumerate(model.cliques):
        separator = seen & set(clique)
        assert n == 0 or any(separator <= set(earlier) for earlier in model.cliques[:n])
        assert set(model.separators[n]) == separator
        assert set(model.residuals[n]) == set(clique) - seen != set()
        seen |= set(clique)
        assert set(model.histories[n]) == seen


@given(graphs())
def test_a_graph_gives_its_cliques_or_a_chordless_cycle(given_graph):
    if nx.is_chordal(given_graph):
        model = DecomposableModel.from_graph(given_graph)
        assert_perfect(model)
        assert sorted(map(sorted, model.cliques)) == sorted(
            map(sorted, nx.find_cliques(given_graph))
        )
        return
    with pytest.raises(fp.InputValueError, match="chordless") as caught:
        DecomposableModel.from_graph(given_graph)
    cycle, chords = re.search(r": (.*) is a .* edges (.*), as", str(caught.value)).groups()
    cycle = ast.literal_eval(cycle)
    assert len(cycle) > 3
    assert nx.utils.edges_equal(given_graph.subgraph(cycle).edges, nx.cycle_graph(cycle).edges)
    if "..." not in chords:
        given_graph.add_edges_from(ast.literal_eval(f"[{chords}]"))
        assert nx.is_chordal(given_graph)


@given(graphs(), st.randoms())
def test_a_triangulation_covers_the_graph_and_reorders(given_graph, random):
    model = DecomposableModel.triangulated(nx.find_cliques(given_graph))
    assert_perfect(model)
    assert all(graph_of(model).has_edge(*edge) for edge in given_graph.edges)
    assert (graph_of(model).size() == given_graph.size()) == nx.is_chordal(given_graph)
    shuffled = DecomposableModel(random.sample(model.cliques, len(model.cliques)))
    assert_perfect(shuffled)
    assert set(shuffled.cliques) == set(model.cliques)


@given(graphs(), st.sets(st.sampled_from(NAMES)))
def test_a_cut_is_a_set_whose_outside_parts_have_complete_boundaries(given_graph, cut):
    model = DecomposableModel.triangulated(sorted(map(sorted, nx.find_cliques(given_graph))))
    whole = graph_of(model)
    parts = nx.connected_components(whole.subgraph(set(NAMES) - cut))
    pairs = (pair for part in parts for pair in combinations(nx.node_boundary(whole, part), 2))
    if not all(whole.has_edge(*pair) for pair in pairs):
        with pytest.raises(fp.InputValueError, match="not a cut"):
            model.with_cut(cut)
        return
    sequence = model.with_cut(cut)
    assert_perfect(sequence)
    assert nx.utils.edges_equal(graph_of(sequence).edges, whole.edges)
    assert cut in [set(), *map(set, sequence.histories)]


def test_a_perfect_sequence_is_kept_and_its_order_counts():
    assert model_of("b ab bc").cliques == (("b",), ("a", "b"), ("b", "c"))
    assert model_of("ab a ab").cliques == (("a", "b"),)
    assert model_of("ab ac ad e").separators == ((), ("a",), ("a",), ())
    assert model_of("ab bc") == model_of("ba cb") != model_of("bc ab")
    assert hash(model_of("ab bc")) == hash(model_of("ba cb"))
    assert DecomposableModel({frozenset("cb"), frozenset("ba")}).cliques == (("a", "b"), ("b", "c"))


@pytest.mark.parametrize("shape", ["", "a", "ab bc d"])
def test_a_model_is_rebuilt_from_its_repr_and_its_pickle(shape):
    model = model_of(shape)
    assert eval(repr(model)) == model == pickle.loads(pickle.dumps(model))


def test_long_graphs_need_no_recursion():
    ring = [(f"x{n}", f"x{(n + 1) % 3000}") for n in range(3000)]
    model = DecomposableModel.triangulated(ring)
    assert len(model.cliques) == 2998
    assert len(repr(model)) < 200
    with pytest.raises(fp.InputValueError, match="chordless"):
        DecomposableModel(ring)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda: model_of("ab bc ac"), fp.InputValueError, "missing clique"),
        (lambda: model_of("aa"), fp.InputValueError, "twice"),
        (lambda: DecomposableModel(["ab", "bc"]), fp.InputTypeError, "list of variable names"),
        (lambda: DecomposableModel(3), fp.InputTypeError, "list of lists"),
        (lambda: DecomposableModel([[1]]), fp.InputTypeError, "str"),
        (lambda: DecomposableModel.from_graph([list("abc")]), fp.InputValueError, "no edge"),
        (lambda: DecomposableModel.from_graph(nx.DiGraph()), fp.InputTypeError, "directed"),
        (lambda: model_of("ab").with_cut(["z"]), fp.UnknownLabelError, "'z'"),
    ],
)
def test_bad_structure_is_refused(build, error, message):
    with pytest.raises(error, match=message):
        build()


def test_too_many_edges_are_refused(monkeypatch):
    monkeypatch.setattr(graph, "MAX_EDGES", 2)
    with pytest.raises(fp.TooLargeError, match="perfect order"):
        model_of("ab cd bc")
