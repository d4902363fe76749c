"""Still images as the frames of a recording."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

from zfd.capture.address import source_name
from zfd.capture.source import Picture, SourceInfo, spread
from zfd.capture.stills import Still, stills_in
from zfd.core.errors import ZfdError

READ_AHEAD = 8
DEPTH_SAMPLES = 5


class ImageFiles:
    """Images, and the pages of TIFF stacks, in order. They have times only if a rate is given."""

    def __init__(self, paths: list[Path], addresses: list[str], fps: float | None) -> None:
        self.notes: list[str] = []
        self._stills: list[Still] = [still for path in paths for still in stills_in(path)]
        self._fps, count = fps, len(self._stills)
        name = source_name(str(paths[0]) if len(paths) == 1 else f"{paths[0].parent}.folder")
        self.info = SourceInfo(name, tuple(addresses), False, fps is not None, count)
        read = (self._stills[index].read() for index in spread(count, DEPTH_SAMPLES))
        samples = [(float(pixels.max()), pixels.shape[:2]) for pixels in read if pixels is not None]
        if not samples:
            raise ZfdError(f"{paths[0]}: not an image that can be read")
        self._shape = samples[0][1]
        # A camera's 10 or 12 bits are saved in 16, so white is taken from the images themselves.
        self._gain = 255 / 2 ** np.ceil(np.log2(max(max(samples)[0], 1e-6)))

    def pictures(self) -> Iterator[Picture]:
        """Yield each readable image."""
        unreadable = []
        with ThreadPoolExecutor(2) as readers:
            for start in range(0, len(self._stills), READ_AHEAD):
                frames = range(start, min(start + READ_AHEAD, len(self._stills)))
                for frame, picture in zip(frames, readers.map(self._read, frames), strict=True):
                    if picture:
                        yield picture
                    else:
                        unreadable.append(self._stills[frame].name)
        if unreadable:
            names = ", ".join(unreadable[:5]) + (", …" if len(unreadable) > 5 else "")
            self.notes.append(f"skipped {len(unreadable)} unreadable image(s): {names}")

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Read images spread over the folder."""
        total = len(self._stills)
        if duration_s and self._fps:
            total = min(total, max(round(duration_s * self._fps), 1))
        return list(filter(None, map(self._read, spread(total, count))))

    def _read(self, frame: int) -> Picture | None:
        pixels = self._stills[frame].read()
        if pixels is None:
            return None
        if pixels.shape[:2] != self._shape:
            found, usual = ("{1}×{0}".format(*shape) for shape in (pixels.shape, self._shape))
            raise ZfdError(f"{self._stills[frame].name} is {found}, but the first image is {usual}")
        if pixels.dtype != np.uint8:
            pixels = np.asarray(cv2.convertScaleAbs(pixels, alpha=self._gain), np.uint8)
        image = av.VideoFrame.from_ndarray(pixels, "gray" if pixels.ndim == 2 else "bgr24")
        return Picture(frame, frame / self._fps if self._fps else None, image)
