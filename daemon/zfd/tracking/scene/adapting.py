"""Keeps the background true to the picture through changes of light, nudges and disturbances."""

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.model import Overrides
from zfd.tracking import filters
from zfd.tracking.background import Background, to_grey
from zfd.tracking.body import LIGHT, Body, Contrast, noise_floor
from zfd.tracking.calibration import Calibration
from zfd.tracking.pixels.nudges import Landmarks, undo_shift
from zfd.tracking.pixels.probes import DRIFT_SHARE, Probes, relight
from zfd.tracking.scene.finding import Finder, View, activity_step
from zfd.tracking.scene.rebuilding import rebuild_background
from zfd.tracking.segmenter import Segmenter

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


class Scene:
    """The empty tank as it is now. After a nudge, frames are moved back onto it by `shift`."""

    def __init__(
        self, calibration: Calibration, segmenter: Segmenter, overrides: Overrides
    ) -> None:
        self.finder = Finder(calibration, segmenter, overrides)
        self.mirrors = calibration.mirrors
        self.shift = 0, 0
        self.level = 0.0
        self.renewals = 0
        self.probes = Probes(segmenter.labels)
        self._segmenter, self._overrides = segmenter, overrides
        self._fish, water_px = sum(calibration.fish), segmenter.areas_px.sum()
        self._stray_share = STRAY_SHARE + 2 * self._fish * self.body.area_px / water_px
        self._previous: Grey | None = None
        self._former: Background | None = None  # of the other light, such as infrared at night
        self._still_s = self._retry_s = 0.0
        self._still_frames = 0
        self._tried_level = -1.0
        background = Background(calibration.ground, calibration.contrast)
        self._adopt(background, calibration.smoothing_px, calibration.noise)

    @property
    def body(self) -> Body:
        """The typical fish."""
        return self.finder.body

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

    def steady(self, raw: Grey) -> Grey:
        """Return a frame as it would be had nothing been nudged."""
        return raw if self.shift == (0, 0) else undo_shift(raw, self.shift, self.background.ground)

    def _adopt(self, background: Background, smoothing_px: int, noise: float) -> None:
        self.background, self._smoothing_px, self._noise = background, smoothing_px, noise
        self._landmarks = Landmarks(background.picture(), noise)
        self._gain = 1.0

    def _prepare(self, raw: Grey) -> Grey:
        return filters.smooth(self.steady(raw), self._smoothing_px)

    def _last_in_this_light(self, last_level: float) -> Grey | None:
        """Return the last frame, brightened or dimmed if flicker would pass for activity."""
        ratio = self.level / max(last_level, 1)
        room = activity_step(self.background.contrast) - self.background.contrast.floor
        if self._previous is None or abs(ratio - 1) * 255 < room:
            return self._previous
        return np.asarray(cv2.convertScaleAbs(self._previous, alpha=ratio))

    def _segment(self, raw: Grey, frame: Grey, previous: Grey | None, elapsed_s: float) -> View:
        view = self.finder.find(frame, previous, self.background, thorough=previous is None)
        if self.finder.found_too_much():
            return self._see_past_disturbance(
                raw, frame, elapsed_s, self.background.contrast.flicker, 0.0
            )
        return view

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
        return self.finder.find(self._prepare(raw), None, self.background)

    def _see_past_disturbance(
        self, raw: Grey, frame: Grey, elapsed_s: float, gain: float, changed: float
    ) -> View:
        """Take a change that has come to rest as the background, or else look past it."""
        places, step = self.probes.places, activity_step(self.background.contrast)
        values = frame.take(places)
        still = self._previous is not None and (
            (cv2.absdiff(values, self._previous.take(places)) > step).mean() < self._stray_share / 2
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
        return self.finder.see_past_disturbance(frame, self._previous, ground, contrast)

    def _dimmed(self, contrast: Contrast, gain: float) -> Contrast:
        room = max(255 - self.level, 1.0) if contrast.sign == LIGHT else 255.0
        return contrast._replace(least=min(contrast.least * gain, room), flicker=1.0)
