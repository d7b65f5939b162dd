"""Vectors in K^I, and their algebra.

Five operations make everything else: `pull` back along a map, `aggregate` along a map
(Definition 2), add, multiply, and divide under rule Z. Pulling and aggregating are functors, and
adjoint to each other: (v.aggregate(p) * w).total == (v * w.pull(p)).total.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, tee
from typing import TYPE_CHECKING, Any, Self, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from fiberprod import engine
from fiberprod.abstract import primitive
from fiberprod.engine import Product, Table
from fiberprod.errors import CarrierError, InputTypeError, TooLargeError, ZeroMassError
from fiberprod.frames import Backend
from fiberprod.probability import algebra, comparison, display, events
from fiberprod.probability.crosstab import Crosstab
from fiberprod.probability.events import Event
from fiberprod.probability.reading import entries, read
from fiberprod.probability.refusals import naming_variables
from fiberprod.scalars.arrays import ONE
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import scalar
from fiberprod.sets import (
    FinSet,
    Grid,
    Label,
    Map,
    Surjection,
    codes,
    named,
    projection,
    subgrid,
    union,
)
from fiberprod.sets.variables import recoded, renamed
from fiberprod.text import brief, pretty, require

if TYPE_CHECKING:
    from fiberprod.probability.dist import Dist
    from fiberprod.scalars.annotations import Entry, Exact

MAX_DIMENSIONS = 64  # numpy's own limit.


@primitive
@attrs.frozen(init=False, eq=False, repr=False)
class Vector:
    """An exact entry, of any sign, for each label of a finite set.

    `values` is a mapping; with `on`, labels that it leaves out are zero. With `on` it may also be a
    sequence or an integer array in the carrier's order, or in a grid's shape, or another vector.

    Vectors add, multiply and divide entry by entry, and scale by exact numbers. On grids `*` and
    `/` match variables by name, and the result has the variables of both.

    >>> counts = Vector([[1, 3], [2, 2]], on=fp.Grid({"x": "ab", "y": [0, 1]}))
    >>> (100 * counts / counts.marginal("x"))["a", 1], counts.total
    (mpq(75,1), mpq(8,1))
    """

    carrier: FinSet
    _product: Product

    __array_ufunc__ = None  # numpy's integers then leave `n * v` to the vector.

    def __init__(
        self,
        values: Mapping[Any, Exact] | Sequence[Exact | Sequence[Any]] | NDArray[Any] | Vector,
        on: FinSet | None = None,
    ) -> None:
        if isinstance(values, Vector):
            on = values.carrier if on is None else on
            require(on, FinSet, "`on`")
            self.__attrs_init__(on, values._on(on, "The vector's carrier and `on`"))
        else:
            on, table = read(values, on)
            self.__attrs_init__(on, Product.of(codes.cells(on), table))
        self._validate()

    @classmethod
    def _of(cls, carrier: FinSet, product: Product) -> Self:
        """A value that is known to be of this class."""
        made = object.__new__(cls)
        made.__attrs_init__(carrier, product)
        return made

    @classmethod
    @primitive
    def from_function(cls, on: FinSet, cell: Callable[[Label], Exact]) -> Self:
        """The entry `cell(label)` at each label.

        >>> Vector.from_function(fp.FinSet([1, 2, 3]), lambda n: n * n)
        Vector({1: 1, 2: 4, 3: 9})
        """
        require(on, FinSet, "`on`")
        if not callable(cell):
            raise InputTypeError(f"Expected a function of one label, not {brief(cell)}.")
        table = Table(codes.rows(on), entries([cell(label) for label in on], on))
        return cls(Vector._of(on, Product.of(codes.cells(on), table)))

    # Reading.

    def __getitem__(self, label: Label) -> Entry:
        return self._product.cell(codes.encode(self.carrier, label))  # type: ignore[no-any-return]

    def __iter__(self) -> Iterator[Label]:
        return iter(self.carrier)

    def __contains__(self, label: object) -> bool:
        return label in self.carrier

    def keys(self) -> FinSet:
        """The carrier. With it, `dict(v)` works."""
        return self.carrier

    def values(self) -> Iterator[Entry]:
        """Every entry, in the carrier's order. Entries are computed as they are read."""
        return engine.values(self._product)

    def items(self) -> Iterator[tuple[Label, Entry]]:
        """Every label with its entry, as in `values`."""
        return zip(self.carrier, self.values(), strict=True)

    @naming_variables
    def nonzero(self) -> Iterator[tuple[Label, Entry]]:
        """Like `items`, but only the nonzero cells, however large the carrier is.

        >>> dict(Vector({"b": 2}, on=fp.FinSet("ab")).nonzero())
        {'b': mpq(2,1)}
        """
        if self._product.table is not None:
            table = engine.occupied(self._product)
            return zip(self._labels(iter([table.rows])), table.weights, strict=True)
        first, second = tee(engine.batches(self._product))
        return zip(self._labels(first), engine.stream(self._product, second), strict=True)

    @cached_property
    @naming_variables
    def support(self) -> FinSet:
        """The labels whose entry is not zero."""
        return FinSet(list(self._labels(engine.batches(self._product))))

    @cached_property
    @naming_variables
    def total(self) -> Entry:
        """The sum of all entries."""
        return cast("Entry", engine.total(self._product))

    @naming_variables
    def mode(self) -> Label:
        """A label of greatest entry. No entry may be negative.

        >>> Vector({"a": 1, "b": 3, "c": 2}).mode()
        'b'
        """
        if not self.carrier:
            raise ZeroMassError("The carrier is empty, so there is no mode; give it a label.")
        product = self._nonnegative_product
        row = engine.greatest(product) or engine.greatest(Product(product.cells))
        return next(iter(codes.decode_all(self.carrier, row)))

    # The algebra.

    def pull(self, p: Map) -> Vector:
        """The vector x ↦ v[p(x)], for a map p into the carrier.

        >>> Vector({0: 5, 1: 7}).pull(fp.Map({"a": 0, "b": 1, "c": 1}))
        Vector({'a': 5, 'b': 7, 'c': 7})
        """
        require(p, Map, "The argument of `pull`")
        return Vector._of(p.dom, codes.pull(self._product, codes.rule_into(p, self.carrier), p.dom))

    @naming_variables
    def aggregate(self, p: Map | Callable[[Label], Label]) -> Self:
        """The sum over each fiber of a map, or of a function of the labels (Definition 2).

        >>> Vector({"a": 1, "b": 2, "c": 3}).aggregate(fp.Map({"a": 0, "b": 1, "c": 1}))
        Vector({0: 1, 1: 5})
        """
        if not isinstance(p, Map):
            p = Surjection.from_function(self.carrier, p) if callable(p) else p
            require(p, Map, "The argument of `aggregate`")
        rule, is_onto = codes.rule_from(p, self.carrier), isinstance(p, Surjection)
        return self._of(p.cod, algebra.aggregate(self._product, rule, p.cod, is_onto=is_onto))

    def __add__(self, other: Vector) -> Vector:
        if not isinstance(other, Vector):
            raise InputTypeError(f"Only a vector can be added to a vector, not {brief(other)}.")
        if isinstance(self.carrier, Grid) and isinstance(other.carrier, Grid):
            other = other.marginal(*_same_variables(self.carrier, other.carrier))
        theirs = other._on(self.carrier, "The carriers")
        return Vector._of(self.carrier, algebra.plus(self._product, theirs))

    def __radd__(self, other: int) -> Vector:
        """`sum` starts from 0."""
        return Vector(self) if type(other) is int and other == 0 else self + other  # type: ignore[operator]

    def __neg__(self) -> Vector:
        return self * -1

    def __sub__(self, other: Vector) -> Vector:
        return self + (-other if isinstance(other, Vector) else other)

    def __mul__(self, other: Vector | Exact) -> Vector:
        if not isinstance(other, Vector):
            return Vector._of(self.carrier, self._product.scaled(_factor(other)))
        if other.carrier is self.carrier:
            return Vector._of(self.carrier, self._product * other._product)
        carrier, (mine, theirs) = _together([self, other])
        return Vector._of(carrier, mine * theirs)

    __rmul__ = __mul__

    def __truediv__(self, other: Vector | Exact) -> Vector:
        if not isinstance(other, Vector):
            if not (divisor := _factor(other)):
                raise ZeroMassError("A vector is divided by zero; use a nonzero divisor.")
            return Vector._of(self.carrier, self._product.scaled(ONE / divisor))
        if lost := stranded(self, other):
            raise ZeroMassError(
                f"The cell {brief(lost[0])} divides a nonzero entry by zero; only 0/0 is defined, "
                "so restrict the dividend with `where` first."
            )
        return self * reciprocal(other)

    def where(self, event: Event) -> Vector:
        """The entries on an event (see `Dist.prob`), and 0 elsewhere.

        >>> Vector({"a": 1, "b": 2}).where({"b"})
        Vector({'a': 0, 'b': 2})
        """
        return Vector._of(self.carrier, events.restricted(self._product, self.carrier, event))

    @naming_variables
    def normalize(self) -> Dist:
        """The distribution in proportion to non-negative entries.

        >>> Vector({"a": 3, "b": 1}).normalize()
        Dist({'a': '3/4', 'b': '1/4'})
        """
        from fiberprod.probability.dist import Dist

        if (product := engine.normalized(self._nonnegative_product)) is None:
            raise ZeroMassError("All entries are zero; a distribution needs a positive one.")
        return Dist._of(self.carrier, product)

    # On named variables.

    def marginal(self, *names: str) -> Self:
        """On a grid, the aggregate onto these variables. Labels are tuples, even for one name.

        >>> Vector([1, 2, 3, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).marginal("x")["b",]
        mpq(7,1)
        """
        if names == (grid := named(self.carrier)).variables:
            return self
        return self.aggregate(projection(grid, subgrid(grid, names)))

    @naming_variables
    def marginals(self) -> dict[str, Self]:
        """On a grid, the marginal of every variable, for about the price of two."""
        grids = codes.single_variables(named(self.carrier))
        scopes, boxes = [(axis,) for axis in range(len(grids))], list(map(codes.cells, grids))
        found = engine.margins(self._product, scopes, boxes)
        return {x.variables[0]: self._of(x, v) for x, v in zip(grids, found, strict=True)}

    def rename(self, names: Mapping[str, str]) -> Self:
        """On a grid, the same entries with some variables renamed, as `glue` may need.

        >>> Vector([1, 2], on=fp.Grid({"x": "ab"})).rename({"x": "y"}).carrier
        Grid({'y': ['a', 'b']})
        """
        return self._of(renamed(named(self.carrier), names), self._product)

    def recode(self, codings: Mapping[str, Mapping[Any, Label] | Callable[[Label], Label]]) -> Self:
        """On a grid, merges or renames the levels of some variables, by a mapping or a function.

        >>> Vector([1, 2, 3], on=fp.Grid({"age": [15, 30, 70]})).recode({"age": lambda n: n >= 18})
        Vector({(False,): 1, (True,): 5}, on=Grid({'age': [False, True]}))
        """
        return self.aggregate(recoded(named(self.carrier), codings))

    # Exports.

    def to_numpy(self) -> NDArray[np.float64]:
        """The nearest float to each entry, in a grid's shape or else in one row."""
        rows = codes.rows(self.carrier)
        floats = self._product.absorbed().entries(rows).floats()
        if not isinstance(self.carrier, Grid):
            return floats
        if len(rows.sizes) > MAX_DIMENSIONS:
            raise TooLargeError(f"An array has at most {MAX_DIMENSIONS} axes; take a marginal.")
        if math.prod(filter(None, rows.sizes)) > sys.maxsize // floats.itemsize:
            raise TooLargeError("Even an empty array cannot have this shape; take a marginal.")
        return floats.reshape(rows.sizes)

    def to_xarray(self) -> Any:
        """On a grid, the nearest floats as an xarray `DataArray` with labelled axes."""
        from fiberprod.frames.labelled import to_array

        return to_array(named(self.carrier), self.to_numpy())

    def crosstab(
        self, rows: str | Sequence[str], columns: str | Sequence[str], totals: bool = False
    ) -> Crosstab:
        """On a grid, a two-way table of some variables against others. The rest are summed out."""
        return Crosstab(self, rows, columns, totals)

    def to_frame(
        self, backend: Backend = "pandas", *, floats: bool = False, zeros: bool = True
    ) -> Any:
        """A "pandas", "polars" or "pyarrow" frame with a row for each cell, or each nonzero one.

        Entries are exact unless `floats` asks for the nearest floats. Only pandas holds fractions
        as numbers; the others hold them as text.

        >>> Vector(["1/4", 2], on=fp.Grid({"x": "ab"})).to_frame()
           x value
        0  a   1/4
        1  b     2
        """
        from fiberprod.frames.tidy import tidy

        require(zeros, bool, "`zeros`")
        rows = codes.rows(self.carrier) if zeros else engine.occupied(self._product).rows
        return tidy(self.carrier, rows, {"value": self._product.entries(rows)}, backend, floats)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector):
            return NotImplemented
        theirs = other._product
        if other.carrier is not self.carrier:
            if (rule := codes.translation(other.carrier, self.carrier)) is None:
                return False
            if not rule.is_identity:
                theirs = algebra.aggregate(theirs, rule, self.carrier, is_onto=True)
        return self._product is theirs or comparison.equal(self._product, theirs)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        product = self._product
        content = product.table or (tuple(product.factors), product.scale)
        return _unpickled, (type(self), self.carrier, content)

    def __repr__(self) -> str:
        return display.constructor(type(self).__name__, self.carrier, self._product)

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return display.plain(type(self).__name__, self.carrier, self._product)

    def _repr_html_(self) -> str:
        return display.html(type(self).__name__, self.carrier, self._product)

    @cached_property
    @naming_variables
    def _hash(self) -> int:
        return comparison.fingerprint(self._product, self.carrier)

    @property
    def _is_nonnegative(self) -> bool:
        return self._product.is_nonnegative()

    @property
    def _nonnegative_product(self) -> Product:
        return (
            self._product
            if self._is_nonnegative
            else algebra.nonnegative(self._product, self.carrier)
        )

    def _labels(self, batches: Iterator[engine.Rows]) -> Iterator[Label]:
        pieces = engine.pieces(batches)
        return chain.from_iterable(codes.decode_all(self.carrier, rows) for rows in pieces)

    def _on(self, carrier: FinSet, roles: str) -> Product:
        """The product, in the codes of a set that must equal the carrier."""
        return algebra.carried(self._product, self.carrier, carrier, roles)

    def _validate(self) -> None:
        """Refuses entries that a value of this class cannot have."""


