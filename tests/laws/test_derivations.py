"""How a derivation is written, as text and in LaTeX."""

import re

import pytest
from gmpy2 import mpq

import fiberprod as fp
from fiberprod import laws
from tests.laws.test_theorems import attempt


def awkward_names(some):
    a, b, c = names = "x_1", "θ", "\\end{%$"
    joint = some.dist(fp.Grid({name: some.finset() for name in names}))
    some.assume(joint.is_independent(a, (b, c)))
    return joint.is_independent(a, b, given=c), True


def nothing_to_do(some):
    return (on := some.finset()), on


@pytest.mark.parametrize(
    "law", [laws.invariance, awkward_names, nothing_to_do, *laws.suites["fritz"]]
)
def test_latex_is_plain_and_balanced(law):
    latex = attempt(law).to_latex()
    assert latex.isascii()
    for row in latex.split("\n"):
        assert row
        assert row.count("{") == row.count("}")
        assert row.count("[") == row.count("]")
        assert row.count("$") % 2 == 0
    assert not re.search(r"\^\{[^}]*\}(\^|')|'\^|%", latex)


def test_latex_is_exact_and_breaks_long_lines():
    def statement(some):
        c, d = some.number(), some.number()
        return mpq(1, 3**60) * c + 10**30 * d + c - c, c / 3**60 + 10**30 * d

    derivation = attempt(statement)
    assert derivation[0].after == f"1/{3**60} c + {10**30} d"
    assert derivation.to_latex().splitlines()[:6] == [
        "For claim 1,",
        r"\begin{align*}",
        rf"&\frac{{1}}{{{3**60}}}\,c \\",
        rf"&\qquad {{}} + {10**30}\,d + c - c \displaybreak[0] \\",
        rf"&= \frac{{1}}{{{3**60}}}\,c \\",
        rf"&\qquad {{}} + {10**30}\,d \tag{{collect like terms}}",
    ]
    assert "displaybreak" not in derivation._repr_latex_()


def test_each_case_says_what_it_supposes():
    def statement(some):
        f = some.dist(some.finset())
        mass = f[some.element(f.carrier)]
        return (mass / mass if mass else f.total), 1

    assert (
        str(attempt(statement))
        == """\
Case 1 of 2.
Let
    Σ_x f(x) = 1
Suppose that everywhere
    f(x₁) = 0
For claim 1,
    Σ_x f(x)
  = 1    (f sums to 1)
Case 2 of 2.
Let
    Σ_x f(x) = 1
Suppose that somewhere
    f(x₁) ≠ 0
For claim 1,
    [f(x₁) ≠ 0]
  = 1    (the other factors imply the guard)
The same rules show that a divisor is not zero."""
    )
