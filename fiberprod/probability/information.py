"""Entropy and distances.

The logarithm of a product is a sum over its factors, so E_f[log g] needs only the marginal of f on
each factor of g. Total variation has no such form, and lists the nonzero cells.
"""

import math
from typing import Any

from fiberprod import engine
from fiberprod.engine import Cells, Product
from fiberprod.errors import InputValueError
from fiberprod.probability.algebra import stranded
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import ONE, Scalars, array, constant
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.scalars.logarithms import log_sum
from fiberprod.text import brief


def entropy(f: Product, base: Any) -> float:
    return abs(log_sum(_mean_log(f, f), _base(base)))


def divergence(f: Product, g: Product, base: Any) -> float:
    unit = _base(base)
    if stranded(f, g) is not None:
        return math.inf
    negated = [(masses * constant(-ONE), values) for masses, values in _mean_log(f, g)]
    return log_sum(_mean_log(f, f) + negated, unit)


def total_variation(f: Product, g: Product) -> Scalar:
    _, mine, theirs = engine.aligned(engine.occupied(f), engine.occupied(g))
    larger = mine.exceeds(theirs).nonzero()[0]
    return mine.take(larger).total() - theirs.take(larger).total()


def _mean_log(f: Product, g: Product) -> list[tuple[Scalars, Scalars]]:
    """E_f[log g], as arrays of coefficients and of arguments of the logarithm."""
    if f.table is not None or g.table is not None:
        masses = engine.occupied(f)
        return [(masses.weights, g.entries(masses.rows))]
    factors = (g := g.absorbed()).factors
    boxes = [Cells(table.rows.sizes) for table, _ in factors]
    margins = map(engine.occupied, engine.margins(f, [parts for _, parts in factors], boxes))
    terms = [(m.weights, x.table.listed(m.rows)) for x, m in zip(factors, margins, strict=True)]
    return [*terms, (array([1]), array([g.scale]))]


def _base(base: Any) -> mpq | None:
    if base is not None and rational(base) <= 1:
        raise InputValueError(f"The base of a logarithm must exceed 1, not {brief(base)}; try 2.")
    return None if base is None else rational(base)
