"""Exact Markov combinations."""
