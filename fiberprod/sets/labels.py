"""What may label an element.

A label is any hashable value that equals itself. Python calls 1, 1.0 and True equal, so one set
cannot hold two of them, and to merge them in silence would lose a category. Between two sets,
equal labels match, so the levels 1 and 2 are the levels 1.0 and 2.0.
"""

import datetime as dt
import math
import numbers
from collections.abc import Hashable, Iterable, Sequence, Sized
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TypeAlias

import numpy as np
from toolz import groupby

from fiberprod.engine import MAX_CELLS, check_listing
from fiberprod.errors import InputTypeError, InputValueError, TooLargeError
from fiberprod.rationals import mpq
from fiberprod.scalars.integers import Array
from fiberprod.text import brief

Label: TypeAlias = Any
"""A hashable value. Users index into their own labels, so it is not typed as `Hashable`."""

MAX_DEPTH = 200  # Python compares and pickles tuples by recursion.
_SCRAMBLER = 0x9E3779B97F4A7C15
_PLAIN = {int, str, bool, bytes, type(None)}


class Positions(dict[Label, int]):
    """Where each label stands. A numpy scalar finds the label that it was turned into."""

    def __missing__(self, label: Label) -> int:
        if (position := self.get(_plain(label))) is None:
            raise KeyError(label)
        return position


