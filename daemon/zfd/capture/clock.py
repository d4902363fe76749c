"""From a source's timestamps to times that start at 0 and always rise."""

from zfd.core.timing import NOMINAL_FPS

RESTART_S = 1.0
"""A timestamp this far behind the last one means that the source's clock has started again."""


class Clock:
    """A frame with no usable timestamp comes one interval after the last."""

    def __init__(self, interval_s: float | None = None) -> None:
        self._interval_s = interval_s or 1 / NOMINAL_FPS
        self._offset_s: float | None = None
        self._last_s: float | None = None

    def time_s(self, stamp_s: float | None) -> float:
        """Return the time of the next frame."""
        due_s = 0.0 if self._last_s is None else self._last_s + self._interval_s
        time_s = due_s
        if stamp_s is not None:
            if self._offset_s is None or stamp_s + self._offset_s < due_s - RESTART_S:
                self._offset_s = due_s - stamp_s
            time_s = stamp_s + self._offset_s
        if self._last_s is not None:
            if time_s <= self._last_s:
                # A small step, so that the timestamps can overtake it again.
                time_s = self._last_s + self._interval_s / 2
            elif time_s - self._last_s < RESTART_S:
                self._interval_s += (time_s - self._last_s - self._interval_s) / 8
        self._last_s = time_s
        return time_s

    def start_part(self) -> None:
        """Let the next timestamp, whatever it is, follow on from the last frame."""
        self._offset_s = None
