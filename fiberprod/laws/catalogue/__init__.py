"""The laws of the library. Each module here is a suite, of the laws that it defines, in order.

To add a suite, add a module of functions under `@law`, in the manner of `markov`. Nothing needs to
be registered: `suites`, the tests and `python -m fiberprod.laws` find it, and expect each law to
pass sampling, enumeration and, if it is `provable`, proof. One that is stated without loops may
also be a theorem. Inputs come from the methods of `Source`.
Give a law whose cases are slow a smaller scope, as in `@law(scope=Scope(cases=40))`, so that a
checker takes a few tenths of a second.
"""

import pkgutil
from collections.abc import Iterator, Mapping
from importlib import import_module

import attrs

from fiberprod.errors import UnknownLabelError
from fiberprod.laws.statement import Law
from fiberprod.text import brief


@attrs.frozen(repr=False)
class _Suites(Mapping[str, tuple[Law, ...]]):
    """Imports a suite when it is asked for, since some need heavy libraries."""

    def __getitem__(self, name: str) -> tuple[Law, ...]:
        if not isinstance(name, str) or name not in list(self):
            raise UnknownLabelError(f"There is no suite {brief(name)}; use one of {list(self)}.")
        module = import_module(f"{__name__}.{name}")
        laws = (value for value in vars(module).values() if isinstance(value, Law))
        own = (law for law in laws if law.statement.__module__ == module.__name__)
        return tuple(law for law in own if law not in non_laws(name))

    def __iter__(self) -> Iterator[str]:
        return (module.name for module in pkgutil.iter_modules(__path__))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<suites {', '.join(self)}>"


def non_laws(suite: str) -> tuple[Law, ...]:
    """What a suite's module lists as `NON_LAWS`: statements that are known to be false."""
    return getattr(import_module(f"{__name__}.{suite}"), "NON_LAWS", ())


suites: Mapping[str, tuple[Law, ...]] = _Suites()
