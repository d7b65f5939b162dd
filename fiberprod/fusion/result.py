"""Two surveys on one margin: their combination, and what they imply without it."""

from functools import cached_property
from html import escape
from typing import Any, NamedTuple

import attrs
import numpy as np

from fiberprod.combinations import glue
from fiberprod.errors import CarrierError
from fiberprod.extensions import Bounds, bounds, cell_bounds
from fiberprod.fusion.overlaps import Overlaps
from fiberprod.fusion.summary import Summary
from fiberprod.probability import Dist, Event, Vector, indicator, multiply, parts, require_rational
from fiberprod.sets import named, projection, shared, subgrid
from fiberprod.sets.lookalikes import as_meant
from fiberprod.tables.filling import filled
from fiberprod.text import brief, percent, pretty, require

_SUMMARISED = 100_000  # Nonzero cells of the estimate.
_SUMMARISED_BY_PROGRAMS = 500
_ASK = "Name a few variables in `summary` to see their estimates and bounds."


class Dropped(NamedTuple):
    """The share of each source that was left out, by stratum. `totals` is None if none were given.

    >>> from fiberprod.fusion import fuse
    >>> a, b = (fp.Vector(counts, on=fp.Grid({"x": "uv"})) for counts in ([3, 1], [2, 0]))
    >>> dict(fuse(a, b, drop=True).dropped.first.nonzero())
    {('v',): mpq(1,4)}
    """

    first: Vector
    second: Vector
    totals: Vector | None = None


@attrs.frozen(repr=False, slots=False)
class Fusion:
    """What `fuse` returns. `first` and `second` are the surveys, reweighted to one margin.

    `possible` has a table for each recoded variable whose codings overlap. It is 1 on the pairs of
    levels that can hold one unit, and 0 on the others.
    """

    first: Dist
    second: Dist
    dropped: Dropped
    recoded: tuple[str, ...] = ()
    possible: tuple[Vector, ...] = ()

    def __attrs_post_init__(self) -> None:
        for role, survey in ("`first`", self.first), ("`second`", self.second):
            require(survey, Dist, role)
            require_rational(survey, role)
        require(self.dropped, Dropped, "`dropped`")
        require(self.recoded, tuple, "`recoded`")
        require(self.possible, tuple, "`possible`")
        codings = {(f"{name}_1", f"{name}_2") for name in self.recoded}
        for pairs in self.possible:
            require(pairs, Vector, "Each table in `possible`")
            if _variables(pairs) not in codings:
                raise CarrierError(
                    f"A table in `possible` is on {brief(_variables(pairs))}; give it on the two "
                    "codings of a recoded variable."
                )
        _ = self.joint  # Refuses surveys on different margins.

    @cached_property
    def joint(self) -> Dist:
        """The estimate: the surveys' own variables are independent given the shared ones."""
        with as_meant():
            joint = glue(self.first, self.second)
            if not self.possible:
                return joint
            paired = glue(self.first, self._overlaps.pairing(), self.second)
            return parts.cast(Dist, paired.marginal(*_variables(joint)))

    @cached_property
    def shared(self) -> tuple[str, ...]:
        """The variables that both surveys have."""
        return tuple(shared(named(self.first.carrier), named(self.second.carrier)))

    def bounds(self, event: Event, given: Event | None = None) -> Bounds:
        """The sharp bounds of an event on `joint`'s grid, over all ways to couple the surveys.

        With `given`, they are those of its conditional probability.

        >>> from fiberprod.fusion import fuse
        >>> a, b = (fp.Vector([1, 3], on=fp.Grid({name: [0, 1]})) for name in "xy")
        >>> fuse(a, b).bounds(lambda cell: cell[0] == cell[1])
        Bounds(low=mpq(1,2), high=mpq(1,1))
        """
        with as_meant():
            within = multiply(self.possible) if self.possible else None
            return bounds([self.first, self.second], event, within, given)

    def summary(self, *names: str) -> Summary:
        """The estimate and bounds of each cell of some variables, by default the unshared ones."""
        names = names or self._unshared
        if self.possible:
            with as_meant():
                ends = self._overlaps.cell_bounds(self.joint, names)
            return Summary(self.joint.marginal(*names), *ends)
        # Within each stratum, a cell is a rectangle.
        grid = subgrid(named(self.joint.carrier), names)
        asked = dict.fromkeys([*self.shared, *names])
        cells = indicator(self.joint).marginal(*asked)
        masses = [
            table.marginal(*(x for x in _variables(table) if x in asked))
            for table in (self.first, self.second, self.first.marginal(*self.shared))
        ]
        *legs, onto = (
            projection(named(cells.carrier), x) for x in (*(named(v.carrier) for v in masses), grid)
        )
        estimate, low, high = cell_bounds(cells, legs, masses, onto)
        return Summary(parts.cast(Dist, estimate), low, high)

    def impute(self, frame: Any, seed: int | np.random.Generator | None = None) -> Any:
        """The first survey's frame, with the second survey's other variables drawn for each row.

        The frame is from pandas, Polars or PyArrow, and has the shared variables in the first
        survey's own levels. Its rows and columns are kept, and a copy is returned.
        """
        # Given these, a row's other answers tell the estimate nothing more.
        given = {f"{name}_1" if name in self.recoded else name: name for name in self.shared}
        new = [name for name in _variables(self.second) if name in self._unshared]
        return filled(frame, self.joint.marginal(*given, *new), given, seed)

    def __reduce__(self) -> tuple[object, ...]:
        return Fusion, attrs.astuple(self, recurse=False)

    def __repr__(self) -> str:
        return f"<{self._caption}>"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return f"{self._caption}\n{self.summary() if self._is_small else _ASK}"

    def _repr_html_(self) -> str:
        below = self.summary()._repr_html_() if self._is_small else f"<p>{_ASK}</p>"
        return f"<p>{escape(self._caption)}</p>{below}"

    @property
    def _is_small(self) -> bool:
        """Whether the default summary is quick enough to be shown unasked."""
        needs_programs = self.possible and not self._overlaps.has_closed_form
        most = _SUMMARISED_BY_PROGRAMS if needs_programs else _SUMMARISED
        return bool(indicator(self.joint).total <= most)

    @property
    def _overlaps(self) -> Overlaps:
        return Overlaps(self.first, self.second, self.possible)

    @property
    def _unshared(self) -> tuple[str, ...]:
        common = {*self.shared, *(f"{name}_{n}" for name in self.recoded for n in (1, 2))}
        return tuple(name for name in _variables(self.joint) if name not in common)

    @property
    def _caption(self) -> str:
        losses = ", ".join(
            f"{percent(shares.total)} of the {source}"
            for source, shares in self.dropped._asdict().items()
            if shares is not None and shares.total
        )
        fused = f"Fusion of {brief(self._unshared)} given {brief(self.shared)}"
        return f"{fused}; dropped {losses or 'nothing'}"


def _variables(table: Vector) -> tuple[str, ...]:
    return named(table.carrier).variables
