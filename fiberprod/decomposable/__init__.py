"""Decomposable graphical models, after Consonni and Massam (arXiv:0707.3873).

A decomposable distribution is the iterated Markov combination of its clique tables, so nothing
here builds the joint table.

>>> counts = fp.Vector([3, 1, 1, 3], on=fp.Grid({"x": "ab", "y": [0, 1]}))
>>> DecomposableModel([["x"], ["y"]]).fit(counts).likelihood_ratio
mpq(729,256)
"""

from fiberprod.decomposable.baselines import logarithms, odds
from fiberprod.decomposable.conditional import ConditionalTest
from fiberprod.decomposable.fit import Fit
from fiberprod.decomposable.model import DecomposableModel
from fiberprod.decomposable.prior import DirichletPrior
from fiberprod.decomposable.ranking import RankError, Ranking, search

__all__ = [
    "ConditionalTest",
    "DecomposableModel",
    "DirichletPrior",
    "Fit",
    "RankError",
    "Ranking",
    "logarithms",
    "odds",
    "search",
]
