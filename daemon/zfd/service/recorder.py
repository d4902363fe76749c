"""`zfd record`: one source through the pipeline until it ends or is stopped."""

import gc
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from zfd.analysis.summary import Summary, summarise
from zfd.bus.messages import State
from zfd.bus.publisher import Publisher
from zfd.capture.source import SourceInfo
from zfd.core.errors import ZfdError
from zfd.core.timing import STALL_S, clock_s
from zfd.layouts.accounting import Accountant
from zfd.layouts.fitting import LayoutChoice
from zfd.service import wire
from zfd.service.feed import Feed
from zfd.service.pipeline import Pipeline
from zfd.service.preparing import measured, prepare, warm_up
from zfd.service.reporting import Progress, Reporter
from zfd.store.header import SUMMARY_FILE, VIDEO_FILE, Header, write_json
from zfd.store.queueing import QueuedWriter
from zfd.store.writer import RecordingWriter
from zfd.tracking.background import to_grey
from zfd.tracking.recalibration import Recalibrator
from zfd.tracking.tracker import Tracker

STALE_S = 0.25
"""A live frame that has waited this long is dropped, so that the tracker catches up."""


@dataclass(frozen=True)
class RecordJob:
    """What to do with the frames. `settings` are kept in the recording."""

    layout: LayoutChoice
    out: Path
    publish: str | None = None
    save_video: bool = False
    settings: dict[str, Any] = field(default_factory=dict)


class Recorder:
    """Made ready by its constructor, which claims the folder and the port and calibrates."""

    def __init__(self, feed: Feed, job: RecordJob, stack: ExitStack) -> None:
        """What is opened here is closed by `stack`."""
        job.layout.load()
        self._feed, self._job = feed, job
        self._publisher = (
            stack.enter_context(closing(Publisher(job.publish))) if job.publish else None
        )
        self._store = stack.enter_context(RecordingWriter(job.out))
        warm_up()
        opened, samples = feed.survey()
        self.info: SourceInfo = opened.info
        self._live = opened.info.live or opened.paced
        self.layout, calibration, self.estimated = prepare(job.layout, samples)
        self._tracker = Tracker(self.layout, calibration)
        self._accountant = Accountant(self.layout, timed=self.info.timed)
        self._recalibrator = None
        if self.info.live:
            self._recalibrator = stack.enter_context(closing(Recalibrator(self._tracker, samples)))
        self._scene = to_grey(calibration.ground) if calibration else samples[0]

    def run(self, stop: threading.Event, show: Callable[[Progress], None]) -> Summary:
        """Record. A failure after the first frame is in the summary, and keeps what was stored."""
        info, store = self.info, self._store
        header = Header(
            zfd_version=version("zfd"), name=info.name, source=info.addresses, live=info.live,
            timed=info.timed, started_utc=datetime.now(UTC), settings=self._job.settings,
        )  # fmt: skip
        try:
            store.begin(header, self.layout, self._scene, self.estimated)
            self._note_calibration()
            with closing(QueuedWriter(store, self._live)) as writer:
                cause = "overload" if self._live else "unreadable"
                pipeline = Pipeline(
                    info.name, self._tracker, self._accountant, writer, self._publisher, cause
                )
                ended = self._pump(pipeline, stop, Reporter(info.name, self._publisher, show))
            self._note_calibration()
            assert store.header
            summary = summarise(
                store.header.setups[-1], self._accountant, pipeline.quality,
                pipeline.dropped + writer.lost_frames, ended.notes, ended.error or writer.failure,
            )  # fmt: skip
            store.seal()
            write_json(store.folder / SUMMARY_FILE, summary)
        except (OSError, sqlite3.Error) as error:
            raise ZfdError(f"cannot write to {store.folder}: {error}") from None
        return summary

    def _pump(self, pipeline: Pipeline, stop: threading.Event, reporter: Reporter) -> wire.Ended:
        video_file = str(self._store.folder / VIDEO_FILE) if self._job.save_video else None
        gc.freeze()  # a full collection of Numba's objects would hold a frame up for 40 ms
        self._feed.go(video_file)
        ended, heard_s = wire.Ended(0, []), time.monotonic()
        while not stop.is_set():
            head, pixels = self._feed.receive()
            if isinstance(head, wire.Ended):
                ended = head
                pipeline.note_gap(head.frames)
                break
            if isinstance(head, wire.Frame) and pixels is not None:
                heard_s = time.monotonic()
                if not self._live or heard_s - head.monotonic_s < STALE_S:
                    pipeline.handle(head, pixels)
                    if self._recalibrator:
                        self._recalibrator.offer(pixels, clock_s(head.frame, head.time_s))
            pipeline.commit()
            if reporter.is_due():
                reporter.report(self._progress(pipeline, self._state(heard_s)))
        pipeline.commit(now=True)
        reporter.report(self._progress(pipeline, "ended"))
        return ended

    def _state(self, heard_s: float) -> State:
        if time.monotonic() - heard_s > 2 * STALL_S:
            return "stalled"
        if self._tracker.scene is None:
            return "starting"
        return "tracking" if self._tracker.view else "blind"

    def _progress(self, pipeline: Pipeline, state: State) -> Progress:
        fish = len(self._tracker.tracks)
        time_s = pipeline.last.time_s if pipeline.last else None
        return Progress(
            state, time_s, pipeline.frames, pipeline.dropped, 0, fish, pipeline.fish_seen
        )

    def _note_calibration(self) -> None:
        if self._tracker.calibration:
            self._store.note_measured(measured(self._tracker.calibration))
