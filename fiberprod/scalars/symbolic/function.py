"""The field Q(θ) of rational functions in named parameters.

An element is a constant times integer powers of polynomials. Combinations only multiply and
divide, which adds exponents, so their cells are never multiplied out.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, final

import attrs
from gmpy2 import mpq

from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError, ZeroMassError
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.gate import rational, scalar
from fiberprod.scalars.symbolic.algebraic import Algebraic
from fiberprod.scalars.symbolic.arithmetic import Arithmetic, is_rational, power, reading, to_float
from fiberprod.scalars.symbolic.factored import (
    Factors,
    add,
    are_irreducible,
    cancel,
    fingerprint,
    from_terms,
    is_positive,
    merge,
    ordered,
)
from fiberprod.scalars.symbolic.polynomial import (
    Monomial,
    Polynomial,
    checked_name,
    read_terms,
    variable,
    write_terms,
)
from fiberprod.scalars.symbolic.printing import LATEX, PLAIN
from fiberprod.text import brief, clip, listing, number, require

if TYPE_CHECKING:
    from fiberprod.scalars.symbolic.constraint import Constraint


class BranchError(InputTypeError):
    """A definite answer was asked of something that depends on parameters.

    >>> (t,) = fp.parameters("t")
    >>> 0 <= t <= 1
    Traceback (most recent call last):
    fiberprod.scalars.symbolic.function.BranchError: The constraint t >= 0 is neither true ...
    """


def _comparison(relation: str) -> Callable[["RationalFunction", Any], "Constraint"]:
    def compare(left: "RationalFunction", right: Any) -> "Constraint":
        from fiberprod.scalars.symbolic.constraint import Comparison

        return Comparison(left, relation, RationalFunction.of(right))

    return compare


@final
@attrs.frozen(eq=False, repr=False)
class RationalFunction(Arithmetic):
    """A quotient of polynomials in lowest terms. Build one from `parameters` by arithmetic.

    >>> a, b = fp.parameters("a b")
    >>> (a**2 - b**2) / (2 * a + 2 * b)
    (a - b)/2
    >>> (a / (a + b)).at(a=1, b="1/2")
    mpq(2,3)
    """

    constant: mpq
    _powers: Factors  # Shared between values, and never changed.
    _irreducible: bool

    @classmethod
    def of(cls, value: Any) -> "RationalFunction":
        """An exact number as a constant function; a function passes as it is."""
        if type(value) is RationalFunction:
            return value
        if isinstance(value, Algebraic):
            value = value.to_rational()
        return cls(rational(value), {}, True)

    @classmethod
    def from_powers(cls, constant: mpq, powers: Factors) -> "RationalFunction":
        """The product of a constant and of `powers` that are in lowest terms."""
        return cls(constant, powers, are_irreducible(powers))

    @classmethod
    def _from_terms(cls, terms: Mapping[Monomial, int]) -> "RationalFunction":
        """The polynomial with these integer coefficients."""
        return cls.from_powers(*from_terms(terms))

    @classmethod
    def sum(cls, terms: Sequence[Any]) -> "RationalFunction":
        """The sum, found by first adding the terms that share factors."""
        require(terms, Iterable, "The list of terms")
        return cls.from_powers(*add([(f.constant, f._powers) for f in map(cls.of, terms)]))

    def _times(self, other: Self, exponent: int) -> "RationalFunction":
        if exponent in (1, -1):
            a, b = self.constant, other.constant
            constant = a * b if exponent == 1 else a / b
        else:
            constant = self.constant * power(other.constant, exponent)
        if not constant:
            return RationalFunction(constant, {}, True)
        powers = merge(self._powers, other._powers, exponent)
        if self._irreducible and other._irreducible:
            return RationalFunction(constant, powers, True)
        return self.from_powers(
            constant, cancel(powers) if self._powers and other._powers else powers
        )

    def __mul__(self, other: Any) -> Any:
        # Listing the cells of a combination spends its time here.
        is_plain = type(other) is RationalFunction and self._irreducible and other._irreducible
        if not (is_plain and (constant := self.constant * other.constant)):
            return Arithmetic.__mul__(self, other)
        powers = self._powers | other._powers
        if len(powers) < len(self._powers) + len(other._powers):
            powers = merge(self._powers, other._powers)
        return RationalFunction(constant, powers, True)

    def __neg__(self) -> "RationalFunction":
        return RationalFunction(-self.constant, self._powers, self._irreducible)

    def __bool__(self) -> bool:
        return bool(self.constant)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RationalFunction):
            if is_rational(other) or isinstance(other, Algebraic):
                return not self._powers and bool(scalar(other) == self.constant)
            return NotImplemented
        if self.constant != other.constant:  # It is the same however the rest is factored.
            return False
        if (same := self._powers == other._powers) or (self._irreducible and other._irreducible):
            return same
        return hash(self) == hash(other) and not cancel(merge(self._powers, other._powers, -1))

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        return hash((self.constant, fingerprint(self._powers)) if self._powers else self.constant)

    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))

    def _number(self) -> mpq:
        if self._powers:
            raise BranchError(f"{self!r} is not a number; evaluate it with `at` first.")
        return self.constant

    def __abs__(self) -> "RationalFunction":
        return self.of(abs(self._number()))

    def __float__(self) -> float:
        return to_float(self._number())

    def __int__(self) -> int:
        return int(self._number())

    def is_nonnegative(self) -> bool:
        """Whether the signs of the coefficients show that it is at least 0 at positive points."""
        return self.constant >= 0 and is_positive(self._powers)

    def specimen(self) -> Scalar:
        """The value at one pseudo-random point, which the parameters' names fix."""
        return self._product(lambda p: p.specimen)

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        """The names that the function depends on, sorted."""
        return tuple(sorted({name for p in self._powers for name in p.names}))

    @property
    def factors(self) -> tuple[tuple["RationalFunction", int], ...]:
        """Polynomials with their exponents; the function is `constant` times their product."""
        return tuple((function(p), e) for p, e in ordered(self._powers))

    def _product(self, value: Callable[[Polynomial], Scalar]) -> Scalar:
        result = self.constant
        for p, exponent in self._powers.items():
            base = value(p)
            if exponent < 0 and not base:
                raise ZeroMassError(
                    f"{self!r} is undefined where {clip(PLAIN.polynomial(p.terms), 200)} is 0; "
                    "choose other values."
                )
            result = result * power(base, exponent)
        return result

    def at(self, point: Mapping[str, Any] | None = None, /, **named: Any) -> Scalar:
        """The value at a point, which names all of the function's parameters and perhaps more."""
        require({} if point is None else point, Mapping, "A point")
        values = {**(point or {}), **named} if named or point is None else point
        if missing := [name for name in self.parameters if name not in values]:
            raise UnknownLabelError(f"The point lacks {listing(map(brief, missing))}; add a value.")
        return self._product(lambda p: p.value(lambda name: coordinate(values, name)))

    def substitute(self, values: Mapping[str, Any]) -> Scalar:
        """Replaces parameters, all at once, by numbers or functions. Other names are ignored.

        The result is a function, or an `Algebraic` if those are given for all parameters.
        """
        require(values, Mapping, "A substitution")

        def replace(name: str) -> Scalar:
            return coordinate(values, name) if name in values else _parameter(name)

        def value(p: Polynomial) -> Scalar:
            touched = any(name in values for name in p.names)
            return p.value(replace) if touched else function(p)

        if not any(name in values for name in self.parameters):
            return self
        result = self._product(value)
        return self.of(result) if type(result) is mpq else result

    def rename(self, names: Mapping[str, str]) -> "RationalFunction":
        """Replaces names by names, all at once."""
        require(names, Mapping, "A renaming")
        new = {x: checked_name(names.get(x, x)) for x in self.parameters}
        if len(set(new.values())) < len(new):
            return self.of(self.substitute({x: _parameter(y) for x, y in new.items()}))
        constant, powers = self.constant, {}
        for p, exponent in self._powers.items():
            sign, renamed = p.rename(new)
            constant, powers[renamed] = constant * sign ** (exponent % 2), exponent
        return self.from_powers(constant, powers)

    def derivative(self, name: str) -> "RationalFunction":
        """The partial derivative by the parameter of that name."""
        require(name, str, "A parameter's name")
        parts = [
            e * self._from_terms(p.gradient[name]) / function(p)
            for p, e in self._powers.items()
            if name in p.gradient
        ]
        return self._times(self.sum(parts), 1)

    def __str__(self) -> str:
        return PLAIN.product(self.constant, self._powers)

    def __repr__(self) -> str:
        if self._powers:
            return clip(str(self), 400)
        text = number(self.constant)
        return f"mpq({text.replace('/', ',')})" if "/" in text else text

    def __format__(self, spec: str) -> str:
        return format(str(self), spec)

    def to_latex(self) -> str:
        """The formula in LaTeX, without dollar signs."""
        return LATEX.product(self.constant, self._powers)

    def _repr_latex_(self) -> str | None:
        return f"${text}$" if len(text := self.to_latex()) <= 4000 else None

    def to_sympy(self) -> Any:
        """The same function as a SymPy expression, in plain symbols."""
        from fiberprod.scalars.symbolic.sympy_bridge import to_sympy

        return to_sympy(self)

    @classmethod
    def from_sympy(cls, expression: Any) -> "RationalFunction":
        """The function that a SymPy expression denotes. Symbols count by their names."""
        from fiberprod.scalars.symbolic.sympy_bridge import from_sympy

        return from_sympy(expression)

    def to_data(self) -> list[Any]:
        """Nested lists of strings and small ints, fit for JSON."""
        return [str(self.constant), [[write_terms(p), e] for p, e in ordered(self._powers)]]

    @classmethod
    def from_data(cls, data: Any) -> "RationalFunction":
        """The inverse of `to_data`."""
        with reading("a rational function", data):
            constant, factors = data
            powers = (cls._from_terms(read_terms(terms)) ** e for terms, e in factors)
            return math.prod(powers, start=cls.of(rational(constant)))


