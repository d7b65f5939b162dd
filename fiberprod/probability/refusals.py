"""The engine refuses a plan by the numbers of its variables, and users know those by name."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from fiberprod.engine import TooWideError
from fiberprod.errors import TooLargeError
from fiberprod.sets import Grid
from fiberprod.text import brief, listing

F = TypeVar("F", bound=Callable[..., Any])


def naming_variables(method: F) -> F:
    """Marks a method of a vector that may plan, so that a refusal says which variables to blame."""

    @wraps(method)
    def named(self: Any, /, *arguments: Any, **options: Any) -> Any:
        try:
            return method(self, *arguments, **options)
        except TooWideError as error:
            names = self.carrier.variables if isinstance(self.carrier, Grid) else ()
            if not (blamed := [brief(names[x]) for x in error.variables if x < len(names)]):
                raise
            raise TooLargeError(f"{error} Those variables are {listing(blamed, 12)}.") from None

    return cast(F, named)
