"""Still images as the frames of a recording."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import av
import cv2
import numpy as np

from zfd.capture.address import source_name
from zfd.capture.source import MIN_SIDE_PX, Picture, SourceInfo, check_size, spread
from zfd.core.arrays import Array
from zfd.core.errors import ZfdError

READ_AHEAD = 8
DEPTH_SAMPLES = 5

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class ImageFiles:
    """Images in the order given. They have times only if a rate is given."""

    def __init__(self, paths: list[Path], addresses: list[str], fps: float | None) -> None:
        self.notes: list[str] = []
        self._paths, self._fps = paths, fps
        name = source_name(str(paths[0].parent) + ".folder")
        self.info = SourceInfo(name, tuple(addresses), False, fps is not None, len(paths))
        samples = [read_image(paths[index]) for index in spread(len(paths), DEPTH_SAMPLES)]
        tops = [float(sample.max()) for sample in samples if sample is not None]
        if not tops:
            raise ZfdError(f"{paths[0]}: not an image that can be read")
        # A camera's 10 or 12 bits are saved in 16, so white is taken from the images themselves.
        self._gain = 255 / 2 ** np.ceil(np.log2(max(*tops, 1e-6)))

    def pictures(self) -> Iterator[Picture]:
        """Yield each readable image."""
        unreadable = []
        with ThreadPoolExecutor(2) as readers:
            for start in range(0, len(self._paths), READ_AHEAD):
                frames = range(start, min(start + READ_AHEAD, len(self._paths)))
                for frame, picture in zip(frames, readers.map(self._read, frames), strict=True):
                    if picture:
                        yield picture
                    else:
                        unreadable.append(self._paths[frame].name)
        if unreadable:
            names = ", ".join(unreadable[:5]) + (", …" if len(unreadable) > 5 else "")
            self.notes.append(f"skipped {len(unreadable)} unreadable image(s): {names}")

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Read images spread over the folder."""
        total = len(self._paths)
        if duration_s and self._fps:
            total = min(total, max(round(duration_s * self._fps), 1))
        return list(filter(None, map(self._read, spread(total, count))))

    def _read(self, frame: int) -> Picture | None:
        pixels = read_image(self._paths[frame])
        if pixels is None:
            return None
        if pixels.dtype != np.uint8:
            pixels = np.asarray(cv2.convertScaleAbs(pixels, alpha=self._gain), np.uint8)
        image = av.VideoFrame.from_ndarray(pixels, "gray" if pixels.ndim == 2 else "bgr24")
        return Picture(frame, frame / self._fps if self._fps else None, image)


def read_image(path: Path, least_px: int = MIN_SIDE_PX) -> Array | None:
    """Return grey or blue-green-red pixels, turned as a viewer would; None if unreadable."""
    try:
        pixels = cv2.imdecode(
            np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        )
    except (cv2.error, OSError):
        return None
    if pixels is not None:
        check_size(str(path), pixels.shape[1], pixels.shape[0], least_px)
    return pixels
