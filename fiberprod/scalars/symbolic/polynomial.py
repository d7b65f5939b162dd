"""Sparse integer polynomials in named parameters: the factors of rational functions.

A polynomial lists only the parameters that it touches. FLINT multiplies and factors it in a ring
of just those, so no cost depends on how many parameters exist elsewhere.
"""

import hashlib
import math
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import attrs
from flint import fmpq_mpoly_ctx, fmpz_mpoly_ctx

from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import MAX_EXPONENT
from fiberprod.scalars.symbolic.arithmetic import check_bits, integer, power, total, whole
from fiberprod.text import count, require

MAX_TERMS = 200_000
MAX_EXPONENT_CELLS = 2 * 10**7  # FLINT stores an exponent for each term and each parameter.
PRIME = 2**61 - 1

Monomial: TypeAlias = tuple[tuple[str, int], ...]
Terms: TypeAlias = tuple[tuple[Monomial, int], ...]


def degree(monomial: Monomial) -> int:
    return sum([exponent for _, exponent in monomial])


@attrs.frozen(eq=False)
class Polynomial:
    """A parameter, or a sum without a common divisor whose first term is positive.

    Terms go by rising degree. Equal polynomials are one object, so they compare by identity.
    """

    terms: Terms
    names: tuple[str, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return intern, (self.terms,)

    @cached_property
    def degree(self) -> int:
        return degree(self.terms[-1][0])

    @cached_property
    def lone(self) -> dict[str, Monomial]:
        """The parameters that occur just once, and to the first power, with their monomials."""
        uses = Counter(name for monomial, _ in self.terms for name, _ in monomial)
        return {x: m for m, _ in self.terms for x, e in m if e == 1 and uses[x] == 1}

    @cached_property
    def splitting(self) -> "dict[Polynomial, int] | None":
        """The irreducible factors: empty if this is one, None if finding them may take long."""
        # A factor without the lone parameter would divide a monomial.
        if self.degree == 1 or self.lone:
            return {}
        if len(self.terms) > 300 or len(self.names) > 30 or self.degree > 30:
            return None
        if any(coefficient.bit_length() > 2000 for _, coefficient in self.terms):
            return None
        ring = Ring.around([self])
        # python-flint overflows when it sorts integer factors with long coefficients.
        over_q = fmpq_mpoly_ctx.get(ring.context.names(), "lex")
        factors = over_q.from_dict(ring.lift(self.terms).to_dict()).factor()[1]
        found = {ring.factor(p): int(e) for p, e in factors}
        return {} if self in found else found

    @cached_property
    def specimen(self) -> Scalar:
        return self.value(specimen)

    @cached_property
    def residue(self) -> int:
        """The specimen modulo `PRIME`, which stays short at any degree."""
        return residue(self.terms)

    @cached_property
    def is_positive(self) -> bool:
        return all(coefficient > 0 for _, coefficient in self.terms)

    @cached_property
    def gradient(self) -> dict[str, dict[Monomial, int]]:
        """The terms of each partial derivative."""
        partials: dict[str, dict[Monomial, int]] = {name: {} for name in self.names}
        for monomial, coefficient in self.terms:
            for name, exponent in monomial:
                partials[name][shift(monomial, [(name, -1)])] = coefficient * exponent
        return partials

    def rename(self, names: Mapping[str, str]) -> "tuple[int, Polynomial]":
        """The sign and the polynomial that an injective renaming gives."""
        if len(self.terms) == 1:
            return 1, variable(names[self.names[0]])
        return primitive({tuple(sorted((names[x], e) for x, e in m)): c for m, c in self.terms})

    def value(self, at: Callable[[str], Scalar]) -> Scalar:
        """The value when each parameter is replaced by `at(name)`."""
        if len(self.terms) == 1:
            return at(self.names[0])
        values = {name: at(name) for name in self.names}
        return total(
            [math.prod((power(values[x], e) for x, e in m), start=mpq(c)) for m, c in self.terms]
        )


_INTERNED: WeakValueDictionary[Terms, Polynomial] = WeakValueDictionary()
_LOCK = threading.RLock()


def intern(terms: Terms) -> Polynomial:
    """The one polynomial with these terms, which are in normal form already."""
    with _LOCK:
        found = _INTERNED.get(terms)
        if found is None:
            names = sorted({name for monomial, _ in terms for name, _ in monomial})
            found = _INTERNED[terms] = Polynomial(terms, tuple(names))
        return found


def checked_name(name: Any) -> str:
    require(name, str, "A parameter's name")
    if not name:
        raise InputValueError("A parameter's name is empty; give it at least one character.")
    return str(name)


def write_terms(p: Polynomial) -> list[Any]:
    """The terms as plain data."""
    return [[str(mpz(c)), [list(item) for item in m]] for m, c in p.terms]


def read_terms(data: Any) -> dict[Monomial, int]:
    """The inverse of `write_terms`, which trusts nothing about order or repetition."""
    summed: Counter[Monomial] = Counter()
    for c, monomial in data:
        if any(whole(e) < 1 for _, e in monomial):
            raise ValueError(monomial)
        summed[shift((), [(checked_name(x), whole(e)) for x, e in monomial])] += integer(c)
    return summed


def variable(name: str) -> Polynomial:
    return intern(((((name, 1),), 1),))


@lru_cache(maxsize=4096)
def specimen(name: str) -> mpq:
    """The coordinate of one fixed pseudo-random point."""
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=7).digest()
    return mpq(int.from_bytes(digest) + 2)


