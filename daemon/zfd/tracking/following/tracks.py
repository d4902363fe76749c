"""The state of a track between frames."""

import numpy as np

from zfd.core.arrays import Array, Records

TRACK = np.dtype(
    [
        *[(name, "i4") for name in ("arena", "state", "blob", "left", "top", "right", "bottom")],
        ("tracklet", "i8"),
        *[(name, "f8") for name in ("x", "y", "vx", "vy", "heading", "unseen_s")],
        *[(name, "f8") for name in ("mass", "length_px", "width_px")],
        *[(name, "f8") for name in ("next_x", "next_y", "spread_px", "axis", "share", "doubt")],
        *[(name, "f8") for name in ("home_x", "home_y", "shown", "covered_s")],
        *[(name, "?") for name in ("has_moved", "unsure")],
    ],
    align=True,
)
"""One fish between frames. Tracks lie together, arena by arena.

The box is that of the blob in which it was last seen, and the velocity is in pixels a frame.
`mass`, `length_px` and `width_px` are this fish's own when alone. `next_x`, `next_y` and `axis`
hold first the prediction for a frame and then what was found, of which `share` is the mass.
`shown` is the share of its mass that it adds to its blob. `home` is where it was first seen.
"""

ARENA = np.dtype(
    [
        *[(name, "i8") for name in ("first_track", "end_track", "first_blob", "end_blob")],
        *[(name, "f8") for name in ("x", "y")],
    ]
)
"""Where an arena's tracks and blobs lie in their arrays, and its centre."""


def new_arenas(fish: list[int], spans: Records) -> Records:
    """Return the arenas that hold these numbers of fish and cover these runs of pixels."""
    arenas = np.zeros(len(fish), ARENA)
    arenas["end_track"] = np.cumsum(fish)
    arenas["first_track"] = arenas["end_track"] - fish
    sizes = spans["end"] - spans["start"]

    def total(values: Array) -> Array:
        return np.bincount(spans["arena"], values, len(fish))

    arenas["x"] = total(sizes * (spans["start"] + spans["end"]) / 2) / total(sizes)
    arenas["y"] = total(sizes * spans["row"]) / total(sizes)
    return arenas


def new_tracks(arenas: list[int]) -> Records:
    """Return a track that has not been seen yet for each of these arena indices."""
    tracks = np.zeros(len(arenas), TRACK)
    tracks["arena"] = arenas
    tracks["unseen_s"] = np.inf
    return tracks
