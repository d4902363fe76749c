"""Routes for what a tank has recorded: its extent, activity, zone totals, heatmap and events."""

from dataclasses import dataclass
from typing import Annotated, Any, get_args

import msgspec
from fastapi import APIRouter, Query

from zfd.core.errors import ZfdError
from zfd.core.events import EventKind
from zfd.layouts.geometry import layout_turn
from zfd.store.journal import COMMON_KINDS
from zfd.web.activity import Activity, read_activity, unix_origin_s
from zfd.web.footage import footage_files
from zfd.web.occupancy import Occupancy, read_occupancy
from zfd.web.spans import Span
from zfd.web.tanks import NamedTank

router = APIRouter(prefix="/tanks/{tank}", tags=["history"])

RARE_KINDS = [kind for kind in get_args(EventKind) if kind not in COMMON_KINDS]


@dataclass
class Stretch:
    """One layout's share of a recording. `turn` is the 2×3 matrix from picture to layout pixels."""

    span_s: tuple[float, float] | None
    first_track: int
    length_px: float | None
    layout: dict[str, Any]
    turn: list[list[float]]


@dataclass
class Extent:
    """The times of the first and last stored frames. `unix_s` is the wall time of time 0.

    A file has no wall time. Frames that are not `timed` count as 25 a second.
    """

    first_s: float
    last_s: float
    timed: bool
    unix_s: float | None
    has_footage: bool
    setups: list[Stretch]


@router.get("/recording")
def recording(tank: NamedTank) -> Extent:
    """How far the recording reaches, and its layouts."""
    stored = tank.recording()
    spans = stored.spans_s()
    pairs = zip(stored.header.setups, stored.layouts, strict=True)
    setups = [
        Stretch(
            spans.get(index), setup.first_track,
            setup.measured.length_px if setup.measured else None, msgspec.to_builtins(layout),
            layout_turn(layout).tolist(),
        )
        for index, (setup, layout) in enumerate(pairs)
    ]  # fmt: skip
    times_s = [time_s for span in spans.values() for time_s in span] or [0.0]
    about = stored.header.timed, unix_origin_s(stored), bool(footage_files(stored))
    return Extent(min(times_s), max(times_s), *about, setups)


@router.get("/activity")
def activity(tank: NamedTank, span: Span) -> Activity:
    """Activity by the minute, hour or day, with dark periods and outages."""
    stored = tank.recording()
    if not stored.header.timed:
        raise ZfdError("these frames have no times; record them with --fps to see activity")
    return read_activity(stored, *span, tank.place.lights)


@router.get("/occupancy")
def occupancy(tank: NamedTank, span: Span) -> Occupancy:
    """Zone and sensor totals, and a heatmap, under the last layout of a span of up to a day."""
    return read_occupancy(tank.recording(), *span)


@router.get("/events")
def events(
    tank: NamedTank,
    span: Span,
    passages: Annotated[bool, Query(description="Include enter, exit and cross.")] = False,
    count: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> list[dict[str, Any]]:
    """The last events of a span, newest first."""
    return msgspec.to_builtins(
        tank.recording().latest_events(*span, count, None if passages else RARE_KINDS)
    )
