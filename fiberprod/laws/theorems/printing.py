"""Formulas as a paper writes them: Σ_j [q(j) = p(i)] f(i) g(j) / m(p(i))."""

import re
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from fiberprod.laws.theorems.terms import EQUALS, Atom, Monomial, Node, Polynomial
from fiberprod.text import clip

_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_GREEK = ["kappa", "lambda", "mu", "nu", "rho", "sigma", "tau", "phi", "chi", "psi"]
_TO_LATEX = str.maketrans(
    {
        **{letter: f"{{\\{name}}}" for letter, name in zip("κλμνρστφχψ", _GREEK, strict=True)},
        **{subscript: str(digit) for digit, subscript in enumerate("₀₁₂₃₄₅₆₇₈₉")},
        **{"′": "'", "≠": r"\neq", "−": "-", "⁻": "^{-1}", "¹": ""},
    }
)


class Formula(NamedTuple):
    text: str
    latex: str

    @staticmethod
    def joined(between: str, parts: Iterable["Formula"]) -> "Formula":
        texts, codes = zip(*parts, strict=True)
        return Formula(between.join(texts), between.translate(_TO_LATEX).join(codes))


def index_of(node: Node) -> str:
    """The letter for labels of a node's set. As in the paper, k ranges over M."""
    return node.sort[0].lower().replace("m", "k")


def names_of(nodes: Iterable[Node]) -> dict[Node, str]:
    names: dict[Node, str] = {}
    for node in nodes:
        if node not in names:
            names[node] = _unused(node, names)
    return names


def written(formula: Polynomial, names: dict[Node, str]) -> Formula:
    """With these names for its free nodes."""
    text, latex = (_polynomial(formula, names, is_latex) for is_latex in (False, True))
    return Formula(text, _latex(latex))


def residue(left: Polynomial, right: Polynomial) -> str:
    """An equation, for a message."""
    names = names_of([*left.free, *right.free])
    return " = ".join(clip(_polynomial(side, names, False), 200) for side in (left, right))


def in_latex_text(reason: str) -> str:
    """A reason, with each symbol in it set as mathematics."""
    return re.sub(r"\b[^\W\d]\b′*", lambda symbol: f"${_latex(symbol[0])}$", reason)


def _latex(text: str) -> str:
    return re.sub("[₀-₉]+", r"_{\g<0>}", text).translate(_TO_LATEX)


def _unused(node: Node, names: dict[Node, str]) -> str:
    options = (index_of(node) + "′" * primes for primes in count())
    return next(name for name in options if name not in names.values())


def _polynomial(formula: Polynomial, names: dict[Node, str], is_latex: bool) -> str:
    signed = (
        f"{'−' if term.coefficient < 0 else '+'} {_monomial(term, dict(names), is_latex)}"
        for term in formula.terms
    )
    return " ".join(signed).removeprefix("+ ") or "0"


def _monomial(term: Monomial, names: dict[Node, str], is_latex: bool) -> str:
    indices, spent = _name_summed(term, names)
    facts, top, bottom, guards = (list[str]() for _ in range(4))
    for atom, exponent in term.powers.items():
        if atom.symbol.is_fact:
            if atom not in spent:
                *arguments, value = (names[node] for node in atom.nodes)
                left = arguments[0] if atom.symbol is EQUALS else _call(atom.symbol.name, arguments)
                facts.append(f"[{left} = {value}]")
            continue
        factor = _call(atom.symbol.name, [names[node] for node in atom.nodes])
        if abs(exponent) > 1:
            power = str(abs(exponent))
            factor = f"{{{factor}}}^{{{power}}}" if is_latex else factor + power.translate(_RAISED)
        if exponent == 0:
            guards.append(f"[{factor} ≠ 0]")
        else:
            (top if exponent > 0 else bottom).append(factor)
    facts, guards, bottom = sorted(facts), sorted(guards), sorted(bottom)
    space = r"\," if is_latex else " "
    body = space.join(sorted(top)) or ("1" if bottom or not (facts or guards) else "")
    if bottom and is_latex:
        body = rf"\frac{{{body}}}{{{space.join(bottom)}}}"
    elif bottom:
        body += f" / {bottom[0]}" if len(bottom) == 1 else f" / ({space.join(bottom)})"
    over = ",".join(indices)
    sign = (
        rf"\sum_{{{over}}}" if is_latex else f"Σ_{over}" if len(indices) == 1 else f"Σ_{{{over}}}"
    )
    parts = [part for part in (sign if indices else "", *facts, *guards, body) if part]
    if (size := abs(term.coefficient)) != 1:
        is_fraction = is_latex and size.denominator > 1
        factor = rf"\frac{{{size.numerator}}}{{{size.denominator}}}" if is_fraction else str(size)
        parts = [factor, *([] if parts == ["1"] else parts)]
    return space.join(parts)


def _name_summed(term: Monomial, names: dict[Node, str]) -> tuple[list[str], set[Atom]]:
    """Writes a function's value as a call. Gives the true indices, and the facts so used."""
    indices, spent = list[str](), set[Atom]()
    readings = [(atom, *reading) for atom in term.powers for reading in atom.readings()]
    values = {atom.nodes[-1] for atom in term.powers if atom.symbol.is_function}
    while unnamed := [node for node in term.summed if node not in names]:
        ready = (x for x in readings if x[3] not in names and all(y in names for y in x[2]))
        if found := next(ready, None):
            atom, (_, way, _), given, value = found
            name = atom.symbol.name if way > 0 else atom.symbol.name + "⁻¹"
            names[value] = _call(name, [names[node] for node in given])
            spent.add(atom)
        else:
            node = min(unnamed, key=values.__contains__)
            names[node] = _unused(node, names)
            indices.append(names[node])
    return indices, spent


def _call(name: str, arguments: list[str]) -> str:
    return f"{name}({', '.join(arguments)})" if arguments else name
