"""Things that happen at one moment of a recording. They are stored and published alike."""

from typing import Literal

import msgspec

EventKind = Literal[
    "enter", "exit", "cross", "gap", "light", "nudge", "blind", "sighted", "disturbed", "calm",
    "correction", "rename", "model", "training", "degraded", "recovered", "outage", "resumed",
]  # fmt: skip


class Event(msgspec.Struct, frozen=True, omit_defaults=True):
    """One event; docs/messages.md says which fields each kind fills."""

    kind: EventKind
    frame: int
    time_s: float | None
    arena: str | None = None
    track: int | None = None
    zone: str | None = None
    sensor: str | None = None
    direction: str | None = None
    frames: int | None = None
    cause: str | None = None
    ratio: float | None = None
    dx_px: int | None = None
    dy_px: int | None = None
    fish: str | None = None
    was: str | None = None
    tracklet: int | None = None
    first_frame: int | None = None
    duration_s: float | None = None
