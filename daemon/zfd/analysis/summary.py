"""What a recording comes to: its quality, and each track's zone and sensor totals."""

from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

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
            accountant.add(block.frames["frame"].copy(), block.clock_s(), xs, ys)
            quality.add(block)
    dropped = sum(event.frames or 0 for event in recording.read_events(kind="gap"))
    return summarise(setup, accountant, quality, dropped, [])
