"""Parametric models: maps from a space Θ into the distributions on a finite set (Example 3).

A model remembers the steps that built it. Evaluation follows them, operands first, so that a
point on the boundary gets rule Z and never the limit of a cancelled formula.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from html import escape
from operator import and_
from typing import Any, TypeAlias

import attrs

from fiberprod.combinations.combination import Combination, Family
from fiberprod.engine.tree import Tree
from fiberprod.errors import InputTypeError, ZeroMassError
from fiberprod.models import reciprocals
from fiberprod.models.combining import Formulas, Meeting
from fiberprod.models.entries import evaluated, mapped, nonempty, tidied, validated
from fiberprod.models.recipes import Recipe, Step, follow, packed, unpacked
from fiberprod.models.space import Space
from fiberprod.models.space.shortcuts import narrowed, shortened
from fiberprod.probability import display, events
from fiberprod.probability.dist import Dist
from fiberprod.probability.events import Event, Observable
from fiberprod.probability.vector import Vector
from fiberprod.scalars.symbolic import Constraint, RationalFunction
from fiberprod.scalars.symbolic.names import by_name
from fiberprod.sets.actions import Action
from fiberprod.sets.finset import FinSet
from fiberprod.sets.labels import Label
from fiberprod.sets.maps import Bijection, Map
from fiberprod.sets.pullback import product
from fiberprod.text import brief, pretty, require

Where: TypeAlias = Constraint | Space | Iterable[Constraint | Space]


@attrs.frozen(init=False, eq=False, repr=False)
class Model(Family):
    """A distribution for each point of a space. `values` and `on` are as for a `Vector`.

    The entries must sum to 1 on `where`, and the space is the part of it on which they are defined
    and non-negative. `==` compares formulas and constraints as they are written.

    >>> (t,) = fp.parameters("t")
    >>> coin = Model({"H": t, "T": 1 - t})
    >>> coin.space, coin.at(t="1/3")
    (Space([t >= 0, 1 - t >= 0]), Dist({'H': '1/3', 'T': '2/3'}))
    """

    _exact: Formulas
    _step: Step
    _operands: tuple[Model, ...]

    def __init__(
        self,
        values: Mapping[Any, Any] | Sequence[Any] | Vector,
        where: Where = (),
        on: FinSet | None = None,
    ) -> None:
        exact = validated((Dist if isinstance(values, Dist) else Vector)(values, on), where)
        self.__attrs_init__(exact, exact, ())

    @classmethod
    def _of(cls, exact: Formulas, step: Step, operands: Sequence[Model] = ()) -> Model:
        made = object.__new__(cls)
        made.__attrs_init__(exact, step, tuple(operands))
        return made

    @property
    def carrier(self) -> FinSet:
        """The set that the distributions are on."""
        return self._exact.vector.carrier

    @property
    def space(self) -> Space:
        """The parameter values at which the model is a distribution."""
        return self._exact.space

    @cached_property
    def dimension(self) -> int:
        """The dimension of the image, which may be less than that of the space.

        >>> a, b = fp.parameters("a b")
        >>> Model({0: a * b, 1: 1 - a * b}).dimension
        1
        """
        vector, divisors, space = self._exact
        masses = [RationalFunction.of(f) for _, f in vector.nonzero()]
        return reciprocals.image_dimension(masses, divisors, space)

    def __getitem__(self, label: Label) -> RationalFunction:
        return RationalFunction.of(self._formulas[label])

    def __iter__(self) -> Iterator[Label]:
        return iter(self.carrier)

    def __contains__(self, label: object) -> bool:
        if label in self.carrier:
            return True
        if isinstance(label, Vector | Model | Mapping):
            raise InputTypeError(
                f"`in` asks whether a model has a label, and {brief(label)} is none. Ask for a "
                "point with `point in model.space`, and for a distribution by `model.restrict` to "
                "the equations `equal(model[x], dist[x])`."
            )
        return False

    def items(self) -> Iterator[tuple[Label, RationalFunction]]:
        """Every cell with its formula, which holds wherever no margin in it is zero.

        >>> (t,) = fp.parameters("t")
        >>> dict(Model({0: t, 1: 1 - t}).items())
        {0: t, 1: 1 - t}
        """
        return ((label, RationalFunction.of(f)) for label, f in self._formulas.items())

    def at(self, point: Mapping[Any, Any] | None = None, /, **named: Any) -> Dist:
        """The distribution at a point of the space.

        >>> (t,) = fp.parameters("t")
        >>> Model({0: t, 1: 1 - t}).at({"t": 1})
        Dist({0: 1, 1: 0})
        """
        exact = self.space.check(by_name("A point", {} if point is None else point, **named))

        def value(step: Step, operands: list[Dist]) -> Dist:
            if isinstance(step, Formulas):
                vector = step.vector
                return vector if isinstance(vector, Dist) else evaluated(vector, exact)
            if isinstance(step, Combination):
                return applied(step, *operands)
            return operands[0].aggregate(step) if isinstance(step, Map) else operands[0]

        return follow(self._recipe(), value)

    def prob(self, event: Event) -> RationalFunction:
        """The probability of an event (see `Dist.prob`), as a formula that holds as in `items`.

        >>> fp.models.binomial(2, *fp.parameters("t")).prob({1, 2})
        t*(2 - t)
        """
        return self._total(*events.restricted(self._formulas._tree, self.carrier, event))

    def expect(self, func: Observable, *more: Observable) -> RationalFunction:
        """The mean of `func(label)`, or of a product (see `Dist.expect`), as a formula.

        >>> fp.models.binomial(2, *fp.parameters("t")).expect(lambda n: n)
        2*t
        """
        return self._total(*events.weighted(self._formulas._tree, self.carrier, (func, *more)))

    def _total(self, tree: Tree, node: int) -> RationalFunction:
        return shortened(self.space, [RationalFunction.of(tree.total(node))])[0]

    def aggregate(self, p: Map) -> Model:
        """The sum over each fiber of p (Algorithm 38).

        >>> (t,) = fp.parameters("t")
        >>> Model({0: t, 1: t, 2: 1 - 2 * t}).aggregate(fp.Map({0: "a", 1: "a", 2: "b"}))["a"]
        2*t
        """
        require(p, Map, "The argument of `aggregate`")
        return built(p, [self])

    def marginal(self, *names: str) -> Model:
        """On a grid, the aggregate onto these variables.

        >>> (t,) = fp.parameters("t")
        >>> Model([t, 0, 0, 1 - t], on=fp.Grid({"x": "ab", "y": "cd"})).marginal("y")["c",]
        t
        """
        return self.aggregate(self._exact.vector._grid.project(*names))

    def __matmul__(self, other: Model | Dist) -> Model:
        """The independent product, on pairs (Example 11)."""
        other = as_model(other, "The other factor of `@`")
        return self._combined(Combination(product(self.carrier, other.carrier)), self, other)

    def __rmatmul__(self, other: Dist) -> Model:
        return as_model(other, "The other factor of `@`") @ self

    def restrict(self, where: Where) -> Model:
        """The same model on the part of its space that satisfies more constraints.

        >>> (t,) = fp.parameters("t")
        >>> Model({0: t, 1: 1 - t}).restrict(fp.equal(t**2, t)).space.points()
        [{'t': mpq(0,1)}, {'t': mpq(1,1)}]
        """
        restricted = built(Space(where), [self])
        nonempty(restricted.space, "No point of the model satisfies the new constraints")
        return restricted

    def substitute(self, values: Mapping[Any, Any] | None = None, /, **named: Any) -> Model:
        """Replaces parameters, all at once, by rationals or by functions of any parameters.

        >>> s, t = fp.parameters("s t")
        >>> Model({0: t, 1: 1 - t}).substitute({"t": s**2})[0]
        s**2
        """
        new = by_name("A substitution", values, **named)
        nonempty(self.space.substitute(new), "The substitution never lands in the model's space")

        def own(space: Space) -> Space:
            return space.substitute({x: new[x] for x in space.parameters if x in new})

        def change(step: Step, operands: list[Model]) -> Model:
            if isinstance(step, Formulas) and not isinstance(step.vector, Dist):
                tree = mapped(step.vector, lambda f: f._substitute(new))
                step = step._replace(vector=Vector._of(step.vector.carrier, tree))
            if isinstance(step, Formulas):
                step = step._replace(space=own(step.space))
            return built(own(step) if isinstance(step, Space) else step, operands)

        return follow(self._recipe(), change)

    def is_invariant(
        self, b: Bijection | Action, via: Mapping[Any, Any] | Sequence[Mapping[Any, Any]]
    ) -> bool:
        """Whether `via` maps the space injectively into itself, with F(via)[b(x)] = F[x].

        This is Definition 29. Parameters that `via` leaves out stay as they are. For an
        `Action`, `via` is a list with one substitution for each generator.

        >>> (t,) = fp.parameters("t")
        >>> Model({0: t, 1: 1 - t}).is_invariant(fp.Bijection({0: 1, 1: 0}), via={"t": 1 - t})
        True
        """
        from fiberprod.models.invariance import is_invariant

        return is_invariant(self, b, via)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        return self is other or (self.space == other.space and self._formulas == other._formulas)

    def __hash__(self) -> int:
        return hash((self.carrier, self.space))

    def __reduce__(self) -> tuple[object, ...]:
        return _unpickled, (packed(self._recipe()),)

    def __repr__(self) -> str:
        text = display.constructor("Model", self.carrier, self._formulas._tree)
        return f"{text[:-1]}, where={self.space!r}{text[-1]}"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return f"{display.plain('Model', self.carrier, self._formulas._tree)}\non {self.space!r}"

    def _repr_html_(self) -> str:
        table = display.html("Model", self.carrier, self._formulas._tree)
        return f"{table}<p>on {escape(repr(self.space))}</p>"

    @cached_property
    def _formulas(self) -> Vector:
        """The entries as they are where no margin vanishes that can be positive."""
        vector, divisors, space = self._exact
        if not divisors:
            return vector
        values = reciprocals.typical(divisors, space)

        def resolved(f: RationalFunction) -> Any:
            try:
                return f._substitute(values)
            except ZeroMassError:  # This is the weight of a block that is empty on the whole space.
                return 0

        return Vector._of(self.carrier, mapped(vector, resolved))

    def _recipe(self) -> Recipe:
        """The steps that built this model, flat and each once, with its own last."""
        recipe: Recipe = []
        places: dict[int, int] = {}
        todo = [self]
        while todo:
            if missing := [x for x in todo[-1]._operands if id(x) not in places]:
                todo += missing[::-1]
            elif id(model := todo.pop()) not in places:
                places[id(model)] = len(recipe)
                recipe.append((model._step, tuple([places[id(x)] for x in model._operands])))
        return recipe

    @staticmethod
    def _combined(combination: Combination, first: Any, second: Any) -> Model:
        from fiberprod.models.consistency import combine
        from fiberprod.models.variants import structured

        f, g = as_model(first, "The first operand"), as_model(second, "The second operand")
        if isinstance(combination.margin, Vector | Family):
            return structured(combination.pullback, f, as_model(combination.margin, "h"), g)
        return combine(combination, [f, g])


def as_model(value: Any, role: str) -> Model:
    """A model as it is, or a distribution as a constant model."""
    if not isinstance(value, Model | Dist):
        raise InputTypeError(f"{role} must be a Model or a Dist, not {brief(value)}.")
    return value if isinstance(value, Model) else Model(value)


def applied(step: Combination, f: Dist, g: Dist, h: Dist | None = None) -> Dist:
    """A combination step at one point."""
    return (step if h is None else Combination(step.pullback, h))(f, g)


def joined(step: Combination, operands: Sequence[Model], meeting: Meeting, space: Space) -> Model:
    """A combination step on the part of the operands' common space where rule Z succeeds."""
    if step.margin is not None or len(operands) == 3:
        space = narrowed(space, meeting.rule_z())
    return Model._of(meeting.combined(space), step, operands)


def built(step: Step, operands: Sequence[Model]) -> Model:
    """The result of a step that is known to be valid."""
    if isinstance(step, Formulas):
        return Model._of(step, step)
    if isinstance(step, Combination):
        meeting = Meeting(step, [x._exact for x in operands])
        return joined(step, operands, meeting, reduce(and_, (x.space for x in operands)))
    vector, divisors, space = operands[0]._exact
    if isinstance(step, Space):
        return Model._of(Formulas(vector, divisors, space & step), step, operands)
    summed = tidied(vector.aggregate(step), space)
    return Model._of(Formulas(summed, divisors, space), step, operands)


def _unpickled(recipe: list[tuple[Any, tuple[int, ...]]]) -> Model:
    def apply(step: Any, operands: list[Model]) -> Model:
        return built(unpacked(step, [x.carrier for x in operands]), operands)

    return follow(recipe, apply)
