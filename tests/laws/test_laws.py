"""The checkers: what they cover, what they report, and what they refuse."""

import os
import pickle
import subprocess
import sys
from functools import partial
from itertools import product

import pytest
from gmpy2 import mpq
from hypothesis import find, given

import fiberprod as fp
from fiberprod import laws
from fiberprod.laws import Scope, strategies

METHODS = ["sampling", "enumeration", "proof"]
SMALL = Scope(cases=20)


def seen(by, scope=Scope(), inputs=None):  # noqa: B008
    """Every (p, q, f, g) that a checker supplies, and its verdict."""
    cases = []

    @laws.law
    def spy(some):
        p, q = some.cospan()
        f, g = some.operands(p, q)
        masses = [*dict(f).values(), *dict(g).values()]
        # A proof repeats such a case on numbers.
        if not (all(masses) and any(isinstance(x, fp.RationalFunction) for x in masses)):
            cases.append((p, q, f, g))
        return 0, 0

    return cases, laws.check(spy, by=by, scope=scope, inputs=inputs)


def blocks(p, f):
    return tuple(tuple(f[i] for i in p.fiber(k)) for k in p.cod)


def simplex(n, denominator):
    totals = range(1, denominator + 1)
    counts = (c for c in product(range(denominator + 1), repeat=n) if sum(c) in totals)
    return {tuple(mpq(x, sum(c)) for x in c) for c in counts}


def test_enumeration_lists_its_scope_once():
    cases, verdict = seen("enumeration")
    expected = set()
    for n in 1, 2, 3:
        for sizes in product((1, 2, 3), repeat=2 * n):
            if sum(sizes) - 2 <= verdict.scope.size:
                for m, *shares in product(*(simplex(size, 3) for size in (n, *sizes))):
                    masses = [tuple(m[k % n] * x for x in s) for k, s in enumerate(shares)]
                    expected.add((tuple(masses[:n]), tuple(masses[n:])))
    assert {(blocks(p, f), blocks(q, g)) for p, q, f, g in cases} == expected
    assert len(cases) == len(expected) == verdict.scope.cases


def test_proof_meets_every_pattern_of_zeros_once():
    def patterns(by):
        return [
            tuple(tuple(map(bool, block)) for block in blocks(p, f) + blocks(q, g))
            for p, q, f, g in seen(by)[0]
        ]

    assert sorted(patterns("proof")) == sorted(set(patterns("enumeration")))


@pytest.mark.parametrize("by", METHODS)
def test_defaults_reach_zeros_and_ragged_fibers_and_say_so(by):
    cases, verdict = seen(by)
    sizes = [[{p.fiber(k).size for k in p.cod} for p in case[:2]] for case in cases]
    zeros = [not all(x for f in case[2:] for _, x in f.items()) for case in cases]
    covered = verdict.scope
    assert covered.cases == len(cases)
    assert covered.zeros == sum(zeros) > 0
    assert covered.ragged == sum(len(a) > 1 or len(b) > 1 for a, b in sizes) > 0
    assert covered.fiber == max(max(a | b) for a, b in sizes) == 3
    assert covered.metacategories == max(p.cod.size for p, *_ in cases) == 3
    assert all(f.aggregate(p) == g.aggregate(q) for p, q, f, g in cases)
    assert any(not x for p, _, f, _ in cases for _, x in f.aggregate(p).items())
    assert f"{len(cases):,} cases" in str(verdict)


@pytest.mark.parametrize("by", METHODS)
def test_any_inputs_are_of_both_kinds(by):
    cases, _ = seen(by, Scope(cases=60), "any")
    agree = {f.aggregate(p) == g.aggregate(q) for p, q, f, g in cases if p.cod.size > 1}
    assert agree == {True, False}


def test_a_verdict_names_only_the_numbers_that_were_tried():
    signed = laws.law(lambda some: (some.vector(some.finset()).total * 0, 0))
    assert str(laws.check(signed, by="enumeration").scope) == (
        "39 cases: every shape up to size 2 with sets and fibers of up to 3; "
        "the numbers 1, 0 and -1"
    )
    small = laws.law(lambda some: (some.assume(some.finset().size < 3), None))
    assert str(laws.check(small, by="proof").scope) == (
        "2 cases (1 more skipped): every shape up to size 2 with sets and fibers of up to 2"
    )
    assert str(laws.replay(small, fp.FinSet("a"))).endswith("passes by replay, in 1 case")


