"""Conditions on the signs of polynomials, and what follows from signs alone.

Inside the decision procedure every comparison is `product relation 0`, where the product has no
divisor, so substitution needs no care about poles.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TypeAlias

import attrs

from fiberprod.rationals import mpq
from fiberprod.scalars.symbolic import (
    ANY_SIGN,
    RELATIONS,
    SIGNS,
    Comparison,
    Constraint,
    Junction,
    Monomial,
    Polynomial,
    RationalFunction,
    defined,
    expand,
    variable,
)

Signs: TypeAlias = frozenset[int]

TRUE, FALSE = Constraint.all([]), Constraint.any([])
_ZERO = RationalFunction.of(0)


def condition(f: RationalFunction, relation: str) -> Constraint:
    """`f relation 0` in normal form, for use where f is known to be defined."""
    signs = SIGNS[relation]
    if not f.powers:
        return TRUE if (f.constant > 0) - (f.constant < 0) in signs else FALSE
    if f.constant < 0:
        signs = frozenset(-sign for sign in signs)
    only_zeros = relation in ("==", "!=")
    powers = {
        p: 1 if only_zeros or e % 2 else 2
        for p, e in f.powers.items()
        if e > 0 or (e % 2 and not only_zeros)
    }
    product = RationalFunction.from_powers(mpq(1), powers)
    return (
        Comparison(product, RELATIONS[signs], _ZERO)
        if powers
        else condition(product, RELATIONS[signs])
    )


def normal(constraint: Constraint) -> Constraint:
    """The same constraint in normal form, with the poles of its sides excluded explicitly."""

    def change(c: Comparison) -> Constraint:
        gap = c.left - c.right if c.right else c.left
        return Constraint.all([condition(gap, c.relation), *defined(c.left, c.right)])

    return constraint.map(change)


def _times(first: Signs, second: Signs, exponent: int) -> Signs:
    return frozenset(a * b ** (2 - exponent % 2) for a in first for b in second)


@attrs.frozen
class Facts:
    """The signs that some polynomials are known to have."""

    known: Mapping[Polynomial, Signs]

    @classmethod
    def among(cls, conditions: Iterable[Constraint]) -> "Facts":
        known: dict[Polynomial, Signs] = {}
        for c in conditions:
            if isinstance(c, Comparison):
                signs = SIGNS[c.relation]
                for p in c.left.powers:
                    if is_bare(c) or 0 not in signs:
                        known[p] = known.get(p, ANY_SIGN) & (signs if is_bare(c) else SIGNS["!="])
        return cls(known)

    def simplify(self, c: Constraint, thorough: bool = False) -> Constraint:
        """The condition without the parts that signs decide. It may be `TRUE` or `FALSE`."""
        if isinstance(c, Junction):
            parts = [self.simplify(part, thorough) for part in c.parts]
            if c.connective == "&":
                return FALSE if FALSE in parts else Constraint.all(parts)
            return TRUE if TRUE in parts else Constraint.any(parts)
        assert isinstance(c, Comparison)
        possible, open_powers = SIGNS[">"], {}
        for p, exponent in c.left.powers.items():
            signs = self.signs(p, thorough)
            possible = _times(possible, signs, exponent)
            if signs != SIGNS[">"] and (0 in signs or c.relation not in ("==", "!=")):
                open_powers[p] = exponent
        if possible.isdisjoint(SIGNS[c.relation]):
            return FALSE
        if possible <= SIGNS[c.relation]:
            return TRUE
        if len(open_powers) == len(c.left.powers):
            return c
        return condition(RationalFunction.from_powers(mpq(1), open_powers), c.relation)

    def signs(self, p: Polynomial, thorough: bool = False) -> Signs:
        """The signs that the polynomial may have."""
        signs = self.known.get(p, ANY_SIGN)
        if p.size > 1 and len(signs) > 1:
            signs &= self._of_terms(p.terms)
            if thorough and len(signs) > 1:
                signs &= self._on_simplices(p)
        return signs

    def _of_name(self, name: str) -> Signs:
        return self.known.get(variable(name), ANY_SIGN)

    def _of_terms(
        self, terms: Iterable[tuple[Monomial, int]], slack: Mapping[str, Signs] = {}
    ) -> Signs:
        seen: set[int] = set()
        strict = False
        for monomial, coefficient in terms:
            signs = SIGNS[">" if coefficient > 0 else "<"]
            for name, exponent in monomial:
                signs = _times(signs, slack.get(name) or self._of_name(name), exponent)
            seen |= signs
            strict |= 0 not in signs
            if seen >= SIGNS["!="]:
                return ANY_SIGN
        return frozenset(seen - {0} if strict else seen)

    @cached_property
    def box(self) -> tuple[dict[str, mpq], dict[str, mpq]]:
        """The lower and the upper bounds that are known for single parameters."""
        lows: dict[str, mpq] = {}
        highs: dict[str, mpq] = {}
        for p, signs in self.known.items():
            if p.degree == len(p.names) == 1 and not signs >= SIGNS["!="]:
                name, slope = p.names[0], p.terms[-1][1]
                root = mpq(-dict(p.terms).get((), 0), slope)
                if (1 in signs) == (slope > 0):
                    lows[name] = max(root, lows.get(name, root))
                else:
                    highs[name] = min(root, highs.get(name, root))
        return lows, highs

    @cached_property
    def _simplices(self) -> dict[str, list[Polynomial]]:
        """For each parameter, the known bounds c − a₁x₁ − … ≥ 0 in which it is one of the x ≥ 0."""
        bounds = defaultdict(list)
        for p, signs in self.known.items():
            falling = p.degree == 1 and not p.terms[0][0] and all(c < 0 for _, c in p.terms[1:])
            if falling and -1 not in signs and all(-1 not in self._of_name(x) for x in p.names):
                for name in p.names:
                    bounds[name].append(p)
        return bounds

    def _on_simplices(self, p: Polynomial) -> Signs:
        """Reads the signs of the coefficients after homogenizing on each simplex (Bernstein)."""
        block: dict[str, Polynomial] = {}
        for name in p.names:
            for bound in sorted(self._simplices.get(name, ()), key=lambda b: -len(b.names)):
                if block.keys().isdisjoint(bound.names):
                    block |= dict.fromkeys(bound.names, bound)
        used = set(p.names)
        fresh = "s" * max(map(len, used))
        slack, ones = {}, {}
        for i, bound in enumerate(dict.fromkeys(block.values())):
            # The parameters that p lacks merge into the slack, which they only increase.
            slack[f"{fresh}{i}"] = self.known[bound] | ({1} if set(bound.names) - used else set())
            terms = {m: -c for m, c in bound.terms[1:] if m[0][0] in used}
            ones[bound] = RationalFunction.from_terms({**terms, ((f"{fresh}{i}", 1),): 1})
            ones[bound] /= bound.terms[0][1]
        degrees = [
            {b: sum(e for x, e in m if block.get(x) is b) for b in ones}
            for m, _ in (p.terms if 0 < len(ones) <= 12 else ())
        ]
        top = {b: max((row[b] for row in degrees), default=0) for b in ones}
        size = math.prod(math.comb(d + len(ones[b].parameters) - 1, d) for b, d in top.items())
        if not degrees or size * p.size > 10**6 or size > 20_000:
            return ANY_SIGN
        whole = RationalFunction.sum(
            [
                math.prod(
                    (ones[b] ** (top[b] - row[b]) for b in ones),
                    start=RationalFunction.from_terms({m: c}),
                )
                for (m, c), row in zip(p.terms, degrees, strict=True)
            ]
        )
        sign = 1 if whole.constant > 0 else -1
        terms = {m: sign * c for m, c in expand(whole.powers)}
        signs = self._of_terms(terms.items(), slack)
        # If every monomial of that degree is there, one of them is nonzero at each point.
        if (
            signs != ANY_SIGN
            and sum(all(x in block or x in slack for x, _ in m) for m in terms) == size
        ):
            return signs - {0}
        return signs


def is_bare(c: Constraint) -> bool:
    """Whether the condition is on the sign of a single polynomial."""
    return isinstance(c, Comparison) and list(c.left.powers.values()) == [1]
