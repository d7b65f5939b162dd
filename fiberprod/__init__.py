"""Exact Markov combinations of discrete distributions and statistical models.

Beside the names here are `fiberprod.laws`, `fiberprod.models`, `fiberprod.decomposable`,
`fiberprod.staged`, `fiberprod.copulas`, `fiberprod.fusion` and `fiberprod.interop.plots`.

>>> p, q = fp.Surjection({"a": 1, "b": 2, "c": 2}), fp.Surjection({"x": 1, "y": 2})
>>> f, g = fp.Dist({"a": "3/4", "b": "1/8", "c": "1/8"}), fp.Dist({"x": "3/4", "y": "1/4"})
>>> star = fp.markov(p, q)
>>> star(f, g).aggregate(star.pullback.fst) == f
True
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fiberprod.combinations.arrows import Arrow, aggregate
from fiberprod.combinations.combination import (
    Combination,
    left_markov,
    markov,
    right_markov,
    structured_markov,
)
from fiberprod.combinations.glue import glue
from fiberprod.combinations.wide import wide_markov
from fiberprod.errors import (
    CarrierError,
    FiberprodError,
    InconsistentError,
    InputTypeError,
    InputValueError,
    TooLargeError,
    UndecidedError,
    UnknownLabelError,
    ZeroMassError,
)
from fiberprod.probability.dist import Dist
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.sample import Sample
from fiberprod.probability.vector import Vector
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid
from fiberprod.sets.isomorphisms import associator, braiding, unitor
from fiberprod.sets.maps import Bijection, Map, Surjection
from fiberprod.sets.pullback import Pullback

# These need heavy libraries, so they are imported on first use.
_LAZY = {
    "scalars.symbolic": ["Algebraic", "Constraint", "RationalFunction", "equal", "parameters"],
    "models.space": ["Space", "simplex", "time_limit"],
    "models.model": ["Model"],
    "models.variants": ["lower_markov", "super_markov", "upper_markov"],
    "sets.actions": ["Action"],
    "tables.tally": ["tally"],
    "combinations.bounds": ["frechet_bounds"],
    "interop.saving": ["load", "save"],
}

if TYPE_CHECKING:
    from fiberprod.combinations.bounds import frechet_bounds
    from fiberprod.interop.saving import load, save
    from fiberprod.models.model import Model
    from fiberprod.models.space import Space, simplex, time_limit
    from fiberprod.models.variants import lower_markov, super_markov, upper_markov
    from fiberprod.scalars.symbolic import (
        Algebraic,
        Constraint,
        RationalFunction,
        equal,
        parameters,
    )
    from fiberprod.sets.actions import Action
    from fiberprod.tables.tally import tally
else:

    def __getattr__(name):
        if name in ("copulas", "decomposable", "fusion", "laws", "models", "staged"):
            return import_module(f"fiberprod.{name}")
        for module, names in _LAZY.items():
            if name in names:
                globals()[name] = value = getattr(import_module(f"fiberprod.{module}"), name)
                return value
        raise AttributeError(f"module 'fiberprod' has no attribute {name!r}")


__all__ = [
    "Action",
    "Algebraic",
    "Arrow",
    "Bijection",
    "CarrierError",
    "Combination",
    "Constraint",
    "Dist",
    "FiberprodError",
    "FinSet",
    "Grid",
    "InconsistentError",
    "InputTypeError",
    "InputValueError",
    "Kernel",
    "Map",
    "Model",
    "Pullback",
    "RationalFunction",
    "Sample",
    "Space",
    "Surjection",
    "TooLargeError",
    "UndecidedError",
    "UnknownLabelError",
    "Vector",
    "ZeroMassError",
    "aggregate",
    "associator",
    "braiding",
    "equal",
    "frechet_bounds",
    "glue",
    "left_markov",
    "load",
    "lower_markov",
    "markov",
    "parameters",
    "right_markov",
    "save",
    "simplex",
    "structured_markov",
    "super_markov",
    "tally",
    "time_limit",
    "unitor",
    "upper_markov",
    "wide_markov",
]


def __dir__() -> list[str]:
    return __all__
