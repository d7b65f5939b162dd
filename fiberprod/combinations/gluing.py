"""The Markov combination of tables on named variables (Example 13).

The metacategories are the cells of the shared variables, and the pullback is written as a flat
grid. Gluing the clique tables of a junction tree, in order, gives its decomposable distribution.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from fiberprod.combinations.combination import Family, check_keep, kind_of
from fiberprod.combinations.junctions import Link, in_given_order, in_running_order
from fiberprod.errors import (
    CarrierError,
    InconsistentError,
    InputTypeError,
    InputValueError,
    ZeroMassError,
)
from fiberprod.probability import Keep, Margin, Vector, formula, gaps, multiply, parts
from fiberprod.sets import Grid, Map, named, projection, union
from fiberprod.text import brief, count, number, ordinal

T = TypeVar("T", bound=Vector | Family)

Weigh = Callable[[Margin, Margin, Margin | Keep | None], Vector]
"""Gives the factor w for two margins, as `formula.block_weights` does."""


def glue(f: T, g: T, *more: T, margin: Keep | Vector | Family | None = None) -> T:
    """Combines tables or models on grids along their shared variables, by name and label.

    `margin` says whose margin on the shared variables is kept: "first", "second", or for two tables
    a `Dist`. More than two are then folded from the left. None demands that the tables agree, and
    their order does not matter unless they form a cycle.

    >>> f = fp.Vector([4, 1, 1, 4], on=fp.Grid({"x": "ab", "y": [0, 1]})).normalize()
    >>> g = fp.Vector([1, 4, 4, 1], on=fp.Grid({"z": [0, 1], "x": "ba"})).normalize()
    >>> glue(f, g).marginal("y", "z")[0, 0]
    mpq(17,50)
    """
    tables: tuple[Any, ...] = f, g, *more
    kept: Any = margin
    for table in tables:
        if not isinstance(table, Vector) and not isinstance(table, Family):
            raise InputTypeError(f"Each table to glue is a Vector or a Model, not {brief(table)}.")
    if not isinstance(margin, Vector | Family):
        check_keep(margin)
    elif more:
        raise InputValueError("A given margin suits two tables only; glue them two at a time.")
    for value in *tables, margin:
        if not isinstance(value, Vector | str | None):
            return value._glued(tables, margin)  # type: ignore[no-any-return]
    return parts.cast(kind_of(*tables, margin), glued(tables, kept, formula.block_weights))  # type: ignore[return-value]


def glued(tables: Sequence[Vector], margin: Keep | Vector | None, weigh: Weigh) -> Vector:
    """The first table, times each other one with the factor w of its link."""
    grids = [named(table.carrier) for table in tables]
    whole = union(grids)
    links = in_running_order(grids, whole) if margin is None else None
    is_cyclic = margin is None and links is None
    factors = [tables[0]]
    earlier = _title(0) if len(tables) == 2 else "joint of the earlier tables"

    def so_far(separator: Grid) -> tuple[Vector, Map]:
        factors[:] = [multiply(factors)]
        return factors[0], projection(named(factors[0].carrier), separator)

    def weights(link: Link, g: Margin) -> Vector:
        _, parent, separator = link
        h, joint = _given(margin, separator), Margin(earlier, lambda: so_far(separator))
        if parent is None or margin == "second":
            return weigh(joint, g, h)
        # The parent has the joint's margin; or under "first", weight wherever the joint has.
        f = Margin("first operand", lambda: (tables[parent], projection(grids[parent], separator)))
        try:
            return weigh(f, g, h)
        except ZeroMassError:
            return weigh(joint, g, h)

    for link in in_given_order(grids, whole) if links is None else links:
        table, leg = tables[link.table], projection(grids[link.table], link.separator)
        try:
            w = weights(link, Margin.of(_title(link.table), table, leg))
        except InconsistentError as error:
            raise _inconsistent(error, link, tables, is_cyclic) from None
        # As one table, a plan can find the conditional to sum to one.
        factors.append(parts.absorbed(table * w.pull(leg)))
    return multiply(factors, on=whole)


def check_margin(margin: Grid, shared: Sequence[str]) -> None:
    """Refuses a margin that is not on just the shared variables."""
    if set(margin.variables) != set(shared):
        raise CarrierError(
            f"The margin is on {brief(margin.variables)}, but the tables share "
            f"{brief(tuple(shared))}; give a margin on exactly those."
        )


def _given(margin: Keep | Vector | None, separator: Grid) -> Margin | Keep | None:
    if not isinstance(margin, Vector):
        return margin
    check_margin(grid := named(margin.carrier), separator.variables)
    return Margin.of("margin", margin, projection(grid, separator))


def _title(position: int) -> str:
    return f"{ordinal(position + 1)} table"


def _disagreement(error: InconsistentError, link: Link, tables: Sequence[Vector]) -> str:
    names = link.separator.variables
    if link.parent is None or not all(map(parts.is_rational, tables)):
        return f'On {brief(names)}: {error} In `glue`, margin="first" or "second" keeps one margin.'
    widest = sorted(error.differences.items(), key=lambda item: -abs(item[1][0] - item[1][1]))
    examples = gaps(dict(widest), most=3)
    facts = f"differ on {count(len(widest))} of the cells of {brief(names)}: {examples}"
    remedy = "Keep"
    if (one := tables[link.parent].total) != (other := tables[link.table].total):
        remedy = f"Their totals are {number(one)} and {number(other)}, so normalize them, or keep"
    return (
        f"The {_title(link.parent)} and the {_title(link.table)} "
        f"{facts if names else 'share no variable'}. {remedy} one table's margin with "
        'margin="first" or "second"; or for two tables, give a Dist as the margin.'
    )


def _inconsistent(
    error: InconsistentError, link: Link, tables: Sequence[Vector], is_cyclic: bool
) -> InconsistentError:
    message = _disagreement(error, link, tables)
    if is_cyclic and link.parent is None:
        message = (
            "The tables form a cycle, and gluing does not extend them to a joint: on "
            f"{brief(link.separator.variables)} the earlier ones imply another margin than table "
            f"{link.table + 1} has, where {gaps(error.differences)}. Use `extend`, which finds a "
            "joint with all these margins or proves that there is none."
        )
    return InconsistentError(message, error.differences)
