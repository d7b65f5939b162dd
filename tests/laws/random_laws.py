"""Random programs in the algebra. Any two of a program's values on one carrier make a law.

A program depends on its seed alone, so it runs alike on abstract values and on numbers.
"""

from collections import defaultdict
from itertools import combinations
from random import Random

import fiberprod as fp
from fiberprod import laws
from fiberprod.laws.choices import Seeded
from fiberprod.laws.theorems import derive
from fiberprod.laws.theorems.argument import RUNNING, Argument, Outside
from fiberprod.laws.theorems.source import AbstractSource
from fiberprod.laws.trial import Open, Trial
from fiberprod.laws.verdict import Witness
from fiberprod.probability import indicator, reciprocal

STEPS = 7


def ones(on):
    return fp.Vector.from_function(on, lambda _: 1)


def combinations_of(some, random):
    """Each setting gives maps as (name of dom, name of cod, map), and vectors by carrier."""
    p, q = some.cospan()
    f, g = some.operands(p, q)
    square = fp.Pullback(p, q)
    maps = [("I", "M", p), ("J", "M", q), ("P", "I", square.fst), ("P", "J", square.snd)]
    return maps, [("I", f), ("J", g), ("P", fp.markov(p, q)(f, g)), ("I", some.vector(p.dom))]


def symmetries(some, random):
    p = some.surjection()
    (move,), (f,) = some.symmetry(p), some.operands(p)
    lifted = some.lift(p, through=p)
    maps = [("I", "M", p), ("I", "I", move), ("I", "I", move.inverse), ("I", "I", lifted)]
    return maps, [("I", f), ("I", some.vector(p.dom)), ("M", some.vector(p.cod))]


def kernels(some, random):
    X, Y = some.finset(), some.finset()
    f, k, l, back = some.dist(X), some.kernel(X, Y), some.kernel(X, Y), some.kernel(Y, X)
    hypothesis = random.randrange(4)
    if hypothesis < 2:
        some.assume(k.equals(l, almost_surely=f))
    elif hypothesis == 2:
        some.assume((k >> back).is_deterministic)
    pairs = X * Y
    maps = [("XY", "X", pairs.fst), ("XY", "Y", pairs.snd), ("X", "Y", some.map(X, Y))]
    tables = [
        fp.Vector.from_function(pairs, cell)
        for cell in (
            lambda xy: k(xy[0])[xy[1]],
            lambda xy: l(xy[0])[xy[1]],
            lambda xy: back(xy[1])[xy[0]],
        )
    ]
    states = [("X", f), ("Y", f >> k), ("Y", f >> l), ("X", f >> k >> k.dagger(f))]
    return maps, [*states, ("X", f >> k >> back), *(("XY", table) for table in tables)]


def independences(some, random):
    grid = fp.Grid({name: some.finset() for name in "xyz"})
    joint = some.dist(grid)
    for _ in range(random.randint(1, 2)):
        a, b, c = random.sample("xyz", 3)
        some.assume(joint.is_independent(a, b, given=random.choice([(), c])))
    parts = ["x", "y", "z", "xy", "xz", "yz"]
    maps = [("xyz", names, grid.project(*names)) for names in parts]
    margins = {names: joint.aggregate(p).pull(p) for _, names, p in maps}
    chosen = [joint]
    for a, b in combinations("xyz", 2):
        first, second = (margins[names] for names in parts[3:] if names != a + b)
        (c,) = set("xyz") - {a, b}
        chosen += margins[a + b], margins[a] * margins[b], joint * margins[c], first * second
    return maps, [("xyz", v) for v in chosen]


def elements(some, random):
    """What is assumed of one label must not be known of all."""
    p = some.surjection()
    f, v, x = some.dist(p.dom), some.vector(p.dom), some.element(p.dom)
    some.assume(random.choice([f, v])[x])
    at_x = fp.Dist.point(x, on=p.dom)
    return [("I", "M", p)], [("I", f), ("I", v), ("I", at_x), ("I", f / f), ("I", v / v)]


SETTINGS = combinations_of, kernels, symmetries, independences, elements
ARITHMETIC = (
    lambda v, w: v * w,
    lambda v, w: v * v,
    lambda v, w: v + w,
    lambda v, w: v - w,
    lambda v, w: v / v,
    lambda v, w: v * indicator(w),
    lambda v, w: v * reciprocal(w) * w,
    lambda v, w: v.total * w,
)


def program(seed, some):
    """The values of a program, each with the name of its carrier."""
    random = Random(seed)
    maps, values = SETTINGS[seed % len(SETTINGS)](some, random)
    carriers = {name: on for a, b, p in maps for name, on in [(a, p.dom), (b, p.cod)]}
    values += [(name, ones(on)) for name, on in carriers.items()]
    operands = list(values)
    for _ in range(STEPS):
        name, v = random.choice(operands)
        w = random.choice([w for other, w in operands if other == name])
        values.append((name, u := random.choice(ARITHMETIC)(v, w)))
        a, b, p = random.choice([arrow for arrow in maps if name in arrow[:2]])
        if name == a:
            down = u.aggregate(p)
            values += (b, down), (b, v.aggregate(p)), (a, u * indicator(down).pull(p))
            operands.append((b, v.aggregate(p)))
        else:
            values += (a, u.pull(p)), (b, u.pull(p).aggregate(p))
            operands.append((a, v.pull(p)))
    return values


def conjectures(seed):
    """Pairs of a program's values that simplify alike, and whose equality implies all such."""
    is_denied = SETTINGS[seed % len(SETTINGS)] is elements  # That an entry is zero.
    token = RUNNING.set(argument := Argument((int(is_denied),)))
    try:
        theory, classes, pairs = argument.theory, defaultdict(list), []
        for n, (name, v) in enumerate(program(seed, AbstractSource("consistent"))):
            label = classes[name][0][2] if classes[name] else v.carrier.generic
            form = theory.simplify(argument.context * v.extended(label)).end
            alike = (m for m, x, _ in classes[name] if not theory.collect(form - x).end.terms)
            if (m := next(alike, None)) is None:
                classes[name].append((n, form, label))
            else:
                pairs.append((m, n))
        return pairs
    except Outside:
        return []
    finally:
        RUNNING.reset(token)


class Plain(Seeded):
    """Few labels and few weights, so that zeros, ties and hypotheses often come up."""

    def fiber(self, most):
        return (2, 2, 2, 1, 3)[self.pick(5)]

    def _weight(self):
        return (0, 0, 1, 1, 2)[self.pick(5)]


def examine(seed, cases=5):
    """How many of a program's laws are theorems, and a witness against one, if there is any."""
    pairs = conjectures(seed)

    def statement(some):
        values = program(seed, some)
        yield from ((values[m][1], values[n][1]) for m, n in pairs)

    trial = Trial.of(laws.law(statement), None, "theorem", None, laws.Scope(metacategories=2))
    if not pairs or isinstance(derive(trial), Open):
        return 0, None
    random, held = Random(seed), 0
    while held < cases:
        outcome = trial.run(Plain(random, 0))
        if isinstance(outcome, Witness):
            return len(pairs), outcome
        held += outcome.cases
    return len(pairs), None
