"""The exact conditional test of a decomposable model against a larger one.

The p-value is the chance, given the smaller model's clique counts, of a table that lies at least as
far from that model as the observed one. It is summed over all such tables if they are few. The
variables that are in every clique of both models cut the table into independent strata, whose laws
can be convolved instead. Failing both, it is (1 + hits) / (1 + draws), which is a valid p-value in
its own right, since the observed table is one more draw.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from functools import reduce
from itertools import compress
from typing import Literal, TypeAlias

import attrs
import numpy as np

from fiberprod.decomposable.discrepancies import STATISTICS, Discrepancy
from fiberprod.decomposable.graph import Graph
from fiberprod.decomposable.occupied import Occupied
from fiberprod.decomposable.reference import MAX_WEIGHT_BITS, Reference
from fiberprod.decomposable.structure import Structure, check_model
from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.probability import MAX_BALLS, Vector, generator
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.gate import natural, rational
from fiberprod.sets import named
from fiberprod.text import brief, count, decimal, pretty

MAX_CONVOLVED = 10_000  # Observations. A stratum's exact statistic has about as many digits.

Statistic: TypeAlias = Literal["deviance", "pearson", "probability"]
Law: TypeAlias = dict[mpq, mpz]  # The weight of each value of a statistic.


@attrs.frozen(init=False, repr=False)
class ConditionalTest:
    """What `Fit.test` found. `draws` is None if all tables were accounted for."""

    statistic: Statistic
    p_value: mpq
    draws: int | None

    def __init__(self, statistic: Statistic, p_value: mpq, draws: int | None) -> None:
        _check_statistic(statistic)
        if not 0 < (p_value := rational(p_value)) <= 1:
            raise InputValueError(f"A p-value is above 0 and at most 1, not {decimal(p_value)}.")
        self.__attrs_init__(statistic, p_value, None if draws is None else _read_draws(draws))

    @property
    def is_exact(self) -> bool:
        """Whether `p_value` is the sum over all tables, and not an estimate from draws."""
        return self.draws is None

    def __repr__(self) -> str:
        return f"<ConditionalTest: {self}>"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        source = "all tables" if self.draws is None else f"{count(self.draws)} random tables"
        return f"p-value {decimal(self.p_value)} by {self.statistic}, from {source}"


def conditional_test(
    model: Structure,
    against: Structure | None,
    counts: Vector,
    statistic: Statistic,
    draws: int,
    seed: int | np.random.Generator | None,
) -> ConditionalTest:
    """`Fit.test`, for whole counts."""
    _check_statistic(statistic)
    draws, rng, grid = _read_draws(draws), generator(seed), named(counts.carrier)
    if against is None:
        against = Structure([grid.variables] if grid.variables else [])
    check_model(against)
    against.dimension(grid)  # It refuses a variable that the counts lack.
    smaller, larger = _differences(model, against)
    if not larger.cliques:
        return ConditionalTest(statistic, mpq(1), None)
    if counts.total > MAX_BALLS:
        raise TooLargeError(
            f"The test takes up to {count(MAX_BALLS)} observations, not "
            f"{count(int(counts.total))}; use `p_value`."
        )
    observed = Occupied.of(counts.marginal(*larger.variables))

    def measure(table: Occupied) -> Discrepancy:
        return STATISTICS[statistic](Reference(table, smaller, larger.variables), larger)

    whole = measure(observed)
    if listed := whole.reference.listed(draws):
        tables, weights = listed
        tail = sum(compress(weights, whole.is_extreme(tables)))
        return ConditionalTest(statistic, mpq(tail, sum(weights)), None)
    cliques = [deck.step.clique for deck in whole.reference.decks] + list(larger.cliques)
    common = [name for name in cliques[0] if all(name in clique for clique in cliques)]
    if common and counts.total <= MAX_CONVOLVED:
        codes, size = observed.cells(common).ranked()
        strata = (measure(observed.take(np.flatnonzero(codes == n))) for n in range(size))
        total = whole.reference.total
        room = MAX_WEIGHT_BITS // (4 * total * total.bit_length())  # For values as long as N^N.
        if p_value := _convolved(strata, min(draws, room)):
            return ConditionalTest(statistic, p_value, None)
    hits = sum(int(whole.is_extreme(batch).sum()) for batch in whole.reference.drawn(draws, rng))
    return ConditionalTest(statistic, mpq(1 + hits, 1 + draws), draws)


def _differences(smaller: Structure, larger: Structure) -> tuple[Structure, Structure]:
    """The two models without the variables that cannot bear on the test.

    If a variable's only clique is the same in both, so is its fitted law given the rest. Summing it
    out changes neither a statistic's order nor the law of what remains.
    """
    few, many = _neighbours(smaller), _neighbours(larger)
    for name in smaller.variables:
        if name not in many or not few[name] <= many[name]:
            lacking = sorted(few[name] - many[name])[:1] if name in many else []
            raise InputValueError(
                "The models are not nested: no clique of `against` holds "
                f"{brief((name, *lacking))}. Fit the smaller model and test it against the larger, "
                "or compare the two by `bayes_factor`."
            )
    waiting = list(few)
    while waiting:
        name = waiting.pop()
        near = few.get(name)
        if near is not None and near == many[name] and all(near - few[x] == {x} for x in near):
            del few[name], many[name]
            for other in near:
                few[other].remove(name)
                many[other].remove(name)
            waiting += sorted(near)

    def restricted(model: Structure) -> Structure:
        sets = [tuple(name for name in clique if name in many) for clique in model.cliques]
        return Structure(Graph(sets).cliques())

    return restricted(smaller), restricted(larger)


def _neighbours(model: Structure) -> dict[str, set[str]]:
    graph = Graph(model.cliques)
    pairs = zip(graph.names, graph.neighbours, strict=True)
    return {name: {graph.names[n] for n in near} for name, near in pairs}


def _convolved(strata: Iterable[Discrepancy], most: int) -> mpq | None:
    """The p-value from independent strata, unless that takes more than `most` tables or pairs."""
    listings, room = [], most
    for stratum in strata:
        if not (listed := stratum.reference.listed(room)):
            return None
        if listed[0].size > 1:
            listings.append((stratum, *listed))
            room -= listed[0].size
    if len(listings) < 2:
        return None
    together = listings[0][0].together
    observed = reduce(together, (stratum.observed for stratum, _, _ in listings))
    laws = (
        _law(zip(stratum.exact(tables), weights, strict=True))
        for stratum, tables, weights in listings
    )
    last, *others = sorted(laws, key=len, reverse=True)
    rest, room = others.pop(), 10 * most
    for law in reversed(others):
        if len(rest) * len(law) > min(most, room):
            return None
        room -= len(rest) * len(law)
        rest = _law((together(x, y), v * w) for x, v in rest.items() for y, w in law.items())
    # The greater the value of the rest, the more values of the last stratum reach the observed one.
    unreached, reached, tail = sorted(last), mpz(0), mpz(0)
    for value in sorted(rest):
        while unreached and together(value, unreached[-1]) >= observed:
            reached += last[unreached.pop()]
        tail += rest[value] * reached
    return mpq(tail, sum(rest.values()) * sum(last.values()))


def _law(weighted: Iterable[tuple[mpq, mpz]]) -> Law:
    law: Law = defaultdict(mpz)
    for value, weight in weighted:
        law[value] += weight
    return law


def _check_statistic(statistic: object) -> None:
    if not (isinstance(statistic, str) and statistic in STATISTICS):
        raise InputValueError(
            f"The statistic must be one of {tuple(STATISTICS)}, not {brief(statistic)}."
        )


def _read_draws(draws: object) -> int:
    if not (number := natural(draws, "`draws`")):
        raise InputValueError("`draws` must be at least 1; try 10_000.")
    return number
