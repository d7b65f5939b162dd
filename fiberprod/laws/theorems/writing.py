"""Writes up the record of a run as a paper would.

Claims, equations and divisors are written out. Mere substitution is passed over, and side
conditions are only named, though the checker has replayed them all.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from toolz import unique

from fiberprod.laws.derivation import Line, Paragraph
from fiberprod.laws.theorems.argument import (
    DIVISOR,
    EQUATION,
    IMPOSSIBLE,
    Argument,
    Lemma,
    Supposition,
)
from fiberprod.laws.theorems.printing import Formula, in_latex_text, names_of, written
from fiberprod.laws.theorems.rules import Calculation, Definition, KnownSum, Substitute, tidied
from fiberprod.laws.theorems.terms import Monomial, Node, Polynomial, multiplied
from fiberprod.rationals import mpq

_DEFINITION = "definition of "
_HEADINGS = {EQUATION: "We have", DIVISOR: "A divisor is", IMPOSSIBLE: "This cannot be, since"}


def paragraphs(argument: Argument) -> Iterator[Paragraph]:
    found = unique(filter(None, map(_paragraph, argument.record)))
    for heading, group in groupby(found, key=lambda paragraph: paragraph.heading):
        if heading == "Let":
            yield Paragraph(heading, tuple([line for x in group for line in x.lines]))
        else:
            yield from group
    lemmas = (x for x in argument.record if isinstance(x, Lemma) and len(x.calculations) > 1)
    if conditions := list(unique(x.purpose for x in lemmas if _heading(x) is None)):
        yield Paragraph(f"The same rules show that {'; that '.join(conditions)}.")


def _heading(lemma: Lemma) -> str | None:
    is_claim = lemma.purpose.startswith("claim")
    return f"For {lemma.purpose}," if is_claim else _HEADINGS.get(lemma.purpose)


def _paragraph(entry: Lemma | Definition | KnownSum | Supposition) -> Paragraph | None:
    if isinstance(entry, KnownSum):
        where = Polynomial.of(*entry.context)
        return Paragraph("Let", (_equation(where * Polynomial((entry.body,)), where),))
    if isinstance(entry, Definition):
        inner = tuple(unique(x for atom in entry.condition for x in atom.nodes if x.number >= 0))
        where = Polynomial((Monomial(mpq(1), inner, multiplied((x, 0) for x in entry.condition)),))
        heading = "The hypothesis lets us write" if entry.reason == "hypothesis" else "Let"
        return Paragraph(
            heading, (_equation(where * Polynomial.of(entry.atom), where * entry.body),)
        )
    if isinstance(entry, Supposition):
        heading = "Suppose that everywhere" if entry.answer else "Suppose that somewhere"
        return Paragraph(heading, (_equation(entry.left, entry.right, entry.answer),))
    title = _heading(entry)
    lines = _lemma(entry.calculations) if title else []
    return Paragraph(title, tuple(lines)) if title and len(lines) > 1 else None


def _lemma(calculations: Sequence[Calculation]) -> list[Line]:
    """Down from the left side to the simplest form, and up again to the right side."""
    names = names_of(node for x in calculations for node in x.start.free)
    lines = _chain(calculations[0], names)
    if len(calculations) > 1:
        backwards = _chain(calculations[1], names)[::-1]
        lines += [_line(after, before.reason) for before, after in pairwise(backwards)]
        if len(lines) == 1:
            left, right = (written(x.start, names) for x in calculations[:2])
            return [Line(*left), _line(right, "substitution")]
    return lines


def _line(formula: Formula | Line, reason: str) -> Line:
    return Line(formula.text, formula.latex, reason, in_latex_text(reason))


def _equation(left: Polynomial, right: Polynomial, is_equal: bool = True) -> Line:
    names = names_of([*left.free, *right.free])
    sides = (_tidily(side, names) for side in (left, right))
    return Line(*Formula.joined(" = " if is_equal else " ≠ ", sides))


def _tidily(formula: Polynomial, names: dict[Node, str]) -> Formula:
    return written(Polynomial(tuple(map(tidied, formula.terms))), names)


def _chain(calculation: Calculation, names: dict[Node, str]) -> list[Line]:
    """Definitions that are used in a row make one line, and so do steps with one reason."""
    terms, lines = calculation.start.terms, [Line(*_tidily(calculation.start, names))]
    stages = list[tuple[str, Polynomial]]()
    for step in calculation.steps:
        terms = step.apply(terms)
        if not isinstance(step, Substitute):
            stages.append((step.reason, Polynomial(terms)))
    for _, group in groupby(stages, key=lambda x: x[0].startswith(_DEFINITION) or x[0]):
        reasons, formulas = zip(*group, strict=True)
        lines.append(_line(_tidily(formulas[-1], names), _together(sorted(set(reasons)))))
    return lines


def _together(reasons: Sequence[str]) -> str:
    if len(reasons) == 1:
        return reasons[0]
    return "definitions of " + ", ".join(reason.removeprefix(_DEFINITION) for reason in reasons)
