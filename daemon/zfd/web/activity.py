"""A tank's activity over time, from the stored minutes."""

import math
import time
from dataclasses import dataclass

import numpy as np

from zfd.core.arrays import Array
from zfd.store import journal
from zfd.store.minutes import SUMS, read_bins
from zfd.store.recording import Recording

BIN_MINUTES = (1, 60, 1440)
MOST_BINS = (360, 2400, math.inf)
DARKER = 1.5
"""Days must be this much brighter than nights for the picture to tell them apart."""
DIM_LEVELS = 4
MOST_OUTAGES = 500


@dataclass
class Outage:
    """A time with no frames. One that still lasts has no end."""

    start_s: float
    end_s: float | None
    cause: str | None


@dataclass
class Activity:
    """Bins of `bin_s` from `start_s`. A bin with no frames is null.

    `activity_px` is the mean number of pixels that changed in an arena from frame to frame.
    """

    start_s: float
    bin_s: int
    activity_px: list[float | None]
    dark: list[bool]
    outages: list[Outage]


def unix_origin_s(recording: Recording) -> float | None:
    """Return the wall time at which a live recording's time was 0, by its latest frame."""
    if not recording.header.live:
        return None
    with recording.snapshot() as connection:
        end = journal.read_end(connection)
    started_s = recording.header.started_utc.timestamp()
    return end.captured_ns / 1e9 - end.clock_s if end.captured_ns else started_s


def read_activity(
    recording: Recording, start_s: float, end_s: float, lights: tuple[int, int] | None
) -> Activity:
    """Return the bins of a span. Dark is by the lights' schedule, or else by the picture."""
    origin_s = unix_origin_s(recording)
    last_s = max((last for _, last in recording.spans_s().values()), default=0.0)
    now_s = last_s if origin_s is None else max(time.time() - origin_s, last_s)
    outages = _outages(recording, start_s, end_s)
    end_s = min(end_s, now_s if outages and outages[-1].end_s is None else last_s + 1e-3)
    minutes = next(
        m
        for m, most in zip(BIN_MINUTES, MOST_BINS, strict=True)
        if end_s - start_s <= 60 * m * most
    )
    # Bins start on the local hour or day.
    phase = 0 if origin_s is None else round((origin_s + time.localtime().tm_gmtoff) / 60)
    first = (int(start_s // 60) + phase) // minutes * minutes - phase
    count = max(math.ceil((end_s / 60 - first) / minutes), 0)
    with recording.snapshot() as connection:
        sums = dict(
            zip(
                SUMS, read_bins(connection, recording.layouts, first, minutes, count).T, strict=True
            )
        )
    with np.errstate(invalid="ignore"):
        activity, light = (
            sums["activity_px"] / sums["activity_frames"],
            sums["light"] / sums["frames"],
        )
    if lights and origin_s is not None and minutes < 1440:
        middles_s = origin_s + 60 * (first + minutes * (np.arange(count) + 0.5))
        dark = _dark_by_schedule(middles_s, *lights)
    else:
        dark = _dark_by_picture(light) | (2 * sums["blind"] > sums["frames"])
    values = [None if math.isnan(value) else value for value in activity.round(2).tolist()]
    return Activity(60.0 * first, 60 * minutes, values, dark.tolist(), outages)


def _dark_by_schedule(unix_s: Array, on: int, off: int) -> Array:
    local = np.array([60 * t.tm_hour + t.tm_min for t in map(time.localtime, unix_s)], int)
    return (local - on) % 1440 >= (off - on) % 1440


def _dark_by_picture(light: Array) -> Array:
    known = light[np.isfinite(light)] + DIM_LEVELS
    low, high = np.percentile(known, [2, 98]) if len(known) else (1, 1)
    return (light + DIM_LEVELS < math.sqrt(low * high)) & (high > DARKER * low)


def _outages(recording: Recording, start_s: float, end_s: float) -> list[Outage]:
    resumed_s = np.array([e.time_s for e in recording.read_events(start_s, kind="resumed")], float)
    earlier = recording.latest_events(0, start_s, 1, kinds=("outage", "resumed"))
    begun = [event for event in earlier if event.kind == "outage"]
    outages = []
    for event in [*begun, *recording.read_events(start_s, end_s, "outage")]:
        index = int(resumed_s.searchsorted(event.time_s or 0))
        end = float(resumed_s[index]) if index < len(resumed_s) else None
        outages.append(Outage(event.time_s or 0, end, event.cause))
    longest = sorted(outages, key=lambda o: o.start_s - (o.end_s or math.inf))[:MOST_OUTAGES]
    return sorted(longest, key=lambda outage: outage.start_s)
