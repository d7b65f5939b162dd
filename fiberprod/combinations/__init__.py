"""Markov combinations, as morphisms and on named variables."""

from fiberprod.combinations.arrows import Arrow, NaturalPair, aggregate
from fiberprod.combinations.bounds import Bounds, event_bounds, frechet_bounds, rectangle_bounds
from fiberprod.combinations.combination import (
    Combination,
    Family,
    left_markov,
    markov,
    right_markov,
    structured_markov,
)
from fiberprod.combinations.gluing import check_margin, glue, glued
from fiberprod.combinations.junctions import cardinality_search
from fiberprod.combinations.networks import network
from fiberprod.combinations.wide import WideCombination, wide_markov
