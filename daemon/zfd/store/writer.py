"""Making a recording and appending to it."""

import fcntl
import os
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import cv2
import msgspec
from msgspec import structs

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.core.files import whole_file, write_json
from zfd.core.rows import Block
from zfd.core.timing import clock_s
from zfd.layouts.file import layout_text, read_layout
from zfd.layouts.model import Layout
from zfd.store import journal
from zfd.store.header import (
    HEADER_FILE,
    LAYOUT_FILE,
    SCENE_FILE,
    Header,
    Measured,
    Setup,
    read_header,
)

SEGMENT_S = 3600.0


class Naming(NamedTuple):
    """A tracklet's name, or None to take a name back. `origin` is "model" or "user"."""

    tracklet: int
    fish: str | None
    confidence: float
    origin: str


class End(NamedTuple):
    """The last frame stored, its time, and the highest tracklet; −1 in an empty recording."""

    frame: int
    clock_s: float
    tracklet: int


class RecordingWriter:
    """The one process that may append to a folder. Use it from one thread at a time."""

    def __init__(self, folder: Path, *, append: bool = False) -> None:
        """Claim a new or empty folder or, with `append`, a recording. Nothing is written yet."""
        self.folder = folder
        self._made = not folder.exists()
        try:
            if not self._made and not folder.is_dir():
                raise ZfdError(f"{folder} is a file; a recording needs a new folder")
            folder.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(folder, os.O_RDONLY)
        except OSError as error:
            raise ZfdError(f"cannot write to {folder}: {error.strerror}") from None
        self.header: Header | None = None
        self._journal: sqlite3.Connection | None = None
        try:
            self._claim(append)
        except BaseException:
            os.close(self._lock)
            raise

    def begin(self, header: Header, layout: Layout, scene: Array, estimated: bool = False) -> None:
        """Get ready for rows of this layout. A recording that exists keeps its own header."""
        self._journal = self._journal or journal.open_for_writing(self.folder)
        header = self.header or header
        setups = header.setups
        last = read_layout(self.folder / setups[-1].layout_file) if setups else None
        if layout != last:
            self.seal()
            first_track = setups[-1].first_track + len(last.track_arenas()) if last else 1
            name = f"layout-{len(setups) + 1}.toml" if setups else LAYOUT_FILE
            with whole_file(self.folder / name) as partial:
                partial.write_text(layout_text(layout), encoding="utf-8")
            with whole_file(self.folder / SCENE_FILE) as partial:
                cv2.imencode(".png", scene)[1].tofile(partial)
            setups = (*setups, Setup(name, first_track, estimated))
        self._write_header(structs.replace(header, setups=setups))

    def note_measured(self, measured: Measured) -> None:
        """Store what the tracker has found the fish to be like."""
        assert self.header
        *earlier, setup = self.header.setups
        setups = (*earlier, structs.replace(setup, measured=measured))
        self._write_header(structs.replace(self.header, setups=setups))

    def end(self) -> End:
        """Return where the recording has got to, for a writer that is to carry it on."""
        assert self._journal
        columns = "last_frame, last_s, last_tracklet"
        row = self._journal.execute(
            "SELECT ifnull(max(last_frame), -1), ifnull(max(last_s), -1.0),"
            " ifnull(max(last_tracklet), -1)"
            f" FROM (SELECT {columns} FROM blocks UNION ALL SELECT {columns} FROM segments)"
        ).fetchone()
        return End(*row)

    def append(self, block: Block | None, events: list[Event], names: list[Naming]) -> None:
        """Add rows, events and names, all or none of them."""
        assert self._journal
        assert self.header
        first = self._journal.execute("SELECT first_s FROM blocks LIMIT 1").fetchone()
        if block and first and block.clock_s()[0] // SEGMENT_S > first[0] // SEGMENT_S:
            self.seal()
        with self._journal:
            if block:
                journal.insert_block(self._journal, len(self.header.setups) - 1, block)
            self._journal.executemany(
                "INSERT INTO events (frame, clock_s, kind, body) VALUES (?, ?, ?, ?)",
                (
                    (e.frame, clock_s(e.frame, e.time_s), e.kind, msgspec.json.encode(e).decode())
                    for e in events
                ),
            )
            self._journal.executemany(
                "INSERT INTO names (tracklet, fish, confidence, origin) VALUES (?, ?, ?, ?)", names
            )
            for event in events:
                if event.kind == "rename":
                    journal.rename(self._journal, event.was, event.fish)

    def close(self) -> None:
        """Let go of the folder, and remove it if it was made for nothing."""
        try:
            if self._journal:
                # Without its log files the journal opens on read-only media too. A reader that
                # has it open prevents the change, which is harmless.
                with suppress(sqlite3.OperationalError):
                    self._journal.executescript(
                        "PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE"
                    )
            elif self._made and not any(self.folder.iterdir()):
                self.folder.rmdir()
        finally:
            if self._journal:
                self._journal.close()
            os.close(self._lock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _claim(self, append: bool) -> None:
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ZfdError(f"{self.folder}: another zfd is recording there") from None
        recorded = (self.folder / HEADER_FILE).exists()
        if append and recorded:
            self.header = read_header(self.folder)
        elif any(self.folder.iterdir()):
            holds = "already holds a recording" if recorded else "is not empty"
            raise ZfdError(f"{self.folder} {holds}; give a new folder with --out")
        if not os.access(self.folder, os.W_OK | os.X_OK):
            raise ZfdError(f"cannot write to {self.folder}: Permission denied")

    def _write_header(self, header: Header) -> None:
        write_json(self.folder / HEADER_FILE, header)
        self.header = header

    def seal(self) -> None:
        """Move the journal's rows into a segment. A crash at any point leaves them in one place."""
        assert self._journal
        extent = self._journal.execute(
            "SELECT min(first_frame), max(last_frame), min(first_s), max(last_s), max(setup),"
            " max(last_tracklet) FROM blocks"
        ).fetchone()
        if extent[0] is None:
            return
        assert self.header
        from zfd.store.segments import write_segment  # Arrow is 50 MB that start-up can do without

        blocks = (block for _, block in journal.select_blocks(self._journal))
        write_segment(self.folder, extent[0], self.header.setups[extent[4]].first_track, blocks)
        with self._journal:
            self._journal.execute("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?)", extent)
            self._journal.execute("DELETE FROM blocks")
