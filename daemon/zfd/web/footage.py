"""Single frames of a recording's footage, in any order."""

import itertools
import math
import threading
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import av

from zfd.capture.decoding import Video
from zfd.capture.opening import open_source
from zfd.capture.source import Picture
from zfd.capture.videos import VideoFiles
from zfd.core.arrays import Array
from zfd.store.header import VIDEO_FILE
from zfd.store.recording import Recording

SAME_TIME_S = 5e-4
NEAR_S = 0.1
"""A saved video may lack frames; one this little later stands in."""
READ_ON_S = 2.0
"""A frame this little ahead is reached by decoding on, and any other by seeking."""


def footage_files(recording: Recording) -> list[str]:
    """Return the saved video, or else the source's files if they are still in their place."""
    header, saved = recording.header, recording.folder / VIDEO_FILE
    if saved.is_file():
        return [str(saved)]
    at_hand = not header.live and all(Path(address).exists() for address in header.source)
    return list(header.source) if at_hand else []


class Footage:
    """Keeps its place, so that playing forwards decodes each frame once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reel: _Reel | None = None
        self._stamps: dict[str, list[float]] = {}
        self._sequence: Iterator[Picture] = iter(())
        self._last: Picture | None = None

    def picture(self, recording: Recording, frame: int, time_s: float) -> Array | None:
        """Return a frame in colour, or None if the footage lacks it."""
        files, header = footage_files(recording), recording.header
        if not files:
            return None
        with self._lock:
            own_times = header.timed and len(files) == 1 and not header.settings.get("fps")
            if files != list(header.source) or (own_times and Path(files[0]).is_file()):
                found = self._at(files[0], time_s)
            else:
                found = self._numbered(files, frame)
            return found.colour() if found else None

    def _at(self, file: str, time_s: float) -> Picture | None:
        """Opening a file afresh also shows what has been added to it."""
        reel = self._reel
        if (
            reel is None
            or reel.file != file
            or not 0 <= time_s - reel.asked_s + SAME_TIME_S < READ_ON_S
        ):
            if reel:
                reel.video.container.close()
            self._reel = None
            self._reel = reel = _Reel(file, time_s)
        return reel.read_to(time_s)

    def _numbered(self, files: list[str], frame: int) -> Picture | None:
        """Find a frame whose time in the recording is not its time in a file."""
        if all(Path(file).is_file() for file in files) and isinstance(
            open_source(files[:1], None), VideoFiles
        ):
            stamps = [self._stamps.get(file) or self._index(file) for file in files]
            starts = [0, *itertools.accumulate(map(len, stamps))]
            if (part := bisect_right(starts, frame) - 1) < len(files) and all(stamps):
                return self._at(files[part], stamps[part][frame - starts[part]] - stamps[part][0])
        if self._last is None or self._last.frame > frame:
            self._sequence, self._last = open_source(files, None).pictures(), None
        if self._last is None or self._last.frame < frame:
            self._last = next((each for each in self._sequence if each.frame >= frame), None)
        return self._last if self._last and self._last.frame == frame else None

    def _index(self, file: str) -> list[float]:
        video = Video(f"file:{file}", file)
        with closing(video.container):
            avi = video.container.format.name == "avi"
            packets = video.container.demux(video.stream) if video.has_timestamps() else ()
            ticks = [p.dts if avi else p.pts for p in packets if p.size and not p.is_discard]
            tick_s = float(video.stream.time_base or 0)
        self._stamps[file] = sorted(tick * tick_s for tick in ticks if tick is not None)
        return self._stamps[file]


class _Reel:
    """An open video, wound to a key frame before a time. Times count from its first frame."""

    def __init__(self, file: str, time_s: float) -> None:
        self.file, self.video = file, Video(f"file:{file}", file)
        self._images = self.video.images()
        self._image = next(self._images, None)
        self._first_s = (self.video.stamp_s(self._image) or 0.0) if self._image else 0.0
        self.time_s, self.asked_s, early_s = 0.0, time_s, 0.0
        # Some containers land after the time asked for.
        while self._image and time_s > READ_ON_S and not 0 < self.time_s <= time_s + SAME_TIME_S:
            target_s = max(time_s - early_s, 0) + self._first_s - self._interval_s()
            self.video.container.seek(int(target_s * av.time_base))
            self._images = self.video.images()
            self._step()
            if early_s >= time_s:
                break
            early_s = 2 * early_s + 1

    def read_to(self, time_s: float) -> Picture | None:
        while self._image and self.time_s < time_s - SAME_TIME_S:
            self._step()
        self.asked_s = time_s if self._image else math.inf
        if self._image is None or self.time_s - time_s > NEAR_S:
            return None
        return Picture(0, self.time_s, self._image, self.video.upright(self._image))

    def _interval_s(self) -> float:
        return self.video.interval_s() or 0.0

    def _step(self) -> None:
        self._image = next(self._images, None)
        stamp_s = self.video.stamp_s(self._image) if self._image else None
        self.time_s = (
            self.time_s + self._interval_s() if stamp_s is None else stamp_s - self._first_s
        )
