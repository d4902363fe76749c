"""Simulated photos of each fish alone."""

from pathlib import Path

import cv2
import numpy as np

from zfd.core.arrays import Array, Record
from zfd.sim.drawing import draw_fish
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank


def portrait(look: Record, rng: np.random.Generator) -> Array:
    """Return a grey photo of one fish from its side, facing either way, in uneven light."""
    size = np.array([1.8, 2.4]) * look["length_px"]
    lamp = rng.uniform(180, 210, (2, 2)).astype(np.float32)
    picture = cv2.resize(lamp, size[::-1].astype(int).tolist())
    y, x = size / 2 + rng.uniform(-0.2, 0.2, 2) * look["length_px"]
    heading = rng.normal(0, 0.25) + np.pi * rng.integers(2)
    draw_fish(picture, look, x, y, heading, rng.uniform(0, 7), 0.0, 1.0)
    return (picture + rng.normal(0, 3, picture.shape)).clip(0, 255).astype(np.uint8)


def write_photos(spec: TankSpec, folder: Path, count: int) -> None:
    """Write photos of each fish as <fish>/<number>.png."""
    rng = np.random.default_rng((spec.seed, spec.take, spec.day))
    for index, look in enumerate(SimTank(spec).looks):
        (own := folder / f"fish-{index + 1}").mkdir(parents=True)
        for number in range(count):
            cv2.imencode(".png", portrait(look, rng))[1].tofile(own / f"{number}.png")
