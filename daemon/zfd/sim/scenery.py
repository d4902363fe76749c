"""The empty tank or plate, and where in it the fish may be."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.layouts.model import Arena, Layout, Sensor, Zone
from zfd.layouts.plates import plate_preset
from zfd.sim.spec import TankSpec

WALL_SHARE = 0.05
PLATE_TURN_DEG = 2.5
WELL_RADIUS = 0.41
"""In well pitches."""


class Scenery(NamedTuple):
    """`light` is the ground from 0 to 1. `homes` has each fish's arena centre, within `reach`."""

    light: Array
    homes: Array
    reach: Array
    is_round: bool
    length_px: float


def tank_scenery(spec: TankSpec, rng: np.random.Generator) -> Scenery:
    """Return an open tank with dark walls and a few specks."""
    length_px = spec.length_px or min(spec.width, spec.height) / 12
    left, top, right, bottom = water_rect(spec)
    light = np.full((spec.height, spec.width), 0.55, np.float32)
    light[top:bottom, left:right] = 1
    cv2.rectangle(light, (left - 2, top - 2), (right + 1, bottom + 1), 0.3, 3)
    for x, y in rng.uniform((left, top), (right, bottom), (12, 2)).astype(int).tolist():
        cv2.circle(light, (x, y), max(round(length_px / 30), 1), 0.6, -1)
    homes = np.tile([(left + right) / 2, (top + bottom) / 2], (spec.fish, 1))
    reach = np.array([right - left, bottom - top]) / 2 - 0.6 * length_px
    if reach.min() <= 0:
        raise ZfdError(f"fish of {length_px:g} px do not fit a {spec.width}×{spec.height} picture")
    return Scenery(unevenly_lit(light, rng), homes, reach, False, length_px)


def plate_scenery(spec: TankSpec, rng: np.random.Generator) -> Scenery:
    """Return a slightly turned plate with clamps and a label; its last wells may be empty."""
    plate = plate_preset(spec.plate or "")
    if plate is None:
        raise ZfdError(f"{spec.plate} is no plate; use a name such as plate-96 or plate-4x4")
    grid = np.array([plate.columns, plate.rows])
    pitch = float((np.array([spec.width, spec.height]) / (grid + 1.0)).min()) * 0.95
    middle = np.array([spec.width, spec.height]) / 2 + rng.uniform(-0.1, 0.1, 2) * pitch
    cells = np.array([(c, r) for r, c in np.ndindex(plate.rows, plate.columns)])
    centres = middle + (cells - (grid - 1) / 2) * pitch
    light: Array = np.full((spec.height, spec.width), 0.8, np.float32)
    radius, line = round(WELL_RADIUS * pitch), max(round(pitch / 50), 1)
    for x, y in centres.round().astype(int).tolist():
        for level, thickness in ((1.0, -1), (0.6, line)):
            if spec.square_wells:
                box = (x - radius, y - radius), (x + radius, y + radius)
                cv2.rectangle(light, *box, level, thickness)
            else:
                cv2.circle(light, (x, y), radius, level, thickness)
    (left, top), (right, bottom) = (
        (middle + side * (grid + 0.5) / 2 * pitch).astype(int).tolist() for side in (-1, 1)
    )
    cv2.rectangle(light, (left, top), (right, bottom), 0.45, 2 * line)
    for x in (left, right):
        corner = x - radius // 2, int(middle[1]) - radius
        cv2.rectangle(light, (*corner, radius, 2 * radius), 0.1, -1)
    label = np.zeros(light.shape, np.uint8)
    cv2.putText(label, "wt x het 6 dpf", (left + radius, top - 4), 0, pitch / 150, 255, line)
    light *= 1 - label / 300
    turn = cv2.getRotationMatrix2D(middle.tolist(), rng.uniform(-1, 1) * PLATE_TURN_DEG, 1)
    light = cv2.warpAffine(light, turn, light.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    homes = (centres @ turn[:, :2].T + turn[:, 2])[: max(len(centres) - spec.empty_wells, 0)]
    length_px = spec.length_px or min(0.3 * pitch, 45)
    reach = np.full(2, max(radius - 0.55 * length_px, 1))
    return Scenery(unevenly_lit(light, rng), homes, reach, not spec.square_wells, length_px)


def water_rect(spec: TankSpec) -> tuple[int, int, int, int]:
    """Return the left, top, right and bottom of the water in an open tank."""
    wall = round(WALL_SHARE * min(spec.width, spec.height))
    return wall, wall, spec.width - 2 * wall, spec.height - wall


def tank_layout(spec: TankSpec) -> Layout:
    """Return an open tank's layout: two halves, the wall between them, and a feeder."""
    left, top, right, bottom = water_rect(spec)
    middle = (top + bottom) // 2
    zones = (
        Zone(name="top", rect=(left, top, right, middle)),
        Zone(name="bottom", rect=(left, middle, right, bottom)),
    )
    feeder = (left + right) / 2, (top + middle) / 2, (bottom - top) / 10
    sensors = (
        Sensor(name="midline", between=("bottom", "top")),
        Sensor(name="feeder", circle=feeder),
    )
    arena = Arena(name="tank", rect=water_rect(spec), fish=spec.fish, zones=zones, sensors=sensors)
    return Layout(name="simulated tank", arenas=(arena,))


def unevenly_lit(light: Array, rng: np.random.Generator) -> Array:
    """Return a ground under a lamp that is dimmer in some parts."""
    lamp: Array = rng.uniform(0.75, 1, (3, 4)).astype(np.float32)
    lamp = cv2.resize(lamp, light.shape[::-1], interpolation=cv2.INTER_CUBIC)
    return cv2.GaussianBlur(light, (0, 0), 0.8) * lamp
