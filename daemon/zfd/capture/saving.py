"""Keeping the footage while it is tracked."""

import queue
import threading
from pathlib import Path

import av

from zfd.capture.encoding import VideoWriter
from zfd.capture.source import Picture
from zfd.core.timing import clock_s

QUEUED_PICTURES = 30


class FootageSaver:
    """Encodes in a thread. A live source does not wait for it, and what is lost goes in `notes`."""

    def __init__(self, path: Path, live: bool, notes: list[str]) -> None:
        self._path, self._live, self._notes = path, live, notes
        self._queue: queue.Queue[Picture | None] = queue.Queue(QUEUED_PICTURES)
        self._skipped = 0
        self._failure: OSError | None = None
        self._thread = threading.Thread(target=self._encode, daemon=True)
        self._thread.start()

    def put(self, picture: Picture) -> None:
        """Hand a picture over."""
        if self._failure and not self._live:
            raise self._failure
        try:
            self._queue.put(picture, block=not self._live)
        except queue.Full:
            self._skipped += 1

    def close(self) -> None:
        """Finish the file."""
        self._queue.put(None)
        self._thread.join()
        if self._skipped:
            self._notes.append(
                f"the saved video lacks {self._skipped} frames: encoding was too slow"
            )
        if self._failure:
            raise self._failure

    def _encode(self) -> None:
        pictures = iter(self._queue.get, None)
        try:
            with VideoWriter(self._path, crash_safe=True) as video:
                for picture in pictures:
                    video.write(picture.colour(), clock_s(picture.frame, picture.time_s))
        except (av.FFmpegError, OSError) as error:
            self._failure = OSError(f"cannot write {self._path}: {error.strerror}")
            for _ in pictures:
                pass
