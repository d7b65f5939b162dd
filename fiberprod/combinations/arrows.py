"""Typed functions that compose from left to right.

An `Arrow[[A], B]` takes an A and gives a B. A `Natural` arrow gives whatever kind it takes: a
distribution for a distribution, a vector for a vector, a model for a model.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Generic, ParamSpec, Protocol, Self, TypeVar, overload, runtime_checkable

import attrs
from toolz import identity, pipe

from fiberprod.errors import InputTypeError
from fiberprod.probability import Dist, Kernel, Parametric
from fiberprod.sets import FinSet, Map, recoding
from fiberprod.text import brief, listing, pretty, require


@runtime_checkable
class Aggregable(Protocol):
    """What the functor acts on: a vector, a distribution or a model."""

    def aggregate(self, p: Map) -> Self: ...


P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R", covariant=True)
S = TypeVar("S")
V = TypeVar("V", bound=Aggregable)


@attrs.frozen(repr=False)
class Composite:
    """Functions to apply in turn, with the carriers at both ends where they are known."""

    steps: tuple[Callable[..., Any], ...]
    dom: FinSet | None = None
    cod: FinSet | None = None

    def __attrs_post_init__(self) -> None:
        if not (isinstance(self.steps, tuple) and all(map(callable, self.steps))):
            raise InputTypeError("An arrow takes a tuple of functions; or compose with `>>`.")

    def _apply(self, *args: Any, **kwargs: Any) -> Any:
        first, *rest = self.steps or (identity,)
        return pipe(first(*args, **kwargs), *rest)

    def _then(self, other: Callable[..., Any], natural: type[Composite]) -> Any:
        """The composite, which is of the class `natural` if `other` is natural."""
        if isinstance(other, Map) or not callable(other):
            raise InputTypeError(
                f"Only a function can follow an arrow, not {brief(other)}; "
                "to sum along a map p, write `aggregate(p)`."
            )
        if isinstance(other, Kernel):
            other = Arrow((_Bind(other),), None, other.cod)
        after = other if isinstance(other, Composite) else Composite((other,))
        if self.cod is not None and after.dom is not None:
            recoding(self.cod, after.dom, "The carriers that one arrow gives and the next takes")
        kind = natural if isinstance(other, Natural) else Arrow
        return kind(self.steps + after.steps, self.dom, after.cod)

    def __repr__(self) -> str:
        names = (getattr(step, "__name__", None) or brief(step) for step in self.steps)
        return f"<{type(self).__name__} of {listing(names) or 'no steps'}>"

    _repr_pretty_ = pretty


@attrs.frozen(repr=False)
class Arrow(Composite, Generic[P, R]):
    """A typed callable. `a >> b` is first a, then b, where b is a function or a kernel.

    >>> size = fp.aggregate(fp.Map({"a": 0, "b": 0})) >> (lambda v: v.carrier.size) >> str
    >>> size(fp.Vector({"a": 1, "b": 2}))
    '1'
    """

    @staticmethod
    def identity(on: FinSet | None) -> Natural:
        """The arrow of no steps, on a carrier. None stands for one that is not known."""
        if on is not None:
            require(on, FinSet, "The carrier")
        return Natural((), on, on)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._apply(*args, **kwargs)  # type: ignore[no-any-return]

    def __rshift__(self, other: Callable[[R], S]) -> Arrow[P, S]:
        return self._then(other, Arrow)  # type: ignore[no-any-return]

    def __rrshift__(self: Arrow[[S], R], other: Callable[Q, S]) -> Arrow[Q, R]:
        if isinstance(other, Map):
            raise InputTypeError("An arrow cannot follow a map p; write `aggregate(p) >> arrow`.")
        return Arrow((other,))._then(self, Arrow)  # type: ignore[no-any-return]


@attrs.frozen(repr=False)
class Natural(Arrow[[Any], Any]):
    """An arrow that keeps the kind of its argument, such as `aggregate(p)`."""

    def __call__(self, value: V, /) -> V:
        return self._apply(value)  # type: ignore[no-any-return]

    @overload
    def __rshift__(self, other: Natural) -> Natural: ...
    @overload
    def __rshift__(self, other: Callable[[V], S]) -> Arrow[[V], S]: ...
    def __rshift__(self, other: Callable[..., Any]) -> Any:
        return self._then(other, Natural)


@attrs.frozen(repr=False)
class NaturalPair(Arrow[[Any, Any], Any]):
    """An arrow of two arguments that keeps their kind, such as `markov(p, q) >> aggregate(r)`."""

    def __call__(self, first: V, second: V, /) -> V:
        return self._apply(first, second)  # type: ignore[no-any-return]

    @overload
    def __rshift__(self, other: Natural) -> NaturalPair: ...
    @overload
    def __rshift__(self, other: Callable[[V], S]) -> Arrow[[V, V], S]: ...
    def __rshift__(self, other: Callable[..., Any]) -> Any:
        return self._then(other, NaturalPair)


@attrs.frozen(repr=False)
class _Bind:
    kernel: Kernel

    def __call__(self, dist: Any) -> Any:
        if not isinstance(dist, Parametric):
            require(dist, Dist, "What a kernel is applied to")
        return dist >> self.kernel

    def __repr__(self) -> str:
        return f"bind({brief(self.kernel)})"


@attrs.frozen(repr=False)
class _Aggregate:
    p: Map

    def __call__(self, value: V) -> V:
        if not isinstance(value, Aggregable):
            raise InputTypeError(f"Expected a Vector, a Dist or a Model, not {brief(value)}.")
        return value.aggregate(self.p)

    def __repr__(self) -> str:
        return f"aggregate({brief(self.p)})"


def aggregate(p: Map) -> Natural:
    """The functor's action on a map: the arrow that sums over the fibers of p.

    >>> aggregate(fp.Map({"a": 0, "b": 0}))(fp.Vector({"a": 1, "b": 2}))
    Vector({0: 3})
    """
    require(p, Map, "The argument of `aggregate`")
    return Natural((_Aggregate(p),), p.dom, p.cod)
