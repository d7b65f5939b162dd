"""Actions of finite groups on finite sets (section 6.1).

An action is given by the permutations that a list of generators makes. Two actions of one group
list the same generators in the same order. Whatever holds for the generators and is closed under
composition holds for the group, so its elements are never listed.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import attrs

from fiberprod.errors import InputValueError
from fiberprod.sets.finset import FinSet, recoding
from fiberprod.sets.labels import Label
from fiberprod.sets.maps import Bijection, Map, Surjection
from fiberprod.sets.pullback import Pullback
from fiberprod.text import brief, listing, pretty, require


@attrs.frozen(init=False, repr=False)
class Action:
    """The action that some permutations of one set generate. Each is a `Bijection` or a dict.

    >>> turn = Action([{0: 1, 1: 0, 2: 3, 3: 2}])
    >>> turn.orbit(2), turn.induced(fp.Surjection({0: "a", 1: "b", 2: "a", 3: "b"})).orbit("a")
    (FinSet([2, 3]), FinSet(['a', 'b']))
    """

    generators: tuple[Bijection, ...]

    def __init__(self, generators: Iterable[Map | Mapping[Any, Label]]) -> None:
        if isinstance(generators, Mapping):
            raise InputValueError(f"Give a list of generators, such as [{brief(generators)}].")
        require(generators, Iterable, "The list of generators")
        given = [Bijection(generator) for generator in generators]
        if not given:
            raise InputValueError("An action needs a generator; use `Map.identity` for none.")
        on = given[0].dom
        rules = (
            Map._of(b.dom, on, b._into(on, "A generator's codomain and the set acted on"))
            ._from(on, "The domains of the generators")
            for b in given
        )  # fmt: skip
        self.__attrs_init__(tuple(Bijection._of(on, on, rule) for rule in rules))

    @property
    def carrier(self) -> FinSet:
        """The set that is acted on."""
        return self.generators[0].dom

    def orbit(self, label: Label) -> FinSet:
        """The labels that the group can move `label` to.

        >>> Action([{0: 1, 1: 2, 2: 0}]).orbit(1)
        FinSet([1, 2, 0])
        """
        found = [self.carrier._label(self.carrier._encode(label))]
        seen = set(found)
        for x in found:
            for b in self.generators:
                if (image := b(x)) not in seen:
                    seen.add(image)
                    found.append(image)
        return FinSet(found)

    def induced(self, p: Map) -> Action:
        """The action α·p(i) = p(α·i) on the metacategories (Remark 32), if it is well defined.

        >>> Action([{0: 1, 1: 0}]).induced(fp.Surjection({0: "a", 1: "a"}))
        Action([Bijection({'a': 'a'})])
        """
        moves = self._moves(p)
        if isinstance(moves, str):
            raise InputValueError(f"{moves}; choose generators that move whole fibers.")
        return Action(Bijection(move, p.cod) for move in moves)

    def is_compatible(self, other: Action, pullback: Pullback) -> bool:
        """Whether p(i) = q(j) gives p(α·i) = q(α·j), with `other` acting on J (Definition 31).

        >>> same, swap = fp.Map.identity(fp.FinSet([0, 1])), Action([{0: 1, 1: 0}])
        >>> square = fp.Pullback(same, same)
        >>> swap.is_compatible(swap, square), swap.is_compatible(Action([same]), square)
        (True, False)
        """
        return self._conflict(other, pullback) is None

    def on_pullback(self, other: Action, pullback: Pullback) -> Action:
        """The action α·(i, j) = (α·i, α·j) of Theorem 34.1, with `other` acting on J.

        >>> p, swap = fp.Surjection({0: "k", 1: "k"}), Action([{0: 1, 1: 0}])
        >>> swap.on_pullback(swap, fp.Pullback(p, p)).orbit((0, 1))
        FinSet([(0, 1), (1, 0)])
        """
        if conflict := self._conflict(other, pullback):
            raise InputValueError(
                f"The actions are not compatible with (p, q). {conflict}; choose generators that "
                "move the metacategories alike."
            )
        pairs = zip(self.generators, other.generators, strict=True)
        lifts = (pullback.map(a, b, into=pullback) for a, b in pairs)
        return Action(Bijection._of(pullback, pullback, lift._rule) for lift in lifts)

    def __repr__(self) -> str:
        return f"Action([{listing(map(repr, self.generators))}])"

    _repr_pretty_ = pretty

    def _moves(self, p: Map) -> list[dict[Label, Label]] | str:
        """Where each generator sends each metacategory, or else why that is not defined."""
        require(p, Map, "The category mapping")
        recoding(self.carrier, p.dom, "The set acted on and the map's domain")
        before = (Map.identity(self.carrier) >> Surjection(p))._values()
        moves: list[dict[Label, Label]] = []
        for n, b in enumerate(self.generators):
            moves.append({})
            for k, image in zip(before, (b >> p)._values(), strict=True):
                if (first := moves[n].setdefault(k, image)) != image:
                    return (
                        f"Generator {n} splits the fiber of {brief(k)} between {brief(first)} "
                        f"and {brief(image)}"
                    )
        return moves

    def _conflict(self, other: Action, pullback: Pullback) -> str | None:
        require(other, Action, "The action on the second set")
        require(pullback, Pullback, "The pullback")
        if len(self.generators) != len(other.generators):
            raise InputValueError(
                f"The actions have {len(self.generators)} and {len(other.generators)} generators; "
                "list the same generators of the group in both."
            )
        mine, theirs = self._moves(pullback.p), other._moves(pullback.q)
        if isinstance(mine, str) or isinstance(theirs, str):
            return mine if isinstance(mine, str) else str(theirs)
        conflicts = (
            f"Generator {n} sends {brief(k)} to {brief(a[k])} through p, but to {brief(b[k])} "
            "through q"
            for n, (a, b) in enumerate(zip(mine, theirs, strict=True))
            for k in a
            if a[k] != b[k]
        )
        return next(conflicts, None)
