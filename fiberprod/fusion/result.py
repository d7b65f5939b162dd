"""Two surveys on one margin: their combination, and what they imply without it."""

from functools import cached_property
from html import escape
from typing import NamedTuple

import attrs
from gmpy2 import mpq

from fiberprod.combinations.bounds import Bounds, event_bounds, rectangle_bounds
from fiberprod.combinations import glue
from fiberprod.engine.contraction import occupied
from fiberprod.engine.rows import Rows
from fiberprod.engine.tree import Tree
from fiberprod.fusion.summary import Summary
from fiberprod.probability.counts import require_rational
from fiberprod.probability.dist import Dist
from fiberprod.probability.events import Event
from fiberprod.probability.vector import Vector
from fiberprod.scalars.arrays import Scalars
from fiberprod.sets.lookalikes import as_meant
from fiberprod.text import brief, decimal, pretty, require

_SUMMARISED = 100_000  # Nonzero cells of the estimate.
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

    >>> from fiberprod.fusion import fuse
    >>> a, b = (fp.Vector([1, 3], on=fp.Grid({name: [0, 1]})) for name in "xy")
    >>> fuse(a, b).joint[1, 1]
    mpq(9,16)
    """

    first: Dist
    second: Dist
    dropped: Dropped
    recoded: tuple[str, ...] = ()

    def __attrs_post_init__(self) -> None:
        for role, survey in ("`first`", self.first), ("`second`", self.second):
            require(survey, Dist, role)
            require_rational(survey, role)
        require(self.dropped, Dropped, "`dropped`")
        require(self.recoded, tuple, "`recoded`")
        _ = self.joint  # Refuses surveys on different margins.

    @cached_property
    def joint(self) -> Dist:
        """The estimate: the surveys' own variables are independent given the shared ones."""
        with as_meant():
            return glue(self.first, self.second)

    @cached_property
    def shared(self) -> tuple[str, ...]:
        """The variables that both surveys have."""
        return tuple(x for x in self.first._grid.variables if x in self.second._grid._places)

    def bounds(self, event: Event) -> Bounds:
        """The sharp bounds of an event on `joint`'s grid, over all ways to couple the surveys.

        >>> from fiberprod.fusion import fuse
        >>> a, b = (fp.Vector([1, 3], on=fp.Grid({name: [0, 1]})) for name in "xy")
        >>> fuse(a, b).bounds(lambda cell: cell[0] == cell[1])
        Bounds(low=mpq(1,2), high=mpq(1,1))
        """
        sides = self.first._grid.variables, self.second._grid.variables, self.shared
        fst, snd, base = (self.joint._grid.project(*names) for names in sides)
        return event_bounds(self.joint, fst, snd, base, event)

    def summary(self, *names: str) -> Summary:
        """The estimate and bounds of each cell of some variables, by default the unshared ones.

        >>> from fiberprod.fusion import fuse
        >>> a, b = (fp.Vector([1, 3], on=fp.Grid({name: [0, 1]})) for name in "xy")
        >>> fuse(a, b).summary().low[1, 1]
        mpq(1,2)
        """
        names = names or self._unshared
        estimate = self.joint.marginal(*names)
        # Within each stratum, a cell is a rectangle.
        table = self.joint.marginal(*dict.fromkeys([*self.shared, *names]))
        grid, (rows, _) = table._grid, occupied(table._tree)

        def on(variables: tuple[str, ...]) -> Rows:
            return rows.select([grid._axis(name) for name in variables])

        def masses(survey: Dist, among: tuple[str, ...]) -> Scalars:
            own = tuple(name for name in among if name in survey._grid._places)
            in_order = survey.marginal(*own)._on(grid.project(*own).cod, "The levels")
            return in_order.cells(on(own))

        a, b = (masses(survey, grid.variables) for survey in (self.first, self.second))
        low, high = (
            Vector._of(estimate.carrier, Tree.grouped(on(names), ends))
            for ends in rectangle_bounds(a, b, masses(self.first, self.shared))
        )
        return Summary(estimate, low, high)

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
        return bool(self.joint._tree.support().total() <= _SUMMARISED)

    @property
    def _unshared(self) -> tuple[str, ...]:
        common = {*self.shared, *(f"{name}_{n}" for name in self.recoded for n in (1, 2))}
        return tuple(name for name in self.joint._grid.variables if name not in common)

    @property
    def _caption(self) -> str:
        losses = ", ".join(
            f"{percent(shares.total)} of the {source}"
            for source, shares in self.dropped._asdict().items()
            if shares is not None and shares.total
        )
        fused = f"Fusion of {brief(self._unshared)} given {brief(self.shared)}"
        return f"{fused}; dropped {losses or 'nothing'}"


def percent(share: mpq) -> str:
    return decimal(100 * share, 4).removesuffix(".0") + "%"
