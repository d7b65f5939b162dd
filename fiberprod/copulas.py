"""Discrete copulas (section 5.1 and Remark 18 of arXiv:2509.18983).

A copula is the cumulative function C(i, j) = Σ_{k ≤ i, l ≤ j} h(k, l) of a density h on
[n] × [m] with uniform margins, or with any two given ones. Its bistochastic matrix is n · h.

The product of two copulas is the Markov combination of their densities over the middle index,
with that index summed out. So copulas are the morphisms of a category whose objects are margins.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from numbers import Integral
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, cast

import attrs
import numpy as np
from toolz import keymap

from fiberprod.combinations import glue
from fiberprod.errors import (
    CarrierError,
    InconsistentError,
    InputTypeError,
    InputValueError,
    UnknownLabelError,
)
from fiberprod.probability import Dist, Vector, differences, gaps, parts
from fiberprod.scalars.arrays import ZERO
from fiberprod.scalars.gate import natural
from fiberprod.scalars.integers import Array, objects
from fiberprod.sets import SHOWN, FinSet, Grid, named
from fiberprod.text import brief, number, pretty, require

if TYPE_CHECKING:
    from fiberprod.scalars.annotations import Entry

__all__ = ["Copula"]

V = TypeVar("V", bound=Vector)
Matrix: TypeAlias = Sequence[Sequence[Any]] | Array
Margin: TypeAlias = int | Sequence[Any] | Vector
"""A distribution on 1..n, or its masses in order, or n for the uniform one."""

_AXES = "row", "column"
_TABULATED = 250_000  # Up to this many cells, the first C(i, j) computes them all.


@attrs.frozen(init=False, repr=False)
class Copula:
    """The copula of a density, given as rows or as a vector on the pairs of 1..n and 1..m.

    Its margins must be uniform, unless `margins` gives those of the rows and of the columns.

    >>> C = Copula([["1/6", "1/3"], ["1/3", "1/6"]])
    >>> C(1, 1), (C >> C).density[1, 1]
    (mpq(1,6), mpq(5,18))
    """

    density: Dist

    def __init__(
        self, density: Matrix | Vector, margins: tuple[Margin, Margin] | None = None
    ) -> None:
        cells = _ranked(density) if isinstance(density, Vector) else _matrix(density)
        for axis, margin in zip(_AXES, _margins(margins, cells), strict=True):
            _check_sums(cells, axis, margin, "correct it, or give these sums as `margins`")
        self.__attrs_init__(Dist(cells))

    @staticmethod
    def _of(density: Dist) -> Copula:
        made = object.__new__(Copula)
        made.__attrs_init__(density)
        return made

    @staticmethod
    def from_bistochastic(rows: Matrix) -> Copula:
        """From a non-negative n × m matrix whose rows add up to 1, and its columns to n/m.

        >>> Copula.from_bistochastic([[0, 1], [1, 0]]) == Copula.countermonotone(2)
        True
        """
        cells = _matrix(rows)
        n, m = _shape(cells)
        for axis, size in zip(_AXES, (n, m), strict=True):
            target = n * Dist.uniform(_ranks(size))
            _check_sums(cells, axis, target, "correct it to make the matrix bistochastic")
        return Copula._of(cells.normalize())

    @staticmethod
    def from_cumulative(rows: Matrix, margins: tuple[Margin, Margin] | None = None) -> Copula:
        """From the values C(i, j), for i in 0..n and j in 0..m, which must satisfy (C1) to (C3).

        >>> Copula.from_cumulative([[0, 0, 0], [0, "1/3", "1/3"], [0, "1/2", 1]])
        Traceback (most recent call last):
        fiberprod.errors.InputValueError: Condition (C2) fails: C(1, 2) is 1/3, but ... 1/2; ...
        """
        values = _objects(_matrix(rows, first=0))
        if min(values.shape) < 2:
            raise InputValueError("C(i, j) starts at i = j = 0; give at least two rows of two.")
        cells = _matrix(np.diff(np.diff(values, axis=0), axis=1))
        (n, m), (nu, mu) = _shape(cells), _margins(margins, cells)
        border = [
            *(("C1", (i, 0), ZERO) for i in range(n + 1)),
            *(("C1", (0, j), ZERO) for j in range(m + 1)),
            *(("C2", (i, m), x) for i, x in enumerate(accumulate(nu.values()), 1)),
            *(("C2", (n, j), x) for j, x in enumerate(accumulate(mu.values()), 1)),
        ]
        for condition, cell, wanted in border:
            if values[cell] != wanted:
                remedy = "correct it, or give `margins`" if condition == "C2" else "correct it"
                raise InputValueError(
                    f"Condition ({condition}) fails: C{cell} is {number(values[cell])}, but must "
                    f"be {number(wanted)}; {remedy}."
                )
        if (is_negative := parts.entries_of(cells).negative()).any():
            i, j = divmod(int(is_negative.argmax()), m)
            raise InputValueError(
                f"Condition (C3) fails at {i + 1, j + 1}: C{i, j} - C{i + 1, j} - C{i, j + 1} + "
                f"C{i + 1, j + 1} is {number(cells[i + 1, j + 1])}; make it at least 0."
            )
        return Copula._of(Dist(cells))

    @staticmethod
    def independence(rows: Margin, columns: Margin | None = None) -> Copula:
        """C(i, j) = F(i) G(j), which absorbs every factor. `columns` defaults to `rows`.

        >>> Copula.independence(2, ["1/3", "2/3"])(1, 1)
        mpq(1,6)
        """
        nu, mu = _pair(rows, columns)
        grid = _grid(nu.carrier.size, mu.carrier.size)
        return Copula._of(
            Dist(nu.pull(grid.coordinate("row")) * mu.pull(grid.coordinate("column")))
        )

    @staticmethod
    def comonotone(rows: Margin, columns: Margin | None = None) -> Copula:
        """C(i, j) = min(F(i), G(j)). On one margin it is the identity of the product.

        >>> Copula.comonotone(2).to_bistochastic() == ((1, 0), (0, 1))
        True
        """
        return _monotone(*_pair(rows, columns), step=1)

    @staticmethod
    def countermonotone(rows: Margin, columns: Margin | None = None) -> Copula:
        """C(i, j) = max(F(i) + G(j) − 1, 0).

        >>> Copula.countermonotone(3)(2, 2)
        mpq(1,3)
        """
        return _monotone(*_pair(rows, columns), step=-1)

    @staticmethod
    def identity(on: Margin) -> Copula:
        """The identity of the product on a margin, which is its comonotone copula."""
        return Copula.comonotone(on)

    @property
    def dom(self) -> Dist:
        """The margin of the rows."""
        return self.margins[0]

    @property
    def cod(self) -> Dist:
        """The margin of the columns."""
        return self.margins[1]

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers n and m of rows and columns of the density."""
        return _shape(self.density)

    @cached_property
    def margins(self) -> tuple[Dist, Dist]:
        """The distributions of the row, on 1..n, and of the column, on 1..m."""
        return _sums(self.density, "row"), _sums(self.density, "column")

    def __call__(self, i: int, j: int) -> Entry:
        """C(i, j), for i in 0..n and j in 0..m."""
        cell, (n, m) = (natural(i, "The row"), natural(j, "The column")), self.shape
        if cell[0] > n or cell[1] > m:
            raise UnknownLabelError(f"C{brief(cell)} is undefined; take i <= {n} and j <= {m}.")
        if n * m <= _TABULATED:
            return cast("Entry", self._cumulative[cell])
        below = (set(range(1, end + 1)) for end in cell)
        return self.density.prob(dict(zip(_AXES, below, strict=True)))

    def __rshift__(self, other: Copula) -> Copula:
        """The product copula, whose bistochastic matrix is the product of the two."""
        require(other, Copula, "What follows a copula")
        if self.shape[1] != other.shape[0]:
            raise CarrierError(
                f"The first copula has {self.shape[1]} columns and the second has "
                f"{other.shape[0]} rows; a product needs these to be equal."
            )
        try:
            joint = glue(self.density.rename({"column": "k"}), other.density.rename({"row": "k"}))
        except InconsistentError as error:
            differing = keymap(itemgetter(0), error.differences)
            raise InconsistentError(
                f"The first copula's column margin is not the second's row margin: "
                f"{gaps(differing)}. Build both on the same margin.",
                differing,
            ) from None
        return Copula._of(joint.marginal(*_AXES))

    def transpose(self) -> Copula:
        """The copula (i, j) ↦ C(j, i)."""
        return Copula._of(self.density.rename({"row": "column", "column": "row"}).marginal(*_AXES))

    def to_bistochastic(self) -> tuple[tuple[Entry, ...], ...]:
        """The matrix n · h, by rows. The margins must be uniform.

        >>> Copula.independence(1, 2).to_bistochastic()
        ((mpq(1,2), mpq(1,2)),)
        """
        if not self._is_uniform:
            raise InputValueError(
                "Only a copula with uniform margins has a bistochastic matrix; use `density`."
            )
        return tuple(map(tuple, _objects(self.shape[0] * self.density)))

    def to_cumulative(self) -> tuple[tuple[Entry, ...], ...]:
        """All values C(i, j), by rows."""
        return tuple(map(tuple, self._cumulative.tolist()))

    def __reduce__(self) -> tuple[object, ...]:
        return Copula._of, (self.density,)

    def __repr__(self) -> str:
        if self.density.carrier.size > SHOWN:
            return "<Copula of {} rows and {} columns>".format(*self.shape)
        rows = [list(map(number, row)) for row in _objects(self.density)]
        margins = tuple(list(map(number, margin.values())) for margin in self.margins)
        return f"Copula({rows})" if self._is_uniform else f"Copula({rows}, margins={margins})"

    _repr_pretty_ = pretty

    @property
    def _is_uniform(self) -> bool:
        return all(margin == Dist.uniform(margin.carrier) for margin in self.margins)

    @cached_property
    def _cumulative(self) -> Array:
        cells = _objects(self.density)
        table = np.full(np.add(self.shape, 1), cells[0, 0] * 0, object)
        table[1:, 1:] = cells.cumsum(axis=0).cumsum(axis=1)
        return table


