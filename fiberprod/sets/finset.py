"""Finite sets.

Every set is a subset of a product of listed sets, its *axes*: a listed set has one, a grid has one
for each variable, and a pullback has those of both its sides. An element is coded by its position
on each axis, and a set iterates in the lexicographic order of those codes.
"""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterable, Iterator, KeysView, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NoReturn

import attrs
import numpy as np

from fiberprod.abstract import primitive
from fiberprod.engine import (
    Axes,
    Cells,
    Factor,
    Part,
    Product,
    Rows,
    Rule,
    Table,
    box,
    box_cells,
    check_listing,
    column,
    permutation,
    total,
)
from fiberprod.errors import CarrierError, UnknownLabelError
from fiberprod.scalars.arrays import integers
from fiberprod.scalars.integers import Array, objects
from fiberprod.sets.labels import Label, Positions, clean, refuse_repeat, signatures
from fiberprod.sets.lookalikes import hint
from fiberprod.text import brief, call, count, listing, pretty

if TYPE_CHECKING:
    from fiberprod.sets.pullback import Pullback
    from fiberprod.sets.pushout import Pushout

SHOWN = 30  # A value with no more cells than this is shown whole.
_HASHED_WHOLE = 4096


@attrs.frozen(init=False, eq=False, repr=False)
class FinSet:
    """A finite set of labels. It iterates in the order given, which `==` and `hash` ignore.

    `A * B` is the product, a `Pullback`, and `A + B` is the disjoint union, a `Pushout`.

    >>> suits = FinSet("♣♦♥♠")
    >>> suits.size, "♥" in suits, suits == FinSet("♠♥♦♣")
    (4, True, True)
    """

    # Only a listed set has this. Grids and pullbacks override the methods that read it.
    _listed: tuple[Label, ...] = attrs.field(init=False)

    def __init__(self, labels: Iterable[Label]) -> None:
        given = tuple(labels) if isinstance(labels, KeysView) else labels
        object.__setattr__(self, "_listed", clean(given))
        # The keys of a dict differ, unless cleaning changed them.
        are_keys = isinstance(labels, KeysView) and given is self._listed
        if not (are_keys or isinstance(labels, range)) and len(self._positions) < self.size:
            refuse_repeat(self._listed)

    @property
    def size(self) -> int:
        """The number of elements, which may be too large for `len`."""
        return len(self._listed)

    def __len__(self) -> int:
        if self.size > sys.maxsize:
            check_listing(self.size)
        return self.size

    def __bool__(self) -> bool:
        return self.size > 0

    def __iter__(self) -> Iterator[Label]:
        return iter(self._listed)

    def __contains__(self, label: object) -> bool:
        return self._codes(label) is not None

    if TYPE_CHECKING:  # These give subclasses, so the package's face binds them.

        def __mul__(self, other: FinSet) -> Pullback: ...
        def __add__(self, other: FinSet) -> Pushout: ...

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FinSet):
            return NotImplemented
        return self is other or self._recoding(other) is not None

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return FinSet, (tuple(self),)

    def __repr__(self) -> str:
        shown = listing(map(brief, self), SHOWN)
        return (
            call(f"FinSet([{shown}])")
            if self.size <= SHOWN
            else f"<FinSet of {count(self.size)}: {shown}>"
        )

    _repr_pretty_ = pretty

    @cached_property
    def _hash(self) -> int:
        return hash(
            frozenset(self)
            if self.size <= _HASHED_WHOLE
            else total(Product(self._cells, self._signatures))
        )

    # The rest translates between labels and codes, for the other modules of the package.

    @cached_property
    def _positions(self) -> dict[Label, int]:
        return Positions(zip(self._listed, range(self.size), strict=True))

    @property
    def _axes(self) -> tuple[FinSet, ...]:
        return (self,)

    @property
    def _width(self) -> int:
        return 1

    @property
    def _form(self) -> tuple[Hashable, ...]:
        """How labels are put together: None for a listed axis, names for a grid, 2 for a pair."""
        return (None,)

    @property
    def _has_names(self) -> bool:
        return any(isinstance(part, tuple) for part in self._form)

    @cached_property
    def _cells(self) -> Cells:
        return box_cells(tuple([axis.size for axis in self._axes]))

    @property
    def _rows(self) -> Rows:
        """The codes of all elements, in order."""
        return self._cells.rows

    def _part(self, axis: int) -> tuple[FinSet, int]:
        """The listed set or grid that an axis belongs to, and the first axis of that set."""
        return self, 0

    def _reach(self, axes: Axes) -> Rows:
        """The distinct rows that the elements have on some axes."""
        if not self:
            return self._rows.select(axes)
        return box(tuple([self._cells.sizes[axis] for axis in axes]))

    def _image(self, rule: Rule) -> Rows:
        """The distinct values of a rule."""
        return rule(self._reach(rule.axes)).distinct()[0]

    def _trials(self, rule: Rule) -> Iterator[Rows]:
        """All values of a rule, perhaps after a few that are quicker to find."""
        yield rule(self._reach(rule.axes))

    def _disagreement(self, first: Part, second: Part) -> Rows | None:
        """One row of two different values that two parts take on one element, if there is any."""
        if first != second:
            for values in self._trials(Rule([first, second])):
                mine, theirs = values.flat_columns()
                if (differs := mine != theirs).any():
                    return values.take(differs.argmax(keepdims=True))
        return None

    def _codes(self, label: Label) -> Sequence[int] | None:
        try:
            return (self._positions[label],)
        except (KeyError, TypeError):
            return None

    def _columns(self, labels: Sequence[Label]) -> Rows:
        """The codes of many labels. A stranger among them raises a built-in error."""
        found = map(self._positions.__getitem__, labels)
        return column(np.fromiter(found, np.intp, len(labels)), self.size)

    def _label(self, codes: Sequence[int]) -> Label:
        return self._listed[codes[0]]

    def _labels(self, rows: Rows) -> Iterable[Label]:
        return self._objects.take(rows.flat(rows.columns[0])).tolist()  # type: ignore[no-any-return]

    @cached_property
    def _objects(self) -> Array:
        return objects(self._listed)

    @cached_property
    def _signatures(self) -> tuple[Factor, ...]:
        """Factors whose product is the signature of each label."""
        pairs = enumerate(zip(self._axes, self._places_in_label(0), strict=True))
        return tuple(
            [
                Factor(Table(axis._rows, integers(signatures(axis._listed, place))), (n,))
                for n, (axis, place) in pairs
            ]
        )

    def _places_in_label(self, place: int) -> list[int]:
        """Where each axis stands, if the whole label stands at `place` (see `signatures`)."""
        return [place]

    def _encode(self, label: Label) -> Sequence[int]:
        codes = self._codes(label)
        return self._refuse(label) if codes is None else codes

    def _encode_all(self, labels: Sequence[Label]) -> Rows:
        try:
            return self._columns(labels)
        except (KeyError, TypeError, ValueError):
            self._refuse(min((label for label in labels if label not in self), key=brief))

    def _refuse(self, label: Label) -> NoReturn:
        note = hint([label], getattr(self, "_listed", ()))
        raise UnknownLabelError(
            f"{brief(label)} is not in {brief(self)}; use one of its labels.{note}"
        )

    def _recoding(self, other: FinSet) -> Rule | None:
        """The rule from this set's codes to those of `other`, or None if the two sets differ."""
        if self._form != other._form:
            # A grid's labels mean nothing without its names, so only a grid can equal it.
            if self._has_names or other._has_names:
                return None
            if self.size != other.size or not all(label in other for label in self):
                return None
            return Rule.tabulate(tuple(range(self._width)), self._rows, other._columns(list(self)))
        return self._recoding_by_axis(other)

    def _recoding_by_axis(self, other: FinSet) -> Rule | None:
        """`_recoding`, for a set of the same form."""
        parts: list[Part] = []
        for axis, (mine, theirs) in enumerate(zip(self._axes, other._axes, strict=True)):
            if mine.size != theirs.size:
                return None
            try:
                same = mine is theirs or mine._listed == theirs._listed
                parts.append(
                    axis if same else permutation(axis, theirs._columns(mine._listed).keys)
                )
            except KeyError:
                return None
        return Rule(parts)


