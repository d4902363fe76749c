"""The jitter filter: from positions to the steps and rests that fill a fish's seen time."""

import math

import numpy as np

from zfd.analysis.motion.pieces import Piece
from zfd.analysis.settings import Thresholds
from zfd.core.arrays import Array, Record, Records
from zfd.core.kernel import kernel

NOISE_WINDOW_S, NOISE_WINDOW_FRAMES = 1.0, 16
NOISE_REACH = 2
"""The noise of a window is the highest among this many on either side."""
NOISE_SIGMAS = 9.0
"""Two noisy positions lie further apart than this less than once in a week of frames."""
SPARSE_S, SPARSE_MOVES = 0.25, 2.0
"""Between frames this far apart a fish can double back, which looks like noise. Noise may then
raise the filter's distance by this factor only."""
SETTLE_S = 1.0
"""This long after a step, the held position moves once to where the fish has come to rest."""
BRIEF_GAP_S = 1.0
"""A bout outlasts a gap this short. The gap itself is still missing time."""

MOVE, REST, CARRY, LEAP, BREAK = range(5)
"""CARRY is time before a gap, in which the fish is taken to go on as it was. LEAP is a change of
place across a brief gap, and BREAK is a long gap; neither has any time or length."""

STEP = np.dtype(
    [
        *[(name, "i4") for name in ("track", "kind")],
        *[(name, "f8") for name in ("start_s", "end_s", "length", "speed", "dx", "dy", "tail_s")],
    ],
    align=True,
)
"""`tail_s` is the time of a last frame before a gap, over which no distance can be known."""
HOLD = np.dtype(
    [
        *[(name, "f8") for name in ("x", "y", "held_s", "unseen_s", "booked_s")],
        *[(name, "f8") for name in ("near_s", "near_px", "noise_px")],
        *[(name, "f8") for name in ("last_x", "last_y", "last_s", "last_end_s")],
        *[(name, "?") for name in ("present", "settled")],
    ],
    align=True,
)
"""One track: the position held since `held_s`, and when the fish was last near it."""


class StepFilter:
    """Turns successive pieces into STEPs, in the layout's pixels."""

    def __init__(self, tracks: int, turn: Array, limits: Thresholds) -> None:
        self._holds = np.zeros(tracks, HOLD)
        self._holds["last_end_s"], self._holds["settled"] = -np.inf, True
        self._turn, self._limits = turn, limits

    def steps(self, piece: Piece) -> Records:
        """Return the steps that end in a piece, by track and then by time."""
        interval_s = max(float(np.median(piece.ends_s - piece.times_s)), 1e-6)
        window = max(round(NOISE_WINDOW_S / interval_s), NOISE_WINDOW_FRAMES)
        # A frame exactly half the smoothing time away is left out, whichever way it rounds.
        reach = int(0.45 * self._limits.smoothing_s / interval_s)
        limits = self._limits
        if interval_s > SPARSE_S:
            most_px = min(limits.max_move_px, SPARSE_MOVES * limits.min_move_px)
            limits = limits._replace(max_move_px=most_px)
        return _filter(
            piece.times_s, piece.ends_s, piece.x_px, piece.y_px, piece.is_last, self._turn,
            self._holds, limits, window, reach,
        )  # fmt: skip


@kernel
def _join(
    times_s: Array, ends_s: Array, x: Array, y: Array, hold: Record, limits: Thresholds,
    joined: Array,
) -> None:  # fmt: skip
    """Mark the positions that follow from the one before by swimming."""
    last_x, last_y, last_s, last_end_s = hold.last_x, hold.last_y, hold.last_s, hold.last_end_s
    for row in range(len(x)):
        reach = limits.leap_px + limits.leap_px_s * (times_s[row] - last_s)
        near = (x[row] - last_x) ** 2 + (y[row] - last_y) ** 2 <= reach**2
        joined[row] = near and times_s[row] == last_end_s
        last_x, last_y, last_s, last_end_s = x[row], y[row], times_s[row], ends_s[row]


