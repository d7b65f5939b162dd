"""Equality and hashing of products on one set, whatever their factors.

Two non-negative products are equal if each has the other's marginal on each of the other's factors:
the logarithm of a product is a sum over its factors, so both KL divergences then vanish. With signs
that argument fails, and instead Σ (f − g)² = Σ f² − 2 Σ fg + Σ g² has to be zero.
"""

from collections import defaultdict
from collections.abc import Hashable

from fiberprod import engine
from fiberprod.engine import Cells, Lookup, Part, Product, Table
from fiberprod.scalars.arrays import Scalars, array
from fiberprod.sets import FinSet, codes


def equal(f: Product, g: Product) -> bool:
    if f.table is None:
        f, g = g, f
    if g.table is not None or f.cells.is_small:
        return _same(engine.tabulated(f), engine.tabulated(g))
    if f.table is None:
        if _have_equal_factors(f.absorbed(), g.absorbed()):
            return True
        if not _have_equal_margins(f, g):
            return False
        if f.is_nonnegative() and g.is_nonnegative():
            return True
        if all(weights.is_rational for x in (f, g) for weights in x.weights()):
            return bool(engine.total(f * f) + engine.total(g * g) == 2 * engine.total(f * g))
    elif f.table.rows.is_box and f.cells.pairing is None:
        return f.table.weights.equals(g.entries(f.table.rows))
    listed = engine.occupied(f)
    return g.entries(listed.rows).equals(listed.weights) and bool(
        engine.total(g.support()) == len(listed.rows)
    )


def fingerprint(v: Product, carrier: FinSet) -> int:
    """The hash of Σ_x v[x] · signature(x), which one pass gives."""
    return hash(engine.total(v.map(_specimens).times(codes.signatures(carrier))))


def _specimens(weights: Scalars) -> Scalars:
    return weights if weights.is_rational else array([x.specimen() for x in weights])


def _have_equal_factors(f: Product, g: Product) -> bool:
    mine, theirs = _by_parts(f), _by_parts(g)
    return (
        mine.keys() == theirs.keys()
        and all(len(mine[parts]) == len(theirs[parts]) for parts in mine)
        and f.scale == g.scale
        and all(all(map(_same, mine[parts], theirs[parts])) for parts in mine)
    )


def _by_parts(v: Product) -> dict[tuple[Hashable, ...], list[Table]]:
    def key(part: Part) -> Hashable:
        return part.identity if isinstance(part, Lookup) else part

    tables = defaultdict(list)
    for table, parts in v.factors:
        tables[tuple(map(key, parts))].append(table)
    return tables


def _have_equal_margins(f: Product, g: Product) -> bool:
    scopes = [(), *(parts for _, parts in f.factors + g.factors)]
    boxes = [Cells(f.cells.sizes_of(parts)) for parts in scopes]
    mine, theirs = (engine.margins(x, scopes, boxes) for x in (f, g))
    return all(map(_are_equal_margins, mine, theirs))


def _are_equal_margins(a: Product, b: Product) -> bool:
    return _same(engine.tabulated(a), engine.tabulated(b))


def _same(first: Table, second: Table) -> bool:
    _, mine, theirs = engine.aligned(first, second)
    return mine is theirs or mine.equals(theirs)
