"""Parametric models: standard families, mixtures, invariance and maximum likelihood."""

from fiberprod.models.estimation import HornPair, horn_pair, likelihood, mle, mle_parameters
from fiberprod.models.families import (
    binomial,
    canonical_parameters,
    exponential_family,
    exponential_pair,
    refine,
    saturated,
    saturated_pair,
)
from fiberprod.models.kernels import ModelKernel
from fiberprod.models.mixtures import mixture
from fiberprod.models.variants import are_jointly_invariant, reparametrization
from fiberprod.scalars.symbolic import BranchError

__all__ = [
    "BranchError",
    "HornPair",
    "ModelKernel",
    "are_jointly_invariant",
    "binomial",
    "canonical_parameters",
    "exponential_family",
    "exponential_pair",
    "horn_pair",
    "likelihood",
    "mixture",
    "mle",
    "mle_parameters",
    "refine",
    "reparametrization",
    "saturated",
    "saturated_pair",
]
