"""Kernels that follow tracks through zones and sensors. `accounting` prepares their tables."""

import math

import numpy as np

from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel
from zfd.core.timing import STALL_INTERVALS, STALL_S
from zfd.layouts.geometry import distance_outside

BRIEF_LOSS_S = 0.5
"""Across a loss this short, a fish is taken to have swum straight, past what lies between."""
MIN_STRIDE_PX = 0.5
WALL_MARGINS = 3.0
"""The widest strip between two zones, in margins, that still counts as their wall."""

ENTER, EXIT, CROSS = 0, 1, 2
WALL, LINE, CIRCLE = 0, 1, 2

CLOCK = np.dtype([("frame", "i8"), ("start_s", "f8"), ("time_s", "f8"), ("interval_s", "f8")])
WALKER = np.dtype(
    [
        *[(name, "i8") for name in ("first_stay", "end_stay", "first_gate", "end_gate")],
        *[(name, "f8") for name in ("margin_px", "x", "y", "seen_s", "missing_s", "unbooked_s")],
        *[(name, "f8") for name in ("checked_x", "checked_y", "clearance_px")],
        ("present", "?"),
    ],
    align=True,
)
"""One track. Nothing can change while it stays within `clearance_px` of the checked point."""
STAY = np.dtype(
    [
        *[(name, "i8") for name in ("shape", "entries")],
        *[(name, "f8") for name in ("time_s", "latency_s", "outside_px")],
        ("held", "?"),
    ],
    align=True,
)
"""One track's account with one zone."""
GATE = np.dtype(
    [
        *[(name, "i8") for name in ("kind", "inner", "outer", "inner_side", "side", "lean")],
        *[(name, "i8") for name in ("forward", "backward")],
        *[(name, "f8") for name in ("x0", "y0", "x1", "y1", "radius", "latency_s")],
        ("through", "?"),
    ],
    align=True,
)
"""One track's account with one sensor. Forward is from `side` −1 to +1; 0 is neither side.

A wall's `inner` and `outer` are the stays of its smaller and larger zone, so that one zone may
lie within the other.
"""


def new_clock() -> Records:
    """Return the CLOCK of a source that has given no frame yet."""
    return np.array([(-1, 0, 0, 0)], CLOCK)


Happening = tuple[int, int, int, int, int]
"""Row of the block, track index, ENTER, EXIT or CROSS, index of the stay or gate, side reached."""


@kernel
def _room_px(distance: float, margin: float) -> float:
    """Return how far a fish can move before it meets a border or the margin on either side."""
    return min(abs(distance), abs(abs(distance) - margin))


@kernel
def _book_time(walker: Record, stays: Records) -> None:
    for index in range(walker.first_stay, walker.end_stay):
        if stays[index].held:
            stays[index].time_s += walker.unbooked_s
    walker.unbooked_s = 0.0


@kernel
def _zones_change(walker: Record, stays: Records, shapes: Records, points: Array) -> bool:
    """Measure the checked point against each zone; say if the fish has changed zones.

    The zones held are always all those of one real point, so zones that tile an arena share its
    time exactly. A fish within the margin of a zone it has left keeps the zones it had.
    """
    entered = lingering = decided = False
    for index in range(walker.first_stay, walker.end_stay):
        stay = stays[index]
        outside = distance_outside(shapes[stay.shape], points, walker.checked_x, walker.checked_y)
        stay.outside_px = outside
        walker.clearance_px = min(walker.clearance_px, _room_px(outside, walker.margin_px))
        if stay.held != (outside < 0):
            decided |= abs(outside) >= walker.margin_px
            lingering |= stay.held
            entered |= not stay.held
    return decided or (entered and not lingering)


@kernel
def _wall_side(gate: Record, walker: Record, stays: Records, entered: bool) -> int:
    if stays[gate.inner].held:
        return gate.inner_side
    if stays[gate.outer].held:
        return -gate.inner_side
    last = stays[gate.inner if gate.side == gate.inner_side else gate.outer]
    strayed = last.outside_px > WALL_MARGINS * walker.margin_px + MIN_STRIDE_PX
    return 0 if entered or strayed else gate.side


@kernel
def _line_side(gate: Record, walker: Record) -> int:
    dx, dy = gate.x1 - gate.x0, gate.y1 - gate.y0
    x, y = walker.checked_x - gate.x0, walker.checked_y - gate.y0
    length = math.hypot(dx, dy)
    right = (dx * y - dy * x) / length
    walker.clearance_px = min(walker.clearance_px, _room_px(right, walker.margin_px))
    lean = 1 if right >= 0 else -1
    if lean != gate.lean:
        gate.lean = lean
        gate.through = 0 <= (dx * x + dy * y) / length <= length
    return lean if gate.side == 0 or abs(right) >= walker.margin_px else gate.side


