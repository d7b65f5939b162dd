"""Formulas as a person writes them: in Python's notation, or in LaTeX."""

import re
from collections.abc import Callable, Iterable

import attrs

from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.symbolic.factored import Factors
from fiberprod.scalars.symbolic.polynomial import Polynomial
from fiberprod.scalars.symbolic.rings import Monomial
from fiberprod.text import escaped, numeral

_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        re.findall(
            r"\w+",
            "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma "
            "tau upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega",
        ),
        strict=True,
    )
)
_ESCAPES = {
    **{c: "\\" + c for c in "#$%&_{} "},
    **{letter: f"\\{spelled}{{}}" for letter, spelled in _GREEK.items()},
    "\\": r"\backslash{}",
    "^": r"\hat{}",
    "~": r"\sim{}",
    "<": r"\lt{}",
    ">": r"\gt{}",
}


def _latex_text(text: str) -> str:
    return "".join(
        _ESCAPES.get(c, c if c.isprintable() else rf"\mathit{{U{ord(c):04X}}}") for c in text
    )


def _latex_word(word: str) -> str:
    if word in _GREEK:
        return f"\\{_GREEK[word]}"
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{_latex_text(word)}}}"


def _latex_name(name: str) -> str:
    """No two names share a form: only `_` makes an index, and only a Greek letter gives one."""
    head, *indices = words = name.split("_")
    if not (head[:1].isalpha() and all(map(str.isalnum, words))):
        return rf"\mathtt{{{_latex_text(name)}}}"  # Set apart from numbers and formulas.
    subscript = f"_{{{','.join(map(_latex_word, indices))}}}" if indices else ""
    return _latex_word(head) + subscript


def _plain_name(name: str) -> str:
    return name if name.isidentifier() and escaped(name) == name else escaped(repr(name))


@attrs.frozen
class Notation:
    """How to write names, and templates for the operations."""

    name: Callable[[str], str]
    times: str
    power: str
    brackets: str
    fraction: str
    brackets_in_fractions: bool

    def polynomial(self, terms: Iterable[tuple[Monomial, int]]) -> str:
        pieces = []
        for monomial, c in terms:
            parts = [self._raised(self.name(x), e) for x, e in monomial]
            pieces += [" - " if c < 0 else " + ", self.times.join(_scaled(abs(c), parts))]
        return ("-" if pieces[0] == " - " else "") + "".join(pieces[1:])

    def product(self, constant: mpq, factors: Factors) -> str:
        ordered = sorted(factors.items(), key=lambda item: (item[0].size, item[0].terms))
        above = [(p, e) for p, e in ordered if e > 0]
        below = [(p, -e) for p, e in ordered if e < 0]
        top, bottom = int(constant.numerator), int(constant.denominator)
        sign = "-" if top < 0 else ""
        if bottom == 1 and not below:
            if [e for _, e in above] == [1]:
                return self.polynomial((m, top * c) for m, c in above[0][0].terms)
            return sign + self.times.join(self._parts(abs(top), above))
        sides = []
        for scale, powers in ((abs(top), above), (bottom, below)):
            bare = not self.brackets_in_fractions and scale == 1 and [e for _, e in powers] == [1]
            sides.append(
                [self.polynomial(powers[0][0].terms)] if bare else self._parts(scale, powers)
            )
        over, under = map(self.times.join, sides)
        if self.brackets_in_fractions and len(sides[1]) > 1:
            under = self.brackets % under
        return sign + self.fraction % (over, under)

    def _parts(self, scale: int, powers: list[tuple[Polynomial, int]]) -> list[str]:
        texts = [(self.polynomial(p.terms), p.size > 1, e) for p, e in powers]
        return _scaled(scale, [self._raised(self.brackets % t if s else t, e) for t, s, e in texts])

    def _raised(self, base: str, exponent: int) -> str:
        return base if exponent == 1 else self.power % (base, mpz(exponent))


def literal(value: mpq) -> str:
    """Python for a rational that stands alone."""
    text = numeral(value)
    return f"mpq({text.replace('/', ',')})" if "/" in text else text


def _scaled(scale: int, parts: list[str]) -> list[str]:
    return parts if scale == 1 and parts else [str(mpz(scale)), *parts]


PLAIN = Notation(_plain_name, "*", "%s**%s", "(%s)", "%s/%s", True)
LATEX = Notation(_latex_name, " ", "%s^{%s}", r"\left(%s\right)", r"\frac{%s}{%s}", False)
