"""How the fish of one arena lie to each other: distances, alignment and the area that they span."""

import math

import numpy as np

from zfd.analysis.motion.pieces import Piece
from zfd.core.arrays import Array, Records
from zfd.core.kernel import kernel
from zfd.layouts.model import Layout

SAMPLE_S = 0.2
"""A shoal keeps its shape for longer than this, so frames in between add nothing."""
SEEN_SHARE = 0.9
"""With more of the shoal out of sight, the rest would seem sparser than they are."""
MAX_HEADING_S = 1.5

SHOAL = np.dtype(
    [
        (name, "f8")
        for name in ("samples", "nearest", "apart", "hull", "aligned_samples", "polarisation")
    ],
    align=True,
)
"""One track in one interval: sums over samples, in pixels. Hull and polarisation are shared."""


class Shoals:
    """Tallies each arena that holds more than one fish."""

    def __init__(self, layout: Layout, fish: list[int], edges_s: Array, moving_px_s: float) -> None:
        """`fish` is each arena's true number; the layout may have spare tracks as well."""
        ends = np.cumsum([arena.fish or 0 for arena in layout.arenas])
        self._arenas = [
            (slice(end - (arena.fish or 0), end), math.ceil(SEEN_SHARE * count))
            for arena, end, count in zip(layout.arenas, ends, fish, strict=True)
            if count > 1
        ]
        self._edges_s, self._moving_px_s = edges_s, moving_px_s
        self.tallies = np.zeros((len(edges_s) - 1, ends[-1]), SHOAL) if self._arenas else None

    def add(self, piece: Piece) -> None:
        """Take the next piece."""
        if self.tallies is None:
            return
        rows = piece.every(SAMPLE_S)
        times_s = piece.times_s[rows]
        intervals = piece.intervals(self._edges_s)[rows]
        for own, needed in self._arenas:
            x, y = (np.ascontiguousarray(axis[rows, own]) for axis in (piece.x_px, piece.y_px))
            _sample(
                times_s, intervals, x, y, np.lexsort((y, x)), np.isfinite(x).sum(axis=1), needed,
                self._moving_px_s, self.tallies, own.start,
            )  # fmt: skip


@kernel
def _hull_area(x: Array, y: Array, order: Array) -> float:
    """Return the area of the convex hull of the points that `order` lists by x and then y."""
    chain, twice_area = np.empty(len(order), np.int64), 0.0
    for is_upper in (False, True):
        size = 0
        for at in range(len(order)):
            point = order[len(order) - 1 - at if is_upper else at]
            while size > 1:
                a, b = chain[size - 2], chain[size - 1]
                if (x[b] - x[a]) * (y[point] - y[a]) > (y[b] - y[a]) * (x[point] - x[a]):
                    break
                size -= 1
            chain[size], size = point, size + 1
        for at in range(size - 1):
            twice_area += x[chain[at]] * y[chain[at + 1]] - x[chain[at + 1]] * y[chain[at]]
    return abs(twice_area) / 2


@kernel
def _polarisation(xs: Array, ys: Array, row: int, least_px: float) -> float:
    """Return the length of the mean heading of the fish that move; NaN if fewer than two do."""
    east = south = 0.0
    moving = 0
    for fish in range(xs.shape[1]):
        dx, dy = xs[row, fish] - xs[row - 1, fish], ys[row, fish] - ys[row - 1, fish]
        length = math.sqrt(dx**2 + dy**2)
        if length > least_px:
            east, south, moving = east + dx / length, south + dy / length, moving + 1
    return math.hypot(east, south) / moving if moving > 1 else np.nan


@kernel
def _sample(
    times_s: Array, intervals: Array, xs: Array, ys: Array, orders: Array, counts: Array,
    needed: int, moving_px_s: float, tallies: Records, first: int,
) -> None:  # fmt: skip
    for row in range(len(times_s)):
        if counts[row] < needed:
            continue
        x, y, seen = xs[row], ys[row], orders[row, : counts[row]]
        hull, aligned, span_s = _hull_area(x, y, seen), np.nan, times_s[row] - times_s[row - 1]
        if 0 < span_s <= MAX_HEADING_S:
            aligned = _polarisation(xs, ys, row, moving_px_s * span_s)
        for fish in seen:
            nearest, total = np.inf, 0.0
            for other in seen:
                apart = math.sqrt((x[fish] - x[other]) ** 2 + (y[fish] - y[other]) ** 2)
                nearest, total = min(nearest, apart if other != fish else np.inf), total + apart
            tally = tallies[intervals[row], first + fish]
            tally.samples += 1
            tally.nearest += nearest
            tally.apart += total / (len(seen) - 1)
            tally.hull += hull
            if not math.isnan(aligned):
                tally.aligned_samples += 1
                tally.polarisation += aligned