@kernel
def _circle_side(gate: Record, walker: Record) -> int:
    outside = math.hypot(walker.checked_x - gate.x0, walker.checked_y - gate.y0) - gate.radius
    walker.clearance_px = min(walker.clearance_px, _room_px(outside, walker.margin_px))
    return 1 if outside < 0 or (gate.side == 1 and outside < walker.margin_px) else -1


@kernel
def _check_point(
    walker: Record,
    stays: Records,
    gates: Records,
    shapes: Records,
    points: Array,
    elapsed_s: float,
    row: int,
    track: int,
    happenings: list[Happening],
) -> None:
    """Bring a track's zones and sensors up to date with its checked point."""
    walker.clearance_px = np.inf
    entered = False
    if _zones_change(walker, stays, shapes, points):
        _book_time(walker, stays)
        for index in range(walker.first_stay, walker.end_stay):
            if stays[index].held and stays[index].outside_px >= 0:
                stays[index].held = False
                happenings.append((row, track, EXIT, index, 0))
        for index in range(walker.first_stay, walker.end_stay):
            stay = stays[index]
            if not stay.held and stay.outside_px < 0:
                stay.held = entered = True
                stay.entries += 1
                stay.latency_s = min(stay.latency_s, elapsed_s)
                happenings.append((row, track, ENTER, index, 0))
    for index in range(walker.first_gate, walker.end_gate):
        gate = gates[index]
        if gate.kind == WALL:
            side = _wall_side(gate, walker, stays, entered)
        else:
            side = _line_side(gate, walker) if gate.kind == LINE else _circle_side(gate, walker)
        if side * gate.side < 0 and gate.through:
            gate.forward += side > 0
            gate.backward += side < 0
            gate.latency_s = min(gate.latency_s, elapsed_s)
            happenings.append((row, track, CROSS, index, side))
        gate.side = side


@kernel
def _advance_clock(clock: Record, frame: int, time_s: float) -> tuple[float, float]:
    """Split the time since the last frame into what that frame stands for, and a gap."""
    if clock.frame < 0:
        clock.frame, clock.start_s, clock.time_s = frame, time_s, time_s
        return 0.0, 0.0
    elapsed = time_s - clock.time_s
    interval = elapsed / max(frame - clock.frame, 1)
    stalled = clock.interval_s > 0 and interval > max(STALL_S, STALL_INTERVALS * clock.interval_s)
    covered = clock.interval_s if stalled else interval
    # Doubling lets a source that has truly slowed down become the norm.
    clock.interval_s = 2 * clock.interval_s if stalled else interval
    clock.frame, clock.time_s = frame, time_s
    return covered, elapsed - covered


@kernel
def frame_ends(frames: Array, times_s: Array, clocks: Records) -> Array:
    """Return when each frame's predecessor ended: at the frame's own time, unless a gap came."""
    ends_s = np.empty(len(frames))
    for row in range(len(frames)):
        ends_s[row] = times_s[row] - _advance_clock(clocks[0], frames[row], times_s[row])[1]
    return ends_s


@kernel
def follow_tracks(
    frames: Array,
    times_s: Array,
    xs: Array,
    ys: Array,
    turn: Array,
    clocks: Records,
    walkers: Records,
    stays: Records,
    gates: Records,
    shapes: Records,
    points: Array,
) -> list[Happening]:
    """Account for a block of positions, shaped (frames, tracks) with NaN for a missing fish."""
    happenings = [(0, 0, 0, 0, 0) for _ in range(0)]
    clock = clocks[0]
    for row in range(len(frames)):
        time_s = times_s[row]
        covered_s, gap_s = _advance_clock(clock, frames[row], time_s)
        for track in range(len(walkers)):
            walker = walkers[track]
            walker.unbooked_s += covered_s if walker.present else 0.0
            walker.missing_s += gap_s if walker.present else gap_s + covered_s
            x = turn[0, 0] * xs[row, track] + turn[0, 1] * ys[row, track] + turn[0, 2]
            y = turn[1, 0] * xs[row, track] + turn[1, 1] * ys[row, track] + turn[1, 2]
            unbroken = (walker.present and gap_s == 0) or time_s - walker.seen_s <= BRIEF_LOSS_S
            walker.present = math.isfinite(x + y)
            if not walker.present:
                continue
            moved = (x - walker.checked_x) ** 2 + (y - walker.checked_y) ** 2
            if moved >= walker.clearance_px**2:
                # Stride along the step, so that a fast fish meets all that a slow one would.
                length = math.hypot(x - walker.x, y - walker.y) if unbroken else 0.0
                left = length
                while True:
                    share = left / length if left > 0 else 0.0
                    walker.checked_x = x + (walker.x - x) * share
                    walker.checked_y = y + (walker.y - y) * share
                    elapsed_s = time_s - clock.start_s
                    _check_point(
                        walker, stays, gates, shapes, points, elapsed_s, row, track, happenings
                    )
                    if left <= 0:
                        break
                    left -= max(walker.clearance_px, MIN_STRIDE_PX)
            walker.x, walker.y, walker.seen_s = x, y, time_s
    return happenings
