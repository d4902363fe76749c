"""Finding fish that have not moved, and so are part of the background, by shape and contrast."""

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.layouts.model import Overrides
from zfd.tracking.background import Background
from zfd.tracking.body import DARK, OUTLINE_SHARE, Body, Contrast, noise_floor, typical_body
from zfd.tracking.filters import widen, without_thin_things
from zfd.tracking.rating import likenesses
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import Look, commonest_kind, contrast_of, in_grey_levels, real_blobs

MIN_LIKENESS, CLOSE_LIKENESS = 0.3, 0.6
"""The likeness needed when a fish is always lacking, and when overlaps might explain the lack."""
LACKING_SHARE = 0.35
"""A fish is looked for when it is missing from this share of the samples."""
LINGERING_SHARE = 0.4
UNCOVER_LENGTHS = 2.5
MOST_TOGETHER = 5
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


def lift_resting_fish(
    ground: Array,
    picture: Grey,
    cleared: Array,
    contrast: Contrast,
    body: Body,
    segmenter: Segmenter,
    counts: Array,
    fish: list[int | None],
) -> None:
    """Take fish out of `ground`, and off `counts` of those missing, shaped (samples, arenas).

    `picture` is the ground as it was, and `cleared` a guess at it with no fish.
    """
    blobs = segmenter.find(picture, Background(cleared, contrast), 0.3 * body.area_px)
    most = max(count or 1 for count in fish)
    scores = likenesses(blobs, body, min(most, MOST_TOGETHER))
    lifted = []
    for index in np.argsort(-scores):
        blob = blobs[index]
        peak, known = (blob["peak_y"], blob["peak_x"]), fish[blob["arena"]]
        together = min(max(round(blob["mass"] / body.mass), 1), known or 1)
        lacking = np.mean(counts[:, blob["arena"]] >= together)
        surely_lacking = known == 1 or (known is not None and lacking > 0.75)
        sure = scores[index] >= (MIN_LIKENESS if surely_lacking else CLOSE_LIKENESS)
        if sure and lacking > LACKING_SHARE and abs(ground[peak] - picture[peak]) < 1:
            counts[:, blob["arena"]] -= together
            lifted.append(index)
    _lift(ground, cleared, blobs[lifted], body, segmenter)


def lift_departed_fish(
    ground: Array,
    picture: Grey,
    clearest: Grey,
    frames: list[Grey],
    look: Look,
    segmenter: Segmenter,
) -> None:
    """Take out of `ground` the fish that lay in one place for most, but not all, of the time."""
    blobs = segmenter.find(picture, Background(clearest, look.contrast), 0.3 * look.body.area_px)
    departed = blobs[likenesses(blobs, look.body, MOST_TOGETHER) > MIN_LIKENESS / 3]
    left = [any(_shows_gone(blob, frame, picture, look) for frame in frames) for blob in departed]
    _lift(ground, clearest, departed[np.array(left, bool)], look.body, segmenter)


def _shows_gone(blob: Record, frame: Grey, picture: Grey, look: Look) -> bool:
    """Say whether a frame lacks a blob of the picture, and not because a hand is over the place."""
    x, y, reach = blob["peak_x"], blob["peak_y"], int(look.body.length_px / 2)
    levels = look.contrast.levels(blob["ground"])
    if look.contrast.sign * (int(frame[y, x]) - int(picture[y, x])) < blob["peak"] * levels / 2:
        return False
    box = np.s_[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1]
    return bool(
        np.median(np.abs(frame[box].astype(int) - picture[box])) < OUTLINE_SHARE * levels / 2
    )


def lift_remnants(
    ground: Array, picture: Grey, cleared: Array, look: Look, segmenter: Segmenter,
    sightings: list[Records],
) -> None:  # fmt: skip
    """Take out of `ground` what is left of fish that shifted about on one spot.

    That is a deep speck which, in many of the samples, adjoins a fish that was sighted.
    """
    specks = segmenter.find(picture, Background(cleared, look.contrast))
    specks = specks[(specks["peak"] > 0.5) & (specks["mass"] < 1.3 * look.body.mass)]
    met = np.zeros(len(specks))
    for blobs in sightings:
        touching = blobs["arena"][:, None] == specks["arena"]
        for low, high in (("left", "right"), ("top", "bottom")):
            touching &= (blobs[low][:, None] <= specks[high]) & (
                blobs[high][:, None] >= specks[low]
            )
        met += touching.any(axis=0)
    _lift(ground, cleared, specks[met > LINGERING_SHARE * len(sightings)], look.body, segmenter)


def uncover_fish(
    frame: Grey, background: Background, body: Body, labels: Array, track: Record
) -> bool:
    """Take a fish out of the ground near where a track has vanished; say whether there was one."""
    reach, x, y = int(UNCOVER_LENGTHS * body.length_px), int(track["x"]), int(track["y"])
    box = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    near, ground, contrast = frame[box].copy(), background.ground[box], background.contrast
    segmenter = Segmenter(np.where(labels[box] == track["arena"], 0, -1).astype(np.int16))
    cleared = without_thin_things(near, contrast.sign, FILL_WIDTHS * body.width_px)
    blobs = segmenter.find(near, Background(cleared, contrast._replace(flicker=1.0)))
    peaks = blobs["peak_y"], blobs["peak_x"]
    buried = contrast.sign * (cleared[peaks] - ground[peaks]) > 0.4 * contrast.levels(
        cleared[peaks]
    )
    scores = likenesses(blobs, body, 1) * buried * _fish_shaped(blobs, near.shape)
    if scores.max(initial=0) < CLOSE_LIKENESS:
        return False
    _lift(ground, cleared / contrast.flicker, blobs[[scores.argmax()]], body, segmenter)
    background.set_contrast(contrast)
    return True


def _lift(ground: Array, cleared: Array, blobs: Records, body: Body, segmenter: Segmenter) -> None:
    if len(blobs):
        under = widen(segmenter.draw(blobs), body.width_px / 2) > 0
        ground[under] = cleared[under]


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
            shaped = _fish_shaped(blobs, picture.shape)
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
            whole = blobs[around & _fish_shaped(blobs, frame.shape)][:1]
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


def _fish_shaped(blobs: Records, shape: tuple[int, ...]) -> Array:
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
