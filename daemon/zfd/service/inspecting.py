"""What the tracker sees in one frame."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.core.rows import MISSING
from zfd.formats.drawing import draw_fish, draw_layout
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.model import Layout
from zfd.service.frames import wire
from zfd.service.frames.feed import Feed
from zfd.service.preparing import Prepared, first_shown, prepare
from zfd.tracking.tracker import Tracker

TRACKED, IGNORED = (115, 200, 0), (167, 60, 230)
"""Green and magenta, as blue, green, red."""


class Inspection(NamedTuple):
    """A frame with its foreground tinted, and how many blobs were and were not taken for fish."""

    picture: Array
    prepared: Prepared
    fish_seen: int
    ignored_blobs: int


class Detection(NamedTuple):
    """A frame, its blobs as a picture to lay over it, and where the fish are."""

    pixels: Grey
    foreground: Array
    ignored_blobs: int
    prepared: Prepared
    places_px: list[tuple[float, float]]


def inspect(feed: Feed, choice: LayoutChoice, frame: int) -> Inspection:
    """Track up to a frame, just as a recording would, and draw it."""
    prepared = prepare(choice, feed.survey().samples)
    tracker = Tracker(prepared.layout, prepared.calibration)
    feed.go(None)
    while True:
        head, pixels = feed.receive()
        if isinstance(head, wire.Ended):
            raise ZfdError(
                head.error or f"there is no frame {frame}: the last is {head.frames - 1}"
            )
        if isinstance(head, wire.Frame) and pixels is not None:
            rows = tracker.step(pixels, head.frame, head.time_s).tracks
            if head.frame >= frame:
                break
    picture = cv2.cvtColor(
        tracker.scene.steady(pixels) if tracker.scene else pixels, cv2.COLOR_GRAY2BGR
    )
    foreground, ignored = _foreground(tracker)
    on = foreground[..., 3] > 0
    picture[on] = picture[on] // 2 + foreground[on][:, :3] // 2
    draw_layout(picture, prepared.layout)
    seen = np.flatnonzero(rows["state"] != MISSING)
    for index in seen.tolist():
        row, length_px = rows[index], tracker.tracks["length_px"][index]
        place = np.array([(row["x_px"], row["y_px"])])
        draw_fish(picture, index + 1, str(index + 1), place, row["heading_deg"], length_px)
    return Inspection(picture, prepared, len(seen), ignored)


def detect_once(layout: Layout, samples: list[Grey]) -> Detection:
    """Calibrate from samples, and find the fish in the one that a user would draw on."""
    prepared, pixels = prepare(layout, samples), first_shown(samples)
    tracker = Tracker(prepared.layout, prepared.calibration)
    rows = tracker.step(pixels, 0, 0.0).tracks
    places = rows[rows["state"] != MISSING][["x_px", "y_px"]].tolist()
    return Detection(pixels, *_foreground(tracker), prepared, places)


def _foreground(tracker: Tracker) -> tuple[Array, int]:
    """Return a picture with alpha of the last frame's blobs, and how many of them no fish owns."""
    picture = np.zeros((*tracker.segmenter.labels.shape, 4), np.uint8)
    if tracker.view is None:
        return picture, 0
    blobs = tracker.view.blobs
    owned = blobs["owners"] > 0
    for chosen, colour in ((owned, TRACKED), (~owned, IGNORED)):
        picture[tracker.segmenter.draw(blobs[chosen]) > 0] = *colour, 255
    return picture, int((~owned).sum())