def _ranks(size: int, first: int = 1) -> FinSet:
    return FinSet(range(first, first + size))


def _grid(n: int, m: int, first: int = 1) -> Grid:
    return Grid({"row": _ranks(n, first), "column": _ranks(m, first)})


def _shape(cells: Vector) -> tuple[int, int]:
    grid = named(cells.carrier)
    return grid.levels("row").size, grid.levels("column").size


def _objects(cells: Vector) -> Array:
    return objects(list(cells.values())).reshape(_shape(cells))


def _sums(cells: V, axis: str) -> V:
    return cells.aggregate(named(cells.carrier).coordinate(axis))


def _is_list(value: object) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def _matrix(rows: Matrix, first: int = 1) -> Vector:
    if not _is_list(rows) or not all(map(_is_list, rows)):
        raise InputTypeError(f"Give a matrix as a list of rows of numbers, not {brief(rows)}.")
    if not len(rows) or not len(rows[0]):
        raise InputValueError("The matrix is empty; give at least one row and one column.")
    for i, row in enumerate(rows, first):
        if len(row) != len(rows[0]):
            raise InputValueError(
                f"Row {i} has {len(row)} entries and row {first} has {len(rows[0])}; "
                "make them alike."
            )
    return Vector(rows, on=_grid(len(rows), len(rows[0]), first))


