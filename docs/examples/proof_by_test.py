"""A proof by test: three ways to join two tables, and one law that tells them apart.

Each join is ordinary Python. The checker calls it on indeterminates, once for every small shape and
pattern of zeros. A pass then holds for all masses on those shapes, not for a few samples.
"""

from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws


def textbook(x, y, margin):
    return x * y / margin


def smoothed(x, y, margin):
    return x * y / (margin + mpq(1, 10**20))  # The usual dodge, and too small for floats to see.


def guarded(x, y, margin):
    return 0 if margin == 0 else x * y / margin


def join_by(cell):
    """An operation shaped like `fp.markov`, from the formula for one cell."""

    def join(p, q):
        def tables(f, g):
            margin, pairs = f.aggregate(p), fp.Pullback(p, q)
            return fp.Vector({(i, j): cell(f[i], g[j], margin[p(i)]) for i, j in pairs}, on=pairs)

        return tables

    join.__name__ = cell.__name__
    return join


@laws.law(about=fp.markov)
def nothing_is_lost(some, join):
    """Both tables come back from their join."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    joint, pairs = join(p, q)(f, g), fp.Pullback(p, q)
    yield joint.aggregate(pairs.fst), f
    yield joint.aggregate(pairs.snd), g


def main():
    for cell in textbook, smoothed, guarded:
        print(laws.check(nothing_is_lost, join_by(cell), by="proof"), end="\n\n")

    # The library's own laws apply to the survivor as they stand.
    chosen = [laws.commutativity, laws.associativity, laws.conditional_independence]
    print(laws.table(chosen, [join_by(guarded)], by="proof", scope=laws.Scope(cases=50)))


if __name__ == "__main__":
    main()
