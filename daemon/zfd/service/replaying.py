"""`zfd replay`: stored positions onto the bus, with the messages of a live tank."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from msgspec import structs

from zfd.bus.messages import State
from zfd.bus.publisher import Publisher
from zfd.core.arrays import Array, Records
from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.core.rows import Block
from zfd.core.timing import NOMINAL_FPS, STALL_S
from zfd.formats.tracked import Tracked
from zfd.layouts.accounting import Accountant
from zfd.service.positions import list_positions
from zfd.service.reporting import Progress, RateMeter, Reporter

BEFORE_FRAME = "outage", "resumed", "gap"
RETOLD = *BEFORE_FRAME, "light", "nudge", "blind", "sighted", "disturbed", "calm"
"""The stored events that positions cannot give again. Names are final, so need no corrections."""
NAP_S = 0.05


class Replay:
    """Plays one input, under each layout that it has had. A `speed` of infinity never waits."""

    def __init__(self, setups: list[Tracked], span_s: tuple[float, float], speed: float) -> None:
        self._setups = [t for t in setups if next(t.blocks(*span_s), None)]
        if not self._setups:
            raise ZfdError(f"{setups[0].name} has no frames in that time")
        self._span_s, self._speed = span_s, speed
        self._meter = RateMeter()
        self._now = Progress("tracking")
        first = next(self._setups[0].blocks(*span_s))
        self._first = int(first.frames["frame"][0]), float(first.clock_s()[0])
        self._last = self._first
        self._later = 0, 0.0
        """The frames and seconds of the laps that are over."""
        self._due_s = math.nan
        _accountant(self._setups[0]).add_frame(*self._first, first.tracks[0])  # loads the kernel

    def run(
        self,
        tank: str,
        publisher: Publisher,
        stop: threading.Event,
        show: Callable[[Progress], None],
        loop: bool = False,
    ) -> int:
        """Send until the end or `stop`, and return the number of frames."""
        self._tank, self._publisher, self._stop = tank, publisher, stop
        self._reporter = Reporter(tank, publisher, show)
        accountant = _accountant(self._setups[0])
        while not stop.is_set():
            for tracked in self._setups:
                self._play(tracked, accountant if len(self._setups) == 1 else _accountant(tracked))
            if not loop:
                break
            frames, seconds = np.subtract(self._last, self._first).tolist()
            self._later = (
                int(frames) + 1,
                seconds + (seconds / frames if frames else 1 / NOMINAL_FPS),
            )
        self._report("ended")
        return self._now.frames

    def _play(self, tracked: Tracked, accountant: Accountant) -> None:
        layout, (later, later_s) = tracked.layout, self._later
        arenas = [layout.arenas[index].name for index in layout.track_arenas()]
        for block, stored in _with_events(tracked, self._span_s):
            names = tracked.names(block)
            frames, times_s = block.frames["frame"].tolist(), block.clock_s().tolist()
            blind = np.asarray(block.arenas["blind"].all(axis=1))
            for row, tracks in enumerate(block.tracks):
                frame, clock_s = frames[row] + later, times_s[row] + later_s
                while stored and stored[0].kind in BEFORE_FRAME and stored[0].frame <= frames[row]:
                    self._retell(stored.popleft())
                self._wait_for(clock_s)
                if self._stop.is_set():
                    return
                events = accountant.add_frame(frame, clock_s, tracks)
                seen = list_positions(tracks, arenas, accountant, lambda _, at: names.get(at))  # noqa: B023
                time_s = clock_s if tracked.timed else None
                self._publisher.send(
                    "tracks", self._tank, frame=frame, time_s=time_s, captured_ns=time.time_ns(),
                    tracks=seen,
                )  # fmt: skip
                while stored and stored[0].frame <= frames[row]:
                    self._retell(stored.popleft())
                for event in events:
                    self._publisher.send("event", self._tank, **structs.asdict(event))
                self._last, now = (frame, clock_s), self._now
                state: State = "blind" if blind[row] else "tracking"
                counts = now.frames + 1, now.dropped, 0, len(arenas), len(seen)
                self._now = Progress(state, time_s, *counts)
                if self._reporter.is_due():
                    self._report(state)

    def _retell(self, event: Event) -> None:
        later, later_s = self._later
        time_s = None if event.time_s is None else event.time_s + later_s
        fields = structs.asdict(event) | {"frame": event.frame + later, "time_s": time_s}
        self._publisher.send("event", self._tank, **fields)
        if event.kind == "gap":
            self._now = self._now._replace(dropped=self._now.dropped + (event.frames or 0))
        elif event.kind == "outage":
            self._now = self._now._replace(state="down", fish_seen=0)

    def _wait_for(self, clock_s: float) -> None:
        """Keep the pace. Time lost to a slow subscriber is not made up for with a burst."""
        if self._speed == math.inf:
            return
        since_s = time.monotonic()
        due_s = self._due_s + (clock_s - self._last[1]) / self._speed
        self._due_s = due_s if due_s > since_s - STALL_S else since_s
        while (left_s := self._due_s - time.monotonic()) > 0 and not self._stop.is_set():
            time.sleep(min(left_s, NAP_S))
            if self._reporter.is_due():
                self._report(self._now.state)

    def _report(self, state: State) -> None:
        self._meter.count(self._now.frames)
        self._reporter.report(self._now._replace(state=state, fps=self._meter.fps))


def _accountant(tracked: Tracked) -> Accountant:
    return Accountant(tracked.layout, first_track=tracked.first_track, timed=tracked.timed)


def _with_events(
    tracked: Tracked, span_s: tuple[float, float]
) -> Iterator[tuple[Block, deque[Event]]]:
    """Yield each block, with headings, and the events still to be told; the caller takes them."""
    events: deque[Event] = deque()
    if recording := tracked.recording:
        start_s, end_s = max(span_s[0], tracked.first_s), min(span_s[1], tracked.last_s + STALL_S)
        if not recording.header.timed:
            start_s, end_s = 0, math.inf
        found = (event for kind in RETOLD for event in recording.read_events(start_s, end_s, kind))
        events.extend(sorted(found, key=lambda event: event.frame))
    last: Block | None = None
    for block in tracked.blocks(*span_s):
        if not recording:
            block = block._replace(tracks=_headed(block.tracks, last))
            events.extend(_gaps(block, last))
        elif last is None:
            first = block.frames["frame"][0]
            events = deque(event for event in events if event.frame + (event.frames or 0) >= first)
        yield block, events
        last = block.take(slice(-1, None))


def _gaps(block: Block, last: Block | None) -> Iterator[Event]:
    """Tell of the frames that a trace leaves out."""
    heads = np.concatenate([last.frames, block.frames]) if last else block.frames
    for row in np.flatnonzero(np.diff(heads["frame"]) > 1):
        (before, before_s, *_), (after, after_s, *_) = heads[row : row + 2].tolist()
        start_s = before_s + (after_s - before_s) / (after - before)
        time_s = None if math.isnan(start_s) else start_s
        yield Event("gap", before + 1, time_s, frames=after - before - 1, cause="unreadable")


def _headed(tracks: Records, last: Block | None) -> Records:
    """A trace has no headings, so give each fish that of its last step."""
    rows = np.concatenate([last.tracks if last else tracks[:1], tracks])
    dx, dy = (np.diff(rows[axis], axis=0) for axis in ("x_px", "y_px"))
    headings = np.vstack([rows["heading_deg"][:1], np.degrees(np.arctan2(-dy, dx)) % 360])
    moved: Array = np.hypot(dx, dy) > 0
    latest = np.maximum.accumulate(np.arange(1, len(rows))[:, None] * moved, axis=0)
    rows["heading_deg"][1:] = np.nan_to_num(np.take_along_axis(headings, latest, axis=0))
    return rows[1:]
