"""Mixtures Σ w_k f_k.

Proposition 16 and Remark 17 show that chains of combinations and aggregates give them. The law
`mixture_by_combining` checks that, and a mixture itself is the plain sum.
"""

from collections.abc import Sequence
from typing import Any

from fiberprod.errors import InputTypeError, TooLargeError
from fiberprod.models.model import Model, as_model, checked
from fiberprod.models.recipes import Mixing
from fiberprod.probability import Dist
from fiberprod.scalars.symbolic import RationalFunction
from fiberprod.sets import FinSet, recoding

MAX_COMPONENTS = 200


def mixture(f: Model | Dist, g: Model | Dist, *more: Model | Dist, weight: Any) -> Model:
    """w f + (1 − w) g for a `weight` w, or Σ w_k f_k for a list of weights or a model on 0, 1, ….

    >>> a, w = fp.parameters("a w")
    >>> mixture(fp.Model({0: a, 1: 1 - a}), fp.Dist({0: 0, 1: 1}), weight=w)[0]
    a*w
    """
    components = [as_model(x, "Each component of a mixture") for x in (f, g, *more)]
    if len(components) > MAX_COMPONENTS:
        raise TooLargeError(f"A mixture has at most {MAX_COMPONENTS} components; mix mixtures.")
    carrier, positions = components[0].carrier, FinSet(range(len(components)))
    for component in components:
        recoding(carrier, component.carrier, "The carriers of the components")
    return checked(Mixing(), [_weights(weight, positions), *components])


def _weights(weight: Any, positions: FinSet) -> Model:
    if isinstance(weight, Model | Dist):
        recoding(weight.carrier, positions, "The weights' carrier and the components' positions")
        return as_model(weight, "The weights")
    if isinstance(weight, Sequence) and not isinstance(weight, str):
        return Model(weight, on=positions)
    if positions.size > 2:
        raise InputTypeError(f"{positions.size} components need a list of as many weights.")
    w = RationalFunction.of(weight)
    return Model([w, 1 - w], on=positions)
