"""The Markov combination (Definitions 6 and 7.1, section 2.4), and its rule for zeros.

For p: I → M and q: J → M, the cell (i, j) over k is f_i · g_j · w_k, where

    w = 1 / m            if f_M = g_M = m     the Markov combination
    w = 1 / f_M          keeps g's margin     the left combination
    w = 1 / g_M          keeps f's margin     the right combination
    w = h / (f_M · g_M)  has the margin h     the structured combination

Rule Z: a block of weight zero is zero, and weight on a block that divides by zero is an error.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Literal, NamedTuple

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


class Margin(NamedTuple):
    """An aggregate on M, and a way to tell which blocks have a nonzero entry."""

    owner: str
    masses: Scalars
    has_weight: Callable[[], Array]


Names = Callable[[Array], Iterable[Label]]


def reciprocal(divisor: Margin, weight: Margin, names: Names) -> Scalars:
    """1 / divisor under rule Z. Every division by a margin in the library is this one."""
    is_defined = divisor.masses.nonzero()
    if not is_defined.all() and len(stranded := np.flatnonzero(weight.has_weight() & ~is_defined)):
        where = zip(names(stranded), weight.masses.take(stranded), strict=True)
        raise ZeroMassError(
            f"The {weight.owner} puts weight where the {divisor.owner} adds up to zero: "
            f"{listing(f'{number(mass)} on {brief(k)}' for k, mass in where)}. Merge such "
            "metacategories with others, or keep a margin that is zero on them."
        )
    return divisor.masses.inverse()


def block_weights(
    f: Margin, g: Margin, margin: Margin | Keep | None, names: Names
) -> tuple[Scalars, tuple[bool, bool]]:
    """w, and whether the result has f, and g, as its aggregates."""
    if isinstance(margin, Margin):
        w = margin.masses * reciprocal(f, margin, names) * reciprocal(g, margin, names)
        return w, (False, False)
    differing = f.masses.differs(g.masses)
    agree = not differing.any()
    if margin is None and not agree:
        raise _inconsistency(f, g, np.flatnonzero(differing), names)
    if margin is None:  # With signed entries, either side can have weight on a block of mass zero.
        both = f._replace(has_weight=lambda: f.has_weight() | g.has_weight())
        return reciprocal(g, both, names), (True, True)
    if margin == "first":
        return reciprocal(g, f, names), (True, agree and not _cancels(g))
    return reciprocal(f, g, names), (agree and not _cancels(f), True)


def link(
    f: Operand,
    g: Operand,
    margin: Operand | Keep | None,
    labels: Callable[[Rows], Iterable[Label]],
) -> Link:
    """The link that joins f and g into their combination. `labels` decodes metacategories."""
    operands = [f, g, margin] if isinstance(margin, Operand) else [f, g]
    located = [locate(operand.tree, operand.rule) for operand in operands]
    base, keys = match(*[images for _, images, _ in located])
    sites = [Site(node, key, reads) for (node, _, reads), key in zip(located, keys, strict=True)]
    owners = "first operand", "second operand", "margin"
    margins = list(map(partial(_margin, len(base)), owners, operands, sites))
    kept = margins[2] if isinstance(margin, Operand) else margin
    scale, quiet = block_weights(margins[0], margins[1], kept, lambda k: labels(base.take(k)))
    return Link(sites[0], sites[1], scale, quiet)


def conditionals(weights: Scalars, keys: Array, size: int) -> Scalars:
    """Non-negative weights, each divided by the total of its block."""
    masses = weights.sum_by(keys, size)
    margin = Margin("distribution", masses, masses.nonzero)
    return weights * reciprocal(margin, margin, np.ndarray.tolist).take(keys)


def _margin(size: int, owner: str, operand: Operand, site: Site) -> Margin:
    masses = operand.tree.belief(site.node).sum_by(site.keys, size)
    if operand.is_nonnegative:
        return Margin(owner, masses, masses.nonzero)
    support = operand.tree.support
    return Margin(
        owner, masses, lambda: support().belief(site.node).sum_by(site.keys, size).nonzero()
    )


def _cancels(margin: Margin) -> bool:
    has_mass = margin.masses.nonzero()
    return not has_mass.all() and bool((margin.has_weight() & ~has_mass).any())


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
    return InconsistentError(
        f"The margins differ on {count(len(differences))} of the metacategories: {listing(gaps)}. "
        f"Choose a margin: {'; '.join(choices)}.",
        differences,
    )
