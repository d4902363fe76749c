"""Where the fish were in a span of time: in which zones, and on a grid."""

import math
from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.layouts.accounting import Accountant, TrackTotal
from zfd.store.recording import Recording
from zfd.web.previews import png_url

MOST_S = 25 * 3600.0
"""A day, even one on which the clocks go back."""
GRID_CELLS = 200
HOT_PERCENTILE = 99.5


@dataclass
class ZoneUse:
    """Sums over an arena's fish. `share` is of all their time, seen or not."""

    arena: str
    zone: str
    visits: int
    time_s: float | None
    share: float


@dataclass
class SensorUse:
    """Passages by all of an arena's fish, by direction."""

    arena: str
    sensor: str
    crossings: dict[str, int]


@dataclass
class Occupancy:
    """What was counted from `start_s` to `end_s`, under layout number `setup`.

    `heatmap` is a PNG as a data: URL. It covers `heatmap_px` from the picture's top left.
    """

    setup: int
    start_s: float
    end_s: float
    seen_share: float
    zones: list[ZoneUse]
    sensors: list[SensorUse]
    heatmap: str
    heatmap_px: tuple[int, int]


def read_occupancy(recording: Recording, start_s: float, end_s: float) -> Occupancy:
    """Run the live accounting on the stored positions of a span's last layout."""
    spans = {i: s for i, s in recording.spans_s().items() if s[1] >= start_s and s[0] < end_s}
    if not spans:
        raise ZfdError("no frames are stored for this time")
    setup = max(spans)
    start_s, last_s = max(start_s, spans[setup][0]), min(end_s, spans[setup][1])
    if last_s - start_s > MOST_S:
        raise ZfdError("zones and the heatmap cover up to a day; a report covers longer times")
    layout, header = recording.layouts[setup], recording.header
    assert layout.size_px
    cell_px = math.ceil(max(layout.size_px) / GRID_CELLS)
    columns, rows = (math.ceil(side / cell_px) for side in layout.size_px)
    counts, places = np.zeros(rows * columns, np.int64), 0
    first_track = header.setups[setup].first_track
    accountant = Accountant(layout, first_track=first_track, timed=header.timed)
    for index, block in recording.clocked_blocks(start_s, end_s):
        if index != setup:
            continue
        xs, ys = (block.tracks[name].astype(np.float64) for name in ("x_px", "y_px"))
        accountant.follow(block.frames["frame"].copy(), block.clock_s(), xs, ys)
        seen, places = np.isfinite(xs), places + xs.size
        column, row = (
            (values[seen] / cell_px).astype(int).clip(0, most - 1)
            for values, most in ((xs, columns), (ys, rows))
        )
        counts += np.bincount(row * columns + column, minlength=len(counts))
    heatmap = png_url(_coloured(counts.reshape(rows, columns))), (columns * cell_px, rows * cell_px)
    totals, seen_share = accountant.totals(), int(counts.sum()) / max(places, 1)
    if duration_s := sum(total.duration_s or 0 for total in totals):  # outages count too
        seen_share = 1 - sum(total.missing_s or 0 for total in totals) / duration_s
    return Occupancy(setup, start_s, last_s, seen_share, _zones(totals), _sensors(totals), *heatmap)


def _zones(totals: list[TrackTotal]) -> list[ZoneUse]:
    fish = Counter(total.arena for total in totals)
    uses: dict[tuple[str, str], ZoneUse] = {}
    for total in totals:
        for name, zone in total.zones.items():
            use = uses.setdefault((total.arena, name), ZoneUse(total.arena, name, 0, None, 0.0))
            use.visits += zone.entries
            use.share += zone.share / fish[total.arena]
            use.time_s = None if zone.time_s is None else (use.time_s or 0) + zone.time_s
    return list(uses.values())


def _sensors(totals: list[TrackTotal]) -> list[SensorUse]:
    uses: dict[tuple[str, str], Counter[str]] = {}
    for total in totals:
        for name, sensor in total.sensors.items():
            uses.setdefault((total.arena, name), Counter()).update(sensor.crossings)
    return [SensorUse(*key, dict(crossings)) for key, crossings in uses.items()]


def _coloured(counts: Array) -> Array:
    """Viridis, on a square-root scale, and clear where no fish has been."""
    smooth = cv2.GaussianBlur(counts.astype(np.float32), (0, 0), 1.5)
    hot = np.percentile(smooth[counts > 0], HOT_PERCENTILE) if counts.any() else 1.0
    levels = np.sqrt(smooth / hot).clip(0, 1)
    colours = cv2.applyColorMap((255 * levels).astype(np.uint8), cv2.COLORMAP_VIRIDIS)
    return np.dstack([colours, (230 * (6 * levels).clip(0, 1)).astype(np.uint8)])
