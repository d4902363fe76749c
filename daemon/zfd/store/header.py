"""recording.json: what a recording is of, and how it was set up."""

from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from zfd.core.errors import ZfdError
from zfd.core.files import read_versioned

FORMAT_VERSION = 1
HEADER_FILE = "recording.json"
SCENE_FILE = "scene.png"
VIDEO_FILE = "video.mp4"
SUMMARY_FILE = "summary.json"
JOURNAL_FILE = "journal.sqlite"
HISTORY_FILE = "history.sqlite"
LAYOUT_FILE = "layout.toml"
SEGMENTS_FOLDER = "segments"
OWN_FILES = (
    HEADER_FILE,
    SCENE_FILE,
    VIDEO_FILE,
    SUMMARY_FILE,
    JOURNAL_FILE,
    HISTORY_FILE,
    LAYOUT_FILE,
)


class Measured(msgspec.Struct, frozen=True):
    """What the tracker found the fish to be like."""

    polarity: str
    contrast: float
    threshold: float
    noise: float
    smoothing_px: int
    length_px: float
    area_px: float


class Setup(msgspec.Struct, frozen=True):
    """One layout's share of a recording. Its tracks are numbered from `first_track`."""

    layout_file: str
    first_track: int
    fish_estimated: bool = False
    measured: Measured | None = None
    origin: str = ""
    """Stands for the config from which a service fitted the layout."""


class Header(msgspec.Struct, frozen=True, kw_only=True):
    """`timed` is false for images with no frame rate. `settings` are the options given."""

    format_version: int = FORMAT_VERSION
    zfd_version: str
    name: str
    source: tuple[str, ...]
    live: bool
    timed: bool
    started_utc: datetime
    settings: dict[str, Any]
    setups: tuple[Setup, ...] = ()


def segment_paths(folder: Path, first_frame: int) -> tuple[Path, Path]:
    """Return the files of a segment's tracks and of its arenas."""
    stem = folder / SEGMENTS_FOLDER / f"{first_frame:012}"
    return Path(f"{stem}.tracks.parquet"), Path(f"{stem}.arenas.parquet")


def read_header(folder: Path) -> Header:
    """Read a recording's header, or say why this is no recording that can be read."""
    header = read_versioned(folder / HEADER_FILE, "recording", FORMAT_VERSION, Header)
    if not header.setups:
        raise ZfdError(f"{folder / HEADER_FILE} is damaged: it names no layout")
    return header
