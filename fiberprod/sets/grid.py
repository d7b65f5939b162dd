"""Products of named variables. Projecting a grid is marginalising (Example 4)."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import product, repeat
from operator import is_, itemgetter
from typing import NoReturn

import attrs

from fiberprod.abstract import primitive
from fiberprod.engine import Cells, Part, Rows, Rule, box_cells, check_listing, permutation
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.sets.finset import SHOWN, FinSet, recoding
from fiberprod.sets.labels import Label, inner_place
from fiberprod.sets.lookalikes import check_variables, hint
from fiberprod.sets.maps import Map, Surjection
from fiberprod.text import brief, count, listing, require


@primitive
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
    _places: dict[str, int]
    _cells: Cells

    def __init__(self, levels: Mapping[str, Iterable[Label]]) -> None:
        if type(levels) is not dict:
            require(levels, Mapping, "The argument of Grid, {name: levels},")
        if set(map(type, levels)) != {str}:
            for name in levels:
                require(name, str, "The name of a variable")
            levels = {str(name): given for name, given in levels.items()}
        self._fill(tuple(levels), tuple(map(_listed, levels.values())))

    def _fill(self, variables: tuple[str, ...], levels: tuple[FinSet, ...]) -> Grid:
        places = {name: axis for axis, name in enumerate(variables)}
        self.__attrs_init__(
            variables, levels, places, box_cells(tuple([len(x._listed) for x in levels]))
        )
        return self

    @cached_property
    def size(self) -> int:
        """The number of cells, which may be too large for `len`."""
        return math.prod(self._cells.sizes)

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
        return self._surjection(projection(self, subgrid(self, names)))

    def coordinate(self, name: str) -> Surjection:
        """The projection onto the bare levels of one variable.

        >>> Grid({"x": "ab", "y": [0, 1]}).coordinate("x")(("b", 0))
        'b'
        """
        return self._surjection(self._onto(self.levels(name), [self._axis(name)]))

    def _surjection(self, p: Map) -> Surjection:
        if not self._cells.bound and p.cod:
            name = self.variables[self._cells.sizes.index(0)]
            raise InputValueError(
                f"The variable {brief(name)} has no level, so the grid is empty and its "
                "projection is not onto; give that variable a level."
            )
        return Surjection(p)

    def _onto(self, cod: FinSet, parts: Sequence[Part]) -> Map:
        return (Surjection if self._cells.bound else Map)._of(self, cod, Rule(parts))

    def __iter__(self) -> Iterator[Label]:
        if not self._cells.is_small:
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
    def _single_variables(self) -> tuple[Grid, ...]:
        return tuple([subgrid(self, [name]) for name in self.variables])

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

    def _places_in_label(self, place: int) -> list[int]:
        return [inner_place(place, axis) for axis in range(self._width)]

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
        return Rows(self._cells.sizes, tuple(columns), (len(labels),))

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


def subgrid(grid: Grid, names: Iterable[str]) -> Grid:
    """The grid of some of the variables, in the given order."""
    axes = list(map(grid._axis, names))
    variables = tuple(map(grid.variables.__getitem__, axes))
    made = object.__new__(Grid)._fill(variables, tuple(map(grid._levels.__getitem__, axes)))
    if len(made._places) < len(axes):
        twice = next(name for name in variables if variables.count(name) > 1)
        raise InputValueError(f"The variable {brief(twice)} is named twice; name it once.")
    return made


def union(grids: Sequence[Grid]) -> Grid:
    """The grid of all variables, in order of first appearance, each with its first levels."""
    first = grids[0]
    new: dict[str, FinSet] = {}
    for grid in grids[1:]:
        for name, levels in zip(grid.variables, grid._levels, strict=True):
            if name not in first._places and name not in new:
                new[name] = levels
    if not new:
        return first
    check_variables([grid.variables for grid in grids])
    # The first grid may be long, so its parts are copied whole.
    places = first._places | {name: axis for axis, name in enumerate(new, first._width)}
    cells = Cells((*first._cells.sizes, *[levels.size for levels in new.values()]))
    made = object.__new__(Grid)
    made.__attrs_init__((*first.variables, *new), (*first._levels, *new.values()), places, cells)
    return made


def projection(grid: Grid, onto: Grid) -> Map:
    """The map onto a grid of some of the variables, which may list their levels in other orders."""
    return grid._onto(onto, selection(grid, onto))


def selection(grid: Grid, onto: Grid) -> Sequence[Part]:
    """The parts of that projection."""
    width = len(onto.variables)
    if grid.variables[:width] == onto.variables and all(map(is_, grid._levels, onto._levels)):
        return range(width)
    parts: list[Part] = []
    for name, levels in zip(onto.variables, onto._levels, strict=True):
        mine = grid._levels[axis := grid._axis(name)]
        is_same = mine is levels or mine._listed == levels._listed
        if (
            is_same
            or recoding(levels, mine, f"The levels of {brief(name)} in the two tables") is None
        ):
            parts.append(axis)
        else:
            parts.append(permutation(axis, levels._columns(mine._listed).keys))
    return parts


def shared(first: Grid, second: Grid) -> list[str]:
    """The variables that both grids have, in the order of the first."""
    return sorted(first._places.keys() & second.variables, key=first._places.__getitem__)


def holders(grids: Iterable[Grid]) -> defaultdict[str, list[int]]:
    """For each variable, the positions of the grids that have it."""
    found = defaultdict(list)
    for n, grid in enumerate(grids):
        for name in grid.variables:
            found[name].append(n)
    return found


def _listed(levels: Iterable[Label]) -> FinSet:
    if type(levels) is range and levels.stop - levels.start <= 1000:
        return _short_range(levels)
    return levels if type(levels) is FinSet else FinSet(levels)


_short_range = lru_cache(64)(FinSet)


def unzip(labels: Sequence[Label], width: int) -> list[list[Label]]:
    """The columns of labels that must all be tuples of one length."""
    are_tuples = all(issubclass(kind, tuple) for kind in set(map(type, labels)))
    if not are_tuples or set(map(len, labels)) - {width}:
        raise ValueError
    return [list(map(itemgetter(n), labels)) for n in range(width)]
