"""What `zfd doctor` looks at, and what it advises."""

import os
import platform
import shutil
import sqlite3
import sys
import time
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from typing import Literal, NamedTuple

from zfd.core.errors import ZfdError
from zfd.core.extras import extras, install_command, missing_packages

LIBRARIES = "numpy", "numba", "av", "cv2", "zmq", "pyarrow", "pandas", "onnxruntime"
RIVALS = ("opencv-python-headless", "opencv-python"), ("onnxruntime-gpu", "onnxruntime")
"""Each pair unpacks into one folder, and so damages the other."""
LOW_DISK_GB = 10
WATCH_S = 1.0
CAMERAS = Path("/sys/class/video4linux")

Grade = Literal["ok", "note", "warning", "problem"]


class Finding(NamedTuple):
    """A `problem` stops zfd from recording, and a `warning` makes it slower or less safe."""

    topic: str
    grade: Grade
    text: str
    advice: str = ""


def check_up(sources: list[str], folder: Path) -> Iterator[Finding]:
    """Check the installation, the sources or else the cameras, and a folder to record in."""
    libraries = list(_libraries())
    yield from libraries
    yield from _extras()
    yield _disk(folder)
    if all(finding.grade != "problem" for finding in libraries):
        yield from map(_source, sources) if sources else _cameras()
        yield _naming()
        yield _tracker()


def _libraries() -> Iterator[Finding]:
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    yield Finding("zfd", "ok", f"{metadata.version('zfd')}; {versions}; {os.cpu_count()} cores")
    advice = "Install zfd into a new virtual environment of its own."
    for name in LIBRARIES:
        try:
            import_module(name)
        except Exception as error:  # a damaged library can raise anything
            yield Finding("Libraries", "problem", f"{name} does not load: {error}", advice)
    for pair in RIVALS:
        if not missing_packages(pair):
            yield Finding("Libraries", "warning", " and ".join(pair) + " clash", advice)


def _extras() -> Iterator[Finding]:
    for extra, packages in extras().items():
        if missing_packages(packages):
            advice = f"If you need it: {install_command(extra)}"
            yield Finding(f"Extra {extra}", "note", "not installed", advice)
        else:
            yield Finding(f"Extra {extra}", "ok", "installed")


def _disk(folder: Path) -> Finding:
    folder = folder.absolute()
    place = next(each for each in (folder, *folder.parents) if os.access(each, os.F_OK))
    if not (place.is_dir() and os.access(place, os.W_OK | os.X_OK)):
        advice = "Record to another folder with --out, or ask for the right to write there."
        return Finding("Disk", "problem", f"cannot write to {place}", advice)
    free_gb = shutil.disk_usage(place).free / 1e9
    text = f"{free_gb:.1f} GB free in {place}"
    if free_gb < LOW_DISK_GB:
        advice = "Make room, or use another disk: a tank can take 1 GB a day, and video far more."
        return Finding("Disk", "warning", text, advice)
    return Finding("Disk", "ok", text)


def _cameras() -> Iterator[Finding]:
    # A camera's further devices carry its metadata, and no pictures.
    firsts = [index.parent for index in CAMERAS.glob("video*/index") if int(index.read_text()) == 0]
    for camera in sorted(firsts):
        device, name = f"/dev/{camera.name}", (camera / "name").read_text().strip()
        if os.access(device, os.R_OK | os.W_OK):
            found = _source(device)
            grade: Grade = "ok" if found.grade == "ok" else "warning"
            yield Finding("Camera", grade, f"{name}, {found.text}", found.advice)
        else:
            advice = 'Run `sudo usermod -aG video "$USER"`, and log in again.'
            yield Finding("Camera", "warning", f"{name}: you may not open {device}", advice)
    if not firsts:
        text = "none found on USB" if sys.platform == "linux" else "they are listed on Linux only"
        advice = "To try one, give its address: zfd doctor 0, rtsp://… or basler:"
        yield Finding("Cameras", "note", text, advice)


def _source(address: str) -> Finding:
    from zfd.capture.address import is_file, without_secrets
    from zfd.capture.opening import open_source

    try:
        source, pictures, start_s = open_source([address], None), [], None
        for picture in source.pictures():
            pictures.append(picture.time_s)
            start_s = start_s or time.monotonic()
            if max(time.monotonic() - start_s, picture.time_s or 0) >= WATCH_S:
                break
        if not pictures:
            raise ZfdError(f"{without_secrets(address)}: no frame could be read")
    except (ZfdError, OSError) as error:
        advice = "Check the address, the cable and the password, and that no other program has it."
        return Finding("Source", "problem", str(error), "" if is_file(address) else advice)
    height, width = picture.grey().shape
    rate = f" at {picture.frame / picture.time_s:.1f} frames/s" if picture.time_s else ""
    return Finding("Source", "ok", f"{without_secrets(address)}: {width}×{height}{rate}")


def _naming() -> Finding:
    import onnxruntime
    from onnxruntime.datasets import get_example

    from zfd.identity.running import Network, has_gpu

    provider = Network(Path(get_example("sigmoid.onnx"))).provider
    built = ", ".join(onnxruntime.get_available_providers())
    text = f"names fish on {provider} (built with {built})".replace("ExecutionProvider", "")
    if has_gpu() and provider == "CPUExecutionProvider":
        advice = f"To use the GPU: {sys.executable} -m pip install 'onnxruntime-gpu[cuda,cudnn]'"
        return Finding("ONNX Runtime", "warning", text, advice)
    return Finding("ONNX Runtime", "ok", text)


def _tracker() -> Finding:
    from zfd.analysis import warming
    from zfd.core.kernel import cache_folder
    from zfd.service.preparing import warm_up

    if (folder := cache_folder()) is None:
        text = "its compiled code cannot be kept, so every start takes half a minute"
        advice = "Set NUMBA_CACHE_DIR to a folder that only you can write to."
        return Finding("Tracker", "warning", text, advice)
    warm_up()
    warming.warm_up()
    return Finding("Tracker", "ok", f"compiled, and kept under {folder}")
