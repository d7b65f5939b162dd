"""Abstract sets and maps.

A set is a nested tuple of base sets, cut down by equations and guards. A label is a nested tuple of
terms. A map is its value on a generic label, whose terms are free nodes.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fiberprod.laws.theorems.argument import RUNNING, leave
from fiberprod.laws.theorems.opaque import Opaque, abstract, reads, sealed, unsupported
from fiberprod.laws.theorems.terms import (
    ONE,
    Call,
    Kind,
    Node,
    Polynomial,
    Term,
    equal,
    fresh,
    substituted,
    variables,
)
from fiberprod.sets import POINT, Bijection, FinSet, Map, Surjection

Tree = Any  # A term, or a plain tuple of trees.


def leaves(tree: Tree) -> list[Any]:
    return [x for part in tree for x in leaves(part)] if type(tree) is tuple else [tree]


def mapped(change: Callable[[Any], Any], tree: Tree) -> Tree:
    return tuple([mapped(change, x) for x in tree]) if type(tree) is tuple else change(tree)


def _sorts(tree: Tree) -> Tree:
    return mapped(lambda term: term.sort, tree)


@sealed
class AbstractLabel(Opaque):
    """A label of a base set. Those of other sets are tuples of these."""

    term: Term

    def __eq__(self, other: object) -> bool:
        theirs = abstract(other, AbstractLabel).term
        if theirs.sort != self.term.sort:
            leave("it compares labels of different sets; map them into one set first.")
        sides = equal([self.term], [theirs]), ONE
        return RUNNING.get().decide((), sides, "two labels are equal")

    __hash__ = Opaque.__hash__


def label_of(tree: Tree) -> Any:
    return mapped(lambda term: AbstractLabel.make(term=term), tree)


class AbstractSet(Opaque, FinSet):
    """The values of `generic` that meet the `equations`, and at which `guard` is 1.

    `form` holds the names of any grids, since only a grid can equal a grid.
    """

    generic: Tree
    equations: tuple[tuple[Term, Term], ...] = ()
    guard: Polynomial = ONE
    form: Any = None

    @property
    def nodes(self) -> list[Node]:
        return leaves(self.generic)

    @property
    def is_whole(self) -> bool:
        return not self.equations and self.guard is ONE

    def new_label(self) -> Tree:
        return mapped(lambda node: fresh(node.sort), self.generic)

    def placing(self, label: Tree) -> dict[Node, Term]:
        return dict(zip(self.nodes, leaves(label), strict=True))

    def conditions(self, label: Tree) -> tuple[list[tuple[Term, Term]], Polynomial]:
        """The equations and the guard, at a label."""
        values = self.placing(label)
        equations = [(substituted(s, values), substituted(t, values)) for s, t in self.equations]
        return equations, ONE if self.guard is ONE else self.guard.at(values)

    def has(self, label: Tree) -> Polynomial:
        """1 if the label is in the set, and 0 if not."""
        equations, guard = self.conditions(label)
        return equal([s for s, _ in equations], [t for _, t in equations]) * guard

    def member(self, label: Any) -> Tree:
        """The terms of a user's label, which has to be in the set."""
        tree = mapped(lambda leaf: abstract(leaf, AbstractLabel).term, label)
        if _sorts(tree) != _sorts(self.generic):
            leave("it uses a label of another set; map it into this one first.")
        if not self.is_whole:
            RUNNING.get().require(self.has(tree), ONE, "a label is in its set")
        return tree

    def cell(self, function: Callable[[Any], Any], then: Callable[[Any], Any]) -> tuple[Tree, Any]:
        """A new generic label, and a function's value there, checked by `then`."""
        if not callable(function):
            unsupported("something that is no function as one")()
        label = self.new_label()
        with RUNNING.get().in_cell(self.has(label)):
            return label, then(function(label_of(label)))

    def cut(self, guard: Polynomial) -> AbstractSet:
        """The subset on which a guard at the generic label is 1."""
        return AbstractSet.make(
            generic=self.generic,
            equations=self.equations,
            guard=self.guard * guard,
            form=self.form and ("cut", self.form),
        )

    def require_like(self, other: AbstractSet) -> None:
        """Refuses a set whose labels are put together in another way."""
        if _sorts(self.generic) != _sorts(other.generic):
            leave("it needs two sets to be equal that need not be; build both from one set.")

    def require_equal(self, other: Any) -> None:
        if (other := set_of(other)) is not self:
            self.require_like(other)
            if self.form != other.form:
                leave("it mixes grids that differ in their variables; take a marginal first.")
            if not (self.is_whole and other.is_whole):
                label = self.new_label()
                RUNNING.get().require(self.has(label), other.has(label), "two sets are equal")

    def require_inhabited(self) -> AbstractSet:
        if not self.is_whole:
            size = self.has(self.generic).sum(self.nodes)
            if not RUNNING.get().is_nonzero(size, ONE, "a set has a label"):
                leave("it needs a label in a set that may be empty; build it from surjections.")
        return self

    def __eq__(self, other: object) -> bool:
        self.require_equal(other)
        return True

    __hash__ = Opaque.__hash__

    def __bool__(self) -> bool:
        self.require_inhabited()
        return True

    size = property(Opaque.__len__)


_POINT = AbstractSet.make(generic=())


def set_of(value: Any) -> AbstractSet:
    return _POINT if value is POINT else abstract(value, AbstractSet)


