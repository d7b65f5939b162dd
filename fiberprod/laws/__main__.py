"""Checks the library against its catalogue of laws. The exit status is 1 on any surprise."""

import argparse
import gc
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, compress, islice

import attrs
from tqdm import tqdm

from fiberprod.combinations import left_markov, markov, right_markov
from fiberprod.laws.catalogue import non_laws, suites
from fiberprod.laws.catalogue.category import CATEGORIES
from fiberprod.laws.scope import MODEST
from fiberprod.laws.statement import METHODS, Law
from fiberprod.laws.tables import Job, completed, jobs
from fiberprod.laws.theorems import derive
from fiberprod.laws.trial import Open, Trial
from fiberprod.laws.verdict import Verdict

# Without consistency, a combination can keep only one of the two margins.
EXPECTED_REFUTATIONS = {
    (law, operation)
    for law in ("margins", "commutativity")
    for operation in ("left_markov", "right_markov")
}
# A theorem covers the formula at every size. These cases tie it to the engine.
CASES_BESIDE_A_THEOREM = {"sampling": 50, "enumeration": 30, "proof": 20}


def plan(names: Sequence[str]) -> dict[str, list[Job]]:
    """The tables for some suites, by title."""
    tables = {
        name: [j for j in jobs(suites[name], None, METHODS) if j.law.provable or j.by != "proof"]
        for name in names
    }
    if "category" in names:
        for by in METHODS:
            tables[f"category, by {by}"] = jobs(suites["category"], CATEGORIES, by)
        del tables["category"]
    if "markov" in names:
        operations = markov, left_markov, right_markov
        tables["markov, on any inputs"] = jobs(suites["markov"], operations, "proof", "any", MODEST)
    if false := [law for name in names for law in non_laws(name)]:
        tables["known non-laws"] = jobs(false, None, ["enumeration", "theorem"])
    return tables


def is_theorem(job: Job) -> bool:
    """Whether a law has a derivation. The other checkers look for a witness against it."""
    return not isinstance(derive(Trial.of(job.law, job.operation, job.by, None, None)), Open)


def trimmed(cells: list[Job], theorems: list[Job]) -> list[Job]:
    """Without the laws that are no theorems in that column, and with fewer cases for the others."""
    covered, kept = {(job.law, job.operation) for job in theorems}, list[Job]()
    for job in cells:
        if (job.law, job.operation) not in covered:
            if job.by != "theorem" or is_known_false(job.law):
                kept.append(job)
        elif job.by == "theorem" or job.scope is not None:
            kept.append(job)
        else:
            cases = min(job.law.scope.cases, CASES_BESIDE_A_THEOREM[job.by])
            kept.append(job._replace(scope=attrs.evolve(job.law.scope, cases=cases)))
    return kept


def is_known_false(law: Law) -> bool:
    return law in getattr(sys.modules[law.statement.__module__], "NON_LAWS", ())


def is_surprise(verdict: Verdict, is_false: bool = False) -> bool:
    """Whether the library is not as its catalogue says."""
    if verdict.inputs == "any" and (verdict.law, verdict.operation) in EXPECTED_REFUTATIONS:
        return not verdict.refuted
    return not (verdict.refuted if is_false else verdict.passed)


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints the tables, and then each surprise."""
    parser = argparse.ArgumentParser(prog="python -m fiberprod.laws", description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"any of {', '.join(suites)}; by default all")
    names = parser.parse_args(arguments).suite or list(suites)
    if unknown := [name for name in names if name not in suites]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(suites)}")
    tables = plan(names)
    # Cases leave few cycles, so the workers collect garbage seldom.
    with ProcessPoolExecutor(initializer=gc.set_threshold, initargs=(100_000,)) as pool:
        tried = [job for cells in tables.values() for job in cells if job.by == "theorem"]
        theorems = list(compress(tried, pool.map(is_theorem, tried)))
        tables = {title: kept for title, x in tables.items() if (kept := trimmed(x, theorems))}
        todo = list(chain.from_iterable(tables.values()))
        running = pool.map(Job.run, todo)
        verdicts = list(tqdm(running, total=len(todo), unit="check", leave=False, disable=None))
    remaining = iter(verdicts)
    for title, cells in tables.items():
        print(f"{title}\n{completed(cells, islice(remaining, len(cells)))}\n")
    surprises = [
        x for job, x in zip(todo, verdicts, strict=True) if is_surprise(x, is_known_false(job.law))
    ]
    for verdict in surprises:
        print(f"Surprise: {verdict}\n")
    print(f"{len(verdicts)} checks; theorems: {len(theorems)}; surprises: {len(surprises)}.")
    return int(bool(surprises))


if __name__ == "__main__":
    sys.exit(main())
