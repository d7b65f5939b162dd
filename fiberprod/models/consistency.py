"""Whether models can be combined, and if not, a point that shows why (Definition 7.2)."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_
from typing import Any

from fiberprod.combinations.combination import Combination
from fiberprod.errors import InconsistentError, ZeroMassError
from fiberprod.models.combining import Meeting
from fiberprod.models.entries import nonempty, spelled
from fiberprod.models.model import Model, applied, joined
from fiberprod.models.reciprocals import agree, parting
from fiberprod.models.space import Space
from fiberprod.probability.dist import Dist
from fiberprod.text import brief, listing, number


def common_space(models: Sequence[Model]) -> Space:
    """The points at which all of the models are valid."""
    space = reduce(and_, (model.space for model in models))
    return nonempty(space, "The operands are never valid at the same point")


def combine(combination: Combination, operands: Sequence[Model]) -> Model:
    """The combination of models that share their parameters, after checking that it has points."""
    common = common_space(operands)
    meeting = Meeting(combination, [x._exact for x in operands])
    if combination.margin is None and len(operands) == 2:
        for f, g in zip(meeting.masses(0), meeting.masses(1), strict=True):
            if f != g and (at := parting(f, g, meeting.divisors, common)) is not None:
                raise _inconsistency(
                    "The models are not meta-consistent; {}. Use lower_markov for the points "
                    "where the margins agree, or left_markov or right_markov to keep one.",
                    _margins(combination, operands, at),
                    at,
                )
    model = joined(combination, operands, meeting, common)
    if model.space is not common and model.space.is_empty:
        point = common.witness() or {}
        try:
            applied(combination, *(_at(x, point) for x in operands))
        except ZeroMassError as error:
            example = f" At {spelled(point)}:" * bool(point)
            raise ZeroMassError(f"Rule Z fails on the whole space.{example} {error}") from None
    return model


def agreement(combination: Combination, operands: Sequence[Model]) -> Space:
    """The equations that make two models consistent, after checking that some point meets them."""
    common = common_space(operands)
    meeting = Meeting(combination, [x._exact for x in operands])
    # Both margins sum to 1, so the last equation follows from the others.
    pairs = list(zip(meeting.masses(0), meeting.masses(1), strict=True))[:-1]
    equations = Space(agree(f, g, meeting.divisors) for f, g in pairs)
    if (common & equations).is_empty:
        at = common.witness() or {}
        raise _inconsistency(
            "The models are consistent at no point; for one, {}. Use upper_markov, which keeps "
            "either margin.",
            _margins(combination, operands, at),
            at,
        )
    return equations


def _at(model: Model, point: Mapping[str, Any]) -> Dist:
    return model.at({name: point[name] for name in model.space.parameters})


def _margins(star: Combination, operands: Sequence[Model], point: Mapping[str, Any]) -> list[Dist]:
    legs = star.pullback.p, star.pullback.q
    return [_at(x, point).aggregate(leg) for x, leg in zip(operands, legs, strict=True)]


def _inconsistency(message: str, margins: list[Dist], point: dict[str, Any]) -> InconsistentError:
    f, g = margins
    differences = {x: (a, g[x]) for x, a in f.items() if a != g[x]}
    gaps = (f"{brief(x)} has {number(a)} against {number(b)}" for x, (a, b) in differences.items())
    example = f"at {spelled(point)}: " * bool(point) + listing(gaps)
    return InconsistentError(message.format(example), differences)
