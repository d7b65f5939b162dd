"""The statistics of a conditional test, each as a rational that puts the tables in its order.

Let C and S be the cliques and separators of the larger model. The deviance grows with
∏ n_C^n_C / ∏ n_S^n_S. The chance of that model's clique counts falls as ∏ n_C! / ∏ n_S! grows.
Pearson's statistic is Σ m₁² / m₀ − N, for the fitted counts of the two models.

Floats order the tables that lie further apart than a derived error, and integers order the rest.
Below, u is `ROUNDOFF`; a sum of k terms, in any order, is off by at most 2ku times their sizes.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from functools import cache, cached_property

import gmpy2
import numpy as np

from fiberprod.decomposable.occupied import Coding
from fiberprod.decomposable.reference import Deck, Reference, Tables
from fiberprod.decomposable.structure import Structure
from fiberprod.rationals import mpq
from fiberprod.scalars.factorials import LOG_ERROR, ROUNDOFF, log_factorial, log_self_power
from fiberprod.scalars.integers import Array
from fiberprod.scalars.powers import Powers

_rationals: Callable[[Array], Array] = np.frompyfunc(mpq, 1, 1)


class Discrepancy(ABC):
    """How far the tables of a reference set lie from its model, towards a larger one."""

    def __init__(self, reference: Reference, larger: Structure) -> None:
        self.reference, self.larger = reference, larger

    def is_extreme(self, tables: Tables) -> Array:
        """For each table, whether it lies at least as far as the observed one."""
        (values, error), (observed, own_error) = self.rough(tables), self._roughly_observed
        gaps = values - observed
        found: Array = gaps > 0
        if len(close := np.flatnonzero(~(np.abs(gaps) > error + own_error))):  # NaN is close.
            found[close] = self.settled(tables.take(close))
        return found

    def settled(self, tables: Tables) -> list[bool]:
        """`is_extreme`, without floats."""
        return [value >= self.observed for value in self.exact(tables)]

    @cached_property
    def observed(self) -> mpq:
        return self.exact(self.reference.observed)[0]

    @cached_property
    def _roughly_observed(self) -> tuple[Array, Array | float]:
        return self.rough(self.reference.observed)

    @abstractmethod
    def exact(self, tables: Tables) -> list[mpq]:
        """The rational of each table."""

    @abstractmethod
    def rough(self, tables: Tables) -> tuple[Array, Array | float]:
        """An increasing function of that rational, with a bound on its error."""

    @staticmethod
    @abstractmethod
    def together(first: mpq, second: mpq) -> mpq:
        """The rational of a table, from those of two strata."""


class _CellProduct(Discrepancy):
    """∏ g(n_C) / ∏ g(n_S), for some g with 1 ≤ g(n) ≤ n^n."""

    factor: Callable[[int], int]
    log_factors: Callable[[Array], Array]
    product: Callable[[Counter[int]], Powers]  # From the exponent of each g(n).

    @staticmethod
    def together(first: mpq, second: mpq) -> mpq:
        return first * second

    def exact(self, tables: Tables) -> list[mpq]:
        factor = cache(self.factor)
        above, below = (np.hstack(side).tolist() for side in self._margins(tables))
        return [
            mpq(math.prod(map(factor, top)), math.prod(map(factor, bottom)))
            for top, bottom in zip(above, below, strict=True)
        ]

    def rough(self, tables: Tables) -> tuple[Array, float]:
        """A margin adds at most one nonzero term for each row, and at most N log N in all."""
        above, below = (
            np.sum([self.log_factors(counts).sum(axis=1) for counts in side], axis=0)
            for side in self._margins(tables)
        )
        margins, total = 2 * len(self.larger.cliques), self.reference.total
        relative = LOG_ERROR + 2 * (tables.rows + margins) * ROUNDOFF
        return above - below, relative * margins * total * math.log(total)

    def settled(self, tables: Tables) -> list[bool]:
        """Tables with the same counts in other places tie, so each such kind is settled once."""
        above, below = (np.sort(np.hstack(side)) for side in self._margins(tables))
        answers: dict[bytes, bool] = {}
        kinds = [row.tobytes() for row in np.hstack([above, below])]
        for kind, top, bottom in zip(kinds, above, below, strict=True):
            if kind not in answers:
                ratio = self._product(top, bottom) / self._observed_product
                answers[kind] = ratio.sign() >= 0
        return [answers[kind] for kind in kinds]

    @cached_property
    def _observed_product(self) -> Powers:
        return self._product(
            *(np.hstack(side)[0] for side in self._margins(self.reference.observed))
        )

    def _product(self, above: Array, below: Array) -> Powers:
        exponents = Counter(above[above > 1].tolist())
        exponents.subtract(below[below > 1].tolist())
        return self.product(exponents)

    def _margins(self, tables: Tables) -> tuple[list[Array], list[Array]]:
        """The counts on each clique and on each separator, with a line for each table.

        An empty separator holds the total in every table, so it is left out.
        """

        def counts(names: tuple[str, ...]) -> Array:
            if not names:
                return np.zeros((tables.size, 0), int)
            return self.reference.cells(tables, names).sums(tables.counts).reshape(tables.size, -1)

        return list(map(counts, self.larger.cliques)), list(map(counts, self.larger.separators))


class Deviance(_CellProduct):
    factor = staticmethod(lambda n: gmpy2.mpz(n) ** n)
    log_factors = staticmethod(log_self_power)
    product = staticmethod(lambda times: Powers.of((mpq(n), n * e) for n, e in times.items()))


class Improbability(_CellProduct):
    factor = staticmethod(gmpy2.fac)
    log_factors = staticmethod(log_factorial)
    product = staticmethod(lambda times: Powers.of_rising((mpq(1), n, e) for n, e in times.items()))


class Pearson(Discrepancy):
    """Σ m₁² / m₀ is a sum of products over the larger model's cliques, taken from last to first."""

    @staticmethod
    def together(first: mpq, second: mpq) -> mpq:
        return first + second

    def exact(self, tables: Tables) -> list[mpq]:
        return list(self._sum(tables, _rationals, self._exact_inverses))

    def rough(self, tables: Tables) -> tuple[Array, Array | float]:
        """No term is negative, so relative errors add up.

        A clique brings one sum over the rows and 6 more roundings, and a deck brings 2.
        """
        try:
            with np.errstate(all="raise"):
                values = self._sum(tables, _floats, self._rough_inverses)
        except FloatingPointError:
            return np.full(tables.size, np.nan), np.nan
        roundings = len(self.larger.cliques) * (tables.rows + 6) + 2 * len(self.reference.decks)
        return values, 2 * roundings * ROUNDOFF * values

    def _sum(self, tables: Tables, cast: Callable[[Array], Array], inverses: list[Array]) -> Array:
        steps, reference = self.larger._steps, self.reference
        factors: list[list[Array]] = [[] for _ in steps]
        for deck, cards, inverse in zip(reference.decks, tables.cards, inverses, strict=True):
            factors[self.larger._owner(deck.step.clique) or 0].append(inverse.take(cards))

        def terms(number: int) -> Array:
            """n_C² times the clique's factors, shared out among the rows of each cell."""
            cells = reference.cells(tables, steps[number].clique)
            counts = cells.sums(tables.counts).take(cells.codes)
            found = cast(counts if tables.counts is None else counts * tables.counts)
            for factor in factors[number]:
                found *= factor
            return found

        for number in range(len(steps) - 1, 0, -1):
            cells = reference.cells(tables, steps[number].separator)
            squares = np.maximum(cells.sums(tables.counts), 1) ** 2
            message = cells.sums(terms(number)) / cast(squares)
            factors[steps[number].parent].append(message.take(cells.codes))
        total: Array = terms(0).sum(axis=1) / reference.total
        return total

    @cached_property
    def _exact_inverses(self) -> list[Array]:
        return [_inverse(deck, _rationals) for deck in self.reference.decks]

    @cached_property
    def _rough_inverses(self) -> list[Array]:
        return [_inverse(deck, _floats) for deck in self.reference.decks]


def _inverse(deck: Deck, cast: Callable[[Array], Array]) -> Array:
    """One over each card's fitted chance, given its separator's cell."""
    totals = Coding(deck.keys, len(deck.keys)).sums(deck.counts)
    inverse: Array = cast(totals[deck.keys]) / cast(deck.counts)
    return inverse


def _floats(whole: Array) -> Array:
    return whole.astype(float)


STATISTICS: dict[str, type[Discrepancy]] = {
    "deviance": Deviance,
    "pearson": Pearson,
    "probability": Improbability,
}
