"""Sparse integer polynomials in named parameters: the factors of rational functions.

A polynomial lists only the parameters that it touches. FLINT multiplies and factors it in a ring
of just those, so no cost depends on how many parameters exist elsewhere. A *dense* polynomial, with
many terms in few parameters, stays in that ring, and its terms are listed only if they are read.
"""

import hashlib
import math
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import attrs

from fiberprod.errors import InputValueError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import MAX_EXPONENT
from fiberprod.scalars.symbolic.arithmetic import check_bits, integer, power, total, whole
from fiberprod.scalars.symbolic.rings import MAX_TERMS, Monomial, Ring, Terms, check_size, ring_on
from fiberprod.text import require

DENSE_NAMES = 64  # Moving between wider rings costs more than listing the terms.
PRIME = 2**61 - 1


def degree(monomial: Monomial) -> int:
    return sum([exponent for _, exponent in monomial])


def _is_dense(size: int, names: int) -> bool:
    return size > 16 + 2 * names and names <= DENSE_NAMES


def _is_loose(terms: Terms) -> bool:
    """Whether too few parameters meet in a term for the sum to have a proper factor.

    If x occurs only to the first power, some factor lacks it. And the parameters of a factor all
    meet each parameter y that it lacks, since it divides the coefficient of y's highest power.
    """
    met, raised = defaultdict[str, set[str]](set), set()
    for monomial, _ in terms:
        names = dict(monomial)
        for name, exponent in monomial:
            met[name].update(names)
            if exponent > 1:
                raised.add(name)
    inside = next((met[x] - {x} for x in met if x not in raised), set(met))
    for name, others in met.items():
        if name not in inside:
            inside &= others
    return not inside


class Polynomial:
    """A parameter, or a sum without a common divisor whose first term is positive.

    Terms go by rising degree. Equal polynomials are one object, so they compare by identity.
    """

    element: Any = None  # FLINT's form in `ring_on(names)`, if the polynomial is dense.
    _latest: tuple[Ring | None, Any] = None, None  # The sums of a table share their ring.

    def __init__(self, names: tuple[str, ...], size: int, degree: int) -> None:
        self.names, self.size, self.degree = names, size, degree

    def __reduce__(self) -> tuple[Any, ...]:
        return intern, (self.terms,)

    @cached_property
    def terms(self) -> Terms:
        return tuple(reversed(ring_on(self.names).terms(self.element).items()))

    @cached_property
    def bits(self) -> int:
        """The length of the sum of the coefficients' sizes. Under products it adds up, at most."""
        coefficients = self.element.coeffs() if self.element else [c for _, c in self.terms]
        return int(sum(map(abs, coefficients)).bit_length())

    @cached_property
    def lone(self) -> list[str]:
        """The parameters that occur just once, and to the first power."""
        if element := self.element:
            degrees, places = element.degrees(), ring_on(self.names).places.items()
            return [x for x, i in places if degrees[i] == 1 and len(element.derivative(i)) == 1]
        uses = Counter([name for monomial, _ in self.terms for name, _ in monomial])
        return [x for m, _ in self.terms for x, e in m if e == 1 and uses[x] == 1]

    @cached_property
    def splitting(self) -> "dict[Polynomial, int] | None":
        """The irreducible factors: empty if this is one, None if finding them may take long."""
        # A factor without the lone parameter would divide a monomial.
        if self.degree == 1 or self.lone or (not self.element and _is_loose(self.terms)):
            return {}
        if self.size > 300 or len(self.names) > 30 or self.degree > 30 or self.bits > 2000:
            return None
        own = ring_on(self.names)
        # python-flint overflows when it sorts integer factors with long coefficients.
        factors = own.over_q(self.within(own)).factor()[1]
        if [e for _, e in factors] == [1]:
            return {}
        return {primitive(own.terms(p))[1]: int(e) for p, e in factors}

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

    def within(self, ring: Ring) -> Any:
        """The same polynomial as an element of a ring that has its parameters."""
        latest, element = self._latest
        if latest is not ring:
            if self.element and ring.width <= DENSE_NAMES:
                element = ring.take(ring_on(self.names), self.element)
            else:
                element = ring.element(self.terms)
            self._latest = ring, element
        return element

    def grouped(
        self, names: Mapping[str, str], numbers: Mapping[str, mpq]
    ) -> dict[Monomial, dict[Monomial, Any]]:
        """With some parameters renamed or given, the coefficient of each monomial in the rest."""
        groups: dict[Monomial, dict[Monomial, Any]] = defaultdict(lambda: defaultdict(int))
        for monomial, c in self.terms:
            renamed, rest = [], []
            for x, exponent in monomial:
                if x in names:
                    renamed.append((names[x], exponent))
                elif x in numbers:
                    c *= power(numbers[x], exponent)
                else:
                    rest.append((x, exponent))
            groups[tuple(rest)][shift((), renamed)] += c
        return groups

    def value(self, at: Callable[[str], Scalar]) -> Scalar:
        """The value when each parameter is replaced by `at(name)`."""
        if self.size == 1:
            return at(self.names[0])
        values = {name: at(name) for name in self.names}
        if self.element and all(type(x) is mpq for x in values.values()):
            return ring_on(self.names).value(self.element, values)
        return total(
            [math.prod((power(values[x], e) for x, e in m), start=mpq(c)) for m, c in self.terms]
        )


