"""Turns the state of the scene, frame by frame, into events that do not chatter."""

from typing import Any

import numpy as np

from zfd.core.arrays import Array
from zfd.core.events import Event, EventKind

LIGHT_RATIO = 1.2
LIGHT_HOLD_S = 0.25
"""A change of light by LIGHT_RATIO is an event once it has held this long, unlike flicker."""
CALM_S = 0.5
"""A disturbance ends after this long without a sign of it."""


class Conditions:
    """Collects events in `events`, each dated by the frame in which its cause began."""

    def __init__(self, arenas: list[str]) -> None:
        self.events: list[Event] = []
        self.disturbed = np.zeros(len(arenas), bool)
        self.any_disturbed = False
        self._arenas = arenas
        self._disturbed_s = np.full(len(arenas), -np.inf)
        self._now: tuple[int, float | None] = 0, None
        self._clock_s = self._level = 0.0
        self._change: tuple[tuple[int, float | None], float, bool] | None = None
        self._blind = False
        self._shift = 0, 0

    def begin(self, frame: int, time_s: float | None, clock_s: float) -> None:
        """Start on a frame."""
        self._now, self._clock_s, self.events = (frame, time_s), clock_s, []

    def note_light(self, level: float, renewed: bool) -> None:
        """Take the mean grey level, and whether the scene changed beyond its brightness."""
        level = max(level, 1.0)
        self._level = self._level or level
        ratio = level / self._level
        start, since_s, was_renewed = self._change or (self._now, self._clock_s, False)
        renewed |= was_renewed
        self._change = None
        if not renewed and 1 / LIGHT_RATIO < ratio < LIGHT_RATIO:
            return
        if self._clock_s - since_s < LIGHT_HOLD_S:
            self._change = start, since_s, renewed
        else:
            self.events.append(Event("light", *start, ratio=round(ratio, 3)))
            self._level = level

    def note_sight(self, blind: bool) -> None:
        """Take whether the frame could show fish at all."""
        if blind != self._blind:
            self._blind = blind
            self._add("blind" if blind else "sighted")

    def note_shift(self, shift: tuple[int, int]) -> None:
        """Take how far the picture now lies from where it was at first."""
        if shift != self._shift:
            self._shift = shift
            self._add("nudge", dx_px=shift[0], dy_px=shift[1])

    def note_disturbance(self, arenas: Array | None) -> None:
        """Take which arenas hold something large, and update `disturbed`."""
        if arenas is None and not self.any_disturbed:
            return
        if arenas is not None:
            self._disturbed_s[arenas] = self._clock_s
        disturbed = self._clock_s - self._disturbed_s < CALM_S
        for index in np.flatnonzero(disturbed != self.disturbed):
            self._add("disturbed" if disturbed[index] else "calm", arena=self._arenas[index])
        self.disturbed, self.any_disturbed = disturbed, bool(disturbed.any())

    def _add(self, kind: EventKind, **fields: Any) -> None:
        self.events.append(Event(kind, *self._now, **fields))
