"""`zfd record`: one source through the pipeline until it ends or is stopped."""

import gc
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from zfd.analysis.quality import QualityTally
from zfd.analysis.summary import Summary, summarise, with_identity
from zfd.bus.publisher import Publisher
from zfd.capture.source import SourceInfo
from zfd.core.errors import ZfdError
from zfd.core.files import write_json
from zfd.core.timing import STALL_S
from zfd.identity.model import MODEL_FOLDER, copy_model, model_folder, require_training
from zfd.layouts.accounting import Accountant
from zfd.layouts.fitting import LayoutChoice
from zfd.service.beginning import begin_recording
from zfd.service.frames import wire
from zfd.service.frames.feed import Feed
from zfd.service.naming.identity_link import IdentityLink, OwnIdentifier
from zfd.service.naming.identity_wire import IdentityJob
from zfd.service.pipeline import Pipeline
from zfd.service.preparing import measured, prepare, warm_up
from zfd.service.reporting import Progress, Reporter
from zfd.service.window import Window
from zfd.store.header import SUMMARY_FILE, VIDEO_FILE
from zfd.store.queueing import QueuedWriter
from zfd.store.writer import RecordingWriter
from zfd.tracking.recalibration import Recalibrator
from zfd.tracking.tracker import Tracker


@dataclass(frozen=True)
class RecordJob:
    """What to do with the frames. `settings` are kept in the recording."""

    layout: LayoutChoice
    out: Path
    publish: str | None = None
    save_video: bool = False
    settings: dict[str, Any] = field(default_factory=dict)
    model: Path | None = None
    learn: bool = False
    effort: float = 1.0


class Recorder:
    """Made ready by its constructor, which claims the folder and the port and calibrates."""

    def __init__(self, feed: Feed, job: RecordJob, stack: ExitStack) -> None:
        """What is opened here is closed by `stack`."""
        job.layout.load()
        if job.learn:
            require_training()
        if job.model:
            from zfd.identity.running import Model

            Model(model_folder(job.model), threads=1)  # refused now if it does not load
        self._stack, self._identity = stack, cast(IdentityLink | None, None)
        self._identifier = (
            stack.enter_context(closing(OwnIdentifier())) if job.model or job.learn else None
        )
        self._feed, self._job = feed, job
        self._publisher = (
            stack.enter_context(closing(Publisher(job.publish))) if job.publish else None
        )
        self._store = stack.enter_context(RecordingWriter(job.out))
        warm_up(bool(self._identifier))
        opened, samples = feed.survey()
        self.info: SourceInfo = opened.info
        self._live = opened.info.live or opened.paced
        self._prepared, self._picture = prepare(job.layout, samples), samples[0]
        self.layout, calibration, self.estimated = self._prepared
        self._tracker = Tracker(self.layout, calibration)
        self._accountant = Accountant(self.layout, timed=self.info.timed)
        self._recalibrator = None
        if self.info.live:
            self._recalibrator = stack.enter_context(closing(Recalibrator(self._tracker, samples)))

    def run(self, stop: threading.Event, show: Callable[[Progress], None]) -> Summary:
        """Record. A failure after the first frame is in the summary, and keeps what was stored."""
        info, store, quality = self.info, self._store, QualityTally(self.layout)
        try:
            begin_recording(store, info, self._job.settings, self._prepared, self._picture)
            self._note_calibration()
            with closing(QueuedWriter(store, self._live)) as writer:
                cause = "overload" if self._live else "unreadable"
                self._identity = self._link_identifier()
                parts = self._tracker, self._accountant, writer, self._publisher
                pipeline = Pipeline(
                    info.name, *parts, cause, self._identity, self._recalibrator,
                    lambda block, _: quality.add(block),
                )  # fmt: skip
                if self._live:
                    self._stack.enter_context(closing(Window(store.folder))).look = pipeline.glance
                ended = self._pump(pipeline, stop, Reporter(info.name, self._publisher, show))
            self._note_calibration()
            assert store.header
            lost = writer.failure or (
                writer.lost_frames and f"{store.folder} could not always be written"
            )
            error = ended.error or lost or (self._identity and self._identity.failure)
            summary = summarise(
                store.header.setups[-1], self._accountant, quality,
                pipeline.dropped + writer.lost_frames, ended.notes, error or None,
            )  # fmt: skip
            store.seal()
            if self._identity:
                summary = with_identity(summary, store.folder)
            write_json(store.folder / SUMMARY_FILE, summary)
        except (OSError, sqlite3.Error) as failure:
            raise ZfdError(f"cannot write to {store.folder}: {failure}") from None
        return summary

    def _link_identifier(self) -> IdentityLink | None:
        if self._identifier is None:
            return None
        model, own = self._job.model and model_folder(self._job.model), self._job.out / MODEL_FOLDER
        if model and self._job.learn:
            copy_model(model, own)
        folder = str((own if self._job.learn else model or own).absolute())
        training = (
            ("retrain", "--model", folder, "--effort", str(self._job.effort))
            if self._job.learn
            else ()
        )
        job = IdentityJob(folder, len(self._tracker.tracks), self._live, training)
        identifier = self._identifier
        link = IdentityLink(job, identifier.endpoint, self._tracker, 1, identifier.is_alive)
        return self._stack.enter_context(closing(link))

    def _pump(self, pipeline: Pipeline, stop: threading.Event, reporter: Reporter) -> wire.Ended:
        video_file = str(self._store.folder / VIDEO_FILE) if self._job.save_video else None
        gc.freeze()  # a full collection of Numba's objects would hold a frame up for 40 ms
        self._feed.go(video_file, colour=bool(self._identity))
        ended, heard_s = wire.Ended(0, []), time.monotonic()
        while not stop.is_set():
            head, pixels = self._feed.receive()
            if isinstance(head, wire.Ended):
                ended = head
                pipeline.note_gap(head.frames)
                break
            if isinstance(head, wire.Frame) and pixels is not None:
                heard_s = time.monotonic()
                if not self._live or heard_s - head.monotonic_s < wire.STALE_S:
                    pipeline.handle(head, pixels, self._feed.chroma)
            pipeline.commit()
            if reporter.is_due():
                stalled = time.monotonic() - heard_s > 2 * STALL_S
                reporter.report(pipeline.progress("stalled" if stalled else pipeline.state()))
        pipeline.commit(now=True)
        if self._identity:

            def waiting() -> None:
                pipeline.commit()
                if reporter.is_due():
                    reporter.report(pipeline.progress("learning"))

            stop.clear()  # a second Ctrl-C gives the names up
            self._identity.finish(stop, waiting)
            pipeline.commit(now=True)
        reporter.report(pipeline.progress("ended"))
        return ended

    def _note_calibration(self) -> None:
        if self._tracker.calibration:
            self._store.note_measured(measured(self._tracker.calibration))
