"""Aggregation is a functor (Definition 2), and distributions form a monad."""

from collections.abc import Iterator

from fiberprod.laws.scope import MODEST
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.probability import Dist, Kernel
from fiberprod.sets import Map


@law(scope=MODEST)
def functor_identity(some: Source) -> Sides:
    """Aggregating along an identity changes nothing."""
    f = some.vector(some.finset())
    return f.aggregate(Map.identity(f.carrier)), f


@law(scope=MODEST)
def functor_composition(some: Source) -> Sides:
    """Aggregating along u and then v is aggregating along u >> v."""
    f = some.vector(some.finset())
    u = some.map(f.carrier, some.finset())
    v = some.map(u.cod, some.finset())
    return f.aggregate(u).aggregate(v), f.aggregate(u >> v)


@law(scope=MODEST)
def monad_units(some: Source) -> Iterator[Sides]:
    """A point mass is a unit for `bind`, on either side."""
    k = some.kernel(some.finset(), some.finset())
    x = some.element(k.dom)
    yield Dist.point(x, on=k.dom).bind(k), k(x)
    yield k(x).bind(Kernel.identity(k.cod)), k(x)


@law(scope=MODEST)
def monad_associativity(some: Source) -> Sides:
    """Binding k and then l is binding x ↦ k(x).bind(l)."""
    f = some.dist(some.finset())
    k = some.kernel(f.carrier, some.finset())
    l = some.kernel(k.cod, some.finset())
    return f.bind(k).bind(l), f.bind(Kernel.from_function(k.dom, lambda x: k(x).bind(l)))


@law(scope=MODEST, provable=False)
def bind_is_flatten(some: Source) -> Sides:
    """Binding k is aggregating along x ↦ k(x) and then flattening."""
    f = some.dist(some.finset())
    k = some.kernel(f.carrier, some.finset())
    return f.bind(k), f.aggregate(Map.from_function(k.dom, k)).flatten()


@law(scope=MODEST)
def aggregate_is_bind(some: Source) -> Sides:
    """Aggregating along a map is binding its deterministic kernel."""
    f = some.dist(some.finset())
    u = some.map(f.carrier, some.finset())
    return f.aggregate(u), f.bind(Kernel.from_map(u))
