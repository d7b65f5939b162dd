"""Parametric models: invariance (Theorem 34), mixtures (Proposition 16), estimates (Theorem 35)."""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from operator import mul
from typing import Any

from fiberprod.combinations import glue
from fiberprod.combinations.combination import markov, structured_markov
from fiberprod.laws.catalogue.couplings import likelihood
from fiberprod.laws.scope import HALVES, MODEST, Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.models import (
    horn_pair,
    mixture,
    mle,
    refine,
    reparametrization,
    saturated,
    saturated_pair,
)
from fiberprod.models.families import invented
from fiberprod.models.model import Model
from fiberprod.models.variants import lower_markov, super_markov, upper_markov
from fiberprod.probability.dist import Dist
from fiberprod.probability.vector import Vector
from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import RationalFunction, equal, parameters
from fiberprod.sets import Grid
from fiberprod.sets.actions import Action
from fiberprod.sets.maps import Bijection, Map, Surjection
from fiberprod.sets.pullback import Pullback

VARIANTS: dict[str, Operation] = {
    f"restricted {kind}" if restricted else kind: partial(variant, restricted=restricted)
    for kind, variant in [("lower", lower_markov), ("upper", upper_markov), ("super", super_markov)]
    for restricted in (False, True)
}

# For each inclusion of images, the point of the larger model that gives the same distribution.
_INCLUSIONS: dict[tuple[str, str], Callable[..., dict[str, Any]]] = {
    ("restricted lower", "lower"): lambda t: {"t_1": t, "t_2": t},
    ("restricted lower", "restricted upper"): lambda t: {"t": t, "side": 0},
    ("lower", "upper"): lambda **point: {**point, "side": 1},
    ("restricted upper", "upper"): lambda t, side: {"t_1": t, "t_2": t, "side": side},
    ("restricted upper", "restricted super"): lambda t, side: {"t_1": t, "t_2": t, "side": side},
    ("restricted super", "super"): lambda **point: {**point, "t_3": point["t_1"]},
    ("upper", "super"): lambda t_1, t_2, side: {
        "t_1": t_1,
        "t_2": t_1 if side else t_2,
        "t_3": t_2,
        "side": side,
    },
}


@law(about=markov, scope=Scope(metacategories=2, fiber=2, cases=8))
def model_margins(some: Source, star: Operation) -> Iterator[Sides]:
    """The aggregates of a combination of meta-consistent models are those models."""
    p, q = some.cospan()
    square = Pullback(p, q)
    plain = saturated(p.dom, "f")  # Its margin is a sum, which does not cancel.
    for f, g in saturated_pair(p, q, prefix=""), (plain, refine(plain.aggregate(p), q, "g")):
        joint = star(p, q)(f, g)
        yield _agree(joint.aggregate(square.fst), f), True
        yield _agree(joint.aggregate(square.snd), g), True


@law(scope=Scope(metacategories=2, fiber=2, cases=4))
def glued_model_margins(some: Source) -> Iterator[Sides]:
    """The marginals of glued models are the models that were glued."""
    p, q = some.cospan()
    first = saturated(Grid({"x": p.dom, "y": p.cod}), "f")
    grid = Grid({"y": p.cod, "z": q.dom})
    second = refine(first.marginal("y"), grid.project("y"), "g")
    for joint in glue(first, second), glue(second, first):
        yield _agree(joint.marginal("x", "y"), first), True
        yield _agree(joint.marginal("y", "z"), second), True


@law(about=markov, scope=Scope(metacategories=2, cases=25))
def model_invariance(some: Source, star: Operation) -> Sides:
    """The combination of jointly invariant models is invariant (Theorem 34).

    The operation may copy a parameter t as t_1, t_2 and t_3, as the variants do; each copy moves
    like t.

    >>> fp.laws.check(model_invariance, by="proof", scope=fp.laws.Scope(cases=5)).passed
    True
    """
    p, q = some.cospan()
    a, b = some.symmetry(p, q)
    square, joint = Pullback(p, q), star(p, q)(*saturated_pair(p, q, prefix=""))
    moves = _permuted(_induced(a, p), "h") | _permuted(a, "λ") | _permuted(b, "μ")
    via = {
        name + copy: image.rename({image.parameters[0]: image.parameters[0] + copy})
        for (name, image), copy in product(moves.items(), ("", "_1", "_2", "_3"))
        if name + copy in joint.space.parameters
    }
    return joint.is_invariant(Bijection(square.map(a, b, into=square)), via), True


