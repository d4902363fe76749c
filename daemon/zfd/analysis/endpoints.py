"""From sums to the endpoints that hold for any span of time. docs/measures.md defines them."""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from zfd.analysis.assays import T_ARMS
from zfd.analysis.measuring import Measures
from zfd.analysis.sums import Sums
from zfd.core.arrays import Array
from zfd.layouts.geometry import layout_turn
from zfd.layouts.model import Arena

MAX_WALL_TILT_RAD = math.radians(30)

Columns: TypeAlias = dict[str, Array]
"""Each is shaped (spans, tracks), with NaN for what is unknown."""


class Endpoints:
    """Names and scales one input's sums."""

    def __init__(self, measures: Measures) -> None:
        self._measures, layout = measures, measures.layout
        self.unit, self.scale = ("cm", layout.px_per_cm) if layout.px_per_cm else ("px", 1.0)
        self.arenas = [layout.arenas[index] for index in layout.track_arenas()]
        self._stays = _accounts([[zone.name for zone in arena.zones] for arena in self.arenas])
        self._gates = _accounts([[gate.name for gate in arena.sensors] for arena in self.arenas])

    def of(self, sums: Sums) -> Columns:
        """Return every endpoint of some spans. A fish that was not seen in one has none there."""
        unit, seen_s = self.unit, sums["seen_s"]
        duration_s = np.broadcast_to(sums["duration_s"], seen_s.shape)
        with np.errstate(divide="ignore", invalid="ignore"):
            zoned = {
                **self.by_zone("time_s", sums["zone_s"]),
                **self.by_sensor("crossings", sums["crossings"]),
                **self.by_zone("entries", sums["entries"]),
            }
            distances = self.by_zone(f"distance_{unit}", sums["zone_distance"] / self.scale)
            swimming = self._swimming(sums)
            own = dict(self._of_assay(sums, zoned | distances | swimming))
            shoal = self._shoal(sums)
            activity = {}
            if "activity" in sums:
                activity["activity_share"] = sums["activity"] / sums["activity_frames"]
        known = {
            name: np.where((seen_s > 0) & np.isfinite(values), values, np.nan)
            for name, values in (swimming | own | shoal | distances).items()
        }
        first = {"duration_s": duration_s, "missing_s": np.maximum(duration_s - seen_s, 0)}
        first[f"distance_{unit}"] = known[f"distance_{unit}"]
        return first | zoned | known | activity

    def by_zone(self, prefix: str, values: Array) -> Columns:
        """Spread values for stays, shaped (spans, stays), over a column for each zone's name."""
        return _spread(prefix, values, self._stays)

    def by_sensor(self, prefix: str, values: Array) -> Columns:
        """Do the same for gates and sensors."""
        return _spread(prefix, values, self._gates)

    def _swimming(self, sums: Sums) -> Columns:
        unit, distance = self.unit, sums["distance"] / self.scale
        turned_deg, awake_s = np.degrees(sums["turned"]), sums["seen_s"] - sums["sleep_time_s"]
        columns = {
            f"distance_{unit}": distance,
            f"mean_speed_{unit}_s": distance / (sums["seen_s"] - sums["tail_s"]),
            f"max_speed_{unit}_s": sums["max_speed"] / self.scale,
            "moving_s": sums["moving_s"],
            "freezing_s": sums["freezing_time_s"],
            "freezing_bouts": sums["freezing_count"],
            "darting_s": sums["darting_s"],
            "darts": sums["darts"],
            "sharp_turns": sums["sharp_turns"],
            "turn_angle_deg": turned_deg / sums["turns"],
            f"meander_deg_{unit}": turned_deg / distance,
            "sleep_s": sums["sleep_time_s"],
            "sleep_bouts": sums["sleep_count"],
        }
        if self._measures.assay == "sleep" or self._measures.timing.phases:
            awake_s = np.where(awake_s > 1e-3, awake_s, np.nan)
            columns["sleep_bout_s"] = sums["sleep_length_s"] / sums["sleep_count"]
            columns["waking_activity_s_min"] = 60 * sums["moving_s"] / awake_s
        return columns

    def _shoal(self, sums: Sums) -> Columns:
        if "samples" not in sums:
            return {}
        return {
            f"neighbour_distance_{self.unit}": sums["nearest"] / sums["samples"] / self.scale,
            f"shoal_distance_{self.unit}": sums["apart"] / sums["samples"] / self.scale,
            "polarisation": sums["polarisation"] / sums["aligned_samples"],
            f"hull_area_{self.unit}2": sums["hull"] / sums["samples"] / self.scale**2,
        }

    def _of_assay(self, sums: Sums, known: Columns) -> Iterator[tuple[str, Array]]:
        unit, seen_s = self.unit, sums["seen_s"]
        match self._measures.assay:
            case "novel-tank":
                yield f"height_{unit}", self._from_wall(sums, [(0.0, 1.0)] * len(self.arenas))
            case "open-field":
                yield "ring_time_share", known["time_s_ring"] / seen_s
                yield (
                    "ring_distance_share",
                    known[f"distance_{unit}_ring"] / known[f"distance_{unit}"],
                )
            case "t-maze":
                for arm, zones in T_ARMS.items():
                    yield f"{arm}_arm_s", np.sum([known[f"time_s_{zone}"] for zone in zones], 0)
            case "social-preference":
                yield "preference_index", (known["time_s_social"] - known["time_s_far"]) / seen_s
                towards = [_towards(arena, "social", "far") for arena in self.arenas]
                yield f"stimulus_distance_{unit}", self._from_wall(sums, towards)
            case "mirror":
                yield "near_mirror_s", known["time_s_contact"] + known["time_s_approach"]
                towards = [_towards(arena, "contact", "approach") for arena in self.arenas]
                yield f"mirror_distance_{unit}", self._from_wall(sums, towards)

    def _from_wall(self, sums: Sums, directions: list[tuple[float, float]]) -> Array:
        """Return the mean distance from the wall that lies in each track's direction."""
        turn = layout_turn(self._measures.layout)
        mean = np.stack([sums["x"], sums["y"]], axis=-1) / sums["placed_s"][..., None]
        normals, reaches = map(np.array, zip(*map(_wall, self.arenas, directions), strict=True))
        return (reaches - ((mean @ turn[:, :2].T + turn[:, 2]) * normals).sum(axis=-1)) / self.scale


