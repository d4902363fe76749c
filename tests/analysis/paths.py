"""Paths whose measures are known, analysed without a file."""

import numpy as np

from bench.positions import block_of
from zfd.analysis.results import analyse_input
from zfd.analysis.settings import Settings
from zfd.formats.tracked import Tracked
from zfd.layouts.model import Arena, Layout, Sensor, Zone

LENGTH_PX, PX_PER_CM = 30.0, 10.0
HALVES = {
    "zones": (
        Zone(name="top", rect=(0, 0, 1000, 300)),
        Zone(name="bottom", rect=(0, 300, 1000, 600)),
    ),
    "sensors": (Sensor(name="midline", between=("bottom", "top")),),
}


def tank(fish=1, assay=None, px_per_cm=PX_PER_CM, **parts):
    arena = Arena(name="tank", fish=fish, rect=(0, 0, 1000, 600), **parts)
    return Layout(size_px=(1000, 600), px_per_cm=px_per_cm, assay=assay, arenas=(arena,))


def filmed(stops, fps=30, noise_px=0.0, seed=0):
    """A fish swims straight between stops of (time, x, y). Returns x and y as (frames, 1)."""
    times_s, *places = np.array(stops, float).T
    shown_s = np.arange(round(times_s[-1] * fps)) / fps
    x, y = (np.interp(shown_s, times_s, axis)[:, None] for axis in places)
    return np.array([x, y]) + np.random.default_rng(seed).normal(0, noise_px, (2, *x.shape))


def analysed(
    places,
    fps=30,
    layout=None,
    frames=None,
    length_px=LENGTH_PX,
    tracklets=None,
    names=None,
    **settings,
):
    x, y = places
    layout = layout or tank(x.shape[1])
    frames = np.arange(len(x)) if frames is None else frames
    whole = block_of(
        frames, fps, x, np.where(np.isnan(x), np.nan, y), len(layout.arenas), tracklets=tracklets
    )

    def read(start_s, end_s):
        part = whole.between(start_s, end_s)
        return (part.take(slice(at, at + 997)) for at in range(0, len(part.frames), 997))

    tracked = Tracked(
        name="trial", tool="a simulation", layout=layout, timed=True, first_s=frames[0] / fps,
        last_s=frames[-1] / fps, read=read, names=lambda _: names, length_px=length_px,
        fish_names=tuple(dict.fromkeys((names or {}).values())),
    )  # fmt: skip
    return analyse_input(tracked, Settings(**settings)).tables


def row(*arguments, **options):
    (only,) = (each for _, each in analysed(*arguments, **options).summary.iterrows())
    return only
