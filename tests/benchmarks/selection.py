"""Exact conditional tests beside scipy's Monte Carlo ones, and model searches beside pyAgrum's.

Neither peer is exact, and reading the data is not timed. A p-value must agree with another run of
scipy to within five standard errors. pyAgrum climbs among directed graphs, so its answer is
moralised and triangulated, and the evidence of ours must be within 1% of it on the log scale.
"""

from functools import partial

import numpy as np

import fiberprod as fp
from fiberprod.decomposable import DecomposableModel, search
from tests.benchmarks.harness import benchmark

DRAWS = 10_000


def independence(side, total, statistic):
    from scipy import stats

    rng = np.random.default_rng(side)
    rows, columns = rng.dirichlet(np.full(side, 20), 2)
    table = rng.multinomial(total, np.outer(rows, columns).ravel()).reshape(side, side)
    counts = fp.Vector(table, on=fp.Grid({"a": range(side), "b": range(side)}))
    model = DecomposableModel([["a"], ["b"]])
    test = stats.fisher_exact
    if statistic == "pearson":
        test = partial(stats.chi2_contingency, correction=False)

    def theirs():
        return test(table, method=stats.MonteCarloMethod(n_resamples=DRAWS, rng=rng)).pvalue.item()

    expected = theirs()

    def checked(p):
        assert abs(float(p) - expected) < 5 * np.sqrt(2 * expected * (1 - expected) / DRAWS)

    def ours():
        return model.fit(counts).test(statistic=statistic, draws=DRAWS, seed=rng).p_value

    return {"fiberprod": (ours, checked), "scipy": (theirs, checked)}


@benchmark("Fisher's test of a 20 × 20 table of 200 observations, by 10,000 draws", scipy=2)
def sparse_fisher():
    return independence(20, 200, "probability")


@benchmark("the same by Pearson's statistic", scipy=2)
def sparse_pearson():
    return independence(20, 200, "pearson")


@benchmark("the same for a 5 × 5 table of 200,000 observations", scipy=0.5)
def dense_pearson():
    return independence(5, 200_000, "pearson")


def searched(method, width=45, rows=10_000):
    """Each variable copies one of the two before it, or neither."""
    import pandas as pd
    import pyagrum

    rng = np.random.default_rng(width)
    x = rng.integers(0, 3, (width, rows))
    for n in range(2, width):
        x[n] = np.choose(rng.integers(0, 3, rows), x[n - 2 : n + 1])
    frame = pd.DataFrame(x.T).add_prefix("x")
    counts, names = fp.tally(frame, list(frame)), list(frame)
    learner = pyagrum.BNLearner(frame)
    learner.setNumberOfThreads(1)
    learner.useScoreBDeu()
    learner.useNoPrior()
    learner.useGreedyHillClimbing()
    if method == "forest":
        learner.setMaxIndegree(1)

    def ours():
        return search(counts, method=method).model(0)

    def log_evidence(model):
        return model.hyper_dirichlet(1, on=counts.carrier).log_evidence(counts)

    def checked(model):
        assert log_evidence(ours()) >= 1.01 * log_evidence(model)

    def of_dag(dag):
        families = ([names[n] for n in (v, *sorted(dag.parents(v)))] for v in range(width))
        return checked(DecomposableModel.triangulated(families))

    return {"fiberprod": (ours, lambda model: None), "pyAgrum": (learner.learnDAG, of_dag)}


@benchmark("the best forest on 45 variables, from 10,000 rows", pyAgrum=2)
def forest():
    return searched("forest")


@benchmark("a stepwise search of the same", pyAgrum=2)
def stepwise():
    return searched("stepwise")
