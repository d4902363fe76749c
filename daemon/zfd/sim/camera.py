"""The simulated tank as a camera, and as a clip on disk."""

import csv
import json
import math
import time
from collections.abc import Iterator
from pathlib import Path

import av
import msgspec

from zfd.capture.encoding import VideoWriter
from zfd.capture.source import Picture, SourceInfo
from zfd.layouts.file import layout_text
from zfd.sim.scenery import tank_layout
from zfd.sim.spec import TankSpec, parse_spec
from zfd.sim.tank import SimTank

MATCH_LENGTHS = 0.3


class SimCamera:
    """A live source whose address is `sim:` and the fields of a TankSpec."""

    def __init__(self, address: str) -> None:
        self.notes: list[str] = []
        self.info = SourceInfo("sim", (address,), True)
        self._tank = SimTank(parse_spec(address))

    def pictures(self) -> Iterator[Picture]:
        """Yield each frame when it is due."""
        start_s = None
        for frame, (pixels, _) in enumerate(self._tank.frames()):
            time_s = frame / self._tank.spec.fps
            image = av.VideoFrame.from_ndarray(pixels, "gray")
            start_s = start_s or time.monotonic()
            time.sleep(max(start_s + time_s - time.monotonic(), 0))
            yield Picture(frame, time_s, image)

    def survey(self, count: int, duration_s: float | None) -> list[Picture]:
        """Return nothing: a camera cannot be read ahead."""
        return []


def write_clip(spec: TankSpec, folder: Path) -> None:
    """Write video.mp4, its truth as reference.csv, info.json and, for a tank, layout.toml."""
    tank = SimTank(spec)
    folder.mkdir(parents=True, exist_ok=True)
    with (
        VideoWriter(folder / "video.mp4") as video,
        (folder / "reference.csv").open("w", newline="", encoding="utf-8") as file,
    ):
        table = csv.writer(file)
        table.writerow(["frame", "id", "x", "y"])
        for frame, (pixels, truth) in enumerate(tank.frames()):
            video.write(pixels, frame / spec.fps)
            for fish, (x, y) in enumerate(truth.round(2).tolist()):
                if not math.isnan(x):
                    table.writerow([frame, fish, x, y])
    info = {
        "simulated": msgspec.to_builtins(spec),
        "video": "video.mp4",
        "fish": len(tank.looks),
        "frames": spec.frames(),
        "match_px": round(MATCH_LENGTHS * tank.scenery.length_px, 1),
    }
    (folder / "info.json").write_text(json.dumps(info, indent=2) + "\n", encoding="utf-8")
    if not spec.plate:
        (folder / "layout.toml").write_text(layout_text(tank_layout(spec)), encoding="utf-8")
