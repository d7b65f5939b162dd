"""Survey fusion: the Markov combination of two surveys along the questions that they share.

The combination assumes that the other questions are independent given the shared ones, which no
data can check. Fréchet bounds say what the two surveys imply without that assumption.
"""

from fiberprod.fusion.coarsening import Coarsening, from_intervals, from_relation
from fiberprod.fusion.matching import fuse
from fiberprod.fusion.result import Dropped, Fusion
from fiberprod.fusion.summary import Summary

__all__ = ["Coarsening", "Dropped", "Fusion", "Summary", "from_intervals", "from_relation", "fuse"]
