"""Segmentation: one pass over the picture to runs of foreground, then blobs and their moments."""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Contrast

RUN = np.dtype([("row", "i4"), ("start", "i4"), ("end", "i4"), ("arena", "i4")])
"""Columns start ≤ x < end of one row. Arenas and foreground are both held as runs, row by row."""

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
the share of its rows that changed since the last frame. Linking sets `likeness`, `quality`, the number of `owners`, and the mass that they have `claimed`.
"""

CHUNK_PX = 64
FULL_WEIGHT_DEPTH = 0.5
"""Pixels weigh more up to this depth, so the centroid is the outline's, yet steady under noise."""
PIXELS_PER_RUN = 16
"""A picture with more runs than one for this many pixels shows no fish that could be told apart."""
MAX_BLOBS = 20_000


@kernel
def arena_runs(labels: Array) -> Records:
    """Turn a picture of arena indices, negative outside them, into runs."""
    height, width = labels.shape
    found = []
    for row in range(height):
        start = 0
        for column in range(1, width + 1):
            if column == width or labels[row, column] != labels[row, start]:
                if labels[row, start] >= 0:
                    found.append((row, start, column, labels[row, start]))
                start = column
    runs = np.empty(len(found), RUN)
    for index in range(len(found)):
        run = runs[index]
        run.row, run.start, run.end, run.arena = found[index]
    return runs


@kernel
def _greatest_excess(frame: Array, limit: Array, flip: np.uint8, start: int, size: int) -> int:
    # Unsigned indices and byte arithmetic let these loops compile to vector instructions.
    excess = np.uint8(0)
    for offset in range(size):
        at = np.uint64(start + offset)
        excess |= np.uint8(limit[at] - min(limit[at], np.uint8(frame[at] ^ flip)))
    return int(excess)


@kernel
def _count_changed(frame: Array, previous: Array, step: np.uint8, start: int, size: int) -> int:
    changed = np.uint16(0)
    for offset in range(size):
        at = np.uint64(start + offset)
        difference = np.uint8(max(frame[at], previous[at]) - min(frame[at], previous[at]))
        changed = np.uint16(changed + np.uint16(difference > step))
    return int(changed)


@kernel
def find_runs(
    frame: Grey,
    limit: Grey,
    sign: float,
    previous: Grey,
    step: int,
    spans: Records,
    runs: Records,
    activity: Array,
) -> int:
    """Fill `runs` with the foreground within `spans`; return their number, or −1 if too many.

    Foreground is below `limit`, after the frame is inverted for light fish. On the way,
    `activity` gets each arena's count of pixels that differ from `previous` by more than `step`.
    """
    pixels, limits, before = frame.reshape(-1), limit.reshape(-1), previous.reshape(-1)
    flip = np.uint8(0 if sign > 0 else 255)
    activity[:] = 0
    count = 0
    for span in spans:
        origin = span.row * frame.shape[1]
        size = span.end - span.start
        activity[span.arena] += _count_changed(
            pixels, before, np.uint8(step), origin + span.start, size
        )
        if not _greatest_excess(pixels, limits, flip, origin + span.start, size):
            continue
        if count + size > len(runs):
            return -1
        open_end = -1
        for chunk in range(span.start, span.end, CHUNK_PX):
            end = min(chunk + CHUNK_PX, span.end)
            whole = end - chunk == CHUNK_PX
            if whole and not _greatest_excess(pixels, limits, flip, origin + chunk, CHUNK_PX):
                continue
            for column in range(chunk, end):
                at = np.uint64(origin + column)
                if np.uint8(pixels[at] ^ flip) < limits[at]:
                    if column != open_end:
                        run = runs[count]
                        run.row, run.start, run.arena = span.row, column, span.arena
                        count += 1
                    runs[count - 1].end = open_end = column + 1
    return count


@kernel
def _root(parents: Array, index: int) -> int:
    while parents[index] != index:
        parents[index] = parents[parents[index]]
        index = parents[index]
    return index


