"""One frame's step for all tracks: rate the blobs, link, split, update, and write the rows."""

import math

import numpy as np

from zfd.core.arrays import Array, Grey, Record, Records
from zfd.core.kernel import kernel
from zfd.core.rows import ALONE, MERGED, MISSING
from zfd.tracking.body import Body, Contrast
from zfd.tracking.following.linking import SHOWN_STAYING, link_arena
from zfd.tracking.following.rating import CONVINCING, is_lifeless, rate_blobs
from zfd.tracking.following.splitting import split_blob

OWN_SIZE_RATE = 0.05
DOUBT_MARGIN = 0.2
DOUBT_LIMIT = 1.5
"""A track leaves its blob once a free one has been better, beyond the margin, by this much in sum
over frames: three frames for a speck against a fish, and never for two blobs that are alike."""
UNMOVED_TRUST = 0.6
"""A blob that has never moved may be a mark on the tank, so it gives way to one that swims."""
STILL_SHARE, STILL_TRUST = 0.05, 0.1
"""In a blob that barely stirs, fish move only this far to each new fit, whose jitter is noise."""
SPARE_QUALITY = 0.8
DART_S = 0.2
"""For this long after a fish vanishes, it may be a faint streak."""


@kernel
def _link_blobs(
    blobs: Records,
    runs: Records,
    body: Body,
    mirrors: bool,
    max_area_px: float,
    steps: int,
    arenas: Records,
    tracks: Records,
    states: Records,
) -> bool:
    """Give each track a blob; say whether a fish that was just in view has none.

    `blobs` lie together arena by arena. Calling this again for the same frame does no harm.
    """
    end = 0
    for number in range(len(arenas)):
        arena = arenas[number]
        arena.first_blob = end
        while end < len(blobs) and blobs[end].arena == number:
            end += 1
        arena.end_blob = end
        found, own = blobs[arena.first_blob : end], tracks[arena.first_track : arena.end_track]
        rate_blobs(found, own, body, arena, max_area_px, mirrors)
        for track in own:
            if track.mass == 0:
                track.mass, track.length_px = body.mass, body.length_px
                track.width_px = body.width_px
        link_arena(own, found, runs, body, steps, states[number].disturbed)
    vanished = False
    for track in tracks:
        vanished |= track.blob < 0 and track.unseen_s < DART_S
    return vanished


@kernel
def _turn_head(track: Record, blob: Record, state: int, body: Body) -> None:
    """The heavier end is the head; where that is unclear, motion and the last heading decide."""
    forward = 0.2 * math.cos(track.axis - track.heading) * (track.state != MISSING)
    if state == ALONE:
        ahead = math.cos(track.axis) * track.vx + math.sin(track.axis) * track.vy
        forward += blob.taper + min(max(2 * ahead / body.length_px, -0.3), 0.3)
    track.heading = (track.axis + math.pi * (forward < 0)) % math.tau


@kernel
def _update(track: Record, blob: Record, state: int, body: Body, steps: int) -> None:
    """Move a track to where it was found."""
    if track.state == MISSING:
        track.vx = track.vy = 0.0
    else:
        trust = 0.8 if state == ALONE and track.state == ALONE else 0.4
        track.vx += trust * ((track.next_x - track.x) / steps - track.vx)
        track.vy += trust * ((track.next_y - track.y) / steps - track.vy)
    leap = math.hypot(track.next_x - track.x, track.next_y - track.y) / body.length_px
    if track.unseen_s == np.inf or (track.state == MISSING and leap > 1):
        track.home_x, track.home_y, track.has_moved = track.next_x, track.next_y, False
    track.x, track.y, track.unseen_s = track.next_x, track.next_y, 0.0
    from_home = math.hypot(track.x - track.home_x, track.y - track.home_y)
    track.has_moved |= from_home > body.length_px / 2
    _turn_head(track, blob, state, body)
    track.left, track.top, track.right, track.bottom = blob.left, blob.top, blob.right, blob.bottom
    if state == ALONE and 0.5 < blob.mass / body.mass < 1.6:
        track.mass += OWN_SIZE_RATE * (blob.mass - track.mass)
        track.length_px += OWN_SIZE_RATE * (blob.length_px - track.length_px)
        track.width_px += OWN_SIZE_RATE * (blob.width_px - track.width_px)