def test_a_small_case_behind_a_large_one_is_not_put_off():
    @laws.law
    def first_option_grows(some):
        if some.element([True, False]):
            return some.surjection(fp.FinSet(range(5))).cod.size, 5
        return 0, 1

    assert laws.check(first_option_grows, by="enumeration").scope.cases == 0


def test_a_sample_that_skips_nearly_every_case_is_open():
    def one_in(n):
        return laws.check(
            laws.law(lambda some: (some.assume(some.element(range(900)) % n == 0),) * 2)
        )

    assert "nearly every case" in one_in(100).reason
    assert one_in(2).passed


def test_sampling_is_seeded():
    def drawn(seed):
        cases = []
        spy = laws.law(lambda some: (cases.append(some.surjection()), None))
        laws.check(spy, scope=SMALL, seed=seed)
        return cases

    assert drawn(1) == drawn(1) != drawn(2)


def test_a_failure_that_does_not_repeat_still_refutes():
    answers = iter([0, 1])
    once = laws.law(lambda some: (some.surjection().dom.size * next(answers, 0), 0))
    assert laws.check(once, scope=SMALL).refuted


def test_a_witness_does_not_depend_on_the_hash_seed():
    code = (
        "import fiberprod as fp; from fiberprod import laws; "
        "print(laws.check(laws.commutativity, fp.left_markov, inputs='any'))"
    )
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": n}
        )
        for n in "12"
    }
    assert len(printed) == 1


@pytest.mark.parametrize("by", METHODS)
def test_a_witness_is_small_and_pastes_into_a_test(by):
    verdict = laws.check(laws.commutativity, fp.left_markov, by=by, inputs="any")
    p, q, f, g = verdict.witness.inputs
    assert (p.dom.size, q.dom.size) == (2, 2)
    difference = verdict.witness.difference
    ((j, i),) = difference.cell
    assert (difference.left, difference.right) == (g[j], f[i])
    assert verdict.witness.failure in str(verdict.witness)
    assert pickle.loads(pickle.dumps(verdict)) in {verdict}
    with pytest.raises(AssertionError):
        exec(verdict.as_test(), {})
    exec(verdict.as_test().replace("=left_markov", "=mended"), {"mended": unnormalized})


def test_a_pasted_test_imports_a_law_and_an_operation_from_their_own_modules():
    of_a_suite = laws.check(laws.suites["directed"][0], fp.right_markov, inputs="any")
    for verdict in of_a_suite, laws.check(laws.margins, unnormalized):
        with pytest.raises(AssertionError):
            exec(verdict.as_test(), {})


@pytest.mark.parametrize("by", METHODS)
@pytest.mark.parametrize(
    "arguments",
    [
        (laws.margins, lambda f, g: f @ g),
        (laws.margins, lambda p, q, f, g: f),
        (laws.margins, lambda p, q: lambda f, g: None),
        (laws.law(lambda some: (some.dist(some.finset()).totl, 1)),),
        (laws.law(lambda some: (smoe.weight(), 1)),),  # noqa: F821
    ],
)
def test_any_exception_on_a_lawful_input_refutes_and_is_shown(arguments, by):
    verdict = laws.check(*arguments, by=by)
    assert verdict.refuted
    assert "Error: " in verdict.witness.error


def test_a_type_error_on_some_cases_only_has_a_witness():
    law = laws.law(lambda some: (1 + (0 if some.finset().size < 2 else None), 1))
    assert laws.check(law, by="enumeration").witness.inputs[0].size == 2


def test_reports_point_the_way():
    with pytest.raises(fp.InputTypeError, match=r"laws\.table"):
        laws.check(laws.suites["markov"])

    @laws.law
    def by_hashes(some):
        return len({some.dist(some.finset())["a1"]}), 1

    assert str(laws.check(by_hashes, by="proof")).endswith(
        "after 1 case: it hashes a mass, as a set, a dict or a space does, which no proof covers; "
        'use by="enumeration".'
    )

    @laws.law
    def all_alike(some):
        return some.kernel(on := some.finset(), on), some.kernel(on, on)

    assert "at 'a2' → 'a1', " in str(laws.check(all_alike, by="enumeration"))


def unnormalized(p, q):
    square = fp.Pullback(p, q)
    return lambda f, g: fp.Vector({(i, j): f[i] * g[j] for i, j in square}, on=square)


