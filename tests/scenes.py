"""Tracking frames in this process, as a file or as a camera, and comparing with the truth."""

from concurrent.futures import wait
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from zfd.capture.source import spread
from zfd.core.timing import SAMPLES
from zfd.layouts.fitting import LayoutChoice
from zfd.service.frames.wire import WATCH_S
from zfd.service.preparing import prepare
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank
from zfd.tracking.recalibration import Recalibrator
from zfd.tracking.tracker import Tracker


class Result(NamedTuple):
    tracks: np.ndarray
    arenas: np.ndarray
    events: list
    layout: object

    @property
    def places(self):
        return np.stack([self.tracks["x_px"], self.tracks["y_px"]], axis=-1)

    def kinds(self):
        return [event.kind for event in self.events]


def track(frames, choice, fps=30, live=False):
    """`frames` need only have a length and be indexed. A camera is first watched for a moment."""
    watched = round(WATCH_S * fps) if live else len(frames)
    samples = [frames[index] for index in spread(watched, SAMPLES)]
    layout, calibration, _ = prepare(choice, samples)
    tracker = Tracker(layout, calibration)
    recalibrator = Recalibrator(tracker, samples)
    steps = []
    for index in range(len(frames)):
        pixels = frames[index]
        steps.append(tracker.step(pixels, index, index / fps))
        if live:
            recalibrator.offer(pixels, index / fps)
            wait(filter(None, [recalibrator.job]))
    recalibrator.close()
    tracks, arenas, events = zip(*steps, strict=True)
    return Result(np.array(tracks), np.array(arenas), [e for es in events for e in es], layout)


def simulate(*troubles, live=False, given=None, **fields):
    """Return the result for a simulated scene, the truth, and the fish's length."""
    spec = TankSpec(troubles=troubles, **{"width": 640, "height": 480, "duration_s": 12} | fields)
    tank = SimTank(spec)
    frames, truth = zip(*tank.frames(), strict=True)
    choice = LayoutChoice(spec.plate, None if spec.plate else given or spec.fish)
    return track(frames, choice, spec.fps, live), np.array(truth), tank.scenery.length_px


def agreement(found, truth, within_px):
    """Return recall and precision, for places shaped (frames, fish, 2) with NaN for none."""
    apart = np.linalg.norm(found[:, :, None] - truth[:, None], axis=-1)
    near = apart <= within_px
    matches = sum(each[linear_sum_assignment(each, maximize=True)].sum() for each in near)
    return matches / np.isfinite(truth[..., 0]).sum(), matches / np.isfinite(found[..., 0]).sum()


def follower(result, truth, fish, frame):
    """Return the places of the track that is nearest a fish in one frame."""
    apart = np.linalg.norm(result.places[frame] - truth[frame, fish], axis=-1)
    return result.places[:, np.nanargmin(apart)]
