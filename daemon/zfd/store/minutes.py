"""Each arena's sums over each minute, so that a month can be plotted without reading its rows."""

import sqlite3
from typing import Any

import numpy as np

from zfd.core.rows import MISSING, Block, regroup
from zfd.layouts.model import Layout
from zfd.store import journal

SUMS = "frames", "found", "activity_px", "activity_frames", "disturbed", "blind", "light"


def unsealed_minutes(
    connection: sqlite3.Connection, layout: Layout, setup: int, segment: int
) -> list[tuple[Any, ...]]:
    """Return rows for the table `minutes`, from the journal's blocks."""
    totals: dict[int, tuple[float, np.ndarray]] = {}
    for block in regroup(block for _, block in journal.select_blocks(connection)):
        minutes, starts = np.unique(block.clock_s() // 60, return_index=True)
        sums = np.add.reduceat(_by_frame(block, layout), starts)
        for minute, start, own in zip(minutes.astype(int).tolist(), starts, sums, strict=True):
            unix_s, earlier = totals.get(minute, (block.frames["captured_ns"][start] / 1e9, 0))
            totals[minute] = float(unix_s), earlier + own
    return [
        (minute, setup, arena, segment, unix_s, *row)
        for minute, (unix_s, sums) in totals.items()
        for arena, row in enumerate(sums.tolist())
    ]


def read_minutes(
    connection: sqlite3.Connection, layouts: list[Layout], first: float, end: float
) -> np.ndarray:
    """Return minute, setup, arena, Unix time and SUMS, sealed or not, in the order of minutes."""
    segment, setup = connection.execute(
        "SELECT min(first_frame), max(setup) FROM blocks"
    ).fetchone()
    rows = connection.execute(
        "SELECT * FROM history.minutes WHERE minute >= ? AND minute < ? AND segment < ifnull(?,"
        " 1e30)",
        (first, end, segment),
    ).fetchall()
    if setup is not None and setup < len(layouts):
        rows += [
            r
            for r in unsealed_minutes(connection, layouts[setup], setup, segment)
            if first <= r[0] < end
        ]
    table = np.array(rows, float).reshape(-1, 5 + len(SUMS))
    table = table[np.lexsort(table[:, 2::-1].T)]
    starts = np.flatnonzero(np.diff(table[:, :3], axis=0, prepend=-1).any(axis=1))
    return np.column_stack([table[starts][:, [0, 1, 2, 4]], np.add.reduceat(table[:, 5:], starts)])


def _by_frame(block: Block, layout: Layout) -> np.ndarray:
    """Return (frames, arenas, SUMS)."""
    arenas, known = block.arenas, block.arenas["activity_px"] >= 0
    members = np.eye(len(layout.arenas), dtype=np.float32)[layout.track_arenas()]
    found = (block.tracks["state"] != MISSING) @ members
    columns = 1.0, found, arenas["activity_px"] * known, known, arenas["disturbed"], arenas["blind"]
    return np.stack(
        np.broadcast_arrays(*columns, block.frames["light"][:, None]), axis=-1, dtype=float
    )
