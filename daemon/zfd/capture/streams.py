"""Cameras and network streams."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing

from zfd.capture.address import for_ffmpeg, source_name, without_secrets
from zfd.capture.clock import Clock
from zfd.capture.decoding import TIMEOUT_S, Video
from zfd.capture.source import Picture, SourceInfo

QUICK_START = {"rtsp_transport": "tcp", "analyzeduration": "100000", "fpsprobesize": "0"}
"""TCP loses no packets, and FFmpeg would otherwise study a stream for seconds before a frame."""


class Stream:
    """A live source. It has no past to survey."""

    def __init__(self, video: Video, address: str, fps: float | None) -> None:
        self.notes: list[str] = []
        self.info = SourceInfo(source_name(address), (video.label,), True)
        self._video, self._fps = video, fps

    def pictures(self) -> Iterator[Picture]:
        """Yield frames as they arrive, until the source ends or falls silent."""
        video, upright = self._video, None
        clock, stamped = Clock(video.interval_s()), video.has_timestamps()
        with closing(video.container):
            video.stream.thread_type = "SLICE"  # frame threads would hold frames back
            for frame, image in enumerate(video.images()):
                upright = upright or video.upright(image)
                time_s = clock.time_s(video.stamp_s(image) if stamped else time.monotonic())
                yield Picture(frame, frame / self._fps if self._fps else time_s, image, upright)
        self.notes.append(f"{video.label} stopped: {video.failure or 'the stream ended'}")

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Return nothing."""
        return []


def open_url(url: str) -> Video:
    """Connect to a stream, or to a video on a web server."""
    return Video(for_ffmpeg(url), without_secrets(url), options=QUICK_START, timeout=TIMEOUT_S)


def open_camera(address: str) -> Video:
    """Open a camera by its number or its device."""
    if sys.platform == "darwin":
        options = {"framerate": "30"}
        return Video(f"{address}:none", f"camera {address}", format="avfoundation", options=options)
    device = f"/dev/video{address}" if address.isdigit() else address
    return Video(device, f"camera {device}", format="v4l2", timeout=TIMEOUT_S)
