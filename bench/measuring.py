"""Inputs for the benchmarks, and timing of whole commands."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import av
import psutil

ZFD = str(Path(sys.executable).with_name("zfd"))
DATA = Path(os.environ.get("ZFD_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
ADULTS = DATA / "clips" / "adults-8-top" / "video.avi"


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self):
        memory = f", {self.peak_mb:.0f} MB" if self.peak_mb else ""
        return f"{self.wall_s:.2f} s ({self.cpu_s:.1f} s of CPU{memory})"


def run(*command, memory=False):
    """Run a command to its end. Peak memory is that of all its processes, and costs some time."""
    before, start_s, peak = os.times(), time.perf_counter(), 0
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while memory and process.poll() is None:
        with suppress(psutil.Error):
            family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        time.sleep(0.1)
    if process.wait():
        raise SystemExit(f"failed: {command}")
    wall_s, after = time.perf_counter() - start_s, os.times()
    return Cost(wall_s, sum(after[2:4]) - sum(before[2:4]), peak / 1e6)


def shared_score(table, clip, label="track"):
    """Score an exported table with the scorer that comes with the real footage."""
    scorer = DATA.parent / "tools" / "score.py"
    return json.loads(subprocess.check_output([sys.executable, scorer, table, clip, label]))


def repeat_video(source, times, out):
    """Copy a video's packets several times over, without encoding them again."""
    with av.open(str(source)) as video, av.open(str(out), "w") as copy:
        stream = copy.add_stream_from_template(video.streams.video[0])
        stream.time_base = video.streams.video[0].time_base
        packets = [packet for packet in video.demux(video=0) if packet.size]
        span = packets[-1].dts - packets[0].dts + (packets[1].dts - packets[0].dts)
        for lap in range(times):
            for packet in packets:
                fresh = av.Packet(bytes(packet))
                fresh.pts, fresh.dts = packet.pts + lap * span, packet.dts + lap * span
                fresh.time_base, fresh.is_keyframe = packet.time_base, packet.is_keyframe
                fresh.stream = stream
                copy.mux(fresh)
    return out


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def free_endpoint():
    return f"tcp://127.0.0.1:{free_port()}"
