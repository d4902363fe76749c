"""A frame's rows as the entries of a tracks message, for a live tank and a replayed one alike."""

from collections.abc import Callable

from zfd.bus.messages import Position
from zfd.core.arrays import Records
from zfd.core.rows import MERGED
from zfd.layouts.accounting import Accountant


def list_positions(
    tracks: Records,
    arenas: list[str],
    accountant: Accountant,
    name_of: Callable[[int, int], str | None],
) -> list[Position]:
    """List the fish that were seen. `name_of` takes a track's index and its tracklet."""
    first, zones = accountant.first_track, accountant.zones_now()
    return [
        Position(
            arenas[index], first + index, name_of(index, tracklet), round(x, 2), round(y, 2),
            zones[index], round(heading, 1), state == MERGED, tracklet,
        )
        for index, (tracklet, x, y, _, heading, state) in enumerate(tracks.tolist())
        if state
    ]  # fmt: skip
