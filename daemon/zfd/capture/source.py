"""What every source of pictures offers: files, cameras, streams and the simulator."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import av
import msgspec
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError

MAX_SIDE_PX = 16_384
MAX_PIXELS = 70_000_000
MIN_SIDE_PX = 16
PLAIN_LUMA = frozenset(
    ["gray", "nv12", "nv21"] + [f"yuv{j}{c}p" for j in ("", "j") for c in (411, 420, 422, 440, 444)]
)
"""Pixel formats whose first plane is the grey picture as it stands."""


class SourceInfo(msgspec.Struct, frozen=True):
    """`addresses` hold no password. `frames` is the number expected, if that is known."""

    name: str
    addresses: tuple[str, ...]
    live: bool
    timed: bool = True
    frames: int | None = None


class Upright(NamedTuple):
    """How a player shows a stored picture: stretched, then transposed, then mirrored."""

    stretch: float = 1.0
    transposed: bool = False
    x_step: int = 1
    y_step: int = 1

    def turn(self, pixels: Array) -> Array:
        """Return the pixels the right way up, C-contiguous."""
        turned = pixels.swapaxes(0, 1) if self.transposed else pixels
        return np.ascontiguousarray(turned[:: self.y_step, :: self.x_step])


class Picture(NamedTuple):
    """A decoded frame. Numbers that `frame` skips are frames that could not be read."""

    frame: int
    time_s: float | None
    image: av.VideoFrame
    upright: Upright = Upright()

    def grey(self) -> Grey:
        """Return the brightness, as a player would lay the picture out."""
        image = self.image
        if image.format.name not in PLAIN_LUMA or self.upright.stretch != 1:
            image = self._converted("gray")
        return self._plane(image, 0)

    def chroma(self) -> Array | None:
        """Return the planes U and V at half the size, or None for a grey format."""
        image = self.image
        if image.format.name.startswith("gray"):
            return None
        if image.format.name not in ("yuv420p", "yuvj420p") or self.upright.stretch != 1:
            image = self._converted("yuv420p")
        return np.stack([self._plane(image, 1), self._plane(image, 2)])

    def colour(self) -> Array:
        """Return (height, width, 3) blue, green and red."""
        return self.upright.turn(self._converted("bgr24").to_ndarray())

    def _plane(self, image: av.VideoFrame, index: int) -> Grey:
        plane = image.planes[index]
        rows = np.frombuffer(memoryview(plane), np.uint8, plane.line_size * plane.height)
        return self.upright.turn(rows.reshape(plane.height, -1)[:, : plane.width])

    def _converted(self, pixel_format: str) -> av.VideoFrame:
        width = round(self.image.width * self.upright.stretch)
        return self.image.reformat(width, self.image.height, pixel_format)


class Source(Protocol):
    """An open source. `notes` gathers what the user should know, such as a damaged end."""

    info: SourceInfo
    notes: list[str]

    def pictures(self) -> Iterator[Picture]:
        """Yield the frames in order, with times that rise from 0."""

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Return about `count` frames spread over a file, the first one first; none when live."""


def check_size(address: str, width: int, height: int, least_px: int = MIN_SIDE_PX) -> None:
    """Refuse a picture that is too small to track in or too large to hold."""
    if (
        min(width, height) < least_px
        or max(width, height) > MAX_SIDE_PX
        or (width * height > MAX_PIXELS)
    ):
        raise ZfdError(
            f"{address}: the picture is {width}×{height}; zfd takes sides from {least_px} to"
            f" {MAX_SIDE_PX} px and up to {MAX_PIXELS // 10**6} megapixels"
        )


def spread(total: int, count: int) -> list[int]:
    """Return up to `count` indices spread evenly from 0 to total − 1."""
    return sorted(set(np.linspace(0, total - 1, min(count, total)).round().astype(int).tolist()))
