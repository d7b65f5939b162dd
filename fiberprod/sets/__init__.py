"""The category of finite sets, with its limits and colimits. `codes` is its door to the engine."""

from fiberprod.sets.actions import Action
from fiberprod.sets.finset import SHOWN, FinSet, check_names, recoding
from fiberprod.sets.grid import Grid, holders, named, projection, shared, subgrid, union
from fiberprod.sets.isomorphisms import associator, braiding, unitor
from fiberprod.sets.labels import Label, clean, distinct, leaves, unambiguous
from fiberprod.sets.maps import (
    POINT,
    Bijection,
    Map,
    Surjection,
    from_positions,
    reads_only,
)
from fiberprod.sets.pullback import Pullback, check_onto, equalizer, product
from fiberprod.sets.pushout import Pushout, coequalizer, coproduct
from fiberprod.sets.variables import inclusion, padding, relevelled, reset

# A set's operators give its subclasses, which its own module cannot import.
FinSet.__mul__ = product  # type: ignore[method-assign]
FinSet.__add__ = coproduct  # type: ignore[method-assign]
