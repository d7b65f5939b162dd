"""The Markov combination of tables on named variables (Example 13).

The metacategories are the cells of the shared variables, and the pullback is written as a flat
grid. Gluing the clique tables of a junction tree, in order, gives its decomposable distribution.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TypeVar

from fiberprod.combinations.combination import check_keep, kind_of, operand
from fiberprod.engine.rows import Rows
from fiberprod.engine.rule import Rule
from fiberprod.errors import CarrierError, InputValueError
from fiberprod.probability.formula import Keep, Operand, link
from fiberprod.probability.vector import Vector
from fiberprod.sets.finset import FinSet, recoding
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.text import brief, require

T = TypeVar("T", bound=Vector)


def glue(f: T, g: T, *more: T, margin: Keep | Vector | None = None) -> T:
    """Combines tables on grids along the variables that they share, matched by name and label.

    More than two are folded from the left. `margin` says whose margin on the shared variables is
    kept: None demands that they agree; or "first", or "second", or for two tables a `Dist`.

    >>> f = fp.Vector([4, 1, 1, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).normalize()
    >>> g = fp.Vector([1, 4, 4, 1], on=fp.Grid({"z": [0, 1], "x": "ba"})).normalize()
    >>> glue(f, g).marginal("y", "z")[0, 0]
    mpq(17,50)
    """
    tables = f, g, *more
    for table in tables:
        require(table, Vector, "Each table to glue")
    if not isinstance(margin, Vector):
        check_keep(margin)
    elif more:
        raise InputValueError("A given margin suits two tables only; glue them two at a time.")

    levels = dict(zip(f._grid.variables, f._grid._axes, strict=True))
    axis_of = f._grid._places.copy()
    tree, is_nonnegative = f._tree.copy(), f._is_nonnegative
    for table in tables[1:]:
        names = table._grid.variables
        shared = sorted((name for name in names if name in levels), key=axis_of.__getitem__)
        first = Operand(tree, Rule([axis_of[name] for name in shared]), is_nonnegative)
        second = _over(table, shared, levels)
        kept = _margin(margin, shared, levels) if isinstance(margin, Vector) else margin
        here, there, scale, quiet = link(first, second, kept, partial(_labels, shared, levels))

        own = dict(zip(names, second.tree.axes, strict=True))
        same = {own[name]: tree.axes[axis_of[name]] for name in shared}
        variables = tree.attach(here, second.tree, there, scale, quiet, same)
        for name, variable, axis in zip(names, variables, table._grid._axes, strict=True):
            if name not in levels:
                levels[name], axis_of[name] = axis, len(tree.axes)
                tree.axes.append(variable)
        is_nonnegative = is_nonnegative and second.is_nonnegative
    return kind_of(*tables, margin)._of(Grid(levels), tree)  # type: ignore[return-value]


def _over(table: Vector, shared: Sequence[str], levels: dict[str, FinSet]) -> Operand:
    """The table as an operand over the shared variables, with their levels in the agreed order."""
    grid = table._grid
    reordered = [
        name
        for name in shared
        if recoding(levels[name], grid.levels(name), f"The levels of {name!r} in the two tables")
    ]
    if reordered:
        own = dict(zip(grid.variables, grid._axes, strict=True))
        grid = Grid(own | {name: levels[name] for name in reordered})
    rule = Rule([grid._places[name] for name in shared])
    return operand(table, grid, rule, "A table")._replace(is_nonnegative=table._is_nonnegative)


def _margin(margin: Vector, shared: Sequence[str], levels: dict[str, FinSet]) -> Operand:
    if set(margin._grid.variables) != set(shared):
        raise CarrierError(
            f"The margin is on {brief(margin._grid.variables)}, but the tables share "
            f"{brief(tuple(shared))}; give a margin on exactly those."
        )
    return _over(margin, shared, levels)


def _labels(shared: Sequence[str], levels: dict[str, FinSet], rows: Rows) -> Iterable[Label]:
    return Grid({name: levels[name] for name in shared})._labels(rows)
