"""Markov combinations, as morphisms and on named variables."""

from fiberprod.combinations.arrows import Arrow, NaturalPair, aggregate
from fiberprod.combinations.combination import (
    Combination,
    Family,
    left_markov,
    markov,
    right_markov,
    structured_markov,
)
from fiberprod.combinations.gluing import check_margin, glue, glued
from fiberprod.combinations.junctions import (
    Link,
    cardinality_search,
    covering_cliques,
    in_running_order,
)
from fiberprod.combinations.networks import network
from fiberprod.combinations.wide import WideCombination, wide_markov
