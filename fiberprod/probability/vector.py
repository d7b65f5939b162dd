"""Vectors in K^I, and their aggregates (Definition 2).

Aggregation is a functor: summing along p and then along r is summing along `p >> r`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from fiberprod.engine.contraction import occupied, push
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputValueError, TooLargeError, ZeroMassError
from fiberprod.probability import comparison, display
from fiberprod.probability.reading import read
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.field import FieldElement, Scalar
from fiberprod.sets.finset import FinSet, recoding
from fiberprod.sets.grid import Grid, named
from fiberprod.sets.labels import Label
from fiberprod.sets.maps import Map, Surjection
from fiberprod.text import brief, number, pretty, require

if TYPE_CHECKING:
    from fiberprod.probability.dist import Dist

MAX_DIMENSIONS = 64  # numpy's own limit.


@attrs.frozen(init=False, eq=False, repr=False)
class Vector:
    """An exact entry, of any sign, for each label of a finite set.

    `values` is a mapping; with `on`, labels that it leaves out are zero. With `on` it may also be a
    sequence or an integer array in the carrier's order, or in a grid's shape, or another vector.

    >>> counts = Vector([[1, 2], [3, 4]], on=fp.Grid({"x": "ab", "y": [0, 1]}))
    >>> counts["b", 0], counts.total
    (mpq(3,1), mpq(10,1))
    """

    carrier: FinSet
    _tree: Tree

    def __init__(
        self,
        values: Mapping[Any, Any] | Sequence[Any] | NDArray[Any] | Vector,
        on: FinSet | None = None,
    ) -> None:
        if isinstance(values, Vector):
            on = values.carrier if on is None else on
            require(on, FinSet, "`on`")
            self.__attrs_init__(on, values._on(on, "The vector's carrier and `on`"))
        else:
            self.__attrs_init__(*read(values, on))
        self._validate()

    @classmethod
    def _of(cls, carrier: FinSet, tree: Tree) -> Self:
        """A value that is known to be of this class. The tree must not change any more."""
        made = object.__new__(cls)
        made.__attrs_init__(carrier, tree)
        return made

    def __getitem__(self, label: Label) -> Scalar:
        return self._tree.cell(self.carrier._encode(label))

    def __iter__(self) -> Iterator[Label]:
        return iter(self.carrier)

    def __contains__(self, label: object) -> bool:
        return label in self.carrier

    def keys(self) -> FinSet:
        """The carrier. With it, `dict(v)` works.

        >>> dict(Vector({"a": 2}))
        {'a': mpq(2,1)}
        """
        return self.carrier

    def items(self) -> Iterator[tuple[Label, Scalar]]:
        """Every cell with its entry, in the carrier's order.

        >>> dict(Vector({"b": 2}, on=fp.FinSet("ab")).items())
        {'a': mpq(0,1), 'b': mpq(2,1)}
        """
        return zip(self.carrier, self._tree.cells(self.carrier._rows, boxed=True), strict=True)

    def nonzero(self) -> Iterator[tuple[Label, Scalar]]:
        """Like `items`, but only the nonzero cells, however large the carrier is.

        >>> dict(Vector({"b": 2}, on=fp.FinSet("ab")).nonzero())
        {'b': mpq(2,1)}
        """
        rows, weights = occupied(self._tree)
        return zip(self.carrier._labels(rows), weights, strict=True)

    @cached_property
    def total(self) -> Scalar:
        """The sum of all entries."""
        return self._tree.total()

    def aggregate(self, p: Map | Callable[[Label], Label]) -> Self:
        """The sum over each fiber of a map, or of a function of the labels (Definition 2).

        >>> Vector({"a": 1, "b": 2, "c": 3}).aggregate(fp.Map({"a": 0, "b": 1, "c": 1}))
        Vector({0: 1, 1: 5})
        """
        if callable(p) and not isinstance(p, Map):
            p = Surjection.from_function(self.carrier, p)
        require(p, Map, "The argument of `aggregate`")
        rule = p._from(self.carrier, "The carrier and the map's domain")
        return self._of(p.cod, push(self._tree, rule, onto=isinstance(p, Surjection)))

    def marginal(self, *names: str) -> Self:
        """On a grid, the aggregate onto these variables. Labels are tuples, even for one name.

        >>> Vector([1, 2, 3, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).marginal("x")["b",]
        mpq(7,1)
        """
        return self.aggregate(self._grid._projection(names))

    def marginals(self) -> dict[str, Self]:
        """On a grid, the marginal of every variable, for the price of two.

        >>> Vector([1, 2, 3, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).marginals()["y"][1,]
        mpq(6,1)
        """
        self._tree.calibrate()
        return {name: self.marginal(name) for name in self._grid.variables}

    def rename(self, names: Mapping[str, str]) -> Self:
        """On a grid, the same entries with some variables renamed, as `glue` may need.

        >>> Vector([1, 2], on=fp.Grid({"x": "ab"})).rename({"x": "y"}).carrier
        Grid({'y': ['a', 'b']})
        """
        require(names, Mapping, "The argument of `rename`, {old: new},")
        grid = self._grid
        for name in names:
            grid._axis(name)
        variables = FinSet([names.get(name, name) for name in grid.variables])
        return self._of(Grid(dict(zip(variables, grid._axes, strict=True))), self._tree)

    def normalize(self) -> Dist:
        """The distribution in proportion to non-negative entries.

        >>> Vector({"a": 3, "b": 1}).normalize()
        Dist({'a': '3/4', 'b': '1/4'})
        """
        from fiberprod.probability.dist import Dist

        tree = self._nonnegative_tree()
        if not self.total:
            raise ZeroMassError("All entries are zero; a distribution needs a positive one.")
        return Dist._of(self.carrier, tree.scaled(1 / self.total))

    def to_numpy(self) -> NDArray[np.float64]:
        """The nearest float to each entry, in a grid's shape or else in one row.

        >>> Vector({"a": "1/4", "b": 2}).to_numpy()
        array([0.25, 2.  ])
        """
        floats = self._entries().floats()
        if not isinstance(self.carrier, Grid):
            return floats
        if self.carrier._width > MAX_DIMENSIONS:
            raise TooLargeError(f"An array has at most {MAX_DIMENSIONS} axes; take a marginal.")
        return floats.reshape(self.carrier._rows.sizes)

    def to_frame(self, backend: str = "pandas", *, floats: bool = False, zeros: bool = True) -> Any:
        """A "pandas", "polars" or "pyarrow" frame with a row for each cell, or each nonzero one.

        Entries are exact (in pandas, as numbers) unless `floats` asks for the nearest floats.

        >>> Vector(["1/4", 2], on=fp.Grid({"x": "ab"})).to_frame()
           x value
        0  a   1/4
        1  b     2
        """
        from fiberprod.probability.frames import of_vector

        return of_vector(self, backend, floats, zeros)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Vector):
            return NotImplemented
        theirs = other._tree
        if other.carrier is not self.carrier:
            if (rule := other.carrier._recoding(self.carrier)) is None:
                return False
            theirs = push(theirs, rule, onto=True)
        return self is other or comparison.equal(self._tree, theirs, self.carrier)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return type(self)._of, (self.carrier, self._tree)

    def __repr__(self) -> str:
        return display.constructor(type(self).__name__, self.carrier, self._tree)

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return display.plain(type(self).__name__, self.carrier, self._tree)

    def _repr_html_(self) -> str:
        return display.html(type(self).__name__, self.carrier, self._tree)

    @cached_property
    def _hash(self) -> int:
        return comparison.fingerprint(self._tree, self.carrier)

    @property
    def _grid(self) -> Grid:
        return named(self.carrier)

    @property
    def _is_nonnegative(self) -> bool:
        return self._tree.is_nonnegative()

    def _entries(self) -> Scalars:
        """All entries, in the carrier's order."""
        return self._tree.cells(self.carrier._rows)

    def _on(self, carrier: FinSet, roles: str) -> Tree:
        """The tree, in the codes of a set that must equal the carrier."""
        rule = recoding(self.carrier, carrier, roles)
        return self._tree if rule is None else push(self._tree, rule, onto=True)

    def _nonnegative_tree(self) -> Tree:
        """The same vector from non-negative tables, which the entries must allow."""
        if self._is_nonnegative:
            return self._tree
        rows, weights = occupied(self._tree)
        for n in np.flatnonzero(weights.negative())[:1]:
            (label,), value = self.carrier._labels(rows.take(n[None])), weights[n]
            remedy = (
                "; use a Model to say where it is valid" if isinstance(value, FieldElement) else ""
            )
            raise InputValueError(
                f"The mass of {brief(label)} is {number(value)}, but masses must be at least 0"
                f"{remedy or '; correct it'}."
            )
        return Tree.table(rows, weights)

    def _validate(self) -> None:
        """Refuses entries that a value of this class cannot have."""
