"""Noticing that the tank or the camera has moved a little, and undoing it."""

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.core.kernel import kernel
from zfd.tracking.filters import smooth

CELLS = 14
"""The strongest edge in each of CELLS × CELLS parts of the picture is watched."""
REACH_SHARE = 0.02
MIN_REACH_PX = 8
"""The largest nudge is this share of the picture's longer side, and at least this many pixels."""
MIN_EDGES = 12
MIN_EDGE_LEVELS = 6
MOVED_SHARE = 0.4


class Landmarks:
    """Pairs of pixels on either side of the background's sharpest edges."""

    def __init__(self, ground: Grey, noise: float) -> None:
        height, width = ground.shape
        self._reach = reach = max(int(REACH_SHARE * max(ground.shape)), MIN_REACH_PX)
        steps, pairs = [], []
        soft = smooth(ground, 3)
        for dy, dx in ((0, 2), (2, 0)):
            rise = cv2.absdiff(soft[dy:, dx:], soft[: height - dy, : width - dx])
            inner = rise[reach : height - reach - 2, reach : width - reach - 2]
            cell_h, cell_w = max(inner.shape[0] // CELLS, 8), max(inner.shape[1] // CELLS, 8)
            for top in range(0, inner.shape[0], cell_h):
                for left in range(0, inner.shape[1], cell_w):
                    _, step, _, (x, y) = cv2.minMaxLoc(
                        inner[top : top + cell_h, left : left + cell_w]
                    )
                    at = (reach + top + y) * width + reach + left + x
                    steps.append(step)
                    pairs.append((at, at + dy * width + dx))
        strongest = np.argsort(steps)[::-1][: CELLS * CELLS // 2]
        sharp = [pairs[i] for i in strongest if steps[i] >= max(MIN_EDGE_LEVELS, 4 * noise)]
        self._pairs = np.array(sharp if len(sharp) >= MIN_EDGES else [], np.int64).reshape(-1, 2)

    def have_moved(self, frame: Grey, ground: Array, gain: float = 1.0) -> bool:
        """Say whether many edges are no longer where the ground has them."""
        return _count_moved(frame, ground, gain, self._pairs) > MOVED_SHARE * len(self._pairs)

    def find_shift(self, frame: Grey, ground: Array, gain: float = 1.0) -> tuple[int, int] | None:
        """Return the (dx, dy) by which the frame has moved, if that clearly explains it."""
        if not len(self._pairs):
            return None
        offsets = np.arange(-self._reach, self._reach + 1)
        shifts = (offsets[:, None] * frame.shape[1] + offsets).ravel()
        errors = _shift_errors(frame, ground, gain, self._pairs, shifts).reshape(len(offsets), -1)
        # Straight edges fit any shift along them; of equal fits, the shortest is meant.
        errors += 0.002 * np.hypot(offsets[:, None], offsets)
        row, column = np.unravel_index(errors.argmin(), errors.shape)
        if errors[row, column] >= min(0.6 * errors[self._reach, self._reach], 0.4):
            return None
        return int(offsets[column]), int(offsets[row])


def undo_shift(frame: Grey, shift: tuple[int, int], ground: Array) -> Grey:
    """Return the frame moved back by (dx, dy), with `ground` where that leaves no picture."""
    dx, dy = shift
    height, width = frame.shape
    top, bottom, left, right = max(-dy, 0), height - max(dy, 0), max(-dx, 0), width - max(dx, 0)
    moved = np.empty_like(frame)
    moved[top:bottom, left:right] = frame[top + dy : bottom + dy, left + dx : right + dx]
    for border in (np.s_[:top], np.s_[bottom:], np.s_[:, :left], np.s_[:, right:]):
        moved[border] = np.minimum(ground[border], 255).round()
    return moved


@kernel
def _edge_error(
    values: Array, levels: Array, gain: float, first: int, second: int, shift: int
) -> float:
    """Return the change in an edge's step as a share of that step, at most 1."""
    step = gain * (levels[second] - levels[first])
    seen = float(values[second + shift]) - float(values[first + shift])
    return min(abs(seen - step) / max(abs(step), MIN_EDGE_LEVELS), 1.0)


@kernel
def _count_moved(frame: Grey, ground: Array, gain: float, pairs: Array) -> int:
    values, levels = frame.reshape(-1), ground.reshape(-1)
    moved = 0
    for edge in range(len(pairs)):
        moved += _edge_error(values, levels, gain, pairs[edge, 0], pairs[edge, 1], 0) > 0.5
    return moved


@kernel
def _shift_errors(frame: Grey, ground: Array, gain: float, pairs: Array, shifts: Array) -> Array:
    values, levels = frame.reshape(-1), ground.reshape(-1)
    errors = np.zeros(len(shifts))
    for edge in range(len(pairs)):
        for index in range(len(shifts)):
            error = _edge_error(values, levels, gain, pairs[edge, 0], pairs[edge, 1], shifts[index])
            errors[index] += error / len(pairs)
    return errors
