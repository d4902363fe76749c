"""Time in zones, visits and sensor crossings, from live or stored positions alike."""

import math
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct

from zfd.core.arrays import Array, Records
from zfd.core.events import Event
from zfd.layouts import passages
from zfd.layouts.geometry import layout_turn, pack_shapes
from zfd.layouts.model import Arena, Layout, Sensor


class ZoneTotal(Struct, frozen=True):
    """One track's use of one zone. Starting in a zone is an entry with no latency."""

    time_s: float | None
    share: float
    entries: int
    latency_s: float | None


class SensorTotal(Struct, frozen=True):
    """One track's passages of one sensor, by direction."""

    crossings: dict[str, int]
    latency_s: float | None


class TrackTotal(Struct, frozen=True):
    """One track's account. Times are None for frames that have no time."""

    arena: str
    track: int
    duration_s: float | None
    missing_s: float | None
    zones: dict[str, ZoneTotal]
    sensors: dict[str, SensorTotal]


class Ledger(NamedTuple):
    """The accounts as arrays: the first track's zones or sensors in order, then the next's."""

    time_s: Array
    entries: Array
    latency_s: Array
    crossings: Array


class Accountant:
    """Keeps the account of every track of a layout that has its size and fish counts."""

    def __init__(
        self, layout: Layout, *, first_track: int = 1, timed: bool = True, raw: bool = False
    ) -> None:
        """`timed` is false when the times given are nominal. `raw` turns the exit margin off."""
        self.first_track, self._timed = first_track, timed
        self._turn = layout_turn(layout)
        self._arenas = [layout.arenas[index] for index in layout.track_arenas()]
        self._zones = [zone for arena in self._arenas for zone in arena.zones]
        self._sensors = [sensor for arena in self._arenas for sensor in arena.sensors]
        distinct = {zone: index for index, zone in enumerate(dict.fromkeys(self._zones))}
        self._shapes, self._points = pack_shapes(list(distinct))
        self._clock = passages.new_clock()
        self._stays = np.zeros(len(self._zones), passages.STAY)
        self._stays["shape"] = [distinct[zone] for zone in self._zones]
        self._gates = np.zeros(len(self._sensors), passages.GATE)
        self._stays["latency_s"] = self._gates["latency_s"] = np.inf
        self._walkers = np.zeros(len(self._arenas), passages.WALKER)
        self._walkers["seen_s"] = -np.inf
        self._held: list[list[str]] = [[] for _ in self._arenas]
        places = np.zeros((2, 1, len(self._arenas)))
        self._one_frame = np.zeros(1, np.int64), np.zeros(1), places[0], places[1]
        margins = {arena: 0 if raw else arena.exit_margin_px() for arena in set(self._arenas)}
        stay = gate = 0
        for walker, arena in zip(self._walkers, self._arenas, strict=True):
            walker["margin_px"] = margins[arena]
            walker["first_stay"], walker["first_gate"] = stay, gate
            for sensor in arena.sensors:
                for key, value in _gate_fields(sensor, arena, stay).items():
                    self._gates[gate][key] = value
                gate += 1
            stay += len(arena.zones)
            walker["end_stay"], walker["end_gate"] = stay, gate

    def add(self, frames: Array, times_s: Array, x_px: Array, y_px: Array) -> list[Event]:
        """Take the next frames and return what happened in them.

        `frames` and `times_s` have shape (frames,) and rise. The positions have shape
        (frames, tracks), in picture pixels, with NaN for a fish that was not seen.
        """
        happenings = self.follow(frames, times_s, x_px, y_px)
        if not happenings:
            return []
        return [
            self._event(int(frames[row]), float(times_s[row]), *rest) for row, *rest in happenings
        ]

    def follow(
        self, frames: Array, times_s: Array, x_px: Array, y_px: Array
    ) -> list[passages.Happening]:
        """Do as `add`, but give what happened by index, in the order of the `Ledger`."""
        return passages.follow_tracks(
            frames, times_s, x_px, y_px, self._turn, self._clock, self._walkers,
            self._stays, self._gates, self._shapes, self._points,
        )  # fmt: skip

    def add_frame(self, frame: int, time_s: float, rows: Records) -> list[Event]:
        """Take one frame's TRACK_ROWs."""
        frames, times_s, x_px, y_px = self._one_frame
        frames[0], times_s[0], x_px[0], y_px[0] = frame, time_s, rows["x_px"], rows["y_px"]
        return self.add(frames, times_s, x_px, y_px)

    def duration_s(self) -> float | None:
        """Return the time so far. The last frame lasts as long as the one before it."""
        return self._seconds(self._elapsed_s())

    def zones_now(self) -> list[list[str]]:
        """Return, for each track, the zones that it is visiting."""
        return self._held

    def totals(self) -> list[TrackTotal]:
        """Return the accounts so far."""
        duration_s, last_s = self._elapsed_s(), float(self._clock[0]["interval_s"])
        times_s = self.ledger(last_s).time_s
        return [self._total(i, duration_s, last_s, times_s) for i in range(len(self._arenas))]

    def ledger(self, last_s: float) -> Ledger:
        """Return the accounts so far, counting `last_s` seconds of the latest frame."""
        walkers, stays, gates = self._walkers, self._stays, self._gates
        owed_s = walkers["unbooked_s"] + last_s * walkers["present"]
        owed_s = np.repeat(owed_s, walkers["end_stay"] - walkers["first_stay"])
        return Ledger(
            stays["time_s"] + stays["held"] * owed_s,
            stays["entries"].copy(),
            stays["latency_s"].copy(),
            gates["forward"] + gates["backward"],
        )

    def _elapsed_s(self) -> float:
        clock = self._clock[0]
        return float(clock["time_s"] - clock["start_s"] + clock["interval_s"])

    def _total(
        self, index: int, duration_s: float, last_s: float, all_times_s: Array
    ) -> TrackTotal:
        walker, arena = self._walkers[index], self._arenas[index]
        stays: Records = self._stays[walker["first_stay"] : walker["end_stay"]]
        gates: Records = self._gates[walker["first_gate"] : walker["end_gate"]]
        times_s = all_times_s[walker["first_stay"] : walker["end_stay"]]
        zones = {
            zone.name: ZoneTotal(
                self._seconds(time_s),
                float(time_s / duration_s) if duration_s else 0.0,
                int(stay["entries"]),
                self._seconds(stay["latency_s"]),
            )
            for zone, stay, time_s in zip(arena.zones, stays, times_s, strict=True)
        }
        sensors = {}
        for sensor, gate in zip(arena.sensors, gates, strict=True):
            forward, backward = sensor.directions()
            crossings = {forward: int(gate["forward"]), backward: int(gate["backward"])}
            sensors[sensor.name] = SensorTotal(crossings, self._seconds(gate["latency_s"]))
        missing_s = walker["missing_s"] + (0 if walker["present"] else last_s)
        times = self._seconds(duration_s), self._seconds(missing_s)
        return TrackTotal(arena.name, self.first_track + index, *times, zones, sensors)

    def _seconds(self, value: float) -> float | None:
        return float(value) if self._timed and math.isfinite(value) else None

    def _event(self, frame: int, time_s: float, track: int, kind: int, at: int, side: int) -> Event:
        common = frame, self._seconds(time_s), self._arenas[track].name, self.first_track + track
        if kind == passages.CROSS:
            sensor = self._sensors[at]
            direction = sensor.directions()[side < 0]
            return Event("cross", *common, sensor=sensor.name, direction=direction)
        zone = self._zones[at].name
        if kind == passages.ENTER:
            self._held[track].append(zone)
            return Event("enter", *common, zone=zone)
        self._held[track].remove(zone)
        return Event("exit", *common, zone=zone)


def _gate_fields(sensor: Sensor, arena: Arena, first_stay: int) -> dict[str, Any]:
    if sensor.line:
        (x0, y0), (x1, y1) = sensor.line
        return {"kind": passages.LINE, "x0": x0, "y0": y0, "x1": x1, "y1": y1}
    if sensor.circle:
        x, y, radius = sensor.circle
        return {"kind": passages.CIRCLE, "x0": x, "y0": y, "radius": radius, "through": True}
    assert sensor.between
    names = [zone.name for zone in arena.zones]
    first, second = (names.index(name) for name in sensor.between)
    inner, outer = sorted((first, second), key=lambda index: arena.zones[index].area_px())
    return {
        "kind": passages.WALL,
        "inner": first_stay + inner,
        "outer": first_stay + outer,
        "inner_side": -1 if inner == first else 1,
        "through": True,
    }
