"""Entropy and distances.

The logarithm of a tree is a sum over its tables, so E_f[log g] needs only the marginal of f on
each table of g. Total variation has no such form, and lists the nonzero cells.
"""

import math
from typing import Any

from gmpy2 import mpq

from fiberprod.engine.contraction import occupied
from fiberprod.engine.tree import Tree, look_up
from fiberprod.errors import InputValueError
from fiberprod.probability.comparison import aligned
from fiberprod.scalars.arrays import ONE, Scalars, constant
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.scalars.logarithms import log_sum
from fiberprod.text import brief


def entropy(f: Tree, base: Any) -> float:
    return abs(log_sum(_mean_log(f, f), _base(base)))


def divergence(f: Tree, g: Tree, base: Any) -> float:
    unit = _base(base)
    if len(f.nodes) > 1 and f.support().total() > g.support().total():
        return math.inf
    cross = _mean_log(f, g)
    if not all(values.nonzero().all() for _, values in cross):
        return math.inf
    return log_sum(_mean_log(f, f) + _negated(cross), unit)


def total_variation(f: Tree, g: Tree) -> Scalar:
    mine, theirs = aligned(occupied(f), occupied(g))
    larger = mine.exceeds(theirs).nonzero()[0]
    return mine.take(larger).total() - theirs.take(larger).total()


def _mean_log(f: Tree, g: Tree) -> list[tuple[Scalars, Scalars]]:
    """E_f[log g], as arrays of coefficients and of arguments of the logarithm."""
    f.calibrate()
    terms = []
    for axes, rows, weights in g.factors:
        cells, masses = occupied(f, axes)
        terms.append((masses, look_up(rows, weights, cells).rearranged(cells.flat)))
    return terms


def _negated(terms: list[tuple[Scalars, Scalars]]) -> list[tuple[Scalars, Scalars]]:
    return [(coefficients * constant(-ONE), values) for coefficients, values in terms]


def _base(base: Any) -> mpq | None:
    if base is not None and rational(base) <= 1:
        raise InputValueError(f"The base of a logarithm must exceed 1, not {brief(base)}; try 2.")
    return None if base is None else rational(base)
