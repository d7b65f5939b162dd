"""The product of copulas (section 5.1), with any margins (Remark 18).

Most laws are about an operation shaped like `>>`: `then(C, D)` is a copula.
"""

from collections.abc import Iterator
from itertools import product
from operator import rshift

from fiberprod.combinations import markov
from fiberprod.copulas import Copula
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist
from fiberprod.sets import FinSet, Grid, Map, Pullback, named

_FEW = Scope(cases=40)
_FEWER = Scope(denominator=2, cases=20)


def _ranks(some: Source) -> FinSet:
    return FinSet(range(1, some.finset().size + 1))


def copulas(some: Source, rows: Dist | None = None) -> Copula:
    """A copula with the given margin on its rows, or with any."""
    rows = some.dist(_ranks(some)) if rows is None else rows
    grid = Grid({"row": rows.carrier, "column": _ranks(some)})
    density = some.refinement(rows, grid.coordinate("row"))
    return Copula(density, (rows, density.aggregate(grid.coordinate("column"))))


def _bistochastic(some: Source, ranks: FinSet) -> Copula:
    """A mixture of a rotation and a reflection, which need not commute with another such."""
    n, t, turn = ranks.size, some.weight(), some.element(ranks)
    return Copula.from_bistochastic(
        [
            [t * int(j == i % n + 1) + (1 - t) * int((i + j - turn) % n == 0) for j in ranks]
            for i in ranks
        ]
    )


def _on_pairs(copula: Copula) -> Dist:
    grid = named(copula.density.carrier)
    row, column = grid.coordinate("row"), grid.coordinate("column")
    return copula.density.aggregate((row.cod * column.cod).lift(row, column))


def _product(first: Dist, second: Dist) -> Dist:
    """Of densities on X × Y and Y × Z: their Markov combination over Y, with Y summed out."""
    xy, yz = first.carrier, second.carrier
    assert isinstance(xy, Pullback)
    assert isinstance(yz, Pullback)
    ends = Pullback(xy.snd, yz.fst).map(xy.fst, yz.snd, into=xy.fst.cod * yz.snd.cod)
    return markov(xy.snd, yz.fst)(first, second).aggregate(ends)


@law(about=rshift, scope=_FEWER)
def product_is_a_combination(some: Source, then: Operation) -> Sides:
    """The density of C >> D is the Markov combination over the middle, summed over it."""
    C = copulas(some)
    D = copulas(some, C.cod)
    return _on_pairs(then(C, D)), _product(_on_pairs(C), _on_pairs(D))


@law(scope=_FEWER)
def densities_form_a_category(some: Source) -> Iterator[Sides]:
    """That product of densities is associative, and a margin on the diagonal is its identity."""
    X, Y, Z, W = (some.finset() for _ in range(4))
    c, d, e = some.chain((X * Y).snd, (Y * Z).fst, (Y * Z).snd, (Z * W).fst)
    diagonal = c.aggregate((X * Y).snd >> (Y * Y).lift(Map.identity(Y), Map.identity(Y)))
    yield _product(_product(c, d), e), _product(c, _product(d, e))
    yield _product(c, diagonal), c
    yield _product(diagonal, d), d


@law(about=rshift, scope=_FEW)
def absorption(some: Source, then: Operation) -> Iterator[Sides]:
    """A product with an independence copula, on either side, is an independence copula."""
    C, other = copulas(some), some.dist(_ranks(some))
    rows, columns = C.margins
    independent = Copula.independence
    yield then(C, independent(columns, other)).density, independent(rows, other).density
    yield then(independent(other, rows), C).density, independent(other, columns).density


@law(about=rshift, scope=_FEW)
def matrix_product(some: Source, then: Operation) -> Sides:
    """The bistochastic matrix of C >> D is the product of those of C and D."""
    ranks = _ranks(some)
    C, D = _bistochastic(some, ranks), _bistochastic(some, ranks)
    A, B, AB = (copula.to_bistochastic() for copula in (C, D, then(C, D)))
    cells = list(product(range(ranks.size), repeat=2))
    return (
        {(i, j): AB[i][j] for i, j in cells},
        {(i, j): sum(A[i][k] * B[k][j] for k in range(ranks.size)) for i, j in cells},
    )


@law(about=rshift, scope=_FEW)
def transposition(some: Source, then: Operation) -> Sides:
    """Transposing reverses a product."""
    C = copulas(some)
    D = copulas(some, C.cod)
    return then(C, D).transpose().density, then(D.transpose(), C.transpose()).density


@law(scope=_FEW)
def extremes(some: Source) -> Iterator[Sides]:
    """A copula lies between the countermonotone and the comonotone copula of its margins."""
    C = copulas(some)
    low, middle, high = (
        list(map(list, copula.to_cumulative()))
        for copula in (Copula.countermonotone(*C.margins), C, Copula.comonotone(*C.margins))
    )
    yield at_most(low, middle)
    yield at_most(middle, high)
