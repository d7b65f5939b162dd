"""Tables that are labelled by their axes, as pandas and xarray hold them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_pandas_series
from numpy.typing import NDArray

from fiberprod.errors import InputTypeError, InputValueError
from fiberprod.frames.columns import Column, factorize
from fiberprod.frames.tidy import entry_column
from fiberprod.scalars.arrays import array
from fiberprod.scalars.field import Scalar
from fiberprod.scalars.integers import Array, objects
from fiberprod.sets import Grid, Label
from fiberprod.text import brief, require_package


class Axis(NamedTuple):
    """A variable of a table. `codes` has the place of each cell among `values`, or -1 if none."""

    name: str
    values: Column
    codes: Array
    is_ordered: bool  # Whether `values` are in an order that the user chose.


def read(table: Any) -> tuple[list[list[Axis]], Any]:
    """The variables of each dimension of a table, and its entries as a pandas Series."""
    if is_pandas_series(table):
        return _indexes([table.index], is_ordered=False), table
    if is_pandas_dataframe(table):
        return _indexes([table.index, table.columns], is_ordered=True), _flattened(table)
    if not (hasattr(table, "dims") and hasattr(table, "to_series")):
        raise InputTypeError(
            "Expected a pandas Series, a pandas crosstab or an xarray DataArray, not "
            f"{type(table).__name__}; for a frame with a column for each variable, use `tally`."
        )
    if bare := [name for name in table.dims if name not in table.indexes]:
        raise InputValueError(
            f"The dimension {brief(bare[0])} has no labels; give it some with `assign_coords`."
        )
    indexes = [table.indexes[name] for name in table.dims]
    return _indexes(indexes, is_ordered=True), _pandas().Series(table.to_numpy().ravel())


def _indexes(indexes: list[Any], is_ordered: bool) -> list[list[Axis]]:
    names = [name for index in indexes for name in index.names]
    if not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise InputValueError(
            f"The table's axes are called {brief(names)}, but each needs a name of its own; give "
            "them with `rename_axis`. For a frame with a column for each variable, use `tally`."
        )
    places = np.indices([len(index) for index in indexes])
    return [
        [_axis(index, name, rows.ravel(), is_ordered) for name in index.names]
        for index, rows in zip(indexes, places, strict=True)
    ]


def _axis(index: Any, name: str, rows: Array, is_ordered: bool) -> Axis:
    labels = _pandas().Series(index.get_level_values(name))
    values, codes = factorize(nw.from_native(labels, series_only=True), name)
    return Axis(name, values, codes[rows], is_ordered or labels.dtype == "category")


def _flattened(frame: Any) -> Any:
    if len(set(frame.dtypes)) <= 1:
        return _pandas().Series(frame.to_numpy().ravel())
    # A common type would round large integers, and lengthen the decimals of short floats.
    rows = zip(*(column.to_numpy() for _, column in frame.items()), strict=True)
    return _pandas().Series(objects([entry for row in rows for entry in row]), dtype=object)


def to_array(grid: Grid, floats: NDArray[np.float64]) -> Any:
    """An xarray DataArray."""
    require_package("xarray")
    import xarray

    coords = {name: _labels(name, list(grid.levels(name))) for name in grid.variables}
    return xarray.DataArray(floats, coords, grid.variables)


def to_index(names: Sequence[str], cells: Sequence[tuple[Label, ...]]) -> Any:
    """A pandas index with these tuples of levels."""
    levels = [_labels(name, [cell[n] for cell in cells]) for n, name in enumerate(names)]
    return levels[0] if len(levels) == 1 else _pandas().MultiIndex.from_arrays(levels)


def to_frame(index: Any, columns: Any, entries: list[Scalar], floats: bool) -> Any:
    """A pandas frame with the entries row by row, of the types that `tidy` gives."""
    flat = entry_column("value", array(entries), "pandas", floats).to_native().to_numpy()
    return _pandas().DataFrame(flat.reshape(len(index), len(columns)), index, columns)


def _labels(name: str, labels: list[Label]) -> Any:
    index = _pandas().Index(objects(labels), dtype=object, name=name, tupleize_cols=False)
    return index.infer_objects() if len(set(map(type, labels))) == 1 else index


def _pandas() -> Any:
    require_package("pandas")
    import pandas  # type: ignore[import-untyped]

    return pandas
