"""Finding a maze of straight arms that meet at one junction, at any place, size and turn."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from zfd.core.arrays import Array, Grey
from zfd.layouts.presets.catalogue import NotFound, Preset
from zfd.layouts.presets.edges import DOUBT_SHARE, STRAY_SHARE, Edges, find_edges, paint, values_at

MIN_FLOOR = 0.008
"""A maze's floor covers at least this share of the picture."""
MIN_ARM = 0.5
"""An arm's length beyond the junction, in its own widths."""
MIN_HELD, MIN_FILLED, MIN_SWUM = 0.98, 0.82, 0.65
"""The share of a floor that the arms hold, and of the arms that a floor or the animals fill."""
FIRST_ARM_DEG = -20
"""Arms that are alike count clockwise from here, which is no usual direction for an arm."""
END_DEPTH = 0.2
"""An arm's end shows if positions within this share of its half width of it span half the arm."""
WALL_GAP = 0.15
"""A swimming animal's centre keeps about this share of its range's width from each side wall."""


class Maze(NamedTuple):
    """For each arm, a unit vector outwards, half its width, and its reach from `centre`."""

    centre: Array
    outward: Array
    halves: Array
    lengths: Array
    filled: float = 0
    """The share of it that the floor to which it was fitted covers."""

    def arms(self) -> Array:
        """Return (arms, 4, 2) corners: clockwise, the first and the last are at the junction."""
        sideways = self.outward[:, ::-1] * (-1, 1)
        corners = np.zeros((len(self.halves), 4, 2))
        for arm, (outward, half) in enumerate(zip(self.outward, self.halves, strict=True)):
            cos, sin = self.outward @ outward, self.outward @ sideways[arm]
            beside = np.abs(sin) > 0.1
            mouth = ((self.halves + half * cos)[beside] / np.abs(sin[beside])).max()
            along = np.array([mouth, self.lengths[arm], self.lengths[arm], mouth])[:, None]
            corners[arm] = along * outward + half * np.array([[-1], [-1], [1], [1]]) * sideways[arm]
        return corners + self.centre

    def outline(self, junction: bool = False) -> Array:
        """Return the corners of the whole maze, or of its junction, in order."""
        clockwise = np.arctan2(self.outward[:, 1], self.outward[:, 0]).argsort()
        corners = self.arms()[clockwise][:, [0, 3] if junction else slice(None)].reshape(-1, 2)
        return corners[np.hypot(*(corners - np.roll(corners, 1, axis=0)).T) > 1e-6]

    def in_arm(self, points: Array, arm: int) -> tuple[Array, Array]:
        """Return how far points lie along an arm from the centre, and clockwise of its axis."""
        (dx, dy), offsets = self.outward[arm], points - self.centre
        return offsets @ (dx, dy), offsets @ (-dy, dx)


def maze_in_picture(preset: Preset, picture: Grey, seen: Array) -> Maze:
    """Return the maze in a small picture. `seen` is (n, 2) fish."""
    floors = _likely_floors(find_edges(picture))
    mazes = [maze for floor in floors if (maze := _fit(preset, floor, MIN_FILLED))]
    waters = (cv2.dilate(paint(each.outline(), picture.shape), np.ones((3, 3))) for each in mazes)
    strays = np.array([(values_at(water, seen) == 0).sum() / max(len(seen), 1) for water in waters])
    most = min(STRAY_SHARE, strays.min(initial=1) + DOUBT_SHARE)
    mazes = [maze for maze, share in zip(mazes, strays, strict=True) if share <= most]
    if not mazes:
        raise NotFound(f"no maze of {len(preset.arms_deg)} straight arms stands out in the picture")
    mazes = [maze for maze in mazes if maze.filled > max(each.filled for each in mazes) - 0.08]
    # Some outlines are the walls' outer face, and some end early, at a shadow or a door.
    reach = np.quantile([np.sort(maze.lengths - maze.halves) for maze in mazes], 0.7, axis=0)
    whole = [maze for maze in mazes if (np.sort(maze.lengths - maze.halves) > 0.9 * reach).all()]
    maze = min(whole or mazes, key=lambda maze: maze.halves.sum())
    return maze._replace(halves=maze.halves + 1.5, lengths=maze.lengths + 1.5)


