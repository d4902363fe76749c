"""Telling a frozen picture from a still scene.

A working camera's noise gives a picture that has never been seen before, at least at each key
frame. A frozen one repeats a picture, or the few that its encoder makes of it.
"""

import zlib

import cv2

from zfd.core.arrays import Grey

ROW_STEP = 8
CODING_LEVELS = 12
"""Two encodings of one picture differ by no more than this."""


class FreezeWatch:
    """Remembers the last `memory` different pictures."""

    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._seen: dict[int, None] = {}
        self._last: Grey | None = None

    def is_repeat(self, pixels: Grey) -> bool:
        """Say whether a picture has been seen before, with nothing moving since the last."""
        last, self._last = self._last, pixels
        mark = zlib.crc32(pixels[::ROW_STEP].tobytes())
        if mark not in self._seen:
            self._seen[mark] = None
            if len(self._seen) > self._memory:
                del self._seen[next(iter(self._seen))]
            return False
        if last is None or last.shape != pixels.shape:
            return False
        return cv2.norm(pixels, last, cv2.NORM_INF) <= CODING_LEVELS
