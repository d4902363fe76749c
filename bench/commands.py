"""Whole commands, as a user runs them."""

import gc
import subprocess
import sys
import time
from typing import NamedTuple

import numpy as np

from bench.measuring import ADULTS, ZFD, free_endpoint, repeat_video, run
from zfd.bus.client import Subscriber


def record(folder):
    """adults-8-top repeated 20 times, 10,160 frames; the median of three rounds"""
    video = repeat_video(ADULTS, 20, folder / "repeated.avi")
    rounds = [
        (
            run(ZFD, "record", video, "--fish", 8, "--out", folder / f"repeated-{lap}"),
            run(sys.executable, "-m", "bench.peers", "track", video),
            run(sys.executable, "-m", "bench.peers", "decode", video),
        )
        for lap in range(3)
    ]
    ours, peer, decoding = (sorted(costs)[1] for costs in zip(*rounds, strict=True))
    yield "zfd record", ours
    yield "OpenCV tracker", f"{peer}; zfd is {peer.wall_s / ours.wall_s:.2f}× (target 1.5×)"
    yield "decoding alone", decoding
    for name in ("tracks.csv", "tracks.parquet"):
        yield (
            f"zfd export {name}",
            run(ZFD, "export", folder / "repeated-0", "--out", folder / name),
        )


class Heard(NamedTuple):
    first_s: float
    latencies_ms: list
    drops: int
    frames: list

    def describe(self):
        median, p99, most = np.percentile(self.latencies_ms, [50, 99, 100])
        return (
            f"median {median:.2f} ms, p99 {p99:.2f} (target 3), most {most:.1f}; {self.drops} drops"
        )


def listen(out, *arguments):
    """Record with a subscriber in this process."""
    endpoint, start_s = free_endpoint(), time.perf_counter()
    command = [ZFD, "record", *map(str, arguments), "--out", out, "--publish", endpoint]
    first_s, latencies_ms, frames = None, [], []
    gc.freeze()
    with (
        Subscriber(endpoint, kinds=["tracks", "status"]) as subscriber,
        subprocess.Popen(command, stdout=subprocess.DEVNULL),
    ):
        while received := subscriber.receive(timeout_s=30):
            message = received.message
            if getattr(message, "state", None) == "ended":
                return Heard(first_s, latencies_ms, message.dropped + subscriber.missed, frames)
            if getattr(message, "tracks", None):
                latencies_ms.append((time.time_ns() - message.captured_ns) / 1e6)
                first_s = first_s or time.perf_counter() - start_s
                frames.append(message)
    raise SystemExit("the recording sent no last message")


def latency(folder):
    """capture to a subscriber in another process; simulated, 800×600, 60 frames/s, 8 fish, 30 s"""
    clip = folder / "latency"
    run(ZFD, "simulate", "--out", clip, "--fish", 8, "--fps", 60, "--duration", 30)
    sources = {
        "H.264 file, --realtime": (clip / "video.mp4", "--realtime"),
        "simulated camera": ("sim:fish=8,fps=60,duration_s=99", "--duration", 30),
    }
    for index, (name, source) in enumerate(sources.items()):
        layout = "--layout", clip / "layout.toml"
        yield name, listen(folder / f"latency-{index}", *source, *layout).describe()


def start(folder):
    """from the command to the first fish at a subscriber; the median of five"""
    arguments = ADULTS, "--fish", 8, "--duration", 1
    times_s = [listen(folder / f"start-{lap}", *arguments)[0] for lap in range(5)]
    yield "adults-8-top", f"{np.median(times_s):.2f} s (target 2)"
    yield "zfd --help", sorted(run(ZFD, "--help") for _ in range(5))[2]


def memory(folder):
    """simulated, 800×600, 30 frames/s, 8 fish; peak proportional set size of all processes"""
    clip = folder / "memory"
    run(ZFD, "simulate", "--out", clip, "--fish", 8, "--duration", 20)
    for minutes in (1, 10):
        video = repeat_video(clip / "video.mp4", 3 * minutes, folder / f"{minutes}.mp4")
        options = "--layout", clip / "layout.toml", "--out", folder / f"memory-{minutes}"
        yield f"{minutes} min of video", run(ZFD, "record", video, *options, memory=True)
