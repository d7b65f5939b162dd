"""Where f ⋆ g stands among all couplings: distributions on I ×_M J with aggregates f and g."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

from flint import fmpz

from fiberprod.combinations import markov
from fiberprod.extensions import frechet_bounds
from fiberprod.laws.scope import HALVES, MODEST, Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist, Vector, indicator
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.sets import FinSet, Pullback


@law(about=markov, scope=HALVES)
def rank_one_is_unique(some: Source, star: Operation) -> Sides:
    """A coupling whose blocks have rank at most one is f ⋆ g."""
    p, q = some.cospan()
    square, (u, v) = Pullback(p, q), some.operands(p, q)
    joint = (u.pull(square.fst) * v.pull(square.snd)).normalize()
    return star(p, q)(joint.aggregate(square.fst), joint.aggregate(square.snd)), joint


@law(about=markov, scope=HALVES)
def largest_support(some: Source, star: Operation) -> Sides:
    """No coupling has mass where f ⋆ g has none."""
    square = Pullback(*some.cospan())
    coupling = some.dist(square)
    joint = star(square.p, square.q)(coupling.aggregate(square.fst), coupling.aggregate(square.snd))
    return coupling.where(joint.support), coupling


@law(about=markov, scope=MODEST, provable=False)
def maximum_entropy(some: Source, star: Operation) -> Iterator[Sides]:
    """f ⋆ g has the entropy H(f) + H(g) − H(m), and any other coupling has less.

    For the coupling r = n/N, each entropy is compared as exp(−N H), a product of integer powers.
    """
    square = Pullback(*some.cospan())
    n = some.counts(square)
    coupling = n.normalize()
    joint = star(square.p, square.q)(coupling.aggregate(square.fst), coupling.aggregate(square.snd))
    f, g, m = (
        likelihood(coupling.aggregate(leg), n.aggregate(leg))
        for leg in (square.fst, square.snd, square.base)
    )
    yield likelihood(joint, n), f * g / m
    yield at_most(likelihood(joint, n), likelihood(coupling, n))
    yield likelihood(joint, n) == likelihood(coupling, n), joint == coupling


@law(about=markov, scope=MODEST)
def distance_is_kept(some: Source, star: Operation) -> Sides:
    """f ⋆ g and f′ ⋆ g are as far apart, in total variation, as f and f′."""
    p, q = some.cospan()
    f, h, g = some.operands(p, p, q)
    return Dist(star(p, q)(f, g)).total_variation(Dist(star(p, q)(h, g))), f.total_variation(h)


@law(about=markov, scope=Scope(denominator=2, cases=40))
def likelihood_ratios(some: Source, star: Operation) -> Sides:
    """(f ⋆ g) / (f′ ⋆ g′) is (f / f′) (g / g′) / (m / m′), cell by cell."""
    p, q = some.cospan()
    (f, g), (u, v) = some.operands(p, q), some.operands(p, q, positive=True)
    square, margins = Pullback(p, q), f.aggregate(p) / u.aggregate(p)
    return (
        star(p, q)(f, g) / star(p, q)(u, v) * margins.pull(square.base),
        (f / u).pull(square.fst) * (g / v).pull(square.snd),
    )


@law(about=markov, scope=Scope(denominator=2, cases=70), provable=False)
def divergences_add(some: Source, star: Operation) -> Sides:
    """KL(f ⋆ g ‖ f′ ⋆ g′) + KL(m ‖ m′) is KL(f ‖ f′) + KL(g ‖ g′), for positive f′ and g′.

    Both sides are rational combinations of logarithms of primes, which are linearly independent.
    """
    square = Pullback(*some.cospan())
    n, prior = some.counts(square), some.counts(square)
    coupling = n.normalize()
    other = (prior + square.size * Dist.uniform(square)).normalize()
    first, second, base = (
        (coupling.aggregate(leg), other.aggregate(leg))
        for leg in (square.fst, square.snd, square.base)
    )
    joints = tuple(map(star(square.p, square.q), first, second))
    return _divergences(joints, base), _divergences(first, second)


@law(scope=MODEST, provable=False)
def couplings_obey_bounds(some: Source) -> Iterator[Sides]:
    """The probability of an event under any coupling is within its Fréchet bounds."""
    square = Pullback(*some.cospan())
    coupling, event = some.dist(square), set(some.event(square))
    f, g = coupling.aggregate(square.fst), coupling.aggregate(square.snd)
    low, high = frechet_bounds(square, f, g, event)
    yield at_most(low, coupling.prob(event))
    yield at_most(coupling.prob(event), high)


@law(about=frechet_bounds, scope=MODEST, provable=False)
def cell_bounds(some: Source, bounds: Operation) -> Iterator[Sides]:
    """A cell ranges from max(0, f_i + g_j − m_k) to min(f_i, g_j).

    So the coupling is unique just if, in every block, f or g has at most one positive entry.
    """
    p, q = some.cospan()
    f, g = some.operands(p, q)
    square, m = Pullback(p, q), f.aggregate(p)
    found = {x: tuple(bounds(square, f, g, {x})) for x in square}
    yield found, {(i, j): (max(0, f[i] + g[j] - m[p(i)]), min(f[i], g[j])) for i, j in square}
    rows, columns = indicator(f).aggregate(p), indicator(g).aggregate(q)
    widths = Vector.from_function(p.cod, lambda k: min(rows[k], columns[k]))
    yield all(low == high for low, high in found.values()), max(widths.values()) <= 1


@law(about=frechet_bounds, scope=MODEST, provable=False)
def event_bounds(some: Source, bounds: Operation) -> Sides:
    """The most that an event can have is a minimum cut, and the least is 1 − its complement's."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    square = Pullback(p, q)
    event = set(some.event(square))

    def cut(cells: set[tuple[object, object]], rows: FinSet) -> Scalar:
        kept = (part for n in range(rows.size + 1) for part in combinations(rows, n))
        return min(
            sum(f[i] for i in rows if i not in part)
            + sum(g[j] for j in q.dom if any((i, j) in cells for i in part))
            for part in kept
        )

    least, most = (sum(cut(e, p.fiber(k)) for k in p.cod) for e in (set(square) - event, event))
    return tuple(bounds(square, f, g, event)), (1 - least, most)


def likelihood(dist: Vector, counts: Vector) -> Scalar:
    """The probability of an ordered sample with these counts."""
    return math.prod(dist[x] ** int(n) for x, n in counts.nonzero())


def _divergences(*pairs: Sequence[Vector]) -> dict[int, Scalar]:
    """The sum of KL(f ‖ g) over the pairs, as the coefficient of each prime's logarithm."""
    coefficients: defaultdict[int, Scalar] = defaultdict(int)
    for f, g in pairs:
        for x, mass in f.nonzero():
            for part, sign in zip(rational(mass / g[x]).as_integer_ratio(), (1, -1), strict=True):
                for prime, exponent in fmpz(int(part)).factor():
                    coefficients[int(prime)] += sign * exponent * mass
    return {prime: c for prime, c in coefficients.items() if c}
