"""Markov combinations, as morphisms and on named variables."""
