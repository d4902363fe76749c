"""The simulated tank: frames, and the truth that they were drawn from."""

from collections.abc import Iterator

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.sim import troubles
from zfd.sim.drawing import draw_fish, grown, make_looks
from zfd.sim.scenery import plate_scenery, tank_scenery, unevenly_lit, water_rect
from zfd.sim.spec import TankSpec
from zfd.sim.swimming import Shoal

NUDGE_PX = 4, -3
DART_EVERY_S = 2.0
DART_LENGTHS = 3.0
SHUTTER_SHARE = 0.5
BLUR_STEPS = 12


class SimTank:
    """One seeded scene; each call of `frames` plays it again from the start."""

    def __init__(self, spec: TankSpec) -> None:
        self.spec = spec
        rng = np.random.default_rng(spec.seed)
        self.scenery = (plate_scenery if spec.plate else tank_scenery)(spec, rng)
        self.looks = make_looks(len(self.scenery.homes), self.scenery.length_px, rng)
        self.looks = grown(self.looks, spec.day, np.random.default_rng((spec.seed, 0, 1)))
        light = self.scenery.light
        if spec.day:
            lamp = np.random.default_rng((spec.seed, spec.day, 2))
            light = unevenly_lit(light, lamp) * np.float32(lamp.uniform(0.8, 1.2))
        self._day = 255 - 215 * light if spec.light_fish else 215 * light
        patches = rng.uniform(25, 70, (9, 12)).astype(np.float32)
        self._night = cv2.resize(patches, light.shape[::-1]) + 40 * (1 - light)
        self._grain = rng.standard_normal(2 * light.size, np.float32)

    def frames(self) -> Iterator[tuple[Grey, Array]]:
        """Yield each frame and its fish's (x, y), NaN when hidden, before any nudge."""
        spec, scenery = self.spec, self.scenery
        rng = np.random.default_rng((spec.seed, spec.take + 1000 * spec.day))
        shoal = Shoal(scenery.homes, scenery.reach, scenery.is_round, scenery.length_px, rng)
        first = np.arange(len(self.looks)) == 0
        for frame in range(spec.frames()):
            progress = frame / spec.frames()
            rests = "frozen" in spec.troubles or (
                "rest" in spec.troubles and 0.25 < progress < 0.75
            )
            shoal.swim(1 / spec.fps, first & rests)
            smear = np.zeros(2)
            if "darts" in spec.troubles and (frame + 1) % round(DART_EVERY_S * spec.fps) == 0:
                start = shoal.position[0]
                shoal.face_home(0)
                shoal.advance(first * DART_LENGTHS)
                smear = (shoal.position[0] - start) * SHUTTER_SHARE
            yield self._film(shoal, smear, frame / spec.fps, progress, rng)

    def _film(
        self, shoal: Shoal, smear: Array, time_s: float, progress: float, rng: np.random.Generator
    ) -> tuple[Grey, Array]:
        spec, asked, length_px = self.spec, self.spec.troubles, self.scenery.length_px
        now = asked if 1 / 3 <= progress < 2 / 3 else ()
        infrared = "infrared" in now
        picture = (self._night if infrared else self._day).copy()
        truth = shoal.position.copy()
        if "shelter" in now:
            truth[0] = np.nan
        self._draw(picture, shoal, truth, smear, 255.0 if infrared or spec.light_fish else 0.0)
        if "bubbles" in asked:
            troubles.add_bubbles(picture, time_s, length_px)
        if "food" in asked and progress > 1 / 3:
            troubles.add_food(picture, time_s - spec.duration_s / 3, length_px)
        if "ripples" in asked:
            troubles.add_ripples(picture, time_s, length_px)
        if "shadow" in asked:
            troubles.add_shadow(picture, progress)
        if "hand" in now:
            hand = troubles.add_hand(picture, 3 * progress - 1)
            columns, rows = shoal.position.round().astype(int).T
            truth[hand[rows, columns] > 0] = np.nan
        gain = 1 - 0.5 * progress * ("drift" in asked)
        gain *= 1 + 0.1 * np.sin(2 * np.pi * 7.3 * time_s) * ("flicker" in asked)
        gain *= 1 / 3 if "switch" in now else 1
        if "blackout" in now:
            gain, truth[:] = 0, np.nan
        if "nudge" in asked and progress >= 0.5:
            picture = np.roll(picture, NUDGE_PX[::-1], (0, 1))
        start = rng.integers(picture.size)
        grain = self._grain[start : start + picture.size].reshape(picture.shape)
        noise = spec.noise * (2.5 if infrared else 1)
        return np.asarray(cv2.addWeighted(picture, gain, grain, noise, 0, dtype=cv2.CV_8U)), truth

    def _draw(self, picture: Array, shoal: Shoal, places: Array, smear: Array, ink: float) -> None:
        wall_x = water_rect(self.spec)[2]
        for fish, (x, y) in enumerate(places.tolist()):
            if np.isnan(x):
                continue
            look, heading, beat = self.looks[fish], shoal.heading[fish], shoal.tail_phase[fish]
            if fish == 0 and smear.any():
                for dx, dy in np.linspace(-0.5, 0.5, BLUR_STEPS)[:, None] * smear:
                    draw_fish(picture, look, x + dx, y + dy, heading, beat, ink, 1 / BLUR_STEPS)
            else:
                draw_fish(picture, look, x, y, heading, beat, ink, 1.0)
            if "reflection" in self.spec.troubles:
                draw_fish(picture, look, 2 * wall_x - x, y, np.pi - heading, -beat, ink, 0.6)