def test_every_kind_of_input_pastes():
    @laws.law(about=lambda: None)
    def everything(some, _):
        square = fp.Pullback(*some.cospan())
        on = some.finset()
        some.kernel(square, on), some.map(square, on), some.quotient(square), some.event(square)
        some.vector(on), some.counts(square), some.permutation(square), some.element(square)
        some.number(), some.weight()
        return square.size < 3, True

    verdict = laws.check(everything, scope=SMALL)
    names = {"everything": everything, "operation": print}
    with pytest.raises(AssertionError):
        exec(verdict.as_test(), names)
    assert tuple(names[name] for name in verdict.witness.names) == verdict.witness.inputs


@pytest.mark.parametrize("by", METHODS)
def test_zero_cases_never_pass(by):
    def refuse(p, q):
        raise fp.ZeroMassError("Never.")

    silent = laws.law(lambda some: iter([]))
    unmet = laws.law(lambda some: some.assume(some.finset().size > 8))
    for verdict in (
        laws.check(laws.margins, refuse, by=by, inputs="any", scope=SMALL),
        laws.check(silent, by=by),
        laws.check(unmet, by=by),
    ):
        assert (verdict.passed, verdict.refuted, bool(verdict)) == (False, False, False)
        assert verdict.scope.cases == 0
        assert "left open" in str(verdict)
        assert verdict.as_test() == ""


def test_only_the_operations_own_refusals_are_skipped():
    assert laws.check(laws.margins, by="proof", inputs="any", scope=Scope(cases=40)).scope.skipped
    misplaced = lambda p, q: lambda f, g: f  # noqa: E731
    assert "CarrierError" in laws.check(laws.margins, misplaced, inputs="any").witness.error

    @laws.law(about=fp.markov, inputs="any")
    def has_its_pullback(some, star):
        p, q = some.cospan()
        return star(p, q).pullback, fp.Pullback(p, q)

    assert laws.check(has_its_pullback, scope=SMALL)


def checking(test):
    """`markov`, after `test` has looked at each entry of f."""

    def operation(p, q):
        return lambda f, g: [[test(x) for _, x in f.items()], fp.markov(p, q)(f, g)][1]

    return operation


@pytest.mark.parametrize("inputs", ["consistent", "any"])
@pytest.mark.parametrize(
    "test", [hash, float, lambda x: x.numerator, lambda x: fp.Dist({0: x, 1: 1 - x}).entropy()]
)
def test_code_that_cannot_take_symbols_is_left_open(test, inputs):
    verdict = laws.check(laws.margins, checking(test), by="proof", inputs=inputs)
    assert (verdict.passed, verdict.refuted) == (False, False)
    assert laws.check(laws.margins, checking(test), by="enumeration", inputs=inputs, scope=SMALL)


def test_inequalities_are_proved_or_refuted():
    def bound(left, right):
        def statement(some):
            t = some.weight()
            return laws.at_most({"x": left(t)}, {"x": right(t)})

        return laws.check(laws.law(statement), by="proof")

    assert bound(lambda t: t * (1 - t), lambda t: mpq(1, 4)).passed
    assert bound(lambda t: t * (1 - t), lambda t: mpq(1, 5)).witness.failure == "at 'x', 2/9 > 1/5"
    assert bound(lambda t: t * (1 - t), lambda t: mpq(3, 10)).passed
    rarely_false = bound(lambda t: mpq(1, 10**30), lambda t: (t - mpq(1234, 9871)) ** 2)
    assert abs(rarely_false.witness.inputs[0] - mpq(1234, 9871)) < mpq(1, 10**15)
    (own,) = fp.parameters("own")
    assert bound(lambda t: 0, lambda t: own).refuted


@pytest.mark.parametrize("by", METHODS)
def test_a_limit_is_no_refutation(by):
    def too_large(p, q):
        raise fp.TooLargeError("Too much.")

    assert (
        "Too much" in laws.check(laws.margins, too_large, by=by, inputs="any", scope=SMALL).reason
    )


def test_a_size_with_too_many_cases_is_not_claimed():
    def events(n):
        return laws.law(lambda some: (some.event(fp.FinSet(range(n * some.finset().size))),) * 2)

    assert "too many cases" in laws.check(events(20), by="enumeration", scope=SMALL).reason
    covered = laws.check(events(4), by="enumeration", scope=SMALL).scope
    assert (covered.size, covered.cases, covered.fiber) == (0, 16, 1)
    wide = laws.law(lambda some: (some.dist(fp.FinSet(range(200))).total, 1))
    assert "denominator" in laws.check(wide, by="enumeration").reason