def ones(carrier: FinSet) -> Vector:
    """1 at every label."""
    return Vector._of(carrier, Product.ones(codes.cells(carrier)))


def multiply(vectors: Sequence[Vector], on: Grid | None = None) -> Vector:
    """The product of many vectors, in time linear in their number. `on` has all their variables."""
    carrier, products = _together(vectors) if on is None else (on, _spread(vectors, on))
    return Vector._of(carrier, Product.of_all(products))


@primitive
def reciprocal(v: Vector) -> Vector:
    """1 / v, and 0 where v is 0. It is division only once nothing is `stranded`."""
    return Vector._of(v.carrier, algebra.reciprocal(v._product))


@primitive
def stranded(v: Vector, divisor: Vector) -> list[Label]:
    """One label at which v / divisor breaks rule Z, or none."""
    if not has_zeros(divisor):
        return []
    carrier, products = _together([v, divisor])
    row = algebra.stranded(*products)
    return [] if row is None else list(codes.decode_all(carrier, row))


@primitive
def indicator(v: Vector) -> Vector:
    """1 on the support, and 0 elsewhere."""
    return Vector._of(v.carrier, v._product.support())


@primitive
def has_zeros(v: Vector) -> bool:
    """False only if no entry is zero."""
    return algebra.has_zeros(v._product)


