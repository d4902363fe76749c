"""Telling the fish's size and contrast from the blobs of several frames."""

from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.layouts.model import Overrides
from zfd.tracking.background import Background
from zfd.tracking.body import Body, Contrast, fixed_threshold, measured_contrast, typical_body
from zfd.tracking.segmenter import MIN_AREA_PX, Segmenter

SAME_PLACE_PX = 2.0
LARGE_SHARE = 0.005
BORDER_SHARE = 0.1
"""A blob over LARGE_SHARE of the picture, this near its border, is likelier a hand than a fish."""
CAPTION_SHARE = 0.07
"""Cameras print a running clock in such a strip along the top or the bottom."""
MOST_A_FRAME = 150


class Look(NamedTuple):
    """One opinion of what the fish are. `salience` ranks opinions; `places` is its evidence."""

    contrast: Contrast
    body: Body
    salience: float
    places: int


def real_blobs(blobs: Records, overrides: Overrides) -> Records:
    """Drop what is only in the background, or is of a barred size."""
    keep = blobs["relief"] > 0.5 * blobs["peak"]
    keep &= blobs["area_px"] >= (overrides.min_area_px or MIN_AREA_PX)
    keep &= blobs["area_px"] <= (overrides.max_area_px or np.inf)
    return blobs[keep]


def _worth(blobs: Records, shape: tuple[int, ...]) -> Array:
    """Rank blobs as fish: strong, large and slender, but not large and reaching in from outside."""
    height, width = shape
    inset = np.minimum(blobs["left"], width - blobs["right"]) / width
    inset = np.minimum(inset, np.minimum(blobs["top"], height - blobs["bottom"]) / height)
    large_px = LARGE_SHARE * height * width
    intruding = (inset < BORDER_SHARE) & (blobs["area_px"] > large_px)
    slender = np.clip(blobs["length_px"] / blobs["width_px"], 1, 3)
    worth = blobs["peak"] * np.minimum(blobs["area_px"], large_px) ** 0.4 * slender
    captions = (blobs["bottom"] < CAPTION_SHARE * height) | (
        blobs["top"] > (1 - CAPTION_SHARE) * height
    )
    return np.where(intruding | captions, 0.15 * worth, worth)


def commonest_kind(blobs: Records, shape: tuple[int, ...]) -> tuple[Records, float]:
    """Return the blobs of the most fish-like kind, and how strongly that kind stands out.

    A kind is blobs of like mass and peak. It counts for more when it is seen in many places.
    Peaks must be in grey levels.
    """
    places = np.column_stack([blobs["x"], blobs["y"]]) // SAME_PLACE_PX
    blobs = blobs[np.unique(places, axis=0, return_index=True)[1]]
    mass, peak = np.log(blobs["mass"]), np.log(blobs["peak"])
    trials = np.argsort(mass)[:: len(blobs) // 400 + 1]
    alike = (np.abs(mass[trials, None] - mass) < 0.45) & (np.abs(peak[trials, None] - peak) < 0.35)
    salience = (alike @ _worth(blobs, shape)) / alike.sum(axis=1) ** 0.35
    return blobs[alike[salience.argmax()]], float(salience.max())


def gather_blobs(
    frames: list[Grey],
    background: Background,
    segmenter: Segmenter,
    overrides: Overrides,
    fish: int | None,
) -> Records:
    """Return the likeliest blobs of each frame, no more than there are fish."""
    gathered = []
    for frame in frames:
        blobs = real_blobs(segmenter.find(frame, background), overrides)
        gathered.append(blobs[np.argsort(-_worth(blobs, frame.shape))[: fish or MOST_A_FRAME]])
    return np.concatenate(gathered)


def in_grey_levels(sign: float, threshold: float) -> Contrast:
    """Return a contrast under which depths are plain grey levels."""
    return Contrast(sign, 0.0, 1.0, 0.0, float(threshold))


def look_at_movers(
    frames: list[Grey],
    ground: Array,
    sign: float,
    noise: float,
    segmenter: Segmenter,
    overrides: Overrides,
    fish: int | None,
) -> Look | None:
    """Measure the fish that differ from the ground in one direction, if there are any."""
    contrast = measured_contrast(sign, 1, 1, noise)
    threshold = overrides.threshold or 2 * contrast.floor
    background = Background(ground, in_grey_levels(sign, threshold))
    for _ in range(2):
        blobs = gather_blobs(frames, background, segmenter, overrides, fish)
        if not len(blobs):
            return None
        kind, salience = commonest_kind(blobs, ground.shape)
        contrast = contrast_of(kind, sign, noise, overrides)
        threshold = float(contrast.threshold(float(np.median(kind["ground"]))))
        background.set_contrast(in_grey_levels(sign, threshold))
    background.set_contrast(contrast)
    blobs = gather_blobs(frames, background, segmenter, overrides, fish)
    if not len(blobs):
        return None
    kind, _ = commonest_kind(blobs, ground.shape)
    return Look(contrast, typical_body(kind), salience, len(kind))


def contrast_of(kind: Records, sign: float, noise: float, overrides: Overrides) -> Contrast:
    """Return the contrast of blobs whose peaks are in grey levels."""
    levels, ground = float(np.median(kind["peak"])), float(np.median(kind["ground"]))
    contrast = measured_contrast(sign, levels, ground, noise)
    return fixed_threshold(contrast, overrides.threshold) if overrides.threshold else contrast
