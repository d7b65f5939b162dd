"""Broken operations, each of which some law must refute."""

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws, models
from fiberprod.engine import heads
from fiberprod.laws.catalogue import algebra, couplings, directed
from fiberprod.laws.catalogue import models as model_laws
from fiberprod.probability import formula
from fiberprod.scalars.arrays import ONE
from tests.models.test_gluing import squared, wrong_on_one_block

NUMERIC = ["sampling", "enumeration"]
ALL = [*NUMERIC, "proof"]


def by_cells(cell):
    """An operation from `cell(value, **context)`, where `value` is the right entry."""

    def operation(p, q):
        def combine(f, g):
            square, m = fp.Pullback(p, q), f.aggregate(p)
            entries = {}
            for i, j in square:
                k = p(i)
                value = f[i] * g[j] / m[k] if m[k] else mpq(0)
                rows, columns = list(p.fiber(k)), list(q.fiber(k))
                entries[i, j] = cell(
                    value, a=f[i], b=g[j], m=m[k], i=i, j=j, rows=rows, columns=columns, base=p.cod
                )
            return fp.Vector(entries, on=square)

        return combine

    return operation


def checkerboard(when):
    """Moves mass around a 2 × 2 corner of some blocks, which keeps both margins."""

    def operation(p, q):
        def combine(f, g):
            joint = dict(fp.markov(p, q)(f, g).items())
            for k in p.cod:
                rows, columns = list(p.fiber(k)), list(q.fiber(k))
                if min(len(rows), len(columns)) > 1 and when(rows, columns, p.cod):
                    (a, b), (x, y) = rows[:2], columns[:2]
                    shift = joint[a, y] * joint[b, x]
                    for cell, sign in ((a, x), 1), ((b, y), 1), ((a, y), -1), ((b, x), -1):
                        joint[cell] += sign * shift
            return fp.Vector(joint, on=fp.Pullback(p, q))

        return combine

    return operation


def by_position(p, q):
    def combine(f, g):
        square = fp.Pullback(p, q)
        cells = dict(fp.markov(p, q)(f, g).items())
        return fp.Vector([cells[x] for x in sorted(cells, key=lambda x: p(x[0]))], on=square)

    return combine


def on_the_product(p, q):
    return lambda f, g: fp.Vector(dict(fp.markov(p, q)(f, g).items()), on=(f @ g).carrier)


def refusing_zeros(p, q):
    def combine(f, g):
        f.given({next(iter(f))})
        return fp.markov(p, q)(f, g)

    return combine


def entrywise(cell):
    return lambda v, w: fp.Vector.from_function(v.carrier, lambda x: cell(v[x], w[x]))


def by_fibers(cell):
    """An aggregate whose entry is `cell` of the entries of a fiber."""
    return lambda v, p: fp.Vector.from_function(p.cod, lambda k: cell([v[x] for x in p.fiber(k)]))


def shared_out(v, p):
    """A pull that splits each entry evenly over its fiber."""
    return fp.Vector.from_function(p.dom, lambda x: v[p(x)] / p.fiber(p(x)).size)


def by_first_level(v, w):
    """A product that reads the first level of y in its second factor."""
    first = next(iter(w.carrier.levels("y")))
    return v * fp.Vector.from_function(w.carrier, lambda cell: w[(*cell[:-1], first)])


def refusing_every_zero(v, w):
    if w.support != w.carrier:
        raise fp.ZeroMassError("A zero.")
    return v / w


MEAN = by_fibers(lambda entries: sum(entries, mpq(0)) / max(len(entries), 1))
SQUARES = by_fibers(lambda entries: sum(x * x for x in entries))

