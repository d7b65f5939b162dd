"""Times the library beside its peers on the same work, after checking that all answers agree.

A benchmark is a function that prepares its inputs and returns `{contender: work}`, with
"fiberprod" first. Each `work` takes no argument and returns the answer. A contender that needs an
untimed conversion of its answer gives a pair `(work, convert)`.

    @benchmark("what is timed", dict=50)      # the target: 50 times as fast as "dict"
    def something():
        return {"fiberprod": ours, "dict": by_hand}

`seconds=` is a target on the library's own time, and `megabytes=` one on its peak memory.
"""

import ctypes
import gc
import re
from collections.abc import Mapping
from pathlib import Path
from time import perf_counter

import numpy as np

from fiberprod.engine import plan

BENCHMARKS = []


def benchmark(title, **targets):
    def register(prepare):
        name = f"{prepare.__module__.rpartition('.')[2]}.{prepare.__name__}"
        BENCHMARKS.append((name, title, targets, prepare))
        return prepare

    return register


def agree(ours, theirs):
    """Exact equality, or agreement to nine digits where a side is a float."""
    if isinstance(ours, Mapping):
        return ours.keys() == theirs.keys() and all(agree(x, theirs[k]) for k, x in ours.items())
    if isinstance(ours, list | tuple):
        return len(ours) == len(theirs) and all(map(agree, ours, theirs))
    if any(isinstance(side, float | np.ndarray) for side in (ours, theirs)):
        return np.allclose(np.asarray(ours, float), np.asarray(theirs, float), rtol=1e-9, atol=0)
    return ours == theirs


def _kilobytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def forget_plans():
    """A plan is reused for work of the same shape, but each timed run has to make its own."""
    for planner in plan.marginal, plan.marginals, plan.cliques:
        planner.cache_clear()


def measure(work, repeat_for=1.0, keep_plans=False):
    """The answer, the best time, and the growth of resident memory at its peak (Linux, glibc)."""
    forget_plans()
    gc.freeze()  # What the other contenders left behind must not slow this one's collections.
    ctypes.CDLL("libc.so.6").malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = _kilobytes("VmRSS"), perf_counter()
    answer = work()
    best = perf_counter() - start
    megabytes = max(_kilobytes("VmHWM") - before, 0) / 1024
    runs = 1
    while runs < 2 or perf_counter() - start < repeat_for + best:  # The first run may import.
        if not keep_plans:
            forget_plans()
        begun = perf_counter()
        work()
        best, runs = min(best, perf_counter() - begun), runs + 1
    gc.unfreeze()
    return answer, best, megabytes


def duration(seconds):
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{figure(seconds * scale)} {unit}"


def figure(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}" if value >= 10 else f"{value:.2g}"


def run(title, targets, prepare):
    """One row of a Markdown table, and whether every target is met."""
    results = {}
    for name, entry in prepare().items():
        gc.collect()
        work, convert = entry if isinstance(entry, tuple) else (entry, lambda answer: answer)
        answer, seconds, megabytes = measure(work)
        if not results:
            ours = convert(answer)
        elif not agree(ours, convert(answer)):
            raise AssertionError(f"{title}: {name} gives another answer")
        results[name] = seconds, megabytes
    seconds, megabytes = results.pop("fiberprod")
    verdicts = []

    def against(name, is_met, sign, unit=""):
        if name not in targets:
            return ""
        verdicts.append(is_met(targets[name]))
        return f" ({sign} {targets[name]}{unit}{'' if verdicts[-1] else ', **missed**'})"

    time = duration(seconds) + against("seconds", seconds.__le__, "≤", " s")
    memory = f"{megabytes:.0f} MB" + against("megabytes", megabytes.__le__, "≤")
    peers = [
        f"{name} {figure(theirs / seconds)}×{against(name, (theirs / seconds).__ge__, '≥')}"
        for name, (theirs, _) in results.items()
    ]
    return f"| {title} | {time} | {memory} | {', '.join(peers)} |", all(verdicts)
