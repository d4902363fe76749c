"""From a photo to a network's input: find the fish, turn it level, crop, and pad.

The ground around the fish is blanked, since a network would sooner learn where each fish likes to
be than what it looks like.
"""

import math

import cv2
import numpy as np

from zfd.core.arrays import Array

SEARCH_PX = 480
"""The longer side of the copy in which the fish is sought."""
GROUND_LEVEL = 170
DARK_LEVELS = 8
HUE_WEIGHT = 2.0
"""A difference in hue counts this much more than one in brightness, which shadows make too."""
MIN_CONTRAST = 2.0
"""The fish's outline lies this many times further from the ground than the photo's border does."""
AREA_SHARES = 0.0005, 0.7
MIN_SLENDERNESS = 1.6
"""A rounder blob is a fish seen head-on, which has no axis to turn."""
FRAMING = 1.35
"""The picture's width in body lengths, by moments; that leaves room for the clear tail fin."""


def prepare_photo(photo: Array, size_px: tuple[int, int]) -> Array:
    """Return blue-green-red pixels of (width, height). A photo with no fish found is used whole."""
    small = _resized(photo, min(SEARCH_PX / max(photo.shape), 1.0))
    ground = np.median(_border(small), axis=0)
    body = _find_fish(small, ground)
    if body is None:
        height, width = photo.shape[:2]
        scale = min(size_px[0] / width, size_px[1] / height)
        return _framed(photo, (0.5, 0.5), 0, scale, size_px, ground)
    moments = cv2.moments(body, binaryImage=True)
    x, y, xx, xy, yy = (
        moments[key] / moments["m00"] for key in ("m10", "m01", "mu20", "mu11", "mu02")
    )
    spread = math.hypot((xx - yy) / 2, xy)
    length, height = (4 * math.sqrt((xx + yy) / 2 + way * spread + 1 / 12) for way in (1, -1))
    angle = math.atan2(2 * xy, xx - yy) / 2 if length > MIN_SLENDERNESS * height else 0.0
    place = ((x + 0.5) / body.shape[1], (y + 0.5) / body.shape[0]), angle
    scale = min(size_px[0] / length, size_px[1] / height) / FRAMING
    framed = _framed(photo, *place, scale * len(small) / len(photo), size_px, ground)
    rim = 2 * max(round(height / 12), 1) + 1
    cover = cv2.GaussianBlur(cv2.dilate(255 * body, np.ones((rim, rim))), (rim, rim), 0)
    share = _framed(cover, *place, scale, size_px, np.zeros(1))[..., None] / 255
    # A fish on a dark ground keeps its levels, which no gain could put right.
    gain = GROUND_LEVEL / ground if ground.min() > GROUND_LEVEL / 3 else 1
    return ((share * framed + (1 - share) * ground) * gain).round().clip(0, 255).astype(np.uint8)


def _border(picture: Array) -> Array:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _resized(photo: Array, scale: float) -> Array:
    size = [max(round(side * scale), 1) for side in photo.shape[1::-1]]
    return cv2.resize(photo, size, interpolation=cv2.INTER_AREA)


def _framed(
    photo: Array, centre: tuple[float, float], angle: float, scale: float,
    size_px: tuple[int, int], ground: Array,
) -> Array:  # fmt: skip
    """Turn and scale about a centre given as shares of the photo's width and height."""
    shrunk = _resized(photo, min(scale, 1.0))  # this averages the pixels that a warp would skip
    middle = np.multiply(centre, shrunk.shape[1::-1]) - 0.5
    matrix = cv2.getRotationMatrix2D(middle.tolist(), math.degrees(angle), max(scale, 1.0))
    matrix[:, 2] += (np.array(size_px) - 1) / 2 - middle
    return cv2.warpAffine(
        shrunk, matrix, size_px, flags=cv2.INTER_CUBIC, borderValue=ground.tolist()
    )


def _find_fish(photo: Array, ground: Array) -> Array | None:
    """Return 1 on the one thing that stands out from a plain ground, if there is such a thing."""
    levels = cv2.GaussianBlur(photo, (3, 3), 0).astype(np.float32)
    ratios = np.log((levels + DARK_LEVELS) / (ground + DARK_LEVELS))
    hues = ratios - ratios.mean(axis=2, keepdims=True)
    apart = np.linalg.norm(ratios, axis=2) + HUE_WEIGHT * np.linalg.norm(hues, axis=2)
    apart = (apart * min(200, 400 / max(apart.max(), 1e-6))).clip(0, 255).astype(np.uint8)
    level, mask = cv2.threshold(apart, 0, 1, cv2.THRESH_OTSU)
    if level <= MIN_CONTRAST * np.quantile(_border(apart), 0.6) + 5:
        return None
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    off_centre = np.linalg.norm(centres / photo.shape[1::-1] - 0.5, axis=1)
    worth = (stats[:, cv2.CC_STAT_AREA] * np.exp(-((off_centre / 0.3) ** 2)))[1:]
    body = (labels == 1 + worth.argmax()).astype(np.uint8)
    if worth.max() < worth.sum() / 2 or not AREA_SHARES[0] < body.mean() < AREA_SHARES[1]:
        return None
    # Pale stripes and eyes are part of the fish.
    outlines, _ = cv2.findContours(body, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(body, outlines, -1, 1, cv2.FILLED)
