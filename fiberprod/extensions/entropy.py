"""The extension of greatest entropy, or of least divergence from a start (Csiszár, 1975)."""

from typing import Any, TypeVar

import attrs
import gmpy2
import numpy as np

from fiberprod.errors import FiberprodError, InputValueError, TooLargeError, UndecidedError
from fiberprod.extensions import fitting, rounding
from fiberprod.extensions.equations import Equations
from fiberprod.extensions.exact import numerators
from fiberprod.extensions.family import Family
from fiberprod.probability import Dist, Event, Vector, parts
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import Array
from fiberprod.sets import named
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import count, number

V = TypeVar("V", bound=Vector)

MAX_BITS = 16_384
_PATIENCE = 6  # Idle steps of the first fit, which may be chasing tables that have no extension.


def extend(
    *tables: V,
    within: Event | Vector | None = None,
    start: Vector | None = None,
    tolerance: Any = "1e-12",
) -> V:
    """The joint table of greatest entropy that has exactly these margins, matched by name.

    Cells outside the event `within` are zero. With `start`, a table on some of the variables, the
    result is the one nearest to it in divergence (raking), and keeps its zeros. If there is no such
    table, a `NoExtensionError` has the proof.

    Tables that form no cycle are just glued. In general the optimum is irrational, and the result
    is a rational table with the same zeros, whose divergence from it is at most `tolerance`.

    >>> a = fp.Vector([3, 1], on=fp.Grid({"a": "xy"}))
    >>> b = fp.Vector([2, 2], on=fp.Grid({"b": "xy"}))
    >>> extend(a, b, within=lambda cell: cell != ("y", "x")).to_numpy()
    array([[2., 1.],
           [0., 1.]])
    """
    try:
        tolerance = rational(tolerance)
    except FiberprodError as error:
        raise type(error)(f"In `tolerance`: {error}") from None
    if tolerance <= 0:
        raise InputValueError(f"The tolerance must be positive, not {number(tolerance)}.")
    family = Family.of(tables, within)
    if start is not None:
        start = family.checked(start, "`start`")
        family = attrs.evolve(family, masks=(*family.masks, start))
    with as_meant():
        if not family.tables[0].total:
            joint = Vector({}, on=family.grid)
        elif family.is_glued:
            joint = family.joined(family.tables)
        else:
            equations, x, scale = nearest(Equations.of(family), start, tolerance)
            joint = family.joined(equations.tables(x, scale * equations.denominator))
    are_dists = all(isinstance(table, Dist) for table in tables)
    return parts.cast(Dist, joint) if are_dists else joint  # type: ignore[return-value]


def nearest(
    equations: Equations, start: Vector | None, tolerance: mpq
) -> tuple[Equations, Array, int]:
    """The equations on the optimum's support, and a solution near it, times the third value."""
    needed = int(1 / tolerance).bit_length() // 2
    if needed > MAX_BITS // 2:
        raise TooLargeError(
            f"The tolerance is past the limit of 2^-{MAX_BITS}; allow a greater one."
        )
    # A positive solution shows that there is one, and that no cell must be zero.
    if found := _attempt(equations, start, tolerance, fitting.FLOAT_BITS, _PATIENCE):
        return equations, *found
    equations.require_solution()
    equations, bits = equations.on_support(), fitting.FLOAT_BITS
    while bits <= MAX_BITS:
        if bits > needed and (found := _attempt(equations, start, tolerance, bits, bits)):
            return equations, *found
        bits = max(256, 4 * bits)
    raise UndecidedError(
        f"The tables have an extension, but {count(MAX_BITS)} bits did not find the best one; "
        "round the tables and `start` to fewer digits."
    )


def _attempt(
    equations: Equations, start: Vector | None, tolerance: mpq, bits: int, patience: int
) -> tuple[Array, int] | None:
    if not all(np.bincount(m.keys, minlength=len(m.cells)).all() for m in equations.margins):
        return None
    weights = [np.ones(len(cells), object) for cells in equations.cliques]
    if start is not None:
        home = equations.home(named(start.carrier).variables)
        (weights[home],), _ = numerators(equations.cliques[home].entries(start))
    if not (proposal := fitting.propose(equations, weights, bits, patience)):
        return None
    factors, shares = proposal
    with gmpy2.context():  # The caller's may round coarsely, or refuse to round.
        found = rounding.exact_solution(equations, shares, bits)
    if found and rounding.is_near(equations, found[0], weights, factors, tolerance):
        return found
    return None
