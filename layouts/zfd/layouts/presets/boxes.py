"""Finding a tank with four straight walls, some of which may lie outside the picture.

Every choice of four long lines is a box. The tank is the box that edges follow best all the way
round. It is then widened past lines that merely divide it, and narrowed to the walls' inner faces.
"""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.layouts.presets.catalogue import NotFound
from zfd.layouts.presets.edges import (
    DOUBT_SHARE,
    MIN_AREA,
    NEAR_PX,
    STRAY_SHARE,
    Edges,
    turning,
    without_lines,
)
from zfd.layouts.presets.lines import Lines, long_lines

Box = tuple[int, ...]
"""Indices of the left, right, top and bottom line."""
TOP, BOTTOM = 2, 3

MIN_COVER = 0.7
"""Edges follow a wall for this share of its length; the rest is corners, clamps and glare."""
MARGIN_SHARE = 0.25
"""A line that the walls run on past, for more of the tank than this, divides the tank."""
WALL_SHARE = 0.03
"""A wall's two faces lie within this share of the tank's size."""
INNER_AREA = 0.6
"""A box within another, with this share of its area, is the same tank's inside."""
HEADROOM, LOW_WATER = 0.3, 0.65
"""How far below the rim a mere line is taken for the surface, and how far a change of shade is."""
SHADE_SHARE = 0.06


class Found(NamedTuple):
    """Corners clockwise from the top left; the length of edge along them; how many are walls."""

    corners: Array
    score: float
    walls: int


def find_box(edges: Edges, seen: Array, side_view: bool) -> Found:
    """Return the tank, or the whole picture if it shows no wall. `seen` is (n, 2) fish."""
    upright = _Boxes(edges, seen, 0.0)
    angles = np.arctan2(edges.normals[:, 1], edges.normals[:, 0])
    turn = float(np.angle(np.exp(4j * angles).sum())) / 4
    if not side_view and abs(turn) > np.radians(6):
        turned = _Boxes(edges, seen, turn)
        if turned.scores.max() > upright.scores.max():
            return turned.tank(side_view)
    return upright.tank(side_view)


