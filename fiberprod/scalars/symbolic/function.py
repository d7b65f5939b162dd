"""The field Q(θ) of rational functions in named parameters.

An element is a constant times integer powers of polynomials. Combinations only multiply and
divide, which adds exponents, so their cells are never multiplied out.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, final

import attrs

from fiberprod.errors import UnknownLabelError, ZeroMassError
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational
from fiberprod.scalars.oracle import refuse
from fiberprod.scalars.symbolic.algebraic import Algebraic
from fiberprod.scalars.symbolic.arithmetic import Arithmetic, coefficient, power, reading
from fiberprod.scalars.symbolic.comparable import Comparable
from fiberprod.scalars.symbolic.factored import (
    Factors,
    add,
    are_irreducible,
    cancel,
    from_terms,
    merge,
    ordered,
)
from fiberprod.scalars.symbolic.names import by_name, coordinate, name_of, parameter_names, renaming
from fiberprod.scalars.symbolic.polynomial import Polynomial, read_terms, variable, write_terms
from fiberprod.scalars.symbolic.printing import LATEX, PLAIN, literal
from fiberprod.scalars.symbolic.rings import Monomial
from fiberprod.text import brief, clip, listing, pretty, require

if TYPE_CHECKING:
    from fiberprod.scalars.annotations import Exact
    from fiberprod.scalars.symbolic.constraint import Constraint


def _comparison(relation: str) -> Callable[["RationalFunction", Any], "Constraint"]:
    def compare(left: "RationalFunction", right: Any) -> Any:
        from fiberprod.scalars.symbolic.constraint import compared

        return compared(left, relation, RationalFunction.of(right))

    return compare


@final
@attrs.define(eq=False, repr=False)
class RationalFunction(Comparable):
    """A quotient of polynomials in lowest terms. Build one from `parameters` by arithmetic.

    >>> a, b = fp.parameters("a b")
    >>> (a**2 - b**2) / (2 * a + 2 * b)
    (a - b)/2
    >>> (a / (a + b)).at(a=1, b="1/2")
    mpq(2,3)
    """

    # A frozen class is slower to make, so the fields are private instead.
    _constant: mpq
    _powers: Factors  # Shared between values, and never changed.
    _irreducible: bool
    _names: tuple[str, ...] | None = None
    _fingerprint: int | None = None

    @classmethod
    def of(cls, value: Any) -> "RationalFunction":
        """An exact number as a constant function; a function passes as it is.

        >>> fp.RationalFunction.of("0.5").constant
        mpq(1,2)
        """
        if type(value) is RationalFunction:
            return value
        if isinstance(value, Algebraic):
            value = value.to_rational()
        return cls(coefficient(value), {}, True)

    @classmethod
    def from_powers(cls, constant: mpq, powers: Factors) -> "RationalFunction":
        """The product of a constant and of `powers` that are in lowest terms. @private"""
        return cls(constant, powers, are_irreducible(powers))

    @classmethod
    def from_terms(cls, terms: Mapping[Monomial, int]) -> "RationalFunction":
        """The polynomial with these integer coefficients. @private"""
        return cls.from_powers(*from_terms(terms))

    @classmethod
    def sum(cls, terms: Sequence[Any]) -> "RationalFunction":
        """The sum, found by first adding the terms that share factors.

        >>> (t,) = fp.parameters("t")
        >>> fp.RationalFunction.sum([t, t**2, t])
        t*(2 + t)
        """
        require(terms, Iterable, "The list of terms")
        functions = [f if type(f) is cls else cls.of(f) for f in terms]
        return cls.from_powers(*add([(f._constant, f._powers) for f in functions]))

    def _times(self, other: Self, exponent: int) -> "RationalFunction":
        constant = self._constant * power(other._constant, exponent)
        if not constant:
            return RationalFunction(constant, {}, True)
        powers = merge(self._powers, other._powers, exponent)
        if self._irreducible and other._irreducible:
            return RationalFunction(constant, powers, True)
        return self.from_powers(
            constant, cancel(powers) if self._powers and other._powers else powers
        )

    def __mul__(self, other: "Exact | Arithmetic") -> "RationalFunction":
        # Listing the cells of a combination spends its time here.
        if type(other) is not RationalFunction:
            if (type(other) is int or type(other) is mpq) and other:
                return RationalFunction(self._constant * other, self._powers, self._irreducible)
            return Arithmetic.__mul__(self, other)
        constant = self._constant * other._constant
        if not (constant and self._irreducible and other._irreducible):
            return self._times(other, 1)
        powers = self._powers | other._powers
        if len(powers) < len(self._powers) + len(other._powers):
            powers = merge(self._powers, other._powers)
        return RationalFunction(constant, powers, True)

    __rmul__ = __mul__

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self._constant, self._powers, self._irreducible)

    def __reduce__(self) -> tuple[object, ...]:
        refuse("pickles a mass", self)
        return RationalFunction, (self._constant, self._powers, self._irreducible)

    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))

    def specimen(self) -> Scalar:
        """The value at one pseudo-random point, which the parameters' names fix. @private"""
        refuse("hashes a vector of masses, as a set or a dict does", self)
        return self.evaluate(lambda p: p.specimen)

    @property
    def constant(self) -> mpq:
        """The rational number before the `factors`."""
        return self._constant

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names that the function depends on, sorted."""
        if self._names is None:
            self._names = tuple(sorted({name for p in self._powers for name in p.names}))
        return self._names

    @property
    def powers(self) -> Mapping[Polynomial, int]:
        """The exponent of each polynomial in the product, in no fixed order. @private"""
        return MappingProxyType(self._powers)

    @property
    def factors(self) -> tuple[tuple["RationalFunction", int], ...]:
        """Polynomials with their exponents; the function is `constant` times their product."""
        return tuple((as_function(p), e) for p, e in ordered(self._powers))

    def evaluate(self, value: Callable[[Polynomial], Scalar]) -> Scalar:
        """The product, with `value(p)` in place of each polynomial p. @private"""
        result = self._constant
        for p, exponent in self._powers.items():
            base = value(p)
            if exponent < 0 and not base:
                raise ZeroMassError(
                    f"{self!r} is undefined where {clip(PLAIN.polynomial(p.terms), 200)} is 0; "
                    "choose other values."
                )
            result = result * power(base, exponent)
        return result

    def at(self, point: Mapping[Any, Any] | None = None, /, **named: Any) -> Scalar:
        """The value at a point, which names all of the function's parameters and perhaps more.

        >>> (t,) = fp.parameters("t")
        >>> (1 / t).at({t: "2/3"})
        mpq(3,2)
        """
        # A point may be far longer than the function, so it is read in full only if it has to be.
        values = {} if point is None else point
        if named or type(values) is not dict or not all(map(values.__contains__, self.parameters)):
            values = by_name("A point", values, **named)
        if missing := [name for name in self.parameters if name not in values]:
            raise UnknownLabelError(f"The point lacks {listing(map(brief, missing))}; add a value.")
        return self.evaluate(lambda p: p.value(lambda name: coordinate(values, name)))

    def substitute(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Scalar:
        """Replaces parameters, all at once, by numbers or functions. Other names are ignored.

        The result is a function, or an `Algebraic` if those are given for all parameters.

        >>> s, t = fp.parameters("s t")
        >>> (s - t).substitute(s=t, t=1)
        -1 + t
        """
        return self.replaced(by_name("A substitution", values, **named))

    def replaced(self, values: Mapping[str, Any]) -> Scalar:
        """`substitute` by plain names, whose cost does not grow with `values`. @private"""
        if not any(name in values for name in self.parameters):
            return self
        result = self.evaluate(lambda p: _replaced(p, values))
        return self.of(result) if type(result) is mpq else result

    def rename(self, names: Mapping[Any, Any]) -> "RationalFunction":
        """Replaces names by names, all at once.

        >>> (t,) = fp.parameters("t")
        >>> (1 - t).rename({t: "s"})
        1 - s
        """
        return self.renamed(renaming(names))

    def renamed(self, names: Mapping[str, str]) -> "RationalFunction":
        """`rename` by plain names, whose cost does not grow with `names`. @private"""
        new = {x: _parameter(names[x]) for x in self.parameters if x in names}
        return self.of(self.replaced(new))

    def derivative(self, parameter: "str | RationalFunction") -> "RationalFunction":
        """The partial derivative by a parameter.

        >>> (t,) = fp.parameters("t")
        >>> (t**3).derivative(t)
        3*t**2
        """
        name = name_of(parameter)
        parts = [
            e * self.from_terms(p.gradient[name]) / as_function(p)
            for p, e in self._powers.items()
            if name in p.gradient
        ]
        return self._times(self.sum(parts), 1)

    def __str__(self) -> str:
        refuse("makes text of a mass", self)
        return self.for_message()

    def for_message(self) -> str:
        """The formula, for an error's message. @private"""
        return PLAIN.product(self._constant, self._powers)

    def __repr__(self) -> str:
        return clip(str(self), 400) if self._powers else literal(self._constant)

    _repr_pretty_ = pretty

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def to_latex(self) -> str:
        r"""The formula in LaTeX, without dollar signs.

        >>> print((fp.parameters("θ")[0] / 2).to_latex())
        \frac{\theta}{2}
        """
        return LATEX.product(self._constant, self._powers)

    def _repr_latex_(self) -> str | None:
        return f"${text}$" if len(text := self.to_latex()) <= 4000 else None

    def to_sympy(self) -> Any:
        """The same function as a SymPy expression, in plain symbols.

        >>> fp.parameters("t")[0].to_sympy().is_Symbol
        True
        """
        from fiberprod.scalars.symbolic.sympy_bridge import to_sympy

        return to_sympy(self._constant, self._powers)

    @classmethod
    def from_sympy(cls, expression: Any) -> "RationalFunction":
        """The function that a SymPy expression denotes. Each symbol needs a name of its own.

        >>> (t,) = fp.parameters("t")
        >>> fp.RationalFunction.from_sympy((1 / t).to_sympy() + 1)
        (1 + t)/t
        """
        from fiberprod.scalars.symbolic.sympy_bridge import from_sympy

        return from_sympy(expression, cls, parameters)  # type: ignore[no-any-return]

    def to_data(self) -> list[Any]:
        """Nested lists of strings and small ints, fit for JSON. @private"""
        refuse("saves a mass", self)
        return [str(self._constant), [[write_terms(p), e] for p, e in ordered(self._powers)]]

    @classmethod
    def from_data(cls, data: Any) -> "RationalFunction":
        """The inverse of `to_data`. @private"""
        with reading("a rational function", data):
            constant, factors = data
            powers = (cls.from_terms(read_terms(terms)) ** e for terms, e in factors)
            return math.prod(powers, start=cls.of(rational(constant)))


