"""Invariance of models (Definitions 29 and 33).

A model F is invariant under a permutation b if an injective map `via` of its space into itself
has F(via(θ))[b(x)] = F(θ)[x]. Such pairs compose, so a group's generators are enough.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from fiberprod.errors import InputValueError
from fiberprod.models.formulas import Formulas
from fiberprod.models.recipes import Recipe, derived, follow, reparametrized
from fiberprod.models.reciprocals import parting
from fiberprod.models.space import Space
from fiberprod.models.space.signs import normal
from fiberprod.scalars.symbolic import RationalFunction, defined, equal, parameters
from fiberprod.sets import Action, Bijection, recoding
from fiberprod.text import require

Vias: TypeAlias = Mapping[Any, Any] | Sequence[Mapping[Any, Any]]


def is_invariant(model: Formulas, recipe: Recipe, b: Bijection | Action, via: Vias) -> bool:
    """Definition 29, for a model that is given by its formulas and its recipe."""
    if not isinstance(b, Action):
        require(b, Bijection, "What moves the labels, unless it is an Action,")
        b, via = Action([b]), [via]  # type: ignore[list-item]
    if not isinstance(via, Sequence) or len(via) != len(b.generators):
        raise InputValueError(
            f"Give a list of {len(b.generators)} substitutions as `via`, one for each generator."
        )
    recoding(model.vector.carrier, b.carrier, "The model's carrier and the set that is permuted")
    moves = [model.space._self_map(each) for each in via]
    return all(
        _is_into(model.space, move)
        and _permutes(model, a, follow(reparametrized(recipe, move), derived))
        and _is_injective(model.space, move)
        for a, move in zip(b.generators, moves, strict=True)
    )


def _is_into(space: Space, move: dict[str, RationalFunction]) -> bool:
    images = (c.replaced(move) for c in space.constraints)
    return all(space.implies(normal(c)) for c in (*defined(*move.values()), *images))


def _is_injective(space: Space, move: dict[str, RationalFunction]) -> bool:
    own = dict(zip(move, parameters(list(move)), strict=True))
    prime = "'" * (1 + max((name.count("'") for name in move), default=0))
    twins = {name: name + prime for name in move if move[name] != own[name]}
    same_image = Space(
        [space, space.rename(twins), *(equal(f, f.renamed(twins)) for f in move.values())]
    )
    return all(same_image.implies(equal(own[x], own[x].renamed(twins))) for x in twins)


def _permutes(before: Formulas, b: Bijection, substituted: Formulas) -> bool:
    after = substituted.aggregate(b.inverse)
    divisors, moved = {**before.divisors, **after.divisors}, dict(after.vector.nonzero())
    masses = ((RationalFunction.of(f), moved.get(x, 0)) for x, f in before.vector.nonzero())
    # Both sides sum to 1, so they agree everywhere if they agree on the support of one.
    return all(
        parting(f, RationalFunction.of(g), divisors, before.space) is None for f, g in masses
    )