BROKEN = {
    "subtracts": (lambda v, w: v - w, algebra.addition, ALL),
    "doubles a product": (lambda v, w: 2 * v * w, algebra.multiplication, ALL),
    "scales twice": (lambda c, v: c * c * v, algebra.scaling, ALL),
    "shares out": (shared_out, algebra.pull_is_a_homomorphism, ALL),
    "doubles a pull": (lambda v, p: 2 * v.pull(p), algebra.pull_is_a_functor, ALL),
    "adds squares": (SQUARES, algebra.aggregate_is_linear, ALL),
    "adds squares, projection": (SQUARES, algebra.projection_formula, ALL),
    "adds squares of factors": (SQUARES, algebra.elimination, ALL),
    "averages": (MEAN, algebra.adjunction, ALL),
    "counts the domain": (lambda v, p: p.dom.size * v.aggregate(p), algebra.beck_chevalley, ALL),
    "0/0 is 1 in a quotient": (
        entrywise(lambda a, b: a / b if b else 1),
        algebra.division_cancels,
        ALL,
    ),
    "x/0 is 0": (entrywise(lambda a, b: a / b if b else 0), algebra.division_loses_nothing, ALL),
    "refuses 0/0": (refusing_every_zero, algebra.division_loses_nothing, ALL),
    "ignores the event": (lambda v, event: v, algebra.restriction, ALL),
    "ignores evidence": (
        lambda v, event: v if isinstance(event, dict) else v.where(event),
        algebra.evidence,
        ALL,
    ),
    "reads one level": (by_first_level, algebra.broadcasting, ALL),
    "another coupling": (checkerboard(lambda *_: True), algebra.markov_formula, ALL),
    "no division": (by_cells(lambda v, a, b, **_: a * b), laws.margins, ALL),
    "no division, unit": (by_cells(lambda v, a, b, **_: a * b), laws.unit, ALL),
    "no division, again": (by_cells(lambda v, a, b, **_: a * b), laws.remarginalization, ALL),
    "no zero guard": (by_cells(lambda v, a, b, m, **_: a * b / m), laws.margins, ALL),
    "0/0 is 1": (by_cells(lambda v, m, **_: v if m else 1), laws.margins, ALL),
    "divides twice": (
        by_cells(lambda v, m, **_: v / m if m else v),
        laws.margins,
        ALL,
    ),
    "spreads f evenly": (
        by_cells(lambda v, a, columns, **_: a / len(columns)),
        laws.commutativity,
        ALL,
    ),
    "averages two spreads": (
        by_cells(lambda v, a, b, rows, columns, **_: (a / len(columns) + b / len(rows)) / 2),
        laws.associativity,
        ALL,
    ),
    "loses a third row": (
        by_cells(lambda v, i, rows, base, **_: 0 if base.size > 1 and rows.index(i) == 2 else v),
        laws.margins,
        ALL,
    ),
    "goes through floats": (by_cells(lambda v, **_: mpq(float(v))), laws.margins, NUMERIC),
    "rounds to small fractions": (
        by_cells(lambda v, **_: v if v.denominator < 2**62 else 0),
        laws.margins,
        ["sampling"],
    ),
    "fails at a third": (
        by_cells(lambda v, a, **_: 0 if a == mpq(1, 3) else v),
        laws.margins,
        NUMERIC,
    ),
    "fails on a tie": (
        by_cells(lambda v, a, b, m, **_: 0 if a == b != m else v),
        laws.margins,
        NUMERIC,
    ),
    "dependent": (checkerboard(lambda *_: True), laws.conditional_independence, ALL),
    "favours a corner": (checkerboard(lambda *_: True), laws.invariance, ALL),
    "dependent in 3 × 3": (
        checkerboard(lambda rows, columns, _: len(rows) == len(columns) == 3),
        laws.conditional_independence,
        ALL,
    ),
    "dependent over two": (
        checkerboard(lambda rows, columns, base: base.size > 1),
        laws.conditional_independence,
        ALL,
    ),
    "wrong divergence": (checkerboard(lambda *_: True), couplings.divergences_add, NUMERIC),
    "less entropy": (checkerboard(lambda *_: True), couplings.maximum_entropy, NUMERIC),
    "by position": (by_position, laws.margins, ALL),
    "wrong carrier": (on_the_product, laws.commutativity, ALL),
    "refuses lawful zeros": (refusing_zeros, laws.margins, ALL),
    "squares h": (
        lambda p, q, h: fp.structured_markov(
            p, q, fp.Vector({k: x * x for k, x in h.items()}, on=h.carrier).normalize()
        ),
        directed.structured_margin,
        ALL,
    ),
    "weights by the operand too": (
        lambda p, q, h: (
            lambda f, g: fp.structured_markov(
                p, q, fp.Vector({k: x * f.aggregate(p)[k] for k, x in h.items()}, on=h.carrier)
            )(f, g)
        ),
        laws.structured_closure,
        ALL,
    ),
    "ignores a model": (
        lambda p, q: (
            lambda f, g: fp.Model(fp.Dist.point(next(iter(fp.Pullback(p, q))), fp.Pullback(p, q)))
        ),
        laws.model_invariance,
        ALL,
    ),
    "mixes the other way": (
        lambda f, g, weight: models.mixture(g, f, weight=weight),
        model_laws.mixture_formula,
        NUMERIC,
    ),
    "smooths counts": (
        lambda n: models.mle(fp.Vector({x: c + 1 for x, c in n.items()}, on=n.carrier)),
        model_laws.mle_is_most_likely,
        ["enumeration"],
    ),
    "trivial bounds": (lambda *_: (0, 1), couplings.event_bounds, NUMERIC),
}


