"""Runs a law on abstract values, once for each way that its tests can go."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import attrs

from fiberprod.laws.derivation import Derivation, Paragraph
from fiberprod.laws.sides import AtMost, first_difference
from fiberprod.laws.supply import Skipped
from fiberprod.laws.theorems.argument import RUNNING, Argument, Lemma, Outside, origin
from fiberprod.laws.theorems.numbers import formula_of
from fiberprod.laws.theorems.opaque import Opaque
from fiberprod.laws.theorems.source import AbstractSource
from fiberprod.laws.theorems.vectors import AbstractVector
from fiberprod.laws.theorems.watch import Watch
from fiberprod.laws.theorems.writing import paragraphs
from fiberprod.laws.trial import Open, Trial, described
from fiberprod.probability import Vector

MAX_RUNS = 200


def derive(trial: Trial) -> Derivation | Open:
    """The derivation of a law, which the checker has replayed, or what stands in the way."""
    trial, trails, cases = _with_methods(trial), [tuple[int, ...]()], list[Argument]()
    for _ in range(MAX_RUNS):
        argument = Argument(trails.pop())
        has_claims = _run(trial, argument)
        if argument.obstacle is not None:
            return Open(argument.obstacle)
        lemmas = (entry for entry in argument.record if isinstance(entry, Lemma))
        if not all(x.is_valid() for lemma in lemmas for x in lemma.calculations):
            return Open("the checker refuses a step, which is a fault in the library; report it.")
        if has_claims and not argument.is_abstract:
            return Open('it asks only about sets of its own; use by="enumeration".')
        if has_claims:
            cases.append(argument)
        if not (trails := trails + argument.branches):
            break
    else:
        return Open(f"it has over {MAX_RUNS} cases; split it into smaller laws.")
    if not cases:
        return Open("every case was skipped; build inputs that meet the hypotheses.")
    return Derivation(tuple(_written(cases)))


def _written(cases: list[Argument]) -> Iterator[Paragraph]:
    for number, argument in enumerate(cases, 1):
        if len(cases) > 1:
            yield Paragraph(f"Case {number} of {len(cases)}.")
        yield from list(paragraphs(argument)) or [Paragraph("The sides are the same.")]


def _run(trial: Trial, argument: Argument) -> bool:
    """Whether the run has something to show. If it fails, it leaves an obstacle."""
    token, claims, watch = RUNNING.set(argument), 0, Watch()
    try:
        try:
            with watch:
                for claims, claim in enumerate(trial.claims(AbstractSource(trial.inputs)), 1):
                    argument.claim = f"claim {claims}"
                    if not _holds(claim):
                        argument.leave(f"in claim {claims} {argument.doubt or 'the sides differ'}.")
                    argument.claim = None
        except (Skipped, Outside):
            pass
        except Exception as error:
            _blame(error, argument)
        if argument.is_abstract:
            _blame_catching(watch, argument)
        with suppress(Outside):
            if argument.obstacle is not None and argument.is_impossible():
                argument.obstacle = None
                return True
        return claims > 0
    finally:
        RUNNING.reset(token)


def _blame(error: Exception, argument: Argument) -> None:
    with suppress(Outside):  # That leaves an obstacle of its own.
        doubt = argument.doubt
        what = f"{type(error).__name__}, since {doubt}." if doubt else described(error)
        argument.blame(f"it may raise {what}", origin(error))


def _blame_catching(watch: Watch, argument: Argument) -> None:
    for error in watch.caught:
        what = f"an error that numbers may not raise is caught ({type(error).__name__})"
        argument.blame(f"{what}; state the law without catching it.", origin(error))
    if watch.is_blind:
        argument.blame("a thread or a debugger may hide errors; run the law without it.", [])


def _holds(claim: Any) -> bool:
    if not isinstance(claim, AtMost) or not any(
        isinstance(side, Opaque) for side in (claim.left, claim.right)
    ):
        return first_difference(claim) is None
    argument = RUNNING.get()
    if isinstance(claim.right, AbstractVector):
        claim.right.carrier.require_equal(claim.left.carrier)
        gap = (claim.right - claim.left).inside
    else:
        gap = formula_of(claim.right - claim.left)
    if not argument.is_nonnegative(argument.context * gap):
        argument.leave(f"in {argument.claim} the gap between the sides has terms of either sign.")
    return True


def _with_methods(trial: Trial) -> Trial:
    """A law about `Vector.pull` is about the method of that name, which abstract vectors have."""
    name = getattr(trial.operation, "__name__", "")
    if trial.operation is None or getattr(Vector, name, None) is not trial.operation:
        return trial
    return attrs.evolve(trial, operation=lambda v, *arguments: getattr(v, name)(*arguments))
