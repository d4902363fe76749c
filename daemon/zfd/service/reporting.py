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


class RateMeter:
    """`fps` is the rate over the last second or so."""

    def __init__(self) -> None:
        self.fps = 0.0
        self._since_s, self._frames = time.monotonic(), 0

    def count(self, frames: int) -> None:
        """Take the number of frames so far. The first of them shows at once."""
        if (elapsed_s := time.monotonic() - self._since_s) >= STATUS_S:
            self.fps = round((frames - self._frames) / elapsed_s, 1)
            self._since_s, self._frames = self._since_s + elapsed_s, frames
        self.fps = max(self.fps, (frames - self._frames) / STATUS_S)


class Reporter:
    """Paces reports."""

    def __init__(
        self, tank: str, publisher: Publisher | None, show: Callable[[Progress], None]
    ) -> None:
        self._tank, self._publisher, self._show = tank, publisher, show
        self._progress_s, self._status_s = 0.0, time.monotonic()

    def is_due(self) -> bool:
        """Say whether it is time for `report`."""
        return time.monotonic() >= min(self._progress_s, self._status_s)

    def report(self, progress: Progress) -> None:
        """Show the progress, and publish it if a second has passed or the run has ended."""
        now_s = time.monotonic()
        self._progress_s = now_s + PROGRESS_S
        if now_s >= self._status_s or progress.state == "ended":
            self._status_s = max(self._status_s + STATUS_S, now_s + STATUS_S / 2)
            if self._publisher:
                self._publisher.send("status", self._tank, **progress._asdict())
        self._show(progress)
