"""Reading one image, or one page of a TIFF stack."""

import logging
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import tifffile
from PIL import Image

from zfd.capture.source import MAX_PIXELS, MIN_SIDE_PX, check_size
from zfd.core.arrays import Array
from zfd.core.errors import ZfdError

MAX_BYTES = 13 * MAX_PIXELS
"""The largest picture in three floats a pixel, with room for its header."""
DAMAGE = OSError, EOFError, LookupError, RuntimeError, SyntaxError, TypeError, ValueError, cv2.error
"""The libraries have no one error for a damaged file."""

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
Image.MAX_IMAGE_PIXELS = None  # zfd's own limit is lower, and its message names the file
for library in ("PIL", "tifffile"):
    logging.getLogger(library).setLevel(logging.CRITICAL)
warnings.filterwarnings("ignore", module="PIL")
_turning = threading.Lock()


class Still(NamedTuple):
    """A frame's name in messages, and how to get its pixels; they are None if unreadable."""

    name: str
    read: Callable[[], Array | None]


def stills_in(path: Path) -> list[Still]:
    """Return each page of a stack, or else the one image."""
    pages = _count_pages(path) if path.suffix.lower() in (".tif", ".tiff") else 1
    if pages <= 1:
        return [Still(path.name, partial(read_image, path))]
    return [Still(f"{path.name} page {n + 1}", partial(_read_page, path, n)) for n in range(pages)]


def read_image(path: Path, least_px: int = MIN_SIDE_PX) -> Array | None:
    """Return grey or blue-green-red pixels, turned as a viewer would; None if unreadable."""
    with suppress(*DAMAGE):
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            return None
        # OpenCV cannot tell a size without unpacking the picture, however large that is.
        with suppress(*DAMAGE), Image.open(path) as header:
            check_size(str(path), *header.size, least_px)
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        if (pixels := cv2.imdecode(np.fromfile(path, np.uint8), flags)) is not None:
            check_size(str(path), pixels.shape[1], pixels.shape[0], least_px)
            return _finite(pixels)
    return None


def _count_pages(path: Path) -> int:
    pages = described = 0
    with suppress(*DAMAGE), tifffile.TiffFile(path) as stack:
        described = (stack.imagej_metadata or {}).get("images", 0)
        pages = len(stack.pages)
        stack.filehandle.seek(stack.pages.next_page_offset or 0)
        if any(stack.filehandle.read(stack.tiff.offsetsize)):
            pages += 1  # the file is cut short, which this unreadable page will make known
        elif stack.pages[-1].shape != stack.pages.first.shape:
            pages -= 1  # a preview
    if described > pages:
        raise ZfdError(
            f"{path}: only {pages} of its {described} images can be reached, as in an ImageJ"
            " stack that is cut short or over 4 GB; save it as an image sequence"
        )
    return pages


def _read_page(path: Path, number: int) -> Array | None:
    with suppress(*DAMAGE), _turning:
        page = _open_stack(path, path.stat().st_mtime_ns).pages[number].aspage()
        check_size(str(path), page.imagewidth, page.imagelength)
        if page.samplesperpixel in (1, 3, 4) and page.imagedepth == 1:
            pixels = page.asarray().reshape(page.shape)
            if "S" in page.axes:
                pixels = np.moveaxis(pixels, page.axes.index("S"), 2)[..., 2::-1].copy()
            return _finite(pixels)
    return None


@lru_cache(2)
def _open_stack(path: Path, changed_ns: int) -> tifffile.TiffFile:
    """Keep a stack open, since a page is found only by going through those before it."""
    return tifffile.TiffFile(path)


def _finite(pixels: Array) -> Array:
    return np.nan_to_num(pixels, posinf=0, neginf=0) if pixels.dtype.kind == "f" else pixels
