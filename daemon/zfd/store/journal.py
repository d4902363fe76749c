"""A recording's two databases.

journal.sqlite takes every commit, and is emptied each hour: its rows into a segment, and its events
and names into history.sqlite, which also has a summary of each minute.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zfd.core.errors import ZfdError
from zfd.core.rows import ARENA_ROW, FRAME_ROW, TRACK_ROW, Block
from zfd.store.header import HISTORY_FILE, JOURNAL_FILE

EXTENT = """first_frame INTEGER PRIMARY KEY, last_frame INTEGER, first_s REAL, last_s REAL,
    setup INTEGER, last_tracklet INTEGER, last_ns INTEGER"""
LOGS = """
CREATE TABLE IF NOT EXISTS {0}.events (
    id INTEGER PRIMARY KEY AUTOINCREMENT, frame INTEGER, clock_s REAL, kind TEXT, body TEXT
);
CREATE INDEX IF NOT EXISTS {0}.events_by_time ON events (clock_s);
CREATE INDEX IF NOT EXISTS {0}.rare_events ON events (kind, clock_s) WHERE {1};
CREATE TABLE IF NOT EXISTS {0}.names (
    id INTEGER PRIMARY KEY AUTOINCREMENT, tracklet INTEGER, fish TEXT, confidence REAL, origin TEXT,
    written_utc TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX IF NOT EXISTS {0}.names_by_tracklet ON names (tracklet);
"""
COMMON_KINDS = "enter", "exit", "cross"
IS_RARE = f"kind NOT IN {COMMON_KINDS}"
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS blocks ({EXTENT}, frames BLOB, tracks BLOB, arenas BLOB);
CREATE TABLE IF NOT EXISTS segments ({EXTENT});
{LOGS.format("main", IS_RARE)}
{LOGS.format("history", IS_RARE)}
CREATE TABLE IF NOT EXISTS history.minutes (
    minute INTEGER, setup INTEGER, arena INTEGER, segment INTEGER, unix_s REAL, frames INTEGER,
    found INTEGER, activity_px INTEGER, activity_frames INTEGER, disturbed INTEGER, blind INTEGER,
    light REAL, PRIMARY KEY (minute, setup, arena, segment)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS history.tank_minutes (
    minute INTEGER, segment INTEGER, frames, found, activity_px, activity_frames, disturbed, blind,
    light, PRIMARY KEY (minute, segment)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS history.corrections (
    id INTEGER PRIMARY KEY, kind TEXT, frame INTEGER, time_s REAL, last_s REAL, track_a INTEGER,
    track_b INTEGER, fish_a TEXT, fish_b TEXT, stored_a INTEGER, stored_b INTEGER,
    undone INTEGER DEFAULT 0, written_utc TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE TABLE IF NOT EXISTS history.pieces (
    id INTEGER PRIMARY KEY, correction INTEGER, tracklet INTEGER, first_frame INTEGER,
    end_frame INTEGER, fish TEXT
);
"""
VIEWS = "".join(
    f"CREATE TEMP VIEW all_{log} AS SELECT * FROM history.{log} UNION ALL SELECT * FROM main.{log}"
    f" WHERE id > (SELECT ifnull(max(id), 0) FROM history.{log});"
    for log in ("events", "names")
)
"""A row may be in both databases for a moment, or after a crash."""
NAME_COLUMNS = (
    *((table, "fish") for table in ("main.names", "history.names", "pieces")),
    *(("corrections", column) for column in ("fish_a", "fish_b")),
)


class End(NamedTuple):
    """The last frame stored, its time, and the highest tracklet; −1 in an empty recording."""

    frame: int
    clock_s: float
    tracklet: int
    captured_ns: int


def _connect(folder: Path, mode: str) -> sqlite3.Connection:
    journal, history = (
        f"{(folder / f).resolve().as_uri()}?mode={mode}" for f in (JOURNAL_FILE, HISTORY_FILE)
    )
    connection = sqlite3.connect(journal, uri=True, timeout=30, check_same_thread=False)
    try:
        connection.execute("ATTACH ? AS history", (history,))
        connection.executescript(f"PRAGMA temp_store = MEMORY; {VIEWS}")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def open_for_writing(folder: Path, new: bool) -> sqlite3.Connection:
    """Open or make the databases. What they commit survives the death of the process."""
    connection = _connect(folder, "rwc" if new else "rw")
    connection.executescript(
        "PRAGMA main.auto_vacuum = FULL;" * new + "PRAGMA journal_mode = WAL;"
        "PRAGMA main.synchronous = NORMAL; PRAGMA history.synchronous = FULL;"
        "PRAGMA main.journal_size_limit = 8000000; PRAGMA history.journal_size_limit = 8000000;"
        f"BEGIN; {SCHEMA} COMMIT;"
    )
    return connection


def open_snapshot(folder: Path) -> sqlite3.Connection:
    """Open the databases as they are now, whatever a writer does to them later."""
    connection = _connect(folder, "ro")
    connection.execute("BEGIN")
    # The journal is pinned first, so that whatever has left it is already in the history.
    connection.execute("SELECT 1 FROM main.blocks LIMIT 1").fetchall()
    return connection


@contextmanager
def editing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Give a transaction on a recording, which a recorder may be writing to as well."""
    try:
        with closing(_connect(folder, "rw")) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection
    except sqlite3.Error as error:
        raise ZfdError(f"cannot change {folder}: {error}") from None


def rename(connection: sqlite3.Connection, name: str | None, new_name: str | None) -> None:
    """Give every tracklet of one name another."""
    for table, column in NAME_COLUMNS:
        connection.execute(f"UPDATE {table} SET {column} = ? WHERE {column} = ?", (new_name, name))


def read_end(connection: sqlite3.Connection) -> End:
    """Return where the recording has got to."""
    ends = (
        "SELECT * FROM (SELECT last_frame, last_s, last_tracklet, last_ns FROM segments"
        " UNION ALL SELECT last_frame, last_s, last_tracklet, last_ns FROM blocks)"
    )
    last = connection.execute(f"{ends} ORDER BY last_frame DESC").fetchone()
    (tracklet,) = connection.execute(f"SELECT max(last_tracklet) FROM ({ends})").fetchone()
    return End(last[0], last[1], tracklet, last[3]) if last else End(-1, -1.0, -1, 0)


def insert_block(connection: sqlite3.Connection, setup: int, block: Block) -> None:
    """Add the next frames."""
    frames, clock_s = block.frames["frame"].tolist(), block.clock_s().tolist()
    last_tracklet = int(block.tracks["tracklet"].max(initial=-1))
    last_ns = int(block.frames["captured_ns"][-1])
    extent = frames[0], frames[-1], clock_s[0], clock_s[-1], setup, last_tracklet, last_ns
    connection.execute(
        "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*extent, *(rows.tobytes() for rows in block)),
    )


def select_blocks(
    connection: sqlite3.Connection, start_s: float = -np.inf, end_s: float = np.inf
) -> Iterator[tuple[int, Block]]:
    """Yield, with their setups, the unsealed blocks that reach into a span of time."""
    for setup, frames, tracks, arenas in connection.execute(
        "SELECT setup, frames, tracks, arenas FROM blocks WHERE last_s >= ? AND first_s < ?"
        " ORDER BY first_frame",
        (start_s, end_s),
    ):
        frame_rows = np.frombuffer(frames, FRAME_ROW)
        track_rows = np.frombuffer(tracks, TRACK_ROW).reshape(len(frame_rows), -1)
        arena_rows = np.frombuffer(arenas, ARENA_ROW).reshape(len(frame_rows), -1)
        yield setup, Block(frame_rows, track_rows, arena_rows)
