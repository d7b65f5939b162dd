"""Checks the library against its catalogue of laws. The exit status is 1 on any surprise."""

import argparse
import gc
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain, islice

from tqdm import tqdm

from fiberprod.combinations import left_markov, markov, right_markov
from fiberprod.laws.catalogue import suites
from fiberprod.laws.catalogue.category import CATEGORIES
from fiberprod.laws.scope import MODEST
from fiberprod.laws.statement import METHODS
from fiberprod.laws.tables import Job, completed, jobs
from fiberprod.laws.verdict import Verdict

# Without consistency, a combination can keep only one of the two margins.
EXPECTED_REFUTATIONS = {
    (law, operation)
    for law in ("margins", "commutativity")
    for operation in ("left_markov", "right_markov")
}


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
    return tables


def is_surprise(verdict: Verdict) -> bool:
    """Whether the library is not as its catalogue says."""
    if verdict.inputs == "any" and (verdict.law, verdict.operation) in EXPECTED_REFUTATIONS:
        return not verdict.refuted
    return not verdict.passed


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints the tables, and then each surprise."""
    parser = argparse.ArgumentParser(prog="python -m fiberprod.laws", description=__doc__)
    parser.add_argument("suite", nargs="*", help=f"any of {', '.join(suites)}; by default all")
    names = parser.parse_args(arguments).suite or list(suites)
    if unknown := [name for name in names if name not in suites]:
        parser.error(f"there is no suite {unknown[0]!r}; choose from {', '.join(suites)}")
    tables = plan(names)
    todo = list(chain.from_iterable(tables.values()))
    # Cases leave few cycles, so the workers collect garbage seldom.
    with ProcessPoolExecutor(initializer=gc.set_threshold, initargs=(100_000,)) as pool:
        running = pool.map(Job.run, todo)
        verdicts = list(tqdm(running, total=len(todo), unit="check", leave=False, disable=None))
    remaining = iter(verdicts)
    for title, cells in tables.items():
        print(f"{title}\n{completed(cells, islice(remaining, len(cells)))}\n")
    surprises = list(filter(is_surprise, verdicts))
    for verdict in surprises:
        print(f"Surprise: {verdict}\n")
    print(f"{len(verdicts)} checks; surprises: {len(surprises)}.")
    return int(bool(surprises))


if __name__ == "__main__":
    sys.exit(main())
