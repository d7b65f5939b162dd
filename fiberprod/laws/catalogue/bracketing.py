"""Three operands: the equalities of section 4.1, and what is left of them without consistency.

`associativity`, in the suite `markov`, is the second of the section's three equalities. Its first
and third differ only in the names of the operands, once the sixth expression is read as
(f ⋆₃ h) ⋆₂ g; `exchange` is both.
"""

from collections.abc import Iterator
from contextlib import suppress

from fiberprod.combinations import left_markov, markov, right_markov
from fiberprod.errors import ZeroMassError
from fiberprod.laws.scope import HALVES, Scope
from fiberprod.laws.sides import Sides
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Operation, law
from fiberprod.probability import Vector
from fiberprod.sets import Map, Pullback, associator

_DIRECTIONS = (left_markov, left_markov), (right_markov, right_markov), (left_markov, right_markov)


@law(about=markov, scope=HALVES)
def one_base(some: Source, star: Operation) -> Iterator[Sides]:
    """Over one M, (f ⋆ g) ⋆ h is both f ⋆ (g ⋆ h) and (f ⋆ h) ⋆ g."""
    p, q, r = some.cospan(legs=3)
    f, g, h = some.operands(p, q, r)
    ij, jk, ik = Pullback(p, q), Pullback(q, r), Pullback(p, r)
    joint = star(ij.base, r)(star(p, q)(f, g), h)
    yield joint.aggregate(associator(p, q, q, r)), star(p, jk.base)(f, star(q, r)(g, h))
    yield joint.aggregate(_exchanger(ij, ik)), star(ik.base, q)(star(p, r)(f, h), g)


@law(about=markov, scope=HALVES)
def exchange(some: Source, star: Operation) -> Sides:
    """If f and h each meet g over a base of its own, (g ⋆ f) ⋆ h is (g ⋆ h) ⋆ f."""
    p, q, r, s = some.zigzag()
    f, g, h = some.chain(p, q, r, s)
    ji, jk = Pullback(q, p), Pullback(r, s)
    return (
        star(ji.fst >> r, s)(star(q, p)(g, f), h).aggregate(_exchanger(ji, jk)),
        star(jk.fst >> q, p)(star(r, s)(g, h), f),
    )


@law(scope=Scope(cases=140), inputs="any")
def directed_associativity(some: Source) -> Iterator[Sides]:
    """(f X g) Y h is f X (g Y h) where defined, for left-left, right-right and left-right.

    If the first is defined then so is the second, unless X is right; and conversely, unless Y is
    left.
    """
    p, q, r, s = some.zigzag()
    f, g, h = some.chain(p, q, r, s)
    ij, jk, rebracket = Pullback(p, q), Pullback(r, s), associator(p, q, r, s)
    x, y = _DIRECTIONS[some.element(range(len(_DIRECTIONS)))]
    first: Vector | None = None
    second = None
    with suppress(ZeroMassError):
        first = y(ij.snd >> r, s)(x(p, q)(f, g), h)
    with suppress(ZeroMassError):
        second = x(p, jk.fst >> q)(f, y(r, s)(g, h))
    if first is not None and (second is not None or x is left_markov):
        yield first.aggregate(rebracket), second
    elif second is not None and y is right_markov:
        yield first, second


def _exchanger(ab: Pullback, ac: Pullback) -> Map:
    """((a, b), c) ↦ ((a, c), b)."""
    ab_c, ac_b = Pullback(ab.fst >> ac.p, ac.q), Pullback(ac.fst >> ab.p, ab.q)
    return ac_b.lift(ac.lift(ab_c.fst >> ab.fst, ab_c.snd), ab_c.fst >> ab.snd)
