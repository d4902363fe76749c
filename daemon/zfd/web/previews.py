"""Pictures for the browser. Each is encoded when it is asked for, once for all who ask."""

import base64
import threading
import time
from pathlib import Path

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.service.window import Glance, Sight, glance

FRESH_S = 0.06
"""Viewers who ask within this time share a frame, so that many cost no more than one."""
WIDTHS_PX = 400, 800, 1280, 1920
QUALITY = 80


def jpeg(picture: Array, width_px: int) -> bytes:
    """Encode a picture, made no wider than `width_px`."""
    return cv2.imencode(".jpg", shrunk(picture, width_px), [cv2.IMWRITE_JPEG_QUALITY, QUALITY])[
        1
    ].tobytes()


def shrunk(picture: Array, width_px: int) -> Array:
    """Return a picture that is no wider than `width_px`."""
    height, width = picture.shape[:2]
    if width <= width_px:
        return picture
    size = width_px, max(round(height * width_px / width), 1)
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def jpeg_url(picture: Array, width_px: int) -> str:
    """Return a picture as a data: URL."""
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(picture, width_px)).decode()


def png_url(picture: Array) -> str:
    """Return a small or transparent picture as a data: URL."""
    return (
        "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", picture)[1].data).decode()
    )


class Previews:
    """One tank's latest frame, and what has been encoded of it."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._latest: dict[int, tuple[float, tuple[Sight, tuple[int, int], str] | None]] = {}

    def latest(self, width_px: int) -> tuple[Sight, tuple[int, int], str] | None:
        """Return the frame's fish, its size and its picture; None if no process is recording."""
        width_px = next((width for width in WIDTHS_PX if width >= width_px), WIDTHS_PX[-1])
        with self._lock:
            asked_s, preview = self._latest.get(width_px, (0.0, None))
            if time.monotonic() - asked_s > FRESH_S:
                seen = glance(self._folder) if self._folder else None
                if seen is None:
                    preview = None
                elif preview and preview[0].head == seen.sight.head:
                    preview = seen.sight, *preview[1:]
                else:
                    size_px = seen.pixels.shape[1], len(seen.pixels)
                    preview = seen.sight, size_px, jpeg_url(_shown(seen, width_px), width_px)
                self._latest[width_px] = time.monotonic(), preview
            return preview


def _shown(seen: Glance, width_px: int) -> Array:
    grey = shrunk(seen.pixels, width_px)
    if seen.chroma is None:
        return grey
    u, v = (cv2.resize(plane, grey.shape[::-1]) for plane in seen.chroma)
    return cv2.cvtColor(np.dstack([grey, v, u]), cv2.COLOR_YCrCb2BGR)