@pytest.mark.parametrize(
    ("left", "right", "failure"),
    [
        (fp.Map({1: "a", 2: "b"}), fp.Map({2: "a", 1: "b"}), "at 1, 'a' ≠ 'b'"),
        (fp.Vector({1: 1, 2: 0}), fp.Vector({1: 1}), "FinSet([1, 2]) ≠ FinSet([1])"),
        (fp.Vector({1: 1}), {1: 1}, "Vector({1: 1}) ≠ {1: 1}"),
        ({1: 1}, {2: 1}, "{1: 1} ≠ {2: 1}"),
        ([1, 2], [1], "[1, 2] ≠ [1]"),
        ((1, mpq(1, 2)), (1, 0), "at 1, 1/2 ≠ 0"),
        (
            fp.Kernel.identity(fp.FinSet("ab")),
            fp.Kernel.from_map(fp.Map({"a": "a", "b": "a"}, fp.FinSet("ab"))),
            "at 'b' → 'a', 0 ≠ 1",
        ),
    ],
)
def test_the_first_difference_is_named(left, right, failure):
    claims = laws.law(lambda some: iter([(left, left), (left, right)]))
    assert laws.replay(claims).witness.failure == f"in claim 2, {failure}"


ONE = Scope(cases=1)
POINT = fp.Map.identity(fp.FinSet([0]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: laws.check(print), "under `@law`"),
        (lambda: laws.check(laws.unit, by="guess"), "'sampling' or"),
        (lambda: laws.check(laws.unit, inputs="all"), "'consistent' or"),
        (lambda: laws.check(laws.unit, scope=3), "Scope"),
        (lambda: laws.check(laws.unit, seed="a"), "seed"),
        (lambda: laws.check(laws.unit, "markov"), "An operation is"),
        (lambda: laws.check(laws.suites["sets"][0], fp.markov), "about no operation"),
        (lambda: laws.check(laws.law(lambda some: True)), "two sides"),
        (lambda: laws.check(laws.law(lambda some: (0.5, mpq(1, 2))), by="proof"), "no float"),
        (lambda: laws.law(lambda some, star: (0, 0)), "about="),
        (lambda: laws.law(3), "not the statement"),
        (lambda: laws.replay(laws.unit, POINT), "more than 1 inputs"),
        (lambda: laws.replay(laws.unit, POINT, fp.Dist({0: 1}), 3), "asks for 2 inputs"),
        (lambda: laws.replay(laws.unit, POINT, {0: 1}), "a Vector as input 2"),
        (lambda: laws.check(laws.law(lambda some: (some.dist("ab"), 0))), "some.dist"),
        (lambda: laws.check(laws.law(lambda some: (some.operands(1, 2), 0))), "some.operands"),
        (lambda: laws.check(laws.law(lambda some: (some.element({"a", "b"}), 0))), "no fixed"),
        (lambda: laws.check(laws.law(lambda some: laws.at_most({1}, {1, 2}))), "cannot order"),
        (lambda: laws.law(provable="no")(lambda some: (0, 0)), "provable"),
        (lambda: strategies.drawn(None), "function of"),
        (lambda: Scope(cases=0), "at least 1"),
        (lambda: Scope(fiber=2.0), "int"),
        (lambda: Scope(fiber=13), "at most 12"),
        (lambda: laws.suites["nothing"], "no suite"),
        (lambda: laws.table(laws.unit), "list of laws"),
        (lambda: laws.table([laws.unit], [partial(fp.markov)] * 2), "Two operations"),
        (lambda: laws.table([])[laws.unit, "proof"], "no cell"),
        (lambda: strategies.dists("ab"), "FinSet"),
        (lambda: strategies.dists(fp.FinSet([])), "empty"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(fp.FiberprodError, match=message):
        call()


def test_a_table_shows_users_operations_as_text():
    operations = {"<b>mine</b>": unnormalized, "hashes": checking(hash)}
    found = laws.table([laws.unit], operations, by=["enumeration", "proof"], scope=SMALL)
    assert str(found).splitlines()[1].split() == ["unit", "✗", "✗", "✓", "79", "?"]
    assert "&lt;b&gt;mine&lt;/b&gt; by proof" in found._repr_html_()
    assert repr(found) == "<Table of 4 verdicts, 1 passed; print it>"
    assert not found
    assert not laws.table([])


def plain_statement(some):
    return 0, 0


def test_a_law_built_without_the_decorator_pickles():
    law = laws.Law(plain_statement)
    assert pickle.loads(pickle.dumps(law)) == law
    assert repr(law) == "<Law plain_statement>"


def test_strategies_reach_the_hard_cases():
    def is_hard(case):
        p, _, f, _ = case
        margin = [mass for _, mass in f.aggregate(p).items()]
        return len({p.fiber(k).size for k in p.cod}) > 1 and not all(margin)

    assert find(strategies.consistent_pairs(), is_hard)[0].dom.size == 3
    assert find(strategies.dists(), lambda f: any(x.denominator > 2**63 for _, x in f.items()))
    assert find(strategies.drawn(lambda some: some.element(some.event(POINT.dom))), str) == 0


GRID = fp.Grid({"x": "ab", "y": [0, 1]})


@given(strategies.kernels(GRID), strategies.dists(GRID), strategies.actions(GRID))
def test_strategies_keep_a_given_set(k, f, action):
    assert k.dom == f.carrier == action.carrier == GRID


@given(strategies.compatible_actions())
def test_compatible_actions_are_compatible(case):
    p, q, a, b = case
    assert a.is_compatible(b, fp.Pullback(p, q))


@pytest.mark.parametrize("by", METHODS)
def test_counts_are_not_proportions(by):
    @laws.law
    def counts_add_up_to_one(some):
        return some.counts(POINT.dom).total, 1

    assert laws.check(counts_add_up_to_one, by=by).refuted


@pytest.mark.parametrize("by", METHODS)
def test_an_empty_set_has_no_distribution_and_refutes_nothing(by):
    @laws.law
    def on_an_event(some):
        on = some.event(some.finset())
        return some.dist(on).total, some.counts(on).normalize().total

    verdict = laws.check(on_an_event, by=by, scope=Scope(cases=20))
    assert verdict.passed
    assert verdict.scope.skipped


def test_an_input_past_the_limit_leaves_a_law_open():
    def verdict(rows):
        dom, cod = fp.FinSet(range(rows)), fp.FinSet(range(50))
        return laws.check(laws.law(lambda some: (some.kernel(dom, cod).dom, dom)), scope=ONE)

    assert verdict(40).passed
    assert "2,000 cells" in verdict(41).reason


def supplied(ask, **options):
    """Everything that `ask(some)` gives during one check."""
    found = []
    laws.check(laws.law(lambda some: (found.append(ask(some)), None)), **options)
    return found


def test_the_default_seed_draws_weights_that_no_float_holds():
    weights = supplied(lambda some: some.number())
    assert weights == supplied(lambda some: some.number(), seed=0)
    assert {1, 2**53 + 1, 2**63 - 1, 2**64 + 1} <= set(map(abs, weights))


def test_enumeration_reaches_unequal_positive_masses_and_every_small_total():
    three = fp.FinSet("abc")
    dists = supplied(lambda some: some.dist(three, positive=True), by="enumeration")
    assert sorted(f["a"] for f in dists) == [mpq(1, 4), mpq(1, 4), mpq(1, 3), mpq(1, 2)]
    counts = supplied(lambda some: some.counts(three), by="enumeration")
    expected = [c for c in product(range(4), repeat=3) if 1 <= sum(c) <= 3]
    assert sorted(tuple(n[x] for x in three) for n in counts) == expected


def test_a_proof_refutes_with_lawful_numbers():
    is_zero = laws.law(lambda some: (some.counts(fp.FinSet("ab")).total, 0))
    assert laws.check(is_zero, by="proof").witness.inputs == (fp.Vector({"a": 1, "b": 2}),)


def test_no_case_is_started_before_its_size():
    starts = []
    counted = laws.law(lambda some: (starts.append(0), some.finset() and None))
    assert laws.check(counted, by="enumeration").scope.cases == len(starts) == 3


def test_the_overrun_limit_from_both_sides():
    def verdict(n):
        chosen = laws.law(lambda some: (some.element(range(n)),) * 2)
        return laws.check(chosen, by="enumeration", scope=ONE)

    assert verdict(13).passed
    assert "too many cases" in verdict(14).reason


def test_a_vector_is_not_ordered_against_a_number():
    with pytest.raises(fp.FiberprodError, match="cannot order"):
        laws.replay(laws.law(lambda some: laws.at_most(fp.Vector({0: 1}), 1)))
