"""Populations: whole units whose counts have the given margins.

For an acyclic family, each table's cells are dealt to the units at random, within the cells that it
shares with its parent. Any other family is first replaced by an acyclic one: the cliques of its
extension, rounded to whole numbers by an integer program.
"""

import time
from collections.abc import Sequence

import numpy as np

from fiberprod.combinations import in_running_order
from fiberprod.errors import InconsistentError, InputValueError, TooLargeError, UndecidedError
from fiberprod.extensions.entropy import nearest
from fiberprod.extensions.equations import Equations
from fiberprod.extensions.exact import numerators, times
from fiberprod.extensions.family import Family
from fiberprod.extensions.programs import Program
from fiberprod.extensions.running import highs
from fiberprod.probability import (
    Event,
    Listing,
    Sample,
    Vector,
    deal,
    generator,
    most_draws,
    side_by_side,
)
from fiberprod.rationals import mpq
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import Array
from fiberprod.sets import Grid, named, projection
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import brief, count, number

MAX_SECONDS = 30  # To round one batch of strata.
_NODES = 500  # Of the search among near roundings, before farther ones are allowed.


def populate(
    *tables: Vector,
    within: Event | Vector | None = None,
    seed: int | np.random.Generator | None = None,
) -> Sample:
    """A random population of whole units, whose counts have exactly these margins.

    If the tables form no cycle and there is no `within`, all such populations are equally likely.
    Otherwise the counts are rounded from those of `extend`, and stay near them.

    >>> a = fp.Vector([2, 1], on=fp.Grid({"a": "xy"}))
    >>> people = populate(a, fp.Vector([1, 2], on=fp.Grid({"b": [0, 1]})))
    >>> len(people), people.counts().marginal("a") == a
    (3, True)
    """
    family, rng = Family.of(tables, within), generator(seed)
    total = rational(family.tables[0].total)
    if total > (limit := most_draws(family.grid)):
        raise TooLargeError(
            f"A population of {number(total)} is past the limit of {count(limit)} for this grid; "
            "populate one area at a time, or use `extend` for the counts."
        )
    counted = [_counted(table, f"Table {n}") for n, table in enumerate(family.tables, 1)]
    with as_meant():
        if not total:
            return side_by_side(family.grid, counted)
        if not family.is_glued:
            equations, x, scale = nearest(Equations.of(family), None, mpq(1, 10**12))
            counts = _rounded(equations, x, scale, rng)
            counted = list(zip(equations.cliques, equations.split(counts), strict=True))
        return _dealt(family.grid, counted, rng)


def _counted(table: Vector, role: str) -> tuple[Listing, Array]:
    cells = Listing.of(table)
    (tops,), denominator = numerators(cells.entries(table))
    if (tops % denominator).any():
        cell, value = next((cell, x) for cell, x in table.nonzero() if rational(x).denominator > 1)
        raise InputValueError(
            f"{role} has {number(value)} at {brief(cell)}, but a population needs whole numbers; "
            "give counts, or draw from `extend(...).normalize()` with `sample`."
        )
    return cells, (tops // denominator).astype(np.int64)


def _dealt(grid: Grid, tables: Sequence[tuple[Listing, Array]], rng: np.random.Generator) -> Sample:
    """A population for an acyclic family of cells with their counts."""
    listings = [cells for cells, _ in tables]
    cards = [np.repeat(_narrow(np.arange(len(counts))), counts) for _, counts in tables]
    alike = np.zeros(len(cards[0]), np.uint8)
    picks = {0: cards[0].take(deal(alike, alike, rng))}
    links = in_running_order([named(cells.carrier) for cells in listings], grid)
    assert links is not None
    for child, parent, separator in links:
        assert parent is not None
        shared, keys = listings[child].image(projection(named(listings[child].carrier), separator))
        units = _narrow(listings[parent].positions_in(shared)).take(picks[parent])
        picks[child] = cards[child].take(deal(units, _narrow(keys).take(cards[child]), rng))
    return side_by_side(grid, [(listings[n], positions) for n, positions in picks.items()])


def _narrow(positions: Array) -> Array:
    """In the shortest type, since a shuffle is quicker on arrays that fit in the cache."""
    return positions.astype(np.min_scalar_type(positions.max()))


def _rounded(equations: Equations, x: Array, scale: int, rng: np.random.Generator) -> Array:
    """A whole solution near the solution x / scale."""
    unit, matrix = scale * equations.denominator, equations.program.matrix
    counts = (x // unit).astype(np.int64)
    # But for the margins, a cell would be rounded up with the probability of its fraction.
    costs = rng.random(len(x)) - (x % unit / unit).astype(float)
    program = Program(matrix, equations.program.right // equations.denominator)
    for _, columns, part in program.batches("rounding to units"):
        counts[columns] = _whole_solution(part, counts[columns], costs[columns])
    return counts


def _whole_solution(program: Program, floors: Array, costs: Array) -> Array:
    """Rounds each cell up or down if it can, and otherwise lets cells move ever farther."""
    from scipy import sparse

    deadline, matrix, size = time.monotonic() + MAX_SECONDS, program.matrix, len(floors)
    moves = sparse.hstack([matrix, matrix, -matrix], format="csc")
    missing = (program.right - times(matrix, floors.astype(object))).astype(float)
    prices = np.concatenate([costs, np.full(2 * size, 2)])
    for reach in 0, 1, 4, np.inf:
        upper = np.concatenate([np.ones(size), np.full(size, reach), np.minimum(floors, reach)])
        limits = {"time_limit": max(deadline - time.monotonic(), 0) / 2, "mip_rel_gap": 0.5}
        if reach < np.inf:
            limits["mip_max_nodes"] = _NODES
        solver = highs(moves, missing, prices, (np.zeros(3 * size), upper), is_whole=True, **limits)
        if (solution := solver.getSolution()).value_valid:
            up, farther, down = np.rint(solution.col_value).astype(np.int64).reshape(3, size)
            counts: Array = floors + up + farther - down
            if counts.min() >= 0 and (times(matrix, counts.astype(object)) == program.right).all():
                return counts
    return _decided(program, deadline - time.monotonic())


def _decided(program: Program, seconds: float) -> Array:
    """A whole solution by z3, which unlike floats can also prove that there is none."""
    import z3

    context = z3.Context()
    solver, rows = z3.SolverFor("QF_LIA", ctx=context), program.matrix.tolil()
    x = [z3.Int(f"x{n}", context) for n in range(rows.shape[1])]
    solver.add(*(unknown >= 0 for unknown in x))
    for columns, entries, right in zip(rows.rows, rows.data, program.right, strict=True):
        terms = [int(entry) * x[n] for n, entry in zip(columns, entries, strict=True)]
        solver.add(z3.Sum(terms) == int(right))
    solver.set(timeout=max(1, int(1000 * seconds)))
    outcome, remedy = solver.check(), "leave a table out, or use `extend` for fractional counts."
    if outcome == z3.sat:
        model = solver.model()
        return np.array([model.eval(unknown, model_completion=True).as_long() for unknown in x])
    if outcome == z3.unsat:
        raise InconsistentError(f"The tables extend in fractions, but not in whole units; {remedy}")
    if "keyboard" in solver.reason_unknown():
        raise KeyboardInterrupt
    raise UndecidedError(
        f"The tables extend in fractions, but {MAX_SECONDS} s did not settle whether they do in "
        f"whole units; {remedy}"
    )
