"""Mixtures, as chains of combinations and aggregates (Proposition 16 and Remark 17).

Let w be the model of the weights, on the components' positions k. For each component f, the
product f × w is aggregated so that it tells f's outcome in f's own block only. All of these have
the margin w. Their Markov combination has the cells w_k f_k(x), and summing over k mixes them.
"""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from fiberprod.combinations.combination import markov
from fiberprod.errors import InputTypeError, TooLargeError
from fiberprod.models.consistency import common_space
from fiberprod.models.model import Model, as_model, built
from fiberprod.probability.dist import Dist
from fiberprod.scalars.symbolic import RationalFunction
from fiberprod.sets.finset import FinSet, recoding
from fiberprod.sets.maps import Surjection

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
    weights = _weights(weight, positions)
    common_space([weights, *components])

    # A label is (k,) until component k has been drawn, and then (k, x).
    joint = _summed(weights, lambda k: (k,))
    for n, component in enumerate(components):
        part = _summed(component @ weights, lambda xk, n=n: xk[::-1] if xk[1] == n else xk[1:])
        legs = (
            Surjection.from_function(x.carrier, itemgetter(0), positions) for x in (joint, part)
        )
        joint = _summed(built(markov(*legs), [joint, part]), lambda ab: ab[0] + ab[1][1:])
    return _summed(joint, itemgetter(1), carrier)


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


def _summed(model: Model, label: Any, onto: FinSet | None = None) -> Model:
    return model.aggregate(Surjection.from_function(model.carrier, label, onto))
