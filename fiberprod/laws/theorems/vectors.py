"""Abstract vectors: a polynomial at the generic label of a set.

A vector's polynomial says nothing outside its carrier, so sums and comparisons multiply by the
carrier's membership. Subtraction and rule Z are inherited, and run as they do on numbers.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from toolz import unique

from fiberprod.errors import InconsistentError, ZeroMassError
from fiberprod.laws.theorems import hypotheses
from fiberprod.laws.theorems.argument import RUNNING, leave
from fiberprod.laws.theorems.numbers import compact, formula_of, number, over
from fiberprod.laws.theorems.opaque import Opaque, abstract, reads, unsupported
from fiberprod.laws.theorems.products import AbstractGrid, grid, pairs
from fiberprod.laws.theorems.sets import AbstractMap, AbstractSet, Tree, leaves, set_of
from fiberprod.laws.theorems.terms import ONE, ZERO, Atom, Polynomial, equal
from fiberprod.probability import Dist, Vector
from fiberprod.sets import Grid


class AbstractVector(Opaque, Vector):
    """`formula` is its entry at the generic label of the carrier."""

    carrier: AbstractSet
    formula: Polynomial

    @classmethod
    def of(cls, carrier: AbstractSet, formula: Polynomial) -> Any:
        return cls.make(carrier=carrier, formula=compact(formula))

    def at(self, label: Tree) -> Polynomial:
        return self.formula.at(self.carrier.placing(label))

    def extended(self, label: Tree) -> Polynomial:
        """The entry, or 0 outside the carrier."""
        return self.carrier.has(label) * self.at(label)

    @property
    def inside(self) -> Polynomial:
        return self.carrier.has(self.carrier.generic) * self.formula

    def __getitem__(self, label: Any) -> Any:
        return number(self.at(self.carrier.member(label)))

    @property
    def total(self) -> Any:
        return number(self.inside.sum(self.carrier.nodes))

    @property
    def support(self) -> AbstractSet:
        if self.carrier.form:
            unsupported("the support of a vector on a grid")()
        return self.carrier.cut(RUNNING.get().power(self.inside, 0))

    def pull(self, p: Any) -> Any:
        abstract(p, AbstractMap).cod.require_equal(self.carrier)
        return AbstractVector.of(p.dom, self.at(p.image))

    def aggregate(self, p: Any) -> Any:
        abstract(p, AbstractMap).dom.require_equal(self.carrier)
        x = p.dom.new_label()
        return self.of(p.cod, (p.over(x, p.cod.generic) * self.at(x)).sum(leaves(x)))

    def marginal(self, *names: str) -> Any:
        return self.aggregate(abstract(self.carrier, AbstractGrid).project(*names))

    def __add__(self, other: Any) -> Any:
        abstract(other, AbstractVector)
        mine, theirs = self.carrier, other.carrier
        if isinstance(mine, Grid) and isinstance(theirs, Grid):
            is_reordered = set(mine.variables) == set(theirs.variables)
            other = other.marginal(*mine.variables) if is_reordered else other
        self.carrier.require_equal(other.carrier)
        return AbstractVector.of(self.carrier, self.formula + other.at(self.carrier.generic))

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, Vector):
            return AbstractVector.of(self.carrier, self.formula * formula_of(other))
        v, w = _together(self, other)
        return AbstractVector.of(v.carrier, v.formula * w.at(v.carrier.generic))

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, Vector):
            return super().__truediv__(other)
        return AbstractVector.of(self.carrier, over(self.formula, formula_of(other)))

    def where(self, event: Any) -> Any:
        x, argument = self.carrier.generic, RUNNING.get()
        abstract(event, AbstractSet).require_like(self.carrier)
        if event.form or self.carrier.form:
            unsupported("an event on a grid")()
        argument.require(event.has(x) * self.carrier.has(x), event.has(x), "an event is in its set")
        return AbstractVector.of(self.carrier, self.formula * event.has(x))

    def normalize(self) -> Any:
        if not _is_nonnegative(self):
            leave("it normalizes entries that may be negative; divide by the total instead.")
        return _vector(Dist, self / self.total)

    def __eq__(self, other: Any) -> bool:
        self.carrier.require_equal(abstract(other, AbstractVector).carrier)
        nodes, sides = self.carrier.nodes, (self.inside, other.extended(self.carrier.generic))

        def build_in(answer: bool) -> None:
            if answer and self.carrier.is_whole:
                hypotheses.equate(nodes, *sides)

        return RUNNING.get().decide(nodes, sides, None, build_in)

    __hash__ = Opaque.__hash__
    keys = values = items = nonzero = Opaque.__iter__


class AbstractDist(AbstractVector, Dist):
    """`atom` is the weight that it is, if it is an input on a grid."""

    atom: Atom | None = None
    independences: Sequence[hypotheses.Independence] = ()

    def __matmul__(self, other: Any) -> Any:
        both = pairs(self.carrier, abstract(other, AbstractDist).carrier)
        return AbstractDist.of(both, (self.pull(both.fst) * other.pull(both.snd)).formula)

    def prob(self, event: Any) -> Any:
        return self.where(event).total

    def given(self, event: Any) -> Any:
        return self.where(event).normalize()

    def expect(self, func: Any, *more: Any) -> Any:
        product = self
        for function in func, *more:
            product *= _from_function(Vector, self.carrier, function)
        return product.total

    def bind(self, kernel: Any) -> Any:
        return self.reading("Dist.bind")(self, kernel)

    def conditional(self, *given: Any) -> Any:
        return self.reading("Dist.conditional")(self, *given)

    def is_independent(self, a: Any, b: Any, given: Any = ()) -> bool:
        forks = RUNNING.get().taken
        answer = super().is_independent(a, b, given)
        if answer and forks != RUNNING.get().taken and self.atom is not None:
            on = abstract(self.carrier, AbstractGrid)
            groups = ([names] if isinstance(names, str) else names for names in (a, b, given))
            new = hypotheses.Independence(
                *(tuple(leaves(on.project(*unique(x)).image)) for x in groups)
            )
            object.__setattr__(self, "independences", known := (*self.independences, new))
            hypotheses.factorize(self.atom, known)
        return answer


def _together(v: AbstractVector, other: Any) -> tuple[AbstractVector, AbstractVector]:
    """Two vectors on one carrier. Grids are matched by name."""
    w: AbstractVector = abstract(other, AbstractVector)
    if isinstance(v.carrier, AbstractGrid) and isinstance(w.carrier, AbstractGrid):
        both = grid(Grid, v.carrier.by_name | w.carrier.by_name)
        v, w = (x.pull(both.project(*x.carrier.variables)) for x in (v, w))
    v.carrier.require_equal(w.carrier)
    return v, w


@reads("Vector")
def _vector(cls: type, values: Any, on: Any = None) -> Any:
    if type(values) is dict and not values:
        values = AbstractVector.of(set_of(on), ZERO)
    if not isinstance(values, AbstractVector):
        leave("it lists the entries of a vector; use `Vector.from_function`.")
    on = values.carrier if on is None else set_of(on)
    on.require_equal(values.carrier)
    if not issubclass(cls, Dist):
        return AbstractVector.of(on, values.at(on.generic))
    if not isinstance(values, Dist):
        if not RUNNING.get().is_nonnegative(values.inside):
            leave("it makes a Dist of entries that may be negative; leave it a Vector.")
        RUNNING.get().require(values.total.formula, ONE, "the masses add up to 1")
    return AbstractDist.of(on, values.at(on.generic))


@reads("Vector.from_function")
def _from_function(cls: type, on: Any, cell: Any) -> Any:
    on = set_of(on)
    label, formula = on.cell(cell, formula_of)
    back = dict(zip(leaves(label), on.nodes, strict=True))
    return _vector(cls, AbstractVector.of(on, formula.renamed(back)))


@reads("Dist.uniform")
def _uniform(on: Any) -> Any:
    return AbstractVector.of(set_of(on), ONE).normalize()


@reads("Dist.point")
def _point(label: Any, on: Any = None) -> Any:
    if on is None:
        leave("it makes a set of one label; give `Dist.point` its `on`.")
    on = set_of(on)
    return AbstractDist.of(on, equal(on.nodes, leaves(on.member(label))))


@reads("cast")
def _cast(kind: type, vector: AbstractVector) -> Any:
    """On numbers nothing is checked here, so the claim to be a distribution is proved."""
    return _vector(kind, vector)


@reads("reciprocal")
def _reciprocal(v: AbstractVector) -> Any:
    return AbstractVector.of(v.carrier, RUNNING.get().power(v.inside, -1))


@reads("indicator")
def _indicator(v: AbstractVector) -> Any:
    return AbstractVector.of(v.carrier, RUNNING.get().power(v.inside, 0))


@reads("has_zeros")
def _has_zeros(v: AbstractVector) -> bool:
    return True


@reads("is_nonnegative")
def _is_nonnegative(v: AbstractVector) -> bool:
    return isinstance(v, Dist) or RUNNING.get().is_nonnegative(v.inside)


@reads("stranded")
def _stranded(v: Any, divisor: Any) -> list[Any]:
    v, divisor = _together(abstract(v, AbstractVector), divisor)
    argument, top, bottom = RUNNING.get(), v.inside, divisor.extended(v.carrier.generic)

    def build_in(answer: bool) -> None:
        if answer:
            argument.assume_support(top, bottom)

    guard, question = argument.power(bottom, 0), "nothing but 0 is divided by 0"
    if len(top.terms) > 1:  # Single terms may be nonzero where their sum is zero.
        support = argument.power(top, 0)
        if argument.proves(support * guard, support, question):
            return []
    sides = top * guard, top
    return [] if argument.decide(v.carrier.nodes, sides, question, build_in) else [...]


@reads("_stranding")
def _stranding(*margins: Any) -> ZeroMassError:
    return ZeroMassError("There is weight on an empty block.")


@reads("_inconsistency")
def _inconsistency(*margins: Any) -> InconsistentError:
    error = InconsistentError("The margins differ.")
    error.differences = Opaque.make()  # type: ignore[assignment]
    return error
