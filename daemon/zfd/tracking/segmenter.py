"""Runs the segmentation kernels over the arenas of one picture, reusing their buffers."""

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.core.kernel import kernel
from zfd.tracking.background import Background
from zfd.tracking.body import Contrast
from zfd.tracking.pixels.blobs import BLOB, measure_blobs
from zfd.tracking.pixels.runs import RUN, arena_runs, find_runs, group_runs

MIN_AREA_PX = 3.0
PIXELS_PER_RUN = 16
"""A picture with more runs than one for this many pixels shows no fish that could be told apart."""
MAX_BLOBS = 20_000


class Segmenter:
    """Finds blobs. What it returns, and `runs`, hold until its next call."""

    def __init__(self, labels: Array) -> None:
        """`labels` gives each pixel's arena index, negative outside all arenas."""
        self.labels = labels
        self.spans = arena_runs(labels)
        capacity = labels.size // PIXELS_PER_RUN + labels.shape[1]
        self._found = np.empty(capacity, RUN)
        self._blobs = np.empty(MAX_BLOBS, BLOB)
        self.runs = np.empty(capacity, RUN)
        self.arenas = int(labels.max()) + 1
        self.areas_px = np.bincount(self.spans["arena"], self.spans["end"] - self.spans["start"])
        self.activity = np.zeros(self.arenas, np.int64)
        self.largest_px = self._count = 0

    def find(
        self,
        frame: Grey,
        background: Background,
        min_area_px: float = MIN_AREA_PX,
        previous: Grey | None = None,
        step: int = 0,
        stride: int = 1,
    ) -> Records:
        """Return the frame's blobs. `activity` then counts the pixels changed since `previous`.

        With a `stride`, new things thinner than that many pixels may be missed.
        """
        self._count, self.largest_px = _segment(
            frame, frame if previous is None else previous, step, background.ground,
            background.limit, background.contrast, self.spans, stride,
            self._count, min_area_px, self._found, self.runs,
            self._blobs, self.activity,
        )  # fmt: skip
        return self._blobs[: self._count]

    def draw(self, blobs: Records) -> Grey:
        """Return a picture that is 1 on some of the blobs just found, and 0 elsewhere."""
        mask = np.zeros(self.labels.shape, np.uint8)
        for first, end in blobs[["first_run", "end_run"]].tolist():
            for row, start, stop, _ in self.runs[first:end].tolist():
                mask[row, start:stop] = 1
        return mask


@kernel
def _segment(
    frame: Grey, previous: Grey, step: int, ground: Array, limit: Grey, contrast: Contrast,
    spans: Records, stride: int, known: int, min_area_px: float, found: Records, runs: Records,
    blobs: Records, activity: Array,
) -> tuple[int, int]:  # fmt: skip
    """Return the number of blobs, and the largest one's area."""
    count = find_runs(
        frame, limit, contrast, previous, step, spans, stride, blobs[:known], found, activity
    )
    if count < 0:
        return 0, frame.size
    count, largest_px = group_runs(found[:count], min_area_px, len(activity), runs, blobs)
    measure_blobs(blobs[:count], runs, frame, ground, contrast, previous, step)
    return count, largest_px
