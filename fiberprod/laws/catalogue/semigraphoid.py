"""Conditional independence is a semigraphoid, whatever zeros the distribution has.

X ⊥ Y | W says that X and Y are independent given W. A fifth axiom, intersection, needs positive
masses, so it is among the `NON_LAWS`.
"""

from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.probability import Dist
from fiberprod.sets import Grid

_FEW = Scope(fiber=2, denominator=2, cases=30)


def some_joint(some: Source, variables: str) -> Dist:
    return some.dist(Grid({name: some.finset() for name in variables}))


@law(scope=_FEW)
def symmetry(some: Source) -> Sides:
    """If X ⊥ Y | Z, then Y ⊥ X | Z."""
    joint = some_joint(some, "xyz")
    some.assume(joint.is_independent("x", "y", given="z"))
    return joint.is_independent("y", "x", given="z"), True


@law(scope=_FEW)
def decomposition(some: Source) -> Sides:
    """If X ⊥ (Y, Z) | W, then X ⊥ Y | W."""
    joint = some_joint(some, "xyzw")
    some.assume(joint.is_independent("x", ("y", "z"), given="w"))
    return joint.is_independent("x", "y", given="w"), True


@law(scope=_FEW)
def weak_union(some: Source) -> Sides:
    """If X ⊥ (Y, Z) | W, then X ⊥ Y | (Z, W)."""
    joint = some_joint(some, "xyzw")
    some.assume(joint.is_independent("x", ("y", "z"), given="w"))
    return joint.is_independent("x", "y", given=("z", "w")), True


@law(scope=_FEW)
def contraction(some: Source) -> Sides:
    """If X ⊥ Y | (Z, W) and X ⊥ Z | W, then X ⊥ (Y, Z) | W."""
    joint = some_joint(some, "xyzw")
    some.assume(joint.is_independent("x", "y", given=("z", "w")))
    some.assume(joint.is_independent("x", "z", given="w"))
    return joint.is_independent("x", ("y", "z"), given="w"), True


@law(scope=Scope(fiber=2, denominator=2, cases=100))
def intersection(some: Source) -> Sides:
    """If X ⊥ Y | Z and X ⊥ Z | Y, then X ⊥ (Y, Z). Three copies of one coin refute this."""
    joint = some_joint(some, "xyz")
    some.assume(joint.is_independent("x", "y", given="z"))
    some.assume(joint.is_independent("x", "z", given="y"))
    return joint.is_independent("x", ("y", "z")), True


NON_LAWS = (intersection,)
