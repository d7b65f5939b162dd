"""Arithmetic on products c · p₁^e₁ ⋯ pₙ^eₙ of polynomials, with integer exponents.

Products are kept in lowest terms. Their factors are irreducible, except for large sums, which
are left whole and cancelled by greatest common divisors. No function changes its arguments.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Generator, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

from fiberprod.rationals import gcd, lcm, mpq
from fiberprod.scalars.gate import MAX_EXPONENT
from fiberprod.scalars.symbolic.arithmetic import whole
from fiberprod.scalars.symbolic.polynomial import (
    DENSE_NAMES,
    PRIME,
    Polynomial,
    expand,
    intern_element,
    multiply_out,
    primitive,
    ring_around,
    shift,
    variable,
)
from fiberprod.scalars.symbolic.rings import Monomial, Ring, Terms, check_size

Factors: TypeAlias = dict[Polynomial, int]
Product: TypeAlias = tuple[mpq, Factors]


def merge(first: Factors, second: Mapping[Polynomial, int], times: int = 1) -> Factors:
    """The factors of first · second^times."""
    merged = first.copy()
    for p, exponent in second.items():
        if exponent := merged.get(p, 0) + times * exponent:
            merged[p] = exponent if abs(exponent) <= MAX_EXPONENT else whole(exponent)
        else:
            del merged[p]
    return merged


def are_irreducible(factors: Factors) -> bool:
    return all(p.splitting is not None for p in factors)


def ordered(factors: Factors) -> list[tuple[Polynomial, int]]:
    """The factors in an order that does not depend on how they were found."""
    return sorted(factors.items(), key=lambda item: item[0].terms)


def fingerprint(factors: Factors) -> int:
    """The product at one point modulo a prime, which is the same however it is factored."""
    residue = 1
    for p, exponent in factors.items():
        if not p.residue:
            return 0
        residue = residue * pow(p.residue, exponent, PRIME) % PRIME
    return residue


def is_positive(factors: Factors) -> bool:
    """Whether the coefficients show that the product is at least 0 at positive points."""
    mixed = [p for p, e in factors.items() if e % 2 and not p.is_positive]
    if any(p.degree == 1 for p in mixed):
        return False
    # Factoring can hide the signs: 1 + t³ is (1 + t)(1 − t + t²).
    names = {name for p in mixed for name in p.names}
    near = {p: abs(e) for p, e in factors.items() if names.issuperset(p.names)}
    small = math.prod(p.size ** min(e, 20) for p, e in near.items()) <= 10_000
    return not mixed or (small and all(c > 0 for _, c in expand(near)))


def cancel(factors: Factors) -> Factors:
    """The same product in lowest terms."""
    while common := _common_divisor(factors):
        ring, divisor, pair = common
        for p, exponent in [(p, factors[p]) for p in pair]:
            factors = merge(factors, {p: -exponent})
            for part in (divisor, p.within(ring) / divisor):  # Signs cancel: first terms multiply.
                factors = merge(factors, _from_element(ring, part)[1], exponent)
    return factors


def _common_divisor(factors: Factors) -> tuple[Ring, Any, list[Polynomial]] | None:
    for large in (p for p in factors if p.splitting is None):
        names = set(large.names)
        for p, exponent in factors.items():
            opposite = exponent * factors[large] < 0 and p.size > 1
            if opposite and (p.splitting is None or names.issuperset(p.names)):
                ring, divisor = _gcd(large, p)
                if not divisor.is_constant():
                    return ring, divisor, [large, p]
    return None


@lru_cache(maxsize=256)  # Every cell over one large divisor asks the same few questions.
def _gcd(p: Polynomial, q: Polynomial) -> tuple[Ring, Any]:
    ring = ring_around([p, q])
    return ring, p.within(ring).gcd(q.within(ring))


def _split(p: Polynomial) -> Factors:
    return p.splitting or {p: 1}


def from_terms(terms: Mapping[Monomial, int | mpq]) -> Product:
    """The factored form of a polynomial."""
    terms = {monomial: c for monomial, c in terms.items() if c}
    if not terms:
        return mpq(0), {}
    shared = dict(next(iter(terms)))
    for monomial in terms:
        if shared:
            shared = {x: min(e, shared[x]) for x, e in monomial if x in shared}
    factors = {variable(x): whole(e) for x, e in shared.items()}
    if len(terms) == 1:
        return mpq(*terms.values()), factors
    if shared:
        inverse = [(x, -e) for x, e in shared.items()]
        terms = {shift(monomial, inverse): c for monomial, c in terms.items()}
    scale = lcm(*[c.denominator for c in terms.values()])
    content, p = primitive({monomial: int(c * scale) for monomial, c in terms.items()})
    return mpq(content, scale), factors | _split(p)


def _from_element(ring: Ring, element: Any) -> Product:
    """The factored form of one of FLINT's polynomials."""
    if len(element) < 2:
        return from_terms(ring.terms(element))
    shared = element.term_content()
    if element.coefficient(len(element) - 1) < 0:
        shared = -shared
    if shared.is_one():
        return mpq(1), _split(intern_element(ring, element))
    constant, factors = from_terms(ring.terms(shared))
    return constant, factors | _split(intern_element(ring, element / shared))


