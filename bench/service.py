"""`zfd serve` under faults and load."""

import random
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime

import av
import numpy as np
import psutil

from bench.serving import Service, wait_until
from zfd.core.events import Event
from zfd.core.rows import ALONE, ARENA_ROW, FRAME_ROW, TRACK_ROW, Block
from zfd.layouts.model import Arena, Layout
from zfd.sim.spec import TankSpec
from zfd.sim.tank import SimTank
from zfd.store.header import Header
from zfd.store.recording import Recording
from zfd.store.writer import Naming, RecordingWriter


def camera_clip(folder, width=800, height=600, quality=23):
    """A simulated tank as a network camera encodes it, with a key frame every two seconds."""
    with av.open(str(folder / "camera.mp4"), "w") as container:
        stream = container.add_stream(
            "libx264", 30, {"preset": "veryfast", "crf": str(quality), "bf": "0", "g": "60"}
        )
        stream.width, stream.height = width, height
        for pixels, _ in SimTank(TankSpec(fish=8, width=width, height=height)).frames():
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        container.mux(stream.encode(None))
    return str(folder / "camera.mp4")


def tanks_of(source, count):
    return [{"name": f"t{index}", "source": source, "fish": 8} for index in range(count)]


def kill_once(service, victim, tank="t0"):
    """Kill processes; return the seconds of published positions lost, and those until it is
    back."""
    before = service.recording(tank).tracks()
    family = service.family()
    for member in family if victim == "all" else service.family(victim)[:1]:
        member.kill()
    start_s = time.monotonic()
    if victim in ("all", "serve"):
        service.process.wait()
        wait_until(lambda: not any(map(_runs, family)), 10)
    time.sleep(0.1)
    published_s = service.frames[tank].time_s
    if victim in ("all", "serve"):
        service.start()
    service.await_frames(tank)
    back_s = time.monotonic() - start_s
    service.await_stored(tank)
    recording = service.recording(tank)
    after = recording.tracks()
    assert after[: len(before)].equals(before)
    assert after["time_s"].is_monotonic_increasing
    assert not after.duplicated(["frame", "track"]).any()
    outage, resumed = (list(recording.read_events(kind=kind))[-1] for kind in ("outage", "resumed"))
    assert before["time_s"].max() <= outage.time_s + 1e-5 < resumed.time_s
    return published_s - after.loc[after["time_s"] < resumed.time_s - 1e-5, "time_s"].max(), back_s


