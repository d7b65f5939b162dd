"""`extend` and its certificates, against a linear program on all cells."""

import pickle

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod.extensions import entropy, fitting, programs
from tests.extensions.oracle import Problem, has_margins, pairs, random_problem, ring, table


def refusal(*tables, **options):
    with pytest.raises(fp.NoExtensionError) as caught:
        fp.extend(*tables, **options)
    return caught.value


def divergence(joint, best):
    with gmpy2.context(precision=2000):
        return sum(x * gmpy2.log(x / best[cell]) for cell, x in joint.nonzero()) / best.total


@pytest.mark.parametrize("seed", range(18))
def test_an_extension_of_full_support_or_a_certificate(seed):
    problem, _ = random_problem(seed)
    if problem.extreme(set()) is None:
        error = refusal(*problem.tables, within=problem.within)
        assert problem.is_refuted_by(error.certificate)
    else:
        joint = fp.extend(*problem.tables, within=problem.within)
        assert has_margins(joint, problem.tables)
        assert min(joint.values()) >= 0
        assert set(joint.support) <= set(problem.allowed)
        assert problem.extreme({cell for cell, x in joint.items() if not x}) == 0


@pytest.mark.parametrize("tolerance", ["1e-3", "1e-12", "1e-60"])
@pytest.mark.parametrize("seed", range(4))
def test_a_product_of_factors_is_the_optimum_for_its_margins(seed, tolerance):
    rng, scopes = np.random.default_rng(seed), ["ab", "bc", "cd", "da"]
    best = start = table(rng.choice([0, 1, 7, 10**9], 4, replace=False), *"ac")
    for scope in scopes:
        best = best * table(rng.choice([1, 2, 5, 1000], 4), *scope)
    tables = [best.marginal(*scope) for scope in scopes]
    joint = fp.extend(*tables, start=start, tolerance=tolerance)
    assert has_margins(joint, tables)
    assert divergence(joint, best.marginal(*"abcd")) <= mpq(tolerance)


def test_a_poor_fit_is_not_taken_for_the_optimum(monkeypatch):
    def flat(equations, start, bits, patience):
        return [np.ones(len(m.cells)) for m in equations.margins], np.full(8, 1 / 8)

    monkeypatch.setattr(fitting, "propose", flat)
    with pytest.raises(fp.UndecidedError):
        fp.extend(*ring("2/5", "2/5", "1/2"))


@pytest.mark.parametrize("gap", [mpq(1, 2**63), mpq(1, 10**80)])
def test_either_side_of_a_facet(gap):
    outside, on, inside = (ring("1/7", "1/10", mpq(17, 70) + n * gap) for n in (1, 0, -1))
    assert Problem(outside).is_refuted_by(refusal(*outside).certificate)
    assert [fp.extend(*tables).support.size for tables in (on, inside)] == [6, 8]


def test_numbers_past_floats():
    tables = [table([10**400, 3 * 10**400], name) for name in "ab"]
    start = table([1, 1, mpq(1, 10**400), mpq(1, 10**400)], *"ab")
    assert divergence(fp.extend(*tables, start=start), fp.glue(*tables)) <= mpq("1e-12")


def test_strata_are_solved_apart(monkeypatch):
    monkeypatch.setattr(programs, "MAX_EQUATIONS", 12)
    haberman = table([0, 3, 2, 5, 4, 1, 2, 0], *"abc")
    joint = table(range(1, 31), s=range(30)) * haberman
    assert fp.extend(*(joint.marginal("s", *two) for two in ("ab", "bc", "ca"))) == joint
    with pytest.raises(fp.TooLargeError, match="equations"):
        fp.extend(*ring(*["1/99"] * 4, "1/2"))


