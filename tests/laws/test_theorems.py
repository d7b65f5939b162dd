"""What `by="theorem"` proves, what it leaves open, and what it says."""

import inspect
import pickle
import re
import textwrap
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws
from fiberprod.laws.catalogue import non_laws
from fiberprod.laws.theorems import derive
from fiberprod.laws.theorems.opaque import READINGS
from fiberprod.laws.trial import Open, Trial
from fiberprod.probability import formula, vector
from tests.laws.random_laws import ones

FEW = laws.Scope(cases=10)
WHOLLY_PROVED = "markov", "bracketing", "refusals", "semigraphoid", "fritz", "category"


def attempt(law, operation=None, inputs=None):
    """The derivation alone, with no numbers to guard it."""
    law = law if isinstance(law, laws.Law) else laws.law(law)
    return derive(Trial.of(law, operation, "theorem", inputs, None))


def is_derived(law, operation=None, inputs=None):
    return not isinstance(attempt(law, operation, inputs), Open)


def test_the_catalogue_has_the_theorems_that_the_manual_claims():
    proved = {law for suite in laws.suites.values() for law in suite if is_derived(law)}
    assert all(proved.issuperset(laws.suites[name]) for name in WHOLLY_PROVED)
    assert len(proved) >= 79
    page = (Path(__file__).parents[2] / "docs/papers.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\|[^|]+\| (theorem|bounded proof|enumeration) \|([^|]+)", page, re.M)
    assert len(rows) > 15
    for strength, cell in rows:
        for suite, name in re.findall(r"`(\w+)/(\w+)`", cell):
            (law,) = (law for law in laws.suites[suite] if law.name == name)
            bounded = "bounded proof" if law.provable else "enumeration"
            assert strength == ("theorem" if law in proved else bounded), name


def test_every_reading_is_of_a_primitive():
    source = "".join(x.read_text("utf-8") for x in Path(fp.__file__).parent.rglob("*.py"))
    marked = re.findall(r"@primitive\n(?:@.*\n)* *(?:def|class) (\w+)", source)
    read = {name.rpartition(".")[2] for name in READINGS}
    assert read - {"bind", "conditional"} == set(marked)


def test_intersection_is_a_known_non_law():
    (intersection,) = non_laws("semigraphoid")
    assert intersection not in laws.suites["semigraphoid"]
    verdict = laws.check(intersection, by="theorem")
    assert laws.replay(intersection, *verdict.witness.inputs).refuted
    assert not is_derived(intersection)


def test_a_theorem_is_a_value_with_a_derivation():
    verdict = laws.check(laws.margins, by="theorem")
    steps = verdict.derivation
    assert "is a theorem" in str(verdict)
    assert laws.Step("b sums to 1", "Σ_j [q(j) = p(i)] a(i) b(j) m(p(i))", "a(i) m(p(i))") in steps
    assert pickle.loads(pickle.dumps(verdict)) == verdict == laws.check(laws.margins, by="theorem")
    assert hash(steps) == hash(pickle.loads(pickle.dumps(steps)))
    assert laws.check(laws.margins, scope=FEW).derivation is None


MUTANTS = {
    "no division": (formula, "combine", " * w.pull(square.base)", ""),
    "no consistency": (formula, "block_weights", "f.masses != g.masses", "False"),
    "left for right": (formula, "block_weights", "return divisor(f, g)", "return divisor(g, f)"),
    "one divisor": (formula, "block_weights", " * divisor(g, margin)", ""),
    "no refusal": (formula, "divisor", "stranded(other.weight, margin.masses)", "False"),
    "no reciprocal": (formula, "divisor", "reciprocal(margin.masses)", "margin.masses"),
    "no rule Z": (vector.Vector, "__truediv__", "stranded(self, other)", "[]"),
    "a product": (vector.Vector, "__truediv__", "reciprocal(other)", "other"),
}


@pytest.mark.parametrize("mutant", MUTANTS)
def test_breaking_the_shipped_formula_breaks_a_proof(mutant, monkeypatch):
    owner, name, old, new = MUTANTS[mutant]
    function, made = getattr(owner, name), {}
    source = inspect.getsource(function)
    assert old in source
    code = "from __future__ import annotations\n" + textwrap.dedent(source.replace(old, new))
    exec(code, function.__globals__, made)
    monkeypatch.setattr(function, "__code__", made[name].__code__)
    division = [law for law in laws.suites["algebra"] if law.name.startswith("division")]
    structured = [law for law in laws.suites["directed"] if law.name == "structured_margin"]
    assert not all(
        map(is_derived, [*division, laws.margins, *laws.suites["refusals"], *structured])
    )


