"""Staged trees and their decompositions.

The edges out of a vertex are its *floret*. In a staged tree any two florets have equal or disjoint
sets of labels, and the vertices with equal florets form a *stage*. The labels are the parameters
of the tree's model: those of a floret add up to 1, and a path has their product as its probability.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import attrs
import numpy as np

from fiberprod.errors import InputTypeError, InputValueError, UnknownLabelError
from fiberprod.probability import Vector, indicator, nonnegative, require_observations
from fiberprod.scalars.arrays import ONE
from fiberprod.scalars.gate import natural, rational
from fiberprod.sets import SHOWN, FinSet, Grid, Map, Surjection, named, recoding
from fiberprod.staged.events import Events
from fiberprod.staged.fit import TreeFit
from fiberprod.staged.incidence import Incidence
from fiberprod.staged.learning import learned_stages
from fiberprod.staged.picture import Picture
from fiberprod.staged.shape import Path, Shape, as_path, check_size, collection
from fiberprod.text import brief, count, escaped, pretty, require

if TYPE_CHECKING:
    from fiberprod.models.model import Model
    from fiberprod.scalars.annotations import Exact
    from fiberprod.scalars.symbolic import RationalFunction

_LONGEST_REPR = 4000


@attrs.frozen(init=False, repr=False)
class StagedTree:
    """The tree with these root-to-leaf paths, which are tuples of edge labels.

    A tree that stands for cells of a grid has `cells`, the map from each path to its cell. Its
    vertices are named by contexts (tuples of earlier levels), and other trees' by their labels.

    >>> tree = StagedTree([("a", "x"), ("a", "y"), ("b", "x"), ("b", "y"), ("c",)])
    >>> tree.stages, tree.model["b", "y"]
    ((((),), (('a',), ('b',))), b*y)
    """

    paths: FinSet
    cells: Map | None
    _shape: Shape = attrs.field(eq=False)
    _stages: list[list[int]] = attrs.field(eq=False)
    _events: Events = attrs.field(eq=False)

    def __init__(self, paths: Iterable[Sequence[str]], cells: Map | None = None) -> None:
        listed = _read(paths)
        shape = Shape.of(listed)
        events = Events(shape)
        if cells is not None:
            require(cells, Map, "`cells`")
            recoding(listed, cells.dom, "The paths and those of `cells`")
            cells = Map.identity(listed) >> cells
            events = _events_of(cells, shape)
        self.__attrs_init__(listed, cells, shape, shape.stages(), events)

    @staticmethod
    def from_stages(
        grid: Grid, stages: Iterable[Iterable[Path]] = (), *, prefix: str | None = None
    ) -> StagedTree:
        """The tree that decides the variables of a grid in their order.

        A stage is a list of contexts, and a context that is left out is a stage alone. Two trees
        share labels only if they are given the same `prefix`.

        >>> grid = fp.Grid({"x": "ab", "y": [0, 1]})
        >>> list(StagedTree.from_stages(grid, [[("a",), ("b",)]], prefix="θ").paths)[-1]
        ("θ(x='b')", "θ(y=1 | x='a')")
        """
        require(grid, Grid, "The first argument of `from_stages`")
        check_size(grid.size, grid.size * len(grid.variables))
        return _on_cells(grid, list(grid), stages, prefix)

    @staticmethod
    def from_counts(
        counts: Vector, stages: Iterable[Iterable[Path]] = (), *, prefix: str | None = None
    ) -> StagedTree:
        """Like `from_stages`, but with a path only for each cell whose count is not zero.

        A step whose only level is None or "" does not occur, so paths may differ in length.

        >>> grid = fp.Grid({"tested": ["no", "yes"], "result": ["+", "-", None]})
        >>> counts = fp.Vector({("no", None): 5, ("yes", "+"): 1, ("yes", "-"): 2}, on=grid)
        >>> [len(path) for path in StagedTree.from_counts(counts).paths]
        [1, 2, 2]
        """
        require_observations(counts := nonnegative(counts))
        grid, size = named(counts.carrier), int(rational(indicator(counts).total))
        check_size(size, size * len(grid.variables))
        return _on_cells(grid, list(counts.support), stages, prefix)

    @staticmethod
    def learn(counts: Vector, alpha: Exact = 1, *, prefix: str | None = None) -> StagedTree:
        """The tree on the grid of some whole counts, with stages that are found by merging.

        Among the contexts of each variable, the two stages with the greatest Bayes factor merge,
        for as long as that exceeds 1. The prior spreads the total `alpha` evenly over the cells.
        A long run shows a progress bar on a terminal.

        >>> counts = fp.Vector([[9, 1], [1, 9], [8, 1]], on=fp.Grid({"x": "abc", "y": [0, 1]}))
        >>> StagedTree.learn(counts).stages
        (((),), (('a',), ('c',)), (('b',),))
        """
        stages = learned_stages(counts, alpha)
        return StagedTree.from_stages(named(counts.carrier), stages, prefix=prefix)

    @cached_property
    def stages(self) -> tuple[tuple[Path, ...], ...]:
        """Each stage, as the contexts of its vertices."""
        return tuple(tuple(map(self._events.context, stage)) for stage in self._stages)

    @cached_property
    def florets(self) -> tuple[tuple[str, ...], ...]:
        """The labels of each stage, in the order of `stages`."""
        return tuple(tuple(self._shape.children[stage[0]]) for stage in self._stages)

    @property
    def dimension(self) -> int:
        """The number of free parameters, which is the dimension of the model."""
        return sum(len(floret) - 1 for floret in self.florets)

    @cached_property
    def model(self) -> Model:
        """The parametric model on the paths, whose parameters are the labels."""
        from fiberprod.models.model import unchecked
        from fiberprod.models.space import Space, simplex

        # The products add up to 1 by induction on the tree, so nothing is left to decide.
        entries = Vector(list(map(monomial, self.paths)), on=self.paths)
        return unchecked(entries, Space(map(simplex, self.florets)))

    def cut(self, at: int | Iterable[Path]) -> Surjection:
        """The category mapping from paths onto their prefixes, up to a depth or to some vertices.

        A path that meets no such vertex stays whole.

        >>> tree = StagedTree([("a", "x"), ("a", "y"), ("b",)])
        >>> tree.cut(1), tree.cut([("a",)]) == tree.cut(1)
        (Surjection({('a', 'x'): ('a',), ('a', 'y'): ('a',), ('b',): ('b',)}), True)
        """
        lengths: Sequence[int | None]
        if not np.iterable(at):
            lengths = [natural(at, "The depth of a cut")] * self.paths.size
        else:
            lengths = self._depths_of(set(map(self._events.vertex, collection(at, "A cut"))))
        prefixes = {path: path[:n] for path, n in zip(self.paths, lengths, strict=True)}
        return Surjection.from_function(self.paths, prefixes.__getitem__)

    def decompose(self, at: int | Iterable[Path]) -> tuple[StagedTree, Map]:
        """The root tree above `cut(at)`, and the map from its paths to the subtrees below them.

        >>> root, subtrees = StagedTree([("a", "x"), ("a", "y"), ("b",)]).decompose(1)
        >>> root, subtrees(("a",))
        (StagedTree([('a',), ('b',)]), StagedTree([('x',), ('y',)]))
        """
        p = self.cut(at)
        subtrees = {k: StagedTree([path[len(k) :] for path in p.fiber(k)]) for k in p.cod}
        return StagedTree(p.cod), Map(subtrees)

    def graft(self, subtrees: Mapping[Path, StagedTree] | Map) -> StagedTree:
        """The tree with a subtree at the end of some paths. It undoes `decompose`.

        >>> coin = StagedTree([("h",), ("t",)])
        >>> coin.graft({("t",): coin})
        StagedTree([('h',), ('t', 'h'), ('t', 't')])
        """
        if not isinstance(subtrees, Map):
            require(subtrees, Mapping, "The argument of `graft`, {path: tree},")
        tails: dict[Path, Iterable[Path]] = dict.fromkeys(self.paths, ((),))
        for path, subtree in subtrees.items():
            if path not in tails:
                raise UnknownLabelError(
                    f"{brief(path)} is not in the tree's paths; graft at a leaf."
                )
            require(subtree, StagedTree, f"The subtree at {brief(path)}")
            tails[path] = subtree.paths
        return StagedTree(path + tail for path in self.paths for tail in tails[path])

    def fit(self, counts: Vector) -> TreeFit:
        """The maximum likelihood estimate, from counts on the tree's grid or else on its paths.

        >>> tree = StagedTree([("h",), ("t", "h"), ("t", "t")])
        >>> tree.fit(fp.Vector({("h",): 3, ("t", "t"): 1})).estimates["h"]
        mpq(3,5)
        """
        return TreeFit(self, counts)

    def to_dot(self) -> str:
        """The whole tree for Graphviz, with the vertices of a stage in one colour."""
        return self._picture.dot()

    def to_svg(self) -> str:
        """A picture that needs no other program. Of a large tree it shows the top."""
        return self._picture.svg()

    def _repr_svg_(self) -> str:
        return self.to_svg()

    def __reduce__(self) -> tuple[object, ...]:
        return StagedTree, (self.paths, self.cells)

    def __repr__(self) -> str:
        if self.cells is None and len(self._shape.parents) <= 2 * SHOWN:
            text = escaped(f"StagedTree({list(self.paths)})")
            if len(text) <= _LONGEST_REPR:
                return text
        on = "" if self.cells is None else f" on {brief(self._events.variables)}"
        paths, stages = count(self.paths.size), count(len(self._stages))
        return f"<StagedTree of {paths} paths and {stages} stages{on}>"

    _repr_pretty_ = pretty

    @cached_property
    def _incidence(self) -> Incidence:
        return Incidence.of(self.paths, self._shape, self.florets)

    @cached_property
    def _outcome(self) -> Map:
        """What counts call each path."""
        return Map.identity(self.paths) if self.cells is None else self.cells

    @property
    def _picture(self) -> Picture:
        return Picture(self._events, self._stages)

    def _depths_of(self, vertices: set[int]) -> list[int | None]:
        """For each path, the depth of the one among the vertices that it meets."""
        shape, met = self._shape, [0 if 0 in vertices else None]
        for vertex, parent in enumerate(shape.parents[1:], 1):
            if vertex in vertices and met[parent] is not None:
                raise InputValueError(
                    f"The vertex {brief(self._events.context(vertex))} lies below another of the "
                    "cut; keep one of the two."
                )
            met.append(shape.depths[vertex] if vertex in vertices else met[parent])
        return [met[leaf] for leaf in shape.leaves]


def monomial(path: Path) -> RationalFunction:
    """The product of the parameters that some labels name."""
    from fiberprod.scalars.symbolic import RationalFunction, variable

    return RationalFunction.from_powers(ONE, {variable(x): n for x, n in Counter(path).items()})


def _read(paths: Iterable[Sequence[str]]) -> FinSet:
    listed, steps = [], 0
    for path in collection(FinSet(paths) if isinstance(paths, set | frozenset) else paths, "Paths"):
        listed.append(as_path(path, "A path"))
        check_size(len(listed), steps := steps + len(path))
    if not listed:
        raise InputValueError("A tree needs a path; the tree without edges has the one path ().")
    for label in chain.from_iterable(listed):
        if not isinstance(label, str) or not label:
            raise InputTypeError(
                f"An edge label names a parameter, so it is a nonempty string, not {brief(label)}; "
                "for a tree of outcomes, use `StagedTree.from_counts` or `from_stages`."
            )
    return paths if type(paths) is FinSet else FinSet(listed)


def _events_of(cells: Map, shape: Shape) -> Events:
    require(cells.cod, Grid, "The codomain of `cells`")
    events = Events(Shape.of(cell for _, cell in cells.items()), named(cells.cod).variables)
    if (events.shape.parents, events.shape.leaves) != (shape.parents, shape.leaves):
        raise InputValueError(
            "The cells do not branch as the paths do; two paths must part at the edge that "
            "decides the first variable on which their cells differ."
        )
    return events


def _on_cells(
    grid: Grid, cells: list[Path], stages: Iterable[Iterable[Path]], prefix: str | None
) -> StagedTree:
    from fiberprod.models.families import prefix_or_fresh

    if not cells:
        raise InputValueError(f"{brief(grid)} has no cells; give each variable a level.")
    events = Events(Shape.of(cells), grid.variables)
    paths = events.staged_paths(stages, prefix_or_fresh(prefix))
    mapping = Map(dict(zip(paths, cells, strict=True)), cod=grid)
    return StagedTree(mapping.dom, mapping)
