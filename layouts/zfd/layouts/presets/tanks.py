"""A tank with one body of water, from a picture or from where its animals went."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.model import Region
from zfd.layouts.presets.boxes import FAR_FACE, find_box
from zfd.layouts.presets.catalogue import NotFound, Preset
from zfd.layouts.presets.circles import find_circle
from zfd.layouts.presets.edges import (
    MIN_AREA,
    STRAY_SHARE,
    Edges,
    find_edges,
    paint,
    turning,
    values_at,
    without_lines,
)

SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
REACH_SHARE = 0.04
"""A wall gives way to fish that were seen within this share of the tank's size beyond it."""
STEP_SHARE = 0.06
"""A slope of this share of the brightness a pixel is the border of some other thing."""
DRAWN_RING = 0.82
"""A ring around half of a square is 0.8 of its side across."""
BORDER_SHARE = 0.12
MIN_VISITED = 0.5
"""Positions show a wall if they come within BORDER_SHARE of it along this much of its length."""
MAX_ASPECT = 5.0


class Tank(NamedTuple):
    """Corners clockwise from the top left. A round tank is the circle within them."""

    corners: Array
    is_round: bool = False

    def width(self) -> float:
        """Return the diameter, or the length of the longer of the top and bottom sides."""
        return float(np.hypot(*(self.corners[[1, 2]] - self.corners[[0, 3]]).T).max())

    def outline(self) -> Array:
        """Return the wall as a polygon."""
        x, y = self.corners.mean(axis=0)
        circle = Region(circle=(x, y, self.width() / 2))
        return np.array(circle.outline()) if self.is_round else self.corners

    def shares(self, points: Array) -> Array:
        """Return points in the frame in which the corners are those of SQUARE."""
        return _mapped(points, self.corners, SQUARE)

    def reach(self, points: Array) -> Array:
        """Return how far out points lie: 0 in the middle and 1 at the wall."""
        shares = self.shares(points)
        return np.hypot(*shares.T) if self.is_round else np.abs(shares).max(axis=1)

    def holding(self, seen: Array) -> "Tank":
        """Return the tank, widened to hold the fish that were seen at its walls or just outside."""
        if not len(seen):
            return self
        reach = self.reach(seen)
        shares, reach = (each[reach < 1 + 2 * REACH_SHARE] for each in (self.shares(seen), reach))
        low, high = shares.min(axis=0, initial=0), shares.max(axis=0, initial=0)
        bounds = np.where(SQUARE < 0, -low, high)
        bounds = np.maximum(1.02 * (reach.max(initial=0) if self.is_round else bounds), 1)
        return self._replace(corners=_mapped(SQUARE * bounds, SQUARE, self.corners))


def _mapped(points: Array, before: Array, after: Array) -> Array:
    """Return points as they move when four corners do."""
    matrix = cv2.getPerspectiveTransform(before.astype(np.float32), after.astype(np.float32))
    return cv2.perspectiveTransform(points[None], matrix)[0]


def tank_in_picture(preset: Preset, picture: Grey, seen: Array, stimulus: Array) -> Tank:
    """Return the tank in a small picture, around `seen` fish and short of `stimulus` fish.

    A picture that shows no walls is all water.
    """
    edges = find_edges(picture)
    ring = None if preset.tank == "side" else find_circle(edges, seen)
    if ring:
        tank = Tank(ring.centre + ring.radius * SQUARE, True)
        # With no fish to go by, it could be a ring that is drawn on a square tank's floor.
        box = None if len(seen) else find_box(preset, edges, seen, stimulus)
        if box and box.walls == 4 and 2 * ring.radius < DRAWN_RING * _size(box.corners):
            raise NotFound("the picture shows a circle within a box, and no fish to go by")
    else:
        box = find_box(preset, edges, seen, stimulus)
        tank = Tank(box.corners)
        if _holds_an_outline(edges, tank, seen, FAR_FACE if box.walls > 2 else 1) or (
            box.walls < 3 and _border_length(edges, tank) > 0.8 * (1 + (preset.start == "light"))
        ):
            raise NotFound("no tank with straight or round walls stands out in the picture")
    if len(stimulus) and (tank.reach(stimulus) < 1).mean() > STRAY_SHARE:
        raise NotFound(
            f"it shows more fish than --fish gives, and no wall on the {preset.start} parts them"
        )
    return tank.holding(seen)


def _size(corners: Array) -> float:
    return float(np.hypot(*(corners - np.roll(corners, 1, axis=0)).T).min())


