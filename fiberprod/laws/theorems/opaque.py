"""What all abstract values share: Python can learn nothing from them but through the algebra."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self, TypeVar

from fiberprod.abstract import Abstract
from fiberprod.laws.theorems.argument import leave, refusing

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

READINGS: dict[str, Callable[..., Any]] = {}

_BINARY = "add", "sub", "mul", "truediv", "floordiv", "mod", "divmod", "pow", "and", "or", "xor"
_UNARY = "neg", "pos", "invert", "round", "floor", "ceil", "trunc", "bool", "getitem"
_NO_LOOP = "use the algebra, `from_function`, or `some.element` for every label"
_NO_BRANCH = "state it without branches, or use `at_most`"


def reads(name: str) -> Callable[[F], F]:
    """Registers what a primitive does on abstract values."""

    def register(function: F) -> F:
        READINGS[name] = function
        return function

    return register


def unsupported(what: str) -> Callable[..., Any]:
    return refusing(f"uses {what}, which no theorem covers", 'use the algebra, or by="proof"')


class Opaque(Abstract):
    """A method that it inherits and does not replace soon asks for codes, and so gives up."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """Python calls this on what a primitive constructor has already made."""

    @classmethod
    def make(cls, **fields: Any) -> Self:
        made = object.__new__(cls)
        for name, value in fields.items():
            object.__setattr__(made, name, value)
        return made

    def reading(self, name: str) -> Callable[..., Any]:
        return READINGS.get(name) or unsupported(f"`{name}`")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return unsupported("an operation on codes" if name[0] == "_" else f"`{name}`")()

    def __ne__(self, other: object) -> bool:
        return not self == other

    __iter__ = __reversed__ = refusing("loops over labels", _NO_LOOP)
    __len__ = refusing("counts labels", "take the total of a vector of ones")
    __hash__ = refusing("puts an abstract value into a set or a dict", _NO_LOOP)
    __contains__ = refusing("tests a label", "multiply by an indicator, or use `where`")
    __lt__ = __le__ = __gt__ = __ge__ = __abs__ = refusing("orders values", _NO_BRANCH)
    __repr__ = __str__ = __format__ = unsupported("an abstract value as text, or as a plain one")
    __int__ = __float__ = __index__ = __reduce_ex__ = unsupported(
        "an abstract value as a plain one"
    )


def sealed(kind: type[T]) -> type[T]:
    """Makes each operator that a class lacks give up, since a law could catch a `TypeError`."""
    for name in *_BINARY, *(f"r{name}" for name in _BINARY), *_UNARY:
        if not hasattr(kind, f"__{name}__"):
            setattr(kind, f"__{name}__", unsupported(f"`{name}` on an abstract value"))
    return kind


def _plain(kind: type) -> str:
    return kind.__name__.removeprefix("Abstract")


def abstract(value: Any, kind: type[Any]) -> Any:
    """An argument that has to be abstract too."""
    if not isinstance(value, kind):
        leave(
            f"it gives a {_plain(type(value))} where only an abstract {_plain(kind)} will do; "
            "build that from what `some` gives, with sets and maps."
        )
    return value
