"""The capture process: reads a source and sends its frames. `wire` lists the messages."""

import gc
import itertools
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import av
import msgspec
import zmq

from zfd.capture.opening import open_source
from zfd.capture.saving import FootageSaver
from zfd.capture.source import Picture, Source, spread
from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.core.timing import SAMPLES
from zfd.service.children import take_job
from zfd.service.frames import wire

ORPHAN_S = 8.0
"""How long capture may take to finish its video once it is told to stop, or its parent is gone."""
POLL_MS = 100
MORE, DONT_WAIT = int(zmq.SNDMORE), int(zmq.DONTWAIT)  # arithmetic on the enums is slow
COPIED_BYTES = 700_000
"""Copying a frame this small costs less than waking the thread that frees a lent one."""
REOPEN_S = 1.0
HEAD_START_S = 0.002
"""A paced frame that is on time gets this long to be tracked before decoding takes the cores."""


class _Stopped(Exception):
    """The tracker wants no more."""


class _Capture:
    def __init__(
        self, job: wire.CaptureJob, socket: zmq.Socket[bytes], stop: threading.Event
    ) -> None:
        self.frames = 0
        self.notes: list[str] = []
        self._job, self._socket, self._stop = job, socket, stop
        self._shape: tuple[int, ...] | None = None
        self._start_s = 0.0
        self._encoder = msgspec.msgpack.Encoder()

    def run(self) -> None:
        job = self._job
        source = self._open()
        self.notes = source.notes
        if not source.info.timed and (job.realtime or job.duration_s):
            option = "--realtime" if job.realtime else "--duration"
            raise ZfdError(f"these frames have no times, so {option} needs --fps")
        paced = job.realtime and not source.info.live
        self.send(wire.Opened(source.info, paced))
        pictures = _repeated(source) if paced and job.persistent else source.pictures()
        samples = (
            self._watch(pictures) if source.info.live else source.survey(SAMPLES, job.duration_s)
        )
        if not samples:
            raise ZfdError(f"{source.info.addresses[0]}: no frame could be read")
        for sample in samples:
            pixels = self._grey(sample)
            self.send(wire.Sample(len(pixels)), pixels)
        if paced and job.persistent:  # a file's samples have no times
            samples = list(itertools.islice(pictures, 2))
            pictures = itertools.chain(iter(samples), pictures)
        self.send(wire.Surveyed(_interval_s(samples[0], samples[-1])))
        del samples
        go = self._await_go(pictures if source.info.live else None)
        gc.freeze()
        with ExitStack() as stack:
            live = paced or source.info.live
            if go.video_file:
                saver = stack.enter_context(
                    closing(FootageSaver(Path(go.video_file), live, self.notes))
                )
            for picture in _from_zero(pictures) if source.info.live else pictures:
                if job.duration_s and (picture.time_s or 0) >= job.duration_s - 1e-6:
                    break
                self._send_frame(picture, paced, live, go.colour)
                if go.video_file:
                    saver.put(picture)
            else:
                if source.info.live and job.duration_s:
                    raise ZfdError(
                        f"{source.info.addresses[0]} stopped before {job.duration_s:g} s"
                    )

    def send(self, head: wire.Head, *planes: Array, drop: bool = False) -> None:
        """Send a message, waiting for room unless it may be dropped."""
        while True:
            if self._stop.is_set() and not isinstance(head, wire.Ended):
                raise _Stopped
            try:
                flags = MORE * bool(planes) | DONT_WAIT * drop
                self._socket.send(self._encoder.encode(head), flags)
                break
            except zmq.Again:
                if drop:
                    return
        for index, plane in enumerate(planes, 1):
            self._socket.send(plane.data, MORE * (index < len(planes)), copy=False)

    def _open(self) -> Source:
        while True:
            try:
                return open_any_source(self._job.addresses, self._job.fps, self._job.realtime)
            except ZfdError as error:
                if not self._job.persistent:
                    raise
                self.send(wire.Waiting(str(error)))
                self._stop.wait(REOPEN_S)

    def _grey(self, picture: Picture) -> Grey:
        pixels = picture.grey()
        self._shape = self._shape or pixels.shape
        if pixels.shape != self._shape:
            old, new = ("{1}×{0}".format(*shape) for shape in (self._shape, pixels.shape))
            raise ZfdError(f"the picture changes from {old} to {new} at frame {picture.frame}")
        return pixels

    def _watch(self, pictures: Iterator[Picture]) -> list[Picture]:
        samples: list[Picture] = []
        start_s = None
        for picture in pictures:
            start_s = start_s or time.monotonic()
            watched_s = time.monotonic() - start_s
            if watched_s >= len(samples) * self._job.watch_s / SAMPLES:
                samples.append(picture)
            if watched_s >= self._job.watch_s:
                break
        return [samples[index] for index in spread(len(samples), SAMPLES)]

    def _await_go(self, live_pictures: Iterator[Picture] | None) -> wire.Go:
        """Wait for the tracker, reading a live source meanwhile so that it builds no backlog."""
        while not self._socket.poll(0 if live_pictures and next(live_pictures, None) else POLL_MS):
            if self._stop.is_set():
                raise _Stopped
        return msgspec.msgpack.decode(self._socket.recv(), type=wire.Go)

    def _send_frame(self, picture: Picture, paced: bool, live: bool, colour: bool) -> None:
        pixels, chroma = self._grey(picture), picture.chroma() if colour else None
        if paced:
            self._start_s = self._start_s if self.frames else time.monotonic()
            time.sleep(max(self._start_s + (picture.time_s or 0) - time.monotonic(), 0))
        head = len(pixels), picture.frame, picture.time_s, time.time_ns(), time.monotonic()
        if chroma is None:
            self.send(wire.Frame(*head), pixels, drop=live)
        else:
            self.send(wire.Frame(*head, chroma.shape[1]), pixels, chroma, drop=live)
        self.frames = picture.frame + 1
        if (
            paced
            and not self._job.persistent
            and time.monotonic() - self._start_s - (picture.time_s or 0) < HEAD_START_S
        ):
            time.sleep(HEAD_START_S)


