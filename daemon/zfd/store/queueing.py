"""Keeps the disk out of the frame's way: rows are gathered, and a thread writes them."""

import queue
import sqlite3
import threading
from typing import NamedTuple

from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.core.rows import Block
from zfd.store.writer import Naming, RecordingWriter

QUEUED_BATCHES = 240
"""Two minutes of a live source, which is far longer than sealing a segment takes."""


class Batch(NamedTuple):
    """What is committed together."""

    block: Block | None
    events: list[Event]
    names: list[Naming]


class QueuedWriter:
    """For a file, `put` waits for the disk and fails with it. Live, what is lost becomes a gap."""

    def __init__(self, writer: RecordingWriter, live: bool) -> None:
        self.failure: str | None = None
        self.lost_frames = 0
        self._writer, self._live = writer, live
        self._queue: queue.Queue[Batch | None] = queue.Queue(QUEUED_BATCHES if live else 4)
        self._gaps: list[Event] = []
        self._gaps_lock = threading.Lock()
        self._thread = threading.Thread(target=self._write_batches, name="writer", daemon=True)
        self._thread.start()

    def put(self, batch: Batch) -> None:
        """Hand a batch over."""
        if self.failure and not self._live:
            raise ZfdError(self.failure)
        try:
            self._queue.put(batch, block=not self._live)
        except queue.Full:
            self._lose(batch, f"{self._writer.folder} cannot be written fast enough")

    def close(self) -> None:
        """Wait for all that was handed over."""
        self._queue.put(Batch(None, [], []))  # a last chance for the gaps
        self._queue.put(None)
        self._thread.join()

    def _write_batches(self) -> None:
        for batch in iter(self._queue.get, None):
            with self._gaps_lock:
                gaps, self._gaps = self._gaps, []
            try:
                self._writer.append(batch.block, gaps + batch.events, batch.names)
                if self._live and batch.block:
                    self.failure = None
            except (OSError, sqlite3.Error) as error:
                with self._gaps_lock:
                    self._gaps[:0] = gaps
                self._lose(batch, f"cannot write to {self._writer.folder}: {error}")

    def _lose(self, batch: Batch, reason: str) -> None:
        self.failure = reason
        if batch.block is None:
            return
        (first, time_s, *_), (last, *_) = batch.block.frames[[0, -1]].tolist()
        with self._gaps_lock:
            self.lost_frames += len(batch.block.frames)
            if self._gaps and self._gaps[-1].frame + (self._gaps[-1].frames or 0) == first:
                earlier = self._gaps.pop()
                first, time_s = earlier.frame, earlier.time_s
            self._gaps.append(Event("gap", first, time_s, frames=last + 1 - first, cause="disk"))
