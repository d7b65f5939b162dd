"""Equality and hashing of trees on one set, whatever their shapes.

Two non-negative trees are equal if each has the other's marginal on each of the other's nodes: the
logarithm of a tree is a sum of functions of its nodes, so both KL divergences then vanish.
"""

from collections.abc import Sequence
from contextlib import suppress

from fiberprod.engine.contraction import occupied, table
from fiberprod.engine.rows import Rows, match
from fiberprod.engine.tree import Tree
from fiberprod.errors import TooLargeError
from fiberprod.scalars.arrays import Boxed, Scalars, array
from fiberprod.sets.finset import FinSet

_LISTED = 1024  # Up to this size, listing both is quicker than anything clever.

Table = tuple[Rows, Scalars]


def aligned(first: Table, second: Table) -> tuple[Scalars, Scalars]:
    """The weights of two tables on the same rows."""
    if first[0] is second[0] and first[0].is_box:
        return first[1], second[1]
    rows, (mine, theirs) = match(first[0], second[0])
    return first[1].sum_by(mine, len(rows)), second[1].sum_by(theirs, len(rows))


def equal(f: Tree, g: Tree, carrier: FinSet) -> bool:
    f, g = sorted([f, g], key=lambda tree: len(tree.nodes))
    if len(g.nodes) == 1:
        return _agree(f, g, range(len(f.axes)))
    if carrier.size <= _LISTED:
        return f.cells(carrier._rows).equals(g.cells(carrier._rows))
    if len(f.nodes) > 1:
        if len(f.nodes) == len(g.nodes) and all(
            mine[0] == theirs[0] and _same(mine[1:], theirs[1:])
            for mine, theirs in zip(f.factors, g.factors, strict=True)
        ):
            return True
        with suppress(TooLargeError):
            f.calibrate()
            g.calibrate()
            if not all(_agree(f, g, axes) for axes, _, _ in f.factors + g.factors):
                return False
            if f.is_nonnegative() and g.is_nonnegative():
                return True
    rows, weights = occupied(f)
    return g.support().total() == len(rows) and g.cells(rows).equals(weights)


def fingerprint(tree: Tree, carrier: FinSet) -> int:
    """The hash of Σ_x v[x] · signature(x), which one pass gives."""
    tree = tree.map(_specimens)
    for variable, axis in zip(tree.axes, carrier._axes, strict=True):
        home = tree.homes[variable]
        tree.reweight(home, axis._signatures.take(tree.nodes[home].select((variable,)).keys))
    return hash((carrier.size, tree.total()))


def _specimens(weights: Scalars) -> Scalars:
    return (
        array([x.specimen() for x in weights])
        if isinstance(weights, Boxed) and weights.field
        else weights
    )


def _agree(f: Tree, g: Tree, axes: Sequence[int]) -> bool:
    return _same(table(f, f.variables(axes)), table(g, g.variables(axes)))


def _same(first: Table, second: Table) -> bool:
    mine, theirs = aligned(first, second)
    return mine.equals(theirs)
