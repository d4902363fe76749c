"""Routes for going through a recording and correcting it."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Body, HTTPException, Path, Query, Response

from zfd.store import correcting
from zfd.web.doubts import Doubts, find_doubts
from zfd.web.previews import WIDTHS_PX, jpeg
from zfd.web.spans import LAST_S, Span, Time
from zfd.web.tanks import NamedTank
from zfd.web.watching import Width

router = APIRouter(prefix="/tanks/{tank}", tags=["review"])

MOST_POSITIONS = 40_000
DOUBTED_S = 3600.0

Track = Annotated[int, Body(embed=True, ge=1, le=10**9)]


class Jpeg(Response):
    """A picture."""

    media_type = "image/jpeg"


@dataclass
class Positions:
    """Successive frames of one setup. The places and names are by frame, and then by track."""

    setup: int = 0
    frames: list[int] = field(default_factory=list)
    times_s: list[float] = field(default_factory=list)
    x_px: list[list[float | None]] = field(default_factory=list)
    y_px: list[list[float | None]] = field(default_factory=list)
    fish: list[list[str | None]] = field(default_factory=list)


@router.get("/positions")
def positions(tank: NamedTank, span: Span) -> Positions:
    """Corrected positions from a span's start: up to 40,000, and up to a change of layout."""
    recording, found = tank.recording(), Positions()
    for setup, block in recording.clocked_blocks(*span):
        room = MOST_POSITIONS // max(block.tracks.shape[1], 1) - len(found.frames)
        if room <= 0 or (found.frames and setup != found.setup):
            break
        found.setup, block = setup, block.take(slice(room))
        names = recording.names(block)
        found.frames += block.frames["frame"].tolist()
        found.times_s += block.clock_s().tolist()
        for places, name in ((found.x_px, "x_px"), (found.y_px, "y_px")):
            values = block.tracks[name].astype(float).round(1)
            places += np.where(np.isnan(values), None, values).tolist()  # type: ignore[call-overload]
        found.fish += [list(map(names.get, row)) for row in block.tracks["tracklet"].tolist()]
    return found


@router.get("/scene", response_class=Jpeg)
def scene(tank: NamedTank, width_px: Width = WIDTHS_PX[2]) -> Jpeg:
    """The tank without its fish."""
    if (picture := tank.scene()) is None:
        raise HTTPException(404, "the recording has no scene.png that can be read")
    return Jpeg(jpeg(picture, min(width_px, WIDTHS_PX[-1])))


@router.get("/footage", response_class=Jpeg)
def footage(
    tank: NamedTank,
    frame: Annotated[int, Query(ge=0, le=10**12)],
    time_s: Time,
    width_px: Width = WIDTHS_PX[2],
) -> Jpeg:
    """A frame as JPEG, in the place that the positions assume; the empty scene if there is none."""
    recording = tank.recording()
    picture = tank.footage.picture(recording, frame, time_s)
    if picture is not None and picture.shape[1::-1] not in [
        each.size_px for each in recording.layouts
    ]:
        raise HTTPException(409, "the source is no longer the video that was tracked")
    if picture is None:
        return scene(tank, width_px)
    if nudges := recording.latest_events(0, time_s + 1e-6, 1, kinds=("nudge",)):
        picture = np.roll(picture, (-(nudges[0].dy_px or 0), -(nudges[0].dx_px or 0)), (0, 1))
    return Jpeg(jpeg(picture, min(width_px, WIDTHS_PX[-1])))


@router.get("/doubts")
def doubts(tank: NamedTank, span: Span) -> Doubts:
    """The moments at which a name or a track is in doubt, in up to an hour from a span's start."""
    return find_doubts(tank.recording(), span[0], min(span[1], span[0] + DOUBTED_S))


@router.get("/corrections")
def corrections(tank: NamedTank) -> list[correcting.Correction]:
    """The corrections that hold."""
    return correcting.list_corrections(tank.recording())


@router.post("/corrections", status_code=201)
def correct(
    tank: NamedTank,
    time_s: Annotated[float, Body(embed=True, ge=0, le=LAST_S)],
    track_a: Track,
    track_b: Track,
) -> correcting.Correction:
    """Exchange two fish from the frame at a time on: their names if they have any, else tracks."""
    recording = tank.recording()
    number = correcting.swap(recording, time_s, track_a, track_b)
    return next(each for each in correcting.list_corrections(recording) if each.id == number)


@router.delete("/corrections/{number}", status_code=204)
def undo(tank: NamedTank, number: Annotated[int, Path(ge=1, le=10**12)]) -> None:
    """Undo a correction."""
    correcting.undo(tank.recording().folder, number)
