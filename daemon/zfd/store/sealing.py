"""Emptying the journal into a segment, and removing segments that have expired."""

import sqlite3
from pathlib import Path

from zfd.core.rows import regroup
from zfd.layouts.model import Layout
from zfd.store import journal
from zfd.store.header import segment_paths
from zfd.store.minutes import MinuteSums


def seal(connection: sqlite3.Connection, folder: Path, layout: Layout, first_track: int) -> None:
    """Move the journal's content out. After a crash at any point, doing it again is harmless."""
    extent = connection.execute(
        "SELECT min(first_frame), max(last_frame), min(first_s), max(last_s), max(setup),"
        " max(last_tracklet), (SELECT last_ns FROM blocks ORDER BY first_frame DESC) FROM blocks"
    ).fetchone()
    if extent[0] is None:
        return
    from zfd.store.segments import write_segment  # Arrow is 50 MB that start-up can do without

    minutes = MinuteSums(layout, extent[4], extent[0])
    blocks = regroup(block for _, block in journal.select_blocks(connection))
    write_segment(folder, extent[0], first_track, map(minutes.add, blocks))
    with connection:
        minutes.store(connection)
        for log in ("events", "names"):
            connection.execute(f"REPLACE INTO history.{log} SELECT * FROM main.{log}")
    with connection:
        connection.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?)", extent)
        connection.execute("DELETE FROM blocks")
        for log in ("events", "names"):
            connection.execute(
                f"DELETE FROM main.{log} WHERE id <= (SELECT max(id) FROM history.{log})"
            )


def expire(connection: sqlite3.Connection, folder: Path, before_s: float) -> None:
    """Remove the segments that ended before a time, except the newest, and their zone events."""
    expired = connection.execute(
        "SELECT first_frame, last_s FROM segments WHERE last_s < ?"
        " AND first_frame < (SELECT max(first_frame) FROM segments)",
        (before_s,),
    ).fetchall()
    for first_frame, last_s in expired:
        with connection:
            connection.execute("DELETE FROM segments WHERE first_frame = ?", (first_frame,))
            connection.execute(
                f"DELETE FROM history.events WHERE clock_s <= ? AND NOT ({journal.IS_RARE})",
                (last_s,),
            )
        for path in segment_paths(folder, first_frame):
            path.unlink(missing_ok=True)
