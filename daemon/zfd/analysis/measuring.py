"""One pass over an input's positions, to sums for each interval of time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from zfd.analysis.assays import NEEDS_ORDER, NEEDS_PLACE, choose_assay, has_phases
from zfd.analysis.motion.movement import Movement
from zfd.analysis.motion.pieces import Piece, pieces
from zfd.analysis.motion.shoals import Shoals
from zfd.analysis.motion.steps import StepFilter
from zfd.analysis.motion.visits import Visits
from zfd.analysis.quality import ArenaQuality, QualityTally
from zfd.analysis.settings import Settings, Thresholds, thresholds
from zfd.analysis.sums import Sums, fields_of
from zfd.analysis.timing import Timing, plan_timing
from zfd.core.arrays import Array, Records
from zfd.core.errors import ZfdError
from zfd.core.rows import Block
from zfd.core.timing import STALL_S
from zfd.formats.individuals import Individuals
from zfd.formats.tracked import Tracked
from zfd.layouts.geometry import layout_turn
from zfd.layouts.model import Assay, Layout
from zfd.store.tables import arena_areas_px

PATH_POINTS, ALL_PATH_POINTS, PATH_RATE = 6000, 400_000, 30.0
"""A path for drawing has at most so many points: for a fish, for an input, and each second."""


@dataclass(frozen=True, kw_only=True)
class Measures:
    """What was summed. Lengths are in pixels, and a track is a column of `layout`.

    A stay is one track's account with one zone, and a gate that with one sensor.
    """

    layout: Layout
    assay: Assay | None
    labels: list[str | None]
    """Each track's fish; None for a spare one."""
    named_shares: Array | None
    limits: Thresholds
    timing: Timing
    sums: Sums
    zone_latencies_s: Array
    zone_uses: Records
    entered: list[list[tuple[float, int]]]
    path_s: Array
    path_px: Array
    """Shaped (2, times, tracks): x and y in the picture, NaN where a fish was not seen."""
    quality: list[ArenaQuality]


def measure(tracked: Tracked, settings: Settings) -> Measures:
    """Read an input once, in memory that does not grow with its frames."""
    if not tracked.timed:
        raise ZfdError(f"{tracked.name} has frame numbers but no times; give its rate with --fps")
    if not tracked.layout.track_arenas():
        raise ZfdError(f"{tracked.name} has no fish in any arena")
    assay, limits = choose_assay(tracked, settings), thresholds(tracked, settings)
    timing = plan_timing(tracked, settings, has_phases(tracked, settings, assay))
    edges_s, individuals = timing.edges_s, Individuals(tracked)
    layout, quality = individuals.layout, QualityTally(tracked.layout)
    zone_counts = [len(layout.arenas[index].zones) for index in layout.track_arenas()]
    step_filter = StepFilter(len(zone_counts), layout_turn(layout), limits)
    visits = Visits(layout, edges_s, settings.raw, assay in NEEDS_ORDER)
    movement = Movement(edges_s, zone_counts, limits)
    fish = [arena.fish or 0 for arena in tracked.layout.arenas]
    shoals = Shoals(layout, fish, edges_s, limits.start_px_s)
    frames = _FrameSums(layout, edges_s, assay in NEEDS_PLACE, bool(tracked.recording))

    def sorted_blocks() -> Iterator[Block]:
        for block in _window_blocks(tracked, edges_s[0], edges_s[-1]):
            if tracked.recording:
                quality.add(block)
            yield individuals.sort(block)

    for piece in pieces(sorted_blocks()):
        movement.add(step_filter.steps(piece), visits.add(piece))
        shoals.add(piece)
        frames.add(piece)
    ledger, span_s = visits.intervals(), edges_s[-1] - edges_s[0]
    sums = fields_of(movement.tallies) | frames.sums()
    sums |= {} if shoals.tallies is None else fields_of(shoals.tallies)
    sums |= {"duration_s": np.diff(edges_s)[:, None], "zone_distance": movement.zone_distances}
    sums |= {"zone_s": ledger.time_s, "entries": ledger.entries, "crossings": ledger.crossings}
    return Measures(
        layout=layout, assay=assay, labels=individuals.labels(), limits=limits, timing=timing,
        named_shares=individuals.named_shares() if tracked.recording else None, sums=sums,
        zone_latencies_s=np.maximum(ledger.latency_s - edges_s[0], 0), entered=visits.entered,
        zone_uses=movement.zone_uses, path_s=frames.path_s, path_px=frames.path_px,
        quality=quality.report(tracked.measured, span_s) if quality.frames else [],
    )  # fmt: skip


def _window_blocks(tracked: Tracked, start_s: float, end_s: float) -> Iterator[Block]:
    """Yield the frames of a window, from the one that is showing at its start."""
    showing = None
    for block in tracked.blocks(max(start_s - STALL_S, 0), end_s):
        begun = int(block.clock_s().searchsorted(start_s, "right"))
        showing = block.take(slice(begun - 1, begun)) if begun else showing
        if begun < len(block.frames):
            yield from [showing] if showing else []
            yield block.take(slice(begun, None))
            showing = None
    yield from [showing] if showing else []


class _FrameSums:
    """What comes straight from frames: a thinned path, mean places, and activity."""

    def __init__(self, layout: Layout, edges_s: Array, places: bool, activity: bool) -> None:
        self._layout, self._edges_s = layout, edges_s
        tracks, span_s = len(layout.track_arenas()), edges_s[-1] - edges_s[0]
        points = int(min(PATH_POINTS, ALL_PATH_POINTS // tracks, span_s * PATH_RATE + 1))
        self.path_s = edges_s[0] + (np.arange(points) + 0.5) * span_s / points
        self.path_px = np.full((2, points, tracks), np.nan, np.float32)
        widths = dict.fromkeys(["x", "y", "placed_s"] * places, tracks)
        widths |= dict.fromkeys(["activity", "activity_frames"] * activity, len(layout.arenas))
        self._sums = {name: np.zeros((len(edges_s) - 1, width)) for name, width in widths.items()}

    def add(self, piece: Piece) -> None:
        due = np.arange(*self.path_s.searchsorted([piece.times_s[0], piece.ends_s[-1]]))
        rows = piece.times_s.searchsorted(self.path_s[due], "right") - 1
        showing = self.path_s[due] < piece.ends_s[rows]
        self.path_px[:, due[showing]] = piece.x_px[rows[showing]], piece.y_px[rows[showing]]
        values = {}
        if "x" in self._sums:
            weights_s = (piece.ends_s - piece.times_s)[:, None] * np.isfinite(piece.x_px)
            values["x"], values["y"] = (
                np.nan_to_num(a) * weights_s for a in (piece.x_px, piece.y_px)
            )
            values["placed_s"] = weights_s
        if "activity" in self._sums:
            changed = np.ascontiguousarray(piece.block.arenas["activity_px"])
            values |= {"activity": changed.clip(0), "activity_frames": changed >= 0}
        used, starts = np.unique(piece.intervals(self._edges_s), return_index=True)
        for name, value in values.items():
            self._sums[name][used] += np.add.reduceat(value, starts, dtype=float)

    def sums(self) -> Sums:
        sums, homes = dict(self._sums), self._layout.track_arenas()
        if "activity" in sums:
            sums["activity"] = (sums["activity"] / arena_areas_px(self._layout))[:, homes]
            sums["activity_frames"] = sums["activity_frames"][:, homes]
        return sums
