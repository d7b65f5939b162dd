"""Dataframes of any engine, to and from labels and integer codes. Nothing here knows a vector."""

from typing import Literal

Backend = Literal["pandas", "polars", "pyarrow"]
