"""Tracklets and crops of them: what the tracker tells the identifier, and what is learnt from."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from zfd.core.arrays import Array, Records
from zfd.core.files import read_arrays, write_arrays

TRACKLET = np.dtype(
    [
        *[(name, "<i8") for name in ("tracklet", "track", "first_frame", "last_frame")],
        ("stay", "<f8"),
    ]
)
"""`stay` is the chance, by motion alone, that it is the same fish as its track's tracklet
before."""

EPISODES = "episodes"
KEPT_EPISODES = 24


class Glimpses(NamedTuple):
    """Tracklets so far, and crops in time order, each with its tracklet's number in `owners`."""

    tracklets: Records
    owners: Array
    crops: Array


def join_glimpses(parts: list[Glimpses]) -> Glimpses:
    """Return successive glimpses as one, with each tracklet once and in the order of its number."""
    latest_first = np.concatenate([part.tracklets for part in parts])[::-1]
    tracklets = latest_first[np.unique(latest_first["tracklet"], return_index=True)[1]]
    crops = [part.crops for part in parts if len(part.crops)] or [parts[0].crops]
    return Glimpses(tracklets, np.concatenate([p.owners for p in parts]), np.concatenate(crops))


def episode_files(model: Path) -> list[Path]:
    """Return the stretches of footage that wait to be learnt from, oldest first."""
    return sorted((model / EPISODES).glob("[0-9]*.npz"))


def write_episode(model: Path, stamp: str, glimpses: Glimpses) -> None:
    """Keep a stretch of footage for the next training. `stamp` is its time, which sorts."""
    (model / EPISODES).mkdir(parents=True, exist_ok=True)
    write_arrays(model / EPISODES / f"{stamp}.npz", glimpses._asdict())
    for old in episode_files(model)[:-KEPT_EPISODES]:
        old.unlink(missing_ok=True)


def read_episode(path: Path) -> Glimpses:
    """Read a stretch of footage."""
    return Glimpses(*read_arrays(path, Glimpses._fields))
