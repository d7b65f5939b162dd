"""The category of finite sets, with its pullbacks. `codes` is its door to the engine."""

from fiberprod.sets.actions import Action
from fiberprod.sets.finset import SHOWN, FinSet, check_names, recoding
from fiberprod.sets.grid import Grid, named, projection, shared, subgrid, union
from fiberprod.sets.isomorphisms import associator, braiding, unitor
from fiberprod.sets.labels import Label, clean, distinct, leaves, unambiguous
from fiberprod.sets.maps import POINT, Bijection, Map, Surjection, from_positions, reads_only
from fiberprod.sets.pullback import Pullback, product
from fiberprod.sets.variables import inclusion, padding, relevelled, reset