def test_within_as_evidence_or_as_a_table():
    a, b = table([3, 1], "a"), table([2, 2], "b")
    assert list(fp.extend(a, b, within=table([1, 0, 5, 1], *"ba")).values()) == [2, 1, 0, 1]
    error = refusal(a, b, within={"a": 0})
    assert Problem([a, b], {(0, 0), (0, 1)}).is_refuted_by(error.certificate)


def test_small_families():
    a, nothing = table([3, 1], "a"), table([0] * 8, *"abc")
    assert fp.extend(a) == fp.extend(a, a, table([4]), start=a) == a
    assert fp.extend(table([4]), within=lambda _: True) == table([4])
    assert fp.extend(*pairs(nothing)) == nothing
    assert type(fp.extend(*ring("1/3", "1/3", "1/3"))) is fp.Dist


def test_tables_that_disagree_are_named():
    tables = [table([1, 2, 3, 4], *"ab"), table([5, 5], "c"), table([4, 6], "a")]
    error = refusal(*tables)
    assert "Tables 1 and 3 differ on ('a',)" in str(error)
    assert error.differences[0,] == (3, 4)
    assert Problem(tables).is_refuted_by(error.certificate)
    assert "Tables 1 and 2 have the totals 10 and 9" in str(refusal(tables[0], table([9], c="x")))


def test_a_certificate_is_a_value(tmp_path):
    error = refusal(*(table([1, 9, 9, 1], *two) for two in (["<i>", "b"], "bc", ["c", "<i>"])))
    certificate = pickle.loads(pickle.dumps(error)).certificate
    fp.save(certificate, tmp_path / "proof.json")
    assert {certificate, fp.load(tmp_path / "proof.json")} == {error.certificate}
    assert str(certificate) in str(error)
    assert "&lt;i&gt;" in certificate._repr_html_()


@pytest.mark.parametrize(
    ("error", "message", "other", "options"),
    [
        (fp.InputValueError, "Table 2.*at least 0", table([5, -1], "b"), {}),
        (fp.CarrierError, "'a'.*table 2", table([3, 1], a="01"), {}),
        (fp.InputTypeError, "Table 2.*named", fp.Vector({0: 4}), {}),
        (fp.InputTypeError, "Table 2.*unpack", [table([3, 1], "a")], {}),
        (fp.CarrierError, "`start`.*'z'", table([2, 2], "b"), {"start": table([1, 1], "z")}),
        (fp.UnknownLabelError, "'z'", table([2, 2], "b"), {"within": {"z": 0}}),
        (fp.InputTypeError, "tolerance.*float", table([2, 2], "b"), {"tolerance": 1e-9}),
        (fp.InputValueError, "positive", table([2, 2], "b"), {"tolerance": 0}),
    ],
)
def test_refusals(error, message, other, options):
    with pytest.raises(error, match=message):
        fp.extend(table([3, 1], "a"), other, **options)


def test_limits():
    with pytest.raises(fp.TooLargeError, match="5,000,000"):
        fp.extend(*ring(*["1/3"] * 30), within=lambda cell: True)
    with pytest.raises(fp.TooLargeError, match="tolerance"):
        fp.extend(*ring(*["1/3"] * 3), tolerance=mpq(1, 4**entropy.MAX_BITS))


def test_levels_that_differ_name_both_tables():
    a, b, wider = (
        fp.Vector({("x",): 1}, on=fp.Grid({name: levels}))
        for name, levels in [("a", "xy"), ("b", "xy"), ("b", "xyz")]
    )
    with pytest.raises(fp.CarrierError, match=r"in table 2 and in table 3 .* second has 'z'"):
        fp.extend(a, b, wider)
    with pytest.raises(fp.CarrierError, match=r"in table 2 and in `start` .* first has 'z'"):
        fp.extend(a, wider, start=b)


def test_a_cycle_whose_number_of_cells_is_past_every_float():
    tables = ring(*["1/2"] * 1050)
    assert fp.extend(*tables).marginal("x0", "x2") == tables[0].rename({"x1": "x2"})
