"""The reference set of a test: all tables that have the observed clique counts.

Given those counts, a table's probability is in proportion to 1 / ∏ n!, whatever the parameters.
Each clique is a *deck* with a card for each occupied cell. A table grows deck by deck: within each
cell of the separator, the cells so far and the cards are the rows and columns of a two-way table
with known margins, which a `Join` lists or draws. When there are few observations for each cell, it
is quicker to `deal` a card to each of them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from itertools import accumulate, pairwise
from operator import mul
from typing import NamedTuple

import gmpy2
import numpy as np

from fiberprod.decomposable.graph import Names, Step
from fiberprod.decomposable.joins import Join
from fiberprod.decomposable.occupied import Coding, Occupied, combined
from fiberprod.decomposable.structure import Structure
from fiberprod.errors import TooLargeError
from fiberprod.probability import deal
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.factorials import factorial_ratio
from fiberprod.scalars.integers import Array
from fiberprod.text import count, progress

MAX_STEPS = 10**10  # A step deals two cards, in about 20 ns.
MAX_HELD = 2**25  # Numbers in one array of tables.
MAX_WEIGHT_BITS = 2**34

_BATCH = 2**17  # Numbers that stay in the processor's cache.
_CELL_STEPS, _WAVE_STEPS = 12, 20_000  # The cost of one hypergeometric draw, and of a call.


class Tables(NamedTuple):
    """Some tables, as rows that each hold a card from every deck and a count.

    Arrays have the axes (table, row), and may broadcast. Without `counts`, each row counts once.
    """

    cards: list[Array]
    counts: Array | None
    size: int

    @property
    def rows(self) -> int:
        return int(self.cards[0].shape[1])

    def take(self, chosen: Array) -> Tables:
        cards = [held if len(held) == 1 else held[chosen] for held in self.cards]
        return Tables(cards, None if self.counts is None else self.counts[chosen], len(chosen))


class Deck(NamedTuple):
    """The cards of one clique, sorted by their `keys`, which number the separator's cells."""

    step: Step
    levels: Mapping[str, Coding]  # Of the residual, on each card.
    counts: Array
    keys: Array
    parent_keys: Array  # The key of each card of the parent's deck.
    # A variable in no clique has a card for each level. Its counts are free, up to the total.
    is_free: bool = False


