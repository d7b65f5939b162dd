"""A witness has the names of the law's own variables."""

import pytest

import fiberprod as fp
from fiberprod import laws

BIT = fp.FinSet([0, 1])


@laws.law
def every_start_is_stationary(some):
    start, step = some.dist(BIT), some.kernel(BIT, BIT)
    yield start >> step, start


@laws.law
def twins(some):
    later = some.dist(BIT)
    earlier = some.dist(BIT)
    return (lambda: later[0] + earlier[0])(), 5


@laws.law
def unnamed(some):
    f = some.dist(BIT)[0]
    mpq = some.dist(BIT)
    return f + mpq[0], 5


@pytest.mark.parametrize("by", ["sampling", "enumeration", "proof"])
@pytest.mark.parametrize(
    ("law", "names"),
    [
        (every_start_is_stationary, ("start", "step")),
        (twins, ("later", "earlier")),
        (unnamed, ("f_", "g")),
    ],
)
def test_the_names_are_those_of_the_law(law, names, by):
    verdict = laws.check(law, by=by)
    assert verdict.witness.names == names
    with pytest.raises(AssertionError):
        exec(verdict.as_test(), {})


def test_a_notebook_shows_each_input_under_its_name():
    verdict = laws.check(every_start_is_stationary, by="enumeration")
    step = verdict.witness.inputs[1]
    assert f"<th>step</th><td>{step._repr_html_()}</td>" in verdict._repr_html_()
    tagged = laws.law(lambda some: (some.element(["<b>"]), "<i>"))
    assert "&lt;b&gt;" in (html := laws.check(tagged)._repr_html_())
    assert "<b>" not in html
