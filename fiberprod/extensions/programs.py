"""Exact linear programs: the least c · x over all x ≥ 0 with A x = b.

HiGHS proposes a basis in floats. Its primal x and dual y are solved for exactly, and they are
optimal if A x = b, x ≥ 0, c − Aᵀy ≥ 0 and c · x = b · y. Otherwise the program is shifted to that
point and magnified, so that floats see what is wrong, and HiGHS goes on from the same basis
(iterative refinement; Gleixner, Steffy and Wolter, 2016).
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from fiberprod.errors import TooLargeError, UndecidedError
from fiberprod.extensions.exact import Matrix, groups, solve, times
from fiberprod.extensions.running import highs
from fiberprod.rationals import mpq
from fiberprod.scalars.integers import Array
from fiberprod.text import count, progress

MAX_EQUATIONS = 5_000  # In one stratum.
_BATCH = 256  # Small strata are solved together, about this many equations at a time.
_ROUNDS = 100
_FAR = 10**8  # After magnifying, greater numbers would only cost HiGHS its accuracy.


class Optimum(NamedTuple):
    primal: Array
    dual: Array
    reduced_costs: Array


class InfeasibleError(UndecidedError):
    """HiGHS found no solution, which proves nothing yet."""


@attrs.frozen(eq=False)
class Program:
    """The constraints A x = b and x ≥ 0, where A has small integers and b is exact."""

    matrix: Matrix
    right: Array

    def batches(self, title: str) -> Iterator[tuple[Array, Array, Program]]:
        """Programs that share no unknown, each with the positions of its rows and its columns."""
        from scipy import sparse

        height = self.matrix.shape[0]
        graph = sparse.hstack([sparse.coo_array((height, height)), self.matrix], format="csr")
        graph.resize(graph.shape[1], graph.shape[1])
        size, strata = sparse.csgraph.connected_components(graph, directed=False)
        heights = np.bincount(strata[:height], minlength=size)
        if (tallest := int(heights.max(initial=0))) > MAX_EQUATIONS:
            raise TooLargeError(
                f"This needs {count(tallest)} equations to be solved together, past the limit of "
                f"{count(MAX_EQUATIONS)}; merge levels, or leave a table out."
            )
        _, batch = np.unique((heights.cumsum() - heights) // _BATCH, return_inverse=True)
        rows, columns = (
            groups(batch[x], batch.max(initial=-1) + 1) for x in np.split(strata, [height])
        )
        by_row = self.matrix.tocsr()[:, np.concatenate([np.zeros(0, int), *columns])]
        start = 0
        for own_rows, own_columns in progress(list(zip(rows, columns, strict=True)), title):
            block = by_row[own_rows][:, start : start + len(own_columns)]
            start += len(own_columns)
            yield own_rows, own_columns, Program(block.tocsc(), self.right[own_rows])

    def least(self, costs: Array) -> Array:
        """A solution of least cost, found stratum by stratum."""
        x = np.zeros(len(costs), object)
        for _, columns, part in self.batches("bounds"):
            x[columns] = part.minimize(costs[columns]).primal
        return x

    def minimize(self, costs: Array) -> Optimum:
        """An optimum for integer costs, proved exactly."""
        matrix, (height, width) = self.matrix, self.matrix.shape
        x, y = np.zeros(width, object), np.zeros(height, object)
        residual, reduced = self.right, costs
        primal_unit, dual_unit = (abs(v).max(initial=0) or 1 for v in (self.right, costs))
        basis = None
        for _ in range(_ROUNDS):
            primal_fault = max(abs(residual).max(initial=0), -x.min(initial=0))
            dual_fault = max(-reduced.min(initial=0), abs(reduced[x != 0]).max(initial=0))
            if not (primal_fault or dual_fault):
                return Optimum(x, y, reduced)
            if basis is not None:
                primal_unit, dual_unit = primal_fault or primal_unit, dual_fault or dual_unit
            basis = _propose(
                matrix,
                _magnified(residual, primal_unit),
                _magnified(reduced, dual_unit),
                _magnified(-x, primal_unit),
                basis,
            )
            square = matrix[:, basis.columns][basis.rows]
            x = np.zeros(width, object)
            x[basis.columns] = solve(square, self.right[basis.rows])
            y[basis.rows] += solve(square.T, reduced[basis.columns])
            residual, reduced = self.right - times(matrix, x), costs - times(matrix.T, y)
        raise UndecidedError("A linear program was not settled; round the tables to fewer digits.")

    def beside(self, columns: Matrix) -> Program:
        """The same equations with more unknowns."""
        from scipy import sparse

        return Program(sparse.hstack([self.matrix, columns], format="csc", dtype=int), self.right)


class _Basis(NamedTuple):
    """The rows and columns of a regular submatrix, and HiGHS's own record of them."""

    rows: Array
    columns: Array
    statuses: Any


def _propose(
    matrix: Matrix, right: Array, costs: Array, lower: Array, earlier: _Basis | None
) -> _Basis:
    from highspy import HighsModelStatus

    ranges, statuses = (lower, np.full(len(costs), np.inf)), earlier.statuses if earlier else None
    solver = highs(matrix, right, costs, ranges, basis=statuses, presolve="off")
    status = solver.getModelStatus()
    if not (len(costs) and status in (HighsModelStatus.kOptimal, HighsModelStatus.kUnknown)):
        raise InfeasibleError("A linear program was not settled; round the tables to fewer digits.")
    _, basic = solver.getBasicVariables()  # Row i stands as -1 - i.
    rows = np.setdiff1d(np.arange(len(right)), -1 - basic[basic < 0])
    return _Basis(rows, basic[basic >= 0], solver.getBasis())


def _magnified(values: Array, unit: Any) -> Array:
    floats, used = np.zeros(len(values)), values.astype(bool)
    floats[used] = (values[used] / mpq(unit)).clip(-_FAR, _FAR)
    return floats
