"""The Markov combination of two staged trees, as a staged tree (Proposition 27, Remark 28).

Cut T into a root tree S with subtrees T_k, and U into S' with subtrees U_k, for k in M. The models
are meta-consistent exactly when S and S' give each k the same probability. Their combination is
then the model of T with a copy of U_k at every leaf of T_k.
"""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from functools import cached_property

import attrs

from fiberprod.errors import InconsistentError, InputValueError
from fiberprod.probability import gaps
from fiberprod.sets import Bijection, Grid, Label, Map, Pullback, check_onto, named, recoding
from fiberprod.staged.shape import OverlapError, Path, Shape, check_size
from fiberprod.staged.tree import StagedTree, monomial
from fiberprod.text import brief, count, pretty, require


@attrs.frozen(repr=False)
class TreeCombination:
    """The combination of staged trees along a pullback of their paths. See `combine`.

    >>> from fiberprod.staged import StagedTree
    >>> T, U = StagedTree([("a",), ("b",)]), StagedTree([("x",), ("y",)])
    >>> TreeCombination(fp.Pullback(T.cut(0), U.cut(0))).leaves((("a",), ("y",)))
    ('a', 'y')
    """

    pullback: Pullback

    def __attrs_post_init__(self) -> None:
        require(self.pullback, Pullback, "The argument of TreeCombination")
        check_onto(self.pullback)

    def __call__(self, first: StagedTree, second: StagedTree, /) -> StagedTree:
        p, q = self.pullback.p, self.pullback.q
        for tree, leg, side in (first, p, "first"), (second, q, "second"):
            require(tree, StagedTree, f"The {side} operand")
            recoding(tree.paths, leg.dom, f"The {side} tree's paths and its map's domain")
        roots = _roots(p, first._shape), _roots(q, second._shape)
        try:
            combined = StagedTree(self._paths(roots[1]))
        except OverlapError as error:
            raise _not_staged(*error.args) from None
        _check_consistent(first, second, combined, {k: (roots[0][k], roots[1][k]) for k in p.cod})
        return self._with_cells(combined, first.cells, second.cells)

    @cached_property
    def leaves(self) -> Bijection:
        """The bijection from the pairs of paths to the paths of the combined tree."""
        q = self.pullback.q
        StagedTree(self.pullback.p.dom)  # Refuses labels that are not paths.
        paths = self._paths(_roots(q, StagedTree(q.dom)._shape))
        return Bijection.from_function(
            self.pullback, dict(zip(self.pullback, paths, strict=True)).get
        )

    def __repr__(self) -> str:
        return f"combine({self.pullback.p!r}, {self.pullback.q!r})"

    _repr_pretty_ = pretty

    def _paths(self, roots: dict[Label, Path]) -> list[Path]:
        """The combined paths, in the pullback's order."""
        p, q = self.pullback.p, self.pullback.q
        tails = {k: [path[len(root) :] for path in q.fiber(k)] for k, root in roots.items()}
        lengths = {k: sum(map(len, paths)) for k, paths in tails.items()}
        heads = list(p.items())
        check_size(self.pullback.size, sum(len(i) * len(tails[k]) + lengths[k] for i, k in heads))
        return [head + tail for head, k in heads for tail in tails[k]]

    def _with_cells(self, tree: StagedTree, first: Map | None, second: Map | None) -> StagedTree:
        """The tree on the union of two grids, if their cells join up as the paths do."""
        if first is None or second is None:
            return tree
        (mine, ours), (theirs, others) = ((named(x.cod), dict(x.items())) for x in (first, second))
        cells = {}
        for path, (i, j) in zip(tree.paths, self.pullback, strict=True):
            cell = dict(zip(mine.variables, ours[i], strict=True))
            if any(
                cell.setdefault(x, y) != y for x, y in zip(theirs.variables, others[j], strict=True)
            ):
                return tree
            cells[path] = tuple(cell.values())
        grid = Grid({x: (mine if x in mine.variables else theirs).levels(x) for x in cell})
        with suppress(InputValueError):  # The cells branch otherwise.
            return StagedTree(tree.paths, Map(cells, cod=grid))
        return tree