def residue(terms: Iterable[tuple[Monomial, int]]) -> int:
    """The value at the pseudo-random point, modulo `PRIME`."""
    values = (c * math.prod(pow(int(specimen(x)), e, PRIME) for x, e in m) for m, c in terms)
    return sum(values) % PRIME


def primitive(terms: Mapping[Monomial, int]) -> tuple[int, Polynomial]:
    """The signed content and the primitive part of nonzero terms with no common parameter."""
    ordered = sorted(terms, key=lambda m: (degree(m), [(x, -e) for x, e in m]))
    if degree(ordered[-1]) > MAX_EXPONENT:
        whole(max(e for monomial in terms for _, e in monomial))
    content = math.gcd(*terms.values()) * (1 if terms[ordered[0]] > 0 else -1)
    return content, intern(tuple((m, terms[m] // content) for m in ordered))


def shift(monomial: Monomial, by: Iterable[tuple[str, int]]) -> Monomial:
    """The product of two monomials."""
    exponents = dict(monomial)
    for name, exponent in by:
        exponents[name] = exponents.get(name, 0) + exponent
    return tuple(sorted(item for item in exponents.items() if item[1]))


def check_size(terms: int, names: int = 0) -> None:
    if terms > MAX_TERMS or terms * names > MAX_EXPONENT_CELLS:
        raise TooLargeError(
            f"This would multiply out a polynomial of up to {count(terms)} terms, past the limit "
            f"of {MAX_TERMS:,} terms or {MAX_EXPONENT_CELLS:,} terms times parameters; "
            "substitute numbers for some parameters first."
        )


@attrs.frozen
class Ring:
    """FLINT's polynomials in some parameters, in lexicographic order. Names never reach FLINT."""

    names: Sequence[str]

    @classmethod
    def around(cls, polynomials: Iterable[Polynomial]) -> "Ring":
        return cls(sorted({name for p in polynomials for name in p.names}))

    @property
    def context(self) -> Any:
        # FLINT keeps every context for ever, so sizes are rounded up to a few.
        size = len(self.names)
        step = 1 << max(size.bit_length() - 4, 0)
        return fmpz_mpoly_ctx.get(("x", -(-size // step) * step), "lex")

    def lift(self, terms: Terms) -> Any:
        check_size(len(terms), len(self.names))
        context, position = self.context, {name: i for i, name in enumerate(self.names)}
        dense = {}
        for monomial, coefficient in terms:
            exponents = [0] * context.nvars()
            for name, exponent in monomial:
                exponents[position[name]] = whole(exponent)
            dense[tuple(exponents)] = coefficient
        return context.from_dict(dense)

    def terms(self, element: Any) -> dict[Monomial, int]:
        return {
            tuple([(x, int(e)) for x, e in zip(self.names, exponents, strict=False) if e]): int(c)
            for exponents, c in element.terms()
        }

    def factor(self, element: Any) -> Polynomial:
        """A divisor of a `Polynomial`, as one. Signs need no record: first terms multiply."""
        return primitive(self.terms(element))[1]


def expand(factors: Mapping[Polynomial, int]) -> Iterable[tuple[Monomial, int]]:
    """The terms of a product of positive powers."""
    monomial = tuple(sorted((p.names[0], e) for p, e in factors.items() if len(p.terms) == 1))
    sums = {p: e for p, e in factors.items() if len(p.terms) > 1}
    if not sums:
        return [(monomial, 1)]
    terms: Iterable[tuple[Monomial, int]] = next(iter(sums)).terms
    if sum(sums.values()) > 1:
        ring = Ring.around(sums)
        terms = ring.terms(multiply_out(ring, sums)).items()
    return [(shift(m, monomial), c) for m, c in terms] if monomial else terms


def multiply_out(ring: Ring, factors: Mapping[Polynomial, int]) -> Any:
    """A product of positive powers, as an element of the ring."""
    product, bits = ring.context.constant(1), 0
    for p, exponent in factors.items():
        factor = ring.lift(p.terms)
        bits += whole(exponent) * sum(abs(c) for _, c in p.terms).bit_length()
        degrees = [
            max(int(a), 0) + exponent * int(b)
            for a, b in zip(product.degrees(), factor.degrees(), strict=True)
        ]
        top = int(product.total_degree()) + exponent * p.degree
        size = min(
            len(product) * math.comb(len(factor) + exponent - 1, exponent),
            math.prod(d + 1 for d in degrees),
            math.comb(top + len(ring.names), len(ring.names)),
        )
        check_size(size, len(ring.names))
        check_bits(size * bits // 8)
        product *= factor**exponent
    return product