@law(scope=Scope(metacategories=2, cases=25))
def variant_invariance(some: Source) -> Sides:
    """Each variant of two invariant models is invariant (Theorem 34, parts 3 to 5)."""
    p, q = some.cospan()
    a, b = some.symmetry(p, q)
    kind, square, margin = some.element([*VARIANTS, "structured"]), Pullback(p, q), None
    first, second = (
        (saturated(p.dom, "f"), _permuted(a, "f")),
        (saturated(q.dom, "g"), _permuted(b, "g")),
    )
    if kind == "structured":
        star, margin = (
            structured_markov(p, q, saturated(p.cod, "h")),
            _permuted(_induced(a, p), "h"),
        )
    else:
        star = VARIANTS[kind](p, q)
    via = reparametrization(star, first, second, margin)
    move = Bijection(square.map(a, b, into=square))
    return star(first[0], second[0]).is_invariant(move, via), True


@law(scope=Scope(metacategories=2, fiber=2, denominator=2, cases=8), provable=False)
def nested_images(some: Source) -> Iterator[Sides]:
    """Lower lies in upper and upper in super, restricted or not, and restricted in unrestricted.

    The operands run from uniform at t = 0 to f and g at t = 1, and are compared at both ends.
    """
    p, q = some.cospan()
    f, g = map(_from_uniform, some.operands(p, q))
    models = {kind: variant(p, q)(f, g) for kind, variant in VARIANTS.items()}
    at = cache(lambda kind, **point: models[kind].at(point))
    for (small, large), embed in _INCLUSIONS.items():
        space = models[small].space
        for values in product((0, 1), repeat=len(space.parameters)):
            if (point := dict(zip(space.parameters, values, strict=True))) in space:
                yield at(small, **point), at(large, **dict(sorted(embed(**point).items())))


@law(scope=Scope(metacategories=2, cases=8))
def meta_is_restricted_lower(some: Source) -> Iterator[Sides]:
    """On meta-consistent models, the restricted lower combination is the Markov combination."""
    p, q = some.cospan()
    f, g = saturated_pair(p, q, prefix="")
    meta, lower = markov(p, q)(f, g), lower_markov(p, q, restricted=True)(f, g)
    yield dict(meta.items()), dict(lower.items())
    yield all(map(meta.space.implies, lower.space.constraints)), True


@law(about=markov, scope=HALVES)
def mixture_by_combining(some: Source, star: Operation) -> Sides:
    """Two products, a Markov combination and aggregates give t f + (1 − t) g (Proposition 16)."""
    on = some.finset()
    f, g, t = some.dist(on), some.dist(on), some.weight()
    coin = Dist({0: t, 1: 1 - t})
    first, second = _on_one_side(f @ coin, 0), _on_one_side(g @ coin, 1)
    p, q = (Map.from_function(x.carrier, lambda y: y[-1], coin.carrier) for x in (first, second))
    chosen = Map.from_function(Pullback(p, q), lambda pair: pair[p(pair[0])][0], on)
    return star(p, q)(first, second).aggregate(chosen), _mixed(f, g, t)


@law(about=markov, scope=Scope(fiber=2, denominator=2, cases=30))
def mixture_by_choosing(some: Source, star: Operation) -> Sides:
    """Proposition 16 with a die for its coin: an event of probability t chooses f, and else g."""
    on, die = some.finset(), some.dist(some.finset())
    f, g, event = some.dist(on), some.dist(on), some.event(die.carrier)
    pairs, t = on * die.carrier, die.prob(event)
    square = Pullback(pairs.snd, pairs.snd)
    joint = star(pairs.snd, pairs.snd)(f @ die, g @ die)
    chosen = joint * (die.where(event) / die).pull(square.base)
    first, second = square.fst >> pairs.fst, square.snd >> pairs.fst
    return chosen.aggregate(first) + (joint - chosen).aggregate(second), _mixed(f, g, t)


