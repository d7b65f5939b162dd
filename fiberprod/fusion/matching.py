"""Brings two surveys onto common strata, the cells of their shared variables, and one margin."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, Literal, TypeAlias

import numpy as np

from fiberprod.combinations import glue
from fiberprod.engine.contraction import occupied
from fiberprod.engine.rows import Rows, match, stack
from fiberprod.engine.tree import Tree
from fiberprod.errors import (
    CarrierError,
    InconsistentError,
    InputTypeError,
    InputValueError,
    UnknownLabelError,
    ZeroMassError,
)
from fiberprod.fusion.result import Dropped, Fusion, percent
from fiberprod.probability.counts import nonnegative, require_observations, require_rational
from fiberprod.probability.dist import Dist
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import concatenate, integers
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label
from fiberprod.sets.lookalikes import check_variables, difference, hint, twins
from fiberprod.sets.maps import Map
from fiberprod.text import brief, count, listing, require

Coding: TypeAlias = Mapping[Any, Label] | Map
_SOURCES = "first survey", "second survey", "totals"


def fuse(
    a: Vector,
    b: Vector,
    margin: Literal["first", "second", "pooled"] | Vector | None = None,
    recode: Mapping[str, tuple[Coding, Coding]] | None = None,
    drop: bool = False,
) -> Fusion:
    """Joins two tables of counts on the variables that they share, matched by name and label.

    `margin` is how the result is spread over the strata. None demands that the surveys agree; or
    "first", "second", "pooled" (the counts added), or a vector of known totals.

    `recode={"age": (p, q)}` matches two codings through maps onto common levels. The result has
    those as `age`, and the original ones as `age_1` and `age_2`.

    A stratum that only some of the sources occupy is an error, unless `drop` is true.

    >>> a = fp.Vector([3, 1, 1, 1], on=fp.Grid({"sex": "FM", "smokes": [0, 1]}))
    >>> b = fp.Vector([1, 1, 1, 3], on=fp.Grid({"sex": "FM", "drinks": [0, 1]}))
    >>> fused = fuse(a, b, margin="pooled")
    >>> fused.joint.prob({"smokes": 1, "drinks": 1}), fused.bounds({"smokes": 1, "drinks": 1})
    (mpq(1,4), Bounds(low=mpq(1,8), high=mpq(3,8)))
    """
    is_named = isinstance(margin, str) and margin in ("first", "second", "pooled")
    if not (is_named or isinstance(margin, Vector | None)):
        raise InputValueError(
            'The margin must be None, "first", "second", "pooled" or a Vector of known totals, '
            f"not {brief(margin)}."
        )
    require(drop, bool, "`drop`")
    sources = [a, b, margin] if isinstance(margin, Vector) else [a, b]
    for role, source in zip(_SOURCES, sources, strict=False):
        require_rational(nonnegative(source, f"The {role}"), f"The {role}")
        require_observations(source, f"The {role}")
    check_variables([source._grid.variables for source in sources])
    shared = [name for name in a._grid.variables if name in b._grid._places]
    if isinstance(margin, Vector) and set(margin._grid.variables) != set(shared):
        raise CarrierError(
            f"The totals are on {brief(margin._grid.variables)}, but the surveys share "
            f"{brief(tuple(shared))}; give totals on exactly those."
        )
    codings = {} if recode is None else recode
    require(codings, Mapping, "`recode`, {name: (first map, second map)},")
    sources[:2] = _recoded(a, b, codings, shared)
    sources = _on_common_levels(sources, shared)

    kept, lost = zip(*_split(sources, shared), strict=True)
    if not kept[0].total or (not drop and any(part.total for part in lost)):
        raise _unmatched(sources, lost, shared, can_drop=bool(kept[0].total))
    chosen: Any = margin
    if isinstance(margin, Vector):
        chosen = kept[2].normalize()
    elif margin == "pooled":
        chosen = _pooled([part.marginal(*shared) for part in kept])
    try:
        joint = glue(kept[0].normalize(), kept[1].normalize(), margin=chosen)
    except InconsistentError as error:
        raise _inconsistent(error, shared) from None
    first, second = (joint.marginal(*part._grid.variables) for part in kept[:2])
    return Fusion(first, second, Dropped(*lost), tuple(x for x in shared if x in codings))


def _recoded(a: Vector, b: Vector, codings: Mapping[str, Any], shared: list[str]) -> list[Vector]:
    surveys = [a, b]
    for name, pair in codings.items():
        if name not in shared:
            raise UnknownLabelError(
                f"{brief(name)} is not shared; recode one of {brief(tuple(shared))}."
                + hint([name], shared)
            )
        is_pair = isinstance(pair, tuple | list) and len(pair) == 2
        if not (is_pair and all(isinstance(coding, Mapping | Map) for coding in pair)):
            raise InputTypeError(f"Recode {brief(name)} by two dicts or maps, not {brief(pair)}.")
        for side, coding in enumerate(pair):
            own, grid = f"{name}_{side + 1}", surveys[side]._grid
            if any(own in survey._grid._places for survey in surveys):
                raise InputValueError(f"Recoding needs the name {brief(own)}; rename that column.")
            images, fine = dict(coding.items()), grid.levels(name)
            if uncoded := listing(brief(level) for level in fine if level not in images):
                raise UnknownLabelError(
                    f"The map for {brief(name)} in the {_SOURCES[side]} lacks {uncoded}; "
                    "give every level a common one." + hint(fine, images)
                )
            p = Map({level: images[level] for level in fine})
            surveys[side] = _mapped(surveys[side], {name: p}, copies={own: name})
    return surveys


def _on_common_levels(sources: list[Vector], shared: list[str]) -> list[Vector]:
    """The sources, with each shared variable on all the levels that any of them has."""
    levels = {}
    for name in shared:
        own = [source._grid.levels(name) for source in sources]
        if pair := twins(own):
            raise CarrierError(
                f"The levels of {brief(name)} do not match: {difference(*pair)}; spell them "
                "alike, or send them to common levels with `recode`."
            )
        levels[name] = FinSet(dict.fromkeys(chain.from_iterable(own)))
    return [
        _mapped(source, {x: Map(Map.identity(source._grid.levels(x)), levels[x]) for x in shared})
        for source in sources
    ]


def _mapped(vector: Vector, maps: dict[str, Map], copies: dict[str, str] | None = None) -> Vector:
    """Sends some variables along maps, and keeps `copies` of some. No two cells may merge."""
    grid, (rows, masses) = vector._grid, occupied(vector._tree)
    levels = dict(zip(grid.variables, grid._axes, strict=True))
    codes = dict(zip(grid.variables, rows.flat_columns(), strict=True))
    for copy, name in (copies or {}).items():
        levels[copy], codes[copy] = levels[name], codes[name]
    for name, p in maps.items():
        levels[name], codes[name] = p.cod, p._images.keys[codes[name]]
    moved = Rows(tuple(axis.size for axis in levels.values()), tuple(codes.values()), (len(rows),))
    return Vector._of(Grid(levels), Tree.table(moved, masses))


def _split(sources: list[Vector], shared: list[str]) -> Iterator[tuple[Vector, Vector]]:
    """Each source within the strata that all occupy, and its shares of the other strata."""
    tables = [occupied(source._tree) for source in sources]
    strata, places = match(*[
        rows.select([source._grid._axis(name) for name in shared])
        for source, (rows, _) in zip(sources, tables, strict=True)
    ])  # fmt: skip
    is_common = np.all([np.bincount(keys, minlength=len(strata)) for keys in places], axis=0)
    for source, (rows, masses), keys in zip(sources, tables, places, strict=True):
        shares = source.normalize()._tree.cells(rows)
        kept = Tree.table(rows, masses * integers(is_common[keys]))
        lost = Tree.table(rows, shares * integers(~is_common[keys]))
        yield Vector._of(source.carrier, kept), Vector._of(source.carrier, lost).marginal(*shared)


def _pooled(margins: list[Vector]) -> Dist:
    rows, masses = zip(*(occupied(margin._tree) for margin in margins), strict=True)
    added = Tree.grouped(stack(rows), concatenate(masses))
    return Vector._of(margins[0].carrier, added).normalize()


def _unmatched(
    sources: list[Vector], lost: Sequence[Vector], shared: list[str], can_drop: bool
) -> ZeroMassError:
    seen = [{x: dict(source.marginal(x).nonzero()) for x in shared} for source in sources]
    lines = ["Some strata have counts in one source and none in another:"]
    for role, own, shares in zip(_SOURCES, seen, lost, strict=False):
        if not shares.total:
            continue
        strata = sorted(shares.nonzero(), key=lambda item: -item[1])
        lines.append(
            f"{percent(shares.total)} of the {role} is in such strata of {brief(tuple(shared))}, "
            f"{count(len(strata))} in all: {listing(f'{brief(k)} {percent(x)}' for k, x in strata)}"
        )
        if lone := listing(
            f"{name}={brief(level[0])} {percent(shares.marginal(name)[level])}"
            for name in shared
            for level in own[name]
            if not all(level in other[name] for other in seen)
        ):
            lines.append(f"  Whole levels are unmatched: {lone}")
    dropping = ", or pass drop=True to leave those strata out" if can_drop else ""
    lines.append(f"Match or merge levels with `recode`, or share fewer variables{dropping}.")
    return ZeroMassError("\n".join(lines))


def _inconsistent(error: InconsistentError, shared: list[str]) -> InconsistentError:
    widest = sorted(error.differences.items(), key=lambda item: -abs(item[1][0] - item[1][1]))
    gaps = (f"{brief(k)} has {percent(a)} against {percent(b)}" for k, (a, b) in widest)
    return InconsistentError(
        f"The surveys differ on {count(len(widest))} strata of {brief(tuple(shared))}: "
        f'{listing(gaps, 3)}. Choose margin="first", "second" or "pooled", or give a Vector of '
        "known totals.",
        error.differences,
    )
