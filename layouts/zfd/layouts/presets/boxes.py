"""Finding a tank with four straight walls, some of which may lie outside the picture.

Every choice of four long lines is a box. The tank is the box that edges follow best all the way
round. It is then widened past lines that merely divide it, and narrowed to the walls' inner faces.
"""

from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array
from zfd.layouts.presets.catalogue import NotFound, Preset
from zfd.layouts.presets.edges import (
    DOUBT_SHARE,
    MIN_AREA,
    NEAR_PX,
    STRAY_SHARE,
    Edges,
    turning,
    values_at,
    without_lines,
)
from zfd.layouts.presets.lines import long_lines

Box = tuple[int, ...]
"""Indices of the left, right, top and bottom line."""
SIDES = LEFT, RIGHT, TOP, BOTTOM = range(4)

UPRIGHT = np.radians(8)
"""A box that is turned further is sought in the picture turned back."""
MIN_COVER = 0.7
"""Edges follow a wall for this share of its length; the rest is corners, clamps and glare."""
MARGIN_SHARE = 0.25
"""A line that the walls run on past, for more of the tank than this, divides the tank."""
WALL_SHARE = 0.03
"""A wall's two faces lie within this share of the tank's size."""
FAINT_SHARE = 0.25
"""A line this much fainter than its rival is a reflection, or lies at the back of the tank."""
FAR_FACE = 0.45
"""A tank's own floor or back covers at least this share of it in the picture."""
INNER_AREA = 0.6
"""A box within another, with this share of its area, is the same tank's inside."""
HEADROOM, LOW_WATER = 0.3, 0.65
"""How far below the rim a mere line is taken for the surface, and how far a change of shade is."""
SHADE_SHARE = 0.06
NEAR_FLOOR_PX = 20
THICK_WALL = 0.12


class Found(NamedTuple):
    """Corners clockwise from the top left; the length of edge along them; how many are walls."""

    corners: Array
    score: float
    walls: int


def find_box(preset: Preset, edges: Edges, seen: Array, stimulus: Array) -> Found:
    """Return the tank, or the whole picture if it shows no wall.

    `seen` is (n, 2) places of its own fish, and `stimulus` of those behind the preset's wall.
    """
    boxes = _Boxes(edges, seen, 0.0)
    found = boxes.tank(preset, stimulus)
    angles = np.arctan2(edges.normals[:, 1], edges.normals[:, 0])
    slanting = np.exp(4j * angles[np.abs(np.angle(np.exp(4j * angles))) > 4 * UPRIGHT])
    if preset.tank == "side" or not len(slanting):
        return found
    turned = _Boxes(edges, seen, float(np.angle(slanting.sum())) / 4)
    if turned.scores.max() <= 0:
        return found
    other, around = turned.tank(preset, stimulus), found.corners.astype(np.float32)
    on_tray = all(cv2.pointPolygonTest(around, at, True) > NEAR_PX for at in other.corners.tolist())
    return other if on_tray or other.score > found.score else found


