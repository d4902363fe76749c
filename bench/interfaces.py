"""Each command and the Python API, on a usual input and on a far larger one. All simulated."""

import sys

import numpy as np

from bench.measuring import ZFD, free_endpoint, run
from bench.positions import block_of, write_recording
from zfd.layouts.file import layout_text
from zfd.layouts.model import Arena, Layout, Zone

FOOTAGE = {
    "8 fish, 800×600": ("--fish", 8),
    "8 fish, 4K": ("--fish", 8, "--size", "3840x2160"),
    "100 fish, 1280×1024": ("--fish", 100, "--size", "1280x1024"),
    "96 wells, 1280×1024": ("--plate", "plate-96", "--size", "1280x1024"),
}
DAY_S = 86400
READING = "import sys; from zfd.store.recording import Recording as R; R(sys.argv[1]).{}"
SUBSCRIBING = """
import subprocess, sys, time
from zfd.bus.client import Subscriber
with subprocess.Popen(sys.argv[2:]), Subscriber(sys.argv[1]) as subscriber:
    while getattr(subscriber.receive(60).message, "state", None) != "ended":
        pass
    assert not subscriber.missed
"""


def timed(*arguments):
    return run(ZFD, *arguments, memory=True)


def footage(folder):
    """commands that read video: 10 s at 30 frames/s"""
    for number, (name, scene) in enumerate(FOOTAGE.items()):
        own = folder / str(number)
        yield f"{name}: simulate", timed("simulate", "--out", own, "--duration", 10, *scene)
        given = ("--layout", scene[1]) if scene[0] == "--plate" else scene[:2]
        source = own / "video.mp4", *given
        yield "  record", timed("record", *source, "--out", own / "run")
        yield "  decoding alone", run(sys.executable, "-m", "bench.peers", "decode", source[0])
        yield "  inspect", timed("inspect", *source, "--out", own / "seen.png")
        yield "  layout fit", timed("layout", "fit", *source, "--out", own / "fit.toml")
        yield "  export overlay", timed("export", own / "run", "--out", own / "overlay.mp4")
        yield "  analyze", timed("analyze", own / "run", "--out", own / "results")


def wandering(folder, duration_s, fps, fish, zones):
    """Fish that circle a tank of so many strips, at about a body length a second."""
    edges = np.linspace(0, 1000, zones + 1).tolist()
    strips = (Zone(name=f"z{n}", rect=(edges[n], 0, edges[n + 1], 600)) for n in range(zones))
    tank = Arena(name="tank", fish=fish, rect=(0, 0, 1000, 600), zones=tuple(strips))
    layout = Layout(size_px=(1000, 600), px_per_cm=10, arenas=(tank,))
    rates = np.random.default_rng(0).uniform(0.05, 0.15, (2, 1, fish))

    def blocks():
        count, step = round(duration_s * fps), min(round(600 * fps), 50_000 // fish)
        for first in range(0, count, step):
            frames = np.arange(first, min(first + step, count))
            x, y = np.sin(rates * frames[:, None] / fps)
            yield block_of(frames, fps, 500 + 450 * x, 300 + 250 * y)

    write_recording(folder, layout, blocks(), 30)
    folder.with_suffix(".toml").write_text(layout_text(layout))
    return folder


def recordings(folder):
    """commands and calls that read a recording; the longest span of an export is an hour"""
    inputs = {
        "10 min, 8 fish": (600, 30, 8, 2),
        "10 min, 100 fish": (600, 30, 100, 2),
        "10 min, 50 zones": (600, 30, 8, 50),
        "3 days, 2 frames/s": (3 * DAY_S, 2, 8, 2),
        "30 days, 2 frames/s": (30 * DAY_S, 2, 8, 2),
    }
    for number, (name, sizes) in enumerate(inputs.items()):
        own = wandering(folder / f"run{number}", *sizes)
        start_s = max(sizes[0] - 3600, 0)
        last_hour, out = ("--start", start_s), ("--force", "--out")
        yield f"{name}: summary", timed("summary", own)
        yield "  analyze", timed("analyze", own, "--out", folder / f"results{number}")
        yield "  layout check", timed("layout", "check", own.with_suffix(".toml"))
        yield "  export csv", timed("export", own, *last_hour, *out, folder / "a.csv")
        yield "  export nwb", timed("export", own, *last_hour, *out, folder / "a.nwb")
        yield (
            "  export minutes",
            timed("export", own, "--format", "minutes", *out, folder / "a.csv"),
        )
        for call in (f"tracks({start_s})", "minutes()"):
            cost = run(sys.executable, "-c", READING.format(call), own, memory=True)
            yield f"  Recording.{call.partition('(')[0]}", cost
        endpoint = free_endpoint()
        replay = ZFD, "replay", own, *last_hour, "--speed", "max", "--publish", endpoint
        cost = run(sys.executable, "-c", SUBSCRIBING, endpoint, *replay, memory=True)
        yield "  replay to a Subscriber", cost


def individuals(folder):
    """commands that name fish, with 12 photos a fish on each of two days"""
    for fish in (5, 50):
        days, model = [folder / f"{fish}-{day}" for day in (0, 1)], folder / f"model-{fish}"
        for day, photos in enumerate(days):
            run(ZFD, "simulate", "--out", photos, "--fish", fish, "--photos", 12, "--day", day)
        yield f"{fish} fish: train", timed("train", days[0], "--out", model)
        table = folder / f"{fish}.csv"
        yield "  identify", timed("identify", days[1], "--model", model, "--out", table)
        yield "  retrain", timed("retrain", days[1], "--model", model)
        yield "  explain", timed("explain", model, "--out", folder / f"why-{fish}")
        yield "  model show", timed("model", "show", model)
    yield "doctor", timed("doctor")
