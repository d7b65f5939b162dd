"""Staged trees and their combinations, against products and sums over the paths."""

import math
import pickle
from itertools import combinations, product, repeat

import pytest
from gmpy2 import mpq
from hypothesis import given, settings
from hypothesis import strategies as st

import fiberprod as fp
from fiberprod.staged import StagedTree, combine, shape

FLORETS = ["a", "bc", "de", "fgh"]
WEIGHTS = st.sampled_from([0, 0, 1, 2, 5, 2**53 + 1, 2**63])


@st.composite
def path_lists(draw, florets=FLORETS, depth=3):
    """Ragged trees, with lone edges and with stages that repeat along a path."""
    floret = draw(st.sampled_from([*florets, ""])) if depth else ""
    paths = [(x, *rest) for x in floret for rest in draw(path_lists(florets, depth - 1))]
    return draw(st.permutations(paths)) or [()]


@st.composite
def points(draw):
    point = {}
    for floret in FLORETS:
        weights = draw(st.tuples(*[WEIGHTS] * len(floret)).filter(any))
        point |= {x: mpq(w, sum(weights)) for x, w in zip(floret, weights, strict=True)}
    return point


def tree(*words):
    return StagedTree(map(tuple, words))


def florets_of(paths):
    inner = {path[:n] for path in paths for n in range(len(path))}
    return {v: {path[len(v)] for path in paths if path[: len(v)] == v} for v in inner}


def probability(path, point):
    return math.prod(map(point.get, path))


def at(model, point):
    return model.at({name: point[name] for name in model.space.parameters})


@given(path_lists(["ab", "ba", "ac", "cd", "e", "abe"]))
def test_a_tree_is_staged_if_florets_are_equal_or_disjoint(paths):
    florets = florets_of(paths)
    if any(a != b and a & b for a, b in combinations(florets.values(), 2)):
        with pytest.raises(fp.InputValueError, match="share some labels"):
            StagedTree(paths)
    else:
        T = StagedTree(paths)
        stages = zip(T.stages, T.florets, strict=True)
        assert {v: set(floret) for stage, floret in stages for v in stage} == florets
        assert len(T.stages) == len(set(map(frozenset, florets.values())))


@settings(max_examples=25)
@given(path_lists(), points())
def test_the_model_multiplies_along_paths(paths, point):
    T = StagedTree(paths)
    assert at(T.model, point) == fp.Dist({path: probability(path, point) for path in paths})
    assert T.model == fp.Model(dict(T.model.items()), where=list(map(fp.simplex, T.florets)))
    assert T.model.dimension == T.dimension


@given(path_lists(), st.integers(0, 4))
def test_decompositions(paths, depth):
    T = StagedTree(paths)
    p, (root, subtrees) = T.cut(depth), T.decompose(depth)
    assert dict(p.items()) == {path: path[:depth] for path in paths}
    assert T.cut(p.cod) == p
    assert root.paths == p.cod
    assert root.graft(subtrees) == T


def test_an_uneven_cut():
    p = tree("ax", "ay", "bcu", "bcv", "bd").cut([("b", "c")])
    assert list(map("".join, p.cod)) == ["ax", "ay", "bc", "bd"]


@given(path_lists(depth=2), st.data(), points())
def test_both_forms_give_the_markov_combination(roots, data, point):
    def side():
        return {k + rest: k for k in roots for rest in data.draw(path_lists(depth=2))}

    p, q = fp.Surjection(side()), fp.Surjection(side())
    T, U = StagedTree(p.dom), StagedTree(q.dom)
    expected = {
        (i, j): probability(i, point) * probability(j[len(k) :], point)
        for (i, k), (j, l) in product(p.items(), q.items())
        if k == l
    }
    forward, backward = combine(p, q), combine(q, p)
    assert set(forward(T, U).paths) == {i + j[len(p(i)) :] for i, j in expected}
    first, second = at(forward(T, U).model, point), at(backward(U, T).model, point)
    for (i, j), mass in expected.items():
        assert first[forward.leaves((i, j))] == mass == second[backward.leaves((j, i))]


