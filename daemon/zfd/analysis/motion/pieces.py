"""An input's frames in pieces of a fixed size, each frame with the time at which it ends."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array
from zfd.core.rows import Block, join_blocks
from zfd.layouts import passages

PIECE_ROWS = 200_000
MIN_PIECE_FRAMES = 1024


class Piece(NamedTuple):
    """Positions have shape (frames, tracks). A frame ends at the next one unless a gap follows."""

    block: Block
    frames: Array
    times_s: Array
    ends_s: Array
    x_px: Array
    y_px: Array
    is_last: bool

    def intervals(self, edges_s: Array) -> Array:
        """Return the interval in which each frame starts; the first for one that starts before."""
        return np.maximum(edges_s.searchsorted(self.times_s, "right") - 1, 0)

    def every(self, interval_s: float) -> Array:
        """Return the rows of the frames that are showing at each multiple of an interval."""
        return np.flatnonzero(
            np.ceil(self.ends_s / interval_s) > np.ceil(self.times_s / interval_s)
        )


def pieces(blocks: Iterable[Block]) -> Iterator[Piece]:
    """Cut blocks afresh, so that results do not depend on how they were stored.

    The next piece is read in a thread while the caller works on this one.
    """
    cut = _cut(blocks)
    with ThreadPoolExecutor(1) as reader:
        try:
            coming = reader.submit(next, cut, None)
            while piece := coming.result():
                coming = reader.submit(next, cut, None)
                yield piece
        finally:
            reader.submit(cut.close)


def _cut(blocks: Iterable[Block]) -> Generator[Piece, None, None]:
    clock = passages.new_clock()
    waiting: list[Block] = []
    ends_s = np.empty(0)  # of each waiting frame's predecessor
    for block in blocks:
        frames, times_s = (block.frames[name].copy() for name in ("frame", "time_s"))
        ends_s = np.concatenate([ends_s, passages.frame_ends(frames, times_s, clock)])
        waiting.append(block)
        size = max(PIECE_ROWS // max(block.tracks.shape[1], 1), MIN_PIECE_FRAMES)
        while len(ends_s) > size:
            over = len(ends_s) - size
            last = waiting.pop()
            whole = join_blocks([*waiting, last.take(slice(-over))])
            yield _piece(whole, ends_s[1 : size + 1], False)
            waiting, ends_s = [last.take(slice(-over, None))], ends_s[size:]
    if waiting:
        last_end_s = clock["time_s"] + clock["interval_s"]
        yield _piece(join_blocks(waiting), np.concatenate([ends_s[1:], last_end_s]), True)


def _piece(block: Block, ends_s: Array, is_last: bool) -> Piece:
    frames, times_s = (block.frames[name].copy() for name in ("frame", "time_s"))
    x_px, y_px = (block.tracks[name].astype(np.float64) for name in ("x_px", "y_px"))
    return Piece(block, frames, times_s, ends_s, x_px, y_px, is_last)
