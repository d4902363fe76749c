"""Deciding which blob each track is in.

Every blob offers a seat for each fish that it could hold, worth more the more of a fish's mass is
there to explain. Tracks take the seats of least total cost. Costs are rough negative log odds.
"""

import math

import numpy as np

from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel
from zfd.core.rows import ALONE, MERGED, MISSING
from zfd.tracking.body import Body
from zfd.tracking.following.matching import cheapest_columns
from zfd.tracking.following.rating import CONVINCING, FAINTEST, MIN_LIKENESS, is_lifeless

SPREAD_LENGTHS = 0.1
SPREAD_MERGED = 0.15
SPREAD_SPEED = 0.3
"""A prediction is off by about SPREAD_LENGTHS body lengths, SPREAD_MERGED more in a crossing, and
SPREAD_SPEED of the last step."""
WANDER_LENGTHS_PER_S = 2.0
COASTING = 0.8
"""The share of its last step that a fish is expected to repeat."""
HEADWAY_LENGTHS = 0.04
"""Fish swim forwards, so a prediction leans this far towards the head."""
RESTED_COST = 4.0
"""However long a fish was out of sight, it may have stayed where it was."""
TURN_COST = 2.0
SIZE_SPREAD = 0.12
"""One fish's mass varies by about this share from frame to frame."""
SEAT_WORTH = 5.0
UNEXPLAINED_SEAT_COST = 4.0
MISSING_COST = 30.0
BARRED = 1e3
WARY_QUALITY = 0.8
RECENT_S = 0.5
SURE_MARGIN = 3.0
SHOWN_ARRIVING, SHOWN_TOUCHING, SHOWN_STAYING = 0.7, 0.3, 0.15
"""The share of its mass that a fish must add to a shared blob: when it comes from afar, when it
swims in, and once it has been covered for MAX_COVERED_S. Otherwise it is hidden, and missing."""
MAX_COVERED_S = 1.0

SEAT = np.dtype([("blob", "i8"), ("rank", "i8"), ("support", "f8")])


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
    track.next_x, track.next_y, track.axis = track.x, track.y, track.heading
    if track.state != MISSING:
        coast = COASTING * min(steps, 2)
        headway = min(HEADWAY_LENGTHS * body.length_px, 2 * math.hypot(track.vx, track.vy))
        track.next_x += coast * track.vx + headway * math.cos(track.heading)
        track.next_y += coast * track.vy + headway * math.sin(track.heading)
    lengths = SPREAD_LENGTHS + SPREAD_MERGED * (track.state == MERGED)
    lengths += WANDER_LENGTHS_PER_S * min(track.unseen_s, 5.0)
    track.spread_px = lengths * body.length_px + SPREAD_SPEED * math.hypot(track.vx, track.vy)
    track.unsure = steps > 2


@kernel
def _offer_seats(blobs: Records, fish: int, body: Body) -> Records:
    seats = np.empty(len(blobs) * fish, SEAT)
    count = 0
    for index in range(len(blobs)):
        blob = blobs[index]
        if blob.quality >= FAINTEST:
            masses = blob.mass / body.mass
            for rank in range(min(int(1.5 * masses + 1.2), fish)):
                seat = seats[count]
                seat.blob, seat.rank, seat.support = index, rank, blob.quality
                seat.support *= min(max(masses - rank, 0.0), 1.0) if rank else 1.0
                count += 1
    return seats[:count]


@kernel
def _motion_cost(track: Record, blob: Record, runs: Records, body: Body) -> tuple[float, bool]:
    """Return the cost of a track's being in a blob, and whether the blob is where it should be."""
    off = math.sqrt((blob.x - track.next_x) ** 2 + (blob.y - track.next_y) ** 2)
    crowd = min(max(blob.mass / body.mass - 1.15, 0.0) / 0.3, 1.0)
    near = False
    if _is_close(track, blob, body):
        gap = _distance_to_pixels(blob, runs, track.next_x, track.next_y)
        off = math.hypot(gap, max(off - crowd * blob.length_px / 2, 0.0))
        near = gap < 0.3 * body.length_px + track.spread_px and track.unseen_s < RECENT_S
    # The cost rises ever more slowly, so one dart is likelier than a chain of tracks shuffling up.
    usual = SPREAD_LENGTHS * body.length_px
    cost = 0.5 * math.log(((track.spread_px**2 + off**2) / usual**2) ** 3 * usual / track.spread_px)
    if off < usual and track.unseen_s < np.inf:
        cost = min(cost, RESTED_COST)
    if track.unseen_s < np.inf and cost < 15:
        turn = TURN_COST * (1 - math.cos(blob.heading - track.heading))
        resized = min((math.log(blob.mass / track.mass) / SIZE_SPREAD) ** 2 / 2, 2.0)
        return min(cost + (1 - crowd) * (turn + resized) + crowd, 15 + cost / 10), near
    return min(cost, 15 + cost / 10), near


@kernel
def _is_close(track: Record, blob: Record, body: Body) -> bool:
    reach = blob.length_px + body.length_px / 2
    return (blob.x - track.next_x) ** 2 + (blob.y - track.next_y) ** 2 < reach**2


