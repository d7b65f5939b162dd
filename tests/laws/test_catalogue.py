"""The library obeys its catalogue. `python -m fiberprod.laws` runs the same at full scope."""

import pickle

import attrs
import pytest

from fiberprod import laws
from fiberprod.laws import __main__ as command
from fiberprod.laws.catalogue import markov as markov_suite

CASES = {"sampling": 8, "enumeration": 8, "proof": 8}
CATALOGUE = [law for suite in laws.suites.values() for law in suite]


@pytest.mark.parametrize(
    ("law", "by"), [(law, by) for law in CATALOGUE for by in CASES if law.provable or by != "proof"]
)
def test_the_library_is_lawful(law, by):
    verdict = laws.check(law, by=by, scope=attrs.evolve(law.scope, cases=CASES[by]))
    assert verdict, str(verdict)


def test_laws_are_stated_and_picklable():
    assert all(law.claim for law in CATALOGUE)
    assert pickle.loads(pickle.dumps(CATALOGUE)) == CATALOGUE


@pytest.mark.parametrize("law", laws.suites["markov"])
def test_a_suite_names_its_tests(law, request):
    assert request.node.name.endswith(f"[{law.name}]")


def test_suites_are_a_mapping():
    assert len(laws.suites) == len(dict(laws.suites))
    assert "markov" in repr(laws.suites)
    assert "nothing" not in laws.suites


def test_the_command_prints_tables(capsys):
    assert command.main(["sets"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[1].split() == ["law", "sampling", "enumeration", "proof", "theorem"]
    assert lines[-1] == "15 checks; theorems: 3; surprises: 0."


@laws.law
def all_sets_are_points(some):
    return some.finset().size, 1


def test_the_command_fails_on_a_surprise(monkeypatch, capsys):
    monkeypatch.setattr(command, "suites", {"sets": (all_sets_are_points,)})
    assert command.main([]) == 1
    assert "Surprise: all_sets_are_points is refuted by proof: 2 ≠ 1" in capsys.readouterr().out


def test_the_command_refuses_an_unknown_suite(capsys):
    with pytest.raises(SystemExit, match="2"):
        command.main(["nothing"])
    assert "no suite 'nothing'" in capsys.readouterr().err


def test_an_expected_refutation_must_happen():
    jobs = command.plan(["markov"])["markov, on any inputs"]
    verdicts = [job.run() for job in jobs if job.law is markov_suite.margins]
    assert [verdict.refuted for verdict in verdicts] == [False, True, True]
    assert not any(map(command.is_surprise, verdicts))
    assert command.is_surprise(attrs.evolve(verdicts[1], witness=None))