class _Boxes:
    """Arrays here have one axis for each of a box's four lines."""

    def __init__(self, edges: Edges, seen: Array, turn: float) -> None:
        self._picture, self._back = edges.picture, turning(turn)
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
        self._faintest = np.full(self._areas.shape, np.inf)
        self._seen = seen = seen @ self._back.T
        for side, (lines, line, first, end) in enumerate(sides):
            cover, slope, length = lines.along(line, first, end)
            real = lines.real[line]
            self._valid &= (end - first > 8 * NEAR_PX) & (~real | (cover >= MIN_COVER * length))
            score = score + real * (cover - 2 * (length - cover))
            self._walls, slopes, covered = self._walls + real, slopes + slope, covered + cover
            steepness = np.where(real, slope / np.maximum(cover, 1), np.inf)
            self._faintest = np.minimum(self._faintest, steepness)
            self._strays = self._strays + lines.beyond(seen, side % 2)[line]
        self._slopes = slopes / np.maximum(covered, 1)
        self._closed, self._valid = self._valid, self._valid & (self._strays <= STRAY_SHARE)
        self.scores = np.where(self._valid, score * self._walls / 4, -np.inf)

    def tank(self, preset: Preset, stimulus: Array) -> Found:
        """Return the best box, with each side moved to where the water ends."""
        if not self._valid.any():
            raise NotFound("no tank in the picture holds the fish that were seen")
        box = _where_greatest(self.scores)
        score, box = float(self.scores[box]), self._widened(box, MARGIN_SHARE)
        while inner := self._nested(box, preset.tank == "side"):
            box = inner
        if len(stimulus):
            box = self._without(
                box, ["left", "right", "top", "bottom"].index(preset.start), stimulus
            )
        for side in (LEFT, TOP):
            box = self._one_of_several(box, side)
        if preset.tank == "side":
            box = self._down_to_surface(box)
        # Seen from the side, a line near the floor may be its far edge; only fish there can tell.
        floor = (
            self._lines[1].start[box[BOTTOM]] + self._lines[1].lean[box[BOTTOM]] * self._seen[:, 0]
        )
        known = preset.tank != "side" or (floor - self._seen[:, 1] < NEAR_FLOOR_PX).any()
        for side in SIDES[: None if known else BOTTOM]:
            box = self._to_inner_face(box, side)
        return Found(self._corners(box), score, int(self._walls[box]))

    def _corners(self, box: Box) -> Array:
        at = [box[0], box[1], box[1], box[0]], [box[2], box[2], box[3], box[3]]
        return np.column_stack([self._x[at], self._y[at]]) @ self._back

    def _moves(self, box: Box, side: int, empty_too: bool = False) -> list[tuple[Box, float]]:
        """Return the boxes that differ in one side, smallest first, with their gain in area."""
        lines = range(len(self._lines[side // 2].start))
        boxes = [(*box[:side], line, *box[side + 1 :]) for line in lines]
        allowed = self._closed if empty_too else self._valid
        gains = [(b, self._areas[b] / self._areas[box] - 1) for b in boxes if allowed[b]]
        return sorted(gains, key=lambda move: move[1])

    def _holds_fish(self, inner: Box, outer: Box) -> bool:
        return bool(self._strays[inner] <= self._strays[outer] + DOUBT_SHARE)

    def _slope(self, box: Box, side: int) -> float:
        ends = self._y[box[side], box[TOP:]] if side < TOP else self._x[box[:TOP], box[side]]
        cover, slope, _ = self._lines[side // 2].along(np.array(box[side]), *ends)
        return float(slope / max(cover, 1))

    def _cover(self, box: Box, side: int, first: int, second: int) -> Array:
        """Return how much of each side next to this one goes on between two lines like it."""
        beside = self._lines[1 - side // 2]
        pair, meetings = (box[TOP:], self._x) if side < TOP else (box[:TOP], self._y.T)
        ends = np.sort([meetings[first, pair], meetings[second, pair]], axis=0)
        cover, _, length = beside.along(np.array(pair), *ends)
        return np.where(beside.real[list(pair)] & (length > 0), cover / np.maximum(length, 1), 1)

    def _extensions(self, box: Box, side: int) -> list[tuple[Box, float]]:
        """Return the moves outwards along which the two sides next to this one go on."""
        return [
            (each, gain)
            for each, gain in self._moves(box, side)
            if gain > 0 and (self._cover(box, side, box[side], each[side]) >= MIN_COVER).all()
        ]

    def _widened(self, box: Box, least_share: float) -> Box:
        """Move each side out past lines that divide the tank."""
        for side in (*SIDES, LEFT, RIGHT):
            wider = [
                each
                for each, gain in self._extensions(box, side)
                if gain / (1 + gain) > least_share or not self._holds_fish(box, each)
            ]
            box = max(wider, key=lambda each: self.scores[each], default=box)
        return box

    def _one_of_several(self, box: Box, side: int) -> Box:
        """Where a box spans a gap between two tanks, return the one that has the fish."""
        for (second, gain), (first, other) in product(
            *(self._moves(box, side + i, empty_too=True) for i in (0, 1))
        ):
            if max(gain, other) > -MARGIN_SHARE / 2 or gain + other > -1 - WALL_SHARE / 2:
                continue
            if (self._cover(box, side, first[side + 1], second[side]) < 1 - MIN_COVER).all():
                with_fish = [each for each in (first, second) if self._holds_fish(each, box)]
                if len(with_fish) != 1:
                    raise NotFound("the picture shows several tanks")
                return self._one_of_several(with_fish[0], side)
        return box

    def _to_inner_face(self, box: Box, side: int) -> Box:
        for inner, gain in self._moves(box, side):
            clear = self._slope(inner, side) > FAINT_SHARE * self._slope(box, side)
            if -WALL_SHARE < gain < 0 and clear and self._holds_fish(inner, box):
                return inner
        return box

    def _without(self, box: Box, side: int, stimulus: Array) -> Box:
        """Move a side in to the partition behind which the stimulus fish are."""
        behind = self._lines[side // 2].beyond(stimulus @ self._back.T, side % 2)
        for inner, gain in reversed(self._moves(box, side)):
            if gain <= 0 and behind[inner[side]] >= 1 - DOUBT_SHARE:
                return inner
        return box

    def _nested(self, box: Box, side_view: bool) -> Box | None:
        """Return the inside of a thick wall, or the tank on a tray or before a backlight."""
        inside = self._valid & (self._walls >= max(self._walls[box], 3))
        inside &= self._strays <= self._strays[box] + DOUBT_SHARE
        middle = (self._corners(box) @ self._back.T).mean(axis=0)
        # The gaps around a wall's inside are all narrow, and those around a tank all wide. A tank's
        # own back, seen from one side, has some of each.
        narrow = wide = inside
        size_px = np.sqrt(self._areas[box])
        for side, line in enumerate(self._index):
            lines = self._lines[side // 2]
            places = (lines.start + lines.lean * middle[1 - side // 2]) * (-1) ** side
            gaps = (places[line] - places[box[side]]) / size_px
            may_share = not lines.real[box[side]] or (side_view and side == BOTTOM)
            least = -NEAR_PX / size_px if may_share else NEAR_PX / size_px
            narrow = narrow & (gaps > least) & (gaps < THICK_WALL) & (not side_view)
            wide = wide & (gaps > (least if may_share else 2 * WALL_SHARE))
        inside = narrow | wide
        shares = self._areas / self._areas[box]
        # A tank's floor or back has a fainter outline than its front, and the water is wider.
        clear = np.minimum(2 * self._slopes, self._faintest / FAINT_SHARE) > self._slopes[box]
        inside &= (shares < FAR_FACE) | ((shares < 1) & clear)
        if not inside.any():
            return None
        inner = self._widened(_where_greatest(np.where(inside, self.scores, -np.inf)), WALL_SHARE)
        if shares[inner] >= 1:
            return None
        if shares[inner] < INNER_AREA and not len(self._seen):
            raise NotFound("the picture shows one outline within another, and no fish to go by")
        return inner

    def _spans(self, box: Box) -> bool:
        """Say whether the top meets both walls, as the far edge of the surface does not."""
        left, right = self._x[box[:2], box[TOP]]
        starts = left + (right - left) * np.array([0.02, 0.88])
        cover, _, length = self._lines[1].along(
            np.array(box[TOP]), starts, starts + (right - left) / 10
        )
        return bool((cover > length / 2).all())

    def _down_to_surface(self, box: Box) -> Box:
        """Lower the top from the rim to the lowest clear line that may be the water's."""
        plain = without_lines(self._picture)

        def changes_shade(lower: Box) -> bool:
            left, right = self._corners(lower)[:2]
            line = np.linspace(left, right, 40)
            above, below = (values_at(plain, np.add(line, (0, dy))) + 1.0 for dy in (-5, 5))
            return bool(abs(np.median(np.log(above / below))) > SHADE_SHARE)

        rim = [box, *(each for each, _ in self._extensions(box, TOP))][-1]
        lines = {
            lower: self._slope(lower, TOP)
            for lower, gain in self._moves(rim, TOP)
            if -LOW_WATER < gain < -WALL_SHARE and self._holds_fish(lower, box)
            if gain > -HEADROOM or changes_shade(lower)
        }
        clear = [each for each, slope in lines.items() if slope > max(lines.values()) / 2]
        clear = list(filter(self._spans, clear)) or clear
        return min([box, *clear], key=lambda each: self._areas[each])


def _where_greatest(values: Array) -> Box:
    return tuple(map(int, np.unravel_index(values.argmax(), values.shape)))