class AbstractMap(Opaque, Map):
    """`image` is its value at the generic label of `dom`."""

    dom: AbstractSet
    cod: AbstractSet
    image: Tree

    @classmethod
    def of(cls, dom: AbstractSet, cod: AbstractSet, image: Tree) -> Any:
        return cls.make(dom=dom, cod=cod, image=image)

    def at(self, label: Tree) -> Tree:
        values = self.dom.placing(label)
        return mapped(lambda term: substituted(term, values), self.image)

    def over(self, source: Tree, target: Tree) -> Polynomial:
        """1 if the source is in the fiber of the target, and 0 if not."""
        return self.dom.has(source) * equal(leaves(self.at(source)), leaves(target))

    def require_onto(self) -> AbstractMap:
        if isinstance(self, Surjection):
            return self
        x, y = self.dom.new_label(), self.cod.new_label()
        size = self.over(x, y).sum(leaves(x))
        if not RUNNING.get().is_nonzero(size, self.cod.has(y), "a map is onto"):
            leave("it needs a map to be onto that need not be; ask for `some.surjection`.")
        return AbstractSurjection.of(self.dom, self.cod, self.image)  # type: ignore[no-any-return]

    def __call__(self, label: Any) -> Any:
        return label_of(self.at(self.dom.member(label)))

    def __rshift__(self, other: Any) -> Any:
        if not isinstance(other, AbstractMap):
            return NotImplemented if isinstance(other, Opaque) else abstract(other, AbstractMap)
        self.cod.require_equal(other.dom)
        return _common_kind(self, other).of(self.dom, other.cod, other.at(self.image))

    def __matmul__(self, other: Any) -> Any:
        dom, cod = self.dom * abstract(other, AbstractMap).dom, self.cod * other.cod
        x, y = set_of(dom).generic
        return _common_kind(self, other).of(set_of(dom), set_of(cod), (self.at(x), other.at(y)))

    def __eq__(self, other: Any) -> bool:
        self.dom.require_equal(abstract(other, AbstractMap).dom)
        self.cod.require_equal(other.cod)
        return RUNNING.get().decide(self.dom.nodes, self.agreement(other), "two maps are equal")

    __hash__ = Opaque.__hash__

    def agreement(self, other: AbstractMap) -> tuple[Polynomial, Polynomial]:
        """Two sides that are equal just if two parallel maps are."""
        inside = self.dom.has(self.dom.generic)
        return inside * equal(leaves(self.image), leaves(other.at(self.dom.generic))), inside


class AbstractSurjection(AbstractMap, Surjection):
    pass


class AbstractBijection(AbstractSurjection, Bijection):
    @property
    def inverse(self) -> Any:
        return _inverse(self)


def _common_kind(*maps: Map) -> type[AbstractMap]:
    kinds = AbstractBijection, AbstractSurjection, AbstractMap
    return next(kind for kind in kinds if all(isinstance(p, kind) for p in maps))


def _inverse(p: AbstractMap) -> Any:
    """Solves p(x) = y for x, and then proves that the solution undoes p on both sides."""
    solved: dict[Any, Term] = {}
    value: Term
    for term, value in zip(leaves(p.image), p.cod.nodes, strict=True):
        while isinstance(term, Call) and term.symbol.kind is Kind.BIJECTION:
            (argument,) = term.arguments
            term, value = argument, Call(term.symbol, (value,), argument.sort, not term.is_inverse)
        solved.setdefault(term, value)
    for equation in p.dom.equations:
        for s, t in equation, equation[::-1]:
            solved.setdefault(s, substituted(t, solved))
    image = mapped(lambda node: solved.get(node, node), p.dom.generic)
    argument, inside = RUNNING.get(), p.cod.has(p.cod.generic)
    back, purpose = AbstractBijection.of(p.cod, p.dom, image), "a map is a bijection"
    if not all(variables(term) <= set(p.cod.nodes) for term in leaves(image)):
        leave(f"the rules cannot show that {purpose}; build it from canonical ones.")
    argument.require(inside * p.dom.has(image), inside, purpose)
    for there, home in (p, back), (back, p):
        agreeing, everywhere = identity(there.dom).agreement(there >> home)
        argument.require(agreeing, everywhere, purpose)
    return back


@reads("Map")
def _map(cls: type, mapping: Any, cod: Any = None) -> AbstractMap:
    p: AbstractMap = abstract(mapping, AbstractMap)
    if cod is not None:
        p.cod.require_equal(cod)
    if isinstance(p, cls):
        return p
    return _inverse(_inverse(p)) if issubclass(cls, Bijection) else p.require_onto()


@reads("Map.identity")
def identity(on: Any) -> Any:
    return AbstractBijection.of(on := set_of(on), on, on.generic)


@reads("Map.terminal")
def _terminal(cls: type, dom: Any) -> Any:
    dom = set_of(dom)
    return _map(cls, (AbstractSurjection if dom.is_whole else AbstractMap).of(dom, _POINT, ()))


@reads("Map.from_function")
def _from_function(cls: type, dom: Any, func: Any, cod: Any = None) -> Any:
    if cod is None:
        leave("it makes a map onto an image that depends on the labels; give `cod`.")
    dom, cod = set_of(dom), set_of(cod)
    label, image = dom.cell(func, cod.member)
    back = dict(zip(leaves(label), dom.nodes, strict=True))
    return _map(cls, AbstractMap.of(dom, cod, mapped(lambda term: substituted(term, back), image)))


@reads("_recoding_of_two")
def _recoding(source: Any, target: Any, roles: str) -> None:
    set_of(source).require_equal(target)
