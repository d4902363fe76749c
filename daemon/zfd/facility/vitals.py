"""A tank's own alert conditions, from its rows and events. Time without frames counts for
nothing."""

import math
import time
from collections import Counter

import numpy as np

from zfd.core.arrays import Array
from zfd.core.events import Event
from zfd.core.rows import MISSING, Block
from zfd.facility.jobs import Limits
from zfd.facility.rhythms import Rhythms
from zfd.layouts.model import Layout

MOVED_LENGTHS = 0.5
MOST_STEP_S = 2.0
QUIET_S = 10.0
"""A rule's alert clears only after this long, so that a fish on a border sends no stream of
them."""


class Vitals:
    """`conditions` maps each alert's name to its text, or to '' once it is known not to hold."""

    def __init__(self, limits: Limits, layout: Layout, first_track: int, rhythms: Rhythms) -> None:
        self.conditions: dict[str, str] = {}
        self._limits, self._rhythms, self._first_track = limits, rhythms, first_track
        self._arenas = [layout.arenas[index].name for index in layout.track_arenas()]
        self._arena_of = layout.track_arenas()
        self._unseen_s, self._still_s = np.zeros((2, len(self._arenas)))
        self._places = np.full((len(self._arenas), 2), np.nan)
        self._seen, self._moved = np.zeros((2, len(self._arenas)), bool)
        self._last_s: float | None = None
        self._visitors: Counter[str | None] = Counter()
        self._held_s = {name: 0.0 for name, *_ in limits.rules}

    def add(self, block: Block, events: list[Event], length_px: float) -> None:
        """Take the next frames and their events."""
        times_s = block.frames["time_s"]
        steps_s = np.diff(times_s, prepend=times_s[0] if self._last_s is None else self._last_s)
        elapsed_s, self._last_s = float(steps_s.clip(0, MOST_STEP_S).sum()), times_s[-1]
        self._follow_fish(block, elapsed_s, length_px)
        self._follow_rules(events, elapsed_s)
        self.conditions |= self._rhythms.add(block, time.time())

    def _follow_fish(self, block: Block, elapsed_s: float, length_px: float) -> None:
        seen = (block.tracks["state"] != MISSING).mean(axis=0) > 0.5
        in_sight = ~block.arenas["blind"][-1, self._arena_of]
        self._unseen_s = np.where(seen, 0, self._unseen_s + elapsed_s * in_sight)
        places = np.column_stack([block.tracks[name][-1] for name in ("x_px", "y_px")])
        moved = np.hypot(*(places - self._places).T) > MOVED_LENGTHS * length_px
        anew = moved | np.isnan(self._places[:, 0])
        self._places[anew] = places[anew]
        self._still_s = np.where(moved, 0, self._still_s + elapsed_s * seen)
        self._seen |= seen
        self._moved |= moved
        self._judge("fish missing", self._unseen_s, self._limits.missing_s, self._seen, "not seen")
        self._judge(
            "fish motionless", self._still_s, self._limits.motionless_s, self._moved, "still"
        )

    def _judge(self, name: str, times_s: Array, limit_s: float, shown: Array, how: str) -> None:
        """After a restart, all is well only once every fish has `shown` that it is."""
        late = np.flatnonzero(times_s > limit_s)
        if len(late):
            tracks = ", ".join(f"{self._first_track + i} in {self._arenas[i]}" for i in late[:3])
            self.conditions[name] = f"{len(late)} {how} for {_spoken(limit_s)} (track {tracks})"
        elif shown.all() or name in self.conditions:
            self.conditions[name] = ""

    def _follow_rules(self, events: list[Event], elapsed_s: float) -> None:
        entered = {event.zone for event in events if event.kind == "enter"}
        for event in events:
            self._visitors[event.zone] += (event.kind == "enter") - (event.kind == "exit")
        for name, zone, kind, after_s in self._limits.rules:
            holds = (self._visitors[zone] > 0 or zone in entered) == (kind == "enter")
            held_s = self._held_s[name]
            held_s = max(held_s, 0) + elapsed_s if holds else min(held_s, 0) - elapsed_s
            self._held_s[name] = held_s
            if holds and held_s >= after_s:
                self.conditions[name] = f"{'a' if kind == 'enter' else 'no'} fish is in {zone}"
            elif held_s < -QUIET_S:
                self.conditions[name] = ""


def _spoken(seconds: float) -> str:
    return f"{seconds:g} s" if seconds < 120 else f"{math.floor(seconds / 60)} min"
