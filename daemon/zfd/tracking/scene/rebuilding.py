"""A new background from one frame, for when the old one no longer fits the picture."""

import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.model import Overrides
from zfd.tracking import filters
from zfd.tracking.background import Background, to_grey
from zfd.tracking.body import (
    CORE_SHARE,
    NOISE_SIGMAS,
    OUTLINE_SHARE,
    Body,
    Contrast,
    fixed_threshold,
    measured_contrast,
    noise_floor,
)
from zfd.tracking.following.rating import likenesses
from zfd.tracking.segmenter import Segmenter

FOUND_SHARE = 0.25
"""The fish are taken to be visible when their likenesses add up to this share of their number."""
SURE_SHARE = 0.55
FILL_LENGTHS = 0.7
SPRAWLING_DEPTH = 0.8
"""A large blob whose mean depth is below this share of a fish's is mostly something else."""


def rebuild_background(
    raw: Grey,
    relit: Array,
    fits: bool,
    contrast: Contrast,
    body: Body,
    fish: int,
    segmenter: Segmenter,
    overrides: Overrides,
) -> tuple[Background, int, float] | None:
    """Return the frame less its fish, with the smoothing and the noise; None if no fish shows.

    `relit` is the old ground in the new light, and `fits` says that it matches the frame.
    `contrast` is the first guess; the fish may have another, even the opposite one.
    """
    if np.ptp(raw[::2, ::2]) < 2 * noise_floor(0):
        return None
    quiet = OUTLINE_SHARE * contrast.usual_levels() / NOISE_SIGMAS
    smoothing_px = filters.choose_smoothing(raw, relit, quiet, body.width_px)
    noise = filters.measure_noise(raw, relit, smoothing_px)
    frame = filters.smooth(raw, smoothing_px)
    best_score, best = FOUND_SHARE * fish, None
    for sign in (contrast.sign, -contrast.sign)[: 1 if overrides.polarity else 2]:
        same = sign == contrast.sign
        empty = relit if fits and same else _carry_marks_over(frame, relit, sign, body)
        score, found = _find_contrast(frame, empty, sign, contrast, noise, body, fish, segmenter)
        if score > (best_score if same or not fits else max(best_score, SURE_SHARE * fish)):
            best_score, best = score, Background(empty, found)
        if best_score >= SURE_SHARE * fish + (not fits):  # on a new ground, one may be chance
            break
    if best is None:
        return None
    under = _under_fish(frame, best, body, fish, segmenter)
    contrast = best.contrast
    if overrides.threshold:
        contrast = fixed_threshold(contrast, overrides.threshold)
    # One frame's grain is now in the background too, until learning has averaged it away.
    noise *= 2**0.5
    return Background(np.where(under, best.ground, frame), contrast), smoothing_px, noise


def _under_fish(
    frame: Grey, background: Background, body: Body, fish: int, segmenter: Segmenter
) -> Array:
    """Return where the fish are. Of a blob that has taken in a wall, only the deep part counts."""
    blobs = segmenter.find(frame, background, 0.1 * body.area_px)
    blobs = blobs[(blobs["area_px"] < 2 * (fish + 1) * body.area_px) & (blobs["peak"] > 0.4)]
    sprawling = blobs["mass"] < SPRAWLING_DEPTH * blobs["area_px"] * body.mass / body.area_px
    sprawling &= blobs["area_px"] > 2 * body.area_px
    ground, contrast = background.ground, background.contrast
    deep = contrast.sign * (ground - frame) > CORE_SHARE * contrast.levels(ground)
    mask = segmenter.draw(blobs[~sprawling]) | segmenter.draw(blobs[sprawling]) & deep
    return filters.widen(mask, body.width_px / 2) > 0


def _carry_marks_over(frame: Grey, old: Array, sign: float, body: Body) -> Array:
    """Guess at the frame without fish: fill thin things, except those that the old ground had."""
    size_px = FILL_LENGTHS * body.length_px
    picture = to_grey(old)
    marks = [way * (filters.without_thin_things(picture, way, size_px) - old) for way in (1, -1)]
    filled = filters.without_thin_things(frame, sign, size_px)
    thin = np.maximum(sign * (filled - frame), 0)
    return filled - sign * np.minimum(thin, 1.5 * filters.widen(np.maximum(*marks), 1).clip(0))


def _find_contrast(
    frame: Grey,
    empty: Array,
    sign: float,
    guess: Contrast,
    noise: float,
    body: Body,
    fish: int,
    segmenter: Segmenter,
) -> tuple[float, Contrast]:
    """Return the contrast at which the frame's blobs are most like the fish, after its score."""
    ground = float(np.median(empty[::8, ::8]))
    if sign == guess.sign and guess.slope:
        ground = guess.usual_levels() / guess.slope
    background = Background(empty, guess)
    best = 0.0, guess
    for factor in (1, 1.5, 1 / 1.5, 2.2, 1 / 2.2, 3.3, 1 / 3.3, 5, 8):
        levels = guess.usual_levels() * factor
        if not 2 * noise_floor(noise) < levels < 300:
            continue
        background.set_contrast(measured_contrast(sign, levels, max(ground, levels), noise))
        blobs = segmenter.find(frame, background, 0.3 * body.area_px)
        scores = likenesses(blobs, body, 1)
        chosen = np.argsort(-scores)[:fish]
        if scores[chosen].sum() > best[0]:
            peak = np.average(blobs["peak"][chosen], weights=scores[chosen])
            best = float(scores[chosen].sum()), background.contrast.scaled(peak)
        if best[0] >= SURE_SHARE * fish:
            break
    return best
