"""Keeps the background true to the picture through changes of light, nudges and disturbances."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.layouts.model import Overrides
from zfd.tracking import filters
from zfd.tracking.background import Background, to_grey
from zfd.tracking.body import LIGHT, Contrast, noise_floor
from zfd.tracking.calibration import Calibration
from zfd.tracking.nudges import Landmarks, undo_shift
from zfd.tracking.probes import DRIFT_SHARE, Probes, relight
from zfd.tracking.rebuilding import FILL_LENGTHS, rebuild_background
from zfd.tracking.resting import uncover_fish
from zfd.tracking.segmenter import MIN_AREA_PX, Segmenter

STRAY_SHARE = 0.02
"""Beyond the fish themselves, this share of the probes may be wrong in a calm tank."""
MAX_DRIFTED_TILES = 4
SOLID_THRESHOLDS = 2.0
"""A probe this many thresholds off shows a thing, where a lesser error may be uneven light."""
WHOLE_SHARE = 0.7
"""When this share of the probes changes, it is the light and not something in the water."""
LAMP_SHARE = 0.4
LAMP_FRAMES = 3
"""A change to this share of the picture that then holds for this many frames is a lamp."""
SETTLE_S = 5.0
"""Anything else becomes background after lying still for this long."""
RETRY_S = 0.5
REBUILD_RATIO = 1.5
"""Beyond this change of light, a camera's curve and clipping spoil a plain multiplication."""
NOISE_S = 2.0
STREAK_SHARE = 0.11
"""A fish smeared over three lengths keeps about a quarter of its contrast at the very middle."""
MOST_UNCOVERED = 16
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


