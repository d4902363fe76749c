"""A tank's process: connects to its camera, again and again, and keeps the station fed.

It receives a TankJob, publishes to the service's proxy, and beats with a Report.
"""

import sqlite3
import sys
import threading
import time
from contextlib import ExitStack, closing
from pathlib import Path

from zfd.bus.publisher import Publisher
from zfd.capture.freezing import FreezeWatch
from zfd.core.arrays import Array, Grey
from zfd.core.errors import ZfdError
from zfd.core.events import Event
from zfd.core.timing import STALL_INTERVALS
from zfd.facility.jobs import Report, TankJob
from zfd.facility.station import Station
from zfd.facility.timeline import Timeline
from zfd.service.children import take_job
from zfd.service.frames import wire
from zfd.service.frames.feed import Feed
from zfd.service.heartbeats import Heart
from zfd.service.reporting import Progress
from zfd.service.window import Glance, Sight, Window
from zfd.store.writer import RecordingWriter

GRACE_S = 4.0
SILENT_S = 3.0
"""A camera that has sent nothing for this long, or five of its intervals, is connected to
afresh."""
CONNECTING_S = 15.0
RETRY_S = 0.2, 2.0
"""The first and the longest wait before another connection."""
FROZEN_RETRY_S = 30.0
STREAM_MEMORY = 600
"""Pictures of a stream that are remembered, to span its key frames. A looped file needs one."""


