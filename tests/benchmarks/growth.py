"""Every public feature outside `models` and `laws`, at a usual size n and at ten times that.

A feature is an expression in some `INPUTS`, which are built anew for each run, since values keep
what they have worked out. Its time may grow at most three times as fast as its job. The job grows
tenfold, unless its family says otherwise. `python -m tests.benchmarks.growth [PATTERN]` prints a
row for each feature whose family or text matches.
"""

# The features use some of these names.
# ruff: noqa: F401
import inspect
import io
import math
import pickle
import re
import sys
import tempfile
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from gmpy2 import mpq
from matplotlib.figure import Figure

import fiberprod as fp
from fiberprod import decomposable, fusion, staged
from fiberprod.copulas import Copula
from fiberprod.decomposable import DecomposableModel
from fiberprod.interop import plots
from fiberprod.staged import StagedTree
from tests.benchmarks.decomposable import chain, random_tables
from tests.benchmarks.families import latin
from tests.benchmarks.harness import duration, figure, measure
from tests.extensions.oracle import ring

SLACK = 3
FOLDER = tempfile.TemporaryDirectory()


def table(seed=0, **sizes):
    counts = np.random.default_rng(seed).integers(1, 30, tuple(sizes.values()))
    return fp.Vector(counts, on=fp.Grid({name: range(size) for name, size in sizes.items()}))


def answers(rows, width):
    """Each answer is often the one before it."""
    steps = np.random.default_rng(0).choice(4, (rows, width), p=[0.7, 0.1, 0.1, 0.1])
    return pd.DataFrame(steps.cumsum(axis=1) % 4).add_prefix("x")


def written(write):
    write(path := Path(FOLDER.name, "file"))
    return path


def bif(variables, levels):
    row = ", ".join([str(1 / levels)] * levels)
    declared = f"type discrete [ {levels} ] {{ {', '.join(map(str, range(levels)))} }};"
    rows = " ".join(f"({n}) {row};" for n in range(levels))
    blocks = [f"variable x{n} {{ {declared} }}" for n in range(variables)]
    blocks += [f"probability ( x{n + 1} | x{n} ) {{ {rows} }}" for n in range(variables - 1)]
    text = "\n".join([*blocks, f"probability ( x0 ) {{ table {row}; }}"])
    return written(lambda path: path.write_text(text))


def drawn(plot, value):
    plot(value, Figure().subplots()).figure.savefig(io.BytesIO(), format="svg")


