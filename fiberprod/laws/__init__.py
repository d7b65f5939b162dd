"""State a law once, then sample it, enumerate it, and prove it for small sets or for all.

>>> from fiberprod import laws
>>> @laws.law(about=fp.markov)
... def keeps_the_first(some, star):
...     p, q = some.cospan()
...     f, g = some.operands(p, q)
...     return star(p, q)(f, g).aggregate(fp.Pullback(p, q).fst), f
>>> laws.check(keeps_the_first, fp.right_markov, by="proof", inputs="any").passed
True
>>> laws.check(keeps_the_first, fp.left_markov, by="proof", inputs="any").refuted
True
"""

from fiberprod.laws.catalogue import suites
from fiberprod.laws.catalogue.directed import structured_closure
from fiberprod.laws.catalogue.markov import (
    associativity,
    commutativity,
    conditional_independence,
    invariance,
    margins,
    remarginalization,
    unit,
)
from fiberprod.laws.catalogue.models import model_invariance
from fiberprod.laws.checkers import check, replay
from fiberprod.laws.derivation import Derivation, Step
from fiberprod.laws.scope import Coverage, Scope
from fiberprod.laws.sides import Sides, at_most
from fiberprod.laws.source import Source
from fiberprod.laws.statement import Law, Operation, law
from fiberprod.laws.supply import MisuseError
from fiberprod.laws.tables import Table, table
from fiberprod.laws.verdict import Verdict, Witness

__all__ = [
    "Coverage",
    "Derivation",
    "Law",
    "MisuseError",
    "Operation",
    "Scope",
    "Sides",
    "Source",
    "Step",
    "Table",
    "Verdict",
    "Witness",
    "associativity",
    "at_most",
    "check",
    "commutativity",
    "conditional_independence",
    "invariance",
    "law",
    "margins",
    "model_invariance",
    "remarginalization",
    "replay",
    "structured_closure",
    "suites",
    "table",
    "unit",
]
