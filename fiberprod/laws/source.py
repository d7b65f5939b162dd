"""The abstract source of a law's inputs.

A law asks for "some cospan" or "some distribution" and never learns how it was chosen, so one
definition serves every checker. Consistent operands are built from a margin and conditionals, as
in Construction 23; nothing is filtered.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial, wraps
from itertools import combinations, pairwise
from typing import Any, TypeVar, cast

from gmpy2 import mpq

from fiberprod.errors import InputValueError, TooLargeError
from fiberprod.laws.choices import Choices
from fiberprod.laws.scope import Inputs, Scope
from fiberprod.probability.dist import Dist
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.vector import Vector
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.symbolic import BranchError
from fiberprod.sets.finset import FinSet
from fiberprod.sets.labels import Label
from fiberprod.sets.maps import Bijection, Map, Surjection
from fiberprod.text import brief, listing

MAX_CELLS = 2_000

Method = TypeVar("Method", bound=Callable[..., Any])
T = TypeVar("T")


class Skipped(BaseException):
    """The law says nothing about this case. No `except Exception` in a law may swallow this."""


class Misuse(InputValueError):
    """A law is not in the form that checkers need, which says nothing about its truth."""


def _request(names: str = "", kind: type = object) -> Callable[[Method], Method]:
    """Marks a method that laws call. Bad arguments are then a `Misuse`, and refute nothing.

    With `names`, its result is an input of that `kind`: a witness lists it, a replay supplies it.
    """

    def decorate(make: Method) -> Method:
        @wraps(make)
        def method(source: "Source", /, *args: Any, **options: Any) -> Any:
            given = [*args, *options.values()]
            if math.prod(x.size for x in given if isinstance(x, FinSet)) > MAX_CELLS:
                raise TooLargeError(f"An input has at most {MAX_CELLS:,} cells; use smaller sets.")
            value = partial(make, source, *args, **options)
            try:
                return source._record(names, kind, value) if names else value()
            except (Misuse, BranchError):
                raise
            except (AttributeError, LookupError, TypeError, ValueError) as error:
                raise Misuse(
                    f"`some.{make.__name__}({listing(map(brief, given))})` has no value ({error}); "
                    "give the arguments that its signature names."
                ) from error

        return cast(Method, method)

    return decorate


class Source:
    """What a law calls `some`. Each method gives an arbitrary value of its kind.

    >>> from fiberprod import laws
    >>> @laws.law
    ... def mass_is_kept(some):
    ...     p = some.surjection()
    ...     return some.dist(p.dom).aggregate(p).total, 1
    >>> laws.check(mass_is_kept).passed
    True
    """

    def __init__(
        self, choices: Choices, scope: Scope, inputs: Inputs, given: Iterable[Any] | None = None
    ) -> None:
        self._choices, self._scope, self._is_consistent = choices, scope, inputs == "consistent"
        self._given = None if given is None else list(given)
        self._used: Counter[str] = Counter()
        self._inputs: list[tuple[str, Any]] = []
        self._metacategories = self._fiber = 0
        self._has_zero = self._is_ragged = False
        self._kinds: set[str] = set()

    # Sets and maps.

    @_request("ABCD", FinSet)
    def finset(self) -> FinSet:
        """A set with at least one label."""
        return _finset(self._labels("abcdefgh", self._fiber_size()))

    @_request("pqrs", Map)
    def surjection(self, onto: FinSet | None = None) -> Surjection:
        """A surjection from a new set, onto the given one or onto new metacategories."""
        onto = self._base() if onto is None else onto
        self._choices.grow(onto.size - 1)
        sizes = {k: self._fiber_size() for k in onto}
        self._is_ragged |= len(set(sizes.values())) > 1
        # Fibers are dealt out in rounds, so that none is a run of neighbours.
        images = [k for rank in range(self._scope.fiber) for k in onto if rank < sizes[k]]
        order = self._choices.order(len(images), self._used["abcdefgh"])
        labels = self._labels("abcdefgh", len(images))
        pairs = tuple(zip(labels, (images[n] for n in order), strict=True))
        return _surjection(pairs, onto, id(onto))

    @_request("pqrs", Map)
    def quotient(self, of: FinSet) -> Surjection:
        """A surjection from the given set onto new metacategories."""
        classes: list[int] = []
        for _ in of:
            known = max(classes, default=-1) + 1
            classes.append(self._choices.pick(min(known + 1, self._scope.metacategories)))
        names = self._base_labels(max(classes) + 1)
        images = dict(zip(of, classes, strict=True))
        return Surjection.from_function(of, lambda x: names[images[x]])

    @_request("uvw", Map)
    def map(self, dom: FinSet, cod: FinSet) -> Map:
        """Any map between the two sets."""
        return Map.from_function(dom, lambda _: self._among(cod), cod)

    @_request("uvw", Map)
    def lift(self, u: Map, through: Map) -> Map:
        """A map v with `v >> through == u`, where `through` is onto."""
        return Map.from_function(u.dom, lambda x: self._among(through.fiber(u(x))), through.dom)

    @_request()
    def cospan(self, legs: int = 2) -> tuple[Surjection, ...]:
        """Surjections p, q, ... from new sets onto the same metacategories."""
        base = self._base()
        return tuple(self.surjection(base) for _ in range(legs))

    @_request()
    def zigzag(self, links: int = 2) -> tuple[Surjection, ...]:
        """Surjections I –p→ M ←q– J –r→ N ←s– K ..., two for each link."""
        maps = list(self.cospan())
        for _ in range(links - 1):
            r = self.quotient(maps[-1].dom)
            maps += r, self.surjection(r.cod)
        return tuple(maps)

    @_request("ab", Map)
    def permutation(self, of: FinSet) -> Bijection:
        """A bijection from a set to itself."""
        rest = list(of)
        return Bijection.from_function(of, lambda _: rest.pop(self._choices.pick(len(rest))), of)

    @_request()
    def symmetry(self, *maps: Map) -> tuple[Bijection, ...]:
        """For maps onto one M, a permutation of each domain; all induce the same one of M.

        It swaps two neighbours in a fiber, or two metacategories. These swaps generate the group.
        """
        fibers = {k: [list(p.fiber(k)) for p in maps] for k in maps[0].cod}
        moves: list[dict[int, Iterable[tuple[Label, Label]]]] = [
            {leg: [pair]}
            for sides in fibers.values()
            for leg, fiber in enumerate(sides)
            for pair in pairwise(fiber)
        ]
        for these, those in combinations(fibers.values(), 2):
            if list(map(len, these)) == list(map(len, those)):
                moves.append(dict(enumerate(map(zip, these, those))))
        move = self._among(moves or [{}])
        return tuple(self._swaps(p.dom, move.get(leg, ())) for leg, p in enumerate(maps))

    @_request("xyz")
    def element(self, of: Iterable[T]) -> T:
        """One of a set's labels, or of any other few values in a fixed order."""
        if isinstance(of, set | frozenset):
            raise Misuse("A Python set has no fixed order; give `some.element` a list or a FinSet.")
        return self._among(of)

    @_request("EFG", FinSet)
    def event(self, on: FinSet) -> FinSet:
        """A subset, perhaps empty."""
        return FinSet([x for x in on if self._choices.pick(2)])

    # Numbers and distributions.

    @_request("cde")
    def number(self) -> Scalar:
        """A number of any sign. Enumeration tries 1, 0 and −1."""
        return self._number()

    @_request("t")
    def weight(self, positive: bool = False) -> Scalar:
        """A number from 0 to 1; strictly between them if `positive`."""
        return self._simplex(2, positive)[0]

    @_request("fgh", Vector)
    def vector(self, on: FinSet) -> Vector:
        """A vector with entries as in `number`."""
        return Vector([self._number() for _ in on], on=on)

    @_request("n", Vector)
    def counts(self, on: FinSet) -> Vector:
        """Small natural numbers, not all zero."""
        self.assume(on.size)
        counts = self._choices.counts(on.size)
        self._has_zero |= not all(counts)
        self._kinds.add("counts")
        return Vector(counts, on=on)

    @_request("fgh", Vector)
    def dist(self, on: FinSet, positive: bool = False) -> Dist:
        """A distribution, which may have zeros unless it is to be `positive`."""
        return self._dist(on, positive)

    @_request("fgh", Vector)
    def refinement(self, margin: Dist, p: Map, positive: bool = False) -> Dist:
        """A distribution on the domain of p whose aggregate is `margin`."""
        masses = {}
        for k, mass in margin.items():
            if mass:
                fiber = p.fiber(k)
                shares = self._simplex(fiber.size, positive)
                masses.update({x: mass * share for x, share in zip(fiber, shares, strict=True)})
        return _dist(tuple([masses.get(x, 0) for x in p.dom]), p.dom, id(p.dom))

    @_request("kl", Kernel)
    def kernel(self, dom: FinSet, cod: FinSet) -> Kernel:
        """A kernel between the two sets."""
        rows = Kernel({x: self._dist(cod, False) for x in dom})
        # Rows alone would forget that the domain is a grid or a pullback.
        if type(dom) is not FinSet:
            return Kernel.from_map(Map.from_function(dom, lambda x: x)) >> rows
        return rows

    @_request()
    def operands(self, p: Map, *more: Map, positive: bool = False) -> tuple[Dist, ...]:
        """A distribution for each leg of a cospan: consistent, unless the inputs are "any"."""
        margin = self._dist(p.cod, positive)
        first = self.refinement(margin, p, positive)
        return first, *(self._partner(margin, q, positive) for q in more)

    @_request()
    def chain(self, p: Map, q: Map, *more: Map) -> tuple[Dist, ...]:
        """A distribution for each set along a zigzag; neighbours are as in `operands`."""
        dists = list(self.operands(p, q))
        for r, s in zip(more[::2], more[1::2], strict=True):
            dists.append(self._partner(dists[-1].aggregate(r), s, False))
        return tuple(dists)

    def assume(self, condition: object) -> None:
        """Skips the case unless the condition holds. The verdict counts what was skipped."""
        if not condition:
            raise Skipped

    def _record(self, names: str, kind: type, make: Callable[[], T]) -> T:
        if self._given is None:
            value = make()
        elif len(self._inputs) < len(self._given):
            value = self._given[len(self._inputs)]
            if not isinstance(value, kind):
                raise Misuse(
                    f"The law asks for a {kind.__name__} as input {len(self._inputs) + 1}, not "
                    f"{brief(value)}; give the inputs in its order."
                )
        else:
            raise Misuse(
                f"The law asks for more than {len(self._given)} inputs; give all, in its order."
            )
        self._inputs.append((self._name(names), value))
        return value

    def _name(self, letters: str) -> str:
        lap, at = divmod(self._used[letters], len(letters))
        self._used[letters] += 1
        return letters[at] + "_" * lap

    def _labels(self, letters: str, size: int) -> tuple[str, ...]:
        letter = self._name(letters)
        return tuple([f"{letter}{n + 1}" for n in range(size)])

    def _base_labels(self, size: int) -> tuple[str, ...]:
        self._metacategories = max(self._metacategories, size)
        return self._labels("mno", size)

    def _base(self) -> FinSet:
        # Its size is counted by the surjections onto it.
        return _finset(self._base_labels(1 + self._choices.pick(self._scope.metacategories)))

    def _fiber_size(self) -> int:
        size = 1 + self._choices.pick(self._scope.fiber, grows=True)
        self._fiber = max(self._fiber, size)
        return size

    def _among(self, options: Iterable[T]) -> T:
        listed = list(options)
        self.assume(listed)
        return listed[self._choices.pick(len(listed))]

    @_request("ab", Map)
    def _swaps(self, on: FinSet, pairs: Iterable[tuple[Label, Label]]) -> Bijection:
        moved = {x: y for pair in pairs for x, y in (pair, pair[::-1])}
        return Bijection.from_function(on, lambda x: moved.get(x, x), on)

    def _number(self) -> Scalar:
        self._kinds.add("signed")
        return self._choices.number()

    def _simplex(self, n: int, positive: bool) -> Sequence[Scalar]:
        masses = self._choices.simplex(n, positive) if n > 1 else [mpq(1)]
        self._has_zero |= not all(masses)
        self._kinds.add("positive" if positive else "masses")
        return masses

    def _dist(self, on: FinSet, positive: bool) -> Dist:
        self.assume(on.size)
        return _dist(tuple(self._simplex(on.size, positive)), on, id(on))

    def _partner(self, margin: Dist, q: Map, positive: bool) -> Dist:
        # Equal margins stay a case of their own, which generic ones would never meet.
        if not self._is_consistent and q.cod.size > 1 and self._choices.pick(2):
            margin = self._dist(q.cod, positive)
        return self.refinement(margin, q, positive)


# Neighbouring cases share most inputs, and with them what each has worked out about itself. Equal
# sets may differ in order, so a carrier counts by its identity.
_finset = lru_cache(maxsize=256)(FinSet)


@lru_cache(maxsize=256)
def _surjection(pairs: tuple[tuple[str, Label], ...], onto: FinSet, identity: int) -> Surjection:
    return Surjection(dict(pairs), cod=onto)


@lru_cache(maxsize=1024)
def _dist(masses: tuple[Scalar, ...], on: FinSet, identity: int) -> Dist:
    return Dist(masses, on=on)
