"""Real algebraic numbers, as elements of number fields Q(α).

α is a real root of an irreducible polynomial m, and an element is a polynomial in α modulo m, so
the test for zero is exact. A sign is read off rational intervals that shrink around the number.
"""

import math
import operator as op
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import count
from typing import Any, Self, TypeAlias, final

import attrs
from flint import fmpq, fmpq_mat, fmpq_poly, fmpz_poly

from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.field import FieldElement
from fiberprod.scalars.gate import natural, rational
from fiberprod.scalars.symbolic.arithmetic import (
    Arithmetic,
    check_bits,
    coefficient,
    height,
    integer,
    is_rational,
    operator,
    reading,
    to_float,
)
from fiberprod.scalars.symbolic.printing import PLAIN, literal
from fiberprod.text import brief, clip, number, pretty, require

MAX_DEGREE = 200

Interval: TypeAlias = tuple[mpq, mpq]


def _poly(coefficients: Iterable[mpq]) -> Any:
    return fmpq_poly([fmpq(int(c.numerator), int(c.denominator)) for c in coefficients])


def _check_degree(degree: int) -> None:
    if degree > MAX_DEGREE:
        raise TooLargeError(
            f"This needs algebraic numbers of degree {degree:,}, past the limit of {MAX_DEGREE}; "
            "use equations of lower degree."
        )


@attrs.frozen
class _Root:
    """A real root of an irreducible polynomial, counted from the least."""

    coefficients: tuple[int, ...]
    index: int

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1

    @property
    def modulus(self) -> Any:
        return fmpq_poly(list(self.coefficients))

    def element(self, poly: Any) -> "Algebraic":
        reduced = tuple(mpq(int(c.p), int(c.q)) for c in (poly % self.modulus).coeffs())
        return Algebraic(self if len(reduced) > 1 else _ZERO, reduced)


_ZERO = _Root((0, 1), 0)
_X = fmpq_poly([0, 1])


@lru_cache(maxsize=256)
def _isolate(coefficients: tuple[int, ...]) -> list[Interval]:
    def exact(point: Any) -> mpq:
        mantissa, exponent = point.man_exp()
        return int(mantissa) * mpq(2) ** int(exponent)

    roots: Any = fmpz_poly(list(coefficients)).complex_roots()
    balls = [(exact(z.real.mid()), exact(z.real.rad())) for z, _ in roots if z.imag.is_zero()]
    return sorted((middle - radius, middle + radius) for middle, radius in balls)


@lru_cache(maxsize=1024)
def _enclose(root: _Root, level: int) -> Interval:
    """An interval around the root, by bisection. FLINT's precision is shared between threads."""
    if not level:
        return _isolate(root.coefficients)[root.index]
    (low, high), modulus = _enclose(root, level - 1), root.modulus

    def is_positive(x: mpq) -> bool:
        return bool(modulus(fmpq(int(x.numerator), int(x.denominator))) > 0)

    rising = is_positive(high)
    for _ in range(8 << level if root.degree > 1 else 0):
        middle = (low + high) / 2
        low, high = (low, middle) if is_positive(middle) == rising else (middle, high)
    return low, high


def _roots(poly: Any) -> list[_Root]:
    _check_degree(poly.degree())
    factors = [tuple(map(int, factor.coeffs())) for factor, _ in poly.numer().factor()[1]]
    return [_Root(factor, i) for factor in factors for i in range(len(_isolate(factor)))]


def _locate(poly: Any, enclosures: Iterable[Interval]) -> _Root:
    """The root of the polynomial that the intervals shrink to."""
    near = _roots(poly)
    for level, (low, high) in enumerate(enclosures):
        near = [r for r in near if _enclose(r, level)[0] <= high and low <= _enclose(r, level)[1]]
        if len(near) == 1:
            break
    return near[0]


def _multiplication(root: _Root, poly: Any) -> list[list[Any]]:
    """The matrix of multiplication by an element of Q(root); row i is the image of root^i."""
    rows = [poly * _X**i % root.modulus for i in range(root.degree)]
    return [[row[j] for j in range(root.degree)] for row in rows]


@lru_cache(maxsize=256)
def _compositum(a: _Root, b: _Root) -> tuple[_Root, Any, Any]:
    """A field Q(a + kb) that holds both roots, and each as a polynomial in its generator."""
    m, n = a.degree, b.degree
    _check_degree(m * n)
    by_a, by_b = (fmpq_mat(_multiplication(root, _X)) for root in (a, b))
    for k in count(1):  # All but finitely many k give a generator of Q(a) ⊗ Q(b).
        powers = [fmpq_mat(m, n, [1] + [0] * (m * n - 1))]
        for _ in range(m * n):
            powers.append(by_a.transpose() * powers[-1] + k * powers[-1] * by_b)
        basis = fmpq_mat([p.entries() for p in powers[:-1]]).transpose()
        if basis.rank() == m * n:
            break
    wanted = [powers[-1], by_a.transpose() * powers[0], powers[0] * by_b]
    solved = basis.solve(fmpq_mat([p.entries() for p in wanted]).transpose())
    last, first, second = map(fmpq_poly, solved.transpose().tolist())
    pairs = ((_enclose(a, level), _enclose(b, level)) for level in count())
    sums = ((x[0] + k * y[0], x[1] + k * y[1]) for x, y in pairs)
    return _locate(_X ** (m * n) - last, sums), first, second


