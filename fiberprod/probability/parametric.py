"""What this package has to know of models, which are built above it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import singledispatch
from typing import Any

from fiberprod.errors import InputTypeError
from fiberprod.sets import FinSet


class Parametric(ABC):
    """A distribution that depends on parameters. It can be a row of a kernel, or its prior."""

    __slots__ = ()

    @property
    @abstractmethod
    def carrier(self) -> FinSet: ...


@singledispatch
def parametric_kernel(model: Parametric, dom: FinSet, rows: Sequence[Any], cod: FinSet) -> Any:
    """The kernel with these rows, as the package of the given model builds it."""
    raise InputTypeError(f"A {type(model).__name__} cannot be a row of a kernel; use a Model.")
