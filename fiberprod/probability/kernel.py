"""Markov kernels: the morphisms of the Markov category of finite sets.

A kernel is a vector on pairs, its matrix, so applying and composing kernels are a product and an
aggregate. `>>` composes, `@` is the tensor product, and every set can be copied and discarded.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import attrs

from fiberprod import engine
from fiberprod.abstract import primitive
from fiberprod.engine import Product, Rows, Rule, Table
from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.probability import algebra, display
from fiberprod.probability.dist import Dist, following
from fiberprod.probability.matrices import (
    codomain,
    inhabited,
    pairing,
    pairs_of,
    relisted,
    stacked,
    support,
)
from fiberprod.probability.parametric import Parametric, parametric_kernel
from fiberprod.probability.reading import matrix
from fiberprod.probability.vector import Vector, reciprocal
from fiberprod.scalars.gate import natural
from fiberprod.scalars.integers import Array
from fiberprod.sets import (
    SHOWN,
    FinSet,
    Label,
    Map,
    Pullback,
    braiding,
    check_names,
    codes,
    product,
    recoding,
)
from fiberprod.text import brief, number, pretty, require


@attrs.frozen(init=False, eq=False, repr=False)
class Kernel:
    """A distribution on `cod` for each label of `dom`.

    `cod` is the carrier that the rows share, or else the union of their carriers. Rows may be
    models, which gives a `models.ModelKernel`.

    >>> step = Kernel({0: fp.Dist({0: "3/4", 1: "1/4"}), 1: fp.Dist({0: "1/4", 1: "3/4"})})
    >>> (step >> step)(0)
    Dist({0: '5/8', 1: '3/8'})
    """

    _matrix: Vector  # On the pairs of `dom` and `cod`.
    _whole: FinSet  # The set that `dom` was cut from. It knows the names of any variables.

    def __new__(cls, rows: Mapping[Any, Dist | Parametric]) -> Kernel:
        require(rows, Mapping, "The argument of Kernel, {label: Dist},")
        return _from_rows(FinSet(rows.keys()), list(rows.values()), None)

    @staticmethod
    def _of(matrix: Vector, whole: FinSet) -> Kernel:
        made = object.__new__(Kernel)
        made.__attrs_init__(matrix, whole)
        return made

    @property
    def dom(self) -> FinSet:
        """The labels that have a row."""
        return self._pairs.p.dom

    @property
    def cod(self) -> FinSet:
        """The carrier of every row."""
        return self._pairs.q.dom

    @staticmethod
    def from_matrix(rows: Sequence[Sequence[Any]] | Array, dom: FinSet, cod: FinSet) -> Kernel:
        """The kernel with a row of masses for each label of `dom`, both in their sets' order.

        >>> Kernel.from_matrix([["1/3", "2/3"]], fp.FinSet("a"), fp.FinSet("xy"))
        Kernel({'a': Dist({'x': '1/3', 'y': '2/3'})})
        """
        require(dom, FinSet, "The domain")
        require(cod, FinSet, "The codomain")
        pairs = product(inhabited(dom), inhabited(cod, "codomain"))
        table = Table(codes.rows(pairs), matrix(rows, (dom.size, cod.size), pairs))
        masses = algebra.nonnegative(Product.of(codes.cells(pairs), table), pairs)
        sums = (made := Vector._of(pairs, masses)).aggregate(pairs.fst)
        if sums._product.entries(codes.rows(dom)).common() != 1:
            label, total = next((x, total) for x, total in sums.items() if total != 1)
            raise InputValueError(
                f"The row of {brief(label)} adds up to {number(total)}, not 1; correct it."
            )
        return Kernel._of(made, dom)

    @staticmethod
    @primitive
    def from_function(
        dom: FinSet, row: Callable[[Label], Dist | Parametric], cod: FinSet | None = None
    ) -> Kernel:
        """The kernel whose row at x is `row(x)`. With `cod`, rows may be on parts of that set.

        >>> Kernel.from_function(fp.FinSet([1, 2]), lambda n: fp.Dist.uniform(range(n)))
        Kernel({1: Dist({0: 1, 1: 0}), 2: Dist({0: '1/2', 1: '1/2'})})
        """
        require(dom, FinSet, "The domain")
        if not callable(row):
            raise InputTypeError(f"Expected a function of one label, not {brief(row)}.")
        return _from_rows(dom, [row(label) for label in dom], cod)

    @staticmethod
    @primitive
    def from_map(p: Map) -> Kernel:
        """The deterministic kernel of a map.

        >>> Kernel.from_map(fp.Map({"a": 1}))
        Kernel({'a': Dist({1: 1})})
        """
        require(p, Map, "The argument of `from_map`")
        ones = Vector._of(inhabited(p.dom), Product.ones(codes.cells(p.dom)))
        return Kernel._of(ones.aggregate(pairing(Map.identity(p.dom), p)), p.dom)

    @staticmethod
    def identity(on: FinSet) -> Kernel:
        """x ↦ x.

        >>> Kernel.identity(fp.FinSet("ab"))("a")
        Dist({'a': 1, 'b': 0})
        """
        return Kernel.from_map(Map.identity(on))

    @staticmethod
    @primitive
    def copy(on: FinSet) -> Kernel:
        """x ↦ (x, x).

        >>> Kernel.copy(fp.FinSet("ab"))("a")["a", "a"]
        mpq(1,1)
        """
        return Kernel.from_map(pairing(same := Map.identity(on), same))

    @staticmethod
    def discard(on: FinSet) -> Kernel:
        """x ↦ ().

        >>> Kernel.discard(fp.FinSet("ab"))("a")
        Dist({(): 1})
        """
        return Kernel.from_map(Map.terminal(on))

    @staticmethod
    def swap(first: FinSet, second: FinSet) -> Kernel:
        """(x, y) ↦ (y, x)."""
        return Kernel.from_map(braiding(Map.terminal(first), Map.terminal(second)))

    @property
    def is_deterministic(self) -> bool:
        """Whether every row has all its mass on one label, so that each entry is its own square."""
        return self._matrix * self._matrix == self._matrix

    def dagger(self, prior: Dist | Parametric) -> Kernel:
        """The Bayesian inverse: from each result that has mass, the posterior on `dom`.

        >>> test = Kernel({"ill": Dist({"+": 1}), "well": Dist({"+": "1/10", "-": "9/10"})})
        >>> test.dagger(Dist({"ill": "1/100", "well": "99/100"}))("+")
        Dist({'ill': '10/109', 'well': '99/109'})
        """
        if isinstance(prior, Parametric):
            return self._like(prior).dagger(prior)
        joint, pairs = self._joint(prior), self._pairs
        results = joint.aggregate(pairs.snd)
        possible = support(results)
        back = product(possible.dom, self.dom)
        posterior = joint * reciprocal(results).pull(pairs.snd)
        return Kernel._of(posterior.pull(pairs.lift(back.snd, back.fst >> possible)), self.cod)

    def equals(self, other: Kernel, *, almost_surely: Dist | Parametric | None = None) -> bool:
        """Whether the rows are equal wherever a prior has mass, or without one, everywhere."""
        require(other, Kernel, "The argument of `equals`")
        if hasattr(other, "space"):  # Its rows are models, and it knows how.
            return other.equals(self, almost_surely=almost_surely)
        if isinstance(almost_surely, Parametric):
            return self._like(almost_surely).equals(other, almost_surely=almost_surely)
        recoding(self.cod, other.cod, "The codomains")
        if almost_surely is None:
            return self == other
        mine, theirs = self._joint(almost_surely), other._joint(almost_surely)
        if self.dom == other.dom:
            return mine == theirs
        return dict(mine.nonzero()) == dict(theirs.nonzero())

    def __call__(self, label: Label) -> Dist:
        """The row of a label. For a distribution f that is no label, it is `f >> self`."""
        if isinstance(label, Dist | Parametric) and not self._has_row_for(label):
            return label >> self
        return self._row(label)

    def _has_row_for(self, state: Dist | Parametric) -> bool:
        # `in` hashes the state, which is a sum over all of it, so the kinds of labels come first.
        labels = self.dom if type(self.dom) is FinSet else ()
        return any(isinstance(x, type(state)) for x in labels) and state in self.dom

    def _row(self, label: Label) -> Dist:
        source, matrix = codes.encode(self.dom, label), self._matrix._product
        width, cells = len(source), codes.cells(self.cod)
        if matrix.table is None:
            point = Rule.tabulate((), engine.box(()), codes.encode_all(self.dom, [label]))
            row = codes.pull(matrix, Rule([*point.parts, *range(cells.width)]), self.cod)
            return Dist._of(self.cod, row)
        sources, order, starts = self._by_source
        key = sources.position(source, range(width))
        places = order[starts[key] : starts[key + 1]]
        targets = matrix.table.rows.take(places).select(range(width, width + cells.width))
        return Dist._of(
            self.cod, Product.of(cells, Table.grouped(targets, matrix.table.weights.take(places)))
        )

    def __rshift__(self, other: Kernel | Map) -> Kernel:
        """First this kernel, then `other`: the product of their matrices."""
        other = self._next(other)
        second = other._matrix
        if other.dom is not self.cod:
            second = Vector(second, on=product(self.cod, other.cod))
        left, right = self._pairs, pairs_of(second)
        paths = Pullback(left.snd, right.fst)
        chained = self._matrix.pull(paths.fst) * second.pull(paths.snd)
        ends = pairing(paths.fst >> left.fst, paths.snd >> right.snd)
        return Kernel._of(chained.aggregate(ends), self._whole)

    def _next(self, other: Kernel | Map) -> Kernel:
        """What follows this kernel, as a kernel."""
        other = following(other)
        recoding(self.cod, other.dom, "The first kernel's codomain and the second's domain")
        return other

    def __rrshift__(self, other: Any) -> Any:
        """A map and then this kernel, or the result of this kernel on a distribution."""
        if isinstance(other, Map):
            return Kernel.from_map(other) >> self
        return Dist._of(self.cod, self._joint(other).aggregate(self._pairs.snd)._product)

    def __pow__(self, steps: int) -> Kernel:
        """That many steps of a Markov chain, by repeated squaring."""
        recoding(self.cod, self.dom, "The codomain and the domain of a kernel that is repeated")
        if not (steps := natural(steps, "The power of a kernel")):
            return Kernel.identity(self.dom)
        power = self
        for digit in f"{steps:b}"[1:]:
            power = power >> power
            if digit == "1":
                power = power >> self
        return power

    def __matmul__(self, other: Kernel) -> Kernel:
        """The two kernels side by side, from pairs to pairs."""
        require(other, Kernel, "The other factor of `@`")
        doms, cods = product(self.dom, other.dom), product(self.cod, other.cod)
        pairs = product(doms, cods)
        first = pairing(pairs.fst >> doms.fst, pairs.snd >> cods.fst, self._pairs)
        second = pairing(pairs.fst >> doms.snd, pairs.snd >> cods.snd, other._pairs)
        matrix = self._matrix.pull(first) * other._matrix.pull(second)
        return Kernel._of(matrix, product(self._whole, other._whole))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel):
            return NotImplemented
        return self.dom == other.dom and self.cod == other.cod and self._matrix == other._matrix

    def __hash__(self) -> int:
        return hash(self._matrix)

    def __reduce__(self) -> tuple[object, ...]:
        return Kernel._of, (self._matrix, self._whole)

    def __repr__(self) -> str:
        if self.dom.size * self.cod.size > 2 * SHOWN:
            return f"<Kernel from {brief(self.dom)} to {brief(self.cod)}>"
        if type(self.dom) is FinSet:
            return "Kernel({" + ", ".join(f"{brief(x)}: {self(x)!r}" for x in self.dom) + "})"
        rows = (", ".join(display.literal(self._row(x)[y]) for y in self.cod) for x in self.dom)
        matrix = ", ".join(f"[{row}]" for row in rows)
        return f"Kernel.from_matrix([{matrix}], {self.dom!r}, {self.cod!r})"

    _repr_pretty_ = pretty

    def _repr_html_(self) -> str:
        return display.matrix_html(self.dom, self.cod, self._row)

    @property
    def _pairs(self) -> Pullback:
        return pairs_of(self._matrix)

    @cached_property
    def _by_source(self) -> tuple[Rows, Array, Array]:
        """The domain's rows, the table's positions sorted by those, and where each starts."""
        rows = engine.tabulated(self._matrix._product).rows
        sources, (keys,) = engine.match(rows.select(range(codes.cells(self.dom).width)))
        return sources, *engine.fibers(keys, len(sources))

    def _like(self, model: Parametric) -> Kernel:
        """The same rows as constant models."""
        return parametric_kernel(model, self.dom, list(map(self, self.dom)), self.cod)  # type: ignore[no-any-return]

    def _joint(self, dist: Dist) -> Vector:
        """The distribution of the pair of input and result."""
        require(dist, Dist, "The input of a kernel")
        check_names(dist.carrier, self._whole, "The carrier and the kernel's domain")
        prior: Vector = dist
        if dist.carrier != self.dom:
            try:
                prior = Vector._of(
                    self.dom, Product.of(codes.cells(self.dom), relisted(dist, self.dom))
                )
            except UnknownLabelError as error:
                raise UnknownLabelError(
                    f"The kernel needs a row wherever there is mass: {error}"
                ) from None
        return self._matrix * prior.pull(self._pairs.fst)


def _from_rows(dom: FinSet, rows: list[Any], cod: FinSet | None) -> Kernel:
    for label, row in zip(inhabited(dom), rows, strict=True):
        if not isinstance(row, Parametric):
            require(row, Dist, f"The row of {brief(label)}")
    cod = codomain([row.carrier for row in rows]) if cod is None else cod
    require(cod, FinSet, "The codomain")
    if models := [row for row in rows if isinstance(row, Parametric)]:
        return parametric_kernel(models[0], dom, rows, cod)  # type: ignore[no-any-return]
    return Kernel._of(stacked(dom, rows, cod), dom)
