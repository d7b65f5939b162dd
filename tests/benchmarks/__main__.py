"""`python -m tests.benchmarks [PATTERN [FOLDER]]` runs those whose `module.function` matches.

FOLDER holds BIF files, on which `networks` runs instead of on generated ones.
"""

import pkgutil
import re
import sys
from importlib import import_module
from pathlib import Path

from tests import benchmarks
from tests.benchmarks import growth, networks, survey
from tests.benchmarks.harness import BENCHMARKS, run

pattern = sys.argv[1] if len(sys.argv) > 1 else ""
for module in pkgutil.iter_modules(benchmarks.__path__):
    if module.name != "__main__":
        import_module(f"tests.benchmarks.{module.name}")

print("| work | time | peak memory | speed-up over each peer (target) |\n|---|---|---|---|")
missed = []
for name, title, targets, prepare in BENCHMARKS:
    if re.search(pattern, name):
        row, is_met = run(title, targets, prepare)
        print(row, flush=True)
        if not is_met:
            missed.append(name)
if re.search(pattern, "networks"):
    print()
    for row in networks.rows(Path(sys.argv[2]) if sys.argv[2:] else None, missed):
        print(row, flush=True)
if re.search(pattern, "survey"):
    print("", *survey.rows(), sep="\n")
if re.search(pattern, "growth"):
    print("", *growth.rows(missed), sep="\n")
sys.exit(bool(missed))
