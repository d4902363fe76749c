"""Working out the empty tank, the noise, and the fish's contrast, size and number from samples."""

from dataclasses import dataclass

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.layouts.model import Overrides
from zfd.tracking import filters, resting
from zfd.tracking.background import Background, to_grey
from zfd.tracking.body import (
    CORE_SHARE,
    DARK,
    LIGHT,
    NOISE_SIGMAS,
    OUTLINE_SHARE,
    Body,
    Contrast,
    typical_body,
)
from zfd.tracking.nudges import Landmarks, undo_shift
from zfd.tracking.probes import Probes, relight
from zfd.tracking.segmenter import MIN_AREA_PX, Segmenter
from zfd.tracking.sightings import Look, commonest_kind, gather_blobs, look_at_movers, real_blobs

SEARCH_NOISE = 3.0
"""Grey levels to which grain is smoothed before anything is known of the fish."""
DARK_ODDS = 1.5
"""Most rigs show dark fish, so light things must stand out this much more to be the fish."""
MIRRORED_SHARE = 0.2
"""A tank has mirrors when this share of the samples holds more fish-like blobs than fish."""
FEW_PLACES = 6
EMPTY_SHARE = 0.25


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
    footage = _Footage(frames, median, smoothing_px, segmenter, overrides, total)
    look = _best([footage.movers(sign) for sign in signs])
    if look is None or _is_doubtful(look):
        look = footage.weigh_still_things(look, signs)
    if look is None:
        return None
    quiet = OUTLINE_SHARE * look.contrast.usual_levels() / NOISE_SIGMAS
    needed_px = filters.choose_smoothing(frames[0], median, quiet, look.body.width_px)
    if needed_px != smoothing_px and not _is_doubtful(look):
        finer = _Footage(frames, median, needed_px, segmenter, overrides, total)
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


def _best(looks: list[Look | None]) -> Look | None:
    def odds(look: Look) -> float:
        return look.salience * (DARK_ODDS if look.contrast.sign == DARK else 1)

    return max(filter(None, looks), key=odds, default=None)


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


class _Footage:
    """The samples at one smoothing, and the questions asked of them."""

    def __init__(
        self,
        frames: list[Grey],
        median: Grey,
        smoothing_px: int,
        segmenter: Segmenter,
        overrides: Overrides,
        fish: int | None,
    ) -> None:
        self.smoothing_px = smoothing_px
        some = frames[:: len(frames) // 3 + 1]
        self.noise = max(filters.measure_noise(frame, median, smoothing_px) for frame in some)
        self._frames = [filters.smooth(frame, smoothing_px) for frame in frames]
        self._median = filters.smooth(median, smoothing_px)
        self._segmenter, self._overrides, self._fish = segmenter, overrides, fish

    def movers(self, sign: float) -> Look | None:
        return look_at_movers(
            self._frames, self._median, sign, self.noise, self._segmenter, self._overrides,
            self._fish,
        )  # fmt: skip

    def complete(self, look: Look) -> Look:
        some = [self._frames[0], self._frames[len(self._frames) // 2], self._frames[-1]]
        return resting.complete_look(look, some, self._median, self._segmenter)

    def weigh_still_things(self, moving: Look | None, signs: list[float]) -> Look | None:
        """Choose between what moved and the most fish-like thing that did not."""
        still = _best(
            [
                resting.look_at_still_things(
                    self._median, sign, self.noise, self._segmenter, self._overrides
                )
                for sign in signs
            ]
        )
        still = still and resting.widen_look(still, self._median, self._segmenter, self._fish)
        if still is None or moving is None:
            return still or moving
        levels, moving_levels = still.contrast.usual_levels(), moving.contrast.usual_levels()
        heavier = still.body.mass * levels > 1.8 * moving.body.mass * moving_levels
        return still if heavier and levels > 0.7 * moving_levels else moving

    def _sight(self, look: Look, ground: Array, least_share: float) -> list[Records]:
        background = Background(ground, look.contrast)
        least_px = max(least_share * look.body.area_px, MIN_AREA_PX)
        found = (self._segmenter.find(frame, background, least_px) for frame in self._frames)
        return [real_blobs(blobs, Overrides()) for blobs in found]

    def count_fish(self, look: Look, ground: Array) -> Array:
        """Return how many fish the samples show in each arena, shaped (samples, arenas)."""
        counts = []
        for blobs in self._sight(look, ground, 0.2):
            masses = blobs["mass"] / look.body.mass
            fish = np.maximum(np.round(masses - 0.1), masses > 0.45) * (blobs["peak"] > 0.55)
            counts.append(np.bincount(blobs["arena"], fish, self._segmenter.arenas))
        # A tank that awaits its fish, or has been emptied, says nothing of their number.
        totals = np.sum(counts, axis=1)
        most = np.sort(totals)[-min(3, len(totals))]
        return np.array(counts)[totals >= (EMPTY_SHARE * most if most >= 2 else 0)]

    def shows_mirrors(self, look: Look, ground: Array, fish: tuple[int, ...]) -> bool:
        too_many = 0
        for blobs in self._sight(look, ground, 0):
            arenas = blobs["arena"][blobs["mass"] > 0.25 * look.body.mass]
            too_many += bool((np.bincount(arenas, minlength=len(fish)) > fish).any())
        return too_many > MIRRORED_SHARE * len(self._frames)

    def empty_tank(self, look: Look, clearest: Grey, fish: list[int | None]) -> Array:
        """Return the median picture less the fish that rest in it."""
        contrast, body = look.contrast, look.body
        ground = self._median.astype(np.float32)
        size_px = resting.FILL_WIDTHS * body.width_px
        cleared = filters.without_thin_things(self._median, contrast.sign, size_px)
        sightings = self._sight(look, ground, 0.2)
        resting.lift_remnants(ground, self._median, cleared, look, self._segmenter, sightings)
        resting.lift_departed_fish(
            ground, self._median, clearest, self._frames, look, self._segmenter
        )
        # With no count to go by, a fish that never moved is believed only if none did.
        unknown = 0 if look.places >= FEW_PLACES else np.inf
        wanted = np.array([unknown if count is None else count for count in fish])
        wanted = wanted - self.count_fish(look, ground)

        def lacking() -> bool:
            return bool(((wanted > 0).mean(axis=0) > resting.LACKING_SHARE).any())

        if not lacking():
            return ground
        search = self._segmenter, wanted, fish
        resting.lift_resting_fish(ground, self._median, cleared, contrast, body, *search)
        core = contrast._replace(share=CORE_SHARE)
        background = Background(ground, core)
        cores = gather_blobs(self._frames, background, self._segmenter, Overrides(), self._fish)
        if len(cores) and lacking():
            core_body = typical_body(commonest_kind(cores, ground.shape)[0])
            resting.lift_resting_fish(ground, self._median, cleared, core, core_body, *search)
        return ground
