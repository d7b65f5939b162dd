"""Exact elimination, and the solver's thread."""

import numpy as np
import pytest
from scipy import sparse

from fiberprod.extensions import exact, running


@pytest.mark.parametrize("density", [0.05, 0.3, 1])
def test_elimination_sparse_or_dense(density):
    rng = np.random.default_rng(0)
    entries = rng.integers(-3, 4, (40, 40)) * (rng.random((40, 40)) < density)
    entries += 200 * np.eye(40, dtype=int)
    right = np.array([2**63 + n for n in range(40)], object)
    assert list(entries.astype(object) @ exact.solve(sparse.csc_array(entries), right)) == list(
        right
    )


def test_ctrl_c_stops_the_solver(monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    # Splitting 50 random numbers evenly in six ways at once would take hours.
    weights = np.random.default_rng(0).integers(100, size=(6, 50))
    problem = sparse.csc_array(weights), weights.sum(1) // 2, np.zeros(50)
    stopped = []
    run = running._run_in_thread
    monkeypatch.setattr(running, "wait", interrupted)
    monkeypatch.setattr(running, "_run_in_thread", lambda x: (stopped.append(x), run(x)))
    with pytest.raises(KeyboardInterrupt):
        running.highs(*problem, (np.zeros(50), np.ones(50)), is_whole=True, time_limit=20.0)
    assert stopped[0].getModelStatus().name == "kInterrupt"
