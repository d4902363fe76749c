"""What is known of each frame, as arrays. The journal stores these very bytes."""

from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Records
from zfd.core.timing import NOMINAL_FPS

MISSING, ALONE, MERGED = 0, 1, 2
STATE_NAMES = ("missing", "alone", "merged")

FRAME_ROW = np.dtype([("frame", "<i8"), ("time_s", "<f8"), ("captured_ns", "<i8")])
"""One frame. `time_s` is NaN for images with no frame rate."""

TRACK_ROW = np.dtype(
    [
        ("tracklet", "<i8"),
        *[(name, "<f4") for name in ("x_px", "y_px", "area_px", "heading_deg")],
        ("state", "u1"),
    ]
)
"""One track in one frame. A missing fish has NaN values and tracklet −1."""
MISSING_ROW = np.array((-1, np.nan, np.nan, np.nan, np.nan, MISSING), TRACK_ROW)

ARENA_ROW = np.dtype([("activity_px", "<i4"), ("disturbed", "?"), ("blind", "?"), ("spare", "?")])
"""One arena in one frame. Unknown activity is −1; `spare` is a fish-like blob with no track."""
BLIND_ROW = np.array((-1, False, True, False), ARENA_ROW)


class Block(NamedTuple):
    """Successive frames: shapes (frames,), (frames, tracks) and (frames, arenas)."""

    frames: Records
    tracks: Records
    arenas: Records

    def clock_s(self) -> Array:
        """Return each frame's time, or a nominal one where it has none."""
        times_s = self.frames["time_s"]
        return np.where(np.isnan(times_s), self.frames["frame"] / NOMINAL_FPS, times_s)

    def take(self, rows: Array | slice) -> "Block":
        """Return some of the frames."""
        return Block(self.frames[rows], self.tracks[rows], self.arenas[rows])


def join_blocks(blocks: list[Block]) -> Block:
    """Return successive blocks as one."""
    return Block(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))