def combine(p: Map, q: Map) -> TreeCombination:
    """The morphism (T, U) ↦ T with the subtrees of U attached to its leaves.

    p and q map the paths of T and U onto M, with each fiber the paths of one subtree. The other
    form of the same model, with U first, is `combine(q, p)(U, T)`. Trees on grids give a tree
    on all their variables, if the cuts decide exactly the variables that they share.

    >>> from fiberprod.staged import StagedTree
    >>> T = StagedTree([("a", "x"), ("a", "y"), ("b",)])
    >>> U = StagedTree([("a",), ("b", "u"), ("b", "v")])
    >>> combine(T.cut(1), U.cut(1))(T, U)
    StagedTree([('a', 'x'), ('a', 'y'), ('b', 'u'), ('b', 'v')])
    """
    return TreeCombination(Pullback(p, q))


def _roots(p: Map, shape: Shape) -> dict[Label, Path]:
    """For each metacategory, the path to the subtree that is its fiber."""
    fibers, roots = defaultdict(list), {}
    for path, k in p.items():
        fibers[k].append(path)
    for k, paths in fibers.items():
        low, high = min(paths), max(paths)  # What these two have in common, all have.
        root = low[: next((n for n, label in enumerate(low) if label != high[n]), None)]
        size = shape.sizes[shape.find(root) or 0]
        if size != len(paths):
            stranger = next(path for path in p.dom if path[: len(root)] == root and p(path) != k)
            raise InputValueError(
                f"The fiber of {brief(k)} is not a subtree: it branches after {brief(root)}, but "
                f"lacks {brief(stranger)}. Take the map from `cut`, or combine the trees' models."
            )
        # Above lone edges several vertices have this subtree's paths, and a cut names its own.
        is_named = isinstance(k, tuple) and root[: len(k)] == k
        roots[k] = k if is_named and shape.sizes[shape.find(k) or 0] == size else root
    return roots


def _check_consistent(
    first: StagedTree,
    second: StagedTree,
    combined: StagedTree,
    roots: dict[Label, tuple[Path, Path]],
) -> None:
    """Proposition 27: the two paths to each metacategory must have the same probability."""
    florets = first.florets + second.florets
    # Where florets are equal or disjoint, labels other than lone ones are distinct primes.
    lone = {floret[0] for floret in florets if len(floret) == 1}
    differing = [
        k
        for k, paths in roots.items()
        if len({tuple(sorted(x for x in path if x not in lone)) for path in paths}) > 1
    ]
    if overlap := _overlap(first, second):
        from fiberprod.scalars.symbolic import equal, parameters

        space = first.model.space & second.model.space
        labels = parameters([label for floret in combined.florets for label in floret])
        if space.image_dimension(labels) < combined.dimension:
            raise _not_staged(overlap)
        differing = [k for k in differing if not space.implies(equal(*map(monomial, roots[k])))]
    if differing:
        masses = {k: (monomial(roots[k][0]), monomial(roots[k][1])) for k in differing}
        raise InconsistentError(
            f"The root trees differ on {count(len(masses))} of the metacategories: {gaps(masses)}. "
            "Give both the same labels, and match leaves of equal probability.",
            masses,
        )


def _not_staged(florets: str) -> InputValueError:
    return InputValueError(
        f"The combination is not a staged tree, because the florets {florets} share some labels "
        "but not all; rename the labels of one, or combine the trees' models with `markov`."
    )


def _overlap(first: StagedTree, second: StagedTree) -> str:
    """Two florets, one of each tree, that are neither equal nor disjoint; or else no text."""
    mine, theirs = first._shape, second._shape
    owner = {label: stage[0] for stage in first._stages for label in mine.children[stage[0]]}
    for vertex, *_ in second._stages:
        floret = theirs.children[vertex]
        for other in dict.fromkeys(owner[label] for label in floret if label in owner):
            if mine.children[other].keys() != floret.keys():
                return f"{mine.floret(other)} and {theirs.floret(vertex)}"
    return ""
