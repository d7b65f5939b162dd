"""The margin and associative laws for saturated models, beside SymPy and SymEngine."""

from functools import partial
from importlib import import_module
from itertools import chain, product
from operator import eq

import fiberprod as fp
from fiberprod.scalars.symbolic.factored import _add_remembered
from tests.benchmarks.harness import benchmark

TARGETS = {"SymEngine": 8, "SymPy": 50, "megabytes": 200}


def operands(blocks, fiber, symbols, add):
    """Three vectors with the same margin, each as a list of blocks."""

    def simplex(prefix, size):
        free = symbols([f"{prefix}_{i}" for i in range(size - 1)])
        return [*free, add([1, *(-x for x in free)])]

    margin = list(enumerate(simplex("m", blocks)))
    return [[[m * x for x in simplex(f"{v}{k}", fiber)] for k, m in margin] for v in "fgh"]


def with_fiberprod(blocks, fiber, compare):
    _add_remembered.cache_clear()  # Each contender starts cold.
    p = fp.Surjection({i: i // fiber for i in range(blocks * fiber)})
    vectors = operands(blocks, fiber, fp.parameters, fp.RationalFunction.sum)
    f, g, h = (fp.Vector(list(chain(*vector)), on=p.dom) for vector in vectors)
    star = fp.markov(p, p)
    square, fg, gh = star.pullback, star(f, g), star(g, h)
    first, second = fp.markov(square.snd >> p, p)(fg, h), fp.markov(p, square.fst >> p)(f, gh)
    return (
        compare(fg.aggregate(square.fst), f),
        compare(fg.aggregate(square.snd), g),
        compare(first.aggregate(fp.associator(p, p, p, p)), second),
    )


def with_expressions(blocks, fiber, cas):
    """Only margins are expanded, so that products cancel by themselves without `simplify`."""

    def total(terms):
        return cas.expand(cas.Add(*terms))

    def sums_to(terms, entry):
        return cas.expand(cas.Add(*(term / entry for term in terms))) == 1

    verdicts = []
    vectors = operands(blocks, fiber, cas.symbols, lambda terms: cas.Add(*terms))
    for f, g, h in zip(*vectors, strict=True):
        m = total(g)
        assert total(f) == m == total(h)
        f_given, h_given = [a / m for a in f], [c / m for c in h]
        fg, gh = [[a * b for b in g] for a in f_given], [[b * c for c in h_given] for b in g]
        cells = product(range(fiber), repeat=3)
        verdicts.append((
            all(map(sums_to, fg, f)),
            all(map(sums_to, zip(*fg, strict=True), g)),
            all(fg[i][j] * h_given[l] == f_given[i] * gh[j][l] for i, j, l in cells),
        ))  # fmt: skip
    return tuple(map(all, zip(*verdicts, strict=True)))


def contenders(blocks, fiber, compare=eq):
    sympy, symengine = map(import_module, ["sympy", "symengine"])

    def with_sympy():
        sympy.core.cache.clear_cache()
        return with_expressions(blocks, fiber, sympy)

    return {
        "fiberprod": partial(with_fiberprod, blocks, fiber, compare),
        "SymEngine": partial(with_expressions, blocks, fiber, symengine),
        "SymPy": with_sympy,
    }


@benchmark("symbolic margins and associativity: 405 parameters, 7 fibers of 20", **TARGETS)
def wide_fibers():
    return contenders(7, 20)


@benchmark("the same: 391 parameters, 14 fibers of 10", **TARGETS)
def narrow_fibers():
    return contenders(14, 10)


@benchmark("the same, listing the 14,000 cells of both sides", megabytes=200)
def cell_by_cell():
    return contenders(14, 10, lambda a, b: list(a.items()) == list(b.items()))
