"""Four ways to run one law: on random inputs, all small ones, indeterminates and abstract sets."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import chain
from random import Random
from typing import Any, TypeVar

import attrs

from fiberprod.laws.choices import Drawn, Listed, Outgrown, Seeded, Trail, Walk
from fiberprod.laws.derivation import Derivation
from fiberprod.laws.proof import Proof
from fiberprod.laws.scope import DEFAULT, REACH, Coverage, Inputs, Method, Scope, one_of
from fiberprod.laws.statement import METHODS, Law, Operation
from fiberprod.laws.theorems import derive
from fiberprod.laws.trial import Open, Outcome, Trial
from fiberprod.laws.verdict import Verdict, Witness
from fiberprod.scalars.gate import natural

MAX_OVERRUN = 12  # A size is given up when the run gets this many times as long as was asked.
MAX_SKIPPED_PER_CASE = 9  # A sample with more says little about the law.
_CASES_FOR_SHRINKING = 150
_CASES_BESIDE_A_THEOREM = 8

W = TypeVar("W", bound=Walk)


def check(
    law: Law,
    operation: Operation | None = None,
    *,
    by: Method = "sampling",
    inputs: Inputs | None = None,
    scope: Scope | None = None,
    seed: int = 0,
) -> Verdict:
    """Checks a law by "sampling", "enumeration", "proof" or "theorem".

    What is left out is the law's own. With `inputs="any"` the operands need not be consistent, and
    a case is skipped if the operation raises a `FiberprodError`. Other exceptions refute the law.
    `seed` is for sampling. A theorem has no bounds, so there `scope` concerns only its witnesses.

    >>> from fiberprod import laws
    >>> print(check(laws.margins, by="proof"))
    margins of markov passes by proof, in 317 cases: every shape up to size 4 with |M| up to 3,
    sets and fibers of up to 3; all masses
    """
    one_of(by, METHODS, "by")
    seed = natural(seed, "`seed`")
    trial = Trial.of(law, operation, by, inputs, scope)
    reach = REACH if scope is None and law.scope is DEFAULT else 0
    if by == "theorem":
        return _theorem(trial, seed, reach)
    if by == "sampling":
        return _sample(trial, seed, reach)
    if by == "enumeration":
        return _enumerate(trial, trial.nothing.bounds.cases)
    proof = Proof(trial)
    return _exhaust(trial, trial.nothing.bounds.cases, proof.start, proof.run)


def replay(law: Law, *values: Any, operation: Operation | None = None) -> Verdict:
    """Checks a law on one case: the inputs that it asks `some` for, in order.

    Meeting the law's hypotheses, such as consistency, is up to the caller.

    >>> from fiberprod import laws
    >>> same = fp.Map.identity(fp.FinSet("ab"))
    >>> f, g = fp.Dist.uniform(same.dom), fp.Dist({"a": "1/3", "b": "2/3"})
    >>> replay(laws.margins, same, same, f, g, operation=fp.left_markov)
    <Verdict: margins of left_markov is refuted by replay: at 'a', 1/3 ≠ 1/2>
    """
    trial = Trial.of(law, operation, "replay", None, None)
    outcome = trial.run(Listed((), math.inf, 1), values)
    if isinstance(outcome, Coverage):
        return trial.verdict(outcome)
    return trial.verdict(trial.nothing, outcome)


def _theorem(trial: Trial, seed: int, reach: int) -> Verdict:
    """Only numbers refute, and they have the last word: an impure law can fool the derivation."""
    found = derive(trial)
    is_derived = isinstance(found, Derivation)
    held, random = trial.nothing, Random(seed)
    if not is_derived and (witness := _enumerate(trial, held.bounds.cases).witness):
        return trial.verdict(held, witness)
    wanted = _CASES_BESIDE_A_THEOREM if is_derived else held.bounds.cases
    smallest = trial.run(Listed((), math.inf, held.bounds.denominator))
    drawn = (_run_drawn(trial, Seeded(random, reach)) for _ in range(MAX_OVERRUN * wanted))
    for outcome in chain([smallest], drawn):
        if isinstance(outcome, Witness):
            return trial.verdict(held, _smaller(trial, outcome) if is_derived else outcome)
        if isinstance(outcome, Coverage) and (held := held + outcome).cases >= wanted:
            break
    if isinstance(found, Open):
        return trial.verdict(held, found)
    verdict = trial.verdict(held)
    return attrs.evolve(verdict, derivation=found) if verdict else verdict


def _run_drawn(trial: Trial, choices: Drawn) -> Outcome:
    """A case that goes past the scope is skipped if it meets a limit."""
    outcome = trial.run(choices)
    if isinstance(outcome, Open) and choices.is_stretched:
        return attrs.evolve(trial.nothing, skipped=1)
    return outcome


def _smaller(trial: Trial, witness: Witness) -> Witness:
    """Shrinking can stall on a shape, since taking out a label moves all later choices."""
    cases = min(trial.nothing.bounds.cases, _CASES_FOR_SHRINKING)
    listed = _enumerate(trial, cases).witness or witness
    return min(witness, listed, key=lambda found: len(found.assignments))


def _sample(trial: Trial, seed: int, reach: int) -> Verdict:
    from hypothesis import Phase, Verbosity, errors, find, settings, strategies

    held = trial.nothing
    stops: list[Witness | Open] = []

    def is_refuted(outcome: Outcome) -> bool:
        nonlocal held
        if not isinstance(outcome, Coverage):
            stops.append(outcome)
        elif not stops:  # What holds while a witness is shrunk is no part of the sample.
            held += outcome
        return isinstance(outcome, Witness)

    @strategies.composite
    def outcomes(draw: Any) -> Outcome:
        return _run_drawn(trial, Drawn(draw, reach))

    options = settings(
        settings.get_profile("default"),
        max_examples=held.bounds.cases,
        phases=[Phase.generate, Phase.shrink],
        verbosity=Verbosity.quiet,
        database=None,
        deadline=None,
        derandomize=False,
    )
    try:
        shrunk = find(outcomes(), is_refuted, settings=options, random=Random(seed))
    except errors.Unsatisfiable:
        return trial.verdict(held, Open("Hypothesis drew no whole case; ask for smaller inputs."))
    except errors.NoSuchExample:
        if not stops and 0 < held.cases * MAX_SKIPPED_PER_CASE < held.skipped:
            reason = "nearly every case was skipped; build inputs that meet the hypotheses."
            return trial.verdict(held, Open(reason))
        return trial.verdict(held, stops[0] if stops else None)
    except errors.Flaky:  # The operation is not a function, but it did fail.
        shrunk = next((stop for stop in stops if isinstance(stop, Witness)), trial.nothing)
    if not isinstance(shrunk, Witness):
        return trial.verdict(held, Open("the law asks for other inputs each time it runs."))
    return trial.verdict(held, _smaller(trial, shrunk))


def _enumerate(trial: Trial, wanted: int) -> Verdict:
    start = partial(Listed, denominator=trial.nothing.bounds.denominator)
    return _exhaust(trial, wanted, start, trial.run)


def _exhaust(
    trial: Trial, wanted: int, start: Callable[[Trail, int], W], run: Callable[[W], Outcome]
) -> Verdict:
    """Goes through the tree of choices size by size, so that a witness is a smallest one."""
    held = trial.nothing
    waiting: defaultdict[int, list[Trail]] = defaultdict(list, {0: [()]})
    while waiting and held.cases < wanted:
        size, so_far = min(waiting), held
        while waiting[size]:
            if so_far.cases + so_far.skipped > MAX_OVERRUN * wanted:
                reason = f"size {size} has too many cases; raise the scope's `cases`."
                return trial.verdict(held, None if held.cases else Open(reason))
            walk = start(waiting[size].pop(), size)
            try:
                outcome = run(walk)
            except Outgrown:
                # With a step added, the trail does not branch again where it already has.
                waiting[walk.size].append((*walk.trail, 0))
            else:
                if not isinstance(outcome, Coverage):
                    return trial.verdict(held, outcome)
                so_far += outcome
            for branch, least in walk.branches():
                waiting[max(least, size)].append(branch)
        del waiting[size]
        if so_far != held:
            held = attrs.evolve(so_far, size=size)
    return trial.verdict(held)
