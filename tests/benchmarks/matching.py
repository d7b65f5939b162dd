"""A matched file of a million rows, and the stages of a table with six binary variables."""

import numpy as np
import pandas as pd

import fiberprod as fp
from fiberprod.fusion import fuse
from fiberprod.staged import StagedTree
from tests.benchmarks.decomposable import survey
from tests.benchmarks.harness import benchmark


@benchmark("`impute` of three variables for 10^6 rows in 256 strata", seconds=0.44)
def impute():
    people = survey(10**6)
    shared, own, others = ["x0", "x1", "x2", "x3"], ["x7"], ["x4", "x5", "x6"]
    first = people[shared + own].assign(id=np.arange(len(people)))
    fused = fuse(fp.tally(first, shared + own), fp.tally(people, shared + others))
    return {"fiberprod": lambda: fused.impute(first, seed=0)}


@benchmark("`StagedTree.learn` from 1,841 rows of six binary variables", cegpy=100)
def learn():
    import cegpy

    rng, answers = np.random.default_rng(0), [np.zeros(1841, int)] * 2
    for _ in range(6):
        answers.append(rng.random(1841) < 0.35 + 0.15 * answers[-1] + 0.15 * answers[-2])
    # Each variable has levels of its own, or cegpy would merge contexts of different variables.
    frame = pd.DataFrame(
        {f"x{n}": np.where(x, f"yes{n}", f"no{n}") for n, x in enumerate(answers[2:])}
    )

    def sizes(stages):
        return sorted(len(stage) for stage in stages if len(stage) > 1)

    def ours():
        return StagedTree.learn(fp.tally(frame, list(frame.columns))).stages

    def theirs():
        return cegpy.StagedTree(frame).calculate_AHC_transitions(alpha=1)["Merged Situations"]

    return {"fiberprod": (ours, sizes), "cegpy": (theirs, sizes)}
