"""Linear programs in floats, by HiGHS, which show their progress and stop on Ctrl-C."""

from concurrent.futures import ThreadPoolExecutor, wait
from itertools import count
from threading import Event
from typing import Any

import numpy as np

from fiberprod.scalars.integers import Array
from fiberprod.text import progress

_QUICK = 2_000  # A linear program with fewer nonzero entries is over in a moment.


def highs(
    matrix: Any,
    right: Array,
    costs: Array,
    ranges: tuple[Array, Array],
    *,
    is_whole: bool = False,
    basis: Any = None,
    **options: Any,
) -> Any:
    """HiGHS, after it has sought the least costs · x with matrix · x = right, and x in range."""
    import highspy

    solver: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    solver.silent()
    for name, value in options.items():
        solver.setOptionValue(name, value)
    height, width = matrix.shape
    shape = width, height, matrix.nnz, highspy.MatrixFormat.kColwise, highspy.ObjSense.kMinimize
    entries = matrix.indptr, matrix.indices, matrix.data
    kinds = np.full(width, int(is_whole))
    solver.passModel(*shape, 0.0, costs, *ranges, right, right, *entries, kinds)
    if basis is not None:
        solver.setBasis(basis)
    if is_whole or matrix.nnz > _QUICK:
        _run_in_thread(solver)
    else:
        solver.run()
    return solver


def _run_in_thread(solver: Any) -> None:
    """Python sees Ctrl-C only in its main thread, and only while that is not inside HiGHS."""
    stop = Event()
    for callback in solver.cbSimplexInterrupt, solver.cbMipInterrupt:
        callback.subscribe(lambda event: event.interrupt(stop.is_set()))
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(solver.run)
            for _ in progress(count(), "solving"):
                if wait([running], timeout=0.1).done:
                    break
            running.result()
        finally:
            stop.set()
