"""Signs of life from a child's main loop, for its supervisor: a line of JSON on a pipe."""

import os
import time
from contextlib import suppress

import msgspec

HEART_VARIABLE = "ZFD_HEART"
BEAT_S = 0.5


class Heart:
    """Writes to the pipe that the supervisor handed down, if there is one. It never waits."""

    def __init__(self) -> None:
        self._pipe = int(os.environ.pop(HEART_VARIABLE, -1))
        self._due_s = 0.0

    def is_due(self) -> bool:
        """Say whether it is time for a beat."""
        return self._pipe >= 0 and time.monotonic() >= self._due_s

    def beat(self, report: object = None) -> None:
        """Say that the loop has come round again."""
        self._due_s = time.monotonic() + BEAT_S
        with suppress(OSError):
            os.write(self._pipe, msgspec.json.encode(report) + b"\n")
