"""Routes for the overview and for live pictures."""

import time
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Query

from zfd.service.window import glance
from zfd.web.previews import WIDTHS_PX, jpeg_url
from zfd.web.tanks import SILENT_S, AllTanks, NamedTank, Tank

router = APIRouter(tags=["watching"])

Width = Annotated[int, Query(ge=16, le=16_384, description="The width wanted; up to 1920 is sent.")]


@dataclass
class TankState:
    """The fields of a status message, and what the page can do with the tank.

    `state` may also be `unknown`, `recorded` for a finished recording, or `source`.
    """

    name: str
    has_recording: bool
    has_editor: bool
    state: str
    fps: float = 0.0
    fish: int | None = None
    fish_seen: int = 0
    frames: int = 0
    dropped: int = 0
    cause: str | None = None
    alerts: dict[str, str] = field(default_factory=dict)


@dataclass
class Live:
    """A picture as a data: URL, and the entries of its tracks message.

    `age_s` is null for the empty scene, which stands in when no process is recording.
    """

    picture: str | None
    size_px: tuple[int, int] | None = None
    age_s: float | None = None
    frame: int | None = None
    time_s: float | None = None
    shift_px: tuple[int, int] = (0, 0)
    tracks: list[dict[str, Any]] = field(default_factory=list)


@router.get("/tanks")
def tanks(tanks: AllTanks) -> list[TankState]:
    """Every tank and its state."""
    return [_state(tank) for tank in tanks.values()]


@router.get("/tanks/{tank}/live")
def live(tank: NamedTank, width_px: Width = WIDTHS_PX[1]) -> Live:
    """The latest frame, with its fish."""
    if preview := tank.previews.latest(width_px):
        sight, size_px, picture = preview
        head, tracks = sight.head, msgspec.to_builtins(sight.positions)
        age_s = round(time.monotonic() - head.monotonic_s, 3)
        return Live(picture, size_px, age_s, head.frame, head.time_s, sight.shift_px, tracks)
    if (scene := tank.scene()) is None:
        return Live(None)
    return Live(jpeg_url(scene, min(width_px, WIDTHS_PX[-1])), (scene.shape[1], len(scene)))


def _state(tank: Tank) -> TankState:
    about = tank.place.name, tank.folder is not None, tank.place.drawing is not None
    if status := tank.status():
        told = msgspec.structs.asdict(status)
    elif tank.served or tank.folder is None:
        told = {"state": "unknown" if tank.served else "source"}
    elif seen := glance(tank.folder):
        told = seen.sight.progress._asdict()
        told |= (
            {"state": "stalled"}
            if time.monotonic() - seen.sight.head.monotonic_s > SILENT_S
            else {}
        )
    else:
        told = {"state": "recorded" if tank.is_recorded() else "starting"}
    return TankState(*about, **{k: v for k, v in told.items() if k in TankState.__annotations__})
