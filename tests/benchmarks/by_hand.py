"""What a careful user writes without the library: dicts of exact numbers."""

from collections import defaultdict

import numpy as np
from gmpy2 import mpq


def table(counts):
    total = int(counts.sum())
    cells = zip(np.ndindex(counts.shape), counts.ravel().tolist(), strict=True)
    return {cell: mpq(n, total) for cell, n in cells}


def aggregate(f, p):
    sums = defaultdict(int)
    for label, value in f.items():
        sums[p[label]] += value
    return sums


def conditionals(g, q):
    """For each metacategory, its labels with their conditional probabilities."""
    margin, blocks = aggregate(g, q), defaultdict(list)
    for j, value in g.items():
        blocks[q[j]].append((j, value / margin[q[j]]))
    return margin, blocks


def markov(f, p, g, q):
    margin, blocks = conditionals(g, q)
    assert aggregate(f, p) == margin
    return {(i, j): x * y for i, x in f.items() for j, y in blocks[p[i]]}


def rows_given_first(g):
    margin, rows = defaultdict(int), defaultdict(list)
    for (b, _), value in g.items():
        margin[b] += value
    for (b, c), value in g.items():
        rows[b].append((c, value / margin[b]))
    return rows


def glue(f, g):
    rows = rows_given_first(g)
    return {(a, b, c): x * y for (a, b), x in f.items() for c, y in rows[b]}


def floats(f):
    return np.fromiter(map(float, f.values()), float, len(f))
