"""One frame's step for all tracks: link, split, update, and write the rows."""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.tracking.body import Body, Contrast
from zfd.tracking.linking import CONVINCING, FAINTEST, blob_quality, link_arena
from zfd.tracking.splitting import split_blob
from zfd.core.rows import ALONE, MERGED, MISSING

OWN_SIZE_RATE = 0.05
DOUBT_MARGIN = 0.2
DOUBT_LIMIT = 1.5
"""A track leaves its blob once a free one has been better, beyond the margin, by this much in sum
over frames: three frames for a speck against a fish, and never for two blobs that are alike."""
UNMOVED_TRUST = 0.6
"""A blob that has never moved may be a mark on the tank, so it gives way to one that swims."""
SPARE_BLOBS = 12
"""Blobs considered beyond two for each fish. The rest, as in a cloud of food, are the faintest."""


@kernel
def _rate_blobs(blobs: Records, body: Body, max_area_px: float, fish: int) -> Array:
    """Return each blob's quality, lowered for what may be the mirror image of a neighbour."""
    quality = np.zeros(len(blobs))
    for index in range(len(blobs)):
        if blobs[index].area_px <= max_area_px:
            quality[index] = blob_quality(blobs[index], body)
    least = FAINTEST
    while True:
        kept = 0
        for index in range(len(blobs)):
            quality[index] *= quality[index] >= least
            kept += quality[index] > 0
        if kept <= 2 * fish + SPARE_BLOBS or least > 0.9:
            return quality
        least += 0.1


@kernel
def _update(track: Record, blob: Record, state: int, body: Body, steps: int) -> None:
    """Move a track to `next_x`, `next_y`."""
    if track.state == MISSING:
        track.vx = track.vy = 0.0
    else:
        trust = 0.8 if state == ALONE and track.state == ALONE else 0.4
        track.vx += trust * ((track.next_x - track.x) / steps - track.vx)
        track.vy += trust * ((track.next_y - track.y) / steps - track.vy)
    if track.unseen_s == np.inf:
        track.home_x, track.home_y = track.next_x, track.next_y
    track.x, track.y, track.unseen_s = track.next_x, track.next_y, 0.0
    track.has_moved |= math.hypot(track.x - track.home_x, track.y - track.home_y) > body.length_px / 2
    # The heavier end is the head; where that is unclear, the last heading and the motion decide.
    cos, sin = math.cos(track.axis), math.sin(track.axis)
    forward = 0.2 * math.cos(track.axis - track.heading) * (track.state != MISSING)
    forward += min(max(2 * (cos * track.vx + sin * track.vy) / body.length_px, -0.3), 0.3)
    forward += blob.taper if state == ALONE else 0.0
    track.heading = track.axis if forward >= 0 else track.axis + math.pi
    track.left, track.top, track.right, track.bottom = blob.left, blob.top, blob.right, blob.bottom
    if state == ALONE and 0.5 < blob.mass / body.mass < 1.6:
        rate = OWN_SIZE_RATE
        track.mass += rate * (blob.mass - track.mass)
        track.length_px += rate * (blob.length_px - track.length_px)
        track.width_px += rate * (blob.width_px - track.width_px)


@kernel
def _doubt_weakest(
    tracks: Records, blobs: Records, quality: Array, owners: Array, body: Body
) -> float:
    """Let the track with least to stand on doubt its blob; return the best free blob's quality."""
    best_free = 0.0
    for index in range(len(blobs)):
        room = quality[index]
        if owners[index]:
            room *= min(blobs[index].mass / body.mass - owners[index] - 0.2, 1.0)
        best_free = max(best_free, room)
    weakest, least = -1, np.inf
    for index in range(len(tracks)):
        track = tracks[index]
        if track.blob >= 0:
            surplus = blobs[track.blob].mass / body.mass - owners[track.blob] + 1
            support = quality[track.blob]
            if owners[track.blob] > 1:
                support *= min(max(surplus, 0.0) + 0.3, 1.0)
            support *= 1.0 if track.has_moved else UNMOVED_TRUST
            rank = support - 0.01 * track.doubt + 0.001 * track.share / body.mass
            if rank < least:
                weakest, least = index, rank
    for index in range(len(tracks)):
        track = tracks[index]
        lead = best_free - least - DOUBT_MARGIN
        doubted = index == weakest and lead > 0 and best_free >= CONVINCING
        track.doubt = track.doubt + lead if doubted else 0.8 * track.doubt
    return best_free


@kernel
def _write_row(row: Record, track: Record, area_px: float) -> None:
    row.state = track.state
    if track.state == MISSING:
        row.tracklet = -1
        row.x_px = row.y_px = row.area_px = row.heading_deg = np.nan
    else:
        row.tracklet, row.x_px, row.y_px, row.area_px = track.tracklet, track.x, track.y, area_px
        row.heading_deg = -math.degrees(track.heading) % 360


@kernel
def follow_blobs(
    blobs: Records,
    runs: Records,
    frame: Grey,
    ground: Array,
    contrast: Contrast,
    body: Body,
    steps: int,
    elapsed_s: float,
    max_area_px: float,
    first_tracks: Array,
    tracks: Records,
    rows: Records,
    arenas: Records,
    tracklets: int,
) -> int:
    """Move every track into this frame and fill `rows`; return the new count of tracklets."""
    own_blobs = np.empty_like(blobs)
    for number in range(len(arenas)):
        arena = arenas[number]
        count = 0
        for index in range(len(blobs)):
            if blobs[index].arena == number:
                own_blobs[count] = blobs[index]
                count += 1
        found, own = own_blobs[:count], tracks[first_tracks[number] : first_tracks[number + 1]]
        quality = _rate_blobs(found, body, max_area_px, len(own))
        for track in own:
            if track.mass == 0:
                track.mass, track.length_px, track.width_px = body.mass, body.length_px, body.width_px
        link_arena(own, found, quality, runs, body, steps, arena.disturbed)
        owners, members = np.zeros(count, np.int64), np.zeros(len(own), np.int64)
        for track in own:
            if track.doubt > DOUBT_LIMIT:
                track.blob, track.doubt, track.unseen_s, track.has_moved = -1, 0.0, np.inf, False
            if track.blob >= 0:
                owners[track.blob] += 1
        for index in range(count):
            if owners[index] > 1:
                size = 0
                for member in range(len(own)):
                    members[size] = member
                    size += own[member].blob == index
                    if size == owners[index]:
                        break
                split_blob(found[index], runs, frame, ground, contrast, body, own, members[:size])
        for index in range(len(own)):
            track = own[index]
            state, area_px = MISSING, 0.0
            if track.blob < 0:
                track.unseen_s += elapsed_s
            else:
                blob = found[track.blob]
                state = ALONE if owners[track.blob] == 1 else MERGED
                if state == ALONE:
                    track.next_x, track.next_y = blob.x, blob.y
                    track.axis, track.share = blob.heading, blob.mass
                hidden = state == MERGED and blob.mass / body.mass < owners[track.blob] - 0.8
                track.crowded_s = track.crowded_s + elapsed_s if hidden else 0.0
                area_px = blob.area_px * track.share / blob.mass
                _update(track, blob, state, body, steps)
                if state != track.state or (track.unsure and state == ALONE):
                    track.tracklet = tracklets
                    tracklets += 1
            track.state = state
            _write_row(rows[first_tracks[number] + index], track, area_px)
        arena.spare = _doubt_weakest(own, found, quality, owners, body) > 0.8
    return tracklets
