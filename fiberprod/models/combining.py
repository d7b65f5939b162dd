"""The Markov combination of parametric models (Definition 7.2, Algorithm 39).

The formula is that of vectors. What is added here is that margins are read on a space: they may
agree, or vanish, at some of its points or at all of them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fiberprod.combinations.combination import Combination, operand
from fiberprod.engine.rows import match
from fiberprod.engine.rule import Rule
from fiberprod.engine.subtrees import locate
from fiberprod.engine.tree import Site, side_by_side
from fiberprod.models.reciprocals import Divisors, symbol, vanishes
from fiberprod.models.space import Space
from fiberprod.probability.formula import Margin, block_weights
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import array
from fiberprod.scalars.integers import Array
from fiberprod.scalars.symbolic import Constraint, RationalFunction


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
        operands = list(map(operand, vectors, (p.dom, q.dom, p.cod), rules, roles))
        located = [locate(x.tree, x.rule) for x in operands]
        base, keys = match(*[images for _, images, _ in located])
        self.margins = [
            Margin(role, x, Site(node, key, reads), len(base))
            for role, x, (node, _, reads), key in zip(roles, operands, located, keys, strict=False)
        ]
        self.masses = [
            [part.space._simplified(RationalFunction.of(m)) for m in margin.masses]
            for part, margin in zip(parts, self.margins, strict=True)
        ]
        self.divisors = dict(parts[0].divisors)
        for part in parts[1:]:
            self.divisors.update(part.divisors)

    @property
    def _roles(self) -> tuple[int, tuple[int, ...]]:
        """Which part weights the blocks, and which parts are divided by their margins."""
        if len(self.parts) == 3:
            return 2, (0, 1)
        return (0, (1,)) if self.keep == "first" else (1, (0,))

    def rule_z(self) -> list[Constraint]:
        """For each block, that it has no weight or that its divisors are not zero."""
        weight, divided = self._roles
        return [
            vanishes(h) | ~vanishes(m)
            for side in divided
            for h, m in zip(self.masses[weight], self.masses[side], strict=True)
            if h != m
        ]

    def _cancelling(self, side: int) -> list[bool]:
        """The blocks whose entries all have the margin as a factor, so that 0/0 is no risk."""
        masses, margin = self.masses[side], self.margins[side]
        nodes = margin.operand.tree.nodes
        risks = [[(p, e) for p, e in m.powers.items() if e > 0] for m in masses]
        if len(nodes) > 1:
            return [not risk for risk in risks]
        cancels = [True] * len(masses)
        for k, entry in zip(margin.site.keys.tolist(), nodes[0].weights, strict=True):
            if risks[k] and entry:
                cancels[k] &= all(entry.powers.get(p, 0) >= e for p, e in risks[k])
        return cancels

    def _divisor(self, *sides: int) -> list[RationalFunction]:
        """For each block a margin that cancels, from one of sides that agree, or else 1/m⁺."""
        chosen = []
        for k, cancels in enumerate(zip(*map(self._cancelling, sides), strict=True)):
            m = self.masses[sides[cancels.index(True) if any(cancels) else 0]][k]
            if not any(cancels):
                plus = symbol(m)
                self.divisors[plus.parameters[0]], m = m, 1 / plus
            chosen.append(m)
        return chosen

    def combined(self, space: Space) -> Formulas:
        """The combination on a space where the margins agree, or where rule Z succeeds."""
        masses = list(self.masses)
        if agree := len(masses) == 2 and (self.keep is None or masses[0] == masses[1]):
            masses = [self._divisor(1, 0)] * 2
        else:
            for side in self._roles[1]:
                masses[side] = self._divisor(side)
        f, g, *h = (
            _Read(x.owner, x.operand, x.site, x.size, array(_plain(m)))
            for x, m in zip(self.margins, masses, strict=True)
        )
        scale = block_weights(f, g, h[0] if h else self.keep, np.ndarray.tolist)  # type: ignore[arg-type]
        quiet = agree or self.keep == "first", agree or self.keep == "second"
        tree = side_by_side(f.operand.tree, f.site, g.operand.tree, g.site, scale, quiet)
        return Formulas(Vector._of(self.square, tree), self.divisors, space)


def _plain(functions: list[RationalFunction]) -> list[object]:
    """Constants as rationals, so that a model without parameters stays as quick as a `Dist`."""
    return [f if f.powers else f.constant for f in functions]
