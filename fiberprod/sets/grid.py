"""Products of named variables. Projecting a grid is marginalising (Example 4)."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product, repeat
from operator import itemgetter
from typing import NoReturn

import attrs
import numpy as np

from fiberprod.engine.rows import Rows, box, check_listing
from fiberprod.engine.rule import Rule
from fiberprod.engine.tree import Site, Tree
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.scalars.arrays import ones
from fiberprod.sets.finset import SHOWN, FinSet
from fiberprod.sets.labels import Label
from fiberprod.sets.lookalikes import hint
from fiberprod.sets.maps import Map, Surjection
from fiberprod.text import brief, count, listing, require


@attrs.frozen(init=False, eq=False, repr=False)
class Grid(FinSet):  # type: ignore[override]
    """The flat tuples over named variables, last variable fastest.

    It equals only a grid with the same variables in the same order, and equal sets of levels.

    >>> grid = Grid({"coin": "HT", "die": range(1, 4)})
    >>> grid.size, list(grid)[:2], grid.project("die")(("T", 3))
    (6, [('H', 1), ('H', 2)], (3,))
    """

    variables: tuple[str, ...]
    _levels: tuple[FinSet, ...]

    def __init__(self, levels: Mapping[str, Iterable[Label]]) -> None:
        require(levels, Mapping, "The argument of Grid, {name: levels},")
        for name in levels:
            require(name, str, "The name of a variable")
        axes = (given if type(given) is FinSet else FinSet(given) for given in levels.values())
        self.__attrs_init__(tuple(map(str, levels)), tuple(axes))

    @cached_property
    def size(self) -> int:
        """The number of cells, which may be too large for `len`."""
        return math.prod([levels.size for levels in self._levels])

    def levels(self, name: str) -> FinSet:
        """The levels of one variable.

        >>> Grid({"x": [0, 1]}).levels("x")
        FinSet([0, 1])
        """
        return self._levels[self._axis(name)]

    def project(self, *names: str) -> Surjection:
        """The projection onto the grid of these variables, in this order.

        >>> Grid({"x": "ab", "y": [0, 1]}).project("y", "x").cod
        Grid({'y': [0, 1], 'x': ['a', 'b']})
        """
        return Surjection(self._projection(names))

    def coordinate(self, name: str) -> Surjection:
        """The projection onto the bare levels of one variable.

        >>> Grid({"x": "ab", "y": [0, 1]}).coordinate("x")(("b", 0))
        'b'
        """
        return Surjection(self._onto(self.levels(name), [self._axis(name)]))

    def _projection(self, names: Sequence[str]) -> Map:
        axes = [self._axis(name) for name in names]
        if len(set(axes)) < len(axes):
            twice = next(name for name in names if names.count(name) > 1)
            raise InputValueError(f"The variable {brief(twice)} is named twice; name it once.")
        return self._onto(Grid({self.variables[axis]: self._levels[axis] for axis in axes}), axes)

    def _onto(self, cod: FinSet, axes: list[int]) -> Map:
        return (Surjection if self else Map)._of(self, cod, Rule(axes))

    def __iter__(self) -> Iterator[Label]:
        check_listing(self.size, self._width)
        return product(*self._levels)

    def __reduce__(self) -> tuple[object, ...]:
        return Grid, (dict(zip(self.variables, self._levels, strict=True)),)

    def __repr__(self) -> str:
        pairs = list(zip(self.variables, self._levels, strict=True))
        if len(pairs) + sum(levels.size for levels in self._levels) <= 2 * SHOWN:
            shown = (f"{brief(name)}: [{', '.join(map(brief, levels))}]" for name, levels in pairs)
            return "Grid({" + ", ".join(shown) + "})"
        sizes = listing((f"{brief(name)} ({count(levels.size)})" for name, levels in pairs), 8)
        return f"<Grid of {count(self.size)} cells on {count(len(pairs))} variables: {sizes}>"

    @cached_property
    def _hash(self) -> int:
        return hash((self.variables, self._levels))

    @cached_property
    def _places(self) -> dict[str, int]:
        return dict(zip(self.variables, range(len(self.variables)), strict=True))

    def _axis(self, name: str) -> int:
        if not isinstance(name, str):
            raise InputTypeError(f"Name each variable by a string of its own, not {brief(name)}.")
        if name not in self._places:
            known = listing(map(brief, self.variables), 12)
            raise UnknownLabelError(
                f"There is no variable {brief(name)}; choose from {known}."
                + hint([name], self.variables)
            )
        return self._places[name]

    @property
    def _axes(self) -> tuple[FinSet, ...]:
        return self._levels

    @property
    def _width(self) -> int:
        return len(self._levels)

    @property
    def _form(self) -> tuple[Hashable, ...]:
        return (self.variables,)

    @property
    def _indicator(self) -> Tree:
        tree = Tree.table(box(()), ones(1))
        for levels in self._levels:
            here = Site(len(tree.nodes) - 1, np.zeros(len(tree.nodes[-1].rows), np.intp), ())
            there = Site(0, np.zeros(levels.size, np.intp), ())
            tree.axes += tree.attach(here, levels._indicator, there, ones(1))
        return tree

    def _codes(self, label: Label) -> Sequence[int] | None:
        if not isinstance(label, tuple):
            return None
        try:
            return [axis._positions[x] for axis, x in zip(self._levels, label, strict=True)]
        except (KeyError, TypeError, ValueError):
            return None

    def _columns(self, labels: Sequence[Label]) -> Rows:
        parts = unzip(labels, self._width)
        columns = (
            axis._columns(part).columns[0] for axis, part in zip(self._levels, parts, strict=True)
        )
        return Rows(tuple(axis.size for axis in self._levels), tuple(columns), (len(labels),))

    def _label(self, codes: Sequence[int]) -> Label:
        return tuple([axis._listed[code] for axis, code in zip(self._levels, codes, strict=True)])

    def _labels(self, rows: Rows) -> Iterable[Label]:
        columns = [axis._labels(rows.select((n,))) for n, axis in enumerate(self._levels)]
        return zip(*columns, strict=True) if columns else repeat((), len(rows))

    def _refuse(self, label: Label) -> NoReturn:
        if isinstance(label, tuple) and len(label) == self._width:
            for name, level in zip(self.variables, label, strict=True):
                self._level(name, level)
        raise UnknownLabelError(
            f"{brief(label)} is not a cell; write a tuple with one level for each of "
            f"{brief(self.variables)}."
        )

    def _level(self, name: str, level: Label) -> int:
        levels = self.levels(name)
        if level not in levels:
            raise UnknownLabelError(
                f"The variable {brief(name)} has no level {brief(level)}; "
                f"choose from {listing(map(brief, levels), 12)}.{hint([level], levels)}"
            )
        return levels._positions[level]


def named(carrier: FinSet) -> Grid:
    """A carrier that has to be a grid."""
    if not isinstance(carrier, Grid):
        raise InputTypeError(
            f"{brief(carrier)} has no named variables; build the value with `on=Grid(...)`, "
            "or aggregate it along a map."
        )
    return carrier


def unzip(labels: Sequence[Label], width: int) -> list[list[Label]]:
    """The columns of labels that must all be tuples of one length."""
    are_tuples = all(issubclass(kind, tuple) for kind in set(map(type, labels)))
    if not are_tuples or set(map(len, labels)) - {width}:
        raise ValueError
    return [list(map(itemgetter(n), labels)) for n in range(width)]