def _runs(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


VICTIMS = "capture_process", "zfd t", "serve", "all"


def kills(folder):
    """kill -9 of a capture, a tracker, the supervisor or all of them, at 100 random moments"""
    chance = random.Random(0)
    with Service(folder, tanks_of(camera_clip(folder, 400, 300), 1)) as service:
        service.await_frames("t0")
        service.await_stored("t0")
        results = []
        for _ in range(100):
            time.sleep(chance.uniform(0, 1))
            results.append(kill_once(service, chance.choice(VICTIMS)))
    lost_s, back_s = np.max(results, axis=0)
    yield "positions lost (target 2 s)", f"at most {lost_s:.2f} s"
    yield (
        "back (target 5 s)",
        f"median {np.median(results, axis=0)[1]:.2f} s, at most {back_s:.2f} s",
    )


def _all_running(service):
    return sum(status.fps > 0 for status in service.statuses.values()) == len(
        service.config["tank"]
    )


def _dropped(service):
    return sum(status.dropped for status in service.statuses.values())


def capacity(folder):
    """800×600, H.264 at rate factor 23, 30 frames/s, 8 simulated fish a tank; 30 s once all have
    settled"""
    source = camera_clip(folder)
    decoding = [
        subprocess.Popen([sys.executable, "-m", "bench.peers", "decode", source]) for _ in range(8)
    ]
    start_s = time.monotonic()
    for process in decoding:
        process.wait()
    yield "decoding alone would allow", f"{8 * 20 / (time.monotonic() - start_s):.0f} tanks"
    for count in (32, 40):
        (own := folder / str(count)).mkdir()
        start_s = time.monotonic()
        with Service(own, tanks_of(source, count), kinds=["status"]) as service:
            with suppress(AssertionError):
                wait_until(lambda: _all_running(service), 70)
            up_s = time.monotonic() - start_s
            time.sleep(15)
            early, _ = _dropped(service), psutil.cpu_percent()
            time.sleep(30)
            fps = np.mean([status.fps for status in service.statuses.values()])
            yield (
                f"{count} tanks",
                (
                    f"running after {up_s:.0f} s, with {early} drops; then"
                    f" {_dropped(service) - early} drops,"
                    f" {fps:.1f} frames/s, {psutil.cpu_percent():.0f}% CPU,"
                    f" {service.memory_mb() / count:.0f} MB a tank"
                ),
            )


def overload(folder):
    """four such tanks played at 1,000 frames/s each"""
    tanks = [tank | {"fps": 1000} for tank in tanks_of(camera_clip(folder), 4)]
    with Service(folder, tanks, kinds=["status", "tracks"]) as service:
        wait_until(lambda: _all_running(service))
        for tracker in service.family("zfd t"):
            tracker.nice(10)  # so that it is tracking, and not decoding, that falls behind
        for elapsed_s in (20, 40, 60):
            service.latencies_ms.clear()
            time.sleep(20)
            yield (
                f"after {elapsed_s} s",
                (
                    f"{_dropped(service)} drops, p99"
                    f" {np.percentile(service.latencies_ms, 99):.0f} ms,"
                    f" {service.memory_mb():.0f} MB"
                ),
            )


def _journal_mb(folder):
    return sum(path.stat().st_size for path in folder.rglob("journal.sqlite*")) / 1e6


def soak(folder):
    """two tanks for 30 minutes, with a capture killed or stalled every 10 s"""
    chance = random.Random(0)
    with Service(folder, tanks_of(camera_clip(folder, 400, 300), 2), kinds=["status"]) as service:
        wait_until(lambda: _all_running(service))
        for step in range(1, 181):
            with suppress(psutil.Error, IndexError):
                capture = chance.choice(service.family("capture_process"))
                chance.choice([capture.kill, capture.suspend])()
            time.sleep(10)
            if step in (6, 60, 120, 180):
                files = service.total(psutil.Process.num_fds)
                yield (
                    f"after {step // 6} min",
                    (
                        f"{service.memory_mb():.0f} MB, {files} open files, journals"
                        f" {_journal_mb(folder):.1f} MB"
                    ),
                )


def month(folder):
    """30 days on a fast clock through the writer: 8 fish, a frame a second, events and names"""
    header = Header(
        zfd_version="0", name="t", source=(), live=True, timed=True,
        started_utc=datetime.now(UTC), settings={},
    )  # fmt: skip
    layout = Layout(size_px=(80, 60), arenas=(Arena(name="tank", fish=8, rect=(0, 0, 80, 60)),))
    rng, process = np.random.default_rng(0), psutil.Process()
    with RecordingWriter(folder / "t") as writer:
        writer.begin(header, layout, np.zeros((60, 80), np.uint8))
        for start in range(0, 30 * 86_400, 600):
            frames, tracks = np.zeros(600, FRAME_ROW), np.zeros((600, 8), TRACK_ROW)
            frames["frame"] = frames["time_s"] = np.arange(start, start + 600)
            tracks["x_px"], tracks["y_px"] = rng.uniform(0, 60, (2, 600, 8))
            tracks["state"], tracks["tracklet"] = (
                ALONE,
                frames["frame"][:, None] // 60 * 8 + range(8),
            )
            events = [
                Event("enter", at, float(at), "tank", 1, "top")
                for at in range(start, start + 600, 10)
            ]
            names = [
                Naming(int(t), f"fish-{t % 8}", 1.0, "model") for t in np.unique(tracks["tracklet"])
            ]
            writer.append(Block(frames, tracks, np.zeros((600, 1), ARENA_ROW)), events, names)
            if start + 600 in (86_400, 10 * 86_400, 30 * 86_400):
                yield (
                    f"day {(start + 600) // 86_400}",
                    (
                        f"{process.memory_info().rss / 1e6:.0f} MB, {process.num_fds()} open files,"
                        f" journal {_journal_mb(folder):.1f} MB"
                    ),
                )
        recording = Recording(folder / "t")
        reads = {
            "all minutes": recording.minutes,
            "an hour of tracks": lambda: recording.tracks(2e6, 2e6 + 3600),
        }
        for name, read in reads.items():
            start_s = time.perf_counter()
            yield name, f"{len(read())} rows in {time.perf_counter() - start_s:.2f} s"
