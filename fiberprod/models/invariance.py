"""Invariance of models (Definitions 29 and 33).

A model F is invariant under a permutation b if an injective map `via` of its space into itself
has F(via(θ))[b(x)] = F(θ)[x]. Such pairs compose, so a group's generators are enough.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.models.consistency import common_space
from fiberprod.models.model import Model, as_model
from fiberprod.models.reciprocals import parting
from fiberprod.models.space import Space
from fiberprod.models.space.signs import normal
from fiberprod.scalars.symbolic import RationalFunction, equal, parameters
from fiberprod.scalars.symbolic.constraint import defined
from fiberprod.sets.actions import Action
from fiberprod.sets.finset import recoding
from fiberprod.sets.maps import Bijection
from fiberprod.text import brief, require

Vias: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]


def is_invariant(model: Model, b: Bijection | Action, via: Vias) -> bool:
    if not isinstance(b, Action):
        require(b, Bijection, "What moves the labels, unless it is an Action,")
        b, via = Action([b]), [via]  # type: ignore[list-item]
    if not isinstance(via, Sequence) or len(via) != len(b.generators):
        raise InputValueError(
            f"Give a list of {len(b.generators)} substitutions as `via`, one for each generator."
        )
    recoding(model.carrier, b.carrier, "The model's carrier and the set that is permuted")
    moves = [model.space._self_map(each) for each in via]
    return all(
        _is_into(model.space, move)
        and _permutes(model, a, move)
        and _is_injective(model.space, move)
        for a, move in zip(b.generators, moves, strict=True)
    )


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
    common = common_space(models)
    return all(
        is_invariant(model.restrict(common), b, via)
        for model, (_, b) in zip(models, given, strict=True)
    )


def _is_into(space: Space, move: dict[str, RationalFunction]) -> bool:
    images = (c._substitute(move) for c in space.constraints)
    return all(space.implies(normal(c)) for c in (*defined(*move.values()), *images))


def _is_injective(space: Space, move: dict[str, RationalFunction]) -> bool:
    own = dict(zip(move, parameters(list(move)), strict=True))
    prime = "'" * (1 + max((name.count("'") for name in move), default=0))
    twins = {name: name + prime for name in move if move[name] != own[name]}
    same_image = Space(
        [space, space.rename(twins), *(equal(f, f._rename(twins)) for f in move.values())]
    )
    return all(same_image.implies(equal(own[x], own[x]._rename(twins))) for x in twins)


def _permutes(model: Model, b: Bijection, move: dict[str, RationalFunction]) -> bool:
    before, after = model._exact, model.substitute(move).aggregate(b.inverse)._exact
    divisors, moved = {**before.divisors, **after.divisors}, dict(after.vector.nonzero())
    masses = ((RationalFunction.of(f), moved.get(x, 0)) for x, f in before.vector.nonzero())
    # Both sides sum to 1, so they agree everywhere if they agree on the support of one.
    return all(parting(f, RationalFunction.of(g), divisors, model.space) is None for f, g in masses)
