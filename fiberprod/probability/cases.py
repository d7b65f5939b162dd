"""Each row of a dataframe as evidence. Equal rows are answered once, and the others together."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from fiberprod import engine
from fiberprod.engine import Product, Rows, Table
from fiberprod.errors import ZeroMassError
from fiberprod.frames import evidence
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import Array
from fiberprod.sets import Grid, codes


def likelihoods(f: Product, grid: Grid, frame: Any) -> tuple[Scalar, ...]:
    observed, cases, places = _cases(frame, grid)
    found = [x for batch in engine.sums_by_case(f, observed, cases, ()) for x in batch]
    return tuple([found[place] for place in places.tolist()])


def posteriors(f: Product, grid: Grid, frame: Any, onto: Grid) -> tuple[list[Product], Array]:
    """The different posteriors on some of the variables, and the place of each row among them."""
    observed, cases, places = _cases(frame, grid)
    engine.check_listing(cases * onto.size)
    cells, kept = codes.cells(onto), tuple([codes.axis(grid, name) for name in onto.variables])

    def normalized() -> Iterator[Product | None]:
        for batch in engine.sums_by_case(f, observed, cases, kept):
            for positions in np.arange(len(batch)).reshape(-1, onto.size):
                total = (masses := batch.take(positions)).total()
                yield (
                    Product.of(cells, Table(cells.rows, masses.scaled(1 / total)))
                    if total
                    else None
                )

    found = list(normalized())
    if len(possible := [x for x in found if x is not None]) < cases:
        first = np.array([x is None for x in found])[places].argmax()
        raise ZeroMassError(
            f"Row {first}, counted from 0, has probability 0, so nothing is conditional on it; "
            "leave out the rows whose `likelihoods` are 0."
        )
    return possible, places


def _cases(frame: Any, grid: Grid) -> tuple[dict[int, Array], int, Array]:
    """The different rows as codes by axis, their number, and the place of each row among them."""
    observed, length = evidence.read(frame, grid)
    sizes = tuple([codes.cells(grid).sizes[axis] + 1 for axis in observed])
    rows, places = Rows(sizes, tuple([x + 1 for x in observed.values()]), (length,)).distinct()
    columns = zip(observed, rows.flat_columns(), strict=True)
    return {axis: column - 1 for axis, column in columns if column.any()}, len(rows), places