@kernel
def _connect(runs: Records) -> Array:
    """Return, for each run, the first run of its blob. Diagonal neighbours touch."""
    parents = np.arange(len(runs))
    above = 0
    for index in range(len(runs)):
        run = runs[index]
        while runs[above].row < run.row - 1 or (
            runs[above].row < run.row and runs[above].end < run.start
        ):
            above += 1
        other = above
        while runs[other].row < run.row and runs[other].start <= run.end:
            if runs[other].arena == run.arena:
                first, second = _root(parents, other), _root(parents, index)
                parents[max(first, second)] = min(first, second)
            other += 1
    for index in range(len(runs)):
        parents[index] = parents[parents[index]]
    return parents


@kernel
def group_runs(
    runs: Records, min_area_px: float, arenas: int, grouped: Records, blobs: Records
) -> tuple[int, int]:
    """Copy each large enough blob's runs together; return how many blobs, and the largest area."""
    roots = _connect(runs)
    areas, sizes = np.zeros(len(runs), np.int64), np.zeros(len(runs), np.int64)
    for index in range(len(runs)):
        areas[roots[index]] += runs[index].end - runs[index].start
        sizes[roots[index]] += 1
    numbers = np.full(len(runs), -1)
    # Blobs are numbered arena by arena: first count each arena's, then hand the numbers out.
    next_number = np.zeros(arenas + 1, np.int64)
    count = placed = largest = 0
    for index in range(len(runs)):
        areas[index] *= areas[index] >= min_area_px and count < len(blobs)
        count += areas[index] > 0
        next_number[runs[index].arena + 1] += areas[index] > 0
    for arena in range(arenas):
        next_number[arena + 1] += next_number[arena]
    for index in range(len(runs)):
        if areas[index]:
            numbers[index] = next_number[runs[index].arena]
            next_number[runs[index].arena] += 1
            blob = blobs[numbers[index]]
            blob.arena, blob.area_px = runs[index].arena, areas[index]
            blob.first_run = blob.end_run = placed
            placed += sizes[index]
            largest = max(largest, areas[index])
        if numbers[roots[index]] >= 0:
            blob = blobs[numbers[roots[index]]]
            grouped[blob.end_run] = runs[index]
            blob.end_run += 1
    return count, largest


@kernel
def pixel_depth(value: float, ground: float, contrast: Contrast) -> float:
    """Return a pixel's difference from its ground, as a share of a fish's contrast there."""
    return (
        contrast.sign * (min(ground, 255.0) - value) / max(contrast.slope * ground, contrast.least)
    )


@kernel
def pixel_weight(depth: float) -> float:
    """Return a pixel's say in a centroid."""
    return max(min(depth, FULL_WEIGHT_DEPTH) - 0.2, 0.01)


@kernel
def _measure_shape(
    blob: Record, runs: Records, frame: Grey, background: Array, contrast: Contrast
) -> None:
    x0, y0 = runs[blob.first_run].start, runs[blob.first_run].row
    blob.left, blob.right, blob.top, blob.bottom = x0, x0, y0, runs[blob.end_run - 1].row + 1
    mass = total = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
    sum_xxx = sum_xxy = sum_xyy = sum_yyy = 0.0
    peak = -1.0
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        blob.left, blob.right = min(blob.left, run.start), max(blob.right, run.end)
        row_total = row_x = row_xx = row_xxx = 0.0
        for column in range(run.start, run.end):
            at = np.uint64(run.row), np.uint64(column)
            depth = pixel_depth(frame[at], background[at], contrast)
            if depth > peak:
                peak, blob.peak_x, blob.peak_y = depth, column, run.row
            weight, x = pixel_weight(depth), float(column - x0)
            mass += depth
            row_total += weight
            row_x += weight * x
            row_xx += weight * x * x
            row_xxx += weight * x * x * x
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
def _measure_stirring(blob: Record, runs: Records, frame: Grey, previous: Grey, step: int) -> None:
    stirred = 0
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        for column in range(run.start, run.end):
            at = np.uint64(run.row), np.uint64(column)
            if abs(np.int64(frame[at]) - np.int64(previous[at])) > step:
                stirred += 1
                break
    blob.stirring = stirred / (blob.end_run - blob.first_run)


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
        _measure_shape(blob, runs, frame, background, contrast)
        blob.ground = background[blob.peak_y, blob.peak_x]
        _measure_relief(blob, frame, contrast)
        _measure_stirring(blob, runs, frame, previous, step)
