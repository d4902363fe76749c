"""A tank's status, for subscribers each second and for the terminal more often."""

import time
from collections.abc import Callable
from typing import NamedTuple

from zfd.bus.messages import State
from zfd.bus.publisher import Publisher

PROGRESS_S = 0.25
STATUS_S = 1.0


class Progress(NamedTuple):
    """The fields of a Status message that describe the tank."""

    state: State
    time_s: float | None = None
    frames: int = 0
    dropped: int = 0
    fps: float = 0.0
    fish: int | None = None
    fish_seen: int = 0


class Reporter:
    """Paces reports, and works out the frame rate."""

    def __init__(
        self, tank: str, publisher: Publisher | None, show: Callable[[Progress], None]
    ) -> None:
        self._tank, self._publisher, self._show = tank, publisher, show
        self._progress_s = 0.0
        self._status_s, self._status_frames, self._fps = time.monotonic(), 0, 0.0
        self._next_status_s = self._status_s

    def is_due(self) -> bool:
        """Say whether it is time for `report`."""
        return time.monotonic() >= min(self._progress_s, self._next_status_s)

    def report(self, progress: Progress) -> None:
        """Show the progress, and publish it if a second has passed or the run has ended."""
        now_s = time.monotonic()
        self._progress_s = now_s + PROGRESS_S
        if now_s >= self._next_status_s or progress.state == "ended":
            self._fps = (progress.frames - self._status_frames) / max(now_s - self._status_s, 1e-3)
            self._status_s, self._status_frames = now_s, progress.frames
            self._next_status_s = max(self._next_status_s + STATUS_S, now_s + STATUS_S / 2)
            if self._publisher:
                fields = progress._replace(fps=round(self._fps, 1))._asdict()
                self._publisher.send("status", self._tank, **fields)
        self._show(progress._replace(fps=self._fps))