def _order(compare: Callable[[int, int], bool]) -> Callable[[Any, Any], Any]:
    return operator(lambda a, b: compare(a._compare(b), 0))


@final
@attrs.frozen(eq=False, repr=False)
class Algebraic(Arithmetic):
    """An exact real algebraic number, with arithmetic, order and `float`.

    >>> root = fp.Algebraic.roots([-2, 0, 1])[1]
    >>> root**2 == 2, root > "1.41", float(1 / root)
    (True, True, 0.7071067811865476)
    >>> print((1 + root) / 2)
    (1 + sqrt(2))/2
    """

    _root: _Root
    _coefficients: tuple[mpq, ...]

    @classmethod
    def of(cls, value: Any) -> "Algebraic":
        """An exact number as an algebraic one. @private"""
        if isinstance(value, Algebraic):
            return value
        if isinstance(value, FieldElement):
            if getattr(value, "parameters", True):
                raise InputTypeError(
                    f"{number(value)} cannot be combined with an algebraic number; "
                    "give values to all parameters at once."
                )
            value = value.specimen()
        constant = coefficient(value)
        return cls(_ZERO, (constant,) if constant else ())

    @classmethod
    def roots(cls, coefficients: Iterable[Any]) -> list["Algebraic"]:
        """The distinct real roots of c₀ + c₁x + c₂x² + …, in rising order.

        >>> print(*fp.Algebraic.roots([0, -2, 0, 1]))
        -sqrt(2) 0 sqrt(2)
        """
        if not isinstance(coefficients, Sequence | Iterator) or isinstance(coefficients, str):
            raise InputTypeError(f"Give the coefficients as a list, not {brief(coefficients)}.")
        poly = _poly(map(rational, coefficients))
        if poly.is_zero():
            raise InputValueError("Every number is a root of 0; give a nonzero coefficient.")
        roots = _roots(poly)
        for level in count():
            roots.sort(key=lambda root: _enclose(root, level))
            ends = [end for root in roots for end in _enclose(root, level)]
            if all(map(op.lt, ends[1::2], ends[2::2])):
                break
        return [root.element(_X) for root in roots]

    @classmethod
    def in_one_field(cls, values: Iterable[Any]) -> list["Algebraic"]:
        """The same numbers, written so that their arithmetic needs no larger field. @private"""
        root, polys = _together([cls.of(value) for value in values])
        return [root.element(poly) for poly in polys]

    @classmethod
    def sum(cls, terms: Sequence[Any]) -> "Algebraic":
        """The sum of all terms. @private"""
        require(terms, Iterable, "The list of terms")
        root, polys = _together([cls.of(term) for term in terms])
        return root.element(reduce(op.add, polys, fmpq_poly()))

    def _times(self, other: Self, exponent: int) -> "Algebraic":
        root, (result, base) = _together([self, other])
        if exponent < 0:
            base = base.xgcd(root.modulus)[1]
        if abs(exponent) > 1:
            sizes = map(height, (*other._coefficients, *map(mpq, root.coefficients)))
            check_bits(abs(exponent) * root.degree**2 * (1 + max(sizes)))
        raised = fmpq_poly([1])
        for bit in f"{abs(exponent):b}":
            raised = raised * raised * base ** int(bit) % root.modulus
        return root.element(result * raised)

    def _enclosures(self) -> Iterator[Interval]:
        for level in count():
            ends, low, high = _enclose(self._root, level), mpq(0), mpq(0)
            for c in reversed(self._coefficients):
                products = [x * y for x in (low, high) for y in ends]
                low, high = min(products) + c, max(products) + c
            yield low, high

    def _compare(self, other: "Algebraic") -> int:
        """The sign of the difference, found without a field that holds both numbers."""
        pairs = zip(self._enclosures(), other._enclosures(), strict=False)
        signs = ((a[0] > b[1]) - (a[1] < b[0]) for a, b in pairs)
        return next(signs) or (0 if self == other else next(filter(None, signs)))

    @cached_property
    def _minimal(self) -> _Root:
        """The number as a root of its minimal polynomial, whatever field it is written in."""
        matrix = fmpq_mat(_multiplication(self._root, _poly(self._coefficients)))
        return _locate(matrix.charpoly(), self._enclosures())

    @property
    def is_rational(self) -> bool:
        """Whether the number is rational."""
        return len(self._coefficients) <= 1

    def to_rational(self) -> mpq:
        """The number as an `mpq`, if it is rational.

        >>> (fp.Algebraic.roots([-2, 0, 1])[0] ** 2).to_rational()
        mpq(2,1)
        """
        if not self.is_rational:
            raise InputTypeError(
                f"{number(self)} is irrational, and coefficients must be rational; give values to "
                "all parameters at once, or use a parameter with an equation in its place."
            )
        return self._coefficients[0] if self else mpq(0)

    def is_nonnegative(self) -> bool:
        """Whether the number is at least 0. @private"""
        return self._compare(self.of(0)) >= 0

    def specimen(self) -> "Algebraic":
        """The number itself. @private"""
        return self

    def __bool__(self) -> bool:
        return bool(self._coefficients)

    def __eq__(self, other: object) -> bool:
        if not (isinstance(other, Algebraic) or is_rational(other)):
            return NotImplemented
        that = self.of(other)
        if self._root == that._root or self.is_rational or that.is_rational:
            return self._coefficients == that._coefficients
        return self._minimal == that._minimal

    def __hash__(self) -> int:
        return hash(self.to_rational() if self.is_rational else self._minimal)

    __lt__, __le__, __gt__, __ge__ = map(_order, (op.lt, op.le, op.gt, op.ge))

    def __abs__(self) -> "Algebraic":
        return self if self.is_nonnegative() else -self

    def __float__(self) -> float:
        # A wide interval can reach past the largest float, though the number is small.
        ends = ((to_float(a), to_float(b)) for a, b in self._enclosures() if b - a < 1)
        return next(a for a, b in ends if a == b)

    def __int__(self) -> int:
        return next(int(a) for a, b in self._enclosures() if int(a) == int(b))

    def __str__(self) -> str:
        if self.is_rational:
            return str(self.to_rational())
        if self._minimal.degree > 2:
            terms = [((("x", e),) * (e > 0), c) for e, c in enumerate(self._minimal.coefficients)]
            return f"root {self._minimal.index} of {PLAIN.polynomial(t for t in terms if t[1])}"
        c, b, a = self._minimal.coefficients
        outside, inside = 1, b * b - 4 * a * c
        for d in range(2, 1000):
            while inside % (d * d) == 0:
                outside, inside = outside * d, inside // (d * d)
        common = math.gcd(b, outside, 2 * a)
        surd = (f"{mpz(outside // common)}*" if outside > common else "") + f"sqrt({mpz(inside)})"
        plus = self._minimal.index
        sign = "+" if plus else "-"
        top = f"{mpz(-b // common)} {sign} {surd}" if b else sign.strip("+") + surd
        if 2 * a == common:
            return top
        return (f"({top})" if b else top) + f"/{mpz(2 * a // common)}"

    def __repr__(self) -> str:
        if self.is_rational:
            return literal(self.to_rational())
        coefficients = ", ".join(map(number, self._minimal.coefficients))
        return clip(f"Algebraic.roots([{coefficients}])[{self._minimal.index}]", 400)

    _repr_pretty_ = pretty

    def to_data(self) -> list[Any]:
        """Nested lists of strings and small ints, fit for JSON. @private"""
        modulus = [str(mpz(c)) for c in self._root.coefficients]
        return [modulus, self._root.index, [str(c) for c in self._coefficients]]

    @classmethod
    def from_data(cls, data: Any) -> "Algebraic":
        """The inverse of `to_data`. @private"""
        with reading("an algebraic number", data):
            modulus, index, coefficients = data
            root = _Root(tuple(map(integer, modulus)), natural(index, "A root's index"))
            if root not in _roots(root.modulus):
                raise ValueError(root)
            return root.element(_poly(map(rational, coefficients)))


def _together(values: Sequence[Algebraic]) -> tuple[_Root, list[Any]]:
    """One field that holds all the values, and each as a polynomial in its generator."""
    root, images = _ZERO, {_ZERO: _X}
    for other in dict.fromkeys(value._root for value in values if not value.is_rational):
        image = _X
        if root == _ZERO:
            root = other
        else:
            root, old, image = _compositum(root, other)
            images = {r: _compose(poly, old, root) for r, poly in images.items()}
        images[other] = image
    polys = [(_poly(value._coefficients), images[value._root]) for value in values]
    return root, [poly if image == _X else _compose(poly, image, root) for poly, image in polys]


def _compose(outer: Any, inner: Any, root: _Root) -> Any:
    modulus = root.modulus
    return reduce(lambda r, c: (r * inner + c) % modulus, reversed(outer.coeffs()), fmpq_poly())
