"""From steps to distance, bouts and turns, for each interval of time and each zone."""

import math

import numpy as np

from zfd.analysis.motion.steps import BREAK, CARRY, LEAP, MOVE
from zfd.analysis.settings import Thresholds
from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel

SECTORS = ("E", "NE", "N", "NW", "W", "SW", "S", "SE")
RECALLED_HEADINGS = 16
ROUNDING = 1e-6
DART_END_SHARE = 0.5
"""The next dart counts once the speed has been below this share of the darting speed."""
TURN_END_SHARE = 0.5

BOUTS = np.dtype([(name, "f8") for name in ("time_s", "count", "length_s", "first_s")], align=True)
"""`count` and `length_s` are of the bouts that start in an interval; `time_s` lies within it."""
TALLY = np.dtype(
    [
        *[(name, "f8") for name in ("seen_s", "tail_s", "distance", "max_speed", "moving_s")],
        *[(name, "f8") for name in ("darting_s", "darts", "turned", "turns", "sharp_turns")],
        *[(name, BOUTS) for name in ("freezing", "sleep")],
    ],
    align=True,
)
"""One track in one interval, in pixels, seconds and radians."""
BOUT = np.dtype(
    [("interval", "i8"), *[(name, "f8") for name in ("start_s", "earlier_s", "seen_s")]], align=True
)
"""A bout under way. `earlier_s` is the seen time of its first interval before it began."""
SWIMMER = np.dtype(
    [
        *[(name, "i8") for name in ("interval", "first_stay", "end_stay", "recalled")],
        *[(name, "f8") for name in ("speed", "heading")],
        *[(name, "f8", RECALLED_HEADINGS) for name in ("headings", "headings_s")],
        *[(name, BOUT) for name in ("freezing", "sleep")],
        *[(name, "?") for name in ("moving", "darting", "turning")],
    ],
    align=True,
)
"""One track. `heading` is unwrapped, and `recalled` counts the headings since the last gap."""
ZONE_USE = np.dtype(
    [("sharp_turns", "f8"), ("sectors_s", "f8", len(SECTORS)), ("held", "?")], align=True
)
VISIT = np.dtype([("track", "i8"), ("time_s", "f8"), ("stay", "i8"), ("held", "?")], align=True)
"""A track's entry to a zone or exit from it. A stay is one track's account with one zone."""


class Movement:
    """Tallies the intervals between `edges_s`, for tracks with so many zones each."""

    def __init__(self, edges_s: Array, zone_counts: list[int], limits: Thresholds) -> None:
        self._edges_s, self._limits = edges_s, limits
        self.tallies = np.zeros((len(edges_s) - 1, len(zone_counts)), TALLY)
        self.tallies["freezing"]["first_s"] = self.tallies["sleep"]["first_s"] = np.inf
        self.zone_distances = np.zeros((len(edges_s) - 1, sum(zone_counts)))
        self.zone_uses = np.zeros(sum(zone_counts), ZONE_USE)
        self._swimmers = np.zeros(len(zone_counts), SWIMMER)
        self._swimmers["end_stay"] = np.cumsum(zone_counts)
        self._swimmers["first_stay"] = self._swimmers["end_stay"] - zone_counts

    def add(self, steps: Records, visits: Records) -> None:
        """Take a piece's STEPs and VISITs, both by track and then by time."""
        _tally(
            steps, visits, self._edges_s, self._limits, self._swimmers, self.tallies,
            self.zone_distances, self.zone_uses,
        )  # fmt: skip


@kernel
def _end_bout(
    bout: Record, least_s: float, last: int, edges_s: Array, tallies: Records, bouts: Records
) -> None:
    """Book a bout that was long enough: all the seen time since it began."""
    if bout.seen_s >= least_s - ROUNDING:
        bouts[bout.interval].count += 1
        bouts[bout.interval].length_s += bout.seen_s
        for interval in range(bout.interval, last + 1):
            own_s = tallies[interval].seen_s - bout.earlier_s * (interval == bout.interval)
            if own_s > ROUNDING:
                bouts[interval].time_s += own_s
                start_s = max(bout.start_s, edges_s[interval])
                bouts[interval].first_s = min(bouts[interval].first_s, start_s)
    bout.seen_s = 0.0


@kernel
def _extend_bout(bout: Record, start_s: float, span_s: float, interval: int, tally: Record) -> None:
    if bout.seen_s == 0:
        bout.interval, bout.start_s, bout.earlier_s = interval, start_s, tally.seen_s
    bout.seen_s += span_s


