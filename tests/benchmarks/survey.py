"""Every core operation on inputs of many shapes, beside a hand-written dict of `mpq`.

Operands are prebuilt on both sides, except where building is the operation. Values cache their
hash and total, so those are timed on a fresh wrapper of the same entries.
"""

import json
import math
import pickle
import random
import tempfile
from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from pathlib import Path
from types import SimpleNamespace

from gmpy2 import mpq

import fiberprod as fp
from tests.benchmarks import by_hand
from tests.benchmarks.harness import agree, figure, measure

SIZES = 12, 1000, 100_000


def inputs(size, shape):
    rng = random.Random(size)
    fibers = {"one fiber": 1, "singletons": size}.get(shape, math.isqrt(size))
    labels = [(n // 7, f"t{n % 7}") if shape == "tuples" else f"s{n}" for n in range(size)]

    def masses():
        top = 10**200 if shape == "200 digits" else 1000
        counts = [rng.randrange(1, top) for _ in labels]
        if shape == "zeros":
            counts = [x if n < fibers or rng.random() < 0.05 else 0 for n, x in enumerate(counts)]
        total = sum(counts)
        return {label: mpq(x, total) for label, x in zip(labels, counts, strict=True)}

    def mixed(mapping):
        return (
            dict(rng.sample(list(mapping.items()), len(mapping)))
            if shape == "shuffled"
            else mapping
        )

    d = SimpleNamespace(f=masses(), other=mixed(masses()))
    d.p = mixed({label: n % fibers for n, label in enumerate(labels)})
    d.q = {n: n % fibers for n in range(3 * fibers)}
    d.g = {n: mpq(1 + n // fibers, 6 * fibers) for n in d.q}
    d.r, d.event = {k: k % 2 for k in range(fibers)}, set(labels[::3])
    d.same = mixed({label: mpq(str(x)) for label, x in d.f.items()})
    d.scores = {label: n % 10 for n, label in enumerate(labels)}
    d.rows = {k: dict(block) for k, block in by_hand.conditionals(d.f, d.p)[1].items()}
    d.margin = dict(by_hand.aggregate(d.f, d.p))
    v = SimpleNamespace(
        **{name: fp.Dist(getattr(d, name)) for name in ("f", "other", "g", "same", "margin")}
    )
    v.p, v.q, v.r = fp.Surjection(d.p), fp.Surjection(d.q), fp.Surjection(d.r)
    v.kernel, v.step = v.f.conditional(v.p), fp.Kernel.from_map(v.p)
    return v, d


def validated(f):
    exact = {label: mpq(x) for label, x in f.items()}
    assert min(exact.values()) >= 0
    assert sum(exact.values()) == 1
    return exact


def conditioned(f, event):
    mass = sum(f[x] for x in event)
    return {x: value / mass if x in event else 0 for x, value in f.items()}


def combined(d):
    _, blocks = by_hand.conditionals(d.g, d.q)
    return {(i, j): x * y for i, x in d.f.items() for j, y in blocks[d.p[i]]}


def mixture(f, rows):
    result = Counter()
    for k, mass in f.items():
        for x, value in rows[k].items():
            result[x] += mass * value
    return result


def composed(rows, p):
    return {k: dict(by_hand.aggregate(row, p)) for k, row in rows.items()}


def sampled(f, n):
    """Exact too: integer weights and `randrange`."""
    common = math.lcm(*{int(x.denominator) for x in f.values()})
    labels, ends = list(f), list(accumulate(int(x * common) for x in f.values()))
    return [labels[bisect_right(ends, random.randrange(common))] for _ in range(n)]


def through_a_file(f):
    with tempfile.NamedTemporaryFile() as file:
        fp.save(f, file.name)
        return fp.load(file.name)


def through_json(f):
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_text(json.dumps([list(f), list(map(str, f.values()))]))
        labels, values = json.loads(Path(file.name).read_text())
    labels = map(tuple, labels) if isinstance(labels[0], list) else labels
    return dict(zip(labels, map(mpq, values), strict=True))


OPERATIONS = {
    "`Dist(mapping)`": (lambda v, d: fp.Dist(d.f), lambda d: validated(d.f)),
    "`Surjection(mapping)`": (
        lambda v, d: fp.Surjection(d.p),
        lambda d: ({x: k for x, k in d.p.items()}, set(d.p.values()))[0],  # noqa: C416
    ),
    "`p >> r`": (lambda v, d: v.p >> v.r, lambda d: {x: d.r[k] for x, k in d.p.items()}),
    "`aggregate`": (lambda v, d: v.f.aggregate(v.p), lambda d: by_hand.aggregate(d.f, d.p)),
    "`aggregate`, as an arrow": (
        lambda v, d: (fp.aggregate(v.p) >> fp.aggregate(v.r))(v.f),
        lambda d: by_hand.aggregate(by_hand.aggregate(d.f, d.p), d.r),
    ),
    "`right_markov`": (lambda v, d: fp.right_markov(v.p, v.q)(v.f, v.g), combined),
    "`right_markov`, then `items`": (
        lambda v, d: dict(fp.right_markov(v.p, v.q)(v.f, v.g).items()),
        combined,
    ),
    "`==`": (lambda v, d: v.f == v.same, lambda d: d.f == d.same),
    "`hash`": (
        lambda v, d: type(hash(fp.Vector(v.f))),
        lambda d: type(hash(frozenset(d.f.items()))),
    ),
    "`repr`": (lambda v, d: type(repr(v.f)), lambda d: type(repr(d.f))),
    "pickle and back": (
        lambda v, d: pickle.loads(pickle.dumps(v.f)),
        lambda d: pickle.loads(pickle.dumps(d.f)),
    ),
    "`save` and `load`": (lambda v, d: through_a_file(v.f), lambda d: through_json(d.f)),
    "`to_numpy`": (lambda v, d: v.f.to_numpy(), lambda d: by_hand.floats(d.f)),
    "`prob(set)`": (lambda v, d: v.f.prob(d.event), lambda d: sum(d.f[x] for x in d.event)),
    "`prob(predicate)`": (
        lambda v, d: v.f.prob(d.event.__contains__),
        lambda d: sum(value for x, value in d.f.items() if d.event.__contains__(x)),
    ),
    "`given(set)`": (lambda v, d: v.f.given(d.event), lambda d: conditioned(d.f, d.event)),
    "`expect`": (
        lambda v, d: v.f.expect(d.scores.get),
        lambda d: sum(value * d.scores.get(x) for x, value in d.f.items()),
    ),
    "`entropy`": (
        lambda v, d: v.f.entropy(),
        lambda d: -math.fsum(x * math.log(x) for x in map(float, d.f.values()) if x),
    ),
    "`total_variation`": (
        lambda v, d: v.f.total_variation(v.other),
        lambda d: sum(abs(value - d.other[x]) for x, value in d.f.items()) / 2,
    ),
    "`conditional`": (
        lambda v, d: v.f.conditional(v.p).dom.size,
        lambda d: len(by_hand.conditionals(d.f, d.p)[1]),
    ),
    "`bind`": (lambda v, d: v.margin.bind(v.kernel), lambda d: mixture(d.margin, d.rows)),
    "`k >> l`": (lambda v, d: (v.kernel >> v.step).dom.size, lambda d: len(composed(d.rows, d.p))),
    "`sample`, listed": (
        lambda v, d: len(list(v.f.sample(len(d.f)))),
        lambda d: len(sampled(d.f, len(d.f))),
    ),
    "`items` of a stored vector": (lambda v, d: dict(v.f.items()), lambda d: dict(d.f.items())),
    "`f[x]` for every x": (lambda v, d: [v.f[x] for x in d.f], lambda d: [d.f[x] for x in d.f]),
}
SHAPES = "strings", "tuples", "one fiber", "singletons", "200 digits", "zeros", "shuffled"


def rows():
    """A Markdown table of speed-ups: for each size, the worst shape and the median."""
    ratios = {(name, size): {} for name in OPERATIONS for size in SIZES}
    for size in SIZES:
        for shape in SHAPES:
            v, d = inputs(size, shape)
            for name, (ours, theirs) in OPERATIONS.items():
                answer, seconds, _ = measure(lambda: ours(v, d), 0.02)  # noqa: B023
                expected, by_dict, _ = measure(lambda: theirs(d), 0.02)  # noqa: B023
                answer = dict(answer.items()) if isinstance(answer, fp.Vector | fp.Map) else answer
                assert agree(answer, expected), (name, size, shape)
                ratios[name, size][shape] = by_dict / seconds
    yield "| operation | " + " | ".join(f"{size:,} cells" for size in SIZES) + " |"
    yield "|---" * (len(SIZES) + 1) + "|"
    for name in OPERATIONS:
        cells = []
        for size in SIZES:
            found = sorted((ratio, shape) for shape, ratio in ratios[name, size].items())
            (worst, shape), (median, _) = found[0], found[len(found) // 2]
            note = f", {shape}" if worst < 1 / 1.5 <= median else ""
            cells.append(f"{figure(median)}× ({figure(worst)}×{note})")
        yield f"| {name} | {' | '.join(cells)} |"
