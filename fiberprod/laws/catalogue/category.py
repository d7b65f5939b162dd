"""The laws of a category, for any class that follows `Morphism`.

They are about an operation shaped like `maps`: `morphisms(some)` is some morphism, and
`morphisms(some, dom)` is one that begins at `dom`.
"""

from collections.abc import Iterator

from fiberprod.combinations import Arrow, aggregate
from fiberprod.laws.catalogue.copulas import copulas
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist, Kernel
from fiberprod.sets import FinSet, Map

_FEW = Scope(denominator=2, cases=40)


def maps(some: Source, dom: FinSet | None = None) -> Map:
    """Any map."""
    return some.map(some.finset() if dom is None else dom, some.finset())


def kernels(some: Source, dom: FinSet | None = None) -> Kernel:
    """Any kernel."""
    return some.kernel(some.finset() if dom is None else dom, some.finset())


def arrows(some: Source, dom: FinSet | None = None) -> Arrow[[Dist], Dist]:
    """The arrow that aggregates along any map."""
    return aggregate(maps(some, dom))


CATEGORIES: tuple[Operation, ...] = maps, kernels, copulas, arrows


@law(about=maps, scope=_FEW)
def identities(some: Source, morphisms: Operation) -> Iterator[Sides]:
    """An identity changes nothing, before a morphism or after it."""
    f = morphisms(some)
    yield type(f).identity(f.dom) >> f, f
    yield f >> type(f).identity(f.cod), f


@law(about=maps, scope=_FEW)
def composition(some: Source, morphisms: Operation) -> Iterator[Sides]:
    """f >> g goes from where f begins to where g ends, and (f >> g) >> h is f >> (g >> h)."""
    f = morphisms(some)
    g = morphisms(some, f.cod)
    h = morphisms(some, g.cod)
    both = f >> g
    yield (both.dom, both.cod), (f.dom, g.cod)
    yield both >> h, f >> (g >> h)