def test_remark_28_takes_the_bijection_of_leaves():
    T, U = tree("ax", "ay", "bx", "by"), tree("xau", "xav", "xb", "ya", "yb")
    swap = fp.Bijection({k: k[::-1] for k in T.paths})
    assert combine(T.cut(2) >> swap, U.cut(2))(T, U) == tree("axu", "axv", "ay", "bx", "by")
    in_order = fp.Bijection(dict(zip(T.paths, U.cut(2).cod, strict=True)))
    with pytest.raises(fp.InconsistentError, match=r"a\*y against b\*x") as caught:
        combine(T.cut(2) >> in_order, U.cut(2))(T, U)
    assert list(caught.value.differences) == [("x", "b"), ("y", "a")]


def by_first_label(T, labels):
    return fp.Surjection({path: labels.index(path[0]) for path in T.paths})


def test_consistency_is_judged_modulo_the_sums_to_one():
    T, U = tree("a", "b"), tree("oa", "obx", "oby")
    q = fp.Surjection({path: path[1:2] for path in U.paths})
    assert combine(T.cut(1), q)(T, U) == tree("a", "bx", "by")
    U = tree("a", "cx", "cy")  # Here c = 1 - a = b.
    assert combine(by_first_label(T, "ab"), by_first_label(U, "ac"))(T, U) == tree("a", "bx", "by")
    with pytest.raises(fp.InconsistentError):
        combine(by_first_label(T, "ba"), by_first_label(U, "ac"))(T, U)


def test_a_root_floret_that_restricts_the_first_tree_is_refused():
    T, U = tree("a", "b", "c"), tree("a", "b")  # Together they force c = 0.
    p = fp.Surjection({("a",): 0, ("b",): 1, ("c",): 1})
    with pytest.raises(fp.InputValueError, match="not a subtree"):
        combine(p, by_first_label(U, "ab"))(T, U)
    T, U = tree("ax", "ay", "b"), tree("a", "x")
    with pytest.raises(fp.InputValueError, match="not a staged tree"):
        combine(by_first_label(T, "ab"), by_first_label(U, "ax"))(T, U)


def test_a_combination_that_is_not_staged_names_the_florets():
    T, U = tree("a", "b"), tree("a", "c", "d")
    florets = r"\{'a', 'b'\} at the root and \{'a', 'c', 'd'\} after \('a',\)"
    with pytest.raises(fp.InputValueError, match=f"not a staged tree.*{florets}"):
        combine(T.cut(0), U.cut(0))(T, U)


def on_grid(names, prefix="θ", levels=(0, 1)):
    return StagedTree.from_stages(fp.Grid(dict.fromkeys(names, levels)), prefix=prefix)


def test_trees_on_grids_combine_to_a_tree_on_all_variables():
    T, U = on_grid("xy"), on_grid("xz", levels=(1, 0))
    joint = combine(T.cut(1), U.cut(1))(T, U)
    counts = fp.Vector([3, 1, 4, 1, 5, 9, 2, 6], on=joint.cells.cod)
    margins = (counts.marginal(*names).normalize() for names in ("xy", "xz"))
    assert joint.fit(counts).dist == fp.glue(*margins)
    for V in T, on_grid("x", levels=[0]):  # Two draws of the same variables have no one cell.
        assert combine(V.cut(0), V.cut(0))(V, V).cells is None


def test_labels_are_shared_only_on_request():
    def labels(T):
        return {label for path in T.paths for label in path}

    assert labels(on_grid("xy", None)).isdisjoint(labels(on_grid("xy", None)))
    assert on_grid("xy") == on_grid("xy", levels=(1, 0))


def test_values_rebuild():
    for T in tree("ax", "ay", "b"), tree(""), on_grid("xy"):
        for same in pickle.loads(pickle.dumps(T)), StagedTree(list(T.paths)[::-1], T.cells):
            assert (same, hash(same)) == (T, hash(T))
    assert (
        eval(repr(tree("ax", "ay", "b")))
        == tree("ax", "ay", "b")
        == StagedTree({*tree("b", "ax", "ay").paths})
    )
    assert len(repr(tree(["x" * 10**5]))) < 100
    star = combine(T.cut(1), T.cut(1))
    assert pickle.loads(pickle.dumps(star)) == star
    assert repr(star).startswith("combine(Surjection(")


def test_depth_needs_no_recursion_and_labels_stay_short():
    grid = fp.Grid({f"x{n}": [0, 1] for n in range(3000)})
    counts = fp.Vector({(0,) * 3000: 1, (0,) * 2999 + (1,): 2}, on=grid)
    T = StagedTree.from_counts(counts)
    assert max(len(label) for path in T.paths for label in path) < 300
    assert T.fit(counts).dist == counts.normalize()
    assert "2 paths" in pickle.loads(pickle.dumps(T)).to_svg()


