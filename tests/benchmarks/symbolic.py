"""The margin and associative laws for saturated models, beside SymPy and SymEngine."""

from functools import partial
from importlib import import_module
from itertools import chain, product

import fiberprod as fp
from tests.benchmarks.harness import benchmark

BLOCKS, FIBER = 14, 10  # 13 + 3 · 14 · 9 = 391 free parameters, and 14,000 cells.


def operands(symbols, add):
    """Three vectors with the same margin, each as a list of blocks."""

    def simplex(prefix, size):
        free = symbols([f"{prefix}_{i}" for i in range(size - 1)])
        return [*free, add([1, *(-x for x in free)])]

    margin = list(enumerate(simplex("m", BLOCKS)))
    return [[[m * x for x in simplex(f"{v}{k}", FIBER)] for k, m in margin] for v in "fgh"]


def with_fiberprod(compare):
    p = fp.Surjection({i: i // FIBER for i in range(BLOCKS * FIBER)})
    blocks = operands(fp.parameters, fp.RationalFunction.sum)
    f, g, h = (fp.Vector(list(chain(*vector)), on=p.dom) for vector in blocks)
    star = fp.markov(p, p)
    square, fg, gh = star.pullback, star(f, g), star(g, h)
    first, second = fp.markov(square.snd >> p, p)(fg, h), fp.markov(p, square.fst >> p)(f, gh)
    return (
        compare(fg.aggregate(square.fst), f),
        compare(fg.aggregate(square.snd), g),
        compare(first.aggregate(fp.associator(p, p, p, p)), second),
    )


def with_expressions(cas):
    """Only margins are expanded, so that products cancel by themselves. `simplify` is far slower."""

    def total(terms):
        return cas.expand(cas.Add(*terms))

    def sums_to(terms, entry):
        return cas.expand(cas.Add(*(term / entry for term in terms))) == 1

    verdicts = []
    vectors = operands(lambda names: list(map(cas.Symbol, names)), lambda xs: cas.Add(*xs))
    for f, g, h in zip(*vectors, strict=True):
        m = total(g)
        assert total(f) == m == total(h)
        f_given, h_given = [a / m for a in f], [c / m for c in h]
        fg, gh = [[a * b for b in g] for a in f_given], [[b * c for c in h_given] for b in g]
        cells = product(range(FIBER), repeat=3)
        verdicts.append((
            all(map(sums_to, fg, f)),
            all(map(sums_to, zip(*fg, strict=True), g)),
            all(fg[i][j] * h_given[l] == f_given[i] * gh[j][l] for i, j, l in cells),
        ))  # fmt: skip
    return tuple(map(all, zip(*verdicts, strict=True)))


def contenders(compare):
    sympy, symengine = map(import_module, ["sympy", "symengine"])

    def with_sympy():
        sympy.core.cache.clear_cache()
        return with_expressions(sympy)

    return {
        "fiberprod": partial(with_fiberprod, compare),
        "SymEngine": partial(with_expressions, symengine),
        "SymPy": with_sympy,
    }


@benchmark(
    "symbolic margins and associativity, 391 parameters", SymEngine=8, SymPy=50, megabytes=200
)
def laws():
    return contenders(lambda a, b: a == b)


@benchmark("the same, listing all 14,000 cells of both sides", megabytes=200)
def laws_cell_by_cell():
    return contenders(lambda a, b: list(a.items()) == list(b.items()))
