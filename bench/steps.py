"""The tracking step (segment, link, account) on decoded frames, on one core."""

import time

import cv2
import numpy as np

from bench.measuring import ADULTS
from bench.peers import Mog2Tracker, OpenCvTracker
from zfd.capture.opening import open_source
from zfd.capture.source import spread
from zfd.core.timing import SAMPLES
from zfd.layouts.accounting import Accountant
from zfd.layouts.file import layout_text
from zfd.layouts.fitting import LayoutChoice
from zfd.layouts.model import Arena, Layout, Sensor, Zone
from zfd.service.preparing import prepare, warm_up
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank
from zfd.tracking.tracker import Tracker


def _rate(step, frames):
    """Time a step on frames that have just been written, as a decoder or a socket leaves them."""
    spent_s = 0.0
    for index, stored in enumerate(frames):
        frame = stored.copy()
        start_s = time.perf_counter()
        step(index, frame)
        spent_s += time.perf_counter() - start_s
    return len(frames) / spent_s


def _zfd_rate(frames, choice):
    layout, calibration, _ = prepare(choice, [frames[i] for i in spread(len(frames), SAMPLES)])
    tracker, accountant = Tracker(layout, calibration), Accountant(layout)

    def step(index, frame):
        accountant.add_frame(index, index / 30, tracker.step(frame, index, index / 30).tracks)

    return _rate(step, frames)


def _peer_rate(kind, frames, fish):
    peer = kind(frames[:: len(frames) // 10], fish)
    return _rate(lambda _, frame: peer.step(frame), frames)


def _halves(folder, width, height):
    zones = (
        Zone(name="top", rect=(0, 0, width, height / 4)),
        Zone(name="bottom", rect=(0, height / 4, width, height)),
    )
    wall = Sensor(name="wall", between=("top", "bottom"))
    path = folder / "halves.toml"
    path.write_text(layout_text(Layout(arenas=(Arena(name="tank", zones=zones, sensors=(wall,)),))))
    return str(path)


def step(folder):
    """adults-8-top, with two zones and a wall; the median of five rounds"""
    cv2.setNumThreads(1)
    warm_up()
    frames = [picture.grey() for picture in open_source([str(ADULTS)], None).pictures()]
    choice = LayoutChoice(_halves(folder, 1160, 938), 8)
    rounds = [(_zfd_rate(frames, choice), _peer_rate(OpenCvTracker, frames, 8)) for _ in range(5)]
    ours, contours = np.median(rounds, axis=0)
    mog2 = _peer_rate(Mog2Tracker, frames[:150], 8)
    yield "zfd", f"{ours:.0f} frames/s"
    yield "OpenCV contours", f"{contours:.0f} frames/s; zfd is {ours / contours:.1f}× (target 2×)"
    yield "OpenCV MOG2", f"{mog2:.0f} frames/s; zfd is {ours / mog2:.0f}× (target 40×)"


def crowds(folder):
    """simulated scenes, tracking step only"""
    cv2.setNumThreads(1)
    warm_up()
    size = {"width": 1280, "height": 1024, "duration_s": 10}
    scenes = {
        "96 wells, 1280×1024 (target 120)": TankSpec(plate="plate-96", **size),
        "100 fish, 1280×1024 (target 120)": TankSpec(fish=100, length_px=45, **size),
        "8 fish, 1280×1024, flicker": TankSpec(fish=8, troubles=("flicker",), **size),
        "8 fish, 1280×1024, a hand": TankSpec(fish=8, troubles=("hand",), **size),
        "8 fish, 3840×2160": TankSpec(fish=8, width=3840, height=2160, duration_s=3),
        "300 fish, 3840×2160": TankSpec(
            fish=300, width=3840, height=2160, length_px=40, duration_s=3
        ),
    }
    for name, spec in scenes.items():
        tank = SimTank(spec)
        frames = [frame for frame, _ in tank.frames()]
        ours = _zfd_rate(frames, LayoutChoice(spec.plate, None if spec.plate else spec.fish))
        peer = _peer_rate(OpenCvTracker, frames, len(tank.looks))
        yield name, f"{ours:.0f} frames/s; OpenCV contours {peer:.0f}"
