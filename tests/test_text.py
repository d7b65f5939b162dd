"""What is printed can be printed anywhere, and does not follow the caller's gmpy2 context."""

import io
from contextlib import redirect_stdout

import gmpy2
import pytest

import fiberprod as fp
from fiberprod import decomposable, fusion, laws, models, staged
from fiberprod.laws.__main__ import main
from tests.interop.test_saving import SAMPLES


def values():
    counts = fp.Vector([1000, 2001, 0, 7], on=fp.Grid({"色": "♣♦", "y": [0, 1]}))
    other = fp.Vector([3, 0], on=fp.Grid({"色": "♣♦"}))
    p = fp.Surjection({"♣": 0, "♦": 0})
    model = decomposable.DecomposableModel([["色"], ["y"]])
    f, g = models.saturated_pair(p, p)
    fit = staged.StagedTree.from_counts(counts).fit(counts)
    fused = fusion.fuse(counts, other, drop=True)
    table = laws.table(
        [laws.margins],
        [fp.markov, fp.left_markov],
        by="enumeration",
        inputs="any",
        scope=laws.Scope(cases=40),
    )
    refuted = table[laws.margins, "left_markov"]
    return [
        *(value for build in SAMPLES for value in build().values()),
        *(counts, counts.normalize(), counts.carrier, p, counts.normalize().sample(3, seed=1)),
        *(f, f.space, f["♣"], fp.markov(p, p)(f, g), fp.lower_markov(p, p), fp.aggregate(p)),
        *(model, model.fit(counts), model.fit(counts.normalize()), decomposable.search(counts)),
        *(model.reference_prior(counts.carrier), model.conditionals(model.fit(counts).dist)),
        *(fit, fit.estimates, fit.to_dot(), fit.to_svg(), staged.StagedTree([("θ",), ("♣",)])),
        *(fused, fused.summary("色", "y"), fused.dropped),
        *(table, *table, refuted.witness, refuted.scope, refuted.as_test()),
    ]


@pytest.fixture(scope="module")
def shown():
    return values()


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_everything_prints_to_a_narrow_pipe(shown, encoding):
    with redirect_stdout(pipe := io.TextIOWrapper(io.BytesIO(), encoding)):
        for value in shown:
            print(value, repr(value), flush=True)
    text = pipe.buffer.getvalue().decode(encoding)
    for part in "'\\u2663'", " ~ 0.332447", " != ", "ok held in that many cases, X refuted":
        assert part in text


def test_only_what_cannot_be_encoded_is_changed():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")):
        assert repr(fp.FinSet(["é", "≈", "~"])) == "FinSet(['é', '\\u2248', '~'])"
    with redirect_stdout(io.StringIO()):
        assert repr(fp.FinSet("≈")) == "FinSet(['≈'])"


def test_the_catalogue_prints_to_a_narrow_pipe():
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "cp1252")):
        assert main(["sets"]) == 0


def test_the_callers_gmpy2_context_is_ignored(shown):
    counts = fp.Vector([1000, 2001, 3, 7], on=fp.Grid({"x": "ab", "y": [0, 1]}))

    def results():
        fit = decomposable.DecomposableModel([["x"], ["y"]]).fit(counts)
        f, tree = counts.normalize(), staged.StagedTree.from_counts(counts).fit(counts)
        return [
            *(fit.deviance, fit.p_value, fit.log_likelihood, tree.log_likelihood, tree.to_dot()),
            *(f.entropy(), f.kl_divergence(fit.dist, base=2), f.to_numpy().tolist()),
            *(str(decomposable.search(counts)), decomposable.logarithms(counts), *map(str, shown)),
        ]

    usual = results()
    with gmpy2.context(precision=11, round=gmpy2.RoundUp, emax=12, emin=-12, trap_inexact=True):
        assert results() == usual
