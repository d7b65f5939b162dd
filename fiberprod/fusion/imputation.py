"""The matched file: the first survey's rows, with the second survey's variables drawn for each.

Given its stratum and its own levels of the recoded variables, a row's other answers tell the
estimate nothing more. So those are all that a draw is conditional on.
"""

from collections.abc import Sequence
from typing import Any

from fiberprod.probability import Dist
from fiberprod.sets import named
from fiberprod.tables.filling import filled


def imputed(
    frame: Any, joint: Dist, second: Dist, shared: Sequence[str], recoded: Sequence[str], seed: Any
) -> Any:
    """What `Fusion.impute` gives."""
    given = {f"{name}_1" if name in recoded else name: name for name in shared}
    matched = {*shared, *(f"{name}_2" for name in recoded)}
    new = [name for name in named(second.carrier).variables if name not in matched]
    return filled(frame, joint.marginal(*given, *new), given, seed)
