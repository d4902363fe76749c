"""The picture without its fish, and how it follows slow change."""

import copy

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Contrast

SWEEP_S = 4.0
BATCH_S = 0.2
"""Each row is updated every SWEEP_S, some every BATCH_S, so the cost is the same at any rate."""
LEARNING_RATE = 0.5
MAX_STEP_DEPTH = 0.12
"""One update moves a pixel by at most this share of a fish's contrast: debris fades in about ten
sweeps, and a fish that no track covers leaves no trace by swimming past."""
KEPT_BORDER = 0.15
"""Body lengths around a tracked fish that are not learnt, for its faint fins and tail."""
NEARBY = 16
"""In such borders: about three body lengths, so that one reflection or speck counts for little."""


class Background:
    """The ground's grey levels, and for each pixel the level beyond which it is foreground."""

    def __init__(self, ground: Array, contrast: Contrast) -> None:
        self.ground = np.array(ground, np.float32)
        self.limit = np.empty(ground.shape, np.uint8)
        self._row = self._owed_s = 0.0
        self.set_contrast(contrast)

    def set_contrast(self, contrast: Contrast) -> None:
        """Work every limit out again, as is needed after a change to `ground`."""
        self.contrast = contrast
        _set_limits(self.ground.reshape(-1), self.limit.reshape(-1), contrast)

    def set_flicker(self, flicker: float) -> None:
        """Take the current frame's light as a ratio to the ground's."""
        self.contrast = Contrast(*self.contrast[:5], flicker)

    def with_contrast(self, contrast: Contrast) -> "Background":
        """Return other limits on the same ground."""
        other = copy.copy(self)
        other.limit = np.empty_like(self.limit)
        other.set_contrast(contrast)
        return other

    def learn(self, frame: Grey, elapsed_s: float, tracks: Records, length_px: float) -> None:
        """Move the next rows towards the frame, except in the tracks' boxes."""
        height = len(frame)
        self._owed_s += elapsed_s
        if self._owed_s < BATCH_S:
            return
        first = int(self._row)
        self._row = min(self._row + height * self._owed_s / SWEEP_S, height)
        self._owed_s = 0.0
        border = int(KEPT_BORDER * length_px) + 2
        _learn_rows(
            self.ground, self.limit, frame, first, int(self._row), tracks, border, self.contrast
        )
        self._row %= height

    def picture(self) -> Grey:
        """Return the ground as an 8-bit picture."""
        return to_grey(self.ground)


def to_grey(levels: Array) -> Grey:
    """Round grey levels into 0 to 255."""
    return np.asarray(cv2.add(levels, 0, dtype=cv2.CV_8U), np.uint8)


@kernel
def _set_limits(ground: Array, limit: Array, contrast: Contrast) -> None:
    slope = np.float32(contrast.share * contrast.slope)
    least = np.float32(max(contrast.share * contrast.least, contrast.floor))
    sign, white = np.float32(contrast.sign), np.float32(255)
    origin = np.float32(0.5 if contrast.sign > 0 else 255.5)
    for at in range(len(ground)):
        level = origin + sign * min(ground[at], white) - max(slope * ground[at], least)
        limit[at] = np.uint8(np.int32(min(max(level, np.float32(0)), white)))


@kernel
def _learn_rows(
    ground: Array,
    limit: Grey,
    frame: Grey,
    first: int,
    end: int,
    tracks: Records,
    border: int,
    contrast: Contrast,
) -> None:
    width = frame.shape[1]
    slope = np.float32(MAX_STEP_DEPTH * contrast.slope)
    least = np.float32(MAX_STEP_DEPTH * contrast.least)
    steadying = np.float32(1 / contrast.flicker)
    steps = np.empty(width, np.float32)
    for row in range(first, end):
        levels, values = ground[row], frame[row]
        for column in range(width):
            most = max(slope * levels[column], least)
            step = np.float32(LEARNING_RATE) * (steadying * values[column] - levels[column])
            steps[column] = min(max(step, -most), most)
        _keep_ground_under_fish(steps, levels, row, tracks, border)
        for column in range(width):
            levels[column] += steps[column]
        _set_limits(levels, limit[row], contrast)


@kernel
def _keep_ground_under_fish(
    steps: Array, levels: Array, row: int, tracks: Records, border: int
) -> None:
    """Let the ground under each fish change as the free ground of its row does nearby.

    A mean of steps adds up to the true change, where a median would wander off over an hour.
    """
    reach = NEARBY * border
    for track in tracks:
        left, right = _kept_columns(track, row, border, len(steps))
        steps[left:right] = np.nan
    for track in tracks:
        left, right = _kept_columns(track, row, border, len(steps))
        if right > left:
            change, light = 0.0, 255.0
            for column in range(max(left - reach, 0), min(right + reach, len(steps)), 4):
                if not np.isnan(steps[column]):
                    change, light = change + steps[column], light + levels[column]
            for column in range(left, right):
                steps[column] = levels[column] * np.float32(change / light)


@kernel
def _kept_columns(track: Record, row: int, border: int, width: int) -> tuple[int, int]:
    if track.right > track.left and track.top - border <= row < track.bottom + border:
        return max(track.left - border, 0), min(track.right + border, width)
    return 0, 0
