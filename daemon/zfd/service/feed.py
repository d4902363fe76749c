"""The tracker's end of a capture process."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from typing import NamedTuple, Self

import msgspec
import numpy as np
import zmq

from zfd.core.arrays import Grey
from zfd.core.errors import ZfdError
from zfd.service import wire

POLL_MS = 100
STOP_S = 9.0
SOCKET_PATH_BYTES = 100
KEEP_FREED_FRAMES = {
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
}
"""glibc otherwise hands each frame's memory back to the kernel, and faults it in again."""


class Survey(NamedTuple):
    """An open source, and pictures of it to calibrate from."""

    opened: wire.Opened
    samples: list[Grey]


class Feed:
    """Starts capture, receives from it, and makes sure that it ends."""

    def __init__(self, job: wire.CaptureJob) -> None:
        short = len(os.fsencode(tempfile.gettempdir())) + 20 < SOCKET_PATH_BYTES
        self._folder = tempfile.mkdtemp(prefix="zfd-", dir=None if short else "/tmp")
        endpoint = f"ipc://{self._folder}/f"
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.PAIR)
        self._socket.rcvhwm, self._socket.rcvbuf = wire.QUEUED_FRAMES, wire.SOCKET_BYTES
        self._socket.rcvtimeo = self._socket.sndtimeo = POLL_MS
        self._socket.bind(endpoint)
        self._decoder: msgspec.msgpack.Decoder[wire.Head] = msgspec.msgpack.Decoder(wire.Head)
        self._saving = False
        # In its own session it does not get the terminal's Ctrl-C, and is stopped in order.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "zfd.service.capture_process", endpoint],
            stdin=subprocess.PIPE,
            bufsize=0,
            env=KEEP_FREED_FRAMES | os.environ,
            start_new_session=True,
        )
        assert self.process.stdin
        self.process.stdin.write(msgspec.json.encode(job) + b"\n")

    def receive(self) -> tuple[wire.Head | None, Grey | None]:
        """Return the next message and its pixels, or None after a short wait."""
        try:
            head = self._decoder.decode(self._socket.recv())
        except zmq.Again:
            if (status := self.process.poll()) is not None:
                return wire.Ended(0, [], f"the capture process died (status {status})"), None
            return None, None
        if not isinstance(head, wire.Frame | wire.Sample):
            return head, None
        pixels = self._socket.recv(copy=False)
        return head, np.frombuffer(pixels.buffer, np.uint8).reshape(head.height, -1)

    def survey(self) -> Survey:
        """Wait for the source to open and be sampled."""
        opened, samples = None, []
        while True:
            head, pixels = self.receive()
            if isinstance(head, wire.Ended):
                raise ZfdError(head.error)
            if isinstance(head, wire.Opened):
                opened = head
                shutil.rmtree(self._folder)  # connected, so a kill now leaves nothing behind
            if pixels is not None:
                samples.append(pixels)
            if isinstance(head, wire.Surveyed) and opened:
                return Survey(opened, samples)

    def go(self, video_file: str | None) -> None:
        """Ask for the frames."""
        self._saving = video_file is not None
        with suppress(zmq.Again):  # capture has died, which `receive` will report
            self._socket.send(msgspec.msgpack.encode(wire.Go(video_file)))

    def close(self) -> None:
        """Stop capture, giving it time only if it has a video to finish."""
        assert self.process.stdin
        self.process.stdin.close()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_S if self._saving else 0)
        self.process.kill()
        self.process.wait()
        self._context.destroy(linger=0)
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
