"""Opening a video with FFmpeg and decoding it, for files and live sources alike."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from zfd.capture.source import Upright, check_size
from zfd.core.errors import ZfdError

TEXT_FORMATS = {"tty", "bin", "xbin", "adf", "idf"}
"""FFmpeg will draw any text file as a film of a terminal."""
TIMEOUT_S = 10.0, 5.0
"""To connect, and to wait for data."""


class Video:
    """The video stream of an open container. `label` names it, without secrets, in messages."""

    def __init__(self, address: str, label: str, **options: Any) -> None:
        self.label = label
        self.damaged = 0
        self.failure: str | None = None
        try:
            self.container: InputContainer = av.open(
                address, "r", metadata_errors="replace", **options
            )
        except av.FFmpegError as error:
            raise ZfdError(f"{label}: {_reason(error)}") from None
        stream = self.container.streams.best("video")
        if (
            not isinstance(stream, av.VideoStream)
            or stream.codec_context is None
            or self.container.format.name in TEXT_FORMATS
            or stream.disposition & av.stream.Disposition.attached_pic
        ):
            self.container.close()
            raise ZfdError(f"{label}: it holds no video")
        self.stream = stream
        if stream.codec_context.width:
            check_size(label, stream.codec_context.width, stream.codec_context.height)

    def has_timestamps(self) -> bool:
        """Say whether times are stored, as FFmpeg otherwise makes them up at 25 frames/s."""
        form = self.container.format
        made_up = form.name in ("mpjpeg", "gif_pipe") or form.name.endswith(("_pipe", "image2"))
        return not (made_up or av.format.Flags.no_timestamps in av.format.Flags(form.flags))

    def duration_s(self) -> float | None:
        """Return the length that the header gives, if it does."""
        if self.stream.duration and self.stream.time_base:
            return float(self.stream.duration * self.stream.time_base)
        return self.container.duration / av.time_base if self.container.duration else None

    def interval_s(self) -> float | None:
        """Return the time between frames that the header gives, if it does."""
        rate = self.stream.average_rate or self.stream.guessed_rate
        return float(1 / rate) if rate else None

    def stamp_s(self, image: av.VideoFrame) -> float | None:
        """Return a frame's timestamp."""
        # AVI stores no display times, and FFmpeg's guesses at them come out of order.
        ticks = image.dts if self.container.format.name == "avi" else image.pts
        return None if ticks is None else float(ticks * (self.stream.time_base or 0))

    def upright(self, image: av.VideoFrame) -> Upright:
        """Return how a player would show this frame."""
        check_size(self.label, image.width, image.height)
        stretch = float(self.stream.sample_aspect_ratio or 1)
        stretch = stretch if 0.25 < stretch < 4 and abs(stretch - 1) > 0.005 else 1.0
        tag = image.side_data.get("DISPLAYMATRIX")
        if tag is None:
            return Upright(stretch)
        xx, xy, _, yx, yy = np.frombuffer(bytes(tag), np.int32)[:5].tolist()
        if abs(xy) > abs(xx):
            return Upright(stretch, True, 1 if yx > 0 else -1, 1 if xy > 0 else -1)
        return Upright(stretch, False, 1 if xx >= 0 else -1, 1 if yy >= 0 else -1)

    def images(self) -> Iterator[av.VideoFrame]:
        """Yield every frame that decodes, counting `damaged` ones; note a `failure` to read on."""
        try:
            for packet in self.container.demux(self.stream):
                self.damaged += packet.is_corrupt
                yield from self._decode(packet)
        except av.FFmpegError as error:
            self.failure = _reason(error)
            yield from self._decode(None)

    def _decode(self, packet: av.Packet | None) -> list[av.VideoFrame]:  # type: ignore[type-arg]
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            self.damaged += 1
            return []


def _reason(error: av.FFmpegError) -> str:
    """Say what went wrong. FFmpeg's own text for an error holds the address, password and all."""
    if isinstance(error, av.InvalidDataError | av.EOFError):
        return "not a video that FFmpeg can read, or one cut off before its index was written"
    if isinstance(error, av.ExitError):
        return "no data came in time"
    return str(error.strerror)
