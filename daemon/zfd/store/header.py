"""recording.json: what a recording is of, and how it was set up."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from zfd.core.errors import ZfdError

FORMAT_VERSION = 1
HEADER_FILE = "recording.json"
SCENE_FILE = "scene.png"
VIDEO_FILE = "video.mp4"
SUMMARY_FILE = "summary.json"
JOURNAL_FILE = "journal.sqlite"
LAYOUT_FILE = "layout.toml"
OWN_FILES = HEADER_FILE, SCENE_FILE, VIDEO_FILE, SUMMARY_FILE, JOURNAL_FILE, LAYOUT_FILE
MAX_HEADER_BYTES = 50_000_000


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


class _Versioned(msgspec.Struct):
    format_version: int


def read_header(folder: Path) -> Header:
    """Read a recording's header, or say why this is no recording that can be read."""
    path = folder / HEADER_FILE
    if not path.is_file():
        reason = f"it has no {HEADER_FILE}" if folder.exists() else "no such folder"
        raise ZfdError(f"{folder}: not a zfd recording ({reason})")
    with path.open("rb") as file:
        content = file.read(MAX_HEADER_BYTES)
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version != FORMAT_VERSION:
            raise ZfdError(f"{folder}: it has format {version}; upgrade zfd to read it")
        header = msgspec.json.decode(content, type=Header)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ZfdError(f"{path} is damaged: {error}") from None
    if not header.setups:
        raise ZfdError(f"{path} is damaged: it names no layout")
    return header


def write_json(path: Path, value: object) -> None:
    """Replace a file with indented JSON."""
    with whole_file(path) as partial:
        partial.write_bytes(msgspec.json.format(msgspec.json.encode(value)) + b"\n")


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Give a name to write to, which becomes `path` only once it is complete and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        with partial.open("rb") as file:
            os.fsync(file)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