def test_limits(monkeypatch):
    with pytest.raises(fp.TooLargeError, match="paths"):
        on_grid(map(str, range(40)))
    T = StagedTree([(str(n),) for n in range(2000)])
    with pytest.raises(fp.TooLargeError, match="4,000,000 paths"):
        combine(T.cut(0), T.cut(0))(T, T)
    monkeypatch.setattr(shape, "MAX_STEPS", 100)
    with pytest.raises(fp.TooLargeError, match="steps"):
        StagedTree(repeat(("a",)))


class Nameless:
    def __repr__(self):
        return "?"


COIN, GRID = tree("h", "t"), fp.Grid({"x": "ab", "y": [0, 1], "z": "uvw"})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: StagedTree([]), "needs a path"),
        (lambda: StagedTree(3), "collection"),
        (lambda: StagedTree(["ab"]), "must be a tuple"),
        (lambda: StagedTree([(1,)]), "nonempty string"),
        (lambda: StagedTree([(["a"],)]), "nonempty string"),
        (lambda: tree("a", "a", "b"), "occurs twice"),
        (lambda: tree("ab", "a"), r"\('a',\) stops where others go on by 'b'"),
        (lambda: StagedTree(COIN.paths, COIN.cut(1)), "Grid"),
        (
            lambda: StagedTree(COIN.paths, fp.Map(dict.fromkeys(COIN.paths, ("a", 0, "u")), GRID)),
            "do not branch",
        ),
        (lambda: COIN.cut(-1), "at least 0"),
        (lambda: COIN.cut(1.0), "must be an int"),
        (lambda: COIN.cut([("x",)]), "goes on by 'h', 't'"),
        (lambda: COIN.cut([("h", "h")]), "it ends"),
        (lambda: COIN.cut([(), ("h",)]), "below another"),
        (lambda: COIN.graft({("x",): COIN}), "is not in"),
        (lambda: COIN.graft({("h",): 1}), "StagedTree"),
        (lambda: combine(COIN.cut(0), COIN.cut(0))(COIN, tree("h")), "second tree's paths"),
        (lambda: combine(COIN.cut(0), COIN.cut(0))(COIN.model, COIN), "StagedTree"),
        (lambda: StagedTree.from_stages({"x": "ab"}), "Grid"),
        (lambda: StagedTree.from_stages(fp.Grid({"x": []})), "no cells"),
        (lambda: StagedTree.from_stages(GRID, prefix=1), "prefix"),
        (lambda: StagedTree.from_stages(GRID, [["a", "b"]]), "must be a tuple"),
        (lambda: StagedTree.from_stages(GRID, [[("a", 2)]]), "y is one of 0, 1"),
        (lambda: StagedTree.from_stages(GRID, [[("a", [])]]), "y is one of 0, 1"),
        (lambda: StagedTree.from_stages(GRID, [[("a", 0, "u")]]), "Nothing is left"),
        (lambda: StagedTree.from_stages(GRID, [[("a",)], [("a",)]]), "twice"),
        (lambda: StagedTree.from_stages(GRID, [[("a",), ("a", 0)]]), "same levels"),
        (lambda: on_grid("x", levels=[Nameless(), Nameless()]), "same repr"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(fp.FiberprodError, match=message):
        call()


def test_a_dependent_root_is_reordered_by_bayes_rule():
    T, U = tree("ax", "ay", "bu", "bv"), tree("cgs", "cgt", "ch", "dk", "dl")
    a, b, x, y, u, v, s = fp.parameters("a b x y u v s")
    c, d = a * x + b * u, a * y + b * v
    bayes = {"c": c, "d": d, "g": a * x / c, "h": b * u / c, "k": a * y / d, "l": b * v / d}
    swap = fp.Bijection(dict(zip(T.paths, map(tuple, ["cg", "dk", "ch", "dl"]), strict=True)))
    p, q = T.cut(2) >> swap, U.cut(2)
    with pytest.raises(fp.InconsistentError):
        combine(p, q)(T, U)
    joint = fp.markov(p, q)(T.model, U.model.substitute(bayes))
    assert joint[tuple("ax"), tuple("cgs")] == a * x * s
