"""journal.sqlite: the newest rows, the index of sealed segments, events and names."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from zfd.core.errors import ZfdError
from zfd.core.rows import ARENA_ROW, FRAME_ROW, TRACK_ROW, Block
from zfd.store.header import JOURNAL_FILE

SCHEMA = """
CREATE TABLE IF NOT EXISTS blocks (
    first_frame INTEGER PRIMARY KEY, last_frame INTEGER, first_s REAL, last_s REAL,
    setup INTEGER, last_tracklet INTEGER, frames BLOB, tracks BLOB, arenas BLOB
);
CREATE TABLE IF NOT EXISTS segments (
    first_frame INTEGER PRIMARY KEY, last_frame INTEGER, first_s REAL, last_s REAL,
    setup INTEGER, last_tracklet INTEGER
);
CREATE TABLE IF NOT EXISTS events (
    id INTEGER PRIMARY KEY, frame INTEGER, clock_s REAL, kind TEXT, body TEXT
);
CREATE INDEX IF NOT EXISTS events_by_time ON events (clock_s);
CREATE TABLE IF NOT EXISTS names (
    id INTEGER PRIMARY KEY, tracklet INTEGER, fish TEXT, confidence REAL, origin TEXT,
    written_utc TEXT DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ'))
);
CREATE INDEX IF NOT EXISTS names_by_tracklet ON names (tracklet);
"""


def open_for_writing(folder: Path) -> sqlite3.Connection:
    """Open or make the journal. What it commits survives the death of the process."""
    connection = sqlite3.connect(folder / JOURNAL_FILE, timeout=30, check_same_thread=False)
    connection.executescript(
        "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        f"PRAGMA journal_size_limit = 16000000; BEGIN; {SCHEMA} COMMIT;"
    )
    return connection


def open_snapshot(folder: Path) -> sqlite3.Connection:
    """Open the journal as it is now, whatever a writer does to it later."""
    address = (folder / JOURNAL_FILE).resolve().as_uri()
    connection = sqlite3.connect(f"{address}?mode=ro", uri=True, timeout=30)
    connection.execute("BEGIN")
    return connection


@contextmanager
def editing(folder: Path) -> Iterator[sqlite3.Connection]:
    """Give a transaction on a journal, which a recorder may be writing to as well."""
    address = (folder / JOURNAL_FILE).resolve().as_uri()
    try:
        with (
            closing(sqlite3.connect(f"{address}?mode=rw", uri=True, timeout=30)) as connection,
            connection,
        ):
            connection.execute("BEGIN IMMEDIATE")
            yield connection
    except sqlite3.Error as error:
        raise ZfdError(f"cannot change {folder}: {error}") from None


def rename(connection: sqlite3.Connection, name: str | None, new_name: str | None) -> None:
    """Give every tracklet of one name another."""
    connection.execute("UPDATE names SET fish = ? WHERE fish = ?", (new_name, name))


def insert_block(connection: sqlite3.Connection, setup: int, block: Block) -> None:
    """Add the next frames."""
    frames, clock_s = block.frames["frame"].tolist(), block.clock_s().tolist()
    last_tracklet = int(block.tracks["tracklet"].max(initial=-1))
    extent = frames[0], frames[-1], clock_s[0], clock_s[-1], setup, last_tracklet
    connection.execute(
        "INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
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