class _Boxes:
    """Arrays here have one axis for each of a box's four lines."""

    def __init__(self, edges: Edges, seen: Array, turn: float) -> None:
        self._picture, self._back, self._sighted = edges.picture, turning(turn), len(seen) > 0
        self._lines = upright, level = long_lines(edges, turn, 0), long_lines(edges, turn, 1)
        start, lean = upright.start[:, None], upright.lean[:, None]
        self._y = (level.start + level.lean * start) / (1 - level.lean * lean)
        self._x = start + lean * self._y
        left, right, top, bottom = self._index = np.ix_(
            *(range(n) for n in np.repeat(self._x.shape, 2))
        )
        sides = [
            (upright, left, self._y[left, top], self._y[left, bottom]),
            (upright, right, self._y[right, top], self._y[right, bottom]),
            (level, top, self._x[left, top], self._x[right, top]),
            (level, bottom, self._x[left, bottom], self._x[right, bottom]),
        ]
        lengths = [end - first for _, _, first, end in sides]
        self._areas = (lengths[0] + lengths[1]) * (lengths[2] + lengths[3]) / 4
        self._valid = self._areas >= MIN_AREA * edges.picture.size
        self._walls = score = slopes = covered = self._strays = np.zeros(self._areas.shape)
        seen = seen @ self._back.T
        for side, (lines, line, first, end) in enumerate(sides):
            cover, slope, length = lines.along(line, first, end)
            real = lines.real[line]
            self._valid &= (end - first > 8 * NEAR_PX) & (~real | (cover >= MIN_COVER * length))
            score = score + real * (cover - 2 * (length - cover))
            self._walls, slopes, covered = self._walls + real, slopes + slope, covered + cover
            self._strays = self._strays + lines.beyond(seen, side % 2)[line]
        self._slopes = slopes / np.maximum(covered, 1)
        self._valid &= self._strays <= STRAY_SHARE
        self.scores = np.where(self._valid, score * self._walls / 4, -np.inf)

    def tank(self, side_view: bool) -> Found:
        box = _where_greatest(self.scores)
        score = float(self.scores[box])
        for side in (0, 1, 2, 3, 0, 1):
            box = self._widen(box, side)
        while inner := self._nested(box):
            box = inner
        if side_view:
            box = self._down_to_surface(box)
        # Seen from the side, the lines near the floor are its far edge, and fish swim before them.
        for side in range(BOTTOM if side_view else 4):
            near = [each for each, share in self._moves(box, side) if -WALL_SHARE < share < 0]
            box = next((each for each in near if self._holds_fish(each, box)), box)
        return Found(self._corners(box), score, int(self._walls[box]))

    def _corners(self, box: Box) -> Array:
        at = [box[0], box[1], box[1], box[0]], [box[2], box[2], box[3], box[3]]
        return np.column_stack([self._x[at], self._y[at]]) @ self._back

    def _moves(self, box: Box, side: int) -> list[tuple[Box, float]]:
        """Return the boxes that differ in one side, smallest first, with their gain in area."""
        lines = range(len(self._lines[side // 2].start))
        boxes = [(*box[:side], line, *box[side + 1 :]) for line in lines]
        gains = [(b, self._areas[b] / self._areas[box] - 1) for b in boxes if self._valid[b]]
        return sorted(gains, key=lambda move: move[1])

    def _holds_fish(self, inner: Box, outer: Box) -> bool:
        return bool(self._strays[inner] <= self._strays[outer] + DOUBT_SHARE)

    def _widen(self, box: Box, side: int) -> Box:
        """Move a side outwards for as far as the two sides next to it go on."""
        axis = side // 2
        beside: Lines = self._lines[1 - axis]
        pair = np.array(box[2:] if axis == 0 else box[:2])
        meetings = self._x if axis == 0 else self._y.T
        for wider, gain in reversed(self._moves(box, side)):
            ends = np.sort([meetings[box[side], pair], meetings[wider[side], pair]], axis=0)
            cover, _, length = beside.along(pair, *ends)
            goes_on = (~beside.real[pair] | (cover >= MIN_COVER * length)).all()
            divides = gain / (1 + gain) > MARGIN_SHARE or not self._holds_fish(box, wider)
            if gain > 0 and goes_on and divides:
                return wider
        return box

    def _nested(self, box: Box) -> Box | None:
        """Return the inside of a thick wall, or the tank that stands on a tray."""
        inside = self._valid & (self._walls >= max(self._walls[box], 3))
        inside &= self._strays <= self._strays[box] + DOUBT_SHARE
        middle = (self._corners(box) @ self._back.T).mean(axis=0)
        for side, line in enumerate(self._index):
            lines = self._lines[side // 2]
            places = (lines.start + lines.lean * middle[1 - side // 2]) * (-1) ** side
            inside &= places[line] > places[box[side]] - (not lines.real[box[side]])
        shares = self._areas / self._areas[box]
        # The floor of a pale tank has a faint outline, and the water is wider than it.
        inside &= (shares < 1) & ((shares < INNER_AREA) | (self._slopes > self._slopes[box] / 2))
        if not inside.any():
            return None
        inner = _where_greatest(np.where(inside, self.scores, -np.inf))
        if shares[inner] < INNER_AREA and not self._sighted:
            raise NotFound("the picture shows one outline within another, and no fish to go by")
        return inner

    def _down_to_surface(self, box: Box) -> Box:
        plain = without_lines(self._picture)
        for lower, gain in self._moves(box, TOP):
            if -LOW_WATER < gain < 0 and self._holds_fish(lower, box):
                line = np.linspace(*self._corners(lower)[:2], 40, dtype=np.float32)[None]
                above, below = (
                    cv2.remap(plain, line + np.float32([0, dy]), None, cv2.INTER_NEAREST) + 1.0
                    for dy in (-5, 5)
                )
                if gain > -HEADROOM or abs(np.median(np.log(above / below))) > SHADE_SHARE:
                    return lower
        return box


def _where_greatest(values: Array) -> Box:
    return tuple(map(int, np.unravel_index(values.argmax(), values.shape)))
