"""Between labels and the engine's codes. This is all that other packages see of how a set is held.

Equal sets can differ in order, so codes cross from one to the other only through `recoding`.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from fiberprod.engine import Cells, Factor, Product, Rows, Rule
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid, selection
from fiberprod.sets.labels import Label
from fiberprod.sets.maps import Map
from fiberprod.sets.pullback import Pullback

M = TypeVar("M", bound=Map)


def cells(carrier: FinSet) -> Cells:
    return carrier._cells


def rows(carrier: FinSet) -> Rows:
    """The codes of all labels, in order."""
    return carrier._rows


def axes(carrier: FinSet) -> tuple[FinSet, ...]:
    """The listed sets that the codes of a label are positions in."""
    return carrier._axes


def levels(carrier: FinSet, axis: int) -> FinSet:
    """One of the axes, found without listing them all."""
    part, start = carrier._part(axis)
    return part._axes[axis - start]


def axis(grid: Grid, name: str) -> int:
    return grid._axis(name)


def projecting(grid: Grid, onto: Grid) -> Rule:
    """The rule of `projection`."""
    return Rule(selection(grid, onto))


def single_variables(grid: Grid) -> tuple[Grid, ...]:
    """The grid of each variable alone."""
    return grid._single_variables


def level(grid: Grid, name: str, label: Label) -> int:
    """The code of one level of a variable."""
    return grid._level(name, label)


def has_names(carrier: FinSet) -> bool:
    """Whether the set is a grid, or is built from one."""
    return carrier._has_names


def is_full(carrier: FinSet) -> bool:
    """Whether every pullback that the set is made of is one of surjections."""
    return not isinstance(carrier, Pullback) or carrier._is_full


def encode(carrier: FinSet, label: Label) -> Sequence[int]:
    return carrier._encode(label)


def encode_all(carrier: FinSet, labels: Sequence[Label]) -> Rows:
    return carrier._encode_all(labels)


def decode(carrier: FinSet, codes: Sequence[int]) -> Label:
    return carrier._label(codes)


def decode_all(carrier: FinSet, rows: Rows) -> Iterable[Label]:
    return carrier._labels(rows)


def signatures(carrier: FinSet) -> tuple[Factor, ...]:
    """Factors whose product is a number for each label, the same in all equal sets."""
    return carrier._signatures


def translation(source: FinSet, target: FinSet) -> Rule | None:
    """The rule between the codes of two sets, or None if the sets differ."""
    return source._recoding(target)


def image(carrier: FinSet, rule: Rule) -> Rows:
    """The distinct values of a rule."""
    return carrier._image(rule)


def pull(product: Product, rule: Rule, dom: FinSet) -> Product:
    """The product x ↦ product[rule(x)] on a set."""
    return product.pull(rule, dom._cells, dom._reach)


def then(dom: FinSet, first: Rule, second: Rule) -> Rule:
    """The composite of two rules, the first of which is on `dom`."""
    return first.then(second, dom._reach)


def rule(p: Map) -> Rule:
    return p._rule


def rule_from(p: Map, dom: FinSet) -> Rule:
    """The rule of a map, on the codes of a carrier that must equal its domain."""
    return p._rule if dom is p.dom else p._from(dom, "The carrier and the map's domain")


def rule_into(p: Map, cod: FinSet) -> Rule:
    """The rule of a map, into the codes of a carrier that must equal its codomain."""
    return p._rule if cod is p.cod else p._into(cod, "The map's codomain and the carrier")


def map_of(kind: type[M], dom: FinSet, cod: FinSet, rule: Rule) -> M:
    """The map of a rule that is known to be of that kind."""
    return kind._of(dom, cod, rule)
