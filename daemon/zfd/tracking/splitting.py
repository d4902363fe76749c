"""Sharing a blob out among the fish in it."""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.blobs import pixel_depth, pixel_weight
from zfd.tracking.body import Body, Contrast

POINTS_A_FISH = 70
"""Enough pixels to place a fish to a hundredth of its length, whatever its size."""
ROUNDS = 6
MIN_WIDTH = 0.16
"""The model's width in body lengths, so that a bent fish still fits it."""

POINT = np.dtype([("x", "f8"), ("y", "f8"), ("weight", "f8"), ("depth", "f8")])
PART = np.dtype(
    [(name, "f8") for name in ("cos", "sin", "along", "across", "claim", "odds")]
    + [(name, "f8") for name in ("total", "mass", "x", "y", "xx", "xy", "yy")]
)


@kernel
def _sample_points(
    blob: Record, runs: Records, frame: Grey, ground: Array, contrast: Contrast, stride: int
) -> Records:
    points = np.empty(int(blob.area_px) // stride + 1, POINT)
    count = skip = 0
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        column = run.start + skip
        while column < run.end:
            depth = pixel_depth(frame[run.row, column], ground[run.row, column], contrast)
            point = points[count]
            point.x, point.y, point.weight, point.depth = column, run.row, pixel_weight(depth), depth
            count += 1
            column += stride
        skip = column - run.end
    return points[:count]


@kernel
def _gather(points: Records, tracks: Records, members: Array, parts: Records) -> None:
    """Add each point to the moments of each fish, by how well that fish's ellipse covers it."""
    for part in parts:
        part.total = part.mass = part.x = part.y = part.xx = part.xy = part.yy = 0.0
    for point in points:
        odds = 1e-300
        for index in range(len(parts)):
            part, track = parts[index], tracks[members[index]]
            dx, dy = point.x - track.next_x, point.y - track.next_y
            along = (dx * part.cos + dy * part.sin) * part.along
            across = (dy * part.cos - dx * part.sin) * part.across
            # Close to a bell curve, but cheaper, and never zero for a far pixel.
            falloff = 1 + (along * along + across * across) / 16
            part.odds = part.claim / falloff**8
            odds += part.odds
        for part in parts:
            weight = point.weight * part.odds / odds
            part.total += weight
            part.mass += point.depth * part.odds / odds
            part.x += weight * point.x
            part.y += weight * point.y
            part.xx += weight * point.x * point.x
            part.xy += weight * point.x * point.y
            part.yy += weight * point.y * point.y


@kernel
def split_blob(
    blob: Record,
    runs: Records,
    frame: Grey,
    ground: Array,
    contrast: Contrast,
    body: Body,
    tracks: Records,
    members: Array,
) -> None:
    """Fit one ellipse of its own size to each member track, starting from where it is expected.

    Sets each member's `next_x`, `next_y`, `axis` and `share`.
    """
    stride = max(int(body.area_px / POINTS_A_FISH), 1)
    points = _sample_points(blob, runs, frame, ground, contrast, stride)
    parts = np.zeros(len(members), PART)
    masses = 0.0
    for index in range(len(members)):
        part, track = parts[index], tracks[members[index]]
        part.cos, part.sin, part.claim = math.cos(track.axis), math.sin(track.axis), 1.0
        part.along = 4 / track.length_px
        part.across = 4 / max(track.width_px, MIN_WIDTH * track.length_px)
        masses += track.mass
    for _ in range(ROUNDS):
        _gather(points, tracks, members, parts)
        found = 0.0
        for part in parts:
            found += part.mass
        for index in range(len(members)):
            part, track = parts[index], tracks[members[index]]
            x, y = part.x / part.total, part.y / part.total
            xx, yy = part.xx / part.total - x * x, part.yy / part.total - y * y
            axis = math.atan2(2 * (part.xy / part.total - x * y), xx - yy) / 2
            part.cos, part.sin = math.cos(axis), math.sin(axis)
            # A fish with less than its share of the blob presses its claim harder.
            part.claim *= min(max(found * track.mass / masses / part.mass, 0.5), 2.0)
            track.next_x, track.next_y, track.axis = x, y, axis
            track.share = blob.mass * part.mass / found
