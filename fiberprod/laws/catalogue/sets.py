"""Maps are functions between finite sets, among which a point is terminal."""

from collections.abc import Iterator

from fiberprod.laws.scope import MODEST
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.sets import Map


@law(scope=MODEST)
def identity_map(some: Source) -> Sides:
    """The identity is x ↦ x."""
    on = some.finset()
    return Map.identity(on), Map({x: x for x in on})


@law(scope=MODEST)
def composite_map(some: Source) -> Sides:
    """u >> v is x ↦ v(u(x))."""
    u = some.map(some.finset(), some.finset())
    v = some.map(u.cod, some.finset())
    return u >> v, Map.from_function(u.dom, lambda x: v(u(x)), v.cod)


@law(scope=MODEST)
def terminal_map(some: Source) -> Sides:
    """There is one map to a point."""
    u = some.map(some.finset(), some.finset())
    return u >> Map.terminal(u.cod), Map.terminal(u.dom)


@law(scope=MODEST)
def inverses(some: Source) -> Iterator[Sides]:
    """A bijection and its inverse undo each other."""
    a = some.permutation(some.finset())
    yield a >> a.inverse, Map.identity(a.dom)
    yield a.inverse >> a, Map.identity(a.cod)
