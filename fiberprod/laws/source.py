"""The abstract source of a law's inputs.

A law asks for "some cospan" or "some distribution" and never learns how it was chosen, so one
definition serves every checker. Consistent operands are built from a margin and conditionals, as
in Construction 23; nothing is filtered.
"""

import math
from collections.abc import Iterable
from itertools import combinations, pairwise

from fiberprod.laws.choices import Listed
from fiberprod.laws.regions import is_indeterminate
from fiberprod.laws.scope import DEFAULT
from fiberprod.laws.supply import (
    MisuseError,
    Supply,
    T,
    request,
    shared_dist,
    shared_finset,
    shared_surjection,
    skip_unless,
)
from fiberprod.probability import Dist, Kernel, Vector
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.oracle import current, formally
from fiberprod.scalars.symbolic import Constraint
from fiberprod.sets import Bijection, FinSet, Label, Map, Surjection
from fiberprod.text import brief


class Source(Supply):
    """What a law calls `some`. Each method gives an arbitrary value of its kind.

    >>> from fiberprod import laws
    >>> @laws.law
    ... def mass_is_kept(some):
    ...     p = some.surjection()
    ...     return some.dist(p.dom).aggregate(p).total, 1
    >>> laws.check(mass_is_kept).passed
    True
    """

    @staticmethod
    def simplest() -> "Source":
        """The source of a law's smallest case, on which to try its code by hand.

        >>> some = Source.simplest()
        >>> some.dist(some.finset())
        Dist({'a1': 1})
        """
        return Source(Listed((), math.inf, DEFAULT.denominator), DEFAULT, "consistent")

    # Sets and maps.

    @request("ABCD", FinSet)
    def finset(self) -> FinSet:
        """A set with at least one label."""
        return shared_finset(self._labels("abcdefgh", self._fiber_size()))

    @request("pqrs", Map)
    def surjection(self, onto: FinSet | None = None) -> Surjection:
        """A surjection from a new set, onto the given one or onto new metacategories."""
        onto = self._base() if onto is None else onto
        self._choices.grow(onto.size - 1)
        sizes = {k: self._fiber_size() for k in onto}
        self._is_ragged |= len(set(sizes.values())) > 1
        # Fibers are dealt out in rounds, so that none is a run of neighbours.
        images = [k for rank in range(self._fiber) for k in onto if rank < sizes[k]]
        order = self._choices.order(len(images), self._used["abcdefgh"])
        labels = self._labels("abcdefgh", len(images))
        pairs = tuple(zip(labels, (images[n] for n in order), strict=True))
        return shared_surjection(pairs, onto, id(onto))

    @request("pqrs", Map)
    def quotient(self, of: FinSet) -> Surjection:
        """A surjection from the given set onto new metacategories."""
        classes: list[int] = []
        for _ in of:
            known = max(classes, default=-1) + 1
            classes.append(self._choices.pick(min(known + 1, self._scope.metacategories)))
        names = self._base_labels(max(classes) + 1)
        images = dict(zip(of, classes, strict=True))
        return Surjection.from_function(of, lambda x: names[images[x]])

    @request("uvw", Map)
    def map(self, dom: FinSet, cod: FinSet) -> Map:
        """Any map between the two sets."""
        return Map.from_function(dom, lambda _: self._among(cod), cod)

    @request("uvw", Map)
    def lift(self, u: Map, through: Map) -> Map:
        """A map v with `v >> through == u`, where `through` is onto."""
        return Map.from_function(u.dom, lambda x: self._among(through.fiber(u(x))), through.dom)

    @request()
    def cospan(self, legs: int = 2) -> tuple[Surjection, ...]:
        """Surjections p, q, ... from new sets onto the same metacategories."""
        base = self._base()
        return tuple(self.surjection(base) for _ in range(legs))

    @request()
    def zigzag(self, links: int = 2) -> tuple[Surjection, ...]:
        """Surjections I –p→ M ←q– J –r→ N ←s– K ..., two for each link.

        >>> [list(p.cod) for p in Source.simplest().zigzag()]
        [['m1'], ['m1'], ['n1'], ['n1']]
        """
        maps = list(self.cospan())
        for _ in range(links - 1):
            r = self.quotient(maps[-1].dom)
            maps += r, self.surjection(r.cod)
        return tuple(maps)

    @request("ab", Map)
    def permutation(self, of: FinSet) -> Bijection:
        """A bijection from a set to itself."""
        rest = list(of)
        return Bijection.from_function(of, lambda _: rest.pop(self._choices.pick(len(rest))), of)

    @request()
    def symmetry(self, *maps: Map) -> tuple[Bijection, ...]:
        """For maps onto one M, a permutation of each domain; all induce the same one of M.

        It swaps two neighbours in a fiber, or two metacategories. These swaps generate the group.

        >>> Source.simplest().symmetry(Map({"a": 0, "b": 0}))
        (Bijection({'a': 'b', 'b': 'a'}, cod=FinSet(['a', 'b'])),)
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

    @request("xyz")
    def element(self, of: Iterable[T]) -> T:
        """One of a set's labels, or of any other few values in a fixed order."""
        if isinstance(of, set | frozenset):
            raise MisuseError(
                "A Python set has no fixed order; give `some.element` a list or a FinSet."
            )
        return self._among(of)

    @request("EFG", FinSet)
    def event(self, on: FinSet) -> FinSet:
        """A subset, perhaps empty."""
        return FinSet([x for x in on if self._choices.pick(2)])

    # Numbers and distributions.

    @request("cde")
    def number(self) -> Scalar:
        """A number of any sign. Enumeration tries 1, 0 and −1."""
        return self._number()

    @request("t")
    def weight(self, positive: bool = False) -> Scalar:
        """A number from 0 to 1; strictly between them if `positive`."""
        return self._simplex(2, positive)[0]

    @request("fgh", Vector)
    def vector(self, on: FinSet) -> Vector:
        """A vector with entries as in `number`."""
        return Vector([self._number() for _ in on], on=on)

    @request("n", Vector)
    def counts(self, on: FinSet) -> Vector:
        """Small natural numbers, not all zero."""
        self.assume(on.size)
        counts = self._choices.counts(on.size)
        self._note_zeros(counts)
        self._kinds.add("counts")
        return Vector(counts, on=on)

    @request("fgh", Vector)
    def dist(self, on: FinSet, positive: bool = False) -> Dist:
        """A distribution, which may have zeros unless it is to be `positive`."""
        return self._dist(on, positive)

    @request("fgh", Vector)
    def refinement(self, margin: Dist, p: Map, positive: bool = False) -> Dist:
        """A distribution on the domain of p whose aggregate is `margin`."""
        masses = {}
        for k, mass in margin.items():
            if mass:
                fiber = p.fiber(k)
                shares = self._simplex(fiber.size, positive)
                masses.update({x: mass * share for x, share in zip(fiber, shares, strict=True)})
        return shared_dist([masses.get(x, 0) for x in p.dom], p.dom)

    @request("kl", Kernel)
    def kernel(self, dom: FinSet, cod: FinSet) -> Kernel:
        """A kernel between the two sets."""
        rows = Kernel({x: self._dist(cod, False) for x in dom})
        # Rows alone would forget that the domain is a grid or a pullback.
        if type(dom) is not FinSet:
            return Kernel.from_map(Map.from_function(dom, lambda x: x)) >> rows
        return rows

    @request()
    def operands(self, p: Map, *more: Map, positive: bool = False) -> tuple[Dist, ...]:
        """A distribution for each leg of a cospan: consistent, unless the inputs are "any"."""
        margin = self._dist(p.cod, positive)
        first = self.refinement(margin, p, positive)
        return first, *(self._partner(margin, q, positive) for q in more)

    @request()
    def chain(self, p: Map, q: Map, *more: Map) -> tuple[Dist, ...]:
        """A distribution for each set along a zigzag; neighbours are as in `operands`."""
        dists = list(self.operands(p, q))
        for r, s in zip(more[::2], more[1::2], strict=True):
            dists.append(self._partner(dists[-1].aggregate(r), s, False))
        return tuple(dists)

    def assume(self, condition: object) -> None:
        """Skips the case unless the condition holds. The verdict counts what was skipped.

        It is a truth value or a `Constraint` on the inputs. In a proof it becomes a hypothesis.

        >>> fp.laws.check(fp.laws.law(lambda some: some.assume(False)), by="proof").reason
        'every case was skipped; build inputs that meet the hypotheses.'
        """
        if isinstance(condition, Constraint):
            with formally():
                own = [name for name in condition.parameters if not is_indeterminate(name)]
            if own:
                raise MisuseError(
                    f"`some.assume` is given a constraint on the parameter {brief(own[0])}; "
                    "constrain the inputs alone, or ask `some.number()` for its value."
                )
            oracle = current()
            condition = oracle.holds(condition) if oracle else condition.holds({})
        skip_unless(condition)

    @request("ab", Map)
    def _swaps(self, on: FinSet, pairs: Iterable[tuple[Label, Label]]) -> Bijection:
        moved = {x: y for pair in pairs for x, y in (pair, pair[::-1])}
        return Bijection.from_function(on, lambda x: moved.get(x, x), on)

    def _partner(self, margin: Dist, q: Map, positive: bool) -> Dist:
        # Equal margins stay a case of their own, which generic ones would never meet.
        if not self._is_consistent and q.cod.size > 1 and self._choices.pick(2):
            margin = self._dist(q.cod, positive)
        return self.refinement(margin, q, positive)
