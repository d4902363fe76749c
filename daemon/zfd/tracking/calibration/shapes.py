"""Knowing fish by their shape and contrast, where too little has moved to show them."""

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.layouts.model import Overrides
from zfd.tracking.background import Background
from zfd.tracking.body import DARK, noise_floor, typical_body
from zfd.tracking.filters import without_thin_things
from zfd.tracking.following.rating import likenesses
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import (
    Look,
    commonest_kind,
    contrast_of,
    in_grey_levels,
    real_blobs,
)

MIN_LIKENESS, CLOSE_LIKENESS = 0.3, 0.6
"""The likeness needed when a fish is always lacking, and when overlaps might explain the lack."""
FILL_WIDTHS = 3.0
"""Filling this many body widths removes a fish, or two side by side, and leaves wider things."""
PARTIAL_RATIO = 1.25
"""What moved was part of a fish when the shape that it lies in is this much heavier."""
MOST_MEASURED = 30
MIN_LENGTH_PX = 8
STILL_SHADE, STILL_GLOW = 0.28, 45.0
"""With nothing moving, a fish must be darker than its ground by this share, or lighter by these
grey levels. Scratches and shadows in an empty tank are fainter."""
SLENDER = 2.5, 12.0
MIN_TAPER = 0.12
MIN_SOLIDITY = 0.6
"""A fish fills this share of the ellipse with its moments; a corner or a letter does not."""


def look_at_still_things(
    picture: Grey, sign: float, noise: float, segmenter: Segmenter, overrides: Overrides
) -> Look | None:
    """Measure the likeliest fish in one picture, when none has moved to show what they are like."""
    best = None
    size_px = 9
    while size_px < min(picture.shape) / 1.5:
        background = Background(
            without_thin_things(picture, sign, size_px), in_grey_levels(sign, 255)
        )
        threshold = 64.0
        while threshold >= noise_floor(noise):
            background.set_contrast(in_grey_levels(sign, threshold))
            blobs = real_blobs(segmenter.find(picture, background), overrides)
            shaped = fish_shaped(blobs, picture.shape)
            # Only a fish that this threshold outlines, and this filling removes, is measured well.
            shaped &= (blobs["peak"] > 2.7 * threshold) & (blobs["peak"] < 6 * threshold)
            shaped &= blobs["width_px"] < size_px / 1.5
            shaped &= blobs["peak"] > (
                STILL_SHADE * blobs["ground"] if sign == DARK else STILL_GLOW
            )
            if shaped.any():
                kind, salience = commonest_kind(blobs[shaped], picture.shape)
                if best is None or salience > best.salience:
                    contrast = contrast_of(kind, sign, noise, overrides)
                    body = typical_body(kind)
                    body = body._replace(mass=body.mass / contrast.usual_levels())
                    best = Look(contrast, body, salience, len(kind))
            threshold /= 1.6
        size_px = 2 * size_px + 3
    return best


def widen_look(look: Look, picture: Grey, segmenter: Segmenter, fish: int | None) -> Look | None:
    """Measure again on all that is roughly like a look, which the best-shaped few fish gave.

    Return None if the result is too faint or small to be believed.
    """
    for _ in range(3):
        contrast, body = look.contrast, look.body
        cleared = without_thin_things(picture, contrast.sign, FILL_WIDTHS * body.width_px)
        blobs = segmenter.find(picture, Background(cleared, contrast), 0.3 * body.area_px)
        scores = likenesses(blobs, body, 1)
        chosen = np.argsort(-scores)[: fish or look.places]
        chosen = chosen[scores[chosen] > MIN_LIKENESS / 10]
        if not len(chosen):
            break
        look = _measured_on(blobs[chosen], look)
    contrast = look.contrast
    strong = contrast.slope > STILL_SHADE if contrast.sign == DARK else contrast.least > STILL_GLOW
    return look if strong and look.body.length_px >= MIN_LENGTH_PX else None


def complete_look(look: Look, frames: list[Grey], ground: Grey, segmenter: Segmenter) -> Look:
    """Measure whole fish, if those that moved went so little way that half of each is ground."""
    contrast, body = look.contrast, look.body
    background, wholes, ratios = Background(ground, contrast), [], []
    for frame in frames:
        parts = segmenter.find(frame, background, 0.3 * body.area_px).copy()
        cleared = without_thin_things(frame, contrast.sign, 1.5 * FILL_WIDTHS * body.width_px)
        blobs = segmenter.find(frame, Background(cleared, contrast), 0.3 * body.area_px)
        for part in parts[likenesses(parts, body, 1) > MIN_LIKENESS][:MOST_MEASURED]:
            around = np.hypot(blobs["x"] - part["x"], blobs["y"] - part["y"]) < body.length_px / 2
            whole = blobs[around & fish_shaped(blobs, frame.shape)][:1]
            wholes.append(whole)
            ratios.append(whole["mass"].sum() / part["mass"])
    if not ratios or np.median(ratios) < PARTIAL_RATIO:
        return look
    return _measured_on(np.concatenate(wholes), look)


def _measured_on(blobs: Records, look: Look) -> Look:
    peak, body = float(np.median(blobs["peak"])), typical_body(blobs)
    return look._replace(
        contrast=look.contrast.scaled(peak), body=body._replace(mass=body.mass / peak)
    )


def fish_shaped(blobs: Records, shape: tuple[int, ...]) -> Array:
    """Mark the blobs that are slender, tapered and solid, and wholly within the picture."""
    slender = blobs["length_px"] / blobs["width_px"]
    solidity = blobs["area_px"] / (np.pi / 4 * blobs["length_px"] * blobs["width_px"])
    inside = (blobs["left"] > 0) & (blobs["top"] > 0)
    inside &= (blobs["right"] < shape[1]) & (blobs["bottom"] < shape[0])
    return (
        inside
        & (blobs["length_px"] >= MIN_LENGTH_PX)
        & (slender > SLENDER[0])
        & (slender < SLENDER[1])
        & (blobs["taper"] > MIN_TAPER)
        & (solidity > MIN_SOLIDITY)
    )