# False laws, on which the derivation has to fail by itself.


def a_mass_at_one_label_is_a_mass_at_all(some):
    f = some.dist(some.finset())
    some.assume(f[some.element(f.carrier)])
    return f / f, ones(f.carrier)


def two_labels_are_one(some):
    f = some.dist(some.finset())
    return f[some.element(f.carrier)], f[some.element(f.carrier)]


def a_difference_has_its_terms_support(some):
    on = some.finset()
    f, g = some.dist(on), some.dist(on)
    return f * ((f - g) / (f - g)), f


def a_signed_sum_is_not_zero(some):
    p = some.surjection()
    v = some.vector(p.dom)
    return v / v.aggregate(p).pull(p) * v.aggregate(p).pull(p), v


def every_map_is_onto(some):
    u = some.map(some.finset(), some.finset())
    return fp.Surjection(u), u


def every_surjection_is_a_bijection(some):
    p = some.surjection()
    return fp.Bijection(p), p


def every_square_commutes(some):
    p, q = some.cospan()
    u = some.map(p.dom, q.dom)
    return fp.Pullback(p, q).lift(fp.Map.identity(p.dom), u).dom, p.dom


def every_pair_is_in_the_pullback(some):
    p, q = some.cospan()
    return ones(fp.Pullback(p, q))[some.element(p.dom), some.element(q.dom)], 1


def a_pullback_is_the_product(some):
    p, q = some.cospan()
    return fp.Pullback(p, q), p.dom * q.dom


def every_pullback_has_a_label(some):
    A, B = some.finset(), some.finset()
    return fp.Dist.uniform(fp.Pullback(some.map(A, B), some.map(A, B))).total, 1


def a_dagger_has_every_row(some):
    f = some.dist(some.finset())
    k = some.kernel(f.carrier, some.finset())
    return some.dist(k.cod).bind(k.dagger(f)).total, 1


def negative_masses_normalize(some):
    f = some.dist(some.finset())
    return (-f).normalize(), f


def an_affine_combination_is_a_dist(some):
    on = some.finset()
    return fp.Dist(2 * some.dist(on) - some.dist(on)).total, 1


def a_total_can_divide(some):
    total = some.vector(some.finset()).total
    return total / total, 1


def one_request_serves_every_cell(some):
    on = some.finset()
    v = fp.Vector.from_function(on, lambda _: some.number())
    return v[some.element(on)], v[some.element(on)]


def one_branch_serves_every_cell(some):
    f = some.dist(some.finset())
    v = fp.Vector.from_function(f.carrier, lambda x: 1 if f[x] else 0)
    return v, ones(f.carrier)


def a_swallowed_loop_is_no_loop(some):
    on, size = some.finset(), 1
    with suppress(BaseException):
        size = len(on)
    return size, 1


def a_caught_error_is_no_remainder(some):
    t, rest = some.weight(), 0
    with suppress(TypeError):
        rest = t % 2
    return rest, 0


def raises(action):
    try:
        action()
    except Exception:
        return True
    return False


def an_empty_set_runs_its_cell_function(some):
    def cell(_):
        raise fp.ZeroMassError("There is no mass.")

    event = some.event(some.finset())
    return raises(lambda: fp.Vector.from_function(event, cell)), True


def a_request_under_another_name_serves_every_cell(some):
    on, number = some.finset(), some.number
    v = fp.Vector.from_function(on, lambda _: number())
    return v[some.element(on)], v[some.element(on)]


def a_mean_needs_no_function(some):
    return some.dist(some.finset()).expect(), 1


def a_mean_takes_no_keyword(some):
    f = some.dist(some.finset())
    return raises(lambda: f.expect(func=lambda _: 1)), True


def a_number_cannot_be_compared_with_a_vector(some):
    c, v = some.number(), some.vector(some.finset())
    return raises(lambda: c == v), True


def a_point_has_no_events(some):
    point = fp.Map.terminal(fp.FinSet("a")).cod
    return raises(lambda: some.event(point)), True


def a_grid_ignores_its_names(some):
    on = some.finset()
    return ones(fp.Grid({"x": on})), ones(fp.Grid({"y": on}))


