"""A stretch of a recording in the shape that other tools want: a column for each individual."""

import importlib
from collections import Counter
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.extras import install_command
from zfd.core.timing import STALL_INTERVALS, STALL_S
from zfd.formats.tracked import Tracked

MAX_POSITIONS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Paths:
    """`xy_px` has shape (frames, individuals, 2). Every frame has a row, NaN if it was lost."""

    source: Tracked
    frames: Array
    times_s: Array | None
    xy_px: Array
    labels: list[str]
    arenas: list[str]

    def fps(self) -> float | None:
        """Return the mean frame rate, leaving out the time in which no frames came."""
        if self.times_s is None or len(self.times_s) < 2:
            return None
        return float(1 / np.diff(self.times_s)[~_stalls(self.times_s)].mean())


def gather_paths(tracked: Tracked, start_s: float, end_s: float, fish: str | None = None) -> Paths:
    """Collect every individual, or the one whose name or track number is `fish`."""
    from zfd.formats.individuals import Individuals

    individuals = Individuals(tracked)
    heads, places = [], []
    for block in tracked.blocks(start_s, end_s):
        heads.append(block.frames[["frame", "time_s"]].copy())
        rows = individuals.sort(block).tracks
        places.append(np.stack([rows["x_px"], rows["y_px"]], axis=-1))
        if (heads[-1]["frame"][-1] - heads[0]["frame"][0]) * rows.shape[1] > MAX_POSITIONS:
            raise ZfdError(
                f"such a file holds at most {MAX_POSITIONS:,} positions; export a part with"
                " --start and --end"
            )
    if not heads:
        raise ZfdError(f"{tracked.name} has no frames in that time")
    layout = individuals.layout
    arenas = [layout.arenas[index].name for index in layout.track_arenas()]
    labels = _distinct(individuals.labels(), arenas)
    columns = [at for at, label in labels.items() if fish in (None, label)]
    if not columns:
        raise ZfdError(
            f"{tracked.name} has no fish {fish or 'at all'}; it has: {', '.join(labels.values())}"
        )
    stored = np.concatenate(heads)
    frames = np.arange(stored["frame"][0], stored["frame"][-1] + 1)
    xy_px = np.full((len(frames), len(columns), 2), np.nan, np.float32)
    for head, xy in zip(heads, places, strict=True):
        xy_px[head["frame"] - frames[0]] = xy[:, columns]
    times_s = np.interp(frames, stored["frame"], stored["time_s"]) if tracked.timed else None
    if times_s is not None and len(frames) > 1:
        xy_px[1:][_stalls(times_s)] = np.nan  # or a reader would step across the outage
    return Paths(
        source=tracked, frames=frames, times_s=times_s, xy_px=xy_px,
        labels=[labels[at] for at in columns], arenas=[arenas[at] for at in columns],
    )  # fmt: skip


def need_extra(extra: str, module: str) -> ModuleType:
    """Import a library that a plain install lacks, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise ZfdError(f"this format needs {module}; run: {install_command(extra)}") from None


def _stalls(times_s: Array) -> Array:
    steps_s = np.diff(times_s)
    return steps_s > max(STALL_S, STALL_INTERVALS * float(np.median(steps_s)))


def _distinct(labels: list[str | None], arenas: list[str]) -> dict[int, str]:
    """Tell apart a name that two arenas use, or that is also a track's number."""
    counts = Counter(labels)
    return {
        at: label if counts[label] == 1 else f"{label} ({arenas[at]} {at + 1})"
        for at, label in enumerate(labels)
        if label
    }
