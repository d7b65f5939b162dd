"""From a fit in floats to an exact extension, with a proof that it is near the optimum.

The cells are rounded to integers over one denominator, and a few are then moved so that every
equation holds. Let q be the result, and r the start times the fitted factors, read exactly and
normalised. If q is positive on all cells, the optimum is too, and by Pythagoras's theorem for
divergences, KL(q ‖ optimum) ≤ KL(q ‖ r) ≤ Σ q²/r − 1. On a tree of cliques that bound is added up
over the cliques, each given its separator.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fiberprod.extensions import fitting
from fiberprod.extensions.equations import Equations
from fiberprod.extensions.exact import Matrix, numerators, solve, sum_by, times
from fiberprod.extensions.programs import Program
from fiberprod.probability import Listing
from fiberprod.rationals import mpq
from fiberprod.scalars.arrays import array
from fiberprod.scalars.integers import Array, objects
from fiberprod.sets import holders, named, projection, shared, subgrid

_SPARE_BITS = 4  # Of the least cell.
_NEGLIGIBLE = 1e-7  # In a matrix of small integers.
_LEAST_WEIGHT = 1e-6  # In the search for large cells, lesser ones would drown in rounding errors.


def exact_solution(equations: Equations, shares: Array, bits: int) -> tuple[Array, int] | None:
    """A positive solution near these shares of the total, times a scale; and that scale."""
    total = math.ceil(equations.total)
    shift = max(bits + _SPARE_BITS, _depth(shares), total.bit_length())
    scale = 1 << (shift - total.bit_length())
    x = _shifted(shares, shift) * int(equations.total * scale) >> shift
    mended = _at_fixed_levels(equations, x, scale)
    if mended is None or mended.min() <= 0:
        mended, scale = _on_large_cells(equations.program, x, scale, shares)
    program = equations.program
    is_solution = np.array_equal(times(program.matrix, mended), program.right * scale)
    return (mended, scale) if is_solution and mended.min() > 0 else None


def is_near(
    equations: Equations, x: Array, start: Sequence[Array], factors: Sequence[Array], tolerance: mpq
) -> bool:
    """Whether a positive solution is proved to be within a divergence of the optimum."""
    whole = [_shifted(factor, _depth(factor) + _precision(factor)) for factor in factors]
    fitted, cliques = fitting.weights(equations, start, whole), equations.split(x)
    total = cliques[0].sum()
    unit = int(16 * len(x) / (tolerance * total)) + 1  # Each term is rounded up to this.
    given = [(0, np.zeros(len(cliques[0]), int), 1)]
    given += [(link.child, link.child_keys, link.size) for link in equations.separators]
    excess = 0
    for clique, keys, size in given:
        q, r = cliques[clique], fitted[clique]
        above, below = sum_by(keys, r, size) * unit, sum_by(keys, q, size)
        terms = q * q * above[keys] // (r * below[keys])
        excess += terms.sum() + len(terms) - total * unit
    return bool(excess <= tolerance * total * unit)


def _precision(values: Array) -> int:
    return int(values[0].precision) if values.dtype == object else fitting.FLOAT_BITS


def _depth(values: Array) -> int:
    """A shift after which every value has some bits before the point."""
    top, bottom = values.min().as_integer_ratio()
    return _SPARE_BITS + int(bottom // top).bit_length()


def _shifted(values: Array, shift: int) -> Array:
    """The whole part of each float times 2^shift."""
    if values.dtype == object:
        ratios = (value.as_integer_ratio() for value in values)
        return objects([int((top << shift) // bottom) for top, bottom in ratios])
    mantissas, exponents = np.frexp(values)
    tops = np.ldexp(mantissas, fitting.FLOAT_BITS).astype(np.int64).astype(object)
    return tops << (exponents.astype(object) + shift) >> fitting.FLOAT_BITS  # type: ignore[no-any-return]


def _at_fixed_levels(equations: Equations, x: Array, scale: int) -> Array | None:
    """Mends one margin after another, on cells whose other variables are as in the largest cell.

    Since the margins agree in pairs, the earlier ones stay right. It takes no elimination, but
    fails if one of those cells is forbidden or small.
    """
    cliques = equations.split(x := x.copy())
    links = {link.child: link for link in equations.separators}
    held = holders(equations.family.grids)
    for n in 0, *links:
        cells, own = equations.cliques[n], cliques[n]
        grid, largest, demands = named(cells.carrier), own.argmax(), []
        for place in sorted({place for name in grid.variables for place in held[name]}):
            margin = equations.margins[place]
            names = shared(grid, table := named(margin.cells.carrier))
            image, keys = margin.cells.image(projection(table, subgrid(grid, names)))
            wanted = sum_by(keys, margin.counts, len(image)) * scale
            demands.append((names, cells.positions_in(image), wanted))
        if link := links.get(n):
            names = shared(grid, named(equations.cliques[link.parent].carrier))
            wanted = sum_by(link.parent_keys, cliques[link.parent], link.size)
            demands.append((names, link.child_keys, wanted))
        for names, keys, wanted in demands:
            line = _line(cells, largest, names)
            if len(line) < len(wanted) or keys.min() < 0:
                return None
            own[line] += (wanted - sum_by(keys, own, len(wanted)))[keys[line]]
    return x


def _line(cells: Listing, through: Any, free: Sequence[str]) -> Array:
    """The positions of the cells that differ from one of them in the free variables only."""
    grid = named(cells.carrier)
    _, keys = cells.image(grid.project(*(name for name in grid.variables if name not in free)))
    return np.flatnonzero(keys == keys[through])


def _on_large_cells(program: Program, x: Array, scale: int, shares: Array) -> tuple[Array, int]:
    """Mends all equations at once, by solving for the moves of independent large cells."""
    moves, residual = np.zeros(len(x), object), program.right * scale - times(program.matrix, x)
    for rows, columns, part in program.batches("rounding"):
        pivot_rows, pivots = _large_basis(part.matrix, shares[columns])
        square = part.matrix[:, pivots][pivot_rows]
        moves[columns[pivots]] = solve(square, residual[rows[pivot_rows]])
    moved = np.flatnonzero(moves)
    (tops,), denominator = numerators(array(moves[moved].tolist()))
    x = x * denominator
    x[moved] += tops
    return x, scale * denominator


def _large_basis(matrix: Matrix, shares: Array) -> tuple[Array, Array]:
    """The rows and columns of what seems a greatest regular submatrix, on large cells."""
    from scipy.linalg import lu

    sizes = (shares / shares.max()).astype(float)
    outside, candidates = np.argsort(-sizes, kind="stable"), np.zeros(0, int)
    for _ in range(matrix.shape[0]):
        # Each row brings its two largest cells that the candidates do not span yet.
        by_size = matrix[:, outside].tocsr()
        place = np.arange(by_size.nnz) - np.repeat(by_size.indptr[:-1], np.diff(by_size.indptr))
        candidates = np.union1d(candidates, outside[by_size.indices[place < 2]])
        rows, normal = _span(matrix[:, candidates])
        outside = outside[abs(normal @ by_size) > _NEGLIGIBLE * abs(normal).max()]
        if not len(outside):
            break
    weighted = matrix[:, candidates][rows].toarray() * sizes[candidates].clip(_LEAST_WEIGHT)
    places, _, _ = lu(weighted.T, p_indices=True, overwrite_a=True, check_finite=False)
    return rows, candidates[places < len(rows)]


def _span(matrix: Matrix) -> tuple[Array, Array]:
    """A greatest set of independent rows, and a generic vector at right angles to all columns."""
    from scipy.linalg import lapack, solve_triangular

    gram = (matrix @ matrix.T).astype(float).toarray()
    # This scale makes the short rows come first, which keeps the exact elimination sparse.
    scale = 1 / gram.diagonal().clip(1)
    root, order, rank, _ = lapack.dpstrf(
        gram * scale * scale[:, None], tol=_NEGLIGIBLE * scale.min()
    )
    free = np.random.default_rng(0).random(len(order) - rank)
    bound = solve_triangular(root[:rank, :rank], -root[:rank, rank:] @ free, check_finite=False)
    return order[:rank] - 1, np.append(bound, free)[order.argsort()] * scale
