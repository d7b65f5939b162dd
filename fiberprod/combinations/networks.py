"""Bayesian networks: the product of a conditional for each variable, given its parents.

In an order with parents first, that is the fold of right Markov combinations. Every table has the
margin 1 on its parents, so every factor w is 1 and the fold is a plain product.
"""

from bisect import bisect_left
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from fiberprod.errors import InputTypeError, InputValueError, ZeroMassError
from fiberprod.probability import Dist, Kernel, Vector, as_table, multiply, parts, stranded
from fiberprod.sets import Grid, Map, named, union
from fiberprod.sets.lookalikes import hint
from fiberprod.text import brief, listing


def network(*factors: Kernel | Dist) -> Dist:
    """The joint distribution of kernels between grids and of distributions on grids, in any order.

    Each variable comes from exactly one factor, and the kernels may form no directed cycle.

    >>> rain, wet = fp.Grid({"rain": [0, 1]}), fp.Grid({"wet": [0, 1]})
    >>> lawn = fp.Kernel.from_matrix([["0.9", "0.1"], ["0.2", "0.8"]], rain, wet)
    >>> network(lawn, fp.Dist(["3/4", "1/4"], on=rain)).given({"wet": 1}).prob({"rain": 1})
    mpq(8,11)
    """
    if not factors:
        raise InputTypeError("A network needs a factor; give a Dist on a grid, and any kernels.")
    tables, children = zip(*map(_table, factors), strict=True)
    grids = [named(table.carrier) for table in tables]
    order, whole = _parents_first(grids, children), union(grids)
    joint = multiply([tables[n] for n in order], on=whole)
    if joint.total != 1:
        raise _missing_row([tables[n] for n in order], [children[n] for n in order])
    return parts.cast(Dist, joint)


def _table(factor: Kernel | Dist) -> tuple[Vector, tuple[str, ...]]:
    """A factor as a table on its parents and children, and the children."""
    if isinstance(factor, Dist) and isinstance(factor.carrier, Grid):
        return factor, factor.carrier.variables
    if (
        isinstance(factor, Kernel)
        and isinstance(factor.cod, Grid)
        and isinstance(parts.matrix_of(factor)[1], Grid)
    ):
        return as_table(factor), factor.cod.variables
    raise InputTypeError(
        f"A factor of a network is a Dist on a grid, or a Kernel from a grid to a grid, not "
        f"{brief(factor)}; {_remedy(factor)}."
    )


def _remedy(factor: object) -> str:
    if isinstance(factor, list | tuple | Iterator):
        return "give each factor as an argument of its own, as in `network(*factors)`"
    if isinstance(factor, Map):
        return "make a map between grids a kernel with `Kernel.from_map`"
    return "build one with `Kernel.from_matrix` or `Kernel.from_function`, and give it both grids"


def _parents_first(grids: list[Grid], children: tuple[tuple[str, ...], ...]) -> list[int]:
    sources: dict[str, int] = {}
    for n, names in enumerate(children):
        for name in names:
            if sources.setdefault(name, n) != n:
                raise InputValueError(f"Two factors give the variable {brief(name)}; keep one.")
    needs = {}
    for n, grid in enumerate(grids):
        if unknown := [name for name in grid.variables if name not in sources]:
            raise InputValueError(
                f"No factor gives {listing(map(brief, unknown))}, on which "
                f"{listing(map(brief, children[n]))} depends; add one.{hint(unknown, sources)}"
            )
        needs[n] = [sources[name] for name in grid.variables if sources[name] != n]
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = listing((brief(children[n][0]) for n in error.args[1]), 12)
        raise InputValueError(
            f"The variables {cycle} form a directed cycle; turn or remove one of its arrows."
        ) from None


def _missing_row(tables: list[Vector], children: list[tuple[str, ...]]) -> ZeroMassError:
    """The error for mass that reaches a cell of parents for which a kernel has no row."""
    # Totals only fall as tables join, so bisection finds the first one that loses mass.
    n = bisect_left(range(len(tables)), True, key=lambda n: multiply(tables[: n + 1]).total != 1)
    parents = [name for name in named(tables[n].carrier).variables if name not in children[n]]
    (cell,) = stranded(multiply(tables[:n]).marginal(*parents), tables[n].marginal(*parents))
    return ZeroMassError(
        f"The kernel for {listing(map(brief, children[n]))} has no row at "
        f"{brief(dict(zip(parents, cell, strict=True)))}, which has mass; give it one."
    )
