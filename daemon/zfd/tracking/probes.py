"""A few thousand pixels that tell, cheaply, whether the light or the tank has changed."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.core.kernel import kernel
from zfd.tracking.body import Contrast

TILES_ACROSS = 12
MIN_TILE_PX = 32
TILE_PROBES = 3
"""Probes along each side of a tile."""
DARK_LEVELS = 8.0
"""Added to both sides of a ratio of grey levels, so that near-black pixels do not decide it."""
TILE_OUTLIER = 0.04
"""A tile whose gain is this far from its neighbours' holds a thing, and takes theirs."""
DRIFT_SHARE = 0.3
"""A tile has drifted when nearly all its probes are off, one way, by this share of a threshold."""


class Reading(NamedTuple):
    """What the probes say of one frame."""

    level: float
    noise: float
    drifted_tiles: int
    wrong_share: float


class Probes:
    """A regular grid of pixels, in square tiles; only those within an arena count."""

    def __init__(self, labels: Array) -> None:
        height, width = self._shape = labels.shape
        tile_px = max(MIN_TILE_PX, math.sqrt((labels >= 0).sum()) / TILES_ACROSS)
        self._tiles = max(round(height / tile_px), 1), max(round(width / tile_px), 1)
        rows, columns = (
            ((np.arange(tiles * TILE_PROBES) + 0.5) * side / tiles / TILE_PROBES).astype(int)
            for tiles, side in zip(self._tiles, self._shape, strict=True)
        )
        self._grid = rows[:, None] * width + columns
        self._inside = labels.reshape(-1)[self._grid] >= 0
        if not self._inside.any():
            self._inside[:] = True
        self._by_tile = self._tiled(np.where(self._inside, self._grid, -1)).reshape(
            -1, TILE_PROBES**2
        )
        self.places = self._grid[self._inside]

    def read(self, frame: Grey, ground: Array, contrast: Contrast) -> Reading:
        """Compare a frame with its ground."""
        return Reading(*_read_probes(frame, ground, self._by_tile, contrast))

    def gains(self, frame: Array, ground: Array) -> Array:
        """Return each tile's light as a ratio to the ground's, unmoved by fish or small things."""
        ratios = (frame.take(self._grid) + DARK_LEVELS) / (ground.take(self._grid) + DARK_LEVELS)
        ordered = np.sort(self._tiled(np.where(self._inside, ratios, np.inf)))
        counts = np.isfinite(ordered).sum(axis=-1, keepdims=True)
        gains = np.take_along_axis(ordered, counts // 2, axis=-1)[..., 0].astype(np.float32)
        unknown = counts[..., 0] < min(TILE_PROBES, counts.max())
        if unknown.any():
            _, nearest = cv2.distanceTransformWithLabels(
                unknown.astype(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
            )
            gains = gains[~unknown][nearest - 1]
        # Gains feed back into the ground, and a median alone would make stripes in it grow.
        around = cv2.medianBlur(gains, 3)
        gains = np.where(np.abs(gains - around) < TILE_OUTLIER * around, gains, around)
        return cv2.GaussianBlur(gains, (3, 3), 0.6)

    def expected(self, ground: Array, gains: Array) -> Array:
        """Return the ground's levels at `places` in the light of `gains`."""
        return np.minimum(relight(ground.take(self._grid), gains), 255)[self._inside]

    def _tiled(self, values: Array) -> Array:
        rows, columns = self._tiles
        tiles = values.reshape(rows, TILE_PROBES, columns, TILE_PROBES).swapaxes(1, 2)
        return tiles.reshape(rows, columns, -1)


def relight(picture: Array, gains: Array) -> Array:
    """Return a picture's grey levels, as floats, under the light of a grid of gains."""
    levels = cv2.resize(gains, picture.shape[::-1], interpolation=cv2.INTER_LINEAR)
    _apply_gains(levels.reshape(-1), picture.reshape(-1).astype(np.float32, copy=False))
    return levels


@kernel
def _apply_gains(gains: Array, levels: Array) -> None:
    dark = np.float32(DARK_LEVELS)
    for at in range(len(gains)):
        gains[at] = max((levels[at] + dark) * gains[at] - dark, np.float32(0))


@kernel
def _read_probes(
    frame: Grey, ground: Array, by_tile: Array, contrast: Contrast
) -> tuple[float, float, int, float]:
    values, levels = frame.reshape(-1), ground.reshape(-1)
    light = scatter = 0.0
    probes = wrong = drifted = 0
    for tile in range(len(by_tile)):
        used = lean = 0
        for probe in range(by_tile.shape[1]):
            at = by_tile[tile, probe]
            if at >= 0:
                levels_of_fish = max(contrast.slope * levels[at], contrast.least)
                threshold = max(contrast.share * levels_of_fish, contrast.floor)
                off = values[at] - min(levels[at], 255.0)
                used += 1
                lean += int(off > DRIFT_SHARE * threshold) - int(off < -DRIFT_SHARE * threshold)
                wrong += abs(off) > threshold
                scatter += abs(off) if abs(off) <= threshold else 0.0
                light += values[at]
        probes += used
        drifted += used >= TILE_PROBES and abs(lean) >= 0.75 * used
    # Normal noise has a standard deviation 1.25 times its mean size.
    return light / probes, 1.25 * scatter / max(probes - wrong, 1), drifted, wrong / probes
