"""Deciding which blob each track is in.

Every blob offers a seat for each fish that it could hold, worth more the more of a fish's mass is
there to explain. Tracks take the seats of least total cost. Costs are rough negative log odds.
"""

import math

import numpy as np

from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Body
from zfd.tracking.matching import cheapest_columns
from zfd.core.rows import MISSING

SPREAD_LENGTHS = 0.1
SPREAD_SPEED = 0.3
"""A prediction is off by about SPREAD_LENGTHS body lengths plus this share of the last step."""
WANDER_LENGTHS_PER_S = 2.0
COASTING = 0.7
"""The share of its last step that a fish is expected to repeat."""
SEAT_WORTH = 6.0
UNEXPLAINED_SEAT_COST = 4.0
MISSING_COST = 30.0
BARRED = 1e3
FAINTEST = 0.1
"""The least quality that keeps a track which is already there."""
CONVINCING = 0.5
"""The least quality that draws a track from afar, or brings a missing one back."""
RECENT_S = 0.5
MAX_CROWDED_S = 2.0
"""A fish whose blob has shown no sign of it for this long is hidden, and so missing."""
SURE_MARGIN = 3.0

SEAT = np.dtype([("blob", "i8"), ("rank", "i8"), ("support", "f8")])


@kernel
def blob_quality(blob: Record, body: Body) -> float:
    """Say from 0 to 1 how much a blob looks like at least one fish."""
    if blob.relief < 0.35 * blob.peak:
        return 0.0
    slender = body.length_px / body.width_px
    lengthy = min(blob.length_px / body.length_px / 0.6, 1.0) if slender > 2 else 1.0
    return min(blob.mass / body.mass, 1.0) * min(blob.peak / 0.7, 1.0) ** 0.5 * lengthy


@kernel
def _distance_to_pixels(blob: Record, runs: Records, x: float, y: float) -> float:
    nearest = np.inf
    for index in range(blob.first_run, blob.end_run):
        run = runs[index]
        dx = max(run.start - x, x - (run.end - 1), 0.0)
        nearest = min(nearest, dx * dx + (run.row - y) ** 2)
    return math.sqrt(nearest)


@kernel
def _predict(track: Record, body: Body, steps: int) -> None:
    coast = COASTING * min(steps, 2) if track.state != MISSING else 0.0
    track.next_x, track.next_y = track.x + coast * track.vx, track.y + coast * track.vy
    track.axis, track.blob, track.unsure = track.heading, -1, steps > 2
    wander = WANDER_LENGTHS_PER_S * min(track.unseen_s, 5.0)
    speed = math.hypot(track.vx, track.vy)
    track.spread_px = (SPREAD_LENGTHS + wander) * body.length_px + SPREAD_SPEED * speed


@kernel
def _offer_seats(blobs: Records, quality: Array, tracks: Records, body: Body) -> Records:
    seats = np.empty(len(blobs) * len(tracks), SEAT)
    count = 0
    for index in range(len(blobs)):
        blob = blobs[index]
        if quality[index] < FAINTEST:
            continue
        fish = blob.mass / body.mass
        for rank in range(min(int(2 * fish + 1.5), len(tracks))):
            seat = seats[count]
            seat.blob, seat.rank = index, rank
            seat.support = min(max(fish - rank, 0.0), 1.0) * quality[index] if rank else quality[index]
            count += 1
    return seats[:count]


@kernel
def _motion_cost(track: Record, blob: Record, runs: Records, body: Body) -> tuple[float, bool]:
    """Return the cost of a track's being in a blob, and whether the blob is where it should be."""
    distance = math.sqrt((blob.x - track.next_x) ** 2 + (blob.y - track.next_y) ** 2)
    crowd = min(max(blob.mass / body.mass - 1.15, 0.0) / 0.3, 1.0)
    off = distance
    near = False
    if distance < blob.length_px + body.length_px:
        gap = _distance_to_pixels(blob, runs, track.next_x, track.next_y)
        off = math.hypot(gap, max(distance - crowd * blob.length_px / 2, 0.0))
        near = gap < 0.3 * body.length_px + track.spread_px and track.unseen_s < RECENT_S
    cost = 1.5 * math.log((track.spread_px**2 + off**2) / (SPREAD_LENGTHS * body.length_px) ** 2)
    cost -= 0.5 * math.log(track.spread_px / (SPREAD_LENGTHS * body.length_px))
    if track.mass > 0:
        turn = 1 - math.cos(blob.heading - track.heading)
        resized = min((math.log(blob.mass / track.mass) / 0.12) ** 2 / 2, 2.0)
        cost += (1 - crowd) * (0.75 * turn + resized) + crowd
    return min(cost, 15 + cost / 10), near


@kernel
def _seat_costs(
    tracks: Records, seats: Records, blobs: Records, runs: Records, body: Body, wary: bool
) -> Array:
    """Return a row a track: the cost of each seat, then of being missing."""
    costs = np.full((len(tracks), len(seats) + len(tracks)), MISSING_COST)
    for row in range(len(tracks)):
        track = tracks[row]
        cost, near = 0.0, False
        for column in range(len(seats)):
            seat = seats[column]
            blob = blobs[seat.blob]
            if seat.rank == 0:
                cost, near = _motion_cost(track, blob, runs, body)
            price = cost - SEAT_WORTH * seat.support
            allowed = near or seat.support >= (0.8 if wary or seat.rank else CONVINCING)
            if seat.rank and seat.support < 0.2:
                price += UNEXPLAINED_SEAT_COST * (1 - seat.support / 0.2)
                allowed &= track.state != MISSING and track.crowded_s < MAX_CROWDED_S
            costs[row, column] = price if allowed else BARRED
    return costs


@kernel
def _mark_unsure(tracks: Records, costs: Array, chosen: Array) -> None:
    """Flag the tracks that could swap seats at little cost."""
    for row in range(len(tracks)):
        for other in range(row):
            kept = costs[row, chosen[row]] + costs[other, chosen[other]]
            swapped = costs[row, chosen[other]] + costs[other, chosen[row]]
            if swapped - kept < SURE_MARGIN and tracks[row].blob != tracks[other].blob:
                tracks[row].unsure = tracks[other].unsure = True


@kernel
def link_arena(
    tracks: Records, blobs: Records, quality: Array, runs: Records, body: Body, steps: int, wary: bool
) -> None:
    """Set each track's `blob` to an index into `blobs`, or −1, `steps` frames after the last.

    When `wary`, as with a net in the water, only a very good blob draws a track from afar.
    """
    for track in tracks:
        _predict(track, body, steps)
    seats = _offer_seats(blobs, quality, tracks, body)
    costs = _seat_costs(tracks, seats, blobs, runs, body, wary)
    chosen = cheapest_columns(costs)
    for row in range(len(tracks)):
        if chosen[row] < len(seats):
            tracks[row].blob = seats[chosen[row]].blob
    _mark_unsure(tracks, costs, chosen)
