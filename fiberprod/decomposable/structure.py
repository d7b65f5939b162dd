"""A perfect sequence of cliques: all that a fit, a prior or a conversion needs of a model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import TypeVar

import attrs
import numpy as np

from fiberprod.decomposable import graph
from fiberprod.decomposable.counts import cells, check_grid
from fiberprod.decomposable.graph import Graph, Names, Step
from fiberprod.errors import CarrierError, InputTypeError, TooLargeError
from fiberprod.probability import Vector
from fiberprod.probability.vector import MAX_DIMENSIONS
from fiberprod.rationals import mpq
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.powers import Powers
from fiberprod.sets import Grid
from fiberprod.text import brief, count, require

MAX_TABLE_CELLS = 2**22

T = TypeVar("T")


@attrs.frozen(init=False, repr=False)
class Structure:
    """The cliques of a `DecomposableModel`, in their order."""

    cliques: tuple[Names, ...] = attrs.field(eq=lambda cliques: tuple(map(frozenset, cliques)))
    _steps: tuple[Step, ...] = attrs.field(eq=False)

    def __init__(self, cliques: Iterable[Iterable[str]]) -> None:
        sets = graph.read_sets(cliques, "A clique")
        steps = graph.steps(sets) or graph.steps(Graph(sets).reordered()) or ()
        self.__attrs_init__(tuple(step.clique for step in steps), steps)

    @property
    def variables(self) -> Names:
        """The names, in order of first appearance."""
        return tuple(self._homes)

    @property
    def separators(self) -> tuple[Names, ...]:
        """What each clique shares with the earlier ones. Empty and repeated ones are kept."""
        return tuple(step.separator for step in self._steps)

    @property
    def residuals(self) -> tuple[Names, ...]:
        """What each clique adds to the earlier ones."""
        return tuple(step.residual for step in self._steps)

    @property
    def histories(self) -> tuple[Names, ...]:
        """The variables of each clique and all earlier ones."""
        return tuple(accumulate(self.residuals))

    def dimension(self, grid: Grid) -> int:
        """The number of free parameters, for variables with these levels."""
        check_grid(grid)
        return sum(cells(grid, step.clique) - cells(grid, step.separator) for step in self._steps)

    @cached_property
    def _homes(self) -> dict[str, int]:
        """The first clique that holds each variable."""
        return {name: n for n, step in enumerate(self._steps) for name in step.residual}

    def _owner(self, names: Names) -> int | None:
        """The first clique that holds all the names, if there is one."""
        place = graph.owner(names, self._homes)
        return place if set(names) <= set(self.cliques[place]) else None

    def _uniform(self, grid: Grid, total: Scalar) -> Powers:
        """What the variables in no clique divide a likelihood by."""
        rest = (name for name in grid.variables if name not in self._homes)
        return Powers.of([(mpq(cells(grid, rest)), total)])

    def _one_each(self, given: Iterable[T], kind: type[T]) -> Iterable[tuple[Step, T]]:
        """Each clique's step, with what a user gives for that clique."""
        if isinstance(given, Vector | Mapping | set | frozenset) or not np.iterable(given):
            raise InputTypeError(f"Give a list of one {kind.__name__} for each clique.")
        if len(listed := list(given)) != len(self.cliques):
            raise CarrierError(
                f"The model has {count(len(self.cliques))} cliques, but got {count(len(listed))} "
                "tables; give one for each of `model.cliques`, in that order."
            )
        for item in listed:
            require(item, kind, "What is given for a clique")
        return zip(self._steps, listed, strict=True)


M = TypeVar("M", bound=Structure)


def check_model(model: object) -> None:
    if not isinstance(model, Structure):
        raise InputTypeError(f"The model must be of type DecomposableModel, not {brief(model)}.")


def check_dense(grid: Grid, cliques: tuple[Names, ...]) -> None:
    """Refuses cliques whose tables are too large to list."""
    size = sum(cells(grid, clique) for clique in cliques)
    if size > MAX_TABLE_CELLS or any(len(clique) > MAX_DIMENSIONS for clique in cliques):
        raise TooLargeError(
            f"The clique tables, of {count(size)} cells, are past the limit of "
            f"{count(MAX_TABLE_CELLS)} in all and {MAX_DIMENSIONS} variables each; shrink them."
        )