def coordinate(point: Mapping[str, Any], name: str) -> Scalar:
    """One value of a point, through the gate."""
    try:
        return scalar(point[name])
    except (InputTypeError, InputValueError) as error:
        raise type(error)(f"At {brief(name)}: {error}") from None


def function(p: Polynomial) -> RationalFunction:
    return RationalFunction.from_powers(mpq(1), {p: 1})


def _parameter(name: str) -> RationalFunction:
    return RationalFunction(mpq(1), {variable(name): 1}, True)


def parameter_names(names: str | Iterable[str | RationalFunction]) -> tuple[str, ...]:
    """Distinct names, from one string that lists them, or from names and bare parameters."""
    require(names, Iterable, "A list of parameters")
    found = [
        x.parameters[0]
        if isinstance(x, RationalFunction) and x._powers and x == _parameter(x.parameters[0])
        else checked_name(x)
        for x in (names.replace(",", " ").split() if isinstance(names, str) else names)
    ]
    if twice := [name for name, n in Counter(found).items() if n > 1]:
        raise InputValueError(f"The parameter {brief(twice[0])} occurs twice; list each once.")
    return tuple(found)


def parameters(names: str | Iterable[str]) -> tuple[RationalFunction, ...]:
    """One parameter for each name. A parameter is its name, wherever it was made.

    >>> θ, w = fp.parameters("θ w")
    >>> w * θ + w * θ**2
    w*θ*(1 + θ)
    """
    return tuple(map(_parameter, parameter_names(names)))