@kernel
def _spend(
    step: Record, swimmer: Record, edges_s: Array, tallies: Records, limits: Thresholds
) -> None:
    """Share a step's time among the intervals that it spans."""
    start_s = max(step.start_s, edges_s[0])
    while True:
        interval = swimmer.interval
        tally, span_s = tallies[interval], min(step.end_s, edges_s[interval + 1]) - start_s
        if span_s > 0:
            if swimmer.speed < limits.freeze_px_s:
                _extend_bout(swimmer.freezing, start_s, span_s, interval, tally)
            if step.kind != MOVE:
                _extend_bout(swimmer.sleep, start_s, span_s, interval, tally)
            tally.seen_s += span_s
            tally.moving_s += span_s * swimmer.moving
            tally.darting_s += span_s * (swimmer.speed > limits.dart_px_s)
            start_s += span_s
        if step.end_s <= edges_s[interval + 1] or interval + 1 == len(tallies):
            return
        swimmer.interval += 1


@kernel
def _turn(step: Record, swimmer: Record, tally: Record, limits: Thresholds) -> bool:
    """Take the heading of a step; say if a sharp turn has just been completed."""
    heading, time_s = math.atan2(-step.dy, step.dx), (step.start_s + step.end_s) / 2
    change = (heading - swimmer.heading + math.pi) % math.tau - math.pi
    swimmer.heading += change
    if swimmer.recalled:
        tally.turned += abs(change)
        tally.turns += 1
    swing = 0.0
    for slot in range(min(swimmer.recalled, RECALLED_HEADINGS)):
        if time_s - swimmer.headings_s[slot] <= limits.turn_s + ROUNDING:
            swing = max(swing, abs(swimmer.heading - swimmer.headings[slot]))
    latest_s = swimmer.headings_s[(swimmer.recalled - 1) % RECALLED_HEADINGS]
    if not swimmer.recalled or time_s - latest_s >= limits.turn_s / RECALLED_HEADINGS:
        slot = swimmer.recalled % RECALLED_HEADINGS
        swimmer.headings[slot], swimmer.headings_s[slot] = swimmer.heading, time_s
        swimmer.recalled += 1
    was_turning = swimmer.turning
    needed = limits.turn_rad * (TURN_END_SHARE if was_turning else 1.0)
    swimmer.turning = swing >= needed - ROUNDING
    return swimmer.turning and not was_turning


@kernel
def _change_pace(
    step: Record, swimmer: Record, edges_s: Array, tallies: Records, freezing: Records,
    sleep: Records, limits: Thresholds,
) -> None:  # fmt: skip
    """End the bouts that a step ends."""
    if swimmer.freezing.seen_s and (step.kind == BREAK or step.speed >= limits.freeze_px_s):
        _end_bout(swimmer.freezing, limits.freeze_s, swimmer.interval, edges_s, tallies, freezing)
    if swimmer.sleep.seen_s and step.kind in (MOVE, LEAP, BREAK):
        _end_bout(swimmer.sleep, limits.sleep_s, swimmer.interval, edges_s, tallies, sleep)
    if step.kind in (LEAP, BREAK):
        swimmer.recalled = 0
    if step.kind != LEAP:
        swimmer.speed = 0.0 if step.kind == BREAK else step.speed
        swimmer.moving = swimmer.speed > (limits.stop_px_s if swimmer.moving else limits.start_px_s)
        swimmer.darting &= swimmer.speed > DART_END_SHARE * limits.dart_px_s


@kernel
def _tally(
    steps: Records, visits: Records, edges_s: Array, limits: Thresholds, swimmers: Records,
    all_tallies: Records, zone_distances: Array, uses: Records,
) -> None:  # fmt: skip
    at = visit = 0
    for track in range(len(swimmers)):
        swimmer, tallies = swimmers[track], all_tallies[:, track]
        freezing, sleep = tallies["freezing"], tallies["sleep"]
        while at < len(steps) and steps[at].track == track:
            step, at = steps[at], at + 1
            while visit < len(visits) and (visits[visit].track, visits[visit].time_s) < (
                track,
                step.end_s,
            ):
                uses[visits[visit].stay].held, visit = visits[visit].held, visit + 1
            if step.kind != CARRY:
                _change_pace(step, swimmer, edges_s, tallies, freezing, sleep, limits)
            _spend(step, swimmer, edges_s, tallies, limits)
            tally, sharp = tallies[swimmer.interval], False
            tally.tail_s += max(step.tail_s - max(step.end_s - edges_s[-1], 0.0), 0.0)
            tally.distance += step.length
            if step.kind == MOVE:
                tally.max_speed = max(tally.max_speed, step.speed)
                if step.speed > limits.dart_px_s and not swimmer.darting:
                    tally.darts, swimmer.darting = tally.darts + 1, True
                sharp = swimmer.moving and _turn(step, swimmer, tally, limits)
                tally.sharp_turns += sharp
            sector = math.floor(swimmer.heading / math.tau * len(SECTORS) + 0.5) % len(SECTORS)
            for stay in range(swimmer.first_stay, swimmer.end_stay):
                if uses[stay].held:
                    zone_distances[swimmer.interval, stay] += step.length
                    uses[stay].sharp_turns += sharp
                    uses[stay].sectors_s[sector] += swimmer.moving * (step.end_s - step.start_s)
        while visit < len(visits) and visits[visit].track == track:
            uses[visits[visit].stay].held, visit = visits[visit].held, visit + 1
