"""What the algebra of vectors does to products of factors, beyond pulling and multiplying them.

Rule Z stands here: 0/0 is 0, and anything else over 0 is an error. So division is the product with
a `reciprocal` that is 0 at 0, once `stranded` has found no entry that this would lose.
"""

from collections.abc import Iterator
from operator import methodcaller

import numpy as np

from fiberprod import engine
from fiberprod.engine import Cells, Factor, Product, Rows, Rule, Table
from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.scalars.arrays import Scalars, add, integers, ones
from fiberprod.scalars.field import FieldElement
from fiberprod.sets import FinSet, codes, recoding
from fiberprod.text import brief, number


def aggregate(v: Product, rule: Rule, cod: FinSet, *, is_onto: bool) -> Product:
    """The sum along a rule. If that only reorders axes and levels, nothing has to be summed."""
    if is_onto and v.table is None and rule.permutes(v.cells.width):
        return codes.pull(v, rule.inverse(), cod)
    cells = codes.cells(cod)
    try:
        return engine.push(v, rule, cells)
    except engine.TooWideError:
        # A plan does not see zeros, which may leave few enough cells to list.
        if not has_zeros(v) or engine.total(v.support()) > engine.listing_limit(v.cells.width):
            raise
        return engine.push(Product.of(v.cells, engine.occupied(v), v.semiring), rule, cells)


def carried(v: Product, source: FinSet, target: FinSet, roles: str) -> Product:
    """A product on one set, in the codes of another that must equal it."""
    rule = recoding(source, target, roles)
    return v if rule is None else aggregate(v, rule, target, is_onto=True)


def plus(v: Product, w: Product) -> Product:
    rows, first, second = engine.aligned(engine.tabulated(v), engine.tabulated(w))
    return Product.of(v.cells, Table(rows, add(first, second)))


def reciprocal(v: Product) -> Product:
    """1 / v, and 0 where v is 0."""
    return v.map(methodcaller("inverse"))


def has_zeros(v: Product) -> bool:
    """False only if no entry is zero."""
    return not (v.scale and all(v.is_full(table) for table, _ in v.factors))


def stranded(v: Product, divisor: Product) -> Rows | None:
    """A cell at which v is not zero but the divisor is, if there is one."""
    if not has_zeros(divisor):
        return None
    if v.table is not None or v.cells.is_small:
        rows = engine.occupied(v).rows
        return _first(rows, ~divisor.support().entries(rows).nonzero())
    support = v.support()
    if not divisor.scale:
        return engine.greatest(support) or None
    doubtful = [factor for factor in divisor.factors if not divisor.is_full(factor.table)]
    scopes, boxes = [x.parts for x in doubtful], [Cells(x.table.rows.sizes) for x in doubtful]
    for (table, parts), reached in zip(
        doubtful, engine.margins(support, scopes, boxes), strict=True
    ):
        for rows in _nonzero_rows(reached):
            if (row := _first(rows, ~table.listed(rows).nonzero())) is not None:
                return engine.greatest(support.times([Factor(Table(row, ones(1)), parts)]))
    return None


def _nonzero_rows(counts: Product) -> Iterator[Rows]:
    """All of them, after a few that are quicker to find if all may be too many to list."""
    if counts.table is None and engine.total(counts):
        yield engine.draw(counts.support(), 64, np.random.default_rng(0))
    yield engine.occupied(counts).rows


def _first(rows: Rows, mask: np.ndarray[tuple[int], np.dtype[np.bool_]]) -> Rows | None:
    return rows.take(np.flatnonzero(mask)[:1]) if mask.any() else None


def nonnegative(v: Product, carrier: FinSet) -> Product:
    """The same vector from factors without a negative weight. A negative entry is refused."""
    if v.is_nonnegative():
        return v
    is_rational = all(weights.is_rational for weights in v.weights())
    if is_rational and not v.table and engine.total(sizes := v.map(_absolute)) == engine.total(v):
        return sizes
    try:
        table = engine.occupied(v)
    except TooLargeError:
        if not is_rational:
            raise
        raise InputValueError("Some masses are below 0, but none may be; correct them.") from None
    if (row := _first(table.rows, table.weights.negative())) is None:
        return Product.of(v.cells, table)
    (label,), (value,) = codes.decode_all(carrier, row), table.listed(row)
    is_symbolic = isinstance(value, FieldElement)
    remedy = "use a Model to say where it is valid" if is_symbolic else "correct it"
    raise InputValueError(
        f"The mass of {brief(label)} is {number(value)}, but masses must be at least 0; {remedy}."
    )


def _absolute(weights: Scalars) -> Scalars:
    return weights * integers(1 - 2 * weights.negative())
