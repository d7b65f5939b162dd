"""Vectors, kernels and samples from and to their parts, for the packages that build on them.

Nothing here checks anything: the caller has to know that the parts make such a value.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from fiberprod import engine
from fiberprod.abstract import primitive
from fiberprod.engine import Product, Rows, Semiring, Table
from fiberprod.frames import Backend
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.sample import Sample
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Array
from fiberprod.sets import FinSet, Map, codes

V = TypeVar("V", bound=Vector)


# For the packages that may use the engine.


def product_of(vector: Vector) -> Product:
    return vector._product


def from_product(carrier: FinSet, product: Product) -> Vector:
    return Vector._of(carrier, product)


def from_table(carrier: FinSet, table: Table) -> Vector:
    return Vector._of(carrier, Product.of(codes.cells(carrier), table))


def matrix_of(kernel: Kernel) -> tuple[Vector, FinSet]:
    """The vector on the pairs of domain and codomain, and the set that the domain was cut from."""
    return kernel._matrix, kernel._whole


def from_matrix(matrix: Vector, whole: FinSet) -> Kernel:
    return Kernel._of(matrix, whole)


def draws_of(sample: Sample) -> Rows:
    return sample._rows


# For all.


@primitive
def cast(kind: type[V], vector: Vector) -> V:
    """The same entries as a value of another class, such as a `Dist`."""
    return kind._of(vector.carrier, vector._product)


def is_table(vector: Vector) -> bool:
    """Whether the entries are listed, and not a product of factors."""
    return vector._product.table is not None


def tabulated(vector: Vector) -> Vector:
    """The same vector, with its factors multiplied out."""
    return from_table(vector.carrier, engine.occupied(vector._product))


def is_rational(vector: Vector) -> bool:
    """Whether no factor has an entry in a larger field."""
    return all(weights.is_rational for weights in vector._product.weights())


def entries_of(vector: Vector) -> Scalars:
    """All entries, in the carrier's order."""
    return vector._product.entries(codes.rows(vector.carrier))


def from_entries(carrier: FinSet, entries: Scalars) -> Vector:
    return from_table(carrier, Table(codes.rows(carrier), entries))


def unordered_entries(vector: Vector) -> Scalars:
    """The nonzero entries in any order, which spares a long table the sorting."""
    return (vector._product.table or engine.occupied(vector._product)).nonzero().weights


def nonzero_codes(vector: Vector) -> tuple[list[Array], Scalars]:
    """The nonzero entries in order, after the position of each one's level on every axis."""
    table = engine.occupied(vector._product)
    return list(table.rows.flat_columns()), table.weights


def nonzero_entries(vector: Vector, *others: Vector) -> list[Scalars]:
    """The nonzero entries of a vector in order, and the entries of others at the same labels."""
    table = engine.occupied(vector._product)
    beside = [other._on(vector.carrier, "The carriers").entries(table.rows) for other in others]
    return [table.weights, *beside]


def frame_of(cells: Map, columns: Mapping[str, Vector], backend: Backend, floats: bool) -> Any:
    """A frame with a row for each value that a map takes, in turn, and a column for each vector."""
    from fiberprod.frames.tidy import tidy

    rows = codes.rule(cells).images(codes.rows(cells.dom)).flattened()
    entries = {name: v._on(cells.cod, "The carriers").entries(rows) for name, v in columns.items()}
    return tidy(cells.cod, rows, entries, backend, floats)


def frame_along(
    vector: Vector,
    zeros: bool,
    columns: Mapping[str, Scalars | Array],
    backend: Backend,
    floats: bool,
) -> Any:
    """A frame of columns in the order of `entries_of`, or without `zeros`, of `nonzero_entries`."""
    from fiberprod.frames.tidy import tidy

    rows = codes.rows(vector.carrier) if zeros else engine.occupied(vector._product).rows
    return tidy(vector.carrier, rows, columns, backend, floats)


def absorbed(vector: Vector) -> Vector:
    """The same vector, in which a factor is multiplied into one that has all of its variables."""
    return Vector._of(vector.carrier, vector._product.absorbed())


def mapped(vector: Vector, change: Callable[[Scalars], Scalars]) -> Vector:
    """The vector under a change of entries that respects products and keeps zero."""
    return Vector._of(vector.carrier, vector._product.map(change))


def simplified(vector: Vector, simplify: Callable[[Scalars], Scalars]) -> Vector:
    """The same vector, in which `simplify` rewrites each partial sum of any later sum.

    Vectors that are made from this one inherit that, and reuse the sums that it has made.
    """
    return Vector._of(vector.carrier, vector._product.in_semiring(Semiring(simplify=simplify)))
