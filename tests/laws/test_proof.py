"""A pass by proof covers every point of its shapes: ties, orders and the loci of hypotheses."""

import operator
import pickle
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import product
from random import Random

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws
from fiberprod.laws import regions
from fiberprod.scalars.oracle import formally

AB, ABC = fp.FinSet("ab"), fp.FinSet("abc")
SEVENTH = fp.Dist({"a": "1/7", "b": "6/7"})
(OWN,) = fp.parameters("own")


def proof(statement, **options):
    return laws.check(laws.law(statement), by="proof", **options)


def of_two_masses(claim):
    """The law that `claim(a, b)` is true of all positive a and b that add up to 1."""

    def statement(some):
        f = some.dist(AB, positive=True)
        return claim(f["a"], f["b"]), True

    return laws.law(statement)


def succeeds(call):
    with suppress(fp.FiberprodError):
        call()
        return True
    return False


def gap(a, b):
    return fp.Vector({0: a - 6 * b, 1: 1})


def spread(a, b):
    """A distribution whose first mass is zero just where a = 6b."""
    return fp.Vector({0: (a - 6 * b) ** 2, 1: 1}).normalize()


SAME = fp.Map.identity(fp.FinSet([0, 1]))
FALSE_AT_ONE_POINT = {
    "equal": lambda a, b: a != 6 * b,
    "a number": lambda a, b: mpq(4, 25) != a * b,
    "a square": lambda a, b: bool((a - 6 * b) ** 2),
    "a list": lambda a, b: a not in [6 * b],
    "order": lambda a, b: (a - 6 * b) ** 2 > 0,
    "abs": lambda a, b: abs(a - 6 * b) > 0,
    "max": lambda a, b: max(a, 6 * b) > min(a, 6 * b),
    "two orders": lambda a, b: (a < 6 * b) != (a > 6 * b),
    "a constant order": lambda a, b: (a - a >= 0) != (a == 6 * b),
    "division": lambda a, b: (a - 6 * b) / (a - 6 * b) == 1,
    "a power": lambda a, b: (a - 6 * b) ** -1 != 0,
    "vectors": lambda a, b: fp.Vector({"a": a, "b": b}) != SEVENTH,
    "kernels": lambda a, b: fp.Kernel({0: fp.Dist({"a": a, "b": b})}) != fp.Kernel({0: SEVENTH}),
    "nonzero": lambda a, b: len(list(gap(a, b).nonzero())) == 2,
    "conditional": lambda a, b: spread(a, b).conditional(SAME).dom.size == 2,
    "given": lambda a, b: succeeds(lambda: spread(a, b).given({0})),
    "rule Z": lambda a, b: succeeds(
        lambda: fp.left_markov(SAME, SAME)(spread(a, b), fp.Dist.uniform(SAME.dom))
    ),
    "consistency": lambda a, b: (
        not succeeds(lambda: fp.markov(SAME, SAME)(spread(a, b), fp.Dist({0: 0, 1: 1})))
    ),
    "a total": lambda a, b: not succeeds(lambda: fp.Dist({0: 7 * a})),
    "a sign": lambda a, b: (
        not succeeds(lambda: fp.Vector({0: -((a - 6 * b) ** 2), 1: 1}).normalize())
    ),
    "a parameter": lambda a, b: OWN * a + 1 != 6 * b * OWN + 1,
    "evaluation": lambda a, b: succeeds(lambda: (1 / (7 * OWN - 1)).at(own=a)),
    "irrational": lambda a, b: 2 * a * a != 1,
}


@pytest.mark.parametrize("claim", FALSE_AT_ONE_POINT.values(), ids=FALSE_AT_ONE_POINT)
def test_a_single_bad_point_is_found(claim):
    law = of_two_masses(claim)
    verdict = laws.check(law, by="proof")
    assert verdict.refuted, str(verdict)
    assert laws.replay(law, *verdict.witness.inputs).refuted
    with pytest.raises(AssertionError):
        exec(verdict.as_test(), {"statement": law})


def in_a_thread(call):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(call).result()


def swallowed(call):
    with suppress(BaseException):
        return call()
    return True


UNCOVERED = {
    "hashes a mass": lambda a, b: a not in {mpq(1, 997)},
    "hashes a vector": lambda a, b: fp.Vector({0: a}) not in {fp.Vector({0: "1/997"})},
    "hashes": lambda a, b: swallowed(lambda: a not in {mpq(1, 997)}),
    "makes text": lambda a, b: f"{a}" != "1/997",
    "text": lambda a, b: " 1/997 " not in str(fp.Vector({0: a})),
    "text of": lambda a, b: "'1/997'" not in repr(fp.Vector({0: a})),
    "rounds": lambda a, b: swallowed(lambda: int(a * 10**9) != 5),
    "float": lambda a, b: a != 2**-40,
    "pickles": lambda a, b: pickle.dumps(a) != pickle.dumps(mpq(1, 997)),
    "space": lambda a, b: not fp.Space([OWN >= 1]).implies(fp.equal(997 * a * OWN, OWN)),
    "a parameter": lambda a, b: not fp.Space([10**12 * a > OWN, OWN > 1]).is_empty,
    "another thread": lambda a, b: in_a_thread(lambda: a != mpq(1, 997)),
    "another proof": lambda a, b: proof(lambda some: (997 * a != 1, True)).passed,
}


