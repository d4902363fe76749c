"""The tracker's end of the identifier. For a live source, nothing here ever waits."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
import zmq

from zfd.core.arrays import Array, Grey, Records
from zfd.core.events import Event
from zfd.core.timing import clock_s
from zfd.identity.crops import NO_CHROMA, Scenery
from zfd.identity.model import crop_kind
from zfd.identity.sampling import Sampler
from zfd.service.children import SocketFolder, start_child, stop_child
from zfd.service.frames import wire
from zfd.service.naming.identity_wire import Answer, IdentityJob, Seen
from zfd.store.writer import Naming
from zfd.tracking.tracker import Tracker

LIVE_BATCH_S, FILE_BATCH_S = 0.05, 0.5
"""Of the footage's own time."""
QUEUED_BATCHES = 16
POLL_MS = 100
RESTART_S = 5.0


class OwnIdentifier:
    """An identifier process for one recording."""

    def __init__(self) -> None:
        self._folder = SocketFolder()
        self.endpoint = self._folder.endpoint("identity")
        self._start()

    def is_alive(self, restart: bool) -> bool:
        """Say whether it runs, and start it again if that is wanted."""
        alive = self._process.poll() is None
        if not alive and restart and time.monotonic() > self._started_s + RESTART_S:
            stop_child(self._process)
            self._start()
        return alive

    def close(self) -> None:
        """Stop it."""
        stop_child(self._process)
        self._folder.close()

    def _start(self) -> None:
        self._process = start_child("zfd.service.naming.identifier_process", self.endpoint)
        self._started_s = time.monotonic()


class IdentityLink:
    """Sends glimpses, and gathers the `namings` and `events` that come back for the pipeline."""

    def __init__(
        self, job: IdentityJob, endpoint: str, tracker: Tracker, first_track: int,
        is_alive: Callable[[bool], bool] = lambda _: True,
    ) -> None:  # fmt: skip
        self.namings: list[Naming] = []
        self.events: list[Event] = []
        self.failure: str | None = None
        self.trouble: str | None = None
        """Why names are poor or lacking; '' when they are known to be well."""
        self._job, self._tracker, self._is_alive = job, tracker, is_alive
        self._kind = crop_kind(Path(job.model))
        self._first_track, self._arenas = first_track, tracker.layout.track_arenas()
        self._sampler = Sampler(self._arenas)
        self._latest: list[tuple[int, str | None]] = [(-1, None)] * job.tracks
        self._now: tuple[int, float | None] = 0, None
        self._eager, self._done, self._sent_s = bool(job.training), False, 0.0
        self._socket: zmq.Socket[bytes] = zmq.Context.instance().socket(zmq.DEALER)
        for option, value in ((zmq.SNDHWM, QUEUED_BATCHES), (zmq.RCVHWM, 0), (zmq.LINGER, 0)):
            self._socket.setsockopt(option, value)
        self._socket.connect(endpoint)

    def name_of(self, track: int, tracklet: int) -> str | None:
        """Return the name of a track's current tracklet; `track` is an index."""
        named, name = self._latest[track]
        return name if named == tracklet else None

    def follow(self, head: wire.Frame, pixels: Grey, chroma: Array | None, rows: Records) -> None:
        """Take a frame that has been tracked."""
        scene, view = self._tracker.scene, self._tracker.view
        self._now, now_s = (head.frame, head.time_s), clock_s(head.frame, head.time_s)
        if (
            scene
            and view
            and self._sampler.follow(rows, head.frame, now_s, scene.body.length_px, self._eager)
        ):
            contrast = view.background.contrast
            planes = pixels, NO_CHROMA if chroma is None else chroma, view.background.ground
            light = (
                contrast.sign,
                float(contrast.slope),
                float(contrast.least),
                float(contrast.flicker),
            )
            scenery = Scenery(*planes, *scene.shift, *light)
            self._sampler.cut(scenery, rows, scene.body.length_px, self._kind)
        if now_s - self._sent_s >= (LIVE_BATCH_S if self._job.live else FILE_BATCH_S) - 1e-3:
            self._sent_s = now_s
            self._send(last=False)

    def receive(self) -> None:
        """Take the answers that have come."""
        while int(self._socket.getsockopt(zmq.EVENTS)) & zmq.POLLIN:
            self._take(msgspec.msgpack.decode(self._socket.recv(), type=Answer))

    def finish(self, stop: threading.Event, waiting: Callable[[], None]) -> None:
        """Wait for the last names, and for the training that they need, unless stopped."""
        self._send(last=True)
        while not self._done and not stop.is_set() and self._check():
            self._socket.poll(POLL_MS)
            self.receive()
            waiting()

    def close(self) -> None:
        """Disconnect."""
        self._socket.close()

    def _check(self) -> bool:
        if not (alive := self._is_alive(False)):
            self.failure = "the identifier died, so some names are missing"
        return alive

    def _send(self, last: bool) -> None:
        tracklets, owners, crops = self._sampler.take()
        seen = Seen(
            self._job, tracklets.tobytes(), owners.tobytes(), crops.shape, time.monotonic(), last
        )
        if last or not self._job.live:
            while not self._socket.poll(POLL_MS, zmq.POLLOUT) and self._check():
                self.receive()
        else:
            self._is_alive(True)
        with suppress(zmq.Again):
            self._socket.send_multipart(
                [msgspec.msgpack.encode(seen), crops.tobytes()], zmq.DONTWAIT
            )

    def _take(self, answer: Answer) -> None:
        self._eager, self._done = answer.eager, answer.done
        self.failure, self.trouble = answer.failure, answer.trouble
        for notice in answer.notices:
            self.events.append(
                Event(notice.kind, *self._now, cause=notice.cause, fish=notice.fish, was=notice.was)
            )
            if notice.kind == "rename":
                self._latest = [(t, notice.fish if n == notice.was else n) for t, n in self._latest]
        for name in answer.names:
            self.namings.append(Naming(name.tracklet, name.fish, name.confidence, "model"))
            if name.tracklet >= self._latest[name.track][0]:
                self._latest[name.track] = name.tracklet, name.fish
            if name.corrects:
                arena = self._tracker.layout.arenas[self._arenas[name.track]].name
                self.events.append(
                    Event(
                        "correction", *self._now, arena, self._first_track + name.track,
                        fish=name.fish, was=name.corrects, tracklet=name.tracklet,
                        first_frame=name.first_frame,
                    )
                )  # fmt: skip
        if answer.names:
            self._sampler.note_names(dict(self._latest))
