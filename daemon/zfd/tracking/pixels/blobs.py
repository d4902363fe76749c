"""The position, size, shape and strength of each blob."""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Contrast

BLOB = np.dtype(
    [
        *[(name, "i4") for name in ("arena", "first_run", "end_run", "peak_x", "peak_y")],
        *[(name, "i4") for name in ("left", "top", "right", "bottom", "owners")],
        *[(name, "f8") for name in ("area_px", "mass", "peak", "relief", "ground", "x", "y")],
        *[(name, "f8") for name in ("length_px", "width_px", "heading", "taper", "quality")],
        *[(name, "f8") for name in ("stirring", "likeness", "claimed")],
    ],
    align=True,
)
"""Connected foreground.

`peak` is its greatest depth, and `relief` how far that pixel stands out from its surroundings in
the frame itself: a mark that is only in the background has none. `heading` points to the heavier
end, in radians from +x towards +y, and `taper` says how much heavier that end is. `stirring` is
the share of its rows that changed since the last frame. Linking sets `likeness`, `quality`, the
number of `owners`, and the mass that they have `claimed`.
"""

FAINT_DEPTH, FULL_DEPTH = 0.2, 0.5
"""A pixel's weight rises between these, so a centroid is the outline's, yet steady under noise."""


@kernel
def depth_scale(run: Record, ground: Array, contrast: Contrast) -> float:
    """Return the depth of one grey level along a run, by the ground at its middle."""
    level = ground[np.uint64(run.row), np.uint64(run.start + run.end) >> np.uint64(1)]
    return contrast.sign / (max(contrast.slope * level, contrast.least) * contrast.flicker)


@kernel
def pixel_depth(value: float, ground: float, scale: float, flicker: float) -> float:
    """Return a pixel's difference from its ground, as a share of a fish's contrast there."""
    return (min(ground * flicker, 255.0) - value) * scale


@kernel
def pixel_weight(depth: float) -> float:
    """Return a pixel's say in a centroid."""
    return max(min(depth, FULL_DEPTH) - FAINT_DEPTH, 0.01)


