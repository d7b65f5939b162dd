"""What maps, kernels, copulas and arrows have in common: they are the morphisms of categories.

Morphisms compose where one ends and the next begins. Composition is associative, and each object
has an identity. The suite `laws.suites["category"]` checks this of any class.
"""

from typing import Any, Protocol, Self, runtime_checkable


@runtime_checkable
class Morphism(Protocol):
    """A value that goes from `dom` to `cod`, where `f >> g` is first f, then g.

    A class follows the protocol by having its four members; it need not inherit from it.

    >>> p = fp.Map({"a": 1})
    >>> isinstance(p, Morphism), type(p).identity(p.dom) >> p == p
    (True, True)
    """

    @property
    def dom(self) -> Any:
        """The object at which it begins."""

    @property
    def cod(self) -> Any:
        """The object at which it ends."""

    @staticmethod
    def identity(on: Any, /) -> "Morphism":
        """The morphism from an object to itself that changes nothing."""

    def __rshift__(self, other: Self, /) -> "Morphism": ...
