"""Exact Markov combinations of discrete distributions and statistical models.

Beside the names here are `fiberprod.laws`, `fiberprod.models`, `fiberprod.decomposable`,
`fiberprod.staged`, `fiberprod.copulas`, `fiberprod.fusion` and `fiberprod.interop.plots`.

>>> p, q = fp.Surjection({"a": 1, "b": 2, "c": 2}), fp.Surjection({"x": 1, "y": 2})
>>> f, g = fp.Dist({"a": "3/4", "b": "1/8", "c": "1/8"}), fp.Dist({"x": "3/4", "y": "1/4"})
>>> star = fp.markov(p, q)
>>> star(f, g).aggregate(star.pullback.fst) == f
True
"""

import pkgutil

import lazy_loader

__version__ = "0.2.0"

# The names stand in `__init__.pyi`. Each is imported on first use, since some need heavy libraries.
_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = sorted(set(_names) - {module.name for module in pkgutil.iter_modules(__path__)})


def __getattr__(name: str) -> object:
    globals()[name] = value = _load(name)
    return value
