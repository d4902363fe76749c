"""Sharing a blob out among the fish in it.

Each fish is a soft, bendable shape with a blunt head and a thin tail. Pixels go to the shapes that
cover them, the shapes move to their pixels, and this repeats. That the ends differ is what lets
two fish pass head to head without trading places.
"""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Body, Contrast
from zfd.tracking.pixels.blobs import depth_scale, pixel_depth, pixel_weight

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

Points = tuple[Array, Array, Array, Array]
"""x, y, weight and depth. Loops over plain arrays compile to vector instructions."""

PART = np.dtype(
    [
        *[(name, "f8") for name in ("cos", "sin", "along", "across", "bend", "claim")],
        *[(name, "f8") for name in ("total", "mass", "x", "y", "xx", "xy", "yy")],
        *[(name, "f8") for name in ("bow_aside", "bow_bow")],
    ]
)
"""One fish's shape, and its weighted sums over the points."""


@kernel
def _sample_points(
    blob: Record, runs: Records, frame: Grey, ground: Array, contrast: Contrast, stride: int
) -> Points:
    most = int(blob.area_px) // stride + 1
    xs, ys, weights, depths = np.empty(most), np.empty(most), np.empty(most), np.empty(most)
    count = skip = 0
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        column, scale = run.start + skip, depth_scale(run, ground, contrast)
        while column < run.end:
            at = run.row, column
            depths[count] = pixel_depth(frame[at], ground[at], scale, contrast.flicker)
            xs[count], ys[count], weights[count] = column, run.row, pixel_weight(depths[count])
            count += 1
            column += stride
        skip = column - run.end
    return xs[:count], ys[:count], weights[:count], depths[:count]


@kernel
def _cover(part: Record, track: Record, points: Points, odds: Array) -> None:
    """Set the odds that a fish covers each point."""
    xs, ys, _, _ = points
    x, y, cos, sin = track.next_x, track.next_y, part.cos, part.sin
    per_length, per_width, bend, claim = part.along, part.across, part.bend, part.claim
    for point in range(len(odds)):
        dx, dy = xs[point] - x, ys[point] - y
        along = (dx * cos + dy * sin) * per_length
        across = (dy * cos - dx * sin - bend * (along * along - 1)) * per_width
        across *= min(max(1 - NARROWING * along, 0.5), 2.0)
        along *= BLUNTNESS if along > 0 else 1 / BLUNTNESS
        # Close to a bell curve, but cheaper, and never zero for a far pixel.
        odds[point] = claim / (1 + (along * along + across * across) / 8) ** 8


@kernel
def _invert_totals(odds: Array, per_odds: Array) -> None:
    per_odds[:] = 0.0
    for index in range(len(odds)):
        for point in range(len(per_odds)):
            per_odds[point] += odds[index, point]
    for point in range(len(per_odds)):
        per_odds[point] = 1 / per_odds[point]


@kernel
def _gather(part: Record, track: Record, points: Points, odds: Array, per_odds: Array) -> None:
    """Sum the points for one fish, each by that fish's share of the odds."""
    xs, ys, weights, depths = points
    total = mass = sum_x = sum_y = xx = xy = yy = bow_aside = bow_bow = 0.0
    for point in range(len(odds)):
        share = odds[point] * per_odds[point]
        x, y, weight = xs[point], ys[point], weights[point] * share
        dx, dy = x - track.next_x, y - track.next_y
        along = (dx * part.cos + dy * part.sin) * part.along
        bow, aside = along * along - 1, dy * part.cos - dx * part.sin
        total, mass = total + weight, mass + depths[point] * share
        sum_x, sum_y = sum_x + weight * x, sum_y + weight * y
        xx, xy, yy = xx + weight * x * x, xy + weight * x * y, yy + weight * y * y
        bow_aside, bow_bow = bow_aside + weight * bow * aside, bow_bow + weight * bow * bow
    part.total, part.mass, part.x, part.y = total, mass, sum_x, sum_y
    part.xx, part.xy, part.yy, part.bow_aside, part.bow_bow = xx, xy, yy, bow_aside, bow_bow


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
    odds, per_odds = np.empty((len(members), len(points[0]))), np.empty(len(points[0]))
    for _ in range(ROUNDS):
        for index in range(len(members)):
            _cover(parts[index], tracks[members[index]], points, odds[index])
        _invert_totals(odds, per_odds)
        found = 0.0
        for index in range(len(members)):
            _gather(parts[index], tracks[members[index]], points, odds[index], per_odds)
            found += parts[index].mass
        for index in range(len(members)):
            part, track = parts[index], tracks[members[index]]
            _move(part, track)
            # A fish with less than its share of the blob presses its claim harder.
            due = found * track.mass / masses
            part.claim *= min(max(due / part.mass, 0.5), 2.0) ** CLAIM_GAIN
            track.share = blob.mass * part.mass / found
