"""Conditional independence of groups of variables.

A ⊥ B | C says that f_ABC · f_C = f_AC · f_BC. Nothing is divided, so cells without mass need no
care. The groups may overlap: A ⊥ A | C says that A is a function of C.
"""

from collections.abc import Sequence
from typing import TypeAlias

from toolz import unique

from fiberprod.errors import InputTypeError
from fiberprod.probability.vector import Vector
from fiberprod.text import brief

Names: TypeAlias = str | Sequence[str]


def margins(f: Vector, a: Names, b: Names, given: Names) -> tuple[Vector, Vector, Vector, Vector]:
    """The marginals on CAB, C, CA and CB, with their variables in that order."""
    a, b, given = _listed(a), _listed(b), _listed(given)
    joint = f.marginal(*unique([*given, *a, *b]))
    first, second = (joint.marginal(*unique([*given, *names])) for names in (a, b))
    return joint, first.marginal(*unique(given)), first, second


def sides(f: Vector, a: Names, b: Names, given: Names) -> tuple[Vector, Vector]:
    """Two vectors on one grid, which are equal just if A ⊥ B | C."""
    joint, base, first, second = margins(f, a, b, given)
    return joint * base, first * second


def _listed(names: Names) -> Sequence[str]:
    if isinstance(names, str):
        return [names]
    if not (isinstance(names, Sequence) and all(isinstance(name, str) for name in names)):
        raise InputTypeError(f"Expected a variable's name or a tuple of names, not {brief(names)}.")
    return names
