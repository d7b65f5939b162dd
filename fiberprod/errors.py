"""Every error is a `FiberprodError`, and also the built-in that a caller would expect."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any


class FiberprodError(Exception):
    """The base of all errors that the library raises.

    >>> issubclass(ZeroMassError, FiberprodError)
    True
    """


class InputTypeError(FiberprodError, TypeError):
    """An argument is of the wrong kind.

    >>> fp.Vector({"a": 0.5})
    Traceback (most recent call last):
    fiberprod.errors.InputTypeError: At 'a': the float 0.5 is not exact; write "0.5" instead.
    """


class InputValueError(FiberprodError, ValueError):
    """An argument is of the right kind, but breaks a condition.

    >>> fp.FinSet("aa")
    Traceback (most recent call last):
    fiberprod.errors.InputValueError: The label 'a' occurs twice; list each label once.
    """


class CarrierError(InputValueError):
    """Two sets that have to be equal are not.

    >>> fp.Dist.uniform(fp.FinSet("ab")).aggregate(fp.Map({"a": 0}))
    Traceback (most recent call last):
    fiberprod.errors.CarrierError: The carrier and the map's domain differ: ...
    """


class UnknownLabelError(FiberprodError, KeyError):
    """A label, level, variable or parameter is not among those at hand.

    >>> fp.Dist({"a": 1})["b"]
    Traceback (most recent call last):
    fiberprod.errors.UnknownLabelError: 'b' is not in FinSet(['a']); use one of its labels.
    """

    __str__ = Exception.__str__  # KeyError would put the message in quotes.


class InconsistentError(InputValueError):
    """Two margins that have to agree do not.

    `differences` maps each offending metacategory to its masses, first then second.

    >>> same = fp.Surjection.identity(fp.FinSet("ab"))
    >>> try:
    ...     fp.markov(same, same)(fp.Dist({"a": 1, "b": 0}), fp.Dist.uniform(same.dom))
    ... except InconsistentError as error:
    ...     error.differences["a"]
    (mpq(1,1), mpq(1,2))
    """

    def __init__(
        self, message: str, differences: Mapping[Hashable, tuple[Any, Any]] | None = None
    ) -> None:
        super().__init__(message)
        self.differences = dict(differences or {})


class NoExtensionError(InconsistentError):
    """No joint table has the given margins. `certificate` is the proof, one vector for each table.

    >>> a, b = fp.Vector([1, 2], on=fp.Grid({"a": "xy"})), fp.Vector([4], on=fp.Grid({"b": "z"}))
    >>> try:
    ...     fp.extend(a, b)
    ... except NoExtensionError as error:
    ...     print(error.certificate)
    T1(a='x') + T1(a='y') >= T2(b='z')
    """

    def __init__(
        self,
        message: str,
        certificate: Sequence[Any] = (),
        differences: Mapping[Hashable, tuple[Any, Any]] | None = None,
    ) -> None:
        super().__init__(message, differences)
        self.certificate = certificate


class ZeroMassError(FiberprodError, ZeroDivisionError):
    """The answer would condition on something that has no mass.

    >>> fp.Dist({"a": 1, "b": 0}).given({"b"})
    Traceback (most recent call last):
    fiberprod.errors.ZeroMassError: The event {'b'} has probability 0, ...
    """


class TooLargeError(FiberprodError, OverflowError):
    """The work would pass a stated limit.

    >>> list(fp.Grid({"x": range(10**5), "y": range(10**5)}))
    Traceback (most recent call last):
    fiberprod.errors.TooLargeError: This would list 10,000,000,000 cells, ...
    """


class UndecidedError(FiberprodError, RuntimeError):
    """A question was neither proved nor refuted in the time allowed.

    >>> issubclass(UndecidedError, RuntimeError)
    True
    """


class MissingPackageError(InputValueError, ModuleNotFoundError):
    """An optional package is needed, and is not installed."""
