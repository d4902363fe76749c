from datetime import UTC, datetime

import numpy as np
import pytest

from zfd.core.events import Event
from zfd.core.rows import ALONE, ARENA_ROW, FRAME_ROW, MISSING_ROW, Block
from zfd.layouts.model import Arena, Layout
from zfd.store.header import Header
from zfd.store.writer import Naming, RecordingWriter


@pytest.fixture(scope="package")
def troubled(tmp_path_factory):
    """Twenty frames at 10 a second, in which x is 100.25 × the fish's number + the frame.

    Fish 1 is ada, and changes track with the unnamed fish 2 at frame 10. Frame 3 was dropped,
    fish 2 is missing in frame 5, and a minute's outage comes before frame 15.
    """
    numbers = np.delete(np.arange(20), 3)
    frames, tracks = np.zeros(19, FRAME_ROW), np.full((19, 2), MISSING_ROW)
    frames["frame"], frames["time_s"] = numbers, numbers / 10 + 60 * (numbers >= 15)
    late = (numbers >= 10)[:, None]
    tracks["x_px"] = 100.25 * np.where(late, [2, 1], [1, 2]) + numbers[:, None]
    tracks["y_px"], tracks["heading_deg"], tracks["state"] = 7, 0, ALONE
    tracks["tracklet"] = np.where(late, [2, 3], [0, 1])
    tracks[numbers == 5, 1] = MISSING_ROW
    arena = Arena(name="tank", fish=2, rect=(0, 0, 301, 40))
    header = Header(
        zfd_version="0", name="rack", source=("gone.mp4",), live=False, timed=True,
        started_utc=datetime(2027, 1, 1, tzinfo=UTC), settings={},
    )  # fmt: skip
    events = [
        Event("gap", 3, 0.3, frames=1, cause="overload"),
        Event("outage", 15, 1.5, cause='the camera said "no", twice'),
        Event("resumed", 15, 61.5, duration_s=60),
    ]
    folder = tmp_path_factory.mktemp("troubled") / "run"
    with RecordingWriter(folder) as writer:
        layout = Layout(size_px=(301, 40), px_per_cm=20, arenas=(arena,))
        writer.begin(header, layout, np.zeros((40, 301), np.uint8))
        names = [Naming(tracklet, "ada", 1.0, "model") for tracklet in (0, 3)]
        writer.append(Block(frames, tracks, np.zeros((19, 1), ARENA_ROW)), events, names)
    return folder
