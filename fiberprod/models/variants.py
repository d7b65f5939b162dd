"""The lower, upper and super combinations (Definitions 7.3 and 9), and their invariance.

Each is the one Markov combination, of copies of the operands with renamed parameters. The lower
one keeps the points at which the margins agree. The others have a margin h of their own, which
for upper and super is side · f_M + (1 − side) · g_M.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import attrs

from fiberprod.combinations import Combination, NaturalPair
from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.models.combining import agreement, common_space
from fiberprod.models.invariance import Vias
from fiberprod.models.mixtures import mixture
from fiberprod.models.model import Model, as_model, built, checked, suffixed, unchecked
from fiberprod.models.space import Space
from fiberprod.probability import Dist, Vector
from fiberprod.scalars.symbolic import RationalFunction, equal, parameters
from fiberprod.sets import Action, Bijection, Map, Pullback, check_onto
from fiberprod.text import brief, pretty, require

Via = Mapping[str, Any]

(_SIDE,) = parameters("side")
_SIDES = Space([equal(_SIDE * (1 - _SIDE), 0), _SIDE >= 0, 1 - _SIDE >= 0])
_CHOICE = unchecked(Vector({0: _SIDE, 1: 1 - _SIDE}), _SIDES)
# For f, the margin and g; unrestricted, then restricted.
_SUFFIXES: dict[str, list[tuple[str, str | None, str]]] = {
    "lower": [("_1", None, "_2"), ("", None, "")],
    "upper": [("_1", None, "_2"), ("", None, "")],
    "super": [("_1", "_2", "_3"), ("_1", "_2", "_1")],
}


@attrs.frozen(repr=False)
class Variant:
    """A lower, upper or super combination along `pullback`, called on two models."""

    pullback: Pullback
    kind: Literal["lower", "upper", "super"]
    restricted: bool

    def __attrs_post_init__(self) -> None:
        check_onto(self.pullback)
        require(self.restricted, bool, "`restricted`")

    def __call__(self, first: Model | Dist, second: Model | Dist, /) -> Model:
        f, g = as_model(first, "The first operand"), as_model(second, "The second operand")
        one, two, three = _SUFFIXES[self.kind][self.restricted]
        operands = [suffixed(f, one), suffixed(g, three)]
        star = Combination(self.pullback)
        if self.kind == "lower":
            equations = agreement(self.pullback, [x._exact for x in operands])
            return built(star, [built(equations, operands[:1]), operands[1]])
        if any("side" in x.space.parameters for x in operands):
            raise InputValueError(
                "An operand has a parameter 'side', which this combination needs for itself; "
                "rename it with `substitute`."
            )
        weighing = operands if two is None else [suffixed(f, two), suffixed(g, two)]
        margins = map(Model.aggregate, weighing, (self.pullback.p, self.pullback.q))
        return checked(star, [*operands, mixture(*margins, weight=_CHOICE)])

    def __rshift__(self, other: Callable[..., Any]) -> Any:
        return NaturalPair((self,), None, self.pullback) >> other

    def __repr__(self) -> str:
        option = ", restricted=True" if self.restricted else ""
        return f"{self.kind}_markov({self.pullback.p!r}, {self.pullback.q!r}{option})"

    _repr_pretty_ = pretty


def lower_markov(p: Map, q: Map, restricted: bool = False) -> Variant:
    """f(t_1) ⋆ g(t_2) where these are consistent; if restricted, f(t) ⋆ g(t) (Algorithm 40).

    >>> (t,), same = fp.parameters("t"), fp.Map.identity(fp.FinSet([0, 1]))
    >>> f, g = fp.Model({0: t, 1: 1 - t}), fp.Model({0: 1 - 2 * t, 1: 2 * t})
    >>> lower_markov(same, same, restricted=True)(f, g).space.points()
    [{'t': mpq(1,3)}]
    """
    return Variant(Pullback(p, q), "lower", restricted)


def upper_markov(p: Map, q: Map, restricted: bool = False) -> Variant:
    """f(t_1) with g(t_2), keeping f's margin at side = 1 and g's at 0; if restricted, one t.

    >>> (t,), same = fp.parameters("t"), fp.Map.identity(fp.FinSet([0, 1]))
    >>> coin = fp.Model({0: t, 1: 1 - t})
    >>> upper_markov(same, same)(coin, coin).at(t_1="1/2", t_2="1/3", side=0)[0, 0]
    mpq(1,3)
    """
    return Variant(Pullback(p, q), "upper", restricted)


def super_markov(p: Map, q: Map, restricted: bool = False) -> Variant:
    """f(t_1) with g(t_3), under the margin of f(t_2) at side = 1 and of g(t_2) at 0.

    If restricted, g has t_1 too.

    >>> (t,), same = fp.parameters("t"), fp.Map.identity(fp.FinSet([0, 1]))
    >>> coin = fp.Model({0: t, 1: 1 - t})
    >>> super_markov(same, same)(coin, coin).space.parameters
    ('side', 't_1', 't_2', 't_3')
    """
    return Variant(Pullback(p, q), "super", restricted)


def are_jointly_invariant(pairs: Iterable[tuple[Model, Bijection | Action]], via: Vias) -> bool:
    """Whether one `via` makes each model invariant under its action, where all are valid.

    >>> (t,), swap = fp.parameters("t"), fp.Bijection({0: 1, 1: 0})
    >>> coin = fp.Model({0: t, 1: 1 - t})
    >>> are_jointly_invariant([(coin, swap), (coin, swap >> swap)], via={"t": 1 - t})
    False
    """
    given = list(pairs) if isinstance(pairs, Iterable) else []
    if not given or not all(isinstance(pair, tuple) and len(pair) == 2 for pair in given):
        raise InputTypeError(f"Give a list of pairs (model, action), not {brief(pairs)}.")
    models = [as_model(model, "The first of each pair") for model, _ in given]
    common = common_space(x.space for x in models)
    return all(
        model.restrict(common).is_invariant(b, via)
        for model, (_, b) in zip(models, given, strict=True)
    )


def reparametrization(
    combination: Combination | Variant,
    first: tuple[Model, Via],
    second: tuple[Model, Via],
    margin: Via | None = None,
) -> dict[str, RationalFunction]:
    """The `via` for the combination of two models, each given with its own (Theorem 34).

    `margin` is the `via` of a structured combination's h. Where the operands share a parameter,
    they must move it alike.

    >>> (t,), same = fp.parameters("t"), fp.Map.identity(fp.FinSet([0, 1]))
    >>> flip = fp.Model({0: t, 1: 1 - t}), {"t": 1 - t}
    >>> reparametrization(lower_markov(same, same), flip, flip)
    {'t_1': 1 - t_1, 't_2': 1 - t_2}
    """
    for pair in (first, second):
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise InputTypeError(f"Give each operand as a pair (model, via), not {brief(pair)}.")
    moves: dict[str, RationalFunction] = {}
    one, two, three = "", None, ""
    if isinstance(combination, Variant):
        one, two, three = _SUFFIXES[combination.kind][combination.restricted]
    else:
        require(combination, Combination, "The combination")
    if isinstance(combination, Combination) and isinstance(combination.margin, Vector | Model):
        one, three = "_1", "_3"
        moves = _moves(combination.margin, {} if margin is None else margin, "_2")
    elif margin is not None:
        raise InputValueError("Only a structured combination has a margin to move; leave it out.")
    if two:
        f, g = _moves(*first, two), _moves(*second, two)
        moves = f | g | {x: _SIDE * f[x] + (1 - _SIDE) * g[x] for x in f if x in g}
    for name, value in [*_moves(*first, one).items(), *_moves(*second, three).items()]:
        if moves.setdefault(name, value) != value:
            raise InputValueError(
                f"The operands share {brief(name)}, but move it to {moves[name]!r} and {value!r}; "
                "this combination needs them to be jointly invariant."
            )
    return dict(sorted(moves.items()))


def _moves(model: Any, via: Via, suffix: str) -> dict[str, RationalFunction]:
    """Where `via` sends each parameter of a copy of the model."""
    space = as_model(model, "An operand").space
    names = {name: name + suffix for name in space.parameters}
    return {names[x]: f.renamed(names) for x, f in space._self_map(via).items()}
