"""One tank's tracker, recording and vitals, which outlast each connection to its camera."""

import gc
import sqlite3
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from zfd.bus.publisher import Publisher
from zfd.capture.address import without_secrets
from zfd.capture.source import SourceInfo
from zfd.core.events import Event
from zfd.core.rows import Block
from zfd.facility.jobs import TankJob
from zfd.facility.rhythms import WEEK_MINUTES, Rhythms
from zfd.facility.turns import SharedTurn
from zfd.facility.vitals import Vitals
from zfd.identity.model import MODEL_FOLDER
from zfd.layouts.accounting import Accountant
from zfd.layouts.fitting import LayoutChoice
from zfd.service.beginning import begin_recording
from zfd.service.frames.feed import Survey
from zfd.service.naming.identity_link import IdentityLink
from zfd.service.naming.identity_wire import IdentityJob
from zfd.service.pipeline import Pipeline
from zfd.service.preparing import measured, prepare
from zfd.store.queueing import QueuedWriter
from zfd.store.writer import RecordingWriter
from zfd.tracking.recalibration import Recalibrator
from zfd.tracking.tracker import Tracker


class Station:
    """Made for one size of picture. It goes on from where the recording ends."""

    def __init__(
        self,
        job: TankJob,
        survey: Survey,
        store: RecordingWriter,
        publisher: Publisher,
        identifier: str,
    ) -> None:
        self.shape = survey.samples[0].shape
        kept = store.layout_from(job.origin, self.shape[::-1])
        prepared = prepare(kept or LayoutChoice(job.layout, job.fish), survey.samples)
        layout, calibration, _ = prepared
        info = SourceInfo(job.name, (without_secrets(job.shown_source),), live=True)
        settings = {"fish": job.fish, "layout": job.layout, "fps": job.fps}
        setup = begin_recording(store, info, settings, prepared, survey.samples[0], job.origin)
        first_track = setup.first_track
        end, self._store, self._noted = store.end(), store, False
        self.tracker = Tracker(layout, calibration, end.tracklet + 1)
        past = store.recent_minutes(int(end.clock_s // 60) - WEEK_MINUTES)
        self.vitals = Vitals(job.limits, layout, first_track, Rhythms(job.limits, past))
        self.identity = None
        with ExitStack() as stack:
            turn = SharedTurn(Path(identifier.removeprefix("ipc://")).parent)
            recalibrator = Recalibrator(self.tracker, survey.samples, turn)
            stack.callback(recalibrator.close)
            self.writer = stack.enter_context(closing(QueuedWriter(store, live=True)))
            if job.training:
                model = store.folder / MODEL_FOLDER
                tracks = len(self.tracker.tracks)
                naming = IdentityJob(
                    str(model), tracks, True, job.training, job.retrain_s, publisher.run
                )
                link = IdentityLink(naming, identifier, self.tracker, first_track)
                self.identity = stack.enter_context(closing(link))
            accountant = Accountant(layout, first_track=first_track)
            parts = self.tracker, accountant, self.writer, publisher, "overload", self.identity
            self.pipeline = Pipeline(
                job.name, *parts, recalibrator, first_frame=end.frame + 1, watcher=self._watch
            )
            self._stack = stack.pop_all()
        gc.freeze()

    def close(self) -> None:
        """Store what is left."""
        self.pipeline.held_from = None
        self.pipeline.commit(now=True)
        self._stack.close()

    def _watch(self, block: Block, events: list[Event]) -> None:
        scene, calibration = self.tracker.scene, self.tracker.calibration
        self.vitals.add(block, events, scene.body.length_px if scene else 1.0)
        if calibration and calibration.proven and not self._noted:
            self._noted = True
            with suppress(OSError, sqlite3.Error):  # the rows' own failure will be reported
                self._store.note_measured(measured(calibration))
