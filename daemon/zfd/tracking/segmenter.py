"""Runs the segmentation kernels over the arenas of one picture, reusing their buffers."""

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.tracking import blobs as kernels
from zfd.tracking.background import Background

MIN_AREA_PX = 3.0


class Segmenter:
    """Finds blobs. What it returns, and `runs`, hold until its next call."""

    def __init__(self, labels: Array) -> None:
        """`labels` gives each pixel's arena index, negative outside all arenas."""
        self.labels = labels
        self.spans = kernels.arena_runs(labels)
        capacity = labels.size // kernels.PIXELS_PER_RUN + labels.shape[1]
        self._found = np.empty(capacity, kernels.RUN)
        self._blobs = np.empty(kernels.MAX_BLOBS, kernels.BLOB)
        self.runs = np.empty(capacity, kernels.RUN)
        self.arenas = int(labels.max()) + 1
        self.areas_px = np.bincount(self.spans["arena"], self.spans["end"] - self.spans["start"])
        self.activity = np.zeros(self.arenas, np.int64)
        self.largest_px = 0

    def find(
        self,
        frame: Grey,
        background: Background,
        min_area_px: float = MIN_AREA_PX,
        previous: Grey | None = None,
        step: int = 0,
    ) -> Records:
        """Return the frame's blobs. `activity` then counts the pixels changed since `previous`."""
        contrast = background.contrast
        previous = frame if previous is None else previous
        count = kernels.find_runs(
            frame, background.limit, contrast.sign, previous,
            step, self.spans, self._found, self.activity,
        )  # fmt: skip
        flooded = count < 0
        count, largest_px = kernels.group_runs(
            self._found[: max(count, 0)], min_area_px, self.arenas, self.runs, self._blobs
        )
        self.largest_px = frame.size if flooded else largest_px
        blobs = self._blobs[:count]
        kernels.measure_blobs(blobs, self.runs, frame, background.ground, contrast, previous, step)
        return blobs

    def draw(self, blobs: Records) -> Grey:
        """Return a picture that is 1 on some of the blobs just found, and 0 elsewhere."""
        mask = np.zeros(self.labels.shape, np.uint8)
        for first, end in blobs[["first_run", "end_run"]].tolist():
            for row, start, stop, _ in self.runs[first:end].tolist():
                mask[row, start:stop] = 1
        return mask
