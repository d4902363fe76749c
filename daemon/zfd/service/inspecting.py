"""What the tracker sees in one frame."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.core.rows import MISSING
from zfd.formats.drawing import draw_fish, draw_layout
from zfd.layouts.fitting import LayoutChoice
from zfd.service import wire
from zfd.service.feed import Feed
from zfd.service.preparing import Prepared, prepare
from zfd.tracking.tracker import Tracker

TRACKED, IGNORED = (115, 200, 0), (167, 60, 230)
"""Green and magenta, as blue, green, red."""


class Inspection(NamedTuple):
    """A frame with its foreground tinted, and how many blobs were and were not taken for fish."""

    picture: Array
    prepared: Prepared
    fish_seen: int
    ignored_blobs: int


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
    picture, ignored = _tint(tracker, tracker.scene.steady(pixels) if tracker.scene else pixels)
    draw_layout(picture, prepared.layout)
    seen = np.flatnonzero(rows["state"] != MISSING)
    for index in seen.tolist():
        row, length_px = rows[index], tracker.tracks["length_px"][index]
        place = np.array([(row["x_px"], row["y_px"])])
        draw_fish(picture, index + 1, str(index + 1), place, row["heading_deg"], length_px)
    return Inspection(picture, prepared, len(seen), ignored)


def _tint(tracker: Tracker, pixels: Grey) -> tuple[Array, int]:
    picture = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)
    if tracker.view is None:
        return picture, 0
    blobs = tracker.view.blobs
    owned = blobs["owners"] > 0
    for chosen, colour in ((owned, TRACKED), (~owned, IGNORED)):
        on = tracker.segmenter.draw(blobs[chosen]) > 0
        picture[on] = picture[on] // 2 + np.array(colour, np.uint8) // 2
    return picture, int((~owned).sum())