def open_any_source(addresses: list[str], fps: float | None, paced: bool) -> Source:
    """Open a real source, or the simulator for an address that starts with `sim:`."""
    if len(addresses) == 1 and addresses[0].startswith("sim:"):
        from zfd.sim.camera import SimCamera  # it brings Numba, which no real source needs

        return SimCamera(addresses[0])
    return open_source(addresses, fps, paced)


def _interval_s(first: Picture, last: Picture) -> float:
    return ((last.time_s or 0) - (first.time_s or 0)) / max(last.frame - first.frame, 1)


def _repeated(source: Source) -> Iterator[Picture]:
    """Play a file over and over, with numbers and times that keep rising."""
    frames, start_s = 0, 0.0
    while True:
        last = None
        for last in source.pictures():
            yield last._replace(frame=frames + last.frame, time_s=start_s + (last.time_s or 0))
        if last is None:
            return
        source.notes.clear()
        frames += last.frame + 1
        start_s += (last.time_s or 1) * (1 + 1 / max(last.frame, 1))


def _from_zero(pictures: Iterator[Picture]) -> Iterator[Picture]:
    """Count frames and time from the next picture."""
    for first in pictures:
        for picture in itertools.chain([first], pictures):
            time_s = (picture.time_s or 0) - (first.time_s or 0)
            yield picture._replace(frame=picture.frame - first.frame, time_s=time_s)


def main() -> None:
    """Serve the endpoint given as the argument."""
    job, stop = take_job(wire.CaptureJob, ORPHAN_S)
    with zmq.Context() as context, context.socket(zmq.PAIR) as socket:
        socket.sndhwm, socket.sndbuf = wire.QUEUED_FRAMES, wire.SOCKET_BYTES
        socket.sndtimeo, socket.linger = POLL_MS, 0
        socket.copy_threshold = COPIED_BYTES
        socket.connect(sys.argv[1])
        capture, error = _Capture(job, socket, stop), None
        try:
            capture.run()
        except _Stopped:
            return
        except (ZfdError, OSError, av.FFmpegError) as failure:
            error = str(failure)
        capture.send(wire.Ended(capture.frames, capture.notes, error))
        stop.wait()  # the socket must outlive its queue


if __name__ == "__main__":
    main()
