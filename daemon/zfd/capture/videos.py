"""One video file, or several that are the parts of one recording."""

import itertools
import math
import os
from collections.abc import Iterator
from contextlib import closing

import av

from zfd.capture.address import for_ffmpeg, is_url, source_name, without_secrets
from zfd.capture.clock import Clock
from zfd.capture.decoding import TIMEOUT_S, Video
from zfd.capture.source import Picture, SourceInfo, spread
from zfd.core.errors import ZfdError

SURVEY_PIXELS = 4e8
"""How much a survey may decode between key frames, where those are too few: about half a second."""
MAX_THREADS = 16
ONE_THREAD_PIXELS_PER_S = 7e7
"""One thread keeps up with this, as 1080p at 30 frames/s, and wastes no time on handing over."""
SHORT_FRAMES = 3
"""Headers are often wrong by a frame or two; a video that ends this much early was cut off."""


class VideoFiles:
    """Files, or finite videos on a web server, read as fast as they are wanted."""

    def __init__(self, addresses: list[str], fps: float | None, paced: bool = False) -> None:
        self.notes: list[str] = []
        self._addresses, self._fps, self._paced = addresses, fps, paced
        self._frames: list[int] = []
        self._intervals_s: list[float] = []
        sizes, timed = {}, True
        for address in addresses:
            video = _open(address)
            with closing(video.container):
                first = _first_picture(video)
                sizes[first.grey().shape[::-1]] = video.label
                timed &= video.has_timestamps()
                self._frames.append(_expected_frames(video))
                self._intervals_s.append(1 / fps if fps else video.interval_s() or 0.0)
        if len(sizes) > 1:
            found = ", ".join(f"{label} is {w}×{h}" for (w, h), label in sizes.items())
            raise ZfdError(f"the parts of one recording must have one size, but {found}")
        labels = tuple(map(without_secrets, addresses))
        total = sum(self._frames) if all(self._frames) else None
        self.info = SourceInfo(source_name(labels[0]), labels, False, timed or bool(fps), total)

    def pictures(self) -> Iterator[Picture]:
        """Yield the frames of each part in turn."""
        clock, frame = Clock(self._intervals_s[0]), 0
        for address, expected in zip(self._addresses, self._frames, strict=True):
            video = _open(address)
            clock.start_part()
            first_frame, upright, stamps_s = frame, None, [0.0, 0.0]
            with closing(video.container):
                video.stream.thread_type = "AUTO"
                video.stream.thread_count = min((os.cpu_count() or 1) + 2, MAX_THREADS)
                rate = video.stream.width * video.stream.height / (video.interval_s() or math.inf)
                if self._paced and rate < ONE_THREAD_PIXELS_PER_S:
                    video.stream.thread_count = 1
                for image in video.images():
                    upright = upright or video.upright(image)
                    stamps_s[1] = time_s = clock.time_s(video.stamp_s(image))
                    stamps_s[0] = time_s if frame == first_frame else stamps_s[0]
                    video.damaged += image.is_corrupt
                    time_s = frame / self._fps if self._fps else time_s
                    yield Picture(frame, time_s if self.info.timed else None, image, upright)
                    frame += 1
                self._note_damage(video, frame - first_frame, expected, stamps_s[1] - stamps_s[0])

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Sample the parts, or only their first `duration_s`, by seeking."""
        shares: list[float] = []
        left_s = duration_s or math.inf
        for frames, interval_s in zip(self._frames, self._intervals_s, strict=True):
            if left_s > 0:
                shares.append(min(left_s / (frames * interval_s), 1) if frames * interval_s else 1)
                left_s -= frames * interval_s
        parts = spread(len(shares), count)
        each = math.ceil(count / len(parts))
        return [
            picture
            for part in parts
            for picture in _sample(self._addresses[part], each, shares[part], len(parts))
        ]

    def _note_damage(self, video: Video, frames: int, expected: int, span_s: float) -> None:
        interval_s = video.interval_s() or 0.0
        # A variable rate has fewer frames than its header implies, but still lasts as long.
        brief = span_s + SHORT_FRAMES * interval_s < expected * interval_s * 0.999 - interval_s
        if video.failure or (frames < expected - SHORT_FRAMES and brief):
            of = f" of about {expected}" if expected else ""
            self.notes.append(f"{video.label} is truncated: kept the {frames} readable frames{of}")
        elif video.damaged:
            self.notes.append(f"{video.label} is damaged or truncated: kept {frames} frames")


def _open(address: str) -> Video:
    if is_url(address):
        return Video(for_ffmpeg(address), without_secrets(address), timeout=TIMEOUT_S)
    # FFmpeg would wait for an unfinished playlist to grow.
    return Video(f"file:{address}", address, container_options={"max_reload": "0"})


def _first_picture(video: Video) -> Picture:
    for image in video.images():
        return Picture(0, None, image, video.upright(image))
    raise ZfdError(f"{video.label}: it holds no frame that can be read")


def _expected_frames(video: Video) -> int:
    """Return the header's number of frames, or 0."""
    by_time = round((video.duration_s() or 0) / (video.interval_s() or math.inf))
    # A trimmed MP4 still counts the frames that it hides, and a cut AVI has its length reworked.
    return video.stream.frames if video.container.format.name == "avi" else by_time


def _sample(address: str, count: int, share: float, parts: int) -> list[Picture]:
    """Return about `count` frames of the first `share` of a video."""
    video = _open(address)
    with closing(video.container):
        video.stream.thread_type = "SLICE"
        first = _first_picture(video)
        keys = _key_frames(video, count, share)
        frames = _expected_frames(video) * share or math.inf
        budget = SURVEY_PIXELS / (first.image.width * first.image.height) / parts
        each = math.ceil(count / max(len(keys), 1)) if len(keys) < 0.7 * count else 1
        reach = int(max(min(budget, frames) / max(len(keys), 1), each))
        wanted = {step * reach // each for step in range(each)}
        images = []
        for index in range(max(len(keys), 1)):
            if keys:
                video.container.seek(keys[index], stream=video.stream)
            following = itertools.islice(video.images(), max(wanted) + 1)
            images += [image for step, image in enumerate(following) if step in wanted]
    size = first.image.width, first.image.height
    later = [image for image in images[1:] if (image.width, image.height) == size]
    return [first, *(first._replace(image=later[i]) for i in spread(len(later), count - 1))]


def _key_frames(video: Video, count: int, share: float) -> list[int]:
    """Return times to seek to that reach different key frames; none if seeking fails."""
    stream, duration_s = video.stream, video.duration_s()
    if not (duration_s and stream.time_base and video.has_timestamps()):
        return []
    keys: dict[int | None, int] = {}
    try:
        for step in range(count):
            ticks = (stream.start_time or 0) + int(
                duration_s * share * step / count / stream.time_base
            )
            video.container.seek(ticks, stream=stream)
            packet = next(video.container.demux(stream))
            if packet.size:
                keys.setdefault(packet.pos, ticks)
    except av.FFmpegError:
        pass  # A damaged end, or a server that cannot seek: what was reached will do.
    return list(keys.values())
