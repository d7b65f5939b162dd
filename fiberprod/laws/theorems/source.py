"""The source whose inputs are abstract. Each stands for all that `Source` could give in its place.

Operands are built from a margin and shares, as they are in numbers, so consistency needs no
hypothesis. `cospan`, `zigzag`, `operands`, `chain` and `assume` are inherited.
"""

from collections.abc import Callable, Iterable
from functools import partial
from inspect import ismethod
from typing import Any

from fiberprod.laws.scope import Inputs
from fiberprod.laws.source import Source
from fiberprod.laws.supply import skip_unless
from fiberprod.laws.theorems.argument import RUNNING, leave
from fiberprod.laws.theorems.hypotheses import exists, function, identify, shares, weight
from fiberprod.laws.theorems.kernels import AbstractKernel
from fiberprod.laws.theorems.numbers import number
from fiberprod.laws.theorems.opaque import abstract, unsupported
from fiberprod.laws.theorems.printing import index_of
from fiberprod.laws.theorems.rules import Definition, Implication
from fiberprod.laws.theorems.sets import (
    AbstractBijection,
    AbstractMap,
    AbstractSet,
    AbstractSurjection,
    Tree,
    label_of,
    leaves,
    mapped,
    set_of,
)
from fiberprod.laws.theorems.terms import ONE, Kind, Node, Polynomial, fresh
from fiberprod.laws.theorems.vectors import AbstractDist, AbstractVector

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


class AbstractSource(Source):
    def __init__(self, inputs: Inputs) -> None:
        self._is_consistent = inputs == "consistent"
        self._elements = 0

    def __getattribute__(self, name: str) -> Any:
        found = super().__getattribute__(name)
        return partial(_outside_cells, found) if ismethod(found) else found

    def __getattr__(self, name: str) -> Any:
        return unsupported("an input that has no abstract form")()

    # Sets and maps.

    def finset(self) -> Any:
        return _new_set("XYZW")

    def surjection(self, onto: Any = None) -> Any:
        onto = self._base() if onto is None else set_of(onto)
        return _new_surjection(_new_set("IJL"), onto)

    def quotient(self, of: Any) -> Any:
        return _new_surjection(set_of(of).require_inhabited(), self._base())

    def map(self, dom: Any, cod: Any) -> Any:
        return AbstractMap.of(dom := set_of(dom), cod := set_of(cod), _new_image("φψχ", dom, cod))

    def lift(self, u: Any, through: Any) -> Any:
        abstract(through, AbstractMap).require_onto().cod.require_equal(
            abstract(u, AbstractMap).cod
        )
        if not (through.dom.is_whole and through.cod.is_whole):
            unsupported("a lift between sets with conditions")()
        v = self.map(u.dom, through.dom)
        for left, right in zip(leaves(through.at(v.image)), leaves(u.image), strict=True):
            identify(left, right)
        return v

    def permutation(self, of: Any) -> Any:
        if not (isinstance((of := set_of(of)).generic, Node) and of.is_whole):
            unsupported("a permutation of a set that `some` did not give")()
        image = function("στρ", of.nodes, of.generic.sort, Kind.BIJECTION)
        return AbstractBijection.of(of, of, image)

    def symmetry(self, *maps: Any) -> tuple[Any, ...]:
        moves = tuple([self.permutation(abstract(p, AbstractMap).dom) for p in maps])
        induced = self.permutation(maps[0].cod)
        for p, move in zip(maps, moves, strict=True):
            identify((move >> p).image, (p >> induced).image)
        return moves

    def element(self, of: Any) -> Any:
        argument = RUNNING.get()
        if not isinstance(of, AbstractSet):
            if isinstance(of, set | frozenset) or not isinstance(of, Iterable):
                unsupported("an element of something without an order")()
            skip_unless(options := list(of))
            return options[argument.choose(len(options))]
        self._elements += 1
        subscript = str(self._elements).translate(_SUBSCRIPTS)
        label = mapped(lambda x: function([index_of(x) + subscript], (), x.sort), of.generic)
        argument.context *= of.has(label)
        return label_of(label)

    def event(self, on: Any) -> Any:
        if (on := set_of(on)).form:
            unsupported("an event on a grid")()
        member = Polynomial.of(weight("EFG", on.nodes, Kind.NONNEGATIVE))
        return on.cut(RUNNING.get().power(member, 0))

    # Numbers and distributions.

    def number(self) -> Any:
        return number(Polynomial.of(weight("cde", (), Kind.SIGNED)))

    def weight(self, positive: bool = False) -> Any:
        RUNNING.get().fractions.append(t := weight("t", (), _mass(positive)))
        return number(Polynomial.of(t))

    def vector(self, on: Any) -> Any:
        entry = weight("uv", (on := set_of(on)).nodes, Kind.SIGNED)
        return AbstractVector.of(on, Polynomial.of(entry))

    def counts(self, on: Any) -> Any:
        entry = weight("ν", (on := set_of(on).require_inhabited()).nodes, Kind.NONNEGATIVE)
        counts = AbstractVector.of(on, Polynomial.of(entry))
        exists(ONE, counts.total.formula)
        return counts

    def dist(self, on: Any, positive: bool = False) -> Any:
        return _new_dist("fgh", on, positive)

    def refinement(self, margin: Any, p: Any, positive: bool = False) -> Any:
        p = abstract(p, AbstractMap).require_onto()
        mass, k = abstract(margin, AbstractDist).pull(p).formula, p.cod.new_label()
        nodes, fiber = p.dom.nodes, p.cod.has(k) * p.over(p.dom.generic, k)
        share = shares(weight("abc", nodes, _mass(positive)), nodes, fiber)
        atom = weight("fgh", nodes, Kind.NONNEGATIVE)
        RUNNING.get().define(Definition(f"definition of {atom.symbol.name}", atom, mass * share))
        return AbstractDist.of(p.dom, Polynomial.of(atom))

    def kernel(self, dom: Any, cod: Any) -> Any:
        dom, cod = (set_of(on).require_inhabited() for on in (dom, cod))

        def entry(x: Tree, y: Tree) -> Polynomial:
            return shares(weight("κλμ", leaves((x, y)), Kind.NONNEGATIVE), leaves(y), cod.has(y))

        return AbstractKernel.of(dom, cod, entry)

    def _base(self) -> Any:
        return _new_set("MN")

    def _dist(self, on: Any, positive: bool) -> Any:
        return _new_dist("m", on, positive)

    def _partner(self, margin: Any, q: Any, positive: bool) -> Any:
        # A new margin stands for the same one too.
        return self.refinement(
            margin if self._is_consistent else self._dist(q.cod, positive), q, positive
        )