class Scene:
    """The empty tank as it is now. After a nudge, frames are moved back onto it by `shift`."""

    def __init__(
        self, calibration: Calibration, segmenter: Segmenter, overrides: Overrides
    ) -> None:
        self.body = calibration.body
        self.mirrors = calibration.mirrors
        self.shift = 0, 0
        self.level = 0.0
        self.renewals = 0
        self.probes = Probes(segmenter.labels)
        self._segmenter, self._overrides = segmenter, overrides
        self._fish, self._most_fish = sum(calibration.fish), max(calibration.fish)
        self._areas_px = segmenter.areas_px
        self._stray_share = STRAY_SHARE + 2 * self._fish * self.body.area_px / self._areas_px.sum()
        self._previous: Grey | None = None
        self._former: Background | None = None  # of the other light, such as infrared at night
        self._still_s = self._retry_s = 0.0
        self._still_frames = 0
        self._tried_level = -1.0
        background = Background(calibration.ground, calibration.contrast)
        self._adopt(background, calibration.smoothing_px, calibration.noise)

    def view(self, raw: Grey, elapsed_s: float) -> View | None:
        """Segment a frame, or return None when no fish could be seen in it."""
        self._retry_s -= elapsed_s
        frame, background = self._prepare(raw), self.background
        last_level = self.level
        self.level, flicker, noise, drifted, wrong = self.probes.read(
            frame, background.ground, background.contrast
        )
        view: View | None
        if (
            drifted > MAX_DRIFTED_TILES
            or wrong > self._stray_share
            or self._landmarks.have_moved(frame, background.ground, flicker)
        ):
            background.set_flicker(1.0)
            view = self._adapt(raw, frame, elapsed_s, wrong)
        else:
            self._follow_noise(noise, elapsed_s)
            background.set_flicker(flicker)
            view = self._segment(raw, frame, self._last_in_this_light(last_level), elapsed_s)
        if view and view.disturbed is None:
            self._still_s = self._still_frames = 0
        self._previous = view.frame if view else None
        return view

    def look_closer(self, view: View, lost: Records) -> View:
        """Segment again for tracks just `lost`, whose fish may be in the ground or a faint
        streak."""
        if view.disturbed is not None:
            return view
        search = view.frame, view.background, self.body, self._segmenter.labels
        if sum(uncover_fish(*search, track) for track in lost[:MOST_UNCOVERED]):
            return view._replace(blobs=self._find(view.frame, view.background, view.previous))
        contrast = view.background.contrast
        if contrast.floor > 0.7 * contrast.share * contrast.usual_levels():
            return view
        faint = view.background.with_contrast(contrast._replace(share=STREAK_SHARE))
        blobs = self._find(view.frame, faint, view.previous)
        if self._segmenter.largest_px > self.max_area_px():
            return view._replace(blobs=self._find(view.frame, view.background, view.previous))
        return view._replace(blobs=blobs)

    def steady(self, raw: Grey) -> Grey:
        """Return a frame as it would be had nothing been nudged."""
        return raw if self.shift == (0, 0) else undo_shift(raw, self.shift, self.background.ground)

    def max_area_px(self) -> float:
        """Return an area that all the fish of an arena together would not reach."""
        return 1.5 * (self._most_fish + 3) * self.body.area_px

    def _adopt(self, background: Background, smoothing_px: int, noise: float) -> None:
        self.background, self._smoothing_px, self._noise = background, smoothing_px, noise
        self._landmarks = Landmarks(background.picture(), noise)
        self._gain = 1.0

    def _prepare(self, raw: Grey) -> Grey:
        return filters.smooth(self.steady(raw), self._smoothing_px)

    def _activity_step(self) -> int:
        contrast = self.background.contrast
        return min(int(max(contrast.share * contrast.usual_levels(), 1.5 * contrast.floor)), 254)

    def _last_in_this_light(self, last_level: float) -> Grey | None:
        """Return the last frame, brightened or dimmed if flicker would pass for activity."""
        ratio = self.level / max(last_level, 1)
        room = self._activity_step() - self.background.contrast.floor
        if self._previous is None or abs(ratio - 1) * 255 < room:
            return self._previous
        return np.asarray(cv2.convertScaleAbs(self._previous, alpha=ratio))

    def _find(
        self,
        frame: Grey,
        background: Background,
        previous: Grey | None = None,
        thorough: bool = True,
    ) -> Records:
        least_px = self._overrides.min_area_px or SMALLEST_SHARE * self.body.area_px
        stride = 1 if thorough else max(int(SCOUT_WIDTHS * self.body.width_px), 1)
        return self._segmenter.find(
            frame, background, max(least_px, MIN_AREA_PX), previous, self._activity_step(), stride
        )

    def _segment(self, raw: Grey, frame: Grey, previous: Grey | None, elapsed_s: float) -> View:
        blobs = self._find(frame, self.background, previous, previous is None)
        if self._segmenter.largest_px > self.max_area_px():
            return self._see_past_disturbance(
                raw, frame, elapsed_s, self.background.contrast.flicker, 0.0
            )
        return View(frame, previous, self.background, blobs)

    def _follow_noise(self, noise: float, elapsed_s: float) -> None:
        self._noise += min(elapsed_s / NOISE_S, 1.0) * (noise - self._noise)
        contrast, floor = self.background.contrast, noise_floor(self._noise)
        if abs(floor - contrast.floor) > 0.15 * floor and not self._overrides.threshold:
            self.background.set_contrast(contrast._replace(floor=floor))

    def _adapt(self, raw: Grey, frame: Grey, elapsed_s: float, changed: float) -> View | None:
        """Explain a frame of which the share `changed` does not fit the background."""
        background, probes = self.background, self.probes
        gains, errors = self._misfit(frame, background)
        nudged = self._find_nudge(frame, float(np.median(gains)))
        if nudged:
            frame, self._previous, self._retry_s = self._prepare(raw), None, 0.0
            gains, errors = self._misfit(frame, background)
        gain = float(np.median(gains))
        contrast = self._dimmed(background.contrast, gain)
        fits = (errors > 1).mean() <= self._stray_share
        intruded = (errors > SOLID_THRESHOLDS).mean() > self._stray_share
        visible = contrast.usual_levels() > 2 * contrast.floor
        far = not 1 / REBUILD_RATIO < self._gain * gain < REBUILD_RATIO
        noisier = (errors > 1).mean() > 0.1 and self._is_noisier(frame)
        renewed = not fits and (changed > WHOLE_SHARE or noisier)
        if nudged or far or renewed:
            if view := self._rebuild(raw, gains, bool(fits and visible), renewed):
                return view
            if not visible or (intruded and renewed):
                return None
        if intruded:
            return self._see_past_disturbance(raw, frame, elapsed_s, gain, changed)
        previous = self._previous
        slightest = DRIFT_SHARE * contrast.threshold(self.level) / max(self.level, 1)
        if np.abs(gains - 1).max() > slightest:
            background.ground = relight(background.ground, gains)
            background.set_contrast(contrast)
            self._gain = 1.0 if far else self._gain * gain
        if previous is not None:
            previous = to_grey(relight(previous, probes.gains(frame, previous)))
        return self._segment(raw, frame, previous, elapsed_s)

    def _misfit(self, frame: Grey, background: Background) -> tuple[Array, Array]:
        """Return the light's gains, and each probe's error in that light, in thresholds."""
        gains = self.probes.gains(frame, background.ground)
        expected = self.probes.expected(background.ground, gains)
        thresholds = self._dimmed(background.contrast, float(np.median(gains))).threshold(expected)
        return gains, np.abs(frame.take(self.probes.places) - expected) / thresholds

    def _is_noisier(self, frame: Grey) -> bool:
        contrast = self.background.contrast
        noise = filters.measure_noise(frame, self.background.ground, 1)
        return bool(noise_floor(noise) > 1.5 * contrast.threshold(self.level))

    def _find_nudge(self, frame: Grey, gain: float) -> bool:
        ground = self.background.ground
        if not self._landmarks.have_moved(frame, ground, gain):
            return False
        shift = self._landmarks.find_shift(frame, ground, gain)
        if shift:
            self.shift = self.shift[0] + shift[0], self.shift[1] + shift[1]
        return shift is not None

    def _rebuild(self, raw: Grey, gains: Array, fits: bool, renewed: bool) -> View | None:
        """Take this frame as the background, if the fish can be found in it and left out."""
        if self._retry_s > 0 and abs(self.level - self._tried_level) < 0.1 * self.level + 2:
            return None
        self._retry_s, self._tried_level = RETRY_S, self.level
        known, frame = self.background, self._prepare(raw)
        if self._former:
            former_gains, errors = self._misfit(frame, self._former)
            nearer = np.ptp(np.log(former_gains)) < np.ptp(np.log(gains)) / 2
            if (nearer or not fits) and (errors > 1).mean() <= self._stray_share:
                known, gains, fits, renewed = self._former, former_gains, True, True
        contrast = self._dimmed(known.contrast, float(np.median(gains)))
        rebuilt = rebuild_background(
            self.steady(raw), relight(known.ground, gains), fits, contrast, self.body, self._fish,
            self._segmenter, self._overrides,
        )  # fmt: skip
        if rebuilt is None:
            return None
        self._former = self.background if renewed else self._former
        self._adopt(*rebuilt)
        self.renewals += renewed
        frame = self._prepare(raw)
        return View(frame, None, self.background, self._find(frame, self.background))

    def _see_past_disturbance(
        self, raw: Grey, frame: Grey, elapsed_s: float, gain: float, changed: float
    ) -> View:
        """Segment against a background that, for one frame, takes in the shadows."""
        places, segmenter = self.probes.places, self._segmenter
        values = frame.take(places)
        still = self._previous is not None and (
            (cv2.absdiff(values, self._previous.take(places)) > self._activity_step()).mean()
            < self._stray_share / 2
        )
        self._still_s = self._still_s + elapsed_s if still else 0.0
        self._still_frames = self._still_frames + 1 if still else 0
        lamp = changed > LAMP_SHARE and self._still_frames >= LAMP_FRAMES
        if lamp or self._still_s > SETTLE_S:
            gains = self.probes.gains(frame, self.background.ground)
            if view := self._rebuild(raw, gains, False, lamp):
                return view
        contrast = self._dimmed(self.background.contrast, gain)
        ground = self.background.ground * np.float32(gain)
        wide = filters.without_thin_things(frame, contrast.sign, FILL_LENGTHS * self.body.length_px)
        shade = contrast.sign * (ground - wide)
        least = SOLID_DEPTH * np.maximum(contrast.levels(ground), contrast.usual_levels())
        solid = shade > least
        pale = contrast.sign * (frame[::4, ::4] - ground[::4, ::4]) > least[::4, ::4]
        pale = cv2.erode(pale.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
        arenas = segmenter.labels[::4, ::4][solid[::4, ::4] | pale]
        covered_px = 16 * np.bincount(arenas[arenas >= 0], minlength=segmenter.arenas)
        disturbed = covered_px > np.maximum(3 * self.body.area_px, COVERED_SHARE * self._areas_px)
        background = Background(np.where((shade > 0) & ~solid, wide, ground), contrast)
        blobs = self._find(frame, background, self._previous)
        wide_px, large_px = self.body.length_px / 2, 6 * self.body.area_px
        blobs = blobs[(blobs["width_px"] < wide_px) | (blobs["area_px"] < large_px)]
        return View(
            frame,
            self._previous,
            background,
            blobs,
            disturbed if disturbed.any() else None,
        )

    def _dimmed(self, contrast: Contrast, gain: float) -> Contrast:
        room = max(255 - self.level, 1.0) if contrast.sign == LIGHT else 255.0
        return contrast._replace(least=min(contrast.least * gain, room), flicker=1.0)
