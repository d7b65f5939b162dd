"""Events and observables, as factors: an indicator, or the values of a function.

Evidence on variables, or on the values of maps, is one small factor each, and leaves a product
factored. An opaque function has to be called on every nonzero cell.
"""

from collections.abc import Callable, Mapping, Sequence, Set
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from fiberprod import engine
from fiberprod.engine import Cells, Factor, Part, Product, Rule, Table
from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.probability.reading import entries
from fiberprod.scalars.arrays import Scalars, flags, ones
from fiberprod.scalars.field import Scalar
from fiberprod.sets import FinSet, Grid, Label, Map, check_names, clean, codes
from fiberprod.text import brief

Event: TypeAlias = Set[Label] | list[Label] | FinSet | Mapping[Any, Any] | Callable[[Label], object]
Observable: TypeAlias = Callable[[Label], Any]

_FEW_LEVELS = 16
_SEVERAL = list, range, FinSet, Set


def restricted(v: Product, carrier: FinSet, event: Event) -> Product:
    """The vector on the event, and zero elsewhere."""
    if isinstance(event, Mapping):
        return v.times([_evidence(carrier, key, wanted) for key, wanted in event.items()])
    if isinstance(event, frozenset) and event in carrier:
        raise InputValueError(
            f"The event {brief(event)} is itself a label, so it could mean that label or its "
            "members; write `[event]` for the label, or `list(event)` for its members."
        )
    if isinstance(event, Set | list | FinSet):
        if isinstance(event, FinSet):
            check_names(event, carrier, "The variables of the event and of the carrier")
        rows, _ = codes.encode_all(carrier, list(event)).distinct()
        return Product.of(v.cells, Table(rows, v.entries(rows)), v.semiring)
    if callable(event):
        return _times_each(v, carrier, lambda labels: _truths([event(x) for x in labels]))
    is_label = isinstance(event, str | tuple | int)
    example = f", such as {{{brief(event)}}}" if is_label else ""
    raise InputTypeError(
        f"{brief(event)} is not an event; give a set of labels{example}, "
        "a predicate, or a dict {variable: level}."
    )


def mass(v: Product, carrier: FinSet, event: Event) -> Scalar:
    """The sum over an event."""
    if v.table is None and isinstance(event, Mapping) and len(event) == 1:
        ((key, wanted),) = event.items()
        table, parts = _evidence(carrier, key, wanted)
        if table.cells <= _FEW_LEVELS:  # A marginal is remembered, and serves the next question.
            margin = engine.push(v, Rule(parts), cells := Cells(table.rows.sizes))
            return engine.total(margin * Product.of(cells, table))
    return engine.total(restricted(v, carrier, event))


def weighted(v: Product, carrier: FinSet, observables: Sequence[Observable]) -> Product:
    """The vector times some functions of its labels."""
    for func in observables:
        if isinstance(func, Map):
            rule = codes.rule_from(func, carrier)
            rows = (
                rule.images(v.table.rows).distinct()[0] if v.table else codes.image(carrier, rule)
            )
            labels = list(codes.decode_all(func.cod, rows))
            v = v.times([Factor(Table(rows, _numbers(labels, labels)), rule.parts)])
        elif callable(func):
            v = _times_each(v, carrier, partial(_values, func))
        else:
            raise InputTypeError(f"Expected a function of one label, not {brief(func)}.")
    return v


def _times_each(v: Product, carrier: FinSet, values: Callable[[list[Label]], Scalars]) -> Product:
    table = engine.occupied(v)
    weights = table.weights * values(list(codes.decode_all(carrier, table.rows)))
    return Product.of(v.cells, Table(table.rows, weights), v.semiring)


def _values(func: Observable, labels: list[Label]) -> Scalars:
    return _numbers([func(label) for label in labels], labels)  # `map` would hide a StopIteration.


def _truths(answers: list[object]) -> Scalars:
    for kind in set(map(type, answers)):
        if not issubclass(kind, int | np.bool_ | np.integer):
            name = "None" if kind is type(None) else f"a {kind.__name__}"
            raise InputTypeError(f"The event's predicate returned {name}; return a bool.")
    return flags(np.fromiter(map(bool, answers), bool))


def _evidence(carrier: FinSet, key: object, wanted: Label) -> Factor:
    if isinstance(key, str) and isinstance(carrier, Grid):
        cod = carrier.levels(key)
        found = [codes.level(carrier, key, x) for x in _allowed(wanted, cod)]
        parts: Sequence[Part] = (codes.axis(carrier, key),)
        if len(found) == 1:
            return Factor(engine.point(found[0], cod.size), parts)
        rows = engine.column(np.array(found, np.intp), cod.size)
    elif isinstance(key, Map):
        parts = codes.rule_from(key, carrier).parts
        rows = codes.encode_all(key.cod, _allowed(wanted, key.cod))
    else:
        raise InputTypeError(
            f"The event has the key {brief(key)}; a key is a variable of a Grid, or a Map out of "
            "the carrier such as `pullback.fst`."
        )
    if len(rows) == 1:
        return Factor(Table(rows, ones(1)), parts)
    rows, _ = rows.distinct()
    return Factor(Table.grouped(rows, ones(len(rows))), parts)


def _allowed(wanted: Label, levels: FinSet) -> Sequence[Label]:
    """One level, or a collection of them."""
    if isinstance(wanted, np.ndarray) and wanted.ndim == 1:
        wanted = list(wanted)
    return clean(wanted) if isinstance(wanted, _SEVERAL) and wanted not in levels else [wanted]


def _numbers(values: list[Any], labels: list[Label]) -> Scalars:
    """The values of an observable, which may be an indicator."""
    if {bool, np.bool_} & set(map(type, values)):
        values = [int(x) if isinstance(x, bool | np.bool_) else x for x in values]
    return entries(values, labels)
