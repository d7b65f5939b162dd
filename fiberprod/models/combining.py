"""The Markov combination of parametric models (Definition 7.2, Algorithm 39).

The formula is that of vectors. What is added here is that margins are read on a space: they may
agree, or vanish, at some of its points or at all of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fiberprod.combinations.combination import Combination, operand
from fiberprod.engine.rule import Rule
from fiberprod.engine.tree import side_by_side
from fiberprod.errors import TooLargeError
from fiberprod.models.reciprocals import Divisors, symbol, vanishes
from fiberprod.models.space import Space
from fiberprod.models.space.shortcuts import shortened, unsettled
from fiberprod.probability.formula import Margin, block_weights, meet
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars, array
from fiberprod.scalars.integers import Array
from fiberprod.scalars.symbolic import Constraint, RationalFunction

MAX_GUARD_TERMS = 5_000


class Formulas(NamedTuple):
    """Entries that are right at every point of a space, in the symbols of `divisors`."""

    vector: Vector
    divisors: Divisors
    space: Space


class _Read(Margin):
    """A margin as read on a space, which leaves out the points at which weight is stranded."""

    def has_weight(self) -> Array:
        return np.zeros(self.size, bool)


class Meeting:
    """Two operands, and perhaps a margin, with their masses on each metacategory."""

    def __init__(self, combination: Combination, parts: Sequence[Formulas]) -> None:
        self.square, self.keep, self.parts = combination.pullback, combination.margin, parts
        p, q = self.square.p, self.square.q
        roles = "The first operand", "The second operand", "The margin"
        rules = p._rule, self.square._q_rule, Rule(range(p.cod._width))
        vectors = [part.vector for part in parts]
        self.margins, _ = meet(*map(operand, vectors, (p.dom, q.dom, p.cod), rules, roles))
        self._masses: dict[int, list[RationalFunction]] = {}
        self.divisors = dict(parts[0].divisors)
        for part in parts[1:]:
            self.divisors.update(part.divisors)

    def masses(self, side: int) -> list[RationalFunction]:
        """One part's margin. It can be very long, so it is summed only if it is needed."""
        if side not in self._masses:
            sums = list(map(RationalFunction.of, self.margins[side].masses))
            self._masses[side] = shortened(self.parts[side].space, sums)
        return self._masses[side]

    @property
    def _roles(self) -> tuple[int, tuple[int, ...]]:
        """Which part weights the blocks, and which parts are divided by their margins."""
        if len(self.parts) == 3:
            return 2, (0, 1)
        return (0, (1,)) if self.keep == "first" else (1, (0,))

    def rule_z(self) -> list[Constraint]:
        """For each block whose divisor may be zero, that it is not or the block has no weight."""
        weight, divided = self._roles
        guards = []
        for side in divided:
            needs = [~vanishes(m) for m in self.masses(side)]
            doubtful = set(unsettled(self.parts[side].space, needs))
            for k, (m, need) in enumerate(zip(self.masses(side), needs, strict=True)):
                if need in doubtful and (h := self.masses(weight)[k]) != m:
                    _check_length(h, m)
                    guards.append(vanishes(h) | need)
        return guards

    def _cancelling(self, side: int) -> list[bool]:
        """The blocks whose entries all have the margin as a factor, so that 0/0 is no risk."""
        masses, margin = self.masses(side), self.margins[side]
        nodes = margin.operand.tree.nodes
        risks = [[(p, e) for p, e in m._powers.items() if e > 0] for m in masses]
        if len(nodes) > 1:
            return [not risk for risk in risks]
        cancels = [True] * len(masses)
        for k, entry in zip(margin.site.keys.tolist(), nodes[0].weights, strict=True):
            if risks[k] and entry:
                cancels[k] &= all(entry._powers.get(p, 0) >= e for p, e in risks[k])
        return cancels

    def _divisor(self, *sides: int) -> list[RationalFunction]:
        """For each block a margin that cancels, from one of sides that agree, or else 1/m⁺."""
        chosen = []
        for k, cancels in enumerate(zip(*map(self._cancelling, sides), strict=True)):
            m = self.masses(sides[cancels.index(True) if any(cancels) else 0])[k]
            if not any(cancels):
                plus = symbol(m)
                self.divisors[plus.parameters[0]], m = m, 1 / plus
            chosen.append(m)
        return chosen

    def combined(self, space: Space) -> Formulas:
        """The combination on a space where the margins agree, or where rule Z succeeds."""
        weight, divided = self._roles
        if agree := len(self.parts) == 2 and self.keep is None:
            read = dict.fromkeys((0, 1), self._divisor(1, 0))
        else:
            read = {side: self._divisor(side) for side in divided}
        if weight == 2:
            read[weight] = self.masses(weight)
        f, g, *h = (
            _Read(x.owner, x.operand, x.site, x.size, _array(read[n]) if n in read else None)
            for n, x in enumerate(self.margins)
        )
        scale = block_weights(f, g, h[0] if h else self.keep, np.ndarray.tolist)  # type: ignore[arg-type]
        quiet = agree or self.keep == "first", agree or self.keep == "second"
        tree = side_by_side(f.operand.tree, f.site, g.operand.tree, g.site, scale, quiet)
        return Formulas(Vector._of(self.square, tree), self.divisors, space)


def _array(functions: list[RationalFunction]) -> Scalars:
    """Constants as rationals, so that a model without parameters stays as quick as a `Dist`."""
    return array([f if f._powers else f.constant for f in functions])


def _check_length(*masses: RationalFunction) -> None:
    if any(len(p.terms) > MAX_GUARD_TERMS for m in masses for p in m._powers):
        raise TooLargeError(
            f"Saying where rule Z succeeds takes a margin of more than {MAX_GUARD_TERMS:,} terms; "
            "restrict the operands to positive margins, or evaluate them before combining."
        )
