"""Staged trees (section 5.4).

The trees come from surjections: a root floret on the metacategories, and below each a floret on its
fiber. Florets of one size form one stage, so stages span both trees and repeat along paths.
"""

from collections.abc import Iterator
from itertools import chain

from fiberprod.combinations import markov
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist
from fiberprod.scalars.field import Scalar
from fiberprod.sets import FinSet, Map, Pullback, Surjection, braiding
from fiberprod.staged import StagedTree, combine

_FEW = Scope(cases=40)


def _floret(size: int) -> list[tuple[str, ...]]:
    """The paths of the floret of a size. A single outcome needs no edge."""
    return [(f"θ{size}_{n}",) for n in range(size)] if size > 1 else [()]


def _tree(p: Map) -> tuple[StagedTree, Surjection]:
    """The tree of a surjection, with the map from its paths onto the metacategories."""
    heads = zip(p.cod, _floret(p.cod.size), strict=True)
    onto = Surjection({head + tail: k for k, head in heads for tail in _floret(p.fiber(k).size)})
    return StagedTree(onto.dom), onto


def _point(some: Source, *trees: StagedTree) -> dict[str, Scalar]:
    florets = dict.fromkeys(FinSet(floret) for tree in trees for floret in tree.florets)
    return dict(chain.from_iterable(some.dist(floret).items() for floret in florets))


def _at(tree: StagedTree, point: dict[str, Scalar]) -> Dist:
    """The tree's model at a point, whose coordinates may be indeterminates."""
    return Dist({path: f.at(point) for path, f in tree.model.items()})


@law(about=combine, scope=_FEW)
def both_forms(some: Source, join: Operation) -> Iterator[Sides]:
    """The combined tree, with either operand first, has the Markov combination as its model."""
    (T, p), (U, q) = map(_tree, some.cospan())
    point = _point(some, T, U)
    joint = markov(p, q)(_at(T, point), _at(U, point))
    forward, backward = join(p, q), join(q, p)
    yield _at(forward(T, U), point), joint.aggregate(forward.leaves)
    yield _at(backward(U, T), point), joint.aggregate(braiding(p, q) >> backward.leaves)


@law(about=combine, scope=_FEW)
def associativity(some: Source, join: Operation) -> Sides:
    """Over the same metacategories, the combination of three trees needs no brackets."""
    (T, p), (U, q), (V, r) = map(_tree, some.cospan(3))
    first, second = join(p, q), join(q, r)
    left = join(first.leaves.inverse >> Pullback(p, q).base, r)(first(T, U), V)
    right = join(p, second.leaves.inverse >> Pullback(q, r).base)(T, second(U, V))
    return left, right


@law(scope=_FEW)
def decomposition(some: Source) -> Iterator[Sides]:
    """Grafting undoes a cut, and the aggregate along it is the root tree's model."""
    T, _ = _tree(some.surjection())
    point, depth = _point(some, T), some.element(range(3))
    root, subtrees = T.decompose(depth)
    yield root.graft(subtrees), T
    yield _at(T, point).aggregate(T.cut(depth)), _at(root, point)


@law(scope=_FEW)
def fitting(some: Source) -> Sides:
    """Counts in proportion to a distribution of the model are fitted by that distribution."""
    T, _ = _tree(some.surjection())
    truth = _at(T, _point(some, T))
    return T.fit(truth).dist, truth
