"""Hypothesis strategies for your own tests. They draw from the source that laws draw from.

They reach zeros, ragged fibers, shuffled labels and weights near 2^53 and 2^63, and they shrink.
A `scope` bounds the sizes of sets and fibers, and the number of metacategories.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from hypothesis import reject
from hypothesis.strategies import SearchStrategy, composite

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.laws.choices import Drawn
from fiberprod.laws.scope import DEFAULT, Scope
from fiberprod.laws.source import Source
from fiberprod.laws.supply import Skipped
from fiberprod.probability import Dist, Kernel
from fiberprod.sets import Action, FinSet, Surjection
from fiberprod.text import brief, require

T = TypeVar("T")


def drawn(build: Callable[[Source], T], scope: Scope = DEFAULT) -> SearchStrategy[T]:
    """Whatever `build` makes from a `Source`.

    >>> from hypothesis import find
    >>> find(drawn(lambda some: some.weight()), lambda t: t == 0)
    mpq(0,1)
    """
    require(scope, Scope, "`scope`")
    if not callable(build):
        raise InputTypeError(f"Give a function of `some`, not {brief(build)}.")

    @composite
    def values(draw: Any) -> T:
        try:
            return build(Source(Drawn(draw), scope, "consistent"))
        except Skipped:
            reject()

    return values()


def finsets(scope: Scope = DEFAULT) -> SearchStrategy[FinSet]:
    """Sets that are not empty."""
    return drawn(Source.finset, scope)


def surjections(onto: FinSet | None = None, scope: Scope = DEFAULT) -> SearchStrategy[Surjection]:
    """Surjections onto a given set, or onto any."""
    _check(onto)
    return drawn(lambda some: some.surjection(onto), scope)


def dists(on: FinSet | None = None, scope: Scope = DEFAULT) -> SearchStrategy[Dist]:
    """Distributions on a given set, or on any."""
    _check(on)
    return drawn(lambda some: some.dist(on or some.finset()), scope)


def kernels(
    dom: FinSet | None = None, cod: FinSet | None = None, scope: Scope = DEFAULT
) -> SearchStrategy[Kernel]:
    """Kernels between given sets, or between any."""
    _check(dom, cod)
    return drawn(lambda some: some.kernel(dom or some.finset(), cod or some.finset()), scope)


def consistent_pairs(
    scope: Scope = DEFAULT,
) -> SearchStrategy[tuple[Surjection, Surjection, Dist, Dist]]:
    """(p, q, f, g) with `f.aggregate(p) == g.aggregate(q)`.

    >>> from hypothesis import find
    >>> p, q, f, g = find(consistent_pairs(), lambda case: case[0].cod.size > 1)
    >>> f.aggregate(p) == g.aggregate(q)
    True
    """

    def build(some: Source) -> tuple[Surjection, Surjection, Dist, Dist]:
        p, q = some.cospan()
        f, g = some.operands(p, q)
        return p, q, f, g

    return drawn(build, scope)


def actions(on: FinSet | None = None, scope: Scope = DEFAULT) -> SearchStrategy[Action]:
    """Actions with up to three generators, on a given set or on any."""
    _check(on)

    def build(some: Source) -> Action:
        carrier = on or some.finset()
        return Action(some.permutation(carrier) for _ in range(some.element((1, 2, 3))))

    return drawn(build, scope)


def compatible_actions(
    scope: Scope = DEFAULT,
) -> SearchStrategy[tuple[Surjection, Surjection, Action, Action]]:
    """(p, q, a, b), where the actions on I and on J are compatible with (p, q) (Definition 31).

    >>> from hypothesis import find
    >>> p, q, a, b = find(compatible_actions(), lambda case: case[0].cod.size > 1)
    >>> a.is_compatible(b, fp.Pullback(p, q))
    True
    """

    def build(some: Source) -> tuple[Surjection, Surjection, Action, Action]:
        p, q = some.cospan()
        moves = [some.symmetry(p, q) for _ in range(some.element((1, 2, 3)))]
        return p, q, Action(a for a, _ in moves), Action(b for _, b in moves)

    return drawn(build, scope)


def _check(*sets: FinSet | None) -> None:
    for given in sets:
        if given is not None:
            require(given, FinSet, "A strategy's set")
            if not given:
                raise InputValueError("A strategy's set is empty; give it at least one label.")
