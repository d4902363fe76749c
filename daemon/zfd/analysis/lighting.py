"""Phases of light and dark, from the user's schedule or else from the picture."""

import math
from typing import NamedTuple

import numpy as np

from zfd.analysis.settings import Settings
from zfd.core.errors import ZfdError
from zfd.formats.tracked import Tracked
from zfd.store.recording import Recording

MIN_RATIO = 1.2
"""Day is at least this much brighter than night, as for a `light` event."""
SAME_CHANGE_S = 120.0
MAX_CHANGES = 20_000


class Change(NamedTuple):
    """The light goes on or off."""

    time_s: float
    to_light: bool


def light_changes(tracked: Tracked, settings: Settings) -> list[Change]:
    """Return the changes within an input, alternating."""
    if settings.dark_s:
        changes = _scheduled(settings, tracked.last_s)
    elif tracked.recording and tracked.recording.header.timed:
        changes = _seen(tracked.recording)
    else:
        return []
    kept: list[Change] = []
    for change in changes:
        if not kept or change.to_light != kept[-1].to_light:
            kept.append(change)
    return [change for change in kept if tracked.first_s < change.time_s <= tracked.last_s]


def _scheduled(settings: Settings, last_s: float) -> list[Change]:
    spans_s = list(settings.dark_s)
    if cycle_s := settings.cycle_s:
        if last_s / cycle_s * len(spans_s) > MAX_CHANGES:
            raise ZfdError(f"that --cycle makes more than {MAX_CHANGES:,} dark phases")
        laps = range(-math.ceil(max(spans_s)[1] / cycle_s), math.ceil(last_s / cycle_s) + 1)
        spans_s = [(a + lap * cycle_s, b + lap * cycle_s) for lap in laps for a, b in spans_s]
    times_s = [time_s for span_s in sorted(spans_s) for time_s in span_s]
    if any(np.diff(times_s) <= 0):
        raise ZfdError("the --dark spans overlap or touch; give each dark phase once")
    return [Change(time_s, index % 2 == 1) for index, time_s in enumerate(times_s)]


def _seen(recording: Recording) -> list[Change]:
    """Switches are events. A dawn or dusk too slow for one shows in the minutes' mean light."""
    events = recording.read_events(kind="light")
    switches = [Change(e.time_s or 0.0, (e.ratio or 1.0) > 1) for e in events]
    light = recording.minutes().groupby("time_s")["light"].mean()
    low, high = light.quantile([0.05, 0.95])
    if not high > MIN_RATIO * low:
        return switches
    # A minute in the middle third keeps the last state, so that flicker there is no change.
    level = (light - low) / (high - low)
    is_light = (level > 0.5)[(level - 0.5).abs() > 1 / 6]
    fades = []
    for at in np.flatnonzero(np.diff(is_light.to_numpy())):
        before_s, after_s = is_light.index[at : at + 2]
        near = (before_s - SAME_CHANGE_S <= s.time_s <= after_s + SAME_CHANGE_S for s in switches)
        if not any(near):
            fades.append(Change(float(before_s + 60 + after_s) / 2, bool(is_light.iloc[at + 1])))
    return sorted(switches + fades)
