"""Settings for every test, the doctests in the package and the docs included."""

import gc

import pytest
from gmpy2 import mpq
from hypothesis import HealthCheck, settings

gc.set_threshold(100_000)  # With every engine imported, each full collection is slow.

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _names_in_docstrings(doctest_namespace):
    import fiberprod  # Not earlier: a plugin is loaded before coverage starts.

    doctest_namespace.update(fp=fiberprod, mpq=mpq)
