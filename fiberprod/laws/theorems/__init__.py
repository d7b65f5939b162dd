"""Theorems: a law, run on abstract sets, holds for all finite ones if its sides simplify alike.

`terms` has the formulas and `rules` their rewriting, for which `search` finds the steps. `sets`,
`products`, `numbers`, `vectors` and `kernels` read the algebra as formulas, `source` gives a law
such values, an `argument` keeps what one run knows, and a `watch` notes the errors that it catches.
`derive` goes through all the runs.
"""

from fiberprod.laws.theorems.runs import derive

__all__ = ["derive"]
