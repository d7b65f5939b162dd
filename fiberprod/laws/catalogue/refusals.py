"""When a combination must refuse its operands, and when it must not.

`division_loses_nothing`, in the suite `algebra`, says the same of rule Z.
"""

from collections.abc import Callable

from fiberprod.combinations import left_markov, markov, right_markov, structured_markov
from fiberprod.errors import FiberprodError, InconsistentError, ZeroMassError
from fiberprod.laws.scope import Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Dist, Vector
from fiberprod.sets import Map

_FEW = Scope(denominator=2, cases=30)


@law(about=markov, scope=_FEW)
def inconsistency_is_refused(some: Source, star: Operation) -> Sides:
    """f ⋆ g is refused just if the two margins differ."""
    p, q = some.cospan()
    (m, f), (n, g) = _operand(some, p), _operand(some, q)
    return _raises(InconsistentError, lambda: star(p, q)(f, g)), m != n


@law(about=left_markov, scope=_FEW)
def left_strands_nothing(some: Source, left: Operation) -> Sides:
    """The left combination is refused just if g has mass on a block where f has none."""
    p, q = some.cospan()
    (m, f), (n, g) = _operand(some, p), _operand(some, q)
    return _raises(ZeroMassError, lambda: left(p, q)(f, g)), not covers(m, n)


@law(about=right_markov, scope=_FEW)
def right_strands_nothing(some: Source, right: Operation) -> Sides:
    """The right combination is refused just if f has mass on a block where g has none."""
    p, q = some.cospan()
    (m, f), (n, g) = _operand(some, p), _operand(some, q)
    return _raises(ZeroMassError, lambda: right(p, q)(f, g)), not covers(n, m)


@law(about=structured_markov, scope=_FEW)
def structured_strands_nothing(some: Source, structured: Operation) -> Sides:
    """f ⊗_h g is refused just if h has mass on a block where f or g has none."""
    p, q = some.cospan()
    (m, f), (n, g), h = _operand(some, p), _operand(some, q), some.dist(p.cod)
    is_defined = covers(m, h) and covers(n, h)
    return _raises(ZeroMassError, lambda: structured(p, q, h)(f, g)), not is_defined


def covers(margin: Vector, weight: Vector) -> bool:
    """Whether the margin has mass wherever the weight has."""
    return weight.where(margin.support) == weight


def _operand(some: Source, p: Map) -> tuple[Dist, Dist]:
    """Any margin, and a distribution that has it."""
    margin = some.dist(p.cod)
    return margin, some.refinement(margin, p)


def _raises(error: type[FiberprodError], attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except error:
        return True
    return False
