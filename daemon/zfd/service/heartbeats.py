"""Signs of life from a child's main loop, for its supervisor."""

import os
import time
from contextlib import suppress

HEART_VARIABLE = "ZFD_HEART"
BEAT_S = 0.5


class Heart:
    """Writes a byte now and then to the pipe that the supervisor handed down, if there is one."""

    def __init__(self) -> None:
        self._pipe = int(os.environ.pop(HEART_VARIABLE, -1))
        self._due_s = 0.0

    def beat(self) -> None:
        """Say that the loop has come round again."""
        if self._pipe >= 0 and time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + BEAT_S
            with suppress(OSError):
                os.write(self._pipe, b".")
