"""The steps that build a model, and what each does to formulas and to distributions.

A recipe is a flat list of steps, so that no chain is too long to follow.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from operator import add
from typing import Any, Literal, TypeAlias, TypeVar

import attrs

from fiberprod.combinations import Combination, glue
from fiberprod.models.combining import combined, common_space, glued_formulas
from fiberprod.models.formulas import Formulas, substituted
from fiberprod.models.space import Point, Space
from fiberprod.probability import Dist, Keep, Kernel, Vector, parts
from fiberprod.scalars.folds import in_pairs
from fiberprod.scalars.symbolic import total
from fiberprod.sets import FinSet, Map, Pullback


@attrs.frozen
class Gluing:
    """One call of `glue`. A "given" margin is the last operand."""

    margin: Keep | Literal["given"] | None = attrs.field(
        validator=attrs.validators.in_([None, "first", "second", "given"])
    )


@attrs.frozen
class Mixing:
    """Σ w_k f_k. The first operand is w, on 0, 1, …, and the others are the f_k."""


T = TypeVar("T")
Step: TypeAlias = Formulas | Map | Kernel | Space | Combination | Gluing | Mixing
"""A `Map` aggregates, a plain `Kernel` is bound and a `Space` restricts. A combination's third
operand is its margin."""
Recipe: TypeAlias = list[tuple[Step, tuple[int, ...]]]
"""Steps, each with the positions of the earlier ones that give its operands."""


@attrs.frozen(eq=False, repr=False)
class History:
    """How a model was built. It keeps no earlier model alive, so a fold needs linear memory."""

    step: Step
    operands: "tuple[History, ...]" = ()
    carriers: tuple[FinSet, ...] = ()  # Those of the operands, if the step has maps from them.

    def listed(self) -> "list[tuple[History, tuple[int, ...]]]":
        """Its parts, each once and after its operands, with the places of those."""
        listed: list[tuple[History, tuple[int, ...]]] = []
        places: dict[History, int] = {}
        todo = [self]
        while todo:
            if missing := [x for x in todo[-1].operands if x not in places]:
                todo += missing[::-1]
            elif (part := todo.pop()) not in places:
                places[part] = len(listed)
                listed.append((part, tuple([places[x] for x in part.operands])))
        return listed


def derived(step: Step, operands: Sequence[Formulas], *, check: bool = False) -> Formulas:
    """The formulas that a step gives. Without `check`, the step is known to be valid."""
    match step:
        case Formulas():
            return step
        case Map():
            return operands[0].aggregate(step)
        case Kernel():
            return operands[0].bind(step)
        case Space():
            return attrs.evolve(operands[0], space=operands[0].space & step)
        case Combination():
            return combined(step, operands, check=check)
        case Gluing():
            return glued_formulas(operands, step.margin, check=check)
    space = common_space((x.space for x in operands), check=check)
    divisors = {name: m for x in operands for name, m in x.divisors.items()}
    mixed = _mixed(*(x.vector for x in operands))
    return Formulas(mixed, divisors, space).aggregate(Map.identity(mixed.carrier))  # Shortens it.


def evaluated(recipe: Recipe, point: Point) -> Dist:
    """The distribution at a point. Operands come first, so that rule Z is applied to numbers."""

    def apply(step: Step, operands: list[Dist]) -> Dist:
        match step:
            case Formulas():
                return step.at(point)
            case Map():
                return operands[0].aggregate(step)
            case Kernel():
                return operands[0].bind(step)
            case Space():
                return operands[0]
            case Combination():
                f, g, *h = operands
                return (Combination(step.pullback, *h) if h else step)(f, g)
            case Gluing(margin="given"):
                return glue(*operands[:2], margin=operands[2])
            case Gluing():
                return glue(*operands, margin=step.margin)  # type: ignore[arg-type]
        return parts.cast(Dist, _mixed(*operands))

    return follow(recipe, apply)


def _mixed(weights: Vector, *components: Vector) -> Vector:
    if all(map(parts.is_rational, (weights, *components))):
        terms: list[Vector] = [f * weights[k] for k, f in enumerate(components)]
        return in_pairs(add, terms, terms[0])
    cells = defaultdict(list)  # One sum for each cell, since every partial sum would be factored.
    for k, weight in weights.nonzero():
        for label, mass in components[k].nonzero():
            cells[label].append(mass * weight)
    return Vector({x: total(masses) for x, masses in cells.items()}, components[0].carrier)


def reparametrized(recipe: Recipe, values: Mapping[str, Any]) -> Recipe:
    """The recipe with some parameters replaced."""

    def change(step: Step) -> Step:
        if isinstance(step, Formulas):
            return step.substitute(values)
        return substituted(step, values) if isinstance(step, Space) else step

    return [(change(step), places) for step, places in recipe]


def follow(recipe: Sequence[tuple[Any, tuple[int, ...]]], apply: Callable[[Any, list[T]], T]) -> T:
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


def packed(step: Step, carriers: Sequence[FinSet]) -> Any:
    """A step without its operands' carriers, which the pickle of a chain would repeat."""

    def pack(p: Map, carrier: FinSet) -> Any:
        build, (dom, *rest) = p.__reduce__()  # type: ignore[misc]
        return build, None if dom is carrier else dom, rest  # type: ignore[has-type]

    if isinstance(step, Combination):
        return [step.margin, *map(pack, (step.pullback.p, step.pullback.q), carriers)]
    if isinstance(step, Map):
        return [None, pack(step, carriers[0])]
    return step


def unpacked(step: Any, carriers: Sequence[FinSet]) -> Step:
    """The inverse of `packed`."""
    if not isinstance(step, list):
        return step  # type: ignore[no-any-return]
    margin, *legs = step
    maps: list[Map] = [
        build(carrier if dom is None else dom, *rest)
        for (build, dom, rest), carrier in zip(legs, carriers, strict=False)
    ]
    return maps[0] if len(maps) == 1 else Combination(Pullback(*maps), margin)
