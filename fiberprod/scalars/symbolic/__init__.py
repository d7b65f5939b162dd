"""Scalars beyond the rationals: rational functions, conditions on them, and algebraic numbers."""

from fiberprod.scalars.symbolic.algebraic import Algebraic
from fiberprod.scalars.symbolic.constraint import Constraint, equal
from fiberprod.scalars.symbolic.function import BranchError, RationalFunction, parameters

__all__ = ["Algebraic", "BranchError", "Constraint", "RationalFunction", "equal", "parameters"]
