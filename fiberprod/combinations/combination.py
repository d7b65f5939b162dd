"""Markov combinations as morphisms K^I × K^J → K^(I ×_M J).

The formula and the rule for zeros are in `fiberprod.probability.formula`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, overload

import attrs

from fiberprod.combinations.arrows import Arrow, Natural, NaturalPair, S, V
from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.probability import Dist, Keep, Margin, Vector, formula, parts
from fiberprod.sets import FinSet, Map, Pullback, check_onto, recoding
from fiberprod.text import brief, pretty, require


class Family(ABC):
    """A family of vectors that knows how to be combined. `Model` is one."""

    __slots__ = ()

    @property
    @abstractmethod
    def carrier(self) -> FinSet: ...

    @staticmethod
    @abstractmethod
    def _combined(combination: Combination, first: Any, second: Any) -> Any:
        """The combination, when an operand or its margin is of this class."""

    @staticmethod
    @abstractmethod
    def _glued(tables: Sequence[Any], margin: Any) -> Any:
        """The result of `glue`, when a table or the margin is of this class."""


@attrs.frozen(repr=False)
class Combination:
    """A Markov combination along `pullback`, called as `c(f, g)`.

    `margin` says which margin on M the result has, as in `glue`. The result is a `Dist` for
    distributions, a `Vector` for vectors and a `Model` for models.

    >>> p = fp.Surjection({"a": 1, "b": 2, "c": 2})
    >>> star, f = markov(p, p), fp.Dist({"a": "1/2", "b": "1/4", "c": "1/4"})
    >>> (star >> fp.aggregate(star.pullback.base))(f, f)
    Dist({1: '1/2', 2: '1/2'})
    """

    pullback: Pullback
    margin: Keep | Vector | Family | None = None

    def __attrs_post_init__(self) -> None:
        require(self.pullback, Pullback, "The first argument of Combination")
        check_onto(self.pullback)
        if isinstance(self.margin, Vector | Family):
            recoding(self.margin.carrier, self.pullback.p.cod, "The margin's carrier and M")
        else:
            check_keep(self.margin)

    def __call__(self, first: V, second: V, /) -> V:
        margin, square = self.margin, self.pullback
        for value in (first, second, margin):
            if not isinstance(value, Vector | str | None) and isinstance(value, Family):
                return value._combined(self, first, second)  # type: ignore[no-any-return]
        f = _operand(first, square.p.dom, "The first operand")
        g = _operand(second, square.q.dom, "The second operand")
        w = formula.block_weights(
            Margin.of("first operand", f, square.p),
            Margin.of("second operand", g, square.q),
            Margin.given(margin) if isinstance(margin, Vector) else margin,  # type: ignore[arg-type]
        )
        return parts.cast(kind_of(f, g, margin), formula.combine(square, f, g, w))  # type: ignore[return-value]

    def with_first(self, first: V) -> Arrow[[V], V]:
        """The arrow g ↦ c(first, g).

        >>> p = fp.Surjection({"a": 1})
        >>> left_markov(p, p).with_first(fp.Vector({"a": 2}))(fp.Vector({"a": 5})).total
        mpq(5,1)
        """
        _operand(first, self.pullback.p.dom, "The first operand")
        return Arrow((_Section(self, first, None),), self.pullback.q.dom, self.pullback)

    def with_second(self, second: V) -> Arrow[[V], V]:
        """The arrow f ↦ c(f, second).

        >>> p = fp.Surjection({"a": 1})
        >>> left_markov(p, p).with_second(fp.Vector({"a": 2}))(fp.Vector({"a": 5})).total
        mpq(2,1)
        """
        _operand(second, self.pullback.q.dom, "The second operand")
        return Arrow((_Section(self, None, second),), self.pullback.p.dom, self.pullback)

    @overload
    def __rshift__(self, other: Natural) -> NaturalPair: ...
    @overload
    def __rshift__(self, other: Callable[[V], S]) -> Arrow[[V, V], S]: ...
    def __rshift__(self, other: Callable[..., Any]) -> Any:
        return NaturalPair((self,), None, self.pullback) >> other

    def __repr__(self) -> str:
        maps = f"{self.pullback.p!r}, {self.pullback.q!r}"
        if isinstance(self.margin, Vector | Family):
            return f"structured_markov({maps}, {self.margin!r})"
        name = {None: "markov", "first": "right_markov", "second": "left_markov"}[self.margin]
        return f"{name}({maps})"

    _repr_pretty_ = pretty


@attrs.frozen(repr=False)
class _Section:
    """A combination with one operand fixed; the other is None."""

    combination: Combination
    first: Any
    second: Any

    def __call__(self, value: Any) -> Any:
        operands = (value, self.second) if self.first is None else (self.first, value)
        return self.combination(*operands)

    def __repr__(self) -> str:
        return "with_second(...)" if self.first is None else "with_first(...)"


def markov(p: Map, q: Map) -> Combination:
    """f_i g_j / m_k, for operands with the same aggregate m (Definitions 7.1 and 7.2).

    >>> p, q = fp.Surjection({"a": 1, "b": 2, "c": 2}), fp.Surjection({"x": 1, "y": 2})
    >>> f, g = fp.Dist({"a": "3/4", "b": "1/8", "c": "1/8"}), fp.Dist({"x": "3/4", "y": "1/4"})
    >>> markov(p, q)(f, g)["b", "y"]
    mpq(1,8)
    """
    return Combination(Pullback(p, q))


def left_markov(p: Map, q: Map) -> Combination:
    """f_i g_j / f_M,k, which keeps the margin of the *second* operand (Definition 6).

    >>> same = fp.Map.identity(fp.FinSet([0, 1]))
    >>> left_markov(same, same)(fp.Dist.uniform(same.dom), fp.Dist({0: "1/3", 1: "2/3"}))[0, 0]
    mpq(1,3)
    """
    return Combination(Pullback(p, q), "second")


def right_markov(p: Map, q: Map) -> Combination:
    """f_i g_j / g_M,k, which keeps the margin of the *first* operand (Definition 6).

    >>> same = fp.Map.identity(fp.FinSet([0, 1]))
    >>> right_markov(same, same)(fp.Dist.uniform(same.dom), fp.Dist({0: "1/3", 1: "2/3"}))[0, 0]
    mpq(1,2)
    """
    return Combination(Pullback(p, q), "first")


def structured_markov(p: Map, q: Map, h: Vector | Family) -> Combination:
    """f_i g_j h_k / (f_M,k g_M,k), which has the margin h (section 2.4).

    >>> same = fp.Map.identity(fp.FinSet([0, 1]))
    >>> even = fp.Dist.uniform(same.dom)
    >>> structured_markov(same, same, fp.Dist({0: "1/5", 1: "4/5"}))(even, even)[0, 0]
    mpq(1,5)
    """
    if not isinstance(h, Family):
        require(h, Vector, "The margin h")
    return Combination(Pullback(p, q), h)


def _operand(value: Any, dom: FinSet, role: str) -> Any:
    """Refuses what cannot be an operand on `dom`."""
    if not isinstance(value, Vector) and not isinstance(value, Family):
        raise InputTypeError(f"{role} must be a Vector, a Dist or a Model, not {brief(value)}.")
    if value.carrier is not dom:
        recoding(value.carrier, dom, f"{role}'s carrier and the domain of its map")
    return value


def kind_of(*values: object) -> type[Vector]:
    """`Dist`, unless a plain vector is among the values."""
    return Dist if all(isinstance(x, Dist) for x in values if isinstance(x, Vector)) else Vector


def check_keep(margin: object) -> None:
    if margin is not None and not (isinstance(margin, str) and margin in ("first", "second")):
        raise InputValueError(
            f'The margin must be None, "first", "second" or a Dist, not {brief(margin)}.'
        )
