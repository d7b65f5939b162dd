"""Entropy and distances.

The logarithm of a product is a sum over its factors, so E_f[log g] needs only the marginal of f on
each factor of g. Total variation has no such form, and lists the nonzero cells.
"""

import math
from collections.abc import Sequence
from typing import Any

from fiberprod import engine
from fiberprod.engine import Cells, Product
from fiberprod.errors import InputValueError
from fiberprod.probability.algebra import stranded
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import ONE, Scalars, array, constant
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.scalars.logarithms import exact_sum, log_sum
from fiberprod.text import brief, require


def entropy(added: Sequence[Product], less: Sequence[Product], base: Any, exact: bool) -> Any:
    """The sum of some entropies less that of others, which is known to be at least 0."""
    unit = _base(base, exact)
    terms = [term for f in added for term in _negated(_mean_log(f, f))]
    terms += [term for f in less for term in _mean_log(f, f)]
    return exact_sum(terms) if exact else abs(log_sum(terms, unit))


def divergence(f: Product, g: Product, base: Any, exact: bool) -> Any:
    unit = _base(base, exact)
    if stranded(f, g) is not None:
        return math.inf
    terms = _mean_log(f, f) + _negated(_mean_log(f, g))
    return exact_sum(terms) if exact else log_sum(terms, unit)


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


def _negated(terms: list[tuple[Scalars, Scalars]]) -> list[tuple[Scalars, Scalars]]:
    return [(masses * constant(-ONE), values) for masses, values in terms]


def _base(base: Any, exact: bool) -> mpq | None:
    require(exact, bool, "`exact`")
    if exact and base is not None:
        raise InputValueError(
            "An exact logarithm is in nats, so it takes no `base`; leave that out, and write n "
            "bits as `n * Logarithm(2)`."
        )
    if base is not None and rational(base) <= 1:
        raise InputValueError(f"The base of a logarithm must exceed 1, not {brief(base)}; try 2.")
    return None if base is None else rational(base)
