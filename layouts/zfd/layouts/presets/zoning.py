"""From a preset and a picture, or positions, to an arena with its zones."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.model import Arena, Region, Zone
from zfd.layouts.presets.catalogue import SIDES, Band, NotFound, Preset
from zfd.layouts.presets.edges import SIDE_PX, rescale, shrink
from zfd.layouts.presets.mazes import Maze, maze_in_picture, maze_of_range
from zfd.layouts.presets.tanks import Tank, light_border, tank_in_picture, tank_of_range

MOST_SIGHTINGS = 20_000
MIN_POSITIONS = 100
LEVEL_SHARE = 0.006
"""A side that leans by less than this share of the tank's size is taken to be straight."""


def fit_to_picture(preset: Preset, picture: Grey, seen: Array, stimulus: Array) -> Arena:
    """Find the tank around its fish, `seen` at (n, 2) places, and short of `stimulus` fish."""
    small, scale = shrink(picture)
    seen = rescale(seen[:: len(seen) // MOST_SIGHTINGS + 1], scale)

    def to_pixels(points: Array) -> Array:
        return rescale(points, 1 / scale)

    if preset.tank == "maze":
        return _maze_arena(preset, maze_in_picture(preset, small, seen), to_pixels)
    tank = tank_in_picture(preset, small, seen, rescale(stimulus, scale))
    border = light_border(small, tank) if preset.start == "light" else None
    border = border and (to_pixels(border[0]), border[1])
    return _tank_arena(preset, tank._replace(corners=to_pixels(tank.corners)), border)


def fit_to_positions(preset: Preset, positions: Array) -> Arena:
    """Take the tank to be the range of (n, 2) positions, less stray ones far from the rest."""
    if preset.start == "light":
        raise NotFound("positions alone do not show which side is light")
    low, high = (
        np.quantile(positions, [0.001, 0.999], axis=0) if len(positions) else np.zeros((2, 2))
    )
    size = float((high - low).max())
    if len(positions) < MIN_POSITIONS or size == 0:
        raise NotFound("the animals moved too little for their path to show the tank")
    cell, origin = 1.5 * size / SIDE_PX, low - size / 4
    cells = ((positions - origin) / cell).round()
    x, y = cells[((cells >= 0) & (cells < SIDE_PX)).all(axis=1)].astype(int).T
    visited = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    visited[y, x] = 1
    _, patches = cv2.connectedComponents(cv2.dilate(visited, np.ones((15, 15))))
    visited &= patches == np.bincount(patches[visited > 0]).argmax()

    def to_pixels(points: Array) -> Array:
        return points * cell + origin

    if visited[y, x].mean() < 0.95:
        raise NotFound("the positions lie in several patches, which show no one tank")
    if preset.tank == "maze":
        return _maze_arena(preset, maze_of_range(preset, visited), to_pixels)
    tank = tank_of_range(preset, np.argwhere(visited)[:, ::-1].astype(float))
    return _tank_arena(preset, tank._replace(corners=to_pixels(tank.corners)), None)


def _maze_arena(preset: Preset, maze: Maze, to_pixels: Callable[[Array], Array]) -> Arena:
    arms = to_pixels(maze.arms())

    def zone(band: Band) -> Zone:
        if band.arm is None:
            return Zone(name=band.name, **_shape(to_pixels(maze.outline(junction=True))))
        return Zone(name=band.name, **_shape(_strip(arms[band.arm], *band.span)))

    zones, shape = tuple(map(zone, preset.zones)), _shape(to_pixels(maze.outline()))
    return Arena(name="maze", zones=zones, sensors=preset.sensors, **shape)


def _tank_arena(preset: Preset, tank: Tank, border: tuple[Array, Array] | None) -> Arena:
    tank = tank._replace(corners=_levelled(tank.corners))
    middle, outline = tank.corners.mean(axis=0), tank.outline()

    def shrunk(area_share: float) -> dict[str, Any]:
        factor = np.sqrt(area_share)
        if tank.is_round:
            return {"circle": tuple(np.round([*middle, factor * tank.width() / 2], 2).tolist())}
        return _shape(middle + factor * (outline - middle))

    def zone(band: Band) -> Zone:
        first, end = band.span
        if preset.start == "centre":
            hole = Region(**shrunk(first)) if first else None
            return Zone(name=band.name, hole=hole, **shrunk(end))
        if border:
            point, to_dark = border
            return Zone(
                name=band.name, **_shape(_cut(outline, point, to_dark * (-1) ** (not first)))
            )
        # A round tank's strips are those of the square around it.
        corners = np.roll(tank.corners, -SIDES.index(preset.start), axis=0)
        return Zone(name=band.name, **_shape(_strip(corners, first, end)))

    zones = tuple(map(zone, preset.zones))
    return Arena(name="tank", zones=zones, sensors=preset.sensors, **shrunk(1))


def _levelled(corners: Array) -> Array:
    """Return the upright rectangle around corners that nearly make one."""
    (x0, y0), (x1, y1) = corners.min(axis=0), corners.max(axis=0)
    upright = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
    level = np.abs(upright - corners).max() < LEVEL_SHARE * max(x1 - x0, y1 - y0)
    return upright if level else corners


def _strip(corners: Array, first: float, end: float) -> Array:
    """Return a span of four corners, counted from the side between the last and the first."""
    shares = np.array([[first], [end], [end], [first]])
    return corners[[0, 0, 3, 3]] * (1 - shares) + corners[[1, 1, 2, 2]] * shares


def _cut(outline: Array, point: Array, normal: Array) -> Array:
    """Return the part of a convex polygon to which a line's normal points."""
    past, kept = (outline - point) @ normal, []
    for index, corner in enumerate(outline):
        if past[index - 1] * past[index] < 0:
            share = past[index] / (past[index] - past[index - 1])
            kept.append(corner + share * (outline[index - 1] - corner))
        kept += [corner] * bool(past[index] >= 0)
    return np.array(kept)


def _shape(corners: Array) -> dict[str, Any]:
    """Return the key and value that a layout file has for a polygon."""
    corners = corners.round(2)
    if len(corners) == 4 and all(len(set(values)) == 2 for values in corners.T):
        return {"rect": (*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist())}
    return {"polygon": tuple(map(tuple, corners.tolist()))}
