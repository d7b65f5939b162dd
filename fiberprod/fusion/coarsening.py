"""The finest common coarsening of two codings of one variable.

A relation R ⊆ I × J says which levels can hold the same unit. The pushout of I ← R → J is the set M
of connected classes of R, with maps I → M ← J. Every other pair of maps that agree on R factors
through it, so it keeps all the detail that the two codings have in common. The maps carry R along,
since two levels of one class need not be related themselves.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import attrs
from toolz import groupby

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.fusion.bands import Band, read_bands
from fiberprod.probability import Vector
from fiberprod.sets import FinSet, Grid, Label, Map, Pushout, clean, distinct
from fiberprod.text import brief, call

Coding: TypeAlias = Mapping[Any, Label] | Map


@attrs.frozen(init=False, eq=False, repr=False)
class Coarsening(Map):
    """A map from one coding to common levels, which knows what can hold the same unit.

    `pairs` has each of its levels with each level of the other coding that overlaps it.
    """

    pairs: tuple[tuple[Label, Label], ...] = ()

    def __init__(self, mapping: Map, pairs: Iterable[tuple[Label, Label]] = ()) -> None:
        Map.__init__(self, mapping)
        object.__setattr__(self, "pairs", _checked(pairs))

    def __reduce__(self) -> tuple[object, ...]:
        return Coarsening, (Map(self), self.pairs)

    def __repr__(self) -> str:
        return call(f"Coarsening({Map(self)!r}, pairs={brief(self.pairs)})")


def possible_pairs(name: str, surveys: Sequence[Grid], p: Coding, q: Coding) -> Vector | None:
    """On the grid of two surveys' codings of a variable, 1 for the levels that can hold one unit.

    It is None if those are just the levels that the maps send to the same one.
    """
    first, second = (grid.levels(name) for grid in surveys[:2])
    grid = Grid({f"{name}_1": first, f"{name}_2": second})
    images, fibers = dict(p.items()), groupby(dict(q.items()).get, second)
    alike = [(i, j) for i in first for j in fibers.get(images[i], ())]
    p_allows, q_allows = _allows(p), _allows(q)
    possible = [(i, j) for i, j in alike if p_allows(i, j) and q_allows(j, i)]
    return None if possible == alike else Vector(dict.fromkeys(possible, 1), on=grid)


def _allows(coding: Coding) -> Callable[[Label, Label], bool]:
    """A map rules out only levels of the coding that it was made against."""
    pairs = set(coding.pairs if isinstance(coding, Coarsening) else ())
    known = {other for _, other in pairs}
    return lambda own, other: other not in known or (own, other) in pairs


def from_relation(pairs: Iterable[tuple[Label, Label]]) -> tuple[Coarsening, Coarsening]:
    """The maps onto the classes of related levels. A class is the tuple of its first levels.

    >>> first, second = from_relation([("bus", "public"), ("rail", "public"), ("car", "car")])
    >>> first("bus"), second("car")
    (('bus', 'rail'), ('car',))
    """
    related = _checked(pairs)
    classes = Pushout(*(Map({pair: pair[side] for pair in related}) for side in (0, 1)))
    name = Map.from_function(classes, lambda label: tuple(classes.inl.fiber(label)))
    return _with_pairs(classes.inl >> name, classes.inr >> name, related)


def from_intervals(
    first: Iterable[Label], second: Iterable[Label]
) -> tuple[Coarsening, Coarsening]:
    """The maps onto the runs of overlapping intervals, for `fuse`.

    A level is a `pandas.Interval`, or text such as "(0, 5]", "16-24", "65+" or "under 16". Both
    codings must start and end a run at the same points. None, for missing, matches None.

    >>> first, second = from_intervals(["(0,1]", "(1,2]", "(2,5]"], ["(0,2]", "(2,3]", "(3,5]"])
    >>> first.cod, second("(3,5]")
    (FinSet(['(0, 2]', '(2, 5]']), '(2, 5]')
    """
    codings = FinSet(first), FinSet(second)
    try:
        runs = _runs(read_bands(*([x for x in coding if x is not None] for coding in codings)))
    except InputTypeError:
        raise
    except TypeError:
        raise InputTypeError("The ends of the intervals do not compare; use one type.") from None
    names = {(band.side, band.level): name for run in runs for name in [_name(run)] for band in run}
    missing = [None] if any(None in coding for coding in codings) else []
    cod = FinSet([*dict.fromkeys(names.values()), *missing])
    p, q = (Map({x: names.get((side, x)) for x in codings[side]}, cod) for side in (0, 1))
    pairs = [pair for run in runs for pair in _overlapping(run)]
    return _with_pairs(p, q, [*pairs, *((None, None) for _ in missing)])


def _checked(pairs: Iterable[tuple[Label, Label]]) -> tuple[tuple[Label, Label], ...]:
    related = clean(pairs.items() if isinstance(pairs, Mapping) else pairs)
    for pair in related:
        if not (isinstance(pair, tuple) and len(pair) == 2):
            raise InputTypeError(f"Relate levels by tuples (first, second), not {brief(pair)}.")
    return tuple(distinct(related))


def _with_pairs(
    p: Map, q: Map, pairs: Sequence[tuple[Label, Label]]
) -> tuple[Coarsening, Coarsening]:
    return Coarsening(p, pairs), Coarsening(q, [(j, i) for i, j in pairs])


def _overlapping(run: list[Band]) -> Iterator[tuple[Label, Label]]:
    """In order of their starts, a band can meet only the latest one of the other coding."""
    latest: dict[int, Band] = {}
    for band in run:
        latest[band.side] = band
        if len(latest) == 2 and latest[0].meets(latest[1]):
            yield latest[0].level, latest[1].level


def _runs(bands: list[Band]) -> list[list[Band]]:
    runs: list[list[Band]] = []
    reach = None
    for band in sorted(bands, key=lambda band: band.start):
        if reach is None or band.start > reach:
            runs.append([])
        runs[-1].append(band)
        reach = band.end if reach is None else max(reach, band.end)
    return runs


def _name(run: list[Band]) -> str:
    """The interval that a run spans, which must be the same in each coding that has part in it."""
    sides = [own for side in (0, 1) if (own := [band for band in run if band.side == side])]
    for own in sides:
        for before, after in pairwise(own):
            if after.start <= before.end:
                raise InputValueError(
                    f"{brief(before.level)} and {brief(after.level)} overlap within one coding; "
                    'write an end that is left out as in "[10, 20)", or use `from_relation`.'
                )
    spans = [(own[0].start, own[-1].end) for own in sides]
    texts = [f"{'[('[a[1]]}{a[0]}, {b[0]}{'])'[b[1]]}" for a, b in spans]
    if spans[0] != spans[-1]:
        raise InputValueError(
            f"Overlapping levels cover {texts[0]} in the first coding but {texts[1]} in the "
            "second; if these hold the same units, say so with `from_relation`."
        )
    return texts[0]
