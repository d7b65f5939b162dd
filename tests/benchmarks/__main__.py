"""`python -m tests.benchmarks [PATTERN]` runs the benchmarks whose `module.function` matches."""

import pkgutil
import re
import sys
from importlib import import_module

from tests import benchmarks
from tests.benchmarks import survey
from tests.benchmarks.harness import BENCHMARKS, run

pattern = sys.argv[1] if len(sys.argv) > 1 else ""
for module in pkgutil.iter_modules(benchmarks.__path__):
    if module.name != "__main__":
        import_module(f"tests.benchmarks.{module.name}")

print("| work | time | peak memory | speed-up over each peer (target) |\n|---|---|---|---|")
missed = 0
for name, title, targets, prepare in BENCHMARKS:
    if re.search(pattern, name):
        row, is_met = run(title, targets, prepare)
        print(row, flush=True)
        missed += not is_met
if re.search(pattern, "survey"):
    print("", *survey.rows(), sep="\n")
sys.exit(missed > 0)
