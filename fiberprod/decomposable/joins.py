"""Two-way tables with known margins, filled cell by cell.

When a cell's turn comes, its row has some units left to place, its column has room for some, and
so have the later columns together. The cell is hypergeometric in these three numbers, which depend
only on the cells above it and to its left. So each antidiagonal is filled at once, as a *wave*.
"""

from __future__ import annotations

import numpy as np

from fiberprod.probability import hypergeometric
from fiberprod.scalars.integers import Array


class Join:
    """A two-way table for each key, of the rows and the columns that have that key.

    The columns are sorted by key. If `is_free`, their totals are only bounds that never bind. The
    totals of the rows vary, and so arrays of them and of cells have the axes (place, table).
    """

    def __init__(self, row_keys: Array, column_keys: Array, totals: Array, is_free: bool) -> None:
        widths, heights = np.bincount(column_keys), np.bincount(row_keys)
        ends = widths.cumsum()
        self.rows = np.repeat(np.arange(len(row_keys)), widths[row_keys])
        keys, across = row_keys[self.rows], _counted(widths[row_keys])
        self.columns = (ends - widths)[keys] + across
        # The cell of row i and column j is the number offsets[i] + j.
        self.offsets = widths[row_keys].cumsum() - ends[row_keys]
        down = np.empty_like(row_keys)
        down[row_keys.argsort(kind="stable")] = _counted(heights)
        down = down[self.rows]

        is_forced = across == widths[keys] - 1
        if not is_free:
            is_forced |= down == heights[keys] - 1
        turns = 2 * (across + down) + is_forced
        order = turns.argsort(kind="stable")
        waves = np.split(order, np.flatnonzero(np.diff(turns[order])) + 1)
        self.waves = [(cells, bool(is_forced[cells[0]])) for cells in waves]

        # A state lists the cells, the room in each column and after it, and what each row has left.
        running = totals.cumsum()
        self._rooms = np.concatenate([totals, running[ends[column_keys] - 1] - running])
        self._room = len(self.rows) + self.columns
        self._later = self._room + len(totals)
        self._left = len(self.rows) + len(self._rooms) + self.rows
        self.height = len(self.rows) + len(self._rooms) + len(row_keys)

    def drawn(self, row_totals: Array, rng: np.random.Generator) -> Array:
        """One random filling for each set of totals."""
        state = self._start(row_totals)
        for cells, is_forced in self.waves:
            room, later, left = self._urns(state, cells)
            if is_forced:
                values = np.maximum(left - later, 0)
            else:
                values = hypergeometric(room.ravel(), later.ravel(), left.ravel(), rng)
            self._place(state, cells, values.reshape(left.shape))
        return state[: len(self.rows)]

    def listed(self, row_totals: Array, most: int) -> Array | None:
        """Every filling for each set of totals, or None if there are more than `most`."""
        if (found := row_totals.shape[1]) > most:
            return None
        # Each partial filling can be finished, so their number only grows.
        state = np.empty((self.height, most), np.int64, order="F")
        state[:, :found] = self._start(row_totals)
        for wave, is_forced in self.waves:
            for cells in [wave] if is_forced else wave[:, None]:
                room, later, left = self._urns(state[:, :found], cells)
                values = np.maximum(left - later, 0)
                others = (np.minimum(room, left) - values)[0]
                if (more := found + int(others.sum())) > most:
                    return None
                if more > found:
                    copied = np.repeat(np.arange(found), others)
                    state[:, found:more] = state[:, copied]
                    values = np.hstack([values, values[:, copied] + 1 + _counted(others)])
                    found = more
                self._place(state[:, :found], cells, values)
        return state[: len(self.rows), :found]

    def _start(self, row_totals: Array) -> Array:
        fixed = np.concatenate([np.zeros_like(self.rows), self._rooms])
        return np.vstack([np.repeat(fixed[:, None], row_totals.shape[1], axis=1), row_totals])

    def _urns(self, state: Array, cells: Array) -> tuple[Array, Array, Array]:
        return state[self._room[cells]], state[self._later[cells]], state[self._left[cells]]

    def _place(self, state: Array, cells: Array, values: Array) -> None:
        state[cells] = values
        state[self._room[cells]] -= values
        state[self._left[cells]] -= values
        state[self._later[cells]] -= state[self._left[cells]]


def _counted(lengths: Array) -> Array:
    """0, 1, …, n − 1 for each length n in turn."""
    places: Array = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
    return places
