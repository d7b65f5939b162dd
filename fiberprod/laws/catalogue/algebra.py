"""The algebra of vectors: K^I is a ring, `pull` respects it, and `aggregate` is pull's adjoint.

Most laws are about one operation, shaped like `v + w`, `v * w`, `v / w`, `Vector.pull`,
`Vector.aggregate` or `Vector.where`. That `aggregate` is a functor is in the suite `monad`.
"""

from collections.abc import Iterator
from functools import reduce
from operator import add, mul, truediv

from fiberprod.combinations import markov
from fiberprod.errors import ZeroMassError
from fiberprod.laws.scope import HALVES, Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Vector
from fiberprod.sets import FinSet, Grid, Map, Pullback

# Enumeration tries three numbers for each entry, so its cases soon multiply.
_FEW = Scope(fiber=2, cases=30)
_TRIPLES = Scope(fiber=2, cases=70)  # Enough to enumerate three vectors on two labels.


@law(about=add, scope=_TRIPLES)
def addition(some: Source, plus: Operation) -> Iterator[Sides]:
    """Vectors form a commutative group under +."""
    on = some.finset()
    u, v, w = some.vector(on), some.vector(on), some.vector(on)
    zero = Vector({}, on=on)
    yield plus(plus(u, v), w), plus(u, plus(v, w))
    yield plus(u, v), plus(v, u)
    yield plus(u, zero), u
    yield plus(u, -u), zero


@law(about=mul, scope=_TRIPLES)
def multiplication(some: Source, times: Operation) -> Iterator[Sides]:
    """The product is associative and commutative, has a unit, and distributes over +."""
    on = some.finset()
    u, v, w = some.vector(on), some.vector(on), some.vector(on)
    yield times(times(u, v), w), times(u, times(v, w))
    yield times(u, v), times(v, u)
    yield times(u, _ones(on)), u
    yield times(u, v + w), times(u, v) + times(u, w)


@law(about=mul, scope=_FEW)
def scaling(some: Source, times: Operation) -> Iterator[Sides]:
    """Numbers act on vectors: c · v is the product of v with the constant c."""
    v, c, d = some.vector(some.finset()), some.number(), some.number()
    yield times(c, v), Vector.from_function(v.carrier, lambda _: c) * v
    yield times(c + d, v), times(c, v) + times(d, v)
    yield times(c * d, v), times(c, times(d, v))


@law(scope=_FEW)
def entry_by_entry(some: Source) -> Iterator[Sides]:
    """The entries of v + w, v − w and v · w are the sum, difference and product of theirs."""
    on = some.finset()
    v, w, x = some.vector(on), some.vector(on), some.element(on)
    yield (v + w)[x], v[x] + w[x]
    yield (v - w)[x], v[x] - w[x]
    yield (v * w)[x], v[x] * w[x]


@law(about=Vector.pull, scope=_FEW)
def pull_is_a_functor(some: Source, pull: Operation) -> Iterator[Sides]:
    """Pulling along an identity changes nothing, and along p >> q is along q and then p."""
    p = some.map(some.finset(), some.finset())
    q = some.map(p.cod, some.finset())
    v = some.vector(q.cod)
    yield pull(v, Map.identity(q.cod)), v
    yield pull(v, p >> q), pull(pull(v, q), p)


@law(about=Vector.pull, scope=_FEW)
def pull_is_a_homomorphism(some: Source, pull: Operation) -> Iterator[Sides]:
    """Pulling back keeps sums, products and the unit."""
    p = some.map(some.finset(), some.finset())
    v, w = some.vector(p.cod), some.vector(p.cod)
    yield pull(v + w, p), pull(v, p) + pull(w, p)
    yield pull(v * w, p), pull(v, p) * pull(w, p)
    yield pull(_ones(p.cod), p), _ones(p.dom)


@law(about=Vector.aggregate, scope=_FEW)
def aggregate_is_linear(some: Source, aggregate: Operation) -> Sides:
    """The aggregate of c · v + w is c times that of v, plus that of w."""
    p = some.map(some.finset(), some.finset())
    v, w, c = some.vector(p.dom), some.vector(p.dom), some.number()
    return aggregate(c * v + w, p), c * aggregate(v, p) + aggregate(w, p)


@law(about=Vector.aggregate, scope=_FEW)
def adjunction(some: Source, aggregate: Operation) -> Sides:
    """Aggregating is adjoint to pulling back, for the inner product Σ v · w."""
    p = some.map(some.finset(), some.finset())
    v, w = some.vector(p.dom), some.vector(p.cod)
    return (aggregate(v, p) * w).total, (v * w.pull(p)).total


