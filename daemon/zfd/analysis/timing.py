"""The window that is analysed, and its bins and phases as runs of shared intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zfd.analysis.lighting import Change, light_changes
from zfd.analysis.settings import Settings
from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.timing import STALL_S
from zfd.core.words import spoken_seconds
from zfd.formats.tracked import Tracked
from zfd.layouts import passages

MAX_CELLS = 20_000_000
"""Bins times accounts, a fish being four: a month of a 96-well plate in one-minute bins."""
SLIVER = 0.01
"""A last bin shorter than this share of one joins the bin before."""


class Phase(NamedTuple):
    """A stretch of light or dark. `is_whole` says that it began with a change in the window."""

    name: str
    is_light: bool
    start_s: float
    end_s: float
    is_whole: bool


@dataclass(frozen=True)
class Timing:
    """Times are the input's own; results count them from `zero_s`."""

    zero_s: float
    bins_s: Array
    """The edges of the bins; the first and last are those of the window."""
    phases: list[Phase]
    responses_s: Array
    """For each phase: the start of the time before its change, the change, and the end of after."""
    edges_s: Array
    """All of these together."""


def plan_timing(tracked: Tracked, settings: Settings, with_phases: bool) -> Timing:
    """Choose the window of an input and cut it up."""
    changes = light_changes(tracked, settings) if with_phases else []
    zero_s = 0.0
    if number := settings.from_light:
        if number > len(changes):
            raise ZfdError(
                f"{tracked.name} has {len(changes)} change(s) of light, so there is no number"
                f" {number}; if the camera cannot see them, give the dark spans with --dark"
            )
        zero_s = changes[number - 1].time_s
    start_s, end_s = _window(tracked, settings, zero_s)
    accounts = sum(
        (a.fish or 0) * (4 + len(a.zones) + len(a.sensors)) for a in tracked.layout.arenas
    )
    if (end_s - start_s) / settings.bin_s * accounts > MAX_CELLS:
        raise ZfdError(f"{tracked.name}: that makes too many bins; choose a longer --bin")
    count = max(int(np.ceil((end_s - start_s) / settings.bin_s - SLIVER)), 1)
    bins_s = np.append(start_s + settings.bin_s * np.arange(count), end_s)
    phases = _phases(changes, start_s, end_s)
    responses_s = np.array(
        [
            (
                max(p.start_s - settings.response_s, before.start_s),
                p.start_s,
                min(p.start_s + settings.response_s, p.end_s),
            )
            for before, p in zip(phases[:1] + phases, phases, strict=False)
        ]
    ).reshape(-1, 3)
    return Timing(zero_s, bins_s, phases, responses_s, np.union1d(bins_s, responses_s))


def _window(tracked: Tracked, settings: Settings, zero_s: float) -> tuple[float, float]:
    start_s = max(zero_s + (settings.start_s or 0.0), tracked.first_s)
    wanted_s = np.inf if settings.end_s is None else zero_s + settings.end_s
    if start_s > tracked.last_s or wanted_s <= start_s:
        lasts = spoken_seconds(tracked.last_s - zero_s)
        raise ZfdError(f"{tracked.name} has no frames in that time; it ends at {lasts}")
    if wanted_s <= tracked.last_s:
        return start_s, wanted_s
    clock = passages.new_clock()
    for block in tracked.blocks(tracked.last_s - 10 * STALL_S):
        passages.frame_ends(block.frames["frame"].copy(), block.clock_s(), clock)
    end_s = min(tracked.last_s + float(clock["interval_s"][0]), wanted_s)
    if end_s <= start_s:
        raise ZfdError(f"{tracked.name} has one frame in that time, which is too few to measure")
    return start_s, end_s


def _phases(changes: list[Change], start_s: float, end_s: float) -> list[Phase]:
    """Phases are numbered from the start of the input, whatever the window."""
    if not changes:
        return []
    starts = [Change(-np.inf, not changes[0].to_light), *changes]
    ends_s = [*(change.time_s for change in changes), np.inf]
    return [
        Phase(
            f"{'light' if is_light else 'dark'}-{index // 2 + 1}", is_light,
            max(own_s, start_s), min(until_s, end_s), own_s >= start_s,
        )
        for index, ((own_s, is_light), until_s) in enumerate(zip(starts, ends_s, strict=True))
        if own_s < end_s and until_s > start_s
    ]  # fmt: skip