def as_function(p: Polynomial) -> RationalFunction:
    """A polynomial as a rational function."""
    return RationalFunction.from_powers(mpq(1), {p: 1})


def _replaced(p: Polynomial, values: Mapping[str, Any]) -> Scalar:
    new = {name: coordinate(values, name) for name in p.names if name in values}
    if not new:
        return as_function(p)
    names = {x: y for x in p.names if (y := getattr(new[x], "_name", None) if x in new else x)}
    if p.size == 1 or not names:
        return p.value(new.__getitem__)
    groups = p.grouped(names, {x: value for x, value in new.items() if type(value) is mpq})
    products = [
        math.prod((power(new[x], e) for x, e in moved), start=RationalFunction.from_terms(terms))
        for moved, terms in groups.items()
    ]
    return RationalFunction.sum(products) if len(products) > 1 else products[0]


def _parameter(name: str) -> RationalFunction:
    return RationalFunction(mpq(1), {variable(name): 1}, True)


def parameters(names: str | Iterable[str]) -> tuple[RationalFunction, ...]:
    """A tuple with a parameter for each name. A parameter is its name, wherever it was made.

    >>> θ, w = fp.parameters("θ w")
    >>> w * θ + w * θ**2
    w*θ*(1 + θ)
    """
    return tuple(map(_parameter, parameter_names(names)))
