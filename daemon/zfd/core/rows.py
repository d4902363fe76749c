"""What is known of each frame, as arrays. The journal stores these very bytes."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Records
from zfd.core.timing import NOMINAL_FPS

MISSING, ALONE, MERGED = 0, 1, 2
STATE_NAMES = ("missing", "alone", "merged")

GROUP_ROWS = 50_000
"""Rows handled at once: enough to hide the cost of a call, few enough to keep memory flat."""

FRAME_ROW = np.dtype(
    [("frame", "<i8"), ("time_s", "<f8"), ("captured_ns", "<i8"), ("light", "<f4")]
)
"""One frame. `time_s` is NaN for images with no frame rate; `light` is the mean grey level."""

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

    def between(self, start_s: float, end_s: float) -> "Block":
        """Return the frames with start_s ≤ time < end_s."""
        return self.take(slice(*self.clock_s().searchsorted([start_s, end_s])))


def join_blocks(blocks: list[Block]) -> Block:
    """Return successive blocks as one."""
    # Joining bytes is many times faster than np.concatenate, which compares every field.
    return Block(
        *(
            np.frombuffer(b"".join(map(np.ndarray.tobytes, parts)), parts[0].dtype).reshape(
                sum(map(len, parts)), *parts[0].shape[1:]
            )
            for parts in zip(*blocks, strict=True)
        )
    )


def regroup(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join successive blocks into ones of about GROUP_ROWS rows."""
    group: list[Block] = []
    rows = 0
    for block in blocks:
        group.append(block)
        rows += block.tracks.size + block.arenas.size
        if rows >= GROUP_ROWS:
            yield join_blocks(group)
            group, rows = [], 0
    if group:
        yield join_blocks(group)
