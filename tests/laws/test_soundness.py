"""No random theorem fails on numbers, and a fault in any rule makes one that does."""

from itertools import chain

import attrs
import pytest

from fiberprod import laws
from fiberprod.laws.theorems import derive, hypotheses, rules, search, terms
from fiberprod.laws.theorems.terms import ONE, Atom, Kind, Monomial
from fiberprod.laws.trial import Trial
from fiberprod.probability import indicator, reciprocal
from tests.laws.random_laws import examine, ones

PROGRAMS = 35


@pytest.mark.parametrize("seed", range(PROGRAMS))
def test_random_theorems_hold_on_numbers(seed):
    theorems, witness = examine(seed)
    assert theorems > 0
    assert witness is None, str(witness)


def every_map_is_one_to_one(patch):
    readings = Atom.readings

    def both_ways(atom):
        if atom.symbol.kind is not Kind.FUNCTION or len(atom.nodes) != 2:
            return readings(atom)
        return [*readings(atom), ((atom.symbol, -1, atom.nodes[1:]), atom.nodes[1:], atom.nodes[0])]

    patch(Atom, "readings", both_ways)


def sums_ignore_exponents(patch):
    touching, neighbours = Monomial.touching, search._neighbours

    def flat(term):
        return attrs.evolve(term, powers={x: min(n, 1) for x, n in term.powers.items()})

    patch(Monomial, "touching", lambda term, nodes: touching(flat(term), nodes))
    patch(search, "_neighbours", lambda term: neighbours(flat(term)))


def zero_to_the_zero_is_one(patch):
    multiplied = terms.multiplied
    patch(terms, "multiplied", lambda x: {atom: n for atom, n in multiplied(x).items() if n})


def a_power_unfolds_once(patch):
    patch(rules, "multiplied", lambda factors: dict(x for x in factors if x[0] != factors[-1][0]))


def almost_surely_is_surely(patch):
    define = hypotheses._define
    patch(hypotheses, "_define", lambda atom, body, where: define(atom, body, ONE))


def independence_ignores_what_is_given(patch):
    factorize = hypotheses.factorize
    patch(hypotheses, "factorize", lambda j, all: factorize(j, [x._replace(given=()) for x in all]))


def nothing_cancels_in_a_sum(patch):
    patch(Monomial, "is_nonnegative", property(lambda term: True))


def every_guard_is_implied(patch):
    for module in rules, search:
        patch(module, "beside", lambda term, atom: rules.Facts(term.nodes, term.powers))


def like_terms_cancel(patch):
    def apply(step, all):
        return tuple(x for n, x in enumerate(all) if n not in (step.at, step.later))

    patch(rules.Collect, "apply", apply)


# Each with a program that shows it. `python -m tests.laws.test_soundness` looks for those.
FAULTS = {
    every_map_is_one_to_one: 0,
    sums_ignore_exponents: 28,
    zero_to_the_zero_is_one: 0,
    a_power_unfolds_once: 2,
    almost_surely_is_surely: 6,
    independence_ignores_what_is_given: 33,
    nothing_cancels_in_a_sum: 12,
    every_guard_is_implied: 0,
    like_terms_cancel: 20,
}


@pytest.mark.parametrize("plant", FAULTS)
def test_a_fault_in_a_rule_is_caught(plant, monkeypatch):
    plant(monkeypatch.setattr)
    assert examine(FAULTS[plant])[1] is not None


def dropping_any_guard(theory, at, term):
    return (rules.DropGuard(at, atom, ()) for atom, n in term.powers.items() if n == 0)


def unfolding_anywhere(theory, at, term):
    for known in (x for x in theory.definitions if x.reason == "hypothesis"):
        for atom in (x for x in term.powers if x.symbol is known.atom.symbol):
            yield rules.Unfold(at, known, dict(zip(known.atom.nodes, atom.nodes, strict=True)))


def folding_anything(theory, at, term):
    for known in theory.sums:
        (pattern,) = known.body.powers
        for atom in (x for x in term.powers if x.symbol is pattern.symbol and term.summed):
            yield rules.Fold(at, known, dict(zip(pattern.nodes, atom.nodes, strict=True)))


def no_zeros(some):
    f = some.dist(some.finset())
    return (f / f)[some.element(f.carrier)], 1


def in_a_sign(some):
    f = some.dist(some.finset())
    return laws.at_most(1, indicator(f)[some.element(f.carrier)])


def in_a_divisor(some):
    f = some.dist(some.finset())
    return reciprocal(indicator(f)), ones(f.carrier)


def in_a_sum_that_divides(some):
    f = some.dist(some.finset())
    return reciprocal(indicator(f) + f), reciprocal(ones(f.carrier) + f)


def surely_equal(some):
    f, cod = some.dist(some.finset()), some.finset()
    k, l = some.kernel(f.carrier, cod), some.kernel(f.carrier, cod)
    some.assume(k.equals(l, almost_surely=f))
    return k, l


def squares_sum_to_one(some):
    f = some.dist(some.finset())
    return (f * f).total, 1


@pytest.mark.parametrize(
    ("statement", "careless"),
    [
        (no_zeros, dropping_any_guard),
        (in_a_sign, dropping_any_guard),
        (in_a_divisor, dropping_any_guard),
        (in_a_sum_that_divides, dropping_any_guard),
        (surely_equal, unfolding_anywhere),
        (squares_sum_to_one, folding_anything),
    ],
)
def test_the_checker_refuses_what_a_careless_search_finds(statement, careless, monkeypatch):
    steps = search.Theory._steps
    monkeypatch.setattr(search.Theory, "_steps", lambda *x: chain(steps(*x), careless(*x)))
    found = derive(Trial.of(laws.law(statement), None, "theorem", None, None))
    assert "the checker refuses a step" in found.reason


if __name__ == "__main__":
    for plant in FAULTS:
        with pytest.MonkeyPatch.context() as patches:
            plant(patches.setattr)
            print(
                plant.__name__, next((seed for seed in range(PROGRAMS) if examine(seed)[1]), None)
            )
