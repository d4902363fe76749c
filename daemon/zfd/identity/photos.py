"""Folders of photos: `<fish>/<image>`, or `<YYYY-MM-DD>/<fish>/<image>`."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from zfd.capture.opening import IMAGE_SUFFIXES, in_natural_order
from zfd.capture.stills import read_image
from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.identity.preparation import prepare_photo

MAX_PHOTOS = 50_000
UNREADABLE_SUFFIXES = {".heic", ".heif", ".cr2", ".cr3", ".nef", ".arw", ".dng", ".gif"}
"""Photos too, so they are named as unreadable instead of being passed over."""


class Photo(NamedTuple):
    """A file, the name of its folder, and its day if the folders are dated."""

    path: Path
    group: str
    day: date | None = None


def photos_under(place: Path) -> list[Path]:
    """Return a file, or the photos in a folder at any depth, in natural order."""
    if not place.exists():
        raise ZfdError(f"{place}: no such file or folder")
    if not place.is_dir():
        return [place]
    paths = []
    for path in place.rglob("*"):
        hidden = any(part.startswith((".", "__MACOSX")) for part in path.relative_to(place).parts)
        if path.suffix.lower() in IMAGE_SUFFIXES | UNREADABLE_SUFFIXES and not hidden:
            paths.append(path)
        if len(paths) > MAX_PHOTOS:
            raise ZfdError(f"{place} holds more than {MAX_PHOTOS} photos")
    if not paths:
        raise ZfdError(f"{place} holds no photos")
    return in_natural_order(paths)


def grouped_photos(folder: Path) -> list[Photo]:
    """Return a folder's photos, earliest first: by day, and then in natural order."""
    photos = []
    for path in photos_under(folder):
        *folders, _ = path.relative_to(folder).parts or [""]
        if len(folders) not in (1, 2):
            raise ZfdError(f"{path}: put photos in <fish>/<image> or <YYYY-MM-DD>/<fish>/<image>")
        photos.append(Photo(path, folders[-1], _day(path.parents[1]) if folders[1:] else None))
    if len({photo.day is None for photo in photos}) > 1:
        raise ZfdError(f"{folder}: some photos are in dated folders and some are not")
    spellings: dict[str, str] = {}
    return sorted(
        (
            p._replace(group=spellings.setdefault(p.group.strip().casefold(), p.group.strip()))
            for p in photos
        ),
        key=lambda photo: photo.day or date.min,
    )


def read_day(name: str) -> date | None:
    """Read a date with its year first, the one order that cannot be misread."""
    match = re.fullmatch(r"(\d{4})[-_. ]?(\d\d?)[-_. ](\d\d?)|(\d{4})(\d\d)(\d\d)", name.strip())
    try:
        return date(*map(int, filter(None, match.groups()))) if match else None
    except ValueError:
        return None


def _day(folder: Path) -> date:
    if day := read_day(folder.name):
        return day
    raise ZfdError(
        f"{folder}: name a day's folder as YYYY-MM-DD, or give one folder of <fish>/<image>"
    )


def load_photos(
    paths: list[Path], size_px: tuple[int, int], tell: Callable[[str], None]
) -> tuple[list[int], Array]:
    """Return the indices of the readable photos, and those photos prepared. `tell` gets the
    rest."""

    def load(path: Path) -> Array | None:
        try:
            pixels = read_image(path, least_px=4)
        except ZfdError:
            return None
        if pixels is None:
            return None
        if pixels.dtype != np.uint8:
            pixels = cv2.convertScaleAbs(pixels, alpha=255 / max(float(pixels.max()), 1e-6))
        colour = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR) if pixels.ndim == 2 else pixels
        return prepare_photo(colour, size_px)

    read: list[int] = []
    pictures = np.empty((len(paths), *size_px[::-1], 3), np.uint8)
    with ThreadPoolExecutor(2) as readers:
        for index, picture in enumerate(readers.map(load, paths)):
            if picture is None:
                tell(f"Skipped {paths[index]}: not a photo that can be read")
            else:
                pictures[len(read)] = picture
                read.append(index)
    return read, pictures[: len(read)]
