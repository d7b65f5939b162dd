"""The universal properties of the limits and colimits of finite sets, empty ones included.

A mediating map is unique just when every map into the limit, or out of the colimit, mediates its
own composites with the legs.
"""

from collections.abc import Iterator

from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.sets import FinSet, Map, Pullback, Pushout, coequalizer, equalizer

_FEW = Scope(cases=40)


def _set(some: Source) -> FinSet:
    """A set that may be empty."""
    return FinSet(list(some.finset())[some.element([0, 1]) :])


def _into(some: Source, cod: FinSet) -> Map:
    return some.map(_set(some) if cod else FinSet([]), cod)


def _out_of(some: Source, dom: FinSet) -> Map:
    return some.map(dom, some.finset() if dom else _set(some))


def _square(some: Source) -> tuple[Map, Map, Map, Map]:
    """Any maps u, v, p and q with u >> p == v >> q."""
    p = _out_of(some, _set(some))
    q = _into(some, p.cod)
    pairs = _into(some, FinSet((i, j) for i in p.dom for j in q.dom if p(i) == q(j)))
    u = Map({x: i for x, (i, _) in pairs.items()}, p.dom)
    v = Map({x: j for x, (_, j) in pairs.items()}, q.dom)
    return u, v, p, q


def _is_limit(some: Source, limit: Pullback, u: Map, v: Map) -> Iterator[Sides]:
    yield limit.fst >> limit.p, limit.snd >> limit.q
    mediator = limit.lift(u, v)
    yield (mediator >> limit.fst, mediator >> limit.snd), (u, v)
    w = _into(some, limit)
    yield limit.lift(w >> limit.fst, w >> limit.snd), w


def _is_colimit(some: Source, colimit: Pushout, u: Map, v: Map) -> Iterator[Sides]:
    yield colimit.p >> colimit.inl, colimit.q >> colimit.inr
    mediator = colimit.descend(u, v)
    yield (colimit.inl >> mediator, colimit.inr >> mediator), (u, v)
    w = _out_of(some, colimit)
    yield colimit.descend(colimit.inl >> w, colimit.inr >> w), w


@law(scope=_FEW)
def products(some: Source) -> Iterator[Sides]:
    """Two maps out of one set factor through the product in exactly one way."""
    u = _out_of(some, _set(some))
    v = _out_of(some, u.dom)
    yield from _is_limit(some, u.cod * v.cod, u, v)


@law(scope=_FEW)
def product_of_maps(some: Source) -> Sides:
    """u @ v is the map that u and v induce between the products."""
    u, v = (_out_of(some, _set(some)) for _ in range(2))
    return u @ v, (u.dom * v.dom).map(u, v, into=u.cod * v.cod)


@law(scope=_FEW)
def coproducts(some: Source) -> Iterator[Sides]:
    """Two maps into one set factor through the coproduct in exactly one way."""
    u = _out_of(some, _set(some))
    v = _into(some, u.cod)
    yield from _is_colimit(some, u.dom + v.dom, u, v)


@law(scope=_FEW)
def pullbacks(some: Source) -> Iterator[Sides]:
    """A commuting square factors through the pullback of its last two maps in exactly one way."""
    u, v, p, q = _square(some)
    yield from _is_limit(some, Pullback(p, q), u, v)


@law(scope=_FEW)
def pushouts(some: Source) -> Iterator[Sides]:
    """A commuting square factors through the pushout of its first two maps in exactly one way."""
    u, v, p, q = _square(some)
    yield from _is_colimit(some, Pushout(u, v), p, q)


@law(scope=_FEW)
def equalizers(some: Source) -> Iterator[Sides]:
    """w factors through the equalizer in one way if w >> p == w >> q, and otherwise in none."""
    p = _out_of(some, _set(some))
    q, w = some.map(p.dom, p.cod), _into(some, p.dom)
    into = equalizer(p, q)
    for _, x in w.items():
        yield into.fiber(x).size, int(p(x) == q(x))


@law(scope=_FEW)
def coequalizers(some: Source) -> Iterator[Sides]:
    """w factors through the coequalizer in one way if p >> w == q >> w, and otherwise in none."""
    p = _out_of(some, _set(some))
    q, w = some.map(p.dom, p.cod), _out_of(some, p.cod)
    onto = coequalizer(p, q)
    yield p >> onto, q >> onto
    values = [{w(y) for y in onto.fiber(k)} for k in onto.cod]
    yield all(len(taken) == 1 for taken in values), p >> w == q >> w


@law(scope=_FEW)
def images(some: Source) -> Iterator[Sides]:
    """A map factors through its image, which is the least subset that it factors through."""
    p = _out_of(some, _set(some))
    (onto, into), subset = p.factor(), some.event(p.cod)
    yield onto >> into, p
    yield into, Map({y: y for y in into.dom}, p.cod)
    yield all(y in subset for y in into.dom), all(p(x) in subset for x in p.dom)
