"""Exact linear algebra, on numpy arrays of Python's integers or of `mpq`."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fiberprod.rationals import lcm, mpq
from fiberprod.scalars import folds
from fiberprod.scalars.arrays import ZERO, Scalars, array, fraction, integers
from fiberprod.scalars.gate import rational
from fiberprod.scalars.integers import WORD, Array, Integers, objects

Matrix: TypeAlias = Any
"""One of scipy's sparse arrays, with small integers as entries."""

_SPARE_BITS = 1024
_LONG_ROW = 16


def numerators(*arrays: Scalars) -> tuple[list[Array], int]:
    """Arrays of rationals times one denominator, and that denominator.

    The products are integers, unless that would make them far longer than the fractions.
    """
    pairs = [[side.wide.ravel() for side in fraction(x)] for x in arrays]
    bottoms = {int(x) for _, bottom in pairs for x in bottom.tolist()}
    common, longest = 1, max(bottoms, default=1)
    for bottom in bottoms:
        common = math.lcm(common, bottom)
        if common > longest << _SPARE_BITS:
            return [objects(list(x)) * longest for x in arrays], longest
    return [top * (common // bottom) for top, bottom in pairs], common


def block_numerators(
    arrays: Sequence[Scalars], blocks: Sequence[Array]
) -> tuple[list[Array], Array]:
    """Like `numerators`, with a denominator for each block. Any two entries add without wrapping.

    Reweighted tables have short numbers in each block, while one denominator for all is long.
    """
    # Cancelling pays only where the denominators differ.
    fractions = [(x.cancel(y) if y.values.size > 1 else (x, y)) for x, y in map(fraction, arrays)]
    pairs = [np.broadcast_arrays(top.values, bottom.values) for top, bottom in fractions]
    tops, bottoms = (Integers.of(np.concatenate(side)) for side in zip(*pairs, strict=True))
    keys = np.concatenate(blocks)
    common = np.ones(keys.max(initial=-1) + 1, bottoms.values.dtype)
    if bottoms.bound < WORD:
        np.lcm.at(common, keys, bottoms.values)  # It may wrap.
    if common.min(initial=1) < 1 or (common[keys] % bottoms.values).any():
        common, most = np.ones(len(common), object), bottoms.bound << _SPARE_BITS
        np.frompyfunc(lambda a, b: a if a > most else lcm(a, b), 2, 1).at(
            common, keys, bottoms.wide
        )
        if common.max() > most:
            return [objects(list(x)) for x in arrays], np.ones(len(common), int)
    whole = Integers.of((tops * Integers.of(common[keys] // bottoms.values)).values)
    ends = np.cumsum(list(map(len, arrays[:-1])))
    return np.split(whole.values if 2 * whole.bound < WORD else whole.wide, ends), common


def block_sums(tops: Scalars, bottoms: Array, blocks: Array, keys: Array, size: int) -> Scalars:
    """For each key, Σ tops / bottoms[blocks]. Terms over one denominator are added first."""
    distinct, kinds = np.unique(bottoms, return_inverse=True)
    if (pairs := len(distinct) * size) < len(keys):
        tops, bottoms = tops.sum_by((kinds * size)[blocks] + keys, pairs), distinct
        blocks, keys = np.divmod(np.arange(pairs), size)
    return (tops * scalars(bottoms).inverse().take(blocks)).sum_by(keys, size)


def scalars(values: Array) -> Scalars:
    return array(values.tolist()) if values.dtype == object else integers(values)


def total(values: Array) -> mpq:
    """The sum, in a balanced tree, since unlike denominators make partial sums ever longer."""
    return rational(folds.total([ZERO, *values[values.astype(bool)].tolist()]))


def sum_by(keys: Array, values: Array, size: int) -> Array:
    """Entry k is the sum of the values whose key is k. It serves floats too."""
    sums = np.zeros(size, values.dtype)
    np.add.at(sums, keys, values)
    return sums


def groups(keys: Array, size: int) -> list[Array]:
    """The positions of each key."""
    ends = np.bincount(keys, minlength=size).cumsum()
    return np.split(np.argsort(keys, kind="stable"), ends)[:-1]


def times(matrix: Matrix, vector: Array) -> Array:
    """The product of a matrix and a vector, which scipy would compute in floats."""
    entries = matrix.tocoo()
    used = vector.astype(bool)[entries.col]
    terms, factors = vector[entries.col[used]], entries.data[used]
    terms[factors != 1] *= factors[factors != 1].astype(object)
    return sum_by(entries.row[used], terms, matrix.shape[0])


def solve(matrix: Matrix, right: Sequence[Any] | Array) -> Array:
    """The x with matrix · x = right, for a regular matrix. For others it need not be a solution.

    Gaussian elimination stays sparse by taking a shortest row, and in it a shortest column. Once
    even that row is long, FLINT solves what is left.
    """
    by_row = matrix.tocsr()
    places, entries = by_row.indices.tolist(), list(map(mpq, by_row.data.tolist()))
    spans = map(slice, by_row.indptr[:-1].tolist(), by_row.indptr[1:].tolist())
    rows = {i: dict(zip(places[span], entries[span], strict=True)) for i, span in enumerate(spans)}
    sides = list(right)
    holders = defaultdict(set)
    for i, row in rows.items():
        for j in row:
            holders[j].add(i)

    pivots, heap = [], sorted((len(row), i) for i, row in rows.items())
    while heap:
        length, i = heapq.heappop(heap)
        if not length or len(rows.get(i, ())) != length:
            continue
        if length > _LONG_ROW:
            break
        row = rows.pop(i)
        for j in row:
            holders[j].remove(i)
        column = min(row, key=lambda j: len(holders[j]))
        pivot = row.pop(column)
        pivots.append((column, pivot, row, sides[i]))
        for k in holders.pop(column):
            other = rows[k]
            factor = other.pop(column) / pivot
            sides[k] -= factor * sides[i]
            for j, entry in row.items():
                if value := other.get(j, ZERO) - factor * entry:
                    other[j] = value
                    holders[j].add(k)
                else:
                    del other[j]
                    holders[j].remove(k)
            heapq.heappush(heap, (len(other), k))

    x = [ZERO] * matrix.shape[1]
    for j, value in _solve_dense([(row, sides[i]) for i, row in rows.items() if row]).items():
        x[j] = value
    for column, pivot, row, side in reversed(pivots):
        x[column] = (side - sum([entry * x[j] for j, entry in row.items()])) / pivot
    return objects(x)


def _solve_dense(equations: list[tuple[dict[int, mpq], Any]]) -> dict[int, mpq]:
    """The solution of rows with their right sides, or nothing if they are not regular."""
    unknowns = sorted({j for row, _ in equations for j in row})
    if not equations or len(unknowns) != len(equations):
        return {}
    from flint import fmpq, fmpq_mat

    size, places = len(unknowns), {j: n for n, j in enumerate(unknowns)}
    left, right = fmpq_mat(size, size), fmpq_mat(size, 1)
    for n, (row, side) in enumerate(equations):
        right[n, 0] = fmpq(int(side.numerator), int(side.denominator))
        for j, entry in row.items():
            left[n, places[j]] = fmpq(int(entry.numerator), int(entry.denominator))
    try:
        x = left.solve(right).entries()
    except ZeroDivisionError:
        return {}
    return {j: mpq(int(value.p), int(value.q)) for j, value in zip(unknowns, x, strict=True)}
