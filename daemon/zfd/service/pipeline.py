"""A frame's way from capture to subscribers and the disk."""

import time
from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from msgspec import structs

from zfd.bus.messages import Position, State
from zfd.bus.publisher import Publisher
from zfd.core.arrays import Array, Grey, Records
from zfd.core.events import Event
from zfd.core.rows import ARENA_ROW, FRAME_ROW, GROUP_ROWS, TRACK_ROW, Block
from zfd.core.timing import clock_s
from zfd.layouts.accounting import Accountant
from zfd.service.frames import wire
from zfd.service.naming.identity_link import IdentityLink
from zfd.service.positions import list_positions
from zfd.service.reporting import Progress, RateMeter
from zfd.service.window import Glance, Sight
from zfd.store.queueing import Batch, QueuedWriter
from zfd.store.writer import Naming
from zfd.tracking.recalibration import Recalibrator
from zfd.tracking.tracker import Tracker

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
        identity: IdentityLink | None,
        recalibrator: Recalibrator | None,
        watcher: Callable[[Block, list[Event]], None],
        first_frame: int = 0,
    ) -> None:
        """`watcher` sees each block on its way to the writer."""
        self.held_from: wire.Frame | None = None
        """This frame and later ones are published but not yet stored: they may prove an outage."""
        self._watcher, self._next_frame = watcher, first_frame
        self.frames = self.dropped = self.fish_seen = 0
        self._name, self._tracker, self._accountant = name, tracker, accountant
        self._writer, self._publisher, self._gap_cause = writer, publisher, gap_cause
        self._identity, layout = identity, tracker.layout
        self._arenas = [layout.arenas[index].name for index in layout.track_arenas()]
        self._batch_frames = GROUP_ROWS // (len(self._arenas) + len(layout.arenas))
        self.last: wire.Frame | None = None
        self._recalibrator, self._meter = recalibrator, RateMeter()
        self._latest: tuple[wire.Frame, Grey, Array | None, Records] | None = None
        self._heads: list[tuple[int, float, int, float]] = []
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
            self._publisher.send(
                "tracks", self._name, frame=head.frame, time_s=head.time_s,
                captured_ns=head.captured_ns, tracks=self._positions(tracks),
            )  # fmt: skip
        for event in events:
            self.report(event)
        if self._identity:
            self._identity.follow(head, pixels, chroma, tracks)
        time_s = np.nan if head.time_s is None else head.time_s
        self._heads.append((head.frame, time_s, head.captured_ns, self._tracker.light(pixels)))
        self._tracks.append(tracks.tobytes())
        self._arena_rows.append(arenas.tobytes())
        self.frames, self.last, self._next_frame = self.frames + 1, head, head.frame + 1
        self._latest = head, pixels, chroma, tracks
        if self._recalibrator:
            self._recalibrator.offer(pixels, clock_s(head.frame, head.time_s))

    def glance(self) -> Glance | None:
        """Return the latest frame with its fish. Any thread may call this."""
        if self._latest is None:
            return None
        (head, pixels, chroma, tracks), scene = self._latest, self._tracker.scene
        dx, dy = map(int, scene.shift) if scene else (0, 0)
        sight = Sight(head, self.progress(self.state()), self._positions(tracks), (dx, dy))
        return Glance(sight, pixels, chroma)

    def note_gap(self, next_frame: int, time_s: float | None = None) -> None:
        """Record the frames before `next_frame` that never came."""
        last, first = self.last, self._next_frame
        if next_frame <= first:
            return
        start_s = last.time_s if last else time_s
        if last and start_s is not None and time_s is not None:
            start_s += (time_s - start_s) / (next_frame - first + 1)
        self.dropped += next_frame - first
        self.report(Event("gap", first, start_s, frames=next_frame - first, cause=self._gap_cause))

    def interrupt(self, cause: str) -> tuple[int, float]:
        """Start an outage, which takes in the frames held; return the last frame and time kept."""
        assert self.last
        last, time_s = self.last.frame, self.last.time_s or 0.0
        if self.held_from:
            kept = self._storable()
            del self._heads[kept:], self._tracks[kept:], self._arena_rows[kept:]
            last, time_s = self.held_from.frame - 1, self.held_from.time_s or 0.0
        self.held_from, self._next_frame = None, last + 1
        self._tracker.interrupt()
        self.report(Event("outage", last + 1, time_s, cause=cause))
        self.commit(now=True)
        self.fish_seen = 0
        return last, time_s

    def commit(self, now: bool = False) -> None:
        """Take the identifier's answers and, when it is time, hand what has gathered to the
        writer."""
        identity = self._identity
        self._meter.count(self.frames)
        if identity:
            identity.receive()
            while identity.events:
                self.report(identity.events.pop(0))
        if not (
            now or len(self._heads) == self._batch_frames or time.monotonic() >= self._commit_s
        ):
            return
        block, count = None, self._storable()
        events, self._events = self._events, []
        if count:
            block = Block(
                np.array(self._heads[:count], FRAME_ROW),
                np.frombuffer(b"".join(self._tracks[:count]), TRACK_ROW).reshape(
                    count, len(self._arenas)
                ),
                np.frombuffer(b"".join(self._arena_rows[:count]), ARENA_ROW).reshape(count, -1),
            )
            del self._heads[:count], self._tracks[:count], self._arena_rows[:count]
            self.fish_seen = int(np.count_nonzero(block.tracks["state"][-1]))
            self._watcher(block, events)
        self._commit_s = time.monotonic() + COMMIT_S
        names: list[Naming] = []
        if identity:
            names, identity.namings = identity.namings, []
        if block or events or names:
            self._writer.put(Batch(block, events, names))

    def report(self, event: Event) -> None:
        """Store and publish an event."""
        self._events.append(event)
        if self._publisher:
            self._publisher.send("event", self._name, **structs.asdict(event))

    def state(self) -> State:
        """Say what the tracker makes of the frames that it gets."""
        if self._tracker.scene is None or self.last is None:
            return "starting"
        return "tracking" if self._tracker.view else "blind"

    def progress(self, state: State) -> Progress:
        """Return the counts so far."""
        time_s = self.last.time_s if self.last else None
        counts = self.frames, self.dropped, self._meter.fps, len(self._arenas), self.fish_seen
        return Progress(state, time_s, *counts)

    def _storable(self) -> int:
        return (
            bisect_left(self._heads, (self.held_from.frame,))
            if self.held_from
            else len(self._heads)
        )

    def _positions(self, tracks: Records) -> list[Position]:
        name_of = self._identity.name_of if self._identity else lambda *_: None
        return list_positions(tracks, self._arenas, self._accountant, name_of)
