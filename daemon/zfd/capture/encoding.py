"""Writing pictures as a video that plays anywhere and survives a crash."""

from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Self

import av
import numpy as np

from zfd.core.arrays import Array

TICK = Fraction(1, 90_000)
FRAGMENTED = {
    "movflags": "frag_keyframe+empty_moov",
    "frag_duration": "1000000",
    "flush_packets": "1",
}
"""Each second of such an MP4 is whole on its own, so a killed writer leaves a readable file."""


class VideoWriter:
    """H.264 in MP4, with each frame at its own time."""

    def __init__(
        self, path: Path, *, crash_safe: bool = False, quality: int = 18, preset: str = "veryfast"
    ) -> None:
        """`quality` is x264's rate factor: lower is better, and 18 looks lossless."""
        options = FRAGMENTED if crash_safe else {}
        self._container = av.open(f"file:{path}", "w", format="mp4", options=options)
        self._options = {"preset": preset, "crf": str(quality), "bf": "0", "g": "60"}
        self._stream: av.VideoStream | None = None
        self._ticks = -1

    def write(self, pixels: Array, time_s: float) -> None:
        """Add a grey or a blue-green-red picture."""
        height, width = pixels.shape[:2]
        if self._stream is None:
            stream = self._container.add_stream("libx264", options=self._options, time_base=TICK)
            stream.width, stream.height, stream.codec_context.time_base = width, height, TICK
            stream.pix_fmt = "yuv444p" if width % 2 or height % 2 else "yuv420p"
            self._stream = stream
        layout = "gray" if pixels.ndim == 2 else "bgr24"
        image = av.VideoFrame.from_ndarray(pixels.astype(np.uint8, copy=False), layout)
        image = image.reformat(format=self._stream.pix_fmt, dst_color_range="MPEG")
        self._ticks = max(round(time_s / TICK), self._ticks + 1)
        image.pts, image.time_base = self._ticks, TICK
        self._container.mux(self._stream.encode(image))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        with self._container:
            if self._stream is not None:
                self._container.mux(self._stream.encode(None))
