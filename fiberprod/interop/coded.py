"""Rows, rules and products as tuples of numbers, and back with their structure checked.

Malformed input raises a built-in error, which `load` reports as damage.
"""

import math
from typing import Any

import numpy as np

from fiberprod.engine import (
    MAX_CELLS,
    Axes,
    Factor,
    Lookup,
    Part,
    Product,
    Rows,
    Rule,
    Table,
    box,
    trimmed,
)
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import ONE, Packed, Scalars, array, ones
from fiberprod.scalars.gate import scalar
from fiberprod.scalars.integers import Array, Integers
from fiberprod.sets import FinSet, codes

Fields = tuple[Any, ...]


def ensure(condition: object, claim: str) -> None:
    if not condition:
        raise ValueError(f"expected that {claim}")


def write_codes(values: Array) -> Fields:
    return tuple(map(int, values.tolist()) if values.dtype == object else values.tolist())


def _integers(numbers: Fields) -> Integers:
    ensure(set(map(type, numbers)) <= {int}, "numbers are integers")
    return Integers.of(numbers)


def read_codes(written: Fields, size: int, length: int | None = None) -> Array:
    values = _integers(written).values
    ensure(length in (None, len(values)), "columns are equally long")
    ensure(((values >= 0) & (values < size)).all(), f"codes are from 0 to {size - 1}")
    return values.astype(np.intp, copy=False)


def _read_axes(axes: Fields, carrier: FinSet) -> Axes:
    return tuple(read_codes(axes, codes.cells(carrier).width).tolist())


def write_rows(rows: Rows) -> Fields | None:
    return None if rows.is_box else tuple(map(write_codes, rows.flat_columns()))


def read_rows(columns: Fields | None, sizes: tuple[int, ...], length: int) -> Rows:
    if columns is None:
        ensure(math.prod(sizes) == length, "a full table has an entry for each row")
        return box(sizes)
    read = (read_codes(column, size, length) for column, size in zip(columns, sizes, strict=True))
    return Rows(sizes, tuple(read), (length,))


def _read_distinct(columns: Fields | None, sizes: tuple[int, ...], length: int) -> Rows:
    rows = read_rows(columns, sizes, length)
    ensure(len(rows.distinct()[0]) == length, "the rows of a table differ")
    return rows


def write_scalars(values: Scalars) -> Fields:
    if not isinstance(values, Packed):
        return (tuple(values),)
    return (
        write_codes(values.top.values),
        values.bottom and write_codes(values.bottom.values),
        values.unit,
    )


def read_scalars(fields: Fields) -> Scalars:
    if len(fields) == 1:
        return array(list(map(scalar, fields[0])))
    tops, bottoms, unit = fields
    ensure(type(unit) is mpq and unit > 0, "a unit is a positive rational")
    if bottoms is None:
        return Packed(_integers(tops), None, unit)
    ensure(len(bottoms) == len(tops) and min(bottoms, default=1) > 0, "denominators are positive")
    return Packed(_integers(tops), _integers(bottoms), unit)


def _write_part(part: Part) -> int | Fields:
    if isinstance(part, int):
        return part
    return part.axes, write_rows(part.rows), write_codes(part.codes)


def _read_lookup(
    dom: FinSet, axes: Fields, columns: Fields | None, values: Fields, size: int
) -> Lookup:
    read = _read_axes(axes, dom)
    rows = _read_distinct(columns, tuple([codes.levels(dom, x).size for x in read]), len(values))
    return Lookup(read, rows, read_codes(values, size), size)


def write_rule(rule: Rule) -> Fields:
    return tuple(map(_write_part, rule.parts))


def read_rule(parts: Fields, dom: FinSet, cod: FinSet) -> Rule:
    def read(part: Any, size: int) -> Part:
        if not isinstance(part, tuple):
            (axis,) = _read_axes((part,), dom)
            ensure(codes.levels(dom, axis).size == size, "a copied axis keeps its size")
            return axis
        axes, columns, values = part
        if not (lookup := _read_lookup(dom, axes, columns, values, size)).rows.is_box:
            reached = codes.image(dom, Rule(lookup.axes))
            ensure((lookup.rows.find(reached) >= 0).all(), "a map is total")
        return lookup

    return Rule([read(x, size) for x, size in zip(parts, codes.cells(cod).sizes, strict=True)])


def write_product(product: Product) -> dict[str, Any]:
    def write(part: Part) -> int | Fields:
        return part if isinstance(part, int) else (_write_part(part), part.size)

    factors = (
        (tuple(map(write, parts)), write_rows(table.rows), write_scalars(table.weights))
        for table, parts in trimmed(product).factors
    )
    return {"factors": tuple(factors), "scale": product.scale}


def read_product(carrier: FinSet, factors: Fields, scale: Any) -> Product:
    cells, read = codes.cells(carrier), list[Factor]()

    def read_part(part: Any) -> Part:
        if not isinstance(part, tuple):
            return _read_axes((part,), carrier)[0]
        (axes, columns, values), size = part
        ensure(type(size) is int and 0 < size <= MAX_CELLS, "a lookup has a size")
        if not (lookup := _read_lookup(carrier, axes, columns, values, size)).rows.is_box:
            ensure(len(lookup.rows), "a lookup has a row")
            read.append(Factor(Table(lookup.rows, ones(len(lookup.rows))), lookup.axes))
        return lookup

    for written, columns, entries in factors:
        parts, weights = tuple(map(read_part, written)), read_scalars(entries)
        rows = _read_distinct(columns, cells.sizes_of(parts), len(weights))
        read.append(Factor(Table(rows, weights), parts))
    scale = scalar(scale)
    if len(read) == 1 and read[0].parts == tuple(range(cells.width)):
        table = read[0].table
        ensure(
            not cells.pairing or cells.holds(table.nonzero().rows).all(),
            "weights lie in the carrier",
        )
        return Product.of(cells, table).scaled(ONE if scale == 1 else scale)
    return Product(cells, tuple(read), scale)


def from_tree(tables: Fields, links: Fields) -> Fields:
    """The factors of a tree of version 1. A link's entries go into the table at its far end."""
    factors = list(tables)
    for _, (far, _, keys), entries in links:
        read_codes((far,), len(tables))
        axes, columns, written = factors[far]
        weights, scales = read_scalars(written), read_scalars(entries)
        weights = weights * scales.take(read_codes(keys, len(scales), len(weights)))
        factors[far] = axes, columns, write_scalars(weights)
    return tuple(factors)
