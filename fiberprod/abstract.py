"""How the algebra runs on abstract values, which stand for every set, map or vector of a kind.

An abstract value is of a subclass of what it stands for, so its methods are its own. A function or
a constructor that has to know about codes is a `primitive`: given an abstract value, it lets that
value answer. All other code runs on abstract values as it is.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


class Abstract:
    """The base of abstract values. `fiberprod.laws.theorems` has them all."""

    __slots__ = ()

    def reading(self, name: str) -> Callable[..., Any]:
        """What stands in for the primitive with this qualified name."""
        raise NotImplementedError


def primitive(target: F) -> F:
    """Marks a function, or a class for the sake of its constructor."""
    name = target.__qualname__
    if isinstance(target, type):
        target.__new__ = staticmethod(_constructor(name, target.__init__))  # type: ignore[misc, method-assign]
        return cast(F, target)

    @wraps(target)
    def dispatch(*arguments: Any, **options: Any) -> Any:
        for value in (*arguments, *options.values()) if options else arguments:
            if isinstance(value, Abstract):
                return value.reading(name)(*arguments, **options)
        return target(*arguments, **options)

    return cast(F, dispatch)


def _constructor(name: str, init: Callable[..., None]) -> Callable[..., Any]:
    @wraps(init)  # So that help shows the constructor's own signature.
    def new(cls: type, /, *arguments: Any, **options: Any) -> Any:
        for value in (*arguments, *options.values()) if options else arguments:
            if type(value) is dict:  # Of a grid's levels, the first speak for all.
                value = next(iter(value.values()), None)
            if isinstance(value, Abstract):
                return value.reading(name)(cls, *arguments, **options)
        return object.__new__(cls)

    return new
