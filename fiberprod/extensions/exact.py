"""Exact linear algebra, on numpy arrays of Python's integers or of `mpq`."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import ZERO, Packed, Scalars, array
from fiberprod.scalars.integers import Array, objects

Matrix: TypeAlias = Any
"""One of scipy's sparse arrays, with small integers as entries."""

_SPARE_BITS = 1024


def numerators(*arrays: Scalars) -> tuple[list[Array], int]:
    """Arrays of rationals times one denominator, and that denominator.

    The products are integers, unless that would make them far longer than the fractions.
    """
    packed: list[Any] = [x if isinstance(x, Packed) else array(list(x)) for x in arrays]
    pairs = [[side.wide.ravel() for side in x.fraction()] for x in packed]
    bottoms = {int(x) for _, bottom in pairs for x in bottom.tolist()}
    common, longest = 1, max(bottoms, default=1)
    for bottom in bottoms:
        common = math.lcm(common, bottom)
        if common > longest << _SPARE_BITS:
            return [objects(list(x)) * longest for x in arrays], longest
    return [top * (common // bottom) for top, bottom in pairs], common


def sum_by(keys: Array, values: Array, size: int) -> Array:
    """Entry k is the sum of the values whose key is k. It serves floats too."""
    sums = np.zeros(size, values.dtype)
    np.add.at(sums, keys, values)
    return sums


def times(matrix: Matrix, vector: Array) -> Array:
    """The product of a matrix and a vector, which scipy would compute in floats."""
    entries = matrix.tocoo()
    used = vector.astype(bool)[entries.col]
    terms = vector[entries.col[used]] * entries.data[used].astype(object)
    return sum_by(entries.row[used], terms, matrix.shape[0])


def solve(matrix: Matrix, right: Sequence[Any] | Array) -> Array:
    """The x with matrix · x = right, for a regular matrix. For others it need not be a solution.

    Gaussian elimination stays sparse by taking a shortest row, and in it a shortest column.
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
    for column, pivot, row, side in reversed(pivots):
        x[column] = (side - sum([entry * x[j] for j, entry in row.items()])) / pivot
    return objects(x)
