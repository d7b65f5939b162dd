"""Scalars beyond the rationals: rational functions, conditions on them, and algebraic numbers.

For code that decides questions about them, a function is a `constant` times `powers` of
`Polynomial`s, and a constraint is a `Comparison` or a `Junction` of constraints.
"""

from fiberprod.scalars.symbolic.algebraic import MAX_DEGREE, Algebraic
from fiberprod.scalars.symbolic.arithmetic import BranchError, reading, total
from fiberprod.scalars.symbolic.constraint import (
    ANY_SIGN,
    RELATIONS,
    SIGNS,
    Comparison,
    Constraint,
    Junction,
    checked,
    defined,
    equal,
    parts_of,
)
from fiberprod.scalars.symbolic.function import RationalFunction, as_function, parameters
from fiberprod.scalars.symbolic.names import by_name, coordinate, parameter_names, renaming
from fiberprod.scalars.symbolic.polynomial import (
    PRIME,
    Polynomial,
    expand,
    residue,
    ring_around,
    specimen,
    variable,
)
from fiberprod.scalars.symbolic.rings import Monomial, Ring
