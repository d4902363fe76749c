"""Which videos a folder holds, and all that decides what tracking one of them gives."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import msgspec

from zfd.capture.opening import in_natural_order
from zfd.core.errors import ZfdError
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.model import Layout

VIDEO_SUFFIXES = {
    ".264", ".3gp", ".asf", ".avi", ".flv", ".h264", ".h265", ".hevc", ".m2ts", ".m4v", ".mjpeg",
    ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob",
    ".webm", ".wmv", ".y4m",
}  # fmt: skip
MAX_VIDEOS = 20_000
NAME_BYTES = 200
"""Leaves room for a suffix within the 255 bytes that a folder's name may have."""


class Tracking(NamedTuple):
    """The settings that all videos of a batch share."""

    layout: LayoutChoice
    fps: float | None = None
    duration_s: float | None = None

    def digest(self) -> str:
        """Return a text that changes with zfd's version, a setting or a layout file's content."""
        choice = self.layout
        layout = choice.load()
        described = layout if isinstance(layout, Layout) else layout.name
        settings = choice.fish, choice.overrides, choice.width_cm, self.fps, self.duration_s
        return _digest(version("zfd"), described, settings)


class Job(NamedTuple):
    """`label` is the video's path in its folder, and `name` is its recording's and its rows'."""

    video: Path
    label: str
    name: str
    size: int
    digest: str


class Outcome(msgspec.Struct, frozen=True):
    """Why a video has no recording, or else what the user should know of the one that it has."""

    error: str | None = None
    notes: tuple[str, ...] = ()


def find_jobs(folder: Path, out: Path, tracking: Tracking) -> list[Job]:
    """Return a job for each video in a folder and those below it, but for any in `out`."""
    if not folder.is_dir():
        raise ZfdError(f"{folder}: no such folder; `zfd record` takes a single video")
    folder, settings = folder.absolute(), tracking.digest()
    videos = []
    for video in _videos_in(folder, {out.resolve()} - {folder.resolve()}):
        videos.append(video)
        if len(videos) > MAX_VIDEOS:
            raise ZfdError(f"{folder}: one batch takes at most {MAX_VIDEOS:,} videos")
    if not videos:
        raise ZfdError(f"{folder}: it holds no videos (.mp4, .avi, .mov, .mkv and the like)")
    videos = in_natural_order(videos)
    labels = [_printable(str(video.relative_to(folder))) for video in videos]
    return [
        Job(video, label, name, *video_state(video, label, settings))
        for video, label, name in zip(videos, labels, _names(labels), strict=True)
    ]


def video_state(video: Path, label: str, settings: str) -> tuple[int, str]:
    """Return a video's size, and a text that changes with the file or with the settings."""
    try:
        status = video.stat()
    except OSError:  # tracking it will say what is wrong
        return 0, ""
    return status.st_size, _digest(label, status.st_size, status.st_mtime_ns, settings)


def _digest(*parts: object) -> str:
    return hashlib.sha256(msgspec.json.encode(parts)).hexdigest()[:16]


def _videos_in(folder: Path, passed: set[Path]) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        place = Path(parent).resolve()
        if place in passed:
            folders.clear()
            continue
        passed.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        shown = (Path(parent, name) for name in files if not name.startswith("."))
        yield from (path for path in shown if path.suffix.lower() in VIDEO_SUFFIXES)


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else "_" for each in text)


def _names(labels: list[str]) -> list[str]:
    """Name each video by its stem or, where that is shared, by as much more as tells them apart."""

    def spellings(label: str) -> Iterator[str]:
        path = Path(label)
        for name in (path.stem, str(path.with_suffix("")), label):
            yield name.replace("/", "_").encode()[:NAME_BYTES].decode(errors="ignore")
        yield f"{path.stem[:40]}_{_digest(label)[:8]}"

    choices = [list(spellings(label)) for label in labels]
    while True:
        # Some file systems take Fish1 and fish1 for one name.
        counts = Counter(names[0].casefold() for names in choices)
        shared = [names for names in choices if counts[names[0].casefold()] > 1]
        if not shared:
            return [names[0] for names in choices]
        if all(len(names) == 1 for names in shared):
            raise ZfdError(f"two videos would both be named {shared[0][0]}; rename one")
        for names in shared:
            del names[: len(names) > 1]