class _Tank:
    def __init__(
        self, job: TankJob, stop: threading.Event, stack: ExitStack, proxy: str, identifier: str
    ) -> None:
        self._job, self._stop, self._identifier, self._heart = job, stop, identifier, Heart()
        self._publisher = stack.enter_context(closing(Publisher(proxy, to_proxy=True)))
        self._stack = stack
        self._store: RecordingWriter | None = None
        self._station: Station | None = None
        self._timeline: Timeline | None = None
        self._freezes: FreezeWatch | None = None
        self._outage_s: float | None = None
        self._cause: str | None = None
        self._interval_s = 0.0
        self._window = stack.enter_context(closing(Window(Path(job.folder))))

    def run(self) -> None:
        wait_s = RETRY_S[0]
        while not self._stop.is_set():
            start_s = time.monotonic()
            try:
                self._connect()
            except ZfdError as error:
                self._go_down(str(error))
            except (OSError, sqlite3.Error) as error:
                self._go_down(f"cannot write to {self._job.folder}: {error}")
            wait_s = (
                RETRY_S[0]
                if time.monotonic() - start_s > CONNECTING_S
                else min(2 * wait_s, RETRY_S[1])
            )
            self._beat(now=True)
            self._stop.wait(wait_s)

    def close(self) -> None:
        if self._station:
            self._go_down("the tank was stopped")
            self._station.close()

    def _connect(self) -> None:
        job, counting = self._job, self._job.fish is None and self._job.layout is None
        if self._store is None:
            store = RecordingWriter(Path(job.folder), append=True, keep_s=job.retention_s)
            self._store = self._stack.enter_context(store)
        known = self._station or self._store.header
        watch_s = (
            0.0 if self._station else wire.COUNTING_S if counting and not known else wire.WATCH_S
        )
        capture = wire.CaptureJob([job.source], job.fps, None, True, watch_s, persistent=True)
        with Feed(capture) as feed:
            survey = feed.survey(self._await_camera, CONNECTING_S + watch_s)
            if self._station and self._station.shape != survey.samples[0].shape:
                self._station.close()
                self._station = None
                return
            if self._station is None:
                self._show_untracked(survey.samples[-1])
                self._station = Station(job, survey, self._store, self._publisher, self._identifier)
                self._take_up(self._store, self._station)
                self._window.look = self._station.pipeline.glance
            self._freezes = self._freezes or FreezeWatch(
                1 if survey.opened.paced else STREAM_MEMORY
            )
            self._interval_s = feed.interval_s or self._interval_s
            del survey
            feed.go(None, colour=bool(job.training))
            self._pump(feed, self._station)

    def _show_untracked(self, pixels: Grey) -> None:
        """A tank whose layout does not fit its picture still needs one to draw another on."""
        head = wire.Frame(len(pixels), -1, None, time.time_ns(), time.monotonic())
        self._window.look = lambda: Glance(Sight(head, Progress("starting")), pixels, None)

    def _take_up(self, store: RecordingWriter, station: Station) -> None:
        """Carry on from the recording's end, which is an outage if it has one."""
        end = store.end()
        self._timeline = self._timeline or Timeline(end)
        if end.frame >= 0 and self._outage_s is None:
            self._outage_s = end.clock_s
            if not store.ends_in_outage():
                station.pipeline.report(
                    Event("outage", end.frame + 1, end.clock_s, cause="zfd was not running")
                )

    def _await_camera(self, failure: str | None) -> None:
        if self._stop.is_set():
            raise ZfdError("the tank was stopped")
        if failure:
            self._go_down(failure)
        self._beat()

    def _pump(self, feed: Feed, station: Station) -> None:
        assert self._timeline
        self._timeline.reconnect()
        start_s = heard_s = time.monotonic()
        interval_s = self._interval_s
        while not self._stop.is_set():
            head, pixels = feed.receive()
            now_s = time.monotonic()
            if isinstance(head, wire.Ended):
                raise ZfdError(head.error or " ".join(head.notes) or "the source ended")
            if isinstance(head, wire.Frame) and pixels is not None:
                interval_s += (now_s - heard_s - interval_s) / 4
                heard_s = now_s
                if now_s - head.monotonic_s < wire.STALE_S:
                    self._take(station, head, pixels, feed.chroma)
            elif now_s - heard_s > max(SILENT_S, STALL_INTERVALS * interval_s):
                raise ZfdError("the camera fell silent")
            if self._outage_s is not None and now_s - start_s > FROZEN_RETRY_S:
                return
            self._beat()

    def _take(self, station: Station, head: wire.Frame, pixels: Grey, chroma: Array | None) -> None:
        """Track a frame. Repeats of one picture are stored only once a new picture follows them."""
        assert self._timeline
        assert self._freezes
        pipeline = station.pipeline
        repeat = self._freezes.is_repeat(pixels) and station.tracker.view is not None
        if repeat and self._outage_s is not None:
            return
        head = self._timeline.place(head)
        if repeat and pipeline.held_from is None:
            pipeline.held_from = head
        if not repeat:
            pipeline.held_from = None
        elif (
            pipeline.held_from
            and head.monotonic_s - pipeline.held_from.monotonic_s > self._job.frozen_s
        ):
            self._go_down("the picture is frozen")
            return
        if self._outage_s is not None:
            lasted_s = round(self._timeline.time_s - self._outage_s, 3)
            pipeline.report(Event("resumed", head.frame, head.time_s, duration_s=lasted_s))
        self._outage_s = self._cause = None
        pipeline.handle(head, pixels, chroma)

    def _go_down(self, cause: str) -> None:
        for secret in sorted(self._job.secrets, key=len, reverse=True):
            cause = cause.replace(secret, "***")
        self._cause = cause[:500]
        if (
            self._station
            and self._timeline
            and self._outage_s is None
            and self._station.pipeline.last
        ):
            self._timeline.frame, self._outage_s = self._station.pipeline.interrupt(self._cause)
            self._timeline.reconnect()

    def _beat(self, now: bool = False) -> None:
        station = self._station
        if station:
            station.pipeline.commit()
        if not (now or self._heart.is_due()):
            return
        if station is None:
            self._heart.beat(Report(Progress("down" if self._cause else "starting"), self._cause))
            return
        progress = station.pipeline.progress("down" if self._cause else station.pipeline.state())
        conditions = station.vitals.conditions | {"not recording": station.writer.failure or ""}
        if station.identity and station.identity.trouble is not None:
            conditions["identity degraded"] = station.identity.trouble[:200]
        self._heart.beat(Report(progress, self._cause, conditions))


def main() -> None:
    """Run the tank. The arguments are the endpoints of the proxy and of the identifier."""
    job, stop = take_job(TankJob, GRACE_S)
    with ExitStack() as stack, closing(_Tank(job, stop, stack, *sys.argv[1:])) as tank:
        tank.run()


if __name__ == "__main__":
    main()
