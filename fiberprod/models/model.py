"""Parametric models: maps from a space Θ into the distributions on a finite set (Example 3).

A model remembers the steps that built it. Evaluation follows them, operands first, so that a
point on the boundary gets rule Z and never the limit of a cancelled formula.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs

from fiberprod.combinations import Combination, Family
from fiberprod.errors import InputTypeError, ZeroMassError
from fiberprod.models import invariance, recipes, reciprocals
from fiberprod.models.formulas import Formulas, nonempty, spelled, summable, validated
from fiberprod.models.invariance import Vias
from fiberprod.models.recipes import Gluing, History, Recipe, Step
from fiberprod.models.space import Space, Where
from fiberprod.probability import (
    Dist,
    Event,
    Kernel,
    Names,
    Observable,
    Parametric,
    Vector,
    following,
    independence,
    kernel_for,
    parts,
)
from fiberprod.scalars.annotations import Exact
from fiberprod.scalars.symbolic import Constraint, RationalFunction, by_name, parameters
from fiberprod.sets import Action, Bijection, FinSet, Grid, Label, Map, named, product
from fiberprod.text import as_html, brief, pretty, require

_FEW_VARIABLES = 3
_Shown: type[Vector] = type("Model", (Vector,), {})  # A vector prints the name of its class.


@attrs.frozen(init=False, eq=False, repr=False)
class Model(Family, Parametric):
    """A distribution for each point of a space. `values` and `on` are as for a `Vector`.

    The entries must sum to 1 on `where`, and the space is the part of it on which they are defined
    and non-negative. `==` compares formulas and constraints as they are written.

    >>> (t,) = fp.parameters("t")
    >>> coin = Model({"H": t, "T": 1 - t})
    >>> coin.space, coin.at(t="1/3")
    (Space([t >= 0, 1 - t >= 0]), Dist({'H': '1/3', 'T': '2/3'}))
    """

    _exact: Formulas
    _history: History

    def __init__(
        self,
        values: Mapping[Any, Exact] | Sequence[Exact | Sequence[Any]] | Vector,
        where: Where = (),
        on: FinSet | None = None,
    ) -> None:
        exact = validated((Dist if isinstance(values, Dist) else Vector)(values, on), where)
        self.__attrs_init__(exact, History(exact))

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
        masses = [RationalFunction.of(f) for _, f in self._exact.vector.nonzero()]
        return reciprocals.image_dimension(masses, self._exact.divisors, self.space)

    def __getitem__(self, label: Label) -> RationalFunction:
        return RationalFunction.of(self._exact.typical[label])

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
        return ((label, RationalFunction.of(f)) for label, f in self._exact.typical.items())

    def at(self, point: Mapping[Any, Any] | None = None, /, **named: Any) -> Dist:
        """The distribution at a point of the space.

        >>> (t,) = fp.parameters("t")
        >>> Model({0: t, 1: 1 - t}).at({"t": 1})
        Dist({0: 1, 1: 0})
        """
        exact = self.space.check(by_name("A point", {} if point is None else point, **named))
        return recipes.evaluated(self._recipe(), exact)

    def prob(self, event: Event) -> RationalFunction:
        """The probability of an event (see `Dist.prob`), as a formula that holds as in `items`.

        >>> fp.models.binomial(2, *fp.parameters("t")).prob({1, 2})
        t*(2 - t)
        """
        formulas = parts.cast(Dist, self._exact.typical)
        if isinstance(event, Mapping) and isinstance(grid := self.carrier, Grid):
            names = [name for name in grid.variables if name in event]
            if len(names) == len(event) <= _FEW_VARIABLES:
                # Partial sums of a margin stay short; under evidence they need not.
                formulas = formulas.marginal(*names)
        return RationalFunction.of(formulas.prob(event))

    def expect(self, func: Observable, *more: Observable) -> RationalFunction:
        """The mean of `func(label)`, or of a product (see `Dist.expect`), as a formula.

        >>> fp.models.binomial(2, *fp.parameters("t")).expect(lambda n: n)
        2*t
        """
        return RationalFunction.of(parts.cast(Dist, self._exact.typical).expect(func, *more))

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
        return self.aggregate(named(self.carrier).project(*names))

    def bind(self, kernel: Kernel | Callable[[Label], Dist | Model]) -> Model:
        """The result of a kernel (see `Dist.bind`), at the points at which both are valid."""
        kernel = kernel_for(parts.cast(Dist, self._exact.vector), kernel)
        return built(kernel, [self]) if type(kernel) is Kernel else kernel.__rrshift__(self)

    def __rshift__(self, other: Kernel | Map) -> Model:
        """A kernel after a model is `bind`, and a map is `aggregate`."""
        return self.aggregate(other) if isinstance(other, Map) else self.bind(following(other))

    def independence(self, a: Names, b: Names, given: Names = ()) -> Constraint:
        """The constraint that holds at just the points of the space where `is_independent` does.

        >>> (t,) = fp.parameters("t")
        >>> F = Model([t / 2, (1 - t) / 2, "1/6", "1/3"], on=fp.Grid({"x": "ab", "y": "cd"}))
        >>> F.restrict(F.independence("x", "y")).space.points()
        [{'t': mpq(1,3)}]
        """
        exact = self._exact
        masses = summable(exact.vector, exact.divisors, exact.space)
        return exact.agree(*independence.sides(masses, a, b, given))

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
        return recipes.follow(recipes.reparametrized(self._recipe(), new), built)

    def is_invariant(self, b: Bijection | Action, via: Vias) -> bool:
        """Whether `via` maps the space injectively into itself, with F(via)[b(x)] = F[x].

        This is Definition 29. Parameters that `via` leaves out stay as they are. For an
        `Action`, `via` is a list with one substitution for each generator.

        >>> (t,) = fp.parameters("t")
        >>> Model({0: t, 1: 1 - t}).is_invariant(fp.Bijection({0: 1, 1: 0}), via={"t": 1 - t})
        True
        """
        return invariance.is_invariant(self._exact, self._recipe(), b, via)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        return self is other or (
            self.space == other.space and self._exact.typical == other._exact.typical
        )

    def __hash__(self) -> int:
        return hash((self.carrier, self.space))

    def __reduce__(self) -> tuple[object, ...]:
        steps = [(recipes.packed(x.step, x.carriers), at) for x, at in self._history.listed()]
        return _unpickled, (steps,)

    def __repr__(self) -> str:
        text = repr(self._shown)
        return f"{text[:-1]}, where={self.space!r}{text[-1]}"

    _repr_pretty_ = pretty

    def __str__(self) -> str:
        return f"{self._shown}\non {self.space!r}"

    def _repr_html_(self) -> str:
        return self._shown._repr_html_() + as_html([], f"on {self.space!r}")

    @property
    def _shown(self) -> Vector:
        return parts.cast(_Shown, self._exact.typical)

    def _recipe(self) -> Recipe:
        return [(part.step, places) for part, places in self._history.listed()]

    @staticmethod
    def _combined(combination: Combination, first: Any, second: Any) -> Model:
        f, g = as_model(first, "The first operand"), as_model(second, "The second operand")
        if isinstance(combination.margin, Vector | Model):
            return checked(Combination(combination.pullback), _apart(f, g, combination.margin))
        return checked(combination, [f, g])

    @staticmethod
    def _glued(tables: Sequence[Any], margin: Any) -> Model:
        models = [as_model(table, "Each table that is glued to a model") for table in tables]
        if isinstance(margin, Vector | Model):
            return checked(Gluing("given"), _apart(models[0], models[1], margin))
        return checked(Gluing(margin), models)


def as_model(value: object, role: str) -> Model:
    """A model as it is, or a distribution as a constant model."""
    if not isinstance(value, Model | Dist):
        raise InputTypeError(f"{role} must be a Model or a Dist, not {brief(value)}.")
    return value if isinstance(value, Model) else Model(value)


def unchecked(entries: Vector, space: Space) -> Model:
    """The model of a table that is known to be a distribution at every point of a space."""
    return built(Formulas(entries, {}, space), ())


def built(step: Step, operands: Sequence[Model], *, check: bool = False) -> Model:
    """The result of a step. Without `check`, the step is known to be valid."""
    exact = recipes.derived(step, [x._exact for x in operands], check=check)
    made = object.__new__(Model)
    carriers = [x.carrier for x in operands if isinstance(step, Map | Combination)]
    made.__attrs_init__(exact, History(step, tuple(x._history for x in operands), tuple(carriers)))
    return made


def checked(step: Step, operands: Sequence[Model]) -> Model:
    """The result of a step on models that share their parameters, unless it has no point."""
    model = built(step, operands, check=True)
    if model.space.is_empty:
        point = Space(x.space for x in operands).witness() or {}
        try:
            recipes.evaluated(model._recipe(), point)
        except ZeroMassError as error:
            example = f" At {spelled(point)}:" if point else ""
            raise ZeroMassError(f"Rule Z fails on the whole space.{example} {error}") from None
    return model


def suffixed(model: Model, suffix: str) -> Model:
    """A copy whose parameters end in the suffix."""
    if not (suffix and (names := model.space.parameters)):
        return model
    copies = dict(zip(names, parameters([name + suffix for name in names]), strict=True))
    return recipes.follow(recipes.reparametrized(model._recipe(), copies), built)


def _apart(f: Model, g: Model, h: object) -> list[Model]:
    """The operands of a structured combination: f(t_1) with g(t_3), under the margin h(t_2)."""
    return [suffixed(f, "_1"), suffixed(g, "_3"), suffixed(as_model(h, "h"), "_2")]


def _unpickled(steps: list[tuple[Any, tuple[int, ...]]]) -> Model:
    def apply(step: Any, operands: list[Model]) -> Model:
        return built(recipes.unpacked(step, [x.carrier for x in operands]), operands)

    return recipes.follow(steps, apply)