def _outside_cells(method: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    RUNNING.get().require_whole_law("asks `some` for inputs")
    return method(*arguments, **options)


def _mass(positive: bool) -> Kind:
    return Kind.POSITIVE if positive else Kind.NONNEGATIVE


def _new_set(letters: str) -> AbstractSet:
    argument = RUNNING.get()
    node = fresh(argument.name(letters))
    argument.theory.implications.append(Implication((), (), (node,), ()))
    return AbstractSet.make(generic=node)


def _new_image(letters: str, dom: AbstractSet, cod: AbstractSet) -> Tree:
    """The value of a new map. Outside `dom` it may be any label of `cod`."""
    if cod.require_inhabited().guard is not ONE:
        leave("it asks for a map into a support or an event; ask for one into the whole set.")
    image = mapped(lambda node: function(letters, dom.nodes, node.sort), cod.generic)
    for left, right in cod.conditions(image)[0]:
        identify(left, right)
    return image


def _new_surjection(dom: AbstractSet, cod: AbstractSet) -> AbstractMap:
    p: AbstractMap = AbstractSurjection.of(dom, cod, _new_image("pqrs", dom, cod))
    x, y = dom.new_label(), cod.new_label()
    exists(cod.has(y), p.over(x, y).sum(leaves(x)))
    return p


def _new_dist(letters: str, on: Any, positive: bool) -> AbstractDist:
    on = set_of(on).require_inhabited()
    atom = weight(letters, on.nodes, _mass(positive))
    return AbstractDist.make(
        carrier=on, formula=shares(atom, on.nodes, on.has(on.generic)), atom=atom
    )
