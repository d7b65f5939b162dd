"""Small values are multiplied out, so tests of plans on small values have to prevent that."""

from contextlib import contextmanager

import pytest

from fiberprod.engine import cells, descent, graph, narrowing, plan, product, sums


@contextmanager
def always_planning():
    """Within this, small values take the paths that large ones do."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cells.Cells, "are_few", False)
        patch.setattr(cells.Cells, "is_small", False)
        patch.setattr(product, "_MERGED", 0)
        patch.setattr(sums, "FEW", 0)
        patch.setattr(sums, "_PATIENCE", 1)
        patch.setattr(graph, "_UNPRUNED", 0)
        patch.setattr(descent, "_BATCH", 3)
        patch.setattr(descent, "_STORED", 0)
        patch.setattr(narrowing, "_WORTHWHILE", 0)
        patch.setattr(plan, "_PLANNING", 30)
        yield


@pytest.fixture(autouse=True, scope="module", params=["as shipped", "always planning"])
def on_both_paths(request):
    """A module that imports this runs each of its tests twice."""
    if request.param == "as shipped":
        yield
    else:
        with always_planning():
            yield
