"""What a recording comes to: its quality, and each track's zone and sensor totals."""

from collections import Counter, deque
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct, structs
from natsort import natsorted

from zfd.analysis.quality import ArenaQuality, QualityTally
from zfd.layouts.accounting import Accountant, TrackTotal
from zfd.store.header import Setup

if TYPE_CHECKING:
    from zfd.layouts.model import Layout
    from zfd.store.recording import Recording


class Summary(Struct, frozen=True):
    """The content of summary.json. `error` is what ended the recording early, if anything did."""

    frames: int
    dropped_frames: int
    duration_s: float | None
    fish_estimated: bool
    arenas: list[ArenaQuality]
    tracks: list[TrackTotal]
    notes: list[str]
    error: str | None
    named_shares: dict[str, float] = {}
    """For each name, the share of frames in which it was given."""


def summarise(
    setup: Setup,
    accountant: Accountant,
    quality: QualityTally,
    dropped_frames: int,
    notes: list[str],
    error: str | None = None,
) -> Summary:
    """Gather the figures of one setup."""
    duration_s = accountant.duration_s()
    arenas = quality.report(setup.measured, duration_s)
    counts = quality.frames, dropped_frames, duration_s, setup.fish_estimated
    return Summary(*counts, arenas, accountant.totals(), notes, error)


def summarise_recording(
    recording: "Recording", layout: "Layout | None" = None, raw: bool = False
) -> Summary:
    """Work out the summary of the latest setup from stored positions.

    `layout` gives other zones and sensors for the same arenas. `raw` turns the exit margin off.
    """
    latest, header = len(recording.layouts) - 1, recording.header
    setup = header.setups[latest]
    layout = layout or recording.layouts[latest]
    accountant = Accountant(layout, first_track=setup.first_track, timed=header.timed, raw=raw)
    quality = QualityTally(layout)
    for index, block in recording.blocks():
        if index == latest:
            xs, ys = (block.tracks[name].astype(np.float64) for name in ("x_px", "y_px"))
            accountant.follow(block.frames["frame"].copy(), block.clock_s(), xs, ys)
            quality.add(block)
    dropped = sum(event.frames or 0 for event in recording.read_events(kind="gap"))
    return with_identity(summarise(setup, accountant, quality, dropped, []), recording.folder)


def with_identity(summary: Summary, folder: Path) -> Summary:
    """Add how often each fish was named, and what the identifier last said."""
    from zfd.store.recording import Recording

    recording, frames = Recording(folder), 0
    counts: Counter[str] = Counter()
    notes = [
        f"{label} {event.cause}"
        for kind, label in (
            ("training", "training:"),
            ("model", "named by model"),
            ("degraded", "names degraded:"),
        )
        for event in deque(recording.read_events(kind=kind), 1)
    ]
    for _, block in recording.blocks() if notes else ():
        names, frames = recording.names(block), frames + len(block.frames)
        for tracklet, rows in zip(
            *np.unique(block.tracks["tracklet"], return_counts=True), strict=True
        ):
            if name := names.get(tracklet):
                counts[name] += int(rows)
    shares = {name: round(counts[name] / frames, 4) for name in natsorted(counts)}
    return structs.replace(summary, named_shares=shares, notes=summary.notes + notes)
