"""Working out the empty tank, the noise, and the fish's contrast, size and number from samples."""

from dataclasses import dataclass

import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.model import Overrides
from zfd.tracking import filters
from zfd.tracking.background import to_grey
from zfd.tracking.body import (
    DARK,
    LIGHT,
    NOISE_SIGMAS,
    OUTLINE_SHARE,
    Body,
    Contrast,
)
from zfd.tracking.calibration.footage import FEW_PLACES, Footage, best_look
from zfd.tracking.pixels.nudges import Landmarks, undo_shift
from zfd.tracking.pixels.probes import Probes, relight
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import (
    Look,
)

SEARCH_NOISE = 3.0
"""Grey levels to which grain is smoothed before anything is known of the fish."""


@dataclass(frozen=True)
class Calibration:
    """All that the tracker must know before a frame. `ground` is smoothed by `smoothing_px`."""

    ground: Array
    smoothing_px: int
    noise: float
    contrast: Contrast
    body: Body
    fish: tuple[int, ...]
    mirrors: bool
    """Whether there are often more fish to be seen than there are fish."""
    proven: bool
    """Whether fish-shaped things were seen to swim, and not merely to lie there."""


def calibrate(
    samples: list[Grey], labels: Array, fish: list[int | None], overrides: Overrides
) -> Calibration | None:
    """Calibrate from frames spread over time; return None if nothing in them looks like a fish.

    `labels` gives each pixel's arena, and `fish` each arena's number of fish, if it is known.
    """
    segmenter = Segmenter(labels)
    frames = _in_one_light(samples, Probes(labels))
    ordered = filters.sort_pixels(frames)
    median = ordered[len(ordered) // 2]
    total = None if None in fish else sum(count or 0 for count in fish)
    signs = {"dark": [DARK], "light": [LIGHT], None: [DARK, LIGHT]}[overrides.polarity]
    smoothing_px = filters.choose_smoothing(frames[0], median, SEARCH_NOISE, 8)
    footage = Footage(frames, median, smoothing_px, segmenter, overrides, total)
    look = best_look([footage.movers(sign) for sign in signs])
    if look is None or _is_doubtful(look):
        look = footage.weigh_still_things(look, signs)
    if look is None:
        return None
    quiet = OUTLINE_SHARE * look.contrast.usual_levels() / NOISE_SIGMAS
    needed_px = filters.choose_smoothing(frames[0], median, quiet, look.body.width_px)
    if needed_px != smoothing_px and not _is_doubtful(look):
        finer = Footage(frames, median, needed_px, segmenter, overrides, total)
        if finer_look := finer.movers(look.contrast.sign):
            footage, look = finer, finer_look
    look = footage.complete(look)
    outlier = min(1, len(ordered) // 8)
    clearest = ordered[-1 - outlier] if look.contrast.sign == DARK else ordered[outlier]
    ground = footage.empty_tank(look, filters.smooth(clearest, footage.smoothing_px), fish)
    seen = np.median(footage.count_fish(look, ground), axis=0).round().astype(int).tolist()
    counts = tuple(found if n is None else n for n, found in zip(fish, seen, strict=True))
    mirrors = footage.shows_mirrors(look, ground, counts)
    picture = ground, footage.smoothing_px, footage.noise
    return Calibration(*picture, look.contrast, look.body, counts, mirrors, not _is_doubtful(look))


def _is_doubtful(look: Look) -> bool:
    """Say whether what moved may be bubbles, or the twitch of a fish that stays in one place."""
    return look.places < FEW_PLACES or look.body.length_px < 2 * look.body.width_px


def _in_one_light(samples: list[Grey], probes: Probes) -> list[Grey]:
    """Keep the samples that show the usual scene, each in its light and the first one's place."""
    values = np.array([sample.take(probes.places) for sample in samples], np.float32)
    spread = np.array([np.ptp(sample[::4, ::4]) for sample in samples])
    lit = np.flatnonzero(spread >= 0.25 * np.quantile(spread, 0.9))
    apart = np.abs(values[lit, None] - values[lit]).mean(axis=2)
    usual = samples[lit[np.median(apart, axis=1).argmin()]].astype(np.float32)
    landmarks = Landmarks(to_grey(usual), 0)
    frames: list[Grey] = []
    misfits, origin = [], None
    for index in lit:
        frame, shift = samples[index], (0, 0)
        gains = probes.gains(frame, usual)
        if np.abs(gains - 1).max() > 0.02:
            frame = to_grey(relight(frame, 1 / gains))
        if landmarks.have_moved(frame, usual):
            shift = landmarks.find_shift(frame, usual) or shift
        origin = origin or shift
        misfits.append(np.abs(frame.take(probes.places) - usual.take(probes.places)).mean())
        if shift != origin:
            frame = undo_shift(frame, (shift[0] - origin[0], shift[1] - origin[1]), frames[0])
        frames.append(frame)
    most = 2 * np.median(misfits) + 4
    return [frame for frame, misfit in zip(frames, misfits, strict=True) if misfit <= most]