@pytest.mark.parametrize("reason", UNCOVERED)
def test_what_cannot_fork_is_left_open(reason):
    verdict = laws.check(of_two_masses(UNCOVERED[reason]), by="proof")
    assert not verdict.passed
    assert reason in verdict.reason


TRUE_EVERYWHERE = {
    "max": lambda a, b: max(a, b) >= mpq(1, 2),
    "abs": lambda a, b: abs(a - b) == max(a, b) - min(a, b),
    "itself": lambda a, b: a >= a and not a > a,
    "counting": lambda a, b: sum(x > 0 for x in (a, b, a - a)) == 2,
    "a guard": lambda a, b: a == b or (a * a - b * b) / (a - b) == 1,
    "a sign": lambda a, b: succeeds(lambda: fp.Dist({0: a - b, 1: 2 * b})) == (a >= b),
    "a parameter": lambda a, b: (OWN * a + b == OWN * b + a) == (a == b),
    "no root": lambda a, b: bool(3 - 10 * a + 10 * a * a),
}


@pytest.mark.parametrize("claim", TRUE_EVERYWHERE.values(), ids=TRUE_EVERYWHERE)
def test_a_true_law_passes_on_every_branch(claim):
    verdict = laws.check(of_two_masses(claim), by="proof")
    assert verdict, str(verdict)


def test_a_run_on_numbers_wins_over_one_on_symbols():
    assert laws.check(of_two_masses(lambda a, b: not isinstance(a, mpq)), by="proof").refuted


def test_storage_can_ask_without_forking():
    def claim(a, b):
        with formally():
            assert a != 6 * b
        return not fp.RationalFunction.of(a - 6 * b).is_identically_zero()

    assert laws.check(of_two_masses(claim), by="proof").scope.cases == 1


def test_inputs_that_are_asked_for_on_one_branch_are_covered():
    def statement(some):
        if 7 * some.weight() == 1:
            return some.finset().size < 3, True
        return True, True

    assert proof(statement).witness.inputs == (mpq(1, 7), fp.FinSet(["a1", "a2", "a3"]))


def test_endless_forking_is_left_open():
    def statement(some):
        t, steps = some.weight(positive=True), 1
        while t * steps < 1:
            steps += 1
        return 0, 0

    assert "more than 100 times" in proof(statement).reason


def test_a_witness_has_whole_counts():
    def statement(some):
        n = some.counts(AB)
        return 7 * n["a"] != 3 * n["b"], True

    assert all(n.denominator == 1 for _, n in proof(statement).witness.inputs[0].items())
    halves = proof(lambda some: (2 * some.counts(AB).total != 7, True))
    assert not halves.refuted
    assert proof(lambda some: laws.at_most(1, some.counts(AB).total))


@pytest.mark.parametrize("ask", ["dist", "counts"])
def test_a_large_simplex_is_taken_whole_with_its_zeros(ask):
    cells = fp.FinSet(range(16))
    assert proof(lambda some: (bool(getattr(some, ask)(cells).total), True)).scope.cases == 1
    (f,) = proof(lambda some: (bool(getattr(some, ask)(cells)[3]), True)).witness.inputs
    assert f[3] == 0


def test_an_undecided_region_is_still_run(monkeypatch):
    monkeypatch.setattr(regions, "_GLANCE_SECONDS", 0)
    false, true = (of_two_masses(lambda a, b, c=c: a * b != c) for c in (mpq(30, 961), 1))
    assert laws.check(false, by="proof").refuted
    assert laws.check(true, by="proof").passed
    assert proof(lambda some: (some.assume(997 * some.weight() == 1),) * 2).passed
    with fp.time_limit(0):
        assert "not decided" in laws.check(false, by="proof").reason


def implication(text, positive=False):
    """On binary variables. "x yz w" is X ⊥ (Y, Z) | W, and the last statement is the claim."""
    *hypotheses, claim = (part.split() for part in text.split(","))

    def is_independent(f, a, b, c=""):
        return f.marginal(*c, *a, *b) == fp.glue(f.marginal(*c, *a), f.marginal(*c, *b))

    def statement(some):
        f = some.dist(fp.Grid({x: [0, 1] for x in "xyzw" if x in text}), positive=positive)
        for hypothesis in hypotheses:
            some.assume(is_independent(f, *hypothesis))
        return is_independent(f, *claim), True

    return laws.law(statement)