@primitive
def is_nonnegative(v: Vector) -> bool:
    """True only if no entry is negative."""
    return v._is_nonnegative


def _together(vectors: Sequence[Vector]) -> tuple[FinSet, list[Product]]:
    """The carrier of the product of some vectors, and each of them on it."""
    carrier = vectors[0].carrier
    if not (isinstance(carrier, Grid) and all(isinstance(v.carrier, Grid) for v in vectors)):
        return carrier, [v._on(carrier, "The carriers") for v in vectors]
    grid = union([named(v.carrier) for v in vectors])
    return grid, _spread(vectors, grid)


def _spread(vectors: Sequence[Vector], grid: Grid) -> list[Product]:
    """Each vector, pulled back to a grid that has its variables."""
    return [
        v._product
        if v.carrier is grid
        else codes.pull(v._product, codes.projecting(grid, named(v.carrier)), grid)
        for v in vectors
    ]


def _same_variables(first: Grid, second: Grid) -> tuple[str, ...]:
    if set(first.variables) != set(second.variables):
        raise CarrierError(
            f"The vectors are on {brief(first.variables)} and on {brief(second.variables)}; to "
            "add them, take marginals on the same variables."
        )
    return first.variables


def _factor(value: object) -> Scalar:
    try:
        return scalar(value)
    except InputTypeError as error:
        raise InputTypeError(f"In the arithmetic of vectors: {error}") from None


def _unpickled(kind: type[Vector], carrier: FinSet, content: Any) -> Vector:
    cells = codes.cells(carrier)
    is_table = isinstance(content, Table)
    return kind._of(carrier, Product.of(cells, content) if is_table else Product(cells, *content))
