"""What a fish looks like in this footage: how it stands out, and its size and shape."""

from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Records

DARK, LIGHT = 1.0, -1.0
OUTLINE_SHARE = 0.25
"""A pixel belongs to a fish when it has this share of the contrast of the fish's strongest one."""
CORE_SHARE = 0.5
"""A second, higher outline, which parts a resting fish from a faint wall that it touches."""
NOISE_SIGMAS = 3.5
"""Noise passes this in one pixel of 4,000, and almost never in enough neighbours to make a blob."""
MIN_THRESHOLD = 4.0
"""Grey levels. Compression makes errors this large in a picture that shows no noise at all."""
DIM_SHARE = 0.5
"""A dark fish loses contrast on dark ground; we follow it down to this share of the usual."""


class Contrast(NamedTuple):
    """How far a fish's strongest pixel lies from the ground: max(slope × ground, least) levels.

    A pixel's *depth* is its own difference from the ground as a share of that, so a fish peaks
    near depth 1 in any light. A pixel is foreground above depth `share` and `floor` grey levels.
    `flicker` is the current frame's light as a ratio to the ground's.
    """

    sign: float
    slope: float
    least: float
    share: float
    floor: float
    flicker: float = 1.0

    def levels(self, ground: Array | float) -> Array:
        """Return a fish's contrast on this ground."""
        return np.maximum(self.slope * ground, self.least)

    def threshold(self, ground: Array | float) -> Array:
        """Return the grey levels by which a pixel must differ from this ground."""
        return np.maximum(self.share * self.levels(ground), self.floor)

    def scaled(self, factor: float) -> "Contrast":
        """Return the contrast of fish that stand out this much more."""
        return self._replace(slope=float(self.slope * factor), least=float(self.least * factor))

    def usual_levels(self) -> float:
        """Return a fish's contrast on the ground where fish were measured."""
        return self.least / DIM_SHARE if self.slope else self.least


def measured_contrast(sign: float, levels: float, ground: float, noise: float) -> Contrast:
    """Return the contrast of fish that differ by `levels` from `ground`."""
    floor = noise_floor(noise)
    if sign == LIGHT:
        return Contrast(LIGHT, 0.0, float(levels), OUTLINE_SHARE, floor)
    slope = float(levels / max(ground, levels))
    return Contrast(DARK, slope, float(DIM_SHARE * levels), OUTLINE_SHARE, floor)


def fixed_threshold(contrast: Contrast, threshold: float) -> Contrast:
    """Return a contrast that calls a pixel foreground beyond `threshold` grey levels."""
    return contrast._replace(share=0.0, floor=float(threshold))


def noise_floor(noise: float) -> float:
    """Return the least threshold for noise of this standard deviation."""
    return max(NOISE_SIGMAS * float(noise), MIN_THRESHOLD)


class Body(NamedTuple):
    """A typical fish as a blob. `mass` is the sum of its pixels' depths."""

    mass: float
    area_px: float
    length_px: float
    width_px: float


def typical_body(blobs: Records) -> Body:
    """Return the median of blobs that are each one fish."""
    return Body(*(float(np.median(blobs[name])) for name in Body._fields))
