"""The tracker's end of a capture process."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
import numpy as np
import zmq

from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.service.children import SocketFolder, start_child, stop_child
from zfd.service.frames import wire

POLL_MS = 100
STOP_S = 9.0


class Survey(NamedTuple):
    """An open source, and pictures of it to calibrate from."""

    opened: wire.Opened
    samples: list[Grey]


class Feed:
    """Starts capture, receives from it, and makes sure that it ends."""

    def __init__(self, job: wire.CaptureJob) -> None:
        self.chroma: Array | None = None
        self.interval_s = 0.0
        """Between the frames of the survey; 0 if it had only one."""
        self._folder = SocketFolder()
        endpoint = self._folder.endpoint("frames")
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.PAIR)
        self._socket.rcvhwm, self._socket.rcvbuf = wire.QUEUED_FRAMES, wire.SOCKET_BYTES
        self._socket.rcvtimeo = self._socket.sndtimeo = POLL_MS
        self._socket.bind(endpoint)
        self._decoder: msgspec.msgpack.Decoder[wire.Head] = msgspec.msgpack.Decoder(wire.Head)
        self._saving = False
        self.process = start_child("zfd.service.frames.capture_process", job, endpoint)

    def receive(self) -> tuple[wire.Head | None, Grey | None]:
        """Return the next message and its pixels, or None after a short wait. Set `chroma`."""
        try:
            head = self._decoder.decode(self._socket.recv())
        except zmq.Again:
            if (status := self.process.poll()) is not None:
                return wire.Ended(0, [], f"the capture process died (status {status})"), None
            return None, None
        if not isinstance(head, wire.Frame | wire.Sample):
            return head, None
        pixels = self._socket.recv(copy=False)
        self.chroma = None
        if isinstance(head, wire.Frame) and head.chroma_height:
            planes = np.frombuffer(self._socket.recv(copy=False).buffer, np.uint8)
            self.chroma = planes.reshape(2, head.chroma_height, -1)
        return head, np.frombuffer(pixels.buffer, np.uint8).reshape(head.height, -1)

    def survey(
        self, waiting: Callable[[str | None], None] = lambda _: None, patience_s: float = math.inf
    ) -> Survey:
        """Wait for the source to open and be sampled. `waiting` gets each failure to open, or
        None."""
        opened, samples, heard_s = None, [], time.monotonic()
        while True:
            head, pixels = self.receive()
            waiting(head.error if isinstance(head, wire.Waiting) else None)
            heard_s = time.monotonic() if head else heard_s
            if time.monotonic() - heard_s > patience_s:
                raise ZfdError("the source does not answer")
            if isinstance(head, wire.Ended):
                raise ZfdError(head.error)
            if isinstance(head, wire.Opened):
                opened = head
            if isinstance(head, wire.Opened | wire.Waiting):
                self._folder.close()  # connected, so a kill now leaves nothing behind
            if pixels is not None:
                samples.append(pixels)
            if isinstance(head, wire.Surveyed) and opened:
                self.interval_s = head.interval_s
                return Survey(opened, samples)

    def go(self, video_file: str | None, colour: bool = False) -> None:
        """Ask for the frames."""
        self._saving = video_file is not None
        with suppress(zmq.Again):  # capture has died, which `receive` will report
            self._socket.send(msgspec.msgpack.encode(wire.Go(video_file, colour)))

    def close(self) -> None:
        """Stop capture, giving it time only if it has a video to finish."""
        stop_child(self.process, STOP_S if self._saving else 0)
        self._context.destroy(linger=0)
        self._folder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
