"""A video of tracks and zones over the footage, for checking a result by eye."""

import math
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from zfd.capture.encoding import VideoWriter
from zfd.capture.opening import open_source
from zfd.capture.source import Picture
from zfd.core.arrays import Array, Records
from zfd.core.errors import ZfdError
from zfd.core.rows import MISSING, Block, join_blocks
from zfd.core.timing import clock_s
from zfd.formats.drawing import ARENA, draw_fish, draw_layout, draw_text
from zfd.formats.tracked import Tracked
from zfd.store.header import VIDEO_FILE
from zfd.store.recording import Recording

TRAIL_S = 0.5
"""Of the video's own time, so that a faster replay shows more of the path."""
BARE_TRAIL_S = 2.0
"""With no footage, the trail is all that there is to see."""
MAX_TRAIL_ROWS = 3000
MAX_FPS = 60
SAME_TIME_S = 1e-4
BLANK_GREY = 32
USUAL_LENGTH_PX = 20.0


class _Moment(NamedTuple):
    frame: int
    clock_s: float
    trails: Records
    """The tracks of the frames up to this one."""
    arenas: Records
    names: dict[int, str | None]


class _Footage:
    """A recording's video, if it is at hand, and how far the camera had been nudged."""

    def __init__(self, recording: Recording | None) -> None:
        self._recording = recording
        self.pictures = _pictures(recording) if recording else None
        self._shown = next(self.pictures, None) if self.pictures else None
        self._nudges = deque(recording.read_events(kind="nudge") if recording else ())
        self.shift = 0, 0

    def at(self, moment: _Moment) -> Array | None:
        """Return the picture of a moment; moments must come in order."""
        while self._nudges and self._nudges[0].frame <= moment.frame:
            nudge = self._nudges.popleft()
            self.shift = nudge.dx_px or 0, nudge.dy_px or 0
        timed = self._recording and self._recording.header.timed
        wanted_s = moment.clock_s if timed else clock_s(moment.frame, None)
        while self.pictures and self._shown:
            ahead_s = clock_s(self._shown.frame, self._shown.time_s) - wanted_s
            if ahead_s > -SAME_TIME_S:
                return self._shown.colour().copy() if ahead_s < SAME_TIME_S else None
            self._shown = next(self.pictures, None)
        return None


def write_overlay(
    setups: list[Tracked], path: Path, start_s: float, end_s: float, speed: float = 1.0
) -> bool:
    """Draw one input, under each layout that it has had; say whether there was footage.

    Without footage the ground is the scene, or blank. Above its own speed, frames are left out.
    """
    footage = _Footage(setups[0].recording)
    trail_s = max(speed, 1) * (TRAIL_S if footage.pictures else BARE_TRAIL_S)
    tick_s = speed / MAX_FPS if speed > 1 else 0
    first_s, size = None, None
    # Half the time for twice the size suits a video that is watched once.
    with VideoWriter(path, quality=23, preset="ultrafast") as video:
        for tracked in setups:
            grounds: dict[tuple[int, int], Array] = {}
            for moment in _moments(tracked.blocks(start_s, end_s), tracked, trail_s, tick_s):
                picture = footage.at(moment)
                if picture is None:
                    if footage.shift not in grounds:
                        grounds = {footage.shift: _ground(tracked, footage.shift)}
                    picture = grounds[footage.shift].copy()
                elif picture.shape[1::-1] == tracked.layout.size_px:
                    draw_layout(picture, tracked.layout, footage.shift)
                else:
                    raise ZfdError(f"the source of {tracked.name} is no longer what was tracked")
                _draw(picture, tracked, moment, footage.shift)
                first_s = moment.clock_s if first_s is None else first_s
                size = size or _even_size(picture)
                video.write(_padded(picture, size), (moment.clock_s - first_s) / speed)
    if first_s is None:
        raise ZfdError(f"{setups[0].name} has no frames in that time")
    return footage.pictures is not None


def _pictures(recording: Recording) -> Iterator[Picture] | None:
    header, saved = recording.header, recording.folder / VIDEO_FILE
    if saved.is_file():
        return open_source([str(saved)], None).pictures()
    if all(Path(address).exists() for address in header.source) and not header.live:
        return open_source(list(header.source), header.settings.get("fps")).pictures()
    return None


def _moments(
    blocks: Iterator[Block], tracked: Tracked, trail_s: float, tick_s: float
) -> Iterator[_Moment]:
    """Yield the first frame of each tick, or every frame if `tick_s` is 0."""
    earlier: list[Block] = []
    for block in blocks:
        names, whole = tracked.names(block), join_blocks([*earlier, block])
        frames, times_s = whole.frames["frame"], whole.clock_s()
        rows = np.arange(len(frames) - len(block.frames), len(frames))
        if tick_s:
            rows = rows[np.diff((times_s + SAME_TIME_S) // tick_s, prepend=-math.inf)[rows] > 0]
        starts = np.maximum(times_s.searchsorted(times_s - trail_s), _run_starts(frames))
        for row in rows.tolist():
            trails = whole.tracks[max(starts[row], row - MAX_TRAIL_ROWS) : row + 1]
            yield _Moment(int(frames[row]), float(times_s[row]), trails, whole.arenas[row], names)
        earlier = [whole.take(slice(max(starts[-1], len(frames) - MAX_TRAIL_ROWS), None))]


def _run_starts(frames: Array) -> Array:
    """Return, for each row, the first row since which no frame is absent."""
    after_gap = np.diff(frames, prepend=frames[0]) > 1
    return np.maximum.accumulate(np.arange(len(frames)) * after_gap)


def _ground(tracked: Tracked, shift: tuple[int, int]) -> Array:
    assert tracked.layout.size_px
    grey = tracked.scene
    if grey is None:
        grey = np.full(tracked.layout.size_px[::-1], BLANK_GREY, np.uint8)
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)
    draw_layout(picture, tracked.layout, shift)
    return picture


def _even_size(picture: Array) -> tuple[int, int]:
    """Many players cannot show a video with an odd side."""
    height, width = picture.shape[:2]
    return height + height % 2, width + width % 2


def _padded(picture: Array, size: tuple[int, int]) -> Array:
    if picture.shape[:2] == size:
        return picture
    if _even_size(picture) != size:
        raise ZfdError("the picture's size changes; choose one part with --start and --end")
    below, right = np.subtract(size, picture.shape[:2]).tolist()
    return cv2.copyMakeBorder(picture, 0, below, 0, right, cv2.BORDER_REPLICATE)


def _draw(picture: Array, tracked: Tracked, now: _Moment, shift: tuple[int, int]) -> None:
    rows = now.trails[-1]
    trails = np.stack([now.trails["x_px"].T, now.trails["y_px"].T], axis=-1)
    for index, row in enumerate(rows):
        if row["state"] != MISSING:
            unbroken = np.flatnonzero(np.isnan(trails[index, :, 0])).max(initial=-1) + 1
            track = tracked.first_track + index
            label = now.names.get(int(row["tracklet"])) or str(track)
            trail, length_px = trails[index, unbroken:] + shift, tracked.length_px
            draw_fish(
                picture, track, label, trail, row["heading_deg"], length_px or USUAL_LENGTH_PX
            )
    words = [f"frame {now.frame}", f"{now.clock_s:.2f} s" * tracked.timed]
    missing = int((rows["state"] == MISSING).sum())
    words += [f"{missing} missing" * bool(missing)]
    words += [flag for flag in ("disturbed", "blind") if now.arenas[flag].any()]
    draw_text(picture, "  ".join(filter(None, words)), 6, len(picture) - 8, ARENA)
