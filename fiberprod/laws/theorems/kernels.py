"""Abstract kernels: a polynomial at a label of the domain and one of the codomain."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fiberprod.laws.theorems import hypotheses
from fiberprod.laws.theorems.argument import RUNNING, leave
from fiberprod.laws.theorems.opaque import Opaque, abstract, reads, unsupported
from fiberprod.laws.theorems.products import AbstractGrid, pairs
from fiberprod.laws.theorems.sets import AbstractMap, AbstractSet, Tree, identity, leaves, set_of
from fiberprod.laws.theorems.terms import Polynomial, equal, variables
from fiberprod.laws.theorems.vectors import AbstractDist, AbstractVector
from fiberprod.probability import Kernel

MAX_POWER = 12


class AbstractKernel(Opaque, Kernel):
    """`parts` are the two kernels of which it is the composite, if it is one."""

    matrix: AbstractVector
    ends: tuple[AbstractSet, AbstractSet]
    parts: tuple[AbstractKernel, AbstractKernel] | None

    @staticmethod
    def of(
        dom: AbstractSet,
        cod: AbstractSet,
        entry: Callable[[Tree, Tree], Polynomial],
        parts: tuple[AbstractKernel, AbstractKernel] | None = None,
    ) -> AbstractKernel:
        both = pairs(dom, cod)
        matrix = AbstractVector.of(both, entry(*both.generic))
        return AbstractKernel.make(matrix=matrix, ends=(dom, cod), parts=parts)

    @property
    def dom(self) -> AbstractSet:
        return self.ends[0]

    @property
    def cod(self) -> AbstractSet:
        return self.ends[1]

    def at(self, x: Tree, y: Tree) -> Polynomial:
        return self.matrix.at((x, y))

    def __call__(self, label: Any) -> Any:
        if isinstance(label, AbstractDist):
            return label.bind(self)
        return AbstractDist.of(self.cod, self.at(self.dom.member(label), self.cod.generic))

    def __rshift__(self, other: Any) -> Any:
        then = _kernel(other)
        self.cod.require_equal(then.dom)
        y = self.cod.new_label()

        def entry(x: Tree, z: Tree) -> Polynomial:
            return (self.cod.has(y) * self.at(x, y) * then.at(y, z)).sum(leaves(y))

        return self.of(self.dom, then.cod, entry, (self, then))

    def __rrshift__(self, other: Any) -> Any:
        return _kernel(other) >> self

    def __pow__(self, exponent: int) -> Any:
        if type(exponent) is not int or not 0 <= exponent <= MAX_POWER:
            unsupported("a power that is not a small natural number")()
        self.dom.require_equal(self.cod)
        power = from_map(identity(self.dom))
        for _ in range(exponent):
            power >>= self
        return power

    def __matmul__(self, other: Any) -> Any:
        dom, cod = pairs(self.dom, abstract(other, AbstractKernel).dom), pairs(self.cod, other.cod)
        return self.of(dom, cod, lambda x, y: self.at(x[0], y[0]) * other.at(x[1], y[1]))

    def __eq__(self, other: Any) -> bool:
        return bool(self.matrix == abstract(other, AbstractKernel).matrix)

    __hash__ = Opaque.__hash__

    @property
    def is_deterministic(self) -> bool:
        forks = RUNNING.get().taken
        answer: bool = self.matrix * self.matrix == self.matrix
        if answer and forks != RUNNING.get().taken and self.cod.is_whole:
            x, z = self.dom.new_label(), self.cod.new_label()
            reach, last = self.dom.has(x), self.at(x, z)
            if self.parts is not None:
                (first, second), y = self.parts, self.parts[0].cod.new_label()
                reach, last = first.matrix.extended((x, y)), second.at(y, z)
            hypotheses.determine(leaves(x), leaves(z), reach, last)
        return answer

    def dagger(self, prior: Any) -> Any:
        joint = self.joint(prior)
        return _disintegrated(joint, joint.carrier.snd, joint.carrier.fst)

    def equals(self, other: Any, *, almost_surely: Any = None) -> bool:
        if almost_surely is None:
            return bool(self == other)
        argument, mine = RUNNING.get(), self.joint(almost_surely)
        theirs, forks = abstract(other, AbstractKernel).joint(almost_surely), argument.taken
        answer: bool = mine == theirs
        if answer and forks != argument.taken and self.cod.is_whole:
            x, y = mine.carrier.generic
            where = almost_surely.extended(x)
            hypotheses.equate(leaves((x, y)), self.at(x, y), other.at(x, y), where)
        return answer

    def joint(self, prior: Any) -> Any:
        """The distribution of the input and the result. There must be a row wherever is mass."""
        abstract(prior, AbstractDist).carrier.require_like(self.dom)
        if self.dom.form not in (prior.carrier.form, ("cut", prior.carrier.form)):
            leave("it mixes grids that differ in their variables; take a marginal first.")
        both = self.matrix.carrier
        mass, has_row = prior.extended(both.generic[0]), self.dom.has(both.generic[0])
        if not self.dom.is_whole:
            RUNNING.get().require(mass * has_row, mass, "there is a row wherever there is mass")
        return AbstractDist.of(both, mass * self.matrix.formula)


def _kernel(value: Any) -> AbstractKernel:
    return from_map(value) if isinstance(value, AbstractMap) else abstract(value, AbstractKernel)


def _disintegrated(dist: AbstractVector, p: AbstractMap, outcome: AbstractMap) -> AbstractKernel:
    """The distribution of the outcome, given each value of p that has mass."""
    argument, masses = RUNNING.get(), dist.aggregate(p)
    weights = AbstractVector.of(p.cod, argument.power(masses.inside, -1))
    joint = (dist * weights.pull(p)).aggregate(pairs(p.cod, outcome.cod).lift(p, outcome))
    dom = p.cod.cut(argument.power(masses.inside, 0))
    return AbstractKernel.of(dom, outcome.cod, lambda x, y: joint.at((x, y)))


@reads("Dist.conditional")
def _conditional(dist: AbstractDist, *given: Any) -> AbstractKernel:
    if len(given) == 1 and not isinstance(given[0], str):
        return _disintegrated(dist, abstract(given[0], AbstractMap), identity(dist.carrier))
    on = abstract(dist.carrier, AbstractGrid)
    p = on.project(*given)
    return _disintegrated(dist, p, on.project(*(x for x in on.variables if x not in given)))


@reads("Dist.bind")
def _bind(dist: AbstractDist, kernel: Any) -> Any:
    if not isinstance(kernel, Kernel):
        kernel = _from_function(dist.carrier, kernel)
    joint = abstract(kernel, AbstractKernel).joint(dist)
    return joint.aggregate(joint.carrier.snd)


@reads("Kernel.from_map")
def from_map(p: Any) -> AbstractKernel:
    abstract(p, AbstractMap).dom.require_inhabited()
    return AbstractKernel.of(p.dom, p.cod, lambda x, y: equal(leaves(p.at(x)), leaves(y)))


@reads("Kernel.copy")
def _copy(on: Any) -> AbstractKernel:
    return from_map(pairs(on, on).lift(identity(on), identity(on)))


@reads("Kernel.from_function")
def _from_function(dom: Any, row: Any, cod: Any = None) -> AbstractKernel:
    dom = set_of(dom).require_inhabited()
    label, dist = dom.cell(row, lambda value: abstract(value, AbstractDist))
    on = dist.carrier
    used = {*on.guard.free, *(x for sides in on.equations for t in sides for x in variables(t))}
    if not used.isdisjoint(leaves(label)):
        leave("it makes rows whose carriers depend on the label; put them on one set.")
    if cod is not None:
        on.require_equal(cod)

    def entry(x: Tree, y: Tree) -> Polynomial:
        return dist.at(y).renamed(dict(zip(leaves(label), leaves(x), strict=True)))  # type: ignore[no-any-return]

    return AbstractKernel.of(dom, on, entry)