@kernel
def _least_moves(
    x: Array, y: Array, joined: Array, window: int, hold: Record, limits: Thresholds
) -> Array:
    """Return the filter's distance for each window of frames.

    Swimming makes successive steps agree, and noise makes them oppose by its variance.
    """
    noise = np.zeros((len(x) + window - 1) // window)
    for index in range(len(noise)):
        opposed, pairs = 0.0, 0
        for row in range(max(index * window, 2), min((index + 1) * window, len(x))):
            if joined[row] and joined[row - 1]:
                opposed -= (x[row] - x[row - 1]) * (x[row - 1] - x[row - 2])
                opposed -= (y[row] - y[row - 1]) * (y[row - 1] - y[row - 2])
                pairs += 1
        noise[index] = math.sqrt(max(opposed, 0.0) / max(2 * pairs, 1))
    moves = np.empty_like(noise)
    for index in range(len(noise)):
        level = noise[max(index - NOISE_REACH, 0) : index + NOISE_REACH + 1].max()
        level = max(level, hold.noise_px) if index < NOISE_REACH else level
        moves[index] = min(max(NOISE_SIGMAS * level, limits.min_move_px), limits.max_move_px)
    hold.noise_px = noise[-NOISE_REACH - 1 :].max()
    return moves


@kernel
def _smooth(values: Array, joined: Array, reach: int, sums: Array) -> None:
    """Average over `reach` frames on either side, and over fewer near a gap, so no end moves."""
    first = 0
    while first < len(values):
        end, sums[first] = first + 1, 0.0
        while end < len(values) and joined[end]:
            end += 1
        for row in range(first, end):
            sums[row + 1] = sums[row] + values[row]
        for row in range(first + 1, end - 1):
            own = min(reach, row - first, end - 1 - row)
            values[row] = (sums[row + own + 1] - sums[row - own]) / (2 * own + 1)
        first = end


@kernel
def _book(steps: Records, count: int, hold: Record, kind: int, end_s: float) -> int:
    """Add a step of no length, for the time that is not yet in one."""
    step = steps[count]
    step.kind, step.start_s, step.end_s = kind, hold.booked_s, end_s
    step.length = step.speed = step.dx = step.dy = step.tail_s = 0.0
    hold.booked_s = end_s
    return count + 1


@kernel
def _hold_at(hold: Record, x: float, y: float, time_s: float, settled: bool) -> None:
    hold.x, hold.y, hold.settled = x, y, settled
    hold.held_s = hold.near_s = time_s
    hold.near_px = hold.unseen_s = 0.0


@kernel
def _go(
    steps: Records, count: int, hold: Record, kind: int, x: float, y: float, time_s: float
) -> int:
    """Add the step from the held position to another, and hold that."""
    step, count = steps[count], _book(steps, count, hold, kind, max(time_s, hold.booked_s))
    step.dx, step.dy = x - hold.x, y - hold.y
    if time_s > hold.held_s:
        step.speed = math.sqrt(step.dx**2 + step.dy**2) / (time_s - hold.held_s)
        step.length = step.speed * max(time_s - hold.held_s - hold.unseen_s, 0.0)
    _hold_at(hold, x, y, time_s, kind != MOVE)
    return count


@kernel
def _follow(
    steps: Records, count: int, hold: Record, x: float, y: float, time_s: float, least_px: float
) -> int:
    away = math.sqrt((x - hold.x) ** 2 + (y - hold.y) ** 2)
    if away >= least_px and away > 0:
        # The pace of the last stretch says when the fish set off; before that it was resting.
        moving_s = (time_s - hold.near_s) * away / max(away - hold.near_px, away / 2)
        if 2 * moving_s < time_s - hold.held_s:
            hold.held_s = time_s - moving_s
            hold.unseen_s = min(hold.unseen_s, max(hold.booked_s - hold.held_s, 0.0))
            count = _book(steps, count, hold, REST, max(hold.held_s, hold.booked_s))
        return _go(steps, count, hold, MOVE, x, y, time_s)
    if least_px == 0 or (not hold.settled and time_s - hold.held_s >= SETTLE_S):
        return _go(steps, count, hold, REST, x, y, time_s)
    if 2 * away < least_px:
        hold.near_s, hold.near_px = time_s, away
    return count


@kernel
def _lose(steps: Records, count: int, hold: Record) -> int:
    count = _book(steps, count, hold, REST if hold.settled else CARRY, hold.last_end_s)
    steps[count - 1].tail_s, hold.present = hold.last_end_s - hold.last_s, False
    return count


@kernel
def _finish(steps: Records, count: int, hold: Record) -> int:
    """Add what a fish had swum since its last step when it was lost."""
    return (
        count
        if hold.settled
        else _go(steps, count, hold, CARRY, hold.last_x, hold.last_y, hold.last_s)
    )


@kernel
def _find(
    steps: Records, count: int, hold: Record, x: float, y: float, time_s: float, least_px: float
) -> int:
    away = math.sqrt((x - hold.x) ** 2 + (y - hold.y) ** 2)
    brief, held_s = time_s - hold.last_end_s <= BRIEF_GAP_S, hold.held_s
    if brief and away < least_px:
        hold.unseen_s += time_s - hold.last_s
    else:
        moving = not hold.settled
        # A slow fish may have crept most of a step, which is then more than noise.
        hold.settled &= 2 * math.hypot(hold.last_x - hold.x, hold.last_y - hold.y) <= least_px
        count = _finish(steps, count, hold)
        hold.booked_s = time_s
        count = _book(steps, count, hold, LEAP if brief else BREAK, time_s)
        steps[count - 1].speed = away / (time_s - (held_s if moving else hold.near_s))
        _hold_at(hold, x, y, time_s, not (brief and moving))
    hold.booked_s, hold.present = time_s, True
    return count


@kernel
def _filter(
    times_s: Array, ends_s: Array, xs: Array, ys: Array, is_last: bool, turn: Array, holds: Records,
    limits: Thresholds, window: int, reach: int,
) -> Records:  # fmt: skip
    frames = len(times_s)
    steps, count = np.empty((3 * frames + 3) * len(holds), STEP), 0
    x, y, sums, joined = (
        np.empty(frames),
        np.empty(frames),
        np.empty(frames + 1),
        np.empty(frames, np.bool_),
    )
    for track in range(len(holds)):
        hold, first = holds[track], count
        for row in range(frames):
            x[row] = turn[0, 0] * xs[row, track] + turn[0, 1] * ys[row, track] + turn[0, 2]
            y[row] = turn[1, 0] * xs[row, track] + turn[1, 1] * ys[row, track] + turn[1, 2]
        _join(times_s, ends_s, x, y, hold, limits, joined)
        least_px = _least_moves(x, y, joined, window, hold, limits)
        if reach:
            _smooth(x, joined, reach, sums)
            _smooth(y, joined, reach, sums)
        for index, least in enumerate(least_px):
            for row in range(index * window, min((index + 1) * window, frames)):
                if hold.present and not joined[row]:
                    count = _lose(steps, count, hold)
                if hold.present:
                    count = _follow(steps, count, hold, x[row], y[row], times_s[row], least)
                elif math.isfinite(x[row]):
                    count = _find(steps, count, hold, x[row], y[row], times_s[row], least)
                else:
                    continue
                hold.last_x, hold.last_y = x[row], y[row]
                hold.last_s, hold.last_end_s = times_s[row], ends_s[row]
        if is_last:
            count = _finish(steps, _lose(steps, count, hold) if hold.present else count, hold)
            count = _book(steps, count, hold, BREAK, hold.booked_s)
        for at in range(first, count):
            steps[at].track = track
    return steps[:count]
