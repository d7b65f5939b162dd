"""The order of vectors, entry by entry. The maximum of v and w is v + w − minimum(v, w)."""

from fiberprod import engine
from fiberprod.engine import Table
from fiberprod.probability.parts import from_table
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import add, flags


def minimum(v: Vector, w: Vector) -> Vector:
    """The lesser entry at each label, of two vectors on one carrier.

    >>> minimum(fp.Vector({"a": 1, "b": 5}), fp.Vector({"b": 2, "a": 3}))
    Vector({'a': 1, 'b': 2})
    """
    tables = map(engine.tabulated, (v._product, w._on(v.carrier, "The carriers")))
    rows, first, second = engine.aligned(*tables)
    is_greater = first.exceeds(second)
    lesser = add(first * flags(~is_greater), second * flags(is_greater))
    return from_table(v.carrier, Table(rows, lesser))
