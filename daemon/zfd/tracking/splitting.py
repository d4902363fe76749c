"""Sharing a blob out among the fish in it.

Each fish is a soft, bendable shape with a blunt head and a thin tail. Pixels go to the shapes that
cover them, the shapes move to their pixels, and this repeats. That the ends differ is what lets
two fish pass head to head without trading places.
"""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.blobs import depth_scale, pixel_depth, pixel_weight
from zfd.tracking.body import Body, Contrast

POINTS_A_FISH = 60
"""Enough pixels to place a fish to a hundredth of its length, whatever its size."""
ROUNDS = 6
BLUNTNESS = 1.2
"""The shape falls off this much faster ahead of its centroid, and this much slower behind it."""
NARROWING = 0.3
"""The shape narrows by this share for each quarter of a body length towards the tail."""
MAX_BEND = 0.07
"""Body lengths by which the spine may curve aside, a quarter of a length from the centroid."""
CLAIM_GAIN = 0.3

POINT = np.dtype([("x", "f8"), ("y", "f8"), ("weight", "f8"), ("depth", "f8")])
PART = np.dtype(
    [
        *[(name, "f8") for name in ("cos", "sin", "along", "across", "bend", "claim")],
        *[(name, "f8") for name in ("odds", "bow", "aside")],
        *[(name, "f8") for name in ("total", "mass", "x", "y", "xx", "xy", "yy")],
        *[(name, "f8") for name in ("bow_aside", "bow_bow")],
    ]
)
"""One fish's shape, its view of the current point, and its weighted sums over the points."""


@kernel
def _sample_points(
    blob: Record, runs: Records, frame: Grey, ground: Array, contrast: Contrast, stride: int
) -> Records:
    points = np.empty(int(blob.area_px) // stride + 1, POINT)
    count = skip = 0
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        column, scale = run.start + skip, depth_scale(run, ground, contrast)
        while column < run.end:
            point = points[count]
            at = run.row, column
            point.depth = pixel_depth(frame[at], ground[at], scale, contrast.flicker)
            point.x, point.y, point.weight = column, run.row, pixel_weight(point.depth)
            count += 1
            column += stride
        skip = column - run.end
    return points[:count]


@kernel
def _cover(part: Record, dx: float, dy: float) -> None:
    """Set the odds that a fish covers the point (dx, dy) from its centroid."""
    along = (dx * part.cos + dy * part.sin) * part.along
    part.bow, part.aside = along * along - 1, dy * part.cos - dx * part.sin
    across = (part.aside - part.bend * part.bow) * part.across
    across *= min(max(1 - NARROWING * along, 0.5), 2.0)
    along *= BLUNTNESS if along > 0 else 1 / BLUNTNESS
    # Close to a bell curve, but cheaper, and never zero for a far pixel.
    part.odds = part.claim / (1 + (along * along + across * across) / 8) ** 8


@kernel
def _gather(points: Records, tracks: Records, members: Array, parts: Records) -> None:
    """Add each point to the sums of each fish, by how well that fish covers it."""
    for part in parts:
        part.total = part.mass = part.x = part.y = part.xx = part.xy = part.yy = 0.0
        part.bow_aside = part.bow_bow = 0.0
    for point in points:
        odds = 0.0
        for index in range(len(parts)):
            track = tracks[members[index]]
            _cover(parts[index], point.x - track.next_x, point.y - track.next_y)
            odds += parts[index].odds
        per_odds = 1 / odds
        for part in parts:
            share = part.odds * per_odds
            weight = point.weight * share
            part.total += weight
            part.mass += point.depth * share
            part.x += weight * point.x
            part.y += weight * point.y
            part.xx += weight * point.x * point.x
            part.xy += weight * point.x * point.y
            part.yy += weight * point.y * point.y
            part.bow_aside += weight * part.bow * part.aside
            part.bow_bow += weight * part.bow * part.bow


@kernel
def _move(part: Record, track: Record) -> None:
    """Put a shape on the points that it gathered, its head still the same way round."""
    x, y = part.x / part.total, part.y / part.total
    xx, yy = part.xx / part.total - x * x, part.yy / part.total - y * y
    axis = math.atan2(2 * (part.xy / part.total - x * y), xx - yy) / 2
    axis += math.pi * (math.cos(axis - track.axis) < 0)
    track.next_x, track.next_y, track.axis = x, y, axis
    part.cos, part.sin = math.cos(axis), math.sin(axis)
    most = MAX_BEND * track.length_px
    part.bend = min(max(part.bow_aside / (part.bow_bow + 0.3 * part.total), -most), most)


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
    """Set each member track's `next_x`, `next_y`, `axis` and `share`, from its prediction."""
    stride = max(int(body.area_px / POINTS_A_FISH), 1)
    points = _sample_points(blob, runs, frame, ground, contrast, stride)
    parts: Records = np.zeros(len(members), PART)
    masses = 0.0
    for index in range(len(members)):
        part, track = parts[index], tracks[members[index]]
        part.cos, part.sin, part.claim = math.cos(track.axis), math.sin(track.axis), 1.0
        part.along, part.across = 4 / track.length_px, 4 / track.width_px
        masses += track.mass
    for _ in range(ROUNDS):
        _gather(points, tracks, members, parts)
        found = 0.0
        for part in parts:
            found += part.mass
        for index in range(len(members)):
            part, track = parts[index], tracks[members[index]]
            _move(part, track)
            # A fish with less than its share of the blob presses its claim harder.
            due = found * track.mass / masses
            part.claim *= min(max(due / part.mass, 0.5), 2.0) ** CLAIM_GAIN
            track.share = blob.mass * part.mass / found
