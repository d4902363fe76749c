"""Whole-picture operations for the moments when the background must be worked out afresh."""

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.tracking.body import DARK

NOISE_PIXELS = 40_000
MAX_SMOOTHING_PX = 7


def smooth(frame: Grey, size_px: int) -> Grey:
    """Average over squares of an odd size, which divides grain by that size."""
    return frame if size_px == 1 else np.asarray(cv2.blur(frame, (size_px, size_px)))


def measure_noise(frame: Array, ground: Array, size_px: int) -> float:
    """Return the standard deviation of a frame's noise once smoothed, ignoring wide changes."""
    height, width = frame.shape
    band = min(2 * MAX_SMOOTHING_PX, height)
    tops = np.linspace(0, height - band, max(NOISE_PIXELS // (band * width), 5)).astype(int)
    rows = (tops[:, None] + np.arange(band)).ravel()
    residual = cv2.blur(frame[rows].astype(np.float32) - ground[rows], (size_px, size_px))
    apart = min(size_px + 3, width - 1)
    # Nine tenths of normal noise lie within 1.645 deviations; a median is 0 in clean video.
    steps = np.abs(residual[:, apart:] - residual[:, :-apart])
    return float(np.quantile(steps[::2, ::2], 0.9)) / 1.645 / 2**0.5


def choose_smoothing(frame: Array, ground: Array, noise: float, width_px: float) -> int:
    """Return the least smoothing that brings noise down to `noise`, short of blurring fish away."""
    size_px = 1
    widest_px = min(max(width_px * 0.7, 3), MAX_SMOOTHING_PX)
    while size_px + 2 <= widest_px and measure_noise(frame, ground, size_px) > noise:
        size_px += 2
    return size_px


def without_thin_things(picture: Grey, sign: float, size_px: float) -> Array:
    """Return grey levels with all that is darker (or lighter) and narrower than a size filled."""
    side = int(size_px) | 1
    operation = cv2.MORPH_CLOSE if sign == DARK else cv2.MORPH_OPEN
    filled = cv2.morphologyEx(smooth(picture, 3), operation, np.ones((side, side), np.uint8))
    levels = filled.astype(np.float32)
    # Filling follows the crests of the grain, so it lies off the ground everywhere.
    levels -= np.median(levels[::8, ::8] - picture[::8, ::8])
    return levels


def widen(picture: Array, reach_px: float) -> Array:
    """Spread each high value over a square that reaches this far from it."""
    side = 2 * max(int(reach_px), 1) + 1
    return cv2.dilate(picture, np.ones((side, side), np.uint8))


def sort_pixels(pictures: list[Grey]) -> list[Grey]:
    """Return pictures of each pixel's lowest, second lowest, … value; far faster than a sort."""
    ordered = [picture.copy() for picture in pictures]
    band = max(32_768 // ordered[0].shape[1], 1)  # a band of every picture fits in the cache
    for top in range(0, len(ordered[0]), band):
        bands = [picture[top : top + band] for picture in ordered]
        lower = np.empty_like(bands[0])
        for sweep in range(len(bands)):
            for low, high in zip(bands[sweep % 2 :: 2], bands[sweep % 2 + 1 :: 2], strict=False):
                np.minimum(low, high, out=lower)
                np.maximum(low, high, out=high)
                low[:] = lower
    return ordered
