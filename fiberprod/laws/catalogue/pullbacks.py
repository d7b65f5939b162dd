"""The pullback's universal property, and the coherence of the isomorphisms that it yields."""

from collections.abc import Iterator

from fiberprod.laws.scope import MODEST, Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.sets import FinSet, Map, Pullback, associator, braiding, unitor

_SHAPES = Scope(cases=30)


@law(scope=MODEST)
def commuting_square(some: Source) -> Iterator[Sides]:
    """The pullback is the set of pairs with p(i) = q(j), and its square commutes."""
    p, q = some.cospan()
    square = Pullback(p, q)
    yield square, FinSet((i, j) for i in p.dom for j in q.dom if p(i) == q(j))
    yield square.fst >> p, square.snd >> q


@law(scope=MODEST)
def mediating_map(some: Source) -> Iterator[Sides]:
    """Every cone (u, v) factors through the pullback."""
    p, q = some.cospan()
    u = some.map(some.finset(), p.dom)
    v = some.lift(u >> p, through=q)
    square = Pullback(p, q)
    yield square.lift(u, v) >> square.fst, u
    yield square.lift(u, v) >> square.snd, v


@law(scope=MODEST)
def unique_mediating_map(some: Source) -> Sides:
    """A map into the pullback is the lift of its two projections."""
    square = Pullback(*some.cospan())
    u = some.map(some.finset(), square)
    return square.lift(u >> square.fst, u >> square.snd), u


@law(scope=_SHAPES)
def braiding_is_symmetric(some: Source) -> Sides:
    """Braiding twice is the identity."""
    p, q = some.cospan()
    return braiding(p, q) >> braiding(q, p), Map.identity(Pullback(p, q))


@law(scope=_SHAPES)
def triangle(some: Source) -> Sides:
    """The two ways from (I × M) × J to I × J agree."""
    p, q = some.cospan()
    same, square = Map.identity(p.cod), Pullback(p, q)
    rebracket = associator(p, same, same, q)
    return (
        _beside(rebracket.dom, unitor(p), Map.identity(q.dom), square),
        rebracket
        >> _beside(rebracket.cod, Map.identity(p.dom), braiding(same, q) >> unitor(q), square),
    )


@law(scope=_SHAPES)
def pentagon(some: Source) -> Sides:
    """The two ways from ((I × J) × K) × L to I × (J × (K × L)) agree, over three bases."""
    p, q, r, s, t, u = some.zigzag(links=3)
    ij, jk, kl = Pullback(p, q), Pullback(r, s), Pullback(t, u)
    short = associator(ij.snd >> r, s, t, u) >> associator(p, q, r, kl.fst >> s)
    middle = associator(p, jk.fst >> q, jk.snd >> t, u)
    first = _beside(short.dom, associator(p, q, r, s), Map.identity(u.dom), middle.dom)
    last = _beside(middle.cod, Map.identity(p.dom), associator(r, s, t, u), short.cod)
    return short, first >> middle >> last


@law(scope=_SHAPES)
def hexagon(some: Source) -> Sides:
    """Braiding I past J × K is braiding it past J and then past K."""
    p, q, r = some.cospan(legs=3)
    at_once = associator(p, q, q, r) >> braiding(p, Pullback(q, r).base) >> associator(q, r, r, p)
    middle = associator(q, p, p, r)
    first = _beside(at_once.dom, braiding(p, q), Map.identity(r.dom), middle.dom)
    last = _beside(middle.cod, Map.identity(q.dom), braiding(p, r), at_once.cod)
    return at_once, first >> middle >> last


def _beside(dom: FinSet, a: Map, b: Map, cod: FinSet) -> Map:
    """a × b, between two pullbacks."""
    assert isinstance(dom, Pullback)
    assert isinstance(cod, Pullback)
    return dom.map(a, b, into=cod)
