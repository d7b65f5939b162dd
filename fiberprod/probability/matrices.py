"""The matrix of a kernel: a vector on the pairs of its domain and its codomain."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from fiberprod import engine
from fiberprod.engine import Product, Rule, Table
from fiberprod.errors import InputValueError
from fiberprod.probability.vector import Vector, has_zeros, indicator
from fiberprod.scalars.arrays import concatenate
from fiberprod.sets import FinSet, Map, Pullback, codes, distinct, product


def stacked(dom: FinSet, rows: Sequence[Vector], cod: FinSet) -> Vector:
    """The matrix with these rows, which may be on parts of the codomain."""
    tables = [
        engine.occupied(row._on(cod, "The rows' carriers"))
        if row.carrier == cod or codes.has_names(row.carrier)
        else relisted(row, cod)
        for row in rows
    ]
    sources = codes.rows(dom).take(np.repeat(np.arange(dom.size), [len(x.rows) for x in tables]))
    cells = sources.beside(engine.stack([x.rows for x in tables]))
    table, pairs = Table.grouped(cells, concatenate([x.weights for x in tables])), product(dom, cod)
    return Vector._of(pairs, Product.of(codes.cells(pairs), table))


def codomain(carriers: Sequence[FinSet]) -> FinSet:
    """The carrier that the rows share, or else the union. Rows on a grid have to share it."""
    if any(map(codes.has_names, carriers)) or all(x == carriers[0] for x in carriers):
        return carriers[0]
    return FinSet(distinct(list(chain.from_iterable(carriers))))


def pairs_of(matrix: Vector) -> Pullback:
    assert isinstance(matrix.carrier, Pullback)
    return matrix.carrier


def pairing(u: Map, v: Map, pairs: FinSet | None = None) -> Map:
    """x ↦ (u(x), v(x)), for maps on one set."""
    rule = Rule([*codes.rule(u).parts, *codes.rule(v).parts])
    return codes.map_of(Map, u.dom, pairs or product(inhabited(u.cod), v.cod), rule)


def relisted(masses: Vector, carrier: FinSet) -> Table:
    """The masses, in the codes of another set that has every label of mass."""
    table = engine.occupied(masses._product)
    labels = list(codes.decode_all(masses.carrier, table.rows))
    return Table(codes.encode_all(carrier, labels), table.weights)


def support(masses: Vector) -> Map:
    """The inclusion of the labels that have mass. If all do, the set keeps its structure."""
    if not has_zeros(masses) or indicator(masses).total == masses.carrier.size:
        return Map.identity(masses.carrier)
    return Map.from_function(masses.support, lambda label: label, masses.carrier)


def inhabited(labels: FinSet, role: str = "domain") -> FinSet:
    if not labels:
        raise InputValueError(f"The {role} of a kernel is empty; give it at least one label.")
    return labels
