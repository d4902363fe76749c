"""Reading a recording, whether it is finished, still growing or was cut off."""

import itertools
import math
import os
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
import pyarrow as pa

from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.core.rows import Block, regroup
from zfd.layouts.file import read_layout
from zfd.store import journal, segments, tables
from zfd.store.corrections import Corrections, read_pieces
from zfd.store.header import read_header
from zfd.store.minutes import read_minutes

if TYPE_CHECKING:
    import pandas as pd


class Recording:
    """A recording's folder. Each call reads it as it is at that moment.

    Times select start_s ≤ time_s < end_s. docs/recordings.md describes the columns.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)
        self.header = read_header(self.folder)
        self.layouts = [read_layout(self.folder / s.layout_file) for s in self.header.setups]

    def tracks(self, start_s: float = 0, end_s: float = math.inf) -> "pd.DataFrame":
        """Return a row for each track in each frame, with NaN where a fish was not seen."""
        return pa.concat_tables(self.track_tables(start_s, end_s)).to_pandas()

    def activity(self, start_s: float = 0, end_s: float = math.inf) -> "pd.DataFrame":
        """Return a row for each arena in each frame."""
        return pa.concat_tables(self.activity_tables(start_s, end_s)).to_pandas()

    def events(self, start_s: float = 0, end_s: float = math.inf) -> "pd.DataFrame":
        """Return a row for each event."""
        return pa.concat_tables(self.event_tables(start_s, end_s)).to_pandas()

    def minutes(self, start_s: float = 0, end_s: float = math.inf) -> "pd.DataFrame":
        """Return a row for each arena in each minute that has frames. It is quick for any span."""
        return pa.concat_tables(self.minute_tables(start_s, end_s)).to_pandas()

    def minute_tables(self, start_s: float = 0, end_s: float = math.inf) -> Iterator[pa.Table]:
        """Yield `minutes`, after an empty table."""
        if not self.header.timed:
            raise ZfdError(f"{self.folder} has no times, and so no minutes; record it with --fps")
        with self.snapshot() as connection:
            sums = read_minutes(connection, self.layouts, start_s // 60, end_s / 60)
        table = tables.minute_table(sums[sums[:, 1] < len(self.layouts)], self.layouts)
        yield from (table.slice(0, 0), table)

    def track_tables(self, start_s: float = 0, end_s: float = math.inf) -> Iterator[pa.Table]:
        """Yield `tracks` in pieces, for recordings too long to hold in memory."""
        yield tables.TRACKS.empty_table()
        for setup, block in self.blocks(start_s, end_s):
            first_track = self.header.setups[setup].first_track
            yield tables.track_table(block, self.layouts[setup], first_track, self.names(block))

    def activity_tables(self, start_s: float = 0, end_s: float = math.inf) -> Iterator[pa.Table]:
        """Yield `activity` in pieces."""
        yield tables.ACTIVITY.empty_table()
        areas_px = [tables.arena_areas_px(layout) for layout in self.layouts]
        for setup, block in self.blocks(start_s, end_s):
            yield tables.activity_table(block, self.layouts[setup], areas_px[setup])

    def event_tables(self, start_s: float = 0, end_s: float = math.inf) -> Iterator[pa.Table]:
        """Yield `events` in pieces."""
        yield tables.EVENTS.empty_table()
        events = self.read_events(start_s, end_s)
        while batch := list(itertools.islice(events, 50_000)):
            yield tables.event_table(batch)

    def read_events(
        self, start_s: float = 0, end_s: float = math.inf, kind: str | None = None
    ) -> Iterator[Event]:
        """Yield the events, or those of one kind, in time order."""
        of_kind = "AND kind = :kind" if kind else ""
        of_kind += f" AND {journal.IS_RARE}" if kind and kind not in journal.COMMON_KINDS else ""
        with self.snapshot() as connection:
            corrections = Corrections(connection, self.header)
            for (body,) in connection.execute(
                "SELECT body FROM all_events WHERE clock_s >= :start AND clock_s < :end"
                f" {of_kind} ORDER BY clock_s, id",
                {"start": start_s, "end": end_s, "kind": kind},
            ):
                yield corrections.correct_event(msgspec.json.decode(body, type=Event))

    def latest_events(
        self, start_s: float, end_s: float, count: int, kinds: Collection[str] | None = None
    ) -> list[Event]:
        """Return a span's last events, or its last of some kinds, newest first."""
        of_kinds = f"AND kind IN ({', '.join('?' * len(kinds))})" if kinds else ""
        if kinds and not set(kinds) & set(journal.COMMON_KINDS):
            of_kinds += f" AND {journal.IS_RARE}"
        with self.snapshot() as connection:
            corrections = Corrections(connection, self.header)
            rows = connection.execute(
                f"SELECT body FROM all_events WHERE clock_s >= ? AND clock_s < ? {of_kinds}"
                " ORDER BY clock_s DESC, id DESC LIMIT ?",
                (start_s, end_s, *(kinds or ()), count),
            )
            return [corrections.correct_event(msgspec.json.decode(b, type=Event)) for (b,) in rows]

    def blocks(self, start_s: float = 0, end_s: float = math.inf) -> Iterator[tuple[int, Block]]:
        """Yield the corrected rows in time order, each block with the index of its setup."""
        if not self.header.timed and (start_s, end_s) != (0, math.inf):
            raise ZfdError(f"{self.folder} has no times to choose by; record it with --fps")
        yield from self.clocked_blocks(start_s, end_s)

    def clocked_blocks(self, start_s: float, end_s: float) -> Iterator[tuple[int, Block]]:
        """Yield `blocks`, choosing frames that have no times by their nominal ones."""
        with self.snapshot() as connection:
            corrections = Corrections(connection, self.header)
            for setup, block in self._stored_blocks(connection, start_s, end_s):
                if len((part := block.between(start_s, end_s)).frames):
                    yield setup, corrections.correct_block(setup, part)

    def names(self, block: Block) -> dict[int, str | None]:
        """Return the final names of a block's tracklets. A user's word outlasts a model's."""
        tracklets = tables.tracklets_in(block).tolist()
        with self.snapshot() as connection:
            pieces = read_pieces(connection, tracklets)
            return {number: piece.fish for number, piece in pieces.items()} | dict(
                connection.execute(
                    "SELECT tracklet, fish FROM all_names"
                    f" WHERE tracklet IN ({', '.join(map(str, tracklets))})"
                    " ORDER BY origin = 'user', id"
                )
            )

    def fish_names(self) -> list[str]:
        """Return every name that a tracklet has had."""
        with self.snapshot() as connection:
            found = connection.execute("SELECT DISTINCT fish FROM all_names WHERE fish NOT NULL")
            return [name for (name,) in found]

    def spans_s(self) -> dict[int, tuple[float, float]]:
        """Return the time of the first and the last frame of each setup that has frames."""
        extent = "SELECT setup, first_s, last_s FROM"
        with self.snapshot() as connection:
            found = connection.execute(
                f"SELECT setup, min(first_s), max(last_s) FROM ({extent} segments UNION ALL"
                f" {extent} blocks) WHERE setup < ? GROUP BY setup",
                (len(self.layouts),),
            )
            return {setup: (first_s, last_s) for setup, first_s, last_s in found}

    def _stored_blocks(
        self, connection: sqlite3.Connection, start_s: float, end_s: float
    ) -> Iterator[tuple[int, Block]]:
        for first_frame, setup in connection.execute(
            "SELECT first_frame, setup FROM segments WHERE last_s >= ? AND first_s < ?"
            " AND setup < ? ORDER BY first_frame",
            (start_s, end_s, len(self.layouts)),
        ).fetchall():
            layout = self.layouts[setup]
            counts = len(layout.track_arenas()), len(layout.arenas)
            for block in segments.read_segment(self.folder, first_frame, *counts, start_s, end_s):
                yield setup, block
        # A new layout seals the journal, so its blocks all have one setup.
        unsealed = journal.select_blocks(connection, start_s, end_s)
        for setup, group in itertools.groupby(unsealed, lambda item: item[0]):
            if setup < len(self.layouts):
                yield from ((setup, b) for b in regroup(block for _, block in group))

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """Give the databases as they are now."""
        try:
            with closing(journal.open_snapshot(self.folder)) as connection:
                yield connection
        except (sqlite3.Error, OSError, ValueError) as error:
            raise ZfdError(f"{self.folder} is damaged or incomplete: {error}") from None
