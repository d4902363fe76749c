"""A tank with one body of water, from a picture or from where its animals went."""

from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.model import Region
from zfd.layouts.presets.boxes import find_box
from zfd.layouts.presets.catalogue import NotFound, Preset
from zfd.layouts.presets.circles import find_circle
from zfd.layouts.presets.edges import Edges, find_edges, paint, turning, without_lines

SQUARE = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], float)
REACH_SHARE = 0.04
"""A wall gives way to fish that were seen within this share of the tank's size beyond it."""
STEP_SHARE = 0.06
"""A slope of this share of the brightness a pixel is the border of some other thing."""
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
        matrix = cv2.getPerspectiveTransform(*np.float32([self.corners, SQUARE]))
        return cv2.perspectiveTransform(points[None], matrix)[0]

    def holding(self, seen: Array) -> "Tank":
        """Return the tank, widened to hold the fish that were seen just outside it."""
        if not len(seen):
            return self
        shares = self.shares(seen)
        reach = np.hypot(*shares.T) if self.is_round else np.abs(shares).max(axis=1)
        shares, reach = (each[reach < 1 + 2 * REACH_SHARE] for each in (shares, reach))
        low, high = shares.min(axis=0, initial=0), shares.max(axis=0, initial=0)
        bounds = np.where(SQUARE < 0, -low, high)
        bounds = np.maximum(1.005 * (reach.max(initial=0) if self.is_round else bounds), 1)
        matrix = cv2.getPerspectiveTransform(*np.float32([SQUARE, self.corners]))
        return self._replace(corners=cv2.perspectiveTransform((SQUARE * bounds)[None], matrix)[0])


def tank_in_picture(preset: Preset, picture: Grey, seen: Array) -> Tank:
    """Return the tank in a small picture. One that shows no walls is all water."""
    if np.ptp(picture) < 4 and preset.start == "light":
        raise NotFound("the picture is blank")
    edges = find_edges(picture)
    ring = None if preset.tank == "side" else find_circle(edges, seen)
    try:
        box = find_box(edges, seen, preset.tank == "side")
    except NotFound:
        if ring is None:
            raise
        box = None
    if ring:
        tank = Tank(ring.centre + ring.radius * SQUARE, True)
        # A dish on a square tray, and not a ring drawn on a square tank's floor.
        if box is None or box.walls < 4 or len(seen) or ring.radius > 0.4 * _size(box.corners):
            return tank.holding(seen)
        raise NotFound("the picture shows a circle within a box, and no fish to go by")
    assert box
    if box.walls < 3:
        _check_plain(edges, box.corners, 2 if preset.start == "light" else 1)
    return Tank(box.corners).holding(seen)


def _size(corners: Array) -> float:
    return float(np.hypot(*(corners - np.roll(corners, 1, axis=0)).T).min())


def _check_plain(edges: Edges, corners: Array, most_borders: int) -> None:
    """Refuse to take for water what holds the outline of something else."""
    plain = find_edges(without_lines(edges.picture))
    middle = corners.mean(axis=0)
    inside = paint(middle + (corners - middle) * (1 - BORDER_SHARE), edges.picture.shape)
    steps = plain.mask(STEP_SHARE * float(np.median(edges.picture[inside > 0]) + 10))
    if (steps & inside).sum() > most_borders * 0.8 * np.sqrt(inside.sum()):
        raise NotFound("no tank with straight or round walls stands out in the picture")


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
    plain, middle = without_lines(picture), tank.corners.mean(axis=0)
    inside = paint(middle + (tank.outline() - middle) * (1 - BORDER_SHARE), picture.shape)
    edges = find_edges(plain)
    own = inside[tuple(edges.points.astype(int).T[::-1])] > 0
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
