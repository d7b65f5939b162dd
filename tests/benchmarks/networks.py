"""Bayesian networks, exactly, beside the faster of pyAgrum's two engines in floats.

The networks are the BIF files of a folder if one is given, and otherwise generated ones of like
shapes. Reading and building are not timed. Evidence is on random leaves, at the levels of a sample.
"""

import random
import re
from functools import partial
from statistics import geometric_mean

import numpy as np

import fiberprod as fp
from tests.benchmarks.harness import agree, duration, figure, measure

# Variables, most levels, most parents, how far back parents lie, and digits of a probability.
SHAPES = {
    "tiny": (8, 2, 2, 8, 2),
    "small": (20, 6, 2, 10, 2),
    "medium": (37, 4, 3, 10, 2),
    "dense": (27, 5, 3, 14, 6),
    "long": (70, 4, 3, 10, 7),
    "binary": (220, 2, 3, 14, 3),
    "pedigree": (440, 3, 2, 14, 1),
    "wide": (180, 15, 2, 10, 4),
}
WIDE = "wide", "munin1"
TARGETS = {"first": 1, "further": 2, "wide": 2, "rows": 10}


def generated(size, levels, parents, reach, digits):
    """The kernels of a random network."""
    rng, grids, kernels = np.random.default_rng(size), [], []
    for n in range(size):
        earlier = np.arange(max(0, n - reach), n)
        chosen = sorted(rng.permutation(earlier)[: rng.integers(1, parents + 1)])
        dom = fp.Grid({f"x{k}": grids[k].levels(f"x{k}") for k in chosen})
        grids.append(cod := fp.Grid({f"x{n}": range(rng.integers(2, levels + 1))}))
        shares = rng.multinomial(10**digits, rng.dirichlet(np.ones(cod.size), dom.size))
        rows = [[f"{x}/{10**digits}" for x in row] for row in shares]
        kernels.append(fp.Kernel.from_matrix(rows, dom, cod))
    return fp.network(*kernels), {k.cod.variables[0]: k.dom.variables for k in kernels}


def published(path):
    blocks = re.findall(r"probability \( (.*?) \)", path.read_text())
    families = (re.split(r"[\s|,]+", block) for block in blocks)
    return fp.read_bif(path), {child: tuple(parents) for child, *parents in families}


