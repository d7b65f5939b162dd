"""Changes to the variables of a grid: new names, new levels, and resets to the first level."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from fiberprod.engine import Lookup, Part, Rule, box, moved
from fiberprod.errors import InputTypeError, UnknownLabelError
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.sets.lookalikes import hint
from fiberprod.sets.maps import Map, Surjection
from fiberprod.text import brief, listing, require

Coding = Mapping[Any, Label] | Callable[[Label], Label]


def renamed(grid: Grid, names: Mapping[str, str]) -> Grid:
    """The grid with the same codes, and other names for some variables."""
    require(names, Mapping, "The argument of `rename`, {old: new},")
    for name in names:
        grid._axis(name)
    variables = FinSet([names.get(name, name) for name in grid.variables])
    return Grid(dict(zip(variables, grid._axes, strict=True)))


def recoded(grid: Grid, codings: Mapping[str, Coding]) -> Map:
    """The map onto a grid that sends the levels of some variables along codings."""
    require(codings, Mapping, "The argument of `recode`, {name: mapping or function},")
    levels = dict(zip(grid.variables, grid._axes, strict=True))
    parts: list[Part] = list(range(grid._width))
    for name, coding in codings.items():
        axis, p = grid._axis(name), _coding(name, grid.levels(name), coding)
        levels[name] = p.cod
        if p.cod.size < p.dom.size:  # Otherwise each level keeps its place.
            (parts[axis],) = moved(p._rule.parts, [axis])
    return (Surjection if grid else Map)._of(grid, Grid(levels), Rule(parts))


def inclusion(grid: Grid, more: Mapping[str, FinSet]) -> Map:
    """The map into the grid in which some variables have more levels. It changes no label."""
    levels = dict(zip(grid.variables, grid._axes, strict=True))
    parts: list[Part] = list(range(grid._width))
    for name, wider in more.items():
        axis, p = grid._axis(name), Map(Map.identity(levels[name]), wider)
        (parts[axis],) = moved(p._rule.parts, [axis])
    return Map._of(grid, Grid({**levels, **more}), Rule(parts))


def relevelled(grid: Grid, first: Mapping[str, Label]) -> Grid:
    """The equal grid that lists a chosen level of some variables first."""
    levels = {name: list(grid.levels(name)) for name in grid.variables}
    for name, level in first.items():
        place = grid._level(name, level)
        levels[name].insert(0, levels[name].pop(place))
    return Grid(levels)


def padding(part: Grid, grid: Grid) -> Map:
    """The map from a `subgrid` into the grid that gives every other variable its first level."""
    return _filling(part, grid, part._places)


def reset(grid: Grid, names: Collection[str]) -> Map:
    """The map from a grid to itself that sends the named variables to their first levels."""
    return _filling(grid, grid, {x: axis for x, axis in grid._places.items() if x not in names})


def _filling(dom: Grid, cod: Grid, copied: Mapping[str, int]) -> Map:
    parts: list[Part] = [
        copied[name] if name in copied else Lookup((), box(()), np.zeros(1, np.intp), levels.size)
        for name, levels in zip(cod.variables, cod._axes, strict=True)
    ]
    return Map._of(dom, cod, Rule(parts))


def _coding(name: str, levels: FinSet, coding: Coding) -> Map:
    if isinstance(coding, Mapping):
        if uncoded := [level for level in levels if level not in coding]:
            raise UnknownLabelError(
                f"The mapping for {brief(name)} lacks {listing(map(brief, uncoded))}; give every "
                f"level a new one.{hint(uncoded, coding)}"
            )
        return Map.from_function(levels, coding.__getitem__)
    if not callable(coding):
        raise InputTypeError(f"Recode {brief(name)} by a dict or a function, not {brief(coding)}.")
    return Map.from_function(levels, coding)
