"""Two axioms that kernels obey, though not every Markov category does (Fritz, arXiv:1908.07021).

Both fail once masses may be negative.
"""

from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import law
from fiberprod.probability import Dist, Kernel

_FEW = Scope(fiber=2, denominator=2, cases=30)


@law(scope=_FEW)
def positivity(some: Source) -> Sides:
    """If f >> g is deterministic, then its result is independent of the value in between."""
    f = some.kernel(some.finset(), some.finset())
    g = some.kernel(f.cod, some.finset())
    some.assume((f >> g).is_deterministic)
    return f >> _keeping_input(g), Kernel.copy(f.dom) >> ((f >> g) @ f)


@law(scope=_FEW)
def causality(some: Source) -> Sides:
    """Kernels that agree almost surely after f >> g still do when the result of f is kept."""
    f = some.kernel(some.finset(), some.finset())
    g, results = some.kernel(f.cod, some.finset()), some.finset()
    h, k = some.kernel(g.cod, results), some.kernel(g.cod, results)
    some.assume(h.equals(k, almost_surely=Dist.uniform(f.dom).bind(f >> g)))
    return f >> _keeping_input(g >> _keeping_input(h)), f >> _keeping_input(g >> _keeping_input(k))


def _keeping_input(k: Kernel) -> Kernel:
    """x ↦ (k(x), x)."""
    return Kernel.copy(k.dom) >> (k @ Kernel.identity(k.dom))
