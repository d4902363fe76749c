"""Reading other tools' files, writing for them, and replay, each beside the usual way."""

import json
import os
import subprocess
import time
import zipfile

import numpy as np
import pandas as pd

from bench.measuring import ADULTS, DATA, ZFD, free_endpoint, repeat_video, run
from zfd.bus.client import Subscriber
from zfd.formats.reading import read_traces

TRACES = DATA / "traces"


def _cpu_s(work, *arguments, **options):
    laps = []
    for _ in range(3):
        start_s = time.process_time()
        work(*arguments, **options)
        laps.append(time.process_time() - start_s)
    return sorted(laps)[1]


def _beside(path, peer_name, peer, **options):
    ours, theirs = _cpu_s(lambda: list(read_traces(path))), _cpu_s(peer, path, **options)
    return f"{ours:.3f} s; {peer_name} {theirs:.3f} s; {theirs / ours:.1f}×"


def _load_farm(path):
    with zipfile.ZipFile(path) as archive:
        return [np.array(json.loads(archive.read(name))) for name in archive.namelist()]


def _lengthened(source, header_lines, rows, clock, out, encoding):
    """Repeat a file's rows under a clock that goes on."""
    lines = source.read_text().splitlines(keepends=True)
    head, body = lines[:header_lines], lines[header_lines:]
    separator, cells = clock(0)[-1], clock(0).count(clock(0)[-1])
    tails = [line.split(separator, cells)[-1] for line in body]
    out.write_text(
        "".join(head + [clock(n) + tails[n % len(tails)] for n in range(rows)]), encoding
    )
    return out


def reading(folder):
    """CPU time of read_traces beside a loader that is told the file's layout; median of three"""
    os.environ["HOME"] = str(folder)  # movement keeps a log there
    from movement.io.load_poses import from_dlc_file

    yield "FARM, 95 traces", _beside(DATA / "farm/zebrafish_traces.zip", "json, NumPy", _load_farm)
    text, poses = TRACES / "ethovision-text/Trial 308.txt", TRACES / "deeplabcut-single"
    told = {"sep": ";", "skiprows": [*range(38), 39], "na_values": "-", "encoding": "utf-16"}
    for rows in (45_000, 450_000):
        path = _lengthened(text, 40, rows, lambda n: f"{n / 25:.3f};" * 2, folder / "a", "utf-16")
        yield f"EthoVision UTF-16, {rows:,} rows", _beside(path, "pandas", pd.read_csv, **told)
    book = TRACES / "ethovision-xlsx/Example_import_file.xlsx"
    yield "EthoVision xlsx, 8,992 rows", _beside(book, "pandas", pd.read_excel, skiprows=34)
    for rows in (10_000, 100_000):
        path = _lengthened(
            poses / "correct_format.csv", 3, rows, "{},".format, folder / "a.csv", "utf-8"
        )
        yield f"DeepLabCut, 20 points, {rows:,} rows", _beside(path, "movement", from_dlc_file)


def writing(folder):
    """whole commands on adults-8-top repeated 20 times: 10,160 frames of 8 fish"""
    recording = folder / "run"
    video = repeat_video(ADULTS, 20, folder / "repeated.avi")
    run(ZFD, "record", video, "--fish", 8, "--out", recording)
    names = {"csv": "a.csv", "farm": "a.zip", "deeplabcut": "b.csv", "movement": "a.nc"}
    for kind, name in (names | {"nwb": "a.nwb"}).items():
        yield kind, run(ZFD, "export", recording, "--out", folder / name, "--format", kind)
    for speed in (20, "max"):
        endpoint = free_endpoint()
        command = [ZFD, "replay", recording, "--speed", str(speed), "--publish", endpoint]
        with (
            Subscriber(endpoint, kinds=["tracks"]) as subscriber,
            subprocess.Popen(command, stdout=subprocess.DEVNULL),
        ):
            heard = [subscriber.receive(timeout_s=30).message for _ in range(10_160)]
        wall_s = (heard[-1].captured_ns - heard[0].captured_ns) / 1e9
        pace = f"{len(heard) / wall_s:,.0f} frames/s, {heard[-1].time_s / wall_s:.1f}× real time"
        yield f"replay --speed {speed}", f"{pace}; {heard[0].seq + subscriber.missed} missed"
