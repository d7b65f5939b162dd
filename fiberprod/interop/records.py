"""The record of each of the library's types: its fields, and how to rebuild it from them.

The names here are those of the file format, so they must never change. Nothing outside this table
is ever called on behalf of a file.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from fiberprod import copulas, decomposable, fusion, staged
from fiberprod.combinations.combination import Combination
from fiberprod.combinations.wide import WideCombination, wide_markov
from fiberprod.errors import TooLargeError, UndecidedError
from fiberprod.extensions import Bounds, Certificate
from fiberprod.interop import checks, coded
from fiberprod.interop.plain import Raw
from fiberprod.models.estimation import HornPair
from fiberprod.models.formulas import Formulas
from fiberprod.models.kernels import ModelKernel
from fiberprod.models.model import Model, built, checked, unchecked
from fiberprod.models.recipes import Gluing, History, Mixing
from fiberprod.models.space import Space, time_limit
from fiberprod.models.variants import Variant
from fiberprod.probability import Crosstab, Dist, Kernel, Sample, Vector, nonnegative, parts
from fiberprod.scalars.gate import natural, rational
from fiberprod.scalars.logarithms import Logarithm
from fiberprod.scalars.symbolic import Algebraic, Constraint, RationalFunction
from fiberprod.sets import (
    Action,
    Bijection,
    FinSet,
    Grid,
    Map,
    Pullback,
    Pushout,
    Surjection,
    codes,
)
from fiberprod.text import require

Fields = dict[str, Any]


class Record(NamedTuple):
    kind: type
    fields: Callable[[Any], Fields]
    build: Callable[..., Any]


def _constructed(kind: type, *names: str) -> Record:
    """A type whose constructor takes some of its attributes, and checks them."""

    def build(**fields: Any) -> Any:
        coded.ensure(fields.keys() == set(names), f"the fields are {', '.join(names)}")
        return kind(*(fields[name] for name in names))

    return Record(kind, lambda value: {name: getattr(value, name) for name in names}, build)


def _symbolic(kind: Any) -> Record:
    return Record(kind, lambda value: {"data": Raw(value.to_data())}, kind.from_data)


def _map(kind: type[Map]) -> Record:
    def build(dom: FinSet, cod: FinSet, parts: coded.Fields) -> Map:
        rule = coded.read_rule(parts, dom, cod)
        checks.lands_in_codomain(p := codes.map_of(Map, dom, cod, rule))
        if rule.selection is None or len(parts) <= 1 or cod.size <= checks.MAX_LISTED:
            return kind(p)
        checks.may_project(kind, p)
        return codes.map_of(kind, dom, cod, rule)

    return Record(
        kind,
        lambda p: {"dom": p.dom, "cod": p.cod, "parts": coded.write_rule(codes.rule(p))},
        build,
    )


def _vector(kind: type[Vector]) -> Record:
    def build(carrier: FinSet, factors: coded.Fields, scale: Any) -> Vector:
        return kind(parts.from_product(carrier, coded.read_product(carrier, factors, scale)))

    def fields(vector: Vector) -> Fields:
        return {"carrier": vector.carrier, **coded.write_product(parts.product_of(vector))}

    return Record(kind, fields, build)


def migrated(kind: str, fields: Fields, version: int) -> Fields:
    """The fields of a record in an earlier version of the format, as they are now."""
    if version == 1 and kind in ("Vector", "Dist"):
        factors = coded.from_tree(fields["tables"], fields["links"])
        return {"carrier": fields["carrier"], "factors": factors, "scale": 1}
    if version == 1 and kind == "Fusion":
        return {**fields, "possible": ()}
    if version == 1 and kind == "Ranking":
        return {**fields, "method": "exhaustive"}
    return fields


def _grid(variables: tuple[str, ...], levels: tuple[FinSet, ...]) -> Grid:
    return Grid(dict(zip(FinSet(variables), levels, strict=True)))


def _kernel(matrix: Vector, whole: FinSet) -> Kernel:
    require(whole, FinSet, "`whole`")
    pairs: Any = matrix.carrier
    dom = pairs.p.dom
    coded.ensure(pairs.p.cod.size == 1, "a matrix is on all pairs")
    coded.ensure(dom == whole or all(x in whole for x in dom), "the domain is part of `whole`")
    matrix = nonnegative(matrix)
    coded.ensure(matrix.aggregate(pairs.fst) == dom.size * Dist.uniform(dom), "rows add up to 1")
    return parts.from_matrix(matrix, whole)


def _sample(carrier: FinSet, size: int, columns: coded.Fields) -> Sample:
    rows = coded.read_rows(columns, codes.cells(carrier).sizes, natural(size, "The size"))
    checks.drawn_from_carrier(sample := Sample(carrier, rows.flattened()))
    return sample


def _bounds(low: Any, high: Any) -> Bounds:
    bounds = Bounds(rational(low), rational(high))
    coded.ensure(bounds.low <= bounds.high, "the low bound is at most the high one")
    return bounds


def _dropped(first: Vector, second: Vector, totals: Vector | None) -> fusion.Dropped:
    for shares in first, second, first if totals is None else totals:
        require(shares, Vector, "What was dropped")
    return fusion.Dropped(first, second, totals)


def _model_fields(history: History) -> Fields:
    if isinstance(step := history.step, Formulas):
        return {"step": step.vector, "operands": (step.space,)}
    return {"step": step, "operands": history.operands}


def _model(step: Any, operands: tuple[Any, ...]) -> Model:
    """A step is proved again if that is quick, so that no file fails to open for lack of time."""
    if isinstance(step, Vector):
        (space,) = operands
        require(space, Space, "The space")
        with suppress(TooLargeError, UndecidedError), time_limit(checks.SECONDS):
            checks.is_distribution(step, space)
        return unchecked(step, space)
    checks.suits(step, operands)
    with suppress(TooLargeError, UndecidedError), time_limit(checks.SECONDS):
        if isinstance(step, Combination | Gluing | Mixing):
            return checked(step, operands)
        if isinstance(step, Space):
            coded.ensure(not (operands[0].space & step).is_empty, "the space has a point")
    return built(step, operands)


def _model_kernel(dom: FinSet, rows: tuple[Model, ...]) -> Kernel:
    coded.ensure(all(isinstance(row, Model) for row in rows), "each row is a model")
    return Kernel.from_function(dom, dict(zip(dom, rows, strict=True)).__getitem__)


RECORDS = {
    "FinSet": Record(FinSet, lambda s: {"labels": tuple(s)}, FinSet),
    "Grid": Record(
        Grid, lambda grid: {"variables": grid.variables, "levels": codes.axes(grid)}, _grid
    ),
    "Pullback": _constructed(Pullback, "p", "q"),
    "Pushout": _constructed(Pushout, "p", "q"),
    "Map": _map(Map),
    "Surjection": _map(Surjection),
    "Bijection": _map(Bijection),
    "Action": _constructed(Action, "generators"),
    "Vector": _vector(Vector),
    "Dist": _vector(Dist),
    "Kernel": Record(
        Kernel, lambda k: dict(zip(("matrix", "whole"), parts.matrix_of(k), strict=True)), _kernel
    ),
    "Sample": Record(
        Sample,
        lambda s: {
            "carrier": s.carrier,
            "size": len(s),
            "columns": coded.write_rows(parts.draws_of(s)),
        },
        _sample,
    ),
    "Crosstab": _constructed(Crosstab, "vector", "rows", "columns", "totals"),
    "Combination": _constructed(Combination, "pullback", "margin"),
    "WideCombination": Record(
        WideCombination, lambda c: {"maps": c.maps}, lambda maps: wide_markov(*maps)
    ),
    "RationalFunction": _symbolic(RationalFunction),
    "Algebraic": _symbolic(Algebraic),
    "Constraint": _symbolic(Constraint),
    "Space": _symbolic(Space),
    "Model": Record(History, _model_fields, _model),
    "ModelKernel": Record(
        ModelKernel, lambda k: {"dom": k.dom, "rows": tuple(map(k, k.dom))}, _model_kernel
    ),
    "Logarithm": Record(Logarithm, lambda x: {"terms": x.terms}, Logarithm.of),
    "Gluing": _constructed(Gluing, "margin"),
    "Mixing": _constructed(Mixing),
    "Variant": _constructed(Variant, "pullback", "kind", "restricted"),
    "HornPair": _constructed(HornPair, "pullback"),
    "Copula": _constructed(copulas.Copula, "density", "margins"),
    "StagedTree": _constructed(staged.StagedTree, "paths", "cells"),
    "TreeFit": _constructed(staged.TreeFit, "tree", "counts"),
    "TreeCombination": _constructed(staged.TreeCombination, "pullback"),
    "DecomposableModel": _constructed(decomposable.DecomposableModel, "cliques"),
    "Fit": _constructed(decomposable.Fit, "model", "counts"),
    "DirichletPrior": _constructed(decomposable.DirichletPrior, "model", "grid", "weights"),
    "Ranking": _constructed(decomposable.Ranking, "counts", "alpha", "method"),
    "ConditionalTest": _constructed(decomposable.ConditionalTest, "statistic", "p_value", "draws"),
    "Fusion": _constructed(fusion.Fusion, "first", "second", "dropped", "recoded", "possible"),
    "Coarsening": Record(
        fusion.Coarsening, lambda p: {"mapping": Map(p), "pairs": p.pairs}, fusion.Coarsening
    ),
    "Bounds": Record(Bounds, Bounds._asdict, _bounds),
    "Certificate": _constructed(Certificate, "coefficients"),
    "Dropped": Record(fusion.Dropped, fusion.Dropped._asdict, _dropped),
    "Summary": _constructed(fusion.Summary, "estimate", "low", "high"),
}
