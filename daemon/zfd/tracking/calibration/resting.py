"""Taking fish that have not moved, and so are part of the background, out of it."""

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.tracking.background import Background
from zfd.tracking.body import OUTLINE_SHARE, Body, Contrast
from zfd.tracking.calibration.shapes import CLOSE_LIKENESS, MIN_LIKENESS
from zfd.tracking.filters import widen
from zfd.tracking.following.rating import likenesses
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import (
    Look,
)

LACKING_SHARE = 0.35
"""A fish is looked for when it is missing from this share of the samples."""
LINGERING_SHARE = 0.4
MOST_TOGETHER = 5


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
    lift_blobs(ground, cleared, blobs[lifted], body, segmenter)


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
    lift_blobs(ground, clearest, departed[np.array(left, bool)], look.body, segmenter)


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
    lift_blobs(
        ground, cleared, specks[met > LINGERING_SHARE * len(sightings)], look.body, segmenter
    )


def lift_blobs(
    ground: Array, cleared: Array, blobs: Records, body: Body, segmenter: Segmenter
) -> None:
    """Give `ground` the `cleared` levels on and around some of the blobs just found."""
    if len(blobs):
        under = widen(segmenter.draw(blobs), body.width_px / 2) > 0
        ground[under] = cleared[under]
