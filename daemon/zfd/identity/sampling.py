"""Choosing which fish to cut out of each frame, so that inference goes where there is doubt."""

import math

import numpy as np

from zfd.core.arrays import Array, Records
from zfd.core.kernel import kernel
from zfd.core.rows import ALONE, MERGED, MISSING
from zfd.identity.crops import Scenery, cut
from zfd.identity.glimpses import TRACKLET, Glimpses

FIRST_CROPS = 12
EAGER_S, UNNAMED_S, NAMED_S = 0.03, 0.15, 1.0
"""The time between crops: at a tracklet's start or while learning, until it has a name, and
then."""
STILL_S = 2.0
MOVED_LENGTHS = 0.02
"""A fish that has moved less would only repeat its last crop, and is cut every STILL_S."""
STAY_MERGING, STAY_TOUCHING, STAY_PARTING, STAY_LOST, STAY_ALONE = 0.995, 0.99, 0.95, 0.7, 0.9999
"""The chance that a track keeps its fish: into a crossing; out of a brief one; out of a long one or
through a doubtful link; across a loss; and when its arena has no other fish."""
TOUCH_S = 0.15

WATCH = np.dtype(
    [
        *TRACKLET.descr,
        *[(name, "f8") for name in ("first_s", "cut_s", "x", "y")],
        ("crops", "i8"),
        ("named", "?"),
    ]
)


class Sampler:
    """Gathers the glimpses of one tank. `named` marks the tracks whose tracklet has a name."""

    def __init__(self, track_arenas: list[int]) -> None:
        self._lone = np.bincount(track_arenas, minlength=1)[track_arenas] == 1
        self._watches = np.zeros(len(track_arenas), WATCH)
        self._watches["tracklet"], self._watches["track"] = -1, range(len(track_arenas))
        self._ended = np.zeros(len(track_arenas), WATCH)
        self._due = np.zeros(len(track_arenas), bool)
        self._parts: tuple[list[Records], list[Array], list[Array]] = [], [], []

    def note_names(self, names: dict[int, str | None]) -> None:
        """Take the names that tracklets now have."""
        self._watches["named"] = [bool(names.get(t)) for t in self._watches["tracklet"].tolist()]

    def follow(
        self, rows: Records, frame: int, clock_s: float, length_px: float, eager: bool
    ) -> bool:
        """Take a frame's TRACK_ROWs, and say whether any fish is due to be cut."""
        ended, due = _follow(
            self._watches,
            rows,
            frame,
            clock_s,
            length_px,
            eager,
            self._lone,
            self._ended,
            self._due,
        )
        if ended:
            self._parts[0].append(self._ended[:ended].copy())
        return due

    def cut(self, scenery: Scenery, rows: Records, length_px: float, kind: str) -> None:
        """Cut the fish that are due."""
        self._parts[1].append(rows["tracklet"][self._due])
        self._parts[2].append(cut(scenery, rows[self._due], length_px, kind))

    def take(self) -> Glimpses:
        """Return what has gathered since the last call."""
        (ended, owners, crops), self._parts = self._parts, ([], [], [])
        watches = np.concatenate([*ended, self._watches[self._watches["tracklet"] >= 0]])
        return Glimpses(
            watches[list(TRACKLET.names or ())].astype(TRACKLET),
            np.concatenate(owners or [np.zeros(0, np.int64)]),
            np.concatenate(crops or [np.zeros((0, 1, 1, 3), np.uint8)]),
        )


@kernel
def _follow(
    watches: Records, rows: Records, frame: int, clock_s: float, length_px: float, eager: bool,
    lone: Array, ended: Records, due: Array,
) -> tuple[int, bool]:  # fmt: skip
    """Fill `ended` with the tracklets that were replaced, and mark the tracks `due` for a crop."""
    count = 0
    for track in range(len(rows)):
        watch, row = watches[track], rows[track]
        due[track] = False
        if row.state == MISSING:
            continue
        if row.tracklet != watch.tracklet:
            ended[count] = watch
            count += watch.tracklet >= 0
            touched = watch.crops == 0 and clock_s - watch.first_s < TOUCH_S
            stay = (
                STAY_MERGING if row.state == MERGED else STAY_TOUCHING if touched else STAY_PARTING
            )
            stay = stay if frame - watch.last_frame < 3 else STAY_LOST
            watch.tracklet, watch.first_frame, watch.first_s = row.tracklet, frame, clock_s
            watch.stay, watch.crops, watch.named = STAY_ALONE if lone[track] else stay, 0, False
        watch.last_frame = frame
        wait_s = NAMED_S if watch.named else UNNAMED_S
        wait_s = EAGER_S if eager or watch.crops < FIRST_CROPS else wait_s
        if math.hypot(row.x_px - watch.x, row.y_px - watch.y) < MOVED_LENGTHS * length_px:
            wait_s = EAGER_S if watch.crops < 2 else STILL_S
        if row.state == ALONE and (watch.crops == 0 or clock_s - watch.cut_s >= wait_s):
            watch.cut_s, watch.x, watch.y, due[track] = clock_s, row.x_px, row.y_px, True
            watch.crops += 1
    return count, bool(due.any())
