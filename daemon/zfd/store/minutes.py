"""Each arena's sums over each minute, so that a month can be plotted without reading its rows."""

import sqlite3
from typing import Any

import numpy as np

from zfd.core.rows import MISSING, Block, regroup
from zfd.layouts.model import Layout
from zfd.store import journal

SUMS = "frames", "found", "activity_px", "activity_frames", "disturbed", "blind", "light"
TOTALS = ", ".join(f"total({name})" for name in SUMS)
SEALED = "WHERE minute >= ? AND minute < ? AND segment < ifnull(?, 1e30)"


class MinuteSums:
    """Gathers rows for the table `minutes` from one segment's blocks."""

    def __init__(self, layout: Layout, setup: int, segment: int) -> None:
        self._layout, self._setup, self._segment = layout, setup, segment
        self._totals: dict[int, tuple[float, np.ndarray]] = {}

    def add(self, block: Block) -> Block:
        """Count a block, and pass it on."""
        minutes, starts = np.unique(block.clock_s() // 60, return_index=True)
        sums = np.add.reduceat(_by_frame(block, self._layout), starts)
        for minute, start, own in zip(minutes.astype(int).tolist(), starts, sums, strict=True):
            first = block.frames["captured_ns"][start] / 1e9, 0
            unix_s, earlier = self._totals.get(minute, first)
            self._totals[minute] = float(unix_s), earlier + own
        return block

    def store(self, connection: sqlite3.Connection) -> None:
        """Write the rows, and their sums over all arenas, which keep a plate's month quick."""
        connection.executemany(f"REPLACE INTO minutes VALUES (?{', ?' * 11})", self.rows())
        connection.execute(
            f"REPLACE INTO tank_minutes SELECT minute, segment, {TOTALS} FROM minutes"
            " WHERE minute >= ? AND segment = ? GROUP BY minute",
            (min(self._totals), self._segment),
        )

    def rows(self) -> list[tuple[Any, ...]]:
        """Return a row for each arena in each minute so far."""
        return [
            (minute, self._setup, arena, self._segment, unix_s, *row)
            for minute, (unix_s, sums) in self._totals.items()
            for arena, row in enumerate(sums.tolist())
        ]


def read_minutes(
    connection: sqlite3.Connection, layouts: list[Layout], first: float, end: float
) -> np.ndarray:
    """Return minute, setup, arena, Unix time and SUMS, sealed or not, in the order of minutes."""
    segment, unsealed = _unsealed(connection, layouts, first, end)
    rows = connection.execute(f"SELECT * FROM minutes {SEALED}", (first, end, segment)).fetchall()
    table = np.array(rows + unsealed, float).reshape(-1, 5 + len(SUMS))
    table = table[np.lexsort(table[:, 2::-1].T)]
    starts = np.flatnonzero(np.diff(table[:, :3], axis=0, prepend=-1).any(axis=1))
    return np.column_stack([table[starts][:, [0, 1, 2, 4]], np.add.reduceat(table[:, 5:], starts)])


def read_bins(
    connection: sqlite3.Connection, layouts: list[Layout], first: int, minutes: int, count: int
) -> np.ndarray:
    """Return (count, SUMS) over all arenas, for bins of so many minutes from minute `first`."""
    end = first + minutes * count
    segment, unsealed = _unsealed(connection, layouts, first, end)
    rows = connection.execute(
        f"SELECT min(minute), {TOTALS} FROM tank_minutes {SEALED} GROUP BY (minute - ?1) / ?4",
        (first, end, segment, minutes),
    ).fetchall()
    table = np.array(rows + [(r[0], *r[5:]) for r in unsealed], float).reshape(-1, 1 + len(SUMS))
    bins = np.zeros((count, len(SUMS)))
    np.add.at(bins, (table[:, 0].astype(int) - first) // minutes, table[:, 1:])
    return bins


def _unsealed(
    connection: sqlite3.Connection, layouts: list[Layout], first: float, end: float
) -> tuple[int | None, list[tuple[Any, ...]]]:
    """Return the journal's first frame, and its rows for the minutes asked for."""
    segment, setup = connection.execute(
        "SELECT min(first_frame), max(setup) FROM blocks"
    ).fetchone()
    if setup is None or setup >= len(layouts):
        return segment, []
    sums = MinuteSums(layouts[setup], setup, segment)
    for block in regroup(
        b for _, b in journal.select_blocks(connection, 60 * first, 60 * end + 60)
    ):
        sums.add(block)
    return segment, [row for row in sums.rows() if first <= row[0] < end]


def _by_frame(block: Block, layout: Layout) -> np.ndarray:
    """Return (frames, arenas, SUMS)."""
    arenas, known = block.arenas, block.arenas["activity_px"] >= 0
    members = np.eye(len(layout.arenas), dtype=np.float32)[layout.track_arenas()]
    found = (block.tracks["state"] != MISSING) @ members
    columns = 1.0, found, arenas["activity_px"] * known, known, arenas["disturbed"], arenas["blind"]
    return np.stack(
        np.broadcast_arrays(*columns, block.frames["light"][:, None]), axis=-1, dtype=float
    )
