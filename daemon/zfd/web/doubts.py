"""The moments at which two fish may have been taken for each other."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from zfd.core.rows import MERGED, MISSING, Block
from zfd.store.recording import Recording

UNNAMED_S = 0.5
"""A fish that is in plain sight for this long should have its name."""
TOGETHER_S = 0.3
"""Doubts of one kind that lie this close in an arena are one moment."""
MOST_DOUBTS = 500

Kind = Literal["renamed", "unnamed", "crossing", "lost"]


@dataclass
class Doubt:
    """`renamed`: a track's name changes, so looks and motion disagree. `unnamed`: a fish in plain
    sight has no name. Where there are no names: a `crossing` ends, or a `lost` fish is back."""

    time_s: float
    kind: Kind
    tracks: list[int]
    fish: list[str]


@dataclass
class Doubts:
    """The doubts up to `end_s`, which is before the end asked for if there are too many."""

    doubts: list[Doubt]
    end_s: float


@dataclass
class _Run:
    """The latest run of one tracklet on a track, and the last name before it."""

    tracklet: int = -2
    state: int = -1
    start_s: float = 0.0
    fish: str | None = None
    known_as: str | None = None
    doubted: bool = False


def find_doubts(recording: Recording, start_s: float, end_s: float) -> Doubts:
    """Return a span's doubts in time order."""
    runs: dict[int, _Run] = {}
    found: list[tuple[Doubt, int]] = []
    named = False
    for setup, block in recording.clocked_blocks(start_s, end_s):
        names, first_track = recording.names(block), recording.header.setups[setup].first_track
        named |= any(names.values())
        arenas = recording.layouts[setup].track_arenas()
        for column, arena in enumerate(arenas):
            if arenas.count(arena) > 1:
                track = first_track + column
                own = _follow(runs.setdefault(track, _Run()), block, column, track, names)
                found += [(doubt, arena) for doubt in own]
        if len(_joined(found, named)) > MOST_DOUBTS:
            break
    doubts = _joined(found, named)
    return Doubts(
        doubts[:MOST_DOUBTS], doubts[MOST_DOUBTS].time_s if doubts[MOST_DOUBTS:] else end_s
    )


def _follow(
    run: _Run, block: Block, column: int, track: int, names: dict[int, str | None]
) -> list[Doubt]:
    rows, times_s, doubts = block.tracks[:, column], block.clock_s(), []
    changes = (np.diff(rows["tracklet"]) != 0) | (np.diff(rows["state"]) != 0)
    starts = [0, *(np.flatnonzero(changes) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        tracklet, state = int(rows["tracklet"][start]), int(rows["state"][start])
        if (tracklet, state) != (run.tracklet, run.state):
            time_s, fish = float(times_s[start]), names.get(tracklet)
            if fish and run.known_as not in (None, fish):
                doubts.append(Doubt(time_s, "renamed", [track], [run.known_as or "", fish]))
            if state not in (MERGED, MISSING) and run.state in (MERGED, MISSING):
                doubts.append(Doubt(time_s, "crossing" if run.state else "lost", [track], []))
            run.tracklet, run.state, run.start_s, run.fish = tracklet, state, time_s, fish
            run.known_as, run.doubted = fish or run.known_as, False
        plain = state not in (MERGED, MISSING) and times_s[end - 1] - run.start_s >= UNNAMED_S
        if plain and run.fish is None and not run.doubted:
            run.doubted = True
            doubts.append(Doubt(run.start_s, "unnamed", [track], []))
    return doubts


def _joined(found: list[tuple[Doubt, int]], named: bool) -> list[Doubt]:
    doubts: list[Doubt] = []
    latest: dict[tuple[int, Kind], Doubt] = {}
    for doubt, arena in sorted(found, key=lambda each: each[0].time_s):
        if (doubt.kind in ("renamed", "unnamed")) != named:
            continue
        last = latest.get((arena, doubt.kind))
        if last is None or doubt.time_s - last.time_s > TOGETHER_S:
            last = latest[arena, doubt.kind] = Doubt(doubt.time_s, doubt.kind, [], [])
            doubts.append(last)
        last.tracks = sorted({*last.tracks, *doubt.tracks})
        last.fish = sorted({*last.fish, *doubt.fish})
    return doubts
