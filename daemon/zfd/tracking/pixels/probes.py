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
MAX_FLICKER = 0.12
"""A change of light up to this share, alike everywhere, is allowed for at no cost."""
TILE_OUTLIER = 0.04
"""A tile whose gain is this far from its neighbours' holds a thing, and takes theirs."""
DRIFT_SHARE = 0.3
"""A tile has drifted when all its probes are off, one way, by this share of a threshold."""


class Reading(NamedTuple):
    """What the probes say of one frame."""

    level: float
    flicker: float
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
        # Each frame reads only three probes a tile, from as far apart as its arena allows.
        tiles = self._tiled(np.where(self._inside, self._grid, -1)).reshape(-1, TILE_PROBES**2)
        inner = (tile[tile >= 0] for tile in tiles)
        self._by_tile = np.array([tile[[0, len(tile) // 2, -1]] for tile in inner if len(tile)])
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
) -> tuple[float, float, float, int, float]:
    pixels, grounds = frame.reshape(-1), ground.reshape(-1)
    values, levels = np.empty(by_tile.shape), np.empty(by_tile.shape)
    light = seen = expected = 0.0
    for tile, probe in np.ndindex(by_tile.shape):
        at = np.uint64(by_tile[tile, probe])
        values[tile, probe], levels[tile, probe] = value, level = pixels[at], grounds[at]
        usable = (abs(value - level) < 2 * MAX_FLICKER * level) & (value < 250) & (level < 250)
        light, seen, expected = light + value, seen + value * usable, expected + level * usable
    flicker = (seen + 255) / (expected + 255)
    flicker = min(max(flicker, 1 - MAX_FLICKER), 1 + MAX_FLICKER)
    scatter, wrong, drifted = 0.0, 0, 0
    for tile in range(len(by_tile)):
        lean = 0
        for probe in range(TILE_PROBES):
            level = levels[tile, probe]
            threshold = max(
                contrast.share * max(contrast.slope * level, contrast.least), contrast.floor
            )
            off = values[tile, probe] - min(level * flicker, 255.0)
            lean += int(off > DRIFT_SHARE * threshold) - int(off < -DRIFT_SHARE * threshold)
            wrong += abs(off) > threshold
            scatter += abs(off) * (abs(off) <= threshold)
        drifted += abs(lean) == TILE_PROBES
    # Normal noise has a standard deviation 1.25 times its mean size.
    noise = 1.25 * scatter / max(by_tile.size - wrong, 1)
    return light / by_tile.size, flicker, noise, drifted, wrong / by_tile.size
