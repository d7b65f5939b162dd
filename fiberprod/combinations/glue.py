"""The Markov combination of tables on named variables (Example 13).

The metacategories are the cells of the shared variables, and the pullback is written as a flat
grid. Gluing the clique tables of a junction tree, in order, gives its decomposable distribution.
"""

from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import Any, TypeVar

from fiberprod.combinations.combination import Combination, Family, check_keep, kind_of, operand
from fiberprod.engine.rows import Rows
from fiberprod.engine.rule import Rule
from fiberprod.errors import CarrierError, InconsistentError, InputTypeError, InputValueError
from fiberprod.probability.formula import Keep, Operand, link
from fiberprod.probability.vector import Vector
from fiberprod.sets.finset import FinSet, recoding
from fiberprod.sets.grid import Grid, named
from fiberprod.sets.labels import Label
from fiberprod.sets.lookalikes import check_variables
from fiberprod.sets.maps import Surjection
from fiberprod.sets.pullback import Pullback
from fiberprod.text import brief

T = TypeVar("T", bound=Vector | Family)

_CROWDED = 32  # Links at one table.


def glue(f: T, g: T, *more: T, margin: Keep | Vector | Family | None = None) -> T:
    """Combines tables or models on grids along their shared variables, by name and label.

    More than two are folded from the left. `margin` says whose margin on the shared variables is
    kept: None demands that they agree; or "first", or "second", or for two tables a `Dist`.

    >>> f = fp.Vector([4, 1, 1, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).normalize()
    >>> g = fp.Vector([1, 4, 4, 1], on=fp.Grid({"z": [0, 1], "x": "ba"})).normalize()
    >>> glue(f, g).marginal("y", "z")[0, 0]
    mpq(17,50)
    """
    tables: tuple[Any, ...] = f, g, *more
    for table in tables:
        if not isinstance(table, Vector) and not isinstance(table, Family):
            raise InputTypeError(f"Each table to glue is a Vector or a Model, not {brief(table)}.")
    check_variables([named(table.carrier).variables for table in tables])
    if not isinstance(margin, Vector | Family):
        check_keep(margin)
    elif more:
        raise InputValueError("A given margin suits two tables only; glue them two at a time.")
    if all(isinstance(table, Vector) for table in tables) and not isinstance(margin, Family):
        return _glue_vectors(tables, margin)  # type: ignore[return-value]
    return reduce(partial(_glue_models, margin=margin), tables)  # type: ignore[no-any-return]


def _glue_models(f: Any, g: Any, margin: Any) -> Any:
    """The combination on the pullback, summed along the bijection onto the flat grid."""
    first, second = named(f.carrier), named(g.carrier)
    shared = [name for name in first.variables if name in second._places]
    own = [name for name in second.variables if name not in first._places]
    square = Pullback(first.project(*shared), second.project(*shared))
    if isinstance(margin, Vector | Family):
        _check_margin(named(margin.carrier), shared)
        margin = margin.marginal(*shared)  # type: ignore[union-attr]
    flat = Grid({x: first.levels(x) for x in first.variables} | {x: second.levels(x) for x in own})
    rule = Rule([*range(first._width), *(first._width + second._axis(name) for name in own)])
    return Combination(square, margin)(f, g).aggregate(Surjection._of(square, flat, rule))


def _glue_vectors(tables: Sequence[Vector], margin: Keep | Vector | None) -> Vector:
    """Grows one tree, in which both ends of a link hold the shared variables."""
    f = tables[0]
    levels = dict(zip(f._grid.variables, f._grid._axes, strict=True))
    axis_of = f._grid._places.copy()
    tree, is_nonnegative = f._tree.copy(), f._is_nonnegative
    for table in tables[1:]:
        names = table._grid.variables
        shared = sorted((name for name in names if name in levels), key=axis_of.__getitem__)
        first = Operand(tree, Rule([axis_of[name] for name in shared]), is_nonnegative)
        second = _over(table, shared, levels)
        if isinstance(margin, Vector):
            _check_margin(margin._grid, shared)
        kept = _over(margin, shared, levels) if isinstance(margin, Vector) else margin
        try:
            here, there, scale, quiet = link(first, second, kept, partial(_labels, shared, levels))
        except InconsistentError as error:
            raise InconsistentError(
                f"On {brief(tuple(shared))}: {error}", error.differences
            ) from None

        own = dict(zip(names, second.tree.axes, strict=True))
        same = {own[name]: tree.axes[axis_of[name]] for name in shared}
        newest = len(tree.nodes) + there.node
        variables = tree.attach(here, second.tree, there, scale, quiet, same)
        if not quiet[0] or len(tree.nodes[here.node].ports) > _CROWDED:
            # Later tables link to this one, so that no step has to go through all earlier ones.
            tree.homes.update(dict.fromkeys(same.values(), newest))
        for name, variable, axis in zip(names, variables, table._grid._axes, strict=True):
            if name not in levels:
                levels[name], axis_of[name] = axis, len(tree.axes)
                tree.axes.append(variable)
        is_nonnegative = is_nonnegative and second.is_nonnegative
    return kind_of(*tables, margin)._of(Grid(levels), tree)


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


def _check_margin(grid: Grid, shared: Sequence[str]) -> None:
    if set(grid.variables) != set(shared):
        raise CarrierError(
            f"The margin is on {brief(grid.variables)}, but the tables share "
            f"{brief(tuple(shared))}; give a margin on exactly those."
        )


def _labels(shared: Sequence[str], levels: dict[str, FinSet], rows: Rows) -> Iterable[Label]:
    return Grid({name: levels[name] for name in shared})._labels(rows)