# Each is a function of n, or of other inputs.
INPUTS = {
    "labels": lambda n: [f"s{k}" for k in range(n)],
    "A": lambda labels: fp.FinSet(labels),
    "images": lambda labels: {x: k // 5 for k, x in enumerate(labels)},
    "p": lambda images: fp.Surjection(images),
    "q": lambda labels: fp.Surjection({x: k % (len(labels) // 5) for k, x in enumerate(labels)}),
    "square": lambda p, q: fp.Pullback(p, q),
    "turn": lambda labels: fp.Bijection(dict(pairwise([*labels, labels[0]]))),
    "shift": lambda labels: fp.Bijection(dict(zip(labels, labels[5:] + labels[:5], strict=True))),
    "action": lambda shift: fp.Action([shift]),
    "masses": lambda labels, n: dict(zip(labels, table(x=n).values(), strict=True)),
    "v": lambda masses: fp.Vector(masses),
    "f": lambda v: v.normalize(),
    "g": lambda A, n: fp.Dist(list(table(1, x=n).normalize().values()), on=A),
    "k": lambda f, p: f.conditional(p),
    "m": lambda f, p: f.aggregate(p),
    "log": lambda n: fp.Logarithm.of((j, j) for j in range(1, n)),
    # A table of 16 n cells, and two surveys of n strata.
    "t": lambda n: table(s=n, x=4, y=4),
    "d": lambda t: t.normalize(),
    "a": lambda t: t.marginal("s", "x"),
    "b": lambda t: t.marginal("s", "y"),
    "c": lambda t: t.marginal("x", "y"),
    "other": lambda n: table(1, s=n, y=4),
    "fused": lambda a, other: fusion.fuse(a, other, "pooled"),
    "bands": lambda n: [[f"{w * j}-{w * j + w - 1}" for j in range(6 * n // w)] for w in (2, 3)],
    "crossed": lambda n: table(s=n, age=3, x=2, y=2),
    "overlapping": lambda crossed: fusion.fuse(
        crossed.marginal("s", "age", "x").recode({"age": {0: "0-1", 1: "2+", 2: "2+"}}),
        crossed.marginal("s", "age", "y").recode({"age": {0: "0-5", 1: "0-5", 2: "6+"}}),
        recode={"age": fusion.from_intervals(["0-1", "2+"], ["0-5", "6+"])},
    ),
    "ring": lambda n: [40 * x for x in ring(*(mpq(1 + j % 9, 20) for j in range(n)))],
    "independence": lambda: DecomposableModel([["s", "x"], ["s", "y"]]),
    "fit": lambda independence, t: independence.fit(t),
    "prior": lambda independence, t: independence.hyper_dirichlet(1, on=t.carrier),
    "tree": lambda t: StagedTree.from_stages(t.carrier, prefix="θ"),
    "twig": lambda b: StagedTree.from_stages(b.rename({"y": "z"}).carrier, prefix="θ"),
    "estimate": lambda tree, t: tree.fit(t),
    # A network and a decomposable model on n variables.
    "kernels": lambda n: [
        table(j, **{f"x{j}": 3, f"x{j + 1}": 3}).normalize().conditional(f"x{j}") for j in range(n)
    ],
    "root": lambda: table(x0=3).normalize(),
    "net": lambda root, kernels: fp.network(root, *kernels),
    "links": lambda n: [table(j, **{f"x{j}": 3, f"x{j + 1}": 3}).normalize() for j in range(n)],
    "model": lambda n: chain(n),
    "ratios": lambda model: random_tables(model, 3),
    "member": lambda model, ratios: model.from_odds_ratios(ratios, "cond"),
    "conditionals": lambda model, member: model.conditionals(member),
    "observed": lambda member: member.sample(200, seed=0).counts(),
    "columns": lambda n: fp.tally(answers(1000, n), [f"x{j}" for j in range(n)]),
    # Frames of n rows.
    "frame": lambda n: answers(n, 20),
    "names": lambda: [f"x{j}" for j in range(20)],
    "polars": lambda frame: pl.from_pandas(frame),
    "weighted": lambda frame, n: frame.assign(w=np.random.default_rng(0).lognormal(7, 1, n)),
    "wide": lambda frame, names: fp.tally(frame, names),
    "halves": lambda wide, names: (wide.marginal(*names[:12]), wide.marginal(*names[8:])),
    "small": lambda frame, names: fp.tally(frame, names[:4]).normalize(),
    "series": lambda t: t.to_frame().set_index(["s", "x", "y"])["value"],
    # Square matrices of n cells.
    "side": lambda n: math.isqrt(n),
    "matrix": lambda side: (x := latin(side, 0)) / mpq(int(x.sum())),
    "C": lambda matrix: Copula(matrix),
    "step": lambda bistochastic, side: fp.Kernel.from_matrix(
        bistochastic, *[fp.FinSet(range(side))] * 2
    ),
    "cumulative": lambda C: C.to_cumulative(),
    "bistochastic": lambda C: C.to_bistochastic(),
    "file": lambda fit: written(lambda path: fp.save(fit, path)),
    "long_bif": lambda n: bif(n // 10, 4),
    "wide_bif": lambda n: bif(2, 20 if n < 5000 else 64),
}

# The usual n, how many times the job grows with 10 n, and the features, with ; between them.
FAMILIES = {
    "sets and maps: labels": (5000, 10, """
        fp.FinSet(labels); fp.Map(images); fp.Map.from_function(A, len);
        list((turn >> p).items()); turn.inverse >> turn == fp.Map.identity(A);
        [p.fiber(x) for x in p.cod]; p.factor(); list(fp.Map.terminal(A).items());
        (A + A).descend(p, q); list(A * fp.FinSet("ab")); list(A + A); list(square);
        square.lift(square.fst, square.snd); list(fp.Pushout(p, q)); fp.equalizer(p, q);
        fp.coequalizer(turn, shift); list(fp.braiding(p, q).items());
        list(fp.unitor(p).items());
        square.map(fp.Map.identity(A), fp.Map.identity(A), into=square);
        fp.associator(p, q, p, q); fp.Action([turn]).orbit("s0"); action.induced(p);
        action.is_compatible(action, fp.Pullback(p, p));
        action.on_pullback(action, fp.Pullback(p, p));
        list(fp.Grid({"x": A, "y": "ab"}).project("x").items()); (p @ q)(("s0", "s1"))"""),
    "vectors and distributions: labels": (5000, 10, """
        fp.Vector(masses); fp.Vector.from_function(A, len); list(v.items()); v + f; v * f;
        f / g; list((f / g).values()); v.aggregate(p); m.pull(p); v.where(set(labels[::2]));
        v.support; v.mode(); v.normalize(); f == g; hash(v); str(v);
        pickle.loads(pickle.dumps(f)); f.expect(len); f.given(lambda x: "1" in x);
        f.covariance(len, len); f.entropy(); f.kl_divergence(g); f.total_variation(g);
        list(f.sample(n, seed=0)); (f @ g).prob({("s0", "s1")}); m.bind(fp.Dist.point);
        fp.Dist.uniform(A).sample(n).count("s0"); fp.Dist({f: "1/2", g: "1/2"}).flatten()"""),
    "kernels and combinations: labels": (2000, 10, """
        f.conditional(p); m >> k; k >> p; (p >> k) ** 2; k.dagger(m);
        k.equals(k, almost_surely=m); k.is_deterministic; fp.Kernel.from_map(p);
        fp.Kernel.identity(A) @ k; [k(x) for x in k.dom];
        fp.Kernel.from_function(A, fp.Dist.point); f >> fp.Kernel.copy(A);
        f >> fp.Kernel.discard(A); fp.Kernel.swap(A, fp.FinSet("ab"));
        list(fp.markov(p, p)(f, f).items()); fp.left_markov(p, q)(f, g).aggregate(square.snd);
        fp.right_markov(p, q).with_first(f)(g).sample(n);
        fp.structured_markov(p, q, m)(f, g).mode(); fp.wide_markov(p, p, p)(f, f, f).entropy();
        (fp.Combination(square, "second").with_second(g) >> fp.aggregate(square.base))(f)"""),
    "tables: strata of 4×4 cells": (500, 10, """
        t.marginals(); (t / a).to_numpy(); t.recode({"s": lambda s: s // 2});
        t.rename({"s": "r"}); str(t.crosstab("s", ("x", "y"), totals=True));
        t.crosstab("s", "x").to_frame(); t.to_frame(); t.to_frame("polars", floats=True);
        t.to_xarray(); fp.from_table(series); d.conditional("s");
        d.is_independent("x", "y", "s"); d.mutual_information("x", "y", "s");
        fp.glue(a, b).total; list(t.nonzero());
        fp.glue(a, other, margin="first").marginal("x", "y"); d.sample(16 * n).to_frame();
        fp.glue(a, b).normalize().mutual_information("x", "y", "s", exact=True) == 0;
        d.mutual_information("x", "y", "s", exact=True) > 0"""),
    "logarithms: terms": (1000, 10, """
        sum(map(fp.Logarithm, range(1, n // 10))); float(log);
        fp.Logarithm.of(x for j in range(2, n) for x in [(j * j, 1), (j, -2)]) == 0; log > 0;
        repr(log - log / 2)"""),
    "networks: variables in a chain": (100, 10, """
        fp.network(root, *kernels); net.given({"x0": 0}).mode(); net.sample(100);
        net.prob({"x9": 0}); fp.glue(*links, margin="first"); str(net);
        written(lambda path: fp.save(net, path))"""),
    "the same, where digits grow too": (30, 100, """
        net.given({f"x{n}": 0}).marginals(); net.entropy(); net.marginal("x0", f"x{n}");
        hash(net)"""),
    "dataframes: rows of 20 answers": (10_000, 10, """
        fp.tally(frame, names[:4]); fp.tally(polars, names[:4]); fp.tally(frame, names);
        fp.tally(weighted, names[:4], "w"); wide.to_frame(zeros=False); wide.marginals();
        small.likelihoods(frame[names[:3]]); small.posteriors(frame[names[:3]], "x3");
        chain(18).fit(frame).deviance; fusion.fuse(*halves);
        fusion.fuse(*halves).impute(frame[names[:12]]); fp.populate(*halves)"""),
    "files: cells": (1000, 10, """
        written(lambda path: fp.save(fit, path)); fp.load(file); fp.read_bif(long_bif);
        fp.read_bif(wide_bif); fp.load(written(lambda path: fp.save([f, k, square], path)))"""),
    "plots: labels": (20, 10, """
        drawn(plots.bars, v); drawn(plots.blocks, square);
        drawn(plots.bounds, fused.summary("s"))"""),
    "extensions: strata": (40, 10, """
        fp.extend(a, b, c); fp.extend(a, b, start=c);
        fp.extend(a, b, within=lambda x: x[1:] != (0, 0));
        fp.bounds([a, b, c], {"s": 0, "x": 0, "y": 0});
        fp.bounds([a, b], {"x": 0}, given={"y": 0}); fp.populate(a, b); fp.extend(*ring);
        fp.bounds(ring, {"x0": 0, "x2": 1}); fp.populate(*ring)"""),
    "fusion: strata": (300, 10, """
        fusion.fuse(a, other, "pooled"); fused.summary().to_frame();
        fused.bounds({"x": 0, "y": 0}); fused.bounds(lambda cell: cell[1] < cell[2]);
        fused.joint.sample(n); overlapping.summary(); fusion.from_intervals(*bands);
        fusion.from_relation(list(images.items()));
        fp.frechet_bounds(fp.Pullback(p, p), f, f, lambda pair: pair[0] < pair[1]);
        fused.bounds(lambda cell: hash(cell) % 3 == 0)"""),
    "fits and priors: strata": (200, 10, """
        independence.fit(t).dist; str(fit); fit.pearson; fit.p_value; fit.to_frame();
        fit.exact_log_likelihood < 0; prior.update(t).mean; prior.log_evidence(t);
        prior.log_bayes_factor(independence.reference_prior(t.carrier), t);
        prior.log_density(fit.dist, "cond"); decomposable.logarithms(decomposable.odds(d));
        decomposable.search(t).model(0); independence.odds_ratios(fit.dist, "mod")"""),
    "exact tests and evidence: strata": (20, 10, """
        fit.test(draws=100); fit.likelihood_ratio; prior.evidence(t);
        prior.bayes_factor(independence.reference_prior(t.carrier), t);
        independence.likelihood(independence.odds_ratios(fit.dist, "cond"), "cond", t)"""),
    "decomposable models: cliques": (40, 10, """
        DecomposableModel(model.cliques[::2] + model.cliques[1::2]); model.with_cut(["x5"]);
        model.from_graph([x[:2] for x in model.cliques]); model.triangulated(model.cliques);
        model.conditionals(member); model.from_conditionals(conditionals);
        model.normalizers(ratios, "cond"); model.odds_ratios(member, "mod");
        model.from_odds_ratios(ratios, "cliq"); str(model.fit(observed));
        model.statistics(observed, "mod"); model.log_likelihood(ratios, "cond", observed);
        model.reference_prior(member.carrier).update(observed)"""),
    "searches: variables": (10, 100, """
        decomposable.search(columns, method="forest");
        decomposable.search(columns, method="stepwise")"""),
    "staged trees: strata": (60, 10, """
        StagedTree.from_stages(t.carrier); StagedTree.from_counts(t); tree.decompose(1);
        StagedTree(tree.paths); tree.graft({}); tree.stages; tree.model; tree.to_dot();
        tree.to_svg(); staged.combine(tree.cut(1), twig.cut(1))(tree, twig); tree.fit(t).dist;
        estimate.to_frame(); estimate.log_likelihood; estimate.unobserved;
        staged.combine(tree.cut(1), twig.cut(1)).leaves; estimate.conditional((0,));
        str(estimate)"""),
    "learning stages: strata": (10, 100, "StagedTree.learn(t)"),
    "copulas: cells": (2500, 10, """
        Copula(matrix); C.from_cumulative(cumulative); C.from_bistochastic(bistochastic);
        C(2, 2); C.to_cumulative(); C.to_bistochastic(); C.transpose() == C;
        Copula.comonotone(n)(2, 2); Copula.countermonotone(n) >> Copula.identity(n);
        Copula.independence(n)(2, 2)"""),
    "products of matrices: cells": (10_000, 32, "C >> C; step >> step"),
}  # fmt: skip


def scope(feature, n):
    """The names that a feature may use, with the inputs among them newly built."""

    @cache
    def built(name):
        make = INPUTS.get(name, lambda: n)
        return make(*map(built, inspect.signature(make).parameters))

    used = set(re.findall(r"(?<![\w.\"])\w+", feature))
    return globals() | {name: built(name) for name in ("n", *INPUTS) if name in used}


def measured(feature, n):
    """Seconds and megabytes."""
    code, scopes = compile(feature, feature, "eval"), [scope(feature, n) for _ in range(2)]
    unused = iter(scopes)
    return measure(lambda: eval(code, next(unused)), repeat_for=0)[1:]


def rows(missed, pattern=None):
    """A Markdown table with a row for each family, or for each feature that matches a pattern.

    A family has the sum of its times, and the worst of its features' memory and growth.
    """
    yield "| work | n | time | at 10 n | peak memory | steepest growth (target) |"
    yield "|---" * 6 + "|"
    for family, (n, job, text) in FAMILIES.items():
        features = [feature.strip() for feature in text.split(";")]
        chosen = {f"`{x}`": [x] for x in features if re.search(pattern or "", f"{family} {x}")}
        for title, group in ({family: features} if pattern is None else chosen).items():
            usual, large = (np.array([measured(x, size) for x in group]) for size in (n, 10 * n))
            growth = large[:, 0] / usual[:, 0]
            steep = [x for x, ratio in zip(group, growth, strict=True) if ratio > SLACK * job]
            missed += steep
            verdict = "".join(f", **missed** by `{x}`" for x in steep)
            times = " | ".join(duration(runs[:, 0].sum()) for runs in (usual, large))
            steepest = f"{figure(growth.max())}× (≤ {SLACK * job}{verdict})"
            yield f"| {title} | {n:,} | {times} | {large[:, 1].max():.0f} MB | {steepest} |"


if __name__ == "__main__":
    for row in rows(missed := [], "".join(sys.argv[1:])):
        print(row, flush=True)
    sys.exit(bool(missed))
