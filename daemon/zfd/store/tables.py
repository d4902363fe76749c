"""Stored rows as the tables that users get: names for indices, and nulls for the unknown."""

import msgspec
import numpy as np
import pyarrow as pa

from zfd.core.arrays import Array
from zfd.core.events import Event
from zfd.core.rows import STATE_NAMES, Block
from zfd.layouts.geometry import count_arena_pixels, label_arenas
from zfd.layouts.model import Layout

WHEN = [("frame", pa.int64()), ("time_s", pa.float64())]
TRACKS = pa.schema(
    [
        *WHEN,
        ("arena", pa.string()),
        ("track", pa.int64()),
        ("fish", pa.string()),
        *[(name, pa.float64()) for name in ("x_px", "y_px", "heading_deg", "area_px")],
        ("tracklet", pa.int64()),
        ("state", pa.string()),
        ("disturbed", pa.bool_()),
    ]
)
ACTIVITY = pa.schema(
    [
        *WHEN,
        ("arena", pa.string()),
        ("activity_px", pa.int64()),
        ("activity_share", pa.float64()),
        *[(name, pa.bool_()) for name in ("disturbed", "blind")],
        ("light", pa.float64()),
        ("captured_utc", pa.timestamp("us", "UTC")),
    ]
)
EVENTS = pa.schema(
    [
        *WHEN,
        *[(name, pa.string()) for name in ("kind", "arena")],
        ("track", pa.int64()),
        *[(name, pa.string()) for name in ("zone", "sensor", "direction", "cause")],
        *[(name, pa.int64()) for name in ("frames", "dx_px", "dy_px")],
        *[(name, pa.float64()) for name in ("ratio", "duration_s")],
        *[(name, pa.string()) for name in ("fish", "was")],
        *[(name, pa.int64()) for name in ("tracklet", "first_frame")],
    ]
)


def tracklets_in(block: Block) -> Array:
    """Return a block's tracklet numbers, sorted."""
    tracklets = block.tracks["tracklet"]
    return np.union1d(tracklets[0], tracklets[1:][tracklets[1:] != tracklets[:-1]])


def arena_areas_px(layout: Layout) -> Array:
    """Return the number of pixels in each arena."""
    return count_arena_pixels(label_arenas(layout)[0], len(layout.arenas))


def track_table(
    block: Block, layout: Layout, first_track: int, names: dict[int, str | None]
) -> pa.Table:
    """Return a block's tracks as TRACKS."""
    frames, count = block.tracks.shape
    rows, arenas = block.tracks.ravel(), np.array(layout.track_arenas(), int)
    tracklets = tracklets_in(block)
    fish = pa.array([names.get(tracklet) for tracklet in tracklets.tolist()], pa.string())
    columns = [
        *_when(block, count),
        pa.array([arena.name for arena in layout.arenas]).take(np.tile(arenas, frames)),
        np.tile(np.arange(first_track, first_track + count), frames),
        fish.take(tracklets.searchsorted(rows["tracklet"])),
        *(_rounded(rows[name], 3) for name in ("x_px", "y_px")),
        *(_rounded(rows[name], 1) for name in ("heading_deg", "area_px")),
        pa.array(rows["tracklet"], mask=rows["tracklet"] < 0),
        pa.array(STATE_NAMES).take(rows["state"]),
        block.arenas["disturbed"][:, arenas].ravel(),
    ]
    return pa.table(columns, schema=TRACKS)


def activity_table(block: Block, layout: Layout, areas_px: Array) -> pa.Table:
    """Return a block's arenas as ACTIVITY."""
    frames, count = block.arenas.shape
    rows = block.arenas.ravel()
    unknown = rows["activity_px"] < 0
    columns = [
        *_when(block, count),
        pa.array([arena.name for arena in layout.arenas]).take(np.tile(np.arange(count), frames)),
        pa.array(rows["activity_px"].astype(np.int64), mask=unknown),
        pa.array((block.arenas["activity_px"] / areas_px).round(8).ravel(), mask=unknown),
        rows["disturbed"],
        rows["blind"],
        _rounded(np.repeat(block.frames["light"], count), 1),
        pa.array(np.repeat(block.frames["captured_ns"] // 1000, count), ACTIVITY[-1].type),
    ]
    return pa.table(columns, schema=ACTIVITY)


def minute_table(sums: Array, layouts: list[Layout]) -> pa.Table:
    """Return what `read_minutes` gave as means and shares."""
    minute, setup, arena, unix_s, frames, found, activity, known, disturbed, blind, light = sums.T
    arenas = [
        layouts[int(each)].arenas[int(index)] for each, index in zip(setup, arena, strict=True)
    ]
    with np.errstate(invalid="ignore"):
        columns = {
            "time_s": 60 * minute,
            "utc": pa.array((unix_s * 1e6).astype(np.int64), pa.timestamp("us", "UTC")),
            "arena": pa.array([each.name for each in arenas], pa.string()),
            "frames": frames.astype(np.int64),
            "found_share": _rounded(found / frames / [each.fish for each in arenas], 4),
            "activity_px": _rounded(activity / known, 3),
            "disturbed_share": _rounded(disturbed / frames, 4),
            "blind_share": _rounded(blind / frames, 4),
            "light": _rounded(light / frames, 1),
        }
    return pa.table(columns)


def event_table(events: list[Event]) -> pa.Table:
    """Return events as EVENTS."""
    return pa.Table.from_pylist(msgspec.to_builtins(events), EVENTS)


def _when(block: Block, repeats: int) -> list[pa.Array]:
    frames = np.repeat(block.frames["frame"], repeats)
    return [pa.array(frames), _rounded(np.repeat(block.frames["time_s"], repeats), 6)]


def _rounded(values: Array, decimals: int) -> pa.Array:
    return pa.array(values.astype(np.float64).round(decimals), mask=np.isnan(values))