@kernel
def _doubt_weakest(tracks: Records, blobs: Records, body: Body) -> float:
    """Let the track with least to stand on doubt its blob; return the best free seat's quality."""
    best_free = 0.0
    for blob in blobs:
        room = min((blob.mass - blob.claimed) / body.mass - 0.2, 1.0) if blob.owners else 1.0
        best_free = max(best_free, room * blob.quality * (not is_lifeless(blob, body)))
    weakest, least = -1, np.inf
    for index in range(len(tracks)):
        track = tracks[index]
        if track.blob >= 0:
            support = blobs[track.blob].quality * min(max(track.shown, 0.0) + 0.3, 1.0)
            support *= (
                1.0
                if track.has_moved and not is_lifeless(blobs[track.blob], body)
                else UNMOVED_TRUST
            )
            # Of equals, the one already in doubt stays so.
            if support - 0.01 * track.doubt < least:
                weakest, least = index, support - 0.01 * track.doubt
    lead = best_free - least - DOUBT_MARGIN
    for index in range(len(tracks)):
        doubted = index == weakest and lead > 0 and best_free >= CONVINCING
        tracks[index].doubt = tracks[index].doubt + lead if doubted else 0.8 * tracks[index].doubt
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
def _members(tracks: Records, blob: int, owners: int) -> Array:
    members, count = np.empty(owners, np.int64), 0
    for index in range(len(tracks)):
        if tracks[index].blob == blob:
            members[count] = index
            count += 1
    return members


@kernel
def _move_tracks(
    blobs: Records,
    runs: Records,
    frame: Grey,
    ground: Array,
    contrast: Contrast,
    body: Body,
    steps: int,
    elapsed_s: float,
    arenas: Records,
    tracks: Records,
    rows: Records,
    states: Records,
    tracklets: int,
) -> int:
    """Move linked tracks into this frame and fill `rows`; return the next tracklet's number."""
    for number in range(len(arenas)):
        arena = arenas[number]
        found = blobs[arena.first_blob : arena.end_blob]
        own = tracks[arena.first_track : arena.end_track]
        states[number].spare = _doubt_weakest(own, found, body) > SPARE_QUALITY
        for index in range(len(found)):
            if found[index].owners > 1:
                members = _members(own, index, found[index].owners)
                split_blob(found[index], runs, frame, ground, contrast, body, own, members)
        for index in range(len(own)):
            track, state, area_px = own[index], MISSING, 0.0
            if track.doubt > DOUBT_LIMIT:
                track.doubt, track.unseen_s = 0.0, np.inf
            elif track.blob < 0:
                track.unseen_s += elapsed_s
            else:
                blob = found[track.blob]
                state = ALONE if blob.owners == 1 else MERGED
                if state == ALONE:
                    track.next_x, track.next_y = blob.x, blob.y
                    track.axis, track.share = blob.heading, blob.mass
                elif blob.stirring < STILL_SHARE and track.state == MERGED:
                    track.next_x = track.x + STILL_TRUST * (track.next_x - track.x)
                    track.next_y = track.y + STILL_TRUST * (track.next_y - track.y)
                    track.axis = track.heading + STILL_TRUST * math.sin(track.axis - track.heading)
                covered = track.shown < SHOWN_STAYING
                track.covered_s = track.covered_s + elapsed_s if covered else 0.0
                area_px = blob.area_px * track.share / blob.mass
                _update(track, blob, state, body, steps)
                if state != track.state or (track.unsure and state == ALONE):
                    track.tracklet = tracklets
                    tracklets += 1
            track.state = state
            _write_row(rows[arena.first_track + index], track, area_px)
    return tracklets


@kernel
def follow_blobs(
    blobs: Records, runs: Records, frame: Grey, ground: Array, contrast: Contrast, body: Body,
    mirrors: bool, max_area_px: float, steps: int, elapsed_s: float, final: bool, arenas: Records,
    tracks: Records, rows: Records, states: Records, tracklets: int,
) -> int:  # fmt: skip
    """Move the tracks into this frame and fill `rows`; return the next tracklet's number.

    If a fish has just vanished and this look is not `final`, return −1 and move nothing.
    """
    vanished = _link_blobs(blobs, runs, body, mirrors, max_area_px, steps, arenas, tracks, states)
    if vanished and not final:
        return -1
    return _move_tracks(
        blobs, runs, frame, ground, contrast, body, steps, elapsed_s, arenas, tracks, rows, states,
        tracklets,
    )  # fmt: skip