@pytest.mark.parametrize(
    ("name", "by"), [(name, by) for name, (_, _, methods) in BROKEN.items() for by in methods]
)
def test_a_broken_operation_is_refuted(name, by):
    operation, law, _ = BROKEN[name]
    verdict = laws.check(law, operation, by=by)
    assert verdict.refuted, str(verdict)
    assert laws.replay(law, *verdict.witness.inputs, operation=operation).refuted
    assert laws.replay(law, *verdict.witness.inputs).passed


def test_the_makers_of_broken_operations_are_not_the_fault():
    small = laws.Scope(cases=8)
    for operation in by_cells(lambda v, **_: v), checkerboard(lambda *_: False):
        assert laws.table(laws.suites["markov"], [operation], by="proof", scope=small)


def test_only_a_law_that_can_see_a_fault_refutes_it():
    small = laws.Scope(cases=40)
    assert laws.check(laws.margins, BROKEN["dependent"][0], by="proof", scope=small)
    assert laws.check(laws.commutativity, BROKEN["no division"][0], by="proof", scope=small)


@pytest.mark.parametrize("variant", model_laws.VARIANTS.values(), ids=model_laws.VARIANTS)
def test_each_variant_is_invariant(variant):
    assert laws.check(laws.model_invariance, variant, by="proof", scope=laws.Scope(cases=4))


@pytest.mark.parametrize("by", ALL)
@pytest.mark.parametrize("fault", [squared, wrong_on_one_block])
def test_a_fault_in_the_librarys_own_formula_is_refuted(fault, by, monkeypatch):
    right = formula.block_weights
    monkeypatch.setattr(formula, "block_weights", lambda *args: fault(right(*args)))
    assert laws.check(laws.margins, by=by).refuted


@pytest.mark.parametrize("size", [3, 3000])
def test_a_margin_is_really_summed(size, monkeypatch):
    p = fp.Surjection({i: i % 2 for i in range(size)})
    f, star, right = fp.Dist.uniform(p.dom), fp.markov(p, p), formula.block_weights
    margin = star >> fp.aggregate(star.pullback.fst)
    assert margin(f, f) == f
    monkeypatch.setattr(formula, "block_weights", lambda *args: squared(right(*args)))
    assert margin(f, f) != f


@pytest.mark.parametrize("by", ALL)
def test_a_factor_that_is_dropped_unchecked_is_refuted(by, monkeypatch):
    monkeypatch.setattr(heads, "_conditional", lambda table, new: (table, new, ONE))
    assert laws.check(algebra.elimination, by=by).refuted
