"""Cells of a product: random ones, a greatest one, or all that are not zero.

Eliminate every variable, and keep each clique's table. Then go through the cliques backwards. The
codes chosen so far fix a clique's separator, and its table says how they can go on, so no choice
ever has to be undone. Only the semiring and the way of choosing differ between the three.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import chain
from operator import itemgetter

import numpy as np

from fiberprod.engine import plan
from fiberprod.engine.cells import FEW, Cells
from fiberprod.engine.drawing import choose
from fiberprod.engine.graph import Graph
from fiberprod.engine.product import Factor, Product
from fiberprod.engine.rows import Rows, check_listing, column, listing_limit, match, pairs
from fiberprod.engine.rule import Lookup, Rule
from fiberprod.engine.schedule import NOTHING, Outline, TooWideError
from fiberprod.engine.semiring import BOOLEAN, MAX, SUM, Semiring
from fiberprod.engine.sums import margins, push, size, total
from fiberprod.engine.table import Table
from fiberprod.scalars.arrays import Scalars, ones
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import WORD, Array

_BATCH = 2**16
_SLICE = 4096
_CHEAP = 10**7  # Multiplications.
_STORED = 2**21  # Pairs with no more codes than this are listed whole.

Pick = Callable[[Scalars, Array, int, Array], tuple[Array | None, Array]]
"""From a table's weights and keys below a size, and the keys of some partial cells: which of those
cells go on (None for each once), and with which rows."""


def _descend(vector: Product, semiring: Semiring, count: int, pick: Pick) -> Rows:
    graph = Graph.of(vector, whole=True)
    if not (graph.scale and vector.scale):
        return _no_rows(vector.cells)
    # A table that sums to one may still have any greatest entry.
    outlines = _headless(graph) if semiring.greatest else graph.outlines
    (cliques,) = graph.run(plan.cliques(outlines), semiring)
    chosen: dict[int, Array] = {}
    for variables, table in reversed(cliques):
        given = table.rows.select([n for n, x in enumerate(variables) if x in chosen])
        partial = Rows(given.sizes, tuple([chosen[x] for x in variables if x in chosen]), (count,))
        base, (keys, wanted) = match(given, partial)
        repeats, rows = pick(table.weights, keys, len(base), wanted)
        if repeats is not None and len(repeats) != count:
            check_listing(count := len(repeats), vector.cells.width)
            chosen = {variable: codes.take(repeats) for variable, codes in chosen.items()}
        if len(rows) < len(table.rows):
            picked = table.rows.take(rows).columns
        else:
            picked = tuple([codes.take(rows) for codes in table.rows.flat_columns()])
        chosen.update(zip(variables, picked, strict=True))
    chosen.update((variable, np.full(count, code)) for variable, code in graph.fixed.items())
    columns = tuple([chosen[graph.variable(axis)] for axis in range(vector.cells.width)])
    return Rows(vector.cells.sizes, columns, (count,))


def _headless(graph: Graph) -> tuple[Outline, ...]:
    return tuple([outline._replace(head=NOTHING) for outline in graph.outlines])


def draw(vector: Product, count: int, rng: np.random.Generator) -> Rows:
    """Independent cells of a product of non-negative factors, in proportion to their entries."""

    def pick(weights: Scalars, keys: Array, size: int, wanted: Array) -> tuple[None, Array]:
        return None, choose(weights, keys, size, wanted, rng)

    return _descend(vector, SUM, count, pick)


def greatest(vector: Product) -> Rows:
    """A cell of greatest entry in a product of non-negative factors, or none if all are zero."""

    def pick(weights: Scalars, keys: Array, _: int, wanted: Array) -> tuple[Array, Array]:
        options = weights.take(rows := np.flatnonzero(np.isin(keys, wanted)))
        best = options.max_by(np.zeros(len(rows), np.intp), 1)
        rows = rows[options.nonzero() & ~options.differs(best)][:1]
        return np.zeros(len(rows), np.intp), rows

    return _descend(vector, MAX, 1, pick)


def _listed(support: Product) -> Rows:
    """The cells of a support, in order."""

    def pick(weights: Scalars, keys: Array, size: int, wanted: Array) -> tuple[Array, Array]:
        possible = np.flatnonzero(weights.nonzero())
        repeats, places = pairs(wanted, keys[possible], size)
        return repeats, possible[places]

    rows = _descend(support, BOOLEAN, 1, pick)
    return rows.take(rows.keys.argsort())


def occupied(vector: Product) -> Table:
    """The table of the nonzero cells, in order."""
    if vector.table is not None:
        return vector.table.nonzero().sorted()
    cells = vector.cells
    if not cells.is_small:
        check_listing(count := int(total(support := vector.support())), cells.width)
        if cells.pairing or cells.bound > min(4 * count, listing_limit(cells.width)):
            rows = _listed(support)
            return Table(rows, vector.entries(rows))
    return Table(cells.rows, vector.entries(cells.rows)).nonzero()


def tabulated(vector: Product) -> Table:
    """One table of all entries."""
    if vector.table is not None:
        return vector.table
    cells, is_dense = vector.cells, all(table.rows.is_box for table, _ in vector.factors)
    if cells.is_small or (is_dense and cells.bound <= listing_limit(cells.width)):
        return Table(rows := all_rows(cells), vector.entries(rows))
    return occupied(vector)


def _no_rows(cells: Cells) -> Rows:
    return Rows(cells.sizes, (np.zeros(0, np.intp),) * cells.width, (0,))


def batches(vector: Product) -> Iterator[Rows]:
    """The nonzero cells, in order and a batch at a time. Too many are refused at once."""
    if vector.table is not None or vector.cells.is_small:
        return iter([occupied(vector).rows])
    check_listing(count := int(total(support := vector.support())), vector.cells.width)
    stored = sum(len(table.rows) for table in Graph.of(support, whole=True).tables)
    return _halved(support, count, max(_BATCH, stored))


def _halved(support: Product, count: int, batch: int) -> Iterator[Rows]:
    """Splits the cells by the levels of the first axis on which they differ, until few are left."""
    todo = [(support, count, 0)]
    while todo:
        part, count, axis = todo.pop()
        if count <= batch:
            yield _listed(part)
            continue
        sizes = part.cells.sizes_of([axis])
        levels = occupied(push(part, Rule([axis]), Cells(sizes)))
        if len(codes := levels.rows.keys) == 1:
            todo.append((part, count, axis + 1))
            continue
        ends = levels.weights.floats().astype(np.int64).cumsum()  # Counts that a float holds.
        cut = int(ends.searchsorted(count // 2).clip(1, len(codes) - 1))
        for half, cells in (codes[cut:], count - ends[cut - 1]), (codes[:cut], ends[cut - 1]):
            inside = Factor(Table(column(half, *sizes), ones(len(half))), (axis,))
            todo.append((part.times([inside]), int(cells), axis))


def pieces(cells: Iterator[Rows]) -> Iterator[Rows]:
    """The same cells, in pieces that are each about as long as all before them."""
    done = 0
    for rows in cells:
        start = 0
        while start < len(rows):
            stop = min(start + min(max(done, FEW), _BATCH), len(rows))
            yield rows.between(start, stop)
            start, done = stop, done + stop - start


def stream(vector: Product, cells: Iterator[Rows]) -> Iterator[Scalar]:
    """The entries of some cells, which are computed little sooner than they are read."""
    if vector.cells.are_few:
        return chain.from_iterable(map(vector.entries, cells))
    return chain.from_iterable(_entries(vector, cells))


def _entries(vector: Product, cells: Iterator[Rows]) -> Iterator[Scalars]:
    if vector.table is not None:
        yield from map(vector.table.listed, pieces(cells))
        return
    # After so many cells, it is cheaper to reduce the factors than each of their products.
    unread = sum(len(x.rows) // (8 if x.weights.is_reduced else 1) for x, _ in vector.factors)
    for rows in pieces(cells):
        if 0 <= unread < len(rows):
            vector = vector.boxed().absorbed()
        unread -= len(rows)
        yield vector.entries(rows)


def values(vector: Product) -> Iterator[Scalar]:
    """The entries of all cells, in order."""
    if (table := vector.table) is None or not table.rows.is_box or vector.cells.pairing:
        return stream(vector, in_order(vector.cells))
    if len(table.rows) <= _SLICE:
        return iter(table.weights)
    slices = (itemgetter(slice(n, n + _SLICE)) for n in range(0, len(table.rows), _SLICE))
    return chain.from_iterable(map(table.weights.rearranged, slices))


def in_order(cells: Cells) -> Iterator[Rows]:
    """All cells, in order and a batch at a time. Too many are refused at once."""
    if cells.pairing is None:
        check_listing(cells.bound if cells.bound < WORD else math.prod(cells.sizes), cells.width)
    elif not cells.is_small and (_has_costly_side(cells) or _are_many(cells)):
        return batches(Product(cells))
    return iter([cells.rows])


def all_rows(cells: Cells) -> Rows:
    """All cells, in order and at once."""
    return _listed(Product(cells).support()) if _has_costly_side(cells) else cells.rows


def _are_many(cells: Cells) -> bool:
    return cells.bound * cells.width > _STORED and size(cells) * cells.width > _STORED


def _has_costly_side(cells: Cells) -> bool:
    """Whether a side of the pairs may be far longer to list than they are."""
    if cells.is_full or cells.is_small or cells.pairing is None:
        return False
    return any(side.width > 1 and side.bound > _BATCH for side in cells.pairing[:2])


def trimmed(vector: Product) -> Product:
    """The same vector, without the weights that no nonzero cell reads, such as evidence excludes.

    If finding them all would be costly, only those that contradict a fixed variable go.
    """
    if any(isinstance(x, Lookup) and not len(x.rows) for _, xs in vector.factors for x in xs):
        return Product(vector.cells)  # Only on an empty set is a lookup without rows.
    if vector.table is not None or all(vector.is_full(table) for table, _ in vector.factors):
        return vector
    support, factors = vector.support(), vector.factors
    graph = Graph.of(support, whole=True)
    try:
        is_cheap = plan.cliques(_headless(graph)).cost <= _CHEAP
    except TooWideError:
        is_cheap = False
    if is_cheap:
        boxes = [Cells(table.rows.sizes) for table, _ in factors]
        reached = margins(support.in_semiring(BOOLEAN), [parts for _, parts in factors], boxes)
        masks = [x.entries(y.table.rows).nonzero() for x, y in zip(reached, factors, strict=True)]
    else:
        masks = [
            x.rows.agree(tuple(map(graph.variable, parts)), graph.fixed) for x, parts in factors
        ]
    kept = [
        factor if mask.all() else Factor(factor.table.where(mask), factor.parts)
        for factor, mask in zip(factors, masks, strict=True)
    ]
    return Product(vector.cells, tuple(kept), vector.scale)


def image(cells: Cells, rule: Rule) -> Rows:
    """The distinct values of a rule on some cells, in order."""
    if cells.is_small:
        return rule.images(cells.rows).distinct()[0]
    return occupied(push(Product(cells), rule, Cells(cells.sizes_of(rule.parts)))).rows
