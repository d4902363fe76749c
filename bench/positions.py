"""Recordings of simulated positions, whose true distance and sleep are known."""

from datetime import UTC, datetime

import numpy as np

from zfd.core.events import Event
from zfd.core.rows import ALONE, ARENA_ROW, FRAME_ROW, MISSING_ROW, Block
from zfd.layouts.model import Arena, Layout
from zfd.store.header import Header, Measured
from zfd.store.writer import RecordingWriter

WELL_PX, LARVA_PX, HOP_S = 100, 40.0, 0.2
DAY_S, NIGHT_S, FIRST_NIGHT_S = 14 * 3600, 10 * 3600, 5 * 3600


def block_of(frames, fps, x, y, arenas=1, light=150.0, tracklets=None):
    heads = np.zeros(len(frames), FRAME_ROW)
    heads["frame"], heads["time_s"], heads["light"] = frames, frames / fps, light
    heads["captured_ns"] = 1_800_000_000 * 10**9 + (frames / fps * 1e9).astype(np.int64)
    tracks, seen = np.full(x.shape, MISSING_ROW), np.isfinite(x)
    tracks["x_px"], tracks["y_px"], tracks["state"] = x, y, seen * ALONE
    tracks["heading_deg"] = tracks["area_px"] = x * 0
    tracks["tracklet"] = np.where(
        seen, np.arange(x.shape[1]) if tracklets is None else tracklets, -1
    )
    return Block(heads, tracks, np.zeros((len(frames), arenas), ARENA_ROW))


def write_recording(folder, layout, blocks, length_px, events=(), names=()):
    header = Header(
        zfd_version="0", name=folder.name, source=("sim:",), live=False, timed=True,
        started_utc=datetime(2027, 1, 1, tzinfo=UTC), settings={},
    )  # fmt: skip
    with RecordingWriter(folder) as writer:
        writer.begin(header, layout, np.full(layout.size_px[::-1], 200, np.uint8))
        writer.note_measured(Measured("dark", 80, 25, 2, 0, length_px, length_px**2 / 8))
        writer.append(None, list(events), list(names))
        for block in blocks:
            writer.append(block, [], [])
        writer.seal()
    return folder


def is_night(time_s):
    return (time_s - FIRST_NIGHT_S) % (DAY_S + NIGHT_S) < NIGHT_S


class Larva:
    """Hops about a well, with long rests that are commoner at night."""

    def __init__(self, rng, duration_s, centre=(50, 50), sleepiness=1.0):
        starts_s, time_s = [], 0.0
        while (time_s := time_s + HOP_S + rng.exponential(2.0)) < duration_s - HOP_S:
            starts_s.append(time_s)
            if rng.random() < sleepiness * (0.05 if is_night(time_s) else 0.01):
                time_s += rng.exponential(120)
        angles = np.cumsum(
            rng.choice([-1, 1], len(starts_s) + 1) * rng.uniform(0.5, 1.5, len(starts_s) + 1)
        )
        places = centre + 30 * np.column_stack([np.cos(angles), np.sin(angles)])
        self._times_s = np.add.outer(starts_s, [0, HOP_S]).ravel()
        self._places = places.repeat(2, axis=0)[1:-1].T.copy()
        rests_s = np.diff([0, *self._times_s, duration_s])[::2]
        self.sleep_s = rests_s[rests_s >= 60].sum()
        self.distance_px = np.hypot(*np.diff(places, axis=0).T).sum()

    def at(self, times_s):
        return [np.interp(times_s, self._times_s, axis) for axis in self._places]


def write_plate(folder, rows, columns, duration_s, fps=25.0, noise_px=0.3):
    """The right half of the plate sleeps more. Returns the larvae, in the order of the wells."""
    rng = np.random.default_rng(0)
    centres = {
        f"{chr(65 + row)}{column + 1}": ((column + 0.5) * WELL_PX, (row + 0.5) * WELL_PX)
        for row in range(rows)
        for column in range(columns)
    }
    wells = tuple(
        Arena(name=name, fish=1, circle=(*at, 0.45 * WELL_PX)) for name, at in centres.items()
    )
    layout = Layout(
        size_px=(columns * WELL_PX, rows * WELL_PX), px_per_cm=WELL_PX / 0.9, arenas=wells
    )
    larvae = [
        Larva(rng, duration_s, at, 1 + (2 * at[0] > layout.size_px[0])) for at in centres.values()
    ]

    def blocks():
        count, step = round(duration_s * fps), round(20 * fps)
        for first in range(0, count, step):
            frames = np.arange(first, min(first + step, count))
            x, y = np.stack([larva.at(frames / fps) for larva in larvae], axis=-1)
            x, y = (
                axis + noise_px * rng.standard_normal(axis.shape, np.float32) for axis in (x, y)
            )
            block = block_of(
                frames, fps, x, y, len(wells), np.where(is_night(frames / fps), 60, 150)
            )
            block.tracks["area_px"], block.tracks["heading_deg"] = np.round(200 + x % 7), y % 360
            block.arenas["activity_px"][1:] = 9 * np.hypot(*np.diff([x, y], axis=1))
            yield block

    switches_s = [s for s in range(3600, int(duration_s), 3600) if is_night(s) != is_night(s - 1)]
    events = [
        Event("light", round(s * fps), s, ratio=0.4 if is_night(s) else 2.5) for s in switches_s
    ]
    write_recording(folder, layout, blocks(), LARVA_PX, events)
    return larvae
