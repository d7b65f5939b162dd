"""Sums of a product: over all cells, along a rule, or onto many small scopes at once."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from fiberprod.engine import plan
from fiberprod.engine.cells import FEW, Cells
from fiberprod.engine.graph import Graph
from fiberprod.engine.heads import is_narrow
from fiberprod.engine.narrowing import has_evident_cell
from fiberprod.engine.ordering import Clique, Scope
from fiberprod.engine.product import Factor, Message, Product
from fiberprod.engine.rows import Rows
from fiberprod.engine.rule import Axes, Lookup, Part, Rule
from fiberprod.engine.schedule import NOTHING, Outline, TooWideError
from fiberprod.engine.semiring import SUM, Semiring
from fiberprod.engine.table import Table, point
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import ONE, constant, ones, product
from fiberprod.scalars.field import Scalar

_POINT = Cells(())
_PATIENCE = 8  # Steps for each factor that single questions may take before all are answered.

Answer = list[tuple[Axes, Table]]


class _Normalized(Product):
    """A product over its total. A marginal divides by its own, so this one may never be needed."""

    def __init__(self, whole: Product) -> None:
        self.whole, self.cells, self.semiring = whole, whole.cells, whole.semiring
        self._terms, self.table, self._cache = whole.terms, None, whole.cache

    @cached_property
    def scale(self) -> Scalar:
        return self.whole.scale / total(self.whole)


def total(vector: Product) -> Scalar:
    """The sum of all entries."""
    if vector.table is not None and vector.semiring.simplify is None:
        return vector.table.weights.total()
    return push(vector, Rule(()), _POINT).cell(())


def normalized(vector: Product) -> Product | None:
    """A product of non-negative factors over its total, unless that is zero."""
    if vector.table is None and vector.semiring is SUM:
        graph = Graph.of(vector)
        is_rational = graph.is_rational and type(graph.scale) is type(vector.scale) is mpq
        # Only a total that cannot be refused may wait, so that cells can always be read.
        may_wait = is_rational and graph.scale and vector.scale and is_narrow(graph.nodes)
        if may_wait and has_evident_cell(graph.nodes):
            return _Normalized(vector)
    return vector.scaled(1 / whole) if (whole := total(vector)) else None


def _over_total(vector: Product) -> Product:
    """A product of rationals over its total, which is known to be positive."""
    if (table := vector.table) is None:
        return vector.scaled(1 / total(vector))
    return Product.of(vector.cells, Table(table.rows, table.weights.normalized()))


def size(cells: Cells) -> int:
    """The number of cells."""
    if cells.pairing is None:
        return math.prod(cells.sizes)
    return len(cells.rows) if cells.is_small else int(total(Product(cells)))


def push(vector: Product, rule: Rule, onto: Cells) -> Product:
    """The sum along a rule. What it leaves of the factors stays factored."""
    if vector.table is not None:
        summed = Table.grouped(rule.images(vector.table.rows), vector.table.weights)
        return _simplified(Product.of(onto, summed, vector.semiring))
    if isinstance(vector, _Normalized):
        return _over_total(push(vector.whole, rule, onto))
    graph = Graph.of(vector, rule.parts)
    images = tuple(map(graph.variable, rule.parts))
    derived, implied = _determined(graph, images)
    kept = frozenset([*images, *derived]).difference(graph.fixed)
    answer = [
        (variables, Table(table.rows, table.weights.primitive()))
        for variables, table in _answer(graph, kept, vector)
        if table not in implied
    ]
    result = _assembled(graph, answer, images, derived, onto, vector, graph.scale)
    if result.table is not None and images:
        vector.cache.message = Message(vector.cells, rule.parts, result.table)
    return result.scaled(vector.scale)


def margins(
    vector: Product, scopes: Sequence[Sequence[Part]], ontos: Sequence[Cells]
) -> list[Product]:
    """The sum along each list of parts, onto its box. Together they cost about as much as two."""
    if vector.table is not None or len(scopes) < 2:
        return [push(vector, Rule(x), onto) for x, onto in zip(scopes, ontos, strict=True)]
    graph = Graph.of(vector, [part for parts in scopes for part in parts], whole=True)
    images = [tuple(map(graph.variable, parts)) for parts in scopes]
    targets = tuple([frozenset(variables).difference(graph.fixed) for variables in images])
    is_normalized = isinstance(vector, _Normalized)
    answers = graph.run(plan.marginals(graph.outlines, targets, is_normalized), vector.semiring)
    scale = ONE if is_normalized else product(graph.scale, vector.scale)
    found = [
        _assembled(graph, answer, variables, {}, onto, vector, scale)
        for answer, variables, onto in zip(answers, images, ontos, strict=True)
    ]
    return list(map(_over_total, found)) if is_normalized else found


def eliminated(
    tables: Sequence[Table], scopes: Sequence[Axes], separators: Sequence[Scope], semiring: Semiring
) -> list[Table]:
    """Each dense table times the messages to it, as they are summed onto separators, last first."""
    pairs = list(zip(scopes, tables, strict=True))
    outlines = tuple([Outline(x, table.rows.sizes, None, NOTHING) for x, table in pairs])
    order = [Clique(frozenset(x) - kept, kept) for x, kept in zip(scopes, separators, strict=True)]
    (answer,) = plan.cliques(outlines, tuple(order[::-1])).run(tables, semiring)
    return [
        Table(rows := table.rows, found.listed(rows.select(list(map(scope.index, variables)))))
        for (scope, table), (variables, found) in zip(
            pairs, answer[: len(pairs)][::-1], strict=True
        )
    ]


def _answer(graph: Graph, kept: Scope, vector: Product) -> Answer:
    if kept and graph.beliefs:
        for variables, table in min((graph.beliefs[x] for x in kept), key=len):
            if kept.issubset(variables):
                columns = [n for n, variable in enumerate(variables) if variable in kept]
                return [(tuple([variables[n] for n in columns]), table.onto(columns))]
    steps = plan.marginal(graph.outlines, kept)
    (answer,) = graph.run(steps, vector.semiring)
    if graph.beliefs is None and not any(table.weights.is_bulky for _, table in answer):
        graph.spent += len(steps.steps)
        if graph.spent > _PATIENCE * len(graph.tables) > FEW:
            _calibrate(
                graph, vector, _PATIENCE * 2 * steps.cost * len(graph.tables) // len(steps.steps)
            )
    return answer


def _calibrate(graph: Graph, vector: Product, budget: int) -> None:
    """Keeps the marginal on every factor, if that costs no more than single questions have."""
    beliefs: defaultdict[int, Answer] = defaultdict(list)
    scopes = tuple([frozenset(outline.variables) for outline in graph.outlines])
    with suppress(TooWideError):
        if (steps := plan.marginals(graph.outlines, scopes)).cost <= budget:
            for scope, answer in zip(scopes, graph.run(steps, vector.semiring), strict=True):
                variables = tuple(sorted(scope))
                onto = Cells(tuple([graph.sizes[x] for x in variables]))
                if (table := _product(answer, variables, {}, onto, ONE).table) is not None:
                    for variable in variables:
                        beliefs[variable].append((variables, table))
    graph.beliefs = beliefs


def _determined(graph: Graph, images: Axes) -> tuple[dict[int, Lookup], set[Table]]:
    """Variables that the images decide, as lookups on those, and the tables that say no more.

    Such variables are kept, because summing them out would join their tables.
    """
    derived: dict[int, Lookup] = {}
    implied = set()
    axes = {variable: axis for axis, variable in enumerate(images)} if graph.definitions else {}
    for table, lookups in graph.definitions.items():
        read, known = list(map(graph.variable, lookups[0].axes)), len(derived)
        if len(table.rows) and all(variable in axes for variable in read):
            own = tuple([axes[variable] for variable in read])
            for x in lookups:
                if (variable := graph.variable(x)) not in axes and variable not in graph.fixed:
                    derived.setdefault(variable, Lookup(own, x.rows, x.codes, x.size))
            if lookups[0].rows.is_box and len(derived) == known + len(lookups):
                implied.add(table)
    return derived, implied


def _assembled(
    graph: Graph,
    answer: Answer,
    images: Axes,
    derived: dict[int, Lookup],
    onto: Cells,
    vector: Product,
    scale: Scalar,
) -> Product:
    """The answer as a product on the codomain, whose axes have the variables `images`."""
    is_plain = scale is ONE and vector.semiring is SUM and not derived
    if is_plain and len(answer) == 1 and answer[0][0] == images:
        return Product.of(onto, answer[0][1])
    tables = []
    for variables, table in answer:
        if variables:
            tables.append((variables, table))
        else:
            scale = product(scale, table.weights.total())
    for variable in dict.fromkeys(images):
        if variable in graph.fixed and (size := graph.sizes.get(variable, 0)) > 1:
            tables.append(((variable,), point(graph.fixed[variable], size)))
    result = _product(tables, images, derived, onto, scale)
    return (
        result
        if vector.semiring.simplify is None
        else _simplified(result.in_semiring(vector.semiring))
    )


def _product(
    answer: Answer, images: Axes, derived: dict[int, Lookup], onto: Cells, scale: Scalar
) -> Product:
    if not images:
        return Product.of(onto, Table(onto.rows, constant(scale)))
    if len(answer) == 1 and not derived:
        variables, table = answer[0]
        is_sparse = not table.rows.is_box and set(variables) == set(images)
        if variables == images or is_sparse:
            rows = (
                table.rows.select(list(map(variables.index, images))) if is_sparse else table.rows
            )
            return Product.of(onto, Table(rows, table.weights.scaled(scale)))
    parts: dict[int, Part] = dict(derived)
    factors = []
    for axis, variable in enumerate(images):
        if (first := parts.setdefault(variable, axis)) != axis:
            size = onto.sizes[axis]
            diagonal = Rows((size, size), (np.arange(size),) * 2, (size,))
            factors.append(Factor(Table(diagonal, ones(size)), (first, axis)))
    # Small tables first: their product may cancel.
    for variables, table in sorted(answer, key=lambda item: len(item[1].rows)):
        factors.append(Factor(table, tuple([parts[x] for x in variables])))
    result = Product(onto, tuple(factors), scale)
    if onto.bound <= max([FEW, *(len(table.rows) for table, _ in factors)]) or onto.are_few:
        return Product.of(onto, Table(onto.rows, result.entries(onto.rows)))
    return result


def _simplified(vector: Product) -> Product:
    simplify = vector.semiring.simplify
    if simplify is None or vector.table is None:
        return vector
    return Product.of(vector.cells, vector.table.map(simplify), vector.semiring)
