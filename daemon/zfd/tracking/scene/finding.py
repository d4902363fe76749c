"""Finding a frame's blobs: in a calm tank, past a hand or a shadow, and for a fish just lost."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.layouts.model import Overrides
from zfd.tracking import filters
from zfd.tracking.background import Background
from zfd.tracking.body import OUTLINE_SHARE, Body, Contrast
from zfd.tracking.calibration import Calibration
from zfd.tracking.calibration.resting import lift_blobs
from zfd.tracking.calibration.shapes import CLOSE_LIKENESS, FILL_WIDTHS, fish_shaped
from zfd.tracking.following.rating import likenesses
from zfd.tracking.scene.rebuilding import FILL_LENGTHS
from zfd.tracking.segmenter import MIN_AREA_PX, Segmenter

STREAK_SHARE = 0.11
"""A fish smeared over three lengths keeps about a quarter of its contrast at the very middle."""
MOST_UNCOVERED = 16
UNCOVER_LENGTHS = 2.5
SOLID_DEPTH = 0.55
"""Something wide that is deeper than this hides fish; something fainter is a shadow on them."""
COVERED_SHARE = 0.01
"""An arena is disturbed when something solid covers this share of it, and more than three fish."""
SCOUT_WIDTHS = 0.9
"""Open water is read in rows this many body widths apart."""
SMALLEST_SHARE = 0.08
"""Of a fish's area; a fish seen head-on is about a fifth."""


class View(NamedTuple):
    """A segmented frame. `previous` is None when the frame cannot be compared with the last.

    `disturbed` is None in a calm tank, and otherwise says which arenas hold something large.
    """

    frame: Grey
    previous: Grey | None
    background: Background
    blobs: Records
    disturbed: Array | None = None


class Finder:
    """Segments frames for fish of the size of `body`, which grows with them."""

    def __init__(
        self, calibration: Calibration, segmenter: Segmenter, overrides: Overrides
    ) -> None:
        self.body, self._most_fish = calibration.body, max(calibration.fish)
        self._segmenter, self._overrides = segmenter, overrides

    def max_area_px(self) -> float:
        """Return an area that all the fish of an arena together would not reach."""
        return 1.5 * (self._most_fish + 3) * self.body.area_px

    def find(
        self, frame: Grey, previous: Grey | None, background: Background, thorough: bool = True
    ) -> View:
        """Segment a frame. Unless `thorough`, open water is only scouted."""
        least_px = max(
            self._overrides.min_area_px or SMALLEST_SHARE * self.body.area_px, MIN_AREA_PX
        )
        stride = 1 if thorough else max(int(SCOUT_WIDTHS * self.body.width_px), 1)
        step = activity_step(background.contrast)
        blobs = self._segmenter.find(frame, background, least_px, previous, step, stride)
        return View(frame, previous, background, blobs)

    def found_too_much(self) -> bool:
        """Say whether the frame just segmented has a blob that is too large to be fish."""
        return self._segmenter.largest_px > self.max_area_px()

    def look_closer(self, view: View, lost: Records) -> View:
        """Segment again for tracks just `lost`, whose fish may be in the ground or a streak."""
        if view.disturbed is not None:
            return view
        frame, previous, background = view[:3]
        search = frame, background, self.body, self._segmenter.labels
        if sum(_uncover_fish(*search, track) for track in lost[:MOST_UNCOVERED]):
            return self.find(frame, previous, background)
        contrast = background.contrast
        if contrast.floor > 0.7 * contrast.share * contrast.usual_levels():
            return view
        faint = background.with_contrast(contrast._replace(share=STREAK_SHARE))
        blobs = self.find(frame, previous, faint).blobs
        if self.found_too_much():
            return self.find(frame, previous, background)
        return view._replace(blobs=blobs)

    def see_past_disturbance(
        self, frame: Grey, previous: Grey | None, ground: Array, contrast: Contrast
    ) -> View:
        """Segment against a background that, for one frame, takes in the shadows."""
        body, segmenter = self.body, self._segmenter
        wide = filters.without_thin_things(frame, contrast.sign, FILL_LENGTHS * body.length_px)
        shade = contrast.sign * (ground - wide)
        least = SOLID_DEPTH * np.maximum(contrast.levels(ground), contrast.usual_levels())
        solid = shade > least
        pale = contrast.sign * (frame[::4, ::4] - ground[::4, ::4]) > least[::4, ::4]
        pale = cv2.erode(pale.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        arenas = segmenter.labels[::4, ::4][solid[::4, ::4] | pale]
        covered_px = 16 * np.bincount(arenas[arenas >= 0], minlength=segmenter.arenas)
        disturbed = covered_px > np.maximum(3 * body.area_px, COVERED_SHARE * segmenter.areas_px)
        background = Background(np.where((shade > 0) & ~solid, wide, ground), contrast)
        blobs = self.find(frame, previous, background).blobs
        fishlike = (blobs["width_px"] < body.length_px / 2) | (blobs["area_px"] < 6 * body.area_px)
        return View(
            frame, previous, background, blobs[fishlike], disturbed if disturbed.any() else None
        )


def activity_step(contrast: Contrast) -> int:
    """Return the grey levels by which a pixel must change between frames to count as activity."""
    share = OUTLINE_SHARE if contrast.share else 0  # a search for streaks counts no differently
    return min(int(max(share * contrast.usual_levels(), 1.5 * contrast.floor)), 254)


def _uncover_fish(
    frame: Grey, background: Background, body: Body, labels: Array, track: Record
) -> bool:
    """Take a fish out of the ground near where a track has vanished; say whether there was one."""
    reach, x, y = int(UNCOVER_LENGTHS * body.length_px), int(track["x"]), int(track["y"])
    box = np.s_[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
    near, ground, contrast = frame[box].copy(), background.ground[box], background.contrast
    segmenter = Segmenter(np.where(labels[box] == track["arena"], 0, -1).astype(np.int16))
    cleared = filters.without_thin_things(near, contrast.sign, FILL_WIDTHS * body.width_px)
    blobs = segmenter.find(near, Background(cleared, contrast._replace(flicker=1.0)))
    peaks = blobs["peak_y"], blobs["peak_x"]
    buried = contrast.sign * (cleared[peaks] - ground[peaks]) > 0.4 * contrast.levels(
        cleared[peaks]
    )
    scores = likenesses(blobs, body, 1) * buried * fish_shaped(blobs, near.shape)
    if scores.max(initial=0) < CLOSE_LIKENESS:
        return False
    lift_blobs(ground, cleared / contrast.flicker, blobs[[scores.argmax()]], body, segmenter)
    background.set_contrast(contrast)
    return True
