"""From a joint distribution to a conditional kernel, and from a kernel to a table on a grid."""

import numpy as np

from fiberprod import engine
from fiberprod.engine import Lookup, Rule
from fiberprod.errors import InputValueError
from fiberprod.probability import algebra
from fiberprod.probability.dist import Dist
from fiberprod.probability.kernel import Kernel
from fiberprod.probability.matrices import (
    pairing,
)
from fiberprod.probability.vector import Vector, reciprocal
from fiberprod.sets import (
    FinSet,
    Grid,
    Map,
    codes,
    named,
    product,
)
from fiberprod.text import brief


def disintegrate(dist: Dist, p: Map, outcome: Map) -> Kernel:
    """The distribution of `outcome`, given each value of p that has mass."""
    masses = dist.aggregate(p)
    rule, dom, weights = codes.rule_from(p, dist.carrier), p.cod, reciprocal(masses)._product
    joint = dist._product.times(codes.pull(weights, rule, dist.carrier).factors).scaled(
        weights.scale
    )
    if algebra.has_zeros(weights) and engine.total(weights.support()) < dom.size:
        rows = engine.occupied(masses._product).rows
        dom = FinSet(list(codes.decode_all(p.cod, rows)))
        # A cell that the lookup lacks has no mass, so it may go anywhere.
        place = Lookup(tuple(range(len(rows.sizes))), rows, np.arange(len(rows)), len(rows))
        rule = codes.then(dist.carrier, rule, Rule([place]))
    pairs, parts = product(dom, outcome.cod), [*rule.parts, *codes.rule(outcome).parts]
    return Kernel._of(Vector._of(pairs, engine.push(joint, Rule(parts), codes.cells(pairs))), p.cod)


def parents_of(kernel: Kernel) -> tuple[str, ...] | None:
    """The variables of the grid that the domain is, or was cut from. None if there is no grid."""
    return kernel._whole.variables if isinstance(kernel._whole, Grid) else None


def as_table(kernel: Kernel, parents: Grid | None = None) -> Vector:
    """A kernel between grids as a table on its parents and children, 0 where it has no row.

    The labels of the domain are read as cells of `parents`, by default of the kernel's own grid.
    """
    parents, children = named(kernel._whole if parents is None else parents), named(kernel.cod)
    if both := [name for name in parents.variables if name in children.variables]:
        raise InputValueError(f"The kernel goes from {brief(both[0])} to itself; rename one side.")
    if kernel.dom == parents:
        inclusion: Map = Map.identity(parents)
    else:
        inclusion = Map.from_function(kernel.dom, lambda label: label, parents)
    grid = Grid({name: x.levels(name) for x in (parents, children) for name in x.variables})
    pairs = kernel._pairs
    return kernel._matrix.aggregate(pairing(pairs.fst >> inclusion, pairs.snd, grid))
