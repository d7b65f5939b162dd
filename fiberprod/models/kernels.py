"""Kernels whose rows are models, such as a channel with an unknown rate of error.

Everything is done row by row, in steps that a model remembers. So evaluating at a point commutes
with every operation, also on the boundary of the space.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from toolz import unique

from fiberprod.combinations import left_markov
from fiberprod.errors import InputTypeError, ZeroMassError
from fiberprod.models.combining import common_space
from fiberprod.models.formulas import Formulas
from fiberprod.models.model import Model, as_model, built, checked
from fiberprod.models.recipes import Mixing, evaluated
from fiberprod.models.space import Space
from fiberprod.probability import Dist, Kernel, Parametric, Vector, parametric_kernel
from fiberprod.scalars.symbolic import Constraint, by_name
from fiberprod.sets import FinSet, Grid, Label, Map, product, recoding
from fiberprod.text import as_html, brief, require


class ModelKernel(Kernel):
    """A kernel for each point of a `space`. `Kernel` gives one if some row is a `Model`.

    >>> (e,) = fp.parameters("e")
    >>> noisy = fp.Kernel({0: fp.Model({0: 1 - e, 1: e}), 1: fp.Model({0: e, 1: 1 - e})})
    >>> (noisy**2)(0)[1], noisy.at(e="1/10")(0)
    (2*e*(1 - e), Dist({0: '9/10', 1: '1/10'}))
    """

    __slots__ = ("_rows", "_space")

    _rows: dict[Label, Model]
    _space: Space

    @staticmethod
    def of(dom: FinSet, rows: Sequence[Model | Dist], cod: FinSet) -> ModelKernel:
        """The kernel with a row for each label in turn. @private"""
        models = {x: _on(cod, as_model(row, "A row")) for x, row in zip(dom, rows, strict=True)}
        made = object.__new__(ModelKernel)
        object.__setattr__(made, "_whole", dom)
        object.__setattr__(made, "_rows", models)
        object.__setattr__(made, "_space", common_space(row.space for row in models.values()))
        return made

    @property
    def dom(self) -> FinSet:
        return self._whole

    @property
    def cod(self) -> FinSet:
        return next(iter(self._rows.values())).carrier

    @property
    def space(self) -> Space:
        """The parameter values at which every row is a distribution."""
        return self._space

    def at(self, point: Any = None, /, **named: Any) -> Kernel:
        """The plain kernel at a point of the space."""
        exact = self.space.check(by_name("A point", {} if point is None else point, **named))
        rows = {x: evaluated(row._recipe(), exact) for x, row in self._rows.items()}
        return Kernel.from_function(self.dom, rows.__getitem__, self.cod)

    @property
    def is_deterministic(self) -> bool:
        """Whether the kernel is deterministic at every point."""
        exact = [row._exact for row in self._rows.values()]
        return self.space.implies(
            Constraint.all(x.agree(x.vector * x.vector, x.vector) for x in exact)
        )

    def dagger(self, prior: Dist | Parametric) -> ModelKernel:
        """The Bayesian inverse, on the points at which each result that can occur has mass."""
        joint, pairs = self._joint_model(prior), product(self.dom, self.cod)
        observe = left_markov(pairs.snd, Map.identity(self.cod))
        rows: dict[Label, Any] = {}
        for y in self.cod:
            with suppress(ZeroMassError):
                posterior = observe(joint, Dist.point(y, on=self.cod))
                rows[y] = posterior.aggregate(observe.pullback.fst >> pairs.fst)
        possible = self.cod if len(rows) == self.cod.size else FinSet(rows.keys())
        return ModelKernel.of(possible, list(rows.values()), self.dom)

    def equals(self, other: Kernel, *, almost_surely: Dist | Parametric | None = None) -> bool:
        """Whether that holds at every point at which both kernels and the prior are valid."""
        require(other, Kernel, "The argument of `equals`")
        recoding(self.cod, other.cod, "The codomains")
        if almost_surely is None and self.dom != other.dom:
            return False
        prior = Dist.uniform(self.dom) if almost_surely is None else almost_surely
        f, g = (lifted(k)._joint_model(prior)._exact for k in (self, other))
        # The domains may differ by labels without mass, so both go on the pairs that have any.
        pairs = FinSet(unique([*f.vector.support, *g.vector.support]))
        mine, theirs = (Vector(dict(x.vector.nonzero()), on=pairs) for x in (f, g))
        both = Formulas(mine, {**f.divisors, **g.divisors}, common_space([f.space, g.space]))
        return both.space.implies(both.agree(mine, theirs))

    def __rshift__(self, other: Kernel | Map) -> ModelKernel:
        after = self._next(other)
        return ModelKernel.of(self.dom, [row.bind(after) for row in self._rows.values()], after.cod)

    def __rrshift__(self, other: Any) -> Any:
        if isinstance(other, Kernel | Map):
            return lifted(Kernel.from_map(other) if isinstance(other, Map) else other) >> self
        positions = Map.from_function(self.dom, {x: n for n, x in enumerate(self._rows)}.get)
        weights = as_model(other, "What a kernel follows").bind(Kernel.from_map(positions))
        # Rows without weight only narrow the space, so a sparse kernel stays cheap.
        places = {n: k for k, n in enumerate(weights._exact.vector.support)}
        packing = Map({n: places.get(n, 0) for n in weights}, FinSet(range(len(places))))
        weights, rows = built(self.space, [weights.aggregate(packing)]), list(self._rows.values())
        return checked(Mixing(), [weights, *(rows[n] for n in places)])

    def __pow__(self, steps: int) -> ModelKernel:
        power = super().__pow__(steps)
        if isinstance(power, ModelKernel):
            return power
        rows = [Model(power(x), where=self.space) for x in self.dom]  # The identity.
        return ModelKernel.of(self.dom, rows, self.cod)

    def __matmul__(self, other: Kernel) -> ModelKernel:
        require(other, Kernel, "The other factor of `@`")
        pairs = product(self.dom, other.dom)
        rows = [self._row(x) @ other._row(y) for x, y in pairs]
        return ModelKernel.of(pairs, rows, product(self.cod, other.cod))

    def __rmatmul__(self, other: Kernel) -> ModelKernel:
        require(other, Kernel, "The other factor of `@`")
        return lifted(other) @ self

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ModelKernel):
            return False if isinstance(other, Kernel) else NotImplemented
        return (
            self.dom == other.dom
            and self.space == other.space
            and all(row._shown == other._row(x)._shown for x, row in self._rows.items())
        )

    def __hash__(self) -> int:
        return hash((self.dom, self.cod, self.space))

    def __reduce__(self) -> tuple[object, ...]:
        return ModelKernel.of, (self.dom, list(self._rows.values()), self.cod)

    def _repr_html_(self) -> str:
        return super()._repr_html_() + as_html([], f"on {self.space!r}")

    def _row(self, label: Label) -> Any:
        Map.identity(self.dom)(label)  # Refuses an unknown label.
        return self._rows[label]

    def _joint_model(self, prior: Dist | Parametric) -> Model:
        """The model of the pair of input and result."""
        pairs = product(self.dom, self.cod)

        def tagged(x: Label, row: Model) -> Model:
            return row.aggregate(Map({y: (x, y) for y in self.cod}, cod=pairs))

        rows = [tagged(x, row) for x, row in self._rows.items()]
        return as_model(prior, "The prior").bind(ModelKernel.of(self.dom, rows, pairs))

    @property
    def _matrix(self) -> NoReturn:
        raise InputTypeError(
            f"This needs a plain kernel, but the rows of {brief(self)} are models; evaluate it "
            "with `at` first."
        )


@parametric_kernel.register(Model)
def _with_rows(_: Model, dom: FinSet, rows: Sequence[Model | Dist], cod: FinSet) -> ModelKernel:
    return ModelKernel.of(dom, rows, cod)


def lifted(kernel: Kernel) -> ModelKernel:
    """A kernel with each row as a model."""
    if isinstance(kernel, ModelKernel):
        return kernel
    return ModelKernel.of(kernel.dom, [kernel(x) for x in kernel.dom], kernel.cod)


def _on(cod: FinSet, row: Model) -> Model:
    """The row on the codomain. A row on a grid has to be on all of it."""
    if row.carrier is cod:
        return row
    if isinstance(row.carrier, Grid) or row.carrier == cod:
        recoding(row.carrier, cod, "The rows' carriers")
        return row.aggregate(Map.identity(cod))
    return row.aggregate(Map.from_function(row.carrier, lambda label: label, cod))
