"""From the entries that users write down to a table on a carrier."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from fiberprod.engine import Table, check_listing
from fiberprod.errors import FiberprodError, InputTypeError, InputValueError
from fiberprod.rationals import mpq, mpz
from fiberprod.scalars.arrays import Scalars, array, integers
from fiberprod.scalars.gate import scalar
from fiberprod.scalars.integers import objects
from fiberprod.sets import FinSet, Grid, Label, codes
from fiberprod.text import brief, count, require


def entries(values: Sequence[Any], labels: Iterable[Label]) -> Scalars:
    """The values, through the gate. An error names the label of the one that it stops."""
    if set(map(type, values)) <= {int, mpq, mpz}:
        return array(values)
    passed = []
    try:
        for value in values:
            passed.append(scalar(value))
    except FiberprodError as error:
        label = next(islice(labels, len(passed), None))
        raise type(error)(f"At {brief(label)}: {error}") from None
    return array(passed)


def read(values: Any, on: FinSet | None) -> tuple[FinSet, Table]:
    """The carrier and the table for the arguments of `Vector`."""
    if on is not None:
        require(on, FinSet, "`on`")
        if type(values) is np.ndarray:
            return on, Table(codes.rows(on), _in_order(values, on))
    if isinstance(values, Mapping):
        weights = entries(list(values.values()), values)
        if on is not None:
            return on, Table.grouped(codes.encode_all(on, list(values)), weights)
        on = FinSet(values.keys())
        return on, Table(codes.rows(on), weights)
    if hasattr(values, "axes") or hasattr(values, "dims"):
        raise InputTypeError(
            f"A {type(values).__name__} has labels of its own; read a table of counts with "
            "`from_table`, or count the rows of a frame with `tally`."
        )
    is_listed = isinstance(values, np.ndarray | Sequence | Iterator)
    if on is None or not is_listed or isinstance(values, str | bytes | bytearray):
        raise InputTypeError(
            "Give the entries as a mapping {label: number}, or as a list or an integer array "
            f"together with `on`; got {type(values).__name__}: {brief(values)}."
        )
    return on, Table(codes.rows(on), _in_order(values, on))


def matrix(rows: Any, shape: tuple[int, int], pairs: FinSet) -> Scalars:
    """The entries of a matrix that is given by rows, one for each of the pairs."""
    if not isinstance(rows, np.ndarray | list | tuple):
        raise InputTypeError(f"Give a matrix as a list of rows of numbers, not {brief(rows)}.")
    values = rows if isinstance(rows, np.ndarray) else _nested(rows)
    if values.shape != shape:
        raise InputValueError(
            f"The matrix has shape {brief(values.shape)}; give {count(shape[0])} rows of "
            f"{count(shape[1])} entries."
        )
    return _in_order(values.ravel(), pairs)


def _in_order(values: Any, on: FinSet) -> Scalars:
    if not isinstance(values, np.ndarray):
        if isinstance(values, Iterator | range):
            values = list(islice(values, on.size + 1))
        if values and isinstance(values[0], Iterable) and not isinstance(values[0], str):
            values = _nested(values)
    shape = values.shape if isinstance(values, np.ndarray) else (len(values),)
    whole = codes.cells(on).sizes if isinstance(on, Grid) else (on.size,)
    if shape != whole and shape != (on.size,):
        shapes = " or ".join(map(brief, dict.fromkeys([(on.size,), whole])))
        raise InputValueError(
            f"The entries have shape {brief(shape)}, but {brief(on)} has {count(on.size)} cells; "
            f"give one entry for each, in shape {shapes}."
        )
    if not isinstance(values, np.ndarray):
        return entries(values, on)
    if type(values) is np.ndarray and values.dtype.kind in "iu":
        return integers(values.ravel())
    return entries(list(values.flat), on)


def _nested(rows: Sequence[Any]) -> Any:
    """Lists of lists as an array. numpy would drop a mask, and read a Series by position."""
    shape, level = [len(rows)], list(rows)
    while any(issubclass(x, Iterable) and not issubclass(x, str) for x in set(map(type, level))):
        for row in level:
            if type(row) not in (list, tuple, range, np.ndarray) or getattr(row, "ndim", 1) == 0:
                raise InputTypeError(f"A row of entries must be a list, not {brief(row)}.")
        if len(lengths := set(map(len, level))) > 1 or len(shape) > 63:
            raise InputValueError("The rows of entries differ in shape; make them alike.")
        shape += lengths
        check_listing(len(level) * shape[-1])
        level = list(chain.from_iterable(level))
    return objects(level).reshape(shape)
