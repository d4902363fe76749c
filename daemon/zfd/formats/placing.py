"""Other tools' traces, put on a picture's pixels and into a layout's arenas."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from zfd.core.arrays import Array
from zfd.core.errors import ZfdError
from zfd.core.rows import ALONE, BLIND_ROW, FRAME_ROW, GROUP_ROWS, MISSING_ROW, Block
from zfd.core.trace import Trace
from zfd.formats.tracked import Tracked
from zfd.layouts.fitting import LayoutChoice, place
from zfd.layouts.geometry import NO_ARENA, label_arenas
from zfd.layouts.model import Layout, Point, Region, Sensor
from zfd.layouts.scaling import scaled

CANVAS_PX = 1000
"""The longer side of the picture that stands in for a trace in real units."""
MAX_CANVAS_PX = 10_000
MAX_FITTED_POSITIONS = 2_000_000

Shaped = TypeVar("Shaped", bound=Region | Sensor)


class _Canvas(NamedTuple):
    """From a file's coordinates to pixels: (x − left) × scale, and (y − top) × scale × down."""

    size_px: tuple[int, int]
    left: float = 0.0
    top: float = 0.0
    scale: float = 1.0
    down: int = 1

    def pixels(self, x: Array, y: Array) -> tuple[Array, Array]:
        return (x - self.left) * self.scale, (y - self.top) * self.scale * self.down

    def point(self, point: Point) -> Point:
        x, y = self.pixels(*np.array(point))
        return float(x), float(y)


def place_traces(
    traces: Iterable[Trace], choice: LayoutChoice, fps: float | None
) -> Iterator[Tracked]:
    """A file's layout is in the traces' own coordinates. A preset fits all traces of one rig."""
    if isinstance(drawn := choice.load(), Layout):
        has_arena = bool(drawn.arenas[0].outline())
        if choice.width_cm and not has_arena:
            raise ZfdError("--width-cm needs an arena to measure: add --layout, or use --px-per-cm")
        for trace in traces:
            canvas = _canvas([trace], drawn)
            counts: list[int | None] = [None] * len(drawn.arenas)
            layout = place(_on_canvas(drawn, trace, canvas), canvas.size_px, counts, choice.name)
            yield _tracked(trace, canvas, scaled(layout, choice.width_cm), fps, has_arena)
        return
    rigs = defaultdict(list)
    for trace in traces:
        rigs[trace.tool, trace.unit, trace.y_up, trace.arena, trace.size_px].append(trace)
    for rig in rigs.values():
        canvas = _canvas(rig, Layout())
        stride = sum(trace.x.size for trace in rig) // MAX_FITTED_POSITIONS + 1
        x = np.concatenate([trace.x[::stride].ravel() for trace in rig])
        y = np.concatenate([trace.y[::stride].ravel() for trace in rig])
        layout = choice.fit_positions(*canvas.pixels(x, y), canvas.size_px)
        yield from (_tracked(trace, canvas, layout, fps, True) for trace in rig)


def _canvas(traces: list[Trace], drawn: Layout) -> _Canvas:
    first = traces[0]
    corners = [
        corner for arena in drawn.arenas for r in (arena, *arena.zones) for corner in r.outline()
    ]
    for trace in traces:
        for extreme in (np.fmin, np.fmax):
            corners.append((extreme.reduce(trace.x, None), extreme.reduce(trace.y, None)))
    low, high = np.fmin.reduce(corners), np.fmax.reduce(corners)
    if np.isnan(low).any():
        low, high = np.zeros(2), np.ones(2)
    size_px = first.size_px or drawn.size_px
    if first.unit == "px" and not first.y_up and (size_px or low.min() >= 0):
        canvas = _Canvas(size_px or (math.floor(high[0]) + 2, math.floor(high[1]) + 2))
    else:
        scale = CANVAS_PX / max((high - low).max(), 1.0) if first.unit == "cm" else 1.0
        scale = float(scale)
        width, height = (math.ceil(side * scale) + 3 for side in high - low)
        top, down = (high[1] + 1 / scale, -1) if first.y_up else (low[1] - 1 / scale, 1)
        canvas = _Canvas((width, height), low[0] - 1 / scale, top, scale, down)
    if max(canvas.size_px) > MAX_CANVAS_PX:
        reach = f"{max(canvas.size_px):,} px, and a picture has at most {MAX_CANVAS_PX:,}"
        raise ZfdError(f"{first.name}: its positions reach over {reach}")
    return canvas


def _on_canvas(drawn: Layout, trace: Trace, canvas: _Canvas) -> Layout:
    if canvas == _Canvas(canvas.size_px):
        return drawn
    if trace.unit == "cm" and (drawn.size_px or drawn.px_per_cm not in (None, 1)):
        raise ZfdError(
            f"{trace.name} is in cm, and the layout is in a picture's pixels; give its shapes in"
            " the file's own coordinates, with no px_per_cm or size_px, or use a preset"
        )
    arenas = tuple(
        structs.replace(
            _moved(arena, canvas),
            zones=tuple(_moved(zone, canvas) for zone in arena.zones),
            sensors=tuple(_moved(sensor, canvas) for sensor in arena.sensors),
            margin_px=arena.margin_px and arena.margin_px * canvas.scale,
        )
        for arena in drawn.arenas
    )
    return structs.replace(drawn, arenas=arenas, masks=(), size_px=None)