@attrs.frozen
class _Dense:
    """What a dense polynomial is interned by. FLINT's own have no hash, so a value stands in."""

    names: tuple[str, ...]
    value: Any
    element: Any = attrs.field(hash=False)


_INTERNED: WeakValueDictionary[Terms | _Dense, Polynomial] = WeakValueDictionary()
_LOCK = threading.RLock()


def _unique(key: Terms | _Dense, p: Polynomial) -> Polynomial:
    with _LOCK:
        return _INTERNED.setdefault(key, p)


def intern(terms: Terms) -> Polynomial:
    """The one polynomial with these terms, which are in normal form already."""
    if found := _INTERNED.get(terms):
        return found
    names = tuple(sorted({name for monomial, _ in terms for name, _ in monomial}))
    if _is_dense(len(terms), len(names)):
        return intern_element(ring_on(names), ring_on(names).element(terms))
    p = Polynomial(names, len(terms), degree(terms[-1][0]))
    p.terms = terms
    return _unique(terms, p)


def intern_element(ring: Ring, element: Any) -> Polynomial:
    """The one polynomial that equals an element in normal form."""
    degrees, size = element.degrees(), len(element)
    names = tuple([x for x, i in ring.places.items() if degrees[i]])
    if (top := int(element.total_degree())) > MAX_EXPONENT:
        whole(int(max(degrees)))
    if not _is_dense(size, len(names)):
        return intern(tuple(reversed(ring.terms(element).items())))
    p, own = Polynomial(names, size, top), ring_on(names)
    p.element = own.take(ring, element)
    return _unique(_Dense(names, p.element(*range(2, own.width + 2)), p.element), p)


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
    p = Polynomial((name,), 1, 1)
    p.terms, p.splitting = ((((name, 1),), 1),), {}
    return _unique(p.terms, p)


@lru_cache(maxsize=4096)
def specimen(name: str) -> mpq:
    """The coordinate of one fixed pseudo-random point."""
    digest = hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=7).digest()
    return mpq(int.from_bytes(digest) + 2)


def residue(terms: Iterable[tuple[Monomial, int]]) -> int:
    """The value at the pseudo-random point, modulo `PRIME`."""
    return sum([c * math.prod(map(_residue_of_power, m)) for m, c in terms]) % PRIME


@lru_cache(maxsize=4096)
def _residue_of_power(item: tuple[str, int]) -> int:
    return pow(int(specimen(item[0])), item[1], PRIME)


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


def ring_around(polynomials: Iterable[Polynomial]) -> Ring:
    """The least ring that holds them all."""
    return ring_on(tuple(sorted({name for p in polynomials for name in p.names})))


def multiply_out(ring: Ring, factors: Mapping[Polynomial, int], scale: int = 1) -> Any:
    """A multiple of a product of positive powers, as an element of the ring."""
    product, bits = ring.context.constant(scale), 0
    for p, exponent in factors.items():
        factor = p.within(ring)
        bits += exponent * p.bits
        size = len(product) * math.comb(p.size + exponent - 1, exponent)
        if size * (bits + ring.width) > MAX_TERMS:  # Near a limit, a better bound pays.
            degrees = zip(product.degrees(), factor.degrees(), strict=True)
            top = int(product.total_degree()) + whole(exponent) * p.degree
            box = math.prod(int(a) + exponent * int(b) + 1 for a, b in degrees)
            size = min(size, box, math.comb(top + len(ring.names), top))
            check_size(size, len(ring.names))
            check_bits(size * bits // 8)
        product *= factor**exponent
    return product


def expand(factors: Mapping[Polynomial, int]) -> Iterable[tuple[Monomial, int]]:
    """The terms of a product of positive powers."""
    monomial = tuple(sorted((p.names[0], e) for p, e in factors.items() if p.size == 1))
    sums = {p: e for p, e in factors.items() if p.size > 1}
    if not sums:
        return [(monomial, 1)]
    terms: Iterable[tuple[Monomial, int]] = next(iter(sums)).terms
    if sum(sums.values()) > 1:
        ring = ring_around(sums)
        terms = ring.terms(multiply_out(ring, sums)).items()
    return [(shift(m, monomial), c) for m, c in terms] if monomial else terms
