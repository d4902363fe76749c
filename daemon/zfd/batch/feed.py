"""A video that is decoded in the tracker's own process.

With a video on every core, a capture process would only add its start and a copy of each frame.
"""

import math
import time
from pathlib import Path

from zfd.capture.opening import open_source
from zfd.core.arrays import Grey
from zfd.core.errors import ZfdError
from zfd.core.timing import SAMPLES
from zfd.service.frames import wire
from zfd.service.frames.feed import Feed, Survey


class DirectFeed(Feed):
    """Gives a recorder what capture would send it."""

    def __init__(
        self, video: Path, fps: float | None, duration_s: float | None, one_core: bool
    ) -> None:
        # A source that is to be paced is decoded in one thread, which costs the least in all.
        self._source = open_source([str(video)], fps, paced=one_core)
        if not self._source.info.timed:
            raise ZfdError("its frames have no times; give --fps")
        self._duration_s, self._frames, self.chroma = duration_s, 0, None
        self._samples = [picture.grey() for picture in self._source.survey(SAMPLES, duration_s)]
        self._shape, self._pictures = self._samples[0].shape, self._source.pictures()

    def survey(self, *_: object, **__: object) -> Survey:
        """Hand the samples over."""
        samples, self._samples = self._samples, []
        return Survey(wire.Opened(self._source.info, False), samples)

    def go(self, video_file: str | None, colour: bool = False) -> None:
        """Do nothing: frames are decoded when they are asked for."""

    def receive(self) -> tuple[wire.Head | None, Grey | None]:
        """Decode the next frame."""
        picture = next(self._pictures, None)
        if picture is None or (picture.time_s or 0) >= (self._duration_s or math.inf) - 1e-6:
            return wire.Ended(self._frames, self._source.notes), None
        pixels, self._frames = picture.grey(), picture.frame + 1
        if pixels.shape != self._shape:
            raise ZfdError(f"the picture changes its size at frame {picture.frame}")
        now = time.time_ns(), time.monotonic()
        return wire.Frame(len(pixels), picture.frame, picture.time_s, *now), pixels

    def close(self) -> None:
        """Do nothing: the video closes with this object."""
