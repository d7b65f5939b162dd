"""Parameter spaces, and the one procedure that decides questions about them."""

from fiberprod.models.space.clock import time_limit
from fiberprod.models.space.space import Space, simplex

__all__ = ["Space", "simplex", "time_limit"]
