"""Fusion where some levels of two codings, though in one common level, cannot hold the same unit.

In each stratum, the two codings' margins are first extended to a *pairing* w on the possible pairs
of levels. The estimate glues both surveys to w. If the possible pairs form a forest, w is unique.
The most that a rectangle can have is then a maximum flow with the capacities w, and filling the
edges from the leaves inwards finds it. The least follows by complement.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

import attrs
import numpy as np

from fiberprod.errors import NoExtensionError
from fiberprod.extensions import block_numerators, block_sums, bounds, extend, scalars, shortfall
from fiberprod.probability import Listing, Vector, indicator, multiply, parts
from fiberprod.scalars.arrays import Scalars
from fiberprod.scalars.integers import Array
from fiberprod.sets import Label, named, shared
from fiberprod.text import brief, count, listing, percent, progress

Pair: TypeAlias = tuple[Label, Label]


@attrs.frozen(eq=False)
class Overlaps:
    """Two surveys on one margin, and for some recoded variables a table of the possible pairs."""

    first: Vector
    second: Vector
    possible: tuple[Vector, ...]

    def pairing(self) -> Vector:
        """The joint table of the strata and the codings that has the greatest entropy."""
        try:
            return extend(*self._codings(), within=multiply(self.possible))
        except NoExtensionError as error:
            raise NoExtensionError(self._contradiction(), error.certificate) from None

    def contradicted(self) -> Vector:
        """1 on the strata that have no pairing."""
        left_over = shortfall(self._codings(), within=multiply(self.possible))
        return indicator(parts.tabulated(left_over.marginal(*self._shared)))

    @property
    def has_closed_form(self) -> bool:
        return len(self.possible) == 1 and _leaves_first(self.possible[0].support) is not None

    def cell_bounds(self, joint: Vector, names: Sequence[str]) -> tuple[Vector, Vector]:
        """The low and the high end for each cell of some variables. `joint` is the estimate."""
        if self.has_closed_form:
            return self._by_flows(joint, names)
        estimate, within = joint.marginal(*names), multiply(self.possible)
        found = {
            cell: bounds([self.first, self.second], dict(zip(names, cell, strict=True)), within)
            for cell in progress(estimate.support, "summary")
        }
        low, high = (
            Vector({cell: ends[side] for cell, ends in found.items()}, on=estimate.carrier)
            for side in (0, 1)
        )
        return low, high

    @property
    def _shared(self) -> list[str]:
        return shared(named(self.first.carrier), named(self.second.carrier))

    def _codings(self) -> list[Vector]:
        own = zip(*(named(pairs.carrier).variables for pairs in self.possible), strict=True)
        surveys = zip((self.first, self.second), own, strict=True)
        return [survey.marginal(*self._shared, *names) for survey, names in surveys]

    def _by_flows(self, joint: Vector, names: Sequence[str]) -> tuple[Vector, Vector]:
        """Within each stratum, a cell is a rectangle."""
        (pairs,), strata = self.possible, self._shared
        x, y = named(pairs.carrier).variables
        asked, edges = list(dict.fromkeys([*strata, *names])), _leaves_first(pairs.support) or []
        firsts, seconds = (list(dict.fromkeys(ends)) for ends in zip(*edges, strict=True))
        pairing = joint.marginal(*strata, x, y)
        cells = Listing.of(indicator(joint).marginal(*asked))
        (_, blocks), (image, keys) = (
            cells.image(named(cells.carrier).project(*own)) for own in (strata, names)
        )

        def mass(table: Vector, evidence: Mapping[str, Label]) -> Scalars:
            own = [name for name in named(table.carrier).variables if name in asked]
            return cells.entries(table.where(evidence).marginal(*own))

        masses = [
            *(mass(self.first, {x: i}) for i in firsts),
            *(mass(self.second, {y: j}) for j in seconds),
            *(cells.entries(pairing.where({x: i, y: j}).marginal(*strata)) for i, j in edges),
        ]
        masses.append(cells.entries(pairing.marginal(*strata)))  # It bounds every sum below.
        whole, denominators = block_numerators(masses, [blocks] * len(masses))
        rest = iter(whole)
        rows, columns, capacities = (dict(zip(own, rest)) for own in (firsts, seconds, edges))  # noqa: B905
        others = {j: -columns[j] for j in seconds}
        for (_, j), capacity in capacities.items():
            others[j] += capacity
        ends = (
            sum(rows.values()) - _flow(rows, others, capacities),
            _flow(rows, columns, capacities),
        )
        low, high = (
            block_sums(scalars(end), denominators, blocks, keys, len(image)) for end in ends
        )
        return image.vector(low), image.vector(high)

    def _contradiction(self) -> str:
        strata = self.first.marginal(*self._shared)
        shares = strata * self.contradicted()
        largest = sorted(shares.nonzero(), key=lambda item: -item[1])
        dropping = ", or pass drop=True to leave those strata out" if shares != strata else ""
        return (
            "The surveys spread over their own codings in ways that no population can, in "
            f"{count(len(largest))} of the strata of {brief(tuple(self._shared))}: "
            f"{listing(f'{brief(stratum)} {percent(share)}' for stratum, share in largest)}. "
            f"Share fewer variables, or recode both surveys to the common levels first{dropping}."
        )


def _leaves_first(pairs: Iterable[Pair]) -> list[Pair] | None:
    """The edges of a forest, each of which ends in a leaf once the earlier ones are gone."""
    order: list[Pair] = []
    left = list(pairs)
    while left:
        firsts, seconds = (Counter(ends) for ends in zip(*left, strict=True))
        inner = [(i, j) for i, j in left if firsts[i] > 1 and seconds[j] > 1]
        if len(inner) == len(left):
            return None
        order += [(i, j) for i, j in left if firsts[i] == 1 or seconds[j] == 1]
        left = inner
    return order


def _flow(
    supplies: Mapping[Label, Array], demands: Mapping[Label, Array], edges: Mapping[Pair, Array]
) -> Array:
    """The maximum flow in a forest, entry by entry. `edges` has capacities, leaves first."""
    supplies, demands, flows = dict(supplies), dict(demands), []
    for (i, j), capacity in edges.items():
        flow = np.minimum(capacity, np.minimum(supplies[i], demands[j]))
        supplies[i], demands[j] = supplies[i] - flow, demands[j] - flow
        flows.append(flow)
    return sum(flows[1:], flows[0])
