"""f ⋆ g is the conditional product of finite probability: f and g, independent given M."""

from collections.abc import Iterator

from fiberprod.combinations import markov
from fiberprod.laws.scope import HALVES, MODEST, Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist, Kernel, Vector
from fiberprod.sets import Bijection, FinSet, Map, Pullback, product


@law(about=markov, scope=HALVES)
def conditional_product(some: Source, star: Operation) -> Sides:
    """f ⋆ g, extended by zeros, is Σ m_k f(· | k) ⊗ g(· | k)."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    first, second, square = f.conditional(p), g.conditional(q), Pullback(p, q)
    return (
        star(p, q)(f, g).aggregate(product(p.dom, q.dom).lift(square.fst, square.snd)),
        f.aggregate(p).bind(Kernel.copy(first.dom) >> (first @ second)),
    )


@law(about=markov, scope=HALVES)
def naturality(some: Source, star: Operation) -> Sides:
    """Renaming and reordering I, J and M carries f ⋆ g along."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    a, b, c = map(_renaming, (p.dom, q.dom, p.cod))
    r, s = a.inverse >> p >> c, b.inverse >> q >> c
    return (
        star(p, q)(f, g).aggregate(Pullback(p, q).map(a, b, into=Pullback(r, s))),
        star(r, s)(f.aggregate(a), g.aggregate(b)),
    )


@law(about=markov, scope=HALVES)
def aggregation(some: Source, star: Operation) -> Sides:
    """Aggregating f ⋆ g within the fibers of I is combining the aggregate of f."""
    p, q = some.cospan()
    a = some.surjection(onto=p.dom)
    f, g = some.operands(a >> p, q)
    coarsen = Pullback(a >> p, q).map(a, Map.identity(q.dom), into=Pullback(p, q))
    return star(a >> p, q)(f, g).aggregate(coarsen), star(p, q)(f.aggregate(a), g)


@law(about=markov, scope=MODEST)
def idempotence(some: Source, star: Operation) -> Sides:
    """Over the identity, f ⋆ f is f on the diagonal."""
    f = some.dist(some.finset())
    same = Map.identity(f.carrier)
    return star(same, same)(f, f), f.aggregate(Pullback(same, same).lift(same, same))


@law(about=markov, scope=HALVES)
def absorption(some: Source, star: Operation) -> Sides:
    """For an aggregate f′ of f within fibers, f ⋆ (f′ ⋆ g) is f ⋆ g."""
    p, q = some.cospan()
    a = some.surjection(onto=p.dom)
    f, g = some.operands(a >> p, q)
    inner = Pullback(p, q)
    outer = Pullback(a, inner.fst)
    forget = Pullback(a >> p, q).lift(outer.fst, outer.snd >> inner.snd)
    nested = star(a, inner.fst)(f, star(p, q)(f.aggregate(a), g))
    return nested.aggregate(forget), star(a >> p, q)(f, g)


@law(about=markov, scope=Scope(denominator=2, cases=20))
def interchange(some: Source, star: Operation) -> Sides:
    """(f × f′) ⋆ (g × g′) over M × M′ is (f ⋆ g) × (f′ ⋆ g′)."""
    (p, q), (r, s) = some.cospan(), some.cospan()
    (f, g), (h, k) = some.operands(p, q), some.operands(r, s)
    bases, firsts, seconds = product(p.cod, r.cod), product(p.dom, r.dom), product(q.dom, s.dom)
    big = Pullback(firsts.map(p, r, into=bases), seconds.map(q, s, into=bases))
    one, other = Pullback(p, q), Pullback(r, s)
    shuffle = product(one, other).lift(
        big.map(firsts.fst, seconds.fst, into=one), big.map(firsts.snd, seconds.snd, into=other)
    )
    return (
        star(big.p, big.q)(f @ h, g @ k).aggregate(shuffle),
        Dist(star(p, q)(f, g)) @ Dist(star(r, s)(h, k)),
    )


@law(about=markov, scope=HALVES)
def reweighting(some: Source, star: Operation) -> Sides:
    """⋆ commutes with reweighting by a function of k, and so with conditioning on M."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    weights = some.dist(p.cod)
    some.assume((f.aggregate(p) * weights).total)

    def tilted(v: Vector, leg: Map) -> Dist:
        return (v * weights.pull(leg)).normalize()

    return star(p, q)(tilted(f, p), tilted(g, q)), tilted(star(p, q)(f, g), Pullback(p, q).base)


@law(about=markov, scope=HALVES)
def affinity(some: Source, star: Operation) -> Sides:
    """f ⋆ g is affine in f, as long as the margin is fixed."""
    p, q = some.cospan()
    f, h, g = some.operands(p, p, q)
    t = some.weight(positive=True)
    mixed = t * star(p, q)(f, g) + (1 - t) * star(p, q)(h, g)
    return star(p, q)(Dist(t * f + (1 - t) * h), g), mixed


@law(about=markov, scope=MODEST)
def coarser_base(some: Source, star: Operation) -> Sides:
    """Combining over a coarser M′ and conditioning gives f ⋆ g just if m / m′ is constant."""
    p, q = some.cospan()
    r, m = some.quotient(p.cod), some.dist(p.cod, positive=True)
    f, g = some.refinement(m, p), some.refinement(m, q)
    fine = Pullback(p, q)
    inside = Pullback(p >> r, q >> r).lift(fine.fst, fine.snd)
    conditioned = Dist(star(p >> r, q >> r)(f, g)).given(set(fine))
    first, *ratios = (m / m.aggregate(r).pull(r)).values()
    return conditioned == star(p, q)(f, g).aggregate(inside), all(x == first for x in ratios)


@law(about=markov, scope=HALVES)
def moments(some: Source, star: Operation) -> Iterator[Sides]:
    """E[a b] is Σ m_k E[a | k] E[b | k], so the covariance is that of the conditional means."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    a, b = some.vector(p.dom).__getitem__, some.vector(q.dom).__getitem__
    joint, first, second = Dist(star(p, q)(f, g)), f.conditional(p), g.conditional(q)
    m = Dist.from_function(first.dom, f.aggregate(p).__getitem__)
    sides = (lambda x: a(x[0])), (lambda x: b(x[1]))
    means = (lambda k: first(k).expect(a)), (lambda k: second(k).expect(b))
    yield joint.expect(*sides), m.expect(*means)
    yield joint.covariance(*sides), m.covariance(*means)


def _renaming(on: FinSet) -> Bijection:
    return Bijection({x: n for n, x in enumerate(on)}, cod=FinSet(range(on.size)[::-1]))
