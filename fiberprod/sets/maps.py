"""Maps between finite sets. A surjection is the category mapping of Definition 1."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Self, overload

import attrs
import numpy as np

from fiberprod.engine import Factor, Lookup, Product, Rows, Rule, box, fibers, match, total
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.scalars.integers import Array
from fiberprod.sets.finset import SHOWN, FinSet, recoding
from fiberprod.sets.labels import Label, distinct
from fiberprod.text import brief, call, listing, pretty, require

POINT = FinSet([()])
_TO_POINT = Rule.tabulate((), box(()), POINT._rows)


@attrs.frozen(init=False, eq=False, repr=False)
class Map:
    """A total function from `dom` to `cod`, which by default is the image in order of appearance.

    >>> parity = Map({1: "odd", 2: "even", 3: "odd"})
    >>> (parity >> Map({"odd": -1, "even": 1}))(3), parity.fiber("odd")
    (-1, FinSet([1, 3]))
    """

    dom: FinSet
    cod: FinSet
    _rule: Rule

    def __init__(self, mapping: Mapping[Any, Label] | Map, cod: FinSet | None = None) -> None:
        if isinstance(mapping, Map) and cod is None:
            self.__attrs_init__(mapping.dom, mapping.cod, mapping._rule)
            if isinstance(mapping, type(self)):
                return
        elif isinstance(mapping, Map):
            self.__attrs_init__(mapping.dom, *_tabulate(mapping.dom, mapping._values(), cod))
        else:
            require(mapping, Mapping, "The first argument of a map")
            dom = FinSet(mapping.keys())
            self.__attrs_init__(dom, *_tabulate(dom, list(mapping.values()), cod))
        self._validate()

    @classmethod
    def _of(cls, dom: FinSet, cod: FinSet, rule: Rule) -> Self:
        """A map that is known to be of this class."""
        made = object.__new__(cls)
        made.__attrs_init__(dom, cod, rule)
        return made

    @classmethod
    def from_function(
        cls, dom: FinSet, func: Callable[[Label], Label], cod: FinSet | None = None
    ) -> Self:
        """The map that `func` defines on `dom`.

        >>> Surjection.from_function(fp.FinSet(range(3)), lambda n: n % 2)
        Surjection({0: 0, 1: 1, 2: 0})
        """
        require(dom, FinSet, "The domain")
        if not callable(func):
            raise InputTypeError(f"Expected a function of one label, not {brief(func)}.")
        values = []
        try:
            for label in dom:
                values.append(func(label))
        except LookupError as error:
            raise UnknownLabelError(
                f"The function has no value at {brief(label)}; a map needs one for every label."
            ) from error
        return cls(Map._of(dom, *_tabulate(dom, values, cod)))

    @staticmethod
    def identity(on: FinSet) -> Bijection:
        """The map that changes nothing.

        >>> Map.identity(fp.FinSet("a"))
        Bijection({'a': 'a'})
        """
        require(on, FinSet, "The domain")
        return Bijection._of(on, on, Rule(range(on._width)))

    @classmethod
    def terminal(cls, dom: FinSet) -> Map:
        """The one map to the set whose one label is `()`: a `Surjection`, unless `dom` is empty.

        >>> Map.terminal(fp.FinSet("ab"))
        Surjection({'a': (), 'b': ()})
        """
        require(dom, FinSet, "The domain")
        made = (Surjection if dom else Map)._of(dom, POINT, _TO_POINT)
        return made if isinstance(made, cls) else cls(made)

    def __call__(self, label: Label) -> Label:
        return self.cod._label(self._rule.one(self.dom._encode(label)))

    @overload
    def __rshift__(self: Bijection, other: Bijection) -> Bijection: ...  # type: ignore[misc]
    @overload
    def __rshift__(self: Surjection, other: Surjection) -> Surjection: ...  # type: ignore[misc]
    @overload
    def __rshift__(self, other: Map) -> Map: ...
    def __rshift__(self, other: Map) -> Map:
        """First this map, then `other`."""
        require(other, Map, "What follows a map")
        first = self._into(other.dom, "The first map's codomain and the second's domain")
        kind = next(kind for kind in (Bijection, Surjection, Map) if _both(self, other, kind))
        return kind._of(self.dom, other.cod, first.then(other._rule, self.dom._reach))

    def fiber(self, label: Label) -> FinSet:
        """The labels that are sent to `label`, in the domain's order.

        >>> Map({"a": 1, "b": 2, "c": 2}).fiber(2)
        FinSet(['b', 'c'])
        """
        images, order, starts = self._fibers
        key = images.position(self.cod._encode(label), range(self.cod._width))
        return FinSet(order[starts[key] : starts[key + 1]].tolist() if key >= 0 else ())

    def items(self) -> Iterator[tuple[Label, Label]]:
        """Each label of the domain, in order, with its image.

        >>> dict(Map({"a": 1}).items())
        {'a': 1}
        """
        return zip(self.dom, self._values(), strict=True)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Map):
            return NotImplemented
        return self.dom == other.dom and self.cod == other.cod and self._parting(other) is None

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        return type(self)._of, (self.dom, self.cod, self._rule)

    def __repr__(self) -> str:
        name = type(self).__name__
        if self.dom.size > SHOWN or self.cod.size > SHOWN:
            return f"<{name} from {brief(self.dom)} to {brief(self.cod)}>"
        items = list(self.items())
        text = "{" + ", ".join(f"{brief(x)}: {brief(y)}" for x, y in items) + "}"
        is_image = type(self.cod) is FinSet and list(self.cod) == list(distinct(self._values()))
        cod = "" if is_image else f", cod={self.cod!r}"
        if type(self.dom) is FinSet:
            return call(f"{name}({text}{cod})")
        return call(f"{name}.from_function({self.dom!r}, {text}.get{cod})")

    _repr_pretty_ = pretty

    @cached_property
    def _hash(self) -> int:
        if self.dom.size <= SHOWN:
            return hash((self.cod, frozenset(self.items())))
        # Σ signature(x) · signature(p(x))², which does not list the domain.
        pairs = zip(self.cod._signatures, self._rule.parts, strict=True)
        images = [Factor(signature.table, (part,)) for signature, part in pairs]
        graph = Product(self.dom._cells, (*self.dom._signatures, *images, *images))
        return hash((self.cod, total(graph)))

    @cached_property
    def _images(self) -> Rows:
        """The codes of the image of each element."""
        return self._rule.images(self.dom._rows)

    @cached_property
    def _fibers(self) -> tuple[Rows, Array, Array]:
        images, (keys,) = match(self._images)
        order, starts = fibers(keys, len(images))
        return images, np.fromiter(self.dom, object, self.dom.size)[order], starts

    def _values(self) -> list[Label]:
        return list(self.cod._labels(self._images))

    def _into(self, cod: FinSet, roles: str) -> Rule:
        """The rule, in the codes of a set that must equal the codomain."""
        change = recoding(self.cod, cod, roles)
        return self._rule if change is None else self._rule.then(change, self.dom._reach)

    def _from(self, dom: FinSet, roles: str) -> Rule:
        """The rule, on the codes of a set that must equal the domain."""
        change = recoding(dom, self.dom, roles)
        return self._rule if change is None else change.then(self._rule, dom._reach)

    def _parting(self, other: Map) -> tuple[Label, Label] | None:
        """Two different values that parallel maps take on one label, if there are any."""
        moved = Map._of(self.dom, other.cod, other._from(self.dom, "The domains"))
        theirs = moved._into(self.cod, "The codomains")
        for axis, parts in enumerate(zip(self._rule.parts, theirs.parts, strict=True)):
            for values in self.dom._trials(Rule(parts)) if parts[0] != parts[1] else ():
                mine, others = values.flat_columns()
                if (differs := mine != others).any():
                    n, levels = differs.argmax(), self.cod._axes[axis]
                    return levels._label([mine[n]]), levels._label([others[n]])
        return None

    def _validate(self) -> None:
        """Refuses a map that is not of this class."""


@attrs.frozen(init=False, eq=False, repr=False)
class Surjection(Map):
    """A map that reaches every label of its codomain.

    >>> Surjection({"a": 1}, cod=fp.FinSet([1, 2]))
    Traceback (most recent call last):
    fiberprod.errors.InputValueError: The map is not onto: nothing is sent to 2; ...
    """

    def _validate(self) -> None:
        if self._rule.permutes(self.dom._width) and self.dom.size == self.cod.size:
            return
        reached = self.dom._image(self._rule)
        if len(reached) < self.cod.size:
            missed = brief(self.cod)
            if self.cod.size <= 2 * len(reached) + 10**6:
                hit = set(self.cod._labels(reached))
                missed = listing(brief(label) for label in self.cod if label not in hit)
            raise InputValueError(
                f"The map is not onto: nothing is sent to {missed}; shrink `cod` to the image."
            )


@attrs.frozen(init=False, eq=False, repr=False)
class Bijection(Surjection):
    """A surjection that sends no two labels to the same one.

    >>> Bijection({"a": 1, "b": 2}).inverse
    Bijection({1: 'a', 2: 'b'})
    """

    @cached_property
    def inverse(self) -> Bijection:
        """The bijection that undoes this one."""
        if self._rule.permutes(self.dom._width):
            return Bijection._of(self.cod, self.dom, self._rule.inverse())
        axes = tuple(range(self.cod._width))
        return Bijection._of(self.cod, self.dom, Rule.tabulate(axes, self._images, self.dom._rows))

    def _validate(self) -> None:
        Surjection._validate(self)
        if self.dom.size > self.cod.size:
            target = next(label for label in self.cod if self.fiber(label).size > 1)
            raise InputValueError(
                f"The map is not one-to-one: {listing(map(brief, self.fiber(target)))} are all "
                f"sent to {brief(target)}; use a Surjection, or give each its own image."
            )


def from_positions(dom: FinSet, cod: FinSet, positions: Sequence[int] | Array) -> Map:
    """@private Between listed sets, the map from the nth label to that at the nth position."""
    codes = np.asarray(positions, np.intp)
    return Map._of(dom, cod, Rule([Lookup((0,), dom._rows, codes, cod.size)]))


def _both(first: Map, second: Map, kind: type[Map]) -> bool:
    return isinstance(first, kind) and isinstance(second, kind)


def _tabulate(dom: FinSet, values: list[Label], cod: FinSet | None) -> tuple[FinSet, Rule]:
    """The codomain and the rule of the map with these values, in the domain's order."""
    if cod is None:
        cod = FinSet(distinct(values))
    require(cod, FinSet, "The codomain")
    return cod, Rule.tabulate(tuple(range(dom._width)), dom._rows, cod._encode_all(values))


def reads_only(p: Map, q: Map) -> bool:
    """@private Whether p depends on no part of a label that q ignores."""
    return set(p._from(q.dom, "The domains").axes) <= set(q._rule.axes)
