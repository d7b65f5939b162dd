"""One law against one operation: runs a case, and keeps count of what has held."""

from collections.abc import Iterator, Sequence
from typing import Any, get_args

import attrs

from fiberprod.errors import FiberprodError, InputTypeError, TooLargeError, UndecidedError
from fiberprod.laws.choices import Choices
from fiberprod.laws.naming import own_names
from fiberprod.laws.scope import Coverage, Inputs, Scope, one_of
from fiberprod.laws.sides import first_difference
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Law, Operation, check_operation, import_of, name_of
from fiberprod.laws.supply import MisuseError, Skipped
from fiberprod.laws.verdict import Verdict, Witness
from fiberprod.probability import Kernel
from fiberprod.scalars.symbolic import BranchError
from fiberprod.sets import Map
from fiberprod.text import clip, require

# These say that no answer was reached, not that it was wrong.
_NO_ANSWER = (BranchError, TooLargeError, UndecidedError)


@attrs.frozen
class Open:
    """A case that neither held nor failed."""

    reason: str


Outcome = Coverage | Witness | Open
"""Of one case. A `Coverage` counts it as held or as skipped."""


@attrs.frozen
class _Partial:
    """An operation whose refusals skip the case. What it builds from maps is such a one too."""

    _operation: Any

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            result = self._operation(*arguments, **options)
        except _NO_ANSWER:
            raise
        except FiberprodError:
            raise Skipped from None
        from_maps = any(isinstance(argument, Map) for argument in arguments)
        is_curried = from_maps and callable(result) and not isinstance(result, Map | Kernel)
        return _Partial(result) if is_curried else result

    def __getattr__(self, name: str) -> Any:
        return getattr(self._operation, name)


@attrs.frozen
class Trial:
    """The arguments of a check, with the law's defaults filled in."""

    law: Law
    operation: Operation | None
    inputs: Inputs
    nothing: Coverage

    @staticmethod
    def of(
        law: Law, operation: Operation | None, by: Any, inputs: Inputs | None, scope: Scope | None
    ) -> "Trial":
        if isinstance(law, tuple | list):
            raise InputTypeError("Give one law; `laws.table` checks a whole suite.")
        require(law, Law, "What is checked, a function under `@law`,")
        inputs, scope = (
            law.inputs if inputs is None else inputs,
            law.scope if scope is None else scope,
        )
        one_of(inputs, get_args(Inputs), "inputs")
        require(scope, Scope, "`scope`")
        if operation is None:
            operation = law.about
        elif law.about is None:
            raise InputTypeError(f"The law {law.name} is about no operation; leave that out.")
        else:
            check_operation(operation)
        return Trial(law, operation, inputs, Coverage(by, scope))

    def run(self, choices: Choices, given: Sequence[Any] | None = None) -> Outcome:
        """The case that these choices make, or the one with the given inputs."""
        some, claims = Source(choices, self.nothing.bounds, self.inputs, given), 0
        try:
            for claims, claim in enumerate(self.claims(some), 1):
                if difference := first_difference(claim):
                    return _witness(some, claim=claims, difference=difference)
        except Skipped:
            pass
        except MisuseError:
            raise
        except _NO_ANSWER as error:
            return Open(described(error))
        except Exception as error:
            return _witness(some, error=described(error))
        else:
            if given is not None and len(given) > len(some._inputs):
                raise MisuseError(f"The law asks for {len(some._inputs)} inputs; give no more.")
            if claims:
                return Coverage(
                    self.nothing.by,
                    self.nothing.bounds,
                    cases=1,
                    metacategories=some._metacategories,
                    fiber=some._fiber,
                    zeros=int(some._has_zero),
                    ragged=int(some._is_ragged),
                    kinds=frozenset(some._kinds),
                )
        return attrs.evolve(self.nothing, skipped=1)

    def verdict(self, held: Coverage, last: Witness | Open | None = None) -> Verdict:
        """The verdict after the cases that held and the one, if any, that ended the check."""
        if last is None and not held.cases:
            last = Open("every case was skipped; build inputs that meet the hypotheses.")
        return Verdict(
            self.law.name,
            None if self.operation is None else name_of(self.operation),
            self.inputs,
            held,
            last if isinstance(last, Witness) else None,
            last.reason if isinstance(last, Open) else None,
            tuple(filter(None, map(import_of, (self.law, self.operation)))),
        )

    def claims(self, some: Source) -> Iterator[Any]:
        """What the law says of the inputs from a source."""
        some._statement = self.law.statement
        if self.operation is None:
            result = self.law.statement(some)
        else:
            operation = _Partial(self.operation) if self.inputs == "any" else self.operation
            result = self.law.statement(some, operation)
        return result if isinstance(result, Iterator) else iter([result])


def _witness(some: Source, **failure: Any) -> Witness:
    reserved = {"laws", "mpq", "operation", name_of(some._statement)}  # `as_test` needs these.
    names = own_names(some._frame, some._inputs, reserved)
    return Witness(names, tuple(value for _, value in some._inputs), **failure)


def described(error: Exception) -> str:
    return clip(f"{type(error).__name__}: {' '.join(str(error).split())}", 500)
