"""One rising time and frame count for a tank, across connections and restarts."""

import time

from msgspec import structs

from zfd.service.frames import wire
from zfd.store.journal import End

MIN_DOWNTIME_S = 1.5
"""What a restart counts as when the wall clock says less, as after it was set back."""
SLEW = 0.001
"""A camera's clock is steered towards this machine's by at most this share."""
AHEAD_S, BEHIND_S = 1.0, 3.0
"""Timestamps this far ahead of the machine's clock, or this far behind for as long, have jumped."""
LEAST_STEP_S = 1e-4


class Timeline:
    """Intervals are the camera's own; the long run follows the monotonic clock."""

    def __init__(self, end: End) -> None:
        self.frame, self.time_s = end.frame, end.clock_s
        self._origin_s: float | None = None
        if end.frame >= 0:
            downtime_s = max((time.time_ns() - end.captured_ns) / 1e9, MIN_DOWNTIME_S)
            self._origin_s = time.monotonic() - end.clock_s - downtime_s
        self._offsets: tuple[int, float] | None = None
        self._in_step_s = 0.0

    def reconnect(self) -> None:
        """Let the next frame, whatever its number and time, follow on."""
        self._offsets = None

    def place(self, head: wire.Frame) -> wire.Frame:
        """Return a connection's frame with the recording's number and time."""
        self._origin_s = head.monotonic_s if self._origin_s is None else self._origin_s
        now_s, stamp_s = head.monotonic_s - self._origin_s, head.time_s or 0.0
        frames, offset_s = self._offsets or (self.frame + 1 - head.frame, now_s - stamp_s)
        behind_s = now_s - stamp_s - offset_s
        if behind_s < BEHIND_S:
            self._in_step_s = now_s
        if behind_s < -AHEAD_S or now_s - self._in_step_s > BEHIND_S:
            offset_s += behind_s
        else:
            most_s = SLEW * max(stamp_s + offset_s - self.time_s, 0)
            offset_s += min(max(behind_s / 100, -most_s), most_s)
        self._offsets, self.frame = (frames, offset_s), head.frame + frames
        self.time_s = max(stamp_s + offset_s, self.time_s + LEAST_STEP_S, 0.0)
        return structs.replace(head, frame=self.frame, time_s=self.time_s)
