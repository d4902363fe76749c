"""The state of a track between frames."""

import numpy as np

from zfd.core.arrays import Records

TRACK = np.dtype(
    [
        *[(name, "i4") for name in ("arena", "state", "blob", "left", "top", "right", "bottom")],
        ("tracklet", "i8"),
        *[(name, "f8") for name in ("x", "y", "vx", "vy", "heading", "unseen_s")],
        *[(name, "f8") for name in ("mass", "length_px", "width_px")],
        *[(name, "f8") for name in ("next_x", "next_y", "spread_px", "axis", "share", "doubt")],
        *[(name, "f8") for name in ("home_x", "home_y", "crowded_s")],
        *[(name, "?") for name in ("has_moved", "unsure")],
    ],
    align=True,
)
"""One fish between frames. Tracks lie together, arena by arena.

The box is that of the blob in which it was last seen, and the velocity is in pixels a frame.
`mass`, `length_px` and `width_px` are this fish's own when alone. `next_x`, `next_y` and `axis`
hold first the prediction for a frame and then what was found, of which `share` is the mass.
`home` is where it was first seen.
"""

def new_tracks(arenas: list[int]) -> Records:
    """Return a track that has not been seen yet for each of these arena indices."""
    tracks = np.zeros(len(arenas), TRACK)
    tracks["arena"] = arenas
    tracks["unseen_s"] = np.inf
    return tracks