def check_names(first: FinSet, second: FinSet, roles: str) -> None:
    """Refuses to match the cells of grids with different variables, which would go by position."""
    if first._has_names and second._has_names and first._form != second._form:
        raise mismatch(first, second, roles)


def recoding(source: FinSet, target: FinSet, roles: str) -> Rule | None:
    """The rule between the codes of two sets that must be equal, or None if codes agree."""
    return None if source is target else _recoding_of_two(source, target, roles)


@primitive
def _recoding_of_two(source: FinSet, target: FinSet, roles: str) -> Rule | None:
    rule = source._recoding(target)
    if rule is None:
        raise mismatch(source, target, roles)
    return None if rule.is_identity else rule


def mismatch(first: FinSet, second: FinSet, roles: str) -> CarrierError:
    """The error for two sets that must be equal and are not."""
    return CarrierError(f"{roles} differ: {_difference(first, second)}")


def _difference(first: FinSet, second: FinSet) -> str:
    if first._form != second._form:
        note = hint(getattr(first, "variables", ()), getattr(second, "variables", ()))
        return f"{brief(first)} is not {brief(second)}; build both on the same set.{note}"
    for mine, theirs in zip(first._axes, second._axes, strict=True):
        sides = ("first", mine, theirs), ("second", theirs, mine)
        extras = [
            f"only the {side} has {extra}"
            for side, has, lacks in sides
            if (extra := listing(brief(label) for label in has if label not in lacks))
        ]
        if extras:
            note = hint(mine, theirs) or hint(theirs, mine)
            return f"{', and '.join(extras)}; build both on the same set.{note}"
    return "they pair up different elements; build both from the same maps."
