"""Standard families: binomial, saturated (section 5.2) and regular exponential (section 5.3).

An invented parameter is named by a prefix and a label. Without a `prefix`, each call draws a word
of five syllables. Counting the calls would not do: a model that another program saved, and that is
loaded later, would then share parameters with this program's.
"""

import secrets
from collections import Counter
from itertools import accumulate
from typing import Any

from toolz import groupby

from fiberprod.combinations import left_markov
from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.models.formulas import nonempty
from fiberprod.models.model import Model, as_model, unchecked
from fiberprod.models.space import Space, simplex
from fiberprod.probability import Dist, Vector
from fiberprod.scalars.annotations import Entry
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import natural
from fiberprod.scalars.symbolic import RationalFunction, parameters
from fiberprod.sets import FinSet, Label, Map, Pullback, Surjection, check_onto, leaves, recoding
from fiberprod.text import brief, count, numeral, require, spelling

MAX_TRIALS = 10_000
MAX_PARAMETERS = 100_000

_SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]
_DRAWN: set[str] = set()


def binomial(n: int, t: Any) -> Model:
    """C(n, i) tⁱ (1 − t)ⁿ⁻ⁱ on 0, …, n (Example 30).

    >>> binomial(2, *fp.parameters("t"))[1]
    2*t*(1 - t)
    """
    n, t = natural(n, "The number of trials"), RationalFunction.of(t)
    if n > MAX_TRIALS:
        raise TooLargeError(f"A binomial model has at most {MAX_TRIALS:,} trials; use fewer.")
    ways = accumulate(range(n), lambda c, i: c * (n - i) // (i + 1), initial=1)
    failure = 1 - t
    space = nonempty(Space([t >= 0, t <= 1]), "The chance of success is never between 0 and 1")
    entries = Vector({i: c * t**i * failure ** (n - i) for i, c in enumerate(ways)})
    return unchecked(entries, space)  # Multiplying out the sum would take n³ steps.


def saturated(on: FinSet, prefix: str | None = None) -> Model:
    """All distributions on a set, with one parameter for each label.

    >>> saturated(fp.FinSet("ab"), prefix="θ").space
    Space([θ_a >= 0, θ_b >= 0, equal(θ_a + θ_b, 1)])
    """
    masses = _parameters(on, prefix_or_fresh(prefix))
    return unchecked(Vector(masses, on), simplex(masses.values()))


def refine(h: Model | Dist, p: Map, prefix: str | None = None) -> Model:
    """The model λ_i h_p(i) on p's domain, with a simplex of λ on each fiber (Construction 21).

    >>> refine(fp.Dist({0: "1/3", 1: "2/3"}), fp.Map({"a": 0, "b": 0, "c": 1}), prefix="λ")["a"]
    λ_a/3
    """
    require(p, Map, "The category mapping")
    h, p = as_model(h, "The margin"), Surjection(p)
    recoding(h.carrier, p.cod, "The margin's carrier and the map's codomain")
    shares = _parameters(p.dom, prefix_or_fresh(prefix))
    if taken := sorted({f.parameters[0] for f in shares.values()} & set(h.space.parameters)):
        raise InputValueError(f"The margin has a parameter {brief(taken[0])}; use another prefix.")
    simplices = [simplex(shares[i] for i in fiber) for fiber in _fibers(p).values()]
    even = unchecked(Vector(shares, p.dom) / p.cod.size, Space(simplices))
    star = left_markov(p, Map.identity(p.cod))
    return star(even, h).aggregate(star.pullback.fst)


def saturated_pair(p: Map, q: Map, prefix: str | None = None) -> tuple[Model, Model]:
    """Meta-consistent saturated models λ_i h_k and μ_j h_k (Construction 23).

    >>> f, g = saturated_pair(fp.Map({"a": 0, "b": 0}), fp.Map({"x": 0, "y": 0}), prefix="")
    >>> f["a"], g["x"]
    (h_0*λ_a, h_0*μ_x)
    """
    square, prefix = check_onto(Pullback(p, q)), prefix_or_fresh(prefix, "_")
    h = saturated(square.p.cod, prefix + "h")
    return refine(h, p, prefix + "λ"), refine(h, q, prefix + "μ")


def exponential_family(on: FinSet, prefix: str | None = None) -> Model:
    """All positive distributions on a set, by their odds against the first label.

    The odds are the exponentials of the canonical parameters.

    >>> exponential_family(fp.FinSet("abc"), prefix="x")["b"]
    x_b/(1 + x_b + x_c)
    """
    return _normalized(_odds(Map.terminal(on), prefix_or_fresh(prefix)), on)


def exponential_pair(p: Map, q: Map, prefix: str | None = None) -> tuple[Model, Model]:
    """Meta-consistent models of all positive distributions, whose combination is ∝ h_k λ_i μ_j.

    The first h, and the first λ and μ of each fiber, are 1. That leaves |I| + |J| − |M| − 1 odds.

    >>> p = fp.Surjection({"a": 0, "b": 0, "c": 1})
    >>> fp.markov(p, p)(*exponential_pair(p, p, prefix=""))["b", "a"]
    λ_b/(1 + h_1 + λ_b + μ_b + λ_b*μ_b)
    """
    square, prefix = check_onto(Pullback(p, q)), prefix_or_fresh(prefix, "_")
    h = _odds(Map.terminal(square.p.cod), prefix + "h")
    legs = square.p, square.q
    odds = _odds(square.p, prefix + "λ"), _odds(square.q, prefix + "μ")
    sums = [
        {k: RationalFunction.sum([own[i] for i in fiber]) for k, fiber in _fibers(leg).items()}
        for leg, own in zip(legs, odds, strict=True)
    ]
    f, g = (
        _normalized({i: h[k] * own[i] * other[k] for i, k in leg.items()}, leg.dom)
        for leg, own, other in zip(legs, odds, sums[::-1], strict=True)
    )
    return f, g


def canonical_parameters(model: Model, dist: Dist) -> dict[str, Entry]:
    """The odds at which an exponential family, or the combination of a pair, equals `dist`.

    >>> family = exponential_family(fp.FinSet("ab"), prefix="x")
    >>> canonical_parameters(family, fp.Dist({"a": "1/4", "b": "3/4"}))
    {'x_b': mpq(3,1)}
    """
    require(model, Model, "The family")
    require(dist, Dist, "The distribution")
    recoding(model.carrier, dist.carrier, "The carriers of the family and the distribution")
    masses = dict(dist.items())
    if empty := [x for x, mass in masses.items() if not mass]:
        raise InputValueError(f"{brief(empty[0])} has no mass, but odds need positive masses.")
    formulas = dict(model.items())
    first = min(formulas, key=lambda x: len(formulas[x].powers))
    point: dict[str, Scalar] = {}
    for x in sorted(formulas, key=lambda x: len(formulas[x].powers)):
        odds = formulas[x] / formulas[first] if formulas[first] else formulas[first]
        if len(unknown := [name for name in odds.parameters if name not in point]) == 1:
            rest = odds / parameters(unknown)[0]
            if unknown[0] not in rest.parameters:
                point[unknown[0]] = masses[x] / masses[first] / rest.at(point)
    if len(point) < len(model.space.parameters):
        raise InputValueError("The model is not given by odds; build it with `exponential_pair`.")
    if point not in model.space or model.at(point) != dist:
        raise InputValueError("The distribution is not in the family; pass its `mle` instead.")
    return dict(sorted(point.items()))


def invented(on: FinSet, prefix: str) -> dict[Label, str]:
    """A name for each label that is made of its text, whatever the order of the set."""
    require(on, FinSet, "The carrier")
    if not 0 < on.size <= MAX_PARAMETERS:
        raise (TooLargeError if on else InputValueError)(
            f"The set has {count(on.size)} labels; give one with 1 to {MAX_PARAMETERS:,}."
        )
    for spell in _joined, spelling:
        names = {label: f"{prefix}_{spell(label)}" for label in on}
        if len(set(names.values())) == on.size:
            return names
    ((name, _),) = Counter(names.values()).most_common(1)
    raise InputValueError(
        f"Two labels print alike, so both would get the parameter {brief(name)}; rename one."
    )


def _joined(label: Label) -> str:
    """The short text of a label. Unlike `spelling`, it does not tell 1 from "1"."""
    parts = (int(x) if isinstance(x, float) and x.is_integer() else x for x in leaves(label))
    return "_".join(spelling(x) if isinstance(x, frozenset) else numeral(x) for x in parts)


def prefix_or_fresh(prefix: str | None, ending: str = "") -> str:
    """The prefix for invented parameters: the given one, or else a new word and the ending."""
    if prefix is not None:
        require(prefix, str, "`prefix`")
        return prefix
    while (word := "".join(secrets.choice(_SYLLABLES) for _ in range(5))) in _DRAWN:
        pass
    _DRAWN.add(word)
    return f"θ_{word}{ending}"


def _parameters(on: FinSet, prefix: str) -> dict[Label, RationalFunction]:
    names = invented(on, prefix)
    return dict(zip(names, parameters(names.values()), strict=True))


def _fibers(p: Map) -> dict[Label, list[Label]]:
    return groupby(dict(p.items()).__getitem__, p.dom)  # type: ignore[no-any-return]


def _odds(p: Map, prefix: str) -> dict[Label, RationalFunction]:
    """A parameter for each label, but 1 for the first of each fiber."""
    odds = _parameters(p.dom, prefix)
    return odds | {fiber[0]: RationalFunction.of(1) for fiber in _fibers(p).values()}


def _normalized(weights: dict[Label, RationalFunction], on: FinSet) -> Model:
    total = RationalFunction.sum(list(weights.values()))
    positive = [x > 0 for x in parameters(total.parameters)]
    entries = Vector({label: weight / total for label, weight in weights.items()}, on)
    return unchecked(entries, Space(positive))  # Checking each entry would read the whole sum.
