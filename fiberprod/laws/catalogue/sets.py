"""Finite sets and maps form a category, with a terminal object."""

from collections.abc import Iterator

from fiberprod.laws.scope import MODEST
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.sets import Map


@law(scope=MODEST)
def map_identity(some: Source) -> Iterator[Sides]:
    """An identity changes nothing, before a map or after it."""
    u = some.map(some.finset(), some.finset())
    yield Map.identity(u.dom) >> u, u
    yield u >> Map.identity(u.cod), u


@law(scope=MODEST)
def map_associativity(some: Source) -> Iterator[Sides]:
    """(u >> v) >> w and u >> (v >> w) are both x ↦ w(v(u(x)))."""
    u = some.map(some.finset(), some.finset())
    v = some.map(u.cod, some.finset())
    w = some.map(v.cod, some.finset())
    yield (u >> v) >> w, u >> (v >> w)
    yield u >> v >> w, Map({x: w(v(u(x))) for x in u.dom}, cod=w.cod)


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
