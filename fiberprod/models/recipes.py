"""How a model was built, as a flat list of steps, so that no chain is too long to follow."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from fiberprod.combinations.combination import Combination
from fiberprod.models.combining import Formulas
from fiberprod.models.space import Space
from fiberprod.sets.finset import FinSet
from fiberprod.sets.maps import Map
from fiberprod.sets.pullback import Pullback

T = TypeVar("T")
Step: TypeAlias = Formulas | Map | Space | Combination
"""Entries; or an aggregate, a restriction or a combination, whose third operand is its margin."""
Recipe: TypeAlias = list[tuple[Step, tuple[int, ...]]]
"""Steps, each with the positions of the earlier ones that give its operands."""


def follow(recipe: Recipe, apply: Callable[[Step, list[T]], T]) -> T:
    """The result of the last step. Others are dropped after their last use."""
    uses = Counter(place for _, places in recipe for place in places)
    results: dict[int, T] = {}
    for n, (step, places) in enumerate(recipe):
        results[n] = apply(step, [results[place] for place in places])
        uses.subtract(places)
        for place in set(places):
            if not uses[place]:
                del results[place]
    return results[len(recipe) - 1]


def packed(recipe: Recipe) -> list[tuple[Any, tuple[int, ...]]]:
    """The recipe without the carriers that earlier steps give, which a chain would repeat."""
    carriers: list[FinSet] = []
    steps: list[Any] = []

    def pack(p: Map, place: int) -> tuple[Any, ...]:
        return type(p), None if p.dom is carriers[place] else p.dom, p.cod, p._rule

    for step, places in recipe:
        if isinstance(step, Combination):
            legs = step.pullback.p, step.pullback.q
            steps.append([step.margin, *map(pack, legs, places)])
            carriers.append(step.pullback)
        elif isinstance(step, Map):
            steps.append([None, pack(step, places[0])])
            carriers.append(step.cod)
        else:
            steps.append(step)
            carriers.append(carriers[places[0]] if isinstance(step, Space) else step.vector.carrier)
    return [(step, places) for step, (_, places) in zip(steps, recipe, strict=True)]


def unpacked(step: Any, carriers: Sequence[FinSet]) -> Step:
    """A step of a packed recipe, given its operands' carriers."""
    if isinstance(step, Formulas | Space):
        return step
    margin, *legs = step
    maps: list[Map] = [
        kind._of(carrier if dom is None else dom, cod, rule)
        for (kind, dom, cod, rule), carrier in zip(legs, carriers, strict=False)
    ]
    return maps[0] if len(maps) == 1 else Combination(Pullback(*maps), margin)
