"""The Markov combination (Definitions 6 and 7.1, section 2.4), and its rule for zeros.

For p: I → M and q: J → M, the cell (i, j) over k is f_i · g_j · w_k, where

    w = 1 / m            if f_M = g_M = m     the Markov combination
    w = 1 / f_M          keeps g's margin     the left combination
    w = 1 / g_M          keeps f's margin     the right combination
    w = h / (f_M · g_M)  has the margin h     the structured combination

Rule Z: a block of weight zero is zero, and weight on a block that divides by zero is an error.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

import attrs
import numpy as np

from fiberprod.engine.rows import Rows, match
from fiberprod.engine.rule import Rule
from fiberprod.engine.subtrees import locate
from fiberprod.engine.tree import Site, Tree
from fiberprod.errors import InconsistentError, ZeroMassError
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Array
from fiberprod.sets.labels import Label
from fiberprod.text import brief, count, listing, number

Keep = Literal["first", "second"]
Names = Callable[[Array], Iterable[Label]]
_ASSUME_MARGINS = ContextVar("assume_margins", default=True)
_OWNERS = "first operand", "second operand", "margin"


class Operand(NamedTuple):
    """A fresh copy of a vector's tree, with its rule into M."""

    tree: Tree
    rule: Rule
    is_nonnegative: bool


class Link(NamedTuple):
    """Where two trees meet, with w, and whether each keeps its own sums (see `Tree.attach`)."""

    here: Site
    there: Site
    scale: Scalars
    quiet: tuple[bool, bool]


@attrs.define(eq=False)
class Margin:
    """An operand's aggregate on M. It is computed only if the formula comes to need it."""

    owner: str
    operand: Operand
    site: Site
    size: int
    _masses: Scalars | None = None

    @property
    def masses(self) -> Scalars:
        if self._masses is None:
            self._masses = self._aggregate(self.operand.tree)
        return self._masses

    def has_weight(self) -> Array:
        """Which blocks have a nonzero entry. Signed entries can add up to zero."""
        has_mass = self.masses.nonzero()
        table = self.operand.tree.nodes[self.site.node].weights
        if self.operand.is_nonnegative or has_mass[self.site.keys[table.nonzero()]].all():
            return has_mass
        return self._aggregate(self.operand.tree.support()).nonzero()

    def _aggregate(self, tree: Tree) -> Scalars:
        return tree.belief(self.site.node).sum_by(self.site.keys, self.size)


def block_weights(f: Margin, g: Margin, margin: Margin | Keep | None, names: Names) -> Scalars:
    """The factor w."""
    if isinstance(margin, Margin):
        return margin.masses * reciprocal(f, [margin], names) * reciprocal(g, [margin], names)
    if margin == "second":
        return reciprocal(f, [g], names)
    if margin == "first":
        return reciprocal(g, [f], names)
    if (differing := f.masses.differs(g.masses)).any():
        raise _inconsistency(f, g, np.flatnonzero(differing), names)
    return reciprocal(g, [f, g], names)


def reciprocal(divisor: Margin, weights: list[Margin], names: Names) -> Scalars:
    """1 / divisor under rule Z: it is zero on an empty block, which must then carry no weight."""
    is_defined = divisor.masses.nonzero()
    for weight in () if is_defined.all() else weights:
        if len(stranded := np.flatnonzero(weight.has_weight() & ~is_defined)):
            where = zip(names(stranded), weight.masses.take(stranded), strict=True)
            raise ZeroMassError(
                f"The {weight.owner} puts weight where the {divisor.owner} adds up to zero: "
                f"{listing(f'{number(mass)} on {brief(k)}' for k, mass in where)}. Merge such "
                "metacategories with others, or keep a margin that is zero on them."
            )
    return divisor.masses.inverse()


def conditionals(weights: Scalars, keys: Array, size: int) -> Scalars:
    """Non-negative weights over the total of their block. Rule Z leaves an empty block zero."""
    return weights * weights.sum_by(keys, size).inverse().take(keys)


def meet(*operands: Operand) -> tuple[list[Margin], Rows]:
    """The margins of f, g and perhaps h, on the metacategories that they reach."""
    located = [locate(operand.tree, operand.rule) for operand in operands]
    base, keys = match(*[images for _, images, _ in located])
    parts, size = zip(_OWNERS, operands, located, keys, strict=False), len(base)
    return [Margin(who, x, Site(at[0], key, at[2]), size) for who, x, at, key in parts], base


def link(
    f: Operand,
    g: Operand,
    margin: Operand | Keep | None,
    labels: Callable[[Rows], Iterable[Label]],
) -> Link:
    """The link that joins f and g into their combination. `labels` decodes metacategories."""
    (f_m, g_m, *h), base = meet(f, g, margin) if isinstance(margin, Operand) else meet(f, g)
    kept = h[0] if isinstance(margin, Operand) else margin
    w = block_weights(f_m, g_m, kept, lambda k: labels(base.take(k)))
    quiet = kept in (None, "first"), kept in (None, "second")
    return Link(f_m.site, g_m.site, w, quiet if _ASSUME_MARGINS.get() else (False, False))


@contextmanager
def summing_margins() -> Iterator[None]:
    """Within this, a combination sums its margins. Taken as known, a law on them could not fail."""
    token = _ASSUME_MARGINS.set(False)
    try:
        yield
    finally:
        _ASSUME_MARGINS.reset(token)


def _inconsistency(f: Margin, g: Margin, where: Array, names: Names) -> InconsistentError:
    masses = zip(f.masses.take(where), g.masses.take(where), strict=True)
    differences = dict(zip(names(where), masses, strict=True))
    gaps = (f"{brief(k)} has {number(a)} against {number(b)}" for k, (a, b) in differences.items())
    choices = [
        f'{name} (margin="{side}") keeps the {side} margin'
        for name, side, kept, other in [
            ("right_markov", "first", f, g),
            ("left_markov", "second", g, f),
        ]
        if not (kept.has_weight() & ~other.masses.nonzero()).any()
    ]
    choices.append("structured_markov (margin=h) takes a margin on the blocks that both occupy")
    if (totals := (f.masses.total(), g.masses.total()))[0] != totals[1]:
        choices.append(f"or normalize first, as the totals are {' and '.join(map(number, totals))}")
    return InconsistentError(
        f"The margins differ on {count(len(differences))} of the metacategories: {listing(gaps)}. "
        f"Choose a margin: {'; '.join(choices)}.",
        differences,
    )