@law(about=mixture, scope=Scope(denominator=2, cases=20), provable=False)
def mixture_formula(some: Source, mix: Operation) -> Iterator[Sides]:
    """The mixture of two models is w f + (1 − w) g on all of 0 ≤ w ≤ 1."""
    on = some.finset()
    f, g, (w,) = some.dist(on), some.dist(on), parameters("w")
    mixed = mix(Model(f), Model(g), weight=w)
    yield dict(mixed.items()), dict(_mixed(f, g, w).items())
    for t in 0, mpq(1, 3), 1:
        yield mixed.at(w=t), _mixed(f, g, t)


@law(about=mle, scope=HALVES)
def mle_is_a_combination(some: Source, estimate: Operation) -> Iterator[Sides]:
    """The estimate is ⋆ of the empirical aggregates, and estimating from it changes nothing."""
    square = Pullback(*some.cospan())
    n = some.counts(square)
    u, v = n.normalize().aggregate(square.fst), n.normalize().aggregate(square.snd)
    fitted = estimate(n)
    yield fitted, markov(square.p, square.q)(u, v)
    yield [fitted.aggregate(square.fst), fitted.aggregate(square.snd)], [u, v]
    yield estimate(fitted), fitted


@law(about=mle, scope=Scope(cases=30))
def mle_in_closed_form(some: Source, estimate: Operation) -> Sides:
    """The estimate of the cell (i, j) over k is n_i n_j / (n_k n), as in Theorem 35."""
    square = Pullback(*some.cospan())
    n = some.counts(square)
    i, j, k = (n.aggregate(leg).pull(leg) for leg in (square.fst, square.snd, square.base))
    return estimate(n), i * j / k / n.total


@law(about=mle, scope=Scope(cases=150), provable=False)
def mle_is_most_likely(some: Source, estimate: Operation) -> Sides:
    """No Markov combination makes the counts more likely than the estimate does (Theorem 35)."""
    p, q = some.cospan()
    n = some.counts(Pullback(p, q))
    rival = markov(p, q)(*some.operands(p, q))
    return at_most(likelihood(rival, n), likelihood(estimate(n), n))


@law(about=mle, scope=MODEST)
def mle_has_a_horn_pair(some: Source, estimate: Operation) -> Sides:
    """The Horn pair of Theorem 35 computes the estimate."""
    square = Pullback(*some.cospan())
    n = some.counts(square)
    pair, counts = horn_pair(square), [count for _, count in n.items()]
    forms = [sum(map(mul, row, counts)) for row in pair.matrix]
    # A block without counts gives 0 · 0 / 0, which is 0.
    columns = zip(pair.coefficients, zip(*pair.matrix, strict=True), strict=True)
    cells = [
        scale
        * math.prod(form**e if form else int(not e) for form, e in zip(forms, column, strict=True))
        for scale, column in columns
    ]
    return Vector(cells, on=square), estimate(n)


def _agree(margin: Model, model: Model) -> bool:
    """Whether two models have the same formulas, given the equations of the first one's space."""
    return all(margin.space.implies(equal(f, model[x])) for x, f in margin.items())


def _induced(a: Bijection, p: Map) -> Bijection:
    return Action([a]).induced(p).generators[0]


def _permuted(a: Bijection, prefix: str) -> dict[str, RationalFunction]:
    """The substitution that makes a saturated model invariant under a."""
    names = invented(a.dom, prefix)
    return dict(zip((names[a(x)] for x in names), parameters(names.values()), strict=True))


def _mixed(f: Vector, g: Vector, weight: Any) -> Vector:
    mixed: Vector = weight * f + (1 - weight) * g
    return mixed


def _from_uniform(f: Dist) -> Model:
    (t,) = parameters("t")
    return Model(_mixed(f, Dist.uniform(f.carrier), t), where=[t >= 0, t <= 1])


def _on_one_side(product_with_coin: Dist, side: int) -> Dist:
    """Keeps the labels on one side of the coin apart, and merges those on the other."""
    merge = Surjection.from_function(
        product_with_coin.carrier, lambda x: x if x[1] == side else (x[1],)
    )
    return product_with_coin.aggregate(merge)