def maze_of_range(preset: Preset, visited: Grey) -> Maze:
    """Return the maze whose arms the animals have swum to the end."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (25, 25))
    outlines = _outlines(cv2.morphologyEx(visited, cv2.MORPH_CLOSE, disc))
    maze = _fit(preset, paint(max(outlines, key=cv2.contourArea), visited.shape), MIN_SWUM)
    unvisited = NotFound(
        f"the animals did not swim {len(preset.arms_deg)} straight arms to their ends, so their"
        " path does not show the maze"
    )
    if maze is None or (_is_regular(preset) and maze.lengths.min() < 0.85 * maze.lengths.max()):
        raise unvisited
    points = np.argwhere(visited)[:, ::-1]
    for arm, (half, length) in enumerate(zip(maze.halves, maze.lengths, strict=True)):
        along, across = maze.in_arm(points, arm)
        if np.ptp(across[(along > length - END_DEPTH * half) & (np.abs(across) < 2 * half)]) < half:
            raise unvisited
    return maze._replace(halves=maze.halves * (1 + 2 * WALL_GAP), lengths=maze.lengths + 1)


def _is_regular(preset: Preset) -> bool:
    return len(set(np.diff(sorted(preset.arms_deg), append=min(preset.arms_deg) + 360))) == 1


def _outlines(mask: Array) -> list[Array]:
    found = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    return [outline[:, 0] for outline in found]


def _likely_floors(edges: Edges) -> Iterator[Grey]:
    """Yield branched regions, of one shade or within one closed line, whose outline is sharp."""
    picture, block = edges.picture, np.ones((3, 3), np.uint8)
    smooth = cv2.GaussianBlur(picture, (0, 0), 1)
    levels = np.linspace(np.quantile(smooth, 0.002), np.quantile(smooth, 0.998), 12)[1:-1]
    masks = [side for level in levels for side in (smooth > level, smooth <= level)]
    for share in (0, 0.3, 0.6) if len(edges.slopes) else ():
        walls = cv2.dilate(edges.mask(share * np.quantile(edges.slopes, 0.9)), block)
        masks += [walls == 0, cv2.morphologyEx(walls, cv2.MORPH_CLOSE, np.ones((9, 9)))]
    sharp = cv2.dilate(edges.mask(), block, iterations=2)
    sharp[[0, -1]] = sharp[:, [0, -1]] = 1
    known = set()
    for outline in (outline for mask in masks for outline in _outlines(mask)):
        area = cv2.contourArea(outline)
        if not MIN_FLOOR * picture.size < area < 0.85 * cv2.contourArea(cv2.convexHull(outline)):
            continue
        key = round(25 * np.log(area)), *np.array(cv2.boundingRect(outline)) // 8
        if key not in known and sharp[outline[:, 1], outline[:, 0]].mean() > 0.95:
            known.add(key)
            yield paint(outline, picture.shape)


def _fit(preset: Preset, floor: Grey, least_filled: float) -> Maze | None:
    """Return the arms that hold a floor, if it has the preset's shape."""
    depth = cv2.distanceTransform(np.pad(floor, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
    _, radius, _, deepest = cv2.minMaxLoc(depth)
    polar = cv2.warpPolar(floor, (240, 360), deepest, max(floor.shape), cv2.WARP_FILL_OUTLIERS)
    rays = np.roll(polar.sum(axis=1), 90)
    reach = np.prod([np.roll(rays, -arm).astype(float) for arm in preset.arms_deg], axis=0)
    turn_deg = float(np.convolve(np.tile(reach, 3), np.ones(9), "same")[360:720].argmax())
    if _is_regular(preset):
        turn_deg = (turn_deg - FIRST_ARM_DEG) % (360 / len(preset.arms_deg)) + FIRST_ARM_DEG
    points = np.concatenate(_outlines(floor)).astype(float)
    trials = (
        _measure(points, np.array(deepest, float), radius, np.add(preset.arms_deg, turn_deg + step))
        for step in np.arange(-8, 8.1, 0.5)
    )
    maze = min(filter(None, trials), key=lambda maze: maze.halves @ maze.lengths, default=None)
    if maze is None:
        return None
    arms, water = maze.arms(), paint(maze.outline(), floor.shape)
    lengths = ((arms[:, 1] - arms[:, 0]) * maze.outward).sum(axis=1)
    both = (water & floor).sum()
    fits = both >= max(MIN_HELD * floor.sum(), least_filled * water.sum())
    fits &= (lengths >= 2 * MIN_ARM * maze.halves).all()
    return maze._replace(filled=both / water.sum()) if fits else None


def _measure(points: Array, centre: Array, radius: float, arms_deg: Array) -> Maze | None:
    """Return the narrowest arms in these directions that hold an outline."""
    outward = np.column_stack([np.sin(np.radians(arms_deg)), -np.cos(np.radians(arms_deg))])
    sideways = outward[:, ::-1] * (-1, 1)
    along, across = outward @ (points - centre).T, sideways @ (points - centre).T
    own = (along == along.max(axis=0)) & (along > 1.6 * radius)
    if not own.any(axis=1).all():
        return None
    low, high = across.min(1, where=own, initial=np.inf), across.max(1, where=own, initial=-np.inf)
    shift = np.linalg.lstsq(sideways, (low + high) / 2)[0]
    halves = np.maximum(high - sideways @ shift, sideways @ shift - low)
    halves = np.where(np.abs(outward @ outward.T) > 0.99, halves, 0).max(axis=1)
    if len(halves) == 3 and (np.abs(outward @ outward.T) > 0.1).all():
        halves[:] = halves.max()  # or the arms of a Y would not meet in a triangle
    return Maze(
        centre + shift, outward, halves, along.max(1, where=own, initial=0) - outward @ shift
    )
