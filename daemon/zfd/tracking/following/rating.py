"""How much each blob looks like fish, and not like a speck, a mark or a mirror image."""

import math

import numpy as np

from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel
from zfd.core.rows import MISSING
from zfd.tracking.body import Body

FAINTEST = 0.05
"""The least quality that keeps a track which is already there."""
CONVINCING = 0.4
"""The least quality that draws a track from afar, or brings a missing one back."""
MIN_LIKENESS = 0.25
STIRRING_SHARE = 0.25
SPARE_BLOBS = 12
"""Blobs considered beyond two for each fish. The rest, as in a cloud of food, are the faintest."""
IMAGE_QUALITY = 0.15
IMAGE_REACH = 1.0
"""Body lengths from a fish within which its mirror image is looked for."""


@kernel
def _likeness(blob: Record, body: Body, most_fish: int) -> float:
    """Say from 0 to 1 how closely a blob matches one whole fish, or up to `most_fish` together."""
    fish = min(max(round(blob.mass / body.mass), 1), max(most_fish, 1))
    lengths, widths = blob.length_px / body.length_px, blob.width_px / body.width_px
    misfit = (math.log(blob.mass / body.mass / fish) / 0.6) ** 2
    misfit += (math.log(max(blob.peak, 0.01)) / 0.4) ** 2
    misfit += (math.log(lengths / min(max(lengths, 1), fish)) / (0.45 if fish == 1 else 0.2)) ** 2
    misfit += (math.log(widths) / 0.55) ** 2 if fish == 1 else 0.0
    return math.exp(-misfit / 2) * (blob.relief > 0.35 * blob.peak)


@kernel
def likenesses(blobs: Records, body: Body, most_fish: int) -> Array:
    """Say from 0 to 1 how closely each blob matches one fish, or up to `most_fish` together."""
    return np.array([_likeness(blob, body, most_fish) for blob in blobs])


@kernel
def is_lifeless(blob: Record, body: Body) -> bool:
    """Say whether a rated blob lacks the shape of fish, and is not excused that by moving."""
    if blob.stirring < STIRRING_SHARE:
        return blob.likeness < MIN_LIKENESS
    return blob.mass > 1.3 * body.mass and blob.likeness < MIN_LIKENESS / 4


@kernel
def _own_quality(blob: Record, body: Body) -> float:
    if blob.relief < 0.35 * blob.peak:
        return 0.0
    lengths = blob.length_px / body.length_px
    # A dart spreads a fish's contrast along its path.
    peak = blob.peak * (max(lengths, 1.0) if blob.mass < 1.3 * body.mass else 1.0)
    strong = min(max((peak - 0.2) / 0.5, 0.0), 1.0)
    lengthy = min(lengths / 0.6, 1.0) if body.length_px > 2 * body.width_px else 1.0
    return min(blob.mass / body.mass, 1.0) * strong * lengthy


@kernel
def is_mirror_image(
    blob: Record, fish: Record, body: Body, centre_x: float, centre_y: float
) -> bool:
    """Say whether a blob could be a fish's image in a wall, the floor or the surface.

    An image lies straight out from its fish, away from the arena's centre, and is no stronger.
    """
    dx, dy = blob.x - fish.x, blob.y - fish.y
    if dx * dx + dy * dy > (IMAGE_REACH * body.length_px) ** 2 or blob.mass > 1.3 * fish.mass:
        return False
    outward = dx * (blob.x - centre_x) + dy * (blob.y - centre_y) > 0
    normal = math.atan2(dy, dx)
    mirrored = abs(math.sin(blob.heading + fish.heading - 2 * normal)) < 0.7
    abreast = abs(math.cos(fish.heading - normal)) < 0.7
    return outward and mirrored and abreast


@kernel
def _fish_at_hand(blob: Record, tracks: Records, body: Body) -> int:
    """Count the fish that could be in a blob: those that were beside it, and the missing."""
    count, reach = 0, body.length_px
    for track in tracks:
        count += track.state == MISSING or (
            blob.left - reach < track.x < blob.right + reach
            and blob.top - reach < track.y < blob.bottom + reach
        )
    return count


@kernel
def rate_blobs(
    blobs: Records, tracks: Records, body: Body, arena: Record, max_area_px: float, mirrors: bool
) -> None:
    """Set the `quality`, from 0 to 1, of one arena's blobs."""
    for blob in blobs:
        blob.likeness = _likeness(blob, body, _fish_at_hand(blob, tracks, body))
        blob.quality = _own_quality(blob, body) if blob.area_px <= max_area_px else 0.0
    least = FAINTEST
    while True:
        kept = 0
        for blob in blobs:
            blob.quality *= blob.quality >= least
            kept += blob.quality > 0
        if kept <= 2 * len(tracks) + SPARE_BLOBS or least > 0.9:
            break
        least += 0.1
    if mirrors:
        for blob in blobs:
            for fish in blobs[: len(blobs) * (blob.quality > 0)]:
                if fish.quality > 0 and is_mirror_image(blob, fish, body, arena.x, arena.y):
                    blob.quality *= IMAGE_QUALITY
                    break
