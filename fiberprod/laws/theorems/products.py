"""Abstract pullbacks and grids: sets whose labels are tuples."""

from collections.abc import Mapping
from typing import Any

from fiberprod.laws.theorems.argument import RUNNING, leave
from fiberprod.laws.theorems.opaque import abstract, reads
from fiberprod.laws.theorems.sets import (
    AbstractMap,
    AbstractSet,
    AbstractSurjection,
    leaves,
    set_of,
)
from fiberprod.laws.theorems.terms import ONE
from fiberprod.sets import Grid, Map, Pullback, Surjection


class AbstractPullback(AbstractSet, Pullback):
    p: AbstractMap
    q: AbstractMap

    @property
    def fst(self) -> Any:
        kind = AbstractSurjection if isinstance(self.q, Surjection) else AbstractMap
        return kind.of(self, self.p.dom, self.generic[0])

    @property
    def snd(self) -> Any:
        kind = AbstractSurjection if isinstance(self.p, Surjection) else AbstractMap
        return kind.of(self, self.q.dom, self.generic[1])

    @property
    def base(self) -> Any:
        return self.fst >> self.p

    def lift(self, u: Any, v: Any) -> Any:
        abstract(u, AbstractMap).dom.require_equal(abstract(v, AbstractMap).dom)
        agreeing, everywhere = (u >> self.p).agreement(v >> self.q)
        RUNNING.get().require(agreeing, everywhere, "a square commutes")
        return AbstractMap.of(u.dom, self, (u.image, v.at(u.dom.generic)))


@reads("Pullback")
def pullback(cls: type, p: Any, q: Any) -> AbstractPullback:
    abstract(p, AbstractMap).cod.require_equal(abstract(q, AbstractMap).cod)
    x, y = p.dom.new_label(), q.dom.new_label()
    (left, first), (right, second) = p.dom.conditions(x), q.dom.conditions(y)
    return AbstractPullback.make(
        p=p,
        q=q,
        generic=(x, y),
        equations=(*left, *right, *zip(leaves(p.at(x)), leaves(q.at(y)), strict=True)),
        guard=ONE if first is second is ONE else first * second,
        form=(p.dom.form, q.dom.form) if p.dom.form or q.dom.form else None,
    )


def pairs(first: Any, second: Any) -> AbstractPullback:
    return pullback(Pullback, Map.terminal(set_of(first)), Map.terminal(set_of(second)))


@reads("check_onto")
def _check_onto(square: AbstractPullback) -> AbstractPullback:
    square.p.require_onto()
    square.q.require_onto()
    return square


class AbstractGrid(AbstractSet, Grid):
    by_name: dict[str, AbstractSet]

    def levels(self, name: str) -> AbstractSet:
        if not isinstance(name, str) or name not in self.by_name:
            leave("it names a variable that the grid lacks; correct the name.")
        return self.by_name[name]

    def project(self, *names: str) -> Any:
        onto = grid(Grid, {name: self.levels(name) for name in names})
        if len(onto.variables) < len(names):
            leave("it names a variable twice; name it once.")
        return AbstractSurjection.of(self, onto, tuple([self.coordinate(x).image for x in names]))

    def coordinate(self, name: str) -> Any:
        levels = self.levels(name)
        return AbstractSurjection.of(self, levels, self.generic[self.variables.index(name)])


@reads("Grid")
def grid(cls: type, levels: Mapping[str, Any]) -> AbstractGrid:
    sets = {abstract(name, str): set_of(x) for name, x in abstract(levels, dict).items()}
    if not all(x.is_whole and not x.form for x in sets.values()):
        leave("it makes a grid from sets with conditions; give it sets from `some.finset`.")
    generic = tuple([x.new_label() for x in sets.values()])
    names = tuple(sets)
    return AbstractGrid.make(by_name=sets, variables=names, generic=generic, form=("grid", names))
