"""Vectors, distributions and kernels on finite sets."""
