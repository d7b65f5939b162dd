"""Many cases of evidence at once, as one more variable: the case.

A table on variables that every case observes is sliced once for each case. Any other evidence is a
table of zeros and ones on the case and its variable. One plan then answers for all cases.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from fiberprod.engine import plan
from fiberprod.engine.cells import Cells
from fiberprod.engine.graph import Graph
from fiberprod.engine.product import Factor, Product
from fiberprod.engine.rows import Rows, box
from fiberprod.engine.rule import Axes, Rule, are_plain, reads
from fiberprod.engine.sums import push
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import Scalars, flags
from fiberprod.scalars.integers import Array

_WORK = 2**21  # Multiplications in one batch, which bound its memory.


def sums_by_case(
    vector: Product, observed: Mapping[int, Array], cases: int, kept: Axes
) -> Iterator[Scalars]:
    """For a batch of cases at a time, their sums onto some axes of a box, the case slowest.

    `observed` has the code of each case on some axes, or -1 where that case allows every code.
    """
    tangled = set(kept)
    for table, parts in vector.factors:
        if not (table.rows.is_box and are_plain(parts)):
            tangled.update(axis for part in parts for axis in reads(part))
    sliced = {axis for axis, codes in observed.items() if codes.min(initial=0) >= 0} - tangled
    asked = [vector.cells.width, *kept]

    def with_cases(start: int, stop: int) -> Product:
        return _with_cases(
            vector, {x: codes[start:stop] for x, codes in observed.items()}, stop - start, sliced
        )

    batch = cases
    if cases > 2:
        graph = Graph.of(with_cases(0, 2))
        steps = plan.marginal(graph.outlines, frozenset(asked).difference(graph.fixed))
        batch = max(
            1, 2 * _WORK // (steps.cost + sum(len(table.rows) for table in graph.tables) + 1)
        )
    for start in range(0, cases, batch or 1):
        product = with_cases(start, min(start + batch, cases))
        onto = Cells(product.cells.sizes_of(asked))
        yield push(product, Rule(asked), onto).entries(onto.rows)


def _with_cases(
    vector: Product, observed: Mapping[int, Array], cases: int, sliced: set[int]
) -> Product:
    """The product on one more axis, for the case. A sliced axis keeps just one code."""
    case, factors = vector.cells.width, []
    for factor in vector.factors:
        table, parts = factor
        if not sliced.isdisjoint(parts):
            free = [n for n, axis in enumerate(parts) if axis not in sliced]
            rows = box((cases, *[table.rows.sizes[n] for n in free]))
            own = iter(rows.columns[1:])
            columns = [observed[x][rows.columns[0]] if x in sliced else next(own) for x in parts]
            weights = table.listed(Rows(table.rows.sizes, tuple(columns), rows.shape))
            factor = Factor(Table(rows, weights), (case, *[parts[n] for n in free]))
        factors.append(factor)
    sizes = vector.cells.sizes
    for axis, codes in observed.items():
        if axis not in sliced:
            allowed = (codes[:, None] == np.arange(sizes[axis])) | (codes[:, None] < 0)
            factors.append(Factor(Table(box(allowed.shape), flags(allowed.ravel())), (case, axis)))
    cells = Cells((*[1 if axis in sliced else size for axis, size in enumerate(sizes)], cases))
    return Product(cells, tuple(factors), vector.scale)
