"""Brings two surveys onto common strata, the cells of their shared variables, and one margin."""

from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import mul
from typing import Literal, TypeAlias

from fiberprod.combinations import glue
from fiberprod.errors import (
    CarrierError,
    InconsistentError,
    InputTypeError,
    InputValueError,
    UnknownLabelError,
    ZeroMassError,
)
from fiberprod.extensions import checked_table
from fiberprod.fusion.coarsening import Coding, possible_pairs
from fiberprod.fusion.overlaps import Overlaps
from fiberprod.fusion.result import Dropped, Fusion
from fiberprod.probability import (
    Dist,
    Vector,
    differences,
    gaps,
    indicator,
    parts,
    reciprocal,
    require_observations,
)
from fiberprod.probability.formula import Differences
from fiberprod.sets import FinSet, Grid, Map, inclusion, named, shared
from fiberprod.sets.lookalikes import as_meant, check_variables, difference, hint, twins
from fiberprod.text import brief, count, listing, percent, require

Margin: TypeAlias = Literal["first", "second", "pooled"] | Vector | None
Names: TypeAlias = tuple[str, ...]
_SOURCES = "first survey", "second survey", "totals"


def fuse(
    a: Vector,
    b: Vector,
    margin: Margin = None,
    recode: Mapping[str, tuple[Coding, Coding]] | None = None,
    drop: bool = False,
) -> Fusion:
    """Joins two tables of counts on the variables that they share, matched by name and label.

    `margin` is how the result is spread over the strata. None demands that the surveys agree; or
    "first", "second", "pooled" (the counts added), or a vector of known totals.

    `recode={"age": (p, q)}` matches two codings through maps onto common levels. The result has
    those as `age`, and the original ones as `age_1` and `age_2`. With maps from `from_intervals` or
    `from_relation`, two levels that do not overlap get no mass together.

    A stratum that only some of the sources occupy, or in which the two codings contradict each
    other, is an error, unless `drop` is true.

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
        require_observations(checked_table(source, f"The {role}"), f"The {role}")
    grids = [named(source.carrier) for source in sources]
    check_variables([x.variables for x in grids])
    common = tuple(shared(grids[0], grids[1]))
    if isinstance(margin, Vector) and set(grids[2].variables) != set(common):
        raise CarrierError(
            f"The totals are on {brief(grids[2].variables)}, but the surveys share "
            f"{brief(common)}; give totals on exactly those."
        )
    codings = {} if recode is None else recode
    require(codings, Mapping, "`recode`, {name: (first map, second map)},")
    for name, pair in codings.items():
        _check_codings(name, pair, common, grids[:2])
        sources[:2] = (_recoded(sources[side], name, pair[side], side) for side in (0, 1))
    recoded = tuple(name for name in common if name in codings)
    tables = (possible_pairs(name, grids, *codings[name]) for name in recoded)
    possible = tuple(pairs for pairs in tables if pairs is not None)
    levels = {name: _all_levels(sources, name) for name in common}
    sources = [_on_levels(source, levels) for source in sources]

    grid = Grid(levels)  # On the very same grid, products of sparse tables stay tables.
    strata = [Vector(source.marginal(*common), on=grid) for source in sources]
    matched = indicator(reduce(mul, strata))
    if drop and possible and matched.total:
        matched = _compatible(sources, matched, possible)
    kept = [matched * counts for counts in strata]
    lost = list(map(_lost, strata, kept))
    if not matched.total or (not drop and any(shares.total for shares in lost)):
        raise _unmatched(strata, lost, common, can_drop=bool(matched.total))
    target = _target(margin, kept, common)
    # The target has just the strata that are kept, so no mass is lost.
    first, second = (
        parts.cast(Dist, parts.absorbed(sources[side] * (target * reciprocal(kept[side]))))
        for side in (0, 1)
    )
    return Fusion(first, second, Dropped(*lost), recoded, possible)


def _on_levels(source: Vector, levels: Mapping[str, FinSet]) -> Vector:
    grid = named(source.carrier)
    wider = Grid({name: levels.get(name, grid.levels(name)) for name in grid.variables})
    return Vector(source, on=wider) if wider == grid else source.aggregate(inclusion(grid, levels))


def _lost(counts: Vector, kept: Vector) -> Vector:
    is_whole = kept.total == counts.total
    return Vector({}, on=counts.carrier) if is_whole else (counts - kept) / counts.total


def _compatible(surveys: list[Vector], strata: Vector, possible: tuple[Vector, ...]) -> Vector:
    """The strata in which the codings can be paired. If none can, `Fusion` is left to say so."""
    first, second = (glue(survey, strata, margin="second") for survey in surveys[:2])
    with as_meant():
        compatible = strata - Overlaps(first, second, possible).contradicted()
    return compatible if compatible.total else strata


def _target(margin: Margin, strata: list[Vector], common: Names) -> Dist:
    """The distribution on the strata to which both surveys are reweighted."""
    if isinstance(margin, Vector):
        return strata[2].normalize()
    if margin == "pooled":
        return (strata[0] + strata[1]).normalize()
    first, second = strata[0].normalize(), strata[1].normalize()
    if margin is None and first != second:
        raise _inconsistent(differences(first, second), common)
    return second if margin == "second" else first


def _check_codings(name: str, pair: object, common: Names, grids: Sequence[Grid]) -> None:
    if name not in common:
        raise UnknownLabelError(
            f"{brief(name)} is not shared; recode one of {brief(common)}.{hint([name], common)}"
        )
    codings = pair if isinstance(pair, tuple | list) else ()
    if len(codings) != 2 or not all(isinstance(coding, Mapping | Map) for coding in codings):
        raise InputTypeError(f"Recode {brief(name)} by two dicts or maps, not {brief(pair)}.")
    for own in f"{name}_1", f"{name}_2":
        if any(own in grid.variables for grid in grids):
            raise InputValueError(f"Recoding needs the name {brief(own)}; rename that column.")


def _recoded(survey: Vector, name: str, coding: Coding, side: int) -> Vector:
    """The survey with a variable on common levels, and its own levels as one more variable."""
    grid, own, images = named(survey.carrier), f"{name}_{side + 1}", dict(coding.items())
    fine = grid.levels(name)
    if uncoded := listing(brief(level) for level in fine if level not in images):
        raise UnknownLabelError(
            f"The map for {brief(name)} in the {_SOURCES[side]} lacks {uncoded}; "
            f"give every level a common one.{hint(fine, images)}"
        )
    p = Map({level: images[level] for level in fine})
    graph = Vector(dict.fromkeys(p.items(), 1), on=Grid({own: fine, name: p.cod}))
    with as_meant():
        both = survey.rename({name: own}) * graph
    return parts.tabulated(both).marginal(*grid.variables, own)


def _all_levels(sources: list[Vector], name: str) -> FinSet:
    """The levels that any source has for a shared variable."""
    own = [named(source.carrier).levels(name) for source in sources]
    if pair := twins(own):
        raise CarrierError(
            f"The levels of {brief(name)} do not match: {difference(*pair)}; spell them "
            "alike, or send them to common levels with `recode`."
        )
    return FinSet(dict.fromkeys(chain.from_iterable(own)))


def _unmatched(
    sources: list[Vector], lost: Sequence[Vector], common: Names, can_drop: bool
) -> ZeroMassError:
    seen = [{x: dict(source.marginal(x).nonzero()) for x in common} for source in sources]
    lines = ["Some strata have counts in one source and none in another:"]
    for role, own, shares in zip(_SOURCES, seen, lost, strict=False):
        if not shares.total:
            continue
        strata = sorted(shares.nonzero(), key=lambda item: -item[1])
        lines.append(
            f"{percent(shares.total)} of the {role} is in such strata of {brief(common)}, "
            f"{count(len(strata))} in all: {listing(f'{brief(k)} {percent(x)}' for k, x in strata)}"
        )
        if lone := listing(
            f"{name}={brief(level[0])} {percent(shares.marginal(name)[level])}"
            for name in common
            for level in own[name]
            if not all(level in other[name] for other in seen)
        ):
            lines.append(f"  Whole levels are unmatched: {lone}")
    dropping = ", or pass drop=True to leave those strata out" if can_drop else ""
    lines.append(f"Match or merge levels with `recode`, or share fewer variables{dropping}.")
    return ZeroMassError("\n".join(lines))


def _inconsistent(differing: Differences, common: Names) -> InconsistentError:
    widest = sorted(differing.items(), key=lambda item: -abs(item[1][0] - item[1][1]))
    return InconsistentError(
        f"The surveys differ on {count(len(widest))} strata of {brief(common)}: "
        f'{gaps(dict(widest), percent, 3)}. Choose margin="first", "second" or "pooled", or '
        "give a Vector of known totals.",
        differing,
    )
