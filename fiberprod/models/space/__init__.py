"""Parameter spaces, and the one procedure that decides questions about them."""

from fiberprod.models.space.clock import time_limit
from fiberprod.models.space.space import Space, Where, simplex
from fiberprod.models.space.system import Point

__all__ = ["Point", "Space", "Where", "simplex", "time_limit"]
