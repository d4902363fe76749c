"""Making a recording and appending to it."""

import os
import sqlite3
import zlib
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
from zfd.store import journal, sealing
from zfd.store.folders import claim_folder
from zfd.store.header import (
    HEADER_FILE,
    LAYOUT_FILE,
    OWN_FILES,
    SCENE_FILE,
    Header,
    Measured,
    Setup,
    read_header,
)
from zfd.store.journal import End

SEGMENT_S = 3600.0


class Naming(NamedTuple):
    """A tracklet's name, or None to take a name back. `origin` is "model" or "user"."""

    tracklet: int
    fish: str | None
    confidence: float
    origin: str


class RecordingWriter:
    """The one process that may append to a folder. Use it from one thread at a time."""

    def __init__(self, folder: Path, *, append: bool = False, keep_s: float | None = None) -> None:
        """Claim a new or empty folder or, with `append`, a recording. Nothing is written yet.

        With `keep_s`, segments older than that are removed.
        """
        self.folder, self._keep_s = folder, keep_s
        self._layouts: list[Layout] = []
        self._made = not folder.exists()
        if not self._made and not folder.is_dir():
            raise ZfdError(f"{folder} is a file; a recording needs a new folder")
        self._lock = claim_folder(folder, "another zfd is recording there")
        self.header: Header | None = None
        self._journal: sqlite3.Connection | None = None
        try:
            self._take_over(append)
        except BaseException:
            os.close(self._lock)
            raise

    def begin(
        self,
        header: Header,
        layout: Layout,
        scene: Array,
        estimated: bool = False,
        origin: str = "",
    ) -> Setup:
        """Get ready for rows of this layout. A recording that exists keeps its own header."""
        self._journal = self._journal or journal.open_for_writing(self.folder, self.header is None)
        header = self.header or header
        setups = header.setups
        if [layout] != self._layouts[-1:]:
            self.seal()
            first_track = (
                setups[-1].first_track + len(self._layouts[-1].track_arenas()) if setups else 1
            )
            name = f"layout-{len(setups) + 1}.toml" if setups else LAYOUT_FILE
            with whole_file(self.folder / name) as partial:
                partial.write_text(layout_text(layout), encoding="utf-8")
            with whole_file(self.folder / SCENE_FILE) as partial:
                cv2.imencode(".png", scene)[1].tofile(partial)
            setups = (*setups, Setup(name, first_track, estimated))
        setups = (*setups[:-1], structs.replace(setups[-1], origin=origin))
        self._write_header(structs.replace(header, setups=setups))
        self._layouts += [layout] * (len(setups) - len(self._layouts))
        return setups[-1]

    def layout_from(self, origin: str, size_px: tuple[int, ...]) -> Layout | None:
        """Return the current layout if it was fitted from the same config to the same size."""
        same = self.header and self.header.setups[-1].origin == origin
        return self._layouts[-1] if same and self._layouts[-1].size_px == size_px else None

    def ends_in_outage(self) -> bool:
        """Say whether the last outage that was stored has no end yet."""
        assert self._journal
        last = self._journal.execute(
            f"SELECT kind FROM all_events WHERE kind IN ('outage', 'resumed') AND {journal.IS_RARE}"
            " ORDER BY id DESC"
        ).fetchone()
        return last == ("outage",)

    def recent_minutes(self, first: int) -> list[tuple[int, float | None, float, float]]:
        """Return each sealed minute's number, mean activity and light, and Unix time."""
        assert self._journal
        return self._journal.execute(
            "SELECT minute, 1.0 * sum(activity_px) / sum(activity_frames), sum(light) /"
            " sum(frames),"
            " min(unix_s) FROM history.minutes WHERE minute >= ? GROUP BY minute ORDER BY minute",
            (first,),
        ).fetchall()

    def seal(self) -> None:
        """Move the journal's rows into a segment."""
        if self._journal and self.header:
            sealing.seal(
                self._journal, self.folder, self._layouts[-1], self.header.setups[-1].first_track
            )

    def note_measured(self, measured: Measured) -> None:
        """Store what the tracker has found the fish to be like."""
        assert self.header
        *earlier, setup = self.header.setups
        setups = (*earlier, structs.replace(setup, measured=measured))
        self._write_header(structs.replace(self.header, setups=setups))

    def end(self) -> End:
        """Return where the recording has got to, for a writer that is to carry it on."""
        assert self._journal
        return journal.read_end(self._journal)

    def append(self, block: Block | None, events: list[Event], names: list[Naming]) -> None:
        """Add rows, events and names, all or none of them."""
        assert self._journal
        assert self.header
        first = self._journal.execute("SELECT first_s FROM blocks LIMIT 1").fetchone()
        # Each tank's hour starts at its own minute, so that many are never sealed together.
        offset_s = (
            zlib.crc32(self.header.name.encode(errors="replace")) % SEGMENT_S * self.header.live
        )
        if (
            block
            and first
            and (block.clock_s()[0] + offset_s) // SEGMENT_S > (first[0] + offset_s) // SEGMENT_S
        ):
            self.seal()
            if self._keep_s:
                sealing.expire(self._journal, self.folder, block.clock_s()[0] - self._keep_s)
        with self._journal:
            if block:
                journal.insert_block(self._journal, len(self.header.setups) - 1, block)
            self._journal.executemany(
                "INSERT INTO main.events (frame, clock_s, kind, body) VALUES (?, ?, ?, ?)",
                (
                    (e.frame, clock_s(e.frame, e.time_s), e.kind, msgspec.json.encode(e).decode())
                    for e in events
                ),
            )
            self._journal.executemany(
                "INSERT INTO main.names (tracklet, fish, confidence, origin) VALUES (?, ?, ?, ?)",
                names,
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

    def _take_over(self, append: bool) -> None:
        recorded = (self.folder / HEADER_FILE).exists()
        if append and recorded:
            self.header = read_header(self.folder)
            self._layouts = [read_layout(self.folder / s.layout_file) for s in self.header.setups]
        elif any(not (append and _is_left_over(path)) for path in self.folder.iterdir()):
            holds = "already holds a recording" if recorded else "is not empty"
            raise ZfdError(f"{self.folder} {holds}; give a new folder with --out")
        if not os.access(self.folder, os.W_OK | os.X_OK):
            raise ZfdError(f"cannot write to {self.folder}: Permission denied")

    def _write_header(self, header: Header) -> None:
        if header != self.header:
            write_json(self.folder / HEADER_FILE, header)
        self.header = header


def _is_left_over(path: Path) -> bool:
    """Say whether a file may come of a service's first start that was cut off, or is its model."""
    return path.name == "model" or path.name.lstrip(".").startswith(OWN_FILES)
