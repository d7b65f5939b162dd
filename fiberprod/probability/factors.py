"""Vectors on grids as products of small tables, for the families that work table by table.

Two things need the tables themselves. The conditionals of a long product can have short entries
while its marginals have long ones, so `chain_rule` finds them without any marginal. And `inner`
sums a product over the cells of a long sparse table, without ever multiplying it out there.
"""

from collections.abc import Collection, Sequence

from fiberprod import engine
from fiberprod.engine import Factor, Product, Rule, Semiring, Table
from fiberprod.errors import TooLargeError
from fiberprod.probability.parts import entries_of, from_entries, from_table
from fiberprod.probability.vector import Vector
from fiberprod.rationals import mpq
from fiberprod.scalars import folds
from fiberprod.scalars.arrays import Packed, Scalars, fraction
from fiberprod.scalars.integers import Integers
from fiberprod.sets import codes, named, subgrid
from fiberprod.text import count

MAX_TABLE_BITS = 2**31

_BATCH = 2**12


def factors_of(v: Vector) -> list[Vector]:
    """Vectors on some of the variables, whose product is a multiple of v. It may be v alone."""
    grid, found = named(v.carrier), []
    for table, parts in v._product.factors:
        axes = Rule(parts).axes
        own = subgrid(grid, [grid.variables[axis] for axis in axes])
        places = {axis: place for place, axis in enumerate(axes)}
        factor = Factor(table, engine.moved(tuple(parts), places))  # type: ignore[arg-type]
        found.append(Vector._of(own, Product(codes.cells(own), (factor,)).tabulated()))
    return found


def chain_rule(tables: Sequence[Vector], parents: Sequence[Collection[str]]) -> list[Vector]:
    """For each table, the conditional of the product of all, given that table's `parents`.

    Those are the variables that it shares with earlier tables, and they must lie in one of these,
    with their levels in the same order. Where they have no mass, the row may be anything.
    """
    grids, spent = [named(table.carrier) for table in tables], 0
    numbers: dict[str, int] = {}
    scopes = [tuple([numbers.setdefault(x, len(numbers)) for x in g.variables]) for g in grids]

    def shortened(weights: Scalars) -> Scalars:
        """Only ratios matter, so the numbers need be no longer than those of the answer."""
        nonlocal spent
        weights = weights.settled().primitive()
        check_bits(spent := spent + _bits(weights))
        return Packed(weights.top, weights.bottom) if isinstance(weights, Packed) else weights

    inputs = [Table(codes.rows(v.carrier), shortened(entries_of(v))) for v in tables]
    separators = [frozenset(map(numbers.__getitem__, names)) for names in parents]
    found = engine.eliminated(inputs, scopes, separators, Semiring(simplify=shortened))
    potentials = map(from_table, grids, found)
    return [w / w.marginal(*names) for w, names in zip(potentials, parents, strict=True)]


def inner(v: Vector, w: Vector) -> mpq:
    """(v * w).total for rationals, when v has many nonzero cells and w has small factors."""
    cells, product = engine.occupied(v._product), w._on(v.carrier, "The carriers")
    fractions = [_fraction(table.weights) for table, _ in product.factors]
    factors = [
        Factor(Table(table.rows, Packed(*reduced)), parts)
        for (table, parts), reduced in zip(product.factors, fractions, strict=True)
    ]
    own, sums = Packed(*_fraction(cells.weights)), []
    for start in range(0, len(own), _BATCH):
        rows = cells.rows.between(start, min(start + _BATCH, len(own)))
        terms = [own.rearranged(lambda x, start=start: x[start : start + _BATCH])]  # type: ignore[misc]
        terms += [factor.table.listed(factor.columns(rows)) for factor in factors]
        above, below = zip(*map(fraction, terms), strict=True)
        sums.append(folds.sum_of_fractions(above, below))
    return mpq(folds.total(sums) * product.scale)


def in_lowest_terms(v: Vector) -> Vector:
    """The same vector as one table of reduced fractions. `*` and `/` alone never reduce them."""
    entries = entries_of(v)
    return from_entries(v.carrier, Packed(*_fraction(entries)) if entries.is_rational else entries)


def size_in_bits(v: Vector) -> int:
    """The length of all entries. Fields other than the rationals keep their own limits."""
    return _bits(entries_of(v))


def check_bits(size: float) -> None:
    if size > MAX_TABLE_BITS:
        raise TooLargeError(
            f"The exact numbers would be past the limit of {count(MAX_TABLE_BITS)} bits in all; "
            "use fewer or smaller cliques."
        )


def _bits(values: Scalars) -> int:
    sides = (values.top, values.bottom) if isinstance(values, Packed) else ()
    return sum([x.bit_length() for side in sides if side for x in side.values.ravel().tolist()])


def _fraction(values: Scalars) -> tuple[Integers, Integers]:
    """Numerators and denominators, in lowest terms."""
    return Integers.cancel(*fraction(values))