def _ranked(cells: Vector) -> Vector:
    """The vector on the grid of rows and columns. Its labels, not their order, give the ranks."""
    carrier = cells.carrier
    if isinstance(carrier, Grid) and len(carrier.variables) == 2:
        names = _AXES if set(carrier.variables) == set(_AXES) else carrier.variables
        grid = Grid({name: _ranks(carrier.levels(name).size) for name in names})
        if carrier.project(*names).cod == grid:
            ordered = Vector(cells.marginal(*names), on=grid)
            return ordered.rename(dict(zip(names, _AXES, strict=True)))
    elif carrier and all(isinstance(cell, tuple) and len(cell) == 2 for cell in carrier):
        n, m = (len(set(ranks)) for ranks in zip(*carrier, strict=True))
        return Vector(dict(cells.items()), on=_grid(n, m))
    raise CarrierError(
        f"A density is on the pairs of 1..n and 1..m, not on {brief(carrier)}; aggregate it "
        "along a map that ranks the levels, or give its rows."
    )


def _margin(given: Any) -> Dist:
    if isinstance(given, Integral):
        if not (size := natural(given, "The size of a margin")):
            raise InputValueError("The size of a margin is 0; make it at least 1.")
        return Dist.uniform(_ranks(size))
    if not isinstance(given, Vector) and not _is_list(given):
        raise InputTypeError(
            f"A margin is a size, a list of masses or a Dist on 1..n, not {brief(given)}."
        )
    size = given.carrier.size if isinstance(given, Vector) else len(given)
    return Dist(given, on=_ranks(size))


def _pair(rows: Margin, columns: Margin | None) -> tuple[Dist, Dist]:
    return _margin(rows), _margin(rows if columns is None else columns)


def _margins(given: tuple[Margin, Margin] | None, cells: Vector) -> tuple[Dist, Dist]:
    """The margins that the cells are to have."""
    if given is not None and not (_is_list(given) and len(given) == 2):
        raise InputTypeError(f"`margins` must be a pair (rows, columns), not {brief(given)}.")
    nu, mu = map(_margin, _shape(cells) if given is None else given)
    if (sizes := (nu.carrier.size, mu.carrier.size)) != _shape(cells):
        raise CarrierError(
            f"The margins have the sizes {sizes}, but the density has the shape {_shape(cells)}; "
            "give the rows' margin first, with a mass for each row."
        )
    return nu, mu


def _check_sums(cells: Vector, axis: str, wanted: Vector, remedy: str) -> None:
    if (sums := _sums(cells, axis)) != wanted:
        k, (found, due) = min(differences(sums, wanted).items())
        raise InputValueError(
            f"{axis.title()} {k} adds up to {number(found)}, but must add up to {number(due)}; "
            f"{remedy}."
        )


def _monotone(nu: Dist, mu: Dist, step: int) -> Copula:
    """Lays both margins along [0, 1], the second by `step`; a cell's mass is their overlap."""
    masses, columns = {}, iter(list(mu.nonzero())[::step])
    j, room = next(columns)
    for i, left in nu.nonzero():
        while left:
            if not room:
                j, room = next(columns)
            masses[i, j] = overlap = min(left, room)
            left, room = left - overlap, room - overlap
    return Copula._of(Dist(masses, on=_grid(nu.carrier.size, mu.carrier.size)))