def _moved(shaped: Shaped, canvas: _Canvas) -> Shaped:
    changes: dict[str, object] = {}
    if rect := getattr(shaped, "rect", None):
        (x0, y0), (x1, y1) = canvas.point(rect[:2]), canvas.point(rect[2:])
        changes["rect"] = x0, min(y0, y1), x1, max(y0, y1)
    if circle := shaped.circle:
        changes["circle"] = *canvas.point(circle[:2]), circle[2] * canvas.scale
    for key in ("polygon", "line"):
        if points := getattr(shaped, key, None):
            changes[key] = tuple(map(canvas.point, points))
    if hole := getattr(shaped, "hole", None):
        changes["hole"] = _moved(hole, canvas)
    return structs.replace(shaped, **changes)


def _tracked(
    trace: Trace, canvas: _Canvas, layout: Layout, fps: float | None, has_arena: bool
) -> Tracked:
    x, y = canvas.pixels(trace.x, trace.y)
    homes = _homes(trace, layout, x, y)
    order = np.argsort(homes, kind="stable")
    counts = np.bincount(homes, minlength=len(layout.arenas)).tolist()
    arenas = tuple(structs.replace(a, fish=n) for a, n in zip(layout.arenas, counts, strict=True))
    if trace.arena and len(arenas) == 1 and arenas[0].name == Layout().arenas[0].name:
        arenas = (structs.replace(arenas[0], name=trace.arena),)
    scale = canvas.scale if trace.unit == "cm" else layout.px_per_cm or trace.px_per_cm
    moved = (order != np.arange(len(order))).any()
    names = {i: name or (str(i + 1) if moved else None) for i, name in enumerate(trace.animals)}
    whole = _block(trace, x[:, order], y[:, order], order, len(arenas), fps)
    step = max(GROUP_ROWS // len(order), 1)

    def read(start_s: float, end_s: float) -> Iterator[Block]:
        part = whole.between(start_s, end_s)
        return (part.take(slice(at, at + step)) for at in range(0, len(part.frames), step))

    spans = np.nan_to_num([np.fmax.reduce(axis) - np.fmin.reduce(axis) for axis in (x, y)])
    notes = trace.notes
    if fps and trace.times_s is not None:
        notes += ("The file has its own times, so --fps was not applied to it.",)
    return Tracked(
        name=trace.name, tool=trace.tool, timed=trace.times_s is not None or bool(fps), read=read,
        layout=structs.replace(layout, arenas=arenas, px_per_cm=scale), notes=notes,
        passed_over=trace.passed_over,
        first_s=0.0, last_s=float(whole.clock_s()[-1]), names=lambda _: names,
        fish_names=tuple(dict.fromkeys(name for name in names.values() if name)),
        length_px=trace.body_length and trace.body_length * canvas.scale,
        in_cm=trace.unit == "cm", roamed_px=None if has_arena else float(spans.max()),
    )  # fmt: skip


def _homes(trace: Trace, layout: Layout, x: Array, y: Array) -> Array:
    """Return the index of the arena in which each animal spends most of its time."""
    homes = np.zeros(x.shape[1], np.int64)
    for animal, found in enumerate(arenas_at(layout, x, y)):
        if len(found) and (found == NO_ARENA).mean() > 0.5:
            raise ZfdError(
                f"{trace.name}: animal {trace.animals[animal] or animal + 1} is mostly outside the"
                f" layout's arenas; its shapes must be in the file's own coordinates ({trace.unit})"
            )
        homes[animal] = np.bincount(found[found != NO_ARENA], minlength=1).argmax()
    return homes


def arenas_at(layout: Layout, x: Array, y: Array) -> Iterator[Array]:
    """Yield, for each column of positions, the arena or NO_ARENA of each one that was seen."""
    labels = np.pad(label_arenas(layout)[0], 1, constant_values=NO_ARENA)
    for own_x, own_y in zip(x.T, y.T, strict=True):
        seen = np.isfinite(own_x + own_y)
        pixels = [np.rint(axis[seen]).astype(np.int64) + 1 for axis in (own_y, own_x)]
        yield labels.ravel()[np.ravel_multi_index(pixels, labels.shape, mode="clip")]


def _block(
    trace: Trace, x: Array, y: Array, tracklets: Array, arenas: int, fps: float | None
) -> Block:
    frames = np.zeros(len(trace.frames), FRAME_ROW)
    frames["frame"], frames["light"] = trace.frames - trace.frames[0], np.nan
    if trace.times_s is not None:
        frames["time_s"] = trace.times_s - trace.times_s[0]
    else:
        frames["time_s"] = frames["frame"] / fps if fps else np.nan
    tracks, seen = np.full(x.shape, MISSING_ROW), np.isfinite(x + y)
    tracks["x_px"], tracks["y_px"] = np.where(seen, x, np.nan), np.where(seen, y, np.nan)
    tracks["tracklet"], tracks["state"] = np.where(seen, tracklets, -1), seen * ALONE
    unknown = np.full((len(frames), arenas), BLIND_ROW)
    unknown["blind"] = False
    return Block(frames, tracks, unknown)