class Reference:
    """The tables on some variables that agree with the observed one on a model's cliques."""

    def __init__(self, observed: Occupied, model: Structure, variables: Names) -> None:
        self.total = int(observed.counts.sum())
        self.decks: list[Deck] = []
        held: list[Coding] = []
        for step in model._steps or [Step((), (), (), 0)]:
            held.append(cards := observed.cells(step.separator + step.residual).ranked())
            keys = observed.cells(step.separator).ranked().codes
            levels = {
                name: Coding(cards.representatives(codes), size)
                for name, (codes, size) in ((x, observed.levels[x]) for x in step.residual)
            }
            own, parents = cards.representatives(keys), held[step.parent].representatives(keys)
            self.decks.append(Deck(step, levels, cards.sums(observed.counts), own, parents))
        for name in (name for name in variables if name not in model._homes):
            held.append(cards := observed.levels[name])
            levels = {name: Coding(np.arange(cards.size), cards.size)}
            step, counts = Step((name,), (), (name,), 0), np.full(cards.size, self.total)
            keys, parents = np.zeros(cards.size, np.intp), np.zeros(held[0].size, np.intp)
            self.decks.append(Deck(step, levels, counts, keys, parents, is_free=True))
        self.observed = Tables([cards.codes[None] for cards in held], observed.counts[None], 1)

    def cells(self, tables: Tables, names: Names) -> Coding:
        """Each row's cell in the table on some variables. No two tables share a code."""
        codings = []
        for deck, cards in zip(self.decks, tables.cards, strict=True):
            levels = [coding for name, coding in deck.levels.items() if name in names]
            if levels and len(levels) == len(deck.step.clique):
                codings.append(Coding(cards, len(deck.counts)))
            elif levels:
                codes, size = combined(levels, len(deck.counts))
                codings.append(Coding(codes.take(cards), size))
        return combined(codings, tables.rows).apart(tables.size)

    def listed(self, most: int) -> tuple[Tables, list[mpz]] | None:
        """All the tables, with weights in proportion to their chances, unless they are too many."""
        if self._doublings() >= most.bit_length() or self._joins is None:
            return None
        counts = self.decks[0].counts[:, None]
        for join in self._joins:
            if (longer := join.listed(counts, min(most, MAX_HELD // join.height))) is None:
                return None
            counts = longer
        bits = int(np.ptp(counts, axis=1).sum()) * self.total.bit_length()
        if bits * counts.shape[1] > MAX_WEIGHT_BITS:
            return None
        return self._filled(counts), _weights(counts.T)

    def drawn(self, draws: int, rng: np.random.Generator) -> Iterator[Tables]:
        """Independent draws, in batches."""
        batch, steps = max(_BATCH // self.total, 1), math.inf
        draw: Callable[[int, np.random.Generator], Tables] = self._dealt
        if self.total * len(self.decks) <= MAX_HELD:
            steps = draws * self.total * (len(self.decks) - 1) // 2
        if self._joins and not self.decks[-1].is_free:
            cells = sum(len(join.rows) for join in self._joins)
            waves = sum(len(join.waves) for join in self._joins)
            together = max(min(_BATCH * waves // 2, MAX_HELD) // (8 * cells), 1)
            cost = draws * cells * _CELL_STEPS + (draws // together + 1) * waves * _WAVE_STEPS
            if cost < steps:
                batch, steps, draw = together, cost, self._drawn_by_cell
        if steps > MAX_STEPS:
            raise TooLargeError(
                f"{count(draws)} draws of a table of {count(self.total)} observations are past the "
                f"limit of {count(MAX_STEPS)} steps, or of {count(MAX_HELD)} numbers in one table; "
                "ask for fewer `draws`, test against a closer model, or use `p_value`."
            )
        for start in progress(range(0, draws, batch), "test"):
            yield draw(min(batch, draws - start), rng)

    def _dealt(self, size: int, rng: np.random.Generator) -> Tables:
        first, *later = self.decks
        held = [np.repeat(np.arange(len(first.counts)), first.counts)[None]]
        for deck in later:
            if deck.is_free:
                held.append(rng.integers(len(deck.counts), size=(size, self.total)))
            else:
                units = deck.parent_keys.take(held[deck.step.parent])
                cards = np.repeat(np.arange(len(deck.counts)), deck.counts)
                dealt = deal(np.broadcast_to(units, (size, self.total)), deck.keys[cards], rng)
                held.append(cards.take(dealt))
        if not self._joins or 2 * len(self._joins[-1].rows) > self.total:
            return Tables(held, None, size)
        # A statistic is quicker on the few cells than on the many observations.
        places = held[0]
        for join, cards in zip(self._joins, held[1:], strict=True):
            places = join.offsets.take(places) + cards
        cells = Coding(places, len(self._joins[-1].rows)).apart(size)
        return self._filled(cells.sums(None).reshape(size, -1).T)

    def _drawn_by_cell(self, size: int, rng: np.random.Generator) -> Tables:
        counts = np.repeat(self.decks[0].counts[:, None], size, axis=1)
        for join in self._joins or ():
            counts = join.drawn(counts, rng)
        return self._filled(counts)

    def _filled(self, counts: Array) -> Tables:
        cards = [np.arange(len(self.decks[0].counts))]
        for join in self._joins or ():
            cards = [*(held[join.rows] for held in cards), join.columns]
        by_table = np.ascontiguousarray(counts.T)
        return Tables([held[None] for held in cards], by_table, len(by_table))

    def _doublings(self) -> int:
        """There are at least 2 to this power tables: k rows and k columns allow k! ≥ 2^(k − 1)."""
        sides = (
            np.minimum(np.bincount(d.keys), np.bincount(d.parent_keys)) for d in self.decks[1:]
        )
        return sum(int((side - 1).sum()) for side in sides)

    @cached_property
    def _joins(self) -> list[Join] | None:
        """A join for each deck but the first, unless they have too many cells."""
        cards, joins, held = [np.arange(len(self.decks[0].counts))], [], 0
        for deck in self.decks[1:]:
            keys = deck.parent_keys[cards[deck.step.parent]]
            held += int(np.bincount(deck.keys)[keys].sum()) * (len(cards) + 8)
            if held > MAX_HELD:
                return None
            joins.append(join := Join(keys, deck.keys, deck.counts, deck.is_free))
            cards = [*(earlier[join.rows] for earlier in cards), join.columns]
        return joins


def _weights(tables: Array) -> list[mpz]:
    """Whole numbers in proportion to 1 / ∏ n!. Neighbours differ little, however large n is."""
    ratios = (factorial_ratio(a[a != b].tolist(), b[a != b].tolist()) for a, b in pairwise(tables))
    relative = list(accumulate(ratios, mul, initial=mpq(1)))
    common = gmpy2.lcm(*(weight.denominator for weight in relative))
    return [weight.numerator * (common // weight.denominator) for weight in relative]