def clean(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The labels in a fixed order, with numpy's scalars turned into Python's.

    >>> clean(np.arange(2)), clean({"b", "a"})
    ((0, 1), ('a', 'b'))
    """
    if not isinstance(labels, Iterable) or getattr(labels, "ndim", 1) == 0:
        raise InputTypeError(f"Expected a collection of labels, such as a list: {brief(labels)}.")
    if isinstance(labels, range):
        check_listing(max(0, -((labels.start - labels.stop) // labels.step)))
        return tuple(labels)
    listed = tuple(labels if isinstance(labels, Sized) else islice(labels, MAX_CELLS + 1))
    check_listing(len(listed))
    if not (kinds := _leaf_types(listed)) <= _PLAIN:
        if any(issubclass(kind, np.generic) for kind in kinds):
            listed = tuple(map(_plain, listed))
        for label in listed:
            _check(label)
    # The order of a Python set depends on the hash seed.
    return tuple(sorted(listed, key=_rank)) if isinstance(labels, set | frozenset) else listed


def distinct(labels: Sequence[Label]) -> tuple[Label, ...]:
    """Each label once, clean, in order of appearance."""
    kinds = _leaf_types(labels)
    if not kinds <= _PLAIN:
        kinds = _leaf_types(labels := clean(labels))
    once = tuple(dict.fromkeys(labels))
    if len(kinds - {str, type(None)}) > 1:
        firsts = dict(zip(once, once, strict=True))
        for label in labels:
            _check_collision(firsts[label], label)
    return once


def refuse_repeat(labels: Sequence[Label]) -> None:
    seen: dict[Label, Label] = {}
    for label in labels:
        if label in seen:
            _check_collision(seen[label], label)
            raise InputValueError(f"The label {brief(label)} occurs twice; list each label once.")
        seen[label] = label


def unambiguous(label: Label) -> Label:
    """The label, but with a fixed offset for its zone if it is in an hour that the clocks repeat.

    Python calls the two moments that such a time names equal, and neither equal to itself in UTC.
    """
    if not isinstance(label, dt.datetime) or label.tzinfo is None:
        return label
    clock = dt.datetime.combine(label.date(), label.timetz())
    earlier, later = (clock.replace(fold=fold).utcoffset() or dt.timedelta() for fold in (0, 1))
    return (
        label.astimezone(dt.timezone(later if label.fold else earlier))
        if earlier > later
        else label
    )


def leaves(label: Label) -> list[Label]:
    """The parts of a label that are not tuples, from the left."""
    found, stack = [], [label]
    while stack:
        if isinstance(top := stack.pop(), tuple):
            stack += reversed(top)
        else:
            found.append(top)
    return found


def signatures(labels: Sequence[Label], place: int = 0) -> Array:
    """A scrambled number for each label, to hash by, which depends on its `place` in a tuple.

    That of a tuple is the product of those of its parts, so a sum over tuples can stay factored.
    """
    if not any(issubclass(kind, tuple) for kind in set(map(type, labels))):
        bits = np.fromiter(map(hash, labels), np.int64, len(labels)).view(np.uint64)
        bits = (bits ^ np.uint64(place)) * np.uint64(_SCRAMBLER)
        bits = (bits ^ (bits >> 32)) * np.uint64(_SCRAMBLER)
        return (bits >> 36).astype(np.int64) + 1
    found = np.ones(len(labels), object)
    shapes = groupby(
        lambda n: len(x) if isinstance(x := labels[n], tuple) else None, range(len(labels))
    )
    for length, members in shapes.items():
        alike = [labels[n] for n in members]
        if length is None:
            found[members] = signatures(alike, place)
        for n, parts in enumerate(zip(*alike, strict=True) if length else ()):
            found[members] *= signatures(parts, inner_place(place, n))
    return found


def inner_place(place: int, position: int) -> int:
    """The place of one part of a tuple that is at `place`."""
    return (place + position + 1) * _SCRAMBLER % (2**64 - 59)


def _leaf_types(labels: Sequence[Label]) -> set[type]:
    found: set[type] = set()
    for _ in range(MAX_DEPTH + 1):
        kinds = set(map(type, labels))
        nested = {kind for kind in kinds if issubclass(kind, tuple)}
        found |= kinds - nested
        if not nested:
            return found
        tuples = labels if kinds == nested else (x for x in labels if isinstance(x, tuple))
        labels = list(chain.from_iterable(tuples))
    raise TooLargeError(f"A listed label is nested over {MAX_DEPTH} tuples deep; flatten it.")


def _plain(label: Label, depth: int = 0) -> Label:
    if type(label) is tuple and depth < MAX_DEPTH:
        return tuple([_plain(part, depth + 1) for part in label])
    if isinstance(label, np.datetime64 | np.timedelta64):
        if not isinstance(label.item(), int):
            return label if np.isnat(label) else label.item()
        if np.datetime_data(label.dtype)[0] in ("Y", "M"):
            return label
        coarse = label.astype(f"{label.dtype.kind}8[us]")  # `item` gives nanoseconds as an int.
        return coarse.item() if coarse == label else label
    return label.item() if isinstance(label, np.generic) else label


def _check(label: Label) -> None:
    for leaf in leaves(label):
        try:
            hash(leaf)
        except TypeError:
            raise InputTypeError(
                f"The label {brief(label)} is not hashable; use a string, a number or a tuple."
            ) from None
        if (same := leaf == leaf) is not True and same is not np.True_:
            raise InputValueError(
                f"The label {brief(label)} is not equal to itself, so it could never be found; "
                'give missing values a label such as "missing".'
            )


def _check_collision(first: Hashable, second: Hashable) -> None:
    if list(map(type, leaves(first))) != list(map(type, leaves(second))):
        raise InputValueError(
            f"The labels {brief(first)} and {brief(second)} collide, because Python calls them "
            "equal; write them alike if they are one label, or rename one."
        )


def _rank(label: Label) -> list[tuple[str, Any]]:
    """A key that orders labels by kind and then by value, and that no hash enters."""
    return [*map(_leaf_rank, leaves(label)), ("", brief(label) * isinstance(label, tuple))]


def _leaf_rank(leaf: Label) -> tuple[str, Any]:
    if isinstance(leaf, Decimal | float) and math.isfinite(leaf):
        return "number", mpq(*leaf.as_integer_ratio())
    if isinstance(leaf, numbers.Real):
        return "number", leaf
    if isinstance(leaf, frozenset):
        return "frozenset", sorted(map(_rank, leaf))
    if isinstance(leaf, dt.date | dt.time):
        return type(leaf).__name__, leaf.isoformat()
    return type(leaf).__name__, leaf if isinstance(leaf, str | bytes | dt.timedelta) else repr(leaf)
