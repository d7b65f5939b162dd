"""Many verdicts at a glance: laws against operations, or against checkers."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

import attrs

from fiberprod.errors import InputValueError, UnknownLabelError
from fiberprod.laws.checkers import check
from fiberprod.laws.scope import Inputs, Method, Scope
from fiberprod.laws.statement import Law, Operation, name_of
from fiberprod.laws.verdict import Verdict
from fiberprod.probability.display import as_text
from fiberprod.text import as_html, brief, count, listing, pretty, require

_LEGEND = "✓ held in that many cases, ✗ refuted, ? left open"


class Job(NamedTuple):
    """One cell of a table, not yet checked."""

    column: str
    law: Law
    operation: Operation | None
    by: Method
    inputs: Inputs | None = None
    scope: Scope | None = None

    def run(self) -> Verdict:
        return check(self.law, self.operation, by=self.by, inputs=self.inputs, scope=self.scope)


@attrs.frozen(repr=False)
class Table:
    """Verdicts, read as `table[law, column]`. It is true only if all of them passed.

    >>> from fiberprod import laws
    >>> found = laws.table([laws.margins], [fp.left_markov], inputs="any")
    >>> found[laws.margins, "left_markov"].refuted, bool(found)
    (True, False)
    """

    _cells: tuple[tuple[Law, str, Verdict], ...]

    def __getitem__(self, key: tuple[Law, str]) -> Verdict:
        for law, column, verdict in self._cells:
            if isinstance(key, tuple) and (law, column) == key:
                return verdict
        raise UnknownLabelError(
            f"The table has no cell {brief(key)}; give a law and one of the columns "
            f"{listing(map(brief, self._columns))}."
        )

    def __iter__(self) -> Iterator[Verdict]:
        return (verdict for _, _, verdict in self._cells)

    def __bool__(self) -> bool:
        return bool(self._cells) and all(self)

    def __str__(self) -> str:
        return as_text(self._rows, _LEGEND)

    def _repr_html_(self) -> str:
        return as_html(self._rows, _LEGEND)

    def __repr__(self) -> str:
        passed = sum(map(bool, self))
        return f"<Table of {count(len(self._cells))} verdicts, {count(passed)} passed; print it>"

    _repr_pretty_ = pretty

    @property
    def _columns(self) -> list[str]:
        return list(dict.fromkeys(column for _, column, _ in self._cells))

    @property
    def _rows(self) -> list[list[str]]:
        columns, marks = self._columns, dict[Law, dict[str, str]]()
        for law, column, verdict in self._cells:
            marks.setdefault(law, dict.fromkeys(columns, ""))[column] = _mark(verdict)
        return [["law", *columns], *([law.name, *row.values()] for law, row in marks.items())]


def table(
    laws: Iterable[Law],
    operations: Iterable[Operation] | Mapping[str, Operation] | None = None,
    *,
    by: Method | Iterable[Method] = "sampling",
    inputs: Inputs | None = None,
    scope: Scope | None = None,
) -> Table:
    """Checks each law on each operation, or else on its own, by one checker or several.

    A mapping gives the operations other names than their own.

    >>> from fiberprod import laws
    >>> print(table([laws.unit], by=["enumeration", "proof"]))
    law   enumeration  proof
    unit  ✓ 405        ✓ 373
    ✓ held in that many cases, ✗ refuted, ? left open
    """
    todo = jobs(laws, operations, by, inputs, scope)
    return completed(todo, map(Job.run, todo))


def jobs(
    laws: Iterable[Law],
    operations: Iterable[Operation] | Mapping[str, Operation] | None,
    by: Method | Iterable[Method],
    inputs: Inputs | None = None,
    scope: Scope | None = None,
) -> list[Job]:
    """The cells of `table`, row by row."""
    require(laws, Iterable, "The list of laws")
    require(by, Iterable, "`by`")
    methods: list[Any] = [by] if isinstance(by, str) else list(by)
    named = {"": None} if operations is None else _named(operations)
    return [
        Job(_heading(name, method, len(methods)), law, operation, method, inputs, scope)
        for law, (name, operation), method in product(laws, named.items(), methods)
    ]


def completed(todo: list[Job], verdicts: Iterable[Verdict]) -> Table:
    """The table of some jobs, from their verdicts."""
    cells = zip(todo, verdicts, strict=True)
    return Table(tuple((job.law, job.column, verdict) for job, verdict in cells))


def _named(operations: Iterable[Operation] | Mapping[str, Operation]) -> dict[str, Any]:
    if isinstance(operations, Mapping):
        return {str(name): operation for name, operation in operations.items()}
    require(operations, Iterable, "The list of operations")
    named = {}
    for operation in operations:
        if (name := name_of(operation)) in named:
            raise InputValueError(f"Two operations are named {name}; give {{name: operation}}.")
        named[name] = operation
    return named


def _heading(name: str, method: str, methods: int) -> str:
    return f"{name} by {method}" if name and methods > 1 else name or method


def _mark(verdict: Verdict) -> str:
    if verdict.derivation is not None:
        return "✓ all"
    return f"✓ {count(verdict.scope.cases)}" if verdict else "✗" if verdict.refuted else "?"
