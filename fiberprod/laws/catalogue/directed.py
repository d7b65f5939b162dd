"""The left, right and structured combinations, which need no consistency (Definition 6, §2.4).

Each law holds where rule Z defines its sides.
"""

from collections.abc import Iterator

from fiberprod.combinations import (
    left_markov,
    markov,
    right_markov,
    structured_markov,
)
from fiberprod.laws.catalogue.products import aggregation
from fiberprod.laws.catalogue.refusals import covers
from fiberprod.laws.scope import HALVES, MODEST, Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist
from fiberprod.sets import Map, Pullback, braiding


@law(about=left_markov, inputs="any", scope=HALVES)
def left_keeps_second(some: Source, left: Operation) -> Sides:
    """The left combination has g as its aggregate on J."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    return left(p, q)(f, g).aggregate(Pullback(p, q).snd), g


@law(about=right_markov, inputs="any", scope=HALVES)
def right_keeps_first(some: Source, right: Operation) -> Iterator[Sides]:
    """The right combination has f as its aggregate on I, and mirrors the left one."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    joint = right(p, q)(f, g)
    yield joint.aggregate(Pullback(p, q).fst), f
    yield joint.aggregate(braiding(p, q)), left_markov(q, p)(g, f)


@law(about=left_markov, inputs="any", scope=Scope(denominator=2, cases=100))
def left_is_homogeneous(some: Source, left: Operation) -> Sides:
    """left(c f, d g) is d left(f, g), for positive c and d."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    c, d = some.weight(positive=True), some.weight(positive=True)
    return left(p, q)(c * f, d * g), d * left(p, q)(f, g)


@law(about=left_markov, inputs="any", scope=HALVES)
def left_commutes_with_aggregation(some: Source, left: Operation) -> Sides:
    """Aggregating left(f, g) within the fibers of I is combining the aggregate of f."""
    return aggregation.statement(some, left)  # type: ignore[no-any-return]


@law(about=left_markov, inputs="any", scope=MODEST)
def left_to_right_distance(some: Source, left: Operation) -> Sides:
    """Left and right are as far apart, in total variation, as the two margins."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    mirrored = left(q, p)(g, f).aggregate(braiding(q, p))
    return (
        Dist(left(p, q)(f, g)).total_variation(Dist(mirrored)),
        f.aggregate(p).total_variation(g.aggregate(q)),
    )


@law(about=structured_markov, scope=Scope(cases=100))
def structured_margin(some: Source, structured: Operation) -> Iterator[Sides]:
    """f ⊗_h g has the margin h, and is the Markov combination of its own aggregates."""
    p, q = some.cospan()
    h = some.dist(p.cod)
    f, g = (_covering(some, h, leg) for leg in (p, q))
    joint, square = structured(p, q, h)(f, g), Pullback(p, q)
    yield joint.aggregate(square.base), h
    yield markov(p, q)(joint.aggregate(square.fst), joint.aggregate(square.snd)), joint


@law(about=structured_markov, scope=MODEST)
def structured_generalizes_left(some: Source, structured: Operation) -> Sides:
    """With h = g_M, the structured combination is the left one."""
    p, q = some.cospan()
    (g,) = some.operands(q)
    f = _covering(some, g.aggregate(q), p)
    return structured(p, q, g.aggregate(q))(f, g), left_markov(p, q)(f, g)


@law(about=structured_markov, scope=Scope(denominator=2, cases=100))
def structured_closure(some: Source, structured: Operation) -> Sides:
    """Recombining aggregates of structured combinations gives f ⊗_h g again (section 2.4).

    The inner margins may be any that are positive wherever h is.
    """
    p, q = some.cospan()
    h, inner = some.dist(p.cod), some.dist(p.cod)
    some.assume(covers(inner, h))
    f, g = (some.refinement(Dist.uniform(p.cod), leg) for leg in (p, q))
    square = Pullback(p, q)
    first = structured(p, q, inner)(f, g).aggregate(square.fst)
    second = structured(p, q, h)(f, g).aggregate(square.snd)
    return structured(p, q, h)(first, second), structured(p, q, h)(f, g)


def _covering(some: Source, weight: Dist, p: Map) -> Dist:
    """Some distribution whose aggregate along p is positive wherever `weight` is."""
    (f,) = some.operands(p)
    some.assume(covers(f.aggregate(p), weight))
    return f