def _wall(arena: Arena, direction: tuple[float, float]) -> tuple[Array, float]:
    """Return the outward normal and the reach of the furthest wall that faces a direction.

    A tank may stand askew in the picture, so the wall's own normal is used.
    """
    corners, normal = np.array(arena.outline()), np.array(direction)
    sides = np.roll(corners, -1, axis=0) - corners
    normals = sides[:, ::-1] * (1, -1) / np.maximum(np.hypot(*sides.T), 1e-9)[:, None]
    facing = normals @ normal
    if (square := np.abs(facing) >= math.cos(MAX_WALL_TILT_RAD)).any():
        side = np.where(square, (corners + sides / 2) @ normal, -np.inf).argmax()
        normal = normals[side] * np.sign(facing[side])
    return normal, float((corners @ normal).max())


def _towards(arena: Arena, near: str, far: str) -> tuple[float, float]:
    """Return the unit direction from the middle of one zone to that of another."""
    corners = {zone.name: np.array(zone.outline()) for zone in arena.zones}
    near_middle, far_middle = ((corners[n].min(0) + corners[n].max(0)) / 2 for n in (near, far))
    dx, dy = (near_middle - far_middle) / np.hypot(*(near_middle - far_middle))
    return dx, dy


def _accounts(names_by_track: list[list[str]]) -> dict[str, Array]:
    """Return, for each name, each track's account with it, or −1."""
    accounts: dict[str, Array] = {}
    flat = ((track, name) for track, names in enumerate(names_by_track) for name in names)
    for account, (track, name) in enumerate(flat):
        accounts.setdefault(name, np.full(len(names_by_track), -1))[track] = account
    return accounts


def _spread(prefix: str, values: Array, accounts: dict[str, Array]) -> Columns:
    return {f"{prefix}_{n}": np.where(at < 0, np.nan, values[:, at]) for n, at in accounts.items()}
