"""Exact linear algebra, on numpy arrays of Python's integers or of `mpq`."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import gmpy2
import numpy as np
from gmpy2 import mpq

from fiberprod.scalars.arrays import ZERO, Packed, Scalars, array, integers
from fiberprod.scalars.integers import Array, check_digits, objects

Matrix: TypeAlias = Any
"""One of scipy's sparse arrays, with small integers as entries."""


def numerators(*arrays: Scalars) -> tuple[list[Array], int]:
    """Arrays of rationals as arrays of integers, and the one denominator of them all."""
    packed: list[Any] = [x if isinstance(x, Packed) else array(list(x)) for x in arrays]
    pairs = [[side.wide.ravel() for side in x.fraction()] for x in packed]
    common = int(gmpy2.lcm(1, *{x for _, bottom in pairs for x in bottom.tolist()}))
    check_digits(common.bit_length(), sum(map(len, arrays)))
    return [top * (common // bottom) for top, bottom in pairs], common


def fractions(tops: Array, denominator: int) -> Scalars:
    return integers(tops).scaled(mpq(1, denominator))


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