def _open_water(tank: Tank, shape: tuple[int, ...]) -> Grey:
    """Return a picture that is 1 in the tank, but for a strip along its walls."""
    middle = tank.corners.mean(axis=0)
    return paint(middle + (tank.outline() - middle) * (1 - BORDER_SHARE), shape)


def _border_length(edges: Edges, tank: Tank) -> float:
    """Return the length of the borders of other things in the water, in the tank's own size."""
    inside = _open_water(tank, edges.picture.shape)
    least = STEP_SHARE * float(np.median(edges.picture[inside > 0]) + 10)
    steps = find_edges(without_lines(edges.picture)).mask(least)
    return float((steps & inside).sum() / np.sqrt(inside.sum()))


def _holds_an_outline(edges: Edges, tank: Tank, seen: Array, most_share: float) -> bool:
    """Say whether the fish are within a closed line inside: the real tank, of another shape."""
    within = cv2.erode(paint(tank.corners, edges.picture.shape), np.ones((15, 15)), borderValue=0)
    count, rooms, sizes, _ = cv2.connectedComponentsWithStats(
        (cv2.dilate(edges.mask(), np.ones((3, 3))) == 0).astype(np.uint8), connectivity=4
    )
    closed = np.bincount(rooms[within == 0], minlength=count) == 0
    areas = sizes[:, cv2.CC_STAT_AREA]
    closed &= (areas > MIN_AREA * rooms.size) & (areas < most_share * within.sum())
    if not len(seen):
        return bool(closed.any())
    return bool(closed[values_at(rooms, seen)].mean() >= 1 - STRAY_SHARE)


def tank_of_range(preset: Preset, points: Array) -> Tank:
    """Return the tank whose walls the visited points have followed."""
    hull = cv2.convexHull(points.astype(np.float32))
    area = cv2.contourArea(hull)
    centre, radius = cv2.minEnclosingCircle(hull)
    if preset.tank != "side" and area > 0.88 * np.pi * radius**2:
        return Tank(centre + (radius + 0.5) * SQUARE, True)
    _, sides, angle_deg = cv2.minAreaRect(hull)
    turned = preset.tank != "side" and np.prod(sides) < 0.93 * np.prod(np.ptp(points, axis=0))
    turn = turning(np.radians((angle_deg + 45) % 90 - 45) if turned else 0.0)
    upright = points @ turn.T
    tank = Tank(np.where(SQUARE < 0, upright.min(axis=0) - 0.5, upright.max(axis=0) + 0.5) @ turn)
    shares, sizes = tank.shares(points), np.ptp(upright, axis=0) + 1
    visited = [
        np.histogram(shares[sign * shares[:, axis] > 1 - 2 * BORDER_SHARE, 1 - axis], 12, (-1, 1))[
            0
        ]
        for axis in (0, 1)
        for sign in (-1, 1)
    ]
    if np.mean(np.array(visited) > 0, axis=1).min() < MIN_VISITED or (
        sizes.max() > MAX_ASPECT * sizes.min()
    ):
        raise NotFound(
            "the animals did not follow every wall, so their path does not show the tank"
        )
    return tank


def light_border(picture: Grey, tank: Tank) -> tuple[Array, Array]:
    """Return a point on the border of light and dark, and the unit step towards the dark."""
    plain, inside = without_lines(picture), _open_water(tank, picture.shape)
    edges = find_edges(plain)
    own = values_at(inside, edges.points) > 0
    if own.sum() > 0.5 * _size(tank.corners):
        own &= edges.slopes > 0.4 * np.quantile(edges.slopes[own], 0.95)
        line = cv2.fitLine(edges.points[own].astype(np.float32), cv2.DIST_L1, 0, 0.01, 0.001)
        (dx, dy), point = line.reshape(2, 2).astype(float)
        normal, pixels = np.array([dy, -dx]), np.argwhere(inside)
        past, shades = (pixels[:, ::-1] - point) @ normal, plain[tuple(pixels.T)]
        straight = (np.abs((edges.points[own] - point) @ normal) < 3).sum() > np.mean(
            [0.7 * (np.abs(past) < 0.5).sum(), 0.5 * own.sum()]
        )
        if straight and 0.1 < np.mean(past > 0) < 0.9:
            before, after = (np.median(shades[side * past > 0]) + 5 for side in (-1, 1))
            if abs(np.log(before / after)) > 0.15:
                return point, normal if after < before else -normal
    raise NotFound("the tank shows no straight border between a light and a dark side")
