"""Events and observables: a vector times an indicator, or times functions, as a tree.

Evidence on variables, or on the values of maps, changes one node each and leaves a tree factored.
An opaque function has to be called on every nonzero cell.
"""

from collections.abc import Callable, Collection, Mapping, Sequence, Set
from typing import Any, TypeAlias

import numpy as np

from fiberprod.engine.contraction import occupied
from fiberprod.engine.rows import Rows
from fiberprod.engine.rule import Rule
from fiberprod.engine.subtrees import locate
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputTypeError
from fiberprod.probability.reading import entries
from fiberprod.scalars.arrays import Scalars, integers
from fiberprod.sets.finset import FinSet, check_names
from fiberprod.sets.grid import Grid
from fiberprod.sets.labels import Label, clean
from fiberprod.sets.maps import Map
from fiberprod.text import brief

Event: TypeAlias = Set[Label] | list[Label] | FinSet | Mapping[Any, Any] | Callable[[Label], object]
Observable: TypeAlias = Callable[[Label], Any]
_Factor: TypeAlias = tuple[Rule, Callable[[Rows], Scalars]]


def restricted(tree: Tree, carrier: FinSet, event: Event) -> tuple[Tree, int]:
    """A fresh tree that is zero outside the event, and the node that changed last."""
    if isinstance(event, Mapping):
        return _times(tree, [_evidence(carrier, key, wanted) for key, wanted in event.items()])
    if isinstance(event, Set | list | FinSet):
        if isinstance(event, FinSet):
            check_names(event, carrier, "The variables of the event and of the carrier")
        rows, _ = carrier._encode_all(list(event)).distinct()
        return Tree.table(rows, tree.cells(rows)), 0
    if callable(event):
        rows, weights = occupied(tree)
        answers = list(map(event, carrier._labels(rows)))
        for kind in set(map(type, answers)):
            if not issubclass(kind, int | np.bool_ | np.integer):
                name = "None" if kind is type(None) else f"a {kind.__name__}"
                raise InputTypeError(f"The event's predicate returned {name}; return a bool.")
        return Tree.table(rows, weights * integers(np.fromiter(map(bool, answers), bool))), 0
    raise InputTypeError(
        f"{brief(event)} is not an event; give a set of labels, such as {{{brief(event)}}}, "
        "a predicate, or a dict {variable: level}."
    )


def weighted(tree: Tree, carrier: FinSet, observables: Sequence[Observable]) -> tuple[Tree, int]:
    """A fresh tree times some functions of its labels, and the node that changed last."""
    factors = []
    for observable in observables:
        if isinstance(observable, Map):
            rule = observable._from(carrier, "The carrier and the map's domain")
            factors.append((rule, _numbers(observable.cod)))
        elif callable(observable):
            rows, weights = occupied(tree)
            labels = list(carrier._labels(rows))
            tree = Tree.table(rows, weights * _numbers_of(list(map(observable, labels)), labels))
        else:
            raise InputTypeError(f"Expected a function of one label, not {brief(observable)}.")
    return _times(tree, factors)


def _times(tree: Tree, factors: Sequence[_Factor]) -> tuple[Tree, int]:
    # Messages into the first node survive the change, so find them where later queries will look.
    node = (tree.holder(tree.variables(factors[0][0].axes)) if factors else None) or 0
    tree.belief(node)
    tree = tree.copy()
    for rule, values in factors:
        node, images, _ = locate(tree, rule)
        tree.reweight(node, values(images))
    return tree, node


def _evidence(carrier: FinSet, key: object, wanted: Label) -> _Factor:
    if isinstance(key, Map):
        rule, cod = key._from(carrier, "The carrier and the map's domain"), key.cod
    elif isinstance(key, str) and isinstance(carrier, Grid):
        rule, cod = Rule([carrier._axis(key)]), carrier.levels(key)
    else:
        raise InputTypeError(
            f"The event has the key {brief(key)}; a key is a variable of a Grid, or a Map out of "
            "the carrier such as `pullback.fst`."
        )
    several = wanted not in cod and isinstance(wanted, Set | list | range | FinSet)
    labels: Collection[Label] = clean(wanted) if several else [wanted]
    if isinstance(key, str) and isinstance(carrier, Grid):
        for level in labels:
            carrier._level(key, level)
    allowed = cod._encode_all(list(labels)).keys
    return rule, lambda images: integers(np.isin(images.keys, allowed))


def _numbers_of(values: list[Any], labels: list[Label]) -> Scalars:
    """The values of an observable, which may be an indicator."""
    if {bool, np.bool_} & set(map(type, values)):
        values = [int(x) if isinstance(x, bool | np.bool_) else x for x in values]
    return entries(values, labels)


def _numbers(cod: FinSet) -> Callable[[Rows], Scalars]:
    def values(images: Rows) -> Scalars:
        rows, places = images.distinct()
        labels = list(cod._labels(rows))
        return _numbers_of(labels, labels).take(places)

    return values