@laws.law
def stationary_is_reversible(some):
    f = some.dist(some.finset())
    k = some.kernel(f.carrier, f.carrier)
    some.assume(f.bind(k) == f)
    yield from ((f[x] * k(x)[y], f[y] * k(y)[x]) for x in f for y in f)


@pytest.mark.parametrize(
    "law",
    [
        stationary_is_reversible,
        implication("x y, x y z"),
        implication("x y, x y z", positive=True),
        implication("x y, x z, y z, x yz", positive=True),
        implication("x y z, x z y, x yz"),
    ],
)
def test_a_law_is_refuted_on_the_locus_of_its_hypothesis(law):
    found = laws.check(law, by="proof").witness
    assert found.error is None
    assert laws.replay(law, *found.inputs).refuted


@pytest.mark.parametrize(
    "law",
    [
        *map(implication, ["x y z, y x z", "x yz, x y", "x yz, x y z", "x y z, x z, x yz"]),
        implication("x yz w, x y w"),
        implication("x y zw, x z yw, x yz w", positive=True),
    ],
)
def test_the_graphoid_axioms_pass(law):
    assert laws.check(law, by="proof")


@pytest.mark.parametrize("by", ["sampling", "enumeration", "proof"])
def test_a_constraint_is_a_hypothesis(by):
    def below(bound):
        def statement(some):
            f = some.dist(ABC)
            some.assume((fp.equal(f["a"], f["b"]) | ~fp.equal(f["b"], 0)) & (f["a"] <= f["c"]))
            return laws.at_most(f["a"], bound)

        return laws.check(laws.law(statement), by=by)

    assert below(mpq(1, 2)).passed
    assert below(mpq(1, 2)).scope.skipped
    assert below(mpq(1, 4)).refuted
    with pytest.raises(laws.MisuseError, match="'own'"):
        laws.check(laws.law(lambda some: some.assume(some.weight() <= OWN)), by=by)


def test_a_hypothesis_that_nothing_meets_proves_nothing():
    def statement(some):
        t = some.weight()
        some.assume(t * (1 - t) > mpq(1, 4))
        return 0, 1

    assert "every case was skipped" in proof(statement).reason


def random_term(draw, depth):
    """A function of three masses."""
    if not depth:
        leaf = draw.choice([0, 1, 2, 0, 1, 2, mpq(0), mpq(1, 2), mpq(1, 3), mpq(1, 6), mpq(2)])
        return lambda masses: masses[leaf] if type(leaf) is int else leaf
    left, right = (random_term(draw, draw.randrange(depth)) for _ in range(2))
    join = draw.choice(
        [
            *(operator.add, operator.sub, operator.mul, min, max),
            lambda x, y: abs(x - y),
            lambda x, y: x / y if y else y,
        ]
    )
    return lambda masses: join(left(masses), right(masses))


def random_test(draw):
    left, right = random_term(draw, 2), random_term(draw, 1)
    relation = draw.choice(
        [
            *(operator.eq, operator.ne, operator.ne, operator.lt, operator.le, operator.ge),
            lambda x, y: fp.Vector({0: x, 1: x * y}) != fp.Vector({0: y, 1: y * y}),
            lambda x, y: len(list(fp.Vector({0: x - y, 1: y}).nonzero())) > 0,
            lambda x, y: succeeds(lambda: fp.Vector({0: x, 1: y}).normalize()),
        ]
    )
    return lambda masses: relation(left(masses), right(masses))


def test_no_pass_is_refuted_on_numbers():
    points = [
        (mpq(i, n), mpq(j, n), mpq(n - i - j, n))
        for n in (10, 12)
        for i, j in product(range(n + 1), repeat=2)
        if i + j <= n
    ]
    draw, verdicts = Random(0), []
    for _ in range(120):
        *hypotheses, claim = (random_test(draw) for _ in range(draw.randint(1, 3)))

        def fails(masses, hypotheses=hypotheses, claim=claim):
            return all(h(masses) for h in hypotheses) and not claim(masses)

        def statement(some, hypotheses=hypotheses, claim=claim):
            masses = [mass for _, mass in some.dist(ABC).items()]
            for hypothesis in hypotheses:
                some.assume(hypothesis(masses))
            return claim(masses), True

        verdicts.append(verdict := proof(statement))
        if verdict.refuted:
            assert fails([mass for _, mass in verdict.witness.inputs[0].items()])
        else:
            assert not any(map(fails, points))
            assert verdict.passed or "every case was skipped" in verdict.reason
    assert sum(v.passed for v in verdicts) > 15
    assert sum(v.refuted for v in verdicts) > 15
