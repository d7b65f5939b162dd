"""Whether two pullbacks of one form have the same pairs, decided without listing them.

They may name their metacategories apart, and differ in labels that are in no pair.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING

from fiberprod.engine import Lookup, Part, Rule, moved, stack

if TYPE_CHECKING:
    from fiberprod.sets.pullback import Pullback


def have_same_fibers(first: Pullback, second: Pullback, recoding: Rule) -> bool:
    """The test for pullbacks of surjections with equal axes, which looks at one leg at a time."""
    for (mine, start), (theirs, _) in zip(first._squares, second._squares, strict=True):
        if mine is theirs:
            continue
        middle = start + mine.p.dom._width
        legs = (mine.p._rule, theirs.p._rule, start), (mine.q._rule, theirs.q._rule, middle)
        if recoding.is_identity and all(a.parts == b.parts for a, b, _ in legs):
            continue
        met = []
        for ours, their, offset in legs:
            axes = range(offset, first._width)
            recoded = recoding.then(Rule(moved(their.parts, axes)), first._reach)
            met.append(first._image(Rule([*moved(ours.parts, axes), *recoded.parts])))
        if not len(stack(met).distinct()[0]) == mine.p.cod.size == theirs.p.cod.size:
            return False
    return True


def recoding_of_pairs(first: Pullback, second: Pullback) -> Rule | None:
    """The test for any maps: the sizes agree, and the second's equations hold on the first."""
    try:
        recoding = Rule([_levels_in_use(first, second, axis) for axis in range(first._width)])
    except KeyError:
        return None
    if first.size != second.size:
        return None
    known = set(map(_identities, first._cells.equations() if recoding.is_identity else ()))
    # Inner equations come first, since an outer map is defined only where those hold.
    for sides in reversed(list(second._cells.equations())):
        if _identities(sides) not in known:
            left, right = recoding.then(Rule(sides), first._reach).parts
            if first._disagreement(left, right) is not None:
                return None
    return recoding


def _levels_in_use(first: Pullback, second: Pullback, axis: int) -> Part:
    """Recodes the levels of one axis that occur in a pair. A missing one is a `KeyError`."""
    mine, theirs = first._axes[axis], second._axes[axis]
    if mine is theirs or mine._listed == theirs._listed:
        return axis
    used = first._reach((axis,))
    return Lookup((axis,), used, theirs._columns(list(mine._labels(used))).keys, theirs.size)


def _identities(parts: Iterable[Part]) -> tuple[Hashable, ...]:
    return tuple([part.identity if isinstance(part, Lookup) else part for part in parts])