class Case:
    """One network in both libraries."""

    def __init__(self, f, parents):
        import pyagrum

        pyagrum.setNumberOfThreads(1)
        self.f, self.grid, self.twin = f, f.carrier, pyagrum.BayesNet()
        self.engines = pyagrum.LazyPropagation, pyagrum.ShaferShenoyInference
        for name in self.grid.variables:
            self.twin.add(name, self.grid.levels(name).size)
        # pyAgrum reads files in single precision, so its tables are filled from ours.
        for table, axes in f._product.factors:
            *given, child = (self.grid.variables[axis] for axis in axes)
            for parent in reversed(given):
                self.twin.addArc(parent, child)
            self.twin.cpt(child).fillWith(table.weights.floats().tolist())
        inner = {name for names in parents.values() for name in names}
        self.leaves = [name for name in self.grid.variables if name not in inner]

    def evidence(self, leaves, cases, seed):
        names = random.Random(seed).sample(self.leaves, min(leaves, len(self.leaves)))
        places = [self.grid.variables.index(name) for name in names]
        draws = self.f.sample(cases, seed)
        return [{x: cell[n] for x, n in zip(names, places, strict=True)} for cell in draws]

    def coded(self, evidence):
        return {x: list(self.grid.levels(x)).index(level) for x, level in evidence.items()}

    def ours(self, evidence):
        return self.f.given(evidence).marginals()

    def theirs(self, inference, evidence):
        inference.setEvidence(evidence)
        return {name: inference.posterior(name) for name in self.grid.variables}

    def check(self, ours, theirs):
        floats = {name: table.toarray() for name, table in theirs.items()}
        if not agree({name: marginal.to_numpy() for name, marginal in ours.items()}, floats):
            raise AssertionError("pyAgrum gives another answer")

    def first_query(self, seed):
        """Our time and pyAgrum's, with no plan at hand."""
        (evidence,) = self.evidence(4, 1, seed)
        coded = self.coded(evidence)
        answer, seconds, _ = measure(partial(self.ours, evidence), 0.2)
        times = []
        for engine in self.engines:
            found, time, _ = measure(lambda e=engine: self.theirs(e(self.twin), coded), 0.2)
            self.check(answer, found)
            times.append(time)
        return seconds, min(times)

    def further_queries(self, seed):
        """The same for new levels of the same leaves, with each library's work kept."""
        cases = self.evidence(4, 50, seed)
        different = [x for n, x in enumerate(cases) if x != cases[n - 1]][:6] or cases[:1]
        coded = list(map(self.coded, different))
        _, seconds, _ = measure(lambda: list(map(self.ours, different)), 0.2, keep_plans=True)
        times = [
            measure(lambda e=engine(self.twin): [self.theirs(e, x) for x in coded], 0.2)[1]  # noqa: B008
            for engine in self.engines
        ]
        return seconds / len(coded), min(times) / len(coded)

    def many_rows(self, leaves):
        import pandas as pd

        cases = self.evidence(leaves, 1000, 0)
        frame, coded = pd.DataFrame(cases), list(map(self.coded, cases))
        target = self.grid.variables[len(self.grid.variables) // 8]

        def theirs(engine):
            inference = engine(self.twin)
            inference.setTargets({target})
            return [
                inference.setEvidence(x) or inference.posterior(target).toarray() for x in coded
            ]

        answer, seconds, _ = measure(lambda: self.f.posteriors(frame, target), 0.2)
        found = [measure(partial(theirs, engine), 0.2) for engine in self.engines]
        if not agree([x.to_numpy() for x in answer], found[0][0]):
            raise AssertionError("pyAgrum gives another answer")
        return seconds, min(time for _, time, _ in found)


def rows(folder, missed):
    """The lines of a Markdown table. The name of each target that is not met goes to `missed`."""

    def against(name, ratio):
        if ratio < TARGETS[name]:
            missed.append(name)
        return f"{figure(ratio)}× (≥ {TARGETS[name]}{', **missed**' if name in missed else ''})"

    def cell(times):
        ours, theirs = map(geometric_mean, zip(*times, strict=True))
        return theirs / ours, f"{duration(ours)} | {figure(theirs / ours)}×"

    makers = {name: partial(generated, *shape) for name, shape in SHAPES.items()}
    if folder:
        makers = {path.stem: partial(published, path) for path in sorted(folder.glob("*.bif"))}
    yield "| network | first query | speed-up | further queries | speed-up |\n|---|---|---|---|---|"
    firsts, furthers, notes = [], [], []
    for name, make in makers.items():
        case = Case(*make())
        if name in WIDE:
            case.engines = case.engines[:1]  # The other one takes minutes and gigabytes.
            ours, theirs = case.first_query(0)
            notes.append(f"| {name} | {duration(ours)} | {against('wide', theirs / ours)} | | |")
            continue
        first, further = (
            cell(map(ask, range(3))) for ask in (case.first_query, case.further_queries)
        )
        firsts.append(first[0])
        furthers.append(further[0])
        yield f"| {name} | {first[1]} | {further[1]} |"
        for leaves in (4, 11) if name in ("alarm", "medium") else ():
            ours, theirs = case.many_rows(leaves)
            ratio = against("rows", theirs / ours) if leaves == 4 else f"{figure(theirs / ours)}×"
            title = f"{name}, `posteriors` of 1,000 rows on {leaves} leaves"
            notes.append(f"| {title} | {duration(ours)} | {ratio} | | |")
    means = against("first", geometric_mean(firsts)), against("further", geometric_mean(furthers))
    yield "| geometric mean | | {} | | {} |".format(*means)
    yield from notes
