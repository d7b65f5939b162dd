"""Proposes the extension that is nearest to a start, in floats of any precision.

That extension is the start times a positive *factor* on each table's cells. Proportional fitting
rescales one factor at a time. Near a boundary and on long cycles it crawls, so Newton's method
takes over. Its steps come from conjugate gradients, which need no matrix.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from operator import attrgetter
from typing import Any

import attrs
import gmpy2
import numpy as np
from toolz import groupby

from fiberprod.extensions.equations import Equations, Separator
from fiberprod.extensions.exact import sum_by
from fiberprod.scalars.integers import Array
from fiberprod.text import progress

FLOAT_BITS = 53
_SLOW_SWEEP = 0.8  # Newton's method starts once a sweep leaves this share of the error.
_LOST_BITS = 8  # To rounding, in a sum over many cells.

_exp = np.frompyfunc(gmpy2.exp, 1, 1)
_mpfr = np.frompyfunc(gmpy2.mpfr, 1, 1)


def propose(
    equations: Equations, start: Sequence[Array], bits: int, patience: int
) -> tuple[list[Array], Array] | None:
    """Each table's factor and each unknown's share of the total, unless the fit gets nowhere.

    `start` has exact weights for the cells of each clique. Newton's method stops after `patience`
    steps that have not halved the error.
    """
    with gmpy2.context(precision=bits), np.errstate(all="ignore"):
        fit = _Fit(
            equations,
            [_shares(weights, weights.max(), bits) for weights in start],
            _shares(np.concatenate([m.counts for m in equations.margins]), equations.total, bits),
            gmpy2.exp2(_LOST_BITS - bits) if bits > FLOAT_BITS else 2.0 ** (_LOST_BITS - bits),
        )
        factors = fit.by_newton(fit.proportionally(), patience)
        cells = fit.cells(factors)
        is_positive = all(((x > 0) & (x < np.inf)).all() for x in (factors, *cells))
        if not (is_positive and fit.error(cells) < fit.noise**0.5):
            return None
        return fit.split(factors), np.concatenate(cells)


def weights(equations: Equations, start: Sequence[Array], factors: Sequence[Array]) -> list[Array]:
    """For each clique, the start times the factors, summed over the cliques below it.

    Within a cell of its separator, these are in proportion to the clique's probabilities.
    """
    products = list(start)
    for margin, factor in zip(equations.margins, factors, strict=True):
        products[margin.clique] = products[margin.clique] * factor[margin.keys]
    for link in reversed(equations.separators):
        message = sum_by(link.child_keys, products[link.child], link.size)
        products[link.parent] = products[link.parent] * message[link.parent_keys]
    return products


@attrs.frozen(eq=False)
class _Fit:
    """`targets`, like the factors, has an entry for each cell of each table, in turn."""

    equations: Equations
    start: list[Array]
    targets: Array
    noise: Any
    _spans: list[slice] = attrs.field(init=False)

    @_spans.default
    def _of_each_table(self) -> list[slice]:
        ends = np.cumsum([len(margin.cells) for margin in self.equations.margins]).tolist()
        return list(map(slice, [0, *ends], ends))

    def split(self, values: Array) -> list[Array]:
        return [values[span] for span in self._spans]

    def cells(self, factors: Array) -> list[Array]:
        """The probabilities of each clique's cells."""
        cells = weights(self.equations, self.start, self.split(factors))
        cells[0] = cells[0] / cells[0].sum()
        for link in self.equations.separators:
            _absorb(cells, link)
        return cells

    def margins(self, cells: Sequence[Array]) -> Array:
        sums = [sum_by(m.keys, cells[m.clique], len(m.counts)) for m in self.equations.margins]
        return np.concatenate(sums)

    def error(self, cells: Sequence[Array]) -> Any:
        return abs(self.margins(cells) / self.targets - 1).max()

    def proportionally(self) -> Array:
        """Factors from sweeps over the tables, for as long as those gain much."""
        sizes = np.array([len(margin.counts) for margin in self.equations.margins])
        factors: Array = np.ones_like(self.targets) / sizes.repeat(sizes) ** 0.5
        error = np.inf
        homes = groupby(lambda n: self.equations.margins[n].clique, range(len(self._spans)))
        while True:
            worst, cells, waiting = 0, self.cells(factors), dict(homes)
            for here in _tour(self.equations.separators, cells):
                for n in waiting.pop(here, ()):
                    margin, span = self.equations.margins[n], self._spans[n]
                    ratios = self.targets[span] / sum_by(
                        margin.keys, cells[here], len(margin.counts)
                    )
                    # A scale is free. This one keeps the product along a long cycle within floats.
                    factors[span] *= ratios * len(ratios) ** 0.5 / (factors[span] @ ratios)
                    cells[here] = cells[here] * ratios[margin.keys]
                    worst = max(worst, abs(ratios - 1).max())
            if not self.noise < worst < _SLOW_SWEEP * error:
                return factors
            error = worst

    def by_newton(self, factors: Array, patience: int) -> Array:
        best, least, record, idle = factors, np.inf, np.inf, 0
        for _ in progress(count(), "fitting"):
            cells = self.cells(factors)
            if (error := self.error(cells)) < least:
                best, least = factors, error
            record, idle = (error, 0) if error < record / 2 else (record, idle + 1)
            is_settled = idle > 2 and least < self.noise**0.8
            if not self.noise < error < np.inf or idle > patience or is_settled:
                break
            step = self._step(cells, error)
            # A step is shortened if it would raise some cell manyfold.
            rise = max(change.max() for change in self._changes(cells, step))
            if rise > 1:
                step = step * float(1 + gmpy2.log(rise)) / rise
            factors = factors * (_exp(step) if step.dtype == object else np.exp(step))
        return best

    def _changes(self, cells: Sequence[Array], step: Array) -> list[Array]:
        """How the logarithms of the cells change with those of the factors, to first order."""
        changes = [np.zeros_like(own) for own in cells]
        for margin, span in zip(self.equations.margins, self._spans, strict=True):
            changes[margin.clique] += step[span][margin.keys]
        masses = {}
        for child, parent, size, keys, parent_keys in reversed(self.equations.separators):
            masses[child] = sum_by(keys, cells[child], size)
            mean = sum_by(keys, cells[child] * changes[child], size) / masses[child]
            changes[parent] += mean[parent_keys]
            changes[child] -= mean[keys]
        changes[0] -= cells[0] @ changes[0]
        for child, parent, size, keys, parent_keys in self.equations.separators:
            mean = sum_by(parent_keys, cells[parent] * changes[parent], size) / masses[child]
            changes[child] += mean[keys]
        return changes

    def _step(self, cells: Sequence[Array], error: Any) -> Array:
        """The change of the factors' logarithms that meets the targets, to first order."""
        margins = self.margins(cells)
        residual, step = self.targets - margins, np.zeros_like(margins)
        direction = residual / margins
        size = residual @ direction
        enough = max(min(error, 0.01) * error, self.noise / 4)
        # Overlapping tables make the equations singular, which a slight ridge mends.
        ridge = margins * max(self.noise, min(error, 1) ** 2 / 1000)
        for _ in range(2 * len(margins)):
            changes = self._changes(cells, direction)
            moved = self.margins(list(map(np.multiply, cells, changes))) + ridge * direction
            if not (curvature := direction @ moved) > 0:
                break
            step = step + direction * (size / curvature)
            residual = residual - moved * (size / curvature)
            relative = residual / margins
            if not abs(relative).max() > enough:
                break
            size, before = residual @ relative, size
            direction = relative + direction * (size / before)
        return step


def _absorb(cells: list[Array], link: Separator) -> None:
    """Gives the child the parent's margin on their separator."""
    child, parent, size, keys, parent_keys = link
    ratios = sum_by(parent_keys, cells[parent], size) / sum_by(keys, cells[child], size)
    cells[child] = cells[child] * ratios[keys]


def _tour(separators: Sequence[Separator], cells: list[Array]) -> Iterator[int]:
    """Walks round the tree of cliques, and brings each change to their cells along."""
    below = groupby(attrgetter("parent"), separators)
    here, stack = 0, list[Separator]()
    while True:
        yield here
        for link in below.pop(here, ()):
            stack += (
                Separator(link.parent, link.child, link.size, link.parent_keys, link.child_keys),
                link,
            )
        if not stack:
            return
        _absorb(cells, link := stack.pop())
        here = link.child


def _shares(counts: Array, total: Any, bits: int) -> Array:
    shares: Array = _mpfr(counts) / total if bits > FLOAT_BITS else (counts / total).astype(float)
    return shares
