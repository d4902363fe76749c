"""The public messages and their topics. docs/messages.md describes them for other languages."""

from typing import Literal

from msgspec import Struct

from zfd.core.events import Event

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5556"


class Position(Struct, frozen=True, gc=False):
    """One fish that was seen in a frame. `fish` is its name, if it has one."""

    arena: str
    track: int
    fish: str | None
    x_px: float
    y_px: float
    zones: list[str]
    heading_deg: float
    merged: bool
    tracklet: int


class Tracks(Struct, frozen=True):
    """One frame. `captured_ns` is the Unix time at which capture had it."""

    run: str
    seq: int
    frame: int
    time_s: float | None
    captured_ns: int
    tracks: list[Position]


class EventMessage(Event, frozen=True, kw_only=True):
    """An event, with its place among its topic's messages."""

    run: str
    seq: int


State = Literal["starting", "tracking", "learning", "blind", "stalled", "down", "ended"]


class Status(Struct, frozen=True):
    """A tank's health, each second. `frames` and `dropped` count from the start of the run."""

    run: str
    seq: int
    state: State
    time_s: float | None
    frames: int
    dropped: int
    fps: float
    fish: int | None
    fish_seen: int
    cause: str | None = None
    alerts: dict[str, str] = {}
    restarts: int = 0


Message = Tracks | EventMessage | Status
TOPICS: dict[str, type[Message]] = {"tracks": Tracks, "event": EventMessage, "status": Status}


def topic(kind: str, tank: str | None) -> bytes:
    """Return one tank's topic, or the prefix of every tank's."""
    return (f"{kind}/" if tank is None else f"{kind}/{tank}/").encode()
