"""Tables and errors as people read them."""

import pytest
from gmpy2 import mpq

import fiberprod as fp

LONG = mpq(2**9000, 3**5678)


def table(entries, *names):
    return fp.Vector(entries, on=fp.Grid(dict.fromkeys(names, "ab")))


def test_a_long_fraction_leads_with_its_decimal():
    v = table([LONG, "1/3"], "x")
    assert str(v).splitlines()[1:] == [
        "a  ≈ 1.49788   a fraction of 5,420 digits",
        "b  ≈ 0.333333  1/3",
    ]
    assert repr(v).startswith("<Vector({('a',): about 1.49788")
    with pytest.raises(fp.InputValueError, match=r"add up to about 1\.83121 "):
        fp.Dist(v)


def test_parameters_named_by_long_fractions_stay_apart():
    labels = fp.FinSet([LONG + 1, LONG + 2, mpq(1, 10**30 + 1), mpq(1, 10**30 + 3)])
    assert len(fp.models.saturated(labels).space.parameters) == 4


@pytest.mark.parametrize("width", [13, 40, 1000])
def test_a_wide_table_keeps_its_variable_names(width):
    grid = fp.Grid({f"v{n}": [0, 1] for n in range(width)})
    heading, row, _ = str(fp.Dist.point((1,) * width, on=grid)).splitlines()
    assert heading.split()[0] == "v0"
    assert heading.split()[-2:] == [f"v{width - 1}", "probability"]
    assert len(row.split()) == len(heading.split()) <= 42


@pytest.mark.parametrize(
    ("second", "margin", "message"),
    [
        (table([2, 1], "x"), None, r"first table and the third table differ on 2 .* \('x',\)"),
        (table([1, 3], "x"), None, "totals are 3 and 4"),
        (table([1, 3], "z"), None, "share no variable"),
        (table([1 + mpq(1, 10**30), 2], "x"), None, "off by about 1e-30"),
        (table([1, 0], "x"), "first", r"third table adds up to zero: 2 on \('b',\).* \('x',\)"),
    ],
)
def test_glue_speaks_of_tables_and_variables(second, margin, message):
    with pytest.raises(fp.FiberprodError, match=message) as caught:
        fp.glue(table([1, 2], "x"), table([1, 2], "y"), second, margin=margin)
    assert not any(word in str(caught.value) for word in ("metacategor", "operand", "_markov"))


def test_a_frozenset_that_is_a_label_is_no_event():
    both = frozenset("ab")
    f = fp.Dist({"a": "1/2", "b": "1/3", both: "1/6", frozenset(): 0})
    for event in both, frozenset():
        with pytest.raises(fp.InputValueError, match="itself a label"):
            f.prob(event)
    events = [both], list(both), frozenset("a")
    assert list(map(f.prob, events)) == [mpq(1, 6), mpq(5, 6), mpq(1, 2)]
