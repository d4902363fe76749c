"""One pass over the picture to runs of foreground, and the joining of runs into blobs."""

import numpy as np

from zfd.core.arrays import Array, Grey, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Contrast

RUN = np.dtype([("row", "i4"), ("start", "i4"), ("end", "i4"), ("arena", "i4")])
"""Columns start ≤ x < end of one row. Arenas and foreground are both held as runs, row by row."""

CHUNK_PX = 64
"""The unit in which parts of a row are read or skipped: one cache line."""

Bounds = tuple[np.uint8, np.uint16, np.uint8]
"""What inverts light fish; 128 divided by the flicker; and what a change must exceed."""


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
def _mark_pixels(
    pixels: Array, limits: Array, start: int, size: int, bounds: Bounds, marks: Array
) -> None:
    """Set `marks` to 1 for foreground and 0 for ground."""
    # Unsigned indices and narrow arithmetic let these loops compile to vector instructions.
    flip, steadying, _ = bounds
    for offset in range(size):
        at = np.uint64(start + offset)
        level = np.uint16(np.uint16(np.uint16(pixels[at] * steadying) + np.uint16(64)) >> 7)
        # White may be far brighter than 255, so no flicker can be taken out of it.
        value = np.uint8(255) if pixels[at] == 255 else np.uint8(min(level, np.uint16(255)))
        marks[offset] = np.uint8(value ^ flip) < limits[at]


@kernel
def _mark_changes(
    pixels: Array, previous: Array, start: int, size: int, step: np.uint8, marks: Array
) -> int:
    """Add the pixels that have changed to `marks`, and count them."""
    changed = np.uint16(0)
    for offset in range(size):
        at = np.uint64(start + offset)
        moved = np.uint8(max(pixels[at], previous[at]) - min(pixels[at], previous[at])) > step
        marks[offset] |= moved
        changed = np.uint16(changed + np.uint16(moved))
    return int(changed)


@kernel
def _want_box(wanted: Array, stride: int, left: int, top: int, right: int, bottom: int) -> None:
    bands, chunks = wanted.shape[0], wanted.shape[1] - 1
    for band in range(max(top, 0) // stride, min(bottom // stride + 1, bands)):
        wanted[band, chunks] = True
        for chunk in range(max(left, 0) // CHUNK_PX, min(right // CHUNK_PX + 1, chunks)):
            wanted[band, chunk] = True


@kernel
def _scout(
    frame: Grey, limit: Grey, previous: Grey, bounds: Bounds, spans: Records, stride: int,
    reach: int, known: Records,
) -> Array:  # fmt: skip
    """Return, for bands of `stride` rows, the chunks worth reading and, last, if there are any.

    They lie around the `known` blobs, and around whatever shows in each band's first row.
    """
    height, width = frame.shape
    wanted = np.full((height // stride + 1, width // CHUNK_PX + 2), stride == 1)
    if stride == 1:
        return wanted
    for blob in known:
        left, right = blob.left - stride, blob.right + stride
        _want_box(wanted, stride, left, blob.top - stride // 2, right, blob.bottom + stride // 2)
    pixels, limits, before = frame.reshape(-1), limit.reshape(-1), previous.reshape(-1)
    marks = np.zeros(width // 8 * 8 + 8, np.uint8)
    words = marks.view(np.uint64)
    for span in spans:
        if np.uint32(span.row) % np.uint32(stride):
            continue
        size, row = span.end - span.start, span.row
        _mark_pixels(pixels, limits, row * width + span.start, size, bounds, marks)
        _mark_changes(pixels, before, row * width + span.start, size, bounds[2], marks)
        found = np.uint64(0)
        for word in range((size + 7) // 8):
            found |= words[word]
        for word in range((size + 7) // 8 if found else 0):
            if words[word]:
                words[word], x = 0, span.start + 8 * word
                _want_box(wanted, stride, x - reach, row - stride, x + 8 + reach, row + stride - 1)
    return wanted


@kernel
def find_runs(
    frame: Grey,
    limit: Grey,
    contrast: Contrast,
    previous: Grey,
    step: int,
    spans: Records,
    stride: int,
    known: Records,
    runs: Records,
    activity: Array,
) -> int:
    """Fill `runs` with the foreground within `spans`; return their number, or −1 if too many.

    Foreground is below `limit`, once the flicker is taken out of the frame and, for light fish, it
    is inverted. On the way, `activity` gets each arena's count of pixels that differ from
    `previous` by more than `step`. Both are sought in every `stride`th row, and read in full near
    what that finds and near the `known` blobs, so only new specks thinner than a stride are missed.
    """
    flip = np.uint8(0 if contrast.sign > 0 else 255)
    bounds = flip, np.uint16(round(128 / contrast.flicker)), np.uint8(step)
    wanted = _scout(frame, limit, previous, bounds, spans, stride, 2 * stride, known)
    pixels, limits, before = frame.reshape(-1), limit.reshape(-1), previous.reshape(-1)
    marks = np.zeros(frame.shape[1] // 8 * 8 + 16, np.uint8)
    words, edges = marks.view(np.uint64), np.empty(len(marks), np.int64)
    activity[:] = 0
    count = 0
    for span in spans:
        if count + span.end - span.start > len(runs):
            return -1
        origin, band = span.row * frame.shape[1], np.uint32(span.row) // np.uint32(stride)
        start = span.start if wanted[band, -1] else span.end
        while start < span.end:
            end = start
            while end < span.end and wanted[band, end // CHUNK_PX]:
                end = min((end // CHUNK_PX + 1) * CHUNK_PX, span.end)
            if end > start:
                size = end - start
                _mark_pixels(pixels, limits, origin + start, size, bounds, marks)
                for edge in range(0, _find_edges(marks, words, size, edges), 2):
                    run = runs[count]
                    run.row, run.arena = span.row, span.arena
                    run.start, run.end = start + edges[edge], start + edges[edge + 1]
                    count += 1
                changed = _mark_changes(pixels, before, origin + start, size, bounds[2], marks)
                activity[span.arena] += changed
            start = (end // CHUNK_PX + 1) * CHUNK_PX
    return count


@kernel
def _find_edges(marks: Array, words: Array, size: int, edges: Array) -> int:
    """List where the first `size` marks turn on and off. `words` is the marks, eight at a time."""
    for offset in range(8):
        marks[np.uint64(size + offset)] = 0
    count, last = np.uint64(0), np.uint8(0)
    for word in range(size // 8 + 1):
        if words[word] | last:
            for offset in range(8):
                at = np.uint64(8 * word + offset)
                edges[count] = at
                count, last = count + np.uint64(marks[at] ^ last), marks[at]
    return np.int64(count)  # type: ignore[return-value]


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
