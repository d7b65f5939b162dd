"""Staged trees: their models, Markov combinations and fits (section 5.4 of arXiv:2509.18983)."""

from fiberprod.staged.combination import TreeCombination, combine
from fiberprod.staged.fit import TreeFit
from fiberprod.staged.shape import OverlapError
from fiberprod.staged.tree import StagedTree

__all__ = ["OverlapError", "StagedTree", "TreeCombination", "TreeFit", "combine"]