def add(terms: Sequence[Product]) -> Product:
    """The sum of products. Terms that share a factor are added first, so little is expanded."""
    if terms and (linear := _add_linearly(terms)) is not None:
        return linear
    stack, result = [_add_by_groups(terms)], None
    while stack:  # Groups nest as deep as a product is long, which recursion could not follow.
        try:
            stack.append(_add_by_groups(stack[-1].send(result)))  # type: ignore[arg-type]
            result = None
        except StopIteration as finished:
            stack.pop()
            result = finished.value
    assert result is not None
    return result[0], cancel(result[1])


def _add_linearly(terms: Sequence[Product]) -> Product | None:
    """The sum of a common factor times single polynomials, as most margins are; else None."""
    common = terms[0][1]
    for _, factors in terms:
        if not common.items() <= factors.items():
            common = {p: e for p, e in common.items() if factors.get(p) == e}
    summed: dict[Monomial, Any] = {}
    for c, factors in terms:
        if len(factors) > len(common) + 1:
            return None
        rest: Terms = (((), 1),)
        for p in factors:
            if p not in common:
                if factors[p] != 1 or p.element:
                    return None
                rest = p.terms
        for monomial, coefficient in rest:
            summed[monomial] = summed.get(monomial, 0) + c * coefficient
    check_size(len(summed))
    constant, found = from_terms(summed)
    return constant, cancel(merge(common, found)) if constant else {}


def _add_by_groups(terms: Sequence[Product]) -> Generator[list[Product], Product, Product]:
    """Yields each group whose sum it needs, and is sent that sum."""
    outside: Factors = {}
    while len(terms := [term for term in terms if term[0]]) > 1:
        uses = Counter(chain.from_iterable(factors.items() for _, factors in terms))
        if common := {p: e for (p, e), n in uses.items() if n == len(terms)}:
            outside = merge(outside, common)
            terms = [(c, {p: e for p, e in f.items() if p not in common}) for c, f in terms]
        groups = defaultdict(list)
        if any(1 < n < len(terms) for n in uses.values()):
            # Divisors go first: each one that stays multiplies all the other terms.
            rank = {
                item: (n > 1 and item[1] < 0, n, -i) for i, (item, n) in enumerate(uses.items())
            }
            for term in terms:
                groups[max(term[1].items(), key=rank.__getitem__, default=None)].append(term)
        if not 1 < len(groups) < len(terms):
            terms = [_add_directly(terms)]
            continue
        terms = []
        for group in groups.values():
            terms.append(group[0] if len(group) == 1 else (yield group))
    return (terms[0][0], merge(outside, terms[0][1])) if terms else (mpq(0), {})


def _add_directly(terms: Sequence[Product]) -> Product:
    if sum([p.size * abs(e) for _, factors in terms for p, e in factors.items()]) > 200:
        return _add_expanded(terms)
    return _add_remembered(tuple([(c, tuple(factors.items())) for c, factors in terms]))


@lru_cache(maxsize=2048)  # Without the common factors, every row of a block is the same small sum.
def _add_remembered(terms: Sequence[tuple[mpq, Sequence[tuple[Polynomial, int]]]]) -> Product:
    return _add_expanded([(c, dict(factors)) for c, factors in terms])


def _add_expanded(terms: Sequence[Product]) -> Product:
    exponents = defaultdict(list)
    for _, factors in terms:
        for p, exponent in factors.items():
            exponents[p].append(exponent)
    common = {p: e for p, es in exponents.items() if (e := min(es)) < 0 or len(es) == len(terms)}
    unit = mpq(gcd(*[c.numerator for c, _ in terms]), lcm(*[c.denominator for c, _ in terms]))
    parts = [(int(c / unit), merge(factors, common, -1)) for c, factors in terms]
    constant, found = _multiplied_out(parts)
    return constant * unit, merge(common, found)


def _multiplied_out(parts: Sequence[tuple[int, Factors]]) -> Product:
    """A sum of multiples of products of positive powers."""
    if any(_needs_flint(factors) for _, factors in parts):
        ring = ring_around([p for _, factors in parts for p in factors])
        if len(ring.names) <= DENSE_NAMES:
            element = ring.context.constant(0)
            for weight, factors in parts:
                element += multiply_out(ring, factors, weight)
                check_size(len(element))
            return _from_element(ring, element)
    summed: defaultdict[Monomial, int] = defaultdict(int)
    for weight, factors in parts:
        for monomial, coefficient in expand(factors):
            summed[monomial] += weight * coefficient
        check_size(len(summed))
    return from_terms(summed)


def _needs_flint(factors: Factors) -> bool:
    return sum([2 if p.element else e for p, e in factors.items() if p.size > 1]) > 1