def a_weight_is_at_most_its_square(some):
    t = some.weight()
    return laws.at_most(t, t * t)


@pytest.mark.parametrize(
    "statement",
    [
        a_mass_at_one_label_is_a_mass_at_all,
        two_labels_are_one,
        a_difference_has_its_terms_support,
        a_signed_sum_is_not_zero,
        every_map_is_onto,
        every_surjection_is_a_bijection,
        every_square_commutes,
        every_pair_is_in_the_pullback,
        a_pullback_is_the_product,
        every_pullback_has_a_label,
        a_dagger_has_every_row,
        negative_masses_normalize,
        an_affine_combination_is_a_dist,
        a_total_can_divide,
        one_request_serves_every_cell,
        one_branch_serves_every_cell,
        a_swallowed_loop_is_no_loop,
        a_caught_error_is_no_remainder,
        an_empty_set_runs_its_cell_function,
        a_request_under_another_name_serves_every_cell,
        a_mean_needs_no_function,
        a_mean_takes_no_keyword,
        a_number_cannot_be_compared_with_a_vector,
        a_point_has_no_events,
        a_grid_ignores_its_names,
        a_weight_is_at_most_its_square,
    ],
)
def test_a_false_law_has_a_witness_and_no_derivation(statement):
    assert not is_derived(statement)
    assert laws.check(laws.law(statement), by="theorem").refuted


def test_a_refusal_in_a_cell_does_not_skip_the_empty_set():
    def refusing():
        raise fp.ZeroMassError("There is no mass.")

    @laws.law(about=refusing, inputs="any")
    def statement(some, operation):
        event = some.event(some.finset())
        yield 1, 1
        yield fp.Vector.from_function(event, lambda _: operation()).total, 1

    assert "skips the case label by label" in attempt(statement).reason
    assert laws.check(statement, by="enumeration").refuted


def test_numbers_overrule_the_derivation_of_an_impure_law():
    def counting(some):
        on, calls = some.finset(), count(1)
        return fp.Vector.from_function(on, lambda _: next(calls)), ones(on)

    assert is_derived(counting)
    verdict = laws.check(laws.law(counting), by="theorem")
    assert verdict.refuted
    assert verdict.derivation is None


def test_an_open_law_names_its_line_and_the_remedy():
    @laws.law
    def looping(some):
        f = some.dist(some.finset())
        return sum(f[x] for x in f.carrier), 1

    verdict = laws.check(looping, by="theorem", scope=FEW)
    assert not verdict.passed
    assert not verdict.refuted
    assert "test_theorems.py (`return sum(f[x] for x in f.carrier), 1`)" in verdict.reason
    assert "some.element" in verdict.reason


def test_a_law_about_its_own_sets_is_no_theorem():
    assert "sets of its own" in attempt(lambda some: (some.element([1, 1]), 1)).reason
    assert not is_derived(lambda some: (some.dist(fp.FinSet("ab")).total, 1))


def test_a_law_that_always_skips_is_no_theorem():
    assert "skipped" in attempt(lambda some: some.assume(False)).reason


def test_inequalities_mixtures_and_assumed_divisors():
    def statement(some):
        on, t = some.finset(), some.weight()
        f, g = some.dist(on), some.dist(on)
        mixed = fp.Dist(t * f + (1 - t) * g)
        yield laws.at_most(t * f, mixed)
        yield laws.at_most(mpq(1, 2) * t, t)
        event = some.event(on)
        some.assume(f.prob(event))
        yield f.given(event) * f.prob(event), f.where(event)

    assert laws.check(laws.law(statement), by="theorem").passed


def test_on_any_inputs_a_refusal_skips_the_case():
    assert is_derived(laws.margins, inputs="any")
    assert is_derived(laws.unit, fp.left_markov, inputs="any")
    assert not is_derived(laws.margins, fp.left_markov, inputs="any")


def test_sampling_reaches_eight_labels_unless_it_has_a_scope():
    def statement(some):
        return laws.at_most(some.finset().size, 7)

    assert laws.check(laws.law(statement)).witness.inputs[0].size == 8
    assert laws.check(laws.law(statement), scope=laws.Scope()).passed


def test_a_verdict_on_a_fixed_grid_names_no_shapes():
    law = laws.law(lambda some: (some.dist(fp.Grid({"x": "ab"})).total, 1))
    assert str(laws.check(law, by="proof").scope) == "3 cases: the law's own sets; all masses"
