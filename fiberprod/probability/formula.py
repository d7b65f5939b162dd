"""The Markov combination (Definitions 6 and 7.1, section 2.4), in the algebra of vectors.

For p: I → M and q: J → M, the cell (i, j) over k is f_i · g_j · w_k, where

    w = 1 / m            if f_M = g_M = m     the Markov combination
    w = 1 / f_M          keeps g's margin     the left combination
    w = 1 / g_M          keeps f's margin     the right combination
    w = h / (f_M · g_M)  has the margin h     the structured combination

Under rule Z a block of weight zero is zero, and weight on a block that divides by zero is an error.
"""

from collections.abc import Callable
from typing import Literal

from fiberprod.abstract import primitive
from fiberprod.errors import InconsistentError, ZeroMassError
from fiberprod.probability.vector import (
    Vector,
    has_zeros,
    indicator,
    is_nonnegative,
    reciprocal,
    stranded,
)
from fiberprod.scalars.field import Scalar
from fiberprod.sets import Grid, Label, Map, Pullback
from fiberprod.text import brief, count, decimal, is_long, listing, number

Keep = Literal["first", "second"]
Differences = dict[Label, tuple[Scalar, Scalar]]


class Margin:
    """An operand's aggregate on M. `find` gives the operand and its map, if they are needed."""

    __slots__ = ("_masses", "find", "owner")

    def __init__(self, owner: str, find: Callable[[], tuple[Vector, Map]]) -> None:
        self.owner, self.find = owner, find
        self._masses: Vector | None = None

    @staticmethod
    def of(owner: str, operand: Vector, leg: Map) -> "Margin":
        return Margin(owner, lambda: (operand, leg))

    @staticmethod
    def given(masses: Vector) -> "Margin":
        """The margin h of a structured combination."""
        return Margin.of("margin", masses, Map.identity(masses.carrier))

    @property
    def masses(self) -> Vector:
        if self._masses is None:
            operand, leg = self.find()
            self._masses = operand.aggregate(leg)
        return self._masses

    @property
    def weight(self) -> Vector:
        """Zero on just the blocks without a nonzero entry. Signed entries can add up to zero."""
        operand, leg = self.find()
        return self.masses if is_nonnegative(operand) else indicator(operand).aggregate(leg)


def combine(square: Pullback, f: Vector, g: Vector, w: Vector) -> Vector:
    """The vector f_i · g_j · w_k on the pullback."""
    return f.pull(square.fst) * g.pull(square.snd) * w.pull(square.base)


def block_weights(f: Margin, g: Margin, margin: Margin | Keep | None) -> Vector:
    """The factor w."""
    if isinstance(margin, Margin):
        return margin.masses * divisor(f, margin) * divisor(g, margin)
    if margin == "second":
        return divisor(f, g)
    if margin == "first":
        return divisor(g, f)
    if f.masses != g.masses:
        raise _inconsistency(f, f.masses, g)
    return divisor(g, f, g)


def divisor(margin: Margin, *weights: Margin) -> Vector:
    """1 / margin under rule Z: it is zero on an empty block, which must then carry no weight."""
    for other in weights if has_zeros(margin.masses) else ():
        if stranded(other.weight, margin.masses):
            raise _stranding(other, other.weight, margin)
    return reciprocal(margin.masses)


def differences(f: Vector, g: Vector) -> Differences:
    """Both entries, at each label where two vectors differ."""
    return {k: (f[k], g[k]) for k, _ in (f - g).nonzero()}


def gaps(differing: Differences, show: Callable[[Scalar], str] = number, most: int = 5) -> str:
    """The first few differences between two margins, for a message."""

    def gap(label: Label, a: Scalar, b: Scalar) -> str:
        text = f"{brief(label)} has {show(a)} against {show(b)}"
        look_alike = (is_long(a) or is_long(b)) and decimal(a) == decimal(b)
        return f"{text}, which is off by {show(b - a)}" if look_alike else text

    return listing((gap(label, a, b) for label, (a, b) in differing.items()), most)


# The messages list labels, which abstract values lack. So each takes a vector, to dispatch on.


@primitive
def _stranding(owner: Margin, weight: Vector, margin: Margin) -> ZeroMassError:
    lost = (k for k, _ in weight.nonzero() if not margin.masses[k])
    blocks = "metacategories with others"
    if isinstance(base := weight.carrier, Grid):
        blocks = f"cells of {brief(base.variables)} with others by `recode`"
    return ZeroMassError(
        f"The {owner.owner} puts weight where the {margin.owner} adds up to zero: "
        f"{listing(f'{number(owner.masses[k])} on {brief(k)}' for k in lost)}. Merge such "
        f"{blocks}, or keep a margin that is zero on them."
    )


@primitive
def _inconsistency(f: Margin, masses: Vector, g: Margin) -> InconsistentError:
    differing = differences(masses, g.masses)
    choices = [
        f'{name} (margin="{side}") keeps the {side} margin'
        for name, side, kept, other in [
            ("right_markov", "first", f, g),
            ("left_markov", "second", g, f),
        ]
        if not stranded(kept.weight, other.masses)
    ]
    choices.append("structured_markov (margin=h) takes a margin on the blocks that both occupy")
    if (totals := (f.masses.total, g.masses.total))[0] != totals[1]:
        choices.append(f"or normalize first, as the totals are {' and '.join(map(number, totals))}")
    return InconsistentError(
        f"The margins differ on {count(len(differing))} of the metacategories: {gaps(differing)}. "
        f"Choose a margin: {'; '.join(choices)}.",
        differing,
    )
