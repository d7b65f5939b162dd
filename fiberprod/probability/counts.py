"""What a fit, a prior or a fusion accepts as observed counts."""

from fiberprod.errors import InputTypeError, ZeroMassError
from fiberprod.probability.vector import Vector


def nonnegative(counts: Vector, role: str = "The counts") -> Vector:
    """A plain vector with the same entries, of which none is negative."""
    if not isinstance(counts, Vector):
        raise InputTypeError(
            f"{role} must be of type Vector, not {type(counts).__name__}; build one, count the "
            "rows of a dataframe with `tally`, or read a table of counts with `from_table`."
        )
    return Vector._of(counts.carrier, counts._nonnegative_product)


def require_observations(counts: Vector, role: str = "The counts") -> None:
    if not counts.total:
        raise ZeroMassError(f"{role} must have a positive entry, but there are no observations.")


def require_rational(vector: Vector, role: str) -> None:
    if not all(weights.is_rational for weights in vector._product.weights()):
        raise InputTypeError(f"{role} must have rational entries; evaluate any parameters first.")
