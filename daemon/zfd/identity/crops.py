"""Cutting tracked fish out of a frame, for the identifier."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.core.kernel import kernel
from zfd.identity.model import Preparation
from zfd.identity.preparation import prepare_photo

CROP = Preparation("crop", (64, 24))
CROP_LENGTHS = 1.25
"""A crop's width in typical body lengths, so that a larger fish looks larger in it."""
SNAPSHOT_PX, SNAPSHOT_LENGTHS = 160, 1.5
"""A model of photos gets a square as it was filmed, to prepare as it would any photo."""
GROUND_LEVEL, FISH_LEVELS = 210, 140
OUTLINE_DEPTH = 0.2


class Scenery(NamedTuple):
    """A frame as it was filmed, and its ground, from which it has moved by `dx` and `dy`.

    `chroma` has the planes U and V at any size, or none. `sign`, `slope` and `least` are those of
    the fish's contrast, and `flicker` the frame's light as a ratio to the ground's.
    """

    frame: Grey
    chroma: Array
    ground: Array
    dx: int
    dy: int
    sign: float
    slope: float
    least: float
    flicker: float


NO_CHROMA = np.zeros((0, 1, 1), np.uint8)


def cut(scenery: Scenery, rows: Records, length_px: float, kind: str) -> Array:
    """Return (fish, height, width, 3) blue-green-red pixels for TRACK_ROWs."""
    head_first = kind == "crop"
    width, height = CROP.size_px if head_first else (SNAPSHOT_PX, SNAPSHOT_PX)
    step_px = length_px * (CROP_LENGTHS if head_first else SNAPSHOT_LENGTHS) / width
    crops = np.empty((len(rows), height, width, 3), np.uint8)
    _cut(scenery, rows, step_px, head_first, crops)
    return crops


def prepare_crops(crops: Array, preparation: Preparation) -> Array:
    """Turn what `cut` gave into a network's input."""
    if preparation.kind == "photo":
        return np.array([prepare_photo(crop, preparation.size_px) for crop in crops])
    return np.array([_alone(crop) for crop in crops])


def _alone(crop: Array) -> Array:
    """Blank the fish's neighbours, whose company is no mark of an individual."""
    marked = crop[..., 1] < GROUND_LEVEL - OUTLINE_DEPTH * FISH_LEVELS
    _, labels = cv2.connectedComponents(marked.view(np.uint8))
    height, width = labels.shape
    middle = labels[height // 3 : -height // 3, width // 3 : -width // 3]
    own = 1 + np.bincount(middle.ravel(), minlength=2)[1:].argmax()
    kept = cv2.dilate((labels == own).view(np.uint8), np.ones((5, 7), np.uint8))
    return np.where(kept[..., None] > 0, crop, np.uint8(GROUND_LEVEL))


@kernel
def _sample(plane: Array, x: float, y: float) -> float:
    height, width = plane.shape
    x, y = min(max(x, 0.0), width - 1.001), min(max(y, 0.0), height - 1.001)
    column, row = int(x), int(y)
    right, down = x - column, y - row
    upper = plane[row, column] * (1 - right) + plane[row, column + 1] * right
    lower = plane[row + 1, column] * (1 - right) + plane[row + 1, column + 1] * right
    return upper * (1 - down) + lower * down


@kernel
def _read_pixel(scenery: Scenery, x: float, y: float, step_px: float, values: Array) -> None:
    """Set `values` to the brightness, U, V and the ground around a point."""
    frame, chroma, ground = scenery.frame, scenery.chroma, scenery.ground
    seen_x, seen_y = x + scenery.dx, y + scenery.dy
    taps, level = min(max(round(step_px), 1), 4), 0.0
    for down in range(taps):
        for right in range(taps):
            aside, below = ((right + 0.5) / taps - 0.5), ((down + 0.5) / taps - 0.5)
            level += _sample(frame, seen_x + aside * step_px, seen_y + below * step_px)
    values[0], values[1], values[2] = level / taps**2, 0.0, 0.0
    for plane in range(len(chroma)):
        scale = chroma.shape[2] / frame.shape[1]
        at = (seen_x + 0.5) * scale - 0.5, (seen_y + 0.5) * scale - 0.5
        values[1 + plane] = _sample(chroma[plane], *at) - 128
    values[3] = min(_sample(ground, x, y) * scenery.flicker, 255.0)


@kernel
def _take_out_ground(scenery: Scenery, values: Array) -> None:
    """Redraw brightness, U and V as a dark fish on a plain grey ground, whatever the light."""
    pixels = values.reshape(-1, 4)
    u = v = 0.0
    clear = 1e-9
    for pixel in pixels:
        levels = max(scenery.slope * pixel[3], scenery.least)
        depth = scenery.sign * (pixel[3] - pixel[0]) / levels
        pixel[0], pixel[3] = GROUND_LEVEL - FISH_LEVELS * depth, FISH_LEVELS / levels
        if depth < OUTLINE_DEPTH:
            u, v, clear = u + pixel[1], v + pixel[2], clear + 1
    for pixel in pixels:
        pixel[1], pixel[2] = (pixel[1] - u / clear) * pixel[3], (pixel[2] - v / clear) * pixel[3]


@kernel
def _cut(scenery: Scenery, rows: Records, step_px: float, head_first: bool, crops: Array) -> None:
    _, height, width, _ = crops.shape
    values = np.empty((height, width, 4))
    for index in range(len(rows)):
        fish = rows[index]
        angle = -math.radians(fish.heading_deg) if head_first else 0.0
        cos, sin = step_px * math.cos(angle), step_px * math.sin(angle)
        # The tail reaches further from the centroid than the head does.
        middle_x, middle_y = (0.55 if head_first else 0.5) * width - 0.5, (height - 1) / 2
        for row, column in np.ndindex(height, width):
            x = fish.x_px + (column - middle_x) * cos - (row - middle_y) * sin
            y = fish.y_px + (column - middle_x) * sin + (row - middle_y) * cos
            _read_pixel(scenery, x, y, step_px, values[row, column])
        if head_first:
            _take_out_ground(scenery, values)
        for row, column in np.ndindex(height, width):
            level, u, v = values[row, column, 0], values[row, column, 1], values[row, column, 2]
            colour = level + 1.772 * u, level - 0.344 * u - 0.714 * v, level + 1.402 * v
            for channel in range(3):
                crops[index, row, column, channel] = min(max(colour[channel] + 0.5, 0.0), 255.0)
