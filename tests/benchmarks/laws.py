"""The checkers at their default scopes, and the whole catalogue."""

import subprocess
import sys

import fiberprod as fp
from fiberprod import laws
from tests.benchmarks.harness import benchmark


def _checking(law, by, seconds):
    def prepare():
        def work():
            assert laws.check(law, by=by).passed

        return {"fiberprod": work}

    prepare.__name__ = f"{law.name}_by_{by}"
    benchmark(f"check `{law.name}` by {by}", seconds=seconds)(prepare)


for _by in "sampling", "enumeration", "proof", "theorem":
    _checking(laws.margins, _by, 0.1 if _by == "theorem" else 1)
    _checking(laws.associativity, _by, 0.2 if _by == "theorem" else 2)


@benchmark("refute `commutativity` of `left_markov` by sampling, and shrink", seconds=1)
def refutation():
    def work():
        assert laws.check(laws.commutativity, fp.left_markov, inputs="any").refuted

    return {"fiberprod": work}


@benchmark("`python -m fiberprod.laws`", seconds=60)
def command():
    arguments = [sys.executable, "-m", "fiberprod.laws"]
    return {"fiberprod": lambda: subprocess.run(arguments, check=True, capture_output=True)}
