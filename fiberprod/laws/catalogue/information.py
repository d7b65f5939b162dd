"""Shannon's identities and inequalities, in exact logarithms."""

from collections.abc import Iterator

from fiberprod.laws.catalogue.semigraphoid import some_joint
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.probability import Dist
from fiberprod.scalars.logarithms import Logarithm

# A logarithm is no rational function of the masses.
numeric = law(scope=Scope(denominator=3, cases=50), provable=False)


def _entropy(f: Dist, *names: str) -> Logarithm:
    return f.marginal(*names).entropy(exact=True)


@numeric
def chain_rule(some: Source) -> Sides:
    """H(x, y) is H(x) plus the mean entropy of y given x."""
    f = some_joint(some, "xy")
    rows, margin = f.conditional("x"), f.marginal("x")
    remaining = sum(mass * _entropy(rows(x), "y") for x, mass in margin.nonzero())
    return _entropy(f, "x", "y"), _entropy(f, "x") + remaining


@numeric
def subadditivity(some: Source) -> Iterator[Sides]:
    """H(x, y) ≤ H(x) + H(y), with equality just if x and y are independent."""
    f = some_joint(some, "xy")
    together, apart = _entropy(f, "x", "y"), _entropy(f, "x") + _entropy(f, "y")
    yield at_most(together, apart)
    yield together == apart, f.is_independent("x", "y")


@numeric
def strong_subadditivity(some: Source) -> Iterator[Sides]:
    """I(x; y | z) ≥ 0, with equality just if x and y are independent given z."""
    f = some_joint(some, "xyz")
    shared = f.mutual_information("x", "y", given="z", exact=True)
    yield at_most(0, shared)
    yield shared == 0, f.is_independent("x", "y", given="z")


@numeric
def data_processing(some: Source) -> Sides:
    """No kernel increases the divergence of two distributions."""
    on = some.finset()
    f, g, k = some.dist(on), some.dist(on), some.kernel(on, some.finset())
    return at_most((f >> k).kl_divergence(g >> k, exact=True), f.kl_divergence(g, exact=True))
