"""A law is a function from a source of inputs, and perhaps an operation, to two sides."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, get_args, overload

import attrs

from fiberprod.errors import InputTypeError
from fiberprod.laws.scope import DEFAULT, Inputs, Method, Scope, one_of
from fiberprod.text import brief, clip, pretty, require

Operation = Callable[..., Any]
Statement = Callable[..., Any]

METHODS: tuple[Method, ...] = get_args(Method)


@attrs.frozen(repr=False)
class Law:
    """A claim that any checker can run. Write one with `@law`.

    `about` is the operation that it is checked on by default, and so the shape of any other.

    >>> from fiberprod import laws
    >>> laws.margins.claim, laws.margins.about is fp.markov
    ('The aggregates of f ⋆ g are f and g.', True)
    """

    statement: Statement
    about: Operation | None = None
    inputs: Inputs = "consistent"
    scope: Scope = DEFAULT
    provable: bool = True

    def __attrs_post_init__(self) -> None:
        one_of(self.inputs, get_args(Inputs), "inputs")
        require(self.scope, Scope, "`scope`")
        require(self.provable, bool, "`provable`")
        if self.about is not None:
            check_operation(self.about)
        try:
            inspect.signature(self.statement).bind(*[None] * (1 if self.about is None else 2))
        except (TypeError, ValueError):
            raise InputTypeError(
                f"{brief(self.statement)} is not the statement of a law; write a function of "
                "(some) under `@law`, or of (some, operation) under `@law(about=operation)`."
            ) from None

    @property
    def name(self) -> str:
        """The name of the statement."""
        return name_of(self.statement)

    @property
    def claim(self) -> str:
        """The first paragraph of the statement's docstring."""
        return " ".join((inspect.getdoc(self.statement) or "").partition("\n\n")[0].split())

    def __getattr__(self, attribute: str) -> str:
        if attribute == "__name__":  # pytest names a parameter by it.
            return self.name
        raise AttributeError(f"A Law has no attribute {attribute!r}.")

    def __reduce__(self) -> tuple[object, ...]:
        # The decorator has put the law where pickle would look for the statement.
        path, options = home_of(self.statement), attrs.astuple(self, recurse=False)[1:]
        with suppress(ImportError, AttributeError, ValueError):
            if pkgutil.resolve_name(path).statement is self.statement:
                return _restated, (path, *options)
        return Law, (self.statement, *options)

    def __repr__(self) -> str:
        return f"<Law {self.name}: {clip(self.claim, 200)}>" if self.claim else f"<Law {self.name}>"

    _repr_pretty_ = pretty


@overload
def law(statement: Statement, /) -> Law: ...
@overload
def law(
    *,
    about: Operation | None = None,
    inputs: Inputs = "consistent",
    scope: Scope = ...,
    provable: bool = True,
) -> Callable[[Statement], Law]: ...
def law(
    statement: Statement | None = None,
    /,
    *,
    about: Operation | None = None,
    inputs: Inputs = "consistent",
    scope: Scope = DEFAULT,
    provable: bool = True,
) -> Law | Callable[[Statement], Law]:
    """Turns a function that returns two sides, or yields several pairs of them, into a `Law`.

    It takes a `Source`, and after it the operation if the law is `about` one. `inputs` and `scope`
    are its defaults in `check`. A law that hashes masses, or needs them to be rational, is not
    `provable`, and the catalogue does not try to prove it.

    >>> from fiberprod import laws
    >>> @law(about=fp.markov)
    ... def keeps_mass(some, star):
    ...     p, q = some.cospan()
    ...     f, g = some.operands(p, q)
    ...     return star(p, q)(f, g).total, 1
    >>> laws.check(keeps_mass, fp.left_markov, inputs="any").passed
    True
    """
    stated = partial(Law, about=about, inputs=inputs, scope=scope, provable=provable)
    return stated if statement is None else stated(statement)


def _restated(path: str, *options: Any) -> Law:
    return Law(pkgutil.resolve_name(path).statement, *options)


def check_operation(operation: object) -> None:
    if not callable(operation):
        raise InputTypeError(f"An operation is a function like `markov`, not {brief(operation)}.")


def name_of(function: object) -> str:
    return clip(str(getattr(function, "__name__", type(function).__name__)), 100)


def home_of(function: object) -> str:
    """Where a function was defined, as `module:qualified.name`."""
    return f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', '')}"


def import_of(value: object) -> tuple[str, str] | None:
    """The module from which a law or an operation can be imported, and its name there."""
    name, own = name_of(value), value.statement if isinstance(value, Law) else value
    for module in "fiberprod", "fiberprod.laws", getattr(own, "__module__", ""):
        if module != "__main__" and getattr(sys.modules.get(module), name, ...) is value:
            return module, name
    return None