@law(about=Vector.aggregate, scope=_FEW)
def projection_formula(some: Source, aggregate: Operation) -> Sides:
    """A factor that is constant on each fiber moves out of the aggregate."""
    p = some.map(some.finset(), some.finset())
    v, w = some.vector(p.dom), some.vector(p.cod)
    return aggregate(v * w.pull(p), p), aggregate(v, p) * w


@law(about=Vector.aggregate, scope=_FEW)
def beck_chevalley(some: Source, aggregate: Operation) -> Sides:
    """The two ways around a pullback square, from vectors on I to vectors on J, agree."""
    p, q = some.cospan()
    v, square = some.vector(p.dom), Pullback(p, q)
    return aggregate(v.pull(square.fst), square.snd), aggregate(v, p).pull(q)


@law(about=truediv, scope=_FEW)
def division_cancels(some: Source, over: Operation) -> Sides:
    """v · w / w is v on the support of w, and 0 elsewhere (rule Z)."""
    on = some.finset()
    v, w = some.vector(on), some.vector(on)
    return over(v * w, w), v.where(w.support)


@law(about=truediv, scope=_FEW)
def division_loses_nothing(some: Source, over: Operation) -> Iterator[Sides]:
    """v / w is refused just if v is not zero outside the support of w; otherwise v / w · w is v."""
    on = some.finset()
    v, w = some.vector(on), some.vector(on)
    try:
        quotient = over(v, w)
    except ZeroMassError:
        yield v.where(w.support) == v, False
    else:
        yield quotient * w, v


@law(about=Vector.where, scope=_FEW)
def restriction(some: Source, where: Operation) -> Iterator[Sides]:
    """`where` multiplies by an event's indicator, so an event and its complement split v."""
    v = some.vector(some.finset())
    event = some.event(v.carrier)
    yield where(v, event), v * Vector.from_function(v.carrier, lambda x: int(x in event))
    yield where(v, event) + where(v, lambda x: x not in event), v


@law(about=Vector.where, scope=_FEW)
def evidence(some: Source, where: Operation) -> Sides:
    """Evidence on the value of a map keeps that entry of the aggregate, and no other."""
    p = some.map(some.finset(), some.finset())
    v, k = some.vector(p.dom), some.element(p.cod)
    return where(v, {p: k}).aggregate(p), where(v.aggregate(p), {k})


@law(about=mul, scope=_FEW)
def broadcasting(some: Source, times: Operation) -> Iterator[Sides]:
    """On grids, a product pulls both factors back to all variables, which it matches by name."""
    grid = Grid({"x": some.finset(), "y": some.finset(), "z": some.finset()})
    p, q = grid.project("x", "y"), grid.project("z", "y")
    v, w = some.vector(p.cod), some.vector(q.cod)
    yield times(v, w), v.pull(p) * w.pull(q)
    yield times(v, w), times(w, v).marginal("x", "y", "z")
    yield times(v, w).marginal("x", "y"), times(v, w.marginal("y"))


@law(about=Vector.aggregate, scope=Scope(cases=30))
def elimination(some: Source, aggregate: Operation) -> Sides:
    """A product of factors on a cycle with a tail has the same sums as the list of its cells."""
    # There are enough cells for the factors to be kept apart, and summed by a plan.
    grid = Grid(dict.fromkeys("abcdefg", (0, 1)))
    v = some.vector(FinSet(range(3)))
    links = [grid.project(*pair) for pair in ("ab", "bc", "ca", "cd", "de", "ef", "fg")]
    factors = [v.pull(Map.from_function(p.cod, sum, v.carrier)).pull(p) for p in links]
    product = reduce(mul, factors)
    listed, p = Vector(dict(product.items()), on=grid), grid.project("b")
    return aggregate(product, p), listed.aggregate(p)


@law(about=markov, scope=HALVES)
def markov_formula(some: Source, star: Operation) -> Sides:
    """f ⋆ g is f · g / m, with all three pulled back to I ×_M J."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    square, m = Pullback(p, q), f.aggregate(p)
    return star(p, q)(f, g), f.pull(square.fst) * g.pull(square.snd) / m.pull(square.base)


def _ones(on: FinSet) -> Vector:
    return Vector.from_function(on, lambda _: 1)
