"""A frame's way from capture to subscribers and the disk."""

import time
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from zfd.analysis.quality import QualityTally
from zfd.bus.messages import Position
from zfd.bus.publisher import Publisher
from zfd.core.arrays import Array, Grey, Records
from zfd.core.events import Event
from zfd.core.rows import ARENA_ROW, FRAME_ROW, GROUP_ROWS, MERGED, TRACK_ROW, Block
from zfd.core.timing import clock_s
from zfd.layouts.accounting import Accountant
from zfd.service import wire
from zfd.store.queueing import Batch, QueuedWriter
from zfd.store.writer import Naming
from zfd.tracking.tracker import Tracker

if TYPE_CHECKING:
    from zfd.service.identity_link import IdentityLink

COMMIT_S = 0.5
"""The most that a killed process loses."""


class Pipeline:
    """Tracks, accounts for, publishes and stores the frames of one tank."""

    def __init__(
        self,
        name: str,
        tracker: Tracker,
        accountant: Accountant,
        writer: QueuedWriter,
        publisher: Publisher | None,
        gap_cause: str,
        identity: "IdentityLink | None" = None,
    ) -> None:
        self.frames = self.dropped = self.fish_seen = 0
        self.quality = QualityTally(tracker.layout)
        self._name, self._tracker, self._accountant = name, tracker, accountant
        self._writer, self._publisher, self._gap_cause = writer, publisher, gap_cause
        self._identity, layout = identity, tracker.layout
        self._arenas = [layout.arenas[index].name for index in layout.track_arenas()]
        self._batch_frames = GROUP_ROWS // (len(self._arenas) + len(layout.arenas))
        self.last: wire.Frame | None = None
        self._heads: list[tuple[int, float, int]] = []
        self._tracks: list[bytes] = []
        self._arena_rows: list[bytes] = []
        self._events: list[Event] = []
        self._commit_s = time.monotonic() + COMMIT_S

    def handle(self, head: wire.Frame, pixels: Grey, chroma: Array | None = None) -> None:
        """Take one frame all the way."""
        self.note_gap(head.frame, head.time_s)
        tracks, arenas, events = self._tracker.step(pixels, head.frame, head.time_s)
        events += self._accountant.add_frame(head.frame, clock_s(head.frame, head.time_s), tracks)
        if self._publisher:
            self._publish_tracks(self._publisher, head, tracks)
        for event in events:
            self._report(event)
        if self._identity:
            self._identity.follow(head, pixels, chroma, tracks)
        time_s = np.nan if head.time_s is None else head.time_s
        self._heads.append((head.frame, time_s, head.captured_ns))
        self._tracks.append(tracks.tobytes())
        self._arena_rows.append(arenas.tobytes())
        self.frames, self.last = self.frames + 1, head

    def note_gap(self, next_frame: int, time_s: float | None = None) -> None:
        """Record the frames before `next_frame` that never came."""
        last = self.last
        first = last.frame + 1 if last else 0
        if next_frame <= first:
            return
        start_s = last.time_s if last else (None if time_s is None else 0.0)
        if last and start_s is not None and time_s is not None:
            start_s += (time_s - start_s) / (next_frame - last.frame)
        self.dropped += next_frame - first
        self._report(Event("gap", first, start_s, frames=next_frame - first, cause=self._gap_cause))

    def commit(self, now: bool = False) -> None:
        """Hand what has gathered to the writer, when it is time."""
        count, identity = len(self._heads), self._identity
        if identity:
            identity.receive()
            while identity.events:
                self._report(identity.events.pop(0))
        if not (now or count >= self._batch_frames or time.monotonic() >= self._commit_s):
            return
        block = None
        if count:
            block = Block(
                np.array(self._heads, FRAME_ROW),
                np.frombuffer(b"".join(self._tracks), TRACK_ROW).reshape(count, len(self._arenas)),
                np.frombuffer(b"".join(self._arena_rows), ARENA_ROW).reshape(count, -1),
            )
            self.quality.add(block)
            self.fish_seen = int(np.count_nonzero(block.tracks["state"][-1]))
        events, self._events = self._events, []
        self._heads, self._tracks, self._arena_rows = [], [], []
        self._commit_s = time.monotonic() + COMMIT_S
        names: list[Naming] = []
        if identity:
            names, identity.namings = identity.namings, []
        if block or events or names:
            self._writer.put(Batch(block, events, names))

    def _report(self, event: Event) -> None:
        self._events.append(event)
        if self._publisher:
            self._publisher.send("event", self._name, **structs.asdict(event))

    def _publish_tracks(self, publisher: Publisher, head: wire.Frame, tracks: Records) -> None:
        first, zones = self._accountant.first_track, self._accountant.zones_now()
        name_of = self._identity.name_of if self._identity else lambda *_: None
        positions = [
            Position(
                self._arenas[index], first + index, name_of(index, tracklet), round(x, 2),
                round(y, 2), zones[index], round(heading, 1), state == MERGED, tracklet,
            )
            for index, (tracklet, x, y, _, heading, state) in enumerate(tracks.tolist())
            if state
        ]  # fmt: skip
        publisher.send(
            "tracks", self._name, frame=head.frame, time_s=head.time_s,
            captured_ns=head.captured_ns, tracks=positions,
        )  # fmt: skip
