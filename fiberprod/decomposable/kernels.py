"""p^cond: the kernel q_l from each separator to its residual. Its rows vary freely."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fiberprod.decomposable.counts import aligned, joint, subgrid
from fiberprod.decomposable.graph import Step
from fiberprod.decomposable.parametrizations import one_each
from fiberprod.decomposable.tables import Table
from fiberprod.engine.rows import box
from fiberprod.engine.tree import Tree
from fiberprod.errors import CarrierError
from fiberprod.probability.dist import Dist
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.vector import Vector
from fiberprod.sets.finset import FinSet
from fiberprod.sets.grid import Grid
from fiberprod.text import brief


def to_kernels(steps: Sequence[Step], grid: Grid, tables: Sequence[Table]) -> Iterator[Kernel]:
    """The kernels, from those cells of each separator that have mass."""
    supports: list[Table] = []
    for step, table in zip(steps, tables, strict=True):
        dom: FinSet = subgrid(grid, step.separator)
        keys, has_mass = table.keys(step.separator), np.ones(dom.size, bool)
        if step.separator:
            parent = supports[step.parent]
            reached = parent.keys(step.separator)[parent.values.ravel()]
            has_mass = np.bincount(reached, minlength=dom.size).astype(bool)
        support = table.values.astype(bool) & has_mass[keys].reshape(table.values.shape)
        supports.append(Table(step.clique, support))
        if not has_mass.all():
            dom = FinSet(list(dom._labels(dom._rows.take(np.flatnonzero(has_mass)))))
        kept = np.flatnonzero(support)
        targets = box(support.shape).select(list(map(step.clique.index, step.residual))).take(kept)
        sources, cod = (has_mass.cumsum() - 1)[keys[kept]], subgrid(grid, step.residual)
        entries, whole = table.entries.take(kept), subgrid(grid, step.separator)
        yield Kernel._of(dom, cod, sources, targets, entries, whole)


def from_kernels(steps: Sequence[Step], kernels: Any) -> Dist:
    """A kernel may lack the row of a cell without mass: rule Z refuses mass that reaches one."""
    levels: dict[str, FinSet] = {}
    tables = []
    for step, kernel in one_each(steps, kernels, Kernel):
        dom, cod, whole = kernel.dom, kernel.cod, kernel._whole
        given = whole.variables if isinstance(whole, Grid) else step.separator
        drawn = cod.variables if isinstance(cod, Grid) else ()
        if (set(given), set(drawn)) != (set(step.separator), set(step.residual)):
            raise CarrierError(
                f"The kernel of the clique {brief(step.clique)} must go from the grid of "
                f"{brief(step.separator)} to that of {brief(step.residual)}; got {brief(kernel)}."
            )
        levels |= zip(drawn, cod._axes, strict=True)
        own = Grid({name: levels[name] for name in (*given, *drawn)})
        sources = subgrid(own, given)._encode_all(list(dom)).take(kernel._sources)
        tree = Tree.table(sources.beside(kernel._targets), kernel._weights)
        tables.append(aligned(Vector._of(own, tree), subgrid(own, step.clique), "The grids"))
    return joint(tables, Grid(levels))
