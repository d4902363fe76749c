"""The samples at one smoothing, and the questions asked of them."""

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.layouts.model import Overrides
from zfd.tracking import filters
from zfd.tracking.background import Background
from zfd.tracking.body import (
    CORE_SHARE,
    DARK,
    typical_body,
)
from zfd.tracking.calibration import resting, shapes
from zfd.tracking.segmenter import Segmenter
from zfd.tracking.sightings import (
    Look,
    commonest_kind,
    gather_blobs,
    look_at_movers,
    real_blobs,
)

DARK_ODDS = 1.5
"""Most rigs show dark fish, so light things must stand out this much more to be the fish."""
MIRRORED_SHARE = 0.2
"""A tank has mirrors when this share of the samples holds more fish-like blobs than fish."""
FEW_PLACES = 6
EMPTY_SHARE = 0.25


def best_look(looks: list[Look | None]) -> Look | None:
    """Return the look that stands out most."""

    def odds(look: Look) -> float:
        return look.salience * (DARK_ODDS if look.contrast.sign == DARK else 1)

    return max(filter(None, looks), key=odds, default=None)


class Footage:
    """`fish` is their number in all the arenas, if that is known."""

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
        self._sighted: tuple[Background, list[Records]] | None = None

    def movers(self, sign: float) -> Look | None:
        """Measure what differs from the median picture in one direction."""
        return look_at_movers(
            self._frames, self._median, sign, self.noise, self._segmenter, self._overrides,
            self._fish,
        )  # fmt: skip

    def complete(self, look: Look) -> Look:
        """Measure whole fish, if only parts of them have moved."""
        some = [self._frames[0], self._frames[len(self._frames) // 2], self._frames[-1]]
        return shapes.complete_look(look, some, self._median, self._segmenter)

    def weigh_still_things(self, moving: Look | None, signs: list[float]) -> Look | None:
        """Choose between what moved and the most fish-like thing that did not."""
        still = best_look(
            [
                shapes.look_at_still_things(
                    self._median, sign, self.noise, self._segmenter, self._overrides
                )
                for sign in signs
            ]
        )
        still = still and shapes.widen_look(still, self._median, self._segmenter, self._fish)
        if still is None or moving is None:
            return still or moving
        levels, moving_levels = still.contrast.usual_levels(), moving.contrast.usual_levels()
        heavier = still.body.mass * levels > 1.8 * moving.body.mass * moving_levels
        return still if heavier and levels > 0.7 * moving_levels else moving

    def _sight(self, look: Look, ground: Array, least_share: float) -> list[Records]:
        """Return each sample's blobs. They are found again only on another ground or contrast."""
        if not (
            self._sighted
            and self._sighted[0].contrast == look.contrast
            and np.array_equal(self._sighted[0].ground, ground)
        ):
            background = Background(ground, look.contrast)
            found = (self._segmenter.find(frame, background) for frame in self._frames)
            self._sighted = background, [real_blobs(blobs, Overrides()) for blobs in found]
        least_px = least_share * look.body.area_px
        return [blobs[blobs["area_px"] >= least_px] for blobs in self._sighted[1]]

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
        """Say whether there are often more fish to be seen than there are fish."""
        too_many = 0
        for blobs in self._sight(look, ground, 0):
            arenas = blobs["arena"][blobs["mass"] > 0.25 * look.body.mass]
            too_many += bool((np.bincount(arenas, minlength=len(fish)) > fish).any())
        return too_many > MIRRORED_SHARE * len(self._frames)

    def empty_tank(self, look: Look, clearest: Grey, fish: list[int | None]) -> Array:
        """Return the median picture less the fish that rest in it."""
        contrast, body = look.contrast, look.body
        ground = self._median.astype(np.float32)
        size_px = shapes.FILL_WIDTHS * body.width_px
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
