"""Kernels form a Markov category with conditionals."""

from collections.abc import Iterator

from fiberprod.laws.scope import MODEST, Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.probability import Dist, Kernel
from fiberprod.sets import Map, associator, braiding, product


@law(scope=Scope(denominator=2, cases=40))
def tensor_interchange(some: Source) -> Iterator[Sides]:
    """Kernels side by side may act in either order."""
    k, l = (some.kernel(some.finset(), some.finset()) for _ in range(2))
    yield (k @ Kernel.identity(l.dom)) >> (Kernel.identity(k.cod) @ l), k @ l
    yield (Kernel.identity(k.dom) @ l) >> (k @ Kernel.identity(l.cod)), k @ l


@law(scope=MODEST)
def copying_is_a_comonoid(some: Source) -> Iterator[Sides]:
    """Copying is associative and commutative, and discarding a copy undoes it."""
    on = some.finset()
    same, copy, end = Kernel.identity(on), Kernel.copy(on), Map.terminal(on)
    rebracket = Kernel.from_map(associator(end, end, end, end))
    yield copy >> (copy @ same) >> rebracket, copy >> (same @ copy)
    yield copy >> Kernel.from_map(braiding(end, end)), copy
    yield copy >> (same @ Kernel.discard(on)) >> Kernel.from_map(product(on, end.cod).fst), same


@law(scope=MODEST)
def discarding_is_natural(some: Source) -> Sides:
    """Discarding a kernel's result is discarding its input."""
    k = some.kernel(some.finset(), some.finset())
    return k >> Kernel.discard(k.cod), Kernel.discard(k.dom)


@law(scope=MODEST)
def maps_are_deterministic(some: Source) -> Sides:
    """The kernel of a map commutes with copying."""
    k = Kernel.from_map(some.map(some.finset(), some.finset()))
    return k >> Kernel.copy(k.cod), Kernel.copy(k.dom) >> (k @ k)


@law(scope=MODEST)
def disintegration(some: Source) -> Iterator[Sides]:
    """f is its aggregate bound to its conditional, each row of which lies in its own fiber."""
    p = some.surjection()
    (f,) = some.operands(p)
    given = f.conditional(p)
    yield f.aggregate(p).bind(given), f
    k = some.element(given.dom)
    yield given(k).aggregate(p), Dist.point(k, on=p.cod)


@law(scope=Scope(denominator=2, cases=40))
def bayesian_inversion(some: Source) -> Iterator[Sides]:
    """The dagger leads back to the prior, and gives the same joint distribution as the kernel."""
    f = some.dist(some.finset())
    k = some.kernel(f.carrier, some.finset())
    g, back = f >> k, k.dagger(f)
    yield g >> back, f
    x, y = some.element(k.dom), some.element(back.dom)
    yield g[y] * back(y)[x], f[x] * k(x)[y]


@law(scope=Scope(denominator=2, cases=30))
def swapping_is_natural(some: Source) -> Sides:
    """Kernels side by side may be swapped before or after they act."""
    k, l = (some.kernel(some.finset(), some.finset()) for _ in range(2))
    return (k @ l) >> Kernel.swap(k.cod, l.cod), Kernel.swap(k.dom, l.dom) >> (l @ k)


@law(scope=Scope(metacategories=2, fiber=2, denominator=2, cases=30))
def determinism_is_copying(some: Source) -> Sides:
    """A kernel is deterministic just if it commutes with copying."""
    k = some.kernel(some.finset(), some.finset())
    return k.is_deterministic, k >> Kernel.copy(k.cod) == Kernel.copy(k.dom) >> (k @ k)