@kernel
def _expect_tracks(tracks: Records, blobs: Records) -> None:
    """Set each blob's `claimed` to the mass of the tracks that are expected in it and no other."""
    for blob in blobs:
        blob.claimed = 0.0
    for track in tracks:
        around, count = -1, 0
        for index in range(len(blobs) * (track.state != MISSING)):
            blob = blobs[index]
            if blob.left <= track.next_x < blob.right and blob.top <= track.next_y < blob.bottom:
                around, count = index, count + 1
        if count == 1:
            blobs[around].claimed += track.mass


@kernel
def _price_seats(
    tracks: Records, seats: Records, blobs: Records, runs: Records, body: Body, wary: bool
) -> tuple[Array, Array]:
    """Return, a row a track, the cost of each seat, then of being missing; and which are near."""
    costs = np.full((len(tracks), len(seats) + len(tracks)), BARRED)
    costs[:, len(seats) :] = MISSING_COST
    nears = np.zeros(costs.shape, np.bool_)
    for row in range(len(tracks)):
        track, cost, near, possible = tracks[row], 0.0, False, False
        for column in range(len(seats)):
            seat = seats[column]
            blob = blobs[seat.blob]
            if seat.rank == 0:
                room = blob.claimed == 0 or blob.mass - blob.claimed > SHOWN_TOUCHING * track.mass
                possible = room or _is_close(track, blob, body)
                cost, near = _motion_cost(track, blob, runs, body) if possible else (0.0, False)
            if not possible:
                continue
            price = cost - SEAT_WORTH * seat.support
            if seat.rank:
                price += UNEXPLAINED_SEAT_COST * max(1 - seat.support / 0.2, 0.0)
            allowed = seat.support >= (WARY_QUALITY if wary else CONVINCING)
            if is_lifeless(blob, body):
                held = track.state != MISSING and blob.likeness > MIN_LIKENESS / 4
                allowed = near and (track.has_moved or held)
            else:
                allowed |= near
            costs[row, column], nears[row, column] = price if allowed else BARRED, near
    return costs, nears


@kernel
def _bar_unseen_fish(
    tracks: Records, blobs: Records, seats: Records, costs: Array, nears: Array, chosen: Array
) -> bool:
    """Bar one track from each blob that shows too little of it; say whether there were any."""
    worst, worst_costs = np.full(len(blobs), -1), np.full(len(blobs), -np.inf)
    for row in range(len(tracks)):
        track = tracks[row]
        if track.blob < 0 or blobs[track.blob].owners < 2:
            track.shown = 1.0
            continue
        blob = blobs[track.blob]
        track.shown = (blob.mass - blob.claimed) / track.mass + 1
        if track.state == MISSING or not nears[row, chosen[row]]:
            needed = SHOWN_ARRIVING
        elif track.state == ALONE:
            needed = SHOWN_TOUCHING
        else:
            needed = SHOWN_STAYING if track.covered_s > MAX_COVERED_S else -np.inf
        first_seat = chosen[row] - seats[chosen[row]].rank
        cost = costs[row, first_seat] + BARRED * (needed == SHOWN_ARRIVING)
        if track.shown < needed and cost > worst_costs[track.blob]:
            worst[track.blob], worst_costs[track.blob] = row, cost
    barred = False
    for column in range(len(seats)):
        seat = seats[column]
        row = worst[seat.blob]
        if row < 0:
            continue
        costs[row, column], barred = BARRED, True
        # Every other track from afar would fail in the same way, one round after another.
        if not nears[row, column]:
            incumbents = False
            for other in range(len(tracks)):
                incumbents |= nears[other, column] and tracks[other].blob == seat.blob
            surplus = seat.rank >= blobs[seat.blob].owners - 1
            for other in range(len(tracks) * (incumbents or surplus)):
                if not nears[other, column] and (surplus or tracks[other].blob != seat.blob):
                    costs[other, column] = BARRED
    return barred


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
    tracks: Records, blobs: Records, runs: Records, body: Body, steps: int, wary: bool
) -> None:
    """Set each track's `blob` to an index into rated `blobs`, or −1, and count their `owners`.

    The frame is `steps` after the last. When `wary`, as with a net in the water, only a very good
    blob draws a track from afar.
    """
    for track in tracks:
        _predict(track, body, steps)
    seats = _offer_seats(blobs, len(tracks), body)
    _expect_tracks(tracks, blobs)
    costs, nears = _price_seats(tracks, seats, blobs, runs, body, wary)
    while True:
        chosen = cheapest_columns(costs)
        for blob in blobs:
            blob.owners, blob.claimed = 0, 0.0
        for row in range(len(tracks)):
            track = tracks[row]
            track.blob = seats[chosen[row]].blob if chosen[row] < len(seats) else -1
            if track.blob >= 0:
                blobs[track.blob].owners += 1
                blobs[track.blob].claimed += track.mass
        if not _bar_unseen_fish(tracks, blobs, seats, costs, nears, chosen):
            break
    _mark_unsure(tracks, costs, chosen)
