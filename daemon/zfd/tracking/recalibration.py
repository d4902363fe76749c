"""A camera cannot be read ahead, so its calibration is improved as its frames come in."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

import numpy as np

from zfd.core.arrays import Grey
from zfd.core.rows import MISSING
from zfd.core.timing import SAMPLES
from zfd.tracking.calibration import Calibration, calibrate
from zfd.tracking.tracker import Tracker

FIRST_S = 1.0
SETTLED_S = 16.0
"""Calibration is repeated at doubling times from FIRST_S to SETTLED_S, then only when needed."""
RETRY_S = 10.0
SEARCH_S = 2.0
"""How often a tank in which no fish has swum is looked at again, as when awaiting its fish."""
POOR_SHARE = 0.25


class Turn(Protocol):
    """Keeps the tanks of one machine from all refining at once, which would cost them frames."""

    def take(self) -> bool: ...
    def give_back(self) -> None: ...


class Recalibrator:
    """Samples a live source, calibrates in another thread, and hands better results over."""

    def __init__(self, tracker: Tracker, samples: list[Grey], turn: Turn | None = None) -> None:
        self._tracker, self._renewals, self._turn = tracker, tracker.renewals, turn
        self._samples = deque(samples[:: len(samples) // 6 + 1], SAMPLES)
        self._worker = ThreadPoolExecutor(1, "calibration")
        self.job: Future[Calibration | None] | None = None
        self._start_s: float | None = None
        self._sample_s, self._due_s = 0.0, FIRST_S
        self._found: deque[float] = deque(maxlen=SAMPLES)

    def offer(self, pixels: Grey, clock_s: float) -> None:
        """Take the frame that the tracker has just tracked."""
        tracker = self._tracker
        if tracker.renewals > self._renewals:
            # The samples, and any work on them, are of a scene that is gone.
            self._samples.clear()
            self.job, self._renewals = None, tracker.renewals
        if self.job and self.job.done():
            self._judge(self.job.result())
            self.job = None
        self._start_s = clock_s if self._start_s is None else self._start_s
        age_s = clock_s - self._start_s
        if age_s < self._sample_s:
            return
        self._found.append(float(np.mean(tracker.tracks["state"] != MISSING)))
        proven = tracker.calibration is not None and tracker.calibration.proven
        span_s = min(max(age_s, FIRST_S), SETTLED_S if proven else SEARCH_S)
        self._sample_s = age_s + 2 * span_s / SAMPLES
        if proven and self._due_s > 2 * SETTLED_S and max(self._found) >= POOR_SHARE:
            self._samples.clear()
            return
        self._samples.append(tracker.scene.steady(pixels) if tracker.scene else pixels)
        if age_s >= self._due_s and self.job is None and len(self._samples) > 4:
            turn = self._turn if proven else None
            if turn and not turn.take():
                return
            self._due_s = age_s + (min(age_s, RETRY_S) if proven else min(age_s, SEARCH_S))
            fish = [arena.fish for arena in tracker.layout.arenas]
            task = list(self._samples), tracker.segmenter.labels, fish, tracker.layout.tracking
            self.job = self._worker.submit(calibrate, *task)
            if turn:
                self.job.add_done_callback(lambda _: turn.give_back())

    def close(self) -> None:
        """Stop the worker."""
        self._worker.shutdown(cancel_futures=True)

    def _judge(self, new: Calibration | None) -> None:
        """Adopt a calibration unless it is of something far fainter, such as rising bubbles."""
        old = self._tracker.calibration
        if new is None or (old and not new.proven and _strength(new) < 1.5 * _strength(old)):
            return
        if new.proven and not (old and old.proven) and self._due_s > 2 * SEARCH_S + FIRST_S:
            # Fish have only now come, and most samples lack them: start over, as with a new camera.
            self._start_s, self._sample_s, self._due_s = None, 0.0, FIRST_S
            self._samples.clear()
        elif old is None or not old.proven or _strength(new) > 0.5 * _strength(old):
            self._tracker.adopt(new)


def _strength(calibration: Calibration) -> float:
    return calibration.body.mass * calibration.contrast.usual_levels()
