"""Maps between finite sets. A surjection is the category mapping of Definition 1."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, Self, overload

import attrs
import numpy as np

from fiberprod.abstract import primitive
from fiberprod.category import Morphism
from fiberprod.engine import (
    Factor,
    Lookup,
    Product,
    Rows,
    Rule,
    Table,
    box,
    draw,
    fibers,
    match,
    total,
)
from fiberprod.errors import (
    CarrierError,
    InputTypeError,
    InputValueError,
    TooLargeError,
    UnknownLabelError,
)
from fiberprod.scalars.arrays import ones
from fiberprod.scalars.integers import Array
from fiberprod.sets.finset import SHOWN, FinSet, mismatch, recoding
from fiberprod.sets.labels import Label, distinct
from fiberprod.text import as_html, brief, call, label_text, listing, pretty, require

_PREVIEWED = 100_000  # A larger domain is not listed just to be shown.
POINT = FinSet([()])
_TO_POINT = Rule.tabulate((), box(()), POINT._rows)


class Parting(NamedTuple):
    """A label on which two parallel maps differ, with their values there."""

    label: Label
    first: Label
    second: Label


@primitive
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
    @primitive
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
    @primitive
    def identity(on: FinSet) -> Bijection:
        """The map that changes nothing.

        >>> Map.identity(fp.FinSet("a"))
        Bijection({'a': 'a'})
        """
        require(on, FinSet, "The domain")
        return Bijection._of(on, on, Rule(range(on._width)))

    @classmethod
    @primitive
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
        if hasattr(other, "__rrshift__") and hasattr(other, "dom"):
            return NotImplemented  # A kernel knows how.
        require(other, Map, "What follows a map")
        first = self._into(other.dom, "The first map's codomain and the second's domain")
        rule = first.then(other._rule, self.dom._reach)
        return _common_kind(self, other)._of(self.dom, other.cod, rule)

    def __matmul__(self, other: Map) -> Map:
        """The product (x, y) ↦ (p(x), q(y)), of the strongest class that both maps have.

        >>> (Map({"a": 1}) @ Map({"x": 2}))(("a", "x"))
        (1, 2)
        """
        if isinstance(other, Morphism) and hasattr(other, "__rmatmul__"):
            return NotImplemented
        require(other, Map, "The other factor of `@`")
        dom = self.dom * other.dom
        parts = [*self._rule.parts, *(dom.snd >> other)._rule.parts]
        return _common_kind(self, other)._of(dom, self.cod * other.cod, Rule(parts))

    def factor(self) -> tuple[Surjection, Map]:
        """The surjection onto the image, and the inclusion of the image, in the codomain's order.

        >>> Map({"a": 2, "b": 2}, fp.FinSet([1, 2])).factor()
        (Surjection({'a': 2, 'b': 2}), Map({2: 2}, cod=FinSet([1, 2])))
        """
        if isinstance(onto := strongest(self), Surjection):
            return onto, Map.identity(self.cod)
        reached = self.dom._image(self._rule)
        into = subset(self.cod, reached)
        back = Rule.tabulate(tuple(range(self.cod._width)), reached, into.dom._rows)
        return Surjection._of(self.dom, into.dom, self._rule.then(back, self.dom._reach)), into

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
        return self.dom == other.dom and self.cod == other.cod and self._clash(other) is None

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

    def _repr_html_(self) -> str:
        remark = f"{type(self).__name__} from {brief(self.dom)} to {brief(self.cod)}"
        if self.dom.size > _PREVIEWED:
            return as_html([], remark)
        rows = [[label_text(x), label_text(self(x))] for x in islice(self.dom, SHOWN)]
        is_whole = self.dom.size <= SHOWN and isinstance(strongest(self), Surjection)
        return as_html([["label", "image"], *rows], "" if is_whole else remark)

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

    @property
    def _targets(self) -> Array:
        """The position in the codomain of the image of each element."""
        return self._images.flat(self.cod._rows.find(self._images))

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

    def _beside(self, first: Map) -> Rule:
        """`_into` the codomain of another map, which an error names first."""
        try:
            return self._into(first.cod, "The codomains")
        except CarrierError:
            raise mismatch(first.cod, self.cod, "The codomains of the two maps") from None

    def _from(self, dom: FinSet, roles: str) -> Rule:
        """The rule, on the codes of a set that must equal the domain."""
        change = recoding(dom, self.dom, roles)
        return self._rule if change is None else change.then(self._rule, dom._reach)

    def _clash(self, other: Map) -> tuple[Rule, Rows] | None:
        """If parallel maps differ: their parts on one axis, and two values that those take."""
        for parts in zip(self._rule.parts, parallel(self, other)._rule.parts, strict=True):
            if (values := self.dom._disagreement(*parts)) is not None:
                return Rule(parts), values
        return None

    def _parting(self, other: Map) -> Parting | None:
        """A label on which parallel maps differ, if there is one. The domain is not listed."""
        if (clash := self._clash(other)) is None:
            return None
        rule, values = clash
        there = Product(self.dom._cells, (Factor(Table(values, ones(1)), rule.parts),))
        (label,) = self.dom._labels(draw(there, 1, np.random.default_rng(0)))
        return Parting(label, self(label), other(label))

    def _is_onto(self) -> bool:
        if self._rule.permutes(self.dom._width) and self.dom.size == self.cod.size:
            return True
        return len(self.dom._image(self._rule)) == self.cod.size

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
        if not self._is_onto():
            missed = brief(self.cod)
            reached = self.dom._image(self._rule)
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
    """@private Into a listed set, the map from the nth label to that at the nth position."""
    codes = np.asarray(positions, np.intp)
    return Map._of(dom, cod, Rule([Lookup(tuple(range(dom._width)), dom._rows, codes, cod.size)]))


def parallel(p: Map, q: Map) -> Map:
    """The second map, on the codes of the first one's domain and codomain, which it must share."""
    require(p, Map, "The first of two parallel maps")
    require(q, Map, "The second of two parallel maps")
    q = Map._of(p.dom, q.cod, q._from(p.dom, "The domains of the two maps"))
    return Map._of(p.dom, p.cod, q._beside(p))


def strongest(p: Map) -> Map:
    """The map as a `Surjection`, if it is onto and that is not too much work to show."""
    with suppress(TooLargeError):
        if not isinstance(p, Surjection) and p._is_onto():
            return Surjection._of(p.dom, p.cod, p._rule)
    return p


def subset(whole: FinSet, rows: Rows) -> Map:
    """The inclusion of the labels that have these codes."""
    part = FinSet(whole._labels(rows))
    return Map._of(part, whole, Rule.tabulate((0,), part._rows, rows))


def _common_kind(first: Map, second: Map) -> type[Map]:
    kinds = Bijection, Surjection, Map
    return next(kind for kind in kinds if isinstance(first, kind) and isinstance(second, kind))


def _tabulate(dom: FinSet, values: list[Label], cod: FinSet | None) -> tuple[FinSet, Rule]:
    """The codomain and the rule of the map with these values, in the domain's order."""
    if cod is None:
        cod = FinSet(distinct(values))
    require(cod, FinSet, "The codomain")
    return cod, Rule.tabulate(tuple(range(dom._width)), dom._rows, cod._encode_all(values))


def reads_only(p: Map, q: Map) -> bool:
    """@private Whether p depends on no part of a label that q ignores."""
    return set(p._from(q.dom, "The domains").axes) <= set(q._rule.axes)
