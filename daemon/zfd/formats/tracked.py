"""Recordings and other tools' files alike: a layout, and blocks of rows in its pixels."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from zfd.core.arrays import Grey
from zfd.core.rows import Block
from zfd.layouts.model import Layout
from zfd.store.header import Measured
from zfd.store.recording import Recording


@dataclass(frozen=True, kw_only=True)
class Tracked:
    """One input under one layout, which has its size, shapes and fish counts."""

    name: str
    tool: str
    layout: Layout
    timed: bool
    first_s: float
    last_s: float
    """The times of the first and the last frame; nominal ones if it is not `timed`."""
    read: Callable[[float, float], Iterator[Block]]
    names: Callable[[Block], dict[int, str | None]]
    """Gives the fish of a block's tracklets. `individuals` sorts the rows by these."""
    fish_names: tuple[str, ...] = ()
    first_track: int = 1
    scene: Grey | None = None
    length_px: float | None = None
    roamed_px: float | None = None
    """For a trace with no arena drawn: the longest side of the box around one animal's path."""
    in_cm: bool = False
    """The file is in real units, and the layout's pixels only stand in for them."""
    recording: Recording | None = None
    measured: Measured | None = None
    notes: tuple[str, ...] = ()
    passed_over: tuple[str, ...] = ()

    def blocks(self, start_s: float = 0, end_s: float = math.inf) -> Iterator[Block]:
        """Yield the rows with start_s ≤ time_s < end_s, in time order."""
        return self.read(start_s, end_s)