@kernel
def _measure_rows(
    blob: Record, runs: Records, frame: Grey, background: Array, previous: Grey, step: int
) -> None:
    """Measure the box, the ground and the stirring. Reading ahead also warms the cache."""
    left, right, ground, stirred = frame.shape[1], 0, 0.0, 0
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        left, right = min(left, run.start), max(right, run.end)
        ground += background[run.row, run.start] + background[run.row, run.end - 1]
        change = 0.0
        for column in (np.int64(run.start), (run.start + run.end) // 2, run.end - 1):
            at = np.uint64(run.row), np.uint64(column)
            change = max(change, abs(float(frame[at]) - float(previous[at])))
        stirred += change > step
    rows = blob.end_run - blob.first_run
    blob.left, blob.right, blob.ground, blob.stirring = (
        left,
        right,
        ground / rows / 2,
        stirred / rows,
    )
    blob.top, blob.bottom = runs[blob.first_run].row, runs[blob.end_run - 1].row + 1


@kernel
def _measure_shape(
    blob: Record, runs: Records, frame: Grey, background: Array, contrast: Contrast
) -> None:
    x0, y0 = runs[blob.first_run].start, runs[blob.first_run].row
    mass = total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    sum_xxx = sum_xxy = sum_xyy = sum_yyy = 0.0
    peak, peak_run = -1.0, blob.first_run
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        row_peak = row_total = row_x = row_xx = row_xxx = 0.0
        scale = depth_scale(run, background, contrast)
        for column in range(run.start, run.end):
            at = np.uint64(run.row), np.uint64(column)
            depth = pixel_depth(frame[at], background[at], scale, contrast.flicker)
            row_peak = max(row_peak, depth)
            weight, x = pixel_weight(depth), float(column - x0)
            mass += depth
            row_total += weight
            row_x += weight * x
            row_xx += weight * x * x
            row_xxx += weight * x * x * x
        peak, peak_run = max(peak, row_peak), index if row_peak > peak else peak_run
        y = float(run.row - y0)
        total, sum_x, sum_y = total + row_total, sum_x + row_x, sum_y + row_total * y
        sum_xx, sum_xy, sum_yy = sum_xx + row_xx, sum_xy + row_x * y, sum_yy + row_total * y * y
        sum_xxx, sum_xxy = sum_xxx + row_xxx, sum_xxy + row_xx * y
        sum_xyy, sum_yyy = sum_xyy + row_x * y * y, sum_yyy + row_total * y * y * y
    x, y = sum_x / total, sum_y / total
    xx, xy, yy = sum_xx / total - x * x, sum_xy / total - x * y, sum_yy / total - y * y
    spread = math.hypot((xx - yy) / 2, xy)
    # A pixel is a square, whose own variance is 1/12; an ellipse is four deviations across.
    along, across = (xx + yy) / 2 + spread + 1 / 12, (xx + yy) / 2 - spread + 1 / 12
    axis = math.atan2(2 * xy, xx - yy) / 2
    cos, sin = math.cos(axis), math.sin(axis)
    cubes = cos**3 * sum_xxx + 3 * cos * sin * (cos * sum_xxy + sin * sum_xyy) + sin**3 * sum_yyy
    middle = cos * x + sin * y
    skew = (cubes / total - 3 * middle * (along - 1 / 12) - middle**3) / along**1.5
    blob.mass, blob.peak, blob.x, blob.y = mass, peak, x0 + x, y0 + y
    run = runs[peak_run]
    blob.peak_x, blob.peak_y = run.start, run.row
    scale = depth_scale(run, background, contrast)
    for column in range(run.start, run.end):
        at = np.uint64(run.row), np.uint64(column)
        if pixel_depth(frame[at], background[at], scale, contrast.flicker) >= peak - 1e-6:
            blob.peak_x = column
    blob.length_px, blob.width_px = 4 * math.sqrt(along), 4 * math.sqrt(across)
    blob.heading, blob.taper = axis + (math.pi if skew > 0 else 0.0), abs(skew)


@kernel
def _pixel(frame: Grey, column: int, row: int) -> float:
    height, width = frame.shape
    return frame[min(max(row, 0), height - 1), min(max(column, 0), width - 1)]


@kernel
def _measure_relief(blob: Record, frame: Grey, contrast: Contrast) -> None:
    """Compare the peak with the second clearest of eight pixels around it, and past the ends.

    The ends tell a fish from a stretch of a dark seam, which stands out to its sides only.
    """
    reach = int(blob.width_px) + 2
    clearest = second = -255.0
    for dy in range(-1, 2):
        for dx in range(-1, 2):
            value = contrast.sign * _pixel(
                frame, blob.peak_x + dx * reach, blob.peak_y + dy * reach
            )
            clearest, second = max(clearest, value), max(second, min(clearest, value))
    past = 0.6 * blob.length_px + 2
    along_x, along_y = past * math.cos(blob.heading), past * math.sin(blob.heading)
    ahead = contrast.sign * _pixel(frame, round(blob.x + along_x), round(blob.y + along_y))
    behind = contrast.sign * _pixel(frame, round(blob.x - along_x), round(blob.y - along_y))
    around = min(second, max(ahead, behind))
    levels = max(contrast.slope * blob.ground, contrast.least)
    blob.relief = (around - contrast.sign * frame[blob.peak_y, blob.peak_x]) / levels


@kernel
def measure_blobs(
    blobs: Records,
    runs: Records,
    frame: Grey,
    background: Array,
    contrast: Contrast,
    previous: Grey,
    step: int,
) -> None:
    """Fill in the position, size, shape and strength of grouped blobs."""
    for blob in blobs:
        _measure_rows(blob, runs, frame, background, previous, step)
        _measure_shape(blob, runs, frame, background, contrast)
        _measure_relief(blob, frame, contrast)
