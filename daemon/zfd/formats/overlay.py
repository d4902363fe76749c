"""A video of the footage with its tracks and zones, for checking a result by eye."""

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
from zfd.core.rows import MISSING
from zfd.core.timing import clock_s
from zfd.formats.drawing import ARENA, draw_fish, draw_layout, draw_text
from zfd.store.header import SCENE_FILE, VIDEO_FILE
from zfd.store.recording import Recording

TRAIL_S = 0.5
SAME_TIME_S = 1e-4


class _Moment(NamedTuple):
    setup: int
    frame: int
    clock_s: float
    tracks: Records
    arenas: Records
    names: dict[int, str | None]


def write_overlay(recording: Recording, path: Path, start_s: float, end_s: float) -> bool:
    """Draw on the footage or, if there is none, on the scene; say whether there was footage."""
    footage = _footage(recording)
    scene = cv2.imdecode(np.fromfile(recording.folder / SCENE_FILE, np.uint8), cv2.IMREAD_COLOR)
    if scene is None:
        raise ZfdError(f"{recording.folder / SCENE_FILE} is damaged")
    nudges = deque(recording.read_events(kind="nudge"))
    shift, first_s = (0, 0), None
    recent: deque[_Moment] = deque()
    shown = next(footage, None) if footage else None
    with VideoWriter(path, quality=21) as video:
        for moment in _moments(recording, start_s, end_s):
            while (
                footage
                and shown
                and clock_s(shown.frame, shown.time_s) < moment.clock_s - SAME_TIME_S
            ):
                shown = next(footage, None)
            while nudges and nudges[0].frame <= moment.frame:
                nudge = nudges.popleft()
                shift = nudge.dx_px or 0, nudge.dy_px or 0
            recent.append(moment)
            while moment.clock_s - recent[0].clock_s > TRAIL_S or recent[0].setup != moment.setup:
                recent.popleft()
            filmed = shown and clock_s(shown.frame, shown.time_s) < moment.clock_s + SAME_TIME_S
            picture = shown.colour().copy() if shown and filmed else scene.copy()
            if picture.shape != scene.shape:
                raise ZfdError(
                    f"{recording.header.source[0]} is no longer the video that was tracked"
                )
            _draw(picture, recording, recent, shift)
            first_s = moment.clock_s if first_s is None else first_s
            video.write(picture, moment.clock_s - first_s)
    if first_s is None:
        raise ZfdError(f"{recording.folder} has no frames in that time")
    return footage is not None


def _footage(recording: Recording) -> Iterator[Picture] | None:
    header, saved = recording.header, recording.folder / VIDEO_FILE
    if saved.is_file():
        return open_source([str(saved)], None).pictures()
    if all(Path(address).exists() for address in header.source) and not header.live:
        return open_source(list(header.source), header.settings.get("fps")).pictures()
    return None


def _moments(recording: Recording, start_s: float, end_s: float) -> Iterator[_Moment]:
    for setup, block in recording.blocks(start_s, end_s):
        names = recording.names(block)
        for frame, time_s, tracks, arenas in zip(
            block.frames["frame"].tolist(), block.clock_s().tolist(), *block[1:], strict=True
        ):
            yield _Moment(setup, frame, time_s, tracks, arenas, names)


def _draw(
    picture: Array, recording: Recording, recent: deque[_Moment], shift: tuple[int, int]
) -> None:
    now = recent[-1]
    setup = recording.header.setups[now.setup]
    draw_layout(picture, recording.layouts[now.setup], shift)
    trails = np.array([(m.tracks["x_px"], m.tracks["y_px"]) for m in recent]).transpose(2, 0, 1)
    length_px = setup.measured.length_px if setup.measured else 20.0
    for index, row in enumerate(now.tracks):
        if row["state"] != MISSING:
            unbroken = np.flatnonzero(np.isnan(trails[index, :, 0])).max(initial=-1) + 1
            track = setup.first_track + index
            label = now.names.get(int(row["tracklet"])) or str(track)
            draw_fish(
                picture,
                track,
                label,
                trails[index, unbroken:] + shift,
                row["heading_deg"],
                length_px,
            )
    words = [f"frame {now.frame}", f"{now.clock_s:.2f} s" * recording.header.timed]
    missing = int((now.tracks["state"] == MISSING).sum())
    words += [f"{missing} missing" * bool(missing)]
    words += [flag for flag in ("disturbed", "blind") if now.arenas[flag].any()]
    draw_text(picture, "  ".join(filter(None, words)), 6, len(picture) - 8, ARENA)
