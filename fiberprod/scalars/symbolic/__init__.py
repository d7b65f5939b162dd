"""Scalars beyond the rationals: rational functions, conditions on them, and algebraic numbers."""

from fiberprod.scalars.symbolic.algebraic import Algebraic
from fiberprod.scalars.symbolic.arithmetic import BranchError
from fiberprod.scalars.symbolic.constraint import Constraint, equal
from fiberprod.scalars.symbolic.function import RationalFunction, parameters

__all__ = ["Algebraic", "BranchError", "Constraint", "RationalFunction", "equal", "parameters"]
