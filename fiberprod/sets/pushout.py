"""The pushout I +_R J of I ←p– R –q→ J: the disjoint union, with each p(r) made one with q(r).

Its universal property: maps u out of I and v out of J with p >> u = q >> v factor through it in
exactly one way. The coproduct is the pushout under the empty set. The coequalizer of two parallel
maps is the like quotient of their one codomain.
"""

from __future__ import annotations

from functools import cached_property
from itertools import chain, compress, repeat

import attrs
import numpy as np

from fiberprod.engine import Rule, check_listing, stack
from fiberprod.errors import InputValueError
from fiberprod.scalars.integers import Array
from fiberprod.sets.finset import SHOWN, FinSet
from fiberprod.sets.labels import clean
from fiberprod.sets.maps import Map, Surjection, from_positions, parallel, strongest
from fiberprod.text import brief, require


@attrs.frozen(init=False, eq=False, repr=False)
class Pushout(FinSet):  # type: ignore[override]
    """The labels (0, i) and (1, j) of two codomains, with each (0, p(r)) and (1, q(r)) made one.

    Labels that are made one go by the first of them.

    >>> glued = Pushout(fp.Map({0: "b"}, fp.FinSet("ab")), fp.Map({0: "x"}, fp.FinSet("xy")))
    >>> list(glued), glued.inr("x")
    ([(0, 'a'), (0, 'b'), (1, 'y')], (0, 'b'))
    """

    p: Map
    q: Map
    _classes: Array  # The position here of each label of I, and then of J.
    _firsts: Array  # The position there of each label here.

    def __init__(self, p: Map, q: Map) -> None:
        require(p, Map, "The first map of a pushout")
        require(q, Map, "The second map of a pushout")
        q = type(q)._of(p.dom, q.cod, q._from(p.dom, "The domains of the two maps"))
        size = p.cod.size + q.cod.size
        check_listing(size)
        is_first, classes = _quotient(size, p._targets, q._targets + p.cod.size)
        self.__attrs_init__(p, q, classes, np.flatnonzero(is_first))
        tagged = chain(zip(repeat(0), p.cod), zip(repeat(1), q.cod))
        object.__setattr__(self, "_listed", clean(compress(tagged, is_first.tolist())))

    @cached_property
    def inl(self) -> Map:
        """The map from i to its class: a `Surjection` if it is onto."""
        return strongest(from_positions(self.p.cod, self, self._classes[: self.p.cod.size]))

    @cached_property
    def inr(self) -> Map:
        """The map from j to its class: a `Surjection` if it is onto."""
        return strongest(from_positions(self.q.cod, self, self._classes[self.p.cod.size :]))

    def descend(self, u: Map, v: Map) -> Map:
        """The mediating map, which is u on the first side and v on the second.

        >>> same, flip = fp.Map({1: 1, 2: 2}), fp.Map({1: 2, 2: 1})
        >>> dict((same.dom + flip.dom).descend(same, flip).items())
        {(0, 1): 1, (0, 2): 2, (1, 1): 2, (1, 2): 1}
        """
        require(u, Map, "The first map of a cocone")
        require(v, Map, "The second map of a cocone")
        first = u._from(self.p.cod, "The first side and the domain of its map")
        second = v._from(self.q.cod, "The second side and the domain of its map")
        u, v = Map._of(self.p.cod, u.cod, first), Map._of(self.q.cod, v.cod, second)
        v = Map._of(v.dom, u.cod, v._beside(u))
        if parting := (self.p >> u)._parting(self.q >> v):
            raise InputValueError(
                f"The square does not commute: at {brief(parting.label)}, p >> u gives "
                f"{brief(parting.first)} but q >> v gives {brief(parting.second)}; "
                "choose maps that agree on the labels that are made one."
            )
        if not u.cod._width:  # There are no codes to choose from.
            return Map._of(self, u.cod, Rule(()))
        images = stack([u._images, v._images]).take(self._firsts)
        return Map._of(self, u.cod, Rule.tabulate((0,), self._rows, images))

    def __reduce__(self) -> tuple[object, ...]:
        return Pushout, (self.p, self.q)

    def __repr__(self) -> str:
        first, second = self.p.cod, self.q.cod
        is_nested = isinstance(first, Pushout) or isinstance(second, Pushout)
        if is_nested or max(first.size, second.size, self.p.dom.size) > SHOWN:
            return FinSet.__repr__(self)
        return f"Pushout({self.p!r}, {self.q!r})" if self.p.dom else f"{first!r} + {second!r}"


def coproduct(first: FinSet, second: FinSet) -> Pushout:
    """The disjoint union, of labels (0, i) and (1, j): the pushout under the empty set."""
    require(second, FinSet, "What is added to a set")
    return Pushout(Map({}, first), Map({}, second))


def coequalizer(p: Map, q: Map) -> Surjection:
    """The quotient of the codomain that makes each p(x) one with q(x). A class is its first label.

    >>> abc = fp.FinSet("abc")
    >>> coequalizer(fp.Map({0: "c"}, abc), fp.Map({0: "a"}, abc))
    Surjection({'a': 'a', 'b': 'b', 'c': 'a'})
    """
    q = parallel(p, q)
    check_listing(p.cod.size)
    is_first, classes = _quotient(p.cod.size, p._targets, q._targets)
    return Surjection(from_positions(p.cod, FinSet(compress(p.cod, is_first.tolist())), classes))


def _quotient(size: int, left: Array, right: Array) -> tuple[Array, Array]:
    """Joins each `left[n]` to `right[n]`: which positions come first in a class, and their classes.

    In a round, each class hangs itself under its least neighbour. Every class merges within two
    rounds, so their number is logarithmic.
    """
    first = np.arange(size)
    while (apart := left != right).any():
        left, right = left[apart], right[apart]
        np.minimum.at(first, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(higher := first[first], first):
            first = higher
        left, right = first[left], first[right]
    is_first = first == np.arange(size)
    return is_first, (is_first.cumsum() - 1)[first]
