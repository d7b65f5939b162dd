"""What a check found: a verdict, and for a refutation its witness."""

import re
from html import escape
from typing import Any

import attrs

from fiberprod.laws.derivation import Derivation
from fiberprod.laws.scope import Coverage, Inputs, counted_cases
from fiberprod.laws.sides import Difference
from fiberprod.scalars.field import FieldElement
from fiberprod.text import as_html, brief, clip, numeral, pretty, printable

_CONSTRUCTORS = (
    r"\b(Algebraic|Bijection|Dist|FinSet|Grid|Kernel|Map|Pullback|Pushout|Surjection|Vector)[(.]"
)


@attrs.frozen(repr=False)
class Witness:
    """Exact inputs on which a law fails, in the order in which it asked for them.

    Either the sides have a `difference`, in the law's `claim`-th claim, or there was an `error`.

    >>> from fiberprod import laws
    >>> found = laws.check(laws.margins, fp.left_markov, by="enumeration", inputs="any").witness
    >>> found.names, found.difference.cell
    (('p', 'q', 'f', 'g'), ('a1',))
    """

    names: tuple[str, ...]
    inputs: tuple[Any, ...] = attrs.field(hash=False)
    claim: int = 1
    difference: Difference | None = None
    error: str | None = None

    @property
    def failure(self) -> str:
        """One sentence on what goes wrong."""
        if (found := self.difference) is None:
            return printable(f"it raises {self.error}")
        places = [f"in claim {self.claim}"] if self.claim > 1 else []
        if found.cell:
            places.append(f"at {' → '.join(map(brief, found.cell))}")
        sign = "≠" if found.relation == "=" else ">"
        return printable(", ".join([*places, f"{_shown(found.left)} {sign} {_shown(found.right)}"]))

    @property
    def assignments(self) -> str:
        """The inputs as lines of Python."""
        return "\n".join(f"{x} = {v!r}" for x, v in zip(self.names, self.inputs, strict=True))

    def __str__(self) -> str:
        return f"{self.assignments}\n# {self.failure}".lstrip()

    def __repr__(self) -> str:
        return f"<Witness {', '.join(self.names)}: {clip(self.failure, 300)}>"

    _repr_pretty_ = pretty


@attrs.frozen(repr=False)
class Verdict:
    """The outcome of a check. It is true only if it `passed`; print it for the whole report.

    If it is neither `passed` nor `refuted`, `reason` says why. `scope` is what held on
    numbers, and a theorem has a `derivation`.

    >>> from fiberprod import laws
    >>> verdict = laws.check(laws.margins, fp.left_markov, inputs="any")
    >>> verdict, bool(verdict), verdict.refuted
    (<Verdict: margins of left_markov is refuted by sampling: ...>, False, True)
    """

    law: str
    operation: str | None
    inputs: Inputs
    scope: Coverage
    witness: Witness | None = None
    reason: str | None = None
    _imports: tuple[tuple[str, str], ...] = ()
    derivation: Derivation | None = None

    @property
    def passed(self) -> bool:
        """Whether the law held on all of `scope`, which has at least one case."""
        return self.witness is None and self.reason is None and self.scope.cases > 0

    @property
    def refuted(self) -> bool:
        """Whether there is a witness against the law."""
        return self.witness is not None

    def __bool__(self) -> bool:
        return self.passed

    def as_test(self) -> str:
        """For a refutation, Python that fails as long as the law fails on the witness.

        It imports the law and the operation, if they stand at the top of an importable module.

        >>> print(fp.laws.check(fp.laws.margins, fp.left_markov, inputs="any").as_test())
        from fiberprod import Dist, ...laws, left_markov
        from fiberprod.laws import margins
        ...
        assert laws.replay(margins, p, q, f, g, operation=left_markov)
        """
        if self.witness is None:
            return ""
        lines = self.witness.assignments
        imports = {"fiberprod": {*re.findall(_CONSTRUCTORS, lines), "laws"}}
        for module, name in self._imports:
            imports.setdefault(module, set()).add(name)
        arguments = [self.law, *self.witness.names]
        if self.operation:
            arguments.append(f"operation={self.operation if self._is_named else 'operation'}")
        return "\n".join(
            [
                *(["from gmpy2 import mpq"] if "mpq(" in lines else []),
                *(f"from {x} import {', '.join(sorted(names))}" for x, names in imports.items()),
                *lines.splitlines(),
                f"assert laws.replay({', '.join(arguments)})",
            ]
        )

    def __str__(self) -> str:
        if self.witness is None:
            return printable(self._headline)
        return printable(f"{self._headline}\n{self.witness.assignments}".rstrip())

    def __repr__(self) -> str:
        return printable(f"<Verdict: {clip(self._headline, 400)}>")

    _repr_pretty_ = pretty

    def _repr_html_(self) -> str:
        headline = as_html([], self._headline)
        if self.witness is None:
            return headline
        inputs = zip(self.witness.names, self.witness.inputs, strict=True)
        rows = (
            f"<tr><th>{escape(name)}</th><td>{_html(value)}</td></tr>" for name, value in inputs
        )
        return f"{headline}<table>{''.join(rows)}</table>"

    @property
    def _is_named(self) -> bool:
        return (self.operation or "").isidentifier()

    @property
    def _headline(self) -> str:
        subject = f"{self.law} of {self.operation}" if self.operation else self.law
        by = self.scope.by
        if self.witness is not None and by == "theorem":
            return f"{subject} is refuted, and so no theorem: {self.witness.failure}"
        if self.witness is not None:
            return f"{subject} is refuted by {by}: {self.witness.failure}"
        if not self.passed and by == "theorem":
            return f"{subject} is left open by {by}: {self.reason}"
        if not self.passed:
            cases = counted_cases(self.scope.cases)
            return f"{subject} is left open by {by}, after {cases}: {self.reason}"
        inputs = " on any inputs" if self.inputs == "any" else ""
        if by == "theorem":
            where = ", wherever it is defined" if self.inputs == "any" else ""
            reach = f"it holds for all finite sets and all numbers{where}"
            return f"{subject} is a theorem{inputs}: {reach}"
        return f"{subject} passes by {by}{inputs}, in {self.scope}"


def _html(value: Any) -> str:
    show = getattr(value, "_repr_html_", None)
    return show() if show else f"<code>{escape(_shown(value))}</code>"


def _shown(side: Any) -> str:
    is_number = isinstance(side, FieldElement) or hasattr(side, "denominator")
    return numeral(side) if is_number and not isinstance(side, bool) else brief(side)
